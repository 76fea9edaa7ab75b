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
        for path in named_paths(item):
            yield Mention(path, field.line)


def named_paths(text: str) -> list[str]:
    """The paths and globs in a field or an index cell; `none` and `historical` name no test."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text[:20_000])
    words = re.findall(r"`([^`]+)`", text) or re.split(r"[;\s]+|<br ?/?>|,(?![^{}]*\})", text)
    paths = (re.sub(r":\d+(?:-\d+)?$", "", word.strip("()\"'").rstrip(".")) for word in words)
    return [
        path.removeprefix("./")
        for path in paths
        if _TEST_PATH.fullmatch(path)
        and re.search(r"[\w*}]\.[a-z*{]|[\w*]/", path)
        and path.lower() not in ("and/or", "n/a", "e.g", "i.e")
        and "NNN" not in path
    ]
