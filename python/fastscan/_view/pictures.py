"""The images, masks and crops that the page asks for, as encoded bytes."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from fastscan import _core
from fastscan._errors import UsageError
from fastscan._render.pictures.draw import draw_masks
from fastscan._render.pictures.pen import INK, Colour, Pen
from fastscan._render.pictures.pixels import Part, UndecodableError, decode_area, decode_image
from fastscan._results.annotations import Dimensions
from fastscan._scan.records import annotations_of
from fastscan._scan.stored_images import image_of
from fastscan._view.cache import Cache
from fastscan._view.catalogue import Catalogue

_ENCODED_BYTES, _DECODED_BYTES, _BOXES_BYTES = 24 << 20, 96 << 20, 16 << 20
# What Python and Pillow need for an entry, apart from its content.
_ENTRY_BYTES = 1_000
# The side of a crop is this many times the longer side of its box, and at least so many pixels.
_MARGIN, _SMALLEST_SIDE = 1.3, 24
# A JPEG can be scaled down by these factors while it is decoded.
_REDUCTIONS = (8, 4, 2, 1)


class Encoded(NamedTuple):
    data: bytes
    media_type: str


class _Boxes(NamedTuple):
    """What all crops of one record have in common."""

    image: bytes
    size: Dimensions
    corners: dict[int, list[float | None]]
    classes: dict[int, int]


class Pictures:
    """Makes pictures, from any thread. It raises `UndecodableError` if it cannot make one."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._colours = [_rgb(entry["colour"]) for entry in catalogue.summary()["classes"]]
        self._encoded = Cache[Encoded](_ENCODED_BYTES, lambda own: _ENTRY_BYTES + len(own.data))
        self._boxes = Cache[_Boxes](
            _BOXES_BYTES, lambda own: _ENTRY_BYTES + len(own.image) + 300 * len(own.corners)
        )
        self._decoded = Cache[Part](
            _DECODED_BYTES, lambda own: _ENTRY_BYTES + 4 * math.prod(own.pixels.size)
        )

    def image(self, index: int, number: int, size: int | None) -> Encoded:
        key = ("image", index, number, size)
        return self._encoded.get(key, lambda _: self._image(index, number, size))

    def masks(self, index: int, size: int | None) -> Encoded:
        return self._encoded.get(("masks", index, size), lambda _: self._masks(index, size))

    def crop(self, index: int, box: int, size: int) -> Encoded:
        return self._encoded.get(("crop", index, box, size), lambda _: self._crop(index, box, size))

    def _image(self, index: int, number: int, size: int | None) -> Encoded:
        record = self._catalogue.record(index)
        data = image_of(record, number)
        if data is None:
            raise UndecodableError("is not in this record")
        kind, stored, _, _ = _core.describe_image(data)
        if size and stored and size < max(stored):
            return _jpeg(decode_image(data, size)[0])
        # At full size the user may zoom in, and must not see artefacts that are not in the data.
        pixels = decode_image(data, None if stored else size)[0]
        return _jpeg(pixels, quality=95, subsampling=0) if kind == "jpeg" else _png(pixels)

    def _masks(self, index: int, size: int | None) -> Encoded:
        annotations = annotations_of(self._catalogue.record(index))
        classes = self._catalogue.class_of_objects(index)
        colours = {box: self._colours[position] for box, position in classes.items()}
        return _png(draw_masks(annotations, colours, size))

    def _read_boxes(self, index: int) -> _Boxes:
        catalogue = self._catalogue
        if (data := image_of(catalogue.record(index), 0)) is None:
            raise UndecodableError("is not in this record")
        size = _core.describe_image(data)[1] or decode_image(data, 1)[1]
        corners, classes = catalogue.corners_of_objects(index), catalogue.class_of_objects(index)
        return _Boxes(data, size, corners, classes)

    def _crop(self, index: int, box: int, size: int) -> Encoded:
        boxes = self._boxes.get(index, lambda _: self._read_boxes(index))
        if box not in boxes.corners:
            raise UsageError(f"record {index} has no box {box}")
        corners = np.array(boxes.corners[box], float).reshape(2, 2) * boxes.size
        if not np.isfinite(corners).all():
            raise UndecodableError("cannot be cropped to a box with a NaN or infinite coordinate")
        low, high = np.sort(corners, axis=0).clip(0, boxes.size)
        is_valid = bool((corners == [low, high]).all() and (low < high).all())
        side = max(_MARGIN * float((high - low).max()), _SMALLEST_SIDE)
        origin = (low + high - side) / 2
        tile = self._square(index, boxes, origin.tolist(), side, size)
        left, top, right, bottom = np.rint((np.array([low, high]) - origin) * size / side).flat
        outline = int(left), int(top), int(max(right - 1, left)), int(max(bottom - 1, top))
        pen, width = Pen(tile, 0), max(round(size / 100), 1)
        if is_valid:
            pen.shadow(outline, width)
        pen.outline(outline, self._colours[boxes.classes[box]], width, dashed=not is_valid)
        return _jpeg(tile, subsampling=0)

    def _square(
        self, index: int, boxes: _Boxes, origin: Sequence[float], side: float, size: int
    ) -> Image.Image:
        """Return a square of the image, `size` pixels wide. Areas outside the image are dark."""
        (x, y), (width, height) = origin, boxes.size
        inside = max(x, 0), max(y, 0), min(x + side, width), min(y + side, height)
        reduction = next((step for step in _REDUCTIONS if side / step >= size), 1)
        # The filter that resizes looks a little beyond the square.
        beyond = math.ceil(side / size) + 2 * reduction
        near_x, near_y, far_x, far_y = map(int, inside)
        area = max(near_x - beyond, 0), max(near_y - beyond, 0), far_x + beyond, far_y + beyond

        def decode(earlier: Part | None) -> Part:
            if earlier is None:
                return decode_area(boxes.image, reduction, area)
            # A second crop of one image is a sign that more will follow, from any part of it.
            return decode_area(boxes.image, min(reduction, earlier.reduction), None)

        part = self._decoded.get(
            index, decode, lambda own: own.is_whole and own.reduction <= reduction
        )
        left, top, right, bottom = (
            round((edge - start) * size / side)
            for edge, start in zip(inside, (x, y, x, y), strict=True)
        )
        source = [
            (edge - start) / part.reduction
            for edge, start in zip(inside, part.origin * 2, strict=True)
        ]
        visible = part.pixels.resize(
            (max(right - left, 1), max(bottom - top, 1)),
            Image.Resampling.BILINEAR,
            (source[0], source[1], source[2], source[3]),
        )
        tile = Image.new("RGB", (size, size), INK)
        tile.paste(visible, (left, top))
        return tile


def _rgb(colour: str) -> Colour:
    red, green, blue, *_ = ImageColor.getrgb(colour)
    return red, green, blue


def _jpeg(image: Image.Image, quality: int = 85, subsampling: int = 2) -> Encoded:
    output = io.BytesIO()
    image.save(output, "JPEG", quality=quality, subsampling=subsampling)
    return Encoded(output.getvalue(), "image/jpeg")


def _png(image: Image.Image) -> Encoded:
    output = io.BytesIO()
    image.save(output, "PNG", compress_level=1)
    return Encoded(output.getvalue(), "image/png")
