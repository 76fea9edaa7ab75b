import datetime

import pytest

from tests.records.samples import BODY, FIRST, INDEX, SECOND, faults, records, rules, stock, text
from tests.records.writing.test_decide import decide
from tests.support import Repo

TODAY = datetime.date.today().isoformat()


def test_list_and_show_lead_to_the_successor(repo):
    stock(repo)
    repo.hdr("record", "status", "1", "superseded", "--by", "2", "--reason", "We used to use MySQL.")
    listed = repo.hdr_json("record", "list")["records"]
    assert [
        (each["path"], each["number"], each["title"], each["status"], each["date"]) for each in listed
    ] == [
        (FIRST, 1, "Use MySQL", "superseded", "2024-03-01"),
        (SECOND, 2, "Cache in Redis", "accepted", "2024-03-02"),
    ]
    assert "MySQL" not in repo.hdr("record", "list", "--live").stdout
    shown = repo.hdr("record", "show", "1").stdout
    assert shown.startswith(f"{FIRST} is superseded; read {SECOND}")
    assert "We used to use MySQL." in shown
    assert faults(repo) == []
    assert "circular" in repo.hdr("record", "status", "2", "--by", "1", code=2).stderr
    assert "superseded by" in repo.hdr("record", "status", "1", "accepted", code=2).stderr


def test_status_changes_one_line_and_one_cell(repo):
    stock(repo)
    repo.hdr("record", "status", "2", "deprecated")
    assert repo.read(SECOND) == text(2, "Cache in Redis", status="Deprecated")
    assert "| Cache in Redis | Deprecated | ask ops 2 |" in repo.read(INDEX)


def test_by_adds_only_the_missing_side(repo):
    stock(repo)
    before = repo.write(FIRST, text(1, "Use MySQL", status="Superseded by 0002")).read_text()
    repo.hdr("record", "status", "1", "superseded", "--by", "2")
    assert (repo.read(FIRST), faults(repo)) == (before, [])


def test_correct_leaves_a_dated_line(repo):
    stock(repo)
    repo.hdr(
        "record",
        "correct",
        "1",
        "--reason",
        "Wrong engine.",
        "--title",
        "Use MariaDB",
        "--replace",
        "bursts",
        "--with",
        "waves",
    )
    expected = text(1, "Use MariaDB").replace("bursts", "waves")
    assert repo.read(FIRST) == expected.replace("\n\n", f"\n\n> Corrected on {TODAY}: Wrong engine.\n\n", 1)
    assert faults(repo) == []


@pytest.mark.parametrize("style", ["list", "madr", "fenced", "table", "nygard", "across", "setext"])
def test_invalidate_keeps_every_date(repo, style):
    stock(repo, style)
    found = repo.hdr_json("record", "invalidate", "1", "--invalid-since", "2024-06-01")
    dates = (found["date"], found["invalid_since"], found["invalidated_at"])
    assert (found["status"], found["live"], dates) == (
        "invalidated",
        False,
        ("2024-03-01", "2024-06-01", TODAY),
    )
    assert faults(repo) == []


@pytest.mark.parametrize("since", ["2999-01-01", "01/02/2024", "soon"])
def test_invalidate_refuses_a_doubtful_date(repo, since):
    stock(repo)
    assert "YYYY-MM-DD" in repo.hdr("record", "invalidate", "1", "--invalid-since", since, code=2).stderr


def test_promote_takes_the_repositorys_convention_and_leaves_the_vault(repo, tmp_path):
    stock(repo)
    original = tmp_path / "vault/decisions/2024-03-07-use-go.md"
    original.parent.mkdir(parents=True)
    original.write_text(content := text(7, "Use Go", "dated"))
    arguments = ("record", "promote", "2024-03-07-use-go", "--vault", tmp_path / "vault")
    repo.hdr(*arguments)
    assert repo.read("docs/adr/0003-use-go.md") == text(3, "Use Go", promoted_from=original.stem).replace(
        "03-03", "03-07"
    )
    assert (original.read_text(), faults(repo)) == (content, [])
    assert "already in the repository" in repo.hdr(*arguments, code=2).stderr


def test_promote_into_an_empty_repository_is_an_exact_copy(repo, tmp_path):
    (original := tmp_path / "2024-03-07-use-go.md").write_text(text(7, "Use Go", "dated"))
    repo.hdr("record", "promote", original)
    assert repo.read(f"docs/adr/{original.name}") == original.read_text()


@pytest.mark.parametrize("style", ["list", "fenced", "nygard", "madr"])
def test_renumber_ends_a_collision_and_mends_the_links(repo, style):
    stock(repo, style)
    repo.git("switch", "-qc", "feature")
    repo.hdr("decide", "--title", "Use Go 3", "--status", "accepted", "--supersedes", "1", stdin=BODY)
    repo.write(
        "GUIDE.md", "[ADR-0003](docs/adr/0003-use-go-3.md#context), not [0003](docs/adr/0003-use-go-3-b.md)\n"
    )
    repo.write("migrations/1.sql", "-- docs/adr/0003-use-go-3.md\n")
    repo.rule("HDR-001", {"kind": "append_only", "path": "migrations"})
    repo.commit()
    repo.git("switch", "-q", "main")
    theirs = repo.write("docs/adr/0003-use-go-3-b.md", text(3, "Theirs", style)).read_text()
    repo.commit()
    repo.git("switch", "-q", "feature")
    repo.git("merge", "-q", "main")
    repo.hdr("record", "index")
    assert rules(repo) == ["duplicate-number"]
    done = repo.hdr_json("record", "renumber", "3")
    assert (done["path"], done["left_alone"]) == ("docs/adr/0004-use-go-3.md", ["migrations/1.sql"])
    assert (
        repo.read("GUIDE.md")
        == "[ADR-0004](docs/adr/0004-use-go-3.md#context), not [0003](docs/adr/0003-use-go-3-b.md)\n"
    )
    assert (repo.read("docs/adr/0003-use-go-3-b.md"), records(repo).find("4").title) == (theirs, "Use Go 3")
    assert "0003" not in repo.read(FIRST)
    assert "Superseded by 0004" in repo.read(INDEX)
    assert faults(repo) == []
    repo.commit()
    assert faults(repo) == []


def test_index_mends_what_is_stale_and_keeps_what_is_hand_written(repo):
    stock(repo)
    repo.write(
        INDEX,
        repo.read(INDEX)
        .replace("| Use MySQL |", "| The database |")
        .replace("\n\nKeep", "\n| [0005](0005-gone.md) | Gone | Accepted | x |\n\nKeep"),
    )
    (repo / FIRST).rename(repo / "docs/adr/0001-mysql.md")
    repo.write(SECOND, text(2, "Cache in Valkey", status="Rejected"))
    repo.write("docs/adr/0003-new.md", text(3, "New"))
    assert "0005-gone.md" in repo.hdr("record", "index").stdout
    assert repo.read(INDEX) == (
        "# Decisions\n\n| ADR | Title | Status | Notes |\n|---|---|---|---|\n"
        "| [0001](0001-mysql.md) | The database | Accepted | ask ops 1 |\n"
        "| [0002](0002-cache-in-redis.md) | Cache in Valkey | Rejected | ask ops 2 |\n"
        "| [0003](0003-new.md) | New | Accepted |  |\n\nKeep this.\n"
    )
    assert repo.hdr_json("record", "index")["changed"] == []


def test_index_starts_one_where_there_is_none(repo):
    repo.write(FIRST, text(1, "Use MySQL"))
    repo.hdr("record", "index")
    assert repo.read(INDEX).endswith("| [0001](0001-use-mysql.md) | Use MySQL | Accepted | 2024-03-01 |\n")


@pytest.mark.parametrize("vault_style", ["dated", "nygard"])
@pytest.mark.parametrize("neighbours", [None, "list", "dated"])
@pytest.mark.parametrize("order", [("use-core-data", "use-sqlite"), ("use-sqlite", "use-core-data")])
def test_promoted_records_never_point_into_the_vault(repo, tmp_path, vault_style, neighbours, order):
    if neighbours:
        stock(repo, neighbours)
    (folder := tmp_path / "vault").mkdir()
    vault = Repo(folder)
    old = decide(vault, "Use Core Data", style=vault_style)
    decide(vault, "Use SQLite", old.slug, body=f"{BODY}\nSee [[{old.slug}]], [it]({old.slug}.md).\n")
    for name in order:
        repo.hdr("record", "promote", name, "--vault", folder)
        assert faults(repo) == []
    found = records(repo)
    assert found.find("use-core-data").status == "superseded"
    assert found.successors(found.find("use-core-data")) == [found.find("use-sqlite")]


def test_renumber_moves_the_record_that_was_merged_in_although_it_is_older(repo):
    stock(repo)
    repo.git("switch", "-qc", "feature")
    repo.write("docs/adr/0003-merged.md", text(3, "Merged"))
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write("docs/adr/0003-published.md", text(3, "Published"))
    repo.commit()
    repo.git("merge", "-q", "feature")
    assert repo.hdr_json("record", "renumber", "3")["path"] == "docs/adr/0004-merged.md"
    repo.hdr("record", "index")
    assert faults(repo) == []


def test_a_status_cell_keeps_its_wording_when_another_clause_goes(repo):
    stock(repo)
    cell = "Accepted in intent; ports narrowed by 0030"
    repo.write(INDEX, repo.read(INDEX).replace("Accepted", cell, 1))
    decide(repo, "Use Postgres", "1:backups")
    assert f"| {cell}; backups superseded by 0003 |" in repo.read(INDEX)


def test_accepting_an_invalidated_record_says_so_at_the_top(repo):
    stock(repo)
    repo.hdr("record", "invalidate", "1")
    repo.hdr("record", "status", "1", "accepted")
    assert repo.read(FIRST).split("\n")[2] == f"> Accepted on {TODAY}."


def test_renumber_takes_the_guard_tests_and_the_evidence_along(repo):
    repo.write(FIRST, text(1, "Use MySQL", guard_test="`tests/*_db.py`", affected_paths="`src/**`"))
    repo.write("tests/test_db.py", "# Guards ADR-0001, not ADR-0010.\ndef test_adr_0001(): ...\n")
    repo.hdr("measure", "1", "--verdict", "accepted")
    done = repo.hdr_json("record", "renumber", "1")
    assert (done["mended"], done["left_alone"]) == (["tests/test_db.py"], [])
    assert repo.read("tests/test_db.py") == "# Guards ADR-0002, not ADR-0010.\ndef test_adr_0001(): ...\n"
    assert (faults(repo), repo.hdr_json("show", "2")["r_eff"]) == ([], 0.6)


def test_a_list_of_symbols_follows_its_legend(repo):
    stock(repo)
    legend = "\n## Statuses\n\n- ✅ Accepted\n- 🤔 Proposed\n- ♻️ Superseded\n"
    items = "1. {} [Use MySQL](0001-use-mysql.md)\n1. ✅ [Cache in Redis](0002-cache-in-redis.md)\n"
    repo.write(INDEX, items.format("✅") + legend)
    decide(repo, "Use Go", "1", status="proposed")
    assert repo.read(INDEX) == items.format("✅") + "1. 🤔 [Use Go](0003-use-go.md)\n" + legend
    assert f"{FIRST}: Superseded by" in repo.hdr("record", "status", "3", "accepted").stdout
    assert repo.read(INDEX) == items.format("♻️") + "1. ✅ [Use Go](0003-use-go.md)\n" + legend


def test_a_corrected_title_reaches_the_index_before_any_commit(repo):
    repo.write(FIRST, text(1, "Use MySQL"))
    repo.hdr("record", "index")
    repo.hdr("record", "correct", "1", "--reason", "Wrong engine.", "--title", "Use MariaDB")
    assert "| Use MariaDB |" in repo.read(INDEX)


def test_index_knows_a_former_title_behind_a_byte_order_mark(repo):
    stock(repo, encode=lambda content: content.encode("utf-8-sig"))
    repo.write(FIRST, text(1, "Use MariaDB"))
    repo.hdr("record", "index")
    assert "| Use MariaDB |" in repo.read(INDEX)


def test_renumber_mends_a_number_with_a_category(repo):
    repo.write("docs/adr/ADR-SEC-001-tls.md", "# ADR-SEC-001: TLS\n\n- Guard test: `tests/tls.py`\n")
    repo.write("tests/tls.py", "# ADR-SEC-001, unlike ADR-API-001\n")
    repo.hdr("record", "renumber", "ADR-SEC-001", "--to", "9")
    assert repo.read("tests/tls.py") == "# ADR-SEC-009, unlike ADR-API-001\n"
