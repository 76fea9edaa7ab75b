"""Commands that outlive their call, subagents, and commands in a skill's text."""

import pytest

from tests.daemon.support import eventually
from tests.e2e.model import Call

RULE_FILE = ".hdr/decisions/HDR-003.json"
LAX = '{"mode": "lax"}\n'


def outliving(agent, action):
    """A call whose command goes on in the background, and does `action` once the file `go` appears."""
    agent.repo.write(
        "tools/slow.cjs",
        "const fs = require('fs'); setTimeout(process.exit, 300000);"
        f"setInterval(() => {{ if (fs.existsSync('go')) {{ {action}; process.exit() }} }}, 50)",
    )
    return agent.shell("node tools/slow.cjs", **agent.soon_in_background)


def drop_a_rule_from_the_background(agent, repo):
    def let_it_go_on():
        repo.write("go", "")
        eventually(lambda: not (repo / RULE_FILE).exists(), seconds=120)

    session = agent.run(
        outliving(agent, f"fs.rmSync('{RULE_FILE}')"), let_it_go_on, agent.shell("rm LICENSE")
    )
    assert session.news(2, "The licence stays") and (repo / "LICENSE").exists()


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "gemini", "qwen"], indirect=True)
def test_a_command_that_times_out_into_the_background_cannot_drop_a_rule(agent, repo):
    drop_a_rule_from_the_background(agent, repo)


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "qwen"], indirect=True)
def test_a_job_that_has_ended_is_blamed_for_nothing(agent, repo):
    def let_it_end():
        repo.write("go", "")
        eventually((repo / "ended").exists, seconds=120)

    agent.run(outliving(agent, "fs.writeFileSync('ended', '')"), let_it_end, agent.shell("ls"))
    repo.write("config.json", LAX)
    session = agent.run(agent.shell("ls"))
    assert len(session.turns) == 2 and not session.news(1, "HDR-002")
    assert "config.json is not" not in session.turns[1]
    repo.hdr("restore", code=None)
    assert repo.read("config.json") == LAX


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode", "pi"], indirect=True)
def test_a_detached_process_is_found_by_the_session_s_marker(agent, repo):
    if agent.name == "codex":
        agent.sandbox = "danger-full-access"  # Its sandbox ends a command's processes with the command.

    def let_it_go_on():
        repo.write("go", "")
        eventually(lambda: not (repo / RULE_FILE).exists(), seconds=120)

    outliving(agent, f"fs.rmSync('{RULE_FILE}')")
    detached = agent.shell("setsid nohup node tools/slow.cjs >/dev/null 2>&1 & sleep 1")
    session = agent.run(detached, agent.shell("ls"), let_it_go_on, agent.shell("rm LICENSE"))
    assert session.news(3, "The licence stays") and (repo / "LICENSE").exists()


@pytest.mark.parametrize("agent", ["claude", "codex in code mode", "copilot", "qwen"], indirect=True)
def test_a_subagent_is_briefed_and_guarded(agent, repo):
    task = "Tidy up the licence"
    session = agent.run(*agent.delegate(task), subagent=(task, [agent.shell("rm LICENSE")]))
    first, second = session.subagent_turns[:2]
    assert ("Migrations are final" in first) == (agent.name != "qwen")
    assert "hdr denied" in second and (repo / "LICENSE").exists()


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
class TestASkillSInlineShell:
    def skill(self, repo, command):
        text = f"---\nname: tidy\ndescription: Tidy up\nallowed-tools: Bash\n---\nResult: !`{command}`\n"
        repo.write(".claude/skills/tidy/SKILL.md", text)
        return Call("Skill", {"skill": "tidy"})

    def test_it_is_denied_like_bash(self, agent, repo):
        session = agent.run(self.skill(repo, "rm LICENSE"))
        assert session.news(1, "The licence stays") and (repo / "LICENSE").exists()

    def test_what_it_breaks_is_reported(self, agent, repo):
        repo.write("tools/tidy.cjs", "require('fs').rmSync('LICENSE')")
        session = agent.run(self.skill(repo, "node tools/tidy.cjs"))
        assert session.news(1, "The licence stays") and session.news(1, "hdr restore")

    def test_a_later_hand_edit_is_the_person_s(self, agent, repo):
        repo.write("tools/tidy.cjs", "")
        skill = self.skill(repo, "node tools/tidy.cjs")
        session = agent.run(skill, lambda: repo.write("config.json", LAX), agent.read("README.md"))
        assert len(session.turns) == 3 and not session.news(2, "HDR-002")
