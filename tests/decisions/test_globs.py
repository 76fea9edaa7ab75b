import fnmatch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.files.globs import Glob, GlobSet, sieve
from hdrd.files.scope import Reach, scopes_of


@pytest.mark.parametrize(
    ("glob", "matched", "unmatched"),
    [
        ("*.py", "a.py .a.py a.py/inner", "src/a.py a.pyc A.PY"),
        ("**/*.py", "a.py src/deep/a.py", "apy"),
        ("src/**/test_?.py", "src/test_é.py src/a/b/test_1.py", "src/test_10.py lib/src/test_1.py"),
        ("src/**", "src/a src/.b/c", "src srcs/a"),
        ("./gen//api/", "gen/api gen/api/a/b", "gen gen/apis"),
        (".", "a a/b", ""),
        ("{src,lib/x}/*.{js,ts{,x}}", "src/a.js lib/x/a.tsx src/a.ts", "lib/a.js src/a.jsx"),
        ("v[0-9][!a-c]", "v1d", "v1a vxd v1/"),
        ("[!_-]*", "a", "_a -a"),
        ("[]a]", "] a", "b"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx app/i/page.tsx", "app/id/page.tsx"),
        ("app/[[...slug]]/*", "app/[[...slug]]/page.tsx", "app/slug/page.tsx"),
        ("(a)+,$}[*", "(a)+,$}[x", "aa"),
    ],
)
def test_what_a_glob_matches(glob, matched, unmatched):
    assert list(filter(Glob(glob).matches, f"{matched} {unmatched}".split())) == matched.split()


def test_many_stars_do_not_backtrack():
    assert not Glob("*a" * 40 + "b").matches("a" * 200)


NAMES = st.text("ab.", min_size=1, max_size=3).filter(lambda name: name.strip("."))
PARTS = st.lists(st.sampled_from(["a", "b", "a.", "*b", "?", "[ab]", "[!a]", "*?"]), min_size=1, max_size=2)


@settings(max_examples=500)
@given(st.lists(PARTS.map("".join), min_size=1, max_size=2), st.lists(NAMES, min_size=1, max_size=3))
def test_it_agrees_with_fnmatch_name_by_name(parts, names):
    expected = len(names) >= len(parts) and all(map(fnmatch.fnmatchcase, names, parts))
    assert Glob("/".join(parts)).matches("/".join(names)) == expected


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"ab/*?[],", "**/", "[ab]", "{a,b/a}", "{,b}"]), max_size=5), st.data())
def test_looking_for_a_word_first_changes_no_answer(pieces, data):
    """A sieve of one glob is that glob's pattern alone."""
    text = "".join(pieces)
    name = "".join(data.draw(st.sampled_from([piece, "", "a", "b/a"])) for piece in pieces)
    try:
        glob = Glob(text)
    except ValueError:
        return
    assert glob.matches(name) == sieve([text])(name)


@pytest.mark.parametrize("globs", [["src/**", "!src/old", "!**/*.md"], ["!**/*.md", "!./src/old/", "src"]])
def test_an_exclusion_wins_wherever_it_stands(globs):
    names = ["src/a.py", "src/older/a.py", "src/old/deep/a.py", "src/a.md", "a.py"]
    assert list(filter(GlobSet(globs).matches, names)) == names[:2]
    (scope,) = scopes_of(Reach.FILES, globs)
    assert list(filter(scope.covers, names)) == names[:2]
