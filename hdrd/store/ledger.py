"""One work tree's memory. It lives in dictionaries, is saved behind them, and is shared between the
daemon, one-shot hooks and commands through the database.

A hook's turn is `begin` to `end`. No fault of the store stops it: what cannot be saved waits in memory,
and the person is told. A person's command is `claim`, `begin`, `commit`, and any fault stops it.
"""

import contextlib
import os
import time
from typing import Any

import msgspec

from hdrd.blame.calls import Session
from hdrd.blame.debts import Debt
from hdrd.blame.rows import Accepted, Approval, Rewrite, Violation
from hdrd.blame.spans import Span
from hdrd.errors import reason
from hdrd.store import audit, facts
from hdrd.store.audit import LogEntry
from hdrd.store.authorship_rows import Period, ScriptFile
from hdrd.store.database import Database, StoreError
from hdrd.store.facts import BASELINE, CLEAN_FILES, Facts
from hdrd.store.file_rows import MainFiles, Moves
from hdrd.store.folders import tree_folder
from hdrd.store.header import Header
from hdrd.store.kept import Kept
from hdrd.store.locks import Locks
from hdrd.store.migrations import Step
from hdrd.store.table import NotingTable, Table
from hdrd.store.taints import TaintStore
from hdrd.text import some
from hdrd.workspace.clean_files import Parts
from hdrd.workspace.stamps import UNTRUSTED, Expected, trusted_stamp_at

STEPS: list[Step] = [
    [facts.SCHEMA, audit.SCHEMA],
    # Part of the baseline may be in `clean_files`. A reader of format 1 would accept any change to those.
    [],
]
_SESSION_SECONDS = 2 * 86400
_MAX_UNSAVED_ENTRIES = 1000
_JUDGED_AGAIN = (BASELINE, "violation", "broken")
"""The tables whose paths `begin` returns when another process has changed them."""
_UNREADABLE_VIOLATION = Violation({}, "", "call", (), 0.0)
"""It holds the path open until the next judgement finds the breaches again."""


class Busy(StoreError):
    """Another process keeps the work tree's lock."""


def open_state(root: str, *, read_only: bool = True) -> Database:
    return Database(f"{tree_folder(root)}/state.db", STEPS, read_only=read_only)


class Ledger:
    def __init__(self, root: str, *, read_only: bool) -> None:
        self.root = root
        self.folder = tree_folder(root)
        self.database = open_state(root, read_only=read_only)
        self.kept = Kept(f"{self.folder}/kept.db", read_only=read_only)
        self.troubles: list[str] = []
        self.taints = TaintStore.shared(read_only=read_only)
        self._facts = Facts(self.database)
        self._locks = Locks(root)
        self._entries: list[LogEntry] = []
        self._is_without_lock = False
        self._folder_stamp = UNTRUSTED

        # A new table is one line here. Its kind is stored, so it never changes.
        self.accepted: Table[Accepted] = self._table(BASELINE, Accepted)
        self.clean_files = self.tables[CLEAN_FILES] = NotingTable[Parts](Parts)
        """The baseline of the files that git vouches for, by folder."""
        self.violations: Table[Violation] = self._table("violation", Violation, _UNREADABLE_VIOLATION)
        self.rewrites: Table[Rewrite] = self._table("rewrite", Rewrite)
        self.dormant: Table[tuple[Violation, Accepted | None]] = self._table(
            "dormant", tuple[Violation, Accepted | None]
        )
        """Violations, with their baselines, of rules that the present branch lacks."""
        self.conflicts: Table[tuple[bytes | None, ...]] = self._table("conflict", tuple[bytes | None, ...])
        """Both sides of each file that git left to be resolved."""
        self.broken: Table[str] = self._table("broken", str, "")
        """The text of each decision file that a person or git left invalid."""
        self.drafts: Table[str] = self._table("draft", str)
        """The state of each file that an agent added and nobody has committed."""
        self.sessions: Table[Session] = self._table("session", Session)
        self.spans: Table[Span] = self._table("span", Span)
        """Numbered from 0, since the last sweep."""
        self.shown: Table[frozenset[str]] = self._table("shown", frozenset[str])
        """The records that each session has been given."""
        self.approvals: Table[Approval] = self._table("approval", Approval)
        self.debts: Table[Debt] = self._table("debt", Debt)
        self.moves: Table[Moves] = self._table("moves", Moves)
        """These three by rule id."""
        self.main_files: Table[MainFiles] = self._table("main files", MainFiles)
        """By folder, for rules whose files are final once merged."""
        self.periods: Table[Period] = self._table("period", Period)
        self.script_files: Table[ScriptFile] = self._table("script", ScriptFile)
        self._headers: Table[Header] = self._table("header", Header, Header(root))

    @property
    def tables(self) -> dict[str, Table[Any]]:
        return self._facts.tables

    @property
    def is_new(self) -> bool:
        return not self._headers

    @property
    def header(self) -> Header:
        return self._headers.get("") or Header(self.root)

    def amend_header(self, **changes: Any) -> None:
        if (header := msgspec.structs.replace(self.header, **changes)) != self._headers.find(""):
            self._headers.put("", header)

    @property
    def has_unsaved_violations(self) -> bool:
        changed = self.violations.unsaved or self.conflicts.unsaved or self._headers.unsaved
        return bool(changed) or not (self._facts.is_saved and self.taints.is_saved)

    @property
    def is_saved(self) -> bool:
        """False while something from a finished turn exists only in this process's memory."""
        return self.database.read_only or (
            self._facts.is_saved and self.kept.is_saved and self.taints.is_saved
        )

    def content(self, accepted: Accepted | None) -> bytes | None:
        if accepted is None:
            return None
        return self.kept.get(accepted.state) if accepted.content is None else accepted.content

    def log(self, entry: LogEntry) -> None:
        self._entries.append(entry)
        if len(self._entries) > _MAX_UNSAVED_ENTRIES:
            self._entries = audit.shortened(self._entries, _MAX_UNSAVED_ENTRIES // 2)

    def begin(self) -> set[str]:
        """Take the tree's turn among processes and load what others saved. Returns the paths they changed."""
        may_be_replaced = False
        if not self.database.read_only:
            self._take_turn()
            # Removing or replacing a file changes its folder. `end` looks at the files themselves.
            stamp, self._folder_stamp = self._folder_stamp, trusted_stamp_at(self.folder)
            if may_be_replaced := stamp == UNTRUSTED or stamp != self._folder_stamp:
                self.database.notice_replacement()
        may_be_behind = self._locks.was_taken_by_others or self._is_without_lock or self.database.read_only
        if may_be_behind or may_be_replaced or self.database.failure or not self._headers:
            with contextlib.suppress(StoreError):  # The database's troubles have the cause.
                self._facts.catch_up()
                self._locks.was_taken_by_others = False
                if self.is_new:
                    self._notice_loss()
        if may_be_replaced:
            self.kept.notice_replacement(self._wanted_in_order)
            self.taints.catch_up()
        if self.database.was_replaced:
            self.save()
        loaded, self._facts.loaded = self._facts.loaded, set()
        return {key for kind, key in loaded if kind in _JUDGED_AGAIN} if loaded else set()

    def expected(self) -> Expected | None:
        """After `end`: what `begin` looks at. None if it has something to load or to try again."""
        is_troubled = self.database.failure or self._is_without_lock or self.kept.database.was_replaced
        if is_troubled or self.database.read_only or self.is_new or not self.is_saved:
            return None
        return None if self._facts.loaded or self.clean_files.loaded else {self.folder: self._folder_stamp}

    def resume(self) -> bool:
        """Take the turn if it is free, and say whether no other process has had it since."""
        try:
            return self._locks.take_turn(wait=False) and not self._locks.was_taken_by_others
        except OSError:
            return False

    def pause(self) -> bool:
        """After `resume`: end the turn if it has nothing to save, and say whether it did."""
        is_idle = (
            not (self._entries or any(table.unsaved for table in self.tables.values())) and self.is_saved
        )
        if is_idle:
            self._locks.end_turn()
        return is_idle

    def save(self) -> None:
        """What cannot be written stays in memory for the next try."""
        self._save(prune=False)

    def end(self) -> None:
        try:
            if not self.database.read_only:
                self.database.notice_replacement()
                self.kept.notice_replacement(self._wanted_in_order)
            self.taints.catch_up()
            self.save()
        finally:
            self._locks.end_turn()

    def withheld(self) -> str:
        """A message if the daemon holds state that is not in the database; otherwise empty."""
        if self._locks.has_unsaved_elsewhere():
            cause = f"it could not save them in {self.folder}"
        elif self._locks.is_in_use_elsewhere() and not self._has_rows():
            cause = f"{self.database.path} was removed or damaged"
        else:
            return ""
        return (
            f"hdr's daemon may hold violations that cannot be seen from here: {cause}.\n"
            "Free some space or correct the permissions; it tries again at each hook event, and every minute."
        )

    def claim(self) -> None:
        """Before a command's `begin`: raise StoreError unless it has the lock and all the state to write."""
        try:
            if not self._locks.take_turn(wait=True):
                raise Busy(f"{self._lock_is_kept()}.\nEnd or resume that process, and try again.")
        except OSError as error:
            raise StoreError(
                f"hdr cannot use {self._locks.path}: {reason(error)}.\nRun `hdr doctor`."
            ) from None
        if withheld := self.withheld():
            raise StoreError(withheld)
        self.database.try_writing()

    def commit(self) -> None:
        """Save a command's changes, or raise StoreError and save none."""
        try:
            self.kept.save()
            self._require_saved(self.kept)
            self._facts.stage()
            with self.database.transaction() as connection:
                if self._facts.merge(connection) or self._locks.has_unsaved_elsewhere():
                    raise StoreError("An agent's session changed hdr's state meanwhile.\nTry again.")
                position = self._facts.write(connection)
                connection.executemany(*audit.insertion(self._entries))
                self.taints.save()
                self._require_saved(self.taints)
        finally:
            self.taints.forgiven.clear()
        self._facts.saved(position)
        self._entries = []

    @property
    def has_troubles(self) -> bool:
        of_files = self.database.troubles or self.kept.database.troubles or self.taints.database.troubles
        return bool(of_files or self.troubles or self._facts.undecodable)

    def take_troubles(self) -> list[str]:
        """What the person has yet to be told."""
        troubles = self.take_gaps() + self.kept.database.troubles
        self.kept.database.troubles = []
        return list(dict.fromkeys(troubles))

    def take_gaps(self) -> list[str]:
        if gaps := self.gaps():
            for source in (self.troubles, self.database.troubles, self.taints.database.troubles):
                source.clear()
            self.taints.note_told()
        return gaps

    def gaps(self) -> list[str]:
        """The troubles that can hide a violation."""
        if self._facts.undecodable:
            damaged = [key or kind for kind, key in self._facts.undecodable]
            self._facts.undecodable = []
            self.troubles.append(
                f"{self.database.path}: what hdr remembered of {some(damaged)} is damaged. "
                "Review recent changes there with git. Run `hdr doctor`."
            )
        return [*self.troubles, *self.database.troubles, *self.taints.database.troubles]

    def databases(self) -> list[Database]:
        return [self.database, self.kept.database, self.taints.database]

    def take_over(self, old: "Ledger") -> None:
        """Before the first `begin`: carry on with what another ledger's finished turns left unsaved."""
        self._facts.take_over(old._facts)
        self.kept, self._entries = old.kept, old._entries
        self.troubles += old.take_troubles()
        self.database.failure = old.database.failure

    def signal_unsaved(self) -> None:
        """Let commands know whether the database is all that there is to know."""
        self._locks.signal_unsaved(not (self._facts.is_saved and self.taints.is_saved))

    def prune(self) -> None:
        """Drop what is old, and content that neither the baseline nor anything open refers to."""
        # Counted from the last event, not from now: until one comes, a session's calls have not been judged.
        last_event = max((session.seen for session in self.sessions.values()), default=0.0)
        for name, session in list(self.sessions.items()):
            has_live_job = any(job.has_process for job in session.jobs)
            if min(last_event, time.time()) - session.seen > _SESSION_SECONDS and not has_live_job:
                self.sessions.put(name, None)
        for reader in [reader for reader in self.shown if reader.partition("\0")[0] not in self.sessions]:
            self.shown.put(reader, None)
        self._save(prune=True)
        # Otherwise the database may refer to content that memory does not.
        if self.is_saved and not (self._is_without_lock or self.database.is_failing):
            self.database.write(*audit.pruning())
            self.database.tidy()
            self.kept.prune(self.wanted_content())

    def wanted_content(self) -> set[str]:
        return set(self._wanted_in_order())

    def close(self) -> None:
        self.database.close()
        self.kept.database.close()
        self._locks.close()

    def _table(self, kind: str, shape: Any, stand_in: Any = None) -> Table[Any]:
        return self._facts.tables.setdefault(kind, Table(shape, stand_in))

    def _wanted_in_order(self) -> list[str]:
        """What the disk no longer has comes first."""
        wanted = [self.accepted.find(path) for path in self.violations]
        wanted += [rewrite.original for rewrite in self.rewrites.values()]
        wanted += [accepted for _, accepted in self.dormant.values()]
        return [it.state for it in (*wanted, *self.accepted.values()) if it]

    def _save(self, *, prune: bool) -> None:
        if self.database.read_only:
            return
        self.kept.save()
        self.taints.save()
        self._facts.stage()
        if prune or self._entries or not self._facts.is_saved:
            with contextlib.suppress(StoreError):
                with self.database.transaction() as connection:
                    self._facts.merge(connection)
                    position = self._facts.write(connection, prune=prune)
                    connection.executemany(*audit.insertion(self._entries))
                self._facts.saved(position)
                self._entries = []
        if self._facts.position:
            self._locks.signal_in_use()
        self.signal_unsaved()

    def _has_rows(self) -> bool:
        with contextlib.suppress(StoreError):
            return os.path.exists(self.database.path) and bool(
                self.database.rows("SELECT 1 FROM facts LIMIT 1")
            )
        return False

    def _notice_loss(self) -> None:
        if self._locks.was_in_use() and not self._locks.is_in_use_elsewhere():
            if not self.database.was_replaced:
                self.troubles.append(
                    f"{self.database.path} was removed or emptied, so hdr starts again from HEAD. "
                    "Earlier violations may be forgotten: review recent changes with git."
                )
            if not self.database.read_only:
                self._locks.forget_use()

    def _require_saved(self, part: Kept | TaintStore) -> None:
        if not part.is_saved or part.database.is_failing:
            raise StoreError(
                f"hdr cannot use {part.database.failure or part.database.path}.\nRun `hdr doctor`."
            )

    def _take_turn(self) -> None:
        """A hook goes on without the lock rather than keep an agent out. It waits once for one holder."""
        try:
            fault = "" if self._locks.take_turn(wait=not self._is_without_lock) else self._lock_is_kept()
        except OSError as error:
            fault = f"hdr cannot use {self._locks.path}: {reason(error)}"
        if fault and not self._is_without_lock:
            self.troubles.append(f"{fault}. Rules are still enforced without the lock. Run `hdr doctor`.")
        self._is_without_lock = bool(fault)

    def _lock_is_kept(self) -> str:
        return f"Another hdr process, perhaps a suspended one, keeps the lock on {self._locks.path}"
