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


def with_neighbours(repo, content, ending="md"):
    for number in (1, 2):
        repo.write(f"docs/adr/000{number}-topic.{ending}", content.replace("@", str(number)))


def test_fields_that_every_neighbour_has_are_left_to_fill_in(repo):
    with_neighbours(repo, f"# Topic @\n\n- Status: Approved\n- Deciders: Team @\n\nNote: about @.\n\n{BODY}")
    assert write(repo, supersedes=()).startswith("# Use Postgres\n\n- Status: Approved\n- Deciders:\n\n## ")


def test_a_field_that_is_a_paragraph_goes_below_the_others(repo):
    with_neighbours(repo, f"# Topic @\n\n**Status:** Accepted\n\n**Date:** 2024-03-0@\n\n{BODY}")
    assert f"**Date:** {today()}\n\n**Supersedes:** " in write(repo)


def test_asciidoc_attributes_and_the_partial_that_shows_them_are_kept(repo):
    shown = "\ninclude::partial$adr-meta.adoc[]\n\nStatus:: accepted\n\n== "
    head = "= Topic @\n:sidebar-order: @\n:adr_owner: Team @\n:adr_status: accepted\n"
    with_neighbours(repo, f"{head}{shown}Decision\n\nSo.\n", "adoc")
    new = write(repo)
    assert new.startswith("= Use Postgres\n:sidebar-order: 3\n:adr_owner:\n:adr_status: accepted\n")
    assert shown in new
    assert ":adr_status: superseded\n" in (repo.path / "docs/adr/0001-topic.adoc").read_text()
    assert faults(repo) == []


def test_a_blank_record_has_the_sections_that_all_share_in_any_language(repo):
    with_neighbours(
        repo, "# Temat @\n\n## Kontekst\n\nk\n\n## Uwaga @\n\nu\n\n## Decyzja\n\nd\n\n## Skutki\n\ns\n"
    )
    record = decide.decide(
        records(repo), None, decide.make_request("Nowy", "", None, [], "", "", None)
    ).record
    assert [section.heading for section in record.sections] == ["Kontekst", "Decyzja", "Skutki"]


def test_rejecting_a_successor_names_the_record_that_it_leaves_ended(repo):
    stock(repo)
    write(repo)
    collection = records(repo)
    assert [old.path for old in amend.left_ended(collection, collection.find("3"))] == [FIRST]
