"""A dictionary that remembers which of its keys have yet to be saved."""

import json
from typing import Any, TypeVar

import msgspec

_V = TypeVar("_V")
UNDECODABLE = (ValueError, TypeError, RecursionError)
"""What `decode` raises."""


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        # A file name that is not UTF-8 holds lone surrogates, which only the standard library writes.
        return json.dumps(msgspec.to_builtins(value)).encode()


def decode(stored: bytes, shape: Any) -> Any:
    try:
        return msgspec.json.decode(stored, type=shape)
    except msgspec.DecodeError:
        return msgspec.convert(json.loads(stored), shape)


class Table(dict[str, _V]):
    """Change it only through `put`. It is a real dict because every event reads many tables."""

    def __init__(self, shape: Any, stand_in: _V | None = None) -> None:
        self._shape = shape
        self.stand_in = stand_in
        """What takes the place of a stored value that cannot be decoded."""
        self.unsaved: set[str] = set()

    def find(self, key: str) -> _V | None:
        return self.get(key)

    def put(self, key: str, value: _V | None) -> None:
        """Set the key, or remove it with None."""
        if value is not None:
            self[key] = value
        elif self.pop(key, None) is None:
            return
        self.unsaved.add(key)

    def load(self, key: str, stored: bytes | None) -> None:
        if stored is None:
            self.pop(key, None)
        else:
            self[key] = decode(stored, self._shape)

    def stored(self, key: str) -> bytes | None:
        return encode(self[key]) if key in self else None


class NotingTable(Table[_V]):
    def __init__(self, shape: Any) -> None:
        super().__init__(shape)
        self.loaded: set[str] = set()
        """The keys that came from the database, or were removed there. The reader empties it."""

    def load(self, key: str, stored: bytes | None) -> None:
        self.loaded.add(key)
        super().load(key, stored)
