"""EfficientDet's resizing and anchors, for each --model_name."""

from __future__ import annotations

from typing import NamedTuple

from fastscan._check.config.model import Config
from fastscan._check.trainers.contract import Trainer
from fastscan._check.trainers.detector import (
    Detector,
    Unknown,
    Values,
    as_list,
    levels,
    octave,
    overridden,
    positive,
    shape,
    spread_grid,
)
from fastscan._formats.setting import Setting
from fastscan._scan.geometry import Grid, Pair, Resize, Size


class _Model(NamedTuple):
    size: int
    anchor_scale: float = 4.0
    max_level: int = 7


MODELS = {
    "efficientdet-d0": _Model(512),
    "efficientdet-d1": _Model(640),
    "efficientdet-d2": _Model(768),
    "efficientdet-d3": _Model(896),
    "efficientdet-d4": _Model(1024),
    "efficientdet-d5": _Model(1280),
    "efficientdet-d6": _Model(1280),
    "efficientdet-d7": _Model(1536, anchor_scale=5.0),
    "efficientdet-d7x": _Model(1536, max_level=8),
    "efficientdet-lite0": _Model(320, anchor_scale=3.0),
    "efficientdet-lite1": _Model(384, anchor_scale=3.0),
    "efficientdet-lite2": _Model(448, anchor_scale=3.0),
    "efficientdet-lite3": _Model(512),
    "efficientdet-lite3x": _Model(640, anchor_scale=3.0),
    "efficientdet-lite4": _Model(640),
}
_NEEDS_MODEL = "the model is not known; add --model, such as --model efficientdet-d0"


class _EfficientDet(Detector):
    def resize(self, values: Values) -> Resize:
        width, height = size = _size(values["size"])
        return Resize(
            scale={"fit-rounding-down": size},
            padded=size,
            multiple=1,
            ignores_padding=False,
            clip_to=(width - 1, height - 1),
        )

    def grids(self, values: Values) -> list[Grid]:
        for name in ("min_level", "max_level", "steps"):
            positive(self.settings[name], "whole")
        positive(self.settings["scale"], "numbers")
        used, scales = levels(values), values["scale"]
        scales = scales if isinstance(scales, list) else [scales] * len(used)
        if len(scales) != len(used):
            raise Unknown("anchor_scale does not list one scale for each level")
        factors = [self._factors(ratio) for ratio in as_list(values["ratios"])]
        return [
            spread_grid(level, "stride", octave(scale, values["steps"], factors))
            for level, scale in zip(used, scales, strict=True)
        ]

    def _factors(self, ratio: float | list[float]) -> Pair:
        is_pair = isinstance(ratio, list) and len(ratio) == 2
        positive(self.settings["ratios"]._replace(value=ratio), "numbers" if is_pair else "number")
        return (ratio[0], ratio[1]) if isinstance(ratio, list) else shape(1, ratio)

    def in_a_flag(self, value: object) -> str:
        return "*".join(map(str, as_list(value)))

    def finer(self) -> Values:
        one_scale = not isinstance(self.settings["scale"].value, list)
        return {"min_level": 2} if one_scale and self.settings["min_level"].value == 3 else {}

    def enlarged(self, factor: float) -> Values:
        width, height = (self.larger(side, factor) for side in _size(self.settings["size"].value))
        return {"size": _written(width, height)}


def _written(width: int, height: int) -> int | str:
    return width if width == height else f"{width}x{height}"


def _size(written: int | str) -> Size:
    width, _, height = str(written).partition("x")
    return int(width), int(height or width)


def detector(_: Trainer, config: Config, model: str | None) -> Detector:
    named = MODELS[model or "efficientdet-d1"]
    size: Setting[int | str] = Setting(named.size, "image_size")
    if (given := config.image_size) and not given.is_default:
        positive(given._replace(value=list(given.value)), "numbers")
        size = size.given(_written(*reversed(given.value)), given.path or "", given.line)
    elif not model:
        raise Unknown(_NEEDS_MODEL)
    found = _EfficientDet(
        size=size,
        scale=overridden(config, "anchor_scale", named.anchor_scale),
        steps=overridden(config, "num_scales", 3),
        ratios=overridden(config, "aspect_ratios", [1.0, 2.0, 0.5]),
        min_level=overridden(config, "min_level", 3),
        max_level=overridden(config, "max_level", named.max_level),
    )
    if not model and found.settings["scale"].is_default:
        found.unknown_anchors = _NEEDS_MODEL
    return found
