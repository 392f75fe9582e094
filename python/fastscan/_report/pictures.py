"""Reads and draws a report's pictures, within bounds on time and size.

Time is estimated from bytes and pixels and never measured, so that the same data gives the same
page on any machine.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fastscan import _core
from fastscan._errors import FastscanError
from fastscan._render.html.fill import Inlined
from fastscan._render.pictures.draw import MOST_SHAPES, draw
from fastscan._render.pictures.pixels import MOST_PIXELS
from fastscan._results.annotations import Annotations
from fastscan._results.record import Record
from fastscan._scan.records import RecordReader, annotations_of

if TYPE_CHECKING:
    from fastscan._files.store import Input
    from fastscan._render.html.figures import Figure
    from fastscan._report.source import Source
    from fastscan._scan.scanner import Scanner

MOST_BYTES = 2_500_000
READING_SECONDS, DRAWING_SECONDS = 0.7, 1.0
MASK_PIXELS_EACH = 40_000_000

# The estimated seconds for each unit of work, on a slow CPU core.
_BYTE, _INFLATED_BYTE, _REMOTE_BYTE, _REQUEST = 3e-9, 3e-9, 2e-8, 0.04
_PICTURE, _BOX, _JPEG_BYTE, _JPEG_PIXEL, _PIXEL, _MASK_PIXEL = 0.01, 2e-5, 15e-9, 1e-9, 3e-8, 3e-9

PIPE = "a pipe cannot be read twice"
FAR = "too much of a compressed file would have to be decompressed"
COSTLY = "the report would become too slow to build or too large"
UNREADABLE = "a file could not be read again"


class _Plan:
    """The records to read. Records are added until the time budget is used up."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.places: dict[Input, dict[int, int]] = defaultdict(dict)

    def refusal(self, figure: Figure, source: Source) -> str | None:
        """Add the figure's record to the plan, or return the reason why it cannot be read."""
        found, offset = source.input, figure.at.offset
        if found.is_pipe:
            return PIPE
        places = self.places[found]
        if offset in places:
            return None
        inflated = max(offset - max(places, default=0), 0) if source.compressed else 0
        size = source.record_bytes(offset)
        cost = size * _BYTE + inflated * _INFLATED_BYTE
        if found.remote:
            cost += _REQUEST + (size + inflated) * _REMOTE_BYTE
        if cost > self.seconds:
            return FAR if inflated > size else COSTLY
        self.seconds -= cost
        places[offset] = figure.at.record
        return None


def add_pictures(
    scanner: Scanner,
    sources: dict[str, Source],
    figures: Sequence[Figure],
    spares: Sequence[Figure],
) -> None:
    """Give each figure its picture, or the reason why it has none.

    Earlier figures have priority. A spare sample replaces each sample that is too far into a
    compressed file.
    """
    plan = _Plan(READING_SECONDS)
    chosen, spares = [], list(spares)
    for figure in figures:
        if figure.drawable and figure.at.path in sources:
            figure.left_out = plan.refusal(figure, sources[figure.at.path])
            chosen.append(figure)
    for spare in spares[: sum(drawn.is_sample and drawn.left_out == FAR for drawn in figures)]:
        if not plan.refusal(spare, sources[spare.at.path]):
            chosen.append(spare)
    records = _read(scanner, plan)
    seconds, room = DRAWING_SECONDS, MOST_BYTES
    for figure in chosen:
        if figure.left_out:
            continue
        source = sources[figure.at.path]
        if (place := (source.input, figure.at.offset)) not in records:
            figure.left_out = UNREADABLE
        elif record := records[place]:
            annotations = annotations_of(record)
            cost = _drawing_seconds(annotations, figure)
            if cost > seconds:
                figure.left_out = COSTLY
                continue
            seconds -= cost
            names = source.names.by_role(source.input, record).get("label", {})
            room -= _draw(figure, annotations, names, room)


def _read(scanner: Scanner, plan: _Plan) -> dict[tuple[Input, int], Record | None]:
    """Read the planned records. A damaged record is None, and gets no picture."""
    records = {}
    for found, places in plan.places.items():
        if not places:
            continue
        try:
            reader = RecordReader(scanner, found, whole=False)
            for offset, number in sorted(places.items()):
                item = reader.at(offset, number)
                records[found, offset] = item if isinstance(item, Record) else None
        except FastscanError:
            continue  # The scan's results are still valid, and the page notes the missing pictures.
    return records


def _drawing_seconds(annotations: Annotations, figure: Figure) -> float:
    data = annotations.image or b""
    kind, size, _, _ = _core.describe_image(data)
    pixels = size[0] * size[1] if size and size[0] * size[1] <= MOST_PIXELS else 0
    decoding = len(data) * _JPEG_BYTE + pixels * _JPEG_PIXEL if kind == "jpeg" else pixels * _PIXEL
    masks = 0 if annotations.masks is None else len(annotations.masks)
    masks = masks if figure.marked is None else min(masks, 1)
    mask_pixels = min(masks * max(pixels, 2 * figure.longest**2), MASK_PIXELS_EACH)
    boxes = min(annotations.count, MOST_SHAPES)
    return _PICTURE + decoding + boxes * _BOX + mask_pixels * _MASK_PIXEL


def _draw(figure: Figure, annotations: Annotations, names: dict[int, str], room: int) -> int:
    """Returns how many bytes the page grows by."""
    picture = draw(
        annotations,
        names,
        longest=figure.longest,
        marked=figure.marked,
        mask_pixels=MASK_PIXELS_EACH,
    )
    if picture is None:
        return 0
    if (inlined := Inlined(picture)).bytes > room:
        figure.left_out = COSTLY
        return 0
    figure.picture = inlined
    return inlined.bytes
