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
    COUNT,
    NO_HARM,
    Reactions,
    Verdicts,
    Violation,
    example,
    violations_from,
)
from fastscan._scan.observations import Observation
from fastscan._scan.tally import Tally
from fastscan._words import counted

_TOO_LARGE = "maximum box coordinate value"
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
    """For a fault that `fix` repairs unasked, except where it cannot."""
    for violation in violations:
        if not (left := split.summary.beyond_repair(fault)):
            yield violation._replace(repair=())
            continue
        if fault in _CLIPPED and any(map(split.summary.seen, _STALE_SIZE)):
            yield violation._replace(
                fix="Where a record states another size than its image has, all of its boxes may "
                "have been divided by the wrong size, and clipping would hide that. Look with "
                "`fastscan show --out DIR`. If the boxes are on their objects, "
                "`fastscan fix --boxes-as xyxy` clips them.",
                repair=None,
            )
            continue
        why = "lists that it cannot keep in step"
        why += ", or with no sound box to keep" if fault in _REMOVED else ""
        why += "" if split.is_native else ", or a layout in pixels or extents"
        yield violation._replace(
            fix=f"{violation.fix} `fastscan fix` cannot do so in "
            f"{counted(left.records, 'record')} with {why}.",
            repair=("--drop", name) if left.count == violation.count else (),
        )


def _slips(judge: Callable[[ScannedSplit], Verdicts]) -> Callable[[Context], Verdicts]:
    """For a rule whose cure suits slips, and would hide a converter's mistake."""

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
    finds="A split whose boxes were all written wrongly: extents or centres as corners, columns in "
    "another order, another scale, one column copied over another, or integer division.",
    why="Some such boxes stop the trainer. The rest pass, and are not on their objects, so the "
    "model learns nothing. Ordering or clipping the corners only removes the error.",
    fix="Correct the converter, or undo the mistake with `fastscan fix --boxes-as`. The finding "
    "prints that command where one reading clearly fits best.",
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
    # The symptoms' own findings then give the doubt, in place of their cures.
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
    finds="Records whose boxes are all in pixels, and not fractions of the image.",
    why="Faster R-CNN and evaluation assert that coordinates are at most 1.1. EfficientDet and "
    "Model Garden clip such boxes to nothing, and train without them.",
    fix="Divide x by the image's width and y by its height. `fastscan fix` does so.",
    symptoms=[
        _TOO_LARGE,
        *nan_loss(1),
        *huge_loss(1),
        *zero_score(1),
        Symptom("box_loss = 0.0", rank=1),
    ],
)
@_slips
def pixel_coordinates(split: ScannedSplit) -> Verdicts:
    pixels, misfits = split.summary.seen("pixel-box"), split.summary.seen("pixel-box-beyond-image")
    caveat = (
        f" In {counted(misfits.records, 'record')} the boxes do not fit the image even as "
        "pixels, or its size is in doubt, so those need the size that they were drawn on."
        if misfits
        else ""
    )
    violations = violations_from(
        pixels,
        f"Coordinates in pixels, and not from 0 to 1, in {COUNT}.",
        f"Divide x by the image's width, and y by its height.{caveat}{if_y_fits_first(split)}",
        unit="box",
        detail=_corners,
        reactions=_beyond_the_image(split, "box.pixels"),
    )
    # No command if there is no record that it could repair.
    if misfits.records == pixels.records:
        yield from violations
    else:
        yield from _repairable(split, "pixel-box", "pixel-coordinates", violations)


@rule(
    "box-out-of-range",
    group=Group.BOXES,
    finds="Coordinates outside 0 to 1.",
    why="Above 1.1 the Object Detection API stops, and revisions from 2017 stop above 1.01. The "
    "other trainers clip, and so lose a box that lies wholly outside.",
    fix="Divide by the image's true size. `fastscan fix` clips overshoot of up to 0.1. Turning "
    "the range check off only hides the fault.",
    symptoms=[
        _TOO_LARGE,
        "All bounding box coordinates must be in [0.0, 1.0]",
        *nan_loss(1),
        *huge_loss(1),
    ],
)
@_slips
def box_out_of_range(split: ScannedSplit) -> Verdicts:
    seen, outside = split.summary.seen, f"Coordinates wholly outside the image in {COUNT}."
    for tally, message, reactions in (
        (seen("box-outside-above"), outside, _beyond_the_image(split, "box.above")),
        (seen("box-outside"), outside, split.reactions("box.outside")),
        (
            seen("box-above"),
            f"A coordinate above 1.1 in {COUNT}.",
            split.reactions("box.above", _asserts_range),
        ),
        (seen("box-below"), f"A coordinate below -0.1 in {COUNT}.", NO_HARM),
    ):
        yield from violations_from(
            tally,
            message,
            _how_to_divide(tally),
            unit="box",
            detail=_corners,
            reactions=reactions,
            otherwise="warning",
            # A box that is only cut by the edge still teaches most of its object.
            repair=("--drop", "box-out-of-range") if reactions else None,
        )
    violations = violations_from(
        seen("box-just-outside"),
        f"Coordinates just beyond the image's edge, with nothing inside it, in {COUNT}.",
        "Remove them.",
        unit="box",
        detail=_corners,
        reactions=split.reactions("box.outside"),
        otherwise="warning",
    )
    yield from _repairable(split, "box-just-outside", "box-out-of-range", violations)
    violations = violations_from(
        seen("box-overshoot"),
        f"A coordinate slightly outside 0 to 1 in {COUNT}. The Object Detection API of 2017 "
        f"stops above 1.01.",
        "Clip the coordinates.",
        unit="box",
        detail=_corners,
        otherwise="warning",
    )
    yield from _repairable(split, "box-overshoot", "box-out-of-range", violations)


def _how_to_divide(tally: Tally) -> str:
    if any(min(float(at.detail["xmax"]), float(at.detail["ymax"])) > 2 for at in tally.occurrences):
        return (
            "Values this large are probably pixels, in a record whose other boxes are not. "
            "Divide them by the image's size."
        )
    return (
        "Divide by the image's true size: look for width and height exchanged, or a rotated photo."
    )


@rule(
    "inverted-box",
    group=Group.BOXES,
    finds="A box whose minimum is above its maximum.",
    why="The Object Detection API stops or gets a NaN loss, EfficientDet learns a wrong target, "
    "and Model Garden drops the box.",
    fix="Order the corners; `fastscan fix` does so. It does not where so many are hit that the "
    "converter is at fault; see `miswritten-boxes`.",
    symptoms=[
        "assertion failed: [[N",
        "Top left coordinate must be less than bottom right",
        *nan_loss(1),
    ],
)
@_slips
def inverted_box(split: ScannedSplit) -> Verdicts:
    violations = violations_from(
        split.summary.seen("inverted-box"),
        f"A minimum above the maximum in {COUNT}.",
        "Put the lower coordinate first.",
        unit="box",
        detail=_corners,
        reactions=split.reactions("box.inverted"),
    )
    yield from _repairable(split, "inverted-box", "inverted-box", violations)


@rule(
    "empty-box",
    group=Group.BOXES,
    finds="A box without width or height.",
    why="It is usually a stray click. EfficientDet and Model Garden drop it, and the Object "
    "Detection API keeps it as a target that nothing can match.",
    fix="Remove the box; `fastscan fix` does so.",
    symptoms=[*nan_loss(2), Symptom("Top left coordinate must be less than bottom right", rank=1)],
)
@_slips
def empty_box(split: ScannedSplit) -> Verdicts:
    violations = violations_from(
        split.summary.seen("empty-box"),
        f"No width or no height in {COUNT}.",
        "Remove them.",
        unit="box",
        detail=_corners,
        reactions=split.reactions("box.empty"),
        otherwise=split.context.severity_if_harmless,
    )
    yield from _repairable(split, "empty-box", "empty-box", violations)


@rule(
    "non-finite-box",
    group=Group.BOXES,
    finds="A coordinate that is NaN or infinite.",
    why="It usually comes from dividing by a size of zero. EfficientDet turns a NaN into NaN "
    "targets for the whole image.",
    fix="Correct the size that the converter divides by. `fastscan fix` removes such boxes.",
    symptoms=[*nan_loss(1), Symptom(_TOO_LARGE, rank=1)],
)
@_slips
def non_finite_box(split: ScannedSplit) -> Verdicts:
    fix = "Look for a division by a width or height of zero in the converter, or remove the boxes."
    faults: list[tuple[Observation, Cause, str]] = [
        ("nan-box", "box.nan", "A NaN"),
        ("infinite-box", "box.infinite", "An infinite"),
    ]
    for fault, cause, what in faults:
        violations = violations_from(
            split.summary.seen(fault),
            f"{what} coordinate in {COUNT}.",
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
    finds="A box with the same coordinates and class as another in its image.",
    why="Only one of the two can be detected, so the other counts as a miss in evaluation.",
    fix="Write each object once. `fastscan fix` removes a box that repeats another in every list.",
)
@each_split
def duplicate_box(split: ScannedSplit) -> Verdicts:
    violations = violations_from(
        split.summary.seen("repeated-box"),
        f"The coordinates and class of an earlier box in {COUNT}.",
        "Write each object once.",
        unit="box",
        detail=_corners,
        otherwise="warning",
    )
    # Objects that differ in a mask or a flag are for a person to choose between.
    held = split.systematic_error and split.systematic_error.kind != "suspected"
    removable = not (held or split.summary.beyond_repair("repeated-box"))
    for violation in violations:
        yield violation._replace(repair=() if removable else None)


@rule(
    "area-not-in-pixels",
    group=Group.BOXES,
    finds="An `image/object/area` that holds fractions of the image.",
    why="COCO evaluation sorts objects into small, medium and large by this area, in pixels.",
    fix="Write areas in pixels. An AP of -1 for a size that has no objects is normal.",
    symptoms=[*no_score(3), Symptom(ONLY_SMALL_SCORED)],
)
@each_split
def area_not_in_pixels(split: ScannedSplit) -> Verdicts:
    yield from violations_from(
        split.summary.seen("fractional-area"),
        f"An image/object/area of at most 1 in {COUNT}.",
        "Write each object's area in pixels.",
        unit="box",
        detail="area {area}".format,
        reactions=split.reactions("area.fraction"),
        otherwise="warning",
        at_most="warning",
    )
