"""The shapes of `--json` output, which scripts depend on.

Each is filled field by field from hdr's own types, so a rename inside hdr is a type error here and never
a change of output. `Json` admits no other struct.
"""

import datetime
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import msgspec


class Shape(msgspec.Struct, frozen=True):
    def fields(self) -> dict[str, "Json"]:
        """To spread into a larger object."""
        return msgspec.structs.asdict(self)


Json: TypeAlias = Shape | Mapping[str, "Json"] | Sequence["Json"] | str | float | datetime.date | None


def as_in_file(part: msgspec.Struct) -> Json:
    """A check or a history entry, whose shape is fixed by the format of decision files."""
    written: Json = msgspec.to_builtins(part)
    return written
