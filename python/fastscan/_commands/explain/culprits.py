"""Finds the records that a number in a message points to."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from fastscan._check.context import Context, ScannedSplit
from fastscan._commands.explain.match import Match
from fastscan._results.check import Example
from fastscan._results.record import Record
from fastscan._scan.records import RecordReader
from fastscan._scan.scanner import Scanner
from fastscan._words import counted

MOST_NAMED = 5


def find_culprits(scanner: Scanner, context: Context, found: list[Match]) -> list[Example]:
    clues = {(match.symptom.number, match.number) for match in found}
    culprits = (
        culprit
        for meaning, number in sorted(clues, key=str)
        if meaning and number is not None and 0 <= number < 2**63
        for split in context.splits
        for culprit in (
            _at_offset(split, number)
            if meaning == "offset"
            else _with(scanner, split, meaning, number)
        )
    )
    return list(islice(culprits, MOST_NAMED))


def _at_offset(split: ScannedSplit, offset: int) -> Iterator[Example]:
    """Yield the damage at an offset.

    TensorFlow reports the offset of a record or of its payload, but never the file.
    """
    for file in split.files:
        if offset == 0 and file.compression != "none":
            detail = f"the file is {file.compression}-compressed"
            yield Example(path=file.path, record=0, offset=0, name=None, object=None, detail=detail)
        for span in file.damage:
            if span.offset == offset or (span.tensorflow_error or "").endswith(f" at {offset}"):
                yield Example(
                    path=file.path,
                    record=span.record,
                    offset=span.offset,
                    name=None,
                    object=None,
                    detail=span.message,
                )


def _with(scanner: Scanner, split: ScannedSplit, meaning: str, number: int) -> Iterator[Example]:
    if meaning == "boxes" and number not in split.summary.boxes_per_image:
        return
    detail = (
        counted(number, "box") if meaning == "boxes" else f"an image of {counted(number, 'byte')}"
    )
    condition = {meaning: number}
    for found in split.summary.inputs:
        # A pipe cannot be read again, so only the finding's own examples are available.
        items = (
            RecordReader(
                scanner, found, keys=(), whole=True, numpy=False, payloads=False, **condition
            )
            if not found.is_pipe
            else ()
        )
        for item in items:
            if isinstance(item, Record):
                yield Example(**vars(item.location), object=None, detail=detail)
