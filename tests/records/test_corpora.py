"""Real collections, each in another convention."""

import json
import shutil
from collections import Counter

import pytest

from hdrd.records.collection import load_collection
from hdrd.records.markdown import plain
from tests.records.samples import BODY, faults, records
from tests.support import SHARED, Repo

CORPORA = SHARED / "adr-corpora"
NAMES = sorted(path.parent.name for path in CORPORA.glob("*/expected.json"))
pytestmark = pytest.mark.skipif(not CORPORA.is_dir(), reason="needs the public collections")


@pytest.mark.parametrize("name", NAMES)
def test_every_record_is_found_with_its_values(name):
    expected = json.loads((CORPORA / name / "expected.json").read_text())
    found = load_collection(str(CORPORA / name)).by_path
    assert sorted(found) == sorted(f"{expected['dir']}/{item['file']}" for item in expected["records"])
    for item in expected["records"]:
        record = found[f"{expected['dir']}/{item['file']}"]
        assert (record.number, record.date) == (item["number"], item["date"])
        assert record.title == item["title"] if item["title"] else not record.title_line
        if item["status"] == "other":
            assert plain(record.status_raw).startswith(item["status_raw"])
        else:
            assert record.status == item["status"]


@pytest.mark.parametrize("name", NAMES)
def test_superseding_every_record_adds_no_fault(name, tmp_path):
    repo = Repo.create(shutil.copytree(CORPORA / name, tmp_path / name, copy_function=shutil.copyfile))
    repo.commit()
    before = Counter((rule, path) for rule, path, _ in faults(repo))
    live = [record.path for record in records(repo).records if record.is_live]
    last = records(repo).records[-1]
    replaced = (f"--supersedes={path}" for path in live)
    repo.hdr("decide", "--title", "Start again", "--status", "accepted", *replaced, stdin=BODY)
    (new,) = (record for record in records(repo).records if record.is_live)
    assert (new.path[-3:], bool(new.title_line)) == (last.path[-3:], bool(last.title_line))
    assert new.section("context").level == last.section("context", "decision", "status").level
    assert [record.title for record in records(repo).records if record.is_live] == ["Start again"]
    assert Counter((rule, path) for rule, path, _ in faults(repo)) <= before
