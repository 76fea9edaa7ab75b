"""Codex on its default model, where a denial or a report is an exception in the model's script."""

import pytest

pytestmark = pytest.mark.parametrize("agent", ["codex in code mode"], indirect=True)
RULE = "The licence stays"


def tidy(agent, padding=0):
    source = f"require('fs').rmSync('LICENSE'); console.log('.'.repeat({padding}), 'tidied', 6 * 7)"
    agent.repo.write("tools/tidy.cjs", source)
    return agent.shell("node tools/tidy.cjs")


def test_a_script_that_swallows_errors_hides_no_denial_and_no_report(agent, repo):
    agent.swallows_errors = True
    session = agent.run(agent.shell("rm LICENSE"), agent.write("LICENSE", "Mine."), tidy(agent))
    assert session.news(1, "hdr denied") and session.news(1, RULE) and session.news(2, "hdr denied")
    assert session.news(3, RULE) and session.news(3, "hdr restore")


@pytest.mark.parametrize("padding", [0, 9_000, 12_000])
def test_a_report_keeps_the_command_s_output(agent, padding):
    session = agent.run(tidy(agent, padding))
    assert session.news(1, RULE) and session.news(1, f"{'.' * padding} tidied 42")


def test_codex_has_no_complaint_about_the_hooks_file(agent):
    assert "hooks.json" not in agent.run().output
