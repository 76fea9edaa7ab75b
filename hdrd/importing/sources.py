"""Finds and reads the files to import."""

import glob
import os
from collections.abc import Sequence
from typing import NamedTuple

from hdrd.errors import HdrError, reason
from hdrd.files.strict_json import decode_text
from hdrd.files.view import read_regular, relative_to
from hdrd.harnesses import HARNESSES
from hdrd.harnesses.permissions import MAX_FILE_BYTES, PermissionFormat, Restriction

MAX_ENTRIES = 2000


class Source(NamedTuple):
    name: str
    """From the root, or absolute if it lies outside."""
    restrictions: list[Restriction]
    fault: str = ""
    """Why it cannot be read."""


def formats() -> list[PermissionFormat]:
    return [each for harness in HARNESSES.values() for each in harness.permission_formats()]


def read_sources(root: str, given: Sequence[str]) -> list[Source]:
    """The given files, or else the repository's own. Raises HdrError."""
    usual = (
        f"{root}/{name}"
        for each in formats()
        for pattern in each.usual_files
        for name in sorted(glob.glob(pattern, root_dir=root))
    )
    return [_read(root, path) for path in dict.fromkeys(map(os.path.abspath, given) if given else usual)]


def _read(root: str, path: str) -> Source:
    name = relative_to(path, root)
    if not (found := next((each for each in formats() if path.lower().endswith(each.suffix)), None)):
        raise HdrError(
            f"{name}: hdr imports files that end in {', '.join(each.suffix for each in formats())}."
        )
    try:
        restrictions = list(found.read(decode_text(read_regular(path, MAX_FILE_BYTES))))
    except OSError as error:
        return Source(name, [], reason(error))
    except ValueError as error:
        return Source(name, [], str(error))
    if len(restrictions) > MAX_ENTRIES:
        return Source(name, [], f"it has {len(restrictions)} entries; the limit is {MAX_ENTRIES}")
    return Source(name, restrictions)
