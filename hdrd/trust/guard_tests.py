"""Which results in a test report belong to a decision's guard tests."""

import contextlib
import functools
import posixpath
import re

from hdrd.files.view import read_regular
from hdrd.trust.junit import Result
from hdrd.trust.snapshots import FileHashes
from hdrd.trust.subjects import GuardTest

_NAME = re.compile(r"[^\W\d]\w*")


class GuardFile:
    """One file of guard tests. Reporters name it by path, by module or class, or only by package."""

    def __init__(self, root: str, path: str, selector: str) -> None:
        self._root, self._path, self._selector = root, path, selector
        self._module = posixpath.splitext(path)[0].replace("/", ".")

    def holds(self, result: Result) -> bool:
        if self._selector and result.classname and not self._is_selected(result):
            return False
        places = (result.file, result.classname, result.suite)
        if any(_same_tail(place.replace("\\", "/"), self._path, "/") for place in places):
            return True
        if self._is_module(result.classname or result.name):
            return True
        if self._path.endswith(".py") or result.file:
            return False
        if self._path.endswith(".go") and not self._is_go_package(result.classname or result.suite):
            return False
        return self.defines(result.name, strictly=True)

    def defines(self, name: str, strictly: bool = False) -> bool:
        """Whether the source has a test of this name, its parameters and subtests aside."""
        bare = _bare(name)
        if _NAME.fullmatch(bare):
            before = r"\b(?:def|func|fn|fun|void|function|Task)\s+" if strictly else r"\b"
            if re.search(rf"{before}{re.escape(bare)}\b", self._source):
                return True
        elif not strictly:
            return True  # A test's title may be built at run time, and then is not in the source.
        return any(name == title or name.endswith(f" {title}") for title in self._titles)

    @functools.cached_property
    def _source(self) -> str:
        with contextlib.suppress(OSError):
            return read_regular(f"{self._root}/{self._path}").decode(errors="replace")
        return ""

    @functools.cached_property
    def _titles(self) -> set[str]:
        return {found[2] for found in re.finditer(r"\b(?:it|test)\s*\(?\s*([\"'`])(.+?)\1", self._source)}

    def _is_selected(self, result: Result) -> bool:
        names = {*result.classname.split("."), result.name, _bare(result.name)}
        return names.issuperset(self._selector.split("::"))

    def _is_module(self, dotted: str) -> bool:
        """`tests.test_cache.TestReads` is in tests/test_cache.py: trailing class names may be dropped."""
        parts = re.split(r"[.$+]|::", dotted)
        while parts:
            if _same_tail(".".join(parts), self._module, "."):
                return True
            if not parts.pop()[:1].isupper():
                break
        return False

    def _is_go_package(self, package: str) -> bool:
        folder = posixpath.basename(posixpath.dirname(self._path))
        return not folder or posixpath.basename(package) == folder or self._has_own_module

    @functools.cached_property
    def _has_own_module(self) -> bool:
        return posixpath.exists(posixpath.join(self._root, posixpath.dirname(self._path), "go.mod"))


def guard_files(files: FileHashes, guard_tests: tuple[GuardTest, ...]) -> list[GuardFile]:
    return [
        GuardFile(files.root, path, test.selector)
        for test in guard_tests
        for path in files.matching([test.pattern])
    ]


def _bare(name: str) -> str:
    return re.split(r"[\[(/]", name)[0].rpartition("::")[2]


def _same_tail(one: str, other: str, separator: str) -> bool:
    """A report's paths may start above the repository root or below it."""
    short, long = sorted((one.removeprefix("./"), other), key=len)
    return bool(short) and (long == short or long.endswith(separator + short))
