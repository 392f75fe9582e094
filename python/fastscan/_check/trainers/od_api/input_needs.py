"""A model's requirements on its input shape: an anchor must fit, and FPN levels must match."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from fastscan._check.trainers.od_api.crashes.extractors import shortest_side
from fastscan._check.trainers.od_api.resizers import Size, float32, rounded_up
from fastscan._results.frozen import Frozen

if TYPE_CHECKING:
    from fastscan._formats.proto.merge import Block, Entry

_SSD_PYRAMID = re.compile(r"ssd_(?:(mobilenet_v[12])|resnet(?:50|101|152)_v1)_fpn(?:_keras)?")
_CENTER_NET_PYRAMID = re.compile(r"resnet_v1_(?:18|34|50|101)_fpn|mobilenet_v2_fpn(?:_sep_conv)?")
# Every backbone ends here. Coarser levels are made from it, and are added to nothing.
_TOP_LEVEL = 5
_LEVELS = range(31)


class Row(Frozen):
    """Anchors of one size, along one axis."""

    side: float
    stride: int
    offset: float
    cell: int
    """The pixels for each anchor. It is the extractor's stride, which may not be the anchors'."""

    @property
    def room(self) -> float:
        """The shortest image side that fully contains one of these anchors."""
        first = max(0, math.ceil((self.side / 2 - self.offset) / self.stride))
        end = float32(self.offset + first * self.stride + self.side / 2)
        return max(math.ceil(end), first * self.cell + 1)


def anchor_rooms(model: Block) -> list[Size] | None:
    """Return the smallest image that contains each Faster R-CNN anchor shape, or None."""
    generator = model.child("first_stage_anchor_generator").chosen()
    if generator is None or generator.value.in_doubt:
        return None
    cell = model.child("feature_extractor").get("first_stage_features_stride", 16)
    rows = []
    if generator.name == "grid_anchor_generator":
        rows = _grid_rows(generator.value, cell)
    elif generator.name == "multiscale_anchor_generator":
        rows = _multiscale_rows(generator.value)
    if not rows or not all(
        0 < need.side < 2**31 and need.stride > 0 for pair in rows for need in pair
    ):
        return None
    return sorted({(int(across.room), int(down.room)) for across, down in rows}, key=math.prod)


def _ratio_roots(fields: Block) -> list[float]:
    ratios = [float32(entry.value) for entry in fields.every("aspect_ratios")]
    return (
        [float32(math.sqrt(ratio)) for ratio in ratios]
        if all(ratio > 0 for ratio in ratios)
        else []
    )


def _grid_rows(fields: Block, cell: int) -> list[tuple[Row, Row]]:
    def row(axis: str, factor: float) -> Row:
        return Row(
            side=float32(float32(factor) * fields.get(axis, 256)),
            stride=fields.get(f"{axis}_stride", 16),
            offset=fields.get(f"{axis}_offset", 0),
            cell=cell,
        )

    return [
        (row("width", float32(scale.value) * root), row("height", float32(scale.value) / root))
        for scale in fields.every("scales")
        for root in _ratio_roots(fields)
    ]


def _multiscale_rows(fields: Block) -> list[tuple[Row, Row]]:
    """Only the smallest scale of each level, since the others have the same centres."""
    levels = fields.get("min_level", 3), fields.get("max_level", 7)
    if not all(level in _LEVELS for level in levels):
        return []

    def row(stride: int, factor: float) -> Row:
        side = float32(float32(factor) * float32(fields.get("anchor_scale", 4) * stride))
        return Row(side=side, stride=stride, offset=stride / 2, cell=0)

    return [
        (row(2**level, root), row(2**level, 1 / root))
        for level in range(levels[0], levels[1] + 1)
        for root in _ratio_roots(fields)
    ]


class Pyramid(Frozen):
    """A feature pyramid, which doubles each level and adds it to the one below."""

    extractor: Entry
    """The field that names it."""
    levels: range
    """The levels to which the upsampled level above is added."""
    pad_to_multiple: int = 1
    shortest: int = 1
    """The extractor refuses a shorter side."""
    known: bool = True
    """If False, sizes that fit `levels` are safe, and other sizes may or may not work."""

    @property
    def multiple(self) -> int:
        """The pyramid accepts every width and height that is a multiple of this."""
        return 1 << self.levels.stop if self.levels else 1

    @property
    def too_small_error(self) -> str:
        if self.extractor.value.startswith("faster_rcnn"):
            return f"image size must at least be {self.shortest} in both height and width"
        return f"image size must be >= {self.shortest} in both height and width"

    @property
    def takes_any_size(self) -> bool:
        return self.pad_to_multiple % self.multiple == 0

    def clash(self, shape: Size) -> tuple[int, int] | None:
        """The first two lengths that the trainer fails to add."""
        for level in reversed(self.levels):
            for side in reversed(shape):
                cells = -(-rounded_up(side, self.pad_to_multiple) // 2**level)
                # A single cell is broadcast.
                if cells % 2 and cells > 1:
                    return cells + 1, cells
        return None


def pyramid_of(model: Entry) -> Pyramid | None:
    """Return the model's pyramid. It has no levels if the extractor only has a minimum size."""
    fields = model.value.child("feature_extractor")
    name = fields.last("type")
    if name is None:
        return None
    shortest = shortest_side(name.value)
    # The pyramids of Faster R-CNN always pad.
    if "fpn" not in name.value or model.name == "faster_rcnn":
        return Pyramid(extractor=name, levels=range(0), shortest=shortest) if shortest > 1 else None
    if model.name == "center_net" and _CENTER_NET_PYRAMID.fullmatch(name.value):
        return Pyramid(extractor=name, levels=range(2, _TOP_LEVEL))
    padding = max(fields.get("pad_to_multiple", 1), 1)
    if model.name == "ssd" and (family := _SSD_PYRAMID.fullmatch(name.value)):
        fpn, is_mobilenet = fields.child("fpn"), bool(family[1])
        top = min(fpn.get("max_level", 7), _TOP_LEVEL)
        crops_each_level = is_mobilenet and fields.get("use_explicit_padding")
        return Pyramid(
            extractor=name,
            levels=range(0) if crops_each_level else range(max(fpn.get("min_level", 3), 0), top),
            pad_to_multiple=padding,
            shortest=shortest,
        )
    top = min(fields.child("bifpn").get("max_level", 7), _LEVELS[-1])
    return Pyramid(
        extractor=name, levels=range(top), pad_to_multiple=padding, shortest=shortest, known=False
    )
