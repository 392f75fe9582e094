"""Scans each version once, and builds the comparison."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fastscan import _core
from fastscan._commands.compare.classes import class_meanings, class_shifts, reassigned_ids
from fastscan._errors import UsageError, require_number
from fastscan._files.find import Path, Paths
from fastscan._files.split_inputs import SplitInputs, splits_of
from fastscan._files.splits import label_in
from fastscan._formats.labels.discovery import label_map_for
from fastscan._results.compare import (
    ComparedRecord,
    Comparison,
    ImageChange,
    ImageCounts,
    Move,
    ReassignedId,
    SplitShift,
)
from fastscan._results.stats import Stats
from fastscan._scan.scanner import EXAMPLES, Scanner
from fastscan._scan.stats import build_stats
from fastscan._scan.tally import text
from fastscan._scan.versions import Difference, Pairs, RecordVersion, difference, scan_version
from fastscan._words import counted, listed, quoted, valid

if TYPE_CHECKING:
    from fastscan._formats.labels.model import LabelMap

MOST_EXAMPLES = 100_000
_NOT_EXAMPLES = ("unparsable", "foreign", "empty")


def run(
    scanner: Scanner,
    old: Paths,
    new: Paths,
    *,
    label_map: Path | None = None,
    examples: int = EXAMPLES,
) -> Comparison:
    require_number("examples", examples, 0, MOST_EXAMPLES)
    sides = []
    maps: list[LabelMap | None] = []
    for paths in (old, new):
        inputs = scanner.finder.find(paths)
        sides.append(splits_of(scanner.finder, inputs))
        # A map that was given is read once, since it may be a pipe.
        shared = bool(maps) and label_map is not None
        maps.append(maps[0] if shared else label_map_for(scanner.finder, inputs, label_map))
    _refuse_shared_stream(*sides)
    _align(sides)
    summaries = [
        scan_version(scanner, splits, f"Scanning {side}")
        for splits, side in zip(sides, ("old", "new"), strict=True)
    ]
    before, after = (
        build_stats(scanner, summary, names) for summary, names in zip(summaries, maps, strict=True)
    )
    meanings = class_meanings(before, maps[0]), class_meanings(after, maps[1])
    reassigned = reassigned_ids(*meanings)
    # The split of each file.
    labels = [[split.label for split in splits for _ in split.inputs] for splits in sides]
    known = list(dict.fromkeys(labels[0] + labels[1]))
    old_numbers, new_numbers = ([known.index(label) for label in label] for label in labels)
    found = difference(summaries[0], summaries[1], old_numbers, new_numbers, examples)

    def located(side: int, seen: RecordVersion | None) -> ComparedRecord | None:
        if seen is None:
            return None
        place, name = seen["place"], seen["name"]
        return ComparedRecord(
            path=summaries[side].inputs[place["file"]].path,
            record=place["record"],
            offset=place["offset"],
            name=None if name is None else valid(text(name)),
            split=labels[side][place["file"]],
            boxes=seen["boxes"],
        )

    def changes_in(pairs: Pairs) -> tuple[ImageChange, ...]:
        return tuple(
            ImageChange(
                old=located(0, example["old"]),
                new=located(1, example["new"]),
                changes=tuple(example["aspects"]),
            )
            for example in pairs["examples"]
        )

    old_records, new_records = _records(before, labels[0]), _records(after, labels[1])
    paired = 2 * (found["changed"]["count"] + found["unchanged"])
    compared = paired + found["added"]["count"] + found["removed"]["count"]
    has_images = compared > sum(found["without_image"]) or before.boxes.total or after.boxes.total
    unit = "record" if compared and not has_images else "image"
    gaps = list(_gaps(before, after, found, unit))
    return Comparison(
        images=ImageCounts(
            added=found["added"]["count"],
            removed=found["removed"]["count"],
            changed=found["changed"]["count"],
            unchanged=found["unchanged"],
        ),
        moves=tuple(
            Move(old=known[int(source)], new=known[int(target)], images=images)
            for source, targets in found["moves"].items()
            for target, images in targets.items()
        ),
        changes=found["aspects"],
        copies=dict(zip(("added", "removed"), found["copies"], strict=True)),
        examples={
            "added": changes_in(found["added"]),
            "removed": changes_in(found["removed"]),
            "changed": changes_in(found["changed"]),
            "moved": changes_in(found["moved"]),
        },
        splits=tuple(
            SplitShift(name=label, old=old_records[label], new=new_records[label])
            for label in known
        ),
        classes=class_shifts(before, after),
        reassigned_ids=reassigned,
        complete=not gaps,
        notes=(
            *gaps,
            *_on_label_maps(reassigned, *map(bool, meanings)),
            *(_on_images(before, after, found) if unit == "image" else _on_records(found)),
            *_remarks(before, after, found),
        ),
        old=before,
        new=after,
        _unit=unit,
        _label_maps=tuple(used.path for used in maps if used),
    )


def _refuse_shared_stream(old: list[SplitInputs], new: list[SplitInputs]) -> None:
    before, after = (
        {
            file.identity
            for split in side
            for file in split.inputs
            if file.size is None and not file.remote
        }
        for side in (old, new)
    )
    if before & after:
        raise UsageError(
            "a pipe can be read only once, so it cannot be used as both the old and the new version"
        )


def _align(sides: list[list[SplitInputs]]) -> None:
    """Give each split the same label in both versions, so that no image seems to have moved."""
    for side, other in (sides, sides[::-1]):
        # A single split is always labelled train. Its real name matters if the other side has
        # several.
        if len(side) == 1 < len(other):
            side[0] = side[0]._replace(label=_named(side[0]))
    old, new = ([split.label for split in side if split.kind == "validation"] for side in sides)
    if len(old) == len(new) == 1:
        sides[0] = [
            split._replace(label=new[0]) if split.label in old else split for split in sides[0]
        ]


def _named(split: SplitInputs) -> str:
    folder, name = os.path.split(split.inputs[0].path)
    return label_in(name) or label_in(os.path.basename(folder)) or split.label


def _records(stats: Stats, labels: list[str]) -> Counter[str]:
    records: Counter[str] = Counter()
    for file, label in zip(stats.files, labels, strict=True):
        records[label] += file.records
    return records


def _gaps(old: Stats, new: Stats, found: Difference, unit: str) -> Iterator[str]:
    """Yield a note for each part of the data that was not compared."""
    for side, stats, effect in (("old", old, "added"), ("new", new, "removed")):
        if not stats.ok:
            yield (
                f"The {side} version is damaged. {unit.title()}s that could not be read are "
                f"counted as {effect}."
            )
        others = sum(stats.other_records.get(kind, 0) for kind in _NOT_EXAMPLES)
        # If no record is an Example, only their bytes can be compared, so nothing was missed.
        if others < stats.records and (unparsable := stats.other_records.get("unparsable")):
            yield (
                f"{counted(unparsable, 'record')} of the {side} version could not be parsed, so "
                "only the bytes were compared."
            )
    if found["sampled"]:
        yield (
            f"At least one version has more than {_core.MOST_COMPARED:,} records, so only a "
            f"uniform sample of the {unit}s was compared. The same sample was used for both "
            "versions. The statistics cover all records."
        )


def _on_label_maps(
    reassigned: tuple[ReassignedId, ...], old_has_names: bool, new_has_names: bool
) -> Iterator[str]:
    def called(name: str | None) -> str:
        return "unnamed" if name is None else quoted(name)

    if reassigned:
        changes = [
            f"{entry.id} was {called(entry.old_name)} and is now {called(entry.new_name)}"
            for entry in reassigned
        ]
        yield f"The two label maps assign the same ids to different classes: {listed(changes, 5)}."
    if old_has_names != new_has_names:
        side = "old" if old_has_names else "new"
        yield f"Only the {side} version has a label map, so no label maps were compared."


def _on_records(found: Difference) -> Iterator[str]:
    if found["added"]["count"] and found["removed"]["count"]:
        yield (
            "Records without an image or a file name are matched by their whole content, so an "
            "edited record is counted as one removed record and one added record."
        )


def _on_images(old: Stats, new: Stats, found: Difference) -> Iterator[str]:
    for side, records in zip(("old", "new"), found["without_image"], strict=True):
        if records:
            yield (
                f"The {side} version has {counted(records, 'record')} without an image. Such "
                "records are matched by file name, or by all their other features if they have "
                "no file name. If your images are stored under a different key, add --key "
                "image=KEY."
            )
    if old.records and new.records and not (found["changed"]["count"] or found["unchanged"]):
        yield (
            "No image is in both versions. An image that was resized or re-encoded is counted as "
            "a different image."
        )


def _remarks(old: Stats, new: Stats, found: Difference) -> Iterator[str]:
    if found["aspects"].get("object_lists"):
        yield (
            "'Other object lists' means the per-object features other than boxes and classes, "
            "such as area, is_crowd and difficult. A list that exists in only one version counts "
            "as a change, unless it contains only flags that are 0 or the areas of the boxes. "
            "Run `fastscan schema` to see these lists."
        )
    if full := sorted({*old.limits_reached, *new.limits_reached}):
        yield (
            "These statistics tables reached their size limit, so some rows are missing: "
            f"{', '.join(full)}."
        )
