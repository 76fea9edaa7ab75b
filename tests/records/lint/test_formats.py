"""Lint, `--base` and `--fix` on records in every format."""

import json

import pytest

from hdrd.records.lint import fixing, review
from tests.records import samples
from tests.records.lint.samples import FORMATS, link, path, record, stock
from tests.records.samples import FIRST, INDEX, SECOND, faults, records, rules, text

each_format = pytest.mark.parametrize("form", FORMATS)


def fix(repo, base=None):
    collection = records(repo)
    return fixing.apply(collection, review(collection, base, (), lambda *_: ()).mends)


@each_format
def test_each_fault_is_found(repo, form):
    stock(repo, form)
    assert faults(repo) == []
    for rule, content in {
        "broken-link": record(3, form, more=link(form, "x", f"gone.{form}")),
        "mislabelled-link": record(3, form, more=link(form, "ADR-0001", f"0002-title-c.{form}")),
        "conflict-marker": record(3, form, "<<<<<<< HEAD\nAccepted\n=======\nRejected\n>>>>>>> other"),
        "dangling-supersession": record(3, form, "Superseded by ADR-0042"),
        "number-mismatch": record(4, form),
        "missing-section": record(3, form).replace("Consequences", "Other things"),
    }.items():
        repo.write(path(3, form), content)
        assert [each[:2] for each in faults(repo)] == [(rule, path(3, form))]


def test_a_log_is_reported_by_file_and_line(repo):
    entry = "## ADR-00{0}: Title {0}\n\nStatus: Accepted\n\nSee [x]({1}).\n\n"
    repo.write("docs/DECISIONS.md", "# Decisions\n\n" + entry.format(1, "#a") + entry.format(2, "gone.md"))
    assert faults(repo) == [("broken-link", "docs/DECISIONS.md", 13)]
    assert faults(repo, repo.commit()) == []


@each_format
def test_with_a_base_only_what_the_branch_brought_in_counts(repo, form):
    old = f"{link(form, 'x', '../gone.png')} {link(form, 'y', '../here.png')}"
    repo.write("docs/here.png", "")
    repo.write(path(1, form), record(1, form, more=old))
    repo.write(path(2, form), record(2, form, "Superseded by ADR-0042"))
    base = repo.commit()
    repo.write(path(1, form), record(1, form, more=f"Lines move.\n\n{old}"))
    repo.git("mv", path(2, form), path(2, form, "renamed"))
    assert (len(faults(repo)), faults(repo, base)) == (2, [])
    repo.write(path(3, form), record(3, form, more=link(form, "x", "../gone.png")))
    (repo / "docs/here.png").unlink()
    assert [each[:2] for each in faults(repo, base)] == [("broken-link", path(n, form)) for n in (1, 3)]


def test_a_base_blames_the_record_that_took_a_number_second(repo):
    stock(repo, "md")
    repo.write(path(2, "md", "zz"), record(2, "md"))
    assert faults(repo, "HEAD") == [("duplicate-number", path(2, "md", "zz"), 1)]


@each_format
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")])
def test_fix_mends_links_and_leaves_every_other_byte(repo, form, encoding, newline):
    def saved(*links):
        content = record(3, form, more="\n\n".join(link(form, *each) for each in links))
        return content.replace("\n", newline).encode(encoding)

    stock(repo, form)
    kept = ("z", f"../prd/0003-title-d.{form}")
    repo.write(path(3, form), saved(("ADR-0007", f"0007-title-b.{form}"), ("y", "example.org/a"), kept))
    assert fix(repo) == [path(3, form)]
    mended = saved(("ADR-0001", f"0001-title-b.{form}"), ("y", "https://example.org/a"), kept)
    assert (repo / path(3, form)).read_bytes() == mended
    assert (len(faults(repo)), fix(repo)) == (1, [])


@each_format
@pytest.mark.parametrize(
    ("number", "status"), [(1, "Superseded by ADR-0002"), (2, "Accepted\n\nSupersedes ADR-0001")]
)
def test_fix_adds_the_missing_side_of_a_supersession(repo, form, number, status):
    stock(repo, form)
    repo.write(path(number, form), record(number, form, status))
    assert rules(repo) == ["one-sided-supersession"]
    assert fix(repo) == [path(3 - number, form)]
    assert faults(repo) == []


def test_fix_leaves_an_index_that_may_know_better_than_the_record(repo):
    samples.stock(repo)
    repo.write(FIRST, text(1, "Use MySQL", status="Proposed"))
    repo.write(SECOND, text(2, "Cache in Redis", status="Deprecated"))
    repo.write("docs/adr/0003-third.md", text(3))
    said = json.loads(repo.hdr("lint", "--fix", "--json", code=1).stdout)
    assert (said["fixed"], [each["line"] for each in said["findings"]]) == ([INDEX], [5])
    assert "| Deprecated | ask ops 2 |\n| [0003](0003-third.md)" in repo.read(INDEX)


def test_fix_changes_nothing_during_a_conflict_or_that_the_base_had(repo):
    samples.stock(repo)
    repo.write("docs/adr/0003-third.md", text(3))
    assert fix(repo, repo.commit()) == []
    repo.write(FIRST, repo.read(FIRST) + "<<<<<<< HEAD\n")
    assert fix(repo) == []
