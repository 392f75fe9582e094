"""Finds differences between an evaluation split and training that chance does not explain."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

from fastscan._check.context import ScannedSplit
from fastscan._words import counted, quoted

# The threshold in standard errors. Many proportions are compared, so chance alone would often reach
# two or three.
_ERRORS = 4
_MARKED = 0.2

# What is measured, and its proportion in training and in evaluation.
Difference = tuple[str, float, float]


def differences(train: ScannedSplit, held_out: ScannedSplit) -> list[Difference]:
    """Return the significant differences between the splits, the largest first."""
    found = [
        (what, one, other)
        for what, one, other, sizes in _shares(train, held_out)
        if abs(one - other) >= _MARKED and _is_beyond_chance(one, other, sizes)
    ]
    return sorted(found, key=lambda shift: -abs(shift[1] - shift[2]))


def _is_beyond_chance(one: float, other: float, sizes: list[int]) -> bool:
    pooled = (one * sizes[0] + other * sizes[1]) / sum(sizes)
    error = math.sqrt(pooled * (1 - pooled) * (1 / sizes[0] + 1 / sizes[1]))
    # Half an image is subtracted as a continuity correction, which matters for small counts.
    return abs(one - other) - 0.5 / min(sizes) >= _ERRORS * error


def _shares(
    train: ScannedSplit, held_out: ScannedSplit
) -> Iterator[tuple[str, float, float, list[int]]]:
    """Yield each measure, its proportion in both splits, and the two sample sizes.

    The sample sizes count images, because the boxes in one image are not independent.
    """
    splits = (train, held_out)
    counts = [split.summary.boxes_per_image for split in splits]
    images = [sum(counter.values()) for counter in counts]
    annotated = [total - counter.get(0, 0) for total, counter in zip(images, counts, strict=True)]
    if not all(annotated):
        return
    yield "images without boxes", 1 - annotated[0] / images[0], 1 - annotated[1] / images[1], images
    usual = round(train.boxes / annotated[0])
    one, other = (sum(n for boxes, n in counter.items() if boxes > usual) for counter in counts)
    yield (
        f"images with more than {counted(usual, 'box')}",
        one / annotated[0],
        other / annotated[1],
        annotated,
    )
    for at, size in enumerate(("small", "medium", "large")):
        sizes = [split.summary.coco_sizes for split in splits]
        if all(map(sum, sizes)):
            yield (
                f"{size} boxes",
                sizes[0][at] / sum(sizes[0]),
                sizes[1][at] / sum(sizes[1]),
                annotated,
            )
    if size_in_training := train.summary.commonest_image_size:
        one, other = (split.summary.images_of_size(size_in_training) for split in splits)
        yield (
            "images of size {}x{}".format(*size_in_training),
            one / images[0],
            other / images[1],
            images,
        )
    mine, theirs = map(_boxes_by_class, splits)
    # A class that one side lacks has a rule of its own.
    for name in sorted(mine.keys() & theirs.keys()):
        yield (
            f"boxes of class {name}",
            mine[name] / train.boxes,
            theirs[name] / held_out.boxes,
            annotated,
        )


def _boxes_by_class(split: ScannedSplit) -> Counter[str]:
    boxes: Counter[str] = Counter()
    for row in split.classes:
        boxes[quoted(row.text) if row.text else f"id {row.id}"] += row.tally.count
    return boxes
