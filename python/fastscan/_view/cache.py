"""A cache of bounded size for several threads."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """A least-recently-used cache that always keeps the newest value, however large."""

    def __init__(self, most_bytes: int, bytes_of: Callable[[Value], int]) -> None:
        self._room = most_bytes
        self._bytes_of = bytes_of
        self._values: OrderedDict[Hashable, Value] = OrderedDict()
        self._lock = threading.Lock()
        self._key_locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def get(
        self,
        key: Hashable,
        make: Callable[[Value | None], Value],
        suffices: Callable[[Value], bool] = lambda _: True,
    ) -> Value:
        """Return the cached value, or call `make` if it is missing or `suffices` rejects it.

        `make` receives the rejected value, if any. Only one call runs at a time for each key.
        """
        with self._lock:
            key_lock = self._key_locks.setdefault(key, threading.Lock())
        with key_lock:
            with self._lock:
                value = self._values.get(key)
            if value is None or not suffices(value):
                value = make(value)
            self._keep(key, value)
            return value

    def _keep(self, key: Hashable, value: Value) -> None:
        with self._lock:
            if key in self._values:
                self._room += self._bytes_of(self._values.pop(key))
            self._values[key] = value
            self._room -= self._bytes_of(value)
            while self._room < 0 and len(self._values) > 1:
                self._room += self._bytes_of(self._values.popitem(last=False)[1])
