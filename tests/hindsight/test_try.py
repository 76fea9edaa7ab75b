"""The command: which rules, which transcripts, and what it says of those that it cannot read."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdrd.checks import KINDS
from hdrd.decisions.model import Rule
from hdrd.harnesses.codex_scripts import read_script
from hdrd.hindsight.trial import try_rules
from tests.hindsight.past import claude_call, claude_session, codex_call, codex_session, write_lines
from tests.support import BIN, Repo

RULE = ("command_denied", "--command", "git stash")


def stash(cwd, **options):
    return claude_call(cwd, "Bash", {"command": "git stash"}, **options)


def stopped(repo, *arguments, **options):
    return repo.hdr_json("try", *(arguments or RULE), **options)["rules"][0]["calls"]["count"]


def test_the_report_has_counts_dates_and_examples(repo):
    days = [f"2024-03-0{day}T12:00:00Z" for day in (2, 1, 3)]
    claude_session(repo.root, [stash(repo.root, time=day) for day in days])
    assert repo.hdr("try", *RULE, "--level", "ask", "--show", "1", env={"TZ": "UTC"}).stdout.splitlines() == [
        "Read 3 calls (2024-03-01 to 2024-03-03) from 1 Claude Code transcript, and 0 commits.",
        "",
        "New rule  agents do not run `git stash`",
        "  Would have asked about 3 calls (2024-03-01 to 2024-03-03)",
        "    2024-03-03  git stash  (`git stash` is run)",
        "    and 2 more; --show 3 lists all",
    ]


def test_all_rules_one_rule_and_a_revision(repo):
    repo.stock()
    repo.rule("HDR-006", {"kind": "command_denied", "commands": ["git stash"]})
    repo.rule_3(
        "HDR-007", {"kind": "command_required", "commands": ["make"], "after": ["**"], "before": "stop"}
    )
    claude_session(repo.root, [stash(repo.root), claude_call(repo.root, "WebFetch", {})])
    rules = repo.hdr_json("try")["rules"]
    assert [each["id"] for each in rules if each["calls"]["count"]] == ["HDR-005", "HDR-006"]
    assert [each["id"] for each in rules if each["never_judged"]] == ["HDR-007"]
    assert stopped(repo, "6") == 1
    assert stopped(repo, "HDR-006", "--command", "git stash drop") == 0
    assert "no decision HDR-099" in repo.hdr("try", "HDR-099", code=2).stderr
    assert "can never match" in repo.hdr("try", *RULE[:2], "Bash(git stash:*)", code=2).stderr


def test_a_pack_before_and_after_it_is_added(repo):
    claude_session(repo.root, [claude_call(repo.root, "Bash", {"command": "git push -f"})])
    assert stopped(repo, "git-safety") == 1
    repo.stock().hdr("pack", "add", "git-safety", "--name", "team2")
    rules = repo.hdr_json("try", "team2")["rules"]
    assert {each["id"].partition("/")[0] for each in rules} == {"team2"} and rules[0]["calls"]["count"] == 1


def test_the_arguments_for_a_personal_rule(repo):
    claude_session(repo.root, [stash(repo.root)])
    assert stopped(repo, *RULE, "--user") == 1
    repo.stock().hdr("add", *RULE, "--user", "--title", "Mine", "--why", "Mine.")
    assert stopped(repo, "--user") == stopped(repo, "1", "--user") == 1


def test_the_help_explains_the_named_kind(repo):
    said = repo.hdr("try", "tool_denied", "--help").stdout
    assert "--tool" in said and "--path" not in said
    assert "Kinds:" in repo.hdr("try", "HDR-001", "--help").stdout


def test_commits_to_a_harness_s_settings_are_judged(repo):
    repo.hdr("init")
    repo.commit()
    repo.write(".claude/settings.json", "{}")
    repo.commit()
    (found,) = repo.hdr_json("try", "HDR-002")["rules"]
    assert found["commits"]["count"] == 1 and "git does not have" not in json.dumps(found)


def test_nothing_is_run_or_stored(repo, isolated):
    repo.stock()
    claude_session(repo.root, [claude_call(repo.root, "Bash", {"command": "touch ran $(touch also)"})])
    before = {path: path.stat().st_mtime_ns for top in (repo.path, isolated) for path in top.rglob("*")}
    assert repo.hdr_json("try")["calls"]["count"] == 1
    assert {
        path: path.stat().st_mtime_ns for top in (repo.path, isolated) for path in top.rglob("*")
    } == before


def test_only_this_repository_s_sessions_count_and_each_call_once(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", str(other := tmp_path / "linked"))
    clone = Repo.create(repo / "vendor/clone")
    ours = [repo.root, f"{repo.root}/gone/since", other]
    for at, start in enumerate([*ours, f"{repo.root}-2", clone.root]):
        claude_session(start, [stash(start)])
        codex_session(start, [codex_call("exec_command", {"cmd": "git stash"})], name=f"rollout-{at}")
    call = stash(repo.root)
    for name in ("first", "fork", "first/subagents/agent-1"):
        claude_session(repo.root, [call], name)
    assert stopped(repo) == 2 * len(ours) + 1


def test_moved_folders_and_named_transcripts(repo, tmp_path):
    path = claude_session(repo.root, [stash(repo.root)], folder=tmp_path / "a")
    codex_session(repo.root, [codex_call("exec_command", {"cmd": "git stash"})], folder=tmp_path / "b")
    assert "No session of this repository was found" in repo.hdr("try", *RULE).stdout
    assert stopped(repo, env={"CLAUDE_CONFIG_DIR": f"{tmp_path}/a", "CODEX_HOME": f"{tmp_path}/b"}) == 2
    assert stopped(repo, *RULE, "--transcript", path) == 1
    assert stopped(repo, *RULE, "--transcript", tmp_path) == 2


def test_a_transcript_from_another_machine(repo, tmp_path):
    call = claude_call("/Users/someone/repo/src", "Read", {"file_path": "/Users/someone/repo/.env"})
    path = write_lines(tmp_path / "theirs.jsonl", call)
    assert stopped(repo, "read_denied", "--path", ".env", "--transcript", path) == 1


def test_damage_is_named_and_the_rest_is_read(repo):
    path = claude_session(repo.root, [])
    lines = [json.dumps(stash(repo.root)[0]).encode() for _ in range(5)]
    lines[1] = lines[1].replace(b"git stash", rb"git stash -m \ud83d")
    lines[2] = lines[2].replace(b"git stash", b"git stash -m \xff")
    deep = b'{"tool_use": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    path.write_bytes(
        b"\xef\xbb\xbf" + b"\r\n".join([*lines[:3], b"\0\0", deep, b"", lines[3], lines[4][:90]])
    )
    path.with_name("noise.jsonl").write_bytes(bytes(range(256)))
    path.with_name("empty.jsonl").touch()
    os.mkfifo(path.with_name("pipe.jsonl"))
    result = repo.hdr_json("try", *RULE)
    assert result["rules"][0]["calls"]["count"] == 4
    causes = {Path(each["source"]).stem: each["cause"] for each in result["unread"]}
    assert causes.keys() == {"noise", "pipe", "session"}
    assert causes["session"] == "3 damaged lines, from line 4; the rest was read"
    for name in ("noise", "empty", "missing"):
        assert (
            f"{name}.jsonl: " in repo.hdr("try", *RULE, "--transcript", path.with_stem(name), code=2).stderr
        )


def test_a_script_whose_calls_are_unknown_is_named(repo):
    codex_session(repo.root, [codex_call("exec", "await tools.exec_command({cmd: load('x')})")])
    assert "1 call (2024-03-0" in (output := repo.hdr("try", *RULE).stdout) and "a script computes" in output


def test_progress_shows_on_a_terminal_only(repo):
    claude_session(repo.root, [stash(repo.root)])
    ours, theirs = pty.openpty()
    subprocess.run(
        [BIN / "hdr", "try", *RULE], cwd=repo.path, stdout=subprocess.DEVNULL, stderr=theirs, check=True
    )
    assert b"Reading transcripts: 0%" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert repo.hdr("try", *RULE).stderr == ""


@pytest.mark.parametrize("odd", [None, 7, "", "a\0b", "/", "0001-01-01", [], [None], {}, {"a": []}], ids=repr)
def test_any_field_may_hold_any_value(repo, odd):
    def spoiled(value):
        yield odd
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for inner in spoiled(value[key]):
                copy = value.copy()
                copy[key] = inner
                yield copy

    edit = {"file_path": "a", "old_string": "a", "new_string": "b"}
    calls = [*stash(repo.root), *claude_call(repo.root, "Edit", edit, result={"originalFile": "a"})]
    claude_session(repo.root, [stash(repo.root), *([it] for each in calls for it in spoiled(each)), calls])
    change = {"type": "FileChange", "id": "exec-1", "changes": {"a": {"type": "add", "content": "b"}}}
    command = {"type": "CommandExecution", "id": "exec-2", "command": ["ls"], "cwd": "file:///"}
    payloads = [codex_call("exec", "tools.x()"), codex_call("shell", {"command": ["ls"], "workdir": odd})]
    payloads += [{"type": "item_completed", "item": item} for item in (change, command)]
    codex_session(repo.root, [it for each in payloads for it in spoiled(each)])
    checks = [KINDS["command_denied"](("git stash",)), KINDS["text_absent"](("**",), "b")]
    rules = [Rule(str(at), "", "", check, "") for at, check in enumerate(checks)]
    findings = try_rules(repo.root, rules, [], 0, 1, lambda *_: None)
    assert findings.by_rule["0"].calls.count >= 2 and len(findings.transcripts) == 2


@given(st.lists(st.sampled_from([*'.x(){}[],:=;1"`\\', "tools", "const", "'a'", "${", "/*"]), max_size=20))
def test_a_script_s_call_is_read_whatever_follows(words):
    assert read_script("tools.first('a');" + " ".join(words)).calls[0] == ("first", "a")
