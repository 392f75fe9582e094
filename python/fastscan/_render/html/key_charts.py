"""A chart for each key of records that are not for detection, with the splits side by side."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from fastscan._render.html.charts import Chart, Group, ranked
from fastscan._render.keys import is_categorical, keys_of, number, value_label
from fastscan._results.schema import Feature
from fastscan._results.stats import Stats
from fastscan._words import shortened

MOST_CHARTS = 36
_SHORT_TICK = 7
_MOST_VALUES, _MOST_BINS = 5, 16


def key_charts(splits: Sequence[Stats]) -> list[Chart]:
    """Return a chart for each key, except keys with one value or with no repeated value."""
    tables = [keys_of(stats) for stats in splits]
    labels = dict.fromkeys(label for table in tables for label in table)
    charts = (_chart(label, [table.get(label) for table in tables]) for label in labels)
    return [chart for chart in charts if chart and len(chart.groups) > 1][:MOST_CHARTS]


def _chart(label: str, features: Sequence[Feature | None]) -> Chart | None:
    filled = [feature for feature in features if feature and feature.count]
    title = shortened(label, 80)
    totals = [feature.count if feature else 0 for feature in features]
    if all(map(is_categorical, filled)):
        if all(feature.distinct == feature.count for feature in filled):
            return None
        groups = _commonest(features)
        return Chart(
            "key", "rows", title, "These are the most common values.", "values", groups, totals
        )
    if groups := _histogram(features):
        return Chart("key", "columns", title, "", "values", groups, totals)
    return None


def _commonest(features: Sequence[Feature | None]) -> list[Group]:
    """Return the most common values, omitting any whose count is unknown in some split."""
    tables = [
        {repr(row.value): row for row in feature.top} if feature else {} for feature in features
    ]
    rows = {name: row for table in tables for name, row in table.items()}
    cut = [
        table
        for table, feature in zip(tables, features, strict=True)
        if feature and len(table) < (feature.distinct or 0)
    ]
    groups = ranked([{name: row.count for name, row in table.items()} for table in tables])
    return [
        group._replace(label=value_label(rows[group.label].value))
        for group in groups
        if all(group.label in table for table in cut)
    ][:_MOST_VALUES]


def _histogram(features: Sequence[Feature | None]) -> list[Group]:
    """Merge the histograms of the splits into shared bins.

    Bin widths are powers of two, so narrower bins always fit into wider ones.
    """
    histograms = [feature.histogram if feature else () for feature in features]
    bins = [item for histogram in histograms for item in histogram]
    if not bins or not (width := max(item.end - item.start for item in bins)):
        return []
    low, high = min(item.start for item in bins), max(item.start for item in bins)
    while high // width - low // width >= _MOST_BINS:
        width *= 2
    tables: list[Counter[int]] = [Counter() for _ in histograms]
    for table, histogram in zip(tables, histograms, strict=True):
        for item in histogram:
            table[int(item.start // width)] += item.count
    indexes = range(int(low // width), int(high // width) + 1)
    # Tick labels are longer here than in the other charts, so only four or two of them fit.
    longest = max(len(_tick(index * width, width)) for index in indexes)
    tick_step = (4 if len(indexes) > 8 else 2) * (2 if longest > _SHORT_TICK else 1)
    return [
        Group(
            label=f"{number(index * width)} to under {number((index + 1) * width)}",
            values=[table[index] for table in tables],
            tick=_tick(index * width, width) if position % tick_step == 0 else "",
        )
        for position, index in enumerate(indexes)
    ]


def _tick(start: float, width: float) -> str:
    """Format a tick with the fewest digits that distinguish it from its neighbours."""
    digits = int(math.log10(max(abs(start) / width, 1))) + 2
    return f"{start:.{max(digits, 4 if abs(start) < 1e4 else 0)}g}".replace("e+0", "e").replace(
        "e+", "e"
    )
