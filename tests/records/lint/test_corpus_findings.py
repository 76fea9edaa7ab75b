"""Every finding on the public collections. The verdicts are model-labelled."""

import shutil
from collections import Counter

import pytest

from tests.records.samples import faults
from tests.support import SHARED, Repo

CORPORA = SHARED / "adr-corpora"
pytestmark = pytest.mark.skipif(not CORPORA.is_dir(), reason="needs the public collections")
WORTH_MENDING = {
    "1j1s-front": {"unreadable": 2},
    "get-shit-done": {"one-sided-supersession": 1, "stale-index": 4},
    "korifi": {"broken-link": 2},
}
# True of the copies, which hold no images, code, other documents or history.
LEFT_OUT_OF_THE_COPY = {
    "get-shit-done": {"broken-link": 1},
    "hyades-apiserver": {"broken-link": 4},
    "madr": {"broken-link": 4},
    "mcpx": {"code-reference-wrong": 1},
}
# True too, but the older log that is not read was retired on purpose.
WOULD_BE_LEFT = {"1j1s-front": {"unreadable": 1}}
CLEAN = ["adr-tools", "log4brains", "openedx-events"]


@pytest.mark.parametrize("name", sorted({*WORTH_MENDING, *LEFT_OUT_OF_THE_COPY, *CLEAN}))
def test_the_findings_are_those_that_were_read(name, tmp_path):
    repo = Repo.create(shutil.copytree(CORPORA / name, tmp_path / name, copy_function=shutil.copyfile))
    base = repo.commit()
    expected = sum(
        (Counter(each.get(name)) for each in (WORTH_MENDING, LEFT_OUT_OF_THE_COPY, WOULD_BE_LEFT)), Counter()
    )
    assert Counter(rule for rule, _, _ in faults(repo)) == expected
    assert faults(repo, base) == []
