"""Walks a folder tree, skipping hidden folders, installed packages and virtual environments."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

_TOOLS = {"node_modules", "site-packages", "dist-packages", "__pycache__", "__MACOSX"}
# A folder that has one of these is an environment, whatever its name.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


class Folder(NamedTuple):
    path: str
    parts: tuple[str, ...]
    """The names that lead to it from the root of the walk."""
    files: list[str]
    """Their names in order, without hidden ones."""
    subfolders: list[str]
    """Their names in order. The walk does not enter one that the caller removes from this list."""
    hidden: list[str]


def walk(
    root: str,
    *,
    on_error: Callable[[str, OSError], None],
    on_skip: Callable[[str], None] = lambda path: None,
) -> Iterator[Folder]:
    """Yield each folder once, from the top down and sorted by name.

    Links come last, so that a folder is reported under its real name. `on_error` is called for
    each folder that cannot be listed, and `on_skip` for each folder that is skipped.
    """
    waiting: list[tuple[str, tuple[str, ...]]] = [(root, ())]
    links: list[tuple[str, tuple[str, ...]]] = []
    seen = set()
    while waiting or links:
        path, parts = waiting.pop() if waiting else links.pop()
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
            if identity in seen:
                continue
            with os.scandir(path) as listing:
                is_folder = {entry.name: _is_folder(entry) for entry in listing}
        except OSError as error:
            on_error(path, error)
            continue
        seen.add(identity)
        if parts and not _ENVIRONMENT_MARKS.isdisjoint(is_folder):
            on_skip(path)
            continue
        folder = Folder(path, parts, [], [], [])
        for name in sorted(is_folder):
            if name[0] == "." or name in _TOOLS:
                folder.hidden.append(name)
                if is_folder[name]:
                    on_skip(below(path, name))
            else:
                (folder.subfolders if is_folder[name] else folder.files).append(name)
        yield folder
        for name in reversed(folder.subfolders):
            subfolder = below(path, name)
            (links if os.path.islink(subfolder) else waiting).append((subfolder, (*parts, name)))


def below(folder: str, name: str) -> str:
    return name if folder == "." else os.path.join(folder, name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads back to itself.
        return False
