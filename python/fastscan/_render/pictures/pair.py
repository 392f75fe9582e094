"""Puts a record's picture next to the picture of its duplicate."""

from __future__ import annotations

from collections.abc import Sequence

from PIL import Image, ImageDraw

from fastscan._render.pictures.draw import Picture
from fastscan._render.pictures.fonts import can_write, font_for
from fastscan._render.pictures.pen import INK, WHITE
from fastscan._words import printable

# Copies often differ in size, and are easier to compare at the same size.
LONGEST = 800
_TEXT, _GAP = 16, 8


def side_by_side(halves: Sequence[tuple[str, Picture]]) -> Picture:
    """Return the pictures side by side, each under its title."""
    top = _TEXT + 2 * _GAP
    width = sum(picture.image.width + _GAP for _, picture in halves) - _GAP
    whole = Image.new("RGB", (width, top + max(half.image.height for _, half in halves)), INK)
    pen, left = ImageDraw.Draw(whole), 0
    for title, picture in halves:
        whole.paste(picture.image, (left, top))
        text = _fitted(printable(title), picture.image.width - _GAP)
        pen.text((left + _GAP, _GAP), text, WHITE, font_for(text, _TEXT))
        left += picture.image.width + _GAP
    notes = (f"in {printable(title)}, {note}" for title, half in halves for note in half.notes)
    return Picture(image=whole, notes=tuple(notes))


def _fitted(text: str, width: int) -> str:
    """Shorten the text to fit `width`. The end is kept, because it has the record's number."""
    text = text if can_write(text) else text.encode("ascii", "backslashreplace").decode()
    while text and font_for(text, _TEXT).getlength(text) > width:
        text = text[1:]
    return text
