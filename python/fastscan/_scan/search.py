"""Finds the records with a given name. All threads verify and skip the other records."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import groupby

from fastscan import _core
from fastscan._files.store import Input
from fastscan._results.files import Damage
from fastscan._results.record import Record
from fastscan._scan.records import RecordReader
from fastscan._scan.scanner import Scanner, settings_json

# After a match or damage, this many bytes are read in order, because more may follow soon.
STRETCH = 4 << 20
# The search is planned again after each match, so one plan covers at most this many files.
FILES_AT_ONCE = 4096


def search(
    scanner: Scanner, inputs: list[Input], name: bytes, reader_of: Callable[[Input], RecordReader]
) -> Iterator[tuple[Input, Record | Damage]]:
    """Yield what each input's reader would yield. The readers must filter by the same name."""
    settings, only = settings_json(scanner.layouts([])), json.dumps({"name": list(name)})
    for is_local, run in groupby(
        inputs, lambda file: file.size is not None and file.remote is None
    ):
        group = list(run)
        if not is_local:
            yield from ((found, item) for found in group for item in reader_of(found))
            continue
        for start in range(0, len(group), FILES_AT_ONCE):
            files = group[start : start + FILES_AT_ONCE]
            ahead = _core.Search(
                files, settings, filter=only, threads=scanner.threads, split=scanner.split
            )
            yield from _through(files, ahead, reader_of)


def _through(
    files: list[Input], ahead: _core.Search, reader_of: Callable[[Input], RecordReader]
) -> Iterator[tuple[Input, Record | Damage]]:
    file, offset, record = ahead.skip(0, 0, 0)
    while file < len(files):
        reader = reader_of(files[file])
        for item in reader.between(offset, record, offset + STRETCH):
            yield files[file], item
        paused = reader.paused_at()
        file, offset, record = ahead.skip(file, *paused) if paused else ahead.skip(file + 1, 0, 0)
