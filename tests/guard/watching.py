"""The ways of noticing changes on which the guard's tests run."""

import os
import random
import sys
import zlib

from hdrd.workspace import tracker, watcher

OTHER_MODES = ("poll", "events", "lossy")
_REAL_DRAIN = watcher.Watcher.drain


def modes_for(test_name):
    """inotify, and one other mode that the name picks. HDR_TEST_WATCH=all, or a list, chooses instead."""
    if chosen := os.environ.get("HDR_TEST_WATCH"):
        modes = ["inotify", *OTHER_MODES] if chosen == "all" else chosen.split(",")
    else:
        modes = ["inotify", OTHER_MODES[zlib.crc32(test_name.encode()) % len(OTHER_MODES)]]
    return [mode for mode in modes if mode != "inotify" or sys.platform == "linux"]


def watch_with(mode, monkeypatch, seed=0):
    """`events` is the real watcher, even for a small tree. `lossy` delays, shuffles and drops its reports."""
    monkeypatch.setenv("HDR_WATCH", "events" if mode in ("lossy", "deaf") else mode)
    if mode not in ("inotify", "poll"):
        monkeypatch.setattr(tracker, "MAX_ALWAYS_SWEPT", 0)
    chance, held = random.Random(seed), {}

    def drain(self):
        if (reported := _REAL_DRAIN(self)) is None:
            return None
        waiting = held.setdefault(self, [])
        waiting += [report for report in reported.items() if mode == "lossy" and chance.random() > 0.25]
        chance.shuffle(waiting)
        return dict(waiting.pop() for _ in range(chance.randint(0, len(waiting))))

    if mode in ("lossy", "deaf"):
        monkeypatch.setattr(watcher.Watcher, "drain", drain)
