"""Rules about how the boxes fit the model's input and its anchors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from fastscan._check import needs
from fastscan._check.analysis.anchor_search import Search, lines_to_change
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, rule, zero_score
from fastscan._check.trainers.detector import ENLARGEMENTS, Detector
from fastscan._check.violation import ARE, COUNT, HAVE, Unchecked, Verdicts, violations_from
from fastscan._results.check import ModelFit
from fastscan._scan.geometry import Coverage, coverages

_TINY_SHARE, _POOR_SHARE, _SHARED_CELL_SHARE = 0.25, 0.5, 0.05
_FEWEST_IMAGES, _FEWEST_BOXES = 5, 30
# With at least this many images, a random sample of COCO no longer exceeds a threshold by chance.
_MANY_IMAGES = 100
_NOT_ACCURACY = "These figures measure box coverage, not accuracy, so compare two training runs."
_TILES = "cut the images into tiles"


def model_fits(context: Context) -> Iterator[ModelFit]:
    detector = context.detector
    if detector is None or detector.unknown_anchors:
        return
    for split in context.splits:
        yield ModelFit(
            split=split.label,
            trainer=context.trainers[0],
            boxes=split.boxes,
            matched=coverages(split.summary)[0].matched,
            threshold=None if detector.cell else detector.threshold,
        )


def _exceeds(count: int, coverage: Coverage, share: float) -> bool:
    """Return whether `count` is clearly more than `share` of the boxes.

    Boxes in one image are similar, so the sample size is the number of images.
    """
    if coverage.images < _FEWEST_IMAGES or coverage.boxes < _FEWEST_BOXES:
        return False
    if coverage.images < _MANY_IMAGES:
        share += 1.645 * math.sqrt(share * (1 - share) / coverage.images)
    return count > share * coverage.boxes


def _share(count: int, total: int) -> str:
    """Format a percentage that is never rounded to 0% or 100%."""
    percent = 100 * count / max(total, 1)
    return f"{min(max(percent, count > 0), 99 + (count == total)):.0f}%"


def _pixels(width: str, height: str) -> str:
    return f"{float(width):.1f} x {float(height):.1f} pixels"


def _each_training_split(
    context: Context, check: Callable[[ScannedSplit, Detector, Coverage], Verdicts]
) -> Verdicts:
    if context.detector is None:
        if context.unknown_model:
            yield Unchecked(context.unknown_model)
        return
    for split in context.of_role("train") or context.splits:
        coverage = coverages(split.summary)[0]
        if split.systematic_error:
            yield Unchecked("the boxes are in the wrong format, so their sizes are not meaningful")
        elif split.boxes and not coverage.boxes:
            yield Unchecked("there is no valid box in an image whose size is known")
        else:
            yield from check(split, context.detector, coverage)


@rule(
    "tiny-boxes",
    group=Group.ANCHORS,
    finds="More than a quarter of the training boxes are less than 4 pixels wide or high after "
    "resizing.",
    why="The model can hardly see such a small object, because its finest feature map has one "
    "cell for every 4 to 16 pixels. For comparison, about 10% of COCO's boxes are this small with "
    "the standard models.",
    fix=f"Increase the model's input size, or {_TILES}.",
    symptoms=[*zero_score(4), Symptom("small objects are not detected")],
    needs=[needs.CONFIG],
    requires=needs.A_MODEL,
    droppable=False,
)
def tiny_boxes(context: Context) -> Verdicts:
    return _each_training_split(context, _tiny_boxes)


def _tiny_boxes(split: ScannedSplit, detector: Detector, coverage: Coverage) -> Verdicts:
    if _exceeds(coverage.tiny.count, coverage, _TINY_SHARE):
        yield from violations_from(
            coverage.tiny,
            f"{COUNT} {ARE} less than 4 pixels wide or high after resizing. That is "
            f"{_share(coverage.tiny.count, coverage.boxes)} of the boxes in the {split.label} "
            "split.",
            _fix_for_tiny_boxes(split, detector),
            unit="box",
            detail=lambda width, height, iou: _pixels(width, height),
            otherwise="warning",
        )


def _fix_for_tiny_boxes(split: ScannedSplit, detector: Detector) -> str:
    search = Search(detector, split.summary)
    before = search.before
    option = search.larger_input(lambda coverage: coverage.tiny <= _TINY_SHARE * coverage.boxes)
    if option is None or option.trial.tiny > _TINY_SHARE * before.boxes:
        return (
            f"{_TILES.capitalize()}, so that resizing shrinks the objects less. fastscan tried "
            f"inputs up to {ENLARGEMENTS[-1]} times as wide, and none of them reduced the tiny "
            "boxes to a quarter of all boxes."
        )
    after = option.trial
    gain = (
        f"{_share(after.tiny, after.boxes)} of a sample of {after.boxes:,} boxes are still this "
        "small"
    )
    if not (detector.unknown_anchors or detector.cell):
        gain += (
            f", and {_share(after.covered, after.boxes)} have an anchor with an IoU of at least "
            f"0.5, compared with {_share(before.covered, before.boxes)} now"
        )
    prose = (
        f"{_TILES.capitalize()}, or increase the model's input size, which needs more memory and "
        f"time. If you replace the old values with the values below, {gain}. {_NOT_ACCURACY}"
    )
    return "\n".join([prose, *lines_to_change(detector, option.changes)])


@rule(
    "poor-coverage",
    group=Group.ANCHORS,
    finds="More than half of the training boxes have no anchor with an IoU of at least 0.3. In "
    "CenterNet, more than 5% of the boxes have their centre in the same cell as another box.",
    why="Such a box gets no anchor, or only one that fits badly, so the model learns little "
    "from it. For comparison, this applies to 22% to 40% of COCO's boxes with the standard "
    "models. CenterNet predicts only one box size for each cell, so it cannot predict two "
    "boxes in one cell.",
    fix="Change the anchor scale, add a feature map with a higher resolution, or increase the "
    "model's input size.",
    symptoms=[*zero_score(4), Symptom("small objects are not detected")],
    needs=[needs.CONFIG],
    requires=needs.A_MODEL,
    droppable=False,
)
def poor_coverage(context: Context) -> Verdicts:
    return _each_training_split(context, _poor_coverage)


def _poor_coverage(split: ScannedSplit, detector: Detector, coverage: Coverage) -> Verdicts:
    poor = coverage.poor
    share = f"That is {_share(poor.count, coverage.boxes)} of the boxes in the {split.label} split."
    if detector.unknown_anchors:
        yield Unchecked(detector.unknown_anchors)
    elif detector.cell and _exceeds(poor.count, coverage, _SHARED_CELL_SHARE):
        yield from violations_from(
            poor,
            f"{COUNT} {HAVE} the same centre cell as another box, but CenterNet predicts only one "
            f"box size for each cell. {share}",
            _fix_for_shared_cells(split, detector),
            unit="box",
            otherwise="warning",
        )
    elif not detector.cell and _exceeds(poor.count, coverage, _POOR_SHARE):
        yield from violations_from(
            poor,
            f"{COUNT} {HAVE} no anchor with an IoU of at least 0.3. {share}",
            _fix_for_poor_coverage(split, detector),
            unit="box",
            detail=lambda width, height, iou: f"{_pixels(width, height)}, IoU {float(iou):.2f}",
            otherwise="warning",
        )


def _fix_for_shared_cells(split: ScannedSplit, detector: Detector) -> str:
    for factor, larger in zip(ENLARGEMENTS, coverages(split.summary)[1:], strict=False):
        if larger.poor.count <= _SHARED_CELL_SHARE * larger.boxes:
            prose = (
                f"{_TILES.capitalize()}, or increase the model's input size. With the values "
                f"below, {_share(larger.poor.count, larger.boxes)} of the boxes share a cell. "
                f"{_NOT_ACCURACY}"
            )
            lines = lines_to_change(detector, detector.enlarged(factor))
            return "\n".join([prose, *lines])
    return (
        "A larger input does not separate these boxes. If your objects normally have the same "
        "centre, choose a model with anchors."
    )


def _fix_for_poor_coverage(split: ScannedSplit, detector: Detector) -> str:
    search = Search(detector, split.summary)
    before = search.before
    options = search.for_coverage()
    if not options:
        return (
            "fastscan tried other anchor scales, a feature map with a higher resolution and "
            "larger inputs, but none of them covers many more boxes. If the boxes are long and "
            f"thin, change aspect_ratios. Otherwise, {_TILES}."
        )
    lines = [
        f"In a sample of {before.boxes:,} boxes, {_share(before.covered, before.boxes)} have an "
        "anchor with an IoU of at least 0.5. To cover more boxes with such an anchor, make "
        f"{'one of the changes' if len(options) > 1 else 'the change'} below in the model's "
        f"settings. {_NOT_ACCURACY}"
    ]
    for option in options:
        lines.append(f"  {option.title} (covers {_share(option.trial.covered, before.boxes)}):")
        lines += [f"  {line}" for line in lines_to_change(detector, option.changes)]
    return "\n".join(lines)
