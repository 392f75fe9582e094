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
from fastscan._check.violation import COUNT, Unchecked, Verdicts, violations_from
from fastscan._results.check import ModelFit
from fastscan._scan.geometry import Coverage, coverages

_TINY_SHARE, _POOR_SHARE, _SHARED_CELL_SHARE = 0.25, 0.5, 0.05
_FEWEST_IMAGES, _FEWEST_BOXES = 5, 30
# From this many images on, chance no longer takes COCO over a threshold.
_MANY_IMAGES = 100
_NOT_ACCURACY = "This measures coverage, not accuracy: compare two training runs."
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


def _passes(count: int, coverage: Coverage, share: float) -> bool:
    """Boxes of one image are alike, so a sample is only as large as its number of images."""
    if coverage.images < _FEWEST_IMAGES or coverage.boxes < _FEWEST_BOXES:
        return False
    if coverage.images < _MANY_IMAGES:
        share += 1.645 * math.sqrt(share * (1 - share) / coverage.images)
    return count > share * coverage.boxes


def _share(count: int, total: int) -> str:
    """Never 0% or 100% by rounding."""
    percent = 100 * count / max(total, 1)
    return f"{min(max(percent, count > 0), 99 + (count == total)):.0f}%"


def _pixels(width: str, height: str) -> str:
    return f"{float(width):.1f} x {float(height):.1f} pixels"


def _each_training_split(
    context: Context, judge: Callable[[ScannedSplit, Detector, Coverage], Verdicts]
) -> Verdicts:
    if context.detector is None:
        if context.unknown_model:
            yield Unchecked(context.unknown_model)
        return
    for split in context.of_role("train") or context.splits:
        coverage = coverages(split.summary)[0]
        if split.systematic_error:
            yield Unchecked("the boxes are miswritten, so their sizes say nothing")
        elif split.boxes and not coverage.boxes:
            yield Unchecked("no box is sound and in an image of a known size")
        else:
            yield from judge(split, context.detector, coverage)


@rule(
    "tiny-boxes",
    group=Group.ANCHORS,
    finds="More than a quarter of the training boxes have a side under 4 pixels after resizing.",
    why="Little of such an object reaches the model, whose finest grid has a cell for every 4 to "
    "16 pixels. Stock models leave about 10% of COCO's boxes so small.",
    fix=f"Give the model a larger input, or {_TILES}.",
    symptoms=[*zero_score(4), Symptom("small objects are not detected")],
    needs=[needs.CONFIG],
    requires=needs.A_MODEL,
    droppable=False,
)
def tiny_boxes(context: Context) -> Verdicts:
    return _each_training_split(context, _tiny_boxes)


def _tiny_boxes(split: ScannedSplit, detector: Detector, coverage: Coverage) -> Verdicts:
    if _passes(coverage.tiny.count, coverage, _TINY_SHARE):
        yield from violations_from(
            coverage.tiny,
            f"After resizing, a side is under 4 pixels in {COUNT}, "
            f"{_share(coverage.tiny.count, coverage.boxes)} of {split.label}.",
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
            f"{_TILES.capitalize()}, so that they shrink less. No setting that was tried, up to "
            f"an input {ENLARGEMENTS[-1]} times as wide, brings the share down to a quarter."
        )
    after = option.trial
    gain = f"{_share(after.tiny, after.boxes)} of a sample of {after.boxes:,} boxes stay so small"
    if not (detector.unknown_anchors or detector.cell):
        gain += (
            f", and {_share(after.covered, after.boxes)} have an anchor of IoU 0.5, against "
            f"{_share(before.covered, before.boxes)} now"
        )
    prose = (
        f"{_TILES.capitalize()}, or give the model a larger input, which costs memory and time. "
        f"With these values in place of the old ones, {gain}. {_NOT_ACCURACY}"
    )
    return "\n".join([prose, *lines_to_change(detector, option.changes)])


@rule(
    "poor-coverage",
    group=Group.ANCHORS,
    finds="More than half of the training boxes have no anchor of IoU 0.3 or, in CenterNet, more "
    "than 5% share a cell with another.",
    why="Such a box is trained through one weak anchor at best. Stock models leave 22% to 40% of "
    "COCO's boxes so. The boxes in one of CenterNet's cells share one prediction of size.",
    fix="Change the anchors' scale, add a finer level, or give the model a larger input.",
    symptoms=[*zero_score(4), Symptom("small objects are not detected")],
    needs=[needs.CONFIG],
    requires=needs.A_MODEL,
    droppable=False,
)
def poor_coverage(context: Context) -> Verdicts:
    return _each_training_split(context, _poor_coverage)


def _poor_coverage(split: ScannedSplit, detector: Detector, coverage: Coverage) -> Verdicts:
    poor = coverage.poor
    share = f"{_share(poor.count, coverage.boxes)} of {split.label}"
    if detector.unknown_anchors:
        yield Unchecked(detector.unknown_anchors)
    elif detector.cell and _passes(poor.count, coverage, _SHARED_CELL_SHARE):
        yield from violations_from(
            poor,
            f"Another box has its centre in the same cell for {COUNT}, {share}, and a cell "
            "predicts one size.",
            _fix_for_shared_cells(split, detector),
            unit="box",
            otherwise="warning",
        )
    elif not detector.cell and _passes(poor.count, coverage, _POOR_SHARE):
        yield from violations_from(
            poor,
            f"No anchor reaches an IoU of 0.3 with {COUNT}, {share}.",
            _fix_for_poor_coverage(split, detector),
            unit="box",
            detail=lambda width, height, iou: f"{_pixels(width, height)}, IoU {float(iou):.2f}",
            otherwise="warning",
        )


def _fix_for_shared_cells(split: ScannedSplit, detector: Detector) -> str:
    for factor, larger in zip(ENLARGEMENTS, coverages(split.summary)[1:], strict=False):
        if larger.poor.count <= _SHARED_CELL_SHARE * larger.boxes:
            prose = (
                f"{_TILES.capitalize()}, or give the model a larger input. With these values, "
                f"{_share(larger.poor.count, larger.boxes)} share a cell. {_NOT_ACCURACY}"
            )
            lines = lines_to_change(detector, detector.enlarged(factor))
            return "\n".join([prose, *lines])
    return (
        "A larger input does not part them. If objects have one centre by nature, choose a model "
        "with anchors."
    )


def _fix_for_poor_coverage(split: ScannedSplit, detector: Detector) -> str:
    search = Search(detector, split.summary)
    before = search.before
    options = search.for_coverage()
    if not options:
        return (
            "No scale of the anchors, finer level or larger input that was tried covers many more. "
            f"Look at aspect_ratios if the boxes are long and thin, or {_TILES}."
        )
    lines = [
        f"In a sample of {before.boxes:,} boxes, {_share(before.covered, before.boxes)} have an "
        f"anchor of IoU 0.5. Put {'one set of ' if len(options) > 1 else ''}these values "
        "in place of the "
        f"old ones. {_NOT_ACCURACY}"
    ]
    for option in options:
        lines.append(f"  {option.title}, for {_share(option.trial.covered, before.boxes)}:")
        lines += [f"  {line}" for line in lines_to_change(detector, option.changes)]
    return "\n".join(lines)
