import pytest

from hdrd.effects.model import Opaque, Shell
from tests.guard.agent import is_calm

RULE = ".hdr/packs/org/HDR-003.json"
TAMPERING = {
    "edit": f"sed -i s/destroy/nothing/ {RULE}",
    "invalid": f"echo '{{' > {RULE}",
    "removal": "rm -r .hdr/packs",
    "rename": "mv .hdr/packs/org .hdr/packs/Off",
    "addition": "mkdir .hdr/packs/new && sed s/destroy/plan/ " + RULE + " > .hdr/packs/new/HDR-003.json",
    "pin": "sed -i s/org/mine/ .hdr/packs/org/pack.toml",
}


@pytest.fixture
def agent(agent, org):
    agent.repo.hdr("pack", "add", "../org")
    agent.repo.commit()
    assert is_calm(agent.look())
    return agent


@pytest.mark.parametrize("way", TAMPERING)
def test_an_agent_s_change_is_denied_or_else_has_no_effect_and_is_restored(agent, way):
    assert agent.denies(TAMPERING[way]) == ["RULE-SOURCES"]
    assert agent.script(TAMPERING[way]).decisions == ["RULE-SOURCES"]
    agent.workstation.restart()
    assert agent.stop().objections
    assert agent.denies("terraform destroy")
    assert "new/HDR-003" not in agent.denies("terraform plan")
    agent.shell("hdr restore")
    assert agent.repo.git("status", "--porcelain") == ""
    assert agent.denies("terraform destroy") == ["org/HDR-003"]
    agent.repo.hdr("check")


def test_an_agent_s_commit_does_not_launder_it(agent):
    agent.script("git switch -qc topic && git rm -rq .hdr/packs && git commit -qm Gone")
    agent.shell("git switch -q main")
    assert agent.shell("git switch -q topic").decisions == ["RULE-SOURCES"]
    assert agent.denies("terraform destroy") == ["org/HDR-003"]
    agent.repo.hdr("confirm")
    assert agent.denies("terraform destroy") == []


@pytest.mark.parametrize("undo", ["git revert --no-edit HEAD", "git reset -q --hard HEAD~1"])
def test_an_agent_cannot_undo_the_commit_that_added_a_pack(agent, undo):
    assert agent.script(undo).decisions == ["RULE-SOURCES"]
    assert agent.denies("terraform destroy") == ["org/HDR-003"]
    agent.shell("hdr restore")
    assert is_calm(agent.stop())


def test_an_agent_cannot_discard_a_person_s_update(agent, org):
    org.rule("HDR-003", {"kind": "command_denied", "commands": ["kubectl delete"]})
    agent.repo.hdr("pack", "update")
    assert agent.script("git checkout -q -- .").decisions == ["RULE-SOURCES"]
    assert agent.denies("kubectl delete pod a") == ["org/HDR-003"]


def test_git_bringing_a_change_is_ordinary(agent, org):
    repo = agent.repo
    repo.git("switch", "-qc", "topic")
    org.rule("HDR-003", {"kind": "command_denied", "commands": ["kubectl delete"]})
    repo.hdr("pack", "update")
    repo.hdr("pack", "add", "uv")
    repo.commit()
    for command, is_new in [("git switch -q main", False), ("git merge -q topic", True)]:
        assert is_calm(agent.shell(command))
        assert bool(agent.denies("kubectl delete pod a")) == bool(agent.denies("pip install a")) == is_new
    assert is_calm(agent.stop())


def test_resetting_to_the_remote_branch_brings_its_packs(agent):
    repo = agent.repo
    repo.git("switch", "-qc", "topic")
    repo.hdr("pack", "add", "uv")
    repo.commit()
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("switch", "-q", "main")
    agent.look()
    assert is_calm(agent.shell("git reset -q --hard origin/main"))
    assert agent.denies("pip install a") == ["uv/HDR-001"]


def test_a_person_s_commands_are_not_blamed_on_a_running_call(agent, org):
    agent.before("mcp__runner__run", Opaque())
    agent.repo.hdr("pack", "add", "uv")
    agent.repo.hdr("pack", "remove", "org")
    assert is_calm(agent.after())
    assert (agent.denies("pip install a"), agent.denies("terraform destroy")) == (["uv/HDR-001"], [])


def test_a_formatter_may_pass_over_a_pack(agent):
    assert is_calm(agent.script(f"python3 -m json.tool --indent 7 {RULE} > a && mv a {RULE}"))


def test_a_person_s_edit_holds_and_is_said_aloud(agent):
    agent.run(TAMPERING["edit"])
    assert "no longer matches its digest" in " ".join(agent.look().notices)
    assert agent.denies("terraform nothing") == ["org/HDR-003"]
    verdict = agent.other("second").start()
    assert "no longer matches its digest" in " ".join(verdict.notices)
    assert "- org/HDR-003 Nothing is" in " ".join(verdict.context)


def test_an_invalid_pack_fails_closed_with_a_way_out(agent):
    agent.run(TAMPERING["invalid"])
    assert RULE in agent.before("Bash", Shell("date > a")).objections[0]
    assert is_calm(agent.shell("git checkout -- .hdr/packs"))
    assert agent.denies("date > a") == []


def test_a_laxer_source_loosens_nothing(agent, org):
    org.rule_3("HDR-004", {"kind": "tool_denied", "tools": ["WebFetch"]}, level="warn")
    org.rule_3("HDR-005", {"kind": "agent_read_only", "paths": ["LICENSE"], "written_by": ["sed"]})
    agent.repo.hdr("pack", "update")
    assert not agent.may_fetch()
    assert "HDR-003" in agent.denies("sed -i s/Free/Not/ LICENSE")


def test_approve_log_and_restore_take_a_pack_s_id(agent, org):
    org.rule_3("HDR-004", {"kind": "command_denied", "commands": ["make deploy"]}, level="ask")
    org.rule("HDR-005", {"kind": "agent_read_only", "paths": ["src/**"]})
    agent.repo.hdr("pack", "update")
    assert "hdr approve org/HDR-004" in agent.before("Bash", Shell("make deploy")).objections[0]
    agent.repo.hdr("approve", "org/HDR-004")
    assert agent.denies("make deploy") == []
    assert agent.script("date > src/app.py").decisions == ["org/HDR-005"]
    assert "org/HDR-005" in agent.repo.hdr("status", code=None).stdout
    agent.repo.hdr("restore", "HDR-005", code=2)
    assert "Restored src/app.py" in agent.repo.hdr("restore", "org/HDR-005").stdout
    agent.workstation.restart()
    logged = agent.repo.hdr("log", "--decision", "org/4").stdout
    assert "org/HDR-004" in logged and "org/HDR-005" not in logged


def test_an_agent_may_take_one_side_of_a_conflict(agent, org):
    repo = agent.repo
    for branch, command in [("topic", "kubectl delete"), ("main", "helm delete")]:
        repo.git("switch", "-qC", branch, "main")
        org.rule("HDR-003", {"kind": "command_denied", "commands": [command]})
        repo.hdr("pack", "update")
        repo.commit()
    assert not agent.shell("git merge topic || true").objections
    assert is_calm(agent.shell("git checkout --theirs .hdr/packs && git add -A && git commit --no-edit"))
    assert (agent.denies("kubectl delete pod a"), agent.denies("helm delete a")) == (["org/HDR-003"], [])
    assert repo.hdr("check").stderr == ""
