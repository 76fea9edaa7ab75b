import json

import pytest

from tests.cli.test_install import files
from tests.support import Repo


def check_of(repo, decision_id):
    return json.loads(repo.read(f".hdr/decisions/{decision_id}.json"))["history"][0]["check"]


def test_a_new_repository_passes_its_own_rules(repo):
    repo.hdr("init")
    assert check_of(repo, "HDR-001") == {"kind": "append_only", "path": ".hdr/decisions"}
    assert check_of(repo, "HDR-002") == {
        "kind": "hdr_hooks",
        "harnesses": ["claude", "codex"],
        "events": ["SessionStart", "PreToolUse", "PostToolUse", "Stop"],
    }
    assert repo.read(".hdr/.gitignore") == "runs/\n"
    assert {finding["status"] for finding in repo.hdr_json("check")["findings"]} == {"PASS"}


def test_a_second_run_keeps_the_chosen_harnesses_and_options(repo):
    repo.hdr("init", "--harness", "pi", "--harness", "claude", "--harness", "pi", "--optional")
    assert check_of(repo, "HDR-002")["harnesses"] == ["pi", "claude"]
    before = files(repo.path)
    repo.hdr("init")
    assert files(repo.path) == before


def test_existing_decisions_are_kept_and_the_starters_take_free_ids(repo):
    before = files(repo.stock() / ".hdr")
    repo.hdr("init")
    assert files(repo / ".hdr").items() > before.items()
    assert check_of(repo, "HDR-007")["kind"] == "hdr_hooks"


def test_a_later_harness_is_registered_and_named_as_unguarded(repo):
    repo.hdr("init")
    done = repo.hdr("init", "--harness", "opencode")
    assert (repo / ".opencode/plugins/hdr.ts").exists() and "hdr revise" in done.stderr


def test_one_bad_settings_file_stops_everything(repo):
    repo.write(".codex/hooks.json", "{")
    assert "hooks.json" in repo.hdr("init", code=2).stderr
    assert not (repo / ".hdr").exists() and not (repo / ".claude").exists()


@pytest.mark.parametrize(
    ("settings", "repair"),
    [
        ({}, "Run `hdr install claude --project`."),
        ({"disableAllHooks": True}, "Switch hooks on in .claude/settings.json."),
        ({"hooks": {"PreToolUse": [1]}}, "Correct that file, then run `hdr install claude --project`."),
    ],
)
def test_the_hooks_rule_names_the_repair_that_works(repo, settings, repair):
    repo.hdr("init")
    repo.write(".claude/settings.json", settings)
    assert repo.hdr_json("check", code=None)["findings"][1]["repair"] == repair


def test_it_sets_up_the_harnesses_that_the_repository_shows_signs_of(repo):
    repo.write("opencode.json", {})
    repo.write(".pi/settings.json", {})
    repo.write("GEMINI.md", "")
    repo.write(".github/hooks/pre-commit", "")
    repo.hdr("init")
    assert sorted(check_of(repo, "HDR-002")["harnesses"]) == ["claude", "codex", "gemini", "opencode", "pi"]


def test_it_ends_with_the_packs_that_fit_and_the_skill(repo):
    repo.write("uv.lock", "")
    done = repo.hdr("init")
    *_, packs, skill = done.stdout.splitlines()
    assert "git-safety, uv." in packs and "hdr-adopt" in skill
    assert (repo / ".claude/skills/hdr-adopt/SKILL.md").exists() and not done.stderr


def test_above_other_repositories_it_says_that_it_binds_none(tmp_path):
    for name in ("api", "clients/web", "clients/web/inner", ".cache/tool", "node_modules/left"):
        Repo.create(tmp_path / name)
    said = Repo(tmp_path).hdr("init").stderr
    assert "bind none of the repositories below this folder (api, clients/web)" in said


def test_in_a_home_folder_it_says_that_it_binds_none(isolated):
    said = Repo(isolated).hdr("init").stderr
    assert "home folder" in said and "bind none" in said and "hdr add --user" in said
