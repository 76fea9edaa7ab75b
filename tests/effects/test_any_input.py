"""No input crashes the readers or keeps them busy."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Edit, NotebookEdit, Patch, Replacement, Shell, Write
from hdrd.effects.predict import predict
from hdrd.effects.shell.commands import COMMANDS
from hdrd.files.view import Disk, Touched, Written, is_within
from tests.effects.test_against_bash import commands

ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
SHELL_TOKENS = [
    *"; ;; & && || | ( ) { } < > >> << <<< >& $( ${ $(( )) ` ' \" \\ $'".split(),
    *"[[ ]] [ ] ! # * ? ~ = , .. / // % :-".split(),
    *"if then else fi for in do done while case esac function".split(),
    *"f() x=1 $x $@ E rm cd echo eval LICENSE sql".split(),
    *" " * 12,
    "\n",
]
ARGUMENTS = (
    "-i -n -e -f -r -c -t -d -s -o -p -I -0 -- - -exec {} + ';' '' $U 0 -1 99999999999999999999 ² . / * sql/"
)
ARGUMENTS += " LICENSE missing out s/a/b/ '[' '\\' '(' rm mv clean apply run %d of=x -m"
PATCH_LINES = [
    "*** Begin Patch",
    "*** End Patch",
    "*** End of File",
    "@@",
    "@@ int",
    "",
    " pear",
    "-apple",
    "+x",
]
PATCH_LINES += [
    f"*** {verb}: {path}"
    for verb in ("Add File", "Update File", "Delete File", "Move to")
    for path in ("todo.txt", "sql", "a/b", "", "\0")
]


def texts(tokens, separator):
    return st.lists(st.sampled_from(tokens) | st.sampled_from(tokens) | ANY_TEXT, max_size=25).map(
        separator.join
    )


@st.composite
def damaged_commands(draw):
    command = draw(st.sampled_from(REALISTIC))
    start = draw(st.integers(0, len(command)))
    return command[:start] + draw(st.sampled_from(SHELL_TOKENS)) + command[start + draw(st.integers(0, 4)) :]


REALISTIC = commands("exact.txt")
ODD_CALLS = st.tuples(
    st.sampled_from(sorted(COMMANDS)), st.lists(st.sampled_from(ARGUMENTS.split()), max_size=5)
).map(lambda call: f"{call[0]} {' '.join(call[1])} > log")


class Confined(Disk):
    """Lists and reads nothing outside one folder, wherever a generated path points."""

    def __init__(self, root):
        self.root = str(root)

    def names(self, path):
        return super().names(path) if is_within(path, self.root) else []

    def read(self, path):
        return super().read(path) if is_within(path, self.root) else b""


@pytest.fixture
def survives(project, caplog):
    def check(action):
        effects = predict(action, str(project), Confined(project), "/nonexistent")
        assert not caplog.records, caplog.text
        assert all(path.startswith("/") and "\0" not in path for path in effects.changes)
        return effects

    return check


@settings(max_examples=400)
@given(command=texts(SHELL_TOKENS, "") | damaged_commands() | ODD_CALLS)
def test_any_command(survives, command):
    patterns = PatternSet([command, "rm -rf"])
    for words in survives(Shell(command)).commands:
        assert set(patterns.matching(words)) <= {command, "rm -rf"}


@given(text=texts(PATCH_LINES, "\n"))
def test_any_patch(survives, text):
    survives(Patch(text))


@given(path=st.sampled_from(["todo.txt", "config.json"]) | ANY_TEXT, old=ANY_TEXT, new=ANY_TEXT)
def test_any_edit(survives, path, old, new):
    for action in (
        Write(path, new),
        Edit(path, (Replacement(old, new, True),)),
        NotebookEdit(path, new, old),
    ):
        survives(action)


PAST_A_BOUND = {
    "recursion": "f() { f; f; }; f",
    "eval": "x='eval $x'; eval $x",
    "loops": "for a in {1..900}; do for b in {1..900}; do :; done; done",
    "braces": "echo " + "{a,b}" * 60,
    "doubling": "x=aaaaaaaa; for i in {1..60}; do x=$x$x; done",
    "substitutions": "echo " + "$(" * 5000 + ")" * 5000,
    "subshells": "( " * 5000 + "a" + " )" * 5000,
    "chain": "[ $U ] && a || " * 2000 + "a",
    "wrappers": "env " * 5000 + "a",
    "commands": "true\n" * 20_000,
}


@pytest.mark.parametrize("name", PAST_A_BOUND)
def test_past_a_bound_nothing_is_sure(survives, name):
    effects = survives(Shell(f"rm README.md\n{PAST_A_BOUND[name]}"))
    assert effects.opaque
    assert all(change == Touched() for change in effects.changes.values())
    assert ("rm", "README.md") in effects.commands


@pytest.mark.parametrize("script", [":a;ba", ":a;s/e/ee/g;ta", "G;D"])
def test_a_sed_script_that_never_ends(survives, project, script):
    assert (
        survives(Shell(f"sed -i '{script}' LICENSE")).changes.get(f"{project}/LICENSE", Touched())
        == Touched()
    )


def test_a_large_heredoc_is_followed(survives, project):
    body = "a line with $PWD in it\n" * 45_000
    effects = survives(Shell(f"cat > big <<E\n{body}E"))
    assert effects.changes == {f"{project}/big": Written(body.replace("$PWD", str(project)).encode())}
