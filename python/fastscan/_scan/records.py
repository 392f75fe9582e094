"""Reads records one at a time: in order, by a filter, or at a known location."""

from __future__ import annotations

import json
import os
import warnings
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

from fastscan import _core
from fastscan._errors import DamageError, InputError
from fastscan._results.annotations import Annotations
from fastscan._results.files import Damage
from fastscan._results.frozen import Frozen
from fastscan._results.record import Record
from fastscan._scan.box_formats import BoxFormat, box_format_json
from fastscan._scan.damage import describe_damage, not_an_example
from fastscan._scan.key_patterns import as_list, describe_absent_key, is_glob, matches
from fastscan._scan.scanner import Scanner, settings_json
from fastscan._words import encoded, quoted

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from fastscan._files.store import Input
    from fastscan._results.layout import Layout

    Keys = str | Iterable[str] | None
    CursorItem = dict[str, Any] | tuple[dict[str, Any], bytes | None] | str

set_fields = vars(Frozen)["__dict__"].__set__

# A sample of the first records ends at whichever of these limits it reaches first.
SAMPLE_RECORDS = 1000
SAMPLE_BYTES = 32 << 20


class OtherPayload(Record):
    """An intact record that is not an Example, and so has no features."""

    _payload: bytes
    _is_rejected: bool
    """Whether TensorFlow rejects it. If not, TensorFlow reads it as an empty Example."""


class RecordReader:
    """Reads the records and the damage of one file. A payload that TensorFlow rejects is damage.

    A feature whose list TensorFlow cannot parse has the value None.
    """

    def __init__(
        self,
        scanner: Scanner,
        found: Input,
        *,
        keys: Keys = None,
        whole: bool = True,
        numpy: bool = True,
        payloads: bool = False,
        **only: Any,
    ) -> None:
        """`only` sets fields of the core's `Filter`. Unless `whole`, nothing is read ahead.

        Without `numpy`, numbers come as a `memoryview`, and NumPy need not be imported.
        With `payloads`, each one that is not an Example comes as an `OtherPayload`.
        """
        self._convert = convert_any if payloads else _convert
        self._cursor = _cursor(scanner.layouts([found]), keys, only, numpy=numpy)
        self._cursor.open(found, whole=whole)

    def __iter__(self) -> Iterator[Record | Damage]:
        return map(self._convert, self._cursor)

    def at(self, offset: int, record: int) -> Record | Damage | None:
        """Return the item that starts at `offset`. In a compressed file, offsets must ascend."""
        self._cursor.seek(offset, record)
        for item in self:
            # Skip compression errors that come before this record.
            if isinstance(item, Record) or item.bytes:
                return item
        return None

    def between(self, offset: int, record: int, until: int) -> Iterator[Record | Damage]:
        """Read from a record to about the offset `until`, or to the end of a compressed file."""
        self._cursor.seek(offset, record, until)
        return iter(self)

    def paused_at(self) -> tuple[int, int] | None:
        """Return the offset and record number where `between` stopped, or None at the end."""
        return self._cursor.paused_at()


def _cursor(
    layouts: list[Layout], keys: Keys, only: dict[str, Any], *, numpy: bool = True
) -> _core.Cursor:
    return _core.Cursor(
        layouts,
        settings_json(layouts),
        filter=json.dumps(only, default=list),
        numpy=numpy,
        **_selection(keys),
    )


def new_fetcher(layouts: list[Layout], keys: Keys, *, raw: bool = False) -> _core.Fetcher:
    return _core.Fetcher(layouts, settings_json(layouts), raw=raw, **_selection(keys))


def _selection(keys: Keys) -> dict[str, Any]:
    """Return the core's arguments for `keys`. Globs are tested when a key first appears."""
    if keys is None:
        return {"keys": None}
    patterns = as_list(keys)
    if not any(map(is_glob, patterns)):
        return {"keys": [encoded(key) for key in patterns]}
    return {"keys": None, "is_wanted": lambda key: any(matches(key, glob) for glob in patterns)}


def convert_any(item: CursorItem) -> Record | Damage:
    if not isinstance(item, tuple) or item[1] is None:
        return _convert(item)
    fields, payload = item[0], item[1]
    empty: dict[str, Any] = {**fields, "features": {}, "feature_lists": {}}
    return OtherPayload(**empty, _payload=payload, _is_rejected=fields["features"] is None)


def _convert(item: CursorItem) -> Record | Damage:
    if isinstance(item, str):
        return describe_damage(json.loads(item))
    fields = item[0] if isinstance(item, tuple) else item
    if fields["features"] is None:
        return not_an_example(fields["record"], fields["offset"], fields["bytes"])
    return Record(**fields)


def annotations_of(record: Record, box_format: BoxFormat | None = None) -> Annotations:
    import numpy as np

    layouts = [record._layout] if record._layout else []
    keys = {key for layout in layouts for key in layout.watched}
    features = [
        (encoded(key), np.asarray(values) if isinstance(values, memoryview) else values)
        for key, values in record.features.items()
        if key in keys and values is not None
    ]
    found = Annotations(
        **_core.annotate(features, settings_json(layouts), box_format_json(box_format))
    )
    if not record._layout or "segmentation" not in record._layout.keys:
        return found
    planes = record.get(record._layout.keys["segmentation"])
    ids = record.get(f"{record._layout.object_prefix}id")
    return found._replace(
        segmentation=planes[0] if isinstance(planes, list) and planes else None,
        segment_ids=() if ids is None or isinstance(ids, list) else tuple(ids.tolist()),
    )


def valid_record(path: str, item: Record | Damage) -> Record:
    if isinstance(item, Damage):
        raise DamageError(path, item)
    broken = [key for key, values in item.features.items() if values is None]
    broken += [key for key, steps in item.feature_lists.items() if any(s is None for s in steps)]
    if broken:
        what = f"the list under {quoted(broken[0])}"
        raise DamageError(path, not_an_example(item.record, item.offset, item.bytes, what))
    return item


def record_of(item: CursorItem, path: str) -> Record:
    """Return the item as a record, or raise `DamageError` for `path` if it is not valid."""
    if type(item) is not dict:
        return valid_record(path, _convert(item))
    record = object.__new__(Record)
    set_fields(record, item)
    return record


def sample_records(scanner: Scanner, inputs: list[Input]) -> Iterator[Record]:
    """Yield the first records for use in a hint. Pipes are skipped, and read errors end it."""
    records = size = 0
    with suppress(InputError):
        for found in (found for found in inputs if not found.is_pipe):
            for item in RecordReader(scanner, found, whole=False, numpy=False):
                if isinstance(item, Record):
                    yield item
                records, size = records + 1, size + item.bytes
                if records >= SAMPLE_RECORDS or size >= SAMPLE_BYTES:
                    return


def describe_absent_keys(scanner: Scanner, inputs: list[Input], patterns: list[str]) -> list[str]:
    """Return a message for each name or glob that matches no key of the first records."""
    absent = list(dict.fromkeys(patterns))
    known: set[str] = set()
    count = 0
    for record in sample_records(scanner, inputs) if absent else ():
        count += 1
        new = {*record.features, *record.feature_lists} - known
        known |= new
        absent = [name for name in absent if not any(matches(key, name) for key in new)]
        if not absent:
            break
    if not count:
        return []
    subject = f"none of the first {count:,} records" if count > 1 else "no record that was sampled"
    return [describe_absent_key(name, sorted(known), subject) for name in absent]


def iterate(
    scanner: Scanner, inputs: list[Input], keys: Keys, skip_damaged: bool
) -> Iterator[Record]:
    keys = None if keys is None else as_list(keys)
    for problem in describe_absent_keys(scanner, inputs, keys or []):
        warnings.warn(f"fastscan.records: {problem}", stacklevel=2)
    new, folder, layouts = object.__new__, None, None
    for found in inputs:
        # Local files of one folder have the same layouts, and one cursor serves them all.
        if found.remote or folder != os.path.dirname(found.path):
            folder = None if found.remote else os.path.dirname(found.path)
            if layouts != (layouts := scanner.layouts([found])):
                cursor = _cursor(layouts, keys, {})
        cursor.open(found, whole=True)
        for item in cursor:
            if type(item) is dict:
                # As `Record(**item)`, which would take a fifth of a small record's time.
                record = new(Record)
                set_fields(record, item)
                yield record
                continue
            try:
                record = valid_record(found.path, _convert(item))
            except DamageError:
                if not skip_damaged:
                    raise
            else:
                yield record


def iterate_payloads(inputs: list[Input], skip_damaged: bool) -> Iterator[bytes]:
    def stretches() -> Iterator[Iterator[bytes]]:
        """Yield the cursor once for each run of intact records, so no Python runs per record."""
        cursor = _core.Cursor([], settings_json([]), filter="{}", keys=None, numpy=False, raw=True)
        for found in inputs:
            cursor.open(found, whole=True)
            yield cursor
            while damage := cursor.take_damage():
                if not skip_damaged:
                    raise DamageError(found.path, describe_damage(json.loads(damage)))
                yield cursor

    return chain.from_iterable(stretches())
