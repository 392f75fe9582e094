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
    HAVE,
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
    finds="`image/source_id` is not a number.",
    why="The Object Detection API accepts any text, such as a file name. But EfficientDet parses "
    "the id as a float from the first training step, and Model Garden parses it as an integer at "
    "the first evaluation.",
    fix="Run `fastscan fix --renumber`, or set `regenerate_source_id` to true.",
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
            "Set regenerate_source_id to true, or give each image a number as its id.",
            detail=quoted,
            reactions=split.reactions(cause, lambda view: view.reads_source_id),
            conditional=True,
        )
        yield from renumbering(violations)


@rule(
    "duplicate-source-id",
    group=Group.SOURCE_IDS,
    finds="Several images have the same `image/source_id`, or ids that are equal as 32-bit floats.",
    why="COCO evaluation uses only one image for each id. EfficientDet stores ids as 32-bit "
    "floats, so different ids above 16,777,216 can become equal.",
    fix="If the images are different, run `fastscan fix --renumber`. If several records contain "
    "the same image, merge those records instead.",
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
            "the same image/source_id as an earlier record",
            # Leaving out an exact copy costs the evaluation nothing.
            if_read("id.repeated") if repeats.ids_of_other_records else NO_HARM,
        ),
        (
            repeats.ids_as_floats,
            "an image/source_id that equals another id when both are converted to 32-bit floats",
            if_read("id.repeated-as-float"),
        ),
    ):
        # With new ids, one image would be scored several times, each time with some of its boxes.
        same_images = tally is repeats.ids and (
            not repeats.ids_of_other_records or repeats.images.records >= tally.records
        )
        violations = violations_from(
            tally,
            f"{COUNT} {HAVE} {what}.",
            "These records also contain the same image. Remove the copies first, as the finding "
            "duplicate-image describes. New ids would only hide the copies."
            if same_images
            else "Give every image a unique number as its id.",
            detail=twin_detail(split.summary),
            reactions=reactions,
            otherwise="note" if tally is repeats.ids else None,
            # Duplicate ids affect only evaluation, and these records may never be evaluated.
            at_most="error" if split.role == "eval" else "warning",
            conditional=True,
        )
        yield from violations if same_images else renumbering(violations)
