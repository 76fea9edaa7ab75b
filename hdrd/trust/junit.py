"""Test results from a JUnit XML report."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from hdrd.errors import HdrError, reason
from hdrd.files.view import read_regular

CaseOutcome = Literal["passed", "skipped", "failed"]
_FAILED = {"failure", "error", "fail", "failed"}
_SKIPPED = {"skipped", "disabled", "notrun", "ignored", "pending"}
# Colour codes in captured output make many real reports ill-formed.
_CONTROL = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x0*1[bB]);")


class Result(NamedTuple):
    name: str
    classname: str
    suite: str
    file: str
    outcome: CaseOutcome

    @property
    def id(self) -> str:
        return "::".join(filter(None, (self.classname or self.file or self.suite, self.name)))


def read_results(path: str) -> list[Result]:
    """Every test case, in the report's order."""
    try:
        top = _parse(read_regular(path))
    except OSError as error:
        raise HdrError(
            f"{path}: {reason(error)}.\nGive the JUnit XML file that the test run wrote."
        ) from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise HdrError(
            f"{path}: not well-formed XML ({error}).\nRun the tests again with a JUnit reporter, "
            "such as `pytest --junitxml report.xml`."
        ) from None
    results = list(_results(top))
    if not results:
        raise HdrError(
            f"{path}: no <testcase> element.\nCheck that tests ran and that this is a JUnit report."
        )
    if not all(result.name for result in results):
        raise HdrError(f"{path}: a <testcase> has no name.\nGive the report as the test run wrote it.")
    return results


def _parse(content: bytes) -> ElementTree.Element:
    if b"\0" in content[:4]:
        # PowerShell's `>` writes UTF-16 and leaves the declaration saying UTF-8.
        content = re.sub(r"^\s*<\?xml.*?\?>", "", content.decode("utf-16")).encode()
    if b"<!ENTITY" in content.partition(b"<testcase")[0]:
        raise ValueError("it declares entities")
    return ElementTree.fromstring(_CONTROL.sub(b"", content).lstrip())


def _results(top: ElementTree.Element) -> Iterator[Result]:
    pending = [(top, "", "")]
    while pending:
        element, suite, file = pending.pop()
        given = {name.lower(): " ".join(value.split()) for name, value in element.items()}
        file = (given.get("file") or given.get("filepath") or file).replace("\\", "/")
        if _tag(element) != "testcase":
            pending += [(inner, given.get("name", suite), file) for inner in reversed(element)]
            continue
        marks = {*map(_tag, element), given.get("status", "").lower(), given.get("result", "").lower()}
        outcome: CaseOutcome = "failed" if marks & _FAILED else "skipped" if marks & _SKIPPED else "passed"
        yield Result(given.get("name", ""), given.get("classname", ""), suite, file, outcome)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2].lower()
