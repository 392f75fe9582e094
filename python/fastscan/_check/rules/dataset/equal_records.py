"""The rule about equal records that have no image to be known by."""

from __future__ import annotations

import math

from fastscan import _core
from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, rule
from fastscan._check.violation import COUNT, Unchecked, Verdicts, twin_detail, violations_from
from fastscan._scan.key_checks import HASHES
from fastscan._words import printable

BY_CHANCE = Unchecked(
    "the records have so few possible values that equal ones are natural",
    partial=True,
    could_matter=False,
)
# Records of this size hold too much to be equal by chance.
_LARGE_BYTES = 1024
# A writer's mistake repeats a record a few times, and a small table repeats it over and over.
_MOST_COPIES = 5
# Values are far from evenly spread and independent, so chance is given this wide a margin.
_MARGIN = 1e6


def are_equal_by_chance(split: ScannedSplit) -> bool:
    """Whether the records are like the rows of a table that has few distinct ones."""
    records = split.repeats.records_compared
    distinct = records - split.repeats.records.records
    has_images = split.summary.image_sizes or any(key.images for key in split.keys)
    if not records or has_images or split.summary.mean_record_bytes >= _LARGE_BYTES:
        return False
    possible = sum(math.log(key.distinct + bool(key.lacking)) for key in split.keys)
    if possible > math.log(_MARGIN * records**2):
        return False
    # A key such as an id, a text or a measurement tells most records apart by itself.
    # Counts of many values are estimates, so they get more room.
    telling = distinct * (0.95 if distinct < HASHES else 0.75)
    has_telling_key = not split.keys or any(key.distinct >= telling for key in split.keys)
    return not has_telling_key or records > _MOST_COPIES * distinct


@rule(
    "duplicate-record",
    group=Group.DATASET,
    finds="Records that equal an earlier one in the split, in whatever order their keys are. "
    "Records with a main image belong to `duplicate-image`. Small records with so few possible "
    "values that equal ones are natural are not reported.",
    why="Such a record weighs more in training, and leaks if the split is ever divided at random. "
    "It often comes of a shard that was written twice.",
    fix="Write each record once. `fastscan fix --drop duplicate-record` keeps the first.",
)
@each_split
def duplicate_record(split: ScannedSplit) -> Verdicts:
    repeats = split.repeats
    if repeats.overflowed and repeats.records_compared:
        most = _core.MOST_FINGERPRINTS
        yield Unchecked(f"only a sample of {most:,} records was compared for repeats", partial=True)
    if repeats.records and are_equal_by_chance(split):
        yield BY_CHANCE
        return
    yield from violations_from(
        repeats.records,
        f"A copy of an earlier record in {COUNT} of the {printable(split.label)} split.",
        "Write each record once, unless the copies are meant.",
        detail=twin_detail(split.summary),
        otherwise="warning",
        repair=("--drop", "duplicate-record"),
    )
