"""Converts a record to plain values. Lists are shortened, and images are only described."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from fastscan import _core
from fastscan._results.annotations import Annotations, Dimensions
from fastscan._results.record import Record
from fastscan._results.show import Blob, ClassIds, ShownBox, ShownRecord, Steps, Values
from fastscan._scan.records import annotations_of
from fastscan._words import decoded, valid

MOST_VALUES = 10_000
MOST_STEPS = 1_000
LONGEST_TEXT = 1_000
_PIXEL_ROLES = ("image", "mask", "segmentation")


def describe(record: Record, names: Mapping[str, Mapping[int, str]], most: int) -> ShownRecord:
    """Describe a record, with at most `most` values a list. `names` has class names by role."""
    role_of = {key: role for role, key in record._layout.keys.items()} if record._layout else {}
    features = {}
    for key, values in sorted(record.features.items()):
        role = role_of.get(key, "")
        feature = _feature(values, most, pixels=role in _PIXEL_ROLES)
        if role == "mask" and feature.type == "float":
            feature = feature._replace(values=_float_masks(record, most))
        if names.get(role) and feature.type == "int64":
            found = map(names[role].get, values[:most].tolist())
            feature = ClassIds(**vars(feature), names=tuple(name and valid(name) for name in found))
        features[valid(key)] = feature
    every_step = (step for steps in record.feature_lists.values() for step in steps)
    return ShownRecord(
        **vars(record.location),
        bytes=record.bytes,
        features=features,
        feature_lists={
            valid(key): Steps(
                length=len(steps),
                steps=tuple(_feature(step, most) for step in steps[: min(most, MOST_STEPS)]),
            )
            for key, steps in sorted(record.feature_lists.items())
        },
        written=None,
        hits=(),
        boxes=None,
        payload=None,
        images=(),
        _malformed=any(values is None for values in (*record.features.values(), *every_step)),
    )


def describe_boxes(found: Annotations, names: Mapping[int, str]) -> tuple[ShownBox, ...]:
    """Describe each box. Its stored class text is preferred to the name of its id."""
    boxes = []
    for index, (number, text) in enumerate(found.classes[:MOST_VALUES]):
        name = decoded(text) if text else None if number is None else names.get(number)
        xmin, ymin, xmax, ymax = map(_float, found.corners[index])
        boxes.append(
            ShownBox(
                object=index,
                class_id=number,
                class_text=name and valid(name),
                xmin=xmin,
                ymin=ymin,
                xmax=xmax,
                ymax=ymax,
            )
        )
    return tuple(boxes)


def _feature(values: Any, most: int, *, pixels: bool = False) -> Values:
    if values is None:
        return Values(type="malformed", length=0, values=())
    shown: list[Any]
    if isinstance(values, list):
        kind = "bytes" if values else "none"
        shown = [describe_value(value, pixels=pixels) for value in values[:most]]
    elif memoryview(values).format == "f":
        kind, shown = "float", [] if pixels else list(map(_float, values[:most]))
    else:
        kind, shown = "int64", [] if pixels else values[:most].tolist()
    return Values(type=kind, length=len(values), values=tuple(shown))


def _float(value: float) -> float | str:
    number = _core.shortest(value)
    return number if math.isfinite(number) else str(number).replace("nan", "NaN")


def _blob(kind: str, length: int, size: Dimensions | None = None) -> Blob:
    width, height = size or (None, None)
    return Blob(format=kind, width=width, height=height, bytes=length)


def describe_value(value: bytes, *, pixels: bool = False) -> str | Blob:
    kind, size, _, _ = _core.describe_image(value)
    text = decoded(value[:LONGEST_TEXT])
    whole = len(value) <= LONGEST_TEXT
    if _is_text(text if whole else text[:-3]):
        # Text comes first, since a class called "BMW" starts as a bitmap does.
        return valid(text) if whole and not pixels else _blob("text", len(value))
    return _blob("binary" if kind in ("unknown", "empty") else kind, len(value), size)


def _is_text(text: str) -> bool:
    """Return whether a value is text. A few invalid bytes or control codes are allowed."""
    odd = sum(not (char.isprintable() or char in "\t\r\n") for char in text)
    return 4 * odd <= len(text) and "\0" not in text


def _float_masks(record: Record, most: int) -> tuple[Blob, ...]:
    import numpy as np

    masks = annotations_of(record).masks
    planes = masks[:most] if isinstance(masks, np.ndarray) else ()
    return tuple(_blob("float", mask.nbytes, mask.shape[::-1]) for mask in planes)
