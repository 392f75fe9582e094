"""Chooses the bars of each chart. The template `charts.html` turns them into SVG."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from fastscan import _core
from fastscan._render.facts import (
    bin_label,
    box_count_ranges,
    box_count_rows,
    class_label,
    size_label,
)
from fastscan._results.check import MemoryEstimate
from fastscan._results.frozen import Frozen
from fastscan._results.stats import Bin, Stats
from fastscan._words import byte_size

FEWEST_COLUMNS, MOST_COLUMNS = 7, 24
MOST_CLASSES, MOST_SIZES = 10, 5
MOST_TICKS = 8
# The axis is extended to a box limit only up to this many times the largest box count, because
# the bars would otherwise become too narrow.
LIMIT_REACH = 3
# Every trainer that limits the boxes per image has this default.
DEFAULT_LIMIT = {100: "default limit 100"}


class Group(Frozen):
    """The bars with one label: one for each split."""

    label: str
    values: Sequence[int]
    tick: str = ""


class Limit(Frozen):
    value: int
    label: str
    position: float | None
    """The position as a percentage of the axis, or None if it is beyond the end."""


class Chart:
    def __init__(
        self,
        name: str,
        kind: Literal["columns", "rows", "heat"],
        title: str,
        help: str,
        unit: str,
        groups: Sequence[Group],
        totals: Sequence[int] = (),
        centred: bool = False,
        limits: Sequence[Limit] = (),
        format: Callable[[int], str] = "{:,}".format,
    ) -> None:
        """With several splits, bars show percentages of each split's entry in `totals`.

        If `centred`, each tick is under the middle of its bar instead of at the bar's lower bound.
        """
        self.name, self.kind, self.title, self.help, self.unit = name, kind, title, help, unit
        self.groups, self.totals, self.limits = groups, totals, limits
        self.centred, self.format = centred, format
        heights = (
            self._height(at, n) for group in self.groups for at, n in enumerate(group.values)
        )
        self.top = max(heights, default=0) or 1
        if self.kind == "columns":
            # The axis also shows half of the top value, so that must be a round number too.
            power = 10 ** max(math.floor(math.log10(self.top)), 0)
            rounds = (step * power for step in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10))
            self.top = next(top for top in rounds if top >= self.top and top % 2 == 0)

    def _height(self, series: int, value: int) -> float:
        return 100 * value / max(self.totals[series], 1) if self.totals[1:] else value

    def fraction(self, series: int, value: int) -> float:
        return self._height(series, value) / self.top

    def axis(self, fraction: float) -> str:
        return _compact(self.top * fraction) + ("%" if len(self.totals) > 1 else "")

    @property
    def tick_step(self) -> int:
        return next(n for n in (1, 2, 4, 5, 10, 20) if len(self.groups) <= n * MOST_TICKS)


def _compact(number: float) -> str:
    """Format a number in short form, for example "1.2k"."""
    power = min(int(math.log10(max(number, 1))) // 3, 4)
    return f"{number / 1000**power:g}{' kMGT'[power]}".strip()


def _bound(low: float) -> str:
    """Format a bin's lower bound. Large bounds are powers of two, written as 4k or 64k."""
    if 0 < low <= 0.5:
        return f"1/{1 / low:g}"
    power = int(math.log2(max(low, 1))) // 10
    return f"{low / 1024**power:g}{' kMGTPE'[power]}".strip()


def charts_of(splits: Sequence[Stats], limits: Mapping[int, str]) -> list[Chart]:
    """Return the charts that are not empty. `limits` maps each box limit to its label."""
    charts = [
        boxes_per_image(splits, limits),
        classes(splits),
        _histogram(
            "box-size",
            "Box size",
            "The size is the square root of the box's area, in pixels of the stored image.",
            "boxes",
            [stats.boxes.size_histogram for stats in splits],
            _core.side_bins(),
        ),
        _histogram(
            "box-aspect",
            "Box aspect ratio",
            "This is width divided by height. Tall boxes are on the left, wide boxes on the right.",
            "boxes",
            [stats.boxes.aspect_histogram for stats in splits],
            _core.aspect_bins(),
        ),
        _centres(splits),
        _histogram(
            "mask-area",
            "Mask area",
            "The area is the number of foreground pixels. A mask that is almost as large as "
            "its image may mark the background instead of the object.",
            "masks",
            [stats.masks.area_histogram for stats in splits],
            [0, *(2**power for power in range(64))],
        ),
        _ranking(
            "image-size",
            "Image sizes",
            "Each size is the width x height of the stored image.",
            "images",
            [{size_label(size): size.count for size in stats.images.sizes} for stats in splits],
            MOST_SIZES,
        ),
    ]
    return [chart for chart in charts if any(any(group.values) for group in chart.groups)]


def boxes_per_image(splits: Sequence[Stats], limits: Mapping[int, str]) -> Chart:
    counts = [stats.boxes.per_image.counts for stats in splits]
    most = max(stats.boxes.per_image.max for stats in splits)
    end = max([most, *(limit for limit in limits if limit <= LIMIT_REACH * most)])
    ranges = box_count_ranges(0, max(end, FEWEST_COLUMNS), MOST_COLUMNS) if most else []
    columns = zip(ranges, *(box_count_rows(count, ranges) for count in counts), strict=True)
    centred = end < MOST_COLUMNS
    stop = ranges[-1].stop if ranges else 0
    return Chart(
        "boxes-per-image",
        "columns",
        "Boxes per image",
        "If an image has more boxes than the limit, the trainer drops boxes or stops."
        if limits
        else "",
        "images",
        [
            Group(label=rows[0][0], values=[n for _, n in rows], tick=_compact(span[0]))
            for span, *rows in columns
        ],
        [stats.images.total for stats in splits],
        centred,
        [
            Limit(
                value=limit,
                label=label,
                position=100 * max(limit + centred / 2, 0) / stop if limit < stop else None,
            )
            for limit, label in sorted(limits.items())
            if stop
        ],
    )


def class_counts(splits: Sequence[Stats]) -> tuple[str, list[Counter[str]]]:
    """Return the unit and each split's class counts. They count images if there are no boxes."""
    of_boxes = any(stats.classes for stats in splits)
    tables: list[Counter[str]] = [Counter() for _ in splits]
    for table, stats in zip(tables, splits, strict=True):
        for row in stats.classes:
            table[class_label(row)] += row.boxes
        for image_row in () if of_boxes else stats.image_classes:
            table[class_label(image_row)] += image_row.images
    return "boxes" if of_boxes else "images", tables


def classes(splits: Sequence[Stats]) -> Chart:
    return _ranking(
        "classes",
        "Classes",
        "Each class is shown with its stored name and id.",
        *class_counts(splits),
        MOST_CLASSES,
    )


def ranked(tables: Sequence[Mapping[str, int]]) -> list[Group]:
    labels = dict.fromkeys(label for table in tables for label in table)
    groups = (
        Group(label=label, values=[table.get(label, 0) for table in tables]) for label in labels
    )
    return sorted(groups, key=lambda group: -sum(group.values))


def _ranking(
    name: str, title: str, about: str, unit: str, tables: Sequence[Mapping[str, int]], most: int
) -> Chart:
    groups = ranked(tables)
    if len(groups) > most:
        about = f"{about} The chart shows the {most} most common of {len(groups):,}."
    totals = [sum(table.values()) for table in tables]
    return Chart(name, "rows", title, about, unit, groups[:most], totals)


def _histogram(
    name: str,
    title: str,
    about: str,
    unit: str,
    histograms: Sequence[Sequence[Bin]],
    lows: Sequence[float],
) -> Chart:
    """Return a histogram chart. `lows` has the lower bounds of all possible bins."""
    tables = [{item.low: item.count for item in bins} for bins in histograms]
    used = [lows.index(low) for table in tables for low in table] or [0]
    # Empty bins on both sides keep a narrow distribution from filling the chart.
    spare = max(FEWEST_COLUMNS - (max(used) - min(used)), 0) // 2
    highs = [*lows[1:], None]
    shown = slice(max(min(used) - spare, 0), max(used) + spare + 1)
    groups = [
        Group(
            label=bin_label(Bin(low=low, high=high, count=0)),
            values=[table.get(low, 0) for table in tables],
            tick=_bound(low),
        )
        for low, high in zip(lows[shown], highs[shown], strict=True)
    ]
    totals = [sum(table.values()) for table in tables]
    return Chart(name, "columns", title, about, unit, groups, totals)


def _centres(splits: Sequence[Stats]) -> Chart:
    cells = [[count for row in stats.boxes.centres for count in row] for stats in splits]
    side = math.isqrt(len(cells[0]))
    return Chart(
        "centres",
        "heat",
        "Box centres",
        "Each cell is a part of the image. A stronger colour means more box centres.",
        "boxes",
        [
            Group(label=f"row {at // side + 1}, column {at % side + 1}", values=values)
            for at, values in enumerate(zip(*cells, strict=True))
        ],
        [sum(cell) for cell in cells],
    )


def memory(estimate: MemoryEstimate) -> Chart:
    rows = [*estimate.parts.items(), ("Total", estimate.bytes), ("RAM", estimate.ram)]
    return Chart(
        "memory",
        "rows",
        f"Memory: {estimate.trainer}",
        f"This is an estimate of the memory that the input buffers need ({estimate.reader}).",
        "",
        [Group(label=label, values=[size]) for label, size in rows],
        format=byte_size,
    )
