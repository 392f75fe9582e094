"""A scanned file from which a report takes pictures."""

from __future__ import annotations

from fastscan._files.store import Input
from fastscan._formats.labels.names import Names
from fastscan._results.frozen import Frozen
from fastscan._scan.summary import Summary


class Source(Frozen):
    """A scanned file, with everything that is needed to read from it again."""

    input: Input
    compressed: bool
    summary: Summary
    names: Names

    def record_bytes(self, offset: int) -> int:
        """Return a record's size if it is one of the largest, or else the mean size."""
        for size, at in self.summary.largest_records:
            if (at.input.path, at.offset) == (self.input.path, offset):
                return size
        return int(self.summary.mean_record_bytes)
