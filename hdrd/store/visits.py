"""The other work trees that a session has worked in, so that they are watched for it after a restart too.

Losing this list only defers a report: each tree's own ledger has the session's open calls, and its next
event judges what they changed.
"""

import contextlib
import hashlib
import os

from hdrd.files.expiry import remove_older_than
from hdrd.files.folders import state_folder
from hdrd.files.view import DISK

_KEPT_SECONDS = 2 * 86400


def load(session: str) -> tuple[str, ...]:
    try:
        return tuple(os.fsdecode(name) for name in DISK.read(_path(session)).split(b"\0")[:-1])
    except OSError:
        return ()


def save(session: str, folders: tuple[str, ...]) -> None:
    """Without waiting for the disk: it is on the hot path, and need only outlive the daemon."""
    path = _path(session)
    with contextlib.suppress(OSError):
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        staged = f"{path}.{os.urandom(4).hex()}"
        with open(staged, "wb") as file:
            file.writelines(os.fsencode(folder) + b"\0" for folder in folders)
        os.replace(staged, path)


def prune() -> None:
    remove_older_than(os.path.dirname(_path("")), _KEPT_SECONDS)


def _path(session: str) -> str:
    return f"{state_folder()}/visits/{hashlib.sha256(session.encode(errors='replace')).hexdigest()[:24]}"
