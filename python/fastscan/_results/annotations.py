"""The annotations that the core extracts from one record, using its layout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastscan._results.frozen import Frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Dimensions = tuple[int, int]


class Annotations(Frozen):
    """The image, boxes, classes, masks and keypoints of one record."""

    image: bytes | None
    size: Dimensions | None
    """The size in the image's header, or else the size stored in the record."""
    count: int
    """The number of boxes in the record, including incomplete boxes."""
    corners: NDArray[np.float32]
    """A row of xmin, ymin, xmax and ymax for each box that has all four, in the stored unit."""
    in_pixels: bool
    wrongly_in_pixels: bool
    """Whether the boxes are in pixels, although the layout expects normalised coordinates."""
    classes: list[tuple[int | None, bytes | None]]
    masks: list[bytes] | NDArray[np.float32] | None
    """Encoded masks, or floats of shape (masks, rows, columns), or None if no shape fits."""
    keypoints: NDArray[np.float32]
    """A row of x and y for each keypoint. One that is not labelled has NaN."""
    segmentation: bytes | None = None
    """An encoded image with a class id in each pixel, or a segment's id as its colour."""
    segment_ids: tuple[int, ...] = ()
    """In a panoptic set, the segment of each box."""
