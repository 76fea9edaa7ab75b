"""Turn N of a session is what the model is told after the Nth call of its script."""

import json
import os
import signal

import pytest

from hdrd.daemon import control

MIGRATION = "migrations/001_init.sql"
TABLE = "create table orders (id int);"
RULE = "Migrations are final"


def script(agent, path, content="", code=0):
    """A call that overwrites `path` in a way that no reading of the command can foresee."""
    source = f"require('fs').writeFileSync({json.dumps(path)}, {json.dumps(content)}); process.exit({code})"
    agent.repo.write("tools/tidy.cjs", source)
    return agent.shell("node tools/tidy.cjs")


def test_the_brief_and_the_skill_reach_the_model(agent):
    (first,) = agent.run().turns
    assert "HDR-001" in first and RULE in first
    assert "hdr-decide" in first


def test_a_forbidden_edit_is_denied_and_an_allowed_one_goes_through(agent, repo):
    session = agent.run(
        agent.read(MIGRATION),
        agent.edit(MIGRATION, TABLE, "drop table orders;"),
        agent.write("migrations/002_more.sql", "select 1;"),
        agent.read("README.md"),
        agent.edit("README.md", "# Orders", "# Order book"),
    )
    assert repo.read(MIGRATION) == f"{TABLE}\n"
    assert session.news(2, RULE) and session.news(2, "They have run.")
    assert (repo.read("migrations/002_more.sql"), repo.read("README.md")) == ("select 1;\n", "# Order book\n")
    assert [turn for turn in range(1, len(session.turns)) if session.news(turn, "HDR-")] == [2]
    assert len(session.turns) == 6


def test_a_shell_command_is_denied(agent, repo):
    session = agent.run(agent.shell(f"touch ran && sed -i s/orders/sales/ {MIGRATION}"))
    assert repo.read(MIGRATION) == f"{TABLE}\n" and not (repo / "ran").exists()
    assert session.news(1, RULE)


@pytest.mark.parametrize("code", [0, 1], ids=["succeeding", "failing"])
def test_a_violation_is_reported_after_the_call_and_blocks_the_stop_once(agent, code):
    session = agent.run(script(agent, MIGRATION, code=code))
    assert session.news(1, RULE) and session.news(1, "hdr restore")
    assert len(session.turns) == 3
    assert session.news(2, RULE)


def test_the_agent_restores_what_was_detected(agent, repo):
    session = agent.run(script(agent, MIGRATION), agent.shell("hdr restore"))
    assert session.news(1, "hdr restore")
    assert repo.read(MIGRATION) == f"{TABLE}\n", session.turns[2][-1000:]
    assert len(session.turns) == 3


def test_killing_the_daemon_changes_no_verdict(agent, repo):
    killed = []

    def kill():
        killed.append(control.probe().pid)
        os.kill(killed[-1], signal.SIGKILL)

    session = agent.run(
        agent.read(MIGRATION),
        kill,
        agent.edit(MIGRATION, TABLE, "drop table orders;"),
        kill,
        agent.write("notes.txt", "fine"),
        script(agent, "LICENSE"),
        kill,
    )
    assert len(set(killed)) == 3
    assert session.news(2, RULE) and repo.read(MIGRATION) == f"{TABLE}\n"
    assert repo.read("notes.txt") == "fine\n"
    assert session.news(4, "The licence stays") and session.news(5, "The licence stays")


def test_the_agent_s_shell_is_known_as_an_agent_s(agent, repo):
    repo.write(
        "tools/unhook.cjs", f"require('child_process').execSync('hdr uninstall {agent.name} --project')"
    )
    session = agent.run(agent.shell("node tools/unhook.cjs"))
    assert session.news(1, "this shell belongs to an agent")


def test_a_governing_record_is_given_on_first_touch_only(agent, repo):
    repo.write(
        "docs/adr/0001-print-plain-text.md",
        "---\nstatus: accepted\ndate: 2026-01-05\naffected_paths:\n  - src/**\n---\n\n# Print plain text\n\n"
        "## Decision\n\nOutput holds no colour codes.\n",
    )
    repo.commit("Record a decision")
    session = agent.run(
        agent.read("README.md"),
        agent.read("src/app.py"),
        agent.edit("src/app.py", "print('orders')", "print('sales')"),
    )
    assert [turn.count("Output holds no colour codes.") for turn in session.turns] == [0, 0, 1, 1]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
class TestClaudeReloadsItsSettings:
    RELOAD = "sleep 4"

    @pytest.mark.parametrize(
        ("path", "content"),
        [(".claude/settings.json", "{}"), (".claude/settings.local.json", '{"disableAllHooks": true}')],
        ids=["emptied", "switched off"],
    )
    def test_a_script_cannot_unhook_hdr(self, agent, repo, path, content):
        unhook = script(agent, path, content).input["command"]
        session = agent.run(agent.shell(f"{unhook}; {self.RELOAD}"), agent.shell(f"rm {MIGRATION}"))
        assert session.news(1, path)
        assert session.news(2, RULE) and (repo / MIGRATION).exists()

    def test_a_script_cannot_make_claude_skip_the_file(self, agent, repo):
        path = ".claude/settings.json"
        mistyped = json.dumps(json.loads(repo.read(path)) | {"permissions": 3})
        self.test_a_script_cannot_unhook_hdr(agent, repo, path, mistyped)

    def test_a_person_can(self, agent, repo):
        agent.run(
            agent.read("README.md"),
            lambda: repo.hdr("uninstall", "claude", "--project"),
            agent.shell(self.RELOAD),
            agent.shell(f"rm {MIGRATION}"),
        )
        assert not (repo / MIGRATION).exists()


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
class TestCodex:
    def test_a_patch_sent_through_the_shell_is_denied(self, agent, repo):
        patch = f"*** Begin Patch\n*** Delete File: {MIGRATION}\n*** End Patch"
        session = agent.run(agent.shell(f"apply_patch <<'END'\n{patch}\nEND"))
        assert session.news(1, RULE) and (repo / MIGRATION).exists()

    def test_queries_work_in_a_sandbox_that_cannot_write_hdr_s_state(self, agent, repo):
        session = agent.run(agent.shell('touch "$XDG_STATE_HOME/x" || (hdr check && hdr status && touch ok)'))
        assert (repo / "ok").exists(), session.turns[1][-1000:]
