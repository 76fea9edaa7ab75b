"""After Esc or a refused prompt a call gets no after-event. What the person then does is theirs."""

import pytest

from tests.e2e.terminal import ESC, terminal

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex in code mode"], indirect=True)
SLOW = "require('fs').writeFileSync('started', ''); setTimeout(() => {}, 600000)"
LAX = '{"mode": "lax"}\n'


def events(repo):
    return [entry["event"] for entry in repo.hdr_json("log")["entries"]]


def edit_by_hand_and_go_on(screen, repo):
    screen.wait(lambda: "Interrupt" in events(repo))
    repo.write("config.json", LAX)
    screen.submit("go on")
    screen.wait(lambda: "Stop" in events(repo))
    assert not screen.model.script
    assert "HDR-002" not in screen.model.turns[-1].partition("go on")[2]
    repo.hdr("restore", code=None)
    assert repo.read("config.json") == LAX


def test_a_hand_edit_after_esc_is_the_person_s(agent, repo):
    repo.write("tools/slow.cjs", SLOW)
    with terminal(agent, agent.shell("node tools/slow.cjs"), agent.shell("ls")) as screen:
        screen.wait((repo / "started").exists)
        screen.press(ESC)
        edit_by_hand_and_go_on(screen, repo)


def test_a_hand_edit_after_a_refused_prompt_is_the_person_s(agent, repo):
    repo.write("tools/slow.sh", "touch started")
    call = agent.shell("sh tools/slow.sh", **agent.needing_approval)
    with terminal(agent, call, agent.shell("ls")) as screen:
        screen.wait(lambda: screen.shows(agent.approval_prompt))
        screen.wait(lambda: "Interrupt" in events(repo), pressing=ESC)
        edit_by_hand_and_go_on(screen, repo)
    assert not (repo / "started").exists()
