"""`hdr try` and `hdr import`, held against what the real programs write and enforce."""

import pytest

from tests.e2e.drivers import Claude, Codex, CodexInCodeMode

RULES = {
    "HDR-006": {"kind": "command_denied", "commands": ["git stash"], "unless": ["git stash list"]},
    "HDR-007": {"kind": "text_absent", "paths": ["src/**"], "pattern": "^import requests"},
    "HDR-008": {"kind": "read_denied", "paths": ["README.md"]},
    "HDR-009": {"kind": "branch_protected", "branches": ["main"]},
}


def counts(repo):
    result = repo.hdr_json("try", "--commits", "0")
    assert result["unread"] == []
    return {each["id"]: each["calls"]["count"] for each in result["rules"] if each["calls"]["count"]}


@pytest.mark.parametrize("driver", [Claude, Codex, CodexInCodeMode])
def test_rules_are_tried_on_a_session_from_before_they_existed(repo, driver):
    agent = driver(repo.stock())
    script = [
        agent.shell("git stash list"),
        agent.shell("git stash"),
        agent.read("README.md"),
        agent.read("src/app.py"),
        agent.edit("src/app.py", "print('orders')", "import requests"),
        agent.write("src/new.py", "import requests"),
        agent.write("migrations/002.sql", "one"),
        agent.edit("migrations/002.sql", "one", "two"),
        agent.shell("cd migrations && echo more >> 001_init.sql"),
        agent.shell("git commit --allow-empty -m Work"),
    ]
    delegates = hasattr(agent, "delegate")
    script += agent.delegate("TIDY-UP") if delegates else []
    agent.run(*script, subagent=("TIDY-UP", [agent.shell("git stash -u")]) if delegates else ("", ()))
    for rule_id, check in RULES.items():
        repo.rule_3(rule_id, check)
    assert counts(repo) == {"HDR-001": 1, "HDR-006": 1 + delegates, "HDR-007": 2, "HDR-008": 1, "HDR-009": 1}


@pytest.mark.parametrize("agent", ["claude", "codex in code mode"], indirect=True)
def test_a_call_that_hdr_denied_is_found_again(agent, repo):
    session = agent.run(agent.shell("rm migrations/001_init.sql"), agent.shell("ls"))
    assert session.news(1, "hdr denied")
    assert counts(repo) == {"HDR-001": 1}


def test_a_call_that_a_script_computes_is_found_by_its_event(repo):
    agent = CodexInCodeMode(repo.stock())
    call = agent.shell("git stash")
    agent.run(type(call)("exec", call[1].replace('"git stash"', '["git", "stash"].join(" ")')))
    repo.rule_3("HDR-006", RULES["HDR-006"])
    assert counts(repo) == {"HDR-006": 1}


def test_imported_globs_cover_the_files_that_claude_code_refuses(repo):
    agent = Claude(repo.stock())
    deny = [
        "Read(./.env)",
        "Read(/top.key)",
        "Read(secrets/**)",
        "Read(./keys/**)",
        "Read(*.pem)",
        "Read(!ok.pem)",
    ]
    repo.write(".claude/settings.json", {"permissions": {"deny": deny}})
    names = [
        f"{at}{name}" for name in (".env", "top.key", "secrets/a", "keys/a", "ok.pem") for at in ("", "src/")
    ]
    for at, name in enumerate(names):
        repo.write(name, f"content-{at}-end")
    told = agent.run(*map(agent.read, names)).turns[-1]
    refused = {f"Read {name}" for at, name in enumerate(names) if f"content-{at}-end" not in told}
    repo.hdr("import", "--write")
    rules = repo.hdr_json("try", "--commits", "0")["rules"]
    assert {each["what"] for rule in rules for each in rule["calls"]["examples"]} == refused != set()
