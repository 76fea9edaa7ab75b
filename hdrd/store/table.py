"""A dictionary that remembers which of its keys have yet to be saved."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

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


class Table(Mapping[str, _V], Generic[_V]):
    def __init__(self, shape: Any, stand_in: _V | None = None) -> None:
        self._shape = shape
        self.stand_in = stand_in
        """What takes the place of a stored value that cannot be decoded."""
        self._items: dict[str, _V] = {}
        self.unsaved: set[str] = set()

    def __getitem__(self, key: str) -> _V:
        return self._items[key]

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def find(self, key: str) -> _V | None:
        return self._items.get(key)

    def put(self, key: str, value: _V | None) -> None:
        """Set the key, or remove it with None."""
        if value is not None:
            self._items[key] = value
        elif self._items.pop(key, None) is None:
            return
        self.unsaved.add(key)

    def load(self, key: str, stored: bytes | None) -> None:
        if stored is None:
            self._items.pop(key, None)
        else:
            self._items[key] = decode(stored, self._shape)

    def stored(self, key: str) -> bytes | None:
        return encode(self._items[key]) if key in self._items else None
