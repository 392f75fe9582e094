"""What `stats` returns."""

from __future__ import annotations

from fastscan._results.files import Count, Location
from fastscan._results.frozen import Frozen
from fastscan._results.schema import Feature, Range
from fastscan._results.splits import SplitStats
from fastscan._words import counted


class Bin(Frozen):
    """A histogram bin: the `count` of values from `low` up to, but not including, `high`.

    `high` is None if the last bin has no upper bound.
    """

    low: float
    high: float | None
    count: int


class Size(Frozen):
    """A width and height in pixels, and the number of images or masks with that size."""

    width: int
    height: int
    count: int


class LargeRecord(Location):
    """One of the largest records, with the size of its data in bytes."""

    bytes: int


class CrowdedImage(Location):
    """One of the images with the most boxes, with its number of boxes."""

    boxes: int


class RecordSizes(Frozen):
    """The sizes of the records' data, in bytes."""

    min: int
    max: int
    mean: float
    histogram: tuple[Bin, ...]
    largest: tuple[LargeRecord, ...]
    """The ten largest records."""


class Images(Frozen):
    """The number, formats and sizes of the images."""

    total: int
    """The number of records with a known layout."""
    bytes: int
    """The total size of the encoded images."""
    formats: dict[str, int]
    """The number of images in each format, according to the image headers."""
    sizes: tuple[Size, ...]
    """The number of images of each size, according to the image headers."""


class PerImage(Frozen):
    """Statistics of the number of boxes per image."""

    min: int
    max: int
    mean: float
    percentiles: dict[int, int]
    """The percentiles 25, 50, 75, 90, 95 and 99."""
    counts: dict[int, int]
    """The number of images for each number of boxes."""


class Boxes(Frozen):
    """The number, sizes, shapes and positions of the boxes."""

    total: int
    per_image: PerImage
    images_without_boxes: int
    most_crowded: tuple[CrowdedImage, ...]
    """The ten images with the most boxes."""
    coco_sizes: dict[str, int]
    """The number of boxes that are `small`, `medium` and `large` by COCO's definition.

    Boxes whose size is unknown or invalid are `unmeasured`.
    """
    size_histogram: tuple[Bin, ...]
    """A histogram of the square root of each box's area, in pixels."""
    aspect_histogram: tuple[Bin, ...]
    """A histogram of each box's width divided by its height."""
    centres: tuple[tuple[int, ...], ...]
    """The number of box centres in each cell of a 10x10 grid, in rows from the top."""


class ImageClass(Frozen):
    """A class, and the number of images that have it."""

    id: int | None
    """The class id in the records, or None."""
    text: str | None
    """The class text in the records, or None."""
    name: str | None
    """The label map's name for the id, or None."""
    images: int


class BoxClass(ImageClass):
    """A class of boxes, with its numbers of images, boxes, masks and mask pixels."""

    boxes: int
    masks: int
    foreground_pixels: int


class UnusedClass(Frozen):
    """A class that is in the label map, but not in any record."""

    id: int
    name: str


class Masks(Frozen):
    """Statistics of the instance masks."""

    total: int
    encodings: dict[str, int]
    """The number of masks stored as encoded images (`png`) and as floats (`float`)."""
    foreground_pixels: int
    empty: int
    """The number of masks without any foreground pixels."""
    unmeasured: int
    """The number of masks that could not be decoded or were too large."""
    shapeless_records: int
    """The number of records whose float masks do not match any known size."""
    stored_bytes: int
    """The size of the masks in the records."""
    decoded_bytes: int
    """The size of the masks as float32, which is how trainers keep them in memory."""
    sizes: tuple[Size, ...]
    area_histogram: tuple[Bin, ...]
    """A histogram of the number of foreground pixels in each mask."""


class PixelClass(Frozen):
    """A class in the segmentation masks, with its numbers of pixels and images."""

    id: int
    name: str | None
    pixels: int
    images: int


class Segmentation(Frozen):
    """Statistics of the semantic or panoptic masks, of which each image has one."""

    total: int
    unmeasured: int
    """The number of masks that could not be read."""
    pixels: int
    """The number of pixels in all measured masks. Some panoptic pixels may have no class."""
    sizes: tuple[Size, ...]
    classes: tuple[PixelClass, ...]


class Keypoints(Frozen):
    """The number of keypoints, and of images that have any."""

    total: int
    labelled: int
    """The number of keypoints that are not flagged as absent, NaN, or at (0, 0) or below."""
    images: int


class DeclaredShape(Frozen):
    """The type and shape of a key after TFDS decodes it, according to `features.json`."""

    dtype: str
    shape: tuple[int | None, ...]
    """The size of each dimension. A dimension whose size can vary is None."""
    _first_dimension: Range | None
    """Its range in the records, if no other dimension changes the number of values."""


class Stats(Count):
    """The result of `stats`: statistics of the records, images, boxes, classes and masks."""

    layout: str | None
    """The name of the layout that most records have, or None."""
    record_sizes: RecordSizes
    images: Images
    boxes: Boxes
    classes: tuple[BoxClass, ...]
    """The classes of the boxes, the largest first."""
    unused_classes: tuple[UnusedClass, ...]
    """The classes that are in the label map, but not in any record."""
    image_classes: tuple[ImageClass, ...]
    """The classes that label a whole image."""
    masks: Masks
    splits: tuple[SplitStats, ...] = ()
    """The statistics of each split. It is empty in a `Comparison`, which has its own `splits`."""
    segmentation: Segmentation
    keypoints: Keypoints
    features: tuple[Feature, ...] = ()
    """The statistics of each key, for records that have no known image layout."""
    feature_lists: tuple[Feature, ...] = ()
    """The same as `features`, for the feature lists of `SequenceExample` records."""
    declared_shapes: dict[str, DeclaredShape]
    """The type and shape of each key that a `features.json` next to the records describes."""
    other_records: dict[str, int]
    """The number of records that are not images, for each kind of record."""
    other_keys: dict[str, int]
    """For each key, how many of the records without box keys have it."""
    parser_differences: int
    """The number of records that TensorFlow's two parsers read differently."""
    limits_reached: tuple[str, ...]
    """The names of the tables that are incomplete, because they had too many rows."""

    @property
    def _has_task(self) -> bool:
        return bool(self.boxes.total or self.image_classes or self.segmentation.total)

    @property
    def _is_general(self) -> bool:
        """Whether the records are described key by key, and not as annotated images."""
        return not self._has_task and bool(self.features or self.feature_lists or not self.layout)

    def _headline(self) -> list[str]:
        size, *rest = super()._headline()
        if self._is_general:
            return [size, counted(len(self.features + self.feature_lists), "key"), *rest]
        masks = [counted(self.masks.total, "mask")] if self.masks.total else []
        classes = counted(
            len(self.classes or self.image_classes or self.segmentation.classes), "class"
        )
        return [size, counted(self.boxes.total, "box"), classes, *masks, *rest]
