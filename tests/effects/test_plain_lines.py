import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.effects.shell.parser import parse
from hdrd.effects.shell.plain_lines import KEYWORDS, read_plain
from tests.support import SHARED

WORDS = [
    *"a rm ./b -x 2 12 a=b 'c' \"d\" '' x'y' \"e\\.\" \"'\" '|' *.py ~ a#b é time-x {a,b}".split(),
    "'a\nb'",
]
GLUE = [
    *[" "] * 12,
    *"| || && ; > >> 2> >&2 2>&1 12>".split(),
    " | ",
    " && ",
    "; ",
    " > ",
    "\n",
    "\t",
    " \\\n ",
]
ODD = [*"# & |& ;; < << >| &> ( ) $a `a` \\ ' \" export a[1]=2 \r".split(" "), "\\\n", *KEYWORDS]


def agrees(text):
    """Whether the text is plain. If it is, it must be read as the parser reads it."""
    if plain := read_plain(text):
        tree, found = parse(text)
        assert plain == (tree, found.commands) and found.is_complete, text
    return bool(plain)


@pytest.mark.parametrize(
    "text",
    [
        "git status",
        "a 2>&1 | tail -5",
        "cd x && a 'b c' || d; e\n",
        "a \\\n -b > out",
        "a &&\n\n b",
        'a --b="c d"',
    ],
)
def test_everyday_lines_are_plain(text):
    assert agrees(text)


@pytest.mark.parametrize(
    "text", ["", "a |", "a &&\n", "; a", "a $b", "A=1 b", "if a", "a # b", "a >", "a &", "a \\"]
)
def test_the_rest_is_left_to_the_parser(text):
    assert read_plain(text) is None


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GLUE)).map("".join), min_size=1, max_size=6),
    st.sampled_from(["", ""] * len(ODD) + ODD),
    st.integers(0, 6),
)
def test_whatever_is_read_is_read_as_the_parser_reads_it(pieces, odd, at):
    agrees("".join([*pieces[:at], odd, *pieces[at:], "z"]))


@pytest.mark.skipif(not SHARED.is_dir(), reason="the commands are not part of this repository")
def test_most_real_commands_are_plain():
    lines = (SHARED / "real-commands.jsonl").read_text().splitlines()
    assert sum(agrees(json.loads(line)["command"]) for line in lines) > 0.7 * len(lines)
