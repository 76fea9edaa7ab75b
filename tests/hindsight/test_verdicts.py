"""What a rule would have done to one past call or commit: stopped it, passed it, or no telling."""

import pytest

from hdrd.decisions.log import load_log
from hdrd.hindsight.trial import try_rules
from tests.hindsight.past import claude_call, claude_session, codex_call, codex_session, commit_on

STASH = {"kind": "command_denied", "commands": ["git stash"], "unless": ["git stash list"]}
FINAL = {"kind": "append_only", "path": "migrations"}
MERGED = FINAL | {"final": "merged"}
GENERATED = {"kind": "agent_read_only", "paths": ["gen/**"], "written_by": ["protoc"]}
BANNED = {"kind": "text_absent", "paths": ["src/**"], "pattern": "^import requests"}
PRINTS = {"kind": "text_absent", "paths": ["src/**"], "pattern": r"print\("}
EXCUSED = PRINTS | {"unless": "noqa"}
CODE = {"kind": "code_absent", "paths": ["src/**"], "pattern": "eval($X)"}
HEADER = {"kind": "text_present", "paths": ["src/**"], "pattern": "SPDX"}
STRICT = {"kind": "json_equals", "path": "config.json", "pointer": "/mode", "expected": "strict"}
SECRET = {"kind": "read_denied", "paths": ["**/.env"]}
MAIN = {"kind": "branch_protected", "branches": ["main"]}
MESSAGE = {"kind": "git_text", "of": "commit_message", "lacks": "WIP"}
NO_LOCK = {"kind": "path_absent", "path": "**/yarn.lock"}
KEPT = {"kind": "path_exists", "path": "src"}
TOGETHER = {"kind": "changed_together", "when": ["src/**"], "then": ["CHANGES"]}


@pytest.fixture
def project(repo):
    for name in ("migrations/001.sql", "gen/api.py", "src/app.py", "src/old.py"):
        repo.write(name, f"# SPDX {name}\nimport os\n")
    repo.write("config.json", {"mode": "strict"})
    repo.write(".gitignore", "src/build\n.hdr\n")
    commit_on(repo, "2024-01-01")
    return repo


def outcome(repo, check, commits=0):
    repo.rule_3("HDR-001", check)
    log = load_log(repo.root)
    assert not log.problems
    findings = try_rules(repo.root, log.rules, [], commits, 5, lambda *_: None)
    assert not findings.unread and (findings.calls.count or findings.commits.count)
    found = findings.by_rule["HDR-001"]
    doubts = sum(tally.count for tally in found.unjudged.values())
    return " ".join(["stopped"] * (found.calls.count + found.commits.count) + ["unsure"] * doubts) or "passed"


def bash(command, **options):
    return "Bash", {"command": command}, options


def edit(path, old, new, original=None):
    result = {"originalFile": original} if original else None
    return "Edit", {"file_path": path, "old_string": old, "new_string": new}, {"result": result}


def write(path, content, **result):
    return "Write", {"file_path": path, "content": content}, {"result": result or None}


@pytest.mark.parametrize(
    ("check", "calls", "expected"),
    [
        (STASH, [bash("cd gone && git stash -u")], "stopped"),
        (STASH, [bash("git stash list; echo 'git stash'")], "passed"),
        ({"kind": "tool_denied", "tools": ["mcp__db__*"]}, [("mcp__db__drop", {}, {})], "stopped"),
        (FINAL, [bash("rm -r migrations")], "stopped"),
        (FINAL, [bash("cd migrations && echo x >> 001.sql")], "stopped"),
        (FINAL, [bash("mv migrations/001.sql migrations/1.sql")], "stopped"),
        (FINAL, [bash("cat migrations/*; ls migrations")], "passed"),
        (FINAL, [bash("sed -i s/a/b/ migrations/001.sql")], "unsure"),
        (FINAL, [bash("rm migrations/002.sql")], "unsure"),
        (FINAL, [edit("migrations/001.sql", "a", "b")], "stopped"),
        (
            FINAL,
            [write("migrations/2.sql", "a", type="create"), edit("migrations/2.sql", "a", "b")],
            "passed",
        ),
        (FINAL, [edit("migrations/2.sql", "a", "b")], "unsure"),
        (MERGED, [bash("rm migrations/001.sql")], "stopped"),
        (MERGED, [bash("rm migrations/001.sql", branch="topic")], "unsure"),
        (GENERATED, [write("gen/api.py", "x")], "stopped"),
        (GENERATED, [bash("protoc a.proto > gen/api.py")], "passed"),
        (BANNED, [edit("src/app.py", "os", "requests", "import os\n")], "stopped"),
        (BANNED, [edit("src/app.py", "import os", "import requests", "# import os\n")], "passed"),
        (BANNED, [edit("src/app.py", "import os", "import os\nimport requests")], "stopped"),
        (BANNED, [edit("src/app.py", "import os", "import requests")], "unsure"),
        (BANNED, [write("src/new.py", "import requests\n")], "stopped"),
        (BANNED, [write("src/app.py", "import requests\n")], "unsure"),
        (BANNED, [write("src/app.py", "import os\n")], "passed"),
        (BANNED, [write("src/build/x.py", "import requests\n")], "passed"),
        (PRINTS, [edit("src/app.py", "log(1)", "print(1)")], "stopped"),
        (PRINTS, [edit("src/app.py", "print(1)", "print(2)")], "passed"),
        (EXCUSED, [edit("src/app.py", "log(1)", "print(1)")], "unsure"),
        (CODE, [edit("src/app.py", "f(a)", "eval(a)", "f(a)\n")], "stopped"),
        (CODE, [edit("src/app.py", "f(a)", "eval(a)")], "unsure"),
        (CODE, [edit("src/app.py", "f(a)", "g(a)")], "passed"),
        (HEADER, [write("src/new.py", "pass\n", type="create")], "stopped"),
        (STRICT, [edit("config.json", "strict", "lax", '{"mode": "strict"}')], "stopped"),
        (STRICT, [edit("config.json", "80", "81", '{"mode": "strict", "port": 80}')], "passed"),
        (STRICT, [edit("config.json", "strict", "lax")], "unsure"),
        (
            {"kind": "file_sha256", "path": "config.json", "sha256": "0" * 64},
            [bash("rm config.json")],
            "unsure",
        ),
        (SECRET, [bash("grep KEY .env")], "stopped"),
        (SECRET, [("Read", {"file_path": "src/.env"}, {})], "stopped"),
        (SECRET, [bash("ls -la .env")], "passed"),
        (MAIN, [bash("git commit -m x")], "stopped"),
        (MAIN, [bash("git push")], "stopped"),
        (MAIN, [bash("git commit -m x", branch="topic")], "passed"),
        (MAIN, [bash("git push origin HEAD:main", branch="topic")], "stopped"),
        (MAIN, [bash("git checkout develop; git commit -m x")], "passed"),
        (MAIN, [bash("git checkout -b new; git commit -m x")], "passed"),
        (MAIN, [bash("git checkout main && git merge topic", branch="topic")], "stopped"),
        (MAIN, [bash("git commit -m x", branch="", time="2020-01-01T00:00:00Z")], "unsure"),
        (MAIN, [bash("git commit -m x", branch="")], "stopped"),  # The reflog knows.
        (MAIN, [bash("git -C /elsewhere commit -m x")], "passed"),
        (MESSAGE, [bash("git commit -m \"$(cat <<'E'\nWIP\nE\n)\"")], "stopped"),
        (NO_LOCK, [bash("touch src/yarn.lock")], "stopped"),
        (KEPT, [bash("rm -rf src")], "stopped"),
    ],
)
def test_a_past_call(project, check, calls, expected):
    claude_session(project.root, [claude_call(project.root, *call[:2], **call[2]) for call in calls])
    assert outcome(project, check) == expected


def test_files_count_as_they_were_committed_then(project):
    project.git("rm", "-q", "migrations/001.sql")
    project.write("migrations/later.sql", "new")
    commit_on(project, "2024-06-01")
    claude_session(project.root, [claude_call(project.root, "Bash", {"command": "rm migrations/0*"})])
    assert outcome(project, FINAL) == "stopped"
    claude_session(project.root, [claude_call(project.root, "Bash", {"command": "rm migrations/l*"})])
    assert "stopped" not in outcome(project, FINAL)


def patch(body):
    return codex_call("apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n")


def script(source):
    return codex_call("exec", source)


def ran(command):
    item = {"type": "CommandExecution", "id": "exec-1", "command": ["/bin/bash", "-lc", command]}
    return {"type": "item_completed", "item": item}


@pytest.mark.parametrize(
    ("check", "payloads", "expected"),
    [
        (STASH, [codex_call("shell", {"command": ["bash", "-lc", "git stash"]})], "stopped"),
        (FINAL, [codex_call("exec_command", {"cmd": "rm 001.sql", "workdir": "migrations"})], "stopped"),
        ({"kind": "tool_denied", "tools": ["Bash"]}, [codex_call("exec_command", {"cmd": "ls"})], "stopped"),
        (BANNED, [patch("*** Update File: src/app.py\n@@\n-import os\n+import requests")], "stopped"),
        (BANNED, [patch("*** Update File: src/app.py\n@@\n import requests\n+import os")], "passed"),
        (FINAL, [patch("*** Delete File: migrations/001.sql")], "stopped"),
        (FINAL, [patch("*** Add File: migrations/002.sql\n+x")], "passed"),
        (STASH, [script("await tools.exec_command({cmd: 'git stash', tty: false,})")], "stopped"),
        (STASH, [script("const cmd = `git\\x20stash`;\nawait tools.exec_command({ cmd })")], "stopped"),
        (STASH, [script("tools.exec_command({cmd: 'git stash'})"), ran("git stash")], "stopped"),
        (STASH, [script("tools.exec_command({cmd: `git ${x}`})"), ran("git stash")], "stopped"),
        (STASH, [script("tools.exec_command({cmd: 'git stash' + ' list'})")], "passed"),
        (STASH, [script("if (dirty) await tools.exec_command({cmd: 'git stash'})")], "passed"),
        (STASH, [script("// tools.exec_command({cmd: 'git stash'})\ntools.update_plan({})")], "passed"),
    ],
)
def test_a_past_call_of_codex(project, check, payloads, expected):
    codex_session(project.root, payloads)
    assert outcome(project, check) == expected


@pytest.mark.parametrize(
    ("check", "files", "expected"),
    [
        (FINAL, {"migrations/001.sql": "x"}, "stopped"),
        (FINAL, {"migrations/002.sql": "x"}, "passed"),
        (BANNED, {"src/a b\n.py": "import requests\n"}, "stopped"),
        (CODE, {"src/app.py": "eval(a)\n"}, "stopped"),
        (HEADER, {"src/app.py": "pass\n"}, "stopped"),
        (STRICT, {"config.json": {"mode": "lax"}}, "stopped"),
        (STRICT, {"config.json": {"mode": "strict", "port": 1}}, "passed"),
        (GENERATED, {"gen/api.py": "x"}, "unsure"),
        (KEPT, {"src/app.py": None}, "passed"),
        (KEPT, {"src/app.py": None, "src/old.py": None}, "stopped"),
        (NO_LOCK, {"web/yarn.lock": ""}, "stopped"),
        (MESSAGE, {"a": ""}, "stopped"),
        (TOGETHER, {"src/app.py": ""}, "unsure"),
    ],
)
def test_a_past_commit(project, check, files, expected):
    for name, content in files.items():
        (project / name).unlink() if content is None else project.write(name, content)
    commit_on(project, "2024-02-01", "WIP\n\n:100644 @ looks like git's output")
    assert outcome(project, check, commits=1) == expected


def test_a_moved_file_keeps_its_old_matches_and_a_merge_counts_as_a_branch(project):
    project.git("switch", "-qc", "topic")
    project.write("src/new.py", "import requests\n" + "pass\n" * 20)
    commit_on(project, "2024-02-01")
    project.git("mv", "src/new.py", "src/newer.py")
    commit_on(project, "2024-02-02")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    assert outcome(project, BANNED, commits=100) == "stopped"
    assert outcome(project, TOGETHER, commits=1) == "stopped"


@pytest.mark.parametrize(
    "command",
    [
        "git commit -F src/app.py",
        "git commit -F - < src/app.py",
        "gh pr create --body-file /etc/hostname",
        "bash src/app.py; source src/old.py; git apply src/app.py; xargs cat < src/app.py",
        "echo $(cat .git/HEAD) > /dev/null; git stash pop; git clean -fd; grep -rf src/app.py .",
    ],
)
def test_content_that_is_unknown_breaks_no_rule_on_calls(project, command):
    claude_session(project.root, [claude_call(project.root, "Bash", {"command": command}, branch="topic")])
    assert {outcome(project, check) for check in (MESSAGE, SECRET, MAIN)} == {"passed"}


def test_settings_that_depend_on_the_person_s_own_are_in_doubt(project):
    project.hdr("install", "claude", "--project")
    commit_on(project, "2024-02-01")
    claude_session(project.root, [claude_call(project.root, "Bash", {"command": "rm -r .claude"})])
    assert outcome(project, {"kind": "hdr_hooks", "harnesses": ["claude"], "events": ["Stop"]}) == "unsure"
