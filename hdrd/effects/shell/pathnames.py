"""Brace and pathname expansion."""

import itertools
import re
from collections.abc import Iterator

from hdrd.effects.files import OutOfBounds, child_of
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.process import Process, UnknownPath
from hdrd.effects.shell.regexes import Unsupported, wildcard
from hdrd.effects.shell.syntax import Part, Word
from hdrd.files.view import Kind

MAX_WORDS = 5_000
_MAX_BRACE_PARTS = 1_000
_RANGE = re.compile(r"(-?\d{1,9}|[a-zA-Z])\.\.(-?\d{1,9}|[a-zA-Z])(?:\.\.-?(\d{1,9}))?")
_HAS_WILDCARD = re.compile(r"(?:[^\\*?\[]|\\.)*+(?:[*?]|\[.+\])", re.DOTALL)
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)


def brace_expanded(word: Word) -> list[Word]:
    parts: list[Part] = []
    for part in word:
        parts += filter(None, re.split(r"([{},])", part)) if isinstance(part, str) else [part]
    words: list[Word] = []
    pending = [parts]
    while pending:
        if len(parts) > _MAX_BRACE_PARTS or len(words) + len(pending) > MAX_WORDS:
            raise OutOfBounds
        current = pending.pop()
        if group := _first_group(current):
            start, end, choices = group
            pending += [current[:start] + choice + current[end + 1 :] for choice in reversed(choices)]
        else:
            words.append(tuple(current))
    return words


def _first_group(parts: list[Part]) -> tuple[int, int, list[list[Part]]] | None:
    open_groups: list[list[int]] = []
    for at, part in enumerate(parts):
        if part == "{":
            open_groups.append([at])
        elif part == "," and open_groups:
            open_groups[-1].append(at)
        elif part == "}" and open_groups:
            marks = [*open_groups.pop(), at]
            choices = [parts[start + 1 : end] for start, end in itertools.pairwise(marks)]
            if len(choices) == 1:
                choices = _counted(choices[0])
            if choices and not any(len(outer) > 1 for outer in open_groups):
                return marks[0], at, choices
    return None


def _counted(inside: list[Part]) -> list[list[Part]]:
    if not (len(inside) == 1 and isinstance(inside[0], str) and (found := _RANGE.fullmatch(inside[0]))):
        return []
    ends = found[1], found[2]
    letters = ends[0].isalpha()
    if letters != ends[1].isalpha():
        return []
    first, last = map(ord, ends) if letters else map(int, ends)
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (int(found[3] or 1) or 1))
    if len(numbers) > MAX_WORDS:
        return [[UNKNOWN_WORD]]
    width = max(map(len, ends)) if any(re.match(r"-?0\d", end) for end in ends) else 0
    return [[chr(number) if letters else str(number).zfill(width)] for number in numbers]


def globbed(shell: Process, pattern: str) -> list[str] | None:
    """The paths that match, or None if it is no pattern. Quoted characters come escaped."""
    if not _HAS_WILDCARD.match(pattern):
        return None
    names = pattern.split("/")
    prefixes = [""]
    try:
        for at, name in enumerate(names):
            last = at == len(names) - 1
            prefixes = [found for prefix in prefixes for found in _matches(shell, prefix, name, last)]
    except (UnknownPath, Unsupported):
        return [UNKNOWN_WORD]
    except OSError:
        return []
    if shell.files.incomplete or len(prefixes) > MAX_WORDS:
        return [*sorted(prefixes)[:MAX_WORDS], UNKNOWN_WORD]
    return sorted(filter(None, prefixes))


def _matches(shell: Process, prefix: str, name: str, last: bool) -> Iterator[str]:
    files, options = shell.files, shell.scope.options
    ending = "" if last else "/"
    if not _HAS_WILDCARD.match(name):
        path = prefix + _ESCAPED.sub(r"\1", name)
        kind = files.kind(shell.path(path, follow=False)) if last and path else None
        if not last or (kind if name else kind is Kind.FOLDER):
            yield path + ending
        return
    folder = shell.path(prefix or ".")
    if name == "**" and "globstar" in options:
        yield prefix
        for inner, kind in files.walk(folder):
            if (last or kind is Kind.FOLDER) and ("dotglob" in options or "/." not in f"/{inner}"):
                yield prefix + inner + ending
        return
    matches = wildcard(name)
    shows_hidden = name.startswith((".", "\\.")) or "dotglob" in options
    for entry in files.listing(folder):
        wanted = (shows_hidden or entry[0] != ".") and matches(entry)
        if wanted and (last or files.kind(files.real(child_of(folder, entry))) is Kind.FOLDER):
            yield prefix + entry + ending
