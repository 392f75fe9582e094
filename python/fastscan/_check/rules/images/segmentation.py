"""Rules about semantic masks, which give each pixel a class."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.rules.records.tasks import severity
from fastscan._check.violation import (
    COUNT,
    Unchecked,
    Verdicts,
    Violation,
    example,
    violations_from,
)
from fastscan._words import counted

_GREY = "Write each mask as an 8-bit grey PNG whose values are the class ids."


@rule(
    "bad-semantic-mask",
    group=Group.SEGMENTATION,
    finds="A semantic mask that cannot be decoded, whose values change in decoding, or that holds "
    "an id of `num_classes` or more other than the ignore label, 255.",
    why="Trainers decode the mask to 8-bit grey and take each value for a class, from 0. A palette "
    "is read by colour and not by index, and JPEG or smooth resizing invents ids along every edge.",
    fix=f"{_GREY} Count the background in `num_classes`.",
    symptoms=[Symptom("PNG size too large for int", rank=2)],
)
@each_split
def bad_semantic_mask(split: ScannedSplit) -> Verdicts:
    seen = split.summary.seen
    yield from violations_from(
        seen("undecodable-segmentation"),
        f"A semantic mask that cannot be decoded in {COUNT}.",
        _GREY,
        otherwise=severity(split),
    )
    yield from violations_from(
        seen("oversized-segmentation"),
        f"A semantic mask too large for TensorFlow to decode in {COUNT}.",
        "Cut the images and their masks into tiles.",
        otherwise=severity(split),
    )
    yield from violations_from(
        seen("altered-segmentation"),
        f"A semantic mask in colour, as JPEG or not of 8 bits in {COUNT}. Decoded to 8-bit grey, "
        "it gives other ids than were meant.",
        f"{_GREY} Of a mask with a palette, keep the indexes.",
        otherwise="warning",
    )
    if skipped := seen("too-large-segmentation").count:
        reason = f"{counted(skipped, 'mask')} beyond the limit on pixels went unmeasured"
        yield Unchecked(reason, partial=True)
    yield from _ids(split)


def _ids(split: ScannedSplit) -> Verdicts:
    highest, limit = split.summary.seen_by_number("highest-pixel-class"), split.context.num_classes
    if not highest:
        return
    if limit is None:
        yield Unchecked(
            "the ids in semantic masks have no bound; add --num-classes N", partial=True
        )
        return
    # A detector's num_classes leaves out the background, which a mask holds as 0.
    allowed = limit.value + bool(split.boxes)
    beyond = {class_id: tally for class_id, tally in highest.items() if class_id >= allowed}
    if beyond:
        found = [
            example(at, f"id {top}") for top, tally in beyond.items() for at in tally.occurrences
        ]
        yield Violation(
            message=f"A semantic mask with an id above {allowed - 1} in {COUNT}, where "
            f"num_classes is {limit.value}. The highest, apart from the ignore label 255, is "
            f"{max(beyond)}.",
            fix="If these are classes, raise num_classes. Otherwise write the masks again: resize "
            "them by nearest neighbour, and use 255 for pixels to ignore.",
            count=sum(tally.records for tally in beyond.values()),
            examples=sorted(found, key=lambda occurrence: (occurrence.path, occurrence.record)),
            records=list(beyond.values()),
            otherwise=severity(split),
        )
