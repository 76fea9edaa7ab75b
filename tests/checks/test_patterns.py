"""Patterns that are joined match what they matched alone."""

import pytest

from hdrd.files.patterns import as_group, compile_pattern


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\Qa.(", b"a.("),
        (r"\Qa.\E+", b"a.."),
        (r"\Qa\Eb\Q|", b"ab|"),
        (r"\\Qa", b"\\Qa"),
        ("\\Qa\\", b"a\\"),
        ("(?i)a|b", b"B"),
    ],
)
def test_a_group_ends_where_its_pattern_does(pattern, text):
    joined = compile_pattern("|".join(map(as_group, [pattern, r"\Qz\E"])))
    assert compile_pattern(pattern).fullmatch(text) and joined.fullmatch(text)
    assert joined.fullmatch(b"z") and not joined.fullmatch(b"Z")
