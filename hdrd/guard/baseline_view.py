"""The files as the baseline has them."""

import errno
import os
from collections.abc import Container

from hdrd.files.view import DISK, Kind, UnknownContent
from hdrd.store.ledger import Ledger
from hdrd.workspace.tracker import ABSENT, LINK, Seen, is_digest, kind_of_state


class BaselineView:
    """The disk, except that the `rolled_back` paths are as they were last accepted."""

    def __init__(self, ledger: Ledger, seen: dict[str, Seen], rolled_back: Container[str]) -> None:
        self._ledger = ledger
        self._seen = seen
        self._rolled_back = rolled_back

    def kind(self, path: str) -> Kind | None:
        return kind_of_state(self._accepted(path)) if path in self._rolled_back else DISK.kind(path)

    def read(self, path: str) -> bytes:
        if path not in self._rolled_back:
            return DISK.read(path)
        content = self._ledger.content(self._ledger.accepted.find(path)) if self.digest(path) else None
        if content is None:
            raise UnknownContent(path)
        return content

    def digest(self, path: str) -> str:
        if path not in self._rolled_back:
            seen = self._seen.get(path)
            return seen.state if seen and is_digest(seen.state) else DISK.digest(path)
        state = self._accepted(path)
        if is_digest(state):
            return state
        if kind_of_state(state) is Kind.FILE:
            raise UnknownContent(path)
        code = errno.ENOENT if state == ABSENT else errno.EINVAL
        raise OSError(code, os.strerror(code), path)

    def target(self, path: str) -> str:
        return self._accepted(path).removeprefix(LINK) if path in self._rolled_back else DISK.target(path)

    def names(self, path: str) -> list[str]:
        return DISK.names(path)

    def _accepted(self, path: str) -> str:
        accepted = self._ledger.accepted.find(path)
        return accepted.state if accepted else ABSENT
