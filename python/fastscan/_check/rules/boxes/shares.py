"""Thresholds for values that are valid in one box but suspicious in nearly all of a split."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit

# Fewer occurrences than this may be chance, even where there is nothing else.
PATTERN = 3


def is_nearly_all(part: int, whole: int) -> bool:
    return 0 < whole * 9 <= part * 10


def share_of(part: int, whole: int, split: ScannedSplit) -> str:
    """Return a clause with the percentage, rounded down so that 99.9% is not shown as 100%."""
    share = "all" if part >= whole else f"{100 * part // whole}%"
    return f"which is {share} of the {split.label} split"
