"""The rule about duplicate records that have no main image."""

from __future__ import annotations

import math

from fastscan import _core
from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, rule
from fastscan._check.violation import (
    COUNT,
    Unchecked,
    Verdicts,
    by_count,
    twin_detail,
    violations_from,
)
from fastscan._scan.key_checks import HASHES
from fastscan._words import printable

BY_CHANCE = Unchecked(
    "the records have so few possible values that duplicates are expected",
    partial=True,
    could_matter=False,
)
# Records of this size contain too much data to be equal by chance.
_LARGE_BYTES = 1024
# A bug in a writer repeats a record a few times. A table with few distinct rows repeats it often.
_MOST_COPIES = 5
# Real values are neither uniform nor independent, so the estimate of chance needs a wide margin.
_MARGIN = 1e6


def are_equal_by_chance(split: ScannedSplit) -> bool:
    """Return whether the records have so few possible values that duplicates are expected."""
    records = split.repeats.records_compared
    distinct = records - split.repeats.records.records
    has_images = split.summary.image_sizes or any(key.images for key in split.keys)
    if not records or has_images or split.summary.mean_record_bytes >= _LARGE_BYTES:
        return False
    possible = sum(math.log(key.distinct + bool(key.lacking)) for key in split.keys)
    if possible > math.log(_MARGIN * records**2):
        return False
    # A key such as an id, a text or a measurement is different in most records.
    # Large counts of distinct values are estimates, so their threshold is lower.
    nearly_all = distinct * (0.95 if distinct < HASHES else 0.75)
    has_unique_key = not split.keys or any(key.distinct >= nearly_all for key in split.keys)
    return not has_unique_key or records > _MOST_COPIES * distinct


@rule(
    "duplicate-record",
    group=Group.DATASET,
    finds="A record is identical to an earlier record in the same split, ignoring the order of "
    "the keys. Records that have a main image are reported by `duplicate-image` instead. "
    "Very small records can be equal by chance, so they are not reported.",
    why="A duplicated record has more weight in training, and it can leak into evaluation if you "
    "later divide the split at random. A common cause is a shard that was written twice.",
    fix="Write each record only once. `fastscan fix --drop duplicate-record` keeps only the "
    "first copy.",
)
@each_split
def duplicate_record(split: ScannedSplit) -> Verdicts:
    repeats = split.repeats
    if repeats.overflowed and repeats.records_compared:
        most = _core.MOST_FINGERPRINTS
        yield Unchecked(
            f"only a sample of {most:,} records was checked for duplicates", partial=True
        )
    if repeats.records and are_equal_by_chance(split):
        yield BY_CHANCE
        return
    yield from violations_from(
        repeats.records,
        f"{COUNT} in the {printable(split.label)} split "
        f"{by_count('is a duplicate of an earlier record', 'are duplicates of earlier records')}.",
        "Write each record only once, unless the duplicates are intentional.",
        detail=twin_detail(split.summary),
        otherwise="warning",
        repair=("--drop", "duplicate-record"),
    )
