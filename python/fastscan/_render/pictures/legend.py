"""The colours and names of a picture's classes, and the strip below it that lists them."""

from __future__ import annotations

import colorsys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from PIL import Image, ImageDraw

from fastscan._render.pictures.fonts import can_write, font_for
from fastscan._render.pictures.pen import INK, PALETTE, WHITE, Colour, colour_of
from fastscan._words import shortened

# An id and a name, either of which may be missing.
Class = tuple[int | None, str]

MOST_ENTRIES = 40
NAME_CHARS = 28
_NARROWEST = 240
_GOLDEN = 0.618034


def colours_of(classes: Iterable[Class]) -> dict[Class, Colour]:
    """Give each class its usual colour, or a spare one if another class already has it."""
    ordered = sorted(set(classes), key=lambda entry: (entry[0] is None, entry[0] or 0, entry[1]))
    owners = {colour_of(*entry): entry for entry in reversed(ordered)}
    colours = {owner: colour for colour, owner in owners.items()}
    spare = (colour for colour in _every_colour() if colour not in owners)
    return {entry: colours.get(entry) or next(spare) for entry in ordered}


def _every_colour() -> Iterator[Colour]:
    yield from PALETTE
    for step in count():
        # The colours alternate between paler and darker than the palette, and avoid the red marks.
        hue = 0.08 + 0.8 * (step * _GOLDEN % 1)
        red, green, blue = colorsys.hsv_to_rgb(hue, *((0.28, 1), (0.55, 0.68))[step % 2])
        yield round(255 * red), round(255 * green), round(255 * blue)


def written(name: str) -> str | None:
    """Return the name as a font can draw it, without accents if necessary, or else None."""
    whole = shortened(name, NAME_CHARS)
    letters = unicodedata.normalize("NFKD", whole)
    plain = "".join(char for char in letters if not unicodedata.combining(char))
    return whole if can_write(whole) else plain if plain.isascii() else None


def label_of(class_id: int | None, name: str) -> str:
    """Return the name if a font can draw it, or else the id, or else the name with escapes."""
    if text := written(name):
        return text
    if class_id is not None:
        return f"id {class_id}"
    return shortened(name.encode("ascii", "backslashreplace").decode(), NAME_CHARS)


def with_legend(image: Image.Image, entries: Sequence[tuple[Colour, str]]) -> Image.Image:
    """Return the image with a legend below it. The image is neither moved nor scaled."""
    if not entries:
        return image
    size = max(round(image.width / 55), 13)
    gap, line = size // 2, size * 3 // 2
    shown: list[tuple[Colour | None, str]] = [*entries[:MOST_ENTRIES]]
    if rest := len(entries[MOST_ENTRIES:]):
        shown.append((None, f"and {rest:,} more"))
    widths = [size + 3 * gap + round(font_for(text, size).getlength(text)) for _, text in shown]
    width = max(image.width, _NARROWEST, gap + max(widths))
    places, x, y = [], gap, image.height + gap
    for own in widths:
        if x + own > width:
            x, y = gap, y + line
        places.append((x, y))
        x += own
    whole = Image.new("RGB", (width, y + line + gap // 2), INK)
    whole.paste(image)
    pen = ImageDraw.Draw(whole)
    for (colour, text), (x, y) in zip(shown, places, strict=True):
        if colour:
            pen.rectangle((x, y + 2, x + size - 1, y + size + 1), colour)
        pen.text((x + size + gap, y), text, WHITE, font_for(text, size))
    return whole
