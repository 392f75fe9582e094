"""Rules about where keypoints lie."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, rule, zero_score
from fastscan._check.rules.boxes.shares import PATTERN, is_nearly_all
from fastscan._check.violation import COUNT, HAVE, Verdicts, violations_from


def _outlier(point: list[str], corners: list[str]) -> str:
    x, y, left, top, right, bottom = (f"{float(value):.3g}" for value in (*point, *corners))
    return f"x {x}, y {y}; the box has x {left} to {right}, y {top} to {bottom}"


@rule(
    "swapped-keypoints",
    group=Group.KEYPOINTS,
    finds="Keypoints that lie in their boxes only with x and y exchanged, before or after dividing "
    "by the image's size.",
    why="The Object Detection API takes them as they are. Its tensors have y first, which "
    "converters copy into the keys.",
    fix="Write columns over the width to `image/object/keypoint/x`, and rows over the height to "
    "`image/object/keypoint/y`.",
    symptoms=zero_score(3),
    droppable=False,
)
@each_split
def swapped_keypoints(split: ScannedSplit) -> Verdicts:
    seen = split.summary.seen
    swapped = seen("keypoints-fit-swapped")
    astray, right = seen("keypoints-astray").count, seen("keypoints-fit-as-stored").count
    # Among keypoints that are wrong in another way, or nearly all right, some fit by chance.
    if swapped.count < max(PATTERN, 4 * astray) or is_nearly_all(right, right + swapped.count):
        return
    throughout = is_nearly_all(swapped.count, right + swapped.count)
    yield from violations_from(
        swapped,
        f"{COUNT} {HAVE} keypoints that lie inside the box only if x and y are swapped."
        + ("" if throughout else " Other keypoints fit their boxes only as they are stored."),
        "Exchange x and y in the converter. `fastscan show --out DIR` shows whether the keypoints "
        "or the boxes are off their objects.",
        unit="box",
        detail=_outlier,
        reactions=split.reactions("keypoints.swapped", lambda view: view.loads_keypoints),
        otherwise="warning",
        at_most="error" if throughout else "warning",
        conditional=True,
    )
