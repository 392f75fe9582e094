"""Distinguishes detection data, even if its boxes are missing, from other kinds of data."""

from __future__ import annotations

import re

from fastscan._check.context import Context, ScannedSplit
from fastscan._check.violation import Severity
from fastscan._results.layout import CORNERS

# The roles that contain each task's labels.
TASKS = {"segmentation": ("segmentation",), "classification": ("image_label", "image_text")}
_OF_BOXES = re.compile(
    r"b_?box|bounding|bndbox|image/object|object.*coord"
    r"|(?<![a-z])(box(es)?|rects?|[xy]_?m(in|ax)s?|m(in|ax)_?[xy]|[xy][12]\b)(?![a-z])",
    re.I,
)
_OF_IMAGES = re.compile(r"image|img|encoded|jpe?g|png|photo|picture", re.I)
_OF_DETECTION_IMAGES = {
    f"image/{name}"
    for name in ("encoded", "filename", "format", "height", "width", "source_id", "key/sha256")
}


def is_for_detection(context: Context) -> bool:
    """Return whether the rules about detection trainers apply."""
    return (
        context.knowledge != "nothing"
        or not context.splits
        or any(map(_has_detection_keys, context.splits))
    )


def _has_detection_keys(split: ScannedSplit) -> bool:
    if split.boxes or any(
        shape[role].kind != "none"
        for shape in split.shapes
        for role in (*CORNERS, "bbox")
        if role in shape.layout.keys
    ):
        return True
    keys = split.summary.other_keys
    # A detection converter that found no annotations writes the image's keys and nothing else.
    if "image/encoded" in keys and keys.keys() <= _OF_DETECTION_IMAGES:
        return True
    # An image together with keys that look like boxes is detection data with misspelt keys.
    has_image = split.summary.images or any(map(_OF_IMAGES.search, keys))
    return bool(has_image) and any(map(_OF_BOXES.search, keys))


def other_task(split: ScannedSplit) -> str | None:
    """Return "classification" or "segmentation" if the records are for that task, or None."""
    layout, keys = split.summary.layout, split.summary.other_keys
    if layout is None or split.context.is_detection:
        return None
    found = (
        task
        for task, roles in TASKS.items()
        if any(layout.keys.get(role) in keys for role in roles)
    )
    return next(found, None)


def severity(split: ScannedSplit) -> Severity:
    """Return the severity of a problem in semantic masks, which detection trainers do not read."""
    return "error" if other_task(split) else "warning"


def severity_for_any_reader(context: Context) -> Severity:
    """Return the severity of a problem that stops any program that reads the key.

    Detection trainers read only their own keys, so for detection data it is a warning.
    """
    return "warning" if context.is_detection else "error"
