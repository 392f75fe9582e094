"""Helpers for the class rules: totals and examples over the rows of a class table."""

from __future__ import annotations

from collections.abc import Iterable

from fastscan._check.context import TrainerView
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import example
from fastscan._results.check import Example
from fastscan._scan.tally import ClassTally, Tally
from fastscan._words import quoted

NAMED = 5
NO_GROUND_TRUTH = "no ground truth examples"
# COCO uses 80 of the ids from 1 to 90. `_COCO_80` maps each to its position among them.
_UNUSED_IN_COCO = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
_COCO_80 = {
    class_id: n for n, class_id in enumerate(sorted({*range(1, 91)} - {*_UNUSED_IN_COCO}), 1)
}


def label_of(row: ClassTally) -> str:
    parts = ([] if row.text is None else [quoted(row.text)]) + (
        [] if row.id is None else [f"id {row.id}"]
    )
    return ", ".join(parts)


def boxes_in(rows: Iterable[ClassTally]) -> int:
    return sum(row.tally.count for row in rows)


def examples_of(rows: Iterable[ClassTally]) -> list[Example]:
    """Return examples that alternate between the classes, so that the first few cover them all."""
    found = [
        (nth, example(at, label_of(row)))
        for row in rows
        for nth, at in enumerate(row.tally.occurrences)
    ]
    return [violation for _, violation in sorted(found, key=lambda pair: pair[0])]


def records_of(rows: Iterable[ClassTally]) -> list[Tally]:
    return [row.tally for row in rows]


def takes_tfds_ids(view: TrainerView) -> bool:
    """Return whether the trainer's TFDS decoder reads the records, with their ids unchanged."""
    split, layout = view.split, view.split.summary.layout
    is_tfds = layout is not None and layout.name == "tfds"
    return is_tfds and view.trainer.reads_tfds and split.context.knowledge != "nothing"


def maps_coco_ids(view: TrainerView) -> bool:
    return view.reader.coco91_to_80.value and view.split.is_native and not view.reads_text


def trained_id(view: TrainerView, row: ClassTally) -> int | None:
    """Return the class id that the trainer will use, counted from 1, or None if it is unknown."""
    split, layout = view.split, view.split.summary.layout
    if maps_coco_ids(view):
        return _COCO_80.get(row.id or 0)
    class_id, first = row.id, view.trainer.first_class_id
    if split.is_native and view.takes_text(row.text is not None):
        class_id = (split.ids_by_text or {}).get(row.text) if row.text is not None else None
    elif layout and not (split.is_native or takes_tfds_ids(view)):
        first = layout.first_id
    return None if class_id is None else class_id + 1 - first


def range_fault(view: TrainerView, row: ClassTally) -> Cause | None:
    class_id, classes = trained_id(view, row), view.num_classes
    if class_id is None:
        return "class.unmapped" if maps_coco_ids(view) and row.id is not None else None
    if class_id < 1:
        as_stored = view.split.is_native or takes_tfds_ids(view)
        is_zero = class_id == 0 and as_stored and view.trainer.first_class_id == 1
        return "class.zero" if is_zero else "class.negative"
    return (
        "class.above"
        if classes and class_id > classes.value - view.trainer.background_in_num_classes
        else None
    )
