"""A small memory of the latest keys, safe to share between threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")
_MAX_KEYS = 1024


class Recent(Generic[_K, _V]):
    def __init__(self) -> None:
        self._items: OrderedDict[_K, _V] = OrderedDict()
        self._lock = threading.Lock()
        self.get: Callable[[_K], _V | None] = self._items.get

    def put(self, key: _K, value: _V) -> _V | None:
        """Returns what the key held before."""
        with self._lock:
            earlier = self._items.get(key)
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > _MAX_KEYS:
                self._items.popitem(last=False)
        return earlier
