"""Exit statuses, as far as they can be known."""

import enum
from collections.abc import Iterable


class ExitStatus(enum.IntEnum):
    """Ordered, so that `min` is the status of "all of these succeed"."""

    FAILED = -2
    UNLIKELY = -1
    UNKNOWABLE = 0
    """A test whose answer cannot be known."""
    LIKELY = 1
    """An ordinary program, taken to succeed."""
    OK = 2

    def negated(self) -> "ExitStatus":
        return _BY_VALUE[-self]


FAILED, UNLIKELY, UNKNOWABLE, LIKELY, OK = ExitStatus
_BY_VALUE = {status.value: status for status in ExitStatus}


def status_of(truth: bool | None) -> ExitStatus:
    return UNKNOWABLE if truth is None else OK if truth else FAILED


def either(statuses: Iterable[ExitStatus]) -> ExitStatus:
    """What is known when any one of these may be the status."""
    ordered = sorted(statuses)
    return ordered[0] if ordered[0] > 0 else ordered[-1] if ordered[-1] < 0 else UNKNOWABLE
