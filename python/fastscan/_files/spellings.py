"""Finds the input that a path means, if the path was written in another folder."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from fastscan._files.store import Input, LocalStore
from fastscan._files.urls import is_url
from fastscan._words import listed, quoted, valid

Parts = tuple[str, ...]


class UnknownFileError(Exception):
    """A path matches no input, or more than one."""


class FileSpellings:
    def __init__(self, inputs: Sequence[Input], folder: str) -> None:
        """`folder` holds the file in which the paths are written."""
        self._inputs, self._folder = inputs, folder
        self._by_path = {found.path: number for number, found in enumerate(inputs)}
        self._by_identity = {found.identity: number for number, found in enumerate(inputs)}
        self._by_name: dict[Parts, list[int]] = defaultdict(list)
        for number, found in enumerate(inputs):
            self._by_name[_parts(found.path)[-1:]].append(number)
        self._moved_from: dict[int, str] = {}

    def find(self, path: str) -> int:
        """Return the index of the input that `path` refers to."""
        if path in self._by_path:
            return self._by_path[path]
        places = (path, os.path.join(self._folder, path))
        existing = [found for found in map(LocalStore().lookup, places) if found]
        for found in existing:
            if found.identity in self._by_identity:
                return self._by_identity[found.identity]
        # A repaired copy has the same file names as its original, but different record numbers.
        matches = [] if existing else self._matches(path)
        if len(matches) == 1:
            return matches[0]
        if matches:
            names = listed((self._inputs[number].path for number in matches), 3)
            raise UnknownFileError(
                f"{quoted(path)} matches several files: {names}; add its folder to the path"
            )
        names = listed((found.path for found in self._inputs), 3)
        what = "exists, but is not among" if existing else "is not among"
        raise UnknownFileError(f"{quoted(path)} {what} the files that were given: {names}")

    def _matches(self, path: str) -> list[int]:
        parts = _parts(path)
        named = {number: self._inputs[number].path for number in self._by_name[parts[-1:]]}
        matches = [
            number
            for number, given in named.items()
            if _ends_with(_parts(given if is_url(given) else os.path.abspath(given)), parts)
        ]
        if matches or not re.match(r"[/\\]|[A-Za-z]:[/\\]", path):
            return matches
        # The project was moved, or is on another machine. Only one old path can lead to a file.
        return [
            number
            for number, given in named.items()
            if _ends_with(parts, _parts(given))
            and self._moved_from.setdefault(number, path) == path
        ]


def _parts(path: str) -> Parts:
    """Return the path's components after the last `..`, normalised across operating systems."""
    names = re.split(r"[/\\]", unicodedata.normalize("NFC", valid(path).strip()))
    start = max((index + 1 for index, name in enumerate(names) if name == ".."), default=0)
    return tuple(name for name in names[start:] if name not in ("", "."))


def _ends_with(parts: Parts, end: Parts) -> bool:
    return parts[-len(end) :] == end
