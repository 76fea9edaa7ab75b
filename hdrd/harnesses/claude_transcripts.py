"""Claude Code's transcripts: `projects/FOLDER/SESSION.jsonl`, with subagents' files in folders beside it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from hdrd.effects.model import Edit, NotebookEdit, Opaque, Write
from hdrd.files.view import DISK
from hdrd.harnesses.payload import part
from hdrd.harnesses.tools import Tools
from hdrd.harnesses.transcripts import Lines, PastCall, Transcripts, files_below, is_folder_name, seconds
from hdrd.places import Places

_MAX_FOLDER_NAME = 200
_MAX_WAITING = 64
_NOTHING = msgspec.Raw(b"null")


class _Block(Struct):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    is_error: bool | None = None
    content: msgspec.Raw = _NOTHING


class _Message(Struct):
    content: list[_Block] | str | None = None


class _Entry(Struct, rename="camel"):
    type: str = ""
    cwd: str | None = None
    timestamp: Any = None
    git_branch: str | None = None
    message: _Message | str | None = None
    tool_use_result: msgspec.Raw = _NOTHING


class _FileResult(Struct, rename="camel"):
    original_file: str | None = None
    type: str = ""


_ENTRY = msgspec.json.Decoder(_Entry)


class ClaudeTranscripts(Transcripts):
    def candidates(self, roots: Sequence[str], places: Places) -> Iterator[str]:
        projects = f"{self.harness.user_folder(places)}/projects"
        starts = tuple(map(_folder_name, roots))
        for name in sorted(DISK.names(projects)):
            if name.startswith(starts):
                yield from files_below(f"{projects}/{name}")

    def start_folder(self, lines: Lines) -> str | None:
        for line in lines.having(b'"cwd"', b'"tool_use"', b'"session_meta"'):
            if entry := lines.decoded(line, _ENTRY):
                if entry.cwd or isinstance(entry.message, _Message):
                    return entry.cwd or ""
                if entry.type == "session_meta":
                    break  # Another harness's, which may be long.
        return None

    def calls(self, lines: Lines) -> Iterator[PastCall]:
        """A call waits for its result, which may hold the file as it was."""
        waiting: dict[str, PastCall] = {}
        cwd = ""
        for line in lines.having(b'"tool_use"', b'"tool_result"'):
            if not (entry := lines.decoded(line, _ENTRY)) or not isinstance(entry.message, _Message):
                continue
            cwd = entry.cwd if entry.cwd and is_folder_name(entry.cwd) else cwd
            for block in entry.message.content if isinstance(entry.message.content, list) else ():
                if block.type == "tool_use":
                    if block.id in waiting or len(waiting) >= _MAX_WAITING:
                        yield waiting.pop(block.id if block.id in waiting else next(iter(waiting)))
                    waiting[block.id] = _call(self.harness.tools, block, entry, cwd, lines.number)
                elif block.type == "tool_result" and (call := waiting.pop(block.tool_use_id, None)):
                    call.failed = bool(block.is_error)
                    if isinstance(call.action, Write | Edit | NotebookEdit):
                        _add_result(call, call.action.path, block, entry)
                    yield call
        yield from waiting.values()


def _folder_name(root: str) -> str:
    """Claude Code replaces UTF-16 units, so an emoji gives two hyphens. A longer name ends in a hash."""
    return re.sub("[^a-zA-Z0-9]", lambda found: "-" * (1 + (found[0] > "\uffff")), root)[:_MAX_FOLDER_NAME]


def _call(tools: Tools, block: _Block, entry: _Entry, cwd: str, line: int) -> PastCall:
    translate = tools.get(block.name)
    action = translate(block.input) if translate and isinstance(block.input, Mapping) else Opaque()
    key = (block.id, str(entry.timestamp), repr(action)) if block.id else None
    return PastCall(block.name, action, cwd, seconds(entry.timestamp), line, key, entry.git_branch or "")


def _add_result(call: PastCall, path: str, block: _Block, entry: _Entry) -> None:
    """A subagent's transcript has only the text that the model was told."""
    told = bytes(block.content)[:5000]
    result = part(entry.tool_use_result, _FileResult) or _FileResult()
    if result.type == "create" or b"File created successfully" in told:
        call.before[path] = False
    elif b"String to replace not found" in told:
        call.action = Opaque()  # Claude Code refuses it before any hook runs.
    elif result.original_file or result.type == "update" or b"has been updated" in told:
        # The text is left out, or empty, for a large file.
        call.before[path] = result.original_file or True
