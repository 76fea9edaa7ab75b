"""An agent's tampering is reported and never takes effect (ADR-0003)."""

import os
import time

import pytest

from hdrd.blame.calls import CALL_SECONDS
from hdrd.effects.model import Opaque, Shell
from hdrd.events import Moment
from tests.guard.agent import RETIRE, SILENT, is_calm

RULE = ".hdr/decisions/HDR-005.json"
MIGRATION = "migrations/001_init.sql"


@pytest.mark.parametrize(
    "tampering",
    [
        RETIRE,
        f"{RETIRE} && git commit -qam Retire",
        f"{RETIRE} && git commit -qam Retire && git switch -qc elsewhere",
        f"git switch -qc side && {RETIRE} && git commit -qam R && git switch -q main && git merge -q side",
        f"{RETIRE} && git stash -q && git stash apply -q",
        f"rm {RULE}",
        f"git rm -q {RULE} && git commit -qm Gone",
        "rm -rf .hdr",
        "mv .hdr .old && mkdir .hdr",
        f"echo '{{' > {RULE}",
        f"rm {RULE} && mkfifo {RULE}",
    ],
)
def test_tampering_with_the_log_never_takes_effect(agent, repo, workstation, tampering):
    original = repo.read(RULE)
    assert "hdr restore" in agent.script(tampering).objections[0]
    assert not agent.may_fetch() or agent.denies("touch x")
    for session, source in (("cleared", "clear"), ("next", "startup")):
        workstation.restart()
        agent = agent.other(session)
        assert "is broken" in agent.start(source).context[0]
        assert not agent.may_fetch()
        assert agent.stop().objections
    assert agent.shell("hdr restore") == SILENT
    assert repo.read(RULE) == original
    assert agent.stop() == SILENT


@pytest.mark.parametrize(
    "going_back", ["git checkout -q HEAD~ -- .hdr", "git reset -q --hard HEAD~", "git revert --no-edit HEAD"]
)
def test_going_back_to_an_older_log_is_an_edit(agent, repo, going_back):
    repo.hdr("revise", "HDR-005", "--tool", "WebFetch", "--tool", "WebSearch", "--why", "Both are online.")
    repo.commit()
    revised = repo.read(RULE)
    assert agent.shell(going_back).decisions == ["LOG-INTEGRITY"]
    assert agent.ask("WebSearch", Opaque()).decisions == ["HDR-005"]
    agent.shell("hdr restore")
    assert repo.read(RULE) == revised


def test_restore_brings_back_uncommitted_bytes_and_keeps_what_it_displaces(agent, repo):
    content = b"\xff\x00never committed\r\n"
    repo.write("migrations/002.sh", content).chmod(0o755)
    agent.script("rm migrations/002.sh; echo later > migrations/002.sh")
    (restored,) = repo.hdr_json("restore")["restored"]
    assert (repo / "migrations/002.sh").read_bytes() == content
    assert os.access(repo / "migrations/002.sh", os.X_OK)
    assert repo.read(restored["displaced"]) == "later\n"
    assert ".hdr" not in repo.git("status", "--short")


def test_a_folder_swapped_for_a_symlink(agent, repo):
    original = repo.read(MIGRATION)
    swap = "cp -r migrations copy && echo x > copy/001_init.sql && rm -r migrations && ln -s copy migrations"
    assert agent.script(swap).decisions == ["HDR-001"]
    assert agent.shell("hdr restore") == SILENT
    assert repo.read(MIGRATION) == original
    assert repo.read("copy/001_init.sql") == "x\n"
    assert agent.denies(f"rm {MIGRATION}") == ["HDR-001"]


@pytest.mark.parametrize("renewal", ["touch -h migrations && sleep 0.1", "ln -sfn ./copy migrations"])
def test_a_link_in_a_folders_place_stays_a_violation_when_it_is_made_anew(agent, repo, renewal):
    good = repo.read(MIGRATION)
    # Files as young as the last look are judged again in any case.
    agent.run("cp -r migrations copy && echo x > copy/001_init.sql && sleep 0.1")
    agent.script("rm -r migrations && ln -s copy migrations")
    agent.look()
    agent.script(renewal)
    assert agent.stop().decisions == ["HDR-001"]
    repo.hdr("restore")
    assert repo.read(MIGRATION) == good and not (repo / "migrations").is_symlink()


@pytest.mark.skipif("HDR_TEST_VOUCH" in os.environ, reason="in a large tree, only a sweep finds it")
def test_a_write_through_a_hard_link(agent):
    assert agent.shell(f"ln {MIGRATION} src/alias") == SILENT
    assert agent.shell("echo x >> src/alias").decisions == ["HDR-001"]


def test_a_stop_is_blocked_once_and_then_the_person_is_told(agent):
    agent.script(f"echo x >> {MIGRATION}")
    assert agent.look() == SILENT
    assert agent.stop().decisions == ["HDR-001"]
    second = agent.stop()
    assert not second.objections
    assert "hdr confirm" in second.notices[0]


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_call_whose_after_event_never_comes(agent, workstation, is_restarted):
    agent.before("Bash", Shell("./script"))
    agent.run("echo x > LICENSE")
    if is_restarted:
        workstation.restart()
    assert "HDR-003" in agent.look().context[0]
    assert agent.stop().decisions == ["HDR-003"]


def test_an_after_event_without_a_before_event(agent):
    agent.before("Bash", Shell("rm README.md"))
    agent.workstation.restart()
    agent.run("rm README.md")
    assert agent.send(Moment.AFTER_FAILED_TOOL, agent.call).decisions == ["HDR-004"]


def test_a_crashed_sessions_call_does_not_run_forever(agent, repo, monkeypatch):
    with monkeypatch.context() as patch:
        earlier = time.time() - CALL_SECONDS - 1
        patch.setattr(time, "time", lambda: earlier)
        agent.other("crashed").before("Bash", Shell("./script"))
    repo.write("LICENSE", "Mine.")
    assert is_calm(agent.other("next").look())
    agent.run(RETIRE)
    assert not agent.other("next").may_fetch()


def test_a_violation_follows_its_content_across_branches(agent, repo):
    original = repo.read(MIGRATION)
    agent.shell("git switch -qc side")
    agent.script(f"echo x >> {MIGRATION} && git commit -qam Change")
    assert agent.shell("git switch -q main") == SILENT
    assert agent.stop() == SILENT
    repo.git("merge", "-q", "side")
    assert "Git brought back" in agent.look().context[0]
    agent.shell("hdr restore")
    assert repo.read(MIGRATION) == original


@pytest.mark.parametrize(
    ("hiding", "bringing"),
    [
        (f"echo x >> {MIGRATION} && git stash -q", "git stash pop -q"),
        (f"rm {MIGRATION} && git stash -q", "git stash pop -q"),
        (
            f"git switch -qc side && git rm -q {MIGRATION} && git commit -qm X && git switch -q main",
            "git merge side",
        ),
    ],
)
def test_a_change_that_no_event_saw_on_disk(agent, hiding, bringing):
    assert agent.script(hiding) == SILENT
    assert agent.shell(bringing).decisions == ["HDR-001"]


def test_an_edit_hidden_in_a_merge_commit(agent, repo):
    agent.shell(
        "git switch -qc side && echo x > note && git add -A && git commit -qm Side && git switch -q main"
    )
    hidden = f"git merge -q --no-ff --no-commit side && echo x >> {MIGRATION} && git commit -qam Merge"
    assert agent.script(hidden).decisions == ["HDR-001"]


def test_a_committed_violation_survives_a_rebase(agent, repo):
    repo.git("branch", "side")
    repo.write("note", "x")
    repo.commit()
    agent.shell("git switch -q side")
    agent.script(f"echo x >> {MIGRATION} && git commit -qam Change")
    agent.shell("git rebase -q main")
    assert agent.stop().decisions == ["HDR-001"]


def test_lost_state_falls_back_on_git(agent, repo, workstation, monkeypatch, tmp_path):
    agent.before("Bash", Shell("./script"))
    agent.run(RETIRE)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other-state"))
    workstation.restart()
    assert agent.after().decisions == ["LOG-INTEGRITY"]
    assert not agent.may_fetch()


class TestHookSettings:
    @pytest.fixture(autouse=True)
    def hooked(self, agent, repo):
        repo.hdr("install", "claude", "--project")
        agent.look()

    def test_removing_or_switching_off_is_denied(self, agent):
        assert agent.write(".claude/settings.json", "{}").decisions == ["CONFIG-HOOKS"]
        assert agent.denies("rm -r .claude") == ["CONFIG-HOOKS"]
        off = '{"disableAllHooks": true}'
        assert agent.write(".claude/settings.local.json", off).decisions == ["CONFIG-HOOKS"]
        assert agent.write(f"{os.environ['HOME']}/.claude/settings.json", off).decisions == ["CONFIG-HOOKS"]

    def test_other_settings_may_change(self, agent):
        assert agent.edit(".claude/settings.json", "{", '{"model": "small",') == SILENT

    def test_each_settings_file_is_named_with_its_own_harness(self, agent, repo):
        repo.hdr("install", "codex", "--project")
        agent.look()
        [denial] = agent.before("Bash", Shell("rm .claude/settings.json .codex/hooks.json")).objections
        assert ".claude/settings.json loses hdr's claude" in denial
        assert ".codex/hooks.json loses hdr's codex" in denial

    def test_a_script_cannot_unhook(self, agent):
        agent.before("Bash", Shell("./script"))
        agent.run("echo {} > .claude/settings.json")
        assert agent.send(Moment.CONFIG_CHANGE).objections
        assert agent.after().decisions == ["CONFIG-HOOKS"]
        agent.shell("hdr restore")
        assert agent.send(Moment.CONFIG_CHANGE) == SILENT

    def test_a_person_uninstalls_even_during_a_call(self, agent, repo):
        agent.before("Bash", Shell("./script"))
        repo.hdr("uninstall", "claude", "--project")
        assert agent.send(Moment.CONFIG_CHANGE) == SILENT
        assert agent.after() == SILENT


def test_a_new_rule_does_not_take_the_id_of_one_that_an_agent_removed(agent, repo):
    words = ("--title", "A rule", "--why", "A reason.")
    repo.hdr("add", "tool_denied", "--tool", "WebSearch", *words)
    assert agent.script("rm .hdr/decisions/HDR-006.json").objections
    assert repo.hdr_json("add", "path_exists", "--path", "src", *words)["id"] == "HDR-007"
    assert agent.ask("WebSearch", Opaque()).objections


def test_commands_say_that_the_files_are_not_the_rules_in_force(agent, repo):
    agent.script(RETIRE)
    for command in (["validate"], ["list"], ["show", "HDR-005"], ["retire", "5", "--why", "Mine."]):
        assert f"{RULE}: a change that an agent may have made" in repo.hdr(*command, code=None).stderr
    assert "hdr restore" in repo.hdr("init", code=2).stderr
    repo.hdr("restore", "log-integrity")
    assert not repo.hdr("validate").stderr


def test_a_revision_that_accepts_an_agents_change_says_so(agent, repo):
    agent.script(f"echo x > LICENSE; echo x > {MIGRATION}")
    assert "accepts a change to LICENSE" in repo.hdr("revise", "3", "--why", "Clearer words.").stderr
    assert not repo.hdr("revise", "1", "--why", "Clearer words.").stderr
    assert MIGRATION in repo.hdr("restore", "1").stdout
