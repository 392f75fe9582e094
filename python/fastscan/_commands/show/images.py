"""Writes the image files that a record contains, under any key and exactly as they are stored."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from fastscan import _core
from fastscan._files.output.single_file import write_file
from fastscan._results.record import Record
from fastscan._results.show import WrittenImage
from fastscan._scan.stored_images import MOST_IMAGES, byte_values
from fastscan._words import valid

_ENDINGS = {"jpeg": "jpg", "unknown": "bin", "empty": "bin"}


def ending_for(image_format: str) -> str:
    return _ENDINGS.get(image_format, re.sub(r"\W", "", image_format))


def write_images(
    record: Record, start: str, inputs: Sequence[str | None], *, drawn: bool
) -> tuple[tuple[WrittenImage, ...], tuple[str, ...]]:
    """Returns the files, whose paths begin with `start`, and notes.

    If the record was `drawn`, the images that its picture already shows are not written.
    """
    shown = _drawn_keys(record) if drawn else set()
    found = (
        (key, step, index, *image)
        for key, step, index, value in byte_values(record)
        for image in _core.find_images(value, MOST_IMAGES + 1)
        if image[0] or step is not None or key not in shown
    )
    written = []
    # Keys can differ only in case, or in letters that a file name cannot have.
    taken: Counter[str] = Counter()
    for key, step, index, fields, image_format, data in islice(found, MOST_IMAGES):
        parts = [] if key is None else [re.sub(r"[^\w-]", "_", key[-80:], flags=re.ASCII)]
        parts += [f"{number:04}" for number in (step, index) if number is not None]
        parts += [f"field-{'.'.join(map(str, fields))[-60:]}"] if fields else []
        name = "-".join(parts) or "payload"
        earlier = taken[name.lower()]
        taken[name.lower()] += 1
        number = f"+{earlier:04}" if fields or earlier else ""
        path = f"{start}-{name}{number}.{ending_for(image_format)}"
        write_file(path, data, inputs)
        written.append(
            WrittenImage(
                path=path, key=key and valid(key), step=step, index=index, fields=tuple(fields)
            )
        )
    cut = f"only the first {MOST_IMAGES:,} images of the record were written"
    return tuple(written), (cut,) if next(found, None) else ()


def _drawn_keys(record: Record) -> set[str]:
    """Return the keys that a picture shows in full: all masks, and the image if there is one."""
    keys = record._layout.keys if record._layout else {}
    images = record.get(keys.get("image", ""))
    has_one = isinstance(images, list) and len(images) == 1
    roles = ("mask", "segmentation", "image") if has_one else ("mask", "segmentation")
    return {keys[role] for role in roles if role in keys}
