"""The shape that an `image_resizer` gives an image. Sizes are (width, height)."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING

from fastscan._results.frozen import Frozen

if TYPE_CHECKING:
    from fastscan._formats.proto.merge import Block

Size = tuple[int, int]
FIXED, KEEP = "fixed_shape_resizer", "keep_aspect_ratio_resizer"
KNOWN_RESIZERS = (FIXED, KEEP, "identity_resizer")


def float32(number: float) -> float:
    """The trainer computes sizes in this precision, which decides the last pixel."""
    return array("f", [number])[0]


def rounded_up(side: int, multiple: int) -> int:
    return -(-side // multiple) * multiple


class ImageResizer(Frozen):
    kind: str
    """The name of its block, one of `KNOWN_RESIZERS`."""
    line: int
    fields: Block

    @property
    def bounds(self) -> tuple[int, int]:
        """The largest short side and long side that `keep_aspect_ratio_resizer` produces."""
        return self.fields.get("min_dimension", 600), self.fields.get("max_dimension", 1024)

    @property
    def pads(self) -> bool:
        return bool(self.fields.get("pad_to_max_dimension"))

    @property
    def constant_shape(self) -> Size | None:
        """The output size, if it is the same for every image."""
        if self.kind == FIXED:
            return self.fields.get("width", 300), self.fields.get("height", 300)
        return (self.bounds[1],) * 2 if self.pads else None

    @property
    def is_valid(self) -> bool:
        """Whether the trainer can build and run it."""
        short, long = self.bounds
        return 0 < short <= long and all(side > 0 for side in self.constant_shape or ())

    def content(self, size: Size) -> Size:
        """The size of the picture itself, without padding."""
        if self.kind != KEEP:
            return self.constant_shape or size
        short, long = self.bounds
        scale = float32(min(short / min(size), long / max(size)))
        return round(float32(scale * size[0])), round(float32(scale * size[1]))

    def shape(self, size: Size) -> Size:
        """The size that the model is given."""
        return self.constant_shape or self.content(size)
