"""What is vague or no record gets no finding, and advice names one record."""

import pytest

from hdrd.records.lint import fixing, lint, review
from tests.records.samples import BODY, faults, read, records, stock, text


@pytest.mark.parametrize(
    ("dates", "count"),
    [
        (["2025", "March 2024", "2024-03", "Q1 2024", "03/2024"], 0),
        (["01/02/2024", "03/04/2024", "05/06/2024"], 1),
        (["2024-29-01", "2024-13", "soon 2024"], 3),
    ],
)
def test_doubtful_dates(repo, dates, count):
    for number, date in enumerate(dates, 1):
        repo.write(
            f"docs/adr/000{number}-t{number}.md", f"# T\n\n- Status: Accepted\n- Date: {date}\n\n{BODY}"
        )
    assert [each.rule for each in lint(records(repo))] == ["unreadable"] * count


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("about.md", f"# About\n\n{BODY}"),
        ("how-we-write.adoc", "= How\n\n* *Status*: Proposed | Accepted | Deprecated\n"),
        ("process.md", f"# Process\n\n## Status\n\n[Draft / Approved]\n\n{BODY}"),
    ],
)
def test_a_guide_among_the_records_is_none(repo, name, content):
    stock(repo)
    repo.write(f"docs/adr/{name}", content)
    repo.write("docs/adr/unnumbered.md", "# U\n\nStatus: Proposed, accepted 2024-03-01\n")
    assert [each.slug for each in records(repo).records if each.number is None] == ["unnumbered"]


@pytest.mark.parametrize(
    "opening", ["Superseded by:", "**Superseded by**", "This ADR is superseded by the following:"]
)
def test_successors_in_a_list(opening):
    items = "* Reads: [ADR-8](0008-a.md) - faster\n* ADR-0009\n\nSee:\n\n* ADR-0001\n"
    record = read(f"# T\n\n## Status\n\n{opening}\n\n{items}\n{BODY}")
    assert (record.status, [link.ref for link in record.superseded_by]) == (
        "superseded",
        ["0008-a.md", "ADR-0009"],
    )


def test_predecessors_in_a_list():
    record = read(f"# T\n\n## Status\n\nAccepted\n\nSupersedes:\n\n- ADR-0001\n- ADR-0002\n\n{BODY}")
    assert (record.status, [link.ref for link in record.supersedes]) == ("accepted", ["ADR-0001", "ADR-0002"])


def test_advice_names_a_record_with_its_category(repo):
    repo.write("docs/adr/ADR-SEC-001-tls.md", text(1, status="Superseded"))
    repo.write("docs/adr/ADR-DATA-001-sql.md", text(1))
    (finding,) = lint(records(repo))
    assert "`hdr record status SEC-001 superseded" in finding.message


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("rst", ":doc:`ADR-000@ <000@-go>`"),
        ("rst", ":doc:`000@-go`"),
        ("adoc", "<<000@-go.adoc#,ADR-000@>>"),
        ("adoc", "xref:000@-go.adoc#_decision[ADR-000@]"),
    ],
)
def test_a_link_to_a_renumbered_record_is_mended_with_its_label(repo, name, link):
    title = {"rst": "Topic\n=====\n\n", "adoc": "= Topic\n\n"}[name]
    repo.write(f"docs/adr/0001-go.{name}", title)
    repo.write(f"docs/adr/0002-c.{name}", f"{title}See {link.replace('@', '9')}.\n")
    collection = records(repo)
    fixing.apply(collection, review(collection, None, (), lambda *_: ()).mends)
    assert link.replace("@", "1") in (repo.path / f"docs/adr/0002-c.{name}").read_text()
    assert faults(repo) == []


@pytest.mark.parametrize("space", ["", "\u00a0"])
def test_a_heading_without_its_space_is_read(repo, space):
    record = read(f"#{space}7. Use Go\n\n##{space}Status\n\nAccepted\n\n##{space}Decision\n\nGo.\n")
    assert (record.title, record.status) == ("Use Go", "accepted")
    log = f"# Log\n\n##{space}ADR-1:\u00a0Go\n\n###{space}Decision\n\nSo.\n\n## ADR-2: C\n\nSo.\n"
    repo.write("DECISIONS.md", log)
    assert [(each.number, each.title) for each in records(repo).records] == [(1, "Go"), (2, "C")]


def test_one_record_s_outline_is_no_habit(repo):
    repo.write("docs/adr/0001-a.md", text(1))
    repo.write("docs/adr/0002-b.md", text(2, body="## Links\n\nNone.\n"))
    repo.commit()
    assert faults(repo) == []
