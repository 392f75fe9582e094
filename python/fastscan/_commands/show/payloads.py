"""Distinguishes a dataset of another message type from one bad payload among Examples."""

from __future__ import annotations

from itertools import islice

from fastscan._files.store import Input
from fastscan._results.record import Record
from fastscan._scan.records import OtherPayload, RecordReader
from fastscan._scan.scanner import Scanner

# `show` must stay quick on gigabytes, so only `check` looks at every record.
RECORDS_PROBED = 8


class ExampleProbe:
    def __init__(self, scanner: Scanner, inputs: list[Input]) -> None:
        self._scanner, self._inputs = scanner, inputs
        self._probed: set[str] = set()
        self._found = False

    def note(self, record: Record) -> None:
        self._found |= not isinstance(record, OtherPayload) and record.bytes > 0

    def finds_examples(self, current: Input) -> bool:
        """Return whether an Example was seen, or starts the current, first or last file."""
        for found in (current, self._inputs[0], self._inputs[-1]):
            if not (self._found or found.is_pipe or found.path in self._probed):
                self._probed.add(found.path)
                reader = RecordReader(self._scanner, found, keys=(), whole=False, payloads=True)
                for item in islice(reader, RECORDS_PROBED):
                    if isinstance(item, Record):
                        self.note(item)
        return self._found
