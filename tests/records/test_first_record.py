import re

import pytest

from hdrd.records.writing.convention import Preset
from tests.records.samples import BODY, faults, records, text


@pytest.mark.parametrize("style", list(Preset))
def test_the_first_records_have_the_titles_and_statuses_given(repo, style):
    given = [("Use Postgres", "accepted"), ("Serve images from a CDN", "proposed")]
    repo.hdr("decide", "--title", given[0][0], "--status", given[0][1], "--style", style)
    repo.hdr("decide", "--title", given[1][0])
    records = repo.hdr_json("record", "list")["records"]
    assert sorted((record["title"], record["status"]) for record in records) == sorted(given)
    for record in records:
        assert record["title"] in next(
            line for line in repo.read(record["path"]).split("\n") if line[:2] == "# "
        )


STRUCTURE = """---
affected_paths: ["src/cache/**", "**/*.sql"]
enforced_by: HDR-001
guard_tests: [tests/test_cache.py]
invariants:
  - Every key has a TTL, always.
  - 'Keys: "never" reused'
post_conditions: [Warm]
claims:
  - observable: p99 latency of /api/search
    threshold: "< 200ms"
    verify_after: 2026-05-15
---
"""


@pytest.mark.parametrize("style", list(Preset))
def test_structure_reads_back_once_and_does_not_spread_to_the_next_record(repo, style):
    repo.hdr("decide", "--title", "Cache", "--style", style, stdin=STRUCTURE + BODY)
    spec = repo.hdr_json("spec", "cache")
    assert spec["affected_paths"] == ["src/cache/**", "**/*.sql"]
    assert spec["invariants"] == ["Every key has a TTL, always.", 'Keys: "never" reused']
    assert (spec["post_conditions"], spec["guard_tests"]) == (["Warm"], ["tests/test_cache.py"])
    assert spec["claims"] == [
        {"observable": "p99 latency of /api/search", "threshold": "< 200ms", "verify_after": "2026-05-15"}
    ]
    assert '  - observable: p99 latency of /api/search\n    threshold: "< 200ms"\n' in repo.read(spec["path"])
    following = repo.read(repo.hdr_json("decide", "--title", "Queue")["path"])
    assert not re.search("(?i)metadata|enforced|guard|claims", following)


@pytest.mark.parametrize(
    ("style", "lines"),
    [
        ("table", r"\| Field \| Value \|\n"),
        ("fenced", r"\nstatus:   proposed\ndate:     \S+\nissues:\ncode:     \w+\n"),
        ("nygard", r"\nDate: \S+\n\nDeciders: Ops\n\nIssues: 7\n\n## Status\n"),
    ],
)
def test_the_head_is_tidy(repo, style, lines):
    repo.write("README.md", "")
    repo.commit()
    body = "---\ndeciders: Ops\nissues: 7\n---\nWe do." if style == "nygard" else ""
    assert re.search(
        lines, repo.read(repo.hdr_json("decide", "--title", "A", "--style", style, stdin=body)["path"])
    )


@pytest.mark.parametrize(
    ("path", "content", "style"),
    [
        ("docs/adr/template.md", text(1, style="madr"), "front-matter"),
        ("docs/adr/0000-template.md", text(1, style="nygard"), "section"),
        ("docs/adr/README.md", f"# Template\n\n````\n{text(1, style='fenced')}````\n", "fenced"),
        (".adr-dir", "doc/architecture\n", "section"),
    ],
)
def test_a_first_record_follows_what_the_folder_was_set_up_for(repo, path, content, style):
    repo.write(path, content)
    repo.hdr("decide", "--title", "Use Go")
    assert [record.style for record in records(repo).records] == [style]
    assert faults(repo) == []


@pytest.mark.parametrize("name", ["template.md", "0001-use-mysql.md"])
def test_a_blank_record_has_only_the_folders_own_sections(repo, name):
    headings = ["Context and Problem Statement", "Considered Options", "Decision Outcome"]
    repo.write(f"docs/adr/{name}", text(1, body="".join(f"## {each}\n\nText.\n\n" for each in headings)))
    repo.hdr("decide", "--title", "Use Go")
    assert [section.heading for section in records(repo).find("use-go").sections] == headings
