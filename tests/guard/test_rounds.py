"""One change can alter the rules, which frees a change that alters them again. One event sees it all."""

import json
import os

from tests.support import decision


def retire(repo, decision_id):
    name = f".hdr/decisions/{decision_id}.json"
    document = json.loads(repo.read(name))
    document["history"].append({"status": "retired", "rationale": "No longer wanted."})
    repo.write(name, document)


def with_a_held_correction(agent, first, corrected):
    """The agent corrects a draft of its own, after the person has made the decisions read-only."""
    assert not agent.write(".hdr/decisions/HDR-007.json", json.dumps(decision("HDR-007", first))).objections
    agent.repo.rule("HDR-006", {"kind": "agent_read_only", "paths": [".hdr/decisions/*"]})
    correction = json.dumps(decision("HDR-007", corrected))
    verdict = agent.script(f"echo '{correction}' > .hdr/decisions/HDR-007.json")
    assert verdict.decisions == ["HDR-006"]


def test_a_retirement_frees_a_corrected_rule_which_frees_a_file(agent):
    with_a_held_correction(
        agent, {"kind": "path_absent", "path": "build/**"}, {"kind": "path_absent", "path": "dist/**"}
    )
    assert agent.script("mkdir build && touch build/app").decisions == ["HDR-007"]
    retire(agent.repo, "HDR-006")
    verdict = agent.stop()
    assert (verdict.objections, verdict.decisions) == ([], [])
    assert not any("hdr confirm" in notice for notice in verdict.notices)
    assert agent.denies("mkdir dist && touch dist/app") == ["HDR-007"]


def test_the_freed_file_is_a_link_that_leads_another_rule_elsewhere(agent):
    repo = agent.repo
    for release in ("v1", "v2"):
        repo.write(f"{release}/app.json", {"debug": False})
    os.symlink("v1", repo / "current")
    repo.rule(
        "HDR-008", {"kind": "json_equals", "path": "current/app.json", "pointer": "/debug", "expected": False}
    )
    with_a_held_correction(
        agent, {"kind": "agent_read_only", "paths": ["current"]}, {"kind": "agent_read_only", "paths": ["v0"]}
    )
    assert agent.script("ln -sfn v2 current").decisions == ["HDR-007"]
    assert agent.script("rm README.md").decisions == ["HDR-004"]
    retire(repo, "HDR-006")
    assert agent.stop().decisions == ["HDR-004"]
    assert agent.denies("rm v2/app.json") == ["HDR-008"]
    assert agent.denies("rm v1/app.json") == []
