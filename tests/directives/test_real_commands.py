"""Commands that agents really sent meet 30 rules. They are announced to the guard, and never run."""

import hashlib
import json

import pytest

from tests.directives.catalogue import DIRECTIVES, level_of, take
from tests.guard.agent import Agent
from tests.support import SHARED

SOURCE = SHARED / "real-commands.jsonl"
AGENT = "packages/coding-agent/src"
FILES = {
    "LICENSE": "Free to use.\n",
    ".gitignore": ".env\n",
    ".env.example": "KEY=\n",
    "apps/api/.env": "KEY=1\n",
    "apps/api/.env.example": "KEY=\n",
    "package.json": '{"private": true, "scripts": {"check": "tsc --noEmit", "build": "tsc"}}\n',
    "pyproject.toml": "[tool.coverage.report]\nfail_under = 100\n",
    "mise.toml": '[tasks]\nfmt = "gofmt -w ."\nlint = "golangci-lint run"\ntest = "go test ./..."\n',
    "docs/geese.md": "# Geese\n",
    ".planning/todos/pending/2026-02-21-device-registry-publickey-validator-bug.md": "# A bug\n",
    ".planning/todos/done/first.md": "# Done\n",
    "cmd/entire/cli/explain.go": "package cli\n",
    "cmd/entire/cli/summarise/summary.go": "package summarise\n",
    "packages/tui/test/markdown.test.ts": "new Markdown(text, 0, 0);\n",
    f"{AGENT}/cli.ts": "import './main-new.js';\n",
    f"{AGENT}/main.ts": "export {};\n",
    f"{AGENT}/messages.ts": "export let last: any;\n",
    f"{AGENT}/core/oauth/storage.ts": 'import { home } from "../config.js";\n',
    f"{AGENT}/theme/dark.json": "{}\n",
    f"{AGENT}/tui/footer.ts": "import { theme } from './theme.js';\nexport let width: any;\n",
    f"{AGENT}/tui/tui-renderer.ts": "export {};\n",
    f"{AGENT}/modes/interactive/components/index.ts": "export {};\n",
    f"{AGENT}/modes/interactive/theme/index.ts": "export {};\n",
    f"{AGENT}/modes/interactive/interactive-mode.ts": "export {};\n",
}
CHOSEN = (29, 48, 69, 83, 98, 106, 110, 125, 134, 136, 149, 151, 156, 188, 207, 210, 211, 212, 214, 221)
WARNING = (69, 207)
"""Of those, the ones that only warn here."""
OTHERS = {
    "HDR-901": {"kind": "read_denied", "paths": ["**/.env*", "!**/.env*.example"]},
    "HDR-902": {"kind": "tool_denied", "tools": ["WebFetch", "mcp__pencil__*"]},
    "HDR-903": {"kind": "append_only", "paths": [".planning/todos/**"], "final": "merged"},
    "HDR-904": {"kind": "path_exists", "path": f"{AGENT}/cli.ts"},
    "HDR-905": {
        "kind": "file_sha256",
        "path": "LICENSE",
        "sha256": hashlib.sha256(FILES["LICENSE"].encode()).hexdigest(),
    },
    "HDR-906": {"kind": "json_equals", "path": "package.json", "pointer": "/private", "expected": True},
    "HDR-907": {"kind": "agent_read_only", "paths": [f"{AGENT}/core/oauth/**", "docs/**"]},
    "HDR-908": {"kind": "hdr_hooks", "harnesses": ["claude"], "events": ["PreToolUse", "Stop"]},
    "HDR-909": {"kind": "claude_hook", "event": "PreToolUse"},
}
COMMITS = [90, 91, 225, 276, 308, 332, 348, 366]
ON_A_TOPIC_BRANCH = {
    "deny HDR-0980": [38, 63, 64, 124, 205, 302, 396, 415, 498],  # npm
    "deny HDR-1250": [10, 293],  # tsc, but not through the team's scripts
    "deny HDR-1490": COMMITS,  # None has a conventional subject.
    "deny HDR-1491": [332, 348, 366],  # Long subjects
    "deny HDR-2100": [90, 103, 225, 276, 308, 332, 348, 366],  # Staging everything
    "deny HDR-2120": [390],  # A stash
    "deny HDR-2140": [90, 91],  # Line 200 is the first `git status`.
    "deny HDR-901": [92, 289],  # A diff and a search of .env
    "deny HDR-903": [459],  # Moving a merged file
    "deny HDR-904": [168],  # Removing cli.ts
    "deny HDR-907": [125],  # Removing a page
    "ask HDR-1340": [320],  # A push with a lease
    "warn HDR-0690": [20, 46, 107, 173, 292, 438],  # New branches
    # cat, head, tail or `sed -n` with a file
    "warn HDR-2070": [24, 60, 65, 119, 222, 224, 282, 284, 309, 358, 383, 437, 457, 463, 481, 486],
}
"""Line numbers, by level and rule. A model read each line and found that it does break the rule."""
ON_MAIN = {key: lines for key, lines in ON_A_TOPIC_BRANCH.items() if key != "ask HDR-1340"} | {
    "deny HDR-1100": sorted([*COMMITS, 320, 328, 462])  # Also that push, and two merges
}


@pytest.mark.skipif(not SOURCE.exists(), reason="needs the shared commands")
@pytest.mark.parametrize(("branch", "expected"), [("topic", ON_A_TOPIC_BRANCH), ("main", ON_MAIN)])
def test_only_the_commands_that_break_a_rule_are_stopped(workstation, repo, branch, expected):
    for name, text in FILES.items():
        repo.write(name, text)
    hook = [{"hooks": [{"type": "command", "command": "hdr-hook claude"}]}]
    repo.write(".claude/settings.json", {"hooks": {"PreToolUse": hook, "Stop": hook}})
    for directive in (each for each in DIRECTIVES if each.id in CHOSEN):
        directive.install(repo, "warn" if directive.id in WARNING else None)
    for rule_id, check in OTHERS.items():
        repo.rule_3(rule_id, check)
    assert len(list((repo / ".hdr/decisions").iterdir())) == 30
    repo.commit()
    repo.git("remote", "add", "origin", str(repo / "nowhere"))
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("checkout", "-qB", branch)
    agent = Agent(workstation, repo)
    agent.start()
    assert not any(map(level_of, take(agent, f"write {AGENT}/main.ts: export const port = 80;\n")))
    found = {}
    for number, line in enumerate(SOURCE.read_text(encoding="utf-8").splitlines(), 1):
        for verdict in filter(level_of, take(agent, json.loads(line)["command"])):
            for rule_id in verdict.decisions or ["no rule"]:
                found.setdefault(f"{level_of(verdict)} {rule_id}", []).append(number)
    assert found == expected
    assert agent.stop().decisions == ["HDR-1060"]
