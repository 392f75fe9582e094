"""Rules about semantic masks, which give each pixel a class."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.rules.records.tasks import severity
from fastscan._check.violation import (
    COUNT,
    HAVE,
    Unchecked,
    Verdicts,
    Violation,
    example,
    violations_from,
)
from fastscan._words import counted

_GREY = "Write each mask as an 8-bit greyscale PNG whose pixel values are the class ids."


@rule(
    "bad-semantic-mask",
    group=Group.SEGMENTATION,
    finds="A semantic mask cannot be decoded, its values change when it is decoded, or it "
    "contains a class id of `num_classes` or higher. The ignore label, 255, is allowed.",
    why="Trainers decode the mask to 8-bit greyscale and use each pixel value as a class id, "
    "starting from 0. They use the colours of a palette image, not its indexes. JPEG compression "
    "and smooth resizing create false ids along every edge.",
    fix=f"{_GREY} Include the background class in `num_classes`.",
    symptoms=[Symptom("PNG size too large for int", rank=2)],
)
@each_split
def bad_semantic_mask(split: ScannedSplit) -> Verdicts:
    seen = split.summary.seen
    yield from violations_from(
        seen("undecodable-segmentation"),
        f"{COUNT} {HAVE} a semantic mask that cannot be decoded.",
        _GREY,
        otherwise=severity(split),
    )
    yield from violations_from(
        seen("oversized-segmentation"),
        f"{COUNT} {HAVE} a semantic mask that is too large for TensorFlow to decode.",
        "Cut the images and their masks into tiles.",
        otherwise=severity(split),
    )
    yield from violations_from(
        seen("altered-segmentation"),
        f"{COUNT} {HAVE} a semantic mask that is in colour, is a JPEG, or is not 8-bit. The class "
        "ids change when such a mask is decoded to 8-bit greyscale.",
        f"{_GREY} If a mask has a palette, write the palette indexes, not the colours.",
        otherwise="warning",
    )
    if skipped := seen("too-large-segmentation").count:
        reason = f"fastscan skipped {counted(skipped, 'mask')} because of its pixel limit"
        yield Unchecked(reason, partial=True)
    yield from _ids(split)


def _ids(split: ScannedSplit) -> Verdicts:
    highest, limit = split.summary.seen_by_number("highest-pixel-class"), split.context.num_classes
    if not highest:
        return
    if limit is None:
        yield Unchecked(
            "the highest valid class id for semantic masks is unknown; add --num-classes N",
            partial=True,
        )
        return
    # A detector's num_classes does not count the background, which a mask stores as 0.
    allowed = limit.value + bool(split.boxes)
    beyond = {class_id: tally for class_id, tally in highest.items() if class_id >= allowed}
    if beyond:
        found = [
            example(at, f"id {top}") for top, tally in beyond.items() for at in tally.occurrences
        ]
        yield Violation(
            message=f"{COUNT} {HAVE} a semantic mask with a class id above {allowed - 1}, but "
            f"num_classes is {limit.value}. The highest id, apart from the ignore label 255, is "
            f"{max(beyond)}.",
            fix="If these ids are real classes, increase num_classes. Otherwise, write the masks "
            "again: resize them with nearest-neighbour interpolation, and use 255 for pixels to "
            "ignore.",
            count=sum(tally.records for tally in beyond.values()),
            examples=sorted(found, key=lambda occurrence: (occurrence.path, occurrence.record)),
            records=list(beyond.values()),
            otherwise=severity(split),
        )
