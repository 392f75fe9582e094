"""Exports images with annotations through the core, and describes the problems that it finds."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from fastscan import _core
from fastscan._files.store import Input
from fastscan._results.convert import ConvertedClass, Problem
from fastscan._results.frozen import Frozen
from fastscan._scan.damage import describe_damage
from fastscan._scan.scanner import Scanner
from fastscan._scan.tally import text
from fastscan._words import quoted, valid

_FAULTS = {
    "not-example": "the record was skipped, because it is not an Example",
    "no-image": "the record was skipped, because it has no image",
    "not-an-image": (
        "the record was skipped, because its image has an unknown format or no readable size"
    ),
    "several-images": "the record was skipped, because it has several images",
    "broken-image": "the image is truncated or corrupt, and was copied unchanged",
    "uneven-lists": (
        "the record was skipped, because its lists of box coordinates and classes have "
        "different lengths"
    ),
    "unreadable-boxes": "the record was skipped, because its box coordinates are not floats",
    "impossible-box": "box {index} ({corners}) was skipped, because it {why}",
    "unreadable-mask": "mask {index} cannot be decoded, so its box was written without a mask",
    "uneven-extra": "{key} was not written, because its length does not match the number of boxes",
}
_WHY = {
    "not-finite": "has a coordinate that is NaN or infinite",
    "inverted": "has xmin > xmax or ymin > ymax",
    "outside": "is partly or completely outside the image",
    "empty": "has no area",
}


class Exported(Frozen):
    splits: list[tuple[int, int]]
    """The number of images and boxes in each split."""
    without_boxes: int
    classes: tuple[ConvertedClass, ...]
    problems: tuple[Problem, ...]
    problem_count: int
    remarks: dict[str, int]
    """The count of each note, by the name that the core gives it."""
    unwritten_keys: list[str]


def export(
    scanner: Scanner, inputs: list[Input], plan: Mapping[str, object], root: str
) -> Exported:
    """Write the images and annotations below `root`. `plan` is the core's `export::Plan`."""
    _, settings = scanner.settings_for(inputs)
    done = scanner.watched(
        "Writing",
        inputs,
        lambda tick: _core.export(
            inputs, settings, json.dumps(plan), root, threads=scanner.threads, progress=tick
        ),
    )
    raw = json.loads(done)
    return Exported(
        splits=raw["splits"],
        without_boxes=raw["without_boxes"],
        classes=tuple(ConvertedClass(**raw_class) for raw_class in raw["classes"]),
        problems=tuple(
            Problem(
                path=inputs[place["file"]].path,
                line=None,
                record=place["record"],
                kind=fault["kind"],
                message=_message(fault, index),
            )
            for (place, index, _), fault in raw["faults"]
        ),
        problem_count=raw["fault_count"],
        remarks=raw["remarks"],
        unwritten_keys=[valid(text(key)) for key in raw["unwritten_keys"]],
    )


def _message(fault: dict[str, Any], index: int | None) -> str:
    if fault["kind"] == "damage":
        return describe_damage(fault["damage"]).message
    return _FAULTS[fault["kind"]].format(
        index=index,
        corners=fault.get("corners"),
        why=_WHY.get(fault.get("why", "")),
        key=quoted(fault.get("key", "")),
    )
