"""The splits side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fastscan._render.keys import split_rows
from fastscan._render.terminal.screen import Screen
from fastscan._results.splits import SplitClass, SplitStats
from fastscan._results.stats import Stats
from fastscan._words import counted, shortened

# The number of splits that fit side by side in 80 columns.
_COLUMNS = 5


def print_splits(screen: Screen, stats: Stats, most: int | None) -> None:
    """Print a table with a column for each split, and at most `most` classes or keys."""
    splits = stats.splits
    for start in range(0, len(splits) if len(splits) > 1 else 0, _COLUMNS):
        shown = splits[start : start + _COLUMNS]
        rows = [*_sizes(shown), *_classes(shown, most)]
        if stats._is_general:
            rows += split_rows(stats, shown, most)
        screen.show()
        screen.table(
            ["Split", *(shortened(split.name, 11) for split in shown)], rows, "l" + "r" * len(shown)
        )


def _sizes(splits: Sequence[SplitStats]) -> list[list[str]]:
    rows = [
        ["Records", *(f"{split.records:,}" for split in splits)],
        [
            "Usual image size",
            *("{}x{}".format(*split.image_size) if split.image_size else "-" for split in splits),
        ],
    ]
    if not any(split.image_size for split in splits):
        rows.pop()
    if any(split.boxes for split in splits):
        rows.insert(1, ["Boxes", *(f"{split.boxes:,}" for split in splits)])
        rows += [
            [
                f"{size.capitalize()} boxes",
                *(f"{split.coco_sizes[size] / max(split.boxes, 1):.0%}" for split in splits),
            ]
            for size in ("small", "medium", "large")
        ]
    return rows


def _label(row: SplitClass) -> str:
    return row.text or row.name or ("no class" if row.id is None else f"id {row.id}")


def _classes(splits: Sequence[SplitStats], most: int | None) -> list[list[str]]:
    shares: list[dict[str, float]] = [{} for _ in splits]
    totals: Counter[str] = Counter()
    for own, split in zip(shares, splits, strict=True):
        for row in split.classes:
            own[_label(row)] = own.get(_label(row), 0) + row.share
            totals[_label(row)] += row.boxes or row.images
    rows = [
        [
            f"Class {shortened(name, 24)}",
            *(f"{share[name]:.1%}" if name in share else "-" for share in shares),
        ]
        for name, _ in totals.most_common(most)
    ]
    rest = len(totals) - len(rows)
    if rest > 0:
        rows.append([f"and {counted(rest, 'more class')}", *[""] * len(splits)])
    return rows
