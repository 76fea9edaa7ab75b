"""The decisions in force in one work tree, by path, and the decision files as the disk has them."""

import functools
from collections.abc import Iterator, Mapping

from hdrd.blame.rows import Accepted
from hdrd.decisions.model import Decision, InvalidDecision, Problem
from hdrd.decisions.parse import MAX_FILE_BYTES, parse_decision
from hdrd.files.view import relative_to
from hdrd.workspace.tracker import ABSENT, Tracker, is_digest

Parsed = Decision | InvalidDecision


class DecisionFiles(Mapping[str, Decision]):
    """What is in force comes from the baseline, not the disk, so an agent's tampering never takes effect."""

    def __init__(self, root: str, tracker: Tracker) -> None:
        self._root = root
        self._tracker = tracker
        self._in_force: dict[str, tuple[str, Decision]] = {}
        self._texts: dict[str, bytes] = {}

    def __getitem__(self, path: str) -> Decision:
        return self._in_force[path][1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._in_force)

    def __len__(self) -> int:
        return len(self._in_force)

    def put_in_force(self, path: str, accepted: Accepted | None) -> None:
        parsed = self.parse(path, accepted.content) if accepted else None
        if accepted and isinstance(parsed, Decision):
            self._in_force[path] = (accepted.state, parsed)
        else:
            self._in_force.pop(path, None)
        if path not in self._tracker.seen:
            self._texts.pop(path, None)

    def note_text(self, path: str, content: bytes) -> None:
        self._texts[path] = content

    def text_on_disk(self, path: str) -> bytes | None:
        """Its bytes at the last sync; none if it is no readable file."""
        return self._texts.get(path) if is_digest(self._tracker.state(path)) else None

    def paths_on_disk(self) -> list[str]:
        """Those of the repository's own log."""
        scopes = self._tracker.scopes
        return list(filter(scopes.is_decision, self._tracker.below(scopes.log_folder)))

    def on_disk(self, path: str) -> Parsed | None:
        state = self._tracker.state(path)
        if (known := self._in_force.get(path)) and known[0] == state:
            return known[1]
        return None if state == ABSENT else self.parse(path, self.text_on_disk(path))

    def parse(self, path: str, content: bytes | None) -> Parsed:
        source = relative_to(path, self._root)
        if content is None:
            cause = f"not a readable file of at most {MAX_FILE_BYTES >> 20} MB"
            return InvalidDecision(Problem(source, "", cause))
        return _parse(content, source, self._tracker.scopes.source_at(path) or "")

    def parse_changed(self) -> None:
        """Fill the parser's cache ahead of the next event."""
        for path in filter(self._tracker.scopes.is_decision, self._tracker.changed):
            self.on_disk(path)


@functools.lru_cache(maxsize=256)
def _parse(content: bytes, source: str, source_name: str) -> Parsed:
    try:
        return parse_decision(content, source, source_name)
    except InvalidDecision as error:
        return error.with_traceback(None)
