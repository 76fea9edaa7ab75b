"""Telling with few system calls that some paths are as expected."""

import os

from hdrd.workspace.absent import exists
from hdrd.workspace.stamps import UNTRUSTED, Expected, stamp, trusted_stamp_at


class Glance:
    def __init__(self, expected: Expected) -> None:
        self._absent = [path for path, known in expected.items() if known is None]
        self._present = [path for path, known in expected.items() if known is not None]
        self._stamps = [expected[path] for path in self._present]

    def holds(self) -> bool:
        try:
            stamps = list(map(stamp, map(os.lstat, self._present)))
        except OSError:
            return False
        return stamps == self._stamps and not any(map(exists, self._absent))


def by_folder(expected: Expected) -> Expected:
    """Implies `expected`, in fewer paths: nothing appears in a folder while its stamp stays the same."""
    fewer: Expected = {path: known for path, known in expected.items() if known is not None}
    absent: dict[str, list[str]] = {}
    for path in expected.keys() - fewer.keys():
        if not any(path.startswith(f"{other}/") and known is None for other, known in expected.items()):
            absent.setdefault(f"{path.rpartition('/')[0]}/.", []).append(path)
    for folder, paths in absent.items():
        known = trusted_stamp_at(folder) if len(paths) > 1 or folder in fewer else UNTRUSTED
        if known == UNTRUSTED or any(map(exists, paths)) or fewer.setdefault(folder, known) != known:
            fewer |= dict.fromkeys(paths)
    return fewer
