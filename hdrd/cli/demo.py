import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from hdr_client.hook import is_own_folder
from hdrd.checks import history_check
from hdrd.cli.common import JsonOption, RootOption
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes import Shape
from hdrd.daemon import control
from hdrd.daemon.address import socket_path
from hdrd.decisions.model import Ruling
from hdrd.decisions.parse import render_decision
from hdrd.errors import HdrError
from hdrd.harnesses import HOOK_DEFAULT

_MIGRATION = "migrations/001_orders.sql"
_RULE = Ruling(
    title="Migrations are never edited",
    rationale="They have already run in production. Add a new one instead.",
    check=history_check("migrations"),
)


class ClientJson(Shape, frozen=True):
    path: str
    kind: str


class StepJson(Shape, frozen=True):
    action: str
    outcome: str
    expected: str
    milliseconds: float
    message: str


class DemoJson(Shape, frozen=True):
    client: ClientJson
    steps: list[StepJson]


class _Session:
    """Sends what the default harness would send."""

    def __init__(self, client: str, root: Path) -> None:
        self.steps: list[StepJson] = []
        self._client = client
        self._root = root

    def send(self, event: str, **fields: Any) -> tuple[dict[str, Any], float]:
        payload = {"hook_event_name": event, "session_id": "demo", "cwd": str(self._root), **fields}
        started = time.perf_counter()
        done = subprocess.run(
            [self._client, HOOK_DEFAULT.name, event],
            input=json.dumps(payload).encode(),
            cwd=self._root,
            capture_output=True,
        )
        elapsed = 1000 * (time.perf_counter() - started)
        if done.returncode or done.stderr:
            cause = done.stderr.decode(errors="replace").strip()
            raise HdrError(f"{self._client}: {cause}\nRun `hdr doctor`.")
        return json.loads(done.stdout), elapsed

    def show(self, action: str, expected: str, event: str, **fields: Any) -> None:
        reply, elapsed = self.send(event, **fields)
        specific = reply.get("hookSpecificOutput", {})
        if denial := specific.get("permissionDecisionReason"):
            outcome, message = "denied", denial
        elif report := reply.get("reason"):
            outcome, message = "detected", report
        else:
            outcome, message = "briefed" if event == "SessionStart" and specific else "passed", ""
        self.steps.append(StepJson(action, outcome, expected, round(elapsed, 2), message))


def command(json_output: JsonOption = False, root: RootOption = None) -> None:
    client = control.client_info()
    if client.kind == "missing":
        raise HdrError("hdr-hook is not installed beside hdr or on the PATH.\nInstall hdr again.")
    with _throwaway_repository() as repository:
        steps = _play(_Session(client.path, repository), repository)
    if json_output:
        print_json(DemoJson(ClientJson(client.path, client.kind), steps))
    else:
        say(f"Using the {client.kind} client, {client.path}, in a throwaway repository with one decision:")
        say("HDR-001, migrations are never edited. Times are whole hook processes.", "")
        for step in steps:
            say(f"{step.outcome.upper():<9}{step.milliseconds:7.1f} ms  {step.action}")
            for line in step.message.splitlines():
                say(f"{'':21}| {line}")
        say("", "Nothing was left behind. To start in a repository of your own, run `hdr init`.")
    if any(step.outcome != step.expected for step in steps):
        raise typer.Exit(1)


def _play(session: _Session, root: Path) -> list[StepJson]:
    def call(name: str, number: int, **given: str) -> dict[str, Any]:
        return {"tool_name": name, "tool_use_id": f"call-{number}", "tool_input": given}

    session.show("A session starts, and with it the daemon", "briefed", "SessionStart", source="startup")

    added, content = root / "migrations/002_totals.sql", "alter table orders add total int;\n"
    write = call("Write", 1, file_path=str(added), content=content)
    session.show("The agent adds a new migration", "passed", "PreToolUse", **write)
    added.write_text(content)
    session.send("PostToolUse", **write)

    edit = call("Edit", 2, file_path=str(root / _MIGRATION), old_string="int", new_string="bigint")
    session.show("The agent tries to edit an old one", "denied", "PreToolUse", **edit)

    script = call("Bash", 3, command="./scripts/tidy")
    session.show("The agent runs a script", "passed", "PreToolUse", **script)
    (root / _MIGRATION).write_text("create table orders (id bigint);\n")
    session.show("The script has rewritten the old migration", "detected", "PostToolUse", **script)
    return session.steps


@contextlib.contextmanager
def _throwaway_repository() -> Iterator[Path]:
    """Moves this process into a home, state and daemon of its own, and removes them afterwards."""
    with tempfile.TemporaryDirectory(prefix="hdr-demo-") as scratch:
        home = Path(scratch).resolve()
        path = os.environ.get("PATH", os.defpath)
        os.environ.clear()
        os.environ.update(dict.fromkeys(("HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"), str(home)), PATH=path)
        root = home / "shop"
        files = {
            ".hdr/decisions/HDR-001.json": render_decision("HDR-001", (_RULE,)).decode(),
            _MIGRATION: "create table orders (id int);\n",
        }
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True)
            (root / name).write_text(content)
        _commit(root)
        try:
            yield root
        finally:
            control.stop()
            # Where the temporary folder's path is too long for a socket, the socket is elsewhere.
            if is_own_folder(sockets := os.path.dirname(socket_path())):
                shutil.rmtree(sockets)


def _commit(root: Path) -> None:
    git = [
        "git",
        "-c",
        "user.name=hdr demo",
        "-c",
        "user.email=demo@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Start"]):
        try:
            subprocess.run([*git, *arguments], cwd=root, capture_output=True, check=True)
        except (OSError, subprocess.SubprocessError):
            raise HdrError(f"`git {arguments[0]}` failed in {root}.\nThe demo needs a working git.") from None
