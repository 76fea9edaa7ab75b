"""A new record looks like its neighbours, and a proposal ends nothing."""

import pytest

from hdrd.errors import HdrError
from hdrd.records.dates import today
from hdrd.records.writing import amend, decide
from hdrd.records.writing.session import open_session
from tests.records.samples import BODY, FIRST, HEADS, faults, records, stock


def write(repo, status="accepted", supersedes=("1",), reason="", title="Use Postgres"):
    request = decide.make_request(title, BODY, status, list(supersedes), "", reason, None)
    return (repo.path / decide.decide(records(repo), None, request).record.path).read_text()


def set_status(repo, ref, status):
    with open_session(repo.root, None) as session:
        amend.set_status(session, session.collection.find(ref), status)
        session.commit()


@pytest.mark.parametrize("style", HEADS)
def test_a_proposal_takes_effect_when_it_is_accepted(repo, style):
    first = repo.path / stock(repo, style)[0]
    before = first.read_text()
    write(repo, None, ["use-mysql"], "We used to need replicas.")
    assert (first.read_text(), records(repo).records[0].is_live, faults(repo)) == (before, True, [])
    set_status(repo, "use-postgres", "accepted")
    assert (records(repo).records[0].status, faults(repo)) == ("superseded", [])
    assert "We used to need replicas." in first.read_text()


def test_of_two_proposals_only_one_can_replace_a_record(repo):
    stock(repo)
    for title in ("Use Postgres", "Use SQLite", "Use files"):
        write(repo, None, title=title)
    set_status(repo, "3", "rejected")
    assert records(repo).by_path[FIRST].is_live
    set_status(repo, "4", "accepted")
    with pytest.raises(HdrError, match="already superseded by docs/adr/0004"):
        set_status(repo, "5", "accepted")


def test_a_record_whose_successor_was_rejected_can_stand_again(repo):
    stock(repo)
    before = (repo.path / FIRST).read_text()
    write(repo)
    set_status(repo, "3", "rejected")
    set_status(repo, "1", "accepted")
    assert (repo.path / FIRST).read_text() == before


@pytest.mark.parametrize(
    ("head", "sections", "expected", "ended"),
    [
        ("Statut : Accepté", "Contexte Décision", "Statut : Accepté\n", "Statut : Remplacé par ["),
        ("## Status\n\nAngenommen", "Kontext Entscheidung", "Angenommen\n\nErsetzt [", "Ersetzt durch ["),
        (
            "- **Estado:** Aceptada",
            "Contexto Decisión",
            "Aceptada\n- **Reemplaza a:** [",
            "Reemplazado por [",
        ),
        ("## ステータス\n\n承認済み", "背景 決定", "承認済み\n", "置換済み → ["),
        ("Status: Accepted", "Kontext Entscheidung", "Status: Accepted\n", "Superseded by ["),
    ],
)
def test_the_language_is_kept(repo, head, sections, expected, ended):
    repo.write(
        FIRST, f"# MySQL\n\n{head}\n" + "".join(f"\n## {each}\n\nText.\n" for each in sections.split())
    )
    written = write(repo)
    assert all(part in written for part in (expected, *(f"## {each}\n" for each in sections.split())))
    assert not any(english in written for english in ("## Consequences", "## Decision\n", "Date"))
    assert ended in (repo.path / FIRST).read_text()
    assert ([each.is_live for each in records(repo).records], faults(repo)) == ([False, True], [])


def test_a_status_in_two_places_and_a_list_of_successors(repo):
    head = "---\nstatus: accepted\n{}---\n\n# A\n\n## Status\n\nAccepted\n\n"
    repo.write(FIRST, head.format("") + BODY)
    repo.write("docs/adr/0002-b.md", head.format("superseded-by: []\n") + BODY)
    written = write(repo)
    assert "status: accepted\n" in written
    assert "## Status\n\nAccepted\n" in written
    old = (repo.path / FIRST).read_text()
    assert "status: superseded\nsuperseded-by: [0003-use-postgres]\n" in old
    assert "## Status\n\nSuperseded by [" in old


def test_no_title_and_the_neighbour_s_order_and_levels(repo):
    repo.write(
        FIRST, "Date: 2024-03-01\n\n### Context\n\nA.\n\n### Status\n\nAccepted\n\n### Decision\n\nB.\n"
    )
    opening = (
        f"Date: {today()}\n\n### Context\n\nOrders arrive in bursts.\n\n### Status\n\nAccepted\n\n### Dec"
    )
    assert write(repo, supersedes=()).startswith(opening)


def test_the_usual_sections_get_the_headings_that_all_neighbours_use(repo):
    for name in (FIRST, "docs/adr/0002-b.md"):
        repo.write(name, "# A\n\nStatus: Accepted\n\n## Decision Outcome\n\nB.\n")
    assert "## Decision Outcome\n\nWe queue them." in write(repo)
