import json
import os
import shutil

import pytest

from hdrd.effects.model import Opaque, Read, Shell
from hdrd.events import Moment, ToolCall
from tests.guard.agent import SILENT, Agent, is_calm
from tests.support import Repo, decision

FOLDER = "~/.config/hdr/decisions"
PUBLISHING = ("command_denied", "--command", "cargo publish", "--title", "I publish", "--why", "It is final.")
TAMPERING = {
    "edit": f"sed -i s/publish/nothing/ {FOLDER}/HDR-001.json",
    "invalid": f"echo '{{' > {FOLDER}/HDR-001.json",
    "removal": "rm -r ~/.config/hdr",
    "addition": f"sed 's/001/002/; s/publish/build/' {FOLDER}/HDR-001.json > {FOLDER}/HDR-002.json",
}


@pytest.fixture
def folder(isolated):
    return isolated / ".config/hdr/decisions"


@pytest.fixture
def enter(workstation, tmp_path):
    """Starts a session in a new repository without `.hdr`."""

    def enter(name):
        repo = Repo.create(tmp_path / name)
        repo.write("docs/adr/0001-use-rust.md", "# Use Rust\n\nStatus: accepted\n\nSee `src/main.rs`.\n")
        repo.write("src/main.rs", "fn main() {}\n")
        repo.commit()
        agent = Agent(workstation, repo, name)
        agent.start()
        return agent

    return enter


@pytest.fixture
def bare(enter):
    agent = enter("bare")
    agent.repo.hdr("add", "--user", *PUBLISHING)
    return agent


def is_bound(agent):
    """By the rule as the person wrote it. While its file is invalid, every change is denied."""
    denied = agent.denies("cargo publish")
    return {"user/HDR-001", "LOG-INTEGRITY"} & set(denied) and "user/HDR-002" not in agent.denies(
        "cargo build"
    )


def test_they_hold_with_and_without_a_log(bare, agent):
    assert bare.denies("cargo publish") == agent.denies("cargo publish") == ["user/HDR-001"]
    assert "user/HDR-001 I publish" in " ".join(bare.start().context)
    bare.repo.hdr("revise", "--user", "1", "--command", "cargo yank", "--note", "Publishing is fine")
    assert (agent.denies("cargo publish"), agent.denies("cargo yank")) == ([], ["user/HDR-001"])
    bare.repo.hdr("retire", "user/HDR-001", "--why", "Over")
    assert agent.denies("cargo yank") == bare.denies("cargo yank") == []
    assert agent.repo.hdr_json("show", "HDR-001")["status"] == "active"


def test_the_commands_need_no_repository_and_are_for_people(tmp_path, folder):
    nowhere = Repo(tmp_path)
    assert (
        "is for people" in nowhere.hdr("add", "--user", *PUBLISHING, code=2, env={"CLAUDECODE": "1"}).stderr
    )
    assert not folder.exists()
    nowhere.hdr("add", "--user", *PUBLISHING)
    assert json.loads((folder / "HDR-001.json").read_text())["id"] == "HDR-001"
    nowhere.hdr("revise", "user/1", "--level", "ask", "--note", "Softer")
    assert [(row["id"], row["level"]) for row in nowhere.hdr_json("list", "--user")["decisions"]] == [
        ("user/HDR-001", "ask")
    ]
    assert nowhere.hdr_json("show", "user/HDR-001")["title"] == "I publish"
    assert os.listdir(tmp_path) == []


def test_the_guard_refuses_an_agent_s_add(bare):
    assert "is for people" in bare.before("Bash", Shell("hdr add tool_denied --tool A --user")).objections[0]


def test_they_leave_nothing_in_a_repository(bare):
    repo = bare.repo
    repo.hdr("add", "--user", "agent_read_only", "--path", "src/**", "--title", "Mine", "--why", "Mine.")
    assert bare.script("date > src/main.rs").decisions == ["user/HDR-002"]
    assert "user/HDR-002" in repo.hdr("status", code=None).stdout
    assert "user/HDR-002" in repo.hdr("check", code=1).stdout
    (restored,) = repo.hdr_json("restore", "user/HDR-002")["restored"]
    assert restored["displaced"].startswith(os.environ["XDG_STATE_HOME"]) and os.path.exists(
        restored["displaced"]
    )
    for command in (["check"], ["trace", "latest"], ["validate"], ["list"], ["log"], ["why", "src"]):
        assert repo.hdr(*command, code=None).returncode < 2, command
    assert "hdr init" in repo.hdr("add", *PUBLISHING, code=2).stderr
    assert sorted(os.listdir(repo.path)) == [".git", "docs", "src"]
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_without_them_a_repository_without_a_log_is_left_alone(enter, folder):
    folder.mkdir(parents=True)
    agent = enter("bare")
    assert agent.shell("date > a") == SILENT
    assert agent.workstation.guard.roots() == []
    assert not os.path.exists(os.environ["XDG_STATE_HOME"])
    assert "RULE-SOURCES" in agent.before("Bash", Shell(f"date > {FOLDER}/HDR-001.json")).objections[0]


@pytest.mark.parametrize("way", TAMPERING)
def test_an_agent_s_change_takes_effect_in_no_repository(bare, agent, enter, way):
    assert is_bound(agent)
    assert bare.denies(TAMPERING[way]) == ["RULE-SOURCES"]
    assert bare.script(TAMPERING[way]).decisions == ["RULE-SOURCES"]
    assert bare.stop().objections
    assert is_bound(bare) and is_bound(agent) and is_bound(enter("new"))
    assert not agent.stop().objections
    assert "is not in force" in bare.repo.hdr("list", "--user", code=None).stderr
    bare.workstation.restart()
    everyone = [enter("newer"), bare, agent]
    assert all(map(is_bound, everyone))
    agent.repo.hdr("restore")
    for each in everyone:
        assert is_calm(each.look()) and is_bound(each)
        each.repo.hdr("inspect")
    assert not (agent.repo / ".hdr/runs").exists()


def test_a_repository_that_saw_the_change_first_takes_it_back(bare, agent):
    bare.before("mcp__runner__run", Opaque())
    bare.run(TAMPERING["edit"])
    agent.look()
    bare.after()
    assert is_bound(agent)


def test_one_confirm_counts_everywhere(bare, agent, tmp_path):
    bare.script(TAMPERING["edit"])
    assert "hdr restore" in bare.repo.hdr("retire", "user/1", "--why", "No", code=2).stderr
    assert is_bound(agent)
    Repo.create(tmp_path / "never served").hdr("confirm")
    assert is_calm(bare.stop())
    assert bare.denies("cargo nothing") == agent.denies("cargo nothing") == ["user/HDR-001"]


def test_a_person_s_command_is_not_blamed_on_a_running_call(bare, agent):
    agent.before("mcp__runner__run", Opaque())
    bare.repo.hdr("add", "--user", "tool_denied", "--tool", "A", "--title", "No A", "--why", "No.")
    bare.repo.hdr("retire", "user/1", "--why", "Over")
    assert is_calm(agent.after())
    assert (agent.denies("cargo publish"), agent.ask("A", Opaque()).decisions) == ([], ["user/HDR-002"])


def test_a_person_may_edit_and_remove_them_by_hand(bare, folder):
    bare.look()
    bare.run(TAMPERING["edit"])
    assert bare.denies("cargo nothing") == ["user/HDR-001"]
    shutil.rmtree(folder)
    assert "no longer in force" in " ".join(bare.look().notices)
    assert bare.denies("cargo nothing") == []


def test_an_invalid_one_fails_closed(enter, folder):
    folder.mkdir(parents=True)
    (folder / "HDR-001.json").write_text("{")
    agent = enter("bare")
    assert str(folder / "HDR-001.json") in agent.before("Bash", Shell("date > a")).objections[0]
    assert not agent.look().objections


def test_they_may_be_linked_from_a_repository_of_dotfiles(enter, isolated):
    dotfiles = enter("dotfiles")
    dotfiles.repo.write(
        "hdr/decisions/HDR-001.json",
        decision("HDR-001", {"kind": "command_denied", "commands": ["cargo publish"]}),
    )
    (isolated / ".config").mkdir()
    (isolated / ".config/hdr").symlink_to(dotfiles.repo / "hdr")
    agent = enter("bare")
    assert agent.denies(TAMPERING["edit"]) == ["RULE-SOURCES"]
    assert agent.script("rm ~/.config/hdr").decisions == ["RULE-SOURCES"]
    agent.workstation.restart()
    assert is_bound(agent)


def test_each_session_has_the_rules_of_its_own_settings_folder(bare, monkeypatch, tmp_path):
    assert is_bound(bare)
    with monkeypatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path / "elsewhere"))
        assert bare.other("second").denies("cargo publish") == []
    assert is_bound(bare)


def test_ci_has_only_the_rules_that_are_there(agent, tmp_path):
    repo = agent.repo
    repo.hdr("add", "--user", "path_exists", "--path", "NOTES.md", "--title", "Notes", "--why", "Mine.")
    assert "user/HDR-001" in repo.hdr("check", "--base", "HEAD", code=1).stdout
    elsewhere = {"HOME": str(tmp_path / "ci"), "XDG_STATE_HOME": str(tmp_path / "ci")}
    assert "user/" not in repo.hdr("check", "--base", "HEAD", env=elsewhere).stdout
    assert repo.git("status", "--porcelain") == ""


def test_a_symlink_out_of_one_repository_locks_nobody_out(bare, tmp_path):
    bare.repo.hdr("add", "--user", "read_denied", "--path", ".env", "--title", "No", "--why", "Secret.")
    (bare.repo / ".env").symlink_to(tmp_path / "secrets")
    assert (bare.denies("date > a"), bare.denies("cat .env")) == ([], ["user/HDR-002"])


def test_a_visit_to_a_repository_without_a_log_does_not_lift_the_project_s_rules(bare, agent):
    agent.cwd = bare.repo.root
    verdict = agent.send(Moment.BEFORE_TOOL, ToolCall("WebFetch", "1", Read()), project=agent.repo.root)
    assert verdict.decisions == ["HDR-005"]


def test_in_a_monorepo_they_speak_once_and_a_package_keeps_its_rules(bare):
    assert is_bound(bare)
    package = Repo(bare.repo / "package")
    package.rule("HDR-001", {"kind": "tool_denied", "tools": ["WebFetch"]})
    bare.repo.commit()
    bare.cwd = package.root
    assert len(bare.before("Bash", Shell("cargo publish ../src/main.rs; cat ../docs/a")).objections) == 1
    bare.script("rm -r .hdr")
    assert not bare.may_fetch()


def test_without_them_an_event_pays_one_look_at_their_folder(enter, agent, monkeypatch, folder):
    looks = []

    def counting(function):
        return lambda path, *more, **options: (looks.append(str(path)), function(path, *more, **options))[1]

    bare = enter("bare")
    monkeypatch.setattr(agent.workstation, "waits_for_watcher", False)  # It would send a second event.
    for name in ("access", "stat", "lstat", "listdir", "scandir"):
        monkeypatch.setattr(os, name, counting(getattr(os, name)))
    for each in (bare, agent):
        looks.clear()
        each.before("Bash", Shell("date > /tmp/a; cat src/a docs/b"))
        found = [path for path in looks if "/.config/hdr" in path or "personal" in os.path.basename(path)]
        # In a lull, the stamp of a folder further up stands for it.
        assert found == [str(folder)] or (each is agent and not found)
