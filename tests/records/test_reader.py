import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.records.collection import Collection
from hdrd.records.dates import parse_date
from hdrd.records.mentions import named_tests
from hdrd.records.reader import read_record
from hdrd.records.source import MAX_RECORD_BYTES, Source
from tests.records.samples import BODY, HEADS, read, text

SAVED = {
    "crlf": lambda content: content.replace("\n", "\r\n").encode(),
    "cr": lambda content: content.replace("\n", "\r").encode(),
    "bom": lambda content: content.encode("utf-8-sig"),
    "utf-16": lambda content: content.encode("utf-16"),
    "cp1252": lambda content: content.encode("cp1252", "ignore"),
    "leading blank": lambda content: f"\n{content}".encode(),
    "trailing spaces": lambda content: content.replace("\n", " \n").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("style", HEADS)
def test_each_convention_reads_however_it_was_saved(tmp_path, style, saved):
    (tmp_path / "0007-x.md").write_bytes(SAVED[saved](text(7, "Café menus", style)))
    record = read_record(str(tmp_path), "0007-x.md")
    assert (record.number, record.title, record.status, record.date) == (
        7,
        "Café menus",
        "accepted",
        "2024-03-07",
    )
    assert record.section("decision").text.strip() == "We queue them."
    assert not record.problems


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("**Status**: APPROVED", "accepted"),
        ("* Status: `draft` <!-- optional -->", "proposed"),
        ("Status: ~~Accepted~~ Deprecated", "deprecated"),
        ("Status: Proposed → Accepted", "accepted"),
        ("Status: on hold", "other"),
        ("Status: Not accepted", "rejected"),
        ("Status: Not yet accepted", "proposed"),
        ("Status: Needs to be approved", "proposed"),
        ("Status: Not implemented", "other"),
        ("Status: Accepted, not yet implemented", "accepted"),
        ("Status: Will be superseded by ADR-9", "other"),
        ("Status: Never accepted", "rejected"),
        ("Status: No longer active", "deprecated"),
        ("Status: Implemented, later reverted", "deprecated"),
        ("Status: Proposed 2024-01-02, accepted 2024-02-03", "accepted"),
        ("Status: Accepted 2024-02-03, proposed 2024-01-02", "accepted"),
        ("Status: Accepted; then rejected option B for good", "accepted"),
        ("Status: Accepted; was: Accepted 2024-01-02, deprecated 2024-02-03", "accepted"),
        ("## Status\n\nAccepted\n\nDeprecated on 2024-05-01", "deprecated"),
        ("## Status\n\nAccepted\n\nInvalidated; was: Deprecated on 2024-05-01", "invalidated"),
        ("## Status\n\nAccepted\n\nProposed on 2024-05-01", "accepted"),
        ("> [!WARNING]\n> Superseded by ADR-0009", "superseded"),
        ("!!! note\n    Superseded by ADR-0009", "superseded"),
        ("> **Status: rejected.**", "rejected"),
        ("> Owner: Ops · Status: Accepted · Date: 2024-01-02", "accepted"),
        ("## Status: Accepted", "accepted"),
        ("## Status\n\n**ACCEPTED** — 2024-01-02", "accepted"),
        ("## Status\n\n- [ ] Proposed\n- [x] Accepted", "accepted"),
        ("## Status\n\n- 2024-01-02: Proposed\n- 2024-02-03: Accepted", "accepted"),
        ("## Status\n\nAmends [2. Go](0002-go.md)\n\nAccepted", "accepted"),
        ("## Status\n\nAccepted\n\nSuperceded by [9. Rust](0009-rust.md)", "superseded"),
        ("## Status\n\nSupercedes [2. Go](0002-go.md)\nSuperceded by [9. Rust](0009-rust.md)", "superseded"),
        ("## Document Information\n\n| Field | Value |\n|-|-|\n| **Status** | Rejected |", "rejected"),
        ("## ステータス\n\n承認済み", "accepted"),
        ("## Statut\n\nAcceptée", "accepted"),
        ("- 状态：已接受", "accepted"),
        ("- Estado: substituída pela ADR 0042", "superseded"),
        ("![Accepted](https://img.shields.io/badge/status-accepted-green)", "accepted"),
        ("This ADR has been superseded by [ADR014](./adr014-fetch.md).", "superseded"),
        ("<!--\nStatus: accepted\n-->", None),
        ("## Options\n\n```yaml\nstatus: accepted\n```", None),
        ("## Options\n\n### A\n\nStatus: rejected", None),
    ],
)
def test_status_spellings(head, status):
    assert read(f"# Use Go\n\n{head}\n\n{BODY}").status == status


@pytest.mark.parametrize(
    ("status", "normalised", "successors"),
    [
        ("Superseded by 0015", "superseded", [("0015", "")]),
        ("superseded-by:15", "superseded", [("15", "")]),
        ("Superseded by ADR-0009 (Shell module, Phases 3–4, `#3467`)", "superseded", [("ADR-0009", "")]),
        ("Superseded by 8 and 9 on 2024-01-02", "superseded", [("8", ""), ("9", "")]),
        ("Superseded by 0009 for performance reasons", "superseded", [("0009", "")]),
        ("Superseded on 2024-01-02 by [[use-rust]]", "superseded", [("use-rust", "")]),
        ("Accepted (2024-01-02), later superseded by ADR 9", "superseded", [("ADR 9", "")]),
        ("Accepted in part; X superseded by 0024", "accepted", [("0024", "X")]),
        ("Accepted; active hook clause superseded by 0018", "accepted", [("0018", "active hook clause")]),
        ("Accepted in part; seam superseded by 0024, CI clauses retained", "accepted", [("0024", "seam")]),
        (
            "Accepted; a/b superseded by 0017; c narrowed by 0018",
            "accepted",
            [("0017", "a/b"), ("0018", "c")],
        ),
        ("Partially superseded by [ADR-9](0009-x.md)", "accepted", [("0009-x.md", "in part")]),
        ("Superseded in part by 0009", "accepted", [("0009", "in part")]),
        ("Superseded by ADR-SEC-002", "superseded", [("ADR-SEC-002", "")]),
        ("Superseded by 2 other records", "superseded", []),
        ("Accepted; AC map amended 2026-09-04", "accepted", []),
        ("Accepted; will be superseded by 0009", "accepted", []),
    ],
)
def test_supersession_in_the_status(status, normalised, successors):
    record = read(text(7, status=status))
    assert (record.status, [(link.ref, link.clause) for link in record.superseded_by]) == (
        normalised,
        successors,
    )
    assert record.is_live == (normalised == "accepted")


@pytest.mark.parametrize(
    ("value", "links"),
    [
        ("N/A", []),
        ("—", []),
        ("None (first record)", []),
        ("ADR-0002 (SigNoz)", [("ADR-0002", "")]),
        ("ADR-012 (namelist); ADR-009", [("ADR-012", ""), ("ADR-009", "")]),
        ("ADR-0004 §5", [("ADR-0004", "§5")]),
        ("ADR-009 only for provisioning", [("ADR-009", "only for provisioning")]),
        ("ADR-020 Phase 2", [("ADR-020", "Phase 2")]),
        ("the framing of historical note [0002](0002-a.md)", [("0002-a.md", "framing")]),
        ("the decision in ADR-0002", [("ADR-0002", "")]),
        ("only ADRs 0004/0016's assumption", [("0004", "in part")]),
        ("the retry clause of 0003", [("0003", "retry clause")]),
        ("2026-05-15-use-core-data", [("2026-05-15-use-core-data", "")]),
    ],
)
def test_supersedes_field(value, links):
    assert [(link.ref, link.clause) for link in read(text(7, supersedes=value)).supersedes] == links


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2024-03-25",
            "2024/3/25",
            "20240325",
            "2024-03-25T10:00:00Z",
            "25.03.2024",
            "25/03/2024",
            "3/25/2024",
        ),
        *(
            "March 25th, 2024",
            "Mon, 25 Mar 2024",
            "25-Mar-24",
            "25 de marzo de 2024",
            "25. März 2024",
            "2024年3月25日",
        ),
    ],
)
def test_date_spellings(written):
    assert parse_date(written) == "2024-03-25"


@pytest.mark.parametrize("written", ["01/02/2024", "2024-02-30", "2025-01-XX", "YYYY-MM-DD"])
def test_a_date_is_never_guessed(written):
    assert parse_date(written) is None


@pytest.mark.parametrize(
    ("name", "content", "number", "title"),
    [
        ("ADR-007-go.md", "# [ADR-007] Use Go", 7, "Use Go"),
        ("adr013-go.md", "---\ntitle: 'ADR013: [superseded] Use Go'\n---\n## Context", 13, "Use Go"),
        ("ODH-ADR-0001-go.md", "# Use Go", 1, "Use Go"),
        ("ADR-SEC-001-go.md", "# ADR-SEC-001: Use Go", 1, "Use Go"),
        ("ODH-ADR-Operator-0002-go.md", "# Use Go", 2, "Use Go"),
        ("adr-use-http-2.md", "# Use HTTP 2", None, "Use HTTP 2"),
        ("0012-apps.md", "# 12 factor apps", 12, "12 factor apps"),
        ("0003-pages.md", "# 404: Pages stay", 3, "404: Pages stay"),
        ("0003-go.md", "# 3 - Use Go", 3, "Use Go"),
        ("0003-fa.md", "# 2FA for all", 3, "2FA for all"),
        ("0004-go/README.md", "## ADR 4: Use Go", 4, "Use Go"),
        ("s3-storage.md", "# Use S3", None, "Use S3"),
        ("use-go.md", "# ADR-5: Use Go", 5, "Use Go"),
        ("0006-use-go.md", "", 6, "Use go"),
    ],
)
def test_number_and_title(name, content, number, title):
    record = read(content, name)
    assert (record.number, record.title) == (number, title)


def test_what_a_record_names():
    body = (
        "See `src/app.py:10-12`, example.com:8080, [a](a%20b.md), [[other|o]].\n\n```\n"
        "x.py:1 [b](b.md)\n```\n"
    )
    record = read(
        text(7, body=body, enforced_by="HDR-004, hdr-5", guard_test="`t/a_*_test.go`, `t/b.py::one`")
    )
    assert [(each.path, each.first, each.last, each.line) for each in record.code_references] == [
        ("src/app.py", 10, 12, 8)
    ]
    assert [each.value for each in (*record.links, *record.wikilinks)] == ["a b.md", "other"]
    assert [each.value for each in record.enforced_by] == ["HDR-004", "HDR-005"]
    assert [each.value for each in record.guard_tests] == ["t/a_*_test.go", "t/b.py::one"]


@pytest.mark.parametrize(
    ("written", "tests"),
    [
        ("- t/a.py::one\n- `t/b.py`\n- scripts/lint.sh", ["t/a.py::one", "t/b.py", "scripts/lint.sh"]),
        ("`t/a.py` checks that `cache.get` keeps read/write order; run `pytest -q`.", ["t/a.py"]),
        ("We scan `src/app.py` in `tests/scan.py` and AppTest.java.", ["tests/scan.py", "AppTest.java"]),
        ("- `t/a.py`: calls `/api/search`\n- `lint.sh` (uses `pytest.raises`)", ["t/a.py", "lint.sh"]),
        ("See scripts/lint.sh.", ["scripts/lint.sh"]),
        ("The suite in `engine/tests` covers it.", ["engine/tests"]),
        ("```text\nt/{a,b}.py\nengine/proofs\n```", ["t/{a,b}.py", "engine/proofs"]),
        ("Every column in `Base.metadata` is checked for input/output.", []),
    ],
)
def test_guard_tests_are_told_from_the_code_they_test(written, tests):
    assert named_tests(written) == tests


@pytest.mark.parametrize(
    ("status", "date"),
    [("Accepted 2024-01-02; deprecated 2025-03-04", "2024-01-02"), ("2025-03-04: Deprecated", None)],
)
def test_an_ended_record_is_dated_from_when_it_stood(status, date):
    assert read(f"# Use Go\n\nStatus: {status}\n").date == date


def test_a_clause_ends_with_the_bracket_around_it():
    (link,) = read(text(7, status="Accepted (supersedes ADR-1 §3)")).supersedes
    assert link.clause == "§3"


def test_a_category_tells_records_of_one_number_apart():
    records = [read("# Use Go", f"ADR-{category}-001-go.md") for category in ("API", "SEC")]
    assert Collection("/", [""], records).find("adr-sec-001").slug == "ADR-SEC-001-go"


BOMB = "n0: &n0 [x, x]\n" + "".join(f"n{n + 1}: &n{n + 1} [{f'*n{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("yaml", ['title: "a', BOMB, "a: &a [*a]", "a: " + "[" * 50_000], ids=range(4))
def test_bad_front_matter_is_read_as_far_as_it_can_be(yaml):
    record = read(f"---\nstatus: accepted\n{yaml}\n---\n# Use Go\n")
    assert (record.title, record.status) == ("Use Go", "accepted")
    assert "not valid YAML" in record.problems[0].value


def test_a_file_that_cannot_be_read_is_still_a_record(tmp_path):
    os.mkfifo(tmp_path / "0001-pipe.md")
    (tmp_path / "0002-huge.md").write_bytes(b"x" * (MAX_RECORD_BYTES + 1))
    for number, name in enumerate(["0001-pipe.md", "0002-huge.md", "0003-gone.md"], 1):
        record = read_record(str(tmp_path), name)
        assert (record.number, len(record.problems)) == (number, 1)


PIECES = [
    *"\n\n\n|#>-*:[]()` é",
    "---",
    "```",
    "Status",
    "date",
    "Superseded by ",
    "0002",
    "## ",
    "<!--",
    "|-|-|",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_a_record(content):
    record = read(content)
    assert record.title
    assert all(1 <= field.line <= field.end_line <= content.count("\n") + 1 for field in record.fields)


@given(st.binary(max_size=40))
def test_a_source_gives_back_its_bytes(content):
    assert Source(content).encode() == content


def test_a_wrapped_sentence_gives_each_predecessor_its_own_clause():
    sentence = (
        "This ADR supersedes ADR-0004, the retry parts of ADR-0005, the wire\n"
        "format of ADR-0001 and ADR-0002, and ADR-0003's timeout\nclause. ADR-0006 stands.\n"
    )
    assert [(link.ref, link.clause) for link in read(text(7, body=sentence)).supersedes] == [
        ("ADR-0004", ""),
        ("ADR-0005", "retry parts"),
        ("ADR-0001", "wire format"),
        ("ADR-0002", "wire format"),
        ("ADR-0003", "timeout clause"),
    ]


@pytest.mark.parametrize(
    "head",
    [
        "## Created\n\n2024-03-01",
        "Date started: 2024-03-01",
        "* Created Date: March 1, 2024",
        "Création : 1 mars 2024",
        "Date 2024-03-01",
        "**Date** 1 March 2024",
        "Created on 2024-03-01",
        "_1 mars 2024_",
    ],
)
def test_other_labels_of_a_date(head):
    assert read(f"# Use Go\n\n{head}\n\n## Context\n\n2020-01-01\n").date == "2024-03-01"


def test_a_date_without_a_label_does_not_outrank_the_file_name():
    assert read("# Use Go\n\n1 March 2024\n", "2024-03-02-use-go.md").date is None


@pytest.mark.parametrize(
    "said", ["Effectively superseded by", "In practice superseded by", "Now replaced by"]
)
def test_a_replaced_record_is_not_live(said):
    assert not read(f"# Use Go\n\n## Status\n\nReplaced\n\n{said} [ADR-9](0009-x.md).\n").is_live


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("Acme - ACME-ADR-0007 - Default licence", "Default licence"),
        ("K8s Hub | ADR 7: Default licence", "Default licence"),
        ("ACME-ADR-Operator-0007 - Default licence", "Default licence"),
        ("OEP-7: Default licence", "Default licence"),
        ("Java 7: when to leave it", "Java 7: when to leave it"),
        ("Acme - ADR-0003 - amended", "Acme - ADR-0003 - amended"),
    ],
)
def test_a_title_loses_its_project_and_id(heading, title):
    assert read(f"# {heading}\n").title == title


def test_a_field_that_says_when_and_by_what():
    record = read("# Use Go\n\nDate: 2024-03-01\nSuperseded: 2024-05-01 by [ADR 9](0009-x.md)\n")
    assert (record.is_live, [link.ref for link in record.superseded_by]) == (False, ["0009-x.md"])


def test_front_matter_is_read_as_site_generators_read_it():
    record = read("---\ntitle: ADR007: Catalog format\nstatus: accepted\ntags: [a, b]\n---\n")
    assert (record.title, record.status, record.problems) == ("Catalog format", "accepted", ())
    assert record.field("tags").data == ["a", "b"]
