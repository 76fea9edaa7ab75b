import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.records.search.duplicates import check
from tests.records.search.support import POSTGRES, QUEUE, stock_records, write_record

TITLE = "Use PostgreSQL for orders"
NYGARD = """## Status

Proposed

## Context

The issue motivating this decision, and any context that influences or constrains the decision.

## Decision

The change that we're proposing or have agreed to implement.

## Consequences

What becomes easier or more difficult to do and any risks introduced by the change.
"""
MADR = """## Context and Problem Statement

{Describe the context and problem statement, e.g., in free form using two to three sentences.}

## Decision Outcome

Chosen option: "{title of option 1}", because {justification}.

### Consequences

* Good, because {positive consequence}
* Bad, because [negative consequence, follow-up decisions required]
"""
COMMENTS = "## Motivation\n\n<!-- What problem,\nwhat constraints apply. -->\n\n## Rollout schedule\n\nTBD\n"
HOUSE = "## Security review\n\nName the reviewer, the threat model and the affected customer data.\n"


@pytest.fixture(params=[0, 1, 60], ids=lambda others: f"beside {others}")
def records(request, repo):
    write_record(repo, "0001-postgres", TITLE, POSTGRES)
    for number in range(2, request.param + 2):
        write_record(
            repo, f"{number:04}-queue", f"Run jobs of team t{number} on RabbitMQ", f"{QUEUE}t{number}"
        )
    return repo


def verdict(repo, title, body=""):
    return check(repo.root, None, title, body).recommendation


def test_without_records_everything_is_clear(repo):
    found = check(repo.root, None, TITLE, POSTGRES)
    assert (found.recommendation, found.candidates) == ("clear", [])


def test_a_rewording_warns_and_names_the_record(records):
    body = (
        "Invoices must be written transactionally, and analysts want SQL. One primary and a replica will do."
    )
    found = check(records.root, None, "Keep order data in a Postgres database", body)
    nearest = found.candidates[0]
    assert found.recommendation == "warn"
    assert (nearest.path, nearest.number, nearest.slug) == ("docs/adr/0001-postgres.md", 1, "0001-postgres")
    assert (nearest.title, nearest.status) == (TITLE, "accepted")


@pytest.mark.parametrize("body", ["", "Stylesheets are built from utility classes, purged at build time."])
def test_another_subject_is_clear_and_still_has_candidates(records, body):
    found = check(records.root, None, "Use Tailwind for styling", body)
    assert found.recommendation == "clear"
    assert 1 <= len(found.candidates) <= 5


@pytest.mark.parametrize("title", [TITLE, "use postgresql for ORDERS.", f"ADR-0007: {TITLE}", f"7. {TITLE}"])
def test_the_same_title_blocks(records, title):
    assert verdict(records, title) == "block"
    assert verdict(records, title, "Quite different words about elephants.") == "block"


@pytest.mark.parametrize(
    "body",
    [
        POSTGRES,
        "\ufeff" + POSTGRES.replace("\n", "\r\n"),
        f"---\nstatus: proposed\n---\n# Another name\n\n{POSTGRES}",
        POSTGRES.replace("Somebody has to watch", "We will monitor"),
    ],
)
def test_the_same_body_blocks(records, body):
    assert verdict(records, "Where sales are kept", body) == "block"


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Do not use PostgreSQL for orders", ""),
        ("Don't use PostgreSQL for orders", POSTGRES),
        ("Stop using PostgreSQL for orders", POSTGRES.replace("We store", "We no longer store")),
        ("Use MySQL instead of PostgreSQL for orders", POSTGRES.replace("in PostgreSQL", "in MySQL")),
        ("Use MySQL for orders", POSTGRES.replace("MySQL", "Oracle").replace("PostgreSQL", "MySQL")),
        ("Order storage", POSTGRES.replace("We store", "We do not store")),
    ],
)
def test_a_contradiction_warns_and_never_blocks(records, title, body):
    assert verdict(records, title, body) == "warn"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use Yarn instead of npm", "Use npm instead of Yarn"),
        ("Use C++", "Use C#"),
        ("Use Python 2", "Use Python 3"),
    ],
)
def test_titles_that_differ_only_in_order_or_a_sign_do_not_block(repo, old, new):
    write_record(repo, "0001-old", old)
    assert verdict(repo, new) != "block"
    assert verdict(repo, old) == "block"


def test_a_title_alone_finds_a_long_record(repo):
    write_record(repo, "0001-postgres", TITLE, POSTGRES + " ".join(f"detail{n}" for n in range(900)))
    assert verdict(repo, "Store orders in Postgres") == "warn"


@pytest.mark.parametrize("status", ["Superseded by ADR-0002", "Rejected", "Deprecated"])
def test_a_record_that_has_ended_only_warns(repo, status):
    write_record(stock_records(repo), "0001-postgres", TITLE, POSTGRES, status)
    found = check(repo.root, None, TITLE, POSTGRES)
    assert found.recommendation == "warn"
    assert found.candidates[0].successors == (["docs/adr/0002-queue.md"] if "by" in status else [])


def test_a_live_copy_blocks_among_ended_ones(repo):
    for number in range(1, 41):
        write_record(
            repo, f"{number:04}-postgres", TITLE, POSTGRES, "Accepted" if number == 20 else "Rejected"
        )
    found = check(repo.root, None, TITLE, "")
    assert (found.recommendation, found.candidates[0].number) == ("block", 20)


@pytest.mark.parametrize("template", [NYGARD, MADR, COMMENTS])
def test_a_template_is_no_overlap(repo, template):
    write_record(repo, "0001-postgres", TITLE, template)
    assert verdict(repo, "Use Tailwind for styling", template) == "clear"
    assert verdict(repo, "Store orders in Postgres", template) == "warn"


@pytest.mark.parametrize("path", ["template.md", "0000-template.md", "templates/template.md"])
def test_the_folders_own_template_is_no_overlap(repo, path):
    write_record(repo, "0001-postgres", TITLE, HOUSE)
    assert verdict(repo, "Use Tailwind for styling", HOUSE) == "block"
    repo.write(f"docs/adr/{path}", f"# Title\n\n{HOUSE}")
    assert verdict(repo, "Use Tailwind for styling", HOUSE) == "clear"


def test_a_body_under_many_titles_is_a_template(repo):
    for number, title in enumerate([TITLE, "Run jobs on RabbitMQ", "Deploy weekly"], 1):
        write_record(repo, f"{number:04}-record", title, HOUSE)
    assert verdict(repo, "Use Tailwind for styling", HOUSE) == "clear"


def test_a_script_without_spaces(repo):
    write_record(repo, "0001-db", "使用关系数据库存储订单", "订单和发票需要跨表事务，分析师用结构化查询。")
    assert verdict(repo, "订单存储在关系数据库中", "发票与订单都需要事务。") == "warn"
    assert verdict(repo, "前端样式采用原子类", "构建时清除未用的样式。") == "clear"


def test_a_rule_is_no_duplicate_of_the_record_that_explains_it(repo):
    repo.rule("HDR-001", {"kind": "path_exists", "path": "db"}, TITLE, POSTGRES)
    assert check(repo.root, None, TITLE, POSTGRES).candidates == []


def test_only_the_chosen_folder_is_compared(repo):
    stock_records(repo).write("vault/0001-fonts.md", "# Host the fonts ourselves\n")
    found = check(repo.root, "vault", TITLE, POSTGRES)
    assert (found.recommendation, [each.path for each in found.candidates]) == (
        "clear",
        ["vault/0001-fonts.md"],
    )


def test_any_text_gets_an_answer(repo):
    stock_records(repo)

    @settings(max_examples=60)
    @given(st.text(st.characters()), st.text(st.sampled_from('#<!->{}[]()`"*\n\0\ud800 aé数')))
    def answers(title, body):
        assert all(0 <= each.score <= 1 for each in check(repo.root, None, title, body).candidates)

    answers()
