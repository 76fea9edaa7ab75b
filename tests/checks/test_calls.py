"""The kinds that are about tool calls and the hooks that report them."""

import json

import pytest

from hdrd.checks.base import ToolUse
from hdrd.checks.command_denied import CommandDenied
from hdrd.checks.tool_denied import ToolDenied
from hdrd.effects.model import Effects, Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK

EVENTS = ["SessionStart", "PreToolUse", "PostToolUse", "Stop"]


def denying(checks, tool, effects):
    gate = checks[0].gate({f"HDR-00{number}": check for number, check in enumerate(checks, 1)})
    return list(dict(gate(ToolUse(tool, effects, None))))


@pytest.mark.parametrize(
    ("tool", "rules"),
    [("Bash", ["HDR-001", "HDR-002"]), ("cua_repl.js", ["HDR-001"])]
    + [(tool, []) for tool in ("bash", "BashOutput", "cua_repl_js", "mcp__cua_repl__js")],
)
def test_tool_names_are_exact(tool, rules):
    checks = [ToolDenied(("Bash", "cua_repl.js")), ToolDenied(("Bash",))]
    assert denying(checks, tool, Effects()) == rules


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("sudo /usr/bin/pip3 -q install x", ["HDR-001"]),
        ("python -m pip install x", ["HDR-001"]),
        ("bash -c 'git -C . push origin -uf' && echo $(pip install x)", ["HDR-002", "HDR-001"]),
        ("uv pip install x", []),
        ("git push --force-with-lease", []),
        ("git commit -m 'pip install'; grep 'git push -f' a; cat <<E\npip install\nE", []),
    ],
)
def test_commands_are_matched_as_parsed(tmp_path, command, rules):
    checks = [CommandDenied(("pip install",)), CommandDenied(("git push --force", "git push -f"))]
    assert denying(checks, "Bash", predict(Shell(command), str(tmp_path), DISK, str(tmp_path))) == rules


def test_kinds_that_need_a_live_call_are_hook_time(finding):
    assert finding("tool_denied", tools=["Bash"]).label == "HOOK-TIME"
    assert finding("command_denied", commands=["pip"]).label == "HOOK-TIME"
    assert finding("agent_read_only", paths=["gen"]).label == "HOOK-TIME"


@pytest.mark.parametrize("place", ["--user", "--project"])
def test_user_and_project_registration_both_count(repo, finding, place):
    assert finding("hdr_hooks", harnesses=["claude"], events=EVENTS).status == "FAIL"
    repo.hdr("install", "claude", place)
    assert finding("hdr_hooks", harnesses=["claude"], events=EVENTS).label == "HOOK-TIME"
    assert "not registered with pi" in finding("hdr_hooks", harnesses=["claude", "pi"], events=EVENTS).message


def test_claude_hook_takes_one_event_or_a_list(repo, finding):
    repo.hdr("install", "claude", "--project")
    settings = json.loads(repo.read(".claude/settings.json"))
    del settings["hooks"]["Stop"]
    repo.write(".claude/settings.json", settings)
    assert finding("claude_hook", event="PreToolUse").label == "HOOK-TIME"
    assert finding("claude_hook", event="Stop").status == "FAIL"
    assert finding("claude_hook", events=EVENTS).message == "hdr is not registered with claude for Stop"
    repo.write(".claude/settings.json", settings | {"disableAllHooks": True})
    assert "switched off" in finding("claude_hook", event="PreToolUse").message
