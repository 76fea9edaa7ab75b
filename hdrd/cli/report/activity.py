"""What hdr has stopped, asked and warned of, counted over time."""

import datetime
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from hdrd.cli.counts import STOPS
from hdrd.store.audit import LogEntry

_FEWEST_BARS = 30
_MOST_BARS = 60
_WEEK = 7


class Bar(Struct, frozen=True):
    position: int
    day: datetime.date
    """The first that it covers."""
    counts: Counter[str]


class Activity(Struct, frozen=True):
    entries: list[LogEntry]
    """Newest first."""
    bars: list[Bar]
    """Only those that are not empty."""

    @property
    def totals(self) -> Counter[str]:
        return Counter(entry.verdict for entry in self.entries)

    @property
    def stops(self) -> int:
        return sum(entry.verdict in STOPS for entry in self.entries)

    @property
    def peak(self) -> int:
        return max((bar.counts.total() for bar in self.bars), default=0)


class Timeline:
    """The axis that all charts share, so that they can be compared: days, or weeks for a long log."""

    def __init__(self, entries: Iterable[LogEntry], today: datetime.date) -> None:
        days = {today, *map(_day, entries)}
        self.last = max(days)
        span = (self.last - min(days)).days + 1
        self.days_per_bar = 1 if span <= _MOST_BARS else _WEEK * -(-span // (_WEEK * _MOST_BARS))
        self.width = max(_FEWEST_BARS if self.days_per_bar == 1 else 1, -(-span // self.days_per_bar))
        self.first = self.last - datetime.timedelta(self.width * self.days_per_bar - 1)

    @property
    def unit(self) -> str:
        return {1: "day", _WEEK: "week"}.get(self.days_per_bar, f"{self.days_per_bar // _WEEK} weeks")

    def activity(self, entries: list[LogEntry]) -> Activity:
        counts: dict[int, Counter[str]] = {}
        for entry in entries:
            position = (_day(entry) - self.first).days // self.days_per_bar
            counts.setdefault(position, Counter())[entry.verdict] += 1
        bars = [
            Bar(position, self.first + datetime.timedelta(position * self.days_per_bar), counts[position])
            for position in sorted(counts)
        ]
        return Activity(sorted(entries, key=lambda entry: -entry.time), bars)


def _day(entry: LogEntry) -> datetime.date:
    return datetime.date.fromtimestamp(entry.time)
