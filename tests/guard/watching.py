"""The ways of noticing changes on which the guard's tests run."""

import os
import random
import sys
import time
import zlib

from hdrd.guard import work_tree
from hdrd.workspace import tracker, vouching, watcher

OTHER_MODES = ("poll", "events", "lossy")
_REAL_DRAIN = watcher.Watcher.drain
_REAL_VOUCH = vouching.vouch


def modes_for(test_name):
    """inotify, and one other mode that the name picks. HDR_TEST_WATCH=all, or a list, chooses instead."""
    if chosen := os.environ.get("HDR_TEST_WATCH"):
        modes = ["inotify", *OTHER_MODES] if chosen == "all" else chosen.split(",")
    else:
        modes = ["inotify", OTHER_MODES[zlib.crc32(test_name.encode()) % len(OTHER_MODES)]]
    return [mode for mode in modes if mode != "inotify" or sys.platform == "linux"]


def let_git_vouch(monkeypatch):
    """Treat every tree as a large one. Git vouches for no file that is younger than a tick of the clock."""
    monkeypatch.setattr(work_tree, "MAX_ALWAYS_READ", 0)
    monkeypatch.setattr(vouching, "vouch", lambda *arguments: time.sleep(0.06) or _REAL_VOUCH(*arguments))


def watch_with(mode, monkeypatch, seed=0):
    """`events` is the real watcher, even for a small tree. `lossy` delays, shuffles and drops its reports."""
    if os.environ.get("HDR_TEST_VOUCH"):
        let_git_vouch(monkeypatch)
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
