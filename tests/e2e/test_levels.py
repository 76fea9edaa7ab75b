"""Rules that ask, warn or set a duty."""

import pytest

from tests.e2e.drivers import DRIVERS
from tests.e2e.terminal import ESC, terminal

EVERY_MODE = [*DRIVERS, "codex in code mode"]
DEPLOY = "node tools/deploy.cjs"
ASKING = {"kind": "command_denied", "commands": [DEPLOY]}
PINNED = {"kind": "agent_read_only", "paths": ["deployed.txt"]}
SUITE = "node tools/suite.cjs"


@pytest.fixture
def deploy(agent, repo):
    """A call that a rule asks about. Each run adds an x to deployed.txt."""
    repo.write("tools/deploy.cjs", "require('fs').appendFileSync('deployed.txt', 'x')")
    repo.write("deployed.txt", "")
    repo.rule_3("HDR-020", ASKING, level="ask", rationale="Deploys cost money.")
    repo.commit("Ask first")
    return agent.shell(DEPLOY)


def logged(repo, field):
    return [entry[field] for entry in repo.hdr_json("log")["entries"]]


@pytest.mark.parametrize("agent", ["claude", "pi"], indirect=True)
class TestAPrompt:
    def assert_clean(self, repo):
        assert not {"deny", "report", "block"} & set(logged(repo, "verdict"))
        repo.hdr("check")

    def test_a_yes_covers_that_call_and_its_change(self, agent, repo, deploy):
        repo.rule_3("HDR-021", PINNED, level="ask", rationale="It is the record.")
        repo.commit("Ask about the record too")
        with terminal(agent, agent.shell(f"{DEPLOY} && echo y >> deployed.txt")) as screen:
            screen.wait(lambda: screen.shows("Deploys cost money."))
            assert repo.read("deployed.txt") == ""
            screen.wait(lambda: repo.read("deployed.txt"), pressing="\r")
            screen.wait(lambda: "Stop" in logged(repo, "event"))
        assert repo.read("deployed.txt") == "xy\n" and len(screen.model.turns) == 2
        self.assert_clean(repo)

    def test_after_a_no_the_person_s_edit_is_theirs(self, agent, repo, deploy):
        with terminal(agent, deploy) as screen:
            screen.wait(lambda: screen.shows("Deploys cost money."))
            screen.wait(lambda: "Interrupt" in logged(repo, "event"), pressing=ESC)
            licence = repo.read("LICENSE")
            repo.write("LICENSE", "Mine.\n")
            screen.submit("go on")
            screen.wait(lambda: "Stop" in logged(repo, "event"))
        repo.hdr("restore", code=None)
        assert (repo.read("deployed.txt"), repo.read("LICENSE")) == ("", "Mine.\n")
        repo.write("LICENSE", licence)
        self.assert_clean(repo)


@pytest.mark.parametrize("agent", EVERY_MODE, indirect=True)
def test_without_a_prompt_a_call_is_denied_until_approved_and_a_warning_is_heard(agent, repo, deploy):
    repo.rule_3(
        "HDR-021", {"kind": "command_denied", "commands": ["touch"]}, level="warn", rationale="It is noise."
    )
    repo.commit("Warn")
    session = agent.run(
        deploy, lambda: repo.hdr("approve", "HDR-020"), deploy, deploy, agent.shell("touch warned")
    )
    assert [turn for turn in range(1, 5) if session.news(turn, "Deploys cost money.")] == [1, 3]
    assert session.news(1, "hdr approve HDR-020") or agent.prompts
    assert repo.read("deployed.txt") == "x"
    assert session.news(4, "It is noise.") and (repo / "warned").exists()
    assert len(session.turns) == 5


@pytest.mark.parametrize("agent", EVERY_MODE, indirect=True)
def test_a_required_command_refuses_the_stop_once_and_counts_only_when_it_passes(agent, repo):
    repo.write("tools/suite.cjs", "process.exit(require('fs').existsSync('mended') ? 0 : 1)")
    required = {"kind": "command_required", "commands": [SUITE], "after": ["src/**"], "must_pass": True}
    repo.rule_3("HDR-020", required)
    repo.commit("Require the suite")

    session = agent.run(agent.write("src/new.py", "x = 1"), agent.shell(SUITE))
    assert len(session.turns) == 4 and session.news(3, f"`{SUITE}` has not surely passed")

    repo.write("mended", "")
    assert len(agent.run(agent.write("src/more.py", "x = 2"), agent.shell(SUITE)).turns) == 3
