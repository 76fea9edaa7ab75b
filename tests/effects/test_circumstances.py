"""What is certain of each command of a call: whether it runs, what it waits for, and what it is given."""

import pytest

from hdrd.effects.model import Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK


@pytest.fixture
def effects_of(tmp_path):
    (tmp_path / "src").mkdir()
    return lambda line: predict(Shell(line), str(tmp_path), DISK, "/home")


def named(effects, name):
    return next(command for command in effects.commands if command[0] == name)


@pytest.mark.parametrize(
    ("line", "certain"),
    [
        ("lint", "always sure decides"),
        ("a; lint", "always sure decides"),
        ("cd src && lint", "always sure decides"),
        ("a && lint", "sure decides"),
        ("lint && a", "always sure decides"),
        ("lint; echo", "always sure"),
        ("lint; exit 1", "always sure"),
        ("lint || true", "always sure"),
        ("lint || exit 0", "always sure"),
        ("lint || { echo no; exit 1; }; echo", "always sure decides"),
        ("if ! lint; then exit 1; fi; echo", "always sure decides"),
        ("! lint", "always sure"),
        ("lint | tail", "always sure"),
        ("a && lint | tail", "sure"),
        ("set -o pipefail; lint 2>&1 | tail", "always sure decides"),
        ("set -e; a; lint; echo", "sure decides"),
        ("set -e; lint && a; echo", "always sure"),
        ("out=$(lint) && echo", "always sure decides"),
        ("echo $(lint)", "always sure"),
        ("timeout 5 env A=1 uv run lint", "always sure decides"),
        ("python -m lint", "always sure decides"),
        ("bash -c 'lint; true'", "always sure"),
        ("f() { lint || return 1; echo; }; f", "always sure decides"),
        ("which a && lint", "sure decides"),
        ("trap 'echo' EXIT; lint", "always sure decides"),
        ("for x in 1; do lint; done", "always sure decides"),
        ("a && lint; echo", ""),
        ("false && lint", ""),
        ("cd missing && lint", ""),
        ("a || lint", ""),
        ("a && exit 0; lint", ""),
        ("exit; lint", ""),
        ("if a; then lint; fi", ""),
        ("if [[ $X ]]; then lint; fi", ""),
        ("while a; do lint; done", ""),
        ("for x in $X; do lint; done", ""),
        ("case $X in a) lint;; esac", ""),
        ("lint &", ""),
        ("lint > missing/log", ""),
        ("tmux new -d lint", ""),
    ],
)
def test_what_the_calls_end_proves(effects_of, line, certain):
    lint = named(effects_of(line), "lint")
    found = {"always": lint.always_runs, "sure": lint.is_sure, "decides": lint.decides_status}
    assert [name for name, holds in found.items() if holds] == certain.split()


@pytest.mark.parametrize(
    ("line", "follows", "needs"),
    [
        ("lint && git commit", True, True),
        ("python -m lint && git add . && git commit; echo", True, True),
        ("if lint; then git commit; fi", True, True),
        ("lint || exit 1; git commit", True, True),
        ("set -e; lint; git commit", True, True),
        ("lint; git commit", True, False),
        ("lint || git commit", True, False),
        ("lint | tail && git commit", True, False),
        ("a && lint; git commit", False, False),
        ("lint & git commit", False, False),
        ("lint | git commit", False, False),
        ("git commit && lint", False, False),
    ],
)
def test_what_a_command_waits_for(effects_of, line, follows, needs):
    commit = next(command for command in effects_of(line).commands if command == ("git", "commit"))
    assert (("lint",) in commit.follows, ("lint",) in commit.needs) == (follows, needs)


def test_a_wrapped_command_keeps_its_variables_folder_and_input(effects_of, tmp_path):
    effects = effects_of("B=0; export A=1; cd src; C=2 nice env D=3 git commit -F - <<E\nfix\nE\ncd $X; b")
    git = named(effects, "git")
    assert (git.env, git.cwd, git.stdin) == ({"A": "1", "C": "2", "D": "3"}, f"{tmp_path}/src", "fix\n")
    other = named(effects, "b")
    assert (other.env, other.cwd, other.stdin) == ({"A": "1"}, None, None)


def test_changes_are_ordered_among_commands(effects_of, tmp_path):
    effects = effects_of("echo > before; lint > own && echo x >> after")
    assert effects.changes_after(named(effects, "lint")) == [f"{tmp_path}/after"]


@pytest.mark.parametrize("line", ["A=1 lint", "export A=1; lint", "env A=1 bash -c lint"])
def test_variables_are_kept_past_the_interpreters_limits(effects_of, line):
    assert named(effects_of("true; " * 6000 + line), "lint").env == {"A": "1"}
