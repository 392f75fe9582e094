"""Finds the image files in a record, under any key."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from fastscan import _core
from fastscan._results.record import Record
from fastscan._scan.records import OtherPayload

MOST_IMAGES = 10_000

# The key, the step of a feature list, the position in the list, and the value.
_Value = tuple[str | None, int | None, int | None, bytes]


def images_of(record: Record) -> Iterator[bytes]:
    """Yield the record's images, without masks.

    Those under the layout's image key come first, even if damaged.
    """
    keys = record._layout.keys if record._layout else {}
    own = record.get(keys["image"]) if "image" in keys else None
    yield from own if isinstance(own, list) else ()
    known = {keys[role] for role in ("image", "mask", "segmentation") if role in keys}
    for key, step, _, value in byte_values(record):
        if step is not None or key not in known:
            yield from (data for _, _, data in _core.find_images(value, MOST_IMAGES))


def image_of(record: Record, number: int) -> bytes | None:
    return next(islice(images_of(record), number, None), None)


def byte_values(record: Record) -> Iterator[_Value]:
    if isinstance(record, OtherPayload):
        yield None, None, None, record._payload
    for key in sorted({*record.features, *record.feature_lists}):
        lists = [(None, record.get(key)), *enumerate(record.feature_lists.get(key, ()))]
        for step, values in lists:
            for index, value in enumerate(values if isinstance(values, list) else ()):
                yield key, step, index, value
