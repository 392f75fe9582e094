"""Rules about lists that should have an entry, or a fixed number of them, for each box."""

from __future__ import annotations

from collections.abc import Iterator

from fastscan._check import needs
from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.rules.records.keys import class_role
from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.contract import Reaction
from fastscan._check.violation import COUNT, DO, Reactions, Verdicts, Violation, example
from fastscan._results.check import Example
from fastscan._results.layout import CORNERS
from fastscan._scan.shapes import Shape
from fastscan._words import counted, listed, printable

_CROWD, _WEIGHT = "image/object/is_crowd", "image/object/weight"
_EXTRAS = ("area", _CROWD, "image/object/difficult")
_OTHERS = (*_EXTRAS, _WEIGHT, "image/object/group_of", "image/object/mask/weight")


def _examples(shape: Shape, keys: list[str]) -> list[Example]:
    return [
        example(
            at,
            ", ".join(
                [counted(at.detail["boxes"], "box")]
                + [
                    f"{shape.length_in(at, key):,} {printable(shape.key(key).rpartition('/')[2])}"
                    for key in keys
                ]
            ),
        )
        for at in shape.tally.occurrences
    ]


def _uneven_lists(split: ScannedSplit, shape: Shape) -> Iterator[tuple[str, Reactions]]:
    """Yield each list whose length does not match the boxes, with the trainers' reactions."""

    def has_wrong_length(key: str) -> bool:
        return shape[key].is_short or shape[key].is_long

    cause: Cause
    for role in filter(has_wrong_length, ("label", "text")):
        cause = "classes.fewer" if shape[role].is_short else "classes.more"
        yield role, split.reactions(cause, lambda view: class_role(view, shape) == role)  # noqa: B023
    if has_wrong_length("mask"):
        cause = "mask.fewer" if shape["mask"].is_short else "mask.more"
        yield "mask", split.reactions(cause, lambda view: view.loads_masks)
    for key in filter(has_wrong_length, _OTHERS):
        found = shape[key]
        reactions: dict[str, Reaction] = {}
        if key in _EXTRAS and not found.each and shape.has_boxes:
            reactions |= split.reactions("extras.uneven")
        if key == _CROWD and split.role == "train":
            cause = "crowd.fewer" if found.is_short else "crowd.more"
            reactions |= split.reactions(cause, lambda view: view.reader.skip_crowd.value)
        if key in ("area", _CROWD) and found.is_short:
            reactions |= split.reactions("area.fewer" if key == "area" else "crowd.fewer-kept")
        if key == _WEIGHT and found.is_short:
            reactions |= split.reactions("weights.fewer")
            reactions |= split.reactions(
                "weights.fewer-cropped", lambda view: view.config.random_crop.value
            )
        yield key, reactions


@rule(
    "length-mismatch",
    group=Group.LENGTHS,
    finds="A per-object list, such as the class labels, does not have one entry for each box.",
    why="Trainers match the entries of the lists by position. Depending on which list is wrong, "
    "they stop, or they silently ignore the boxes that have no entry.",
    fix="Append exactly one entry to every list for each object. If the converter skips an "
    "object, it must skip that object in every list.",
    symptoms=[
        Symptom("is not in [0, 0)", rank=1),
        Symptom("is not in [0, N)", rank=1),
        "Groundtruth boxes and labels have incompatible shapes",
        "parser/GatherNd",
        "does not index into param shape",
        "ConcatOp : Dimension",
        "Shapes of all inputs must match",
        Symptom("requested shape requires a multiple of", rank=1),
        Symptom("Condition x == y did not hold", rank=1),
    ],
    for_detection=True,
)
@each_split
def length_mismatch(split: ScannedSplit) -> Verdicts:
    for shape in split.shapes:
        if "bbox" in shape.layout.keys:
            uneven = ["bbox"] if shape["bbox"].each != 4 else []
        else:
            uneven = [corner for corner in CORNERS if shape[corner].each != 1]
        lists: dict[str, Reactions]
        if shape.has_boxes and uneven:
            # The number of boxes is uncertain, so the other lists are not compared with it.
            lists = {key: split.reactions("coordinates.uneven") for key in uneven}
        else:
            lists = dict(_uneven_lists(split, shape))
        if not lists:
            continue
        # A crash outweighs a silent loss, so those come last and win.
        reactions = sorted(
            (item for found in lists.values() for item in found.items()),
            key=lambda item: item[1].effect == "crash",
        )
        yield Violation(
            message=f"The length of {listed(printable(shape.key(key)) for key in lists)} does not "
            f"match the number of boxes in {COUNT}.",
            fix="In your converter, append exactly one entry to every list for each object.",
            count=shape.tally.records,
            records=[shape.tally],
            reactions=dict(reactions),
            examples=_examples(shape, list(lists)),
            otherwise="warning",
            conditional=list(lists) == ["mask"],
            repair=_repair(split, shape, list(lists), affects_trainer=bool(reactions)),
        )


def _repair(
    split: ScannedSplit, shape: Shape, keys: list[str], *, affects_trainer: bool
) -> tuple[str, ...] | None:
    texts = {row.text for row in split.classes if row.text is not None}
    from_texts = keys == ["label"] and shape["label"].is_short and shape["text"].each == 1
    if from_texts and texts <= (split.ids_by_text or {}).keys():
        return ("--relabel",)
    return ("--drop", "length-mismatch") if affects_trainer else None


@rule(
    "keypoint-count",
    group=Group.LENGTHS,
    finds="The keypoint lists do not have `num_keypoints` values for each box.",
    why="The Object Detection API reshapes the lists to `num_keypoints` keypoints for each box. "
    "The number in its error message is twice `num_keypoints`.",
    fix="Make `num_keypoints`, the label map and the records agree. Keypoints are numbered across "
    "all classes, and every box needs a value for each.",
    symptoms=["requested shape requires a multiple of"],
    needs=[needs.CONFIG],
    for_detection=True,
)
@each_split
def keypoint_count(split: ScannedSplit) -> Verdicts:
    setting = max(
        (view.reader.num_keypoints for view in split.views), key=lambda candidate: candidate.value
    )
    for shape in split.shapes:
        x, y = shape["keypoint_x"], shape["keypoint_y"]
        even = (x.length, x.each) == (y.length, y.each)
        # Named keypoints are placed by their names, so any number for each box will do.
        wanted = 0 if not shape["image/object/keypoint/text"].is_empty else max(setting.value, 0)
        if not shape.has_boxes or (even and (x.each == wanted if wanted else x.each or x.is_empty)):
            continue
        shifted = even and wanted and x.each and x.each % wanted == 0
        expected = (
            f"{counted(wanted, 'keypoint')} for each box (num_keypoints, from "
            f"{printable(setting.where)})"
            if wanted
            else "the same number of keypoints for each box"
        )
        found = (
            f" These records have {counted(x.each, 'keypoint')} for each box."
            if even and x.each
            else ""
        )
        yield Violation(
            message=f"{COUNT} {DO} not have {expected}.",
            fix=f"Write x and y for every keypoint of every box, or correct num_keypoints.{found}",
            count=shape.tally.records,
            records=[shape.tally],
            reactions=split.reactions(
                "keypoints.shifted" if shifted else "keypoints.uneven",
                lambda view: view.loads_keypoints,
            ),
            examples=_examples(shape, ["keypoint_x", "keypoint_y"]),
            otherwise="warning",
        )
