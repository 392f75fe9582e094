"""Rules about valid boxes from which a model learns nothing, or two things at once."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, no_score, rule, zero_score
from fastscan._check.rules.boxes.shares import PATTERN, is_nearly_all, share_of
from fastscan._check.violation import COUNT, Verdicts, violations_from
from fastscan._words import quoted

_NO_BOX_LOSS = (Symptom("box_loss = 0.0", rank=1), Symptom("localization_loss = 0.0", rank=1))


@rule(
    "all-crowd",
    group=Group.TARGETS,
    finds="A split in which at least 90% of the boxes are marked as crowds.",
    why="EfficientDet and Model Garden skip crowds in training, and the COCO metrics do not score "
    "them. Any value but 0 marks a crowd.",
    fix="Write `image/object/is_crowd` as 0 for single objects, or leave the key out.",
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
            "Write 0 for a single object, or leave the key out. Look for an inverted flag, or "
            "another list under this key.",
            unit="box",
            reactions=split.reactions("crowd.scored") | skipped,
            otherwise="warning",
        )


@rule(
    "zero-weight",
    group=Group.TARGETS,
    finds="A training split in which at least 90% of the boxes have a weight of 0 or less.",
    why="The Object Detection API matches no anchor to such a box, so the loss falls while the "
    "model learns to find nothing. The other trainers read no weights.",
    fix="Write `image/object/weight` as 1, or leave the key out.",
    symptoms=[*_NO_BOX_LOSS, *zero_score(2)],
    droppable=False,
)
@each_split
def zero_weight(split: ScannedSplit) -> Verdicts:
    weightless = split.summary.seen("weightless-box")
    if split.role == "train" and is_nearly_all(weightless.count, split.boxes):
        yield from violations_from(
            weightless,
            f"An image/object/weight of 0 or less in {COUNT}, "
            f"{share_of(weightless.count, split.boxes, split)}.",
            "Write 1 for a box that is to be learned, or leave the key out.",
            unit="box",
            reactions=split.reactions("weights.zero"),
            otherwise="note",
        )


@rule(
    "whole-image-box",
    group=Group.TARGETS,
    finds="A split in which at least 90% of the boxes are the whole image.",
    why="The model learns to classify images and not to find objects, and scores well on records "
    "with the same fault. Pixels that were clipped to 1 cause this, and so does a box taken from "
    "a mask without background.",
    fix="Write the records again from the annotations, since the objects' places are lost.",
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
        f"The corners of the whole image in {COUNT}, {share_of(whole.count, split.boxes, split)}.",
        "Unless each image is a crop of one object, write the records again from the "
        "annotations. Look for a placeholder box, or one taken from a mask without background.",
        unit="box",
        reactions=split.reactions("boxes.whole-image"),
        at_most="warning",
    )


def _rivals(
    class_id: int | None, text: str | None, other: int, other_id: int | None, other_text: str | None
) -> str:
    if text != other_text:
        return f"{quoted(text or '')}, and box {other} is {quoted(other_text or '')}"
    return f"id {class_id}, and box {other} has id {other_id}"


@rule(
    "box-class-conflict",
    group=Group.TARGETS,
    finds="A box with the same coordinates as another in its image, and a different class.",
    why="An anchor is matched to one box, so only one of the classes is learned there, and the "
    "other counts as a miss in evaluation.",
    fix="Give each object one class. Ignore the rule if objects have several on purpose.",
)
@each_split
def box_class_conflict(split: ScannedSplit) -> Verdicts:
    yield from violations_from(
        split.summary.seen("rival-box"),
        f"The coordinates of another box, with a different class, in {COUNT}.",
        "Give each object one class. The records do not show which is right.",
        unit="box",
        detail=_rivals,
        otherwise="warning",
    )
