"""Follows a call's git and gh commands in order, to say what each does to a repository's branches.

A command is taken to succeed unless the refs show that it will not. What cannot be known is left out.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from hdrd.effects.files import name_of, parent_of
from hdrd.effects.git_pushes import Push
from hdrd.effects.git_repository import (
    Checkout,
    Repository,
    Settings,
    common_folder,
    git_folder_in,
    real_path,
    setting_key,
)
from hdrd.effects.git_steps import FOLLOWED, Step
from hdrd.effects.model import UNKNOWN_WORD, Command, Effects
from hdrd.effects.programs import Line, read
from hdrd.files.view import Kind, View

__all__ = ["Push", "Step", "git_steps"]

_ASKS_FOR_BRANCH = re.compile(
    r"git (?:branch --show-current|rev-parse --abbrev-ref (?:HEAD|@)"
    r"|symbolic-ref(?: --short| -q| --quiet)* HEAD)"
)
_KEEPS_BRANCH = re.compile(rf"""\b(\w+)="?(?:\$\(|`){_ASKS_FOR_BRANCH.pattern}""")
_SETTING_UP = frozenset({"git init", "git clone", "git worktree add", "git config"})
_SWITCHES = (("switch",), ("checkout",))
_HOSTED = re.compile(r"://[^/]|^[^/]+:")


def git_steps(
    effects: Effects, view: View, root: str, commands: Iterable[Command] | None = None
) -> list[Step]:
    """The commands that may change branches of the repository that holds `root`, from any of its work trees.

    `commands` are the call's own unless given. No file is read unless there is such a command.
    """
    follower = None
    for command in effects.commands if commands is None else commands:
        if name_of(command[0]) in ("git", "gh") and command.can_run:
            line = read(command)
            name = " ".join((line.program, *line.subcommand))
            if (name in FOLLOWED or name in _SETTING_UP) and not line.is_rehearsal:
                follower = follower or _Follower(effects, view, root)
                follower.follow(name, command, line)
    return follower.steps if follower else []


class _Follower:
    def __init__(self, effects: Effects, view: View, root: str) -> None:
        self.steps: list[Step] = []
        self._call = effects.line
        self._view = view
        self._repositories: dict[str, Repository] = {}
        self._by_git_folder: dict[str, Checkout] = {}
        self._by_folder: dict[str, Checkout | None] = {}
        self._last_switch: dict[Checkout, Step] = {}
        own = self._checkout_at(root)
        self._own = own.repository if own else None

    def follow(self, name: str, command: Command, line: Line) -> None:
        # A command that was only listed, from a text too hard to follow, has no folder of its own.
        folder = command.cwd or (self._call.cwd if self._call and not command.started else None)
        for each in line.folders:
            folder = real_path(self._view, each, folder)
        if name in ("git init", "git clone"):
            return self._start_another(line, folder)
        checkout = self._checkout_for(command, line, folder)
        if not checkout or checkout.repository is not self._own or _is_for_another(command, line, self._own):
            return None
        if not self._is_reached(command, line, checkout):
            return None
        self._own.overrides = _overrides(command, line)
        step = Step(
            command, self._with_branch(command, line, checkout), checkout, folder or "/", checkout.branch
        )
        if name == "git config":
            return _configure(line, self._own)
        if name == "git worktree add":
            self._add_work_tree(step)
        else:
            FOLLOWED[name](step)
        if line.subcommand in _SWITCHES and checkout.branch != step.branch:
            self._last_switch[checkout] = step
        return self.steps.append(step)

    def _is_reached(self, command: Command, line: Line, checkout: Checkout) -> bool:
        """Settles whether the last switch worked, as far as this command's place in the call tells."""
        switch = self._last_switch.get(checkout)
        if switch is None or any(each.started == switch.command.started for each in command.needs):
            return True
        if switch.may_fail:
            del self._last_switch[checkout]
            has_fetched = checkout.fetched is not None and not switch.line.has("-b", "--create")
            if not has_fetched:
                checkout.branch = switch.branch
            return True
        is_fallback = switch.command.is_sure and not command.is_sure and command.previous is switch.command
        return not (is_fallback and line.subcommand in _SWITCHES)

    def _with_branch(self, command: Command, line: Line, checkout: Checkout) -> Line:
        """Fills in `git push origin "$(git branch --show-current)"`, also by way of a variable."""
        if (
            line.subcommand != ("push",)
            or not checkout.branch
            or UNKNOWN_WORD not in "".join(line.operands[1:])
        ):
            return line
        text = self._call.text if self._call else ""
        is_asked = _ASKS_FOR_BRANCH.fullmatch(" ".join(command.previous or ())) and "=" not in text
        kept = _KEEPS_BRANCH.search(text)
        if kept and re.search(rf"push [^;&|\n]{{0,200}}\$\{{?{kept[1]}\b", text):
            branch = self.steps[0].branch if self._last_switch else checkout.branch
        elif is_asked or re.search(rf"push [^;&|\n]{{0,200}}[(`]{_ASKS_FOR_BRANCH.pattern}", text):
            branch = checkout.branch
        else:
            return line
        refspecs = [word.replace(UNKNOWN_WORD, branch or UNKNOWN_WORD) for word in line.operands[1:]]
        return replace(line, operands=[line.operands[0], *refspecs])

    def _checkout_for(self, command: Command, line: Line, folder: str | None) -> Checkout | None:
        if named := line.value("--git-dir") or command.env.get("GIT_DIR"):
            path = real_path(self._view, named, folder)
            if path and name_of(path) == ".git":
                path = git_folder_in(self._view, parent_of(path))
            return self._open(path) if path else None
        return self._checkout_at(folder) if folder else None

    def _checkout_at(self, folder: str) -> Checkout | None:
        while folder not in self._by_folder:
            if git_folder := git_folder_in(self._view, folder):
                self._by_folder[folder] = self._open(git_folder)
            elif folder == "/" or (folder.endswith(".git") and self._is_bare(folder)):
                return None
            else:
                folder = parent_of(folder)
        return self._by_folder[folder]

    def _is_bare(self, folder: str) -> bool:
        return name_of(folder) != ".git" and self._view.kind(f"{folder}/HEAD") is Kind.FILE

    def _open(self, git_folder: str) -> Checkout:
        if git_folder not in self._by_git_folder:
            common = common_folder(self._view, git_folder)
            home = self._call.home if self._call else ""
            repository = self._repositories.setdefault(common, Repository(self._view, common, home))
            self._by_git_folder[git_folder] = Checkout(repository, git_folder)
        return self._by_git_folder[git_folder]

    def _start_another(self, line: Line, folder: str | None) -> None:
        """A repository that the call makes inside this one is not this one."""
        words = [
            word for at, word in enumerate(line.operands) if line.maybe_values.get(at) not in _INIT_VALUES
        ]
        if line.subcommand == ("clone",) and len(words) == 1:
            words = [name_of(words[0].rpartition(":")[2]).removesuffix(".git")]
        path = real_path(self._view, "".join(words[-1:]), folder)
        if path and not git_folder_in(self._view, path):
            self._by_folder[path] = None

    def _add_work_tree(self, step: Step) -> None:
        line, repository = step.line, step.checkout.repository
        place, start, *_ = [*line.operands, "", ""]
        branch = line.value("-B") or line.value("-b")
        if not (branch or line.has("--detach")):
            branch = step.named(start) if start else name_of(place)
            if start and not (repository.has_branch(branch) or repository.remotes_with(branch)):
                branch = ""
        if branch:
            step.create(branch, start, force=line.has("-B"))
        if place and (path := real_path(self._view, place, step.folder)):
            added = self._by_folder[path] = Checkout(repository, f"{path}/.git")
            added.branch = branch or None


_INIT_VALUES = (
    "-b",
    "--initial-branch",
    "--template",
    "--separate-git-dir",
    "--object-format",
    "--ref-format",
)


def _overrides(command: Command, line: Line) -> Settings:
    pairs = [each.partition("=")[::2] for each in line.values("-c")]
    keys = [name for name in command.env if name.startswith("GIT_CONFIG_KEY_")]
    pairs += [(command.env[name], command.env.get(name.replace("KEY", "VALUE"), "")) for name in keys]
    found: Settings = {}
    for key, value in pairs:
        found.setdefault(setting_key(key), []).append(value or "true")
    return found


def _configure(line: Line, repository: Repository) -> None:
    words = line.operands[1:] if line.operands[:1] == ["set"] else line.operands
    if (
        len(words) == 2
        and "." in words[0]
        and not line.has("--get", "--get-all", "--get-regexp", "--unset", "--file")
    ):
        key = setting_key(words[0])
        repository.settings[key] = [*repository.values(key) * line.has("--add"), words[1]]


def _is_for_another(command: Command, line: Line, repository: Repository) -> bool:
    """Whether gh is pointed at a repository that is no remote. Owners are ignored, because of forks."""
    if line.program != "gh":
        return False
    named = line.value("--repo") or command.env.get("GH_REPO", "")
    if in_operand := re.search(r"(?:repos|github\.com)/[^/]+/([^/{]+)/", "".join(line.operands[:1])):
        named = in_operand[1]
    urls = (repository.value(f"remote.{remote}.url") for remote in repository.remotes) if named else ()
    names = {name_of(url).removesuffix(".git").lower() for url in urls if _HOSTED.search(url)}
    return bool(names) and name_of(named).removesuffix(".git").lower() not in names
