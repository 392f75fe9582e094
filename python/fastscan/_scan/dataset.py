"""The records of many files as one sequence, which can be read in any order."""

from __future__ import annotations

import json
import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

from fastscan import _core
from fastscan._errors import DamageError, InputError, UsageError
from fastscan._results.files import Location
from fastscan._results.record import Record
from fastscan._scan.damage import HEADER_BYTES, describe_damage
from fastscan._scan.key_patterns import as_list, expand_keys, matches
from fastscan._scan.records import new_fetcher, record_of, set_fields
from fastscan._scan.scanner import Scanner, settings_json
from fastscan._scan.tally import text
from fastscan._words import counted, listed, printable, shell_word, undashed

if TYPE_CHECKING:
    from fastscan._files.store import Input
    from fastscan._results.layout import Layout

Item = TypeVar("Item", Record, bytes)

# The keys that were asked for are looked for in this many records before every record is scanned.
_RECORDS_SAMPLED = 64


class Dataset(Sequence[Item]):
    """Records by index, numbered across all files. `fastscan.dataset` makes one."""

    def __init__(
        self,
        scanner: Scanner,
        inputs: list[Input],
        *,
        keys: str | Iterable[str] | None = None,
        raw: bool = False,
        skip_damaged: bool = False,
    ) -> None:
        self._paths = [found.path for found in inputs]
        self._keys = None if keys is None else as_list(keys)
        self._raw = raw
        self._skip_damaged = skip_damaged
        self._index = _build_index(scanner, inputs, raw=raw, skip_damaged=skip_damaged)
        self._layouts, self._layouts_of_file = layouts_by_folder(scanner, inputs, raw=raw)
        if self._keys and len(self):
            self._require_keys(scanner, inputs, self._keys)

    def __len__(self) -> int:
        return len(self._index)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if type(index) is slice:
            return self.__getitems__(range(len(self))[index])
        fetchers = self._fetchers
        group = self._layouts_of_file[self._index.locate(index)[0]] if len(fetchers) > 1 else 0
        item = fetchers[group].listed(self._index, index)
        if type(item) is dict:
            # As in `record_of`, whose call would slow a small record down noticeably.
            set_fields(record := object.__new__(Record), item)
            return record
        return item if type(item) is bytes else record_of(item, self.location(index).path)

    def __getitems__(self, indices: Iterable[SupportsIndex]) -> list[Item]:
        """Return the records at several indices. PyTorch's `DataLoader` reads a batch with it."""
        return [self[index] for index in indices]

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))

    def location(self, index: SupportsIndex) -> Location:
        """Return a record's file, its number in that file and its offset, without reading it."""
        file, record, offset = self._index.locate(index)
        return Location(path=self._paths[file], record=record, offset=offset, name=None)

    def index_of(self, path: str, record: int) -> int:
        """Return the index of a record, given the path and the number that `location` reports."""
        if (file := self._file_numbers.get(path)) is None:
            raise InputError(
                f"{printable(path)} is not a file of this dataset. "
                f"The dataset contains {listed(map(printable, self._paths))}."
            )
        if not 0 <= record < 2**63 or (index := self._index.find(file, record)) is None:
            valid = "valid " if self._skip_damaged else ""
            count = self._first_index_of(file + 1) - self._first_index_of(file)
            raise InputError(
                f"{printable(path)} has no {valid}record {record}. The file has "
                f"{counted(count, f'{valid}record')}. Records are numbered from 0."
            )
        return index

    def _first_index_of(self, file: int) -> int:
        return bisect_left(range(len(self)), file, key=lambda index: self._index.locate(index)[0])

    def __repr__(self) -> str:
        """Return the same text in every process. Grain compares it to restore a checkpoint."""
        more = f" and {counted(len(self._paths) - 1, 'more file')}" if self._paths[1:] else ""
        options = {"keys": self._keys, "raw": self._raw, "skip_damaged": self._skip_damaged}
        chosen = "".join(f", {name}={value!r}" for name, value in options.items() if value)
        return f"<Dataset of {counted(len(self), 'record')} in {self._paths[0]!r}{more}{chosen}>"

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_fetchers", "_file_numbers")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    @cached_property
    def _fetchers(self) -> list[_core.Fetcher]:
        return [new_fetcher(layouts, self._keys, raw=self._raw) for layouts in self._layouts]

    @cached_property
    def _file_numbers(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self._paths)}

    def _require_keys(self, scanner: Scanner, inputs: list[Input], patterns: list[str]) -> None:
        """Raises `UsageError` for a name or a glob that matches no key of any record."""
        for index in range(0, len(self), -(-len(self) // _RECORDS_SAMPLED)):
            # Damage is reported to the caller who asks for that record.
            with suppress(DamageError):
                record: Any = self[index]
                seen = [*record.features, *record.feature_lists]
                patterns = [
                    pattern
                    for pattern in patterns
                    if not any(matches(key, pattern) for key in seen)
                ]
            if not patterns:
                return
        schema = scanner.scan(inputs, schema=True).schema
        tables = (schema["features"], schema["feature_lists"])
        if not any(table["overflowed"] for table in tables):
            expand_keys(patterns, (text(key) for table in tables for key, _ in table["entries"]))


def _build_index(
    scanner: Scanner, inputs: list[Input], *, raw: bool, skip_damaged: bool
) -> _core.Index:
    for found in inputs:
        if found.remote or found.size is None:
            kind, step = (
                ("a URL", "Download it") if found.remote else ("a pipe", "Save it to a file")
            )
            raise UsageError(
                f"{printable(found.path)} is {kind}, and dataset() reads only local files. "
                f"{step} first, or read it in order with records()."
            )
    built = _core.Index.build(
        inputs,
        settings_json([]),
        raw=raw,
        skip_damaged=skip_damaged,
        threads=scanner.threads,
        split=scanner.split,
    )
    if isinstance(built, _core.Index):
        return built
    file, damage = built
    if damage:
        raise DamageError(inputs[file].path, describe_damage(json.loads(damage)))
    raise _needs_plain_copy(inputs, inputs[file], "compressed")


def require_plain_files(scanner: Scanner, inputs: list[Input]) -> None:
    """Raises `UsageError` unless every input can be read in random order. Damage is allowed."""
    for found in inputs:
        if found.remote:
            raise _needs_plain_copy(inputs, found, "a URL")
        if found.size is None:
            raise UsageError(
                f"{printable(found.path)} is a pipe, so it cannot be read in random order. "
                "Save it to a file first."
            )
        if _core.starts_with_record(scanner.finder.read(found.path, HEADER_BYTES) or b""):
            continue
        # The file is damaged at its start, or compressed, and the index refuses only the latter.
        built = _core.Index.build(
            [found], settings_json([]), raw=True, skip_damaged=True, threads=scanner.threads
        )
        if not isinstance(built, _core.Index):
            raise _needs_plain_copy(inputs, found, "compressed")


def _needs_plain_copy(inputs: list[Input], refused: Input, reason: str) -> UsageError:
    files = " ".join(shell_word(undashed(found.path)) for found in inputs)
    return UsageError(
        f"{printable(refused.path)} is {reason}, so it cannot be read in random order. "
        f"Write a local, uncompressed copy with: "
        f"fastscan fix {files} --decompress --no-repair --out decompressed"
    )


def layouts_by_folder(
    scanner: Scanner, inputs: list[Input], *, raw: bool
) -> tuple[list[list[Layout]], list[int]]:
    """Return the distinct lists of layouts, and for each file the index of its list."""
    choices: list[list[Layout]] = []
    of_folder: dict[str, int] = {}
    for found in inputs:
        if (folder := os.path.dirname(found.path)) not in of_folder and found.size:
            layouts = [] if raw else scanner.layouts([found])
            if layouts not in choices:
                choices.append(layouts)
            of_folder[folder] = choices.index(layouts)
    return choices or [[]], [of_folder.get(os.path.dirname(found.path), 0) for found in inputs]
