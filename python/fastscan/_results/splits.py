"""The splits of a dataset, side by side in `stats`."""

from __future__ import annotations

from fastscan._results.frozen import Frozen
from fastscan._results.schema import Feature


class SplitClass(Frozen):
    """A class in one split, with its numbers of boxes and images."""

    id: int | None
    text: str | None
    name: str | None
    boxes: int
    images: int
    share: float
    """Its proportion of the split's boxes, from 0 to 1, or of the images for an image class."""


class SplitStats(Frozen):
    """The statistics of one split."""

    name: str
    role: str
    """`train` or `eval`."""
    files: int
    records: int
    boxes: int
    classes: tuple[SplitClass, ...]
    coco_sizes: dict[str, int]
    """The number of boxes that are `small`, `medium`, `large` and `unmeasured`."""
    image_size: tuple[int, int] | None
    """The most common width and height, or None."""
    features: tuple[Feature, ...] = ()
    feature_lists: tuple[Feature, ...] = ()
