"""Real collections, each in another convention."""

import json
import shutil
from collections import Counter

import pytest

from hdrd.records.collection import load_collection
from tests.records.samples import BODY, faults, records
from tests.support import SHARED, Repo

CORPORA = SHARED / "adr-corpora"
NAMES = ["adr-tools", "get-shit-done", "log4brains", "madr", "mcpx"]
pytestmark = pytest.mark.skipif(not CORPORA.is_dir(), reason="needs the public collections")


@pytest.mark.parametrize("name", NAMES)
def test_every_record_is_found_with_its_values(name):
    expected = json.loads((CORPORA / name / "expected.json").read_text())
    found = load_collection(str(CORPORA / name)).by_path
    assert sorted(found) == sorted(f"{expected['dir']}/{item['file']}" for item in expected["records"])
    for item in expected["records"]:
        record = found[f"{expected['dir']}/{item['file']}"]
        assert (record.number, record.title, record.date) == (item["number"], item["title"], item["date"])
        if item["status"] == "other":
            assert record.status_raw == item["status_raw"]
        else:
            assert record.status == item["status"]


@pytest.mark.parametrize("name", NAMES)
def test_superseding_every_record_adds_no_fault(name, tmp_path):
    repo = Repo.create(shutil.copytree(CORPORA / name, tmp_path / name, copy_function=shutil.copyfile))
    repo.commit()
    before = Counter((rule, path) for rule, path, _ in faults(repo))
    live = [record.path for record in records(repo).records if record.is_live]
    repo.hdr("decide", "--title", "Start again", *(f"--supersedes={path}" for path in live), stdin=BODY)
    assert [record.title for record in records(repo).records if record.is_live] == ["Start again"]
    assert Counter((rule, path) for rule, path, _ in faults(repo)) <= before
