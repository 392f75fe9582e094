"""Rules about valid boxes that give the model no training target, or conflicting targets."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, no_score, rule, zero_score
from fastscan._check.rules.boxes.shares import PATTERN, is_nearly_all, share_of
from fastscan._check.violation import COUNT, HAVE, Verdicts, by_count, violations_from
from fastscan._words import quoted

_NO_BOX_LOSS = (Symptom("box_loss = 0.0", rank=1), Symptom("localization_loss = 0.0", rank=1))


@rule(
    "all-crowd",
    group=Group.TARGETS,
    finds="At least 90% of the boxes in a split are marked as crowds.",
    why="EfficientDet and Model Garden skip crowd boxes in training, and the COCO metrics do not "
    "score them. Any value other than 0 marks a box as a crowd.",
    fix="Set `image/object/is_crowd` to 0 for single objects, or omit the key.",
    symptoms=[*_NO_BOX_LOSS, *no_score(1), *zero_score(2)],
    droppable=False,
)
@each_split
def all_crowd(split: ScannedSplit) -> Verdicts:
    crowds = split.summary.seen("crowd-box")
    if is_nearly_all(crowds.count, split.boxes):
        skipped = split.reactions(
            "crowd.trained", lambda view: split.role == "train" and view.reader.skip_crowd.value
        )
        yield from violations_from(
            crowds,
            f"image/object/is_crowd is set for {COUNT}, "
            f"{share_of(crowds.count, split.boxes, split)}.",
            "Set it to 0 for single objects, or omit the key. Check whether the converter inverts "
            "the flag or writes a different list under this key.",
            unit="box",
            reactions=split.reactions("crowd.scored") | skipped,
            otherwise="warning",
        )


@rule(
    "zero-weight",
    group=Group.TARGETS,
    finds="At least 90% of the boxes in a training split have a weight of 0 or less.",
    why="The Object Detection API does not match any anchor to such a box, so the loss falls "
    "while the model learns to detect nothing. The other trainers do not read weights.",
    fix="Set `image/object/weight` to 1, or omit the key.",
    symptoms=[*_NO_BOX_LOSS, *zero_score(2)],
    droppable=False,
)
@each_split
def zero_weight(split: ScannedSplit) -> Verdicts:
    weightless = split.summary.seen("weightless-box")
    if split.role == "train" and is_nearly_all(weightless.count, split.boxes):
        yield from violations_from(
            weightless,
            f"image/object/weight is 0 or less for {COUNT}, "
            f"{share_of(weightless.count, split.boxes, split)}.",
            "Set the weight to 1 for every box that the model should learn, or omit the key.",
            unit="box",
            reactions=split.reactions("weights.zero"),
            otherwise="note",
        )


@rule(
    "whole-image-box",
    group=Group.TARGETS,
    finds="At least 90% of the boxes in a split cover the whole image.",
    why="The model learns to classify images instead of locating objects. It still scores well if "
    "the evaluation records have the same problem. Typical causes are pixel coordinates that were "
    "clipped to 1, and boxes computed from masks that have no background.",
    fix="Create the records again from the annotations, because the records no longer contain the "
    "positions of the objects.",
    symptoms=zero_score(3),
    droppable=False,
)
@each_split
def whole_image_box(split: ScannedSplit) -> Verdicts:
    whole = split.summary.seen("whole-image-box")
    if whole.records < PATTERN or not is_nearly_all(whole.count, split.boxes):
        return
    yield from violations_from(
        whole,
        f"{COUNT} {by_count('covers', 'cover')} the whole image, "
        f"{share_of(whole.count, split.boxes, split)}.",
        "This is fine if each image is a crop of one object. Otherwise, create the records again "
        "from the annotations. Check whether the converter writes a placeholder box, or computes "
        "boxes from masks that have no background.",
        unit="box",
        reactions=split.reactions("boxes.whole-image"),
        at_most="warning",
    )


def _conflicting_classes(
    class_id: int | None, text: str | None, other: int, other_id: int | None, other_text: str | None
) -> str:
    if text != other_text:
        return f"{quoted(text or '')}, and box {other} is {quoted(other_text or '')}"
    return f"id {class_id}, and box {other} has id {other_id}"


@rule(
    "box-class-conflict",
    group=Group.TARGETS,
    finds="Two boxes in one image have the same coordinates but different classes.",
    why="Each anchor is matched to only one box, so the model learns only one of the two classes "
    "at that position. The other box counts as a missed object in evaluation.",
    fix="Give each object one class. Ignore this rule if your objects have several classes on "
    "purpose.",
)
@each_split
def box_class_conflict(split: ScannedSplit) -> Verdicts:
    yield from violations_from(
        split.summary.seen("rival-box"),
        f"{COUNT} {HAVE} the same coordinates as another box in the same image, but a different "
        "class.",
        "Give each object one class. The records do not show which class is correct.",
        unit="box",
        detail=_conflicting_classes,
        otherwise="warning",
    )
