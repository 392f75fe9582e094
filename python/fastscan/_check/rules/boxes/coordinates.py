"""Rules about the coordinates of boxes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps

from fastscan._check.context import Context, ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import (
    ONLY_SMALL_SCORED,
    Symptom,
    each_split,
    huge_loss,
    nan_loss,
    no_score,
    rule,
    zero_score,
)
from fastscan._check.rules.boxes.wrong_format import (
    first_occurrences,
    if_y_fits_first,
    what_is_wrong,
    with_fix,
)
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import (
    ARE,
    COUNT,
    HAVE,
    NO_HARM,
    Reactions,
    Verdicts,
    Violation,
    by_count,
    example,
    violations_from,
)
from fastscan._scan.observations import Observation
from fastscan._scan.tally import Tally
from fastscan._words import counted

_TOO_LARGE = "maximum box coordinate value"
_LIE = by_count("lies", "lie")
_CLIPPED: tuple[Observation, ...] = ("box-overshoot", "box-just-outside")
_REMOVED: tuple[Observation, ...] = ("empty-box", "nan-box", "infinite-box", "box-just-outside")
_STALE_SIZE: tuple[Observation, ...] = (
    "size-exchanged",
    "size-wrong",
    "size-wrong-without-area",
    "rotated-with-size",
)


def _corners(xmin: str, ymin: str, xmax: str, ymax: str) -> str:
    left, top, right, bottom = (f"{float(value):.4g}" for value in (xmin, ymin, xmax, ymax))
    return f"x {left} to {right}, y {top} to {bottom}"


def _repairable(
    split: ScannedSplit, fault: Observation, name: str, violations: Iterable[Violation]
) -> Verdicts:
    """Add the plain `fix` command to each violation, or explain why it cannot repair the boxes."""
    for violation in violations:
        if not (left := split.summary.beyond_repair(fault)):
            yield violation._replace(repair=())
            continue
        if fault in _CLIPPED and any(map(split.summary.seen, _STALE_SIZE)):
            yield violation._replace(
                fix="Some records store a width or height that differs from the real size of the "
                "image. All boxes in those records may have been divided by the wrong size, and "
                "clipping would hide that bug. Draw the boxes with `fastscan show --out DIR`. If "
                "they match the objects, `fastscan fix --boxes-as xyxy` clips them.",
                repair=None,
            )
            continue
        why = "it cannot keep the per-object lists aligned"
        why += ", or no valid box would remain" if fault in _REMOVED else ""
        why += "" if split.is_native else ", or the layout stores pixels or widths and heights"
        yield violation._replace(
            fix=f"{violation.fix} `fastscan fix` cannot do this in "
            f"{counted(left.records, 'record')}, because {why}.",
            repair=("--drop", name) if left.count == violation.count else (),
        )


def _unless_systematic(judge: Callable[[ScannedSplit], Verdicts]) -> Callable[[Context], Verdicts]:
    """Decorate a rule whose usual fix is only right for isolated errors.

    If the split has a systematic error, that fix would hide it, so the advice is replaced.
    """

    @wraps(judge)
    def guarded(split: ScannedSplit) -> Verdicts:
        for found in judge(split):
            if split.systematic_error and isinstance(found, Violation):
                yield with_fix(found, split, split.systematic_error)
            else:
                yield found

    return each_split(guarded)


def _asserts_range(view: TrainerView) -> bool:
    """SSD has no assertion on coordinates while it trains."""
    return view.config.architecture != "ssd" or view.split.may_be_evaluated


def _beyond_the_image(split: ScannedSplit, cause: Cause) -> Reactions:
    return split.reactions("box.outside") | split.reactions(cause, _asserts_range)


@rule(
    "miswritten-boxes",
    group=Group.BOXES,
    finds="All boxes of a split are stored in the wrong box format. For example, the converter "
    "wrote widths and heights or centres instead of corners, changed the column order, used the "
    "wrong scale, copied one column over another, or used integer division.",
    why="Some of these boxes crash the trainer. The others are accepted but do not match the "
    "objects, so the model learns nothing. Sorting or clipping the corners only hides the error "
    "message.",
    fix="Correct the converter, or convert the boxes with `fastscan fix --boxes-as`. The finding "
    "prints that command if one box format clearly fits best.",
    symptoms=[Symptom(_TOO_LARGE, rank=2), *nan_loss(2), *huge_loss(1), *zero_score(1)],
    droppable=False,
)
@each_split
def miswritten_boxes(split: ScannedSplit) -> Verdicts:
    systematic_error = split.systematic_error
    if systematic_error is None:
        return
    alone = split.context._replace(splits=[split])
    judges = (pixel_coordinates, box_out_of_range, inverted_box, empty_box)
    symptoms = [
        verdict for judge in judges for verdict in judge(alone) if isinstance(verdict, Violation)
    ]
    # If the error is uncertain, the findings of the other rules mention it instead of their fixes.
    if not systematic_error.is_certain and (symptoms or not systematic_error.formats):
        return
    crashes = {
        trainer: reaction
        for symptom in symptoms
        for trainer, reaction in symptom.reactions.items()
        if reaction.effect == "crash"
    }
    violation = Violation(
        message=what_is_wrong(split, systematic_error),
        fix="",
        count=split.boxes,
        unit="box",
        reactions=split.reactions("boxes.miswritten") | crashes,
        examples=[at for symptom in symptoms for at in symptom.examples]
        or [example(at) for at in first_occurrences(split)],
        at_most="error" if systematic_error.is_certain else "warning",
    )
    yield with_fix(violation, split, systematic_error)


@rule(
    "pixel-coordinates",
    group=Group.BOXES,
    finds="All boxes of a record have pixel coordinates instead of normalised coordinates (values "
    "from 0 to 1).",
    why="Faster R-CNN and evaluation fail an assertion if a coordinate is above 1.1. EfficientDet "
    "and Model Garden clip these boxes to zero size and train without them.",
    fix="Divide x by the image width and y by the image height. `fastscan fix` does this for you.",
    symptoms=[
        _TOO_LARGE,
        *nan_loss(1),
        *huge_loss(1),
        *zero_score(1),
        Symptom("box_loss = 0.0", rank=1),
    ],
)
@_unless_systematic
def pixel_coordinates(split: ScannedSplit) -> Verdicts:
    pixels, misfits = split.summary.seen("pixel-box"), split.summary.seen("pixel-box-beyond-image")
    caveat = (
        f" In {counted(misfits.records, 'record')}, the boxes do not fit the image even as "
        "pixels, or the image size is uncertain. Divide those boxes by the size of the image that "
        "was annotated."
        if misfits
        else ""
    )
    violations = violations_from(
        pixels,
        f"{COUNT} {HAVE} pixel coordinates instead of values from 0 to 1.",
        f"Divide x by the image width and y by the image height.{caveat}{if_y_fits_first(split)}",
        unit="box",
        detail=_corners,
        reactions=_beyond_the_image(split, "box.pixels"),
    )
    # Print no command if it could not repair any record.
    if misfits.records == pixels.records:
        yield from violations
    else:
        yield from _repairable(split, "pixel-box", "pixel-coordinates", violations)


@rule(
    "box-out-of-range",
    group=Group.BOXES,
    finds="A box has a coordinate outside the range 0 to 1.",
    why="The Object Detection API crashes if a coordinate is above 1.1, and versions from 2017 "
    "crash above 1.01. The other trainers clip boxes, so they lose any box that is completely "
    "outside the image.",
    fix="Divide the coordinates by the real size of the image. `fastscan fix` clips coordinates "
    "that are at most 0.1 outside the range. Disabling the trainer's range check only hides the "
    "problem.",
    symptoms=[
        _TOO_LARGE,
        "All bounding box coordinates must be in [0.0, 1.0]",
        *nan_loss(1),
        *huge_loss(1),
    ],
)
@_unless_systematic
def box_out_of_range(split: ScannedSplit) -> Verdicts:
    seen, outside = split.summary.seen, f"{COUNT} {_LIE} completely outside the image."
    for tally, message, reactions in (
        (seen("box-outside-above"), outside, _beyond_the_image(split, "box.above")),
        (seen("box-outside"), outside, split.reactions("box.outside")),
        (
            seen("box-above"),
            f"{COUNT} {HAVE} a coordinate above 1.1.",
            split.reactions("box.above", _asserts_range),
        ),
        (seen("box-below"), f"{COUNT} {HAVE} a coordinate below -0.1.", NO_HARM),
    ):
        yield from violations_from(
            tally,
            message,
            _how_to_divide(tally),
            unit="box",
            detail=_corners,
            reactions=reactions,
            otherwise="warning",
            # A box that only crosses the edge still covers most of its object, so keep it.
            repair=("--drop", "box-out-of-range") if reactions else None,
        )
    violations = violations_from(
        seen("box-just-outside"),
        f"{COUNT} {_LIE} just past the edge of the image, with no part inside the image.",
        "Remove these boxes.",
        unit="box",
        detail=_corners,
        reactions=split.reactions("box.outside"),
        otherwise="warning",
    )
    yield from _repairable(split, "box-just-outside", "box-out-of-range", violations)
    violations = violations_from(
        seen("box-overshoot"),
        f"{COUNT} {HAVE} a coordinate slightly outside the range 0 to 1. Versions of the Object "
        "Detection API from 2017 crash on values above 1.01.",
        "Clip the coordinates to the range 0 to 1.",
        unit="box",
        detail=_corners,
        otherwise="warning",
    )
    yield from _repairable(split, "box-overshoot", "box-out-of-range", violations)


def _how_to_divide(tally: Tally) -> str:
    if any(min(float(at.detail["xmax"]), float(at.detail["ymax"])) > 2 for at in tally.occurrences):
        return (
            "Values this large are probably pixels, although the other boxes in the same record "
            "are not. Divide these values by the image size."
        )
    return (
        "Divide the coordinates by the real size of the image. Check whether the converter "
        "swapped width and height, or whether the photo was rotated."
    )


@rule(
    "inverted-box",
    group=Group.BOXES,
    finds="A box has xmin > xmax or ymin > ymax.",
    why="The Object Detection API crashes or gets a NaN loss, EfficientDet learns a wrong target, "
    "and Model Garden drops the box.",
    fix="Swap the two values so that the smaller one is the minimum. `fastscan fix` does this for "
    "you, unless so many boxes are affected that the converter is probably wrong. In that case, "
    "see `miswritten-boxes`.",
    symptoms=[
        "assertion failed: [[N",
        "Top left coordinate must be less than bottom right",
        *nan_loss(1),
    ],
)
@_unless_systematic
def inverted_box(split: ScannedSplit) -> Verdicts:
    violations = violations_from(
        split.summary.seen("inverted-box"),
        f"{COUNT} {HAVE} xmin > xmax or ymin > ymax.",
        "Swap the two values so that the smaller one is the minimum.",
        unit="box",
        detail=_corners,
        reactions=split.reactions("box.inverted"),
    )
    yield from _repairable(split, "inverted-box", "inverted-box", violations)


@rule(
    "empty-box",
    group=Group.BOXES,
    finds="A box has zero width or zero height.",
    why="Such a box usually comes from an accidental click in the annotation tool. EfficientDet "
    "and Model Garden drop it. The Object Detection API keeps it as a target that nothing can "
    "match.",
    fix="Remove the box. `fastscan fix` does this for you.",
    symptoms=[*nan_loss(2), Symptom("Top left coordinate must be less than bottom right", rank=1)],
)
@_unless_systematic
def empty_box(split: ScannedSplit) -> Verdicts:
    violations = violations_from(
        split.summary.seen("empty-box"),
        f"{COUNT} {HAVE} zero width or zero height.",
        "Remove these boxes.",
        unit="box",
        detail=_corners,
        reactions=split.reactions("box.empty"),
        otherwise=split.context.severity_if_harmless,
    )
    yield from _repairable(split, "empty-box", "empty-box", violations)


@rule(
    "non-finite-box",
    group=Group.BOXES,
    finds="A box has a coordinate that is NaN or infinite.",
    why="The usual cause is a division by an image size of zero. In EfficientDet, one NaN "
    "coordinate produces NaN targets for the whole image.",
    fix="Correct the image size that the converter divides by. `fastscan fix` removes these boxes.",
    symptoms=[*nan_loss(1), Symptom(_TOO_LARGE, rank=1)],
)
@_unless_systematic
def non_finite_box(split: ScannedSplit) -> Verdicts:
    fix = "Check whether the converter divides by a width or height of zero, or remove these boxes."
    faults: list[tuple[Observation, Cause, str]] = [
        ("nan-box", "box.nan", "a NaN"),
        ("infinite-box", "box.infinite", "an infinite"),
    ]
    for fault, cause, what in faults:
        violations = violations_from(
            split.summary.seen(fault),
            f"{COUNT} {HAVE} {what} coordinate.",
            fix,
            unit="box",
            detail=_corners,
            reactions=split.reactions(cause),
            otherwise="warning",
        )
        yield from _repairable(split, fault, "non-finite-box", violations)


@rule(
    "duplicate-box",
    group=Group.BOXES,
    finds="Two boxes in one image have the same coordinates and the same class.",
    why="The model can detect only one of the two boxes, so the other counts as a missed object "
    "in evaluation.",
    fix="Write each object only once. `fastscan fix` removes a duplicate box if it also has the "
    "same values in every other per-object list.",
)
@each_split
def duplicate_box(split: ScannedSplit) -> Verdicts:
    violations = violations_from(
        split.summary.seen("repeated-box"),
        f"{COUNT} {ARE} {by_count('a duplicate', 'duplicates')}: another box in the same image "
        "has the same coordinates and class.",
        "Write each object only once.",
        unit="box",
        detail=_corners,
        otherwise="warning",
    )
    # If the duplicates differ in a mask or a flag, the user must choose which one to keep.
    is_systematic = split.systematic_error and split.systematic_error.kind != "suspected"
    removable = not (is_systematic or split.summary.beyond_repair("repeated-box"))
    for violation in violations:
        yield violation._replace(repair=() if removable else None)


@rule(
    "area-not-in-pixels",
    group=Group.BOXES,
    finds="`image/object/area` contains normalised areas (values from 0 to 1) instead of areas in "
    "pixels.",
    why="COCO evaluation uses this area to group objects into small, medium and large, and it "
    "expects pixels.",
    fix="Write the areas in pixels. Note that an AP of -1 is normal for a size group that has no "
    "objects.",
    symptoms=[*no_score(3), Symptom(ONLY_SMALL_SCORED)],
)
@each_split
def area_not_in_pixels(split: ScannedSplit) -> Verdicts:
    yield from violations_from(
        split.summary.seen("fractional-area"),
        f"{COUNT} {HAVE} an image/object/area of 1 or less.",
        "Write each object's area in pixels.",
        unit="box",
        detail="area {area}".format,
        reactions=split.reactions("area.fraction"),
        otherwise="warning",
        at_most="warning",
    )
