"""A model's resizing and anchors as the core takes them, and what it measures against them.

Pairs are always x, then y. `rust/core/src/anchors` says what each field means.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Literal, TypedDict

from fastscan._results.frozen import Frozen
from fastscan._scan.summary import Summary
from fastscan._scan.tally import Tally

Pair = tuple[float, float]
Size = tuple[int, int]
Scale = Literal["keep"] | dict[Literal["stretch", "fit", "fit-rounding-down", "range"], Size]
Offset = Literal["half-stride", "half-stride-if-even"] | dict[Literal["pixels"], Pair]
Edge = Literal["kept", "pruned", "clipped"]


class Resize(TypedDict):
    scale: Scale
    padded: Size | None
    multiple: int
    ignores_padding: bool
    clip_to: Pair | None


class Grid(TypedDict):
    step: int
    multiple: int
    stride: Pair | None
    offset: Offset
    unit: Literal["pixel", "short-side", "stride"]
    shapes: list[Pair]


class Geometry(TypedDict):
    resize: Resize
    grids: list[Grid]
    edge: Edge
    threshold: float
    cell: int | None


class Coverage(Frozen):
    """Exact counts of the valid boxes, in images whose size is known."""

    boxes: int
    images: int
    matched: int
    poor: Tally
    tiny: Tally


class Trial(Frozen):
    """How well a geometry's anchors cover a sample of the boxes."""

    boxes: int
    covered: int
    """Those with an anchor of IoU 0.5 or more."""
    poor: int
    tiny: int


class Plot(Frozen):
    boxes: list[tuple[float, float, float]]
    """Width, height and best IoU."""
    anchors: list[Pair]


def coverages(summary: Summary) -> list[Coverage]:
    """Return the coverage of each geometry that the scan was given."""
    return [
        Coverage(
            boxes=raw["boxes"],
            images=raw["images"],
            matched=raw["matched"],
            poor=summary.tally(raw["poor"]),
            tiny=summary.tally(raw["tiny"]),
        )
        for raw in summary.coverage
    ]


def trials(summary: Summary, geometries: Sequence[Geometry]) -> list[Trial]:
    return [Trial(**raw) for raw in json.loads(summary.outcome.trials(json.dumps(geometries)))]


def plot(summary: Summary, geometry: Geometry, most: int) -> Plot:
    """The anchors are those of the commonest size of image."""
    width, height = summary.commonest_image_size or (1, 1)
    return Plot(**json.loads(summary.outcome.plot(json.dumps(geometry), (width, height), most)))
