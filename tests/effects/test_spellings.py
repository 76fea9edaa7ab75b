"""A pattern means the command, not its spelling."""

import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.checks.base import Files, ToolUse
from hdrd.checks.command_denied import CommandDenied
from hdrd.checks.tool_denied import ToolDenied
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Command, Effects, Shell
from hdrd.effects.pattern_mistakes import why_unmatchable
from hdrd.effects.predict import predict
from hdrd.effects.programs.table import programs
from hdrd.effects.wildcards import fits
from hdrd.files.view import DISK

BLOCKS = (Path(__file__).parent / "commands/spellings.txt").read_text().split("\n\n")[1:]


@pytest.fixture
def files(tmp_path):
    root = tmp_path.resolve() / "app"
    (root / "src").mkdir(parents=True)
    (root / "src/app.py").write_text("")
    (root / "package.json").write_text('{"scripts": {"jest": "true"}}')
    return Files(str(root), DISK, [])


def effects_of(command, files):
    return predict(Shell(command), files.root, DISK, str(Path(files.root).parent))


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.partition("\n")[0])
def test_spellings(files, block):
    pattern, *lines = block.splitlines()
    check = CommandDenied((pattern,), tuple(line[7:] for line in lines if line.startswith("unless ")))
    cases = [line for line in lines if line[:2] in ("+ ", "- ")]
    assert cases and not list(check.warnings())
    assert [case for case in cases if check.stops(case[2:], files) != (case[0] == "+")] == []


def test_an_exception_for_a_wrapper_does_not_excuse_another_denied_command(files):
    check = CommandDenied(("uv run", "pip install"), ("uv run --frozen",))
    assert check.stops("uv run --frozen pip install x", files)
    assert not check.stops("uv run --frozen pip list", files)


def test_in_a_script_one_allowed_command_does_not_excuse_the_others(files):
    def denied(*lines):
        commands = [Command(line.split()) for line in lines]
        for command in commands:
            command.via, command.started, command.ended = "agent", 1, 2
        gate = CommandDenied.gate({"A": CommandDenied(("pytest",), ("uv run pytest",))})
        return bool(gate(ToolUse("Bash", Effects(commands=commands), files)))

    assert not denied("uv run pytest", "pytest")
    assert denied("uv run pytest", "pytest", "pytest") and denied("pytest", "uv run pytest", "pytest")


def test_one_rules_exception_does_not_lift_another_rule(files):
    stash = ("git stash",)
    gate = CommandDenied.gate({"A": CommandDenied(stash, ("git stash list",)), "B": CommandDenied(stash)})
    assert gate(ToolUse("Bash", effects_of("git stash list", files), files)) == [("B", "`git stash` is run")]


def test_an_unreadable_call_is_denied_with_the_cause(files):
    gate = CommandDenied.gate({"A": CommandDenied(("npm",))})
    [(rule, what)] = gate(ToolUse("Bash", Effects(unreadable="it is too long"), files))
    assert rule == "A" and what.endswith("because it is too long")


@pytest.mark.parametrize(
    "command",
    [
        "docker compose exec app rm -rf src",
        "docker run img sh -c 'echo x > {root}/src/app.py; cat {root}/package.json'",
        "kubectl exec pod -- mv {root}/src b",
        "ssh host 'cd {root}/src && rm app.py'",
    ],
)
def test_a_command_elsewhere_touches_nothing_here(files, command):
    effects = effects_of(command.format(root=files.root), files)
    assert len(effects.commands) > 1 and effects.opaque
    assert (effects.changes, effects.reads, effects.inputs, effects.folders) == ({}, [], [], [])


def test_this_machines_files_do_not_decide_how_a_command_elsewhere_ends(files):
    commands = effects_of("docker exec app cat /missing && git commit", files).commands
    assert commands[-1] == ("git", "commit") and commands[-1].can_run
    assert effects_of("docker compose exec app pytest", files).commands[-1].decides_status
    assert not effects_of("docker compose exec -d app pytest", files).commands[-1].is_sure


@pytest.mark.parametrize(
    ("settings_files", "command"),
    [
        ({".gitconfig": "[alias]\n\tpf = push --force\n"}, "git pf"),
        ({".config/git/config": '\ufeff[Alias] PF = "push" \\\r\n --force ; why\r\n'}, "git -C src Pf"),
        (
            {".gitconfig": "[alias]\np = status", "app/.git/config": "[alias]\np = push\npf = p --force"},
            "git pf",
        ),
        ({".gitconfig": "[include]\npath = more", "more": "[alias]\np = push"}, "git p --force"),
        (
            {".gitconfig": '[includeIf "gitdir:~/app/"]\npath = ~/a', "a": "[alias]\np = push --force"},
            "git p",
        ),
        ({".gitconfig": '[alias]\np = "!f() { git push \\"$@\\"; }; f"'}, "git p --force"),
        ({".gitconfig": "[alias]\np = !git push"}, "cd src; git p --force"),
        ({".gitconfig": "[alias]\npush = status"}, "git push --force"),
        ({}, "git -c alias.p='push --force' p"),
        ({}, "git config alias.p 'push --force' && git p"),
        ({}, "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.p GIT_CONFIG_VALUE_0='push --force' git p"),
    ],
)
def test_git_aliases_are_expanded_as_git_does(files, settings_files, command):
    home = Path(files.root).parent
    subprocess.run(["git", "init", "-q", files.root], check=True)
    for name, text in settings_files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        with (home / name).open("a", newline="") as file:
            file.write(text)
    assert any(words[-2:] == ("push", "--force") for words in effects_of(command, files).commands)
    # The repository has no remote, so real git gets as far as saying what it runs.
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin:/usr/local/bin", "GIT_TRACE": "1"}
    trace = subprocess.run(["sh", "-c", command], cwd=files.root, env=env, capture_output=True, text=True)
    assert "built-in: git push --force" in trace.stderr


@pytest.mark.parametrize(
    "text",
    [
        "[alias]\n# p = push -f",
        "[other]\np = push -f",
        "[alias]\np = q\nq = p x",
        "[alias]\np = push '-f",
        "[include]\npath = .gitconfig\npath = .gitconfig",
        '[includeIf "gitdir:/other/"]\npath = more',
    ],
)
def test_settings_without_that_alias_expand_nothing(files, text):
    home = Path(files.root).parent
    (home / ".gitconfig").write_text(text)
    (home / "more").write_text("[alias]\np = push -f")
    effects = effects_of("git p", files)
    assert not effects.unreadable and not any("push" in words for words in effects.commands)


@pytest.mark.parametrize(
    ("pattern", "better"),
    [
        ("Bash(git push:*)", "git push"),
        ("Bash(npm run test *)", "npm run test"),
        ("git push:*", "git push"),
        ("git push --force:*", "git push --force"),
        ("$ git push", "git push"),
        ("`npm ci`", "npm ci"),
        ("^git\\s+push", "git push"),
        ("git push .* --force", "git push --force"),
        ("git push*--force*", "git push --force"),
        ("git push origin <branch>", "git push origin *"),
        ("git push $REMOTE", "git push *"),
        ("psql < dump.sql", "psql"),
        ("npm start &", "npm start"),
        ("make 2>/dev/null", "make"),
        ("--no-verify", "* --no-verify"),
        ("'git push'", "git push"),
        ("git push ...", "git push"),
        ("git push \u2014force", "git push --force"),
    ],
)
def test_a_pattern_that_cannot_match_is_given_its_spelling(pattern, better):
    [warning] = CommandDenied((pattern,)).warnings()
    assert warning.endswith(f"write {better!r}") and why_unmatchable(better) is None


@pytest.mark.parametrize(
    "pattern", ["sudo", "sudo apt install", "pnpm db:*", "mkfs.*", "rm -rf ~", "rm -rf $HOME/a", "git add .*"]
)
def test_a_pattern_that_can_match_is_not_warned_of(pattern):
    assert why_unmatchable(pattern) is None


def test_an_exception_that_swallows_its_pattern_is_warned_of():
    [warning] = CommandDenied(("git stash drop",), ("git stash",)).warnings()
    assert "never denied" in warning


def test_what_the_first_release_would_misread_needs_schema_3():
    new = [CommandDenied(("uvx *@latest",)), CommandDenied(("A=1 b",)), CommandDenied(("a",), ("a b",))]
    assert all(check.needs_schema_3() for check in [*new, ToolDenied(("mcp__a__*",))])
    assert not any(check.needs_schema_3() for check in [CommandDenied(("make A=1",)), ToolDenied(("Web",))])


def test_tool_wildcards(files):
    check = ToolDenied(("mcp__*__delete_*",))
    assert check.stops("mcp__a__delete_b", files) and not check.stops("mcp__a__undelete_b", files)
    assert check.gate({"A": check})(ToolUse("mcp__a__delete_b", Effects(), files))[0][0] == "A"
    assert ToolDenied(("Ed*",)).lockout() == "Edit" and check.lockout() is None
    assert "'git push'" in next(ToolDenied(("Bash(git push:*)",)).warnings())
    assert "'mcp__a__*'" in next(ToolDenied(("mcp__a",)).warnings())


def test_a_wildcard_never_backtracks():
    assert not fits("*a" * 5_000 + "*b*", "a" * 1_000_000)
    assert not fits("ab*ba", "aba") and fits("a**b*", "ab")


WORDS = st.sampled_from(
    shlex.split("run exec x -- - -c -m -C -f --help --x=1 '' * a/b +a :a = \0 compose recursive A=1 --no- -n")
)
COMMANDS = st.tuples(st.sampled_from(sorted(programs())), st.lists(WORDS, max_size=6))


@settings(max_examples=500, derandomize=True, deadline=None)
@given(COMMANDS, st.lists(WORDS, max_size=6), st.booleans())
def test_any_words_can_be_matched_and_a_plain_pattern_matches_itself(command, others, strict):
    program, words = command
    pattern = shlex.join([program, *words])
    patterns = PatternSet([pattern], strict=strict)
    why_unmatchable(pattern)
    assert patterns.matching((program, *others)) in ([], [pattern])
    if not any(word.startswith("-") or word in ("*", "A=1") for word in words):
        assert patterns.matching((program, *words)) == [pattern]
