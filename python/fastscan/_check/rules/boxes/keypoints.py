"""Rules about the positions of keypoints."""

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
    finds="The keypoints are outside their boxes, but would be inside if x and y were swapped, "
    "either before or after dividing by the image size.",
    why="The Object Detection API uses the keypoints without checking them. Its tensors put y "
    "first, and converters often copy that order into the keys by mistake.",
    fix="Write the pixel column divided by the image width to `image/object/keypoint/x`. Write "
    "the pixel row divided by the image height to `image/object/keypoint/y`.",
    symptoms=zero_score(3),
    droppable=False,
)
@each_split
def swapped_keypoints(split: ScannedSplit) -> Verdicts:
    seen = split.summary.seen
    swapped = seen("keypoints-fit-swapped")
    outside, right = seen("keypoints-astray").count, seen("keypoints-fit-as-stored").count
    # Some keypoints fit by chance when most are wrong in another way, or nearly all are right.
    if swapped.count < max(PATTERN, 4 * outside) or is_nearly_all(right, right + swapped.count):
        return
    throughout = is_nearly_all(swapped.count, right + swapped.count)
    yield from violations_from(
        swapped,
        f"{COUNT} {HAVE} keypoints that lie inside the box only if x and y are swapped."
        + ("" if throughout else " Other keypoints fit their boxes only without this swap."),
        "Swap x and y in the converter. Draw the records with `fastscan show --out DIR` to see "
        "whether the keypoints or the boxes are in the wrong place.",
        unit="box",
        detail=_outlier,
        reactions=split.reactions("keypoints.swapped", lambda view: view.loads_keypoints),
        otherwise="warning",
        at_most="error" if throughout else "warning",
        conditional=True,
    )
