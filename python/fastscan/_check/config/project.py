"""Searches a project for the files that a path from another machine probably refers to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple

from fastscan._check.config.path_parts import is_of_role, tail_length
from fastscan._files.nearby import LIBRARY_SAMPLES
from fastscan._files.record_names import is_named_as_a_split, is_named_as_records
from fastscan._files.walk import Folder, walk

MAX_ENTRIES = 500_000

# Other repositories, and the copies that `fix` wrote.
_MARKS_ANOTHER = re.compile(r"\.git|changes-.*\.jsonl")


class Match(NamedTuple):
    """The files of one folder that have the name."""

    folder: str
    names: tuple[str, ...]
    length: int
    """How many parts of the path agree, from its end."""
    parts: tuple[str, ...]
    """The folders from the project's root down to the files."""


class Project:
    """The files below one folder, which are listed only if one is looked for."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(os.path.abspath(root))

    @classmethod
    def around(cls, path: str) -> Project:
        """Return the working directory if it contains the file, and otherwise the file's folder."""
        folder, here = Path(os.path.abspath(path)).parent, Path.cwd()
        return cls(here if folder.is_relative_to(here) and not _is_too_wide(here) else folder)

    def contains(self, path: str) -> bool:
        return Path(os.path.abspath(path)).is_relative_to(self.root)

    def files(self, *endings: str) -> list[str]:
        """Return the files with these endings, with those nearest to the root first."""
        return [
            os.path.join(_shown(folder), name)
            for folder, _, names in sorted(self._folders, key=lambda listing: len(listing[1]))
            for name in names
            if name.endswith(endings)
        ]

    @property
    def has_validation_records(self) -> bool:
        return any(
            (is_named_as_records(name) or is_named_as_a_split(name))
            and not is_of_role([*parts, name], "train")
            for folder, parts, names in self._folders
            if not LIBRARY_SAMPLES.search(folder)
            for name in names
        )

    def matches(self, wanted: Sequence[str]) -> list[Match]:
        found: dict[str, Match] = {}
        for folder, parts, files in (*self._folders, *self._around(wanted)):
            names = tuple(
                name for name in files if name == wanted[-1] or fnmatchcase(name, wanted[-1])
            )
            if names:
                length = tail_length(wanted, [*Path(folder).parts, names[0]])
                match = Match(_shown(folder), tuple(sorted(names)), length, parts)
                found.setdefault(os.path.realpath(folder), match)
        # A name such as `*.record` is too general to match without its folder.
        shortest = 1 if re.search(r"[^\W\d_]", wanted[-1].split(".")[0].replace("-of-", "")) else 2
        return sorted(candidate for candidate in found.values() if candidate.length >= shortest)

    @cached_property
    def _folders(self) -> list[tuple[str, tuple[str, ...], list[str]]]:
        folders, entries = [], 0
        for path, parts, files, subfolders, hidden in _listings(self.root):
            if not parts and _is_too_wide(self.root):
                subfolders.clear()
            if parts and (
                os.path.islink(path) or any(map(_MARKS_ANOTHER.fullmatch, files + hidden))
            ):
                subfolders.clear()
                continue
            entries += len(subfolders) + len(files)
            if entries > MAX_ENTRIES:
                # The unlisted files might contain an equally good match, so match nothing.
                return []
            folders.append((path, parts, files))
        return folders

    def _around(self, wanted: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...], list[str]]]:
        """Yield the folders found by using the end of the path as a relative path, with links."""
        for depth in range(min(len(wanted), 16)):
            parts = tuple(wanted[-1 - depth : -1])
            folder = os.path.join(self.root, *parts)
            if ".." not in parts and os.path.isdir(folder) and self.contains(folder):
                for listing in islice(_listings(folder), 1):
                    yield folder, parts or (self.root.name,), listing.files


def _is_too_wide(folder: Path) -> bool:
    """The home folder, the temporary folder, and any folder above them hold many projects."""
    return any(Path(own).is_relative_to(folder) for own in (os.path.expanduser("~"), gettempdir()))


def _shown(folder: str) -> str:
    """Return the folder as a config would name it: relative to the working directory, if inside."""
    path, here = Path(folder), Path.cwd()
    if path == here:
        return ""
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def _listings(root: str | Path) -> Iterator[Folder]:
    """Walk the folders, and skip any that cannot be listed, since they only provide hints."""
    return walk(os.fspath(root), on_error=lambda path, error: None)
