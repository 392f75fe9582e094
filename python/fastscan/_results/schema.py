"""What `schema` returns."""

from __future__ import annotations

from fastscan._results.files import Count
from fastscan._results.frozen import Frozen
from fastscan._words import counted


class Range(Frozen):
    """The smallest and the largest of some values."""

    min: float
    max: float


class Bin(Frozen):
    """A histogram bin: the `count` of numbers from `start` up to, but not including, `end`."""

    start: float
    end: float
    count: int


class ValueCount(Frozen):
    """A value, and how often it occurs."""

    value: int | str
    """The value. Long text is truncated, and binary data is replaced by a description."""
    count: int


class SizeCount(Frozen):
    """A width and height in pixels, and the number of images with that size."""

    width: int
    height: int
    count: int


class TensorCount(Frozen):
    """A type and shape, and the number of serialized tensors that have them."""

    dtype: str
    shape: tuple[int, ...]
    count: int


class Feature(Frozen):
    """The statistics of one key. For a feature list, `types` and `length` describe its steps."""

    key: str
    records: int
    """The number of records that have the key."""
    types: dict[str, int]
    """How many lists there are of `bytes`, `float`, `int64`, `none` (no list) and `malformed`."""
    length: Range
    """The range of the number of values in one list."""
    steps: Range | None
    """The range of the number of steps in a feature list, or None for a plain feature."""
    values: Range | None
    """The range of the finite numbers, or None."""
    non_finite: int
    """The number of values that are NaN or infinite."""
    value_bytes: Range | None
    """The range of the lengths of the byte strings, or None."""
    sample: tuple[int | float | str, ...]
    """The first few values."""
    records_with_values: int = 0
    """The number of records in which the key has at least one value."""
    count: int = 0
    """The number of values in all records."""
    mean_length: float = 0.0
    """The mean number of values in one list."""
    mean: float | None = None
    """The mean of the finite numbers, or None."""
    std: float | None = None
    """The population standard deviation of the finite numbers, or None."""
    zeros: int = 0
    nans: int = 0
    histogram: tuple[Bin, ...] = ()
    """A histogram of the finite numbers, with bins of equal width in ascending order."""
    distinct: int | None = None
    """How many different integers and byte strings there are. Floats are not counted."""
    distinct_is_estimate: bool = False
    top: tuple[ValueCount, ...] = ()
    """The most common values, sorted by count. It is empty if `distinct` is an estimate."""
    contents: dict[str, int] = {}  # noqa: RUF012
    """How many byte strings are `text`, `wav`, `tensor`, `empty`, `other`, or an image format."""
    image_sizes: tuple[SizeCount, ...] = ()
    """The most common image sizes. It is empty if there are too many sizes to count."""
    image_widths: Range | None = None
    image_heights: Range | None = None
    tensors: tuple[TensorCount, ...] = ()
    """The most common types and shapes of the serialized tensors."""


class Schema(Count):
    """The result of `schema`: every key in the records, with its type and statistics."""

    features: tuple[Feature, ...]
    feature_lists: tuple[Feature, ...]
    sequence_records: int
    """The number of records that are a `SequenceExample`."""
    unparsable_records: int
    """The number of records that TensorFlow cannot parse as an `Example`."""
    limits_reached: tuple[str, ...]
    """`("keys",)` if some keys are not listed, and otherwise empty."""
    code: str
    """Python code that defines `feature_spec`, or `context_spec` and `sequence_spec`."""

    def _headline(self) -> list[str]:
        return [*super()._headline(), counted(len(self.features + self.feature_lists), "key")]
