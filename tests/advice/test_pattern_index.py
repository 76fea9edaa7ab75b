import pytest

from hdrd.advice.pattern_index import PatternIndex
from hdrd.trust.path_patterns import Pattern

GLOBS = [
    "**",
    "**/*.c",
    "**/*.py",
    "**/test_*",
    "src",
    "src/**/*.py",
    "src/*/[id]/*",
    "**/{a,b}.md",
    "*.toml",
]
PATHS = ["a.c", "b.md", "x.toml", "src/app/[id]/page.py", "lib/test_a.kind17", "src/x.kind7", "x/y.kind170"]


@pytest.mark.parametrize("crowd", [0, 200])
@pytest.mark.parametrize("path", PATHS)
def test_the_index_finds_what_trying_every_pattern_finds(crowd, path):
    patterns = [Pattern.of(glob) for glob in GLOBS + [f"**/*.kind{number}" for number in range(crowd)]]
    matching = sorted((each for each in patterns if each.matches(path)), key=lambda each: -len(each.base))
    assert PatternIndex((each, each.text) for each in patterns).owners(path) == [
        each.text for each in matching
    ]
