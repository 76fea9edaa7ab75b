"""Where rules come from: the repository's own log, its packs, and the person's folder.

A source is a folder of decision files. A file says `HDR-004` wherever it lies, and the source's name is put
before that id when the file is read. So no file can name, replace or retire another source's decision.
"""

import os
import re
from typing import NamedTuple

from hdrd.files.view import DISK
from hdrd.places import Places

DECISIONS_FOLDER = ".hdr/decisions"
PACKS_FOLDER = ".hdr/packs"
PERSONAL = "user"
_PACK_NAME = re.compile("[a-z0-9][a-z0-9._-]{0,63}")


class Source(NamedTuple):
    name: str
    """Empty for the repository's own log."""
    folder: str
    """Relative to the root, or absolute."""

    def qualified(self, plain_id: str) -> str:
        return f"{self.name}/{plain_id}" if self.name else plain_id


OWN = Source("", DECISIONS_FOLDER)


def pack_source(name: str) -> Source:
    return Source(name, f"{PACKS_FOLDER}/{name}")


def pack_sources(root: str) -> list[Source]:
    names = sorted(filter(is_pack_name, DISK.names(f"{root}/{PACKS_FOLDER}")))
    return [pack_source(name) for name in names if os.path.isdir(f"{root}/{PACKS_FOLDER}/{name}")]


def personal_folder(places: Places) -> str:
    """As the environment spells it. This costs no system call."""
    config = places.config if os.path.isabs(places.config) else f"{places.home}/.config"
    return os.path.normpath(f"{config}/hdr/decisions")


def personal_source(places: Places) -> Source:
    """Symlinks from the settings folder down are not resolved, so removing one is removing the rules."""
    above, *names = personal_folder(places).rsplit("/", 3)
    return Source(PERSONAL, os.path.join(os.path.realpath(above or "/"), *names))


def all_sources(root: str, places: Places) -> list[Source]:
    return [OWN, *pack_sources(root), personal_source(places)]


def has_personal_rules(places: Places) -> bool:
    return any(map(is_decision_name, DISK.names(personal_folder(places))))


def is_pack_name(name: str) -> bool:
    return name != PERSONAL and _PACK_NAME.fullmatch(name) is not None


def is_decision_name(name: str) -> bool:
    """Editors' lock files (`.#x.json`) and macOS's sidecars (`._x.json`) are not decisions."""
    return name.endswith(".json") and not name.startswith((".#", "._"))


def source_name(decision_id: str) -> str:
    return decision_id.rpartition("/")[0]


def plain_id(decision_id: str) -> str:
    """The id as its file has it."""
    return decision_id.rpartition("/")[2]


def is_own(decision_id: str) -> bool:
    return "/" not in decision_id


def is_personal(decision_id: str) -> bool:
    return source_name(decision_id) == PERSONAL
