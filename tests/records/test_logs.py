"""Many decisions in one file, and what looks like records but is not read."""

import json

import pytest

from tests.records.samples import records

LOG = (
    "# Decisions\n\n## How to add one\n\nAppend it.\n\n"
    "## ADR-001: Use MySQL\n\n**Status:** Superseded by [ADR-002](#adr-002)\n**Date:** 2024-03-01\n\n"
    "### Context\n\nJoins.\n\n"
    "## ADR-002: Use Postgres\n\n**Status:** Accepted\n**Date:** 2024-04-01\n\n"
    "### Decision\n\nVacuum nightly.\n"
)


def test_a_log_is_listed_shown_and_searched_but_not_written(repo):
    repo.write("docs/DECISIONS.md", LOG)
    old, new = records(repo).records
    assert (old.number, old.title, old.date, old.title_line) == (1, "Use MySQL", "2024-03-01", 7)
    assert (old.superseded_by[0].path, new.status) == ("docs/DECISIONS.md#adr-002-use-postgres", "accepted")
    shown = repo.hdr("record", "show", "2").stdout
    assert "Vacuum" in shown
    assert "Joins" not in shown
    assert json.loads(repo.hdr("recall", "vacuum", "--json").stdout)["results"][0]["path"] == new.path
    for command in (("decide", "--title", "Use Go"), ("record", "status", "2", "deprecated")):
        assert "docs/DECISIONS.md: " in repo.hdr(*command, code=2).stderr
    assert (repo.path / "docs/DECISIONS.md").read_text() == LOG
    assert not (repo.path / "docs/adr").exists()


@pytest.mark.parametrize(
    ("name", "text", "date"),
    [
        (
            "DECISIONS.md",
            "# Log\n\n## 2024-03-01 — Use Go\n\nFast.\n\n## 2024-03-02 — Use Nix\n\nPure.\n",
            True,
        ),
        ("DECISIONS.md", "## 2024-03-01\n\n### D1. Use Go\n\nFast.\n\n### D2. Use Nix\n\nPure.\n", False),
        (
            "docs/decision-log.md",
            "## Use Go\n\n**Decision:** Yes.\n\n## Use Nix\n\n**Decision:** Pure.\n",
            False,
        ),
        ("docs/adr/README.md", "# ADRs\n\n## ADR 1: Use Go\n\nFast.\n\n## ADR 2: Use Nix\n\nPure.\n", False),
        ("doc/decisions.adoc", "= Log\n\n== ADR-1: Use Go\n\nFast.\n\n== ADR-2: Use Nix\n\nPure.\n", False),
        (
            "doc/decisions.rst",
            "Log\n###\n\n1. Use Go\n=========\n\nFast.\n\n2. Use Nix\n==========\n\nPure.\n",
            False,
        ),
    ],
)
def test_kinds_of_log(repo, name, text, date):
    repo.write(name, text)
    found = records(repo).records
    assert [(each.title, "Pure" in each.body) for each in found] == [("Use Go", False), ("Use Nix", True)]
    assert not date or found[0].date == "2024-03-01"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("docs/adr/0001-use-go.org", "* Use Go\n"),
        ("DECISIONS.md", "| Date | Decision |\n|---|---|\n| 2024-03-01 | Go |\n| 2024-03-02 | Nix |\n"),
    ],
)
def test_what_is_not_read_is_named_and_nothing_is_written_beside_it(repo, name, text):
    repo.write(name, text)
    for command, code in ((("record", "list"), 0), (("recall", "go"), 0), (("decide", "--title", "Nix"), 2)):
        assert name.rpartition("/")[2] in repo.hdr(*command, code=code).stderr


def test_a_guide_is_no_log_and_a_log_leaves_a_chosen_folder_alone(repo):
    repo.write("docs/ADR.md", "# How\n\n## 1. Copy the form\n\nDo.\n\n## 2. Ask for review\n\nDo.\n")
    assert records(repo).records == []
    repo.write("DECISIONS.md", LOG)
    repo.write(".adr-dir", "notes")
    assert "notes/0001-use-go.md" in repo.hdr("decide", "--title", "Use Go").stdout


def test_a_log_beside_records_is_read_unless_it_is_their_index(repo):
    repo.write("docs/adr/0003-use-go.md", "# Use Go\n")
    repo.write("docs/adr/decisions.md", LOG)
    assert len(records(repo).records) == 3
    repo.write("docs/adr/decisions.md", LOG + "\n## ADR-003: [Use Go](0003-use-go.md)\n")
    assert len(records(repo).records) == 1


def test_attachments_forms_and_front_pages_are_neither_records_nor_unread(repo):
    for name in ("0001-use-go.md", "0001-figures.pdf", "EMPTY-ADR.md", "ADR.md"):
        repo.write(f"docs/adr/{name}", "# Use Go\n\n## Status\n\nAccepted\n")
    found = records(repo)
    assert (list(found.by_path), found.unread) == (["docs/adr/0001-use-go.md"], [])
