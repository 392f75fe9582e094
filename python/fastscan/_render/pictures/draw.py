"""Draws a record's image with its masks, boxes, keypoints and labels."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fastscan import _core
from fastscan._render.pictures.label_room import Rectangle
from fastscan._render.pictures.legend import Class, colours_of, label_of, with_legend, written
from fastscan._render.pictures.pen import MARK, Colour, Pen, colour_of
from fastscan._render.pictures.pixels import (
    MOST_PIXELS,
    UndecodableError,
    decode_ids,
    decode_image,
    decode_mask,
    fitted,
    require_drawable,
)
from fastscan._results.annotations import Annotations, Dimensions
from fastscan._results.frozen import Frozen
from fastscan._words import counted, decoded, listed, quoted

MOST_SHAPES = 20_000
MOST_MASKS = 1_000
MOST_NUMBERS = 1_000
MOST_MASK_PIXELS = 2_000_000_000
# With more boxes than this, labels would hide the objects, so each class is named once.
FEW = 12
# With more than this, the image is dimmed and the lines are thinner.
CROWDED = 50
_MASK_OPACITY = 115
_BLANK = (120, 124, 130)
_BLANK_SIZE = (640, 480)
_IGNORED = 255
_MOST_SEGMENTS = 256
_NAMES_IN_A_NOTE = 8


class Picture(Frozen):
    image: Image.Image
    notes: tuple[str, ...]
    """Notes on what is missing from the picture, or is not drawn as it is stored."""

    def as_png(self) -> bytes:
        return _core.encode_png(self.image.tobytes(), self.image.size)

    def as_jpeg(self) -> bytes:
        output = io.BytesIO()
        # Without subsampling, thin coloured lines keep their colour.
        self.image.save(output, "JPEG", quality=80, subsampling=0)
        return output.getvalue()


def draw(
    annotations: Annotations,
    names: Mapping[int, str],
    *,
    longest: int | None = None,
    marked: int | None = None,
    faulty: Collection[int] = (),
    hidden: Collection[int] = (),
    numbered: bool = False,
    mask_pixels: int = MOST_MASK_PIXELS,
) -> Picture | None:
    """Return a picture of the record, or None if it has neither an image nor a box.

    `longest` scales the picture. The `faulty` boxes are highlighted and numbered, and only their
    masks are drawn. `marked` does the same for one box of a thumbnail, and omits the legend.
    `numbered` numbers every box. Masks are left out once `mask_pixels` of them have been decoded.
    The `hidden` boxes are left out with their masks and keypoints. The others keep their numbers.
    """
    if annotations.image is None and not annotations.count and not annotations.segmentation:
        return None
    drawing = _Drawing(
        annotations, names, longest, sorted(faulty) if marked is None else [marked], hidden
    )
    drawing.segments()
    drawing.masks(mask_pixels)
    drawing.shapes(numbered)
    image = with_legend(drawing.image, drawing.legend() if marked is None else [])
    return Picture(image=image, notes=tuple(drawing.notes))


class _Drawing:
    def __init__(
        self,
        found: Annotations,
        names: Mapping[int, str],
        longest: int | None,
        marked: list[int],
        hidden: Collection[int] = (),
    ) -> None:
        self.notes: list[str] = []
        self._found = found
        self._marked, self._hidden = marked, hidden
        self.image, self._stored = self._background(longest)
        with np.errstate(invalid="ignore"):
            self._corners = found.corners[:MOST_SHAPES].astype(np.float64)
        # The stored class text is preferred to the label map's name for the id.
        self._classes: list[Class] = [
            (number, decoded(text) if text else "" if number is None else names.get(number, ""))
            for number, text in found.classes[:MOST_SHAPES]
        ]
        self._ids, self._segments = self._read_segments(names)
        self._colours = colours_of([*self._classes, *self._segments.values()])
        self._is_crowded = len(self._corners) - len(hidden) > CROWDED
        if self._is_crowded:
            self.image = self.image.point([level * 3 // 5 for level in range(256)] * 3)

    def _background(self, longest: int | None) -> tuple[Image.Image, Dimensions]:
        data = self._found.image
        try:
            if data is not None:
                return decode_image(data, longest)
            self.notes.append("the record has no image")
        except UndecodableError as error:
            self.notes.append(f"the image {error}")
        size = self._found.size or _BLANK_SIZE
        return Image.new("RGB", fitted(size, longest or _BLANK_SIZE[0]), _BLANK), size

    def _colour(self, index: int) -> Colour:
        if index in self._marked:
            return MARK
        known = index < len(self._classes)
        return self._colours[self._classes[index]] if known else colour_of(index, "")

    def _numbered(self, index: int) -> str:
        name = label_of(*self._classes[index]) if index < len(self._classes) else ""
        return f"box {index}: {name}" if name else f"box {index}"

    def legend(self) -> list[tuple[Colour, str]]:
        entries = [(MARK, self._numbered(index)) for index in self._marked]
        others = (
            drawn_class
            for index, drawn_class in enumerate(self._classes)
            if index not in self._marked and index not in self._hidden
        )
        drawn, unwritten = {*others, *self._segments.values()}, []
        for (number, name), colour in self._colours.items():
            text = label_of(number, name)
            if written(name) is None:
                unwritten.append(f"{text} is {quoted(name)}")
            elif name and number is not None:
                text += f" (id {number})"
            if text and (number, name) in drawn:
                entries.append((colour, text))
        if unwritten:
            self.notes.append(
                "no installed font can draw some class names: "
                + listed(unwritten, _NAMES_IN_A_NOTE)
            )
        return entries

    def _read_segments(
        self, names: Mapping[int, str]
    ) -> tuple[NDArray[np.int32] | None, dict[int, Class]]:
        """Return the semantic mask's pixels, and the class of each value to be coloured."""
        if self._found.segmentation is None:
            return None, {}
        try:
            ids, size, kind = decode_ids(self._found.segmentation, self.image.size)
        except UndecodableError as error:
            self.notes.append(f"the semantic mask {error}")
            return None, {}
        if size != self._stored:
            self.notes.append("the semantic mask is stretched to the image's size")
        if kind == "palette":
            self.notes.append(
                "the semantic mask is drawn from its palette indices, not from its colours"
            )
        of_boxes = dict(zip(self._found.segment_ids, self._classes, strict=False))
        panoptic = bool(of_boxes) or kind == "colour"
        present = [
            class_id
            for class_id in np.unique(ids).tolist()
            if class_id != (0 if panoptic else _IGNORED)
        ]
        self._note(
            len(present[_MOST_SEGMENTS:]),
            "mask value",
            "not drawn, because the mask has too many values",
        )
        return ids, {
            class_id: of_boxes.get(class_id, (None, f"segment {class_id}"))
            if panoptic
            else (class_id, names.get(class_id, ""))
            for class_id in present[:_MOST_SEGMENTS]
        }

    def segments(self) -> None:
        for value, its_class in self._segments.items():
            self._tint(np.asarray(self._ids == value), self._colours[its_class])

    def _tint(self, mask: NDArray[np.bool_], colour: Colour) -> None:
        if extent := Image.fromarray(mask).getbbox():
            left, top, right, bottom = extent
            self.image.paste(colour, extent, _cover(mask[top:bottom, left:right]))

    def _note(self, count: int, noun: str, what: str) -> None:
        if count:
            self.notes.append(f"{counted(count, noun)} {'is' if count == 1 else 'are'} {what}")

    def masks(self, allowance: int) -> None:
        for index, mask in self._masks(allowance):
            self._tint(mask, self._colour(index))

    def _masks(self, allowance: int) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        masks = self._found.masks
        if masks is None:
            self.notes.append(
                "the masks are not drawn, because the number of mask values is not a multiple "
                "of the image's width x height"
            )
            return
        every = [index for index in range(len(masks)) if index not in self._hidden]
        wanted = [marked for marked in self._marked if marked in every] if self._marked else every
        faults: Counter[str] = Counter()
        width, height = self.image.size
        for done, index in enumerate(wanted):
            mask = masks[index]
            size = _core.describe_image(mask)[1] if isinstance(mask, bytes) else mask.shape[::-1]
            pixels = size[0] * size[1] if size else 0
            if pixels <= MOST_PIXELS:
                allowance -= max(pixels, width * height)
            if allowance < 0 or done == MOST_MASKS:
                faults["not drawn, to save time"] = len(wanted) - done
                break
            try:
                if isinstance(mask, bytes):
                    yield index, decode_mask(mask, (width, height))
                else:
                    plane = Image.fromarray(mask > 0)
                    yield index, np.asarray(plane.resize((width, height)).convert("L")) > 0
                faults["stretched to the image's size"] += size != self._stored
            except UndecodableError:
                faults["too large or too damaged to decode"] += 1
        for what, count in faults.items():
            self._note(count, "mask", what)

    def shapes(self, numbered: bool) -> None:
        longest, crowded = max(self.image.size), self._is_crowded
        thinnest = 1 if crowded and longest < 500 else 2
        width = max(round(longest / (700 if crowded else 320)), thinnest)
        width = min(width, max(longest // 100, 1))
        unit = self._stored if self._found.in_pixels else (1, 1)
        if self._found.wrongly_in_pixels:
            self.notes.append(
                "the coordinates are in pixels and are drawn that way, "
                "but the trainer expects values from 0 to 1"
            )
        boxes = self._boxes(unit)
        text_size = max(round(longest / (60 if crowded else 45)), 13)
        pen = Pen(self.image, text_size, [box for box, _ in boxes.values()])
        for box, invalid in boxes.values():
            if not invalid:
                pen.shadow(box, width)
        for index, (box, invalid) in boxes.items():
            if index not in self._marked:
                pen.outline(box, self._colour(index), width, dashed=invalid)
        self._keypoints(pen, unit, width + 2)
        marked = [index for index in self._marked if index in boxes]
        for index in marked:
            box, invalid = boxes[index]
            box = pen.mark(box, width + 2, dashed=invalid)
            if not pen.label(box, self._numbered(index), MARK):
                pen.label(box, str(index), MARK)
        if numbered:
            unnumbered = sum(
                not pen.label(box, str(index), self._colour(index))
                for index, (box, _) in list(boxes.items())[:MOST_NUMBERS]
                if index not in marked
            )
            self._note(unnumbered, "box", "not numbered, because there is no room")
        if marked or numbered:
            return
        attempts, named = 0, set()
        for index, (box, _) in boxes.items():
            text = label_of(*self._classes[index])
            if text and (len(boxes) <= FEW or text not in named):
                attempts += 1
                if pen.label(box, text, self._colour(index)):
                    named.add(text)
            if attempts > CROWDED:
                break

    def _boxes(self, unit: Dimensions) -> dict[int, tuple[Rectangle, bool]]:
        """Return the rectangle of each box that can be drawn, and whether the box is invalid."""
        indices = np.flatnonzero(np.isfinite(self._corners).all(axis=1))
        normalised = self._corners[indices] / (unit * 2)
        first, second = normalised[:, :2], normalised[:, 2:]
        low, high = np.minimum(first, second), np.maximum(first, second)
        invalid = np.asarray(((first >= second) | (low < 0) | (high > 1)).any(axis=1))
        size = np.array(self.image.size)
        starts = np.minimum(np.rint(low.clip(0, 1) * size), size - 1)
        ends = np.maximum(np.rint(high.clip(0, 1) * size) - 1, starts)
        self._note(int(invalid.sum()), "box", "inverted, empty or outside the image (drawn dashed)")
        self._note(
            len(self._corners) - len(indices),
            "box",
            "not drawn, because a coordinate is NaN or infinite",
        )
        rest = self._found.count - len(self._corners)
        reason = (
            "there are too many boxes"
            if len(self._corners) == MOST_SHAPES
            else "coordinates are missing or are not floats"
        )
        self._note(rest, "box", f"not drawn, because {reason}")
        places = np.hstack([starts, ends]).astype(int).tolist()
        return {
            index: (tuple(place), self._found.wrongly_in_pixels or odd)
            for index, place, odd in zip(indices.tolist(), places, invalid.tolist(), strict=True)
            if index not in self._hidden
        }

    def _keypoints(self, pen: Pen, unit: Dimensions, radius: int) -> None:
        points = self._found.keypoints
        each = max(len(points) // max(len(self._corners), 1), 1)
        for index, (x, y) in enumerate(points[:MOST_SHAPES].tolist()):
            x, y = x / unit[0], y / unit[1]
            if 0 <= x <= 1 and 0 <= y <= 1 and index // each not in self._hidden:
                colour = self._colour(index // each)
                pen.dot(x * self.image.width, y * self.image.height, colour, radius)


def draw_masks(
    annotations: Annotations, colours: Mapping[int, Colour], longest: int | None
) -> Image.Image:
    """Draw only the masks, on a transparent background. Boxes with no colour are skipped."""
    layer = _MaskLayer(annotations, colours, longest)
    layer.segments()
    layer.masks(MOST_MASK_PIXELS)
    return layer.image


class _MaskLayer(_Drawing):
    def __init__(
        self, found: Annotations, colours: Mapping[int, Colour], longest: int | None
    ) -> None:
        super().__init__(found._replace(corners=found.corners[:0]), {}, longest, [])
        self._shown, self._boxes_stored = colours, len(found.corners)
        for index, its_class in enumerate(self._classes):
            if index in colours:
                self._colours[its_class] = colours[index]

    def _background(self, longest: int | None) -> tuple[Image.Image, Dimensions]:
        stored = self._found.size if self._found.size and all(self._found.size) else _BLANK_SIZE
        size = fitted(stored, min(longest or max(stored), max(stored)))
        require_drawable(size)
        return Image.new("RGBA", size), stored

    def masks(self, allowance: int) -> None:
        for index, mask in self._masks(allowance):
            if index in self._shown or index >= self._boxes_stored:
                self._tint(mask, self._shown.get(index) or self._colour(index))


def _cover(mask: NDArray[np.bool_]) -> Image.Image:
    """Return a translucent mask with a solid edge, which is visible on any object colour."""
    wide = np.pad(mask, 1)
    inner = wide[:-2, 1:-1] & wide[2:, 1:-1] & wide[1:-1, :-2] & wide[1:-1, 2:]
    return Image.fromarray(np.where(inner, np.uint8(_MASK_OPACITY), np.uint8(255)) * mask)
