"""A pack's pin: where its copy came from, and the digest that the copy had."""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from hdrd.decisions.parse import MAX_FILE_BYTES
from hdrd.decisions.sources import Source, is_decision_name, pack_sources
from hdrd.errors import HdrError, reason
from hdrd.files import strict_json
from hdrd.files.view import DISK, read_regular

PIN_FILE = "pack.toml"
SHIPPED_ORIGIN = "hdr:"
"""Before the name of a pack that comes with hdr."""


class Pin(Struct, frozen=True, kw_only=True):
    origin: str
    """A shipped pack, a git URL without credentials, or a path: absolute, or from the root."""
    ref: str = ""
    """The branch, tag or commit that was asked for. Empty for the origin's default."""
    commit: str = ""
    """Empty if no commit holds these rules."""
    digest: str

    def render(self) -> bytes:
        fields = msgspec.structs.asdict(self).items()
        lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in fields if value]
        return "\n".join(["# Written by `hdr pack`. Change the pack at its origin.", *lines, ""]).encode()


def read_pin(root: str, pack: Source) -> Pin:
    name = f"{pack.folder}/{PIN_FILE}"
    try:
        text = strict_json.decode_text(read_regular(f"{root}/{name}", MAX_FILE_BYTES))
        return msgspec.convert(tomllib.loads(text), Pin)
    except OSError as error:
        raise HdrError(f"{name}: {reason(error)}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise HdrError(f"{name}: {error}") from None


def digest_of(files: Mapping[str, bytes]) -> str:
    """Of what the decision files say, so that a formatter or git's line ends do not change it."""
    said = {name: strict_json.loads(strict_json.decode_text(content)) for name, content in files.items()}
    return "sha256:" + hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()


def is_intact(root: str, pack: Source, pin: Pin) -> bool:
    folder = f"{root}/{pack.folder}"
    try:
        names = filter(is_decision_name, DISK.names(folder))
        return pin.digest == digest_of(
            {name: read_regular(f"{folder}/{name}", MAX_FILE_BYTES) for name in names}
        )
    except (OSError, ValueError):
        return False


def pin_warnings(root: str) -> Iterator[str]:
    for pack in pack_sources(root):
        try:
            pin = read_pin(root, pack)
        except HdrError as error:
            if any(map(is_decision_name, DISK.names(f"{root}/{pack.folder}"))):
                yield f"{error}. So {pack.name} is not pinned: a person can remove it and add it again."
        else:
            if not is_intact(root, pack, pin):
                yield (
                    f"{pack.folder} no longer matches its digest, so it is not what {pin.origin} gave. "
                    f"A person can run `hdr pack update {pack.name}`."
                )
