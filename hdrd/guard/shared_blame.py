"""Who changed each personal rule's file, kept where every work tree can read it.

Each tree has its own baseline and knows only its own sessions. Alone, it would take what an agent did from
another repository for the person's change, and what the person did with `--user` for its own agent's. So a
tree that holds such a file against an agent says so here, and so does a person's command.
"""

import contextlib
import fcntl
import os

import msgspec
from msgspec import Struct

from hdrd.blame import observations as seen
from hdrd.blame.calls import Suspicion
from hdrd.blame.observations import ABSENT
from hdrd.blame.rows import Accepted, Violation
from hdrd.errors import reason
from hdrd.files import atomic
from hdrd.files.folders import state_folder
from hdrd.files.view import DISK
from hdrd.store.database import StoreError
from hdrd.store.table import decode, encode
from hdrd.workspace.stamps import stamp_at


class Vouched(Struct, frozen=True, tag=True):
    """A person wants the file in this state."""

    state: str


class Held(Struct, frozen=True, tag=True):
    """An agent changed the file, or may have, so `baseline` stays in force."""

    violation: Violation
    baseline: Accepted | None

    @property
    def good_state(self) -> str:
        return self.baseline.state if self.baseline else ABSENT

    def seen_in(self, look: seen.Look) -> seen.Breaking:
        """The violation, as a tree that did not see it happen observes it."""
        found = self.violation
        by = Suspicion("job" if found.is_in_doubt else "call", found.sessions, frozenset())
        return seen.Breaking(look, found.breaches, by, found.since, {})


Blame = Vouched | Held


class SharedBlame:
    def __init__(self) -> None:
        self._path = f"{state_folder()}/personal.json"
        self._stamp: int | None = None
        self.by_path: dict[str, Blame] = {}

    def reload(self) -> set[str]:
        """Returns the paths about which it says something new. Raises StoreError."""
        if (stamp := stamp_at(self._path)) == self._stamp:
            return set()
        self._stamp, old = stamp, self.by_path
        try:
            self.by_path = decode(DISK.read(self._path), dict[str, Blame]) if stamp else {}
        except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
            cause = reason(error) if isinstance(error, OSError) else "it is damaged"
            raise StoreError(f"{self._path}: {cause}. Look over `hdr list --user`, then remove it.") from None
        return {path for path, found in self.by_path.items() if old.get(path) != found}

    def latest(self) -> dict[str, Blame]:
        """Nothing if the file cannot be read. Each tree's `reload` reports that."""
        with contextlib.suppress(StoreError):
            self.reload()
        return self.by_path

    def held_in(self, folder: str) -> list[str]:
        held = (path for path, found in self.latest().items() if isinstance(found, Held))
        return sorted(path for path in held if os.path.dirname(path) == folder)

    def put(self, path: str, blame: Blame | None) -> None:
        """Raises StoreError. This object learns of it at its next `reload`, with what others wrote."""
        try:
            os.makedirs(state_folder(), 0o700, exist_ok=True)
            with open(f"{self._path}.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                latest = SharedBlame().latest()
                kept = {each: found for each, found in (latest | {path: blame}).items() if found}
                atomic.write(self._path, encode(kept), 0o600)
        except OSError as error:
            raise StoreError(f"{self._path}: {reason(error)}. Other repositories are not told.") from None
