"""The examples in docs/recipes.md, docs/rules.md and the pages about the kinds, run as printed."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from hdrd.checks import KINDS
from hdrd.decisions.log import load_log
from tests.support import BIN

DOCS = Path(__file__).resolve().parents[2] / "docs"
RECIPES = re.split(r"(?m)^## ", (DOCS / "recipes.md").read_text())[1:]
RULES = (DOCS / "rules.md").read_text()
KIND_LINKS = re.findall(r"(?m)^\| \[`(\w+)`\]\(([\w-]+\.md)#([\w-]+)\)", RULES)
PROJECT = {
    ".env": "KEY=1\n",
    ".env.example": "KEY=\n",
    "README.md": "# Orders\n",
    "LICENSE": "Free to use.\n",
    "gen/orders_pb2.py": "# Generated.\n",
    "migrations/001_init.sql": "create table orders (id int);\n",
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
    "pyproject.toml": '[project]\nversion = "1.0.0"\nrequires-python = ">=3.11"\n',
    "src/app.py": "# SPDX-License-Identifier: MIT\nprint('orders')\n",
    "web/index.ts": "export {};\n",
}


def blocks(text, language):
    return re.findall(rf"(?s)```{language}\n(.*?)\n```", text)


def run_as_printed(repo, script):
    done = subprocess.run(["sh", "-ec", script], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stderr.splitlines() if "first file of schema 3" not in line] == []


def verdict(repo, command):
    """The recipes' word for what Claude Code is answered, and what it is told."""
    call = {"tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command}}
    session = {"session_id": "one", "cwd": repo.root, "permission_mode": "default"}
    payload = json.dumps({"hook_event_name": "PreToolUse", **session, **call})
    done = subprocess.run(
        [BIN / "hdr-hook", "claude"], input=payload, cwd=repo.path, capture_output=True, text=True, check=True
    )
    reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
    if "permissionDecision" in reply:
        return {"deny": "Denied", "ask": "Asked"}[reply["permissionDecision"]], reply[
            "permissionDecisionReason"
        ]
    return ("Warned", reply["additionalContext"]) if "additionalContext" in reply else ("Allowed", "")


@pytest.fixture
def project(repo):
    for name, content in PROJECT.items():
        repo.write(name, content)
    repo.hdr("init", "--harness", "claude")
    repo.commit()
    repo.git("switch", "-qc", "topic")
    repo.write("migrations/002_note.sql", "alter table orders add note text;\n")
    repo.commit()
    return repo


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.partition("\n")[0])
def test_a_recipe_does_what_it_says(project, recipe):
    (line,) = blocks(recipe, "sh")
    assert line.startswith("hdr add ") and "\n" not in line
    run_as_printed(project, line)
    calls = re.findall(r"(?m)^- (\w+): `(.*)`$", recipe)
    assert len({said for said, _ in calls}) == 2
    for said, command in calls:
        found, text = verdict(project, command)
        assert found == said, command
        if said != "Allowed":
            assert all(part in text for part in ["HDR-003", *re.findall('--(?:why|instead) "(.*?)"', line)])


def test_the_table_of_kinds_links_each_to_its_section():
    assert sorted(kind for kind, _, _ in KIND_LINKS) == list(KINDS)
    for _, page, anchor in KIND_LINKS:
        headings = re.findall(r"(?m)^#+ (.*)", (DOCS / page).read_text())
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_json_example_loads_and_every_kind_has_one(repo):
    pages = sorted({"rules.md", *(page for _, page, _ in KIND_LINKS)})
    examples = [json.loads(each) for page in pages for each in blocks((DOCS / page).read_text(), "json")]
    for number, example in enumerate(examples, 100):
        if "kind" in example:
            repo.rule_3(f"HDR-{number}", example)
        else:
            repo.write(f".hdr/decisions/{number}.json", example)
    log = load_log(repo.root)
    assert (log.problems, len(log.decisions)) == ([], len(examples))
    assert {example["kind"] for example in examples if "kind" in example} == set(KINDS)
    assert repo.hdr_json("validate")["warnings"] == []


def test_the_commands_on_the_entry_page_run(project):
    run_as_printed(project, "\n".join(blocks(RULES, "sh")))
    added, revised, retired = project.hdr_json("show", "HDR-003")["history"]
    assert (added["check"]["path"], revised["check"]["path"]) == ("migrations", "db/migrations")
    assert (revised["rationale"], retired["status"]) == (added["rationale"], "retired")
