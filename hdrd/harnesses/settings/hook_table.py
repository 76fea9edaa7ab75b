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


class Entry(NamedTuple):
    """A command handler, and where it stands in the table."""

    event: str
    """As the file spells it."""
    position: tuple[int, int]
    matcher: Any
    handler: Document


class HookTableHarness(Harness):
    """A harness whose JSON settings hold such a table."""

    takes_args = False
    """It runs a handler's `command` with its `args`, and no shell."""
    allows_comments = False
    timeout_fields: tuple[str, ...] = ("timeout",)
    """hdr writes the first."""
    timeout_units_per_second = 1
    limiting_fields: tuple[str, ...] = ("async", "asyncRewake", "if", "once")
    """A handler with one of these may not run hdr every time, or may not be waited for."""
    events_before_calls: tuple[str, ...] = ("PreToolUse",)

    def read_settings(self, reader: Reader, path: str) -> Document:
        """The file as the harness sees it: empty if the harness would skip it."""
        return reader.parsed(path, self._parse)

    def handlers_in(self, item: Any) -> list[Any]:
        """The handlers in one item of an event's list."""
        handlers = item.get("hooks") if isinstance(item, dict) else None
        return handlers if isinstance(handlers, list) else []

    def item_for(self, handler: Document) -> Document:
        return {"hooks": [handler]}

    def command_of(self, handler: Any) -> str | None:
        """None for a handler that runs no command."""
        is_command = isinstance(handler, dict) and handler.get("type") == "command"
        return command if is_command and isinstance(command := handler.get("command"), str) else None

    def hooks_enabled(self, document: Document) -> bool | None:
        """What the file says of running hooks at all; None if it does not say."""
        return None

    def active_entries(self, documents: dict[str, Document], path: str, places: Places) -> Iterator[Entry]:
        """The handlers in `documents[path]` that are not switched off one by one."""
        return self._entries(documents[path])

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

    def blocks_on_failure(self, handler: Document) -> bool:
        return self.failing_closed(handler) == handler or commands.blocks_on_failure(handler["command"])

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
        return self._rewritten(content, wanted)

    def without_hdr(self, content: bytes) -> bytes:
        return self._rewritten(content, {})

    def is_optional(self, content: bytes) -> bool:
        found = self._entries(self._parse(content))
        handlers = [entry.handler for entry in found if entry.event == self.event_name("PreToolUse")]
        return list(filter(self._is_ours, handlers)) == [self._handler("PreToolUse", optional=True)]

    def with_handlers(self, document: Document, wanted: dict[str, Document]) -> Document:
        """The settings with exactly these hdr handlers, by event, and everything else as it was."""
        before = document.get("hooks") or {}
        if not isinstance(before, dict):
            raise ValueError('"hooks" must be an object')
        after = dict(before)
        for event in {**before, **wanted}:
            items = before.get(event) or []
            if not isinstance(items, list):
                if event in wanted:
                    raise ValueError(f'"hooks.{event}" must be a list')
            elif kept := self._replaced(items, wanted.get(event)):
                after[event] = kept
            elif items:
                del after[event]
        if after == before:
            return document
        changed = {**document, "hooks": after}
        return {name: value for name, value in changed.items() if after or name != "hooks"}

    def _parse(self, content: bytes) -> Document:
        return parse_json(content, comments=self.allows_comments)

    def _rewritten(self, content: bytes, wanted: dict[str, Document]) -> bytes:
        return edit_json(content, lambda old: self.with_handlers(old, wanted), comments=self.allows_comments)

    def _entries(self, document: Document) -> Iterator[Entry]:
        for event, items in table(document, "hooks").items():
            for outer, item in enumerate(items if isinstance(items, list) else ()):
                for inner, handler in enumerate(self.handlers_in(item)):
                    if self.command_of(handler) is not None:
                        yield Entry(event, (outer, inner), item.get("matcher"), handler)

    def _replaced(self, items: list[Any], handler: Document | None) -> list[Any]:
        """Ours takes an earlier one's place, because a harness may key a hook's trust to its position."""
        ours = [self.item_for(handler)] if handler else []
        result = []
        for item in items:
            others = [other for other in self.handlers_in(item) if not self._is_ours(other)]
            if len(others) == len(self.handlers_in(item)):
                result.append(item)
            elif others:
                result.append({**item, "hooks": others})
            elif ours:
                result.append(ours.pop())
        return result + ours

    def _is_ours(self, handler: Any) -> bool:
        if (command := self.command_of(handler)) is None:
            return False
        if isinstance(arguments := handler.get("args"), list):
            command = shlex.join([command, *map(str, arguments)])
        return commands.is_meant_for_hdr(command)

    def _handler(self, event: str, optional: bool) -> Document:
        timeout = self.timeout_seconds(event) * self.timeout_units_per_second
        handler = {"type": "command", **self.launch(event, optional), self.timeout_fields[0]: timeout}
        # Only a tool call fails closed: a Stop hook that always fails would loop the agent.
        return self.failing_closed(handler) if event in self.events_before_calls and not optional else handler

    def _as_hook(self, entry: Entry, source: str) -> Hook | None:
        """The hook, if this handler runs hdr every time and the harness waits for its answer."""
        event = next((ours for ours, name in self.event_names.items() if name == entry.event), entry.event)
        if self.event_name(event) != entry.event:
            return None  # hdr's name for an event that this harness calls something else.
        handler, command = entry.handler, self.command_of(entry.handler) or ""
        arguments = handler.get("args") if self.takes_args else None
        words = (command, *map(str, arguments)) if isinstance(arguments, list) else commands.words_of(command)
        timeouts = [handler[name] for name in self.timeout_fields if name in handler]
        if not (
            _matches_everything(entry.matcher, event)
            and not any(handler.get(name) for name in self.limiting_fields)
            and all(type(each) in (int, float) and each >= self.timeout_units_per_second for each in timeouts)
            and commands.runs_hdr(words, self.name, event)
        ):
            return None
        blocks = self.blocks_on_failure(handler)
        return Hook(event, source, words, blocks and not commands.passes_when_missing(command))


def _matches_everything(matcher: Any, event: str) -> bool:
    if matcher in _EVERYTHING or event in ("Stop", "Interrupt"):
        return True
    return event == "SessionStart" and set(re.findall(r"\w+", str(matcher))) >= _SESSION_SOURCES
