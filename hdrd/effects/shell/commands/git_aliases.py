"""git as a wrapper: its aliases, and the commands that `rebase --exec` and `submodule foreach` run."""

import contextlib
import posixpath
import shlex
from functools import partial

from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.programs import Line, read
from hdrd.effects.shell.commands import git
from hdrd.effects.shell.commands.git_config import GitSettings
from hdrd.effects.shell.commands.options import Options
from hdrd.effects.shell.commands.runners import run_elsewhere
from hdrd.effects.shell.process import Process, UnknownPath, known
from hdrd.effects.shell.regexes import Unsupported
from hdrd.effects.shell.status import FAILED, ExitStatus
from hdrd.files.view import Kind

_LEADING = Options("C= c= git-dir= work-tree= namespace= config-env= attr-source=", in_order=True)
_MAX_ALIAS_CHARACTERS = 65_536


def run_git(shell: Process, words: list[str]) -> ExitStatus:
    if len(words) > 1 and words[1] in git.UNFOLLOWED:
        return git.run_unfollowed(shell, words[1:])
    line = read(words)
    seen: set[str] = set()
    while not line.subcommand and (rest := _LEADING.read(words).operands) and known(rest[0]):
        name = rest[0].lower()
        settings = _settings(shell, line)
        if name in seen or not (alias := settings.aliases.get(name)):
            break
        seen.add(name)
        if alias.startswith("!"):
            run = partial(shell.run_program, ["sh", "-c", alias[1:] + ' "$@"' * bool(rest[1:]), *rest])
            return shell.within(settings.root or UNKNOWN_WORD, run)
        try:
            expansion = shlex.split(alias[:_MAX_ALIAS_CHARACTERS])
        except ValueError:
            break
        words = [*words[: -len(rest)], *expansion, *rest[1:]]
        shell.step(1 + len(words) // 50)
        shell.note_command(words)
        line = read(words)
    if _checks_out_a_file(shell, line):
        at = len(words) - 1 - words[::-1].index(line.operands[0])
        shell.note_command([*words[:at], *words[at + 1 :], "--", words[at]])
    if line.inner and not line.is_rehearsal:
        facts = shell.proof.facts
        run_elsewhere(shell, line)
        shell.proof.facts = facts  # There may be no commit or submodule to run it for.
    # A wrapper that raises is gone through again for the command it hides, and this one hides none now.
    try:
        return git.COMMANDS["git"](shell, words)
    except OSError:
        return FAILED
    except (UnknownPath, Unsupported):
        return shell.lose_track(words)


def _checks_out_a_file(shell: Process, line: Line) -> bool:
    """Only the disk tells `git checkout notes.txt`, which discards changes, from `git checkout topic`."""
    if line.subcommand != ("checkout",) or line.dashes_at is not None or len(line.operands) != 1:
        return False
    if line.has("-b", "-B", "--orphan", "--detach", "--ours", "--theirs"):
        return False
    with contextlib.suppress(OSError, UnknownPath):
        return shell.files.kind(shell.path(posixpath.join(*line.folders, line.operands[0]))) is Kind.FILE
    return False


def _settings(shell: Process, line: Line) -> GitSettings:
    scope = shell.scope
    environment = {
        name: value for name in scope.exported if isinstance(value := scope.variables.get(name), str)
    }
    folder = ""
    with contextlib.suppress(OSError, UnknownPath):
        folder = shell.path(posixpath.join(".", *line.folders))
    # After `cd "$somewhere"`, the repository in which the call started is the best guess.
    started_in = shell.effects.line.cwd if shell.effects.line else ""
    settings = GitSettings(shell.files, folder or started_in, environment, line.value("--git-dir"))
    if not folder:
        settings.root = ""
    shell.step(len(shell.effects.commands) // 50)
    for earlier in shell.effects.commands:
        if (
            earlier[0] == "git"
            and "config" in earlier
            and (config := read(earlier)).subcommand == ("config",)
        ):
            key, value, *_ = [*config.operands[config.operands[:1] == ["set"] :], "", ""]
            if value:
                settings.put(key, value)
    for assignment in line.values("-c"):
        key, _, value = assignment.partition("=")
        settings.put(key, value)
    for assignment in line.values("--config-env"):
        key, _, name = assignment.partition("=")
        settings.put(key, environment.get(name, ""))
    return settings
