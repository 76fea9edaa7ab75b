"""`hdr status`, `list` and `why` say the same through typer, without it, and in the daemon."""

import inspect
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
import typer

from hdrd.cli import plain
from hdrd.cli.commands import PLAIN
from hdrd.cli.main import app
from hdrd.daemon.queries import MAX_FILES, MAX_VOUCHED_FILES
from hdrd.decisions import parse
from hdrd.guard.work_tree import WorkTree
from hdrd.store.folders import tree_folder
from hdrd.workspace import barrier
from hdrd.workspace.tracker import Tracker
from tests.daemon.support import after, allowed, ask, before, forbidden, stand_in_daemon
from tests.support import BIN, Repo

HEAVY = {"typer", "pydantic", "rich", "anyio", "watchfiles", "yaml", "jinja2", "docutils", "ast_grep_py"}
THROUGH_TYPER = """
import sys
from hdrd.cli import main
main.split_plain = lambda words: None
sys.argv = sys.argv[1:]
main.main()
"""


class Run(NamedTuple):
    said: tuple[int, str, str]
    imported: set[str]

    @property
    def was_served(self):
        return "msgspec" not in self.imported


def run(folder, line, *, start=(), env=None):
    command = [sys.executable, "-X", "importtime", *start, BIN / "hdr", *line.split()]
    done = subprocess.run(
        command, cwd=folder, input="", capture_output=True, text=True, env=os.environ | (env or {})
    )
    imported = set(re.findall(r"(?m)^import time:.*\| +([\w.]+)", done.stderr))
    output = re.sub(r'\d+ MB|"(uptime_seconds|memory_bytes)": [\d.]+', "", done.stdout)
    return Run((done.returncode, output, re.sub(r"(?m)^import time:.*\n", "", done.stderr)), imported)


def through_typer(folder, line, env=None):
    done = run(folder, line, start=["-c", THROUGH_TYPER], env=env)
    assert "typer" in done.imported
    return done.said


@pytest.fixture
def served(repo):
    repo.stock()
    assert ask(forbidden(repo)) == "denied"
    return repo


@pytest.mark.parametrize("line", ["status", "list --json", "why LICENSE"])
def test_without_a_daemon_a_query_imports_no_heavy_library(repo, line):
    done = run(repo.stock().path, line)
    assert not done.imported & HEAVY and not done.was_served
    assert done.said == through_typer(repo.path, line) and "HDR-003" in done.said[1]


@pytest.mark.parametrize(
    ("line", "unused", "most"),
    [
        (
            "list",
            {"hdrd.guard.work_tree", "hdrd.effects.predict", "hdrd.trust", "hdrd.syntax", "ctypes"},
            130,
        ),
        ("status", {"hdrd.guard.engine", "hdrd.effects.predict", "hdrd.records.model", "ctypes"}, 195),
        ("why LICENSE", {"hdrd.effects.git_refs", "hdrd.trust.overview", "ctypes"}, 250),
        ("recall licence", {"hdrd.harnesses", "hdrd.guard", "hdrd.records.reader", "typer"}, 45),
        ("decide --check-only --title Licence", {"hdrd.harnesses", "hdrd.records.writing", "typer"}, 45),
    ],
)
def test_a_plain_command_imports_little(served, line, unused, most):
    served.hdr("daemon", "stop")
    expected = through_typer(served.path, line)
    done = run(served.path, line)
    assert done.said == expected and done.said[1]
    assert not done.imported & {*unused, "typing_extensions", "inspect", "hdrd.effects.tasks.make"}
    assert sum(name.startswith("hdrd.") for name in done.imported) <= most


@pytest.mark.parametrize("line", ["status", "list", "why LICENSE", "why -- ./script"])
def test_a_query_loads_the_tree_and_parses_each_decision_once(served, line, monkeypatch, capsys):
    monkeypatch.chdir(served.path)
    with (
        mock.patch.object(parse, "_parse", wraps=parse._parse) as parsing,
        mock.patch.object(WorkTree, "close", autospec=True, side_effect=WorkTree.close) as closing,
    ):
        served.rule("HDR-006", {"kind": "path_exists", "path": "src"}, title=f"Seen only by {line}")
        plain.run_query(line.split())
    parsed = [call.args[1] for call in parsing.call_args_list]
    assert parsed.count(".hdr/decisions/HDR-006.json") == 1 and len(parsed) == len(set(parsed))
    assert closing.call_count == 1 and capsys.readouterr().out


@pytest.mark.parametrize("line", ["status", "why LICENSE", "why -- git commit -a", "why -- ./script"])
def test_a_query_looks_at_each_file_once_and_watches_none(served, line, monkeypatch, capsys):
    monkeypatch.chdir(served.path)
    with (
        mock.patch.object(Tracker, "sync", autospec=True, side_effect=Tracker.sync) as looking,
        mock.patch.object(barrier, "Inotify", side_effect=AssertionError) as watching,
    ):
        plain.run_query(line.split())
    assert (looking.call_count, watching.call_count) == (1, 0) and capsys.readouterr().out


def test_list_opens_no_tree_while_the_decision_files_are_those_in_force(served, monkeypatch, capsys):
    monkeypatch.chdir(served.path)
    monkeypatch.setattr(WorkTree, "begin", None)
    assert plain.run_query(["list"]) == 0 and "HDR-003" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command",
    [
        "sed -i.bak s/Web/Any/ HDR-005.json",
        "rm HDR-005.json",
        "sed -i.bak s/Web/Any/ HDR-005.json && git commit -qam Loosen && git checkout -q HEAD~ .",
    ],
)
def test_list_warns_of_a_change_that_no_event_has_seen_yet(served, command):
    assert ask(before(served, "Bash", command="./script")) == "passed"
    assert not served.hdr("list").stderr
    subprocess.run(command, shell=True, cwd=served / ".hdr/decisions", check=True)
    assert "HDR-005.json: a change that an agent may have made is not in force" in served.hdr("list").stderr


def test_the_daemon_runs_no_command_that_writes(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    assert plain.run_query(["decide", "--title", "Use Go"]) is None


def test_the_daemon_gives_the_commands_own_answers(served):
    served.write("docs/adr/0001-a.md", "---\nstatus: accepted\naffected_paths: [src/**]\n---\n# Keep é\n")
    assert ask(call := before(served, "Bash", command="./script")) == "passed"
    served.write(".hdr/decisions/HDR-005.json", served.read(".hdr/decisions/HDR-005.json").replace("Web", ""))
    assert ask(after(call)) == "blocked"
    for line, text in {
        "status": "HDR-005.json, changed during a call",
        "status --all --json": '"repositories"',
        "list": "is not in force",
        "list --user": "no personal rules",
        "why app.py": "Keep é",
        "--root .. why ../LICENSE --json": '"HDR-003"',
        "why --root .. -- rm ../LICENSE": "DENY",
    }.items():
        done = run(served / "src", line)
        assert done.was_served and text in "".join(done.said[1:]), line
        assert done.said == through_typer(served / "src", line)


def test_a_served_query_sees_the_latest_write_and_remembers_nothing(served):
    log = served.hdr("log").stdout
    assert run(served.path, "why src/app.py").said[0] == 0
    path = served.rule("HDR-006", {"kind": "agent_read_only", "paths": ["src/**"]})
    assert (done := run(served.path, "why src/app.py")).was_served and done.said[0] == 1
    path.unlink()
    assert run(served.path, "why src/app.py").said[0] == 0
    assert served.hdr("log").stdout == log and ask(allowed(served)) == "passed"


def test_a_trouble_is_told_to_each_who_asks(served):
    served.hdr("daemon", "restart")
    Path(tree_folder(served.root), "state.db").write_bytes(b"damaged" * 1000)
    first, second = (run(served.path, "list") for _ in range(2))
    assert first.was_served and "state.db" in first.said[2]
    assert first.said == second.said == through_typer(served.path, "list")


def test_the_askers_harness_folders_count(served, tmp_path):
    env = {"CLAUDE_CONFIG_DIR": str(tmp_path / "settings")}
    served.hdr("install", "claude", "--user", env=env)
    done = run(served.path, "status", env=env)
    assert done.was_served and "HDR-001  enforced" in done.said[1]
    assert "HDR-001  not enforced" in run(served.path, "status").said[1]
    served.hdr("daemon", "stop")
    assert "HDR-001  enforced" in run(served.path, "status", env=env).said[1]
    settings = tmp_path / "settings/settings.json"
    assert "remove: DENY" in run(served.path, f"why {settings}", env=env).said[1]


@pytest.mark.parametrize(
    ("line", "env"),
    [
        ("status", {"TZ": "XXX-5"}),
        ("status", {"PATH": str(BIN)}),
        ("list", {"GIT_CONFIG_GLOBAL": "/dev/null"}),
        ("list --root /proc/self/cwd", {}),
        ("why -- date>/proc/self/cwd/LICENSE", {}),
        ("list --root README.md", {}),
        ("list --root=.", {}),
        ("why", {}),
        ("status --help", {}),
    ],
)
def test_what_is_not_plain_is_handed_back(served, line, env):
    done = run(served.path, line, env=env)
    assert not done.was_served and done.said == through_typer(served.path, line, env)


def test_only_a_tree_with_few_checked_files_is_read_in_the_daemon(served, tmp_path):
    large = Repo.create(tmp_path / "large")
    for number in range(MAX_FILES):
        large.write(f"data/{number}", "")
    large.stock()
    assert not run(large.path, "status").was_served
    assert ask(allowed(large)) == "passed"
    assert run(large.path, "status").was_served
    large.rule("HDR-006", {"kind": "append_only", "path": "data"})
    assert ask(allowed(large)) == "passed"
    assert not run(large.path, "status").was_served


@pytest.mark.parametrize(("files", "is_served"), [(MAX_FILES + 500, True), (MAX_VOUCHED_FILES + 1, False)])
def test_more_files_are_allowed_if_git_vouches_for_them(repo, files, is_served):
    for number in range(files):
        # Git takes a file that is as new as its index for possibly changed.
        os.utime(repo.write(f"data/{number}", ""), (0, 1e9))
    repo.rule("HDR-006", {"kind": "append_only", "path": "data"})
    assert ask(allowed(repo.stock())) == "passed"
    done = run(repo.path, "status")
    assert done.was_served == is_served and "HDR-006" in done.said[1]
    assert done.said == through_typer(repo.path, "status")


def test_a_daemon_that_hangs_up_changes_nothing(repo):
    alone = run(repo.stock().path, "list").said
    with stand_in_daemon(lambda link: link.sendall(b"hdrA")) as requests:
        assert run(repo.path, "list").said == alone and requests


@pytest.mark.parametrize("name", PLAIN)
def test_a_line_is_read_as_typer_reads_it(name, repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    group = typer.main.get_command(app)
    command = group.resolve_command(typer.Context(group), [name])[1]
    function = sys.modules[f"hdrd.cli.{name}"].command
    words = ["--json", "--root", "--", ".", "x", "", "-", "--js"]
    words += ["--limit", "--number", "--supersedes", "0", "07", "100001", "٣"] * (
        name in ("recall", "decide")
    )
    words += ["--all", "--user"] * (name in ("status", "list"))
    lines = [line for size in range(4) for line in itertools.product(words, repeat=size)]
    if name == "decide":
        lines += [("--title", "a", "--supersedes", "1", *line) for line in lines]
    read = 0
    for line in lines:
        if (values := plain.read_plainly(function, line)) is not None:
            parsed = command.make_context(name, list(line)).params
            given = inspect.signature(function).bind(**values)
            given.apply_defaults()
            assert given.arguments == parsed, line
            read += 1
    assert read > 10


def test_no_deed_of_why_uses_up_what_the_next_one_meets(served):
    served.rule_3("HDR-006", {"kind": "agent_read_only", "paths": ["src/**"]}, level="ask")
    served.commit()

    def verdicts(field="verdict"):
        deeds = served.hdr_json("why", "src/app.py", code=None)["deeds"]
        return [deeds[deed][field] for deed in ("change", "remove", "read")]

    assert verdicts() == ["ask", "ask", "pass"]
    served.hdr("approve", "HDR-006")
    assert verdicts() == ["pass", "pass", "pass"]
    assert ask(call := before(served, "Bash", command="./script")) == "passed"
    served.write("LICENSE", "Sold.\n")
    assert ask(after(call)) == "blocked"
    assert verdicts("decisions") == [["HDR-003"]] * 3
