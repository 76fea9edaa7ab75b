"""Which results in a test report belong to a decision's guard tests."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hdrd.trust.junit import Result
from hdrd.trust.origins import Origins
from hdrd.trust.snapshots import FileHashes
from hdrd.trust.sources import Title, bare
from hdrd.trust.subjects import Subject


class Share(NamedTuple):
    """One decision's part of a report."""

    results: list[Result]
    """What counts as evidence. A failure that may be a guard test's is included; such a pass is not."""
    doubtful: Sequence[Result] = ()
    """The results that may have come from a guard test or from another file."""
    silent: Sequence[str] = ()
    """The guard files that have no result in the report."""


class Report:
    def __init__(self, files: FileHashes, subjects: Iterable[Subject], results: list[Result]) -> None:
        self._files, self.results = files, results
        guards = files.matching(test.pattern for subject in subjects for test in subject.guard_tests)
        self.origins = Origins(files.root, files.listed if guards else (), guards, results)

    def share(self, subject: Subject) -> Share:
        selectors: dict[str, list[str]] = {}
        for test in subject.guard_tests:
            for path in self._files.matching([test.pattern]):
                selectors.setdefault(path, []).append(test.selector)
        counted, doubtful, heard = [], [], set()
        for result in self.results:
            origin = self.origins.of(result)
            own = [
                path
                for path in origin.files
                if any(_selects(each, result) for each in selectors.get(path, ()))
            ]
            if not own:
                continue
            heard.update(own)
            is_sure = origin.is_sure or 1 < len(own) == len(origin.files)
            if is_sure or result.outcome == "failed":
                counted.append(result)
            if not is_sure:
                doubtful.append(result)
        return Share(counted, doubtful, sorted(selectors.keys() - heard))

    def unplaced_failures(self) -> list[Result]:
        return [each for each in self.results if each.outcome == "failed" and not self.origins.of(each).files]


def _selects(selector: str, result: Result) -> bool:
    """A file that fails to load fails every test in it."""
    if not selector or result.is_whole_file:
        return True
    names = {*re.split(r"[.$+]", result.classname), result.name, *bare(result.name).split("::")}
    titles = f"{result.classname} {result.name}"
    return all(part in names or Title.of(part).is_in(titles) for part in selector.split("::"))
