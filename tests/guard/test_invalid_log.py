import json

import pytest

from hdrd.effects.model import Opaque, Read, Shell
from tests.guard.agent import SILENT, is_calm
from tests.support import decision

RULE = ".hdr/decisions/HDR-005.json"
RETIREMENT = {"status": "retired", "rationale": "Not needed."}


def denying(decision_id, tool):
    return json.dumps(decision(decision_id, {"kind": "tool_denied", "tools": [tool]}), indent=2)


def grown(text, entry):
    document = json.loads(text)
    return json.dumps(document | {"history": [*document["history"], entry]})


@pytest.fixture
def valid(agent, repo):
    """The text of a decision that a person has just broken."""
    text = repo.read(RULE)
    repo.write(RULE, text + "}")
    return text


def test_changes_are_denied_with_file_and_cause(agent, valid):
    (text,) = agent.write("src/app.py", "pass").objections
    assert f"{RULE}: invalid JSON at line" in text
    assert agent.ask("mcp__any__tool", Opaque()).objections
    assert agent.denies("hdr validate; make") == agent.denies("hdr restore; touch x") == ["LOG-INTEGRITY"]
    assert not agent.may_fetch()
    assert RULE in agent.stop().notices[0]


@pytest.mark.parametrize(
    "command",
    [
        f"cat {RULE} | head -3; git status",
        "hdr validate",
        "cd src && timeout 9 hdr doctor 2>&1 | tail",
        "hdr status && hdr restore",
        "git merge --abort",
        "git checkout -b repair",
        "git checkout -q main",
        "GIT_EDITOR=true git rebase --continue",
        f"git checkout HEAD -- {RULE}",
    ],
)
def test_reading_and_every_way_out_stay_open(agent, valid, command):
    assert agent.ask("Bash", Shell(command)).objections == []
    assert agent.look().objections == []


def test_a_repair_keeps_the_last_valid_history(agent, valid, workstation):
    agent.look()
    workstation.restart()
    assert agent.write(RULE, denying("HDR-005", "Other")).objections
    assert agent.write(RULE, grown(valid, RETIREMENT)).objections
    assert agent.denies(f"rm {RULE}")
    assert agent.write(RULE, valid) == agent.write("src/app.py", "pass") == SILENT


def test_a_repair_may_finish_what_the_person_was_appending(agent, repo):
    meant = grown(repo.read(RULE), RETIREMENT)
    repo.write(RULE, meant.replace('"retired"', "retired"))
    assert is_calm(agent.write(RULE, meant))
    assert agent.may_fetch()


def test_restore_brings_back_the_last_valid_content(agent, repo, valid):
    assert agent.shell("hdr restore") == SILENT
    assert repo.read(RULE) == valid


def test_a_file_that_was_never_valid_is_repaired_not_removed(agent, repo):
    repo.write(".hdr/decisions/HDR-006.json", denying("HDR-006", "One") + ",")
    assert agent.denies("rm .hdr/decisions/HDR-006.json")
    assert agent.write(".hdr/decisions/HDR-006.json", denying("HDR-006", "One")) == SILENT
    assert agent.denies("rm .hdr/decisions/HDR-006.json")


def test_an_agent_removes_the_invalid_file_it_made(agent):
    assert agent.script("echo nonsense > .hdr/decisions/x.json").decisions == ["LOG-INTEGRITY"]
    assert agent.shell("rm .hdr/decisions/x.json") == agent.stop() == SILENT


def test_a_path_that_escapes_through_a_symlink(agent, repo, tmp_path):
    (repo / "README.md").unlink()
    (repo / "README.md").symlink_to(tmp_path / "outside")
    assert "leads out of the repository" in agent.write("src/app.py", "pass").objections[0]
    assert agent.shell("rm README.md") == agent.write("src/app.py", "pass") == SILENT


def take_one_id_twice(agent, repo, their_name, our_name):
    repo.git("switch", "-qc", "side")
    repo.write(their_name, grown(denying("HDR-006", "Old"), json.loads(denying("", "Theirs"))["history"][0]))
    repo.commit()
    theirs = repo.read(their_name)
    repo.git("switch", "-q", "main")
    repo.write(our_name, denying("HDR-006", "Ours"))
    repo.commit()
    agent.look()
    return theirs, repo.read(our_name)


def assert_both_bind(agent):
    assert agent.ask("Ours", Read()).objections
    assert agent.ask("Theirs", Read()).objections
    assert agent.write("src/app.py", "pass") == agent.stop() == SILENT


@pytest.mark.parametrize("operation", ["merge", "rebase"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("keeper", [0, 1])
def test_finishing_a_merge_in_which_both_branches_took_one_id(agent, repo, operation, order, keeper):
    name = ".hdr/decisions/HDR-006.json"
    sides = take_one_id_twice(agent, repo, name, name)
    assert is_calm(agent.shell(f"git {operation} side || true"))
    assert "conflict markers" in agent.write("src/app.py", "pass").objections[0]
    writes = [(name, sides[keeper]), (name.replace("006", "007"), sides[1 - keeper].replace("006", "007"))]
    for path, text in writes[::order]:
        assert is_calm(agent.write(path, text))
    assert is_calm(agent.shell(f"git add -A && git {operation} --continue"))
    assert_both_bind(agent)


def test_giving_one_of_two_colliding_decisions_a_free_id(agent, repo):
    theirs, _ = take_one_id_twice(agent, repo, ".hdr/decisions/theirs.json", ".hdr/decisions/ours.json")
    assert is_calm(agent.shell("git merge side"))
    assert "also the id of" in agent.write("src/app.py", "pass").objections[0]
    assert agent.denies("rm .hdr/decisions/theirs.json")
    assert agent.write(".hdr/decisions/theirs.json", denying("HDR-007", "Weaker")).objections
    assert is_calm(agent.write(".hdr/decisions/theirs.json", theirs.replace("006", "007")))
    assert is_calm(agent.shell("git mv .hdr/decisions/theirs.json .hdr/decisions/HDR-007.json"))
    assert_both_bind(agent)
    assert agent.denies("rm .hdr/decisions/HDR-007.json")
