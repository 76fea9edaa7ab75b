import datetime
import errno
import json
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.errors import HdrError
from hdrd.files import atomic
from hdrd.records.writing import decide as writing
from hdrd.records.writing.convention import Preset
from tests.records.samples import BODY, FIRST, HEADS, INDEX, SECOND, faults, records, stock, text
from tests.support import BIN, Repo


def decide(repo, title="Use Postgres", *supersedes, body=BODY, status="accepted", style=None, folder=None):
    request = writing.make_request(title, body, status, list(supersedes), "", "", style)
    return writing.decide(*writing.destination(repo.root, folder), request).record


def numstat(repo):
    rows = (line.split("\t") for line in repo.git("diff", "--numstat").splitlines())
    return {path: (int(added), int(removed)) for added, removed, path in rows}


@pytest.mark.parametrize("style", HEADS)
def test_supersede_follows_the_convention_and_changes_only_what_it_must(repo, style):
    first, _ = stock(repo, style)
    new = decide(repo, "Use Postgres", first)
    collection = records(repo)
    old = collection.by_path[first]
    assert (new.style, new.title, new.status) == (old.style, "Use Postgres", "accepted")
    assert new.number == (None if style == "dated" else 3)
    assert (old.status, [each.path for each in collection.successors(old)]) == ("superseded", [new.path])
    assert faults(repo) == []
    # The status, the notice with its blank line and, in front matter, superseded_by.
    expected = {"madr": (4, 1), "toml": (4, 1), "dated": (4, 2)}.get(style, (3, 1))
    assert numstat(repo) == {first: expected, INDEX: (2, 1)}
    assert "ask ops 1" in repo.read(INDEX)
    assert not (repo / ".hdr").exists()


@pytest.mark.parametrize("style", HEADS)
def test_clauses_go_one_by_one_and_then_the_whole(repo, style):
    first, _ = stock(repo, style)
    decide(repo, "Retry twice", f"{first}:retry clause")
    decide(repo, "Log less", f"{first}:§2")
    old = records(repo).by_path[first]
    assert (old.is_live, [link.clause for link in old.superseded_by]) == (True, ["retry clause", "§2"])
    assert faults(repo) == []
    decide(repo, "Start again", first)
    old = records(repo).by_path[first]
    assert (old.status, sorted(link.clause for link in old.superseded_by)) == (
        "superseded",
        ["", "retry clause", "§2"],
    )
    assert faults(repo) == []


@pytest.mark.parametrize("body", ["", "We use it.", BODY])
@pytest.mark.parametrize("style", list(Preset))
def test_a_first_record_in_each_style_can_be_superseded(repo, style, body):
    repo.commit()
    first = decide(repo, "Use MySQL", style=style, body=body, status=None)
    second = decide(repo, "Use Postgres", first.slug, body=body, status=None)
    assert (first.folder, first.status, second.style) == ("docs/adr", "proposed", first.style)
    assert faults(repo) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_line_ends_and_encoding_stay(repo, encoding):
    stock(
        repo, encode=lambda content: content.replace("\n", "\r\n").replace("Orders", "Cafés").encode(encoding)
    )
    before = (repo / FIRST).read_bytes()
    new = decide(repo, "Use Postgres", "1")
    link = "[ADR-0003](0003-use-postgres.md)"
    expected = before.decode(encoding).replace(
        "- **Status:** Accepted",
        f"> Superseded by {link} on {new.date}.\r\n\r\n- **Status:** Superseded by {link}",
    )
    assert (repo / FIRST).read_bytes() == expected.encode(encoding)
    assert repo.read(new.path).count("\n") == repo.read(new.path).count("\r\n")


TRICKY = [*"ab1|:#'\"\\*é日 ", "Status", " superseded by 2", "[x] ", "(y)", "template", "../"]


@settings(max_examples=30)
@given(st.sampled_from(list(HEADS)), st.lists(st.sampled_from(TRICKY), max_size=6).map("".join))
def test_any_title_reads_back(tmp_path_factory, style, middle):
    repo = Repo.create(tmp_path_factory.mktemp("repo"))
    first, _ = stock(repo, style)
    title = " ".join(f"Use {middle} now".split())
    new = decide(repo, title, first)
    assert (records(repo).by_path[new.path].title, new.folder, new.is_live) == (title, "docs/adr", True)
    assert faults(repo) == []


@pytest.mark.parametrize("style", ["list", "madr", "fenced", "nygard", "table"])
def test_the_fields_of_the_body_are_kept(repo, style):
    stock(repo, style)
    head = (
        "---\nstatus: rejected\nenforced_by: HDR-004\npaths: ['**/*.py']\nclaims:\n"
        "  - threshold: < 2, ms\n---\n# Mine\n"
    )
    record = decide(repo, body=head + BODY, status=None)
    assert (record.title, record.status, record.enforced_by[0].value) == (
        "Use Postgres",
        "rejected",
        "HDR-004",
    )
    assert (record.field("paths").data, record.field("claims").data) == (
        ["**/*.py"],
        [{"threshold": "< 2, ms"}],
    )
    assert repo.read(record.path).count(BODY) == 1


def test_a_body_written_as_a_whole_record_gets_one_head(repo):
    stock(repo, "nygard")
    record = decide(repo, body=text(9, "Other", "nygard"))
    assert repo.read(record.path) == text(3, "Use Postgres", "nygard").replace("03-03", "03-09")


@pytest.mark.parametrize(
    ("neighbour", "name"),
    [
        ("ADR-007-use-go.md", "ADR-008-use-cafe.md"),
        ("9_use_go.md", "10_use_cafe.md"),
        ("0007-use-go/README.md", "0008-use-cafe/README.md"),
        ("adr-012.md", "adr-013.md"),
        ("use-go.md", "use-cafe.md"),
    ],
)
def test_the_name_follows_the_neighbours(repo, neighbour, name):
    repo.write(f"docs/adr/{neighbour}", text(1, style="madr"))
    assert decide(repo, "Use café!").path == f"docs/adr/{name}"


def test_a_subfolder_shares_its_parents_numbers_and_index(repo):
    stock(repo)
    assert decide(repo, folder="docs/adr/backend").path == "docs/adr/backend/0003-use-postgres.md"
    assert "[0003](backend/0003-use-postgres.md)" in repo.read(INDEX)


def test_no_number_is_used_twice(repo, tmp_path):
    stock(repo)
    repo.git("switch", "-qc", "withdrawn")
    repo.write("docs/adr/0004-withdrawn.md", text(4))
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("branch", "-qD", "withdrawn")
    assert decide(repo, "After a deleted branch").number == 5
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    (tmp_path / "other/docs/adr/0008-uncommitted.md").write_text(text(8))
    gone = decide(repo, "After a work tree")
    (repo / gone.path).unlink()
    repo.git("restore", INDEX)
    assert (gone.number, decide(repo, "After a deleted draft").number) == (9, 10)


def test_concurrent_callers_get_their_own_numbers_and_rows(repo):
    stock(repo)
    commands = [[BIN / "hdr", "decide", "--no-dedup", "--title", f"Choice {n}"] for n in range(5)]
    running = [subprocess.Popen(each, cwd=repo.path, stdin=subprocess.DEVNULL) for each in commands]
    assert [each.wait() for each in running] == [0] * 5
    assert [record.number for record in records(repo).records] == [1, 2, 3, 4, 5, 6, 7]
    assert faults(repo) == []


def test_a_failed_write_undoes_the_others(repo, monkeypatch):
    stock(repo)
    write = atomic.write

    def full_at_the_index(path, content):
        if path.endswith(INDEX):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, content)

    monkeypatch.setattr(atomic, "write", full_at_the_index)
    with pytest.raises(HdrError, match="No space"):
        decide(repo, "Use Postgres", "1", "2")
    assert repo.git("status", "--porcelain") == ""


def test_a_superseded_record_points_to_the_one_to_supersede(repo):
    stock(repo)
    decide(repo, "Use Postgres", "1")
    with pytest.raises(HdrError, match="Supersede docs/adr/0003-use-postgres"):
        decide(repo, "Use SQLite", "1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--supersedes", "1", "--supersedes", "99"], "99: no such record"),
        (["--status", "maybe"], "not a status"),
        (["--style", "latex"], "no such style"),
        (["--number", "2", "--no-dedup"], "3 is free"),
        (["--depth", "tactical"], "strongest argument"),
        (["--dir", SECOND], "not a folder"),
    ],
)
def test_bad_input_writes_nothing(repo, options, cause):
    stock(repo)
    assert cause in repo.hdr("decide", "--title", "Use Go", *options, stdin=BODY, code=2).stderr
    assert repo.git("status", "--porcelain") == ""


def test_a_duplicate_is_refused_until_it_is_acknowledged(repo):
    stock(repo)
    arguments = ("decide", "--title", "Use MySQL")
    check = json.loads(repo.hdr(*arguments, "--check-only", stdin=BODY).stdout)
    assert (check["recommendation"], check["candidates"][0]["path"]) == ("block", FIRST)
    assert "--ack-new" in repo.hdr(*arguments, stdin=BODY, code=2).stderr
    assert repo.git("status", "--porcelain") == ""
    assert (
        repo.hdr(*arguments, "--ack-new", stdin=BODY).stdout
        == "Recorded docs/adr/0003-use-mysql.md (proposed)\n"
    )


def test_the_depth_is_recorded(repo):
    body = BODY + "\n## Strongest counter-argument\n\nQueues hide overload until it is late.\n"
    repo.hdr("decide", "--title", "Queue orders", "--depth", "tactical", stdin=body)
    assert records(repo).find("1").field("depth").value == "tactical"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "* [ADR-0002](0002-cache-in-redis.md) - Cache in Redis\n"
            "* [ADR-0001](0001-use-mysql.md) - Use MySQL",
            "* [ADR-0003](0003-use-postgres.md) - Use Postgres\n"
            "* [ADR-0002](0002-cache-in-redis.md) - Cache in Redis\n"
            "* [ADR-0001](0001-use-mysql.md) - Use MySQL",
        ),
        (
            "| # | Title          | Superseded by | Status   |\n"
            "|---|----------------|---------------|----------|\n"
            "| 1 | Use MySQL      | -             | accepted |\n"
            "| 2 | Cache in Redis | -             | accepted |",
            "| # | Title          | Superseded by | Status   |\n"
            "|---|----------------|---------------|----------|\n"
            "| 1 | Use MySQL      | 0003          | superseded |\n"
            "| 2 | Cache in Redis | -             | accepted |\n"
            "| 3 | Use Postgres   |               | accepted |",
        ),
        (
            "## Live\n\n- [Use MySQL](0001-use-mysql.md)\n- [Cache in Redis](0002-cache-in-redis.md)\n",
            "## Live\n\n- [Cache in Redis](0002-cache-in-redis.md)\n- [Use Postgres](0003-use-postgres.md)\n",
        ),
    ],
)
def test_the_index_keeps_its_shape(repo, before, after):
    stock(repo)
    repo.write(INDEX, before)
    decide(repo, "Use Postgres", "1")
    assert repo.read(INDEX) == after
    assert faults(repo) == []


@pytest.mark.parametrize("style", ["list", "madr", "fenced", "table", "nygard"])
@pytest.mark.parametrize(
    "lead",
    [
        "| Service | Status | Note |\n|---|---|---|\n| A | deprecated | old |\n| B | active | new |\n",
        "```yaml\ndate: 2020-01-01\n# An example.\n```\n",
        "Status: the cache is down again,\nand we know it.\n",
    ],
)
def test_text_that_only_resembles_fields_stays_in_the_body(repo, style, lead):
    record = decide(repo, body=f"{lead}\n{BODY}", status=None, style=style)
    assert lead in repo.read(record.path)
    assert (record.status, record.date) == ("proposed", datetime.date.today().isoformat())


@pytest.mark.parametrize(
    ("given", "written"),
    [("accepted (until the audit)", "Accepted (until the audit)"), ("Proposed | Accepted", "Proposed")],
)
def test_the_bodys_status_keeps_its_remark(repo, given, written):
    assert decide(repo, body=f"Status: {given}\n\n{BODY}", status=None).status_raw == written


def test_an_unknown_status_in_the_body_is_refused(repo):
    with pytest.raises(HdrError, match="On hold"):
        decide(repo, body=f"Status: On hold\n\n{BODY}", status=None)


def test_a_number_in_the_title_gives_way_to_the_real_one(repo):
    assert repo.read(decide(repo, "ADR-0009: Use Go").path).startswith("# ADR-0001: Use Go\n")


def test_a_section_that_the_body_lacks_goes_in_its_usual_place(repo):
    stock(repo)
    record = decide(repo, body="## Decision\n\nGo.\n\n## Consequences\n\nSpeed.\n")
    assert [each.name for each in record.sections] == ["context", "decision", "options", "consequences"]


def test_a_successor_stays_in_its_predecessors_category(repo):
    for name in ("ADR-API-001", "ADR-SEC-001", "ADR-SEC-002"):
        repo.write(f"docs/adr/{name}-x.md", f"# {name}: Topic\n\n- Status: Accepted\n\n{BODY}")
    new = decide(repo, "Use gRPC", "ADR-API-001")
    assert new.slug == "ADR-API-003-use-grpc"
    assert "Supersedes: [ADR-API-001](ADR-API-001-x.md)" in repo.read(new.path)
    assert faults(repo) == []
