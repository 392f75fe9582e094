"""Rules about `image/source_id`."""

from __future__ import annotations

from fastscan._check import needs
from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.rules.records.keys import foreign_layout, renumbering
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import (
    COUNT,
    NO_HARM,
    Reactions,
    Unchecked,
    Verdicts,
    twin_detail,
    violations_from,
)
from fastscan._scan.observations import Observation
from fastscan._words import quoted


@rule(
    "bad-source-id",
    group=Group.SOURCE_IDS,
    finds="An `image/source_id` that is not a number.",
    why="A file name suits the Object Detection API. EfficientDet reads the id as a float from the "
    "first step, and Model Garden reads it as an integer at the first evaluation.",
    fix="`fastscan fix --renumber`, or set `regenerate_source_id` to true.",
    symptoms=[
        "StringToNumberOp could not correctly convert string",
        Symptom("Results do not correspond to current coco set", rank=1),
    ],
    needs=[needs.TRAINER],
)
@each_split
def bad_source_id(split: ScannedSplit) -> Verdicts:
    faults: list[tuple[Observation, Cause, str]] = [
        ("float-source-id", "id.float", "an integer"),
        ("text-source-id", "id.text", "a number"),
    ]
    if not split.is_native:
        yield Unchecked(foreign_layout(split), could_matter=bool(split.boxes))
        return
    for fault, cause, wanted in faults:
        violations = violations_from(
            split.summary.seen(fault),
            f"image/source_id is not {wanted} in {COUNT}.",
            "Set regenerate_source_id to true, or number the images.",
            detail=quoted,
            reactions=split.reactions(cause, lambda view: view.reads_source_id),
            conditional=True,
        )
        yield from renumbering(violations)


@rule(
    "duplicate-source-id",
    group=Group.SOURCE_IDS,
    finds="Images with the same `image/source_id`, or with ids that are equal as 32-bit floats.",
    why="COCO evaluation takes one image for each id. EfficientDet holds ids as floats, so those "
    "above 16,777,216 can collide.",
    fix="`fastscan fix --renumber` if the images differ. Records of one image are merged instead.",
    symptoms=[
        "Image with id ... already added",
        "with image id ... since it was previously added",
        "Results do not correspond to current coco set",
    ],
    needs=[needs.EVAL],
)
@each_split
def duplicate_source_id(split: ScannedSplit) -> Verdicts:
    def if_read(cause: Cause) -> Reactions:
        return split.reactions(cause, lambda view: view.reads_source_id)

    repeats = split.repeats
    for tally, what, reactions in (
        (
            repeats.ids,
            "image/source_id repeats that of an earlier record",
            # Leaving out an exact copy costs the evaluation nothing.
            if_read("id.repeated") if repeats.ids_of_other_records else NO_HARM,
        ),
        (
            repeats.ids_as_floats,
            "image/source_id equals another id as a 32-bit float",
            if_read("id.repeated-as-float"),
        ),
    ):
        # New ids would have one image scored several times, each with a part of its boxes.
        same_images = tally is repeats.ids and (
            not repeats.ids_of_other_records or repeats.images.records >= tally.records
        )
        violations = violations_from(
            tally,
            f"{what} in {COUNT}.",
            "Images are repeated too, so fix duplicate-image first. New ids would only hide that."
            if same_images
            else "Give every image a number of its own.",
            detail=twin_detail(split.summary),
            reactions=reactions,
            otherwise="note" if tally is repeats.ids else None,
            # Only evaluation minds, and these records may never be evaluated.
            at_most="error" if split.role == "eval" else "warning",
            conditional=True,
        )
        yield from violations if same_images else renumbering(violations)
