"""Commands, flags, exit codes, JSON fields, hook text and Python names: additions pass, losses fail."""

import pytest

from tests.released import probe, snapshot
from tests.support import Repo

USER_SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "opencode": ".config/opencode/plugins/hdr.ts",
    "pi": ".pi/agent/extensions/hdr.ts",
}


@pytest.mark.parametrize("topic", probe.TOPICS)
def test_what_was_released_still_holds(topic, tmp_path):
    released = (snapshot.DATA / f"{topic}.txt").read_text().splitlines()
    broken = probe.broken_promises(released, probe.facts(topic, tmp_path.resolve()))
    assert not broken, "\n".join(broken)


def test_only_additions_keep_the_promises():
    released = ["a: --x takes a value", "a: needs --x", "a: .n is null"]
    assert not probe.broken_promises(released, [released[0], "a: .n is a number", "b: needs --y"])
    assert probe.broken_promises(released, ["a: --y takes a value", "a: needs --y"]) == [
        "lost: a: --x takes a value",
        "lost: a: .n is null",
        "new: a: needs --y",
    ]


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("mode", ["required", "optional"])
def test_released_settings_still_count_as_registered(mode, scope, tmp_path):
    settings, repo = snapshot.read_archive("settings.txt"), Repo.create(tmp_path / "repo")
    events = ["SessionStart", "PreToolUse", "PostToolUse", "Stop"]
    repo.rule("HDR-001", {"kind": "hdr_hooks", "harnesses": list(USER_SETTINGS), "events": events})
    for harness, path in probe.PROJECT_SETTINGS.items():
        place = path if scope == "project" else f"../home/{USER_SETTINGS[harness]}"
        repo.write(place, settings[f"{mode}/{path}"])
    with probe.instance(tmp_path):
        assert [each["status"] for each in probe.hdr_json(repo, "inspect")["findings"]] == ["PASS"]
