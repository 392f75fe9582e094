"""Says which record numbers exist, for a message about one that does not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastscan._scan.damage import describe_files
from fastscan._words import counted, listed, printable

if TYPE_CHECKING:
    from fastscan._files.store import Input
    from fastscan._scan.scanner import Scanner

_FILES_LISTED = 5


def describe_record_counts(scanner: Scanner, inputs: list[Input]) -> str:
    """Say how many records each file has, and that they are numbered from 0."""
    numbering = "Records are numbered from 0"
    if any(found.is_pipe for found in inputs):
        return f"{numbering} in each file."
    files = describe_files(scanner.scan(inputs, fast=True))
    counts = [counted(file.records, "intact record" if file.damage else "record") for file in files]
    if len(files) == 1:
        has_last = files[0].records and not files[0].damage
        last = f", so the last one is {files[0].records - 1}" if has_last else ""
        return f"The file has {counts[0]}. {numbering}{last}."
    parts = [
        f"{printable(file.path)} has {count}" for file, count in zip(files, counts, strict=True)
    ]
    if len(files) > _FILES_LISTED:
        most = max(file.records for file in files[_FILES_LISTED - 1 :])
        others = len(files) - _FILES_LISTED + 1
        parts[_FILES_LISTED - 1 :] = [f"the other {others:,} files have at most {most:,} each"]
    return f"{numbering} in each file: {listed(parts, _FILES_LISTED)}."
