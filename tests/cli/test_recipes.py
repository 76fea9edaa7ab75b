"""The examples in docs/recipes.md and docs/rules.md, run as printed."""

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
PROJECT = {
    "LICENSE": "Free to use.\n",
    "gen/orders_pb2.py": "# Generated.\n",
    "migrations/001_init.sql": "create table orders (id int);\n",
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
    "pyproject.toml": '[project]\nversion = "1.0.0"\nrequires-python = ">=3.11"\n',
    "src/app.py": "print('orders')\n",
    "tsconfig.json": '{\n  // Shared.\n  "compilerOptions": {"target": "es2020", "strict": true},\n}\n',
    "web/index.ts": "export {};\n",
}


def blocks(text, language):
    return re.findall(rf"(?s)```{language}\n(.*?)\n```", text)


def run_as_printed(repo, script):
    done = subprocess.run(["sh", "-ec", script], cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def denial(repo, command):
    call = {"tool_name": "Bash", "tool_use_id": command, "tool_input": {"command": command}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "one", "cwd": repo.root, **call})
    done = subprocess.run(
        [BIN / "hdr-hook", "claude"], input=payload, cwd=repo.path, capture_output=True, text=True, check=True
    )
    reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
    return reply["permissionDecisionReason"] if reply.get("permissionDecision") == "deny" else None


@pytest.fixture
def project(repo):
    for name, content in PROJECT.items():
        repo.write(name, content)
    repo.hdr("init", "--harness", "claude")
    repo.commit()
    return repo


def test_there_are_ten_recipes():
    assert len(RECIPES) == 10


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.partition("\n")[0])
def test_a_recipe_denies_and_allows_what_it_says(project, recipe):
    (line,) = blocks(recipe, "sh")
    assert line.startswith("hdr add ") and "\n" not in line
    run_as_printed(project, line)
    calls = dict(re.findall(r"(?m)^- (Denied|Allowed): `(.*)`$", recipe))
    reason = denial(project, calls["Denied"])
    assert reason and "HDR-003" in reason and re.search('--why "(.*)"', line)[1] in reason
    assert denial(project, calls["Allowed"]) is None


def test_every_json_example_loads_and_every_kind_has_one(repo):
    examples = list(map(json.loads, blocks(RULES, "json")))
    for number, example in enumerate(examples, 100):
        if "kind" in example:
            repo.rule(f"HDR-{number}", example)
        else:
            repo.write(f".hdr/decisions/{number}.json", example)
    log = load_log(repo.root)
    assert (log.problems, len(log.decisions)) == ([], len(examples))
    assert sorted(example["kind"] for example in examples if "kind" in example) == list(KINDS)


def test_the_commands_add_revise_and_retire_a_rule(project):
    (script,) = blocks(RULES, "sh")
    run_as_printed(project, script)
    added, revised, retired = project.hdr_json("show", "HDR-003")["history"]
    assert (added["check"]["path"], revised["check"]["path"]) == ("migrations", "db/migrations")
    assert retired["status"] == "retired"
