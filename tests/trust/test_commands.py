import subprocess
import sys

from tests.trust.samples import CACHE, cached, record, report

BODY = """## Context

Reads are slow.

## Decision

Prices are cached for a minute.

The strongest argument against this decision is that a price can be stale.

## Affected paths

- `src/**`

## Invariants

- Every key has a TTL.

## Guard tests

- `tests/test_cache.py`
"""
CLAIM = "Claims:\n  - observable: hit rate\n    threshold: '> 85%'\n    verify_after: 2020-05-01\n"


def evidence_files(repo):
    return {path: path.read_bytes() for path in (repo / ".hdr/evidence").iterdir()}


def run_tests(repo):
    command = [sys.executable, "-m", "pytest", "--junitxml=report.xml", "-p", "no:hypothesispytest", "tests"]
    subprocess.run(command, cwd=repo.path, capture_output=True)
    return repo.hdr("evidence", "add", "1", "--junit", "report.xml")


def test_the_loop_from_decision_to_drift_and_back(repo):
    repo.write("src/cache.py", "TTL = 60\n")
    repo.write("tests/test_cache.py", "def test_ttl():\n    assert 'TTL' in open('src/cache.py').read()\n")
    repo.write("tests/test_other.py", "def test_unrelated():\n    assert False\n")
    repo.hdr("decide", "--title", "Cache prices", "--status", "accepted", "--depth", "tactical", stdin=BODY)
    assert repo.hdr_json("show", "1")["r_eff"] is None
    assert "Baseline of 1 file" in repo.hdr("baseline", "1").stdout
    assert "1 test result (0 failed, CL3)" in run_tests(repo).stdout
    assert repo.hdr_json("show", "1")["r_eff"] == 1.0
    repo.hdr("verify", "scan")
    old = evidence_files(repo)

    repo.write("src/cache.py", "TTL = 30\n")
    assert "max(0, 1.0 accepted - 0.0 CL3) = 1.0, capped at 0.4 by drift" in repo.hdr("show", "1").stdout
    (finding,) = repo.hdr_json("verify", "scan", code=1)["findings"]
    assert (finding["kind"], finding["r_eff"], finding["paths"]) == ("drift", 0.4, ["src/cache.py"])
    assert "hdr evidence add 0001 --junit" in finding["next_step"]

    run_tests(repo)
    assert repo.hdr_json("show", "1")["r_eff"] == 1.0
    repo.hdr("verify", "scan")
    assert old.items() < evidence_files(repo).items()
    assert [item["status"] for item in repo.hdr_json("evidence", "list", "1")["evidence"]] == [
        "superseded",
        "active",
    ]


def test_two_branches_that_add_evidence_merge_and_the_later_item_wins(repo):
    cached(repo).commit()
    repo.git("branch", "other")
    for branch, verdict in (("main", "failed"), ("other", "partial")):
        repo.git("switch", "-q", branch)
        repo.hdr("baseline", "1")
        repo.hdr("measure", "1", "--verdict", verdict)
        repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-edit", "other")
    shown = repo.hdr_json("show", "1")
    assert (shown["r_eff"], len(shown["evidence"]), len(evidence_files(repo))) == (0.5, 2, 4)


def test_a_measurement_without_a_baseline_warns(repo):
    said = repo.stock().hdr("measure", "HDR-002", "--verdict", "Accepted").stdout
    assert "No baseline found — implementation may not be verified" in said
    assert "R_eff 0.6 (healthy)" in said


def test_show_gives_a_rule_with_its_history_and_records(repo):
    check = {"kind": "path_exists", "path": "README.md"}
    history = [
        {"title": "A README", "rationale": "To start.", "check": check},
        {"status": "retired", "rationale": "Moved."},
    ]
    repo.write(".hdr/decisions/readme.json", {"schema_version": 2, "id": "HDR-004", "history": history})
    cached(repo, "Enforced by: HDR-004\n")
    expected = {
        "id": "HDR-004",
        "title": "A README",
        "rationale": "To start.",
        "check": check,
        "status": "retired",
    }
    expected |= {
        "source": ".hdr/decisions/readme.json",
        "history": history,
        "records": [CACHE],
        "r_eff": None,
    }
    assert expected.items() <= repo.hdr_json("show", "HDR-004").items()
    said = repo.hdr("show", "HDR-004").stdout
    assert all(part in said for part in ("2. Retired", "Moved.", CACHE, "unassessed"))


def test_spec_in_markdown_and_json(repo):
    cached(
        repo,
        f"## Post-conditions\n\n- Reads skip the database.\n\n## Admissibility\n\n- No writes.\n\n{CLAIM}",
    )
    expected = {
        "affected_paths": ["src/cache/**"],
        "invariants": ["Every key has a TTL."],
        "post_conditions": ["Reads skip the database."],
        "admissibility": ["No writes."],
        "claims": [{"observable": "hit rate", "threshold": "> 85%", "verify_after": "2020-05-01"}],
    }
    assert expected.items() <= repo.hdr_json("spec", CACHE).items()
    said = repo.hdr("spec", "cache-prices").stdout
    assert all(f"1. {text}" in said for text in ("`src/cache/**`", "No writes.", "hit rate: > 85%"))


def test_a_due_claim_is_settled_by_the_step_that_the_scan_gives(repo):
    said = cached(repo, CLAIM).hdr("verify", "scan", code=1).stdout
    assert "pending verification since 2020-05-01" in said
    repo.hdr(*said.split("`")[1].replace("|partial|failed", "").split()[1:], "--expires", "1 Jan 2999")
    repo.hdr("verify", "scan")


def test_a_report_without_an_id_goes_to_the_records_it_guards(repo):
    cached(repo, "Guard tests: `tests/test_cache.py`\n").write("tests/test_cache.py", "")
    repo.write("docs/adr/0002-x.md", record("Other", more="Guard tests: `tests/test_other.py`\n"))
    repo.write("report.xml", report(a="failed"))
    (receipt,) = repo.hdr_json("evidence", "add", "--junit", "report.xml")["decisions"]
    assert (receipt["id"], receipt["r_eff"]) == ("0001", 0.0)
    assert "nothing was recorded" in repo.hdr("evidence", "add", "2", "--junit", "report.xml", code=2).stderr


def test_notes_are_rejected_warned_about_and_reconciled(repo):
    note = repo.hdr_json("note", "Cache prices in Redis")["id"]
    cached(repo)
    assert "100% of its words are in record 0001" in repo.hdr("note", "cache prices", code=1).stdout
    assert "50%" in repo.hdr("note", "Redis prices went up").stderr
    assert f"hdr note --retire {note}" in repo.hdr("verify", "reconcile", code=1).stdout
    repo.hdr("note", "--retire", note)
    assert [each["with"]["level"] for each in repo.hdr_json("verify", "reconcile")["overlaps"]] == ["warning"]
    assert [each["text"] for each in repo.hdr_json("note", "--list")["notes"]] == ["Redis prices went up"]


def test_evidence_stays_with_a_record_that_is_renumbered(repo):
    cached(repo).hdr("measure", "1", "--verdict", "accepted")
    repo.hdr("record", "renumber", "1", "--to", "7")
    assert repo.hdr_json("show", "7")["r_eff"] == 0.6


def test_what_a_test_run_leaves_behind_is_not_drift(repo):
    repo.write("docs/adr/0001-cache.md", "# Cache\n\n## Affected paths\n\n- `src/**`\n")
    repo.write("src/store.py", "")
    repo.hdr("baseline", "1")
    repo.hdr("measure", "1", "--verdict", "accepted")
    repo.write("src/__pycache__/store.cpython-311.pyc", "")
    assert repo.hdr_json("show", "1")["r_eff"] == 1.0
