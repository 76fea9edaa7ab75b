"""Bringing a database up to the format that this hdr writes.

A database's format is an ordered list of steps, and its `user_version` is the number of steps applied.
To change a format, append a step. A released step is never edited.
"""

import sqlite3
from collections.abc import Callable, Sequence

from hdrd.errors import HdrError

Step = Sequence[str] | Callable[[sqlite3.Connection], None]
"""SQL statements, or a function for what SQL cannot say. Neither may commit."""


class NewerFormat(HdrError):
    pass


def version_of(connection: sqlite3.Connection, steps: Sequence[Step], path: str) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(steps):
        raise NewerFormat(f"{path}: written by a newer hdr (format {version}).\nUpgrade hdr.")
    return version


def migrate(connection: sqlite3.Connection, steps: Sequence[Step], path: str) -> None:
    """Apply all the missing steps, or none."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Read under the write lock, since another process may just have applied them.
        for step in steps[version_of(connection, steps, path) :]:
            if callable(step):
                step(connection)
            else:
                for statement in step:
                    connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(steps)}")


def migrated_copy(connection: sqlite3.Connection, steps: Sequence[Step], path: str) -> sqlite3.Connection:
    """An up-to-date copy in memory, for a process that may not write the file."""
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    try:
        connection.backup(copy)
        migrate(copy, steps, path)
    except BaseException:
        copy.close()
        raise
    return copy
