import contextlib
import itertools

from hdrd.checks.base import Files, Outcome
from hdrd.decisions.model import TextAbsent
from hdrd.files.patterns import compile_pattern
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import Kind, UnknownContent
from hdrd.text import some

HOOK_TIME = False
MAX_TEXT_BYTES = 8 << 20
_MAX_OCCURRENCES = 100_000


def summary(check: TextAbsent) -> str:
    return f"no /{check.pattern}/ in {some(list(check.paths))}"


def remedy(check: TextAbsent) -> str:
    return f"Write it without text that matches /{check.pattern}/."


def scopes(check: TextAbsent, files: Files) -> list[Scope]:
    return [Scope(Reach.UNIGNORED_FILES, glob) for glob in check.paths]


def evaluate(check: TextAbsent, files: Files) -> Outcome:
    places = {}
    for path in sorted({path for scope in scopes(check, files) for path in files.listing(scope)}):
        text = text_at(path, files)
        if found := compile_pattern(check.pattern).search(text):
            line = text.count(b"\n", 0, found.start()) + 1
            places[files.name(path)] = f"{files.name(path)}:{line}"
    if places:
        return Outcome("FAIL", f"/{check.pattern}/ occurs at {some(list(places.values()))}", tuple(places))
    return Outcome("PASS", summary(check))


def breach(check: TextAbsent, path: str, before: Files, after: Files) -> str | None:
    text = text_at(path, after)
    new = _occurrences(check, text)
    if not new or len(new) <= len(_occurrences(check, old := text_at(path, before))):
        return None
    old_lines, lines = set(old.split(b"\n")), text.split(b"\n")
    numbers = [text.count(b"\n", 0, start) for start in new[:100]]
    number = next((number for number in numbers if lines[number] not in old_lines), numbers[-1])
    return f"{after.name(path)}:{number + 1} gains a match of /{check.pattern}/"


def searchable(content: bytes) -> bytes:
    """The content as patterns see it: UTF-8 with plain newlines; empty if binary or too large."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16", "replace").encode()
    if len(content) > MAX_TEXT_BYTES or b"\0" in content[:8000]:
        return b""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def text_at(path: str, files: Files) -> bytes:
    with contextlib.suppress(OSError, UnknownContent):
        if files.view.kind(path) is Kind.FILE:
            return searchable(files.view.read(path))
    return b""


def _occurrences(check: TextAbsent, text: bytes) -> list[int]:
    matches = compile_pattern(check.pattern).finditer(text)
    return [found.start() for found in itertools.islice(matches, _MAX_OCCURRENCES)]
