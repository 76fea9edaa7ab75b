"""Whatever the parser or the interpreter gives up on, a command that the line spells out is listed."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Effects, Shell
from hdrd.effects.predict import predict
from hdrd.effects.shell import flow, interpreter, listing
from hdrd.effects.shell.commands import COMMANDS
from hdrd.effects.shell.process import UnknownPath
from hdrd.effects.shell.regexes import Unsupported
from tests.support import SHARED

DENIED = "pip install x"
PATTERNS = PatternSet(["pip install"])
LIMITS = {
    "substitutions": "echo " + "$(echo " * 34 + "x" + ")" * 34,
    "quoted substitutions": "echo " + '"$(echo ' * 400 + "x" + ')"' * 400,
    "parameters": "echo " + "${a:-" * 40 + "x" + "}" * 40,
    "arithmetic": "echo $((" + "(" * 40 + "1 << 2" + ")" * 40 + "))",
    "subshells": "( " * 400 + "a" + " )" * 400,
    "recursion": "f() { f; }; f",
    "braces": "echo " + "{a,b}" * 20,
    "wrappers": "env " * 100 + "a",
    "fall-through": "case a in a) b;& c) d;; esac",
}
PLACES = [
    "@",
    "a && @ || b",
    "a | @ 2>&1",
    "( @ )",
    "{ @; }",
    "! @",
    "echo $( @ )",
    'echo "a $( @ ) b"',
    "cat <( @ )",
    "v=$( @ )",
    "v=(a $( @ ))",
    "echo ${U:-${V:-$( @ )}}",
    "echo ${U[$( @ )]}",
    "echo ${U[0]:-$( @ )}",
    "echo $(( 1 << $( @ ) ))",
    "if a; then b; else @; fi",
    "while a; do @; done",
    "for v in $( @ ); do a; done",
    "for ((i = 0; i < 1; i++)); do @; done",
    "case $U in (a | b) c;; *) @;; esac",
    "[[ a < b && -n $( @ ) ]]",
    "a # it's\n@",
    "cat <<'D'\nit's (\nD\n@",
]
QUOTED_PLACES = ["bash -c @", "eval @", "sudo -u a sh -c @", "sh <<< @", "trap @ EXIT"]
WHOLE_LINES = [
    "A=1 >log 'pip' in\\stall x",
    "echo `pip install x`",
    "cat <<E\n$(pip install x)\nE",
    "bash <<'E'\npip install x\nE",
    "echo 'pip install x' | sh",
    "cat > s.sh <<'E'\npip install x\nE\nbash s.sh",
    "time { pip install x; }",
    "function g { pip install x; }; g",
    "uv run python -m pip install x",
    "find . -exec pip install {} +",
    "ls | xargs pip install",
    "if [ $U ]; then trap a EXIT; else trap 'pip install x' EXIT; fi",
    "flock $LOCK pip install x",
    "command time -o $LOG pip install x",
    "echo $[ $(pip install x) ]",
]
ONLY_TEXT = [
    "echo pip install x",
    "echo 'a; pip install x' \"b; pip install x\"",
    "a # ; pip install x",
    "cat > notes <<E\npip install x\nE",
    "git commit -m \"$(cat <<'E'\nit's `pip install x`\npip install x\nE\n)\"",
    "v=(pip install x)",
    "for v in pip install; do a; done",
]


def is_denied(effects):
    assert not effects.unreadable
    return any(map(PATTERNS.matching, effects.commands))


def fail_with(error):
    def fail(*_):
        raise error

    return fail


@st.composite
def nested_lines(draw):
    line = DENIED
    for place in draw(st.lists(st.sampled_from(PLACES + QUOTED_PLACES), max_size=4)):
        line = place.replace("@", shlex.quote(line) if place in QUOTED_PLACES else f"{{ {line}\n}}")
    return line


@settings(max_examples=150)
@given(line=nested_lines(), limit=st.sampled_from(sorted(LIMITS)), steps=st.integers(0, 60))
def test_no_limit_hides_a_command(effects_of, line, limit, steps):
    assert is_denied(effects_of(f"{LIMITS[limit]}\n{line}"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flow, "MAX_STEPS", steps)
        assert is_denied(effects_of(line))


@pytest.mark.parametrize("line", [place.replace("@", DENIED) for place in PLACES] + WHOLE_LINES + ONLY_TEXT)
def test_a_broken_parser_changes_no_answer(effects_of, monkeypatch, line):
    assert is_denied(effects_of(line)) == (line not in ONLY_TEXT)
    for reader in ("read_plain", "parse"):
        monkeypatch.setattr(interpreter, reader, fail_with(KeyError()))
    assert is_denied(effects_of(line)) == (line not in ONLY_TEXT)


@pytest.mark.parametrize("opening, closing", [("echo $(", ")"), ("( ", " )"), ("eval ", ""), ("env ", "")])
def test_a_command_deep_inside_is_listed(effects_of, opening, closing):
    assert is_denied(effects_of(opening * 200 + DENIED + closing * 200))


def test_deep_nesting_in_a_heredoc_hides_nothing(effects_of):
    assert is_denied(effects_of(f"cat <<E\n$({LIMITS['substitutions']}) $({DENIED})\nE"))


def test_the_last_of_very_many_commands_is_listed(effects_of):
    assert is_denied(effects_of("a\n" * 101_000 + DENIED))


@pytest.mark.parametrize("error", [KeyError, ValueError, MemoryError, RecursionError, OSError, Unsupported])
def test_a_broken_emulator_hides_no_later_command(effects_of, monkeypatch, error):
    monkeypatch.setitem(COMMANDS, "sed", fail_with(error()))
    assert is_denied(effects_of(f"sed -i s/a/b/ LICENSE; sudo {DENIED}"))


@pytest.mark.parametrize("error", [KeyError, OSError, UnknownPath, Unsupported])
def test_a_broken_wrapper_makes_the_call_unreadable(effects_of, monkeypatch, error):
    monkeypatch.setattr("hdrd.effects.shell.commands.wrappers._run_with_variables", fail_with(error()))
    assert error.__name__ in effects_of(f"sudo {DENIED}").unreadable


def test_past_the_last_limit_the_call_is_unreadable(effects_of):
    assert effects_of("env " * 20_000 + DENIED).unreadable == "it is too long or too deeply nested"


def test_real_commands_are_readable_even_by_the_fallback_alone():
    if not (SHARED / "real-commands.jsonl").exists():
        pytest.skip("needs the shared files")
    for line in (SHARED / "real-commands.jsonl").read_text().splitlines():
        command, effects = json.loads(line)["command"], Effects()
        listing.list_commands([command], [], effects)
        assert not effects.unreadable, command
        assert not predict(Shell(command), "/repo", listing._NoFiles(), "/home").unreadable, command
