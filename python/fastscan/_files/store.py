"""One input, and the local file system as a place to look for inputs."""

from __future__ import annotations

import os
import stat
from collections.abc import Hashable
from typing import Protocol

from fastscan._errors import InputError
from fastscan._results.frozen import Frozen
from fastscan._words import printable


class Store(Protocol):
    """Where paths are looked up: this machine, or a bucket or server."""

    def lookup(self, path: str) -> Input | None:
        """The file at exactly this path, if there is one."""

    def children(self, path: str) -> list[Input] | None:
        """The files directly in a folder, sorted; None if it is no folder."""

    def glob(self, pattern: str) -> list[Input]:
        """The files that match, sorted."""

    def read(self, found: Input, most: int) -> bytes:
        """The first bytes of a file."""


class Input(Frozen):
    """A file to read. The core reads these attributes, and a cluster's workers get them pickled."""

    path: str
    """As shown to people, and so without secrets."""
    size: int | None
    """None for a stream, which can be read only once."""
    identity: Hashable
    """Equal for two names of one file."""
    limit: int | None = None
    """Read no more than this many records."""
    remote: object | None = None
    """For a URL, what the core reads through."""

    @property
    def is_pipe(self) -> bool:
        """Whether it cannot be read a second time, as a stream from a server can."""
        return self.size is None and self.remote is None


def unreadable(path: str, error: OSError) -> InputError:
    return InputError(f"cannot read {printable(path)}: {error.strerror or error}")


class LocalStore:
    def lookup(self, path: str) -> Input | None:
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            if os.path.islink(path):
                raise InputError(f"cannot read {printable(path)}: it is a broken link") from None
            return None
        except OSError as error:
            if any(char in path for char in "*?"):
                return None  # Windows refuses these in a name.
            raise unreadable(path, error) from None
        if stat.S_ISDIR(status.st_mode):
            return None
        identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        return Input(path=path, size=size, identity=identity)

    def children(self, path: str) -> list[Input] | None:
        if not os.path.isdir(path):
            return None
        try:
            names = sorted(os.listdir(path))
        except OSError as error:
            raise unreadable(path, error) from None
        folder = os.path.join(path, "")
        found = (self.lookup(folder + name) for name in names if name[0] != ".")
        return [child for child in found if child and child.size is not None]

    def glob(self, pattern: str) -> list[Input]:
        import glob

        # Brackets in a folder's name are more likely its own than a character class.
        folder, name = os.path.split(pattern)
        if os.path.isdir(folder):
            pattern = os.path.join(glob.escape(folder), name)
        return [
            found for found in map(self.lookup, sorted(glob.glob(pattern, recursive=True))) if found
        ]

    def read(self, found: Input, most: int) -> bytes:
        try:
            with open(found.path, "rb") as file:
                return file.read(most)
        except OSError as error:
            raise unreadable(found.path, error) from None
