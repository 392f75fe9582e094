"""What `fix` returns."""

from __future__ import annotations

from typing import Any

from fastscan._results.check import Report
from fastscan._results.files import Location
from fastscan._results.frozen import Document, Frozen
from fastscan._words import counted


class ChangeExample(Location):
    """One change from the log of `fix`. The location refers to the input, not the copy."""

    object: int | None
    """The index of the changed box, or None."""
    old: Any
    """The value before the change."""
    new: Any
    """The value after the change."""


class Change(Frozen):
    """One kind of change that `fix` made, with its count and a few examples."""

    change: str
    """The kind of change, such as `drop-record`."""
    count: int
    examples: tuple[ChangeExample, ...]


class Repair(Document):
    """The result of `fix`: what was changed, what was written, and a check of the copy."""

    ok: bool
    """Whether the copy, or in a dry run the input, passes the check.

    It is also false if a requested change was not made.
    """
    dry_run: bool
    """Whether this was a dry run, in which nothing is written."""
    records_in: int
    """The number of intact records in the input."""
    records_out: int
    """The number of records in the copy."""
    records_dropped: int
    """The number of records that were removed, or merged into other records."""
    records_edited: int
    """The number of records that were changed."""
    outputs: tuple[str, ...]
    """The paths of the copy."""
    log: str | None
    """The path of the log, which lists every change, or None."""
    label_map: str | None
    """The path of the new label map, or None."""
    changes: tuple[Change, ...]
    """Each kind of change that was made."""
    notes: tuple[str, ...]
    """Notes on options that had no effect, records that were not fixed, and what to do next."""
    check: Report
    """The report for the copy or, in a dry run, for the input."""

    def __repr__(self) -> str:
        written = (
            f"{counted(self.records_out, 'record')} {'to write' if self.dry_run else 'written'}"
        )
        counts = f"{self.records_edited:,} edited, {self.records_dropped:,} dropped"
        return f"<Repair: {written}, {counts}; {self.check._verdict()}>"
