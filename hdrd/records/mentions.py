"""The rules, tests and lines of code that a record names."""

import re
from collections.abc import Iterator

from hdrd.records.front_matter import scalars
from hdrd.records.markdown import Page
from hdrd.records.model import CodeReference, Field, Mention

_CODE_REFERENCE = re.compile(
    r"(?<![\w/:.@~$-])((?:[\w.@+-]+/)*(?:[\w.+-]*\w\.[A-Za-z]\w{0,9}|Makefile|Dockerfile))"
    r":L?(\d{1,7})(?:[-–]L?(\d{1,7}))?(?![\w/]|\.\d)"
)
_HOST_ENDINGS = (".com", ".org", ".net", ".io", ".dev", ".local", ".internal", ".svc", ".localhost", ".cloud")
_TEST_PATH = re.compile(r"[\w.*?@+{\[/-][\w.*?@+{},\[\]/-]*(?:(?:::|#)\S+)?")
# Without a folder, only its ending tells a file from `cache.get`.
_FILE = re.compile(
    r"\*|::|/[^/]*\.\w+(?:#|$)"
    r"|\.(?:py|go|rs|[cm]?[jt]sx?|rb|(?:ba)?sh|bats|java|kt|swift|c|cc|cpp|cs|php|exs|dart|sql|feature)(?:#|$)"
)
_TEST_WORD = re.compile(r"(?<![a-z])(?:test|specs?(?![a-z]))|Test|Spec")


def code_references(page: Page) -> Iterator[CodeReference]:
    for line, text in page.prose():
        if re.search(r":L?\d", text):
            for word in text.split():
                for found in _CODE_REFERENCE.finditer(word[:400]):
                    if not found[1].endswith(_HOST_ENDINGS):
                        yield CodeReference(found[1], int(found[2]), int(found[3] or found[2]), line)


def rule_ids(field: Field) -> Iterator[Mention]:
    for digits in re.findall(r"(?i)\bHDR-([0-9]{1,18})\b", field.value):
        yield Mention(f"HDR-{digits:0>3}", field.line)


def guard_tests(field: Field) -> Iterator[Mention]:
    for item in scalars(field.data) if field.data is not None else [field.value]:
        for path in named_tests(item):
            yield Mention(path, field.line)


def named_tests(text: str) -> list[str]:
    """`none` and `historical` name no test, and a sentence about one also names the code that it tests."""
    words = list(_words(text))
    paths = [(opens, word) for opens, word in words if _is_path(word)]
    if all(_is_path(word) or word in ("and", "or") or not re.search(r"[^\W\d]", word) for _, word in words):
        return [path for _, path in paths]
    tests = [
        path
        for opens, path in paths
        if (_FILE.search(path) and (opens or _TEST_WORD.search(path)))
        or ("/" in path and _TEST_WORD.search(path))
    ]
    return tests or [path for _, path in paths if _FILE.search(path)]


def _words(text: str) -> Iterator[tuple[bool, str]]:
    """Each code span or word, and whether it opens an item of a list."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text[:20_000])
    text = re.sub(r"(?m)<br ?/?>|^\s*(?:[-*+]|\d+[.)]) ", ";", re.sub(r"(?m)^\s*(?:```|~~~).*", "", text))
    end = 0
    for found in re.finditer(r"`([^`]+)`|(?:\{[^{}\s]*\}|[^\s`;,])+", text):
        word = (found[1] or found[0]).rstrip(".:").strip("()\"'").rstrip(".")
        opens = not end or text[end : found.start()].strip().endswith((",", ";"))
        end = found.end()
        yield opens, re.sub(r":\d+(?:-\d+)?$", "", word).removeprefix("./")


def _is_path(word: str) -> bool:
    return bool(
        _TEST_PATH.fullmatch(word)
        and re.search(r"[\w*}]\.[a-z*{]|[\w*]/", word)
        and word.lower() not in ("and/or", "n/a", "e.g", "i.e")
        and "NNN" not in word
    )
