"""reStructuredText and AsciiDoc: read like Markdown, and written in the folder's own way."""

import contextlib

import docutils.core
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.advice.adviser import Advice
from hdrd.records.formats import format_of
from hdrd.records.formats.base import Like
from hdrd.records.reader import parse_record, view_of
from hdrd.records.writing import decide
from hdrd.trust.structure import read_structure
from tests.records.samples import faults, read, records

RST = "Context\n-------\n\nSlow.\n\nDecision\n--------\n\nWe use ``go``.\n"
ADOC = "== Context\n\nSlow.\n\n== Decision\n\nWe use `go`.\n"
TITLE = "1. Use Go\n=========\n\n"
HEADS = {
    "section.rst": f".. _adr-1:\n\n{TITLE}Status\n------\n\n**Accepted** 2024-03-01\n\n",
    "fields.rst": f"=========\n{TITLE}:Status: Accepted\n:Date: 2024-03-01\n\n",
    "bullets.rst": f"{TITLE}* **Status**: Accepted\n* **Date**: 2024-03-01\n\n",
    "terms.rst": f"{TITLE}Status\n    Accepted\nDate\n    2024-03-01\n\n",
    "list-table.rst": f"{TITLE}.. list-table::\n\n   * - Status\n     - Accepted\n   * - Created\n"
    "     - 2024-03-01\n\n",
    "grid.rst": f"{TITLE}+--------+------------+\n| Status | Accepted   |\n+--------+------------+\n"
    "| Date   | 2024-03-01 |\n+--------+------------+\n\n",
    "admonition.rst": f"{TITLE}Date: 2024-03-01\n\n.. admonition:: Status\n\n   Accepted\n\n",
    "simple.rst": f"{TITLE}======== ==========\nStatus   Date\n======== ==========\nAccepted 2024-03-01\n"
    "======== ==========\n\n",
    "section.adoc": "[[adr-1]]\n= 1. Use Go\n:toc:\n\nDate: 2024-03-01\n\n== Status\n\n*Accepted*\n\n",
    "attributes.adoc": "= ADR-1: Use Go\n:status: accepted\n:revdate: 2024-03-01\n:icons: font\n\n",
    "referenced.adoc": "= Use Go\n:adr-status: Accepted\n:adr_date: 2024-03-01\n\n"
    "== Status\n\n{adr-status}\n\n",
    "revision.adoc": "= Use Go\nThe team\nv1.0, 2024-03-01\n\n.Status\nAccepted\n\n",
    "terms.adoc": "= Use Go\n\nStatus:: Accepted\nDate::\n2024-03-01\n\n",
    "lines.adoc": "= Use Go\n\n*Status:* Accepted +\n*Date:* 2024-03-01\n\n",
    "down.adoc": '= Use Go\n\n[cols="1h,3"]\n|===\n|Status\n|Accepted\n\n|Date\n|2024-03-01\n|===\n\n',
    "across.adoc": "= Use Go\n\n|===\n| Date | Status | Owner\n\n| 2024-03-01 | Accepted | Ops\n|===\n\n",
    "front-matter.adoc": "---\ntitle: Use Go\nstatus: accepted\ndate: 2024-03-01\n---\n\n",
}
BODY = (
    "## Context\n\nSee [the `docs`](https://example.com/a_b):\n- one\n  - **two**\n- three\n\n"
    "| a | b |\n|---|---|\n| 1 | 2 |\n\n## Decision\n\nWe use `rust`.\n\n```sh\n# build\ncargo b\n```\n\n"
    "### Invariants\n\n1. No `unsafe`.\n\n> Quoted.\n\n<!-- aside -->\n"
)


def sample(kind):
    ending = kind.rpartition(".")[2]
    return f"0001-use-go.{ending}", HEADS[kind] + {"rst": RST, "adoc": ADOC}[ending]


def write(repo, body=BODY, supersedes=()):
    request = decide.make_request("Use Rust for all", body, "accepted", list(supersedes), "", "", None)
    path = decide.decide(records(repo), None, request).record.path
    return path, (repo.path / path).read_text()


def require_valid_rst(text):
    """Sphinx's `:doc:` aside, docutils has no warning."""
    overrides = {"halt_level": 2, "report_level": 5}
    docutils.core.publish_doctree(text.replace(":doc:", ":sub:"), settings_overrides=overrides)


@pytest.mark.parametrize("kind", HEADS)
def test_a_record_is_read(kind):
    name, text = sample(kind)
    record = read(text, name)
    assert (record.title, record.status, record.date) == ("Use Go", "accepted", "2024-03-01")
    assert record.section("decision").text == "We use `go`."


@pytest.mark.parametrize("kind", HEADS)
def test_a_record_is_superseded_in_its_own_format(repo, kind):
    name, text = sample(kind)
    repo.write(f"docs/adr/{name}", text)
    path, written = write(repo, supersedes=["1"])
    old, new = records(repo).records
    assert path == f"docs/adr/0002-use-rust-for-all.{kind.rpartition('.')[2]}"
    assert (old.status, old.date, old.superseded_by[0].path) == ("superseded", "2024-03-01", path)
    assert (new.title, new.status, new.style) == ("Use Rust for all", "accepted", old.style)
    assert new.date > old.date
    assert new.section("decision").level == old.section("decision").level
    assert read_structure(new, written.split("\n")).invariants == ("No `unsafe`.",)
    assert faults(repo) == []
    for each in (written, (repo.path / old.path).read_text()):
        assert not any(markdown in each for markdown in ("](", "## ", "```", "<!--", "\n> "))
        if kind.endswith(".rst"):
            require_valid_rst(each)


def test_anchors_settings_and_underlines_follow_the_neighbour(repo):
    repo.write("a/adr/0001-use-go.rst", sample("section.rst")[1])
    assert write(repo)[1].startswith(".. _adr-2:\n\n2. Use Rust for all\n===================\n\nStatus\n---")
    repo.write("b/adr/0001-use-go.adoc", sample("section.adoc")[1])
    repo.write(".hdr/config.toml", '[records]\ndir = "b/adr"\n')
    assert write(repo)[1].startswith("[[adr-2]]\n= 2. Use Rust for all\n:toc:\n\nDate: ")


@pytest.mark.parametrize(
    ("kind", "body", "kept"),
    [
        (
            "section.rst",
            "Decision\n********\n\nSee :ref:`x`::\n\n    # code\n",
            "--\n\nSee :ref:`x`::\n\n    # code\n",
        ),
        (
            "section.adoc",
            "== Decision\n\n*Bold*\n\n----\n# code\n----\n",
            "\n\n*Bold*\n\n----\n# code\n----\n",
        ),
    ],
)
def test_a_body_in_the_folder_s_format_is_kept(repo, kind, body, kept):
    name, text = sample(kind)
    repo.write(f"docs/adr/{name}", text)
    assert write(repo, body)[1].endswith(kept)


@pytest.mark.parametrize(
    ("kind", "index", "added"),
    [
        (
            "section.rst",
            "Log\n===\n\n.. toctree::\n   :maxdepth: 1\n\n   0001-use-go\n",
            "   0002-use-rust-for-all\n",
        ),
        ("section.rst", "Log\n===\n\n.. toctree::\n   :glob:\n\n   *\n", ""),
        (
            "section.adoc",
            "* xref:0001-use-go.adoc[Use Go]\n",
            "* xref:0002-use-rust-for-all.adoc[Use Rust for all]\n",
        ),
        ("section.adoc", "include::0001-use-go.adoc[]\n", "\ninclude::0002-use-rust-for-all.adoc[]\n"),
    ],
)
def test_the_index_gets_an_entry(repo, kind, index, added):
    name, text = sample(kind)
    page = f"docs/adr/index.{name.rpartition('.')[2]}"
    repo.write(f"docs/adr/{name}", text)
    repo.write(page, index)
    write(repo)
    assert (repo.path / page).read_text() == index + added


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.rst", ".. include:: {}"), ("a.rst", ".. raw:: html\n   :file: {}"), ("a.adoc", "include::{}[]")],
)
def test_no_other_file_is_read(tmp_path, name, line):
    (tmp_path / "other").write_text("Status: Rejected\n")
    record = read(line.format(tmp_path / "other") + "\n", name)
    assert (record.status, "Rejected" in record.body) == (None, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", "T\n==\n\n.. Status: Rejected\n\n``[a](b)`` x[0](y)\n"),
        ("a.adoc", "= T\n\n// Status: Rejected\n\n////\nStatus: Rejected\n////\n\n[[id]]\nx[0](y)\n"),
    ],
)
def test_comments_and_brackets_state_nothing(name, text):
    record = read(text, name)
    assert (record.status, record.links, record.wikilinks) == (None, (), ())


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("rst", ":doc:`0002-new`"),
        ("rst", ":ref:`the next one <ADR-2>`"),
        ("rst", "`the next\none <0002-new.rst>`_"),
        ("rst", "`next`_\n\n.. _next: 0002-new.rst"),
        ("adoc", "xref:0002-new.adoc[the next one]"),
        ("adoc", "xref:adr:0002-new.adoc[]"),
        ("adoc", "<<0002-new.adoc#,the next one>>"),
        ("adoc", "link:0002-new.html[the next one]"),
    ],
)
def test_each_kind_of_link_names_a_successor(repo, ending, said):
    title = {"rst": "Title\n=====", "adoc": "= Title"}[ending]
    repo.write(f"adr/0001-old.{ending}", f"{title}\n\nStatus: Superseded by {said}\n")
    repo.write(f"adr/0002-new.{ending}", f"{title}\n\nStatus: Accepted\n")
    assert records(repo).records[0].superseded_by[0].path == f"adr/0002-new.{ending}"


PIECES = sorted({line for head in (*HEADS.values(), RST, BODY) for line in head.split("\n")})
PIECES += [
    "::",
    "   x",
    ".. code::",
    "----",
    "..",
    ".. note::",
    ".. toctree::",
    "\t* - a",
    "`a",
    "b`_",
    ">>> 1",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14), st.sampled_from(["a.rst", "a.adoc"]))
def test_any_text_is_shown_line_for_line_and_can_be_written(lines, name):
    assert len(view_of(lines, name).lines) == len(lines)
    assert parse_record(name, lines).title
    format_of(name).blocks(lines, Like(name, lines))


@pytest.mark.parametrize("kind", ["section.rst", "section.adoc"])
def test_renumbering_mends_labels_and_a_shared_anchor(repo, kind):
    name, text = sample(kind)
    repo.write(f"docs/adr/{name}", text)
    path, written = write(repo, supersedes=["1"])
    repo.write(path.replace("use-rust-for-all", "other"), written.replace("Supersedes", "Follows"))
    repo.hdr("record", "renumber", path, "--to", "7")
    old = repo.read(f"docs/adr/{name}")
    assert (old.count("7. Use Rust"), old.count("0007-use-rust"), old.count("2. Use")) == (2, 2, 0)
    assert "adr-7" in repo.read(path.replace("0002", "0007"))


def test_agents_are_advised_from_every_format_and_from_a_log(repo):
    repo.write("adr/0001-a.rst", f"{TITLE}:Status: Accepted\n:Affected paths: ``src/**``\n\n{RST}")
    repo.write("adr/0002-b.adoc", f"= B\n\n{ADOC}\n== Affected paths\n\n* `src/*.go`\n")
    repo.write("DECISIONS.md", "## D-3: Use Nix\n\nAffects: `flake.nix`\n")
    with contextlib.closing(Advice(repo.root)) as advice:
        told = dict(advice.governing(["src/a.go", "flake.nix"]))
        assert sorted(told) == ["DECISIONS.md#d-3-use-nix", "adr/0001-a.rst", "adr/0002-b.adoc"]
        assert "We use `go`." in told["adr/0001-a.rst"]
        repo.write("DECISIONS.md", "## D-3: Use Nix\n\nStatus: Rejected\nAffects: `flake.nix`\n")
        assert advice.governing(["flake.nix"]) == []
