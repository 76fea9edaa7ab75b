"""Choosing how a work tree's changes are noticed."""

import os
import re
import subprocess
import sys
from typing import Literal

from hdrd.files.view import is_within

WatchMode = Literal["inotify", "events", "poll"]


def watch_mode(root: str = "") -> WatchMode:
    """Set HDR_WATCH=poll where the system does not report every write, as on VM-shared file systems."""
    chosen = os.environ.get("HDR_WATCH")
    if chosen == "poll":
        return "poll"
    if chosen == "events":
        return "events"
    if sys.platform == "linux":
        return "inotify"
    return "poll" if root and is_remote(root, _mounts()) else "events"


def is_remote(path: str, mounts: str) -> bool:
    """Whether the output of macOS's or a BSD's `mount` puts the path on a network file system."""
    found = re.findall(r"(?m)^.+? on (/.*) \(([^()]*)\)$", mounts)
    above = [(len(point), options) for point, options in found if point == "/" or is_within(path, point)]
    return bool(above) and "local" not in max(above)[1].split(", ")


def _mounts() -> str:
    try:
        return os.fsdecode(subprocess.run(["/sbin/mount"], capture_output=True, timeout=2).stdout)
    except (OSError, subprocess.TimeoutExpired):
        return ""
