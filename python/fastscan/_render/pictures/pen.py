"""Outlines, dots and labels on a picture, in its own pixels."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

from PIL import Image, ImageDraw

from fastscan._render.pictures.fonts import font_for
from fastscan._render.pictures.label_room import LabelRoom, Rectangle

Colour = tuple[int, int, int]

# Black text is readable on these colours. Red is left out, because it marks invalid boxes.
PALETTE: tuple[Colour, ...] = (
    (255, 150, 220),
    (0, 200, 255),
    (255, 200, 0),
    (60, 220, 110),
    (190, 140, 255),
    (255, 150, 60),
    (0, 225, 200),
    (200, 235, 60),
    (130, 165, 255),
    (245, 100, 255),
)
MARK: Colour = (235, 20, 40)
INK: Colour = (16, 18, 22)
WHITE: Colour = (255, 255, 255)
_SMALLEST_TEXT = 9


def colour_of(class_id: int | None, name: str) -> Colour:
    """Return the default colour of a class, which is the same in every picture."""
    number = zlib.crc32(ascii(name).encode()) if class_id is None else class_id
    return PALETTE[number % len(PALETTE)]


class Pen:
    def __init__(self, image: Image.Image, text_size: int, boxes: Sequence[Rectangle] = ()) -> None:
        """Labels are placed so that they do not cover `boxes`."""
        self._draw = ImageDraw.Draw(image)
        self._size = image.size
        self._text_size = text_size
        self._room = LabelRoom(image.size, boxes)

    def outline(self, box: Rectangle, colour: Colour, width: int, *, dashed: bool = False) -> None:
        """Draw a line along the inside of the box. A very small box is filled completely."""
        left, top, right, bottom = box
        across, down = min(width - 1, right - left), min(width - 1, bottom - top)
        dash = 3 * width + 2 if dashed else max(self._size)
        for x in range(left, right + 1, 2 * dash):
            for y in (top, bottom - down):
                self._draw.rectangle((x, y, min(x + dash - 1, right), y + down), colour)
        for y in range(top, bottom + 1, 2 * dash):
            for x in (left, right - across):
                self._draw.rectangle((x, y, x + across, min(y + dash - 1, bottom)), colour)

    def shadow(self, box: Rectangle, width: int) -> None:
        """Draw a dark edge around an outline, so that the outline is visible on any colour."""
        reach = max(width // 3, 1)
        around = (box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach)
        self.outline(around, INK, reach)

    def mark(self, box: Rectangle, width: int, *, dashed: bool) -> Rectangle:
        """Highlight a box in red on white, circle it if it is tiny, and return the area used."""
        left, top, right, bottom = box
        self.outline((left - 1, top - 1, right + 1, bottom + 1), WHITE, width + 2)
        self.outline(box, MARK, width, dashed=dashed)
        if max(right - left, bottom - top) >= (reach := 5 * width):
            return box
        x, y = (left + right) // 2, (top + bottom) // 2
        ring = (x - reach, y - reach, x + reach, y + reach)
        self._draw.ellipse(ring, None, MARK, width)
        return ring

    def dot(self, x: float, y: float, colour: Colour, radius: int) -> None:
        self._draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour, INK)

    def label(self, box: Rectangle, text: str, colour: Colour) -> bool:
        """Draw the largest label that fits in or next to the box. Return False if none fits."""
        sizes = {self._text_size, self._text_size * 3 // 4, self._text_size // 2}
        for size in sorted({max(size, _SMALLEST_TEXT) for size in sizes}, reverse=True):
            font, margin = font_for(text, size), size // 4
            width, height = round(font.getlength(text)) + 2 * margin, size + margin + 1
            if place := self._room.take(box, width, height):
                self._draw.rectangle(place, colour)
                ink = WHITE if colour == MARK else INK
                self._draw.text((place[0] + margin, place[1]), text, ink, font)
                return True
        return False
