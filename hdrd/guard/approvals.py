"""A person's yes to an `ask` rule, given with `hdr approve` where the harness cannot prompt them."""

import hashlib
import time

from msgspec.structs import replace

from hdrd.blame.rows import Approval
from hdrd.events import Event
from hdrd.store.table import Table

APPROVAL_SECONDS = 15 * 60


class Approvals:
    """One event's call, against the approvals of one work tree."""

    def __init__(self, table: Table[Approval], event: Event) -> None:
        assert event.call
        self._table = table
        # Commands are never stored.
        self._call = hashlib.sha256(ascii((event.call.name, event.call.action)).encode()).hexdigest()[:32]

    def lets_through(self, rule_id: str) -> bool:
        found = self._table.find(rule_id) or Approval()
        return 0 <= time.time() - found.granted < APPROVAL_SECONDS and found.granted_for in ("", self._call)

    def note_asked(self, rule_id: str) -> None:
        self._table.put(rule_id, replace(self._table.find(rule_id) or Approval(), asked=self._call))

    def use(self, rule_id: str) -> None:
        self._table.put(rule_id, None)

    def note_ran(self, rule_id: str) -> None:
        """The person said yes at a prompt, so a later approval is not about this call."""
        if (found := self._table.find(rule_id)) and found.asked == self._call:
            self._table.put(rule_id, replace(found, asked=""))


def grant(table: Table[Approval], rule_id: str) -> bool:
    """Returns whether the approval is for a call that was asked about, and not for the next one."""
    asked = (table.find(rule_id) or Approval()).asked
    table.put(rule_id, Approval(asked, time.time(), asked))
    return bool(asked)
