"""Operands that say more than their text: refspecs, package versions, resources and task paths."""

import posixpath
import re

from hdrd.effects.programs.line import Line

_PACKAGE_NAME = re.compile(r"@?[^@=<>!~\[;: ]+")
_PATH_STARTS = ("./", "../", "/", ":/")


def add_implied(line: Line) -> None:
    """Put in the flags, or the `--`, that the operands stand for."""
    kind = line.syntax.entry.operands
    if kind == "refspecs":
        for refspec in line.operands:
            if refspec.startswith("+"):
                line.flags.setdefault("--force", [])
            if refspec.lstrip("+").startswith(":") and not refspec.endswith(":"):
                line.flags.setdefault("--delete", [])
    elif kind == "revision and paths" and line.dashes_at is None and line.operands:
        first = line.operands[0]
        if first in (".", "..") or first.startswith(_PATH_STARTS):
            line.dashes_at = 0
        elif len(line.operands) > 1 and not line.maybe_values:
            line.dashes_at = 1


def plain(word: str) -> str:
    """`./build/` is `build`."""
    if "/" not in word or "://" in word:
        return word.rstrip("/")
    return posixpath.normpath(word).replace("//", "/")


def wanted_operands(pattern: Line) -> list[str]:
    """A pattern's operands, in the form in which `spellings` offers a command's."""
    kind = pattern.syntax.entry.operands
    words = [plain(word) for word in _main_words(pattern)]
    if kind == "refspecs":
        return [word.lstrip("+").removeprefix(":").replace("refs/heads/", "") or word for word in words]
    return words


def spellings(line: Line) -> list[tuple[str, ...]]:
    """For each operand, the words by which a pattern may name it."""
    kind = line.syntax.entry.operands
    words = [plain(word) for word in _main_words(line)]
    if kind == "refspecs":
        short = [word.lstrip("+").replace("refs/heads/", "") for word in words]
        return [(word, each, each.rpartition(":")[2]) for word, each in zip(words, short, strict=True)]
    if kind == "packages":
        return [(word, *_package_names(word)) for word in words]
    if kind == "tasks":
        return [(word, word.removeprefix(":"), ":" + word, word.rpartition(":")[2]) for word in words]
    if kind == "resources":
        synonyms = line.syntax.synonyms
        return [(word, *(synonyms.get(each, each) for each in word.split(","))) for word in words]
    return [(word,) for word in words]


def _package_names(requirement: str) -> tuple[str, ...]:
    found = _PACKAGE_NAME.match(requirement)
    return (found[0], found[0].lower()) if found else ()


def _main_words(line: Line) -> list[str]:
    """The operands under their main names. As resources, `pods/a` is `pod a`."""
    words = line.operands
    if line.syntax.entry.operands == "resources":
        words = [part for word in words for part in word.split("/", 1)]
    return [line.syntax.synonyms.get(word.lower(), word) for word in words]
