"""Damaged spans and missing shards as lines of text."""

from __future__ import annotations

from collections.abc import Sequence

from fastscan._results.files import FOUND_EARLY, File, MissingShards
from fastscan._words import counted, listed


def missing_shard_lines(sets: Sequence[MissingShards], most: int = 5) -> list[str]:
    lines = [
        f"{shards.pattern} is missing {shards.count:,} of its {counted(shards.total, 'shard')}: "
        f"number {listed(map(str, shards.numbers[:5]), total=shards.count)}."
        for shards in sets[:most]
    ]
    if rest := len(sets) - len(lines):
        lines.append(f"Shards are also missing from {counted(rest, 'more set')} of files.")
    return lines


def damage_lines(files: tuple[File, ...], most: int | None = 5) -> list[str]:
    """Return a line for each damaged span, up to `most`, and one on what TensorFlow reads."""
    spans = [(file, span) for file in files for span in file.damage][:most]
    lines = [
        f"{file.path}: record {span.record}, offset {span.offset}: {span.kind}: {span.message}"
        for file, span in spans
    ]
    damaged = [file for file in files if file.damage]
    if rest := sum(file.damaged_spans for file in damaged) - len(spans):
        lines.append(f"... and {counted(rest, 'more damaged span')}")
    if damaged:
        intact = counted(sum(file.records for file in damaged), "intact record")
        delivered = sum(file.tensorflow_records for file in damaged)
        error = damaged[0].damage[0].tensorflow_error
        ending = f'fails with "{error}"' if error else "stops without an error"
        bound = "at most " if any(file.damage[0].kind in FOUND_EARLY for file in damaged) else ""
        verb = "contains" if len(damaged) == 1 else "contain"
        lines.append(
            f"{counted(len(damaged), 'damaged file')} {verb} {intact}. "
            f"TensorFlow reads {bound}{delivered:,} of the intact records, and then {ending}."
        )
    return lines
