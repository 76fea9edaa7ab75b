import datetime
import json
import os
import time

import pytest

from hdrd.errors import HdrError
from hdrd.trust import snapshots
from hdrd.trust.overview import Repository, assess_all
from hdrd.trust.recording import Details, add_evidence, measure, take_baseline
from hdrd.trust.snapshots import Drift
from tests.trust.samples import CACHE, cached, opened, record, standing

STORE = "src/cache/store.py"


def day(offset):
    return datetime.date.today() + datetime.timedelta(offset)


def add(repo, verdict="accepted", ref="1", claim=None, test="", **details):
    return add_evidence(*opened(repo, ref), verdict, Details(**details), claim, test)


def measured(repo, verdict="accepted", ref="1"):
    return measure(*opened(repo, ref), verdict, "", None)


def claim(observable, date):
    return f"\nClaims:\n  - observable: {observable}\n    threshold: '< 1'\n    verify_after: {date}\n"


def concerns(repo):
    return [(concern.id, concern.kind) for concern in Repository(repo.root).concerns()]


def test_a_measurement_is_cl1_without_a_baseline_and_cl3_with_one(repo):
    assert standing(cached(repo)).state == "unassessed"
    assert (measured(repo).level, standing(repo).r_eff, standing(repo).state) == (1, 0.6, "healthy")
    take_baseline(*opened(repo))
    assert standing(repo).r_eff == 0.6
    assert (measured(repo).level, standing(repo).r_eff) == (3, 1.0)


def test_only_evidence_on_the_same_topic_supersedes(repo):
    cached(repo, claim("latency", day(9)) + claim("errors", day(9)))
    first = [measured(repo, "partial"), add(repo, "failed", test="a"), add(repo, "failed", claim="1")]
    others = [add(repo, test="b"), add(repo, claim="errors"), add(repo, "partial"), add(repo)]
    assert standing(repo).r_eff == 0.0
    second = [measured(repo), add(repo, test="a"), add(repo, claim="LATENCY")]
    successors = {item.evidence.id: item.superseded_by for item in standing(repo).weighed if not item.score}
    assert successors == {old.id: new.id for old, new in zip(first, second, strict=True)}
    assert standing(repo).r_eff == 0.5
    add(repo, supersedes=(others[2].id,))
    assert standing(repo).r_eff == 0.6


@pytest.mark.parametrize(("offset", "r_eff"), [(1, 1.0), (0, 1.0), (-1, 0.1)])
def test_evidence_holds_through_its_last_day(repo, offset, r_eff):
    add(cached(repo), expires=day(offset))
    assert standing(repo).r_eff == r_eff


@pytest.mark.parametrize(
    ("offset", "due"), [(1, []), (0, [("0001", "claim_due")]), (-1, [("0001", "claim_due")])]
)
def test_a_claim_is_due_from_its_date_until_it_has_evidence(repo, offset, due):
    add(cached(repo, claim("latency", day(offset))))
    assert concerns(repo) == due
    add(repo, claim="1")
    assert concerns(repo) == []


@pytest.mark.parametrize(
    ("change", "drift"),
    [
        (lambda repo: repo.write(STORE, "TTL = 5\n"), Drift(changed=[STORE])),
        (lambda repo: repo.write("src/cache/new/é.py", ""), Drift(added=["src/cache/new/é.py"])),
        (lambda repo: os.unlink(repo / STORE), Drift(removed=[STORE])),
        (lambda repo: repo.write(STORE, "TTL = 60\r\n"), None),
        (lambda repo: repo.write("src/cache/store.pyc", "ignored"), None),
        (lambda repo: repo.write("src/other.py", ""), None),
        (lambda repo: repo.commit(), None),
    ],
)
def test_what_is_drift(repo, change, drift):
    cached(repo).write(".gitignore", "*.pyc\n")
    add(repo)
    change(repo)
    assert (standing(repo).active[0].drift, standing(repo).r_eff) == (drift, 0.4 if drift else 1.0)


def test_line_ends_count_in_binary_files_only_and_across_chunks(repo, monkeypatch):
    monkeypatch.setattr(snapshots, "_CHUNK_BYTES", 3)
    cached(repo).write("src/cache/blob", b"\0\n")
    add(repo)
    repo.write(STORE, "TTL = 60\r\n")
    repo.write("src/cache/blob", b"\0\r\n")
    assert standing(repo).active[0].drift == Drift(changed=["src/cache/blob"])


@pytest.mark.parametrize("has_git", [True, False])
def test_a_record_over_everything_does_not_drift_by_its_own_evidence(repo, has_git):
    if not has_git:
        os.rename(repo / ".git", repo / ".venv")
    cached(repo).write(CACHE, record(affected="**"))
    add(repo)
    repo.write(CACHE, record(affected="**", more="A typo mended."))
    assert standing(repo).r_eff == 1.0
    repo.write("anything", "")
    assert standing(repo).r_eff == 0.4


def test_a_new_baseline_alone_does_not_lift_drift(repo):
    take_baseline(*opened(cached(repo)))
    repo.write(STORE, "TTL = 1\n")
    assert (concerns(repo), standing(repo).r_eff) == ([("0001", "drift")], None)
    measured(repo)
    assert concerns(repo) == []
    repo.write(STORE, "TTL = 2\n")
    take_baseline(*opened(repo))
    assert (standing(repo).r_eff, standing(repo).state) == (0.4, "degraded")
    measured(repo)
    assert standing(repo).r_eff == 1.0


@pytest.mark.parametrize(
    ("check", "path"),
    [
        ({"kind": "append_only", "path": "migrations/"}, "migrations/2.sql"),
        ({"kind": "path_exists", "path": "app/[id].tsx"}, "app/[id].tsx"),
        ({"kind": "path_exists", "path": "ignored.json"}, "ignored.json"),
        ({"kind": "path_absent", "path": "**/*.pem"}, "keys/a.pem"),
        ({"kind": "text_absent", "paths": ["src/*.py"], "pattern": "x"}, "src/a.py"),
    ],
)
def test_a_rules_affected_paths_are_those_of_its_check(repo, check, path):
    repo.write(".gitignore", "ignored.json\n")
    repo.rule("HDR-004", check)
    add(repo, ref="hdr-4")
    repo.write(path, "new")
    assert standing(repo, "HDR-004").active[0].drift == Drift(added=[path])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/0009-cache-prices.md", record()),
        ("docs/adr/0001-redis.md", record()),
        ("docs/decisions/0009-redis.md", record()),
        (CACHE, record("Another title")),
        (
            "docs/adr/0009-cache-prices.md",
            record("Another title", decision="We do this: Cache prices in Redis."),
        ),
    ],
)
def test_evidence_follows_its_record_and_not_its_number(repo, path, text):
    add(cached(repo))
    os.unlink(repo / CACHE)
    repo.write(path, text)
    repo.write("docs/adr/0001-queue.md", record("Queue the orders"))
    assert (standing(repo, path).r_eff, standing(repo, "0001-queue").r_eff) == (1.0, None)


def test_evidence_of_a_deleted_record_is_named_and_goes_to_no_other(repo):
    add(cached(repo))
    os.unlink(repo / CACHE)
    repo.write("docs/adr/0001-queue.md", record("Queue the orders"))
    assert standing(repo).r_eff is None
    assert f"is about {CACHE}, which is not here" in Repository(repo.root).warnings()[0]


def test_later_evidence_wins_even_when_the_clock_stands_or_runs_back(repo, monkeypatch):
    cached(repo)
    for verdict, clock in [("failed", 10**18), ("accepted", 10**18), ("partial", 10**17), ("accepted", 0)]:
        monkeypatch.setattr(time, "time_ns", lambda clock=clock: clock)
        latest = measured(repo, verdict)
        assert [item.evidence.id for item in standing(repo).active] == [latest.id]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:40], "invalid JSON"),
        (lambda text: "[]", "no format_version"),
        (lambda text: "<<<<<<< HEAD\n" + text, "conflict"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "upgrade hdr"),
        (lambda text: text.replace('"failed"', '"fine"'), "verdict"),
        (lambda text: text.replace('"level": 3', '"level": 4'), "level"),
    ],
)
def test_a_broken_file_is_named_and_the_rest_still_counts(repo, damage, cause):
    broken = add(cached(repo), "failed")
    add(repo)
    path = Repository(repo.root).ledger.paths[broken.id]
    repo.write(path, damage(repo.read(path)))
    (concern,) = Repository(repo.root).concerns()
    assert path in concern.message
    assert cause in concern.message
    (assessment,) = assess_all(repo.root)
    assert assessment.r_eff == 1.0
    assert path in assessment.reasons[0]
    repo.write(STORE, "The hashes were in the broken file, and drift still shows.")
    assert standing(repo).r_eff == 0.4


def test_a_file_saved_on_windows_reads_the_same_and_lists_hashes_once(repo):
    items = [add(cached(repo), "partial"), add(repo)]
    paths = [Repository(repo.root).ledger.paths[item.id] for item in items]
    assert ["files" in json.loads(repo.read(path))["snapshot"] for path in paths] == [True, False]
    repo.write(paths[0], "\ufeff" + repo.read(paths[0]).replace("\n", "\r\n"))
    assert (standing(repo).r_eff, concerns(repo)) == (0.5, [])


def test_the_scan_is_worst_first_and_leaves_out_ended_decisions(repo):
    for number in range(1, 8):
        more = claim("latency", day(-3)) if number == 1 else ""
        repo.write(f"docs/adr/000{number}-x.md", record(f"Choice {number}", f"src/{number}", more=more))
    add(repo, ref="2")
    repo.write("src/2", "")
    add(repo, ref="3", expires=day(-1))
    add(repo, "failed", ref="4")
    add(repo, ref="5", level=0)
    add(repo, "partial", ref="6")
    add(repo, "failed", ref="7")
    repo.write("docs/adr/0007-x.md", record("Choice 7", status="Deprecated"))
    expected = [
        ("0004", "failed"),
        ("0003", "expired"),
        ("0005", "weak"),
        ("0002", "drift"),
        ("0001", "claim_due"),
    ]
    assert concerns(repo) == expected


def test_each_file_is_hashed_once(repo, monkeypatch):
    cached(repo).write("docs/adr/0002-x.md", record("Other", "src"))
    add(repo)
    add(repo, ref="2")
    read, original = [], snapshots.open_regular
    monkeypatch.setattr(snapshots, "open_regular", lambda path: read.append(path) or original(path))
    assert [each.r_eff for each in assess_all(repo.root)] == [1.0, 1.0]
    assert read == [f"{repo.root}/{STORE}"]


def test_mistakes_are_refused_and_write_nothing(repo):
    cached(repo, claim("read latency", day(1)) + claim("write latency", day(1)))
    repo.write("docs/adr/0002-bare.md", "# Bare\n")
    for attempt, message in [
        (lambda: add(repo, claim="latency"), "several claims match"),
        (lambda: add(repo, claim="3"), "1. read latency"),
        (lambda: add(repo, supersedes=("abc",)), "no such evidence"),
        (lambda: add(repo, ref="HDR-001"), "no such rule"),
        (lambda: take_baseline(*opened(repo, "2")), "names no affected paths"),
    ]:
        with pytest.raises(HdrError, match=message):
            attempt()
    assert not (repo / ".hdr").exists()
