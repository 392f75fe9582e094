"""Box sizes against a model's anchors, on logarithmic axes. `charts.html` draws it."""

from __future__ import annotations

import math
from collections.abc import Sequence

MOST_BOXES = 1000


class Scatter:
    def __init__(
        self,
        title: str,
        help: str,
        boxes: Sequence[tuple[float, float, float]],
        anchors: Sequence[tuple[float, float]],
    ) -> None:
        """Each box is a tuple of its width, its height and its best IoU."""
        self.title, self.help, self.boxes, self.anchors = title, help, boxes, anchors
        sides = [max(side, 0.5) for point in (*boxes, *anchors) for side in point[:2]]
        self._low = math.floor(math.log2(min(sides)))
        self._high = max(math.ceil(math.log2(max(sides))), self._low + 2)

    @property
    def ticks(self) -> list[float]:
        step = 1 + (self._high - self._low) // 8
        return [2.0**power for power in range(self._low, self._high + 1, step)]

    def along(self, pixels: float) -> float:
        """Return the position of `pixels` on an axis, from 0 to 1."""
        return max(math.log2(max(pixels, 0.5)) - self._low, 0) / (self._high - self._low)
