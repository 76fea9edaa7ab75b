"""Index tables in reStructuredText and AsciiDoc, and a site's navigation, keep up with the records."""

import pytest

from hdrd.errors import HdrError
from hdrd.records.dates import today
from hdrd.records.markdown import plain
from hdrd.records.writing import amend, decide, indexing
from hdrd.records.writing.renumber import renumber
from hdrd.records.writing.session import open_session
from tests.records.samples import faults, records
from tests.records.test_formats import require_valid_rst

RECORDS = {
    "rst": "{title}\n==========\n\n:Status: Accepted\n:Date: 2024-03-01\n\nDecision\n--------\n\nSo.\n",
    "adoc": "= {title}\n:status: Accepted\n:date: 2024-03-01\n\n== Decision\n\nSo.\n",
    "md": "# {title}\n\n- Status: Accepted\n- Date: 2024-03-01\n\n## Decision\n\nSo.\n",
}
TABLES = {
    "list.rst": """\
.. list-table::
   :header-rows: 1

   * - ADR
     - Title
     - Status
     - Notes
   * - :doc:`0001 <0001-go>`
     - Use Go
     - Accepted
     - Kept
   * - :doc:`0002 <0002-c>`
     - Use C
     - Accepted
     - A note that
       goes on
""",
    "grid.rst": """\
+-----------------------+--------+----------+---------+
| ADR                   | Title  | Status   | Notes   |
+=======================+========+==========+=========+
| :doc:`0001 <0001-go>` | Use Go | Accepted | Kept    |
+-----------------------+--------+----------+---------+
| :doc:`0002 <0002-c>`  | Use C  | Accepted | A note  |
|                       |        |          | goes on |
+-----------------------+--------+----------+---------+
""",
    "simple.rst": """\
===================== ====== ======== =====
ADR                   Title  Status   Notes
===================== ====== ======== =====
:doc:`0001 <0001-go>` Use Go Accepted Kept
:doc:`0002 <0002-c>`  Use C  Accepted A long note
===================== ====== ======== =====
""",
    "captioned.rst": """\
.. table:: All of them

   ===================== ====== ======== =====
   ADR                   Title  Status   Notes
   ===================== ====== ======== =====
   :doc:`0001 <0001-go>` Use Go Accepted Kept
   :doc:`0002 <0002-c>`  Use C  Accepted 日本
   ===================== ====== ======== =====
""",
    "cells.adoc": """\
[cols="1,3,1,1"]
|===
|Number |Title |Status |Notes

|link:0001-go.adoc[0001]
|Use Go
|Accepted
|Kept

|link:0002-c.adoc[0002]
|Use C
|Accepted
a|
A note

that goes on
|===
""",
    "newest-first.adoc": """\
|===
| ID | Title | Status | Notes

| 0002 | xref:0002-c.adoc[Use C] | Accepted | A note
// The first year
| 0001 | xref:0001-go.adoc[Use Go] | Accepted | Kept
|===
""",
}


def stock(repo, ending, folder="docs/adr"):
    for name, title in (("0001-go", "1. Use Go"), ("0002-c", "2. Use C")):
        repo.write(f"{folder}/{name}.{ending}", RECORDS[ending].format(title=title))


def with_table(repo, kind, more=""):
    ending = kind.rpartition(".")[2]
    stock(repo, ending)
    repo.write(f"docs/adr/index.{ending}", TABLES[kind] + more)
    return repo.path / f"docs/adr/index.{ending}"


def write(repo, title="Use Rust", supersedes=()):
    request = decide.make_request(title, "We do.", "accepted", list(supersedes), "", "", None)
    decide.decide(records(repo), None, request)


def shown(repo):
    (index,) = records(repo).indexes
    if index.path.endswith(".rst"):
        require_valid_rst("\n".join(index.lines))
    return sorted([plain(cell.text) for cell in row.cells] for row in index.listings[0].rows)


def refresh(repo):
    with open_session(repo.root, None) as session:
        indexing.refresh_indexes(session.collection, session.changes)
        session.changes.commit()


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gets_a_row_and_the_new_status(repo, kind):
    with_table(repo, kind)
    second = shown(repo)[1]
    write(repo, "Use `rustc` | cargo for all", ["1"])
    third = ["0003", "Use rustc | cargo for all", "Accepted", ""]
    assert shown(repo) == [["0001", "Use Go", "Superseded by 0003", "Kept"], second, third]
    assert faults(repo) == []
    numbers = [row.path[9:13] for row in records(repo).indexes[0].listings[0].rows]
    assert numbers == sorted(numbers, reverse=kind.startswith("newest"))


@pytest.mark.parametrize("kind", TABLES)
def test_a_row_that_is_added_and_removed_leaves_the_table_as_it_was(repo, kind):
    index = with_table(repo, kind)
    write(repo, "Use D")
    next(index.parent.glob("0003-*")).unlink()
    assert len(faults(repo)) == 1
    refresh(repo)
    is_widened = kind in ("grid.rst", "simple.rst", "captioned.rst")
    assert len(shown(repo)) == 2
    assert index.read_text().count("\n") == TABLES[kind].count("\n")
    assert is_widened or index.read_text() == TABLES[kind]


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_follows_a_new_title_and_a_new_number(repo, kind):
    with_table(repo, kind)
    with open_session(repo.root, None) as session:
        amend.correct(session, session.collection.find("1"), "Vague.", "Use Go on the server", None)
        session.commit()
    renumber(collection := records(repo), collection.find("1"), 7)
    assert (shown(repo)[1], faults(repo)) == (["0007", "Use Go on the server", "Accepted", "Kept"], [])


@pytest.mark.parametrize("kind", ["grid.rst", "simple.rst"])
def test_wide_characters_keep_a_drawn_table_in_line(repo, kind):
    with_table(repo, kind)
    write(repo, "日本語を使う ✅")
    write(repo, "A title that is longer than that", ["3"])
    assert shown(repo)[2][1:3] == ["日本語を使う ✅", "Superseded by 0004"]


@pytest.mark.parametrize(
    ("kind", "apart", "merged"),
    [
        ("grid.rst", "| Use Go | Accepted |", "| Use Go, accepted  |"),
        ("newest-first.adoc", "// The first year", "4+| The first year"),
    ],
)
def test_a_table_with_merged_cells_is_left_alone(repo, kind, apart, merged):
    index = with_table(repo, kind)
    index.write_text(before := TABLES[kind].replace(apart, merged))
    write(repo, supersedes=["2"])
    assert index.read_text() == before


def test_a_toctree_beside_a_table_is_kept_up_too(repo):
    index = with_table(repo, "list.rst", "\n.. toctree::\n   :hidden:\n\n   0001-go\n   0002-c\n")
    write(repo)
    assert index.read_text().endswith("   0002-c\n   0003-use-rust\n")
    assert "   * - :doc:`0003 <0003-use-rust>`\n     - Use Rust\n" in index.read_text()


def test_an_antora_table_keeps_its_bare_links(repo):
    folder = "docs/modules/ROOT/pages/adr"
    stock(repo, "adoc", folder)
    rows = "".join(
        f"|xref:adr/{name}.adoc[]\n\n`a tag`\n|Accepted |2024-03-01\n" for name in ("0001-go", "0002-c")
    )
    repo.write(f"{folder}/index.adoc", f"|===\n|Title |Status |Date\n\n{rows}|===\n")
    write(repo)
    added = f"|xref:adr/0003-use-rust.adoc[]\n|Accepted |{today()}\n"
    assert (repo.path / folder / "index.adoc").read_text().endswith(f"{rows}{added}|===\n")


@pytest.mark.parametrize(
    ("ending", "folder", "path", "entry", "added"),
    [
        ("adoc", "d/modules/ROOT/pages/adr", "d/modules/ROOT/nav.adoc", "** xref:adr/{s}.adoc[]", None),
        ("adoc", "d/modules/adr/pages", "d/modules/adr/nav.adoc", "* xref:{s}.adoc[ADR-000{n}: {t}]", None),
        ("adoc", "d/modules/adr/pages", "d/modules/ROOT/nav.adoc", "** xref:adr:{s}.adoc[{t}]", None),
        ("adoc", "modules/a/pages/adr", "modules/a/partials/nav-adrs.adoc", "* xref:adr/{s}.adoc[{n}]", None),
        ("rst", "docs/adr", "docs/index.rst", "   adr/{s}", None),
        ("rst", "docs/adr", "docs/adr.rst", "   {t} <adr/{s}.rst>", None),
        ("md", "docs/adr", "docs/SUMMARY.md", "  - [{n}. {t}](./adr/{s}.md)", None),
        ("md", "docs/adr", "mkdocs.yml", "    - adr/{s}.md", None),
        (
            "md",
            "docs/adr",
            "mkdocs.yml",
            "  - 'ADR {n}: {t}': adr/{s}.md",
            '  - "ADR 3: Use Rust": adr/{s}.md',
        ),
    ],
)
def test_navigation_gets_an_entry(repo, ending, folder, path, entry, added):
    stock(repo, ending, folder)
    present = [entry.format(s="0001-go", n=1, t="Use Go"), entry.format(s="0002-c", n=2, t="In C")]
    last = entry.format(s="other", n="", t="Other")
    repo.write(path, "\n".join([*present, last]))
    write(repo)
    assert (repo.path / folder / f"0003-use-rust.{ending}").exists()
    new = (added or entry).format(s="0003-use-rust", n=3, t="Use Rust")
    assert (repo.path / path).read_text() == "\n".join([*present, new, last])


@pytest.mark.parametrize("listed", ["- adr/0001-go.md\n", "- rfc/0001-go.md\n- rfc/0002-c.md\n"])
def test_navigation_that_picks_a_few_or_means_other_pages_stays(repo, listed):
    stock(repo, "md")
    repo.write("mkdocs.yml", listed)
    write(repo)
    assert (repo.path / "mkdocs.yml").read_text() == listed


@pytest.mark.parametrize("ending", ["rst", "adoc"])
def test_an_index_is_started_in_the_records_format(repo, ending):
    stock(repo, ending)
    with open_session(repo.root, None) as session:
        indexing.start_index(session.collection, session.changes, "docs/adr")
        assert session.changes.commit() == [f"docs/adr/index.{ending}"]
    write(repo)
    assert ([row[1] for row in shown(repo)], faults(repo)) == (["Use Go", "Use C", "Use Rust"], [])


def test_no_index_is_started_for_a_log(repo):
    repo.write("docs/DECISIONS.md", "# Log\n\n## 2024-01-02 - Go\n\nSo.\n\n## 2024-01-03 - C\n\nSo.\n")
    with open_session(repo.root, None) as session, pytest.raises(HdrError, match="no index of a log"):
        indexing.start_index(session.collection, session.changes, "docs/adr")
