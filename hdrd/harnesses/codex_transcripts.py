"""Codex's transcripts: `sessions/YEAR/MONTH/DAY/rollout-*.jsonl`, one for each session and subagent.

In code mode the model sends a script. Its calls are taken from the script where it spells them out, which
includes those that were refused, and else from the events that Codex writes when a command or a patch ends.
"""

import collections
import itertools
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from hdrd.effects.model import Action, Opaque, Patch, Shell
from hdrd.harnesses.codex_scripts import read_script
from hdrd.harnesses.tools import Tools, text
from hdrd.harnesses.transcripts import Lines, PastCall, Transcripts, files_below, is_folder_name, seconds
from hdrd.places import Places

_SHELL = "Bash"
"""What Codex calls each of its shell tools when it tells a hook."""
_SCRIPTED = "exec-"
"""Starts the id of a call that a script made."""
_MARKS = (b'_call"', b'"turn_context"', b'"session_meta"', b'"custom_tool_call_output"', b'"exec-')
_LINES_BEFORE_A_FOLDER = 20


class _FileChange(Struct):
    type: str = "update"
    content: str = ""
    unified_diff: str = ""
    move_path: str | None = None


class _Item(Struct):
    type: str = ""
    id: str = ""
    command: Any = None
    cwd: str | None = None
    changes: dict[str, _FileChange] = {}
    server: str = ""
    tool: Any = None


class _Payload(Struct):
    type: str = ""
    id: str | None = None
    call_id: str | None = None
    cwd: str | None = None
    name: str = ""
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    item: _Item | None = None


class _Entry(Struct):
    type: str = ""
    timestamp: Any = None
    payload: _Payload | None = None


_ENTRY = msgspec.json.Decoder(_Entry)
_ANY = msgspec.json.Decoder()


class CodexTranscripts(Transcripts):
    def candidates(self, roots: Sequence[str], places: Places) -> Iterator[str]:
        for name in ("archived_sessions", "sessions"):
            yield from files_below(f"{self.harness.user_folder(places)}/{name}")

    def start_folder(self, lines: Lines) -> str | None:
        for line in itertools.islice(lines.having(b'"cwd"'), _LINES_BEFORE_A_FOLDER):
            entry = lines.decoded(line, _ENTRY)
            if entry and entry.payload and entry.type in ("session_meta", "turn_context"):
                return entry.payload.cwd or ""
        return None

    def calls(self, lines: Lines) -> Iterator[PastCall]:
        session = _Session(lines, self.harness.tools)
        for line in lines.having(*_MARKS):
            if (entry := lines.decoded(line, _ENTRY)) and entry.payload:
                yield from session.read(entry, entry.payload)
        yield from session.end_script()


class _Session:
    def __init__(self, lines: Lines, tools: Tools) -> None:
        self._tools = tools
        self._lines = lines
        self._cwd = ""
        self._time: float | None = None
        self._spelled_out: collections.deque[str] = collections.deque(maxlen=256)
        """The commands, or other tools' names, whose events are still to come and must not count again."""
        self._unexplained: PastCall | None = None
        """The running script, while it has calls that neither its text nor an event has shown."""

    def read(self, entry: _Entry, payload: _Payload) -> Iterator[PastCall]:
        self._time = seconds(entry.timestamp)
        key = payload.id, payload.call_id
        if entry.type in ("session_meta", "turn_context"):
            self._cwd = payload.cwd if payload.cwd and is_folder_name(payload.cwd) else self._cwd
        elif payload.type == "custom_tool_call" and payload.name == "exec":
            yield from self._start_script(str(payload.input), key)
        elif payload.type == "custom_tool_call_output":
            yield from self.end_script()
        elif payload.item and payload.type == "item_completed" and payload.item.id.startswith(_SCRIPTED):
            yield from self._of_event(payload.item)
        elif payload.type == "local_shell_call":
            yield self._call("local_shell", payload.action, key)
        elif payload.type in ("function_call", "custom_tool_call"):
            given = payload.input if payload.arguments is None else payload.arguments
            if isinstance(payload.arguments, str) and payload.arguments:
                given = self._lines.decoded(payload.arguments, _ANY)
            space = payload.namespace or ""
            joint = "__" if space.startswith("mcp__") and not space.endswith("__") else ""
            yield self._call(("" if space == "functions" else space) + joint + payload.name, given, key)

    def end_script(self) -> Iterator[PastCall]:
        if self._unexplained:
            yield self._unexplained
        self._unexplained = None

    def _start_script(self, source: str, key: object) -> Iterator[PastCall]:
        yield from self.end_script()
        script = read_script(source)
        # A command can end long after its script. A patch that has had no event has failed.
        while "apply_patch" in self._spelled_out:
            self._spelled_out.remove("apply_patch")
        for at, (tool, given) in enumerate(script.calls):
            call = self._call(tool, given, (key, at))
            self._spelled_out.append(_mark(call))
            yield call
        if script.has_others:
            gap = "a script computes its calls, and none of them is recorded"
            self._unexplained = PastCall(
                "exec", Opaque(), self._cwd, self._time, self._lines.number, key, gap=gap
            )

    def _of_event(self, item: _Item) -> Iterator[PastCall]:
        if item.type == "CommandExecution":
            folder = unquote(item.cwd[7:]) if item.cwd and item.cwd.startswith("file://") else item.cwd
            call = self._call("exec_command", {"command": item.command, "workdir": folder}, item.id)
        elif item.type == "FileChange":
            call = self._call("apply_patch", _as_patch(item.changes), item.id)
        elif item.type == "McpToolCall":
            call = self._call(f"mcp__{item.server}__{item.tool}", {}, item.id)
        else:
            return
        if _mark(call) in self._spelled_out:
            self._spelled_out.remove(_mark(call))
        else:
            self._unexplained = None
            yield call

    def _call(self, tool: str, given: Any, key: object) -> PastCall:
        fields = given if isinstance(given, dict) else {"input": given}
        if isinstance(words := fields.get("command"), list) and all(isinstance(each, str) for each in words):
            fields = fields | {"command": _as_typed(words)}
        translate = self._tools.get(tool)
        action: Action = translate(fields) if translate else Opaque()
        folder = text(fields, "workdir", "working_directory") if translate else ""
        cwd = posixpath.normpath(posixpath.join(self._cwd, folder)) if folder else self._cwd
        name = _SHELL if isinstance(action, Shell) else tool
        content = action.text if isinstance(action, Patch) else repr(action)
        cwd = cwd if is_folder_name(cwd) else self._cwd
        return PastCall(name, action, cwd, self._time, self._lines.number, (key, content))


def _mark(call: PastCall) -> str:
    return f"$ {hash(call.action.command)}" if isinstance(call.action, Shell) else call.tool


def _as_typed(words: list[str]) -> str:
    is_wrapped = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
    return words[2] if is_wrapped else shlex.join(words)


def _as_patch(changes: dict[str, _FileChange]) -> str:
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        lines.append(f"*** {change.type.title()} File: {path}")
        if change.move_path:
            lines.append(f"*** Move to: {change.move_path}")
        if change.type == "add":
            lines += [f"+{line}" for line in change.content.removesuffix("\n").split("\n")]
        diff = change.unified_diff.split("\n")
        lines += ["@@" if line.startswith("@@") else line for line in diff if line.startswith(tuple("@ +-"))]
    return "\n".join([*lines, "*** End Patch"])
