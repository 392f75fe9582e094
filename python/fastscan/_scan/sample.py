"""Adapts the layouts to a file's first records, where the names of the keys do not settle them.

Any dataset may have keys called `image` and `label`, or keep its images under another name. The
choice is made once, so that a record with a broken or absent image still has the others' layout.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from fastscan import _core
from fastscan._files.store import Input
from fastscan._results.layout import CORNERS, Layout
from fastscan._scan.layouts import LAYOUTS, TFDS, for_core, markers_of

Features = dict[str, Any]

SAMPLE_RECORDS = 8
SAMPLE_BYTES = 8 << 20
_IMAGE, _LABEL = TFDS.keys["image"], TFDS.keys["image_label"]
_TASK_ROLES = (*CORNERS, "bbox", "image_label", "image_text", "segmentation")
_MARKERS = {key for layout in LAYOUTS for key in markers_of(layout)}
_TELLING_KEYS = {key for layout in LAYOUTS for key in layout.keys.values()} - {_IMAGE, _LABEL}
# Words in an integer key's name that show whether it is a class.
_MEASURE_WORDS = {"height", "width", "depth", "channels", "rows", "cols", "size", "h", "w"}
_NUMBERING_WORDS = {"id", "idx", "index", "time", "timestamp", "frame", "step", "count", "num"}
_CLASS_WORDS = {"label", "labels", "class", "cls", "category", "target"}
# How a JPEG or PNG starts after it was read as text and encoded again.
_DECODED = ("\ufffd".encode(), "\xff\xd8".encode(), "\x89PNG".encode())


def first_records(found: Input) -> list[Features]:
    """The features of a few Examples. It stops at box keys, which settle the layout."""
    sample: list[Features] = []
    if found.is_pipe:
        return sample
    layouts = [TFDS]
    settings = json.dumps({"layouts": [for_core(TFDS)]})
    cursor = _core.Cursor(layouts, settings, filter="{}", keys=None, numpy=False)
    cursor.open(found, whole=False)
    for _, item in zip(range(SAMPLE_RECORDS), cursor, strict=False):
        if isinstance(item, str):
            continue
        fields = item[0] if isinstance(item, tuple) else item
        if fields["features"] and not fields["feature_lists"]:
            sample.append(fields["features"])
        if _MARKERS.intersection(fields["features"] or ()) or fields["offset"] > SAMPLE_BYTES:
            break
    return sample


def are_images_without_task(layouts: list[Layout], sample: list[Features]) -> bool:
    """Whether the records have a layout, but no keys for detection, classes or segmentation."""
    keys = {key for features in sample for key in features}
    roles = {role for layout in layouts for role, key in layout.keys.items() if key in keys}
    return bool(roles) and roles.isdisjoint(_TASK_ROLES)


def adapted(layouts: list[Layout], sample: list[Features]) -> list[Layout]:
    """The layouts in the same order, since the core reports a layout by its position."""
    keys = {key for features in sample for key in features}
    if not keys or keys & _TELLING_KEYS:
        return layouts
    image = _image_key(keys, sample)
    label = _class_key(keys, sample) if image else None
    if image == _IMAGE and label in (_LABEL, None):
        return layouts
    without = [
        layout._replace(
            keys={role: key for role, key in layout.keys.items() if key not in (_IMAGE, _LABEL)}
        )
        for layout in layouts
    ]
    if image is None:
        return without
    own = {**TFDS.keys, "image": image, "image_label": label or _LABEL}
    return [
        layout._replace(name="inferred", keys=own) if layout.name == TFDS.name else layout
        for layout in without
    ]


def _lists(key: str, sample: list[Features]) -> list[Any]:
    """The key's lists that have a value."""
    return [values for features in sample if (values := features.get(key))]


def _image_key(keys: Iterable[str], sample: list[Features]) -> str | None:
    if any(_is_meant_as_image(values[0]) for values in _lists(_IMAGE, sample)):
        return _IMAGE
    holders = [key for key in keys if any(_is_image(values[0]) for values in _lists(key, sample))]
    # Several images in a record, as the frames of an episode or a stereo pair, are no one picture.
    if len(holders) == 1 and all(len(values) == 1 for values in _lists(holders[0], sample)):
        return holders[0]
    return None


def _is_image(value: object) -> bool:
    """Text can start as a bitmap does."""
    if not isinstance(value, bytes) or _is_text(value):
        return False
    return _core.describe_image(value)[1] is not None


def _is_text(value: bytes) -> bool:
    return value[:32].isascii() and value[:32].decode().replace("\n", "").isprintable()


def _is_meant_as_image(value: object) -> bool:
    """Text, such as base64, is an image that was stored wrongly. Pixels and tensors are not."""
    if not isinstance(value, bytes):
        return False
    return (
        _is_text(value) or _core.describe_image(value)[0] != "unknown" or value.startswith(_DECODED)
    )


def _class_key(keys: set[str], sample: list[Features]) -> str | None:
    if _LABEL in keys:
        return _LABEL
    numbers = {
        key: set(key.lower().replace("/", "_").split("_"))
        for key in keys
        if (lists := _lists(key, sample))
        and all(len(values) == 1 and isinstance(values[0], int) for values in lists)
    }
    named = [key for key, words in numbers.items() if words & _CLASS_WORDS]
    others = [
        key for key, words in numbers.items() if not words & (_MEASURE_WORDS | _NUMBERING_WORDS)
    ]
    candidates = named or others
    return candidates[0] if len(candidates) == 1 else None
