"""Expands files, folders, globs, `name@N` and URLs."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from fastscan._errors import InputError, UsageError
from fastscan._files import shards
from fastscan._files.record_names import HEAD_BYTES, record_files
from fastscan._files.store import Input, LocalStore, Store
from fastscan._files.urls import is_url, split_query, without_secrets
from fastscan._words import listed, printable

if TYPE_CHECKING:
    from fastscan._files.dataset_search import Tree
    from fastscan._files.remote.address import Address
    from fastscan._files.splits import Role

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]

_SIDE_FILE_BYTES = 16 << 20


def as_patterns(paths: Paths | None) -> list[str]:
    """Return one path or many as a list of strings."""
    if paths is None:
        return []
    many = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
    try:
        return [os.fsdecode(path) for path in many]
    except TypeError:
        raise UsageError(f"expected a path or a list of paths, not {paths!r}") from None


class Finder:
    def __init__(
        self, *, anonymous: bool = False, tell: Callable[[str], None] | None = None
    ) -> None:
        """`tell` is called with each new note."""
        self.notes: list[str] = []
        self.trees: dict[str, Tree] = {}
        self._tell = tell
        self._anonymous = anonymous
        self._remote: Store | None = None
        self._as_given: dict[str, str] = {}
        self._expected: set[str] = set()

    def note(self, text: str) -> None:
        """Record a note for the user, such as about a file that was found automatically."""
        if text not in self.notes:
            self.notes.append(text)
            if self._tell:
                self._tell(text)

    def store(self, path: str) -> Store:
        if not is_url(path):
            return LocalStore()
        if (shown := without_secrets(path)) != path:
            self._as_given[shown] = path
        if self._remote is None:
            from fastscan._files.remote.store import RemoteStore

            self._remote = RemoteStore(anonymous=self._anonymous)
        return self._remote

    def as_given(self, shown: str) -> str:
        """Return the original form of a URL that was looked up, including its secrets."""
        return self._as_given.get(shown, shown)

    def expect(self, paths: Paths | None) -> None:
        """Register paths that will also be read, so that no note calls their folders skipped."""
        for path in map(os.path.abspath, as_patterns(paths)):
            self._expected.add(path if os.path.isdir(path) else os.path.dirname(path))

    def find(
        self, paths: Paths | None, *, whole_sets: bool = True, role: Role | None = None
    ) -> list[Input]:
        """Return the inputs in the order given, each once. Every path must match something.

        A folder without records is searched below. One with records brings the subfolders that
        are named like splits, or only those of `role`. Unless `whole_sets`, `name@N` may lack
        some of its shards.
        """
        patterns = as_patterns(paths)
        if not patterns:
            raise UsageError("no path was given")
        found: list[Input] = []
        folders = {path for path in patterns if not is_url(path) and os.path.isdir(path)}
        self.expect(patterns if folders else None)
        for pattern in patterns:
            matches = self.matches(pattern, whole_sets=whole_sets)
            if pattern in folders:
                matches += (
                    self._in_subfolders(pattern, matches, role) if matches else self._below(pattern)
                )
            if not matches:
                raise InputError(self._why_nothing(pattern))
            found += matches
        return self.distinct(found)

    def _in_subfolders(self, folder: str, own: list[Input], role: Role | None) -> list[Input]:
        from fastscan._files.dataset_search import subfolders_with_records

        splits, others = subfolders_with_records(folder, own, self.matches, role)

        def named(paths: Iterable[str]) -> str:
            unexpected = [path for path in paths if os.path.abspath(path) not in self._expected]
            shown = [printable(os.path.normpath(path)) for path in unexpected]
            return listed(shown, 4) if shown else ""

        if names := named(splits):
            self.note(f"Also reading the records in {names}.")
        if names := named(others):
            self.note(f"Skipped the records in {names}. To include a folder, pass its path too.")
        return [found for records in splits.values() for found in records]

    def _below(self, folder: str) -> list[Input]:
        from fastscan._files import dataset_search as tree

        if folder not in self.trees:
            self.trees[folder] = tree.search(folder, self.matches)
        if inputs := self.trees[folder].inputs:
            self.note(tree.describe(self.trees[folder]))
        return inputs

    @staticmethod
    def distinct(inputs: list[Input]) -> list[Input]:
        first: dict[object, Input] = {}
        for found in inputs:
            first.setdefault(found.identity, found)
        return list(first.values())

    def matches(self, pattern: str, *, whole_sets: bool = False) -> list[Input]:
        """Return the files that one path matches. A name that exists is taken literally."""
        store = self.store(pattern)
        if pattern in ("-", "/dev/stdin") and sys.stdin is None:
            raise InputError("standard input is closed, so there are no records to read")
        if pattern == "-":
            # Through this path, a redirected file is read on all threads. Windows does not have it.
            return [store.lookup("/dev/stdin") or Input(path="-", size=None, identity="-")]
        if found := store.lookup(pattern):
            return [found]
        if (children := store.children(pattern)) is not None:
            return record_files(children, store)
        name, query = split_query(pattern)
        if counted := shards.counted_set(name):
            return _shards(counted, query, store, whole_sets)
        return store.glob(os.path.expanduser(pattern))

    def read(self, path: str, most: int) -> bytes | None:
        """Read up to `most` bytes of a small file, or return None if it does not exist."""
        store = self.store(path)
        found = store.lookup(path)
        return store.read(found, most) if found else None

    def beside(self, found: Input, name: str) -> bytes | None:
        """Read a file that TFDS writes next to its shards.

        For a URL, a request is made only if the shard has a TFDS name.
        """
        path = found.path[: len(found.path) - len(os.path.basename(found.path))] + name
        if not is_url(path):
            return self.read(path, _SIDE_FILE_BYTES)
        if ".tfrecord-" not in found.path:
            return None
        try:
            return self.read(with_secrets_of(found, path), _SIDE_FILE_BYTES)
        except InputError as error:
            # A signed URL may give access to only one object.
            if self._has_named_corners(found):
                return None
            if name == "features.json":
                raise InputError(
                    f"{error}. That file says how TFDS stored the boxes. Use credentials that "
                    "can read the whole folder, or download the shards together with that file"
                ) from None
            self.note(f"Continuing without {printable(name)}: {error}.")
            return None

    def _has_named_corners(self, found: Input) -> bool:
        """Whether the first record has the Object Detection API's keys, and so is not TFDS's."""
        store = self.store(found.path)
        length = int.from_bytes(store.read(found, HEAD_BYTES)[:8], "little")
        first = store.read(found, min(length + HEAD_BYTES, _SIDE_FILE_BYTES))
        return b"image/object/bbox/xmin" in first

    def other_totals(self, pattern: str) -> list[str]:
        """Suggest patterns with the same name but another number of shards."""
        from fnmatch import fnmatchcase

        pattern, query = split_query(pattern)
        if not (ends := shards.around_the_numbers(pattern)):
            return []
        stem, suffix = ends
        try:
            found = self.store(pattern).glob(os.path.expanduser(f"{stem}*-of-*{suffix}{query}"))
        except InputError:  # If the folder cannot be listed, there is just no hint.
            return []
        named = filter(None, (shards.shard_named(file.path) for file in found))
        patterns = (
            shard.set._replace(stem=stem, suffix=suffix).pattern
            for shard in named
            if fnmatchcase(os.path.basename(shard.set.stem), os.path.basename(stem))
        )
        return list(map(without_secrets, dict.fromkeys(patterns)))

    def _why_nothing(self, pattern: str) -> str:
        shown = printable(pattern)
        if others := self.other_totals(pattern)[:3]:
            meant = " or ".join(f"'{printable(other)}'" for other in others)
            return f"no file matches {shown}; did you mean {meant}?"
        if is_url(pattern):
            return f"no record file was found at {shown}"
        if not os.path.isdir(pattern):
            return (
                f"no file matches {shown}"
                if re.search(r"[*?@]", pattern)
                else f"no such file: {shown}"
            )
        from fastscan._files.annotations.detection import advice_to_convert

        left_out = [printable(path) for path in sorted(self.trees[pattern].left_out)]
        unsearched = f"; the search skipped {listed(left_out, 4)}" if left_out else ""
        return (
            f"found no record files in {shown} or its "
            f"subfolders{unsearched}{advice_to_convert(pattern)}"
        )


def with_secrets_of(found: Input, path: str) -> str:
    """Add the password and signature of `found` to a path on the same bucket or server."""
    if found.remote is None:
        return path
    address: Address = found.remote.address  # type: ignore[attr-defined]
    return address.neighbour(path.partition(f"://{address.root}/")[2])


def _shards(counted: shards.ShardSet, query: str, store: Store, whole: bool) -> list[Input]:
    total, names = counted.total, counted.names()
    found = [store.lookup(name + query) for name in names]
    absent = [printable(name) for name, file in zip(names, found, strict=True) if not file]
    if whole and 0 < len(absent) < total:
        raise InputError(
            f"{len(absent):,} of {total:,} shards {'is' if len(absent) == 1 else 'are'} missing: "
            f"{listed(absent, 3)}"
        )
    return [shard for shard in found if shard]
