"""Finds a place for a label at which it covers no other label and no neighbouring box."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The left, top, right and bottom pixel, all inclusive.
Rectangle = tuple[int, int, int, int]

# A label inside its box may hide at most this much of that box, and of an overlapping box.
_MOST_OF_ITS_BOX = 0.5
_MOST_OF_ANOTHER = 0.1


class LabelRoom:
    def __init__(self, size: tuple[int, int], boxes: Sequence[Rectangle]) -> None:
        self._size = size
        self._boxes = np.array(boxes, np.int64).reshape(-1, 4)
        self._labels = np.empty((0, 4), np.int64)

    def take(self, box: Rectangle, width: int, height: int) -> Rectangle | None:
        """Reserve and return a free place above, below, inside or next to the box, if any."""
        if width > self._size[0] or 5 * height > self._size[1]:
            return None
        left, top, right, bottom = box
        reach = (left - width, top - height, right + width, bottom + height)
        near = self._boxes[_overlaps(self._boxes, reach) > 0]
        areas, shared = _overlaps(near, (0, 0, *self._size)), _overlaps(near, box)
        area = (right - left + 1) * (bottom - top + 1)
        # A box that surrounds this one leaves no free place, and a label hides little of it.
        surrounds = (shared == area) & (width * height <= _MOST_OF_ANOTHER * areas)
        is_other = (near != box).any(axis=1)

        starts = [max(min(x, self._size[0] - width), 0) for x in (left, right - width + 1)]
        corners = [(x, y) for y in (top - height, bottom + 1) for x in starts]
        if width * height <= _MOST_OF_ITS_BOX * area:
            corners += [(x, y) for y in (top, bottom - height + 1) for x in starts]
        corners += [(right + 1, top), (left - width, top)]
        for x, y in corners:
            place = (x, y, x + width - 1, y + height - 1)
            if min(x, y) < 0 or place[2] >= self._size[0] or place[3] >= self._size[1]:
                continue
            is_inside = left <= x and top <= y and place[2] <= right and place[3] <= bottom
            allowed = _MOST_OF_ANOTHER * areas if is_inside else np.where(surrounds, areas, 0)
            covers_a_box = ((_overlaps(near, place) > allowed) & is_other).any()
            if not covers_a_box and not _overlaps(self._labels, place).any():
                self._labels = np.vstack([self._labels, place])
                return place
        return None


def _overlaps(rectangles: NDArray[np.int64], other: Rectangle) -> NDArray[np.int64]:
    """Return the number of pixels that each rectangle has in common with `other`."""
    sides = np.minimum(rectangles[:, 2:], other[2:]) - np.maximum(rectangles[:, :2], other[:2]) + 1
    return np.asarray(np.maximum(sides, 0).prod(axis=1))
