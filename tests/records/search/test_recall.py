import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.records.search.recall import recall
from tests.records.search.support import stock_records, write_record

EXISTS = {"kind": "path_exists", "path": "migrations/schema.sql"}


def hits(repo, query, limit=10):
    return recall(repo.root, None, query, limit).results


def labels(repo, query, limit=10):
    return [hit.label for hit in hits(repo, query, limit)]


def relations(hit):
    return [(each.relation, each.label, each.clause) for each in hit.neighbours]


def test_a_title_outranks_a_body_and_every_word_outranks_some(repo):
    write_record(repo, "0001-a", "Deploy weekly", "The cache is flushed on each release.")
    write_record(repo, "0002-b", "Cache sessions", "They expire after a day.")
    write_record(repo, "0003-c", "Log as JSON")
    assert labels(repo, "cache") == ["0002", "0001"]
    assert labels(repo, "when is the cache flushed?") == ["0001", "0002"]
    assert labels(repo, "cache", limit=1) == ["0002"]
    assert labels(repo, "elephants") == []


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("caching", "Cached"),
        ("Postgres", "postgresql"),
        ("serialisation", "serialization"),
        ("observability", "observ"),
        ("Café", "cafe"),
        ("Große Straße", "STRASSE"),
        ("cafe", "cafe\u0301"),
        ("ＡＰＩ", "api"),
        ("Хранение данных", "ДАННЫХ"),
        ("डेटाबेस चयन", "डेटाबेस"),
        ("قَاعِدَة البيانات", "قاعدة"),
        ("我们使用数据库存储", "数据库"),
        ("我们使用数据库存储", "储"),
        ("全文検索にLuceneを使う", "lucene"),
        ("데이터베이스를 선택", "데이터베이스"),
        ("ใช้ฐานข้อมูล", "ข้อมูล"),
        ("`CommandRouter`", "router"),
        ("`max_retries`", "retries"),
        ("C++", "c++"),
        ("To be or not", "not or"),
    ],
)
def test_a_word_is_found_however_it_is_spelled(repo, written, asked):
    write_record(repo, "0001-a", "First", written)
    write_record(repo, "0002-b", "Second", "Written in C# with 用户 input.")
    assert labels(repo, asked) == ["0001"]


@pytest.mark.parametrize(
    "query",
    [
        '"orders',
        "orders AND",
        "NOT orders",
        "title:orders",
        "orders*",
        "NEAR(orders",
        "^orders';--",
        "{x}:orders",
    ],
)
def test_search_syntax_is_plain_text(repo, query):
    assert labels(stock_records(repo), query) == ["0001"]


def test_any_text_is_a_safe_query(repo):
    stock_records(repo)

    @settings(max_examples=80)
    @given(st.text(st.characters() | st.sampled_from('"*():^-+#\0 ')))
    def finds_the_word_in_it(text):
        assert "0002" in labels(repo, f"rabbitmq {text}")

    finds_the_word_in_it()


@pytest.mark.parametrize("query", ["2", "0002", "ADR-0002", "0002-queue.md"])
def test_a_record_is_found_by_its_name(repo, query):
    assert labels(stock_records(repo), query)[0] == "0002"


def test_a_superseded_match_leads_to_its_final_successor(repo):
    write_record(repo, "0001-a", "Use Subversion", status="Superseded by ADR-0002")
    write_record(repo, "0002-b", "Use Mercurial")
    write_record(repo, "0003-c", "Use Git", fields="- **Supersedes:** ADR-0002\n")
    new, old = hits(repo, "subversion")
    assert (new.label, new.live, new.via) == ("0003", True, old.path)
    assert (old.label, old.live, [each.label for each in old.successors]) == ("0001", False, ["0003"])
    assert relations(old) == [("superseded_by", "0002", "")]
    assert labels(repo, "subversion", limit=1) == ["0003"]
    assert hits(repo, "mercurial")[1].status == "superseded"


def test_live_records_come_first(repo):
    write_record(repo, "0001-a", "Redis", "Redis, Redis, Redis.", "Rejected")
    write_record(repo, "0002-b", "Keep sessions in cookies", "Simpler than running Redis, and much cheaper.")
    assert labels(repo, "redis") == ["0002", "0001"]


def test_a_circle_of_successors_ends(repo):
    write_record(repo, "0001-a", "Tabs", status="Superseded by ADR-0002")
    write_record(repo, "0002-b", "Spaces", status="Superseded by ADR-0001")
    assert [(hit.label, hit.successors) for hit in hits(repo, "tabs")] == [("0001", [])]


def test_a_record_superseded_in_part_stays_live(repo):
    write_record(repo, "0001-a", "Tabs", status="Accepted in part; width superseded by 0002")
    write_record(repo, "0002-b", "Four columns")
    (hit,) = hits(repo, "tabs")
    assert (hit.live, hit.successors, relations(hit)) == (True, [], [("superseded_by", "0002", "width")])


def test_links_and_rules_are_neighbours_both_ways(repo):
    stock_records(repo).rule("HDR-004", EXISTS, "The schema is checked in")
    body = "See [storage](0001-postgres.md), [[0002-queue]] and [[nothing]]."
    write_record(repo, "0003-c", "Audit trail", body, fields="- **Enforced by:** HDR-004\n")
    assert relations(hits(repo, "audit")[0]) == [
        ("enforced_by", "HDR-004", ""),
        ("links_to", "0001", ""),
        ("links_to", "0002", ""),
    ]
    assert relations(hits(repo, "rabbitmq")[0]) == [("linked_from", "0003", "")]
    assert relations(hits(repo, "HDR-004")[0]) == [("enforces", "0003", "")]


def test_rules_are_found_by_what_they_protect_and_retired_ones_last(repo):
    ruling = {"title": "Migrations are final", "rationale": "They have run.", "check": EXISTS}
    history = [ruling, {"status": "retired", "rationale": "Squashed."}]
    repo.write(".hdr/decisions/HDR-001.json", {"schema_version": 2, "id": "HDR-001", "history": history})
    repo.rule("HDR-002", EXISTS)
    found = [(hit.kind, hit.label, hit.status) for hit in hits(repo, "migrations")]
    assert found == [("rule", "HDR-002", "active"), ("rule", "HDR-001", "retired")]


def test_the_command_needs_no_setup_and_leaves_no_file(repo):
    write_record(stock_records(repo), "0003-old", "Orders \x1b[2J in files", status="Superseded by ADR-0001")
    repo.commit()
    shown = repo.hdr("recall", "order", "files").stdout
    assert shown.startswith(
        "0001  Use PostgreSQL for orders [accepted]\n    docs/adr/0001-postgres.md (2025-01-02)"
    )
    assert "    now: 0001  Use PostgreSQL for orders [accepted]" in shown
    assert "\x1b" not in shown
    assert [hit["number"] for hit in repo.hdr_json("recall", "orders", "--limit", 1)["results"]] == [1]
    assert repo.hdr("recall", "--force").stdout == "No record or rule matches: --force\n"
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_the_command_searches_a_folder_outside_the_repository(repo, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault/2026-05-15-use-core-data.md").write_text("# Use Core Data\n")
    found = repo.hdr_json("recall", "core", "--dir", tmp_path / "vault")
    assert [hit["slug"] for hit in found["results"]] == ["2026-05-15-use-core-data"]


def test_the_command_reads_utf8_in_an_ascii_locale(repo):
    write_record(repo, "0001-a", "Хранение данных")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert [hit["number"] for hit in repo.hdr_json("recall", "данных", env=ascii_locale)["results"]] == [1]


def test_the_command_names_what_it_could_not_search(repo):
    stock_records(repo).write(".hdr/decisions/HDR-001.json", "{")
    repo.write("docs/adr/0003-binary.md", b"\0\0")
    for _cold_then_warm in range(2):
        done = repo.hdr("recall", "orders")
        assert "0001-postgres.md" in done.stdout
        assert "HDR-001.json" in done.stderr
        assert "0003-binary.md" in done.stderr


@pytest.mark.parametrize(
    ("query", "cause"), [(" ", "is empty"), ("word " * 3000, "longer than")], ids=["empty", "long"]
)
def test_the_command_refuses_a_useless_query(repo, query, cause):
    assert cause in repo.hdr("recall", query, code=2).stderr
