"""Registration in a `hooks` table of a settings file: event, then matcher groups, then handlers."""

import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from hdrd.files.view import View
from hdrd.harnesses.base import Harness
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.json_edit import edit_json
from hdrd.harnesses.settings.model import Hook, Registration
from hdrd.harnesses.settings.reader import Document, Reader, parse_json, table
from hdrd.places import Places

TIMEOUT_SECONDS = 30  # Longer than the client's own deadline, so that the client gets to deny.
_EVERYTHING = (None, "", "*", ".*", "^.*$", ".+", "^.+$")
_SESSION_SOURCES = {"startup", "resume", "clear", "compact"}
_LIMITING_FIELDS = ("async", "asyncRewake", "if", "once")


class Entry(NamedTuple):
    """A command handler, and where it stands in the table."""

    event: str
    """As the file spells it."""
    position: tuple[int, int]
    matcher: Any
    handler: Document


def entries(document: Document) -> Iterator[Entry]:
    for event, groups in table(document, "hooks").items():
        for outer, group in enumerate(groups if isinstance(groups, list) else ()):
            for inner, handler in enumerate(_handlers(group)):
                if _is_command(handler):
                    yield Entry(event, (outer, inner), group.get("matcher"), handler)


class HookTableHarness(Harness):
    """A harness whose JSON settings hold such a table."""

    takes_args = False
    """It runs a handler's `command` with its `args`, and no shell."""
    timeout_units_per_second = 1
    events_before_calls: tuple[str, ...] = ("PreToolUse",)

    def read_settings(self, reader: Reader, path: str) -> Document:
        """The file as the harness sees it: empty if the harness would skip it."""
        return reader.parsed(path, parse_json)

    def hooks_enabled(self, document: Document) -> bool | None:
        """What the file says of running hooks at all; None if it does not say."""
        return None

    def active_entries(self, documents: dict[str, Document], path: str, places: Places) -> Iterator[Entry]:
        """The handlers in `documents[path]` that are not switched off one by one."""
        return entries(documents[path])

    def launch(self, event: str, optional: bool) -> Document:
        """The fields of a handler that say what to run."""
        return {"command": commands.shell_command(self.name, event, optional, self.start_reply)}

    def timeout_seconds(self, event: str) -> int:
        return TIMEOUT_SECONDS

    def failing_closed(self, handler: Document) -> Document:
        """The handler, changed so that the call is blocked when hdr cannot be run.

        A handler that already does so comes back unchanged.
        """
        return handler | {"onFailure": "block"}

    def registration(self, view: View, root: str, places: Places) -> Registration:
        reader = Reader(view)
        documents = {
            path: self.read_settings(reader, path) for path in dict.fromkeys(self.files(root, places))
        }
        hooks = []
        disabled_by = ""
        for path, document in documents.items():
            hooks += [self._as_hook(entry, path) for entry in self.active_entries(documents, path, places)]
            if (enabled := self.hooks_enabled(document)) is not None:
                disabled_by = "" if enabled else path
        return Registration.of(filter(None, hooks), reader.problems, disabled_by)

    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        wanted = {self.event_name(event): self._handler(event, optional) for event in self.events}
        return edit_json(content, lambda document: _with_handlers(document, wanted))

    def without_hdr(self, content: bytes) -> bytes:
        return edit_json(content, lambda document: _with_handlers(document, {}))

    def is_optional(self, content: bytes) -> bool:
        found = entries(parse_json(content))
        handlers = [entry.handler for entry in found if entry.event == self.event_name("PreToolUse")]
        return list(filter(_is_ours, handlers)) == [self._handler("PreToolUse", optional=True)]

    def _handler(self, event: str, optional: bool) -> Document:
        timeout = self.timeout_seconds(event) * self.timeout_units_per_second
        handler = {"type": "command", **self.launch(event, optional), "timeout": timeout}
        # Only a tool call fails closed: a Stop hook that always fails would loop the agent.
        return self.failing_closed(handler) if event in self.events_before_calls and not optional else handler

    def _as_hook(self, entry: Entry, source: str) -> Hook | None:
        """The hook, if this handler runs hdr every time and the harness waits for its answer."""
        event = next((ours for ours, name in self.event_names.items() if name == entry.event), entry.event)
        if self.event_name(event) != entry.event:
            return None  # hdr's name for an event that this harness calls something else.
        handler, command = entry.handler, entry.handler["command"]
        arguments = handler.get("args") if self.takes_args else None
        words = (command, *map(str, arguments)) if isinstance(arguments, list) else commands.words_of(command)
        timeout = handler.get("timeout", self.timeout_units_per_second)
        if not (
            _matches_everything(entry.matcher, event)
            and not any(handler.get(name) for name in _LIMITING_FIELDS)
            and type(timeout) in (int, float)
            and timeout >= self.timeout_units_per_second
            and commands.runs_hdr(words, self.name, event)
        ):
            return None
        blocks = self.failing_closed(handler) == handler or commands.blocks_on_failure(command)
        return Hook(event, source, words, blocks and not commands.passes_when_missing(command))


def _matches_everything(matcher: Any, event: str) -> bool:
    if matcher in _EVERYTHING or event in ("Stop", "Interrupt"):
        return True
    return event == "SessionStart" and set(re.findall(r"\w+", str(matcher))) >= _SESSION_SOURCES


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
    """Our group takes an earlier one's place, because a harness may key a hook's trust to its position."""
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
