"""A model's input size and anchors, as a function of the settings that shape them.

A trainer's package has a module `anchors` with `MODELS`, the names that `--model` accepts for it,
and `detector(trainer, config, model)`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from fastscan._check.config.model import Config
from fastscan._check.trainers.contract import Trainer
from fastscan._check.trainers.registry import TRAINERS
from fastscan._formats.setting import Setting
from fastscan._scan.geometry import Edge, Geometry, Grid, Pair, Resize

if TYPE_CHECKING:
    from fastscan._formats.yaml_tree import Node

Values = Mapping[str, Any]
"""Values for some of a detector's settings, under its own short names for them."""

MOST_SHAPES = 1000
ENLARGEMENTS = (1.5, 2, 3, 4)
_LONGEST_SIDE = 2**20
_SCALE_FACTORS = (0.75, 0.625, 0.5, 0.375, 0.25, 0.1875, 0.125, 1.25, 1.5, 2)


class Unknown(Exception):
    """Raised with a clause that says why the model's geometry is unknown."""


class Detector:
    edge: Edge = "kept"
    threshold = 0.5
    cell: int | None = None
    """The side of a cell, for a model that has cells in place of anchors."""
    unknown_anchors = ""
    """Why the anchors are unknown although the resizing is known, or ""."""
    has_file = True
    size_step = 128
    """A larger input is a multiple of this, which every level of a pyramid divides."""

    def __init__(self, **settings: Setting[Any]) -> None:
        self.settings = settings

    def resize(self, values: Values) -> Resize:
        raise NotImplementedError

    def grids(self, values: Values) -> list[Grid]:
        return []

    def other_scales(self) -> Iterable[Values]:
        """Return other anchor sizes to try."""
        return scaled(self, "scale")

    def finer(self) -> Values:
        """Return the settings that add a level with half the stride, if the model supports it."""
        return {}

    def enlarged(self, factor: float) -> Values:
        """Return the settings that make the input `factor` times as wide, if there are any."""
        return {}

    def in_a_flag(self, value: object) -> str:
        return str(value).replace(" ", "")

    def larger(self, side: int, factor: float) -> int:
        return math.ceil(side * factor / self.size_step) * self.size_step

    def geometry(self, changes: Values | None = None) -> Geometry:
        values = {name: setting.value for name, setting in self.settings.items()} | dict(
            changes or {}
        )
        return Geometry(
            resize=self.resize(values),
            grids=[] if self.unknown_anchors else self.grids(values),
            edge=self.edge,
            threshold=self.threshold,
            cell=self.cell,
        )

    @property
    def scanned_geometries(self) -> list[Geometry]:
        """Shared cells cannot be counted in a sample, so larger inputs are tried in the scan."""
        larger = filter(None, map(self.enlarged, ENLARGEMENTS)) if self.cell else ()
        return [self.geometry(), *map(self.geometry, larger)]


def _module_of(trainer: Trainer) -> ModuleType:
    return import_module(f"{trainer.config_module.rpartition('.')[0]}.anchors")


def trainers_by_model() -> dict[str, str]:
    return {
        model: trainer.name for trainer in TRAINERS.values() for model in _module_of(trainer).MODELS
    }


def detector_for(trainer: Trainer, config: Config, model: str | None) -> Detector:
    """Raises `Unknown` if not even the resizing is known."""
    if not config.readable:
        raise Unknown("the config cannot be read")
    detector: Detector = _module_of(trainer).detector(trainer, config, model)
    detector.has_file = config.path is not None
    try:
        shapes = [shape for grid in detector.geometry()["grids"] for shape in grid["shapes"]]
        if not (detector.unknown_anchors or detector.cell or 0 < len(shapes) <= MOST_SHAPES):
            raise Unknown(f"the model has no anchors, or more than {MOST_SHAPES:,} anchor shapes")
        if not all(0 < side < _LONGEST_SIDE for shape in shapes for side in shape):
            raise Unknown("an anchor has a size of zero, or an impossible size")
    except Unknown as unknown:
        detector.unknown_anchors = str(unknown)
    return detector


def scaled(detector: Detector, name: str) -> list[Values]:
    """Return the setting (a number or a list) multiplied by each scale factor."""
    value = detector.settings[name].value

    def times(factor: float) -> object:
        products = [float(f"{element * factor:.3g}") for element in as_list(value)]
        return products if isinstance(value, list) else products[0]

    return [{name: times(factor)} for factor in _SCALE_FACTORS]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def positive(setting: Setting[Any], kind: Literal["whole", "number", "numbers"]) -> Setting[Any]:
    """Return the setting if it is positive and of this kind. Otherwise raise `Unknown`."""
    types = (int,) if kind == "whole" else (int, float)
    numbers = as_list(setting.value) if kind == "numbers" else [setting.value]
    if not all(type(number) in types and 0 < number < _LONGEST_SIDE for number in numbers):
        raise Unknown(f"{setting.name} ({setting.where}) does not have a valid value")
    return setting


def overridden(config: Config, name: str, default: Any) -> Setting[Any]:
    """A dotted setting of a YAML config, with lists as plain lists."""
    setting = Setting(default, name)
    for section in config.overrides:
        first, *keys = name.split(".")
        node = section.nodes.get(first)
        for key in keys:
            node = node.value.get(key) if node and isinstance(node.value, dict) else None
        if node:
            setting = setting.given(_plain(node, depth=2), section.problems.path, node.line)
    return setting


def _plain(node: Node, depth: int) -> Any:
    if depth and isinstance(node.value, list | tuple):
        return [_plain(element, depth - 1) for element in node.value[: MOST_SHAPES + 1]]
    return node.value


def levels(values: Values) -> range:
    if not 0 < values["min_level"] <= values["max_level"] < 20:
        raise Unknown("min_level and max_level do not form a valid range of levels")
    return range(values["min_level"], values["max_level"] + 1)


def shape(size: float, ratio: float) -> Pair:
    return size * math.sqrt(ratio), size / math.sqrt(ratio)


def octave(size: float, steps: int, factors: Sequence[Pair]) -> list[Pair]:
    """Return the anchor shapes from `size` up to twice `size`, in every aspect ratio."""
    if steps * len(factors) > MOST_SHAPES:
        raise Unknown(f"the model has more than {MOST_SHAPES:,} anchor shapes")
    sizes = (size * 2 ** (step / steps) for step in range(steps))
    return [(side * x, side * y) for side in sizes for x, y in factors]


def spread_grid(level: int, unit: Literal["pixel", "stride"], shapes: list[Pair]) -> Grid:
    """A level whose cells are spread evenly over the input."""
    return Grid(
        step=2**level, multiple=1, stride=None, offset="half-stride", unit=unit, shapes=shapes
    )
