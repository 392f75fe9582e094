"""Reads the one record at a location."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Mapping
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING

from fastscan import _core
from fastscan._errors import DamageError, InputError, UsageError
from fastscan._results.files import Location
from fastscan._results.record import Record
from fastscan._scan.damage import HEADER_BYTES
from fastscan._scan.key_patterns import as_list
from fastscan._scan.record_counts import describe_record_counts
from fastscan._scan.records import RecordReader, new_fetcher, record_of, valid_record
from fastscan._scan.scanner import Scanner
from fastscan._words import printable

if TYPE_CHECKING:
    from fastscan._results.layout import Layout

    Keys = tuple[str, ...] | None


def fetch_one(
    location: Location,
    patterns: str | Iterable[str] | None,
    layout: str | None,
    key: Mapping[str, str] | None,
    anonymous: bool,
) -> Record:
    keys = None if patterns is None else tuple(as_list(patterns))
    path, offset = os.fsdecode(location.path), vars(location).get("offset")
    # An intact record of a plain local file is read as `dataset` reads it. A cursor does the rest.
    is_placed = offset is not None and 0 <= offset < 2**63 and 0 <= location.record < 2**63
    if is_placed and (version := version_of(path)):
        fetcher = _fetcher_of_file(path, version, keys, layout, tuple(key.items()) if key else ())
        if fetcher and (fields := fetcher.at(path, version[0], location.offset, location.record)):
            return record_of(fields, path)
    scanner = Scanner(layout=layout, key=key, anonymous=anonymous)
    if offset is None:
        return _fetch_by_number(scanner, location, keys)
    found = scanner.finder.find(location.path)[0]
    reader = RecordReader(scanner, found, keys=keys, whole=False)
    item = reader.at(offset, location.record) if 0 <= offset < 2**63 else None
    if item is None:
        raise InputError(
            f"{printable(found.path)} has no record at offset {offset}. "
            + describe_record_counts(scanner, [found])
        )
    return valid_record(found.path, item)


def version_of(path: str) -> tuple[int, int, int] | None:
    """Return the size, modification time and inode, or None if the path is not a local file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    is_file = stat.S_ISREG(status.st_mode)
    return (status.st_size, status.st_mtime_ns, status.st_ino) if is_file else None


@lru_cache(maxsize=4096)
def _fetcher_of_file(
    path: str, _version: object, keys: Keys, layout: str | None, key: tuple[tuple[str, str], ...]
) -> _core.Fetcher | None:
    """Return a fetcher, or None for a compressed file. It is cached because it is slow to make."""
    scanner = Scanner(layout=layout, key=dict(key))
    inputs = scanner.finder.find(path)
    # No compressed stream holds a record's header in so few bytes.
    if not _core.starts_with_record(scanner.finder.read(path, HEADER_BYTES) or b""):
        return None
    return _shared_fetcher(tuple(scanner.layouts(inputs)), keys)


@lru_cache(maxsize=16)
def _shared_fetcher(layouts: tuple[Layout, ...], keys: Keys) -> _core.Fetcher:
    """Return a fetcher that files share, so that each file does not keep its own buffers."""
    return new_fetcher(list(layouts), keys)


def _fetch_by_number(scanner: Scanner, location: Location, keys: Keys) -> Record:
    given: object = location.record
    # A row of `boxes` has NumPy's integers.
    if not isinstance(given, Integral) or not 0 <= (number := int(given)) < 2**63:
        raise UsageError(f"record must be a whole number of 0 or more, not {given!r}")
    found, *others = scanner.finder.find(location.path)
    if others:
        raise UsageError(
            "the path matches several files, and records are numbered within each file. "
            f"Give the path of one file, such as {printable(found.path)}"
        )
    damage = None
    for item in RecordReader(scanner, found, keys=keys, records=(number, number)):
        if isinstance(item, Record):
            return valid_record(found.path, item)
        damage = damage or item
    if damage:
        raise DamageError(found.path, damage)
    raise InputError(
        f"{printable(found.path)} has no record {number}. "
        + describe_record_counts(scanner, [found])
    )
