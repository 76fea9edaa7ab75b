"""The `hooks` table that Claude Code and Codex share: event, then matcher groups, then handlers."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from hdrd.registration import commands
from hdrd.registration.json_edit import edit_json
from hdrd.registration.model import Hook
from hdrd.registration.reader import Document, table

TIMEOUT_SECONDS = 30  # Longer than the client's own deadline, so that the client gets to deny.
_EVERYTHING = (None, "", "*", ".*", "^.*$", ".+", "^.+$")
_SESSION_SOURCES = {"startup", "resume", "clear", "compact"}
_LIMITING_FIELDS = ("async", "asyncRewake", "if", "once")


class Entry(NamedTuple):
    """A command handler, and where it stands in the table."""

    event: str
    position: tuple[int, int]
    matcher: Any
    handler: Document

    def as_hook(self, harness: str, source: str, *, takes_args: bool) -> Hook | None:
        """The hook, if this handler runs hdr every time and the harness waits for its answer."""
        handler, command = self.handler, self.handler["command"]
        arguments = handler.get("args") if takes_args else None
        words = (command, *map(str, arguments)) if isinstance(arguments, list) else commands.words_of(command)
        timeout = handler.get("timeout", TIMEOUT_SECONDS)
        if not (
            self._matches_everything()
            and not any(handler.get(name) for name in _LIMITING_FIELDS)
            and type(timeout) in (int, float)
            and timeout >= 1
            and commands.runs_hdr(words, harness, self.event)
        ):
            return None
        blocks = handler.get("onFailure") == "block" or commands.blocks_on_failure(command)
        return Hook(self.event, source, words, blocks and not commands.passes_when_missing(command))

    def _matches_everything(self) -> bool:
        if self.matcher in _EVERYTHING or self.event == "Stop":
            return True
        return self.event == "SessionStart" and set(re.findall(r"\w+", str(self.matcher))) >= _SESSION_SOURCES


def entries(document: Document) -> Iterator[Entry]:
    for event, groups in table(document, "hooks").items():
        for outer, group in enumerate(groups if isinstance(groups, list) else ()):
            for inner, handler in enumerate(_handlers(group)):
                if _is_command(handler):
                    yield Entry(event, (outer, inner), group.get("matcher"), handler)


class HookSettings(ABC):
    """Writes a JSON settings file that holds such a table."""

    events: tuple[str, ...]

    @abstractmethod
    def launch(self, event: str, optional: bool) -> Document:
        """The fields of a handler that say what to run."""

    def loses_edits(self, content: bytes) -> bool:
        return False

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        wanted = {
            event: {"type": "command", **self.launch(event, optional), "timeout": TIMEOUT_SECONDS}
            for event in self.events
        }
        if not optional:
            # Only a tool call fails closed: a Stop hook that always fails would loop the agent.
            wanted["PreToolUse"]["onFailure"] = "block"
        return edit_json(content, lambda document: _with_handlers(document, wanted))

    def without_hdr(self, content: bytes) -> bytes:
        return edit_json(content, lambda document: _with_handlers(document, {}))


def _with_handlers(document: Document, wanted: dict[str, Document]) -> Document:
    """The settings with exactly these hdr handlers, by event, and everything else as it was."""
    before = document.get("hooks") or {}
    if not isinstance(before, dict):
        raise ValueError('"hooks" must be an object')
    after = dict(before)
    for event in {**before, **wanted}:
        groups = before.get(event) or []
        if not isinstance(groups, list):
            if event in wanted:
                raise ValueError(f'"hooks.{event}" must be a list')
        elif kept := _replaced(groups, wanted.get(event)):
            after[event] = kept
        elif groups:
            del after[event]
    if after == before:
        return document
    return {name: value for name, value in {**document, "hooks": after}.items() if after or name != "hooks"}


def _replaced(groups: list[Any], handler: Document | None) -> list[Any]:
    """Our group takes the place of an earlier one, because Codex keys every hook's trust to its position."""
    ours = [{"hooks": [handler]}] if handler else []
    result = []
    for group in groups:
        others = [other for other in _handlers(group) if not _is_ours(other)]
        if len(others) == len(_handlers(group)):
            result.append(group)
        elif others:
            result.append({**group, "hooks": others})
        elif ours:
            result.append(ours.pop())
    return result + ours


def _handlers(group: Any) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _is_command(handler: Any) -> bool:
    return (
        isinstance(handler, dict)
        and handler.get("type") == "command"
        and isinstance(handler.get("command"), str)
    )


def _is_ours(handler: Any) -> bool:
    if not _is_command(handler):
        return False
    command, arguments = handler["command"], handler.get("args")
    if isinstance(arguments, list):
        command = shlex.join([command, *map(str, arguments)])
    return commands.is_meant_for_hdr(command)
