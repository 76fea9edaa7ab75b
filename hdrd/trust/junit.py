"""Test results from a JUnit XML report."""

import itertools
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
_FRAME = re.compile(r"(?m)^\s*at (?:[^()\n]*\()?([^()\n]+):\d+:\d+\)?$")
SUITE_FAILURE = "(outside any test)"


class Result(NamedTuple):
    name: str
    classname: str
    suite: str
    file: str
    outcome: CaseOutcome
    suite_number: int = 0
    """Tells apart suites of the same name."""
    traced: frozenset[str] = frozenset()
    """The files in the stack trace of its failure."""

    @property
    def is_whole_file(self) -> bool:
        """Whether it stands for a file or suite that failed outside any test, as when it does not load."""
        is_unnamed = not self.classname or self.name in (self.file, self.suite, SUITE_FAILURE)
        return self.outcome == "failed" and (is_unnamed or self.classname == "Test suite failed to run")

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
    pending, numbers = [(top, "", "", 0)], itertools.count(1)
    while pending:
        element, suite, file, number = pending.pop()
        given = {name.lower(): " ".join(value.split()) for name, value in element.items()}
        file = (given.get("file") or given.get("filepath") or file).replace("\\", "/")
        if _tag(element) != "testcase":
            suite, number = given.get("name", suite), next(numbers)
            pending += [(inner, suite, file, number) for inner in reversed(element)]
            if _fails_outside_tests(element):
                yield Result(SUITE_FAILURE, "", suite, file, "failed", number)
            continue
        marks = _marks(element)
        outcome: CaseOutcome = "failed" if marks & _FAILED else "skipped" if marks & _SKIPPED else "passed"
        trace = "\n".join(inner.text or "" for inner in element if _tag(inner) in _FAILED).replace("\\", "/")
        traced = frozenset(_FRAME.findall(trace))
        yield Result(given.get("name", ""), given.get("classname", ""), suite, file, outcome, number, traced)


def _marks(element: ElementTree.Element) -> set[str]:
    stated = (
        value.strip().lower() for name, value in element.items() if name.lower() in ("status", "result")
    )
    return {*map(_tag, element), *stated}


def _fails_outside_tests(suite: ElementTree.Element) -> bool:
    """A suite may hold an error of its own, or count failures that none of its tests shows."""
    if _tag(suite) not in ("testsuite", "testsuites"):
        return False
    if not _FAILED.isdisjoint(map(_tag, suite)):
        return True
    inside = [each for each in suite.iter() if each is not suite]
    return _counts_failures(suite) and not any(
        _marks(each) & _FAILED or _counts_failures(each) for each in inside
    )


def _counts_failures(suite: ElementTree.Element) -> bool:
    return any(suite.get(name, "").strip("0 ").isdigit() for name in ("failures", "errors"))


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2].lower()
