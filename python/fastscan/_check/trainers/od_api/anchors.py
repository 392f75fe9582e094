"""The resizing and anchors of a pipeline.config's model."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any

from fastscan._check.config.model import Config
from fastscan._check.trainers.contract import Trainer
from fastscan._check.trainers.detector import (
    MOST_SHAPES,
    Detector,
    Unknown,
    Values,
    levels,
    octave,
    positive,
    scaled,
    shape,
)
from fastscan._formats.proto.merge import Block
from fastscan._formats.setting import Setting
from fastscan._scan.geometry import Grid, Offset, Pair, Resize, Scale
from fastscan._words import quoted

MODELS: dict[str, object] = {}

# The extractors whose feature maps halve from a known stride, rounding up.
_SSD_EXTRACTORS = re.compile(
    r"(embedded_)?ssd_(mobilenet_v[12](_keras|_ppn)?|mobilenet_v3_(large|small)|inception_v2"
    r"|mobiledet_(cpu|dsp|edgetpu|gpu))"
)
_PYRAMIDS = re.compile(
    r"ssd_(mobilenet_v[12]|resnet(50|101|152)_v1)_fpn(_keras)?|ssd_efficientnet-b[0-7]_bifpn_keras"
    r"|faster_rcnn_resnet(50|101|152)_fpn_keras"
)
_GRID_EXTRACTORS = re.compile(
    r"faster_rcnn_(inception_v2|(resnet(50|101|152)|inception_resnet_v2)(_keras)?)"
)
_SMALLEST_SCALES = (0.2, 0.15, 0.1, 0.075, 0.05, 0.03, 0.02)
_LARGEST_SCALES = (0.95, 0.7, 0.5, 0.3, 0.2)


class _Fields:
    """A block, whose fields are read as settings."""

    def __init__(self, name: str, block: Block, path: str) -> None:
        self.name, self.block, self.path = name, block, path

    def child(self, name: str) -> _Fields:
        return _Fields(name, self.block.child(name), self.path)

    def chosen(self, name: str) -> _Fields:
        """Return the selected member of a oneof."""
        parent = self.block.child(name)
        if parent.in_doubt:
            raise Unknown(f"a field of the config's {name} cannot be read")
        if (entry := parent.chosen()) is None:
            raise Unknown(f"the config has no {name}")
        return _Fields(entry.name, entry.value, self.path)

    def one(self, name: str, default: Any) -> Setting[Any]:
        setting, entry = Setting(default, f"{self.name}.{name}"), self.block.last(name)
        return setting.given(entry.value, self.path, entry.line) if entry else setting

    def whole(self, name: str, default: int) -> Setting[Any]:
        return positive(self.one(name, default), "whole")

    def number(self, name: str, default: float) -> Setting[Any]:
        return positive(self.one(name, default), "number")

    def values(self, name: str) -> list[Any]:
        return [entry.value for entry in self.block.every(name)]

    def numbers(self, name: str) -> Setting[Any]:
        setting: Setting[Any] = Setting([], f"{self.name}.{name}")
        if entries := self.block.every(name):
            setting = setting.given(self.values(name), self.path, entries[0].line)
        return positive(setting, "numbers")


class _Resized(Detector):
    """The resizing, which every model has. A subclass adds the anchors."""

    def __init__(self, model: _Fields, ignores_padding: bool) -> None:
        super().__init__()
        self.model, self.ignores_padding = model, ignores_padding
        self.extractor = model.child("feature_extractor")
        self.resizer = resizer = model.chosen("image_resizer")
        self.is_padded = bool(resizer.block.get("pad_to_max_dimension"))
        if resizer.name == "fixed_shape_resizer":
            self.sides = {"height": resizer.whole("height", 300)}
            self.sides["width"] = resizer.whole("width", 300)
        elif resizer.name == "keep_aspect_ratio_resizer":
            self.sides = {"short": resizer.whole("min_dimension", 600)}
            self.sides["long"] = resizer.whole("max_dimension", 1024)
        elif resizer.name in ("identity_resizer", "pad_to_multiple_resizer"):
            self.sides = {}
        else:
            raise Unknown(f"fastscan does not know which image sizes {resizer.name} produces")
        self.multiple = resizer.whole("multiple", 1).value
        self.settings |= self.sides

    def resize(self, values: Values) -> Resize:
        scale: Scale = "keep"
        if "width" in values:
            scale = {"stretch": (values["width"], values["height"])}
        elif "long" in values:
            scale = {"range": (values["short"], values["long"])}
        return Resize(
            scale=scale,
            padded=(values["long"], values["long"]) if self.is_padded else None,
            multiple=self.multiple,
            ignores_padding=self.ignores_padding,
            clip_to=None,
        )

    def enlarged(self, factor: float) -> Values:
        return {name: self.larger(side.value, factor) for name, side in self.sides.items()}

    def other_scales(self) -> Iterable[Values]:
        return () if self.cell else super().other_scales()

    def require_extractor(self, known: re.Pattern[str]) -> None:
        if (name := self.extractor.block.get("type")) is None:
            raise Unknown("the config has no feature_extractor type")
        if not known.fullmatch(name) or self.extractor.block.in_doubt:
            raise Unknown(
                "fastscan does not know the feature map sizes of the feature extractor "
                f"{quoted(name)}"
            )

    @property
    def padding(self) -> int:
        return max(int(self.extractor.block.get("pad_to_multiple", 1)), 1)


class _SsdAnchors(_Resized):
    size_step = 32

    def __init__(self, model: _Fields, ignores_padding: bool, fields: _Fields) -> None:
        super().__init__(model, ignores_padding)
        self.require_extractor(_SSD_EXTRACTORS)
        self.fields = fields
        self.ratios = fields.numbers("aspect_ratios").value
        self.layers = fields.whole("num_layers", 6).value
        if not 1 < self.layers <= 12:
            raise Unknown("num_layers is not between 2 and 12")
        self.settings |= {
            "scale": fields.numbers("scales"),
            "smallest": fields.number("min_scale", 0.2),
            "largest": fields.number("max_scale", 0.95),
            "reduced": fields.one("reduce_boxes_in_lowest_layer", True),
        }

    def grids(self, values: Values) -> list[Grid]:
        low, rise = values["smallest"], (values["largest"] - values["smallest"]) / (self.layers - 1)
        scales = [*(values["scale"] or (low + rise * layer for layer in range(self.layers))), 1.0]
        strides, offsets = self._for_each_layer("stride"), self._for_each_layer("offset")
        if len(scales) <= self.layers or not all(min(stride) > 0 for stride in strides if stride):
            raise Unknown("the anchor scales or strides are not valid for this num_layers")
        across, down = (
            self.fields.number(f"base_anchor_{side}", 1.0).value for side in ("width", "height")
        )
        return [
            Grid(
                step=16 << layer,
                multiple=self.padding,
                stride=strides[layer],
                offset={"pixels": offset} if (offset := offsets[layer]) else "half-stride",
                unit="short-side",
                shapes=[
                    (x * across, y * down)
                    for x, y in self._shapes(scales[layer:], values["reduced"] and not layer)
                ],
            )
            for layer in range(self.layers)
        ]

    def _shapes(self, scales: list[float], reduced: bool) -> list[Pair]:
        if reduced:
            return [shape(0.1, 1), shape(scales[0], 2), shape(scales[0], 0.5)]
        shapes = [shape(scales[0], aspect_ratio) for aspect_ratio in self.ratios]
        ratio = self.fields.block.get("interpolated_scale_aspect_ratio", 1.0)
        return [*shapes, shape(math.sqrt(scales[0] * scales[1]), ratio)] if ratio > 0 else shapes

    def _for_each_layer(self, name: str) -> list[Pair | None]:
        across, down = (self.fields.values(f"{axis}_{name}") for axis in ("width", "height"))
        if not (across and down):
            return [None] * self.layers
        if not len(across) == len(down) == self.layers:
            raise Unknown(f"the number of anchor {name}s does not match num_layers")
        return list(zip(across, down, strict=True))

    def other_scales(self) -> Iterable[Values]:
        ranges: list[Values] = [
            {"smallest": low, "largest": high}
            for high in _LARGEST_SCALES
            for low in _SMALLEST_SCALES
            if low < high
        ]
        scales = scaled(self, "scale") if self.settings["scale"].value else ranges
        return [*scales, *({**scale, "reduced": False} for scale in scales)]


class _MultiscaleAnchors(_Resized):
    def __init__(self, model: _Fields, ignores_padding: bool, fields: _Fields) -> None:
        super().__init__(model, ignores_padding)
        self.require_extractor(_PYRAMIDS)
        self.factors = [shape(1, ratio) for ratio in fields.numbers("aspect_ratios").value]
        self.steps = fields.whole("scales_per_octave", 2).value
        self.settings |= {
            "scale": fields.number("anchor_scale", 4.0),
            "min_level": fields.whole("min_level", 3),
            "max_level": fields.whole("max_level", 7),
            "pyramid_level": self.extractor.child("fpn").one("min_level", 3),
        }

    def grids(self, values: Values) -> list[Grid]:
        # The generator can test a side only if the graph knows it.
        is_static = self.model.name == "ssd" and (self.is_padded or "width" in values)
        offset: Offset = "half-stride-if-even" if is_static else "half-stride"
        return [
            Grid(
                step=2**level,
                multiple=self.padding if self.model.name == "ssd" else 32,
                stride=(2**level, 2**level),
                offset=offset,
                unit="pixel",
                shapes=octave(values["scale"] * 2**level, self.steps, self.factors),
            )
            for level in levels(values)
        ]

    def finer(self) -> Values:
        is_plain = self.model.name == "ssd" and "_fpn" in self.extractor.block.get("type")
        adds_up = "width" in self.sides and all(
            side.value % 32 == 0 for side in self.sides.values()
        )
        is_usual = self.settings["min_level"].value == self.settings["pyramid_level"].value == 3
        return {"min_level": 2, "pyramid_level": 2} if is_plain and adds_up and is_usual else {}


class _GridAnchors(_Resized):
    size_step = 4

    def __init__(self, model: _Fields, ignores_padding: bool, fields: _Fields) -> None:
        super().__init__(model, ignores_padding)
        self.require_extractor(_GRID_EXTRACTORS)
        self.fields = fields
        self.settings["scale"] = fields.numbers("scales")

    def grids(self, values: Values) -> list[Grid]:
        fields = self.fields
        ratios = fields.numbers("aspect_ratios").value
        if len(ratios) * len(values["scale"]) > MOST_SHAPES:
            raise Unknown(f"the model has more than {MOST_SHAPES:,} anchor shapes")
        across, down = fields.whole("width", 256).value, fields.whole("height", 256).value
        shapes = [shape(scale, ratio) for scale in values["scale"] for ratio in ratios]
        offset = fields.block.get("width_offset", 0), fields.block.get("height_offset", 0)
        grid = Grid(
            step=self.extractor.whole("first_stage_features_stride", 16).value,
            multiple=1,
            stride=(
                fields.whole("width_stride", 16).value,
                fields.whole("height_stride", 16).value,
            ),
            offset={"pixels": offset},
            unit="pixel",
            shapes=[(x * across, y * down) for x, y in shapes],
        )
        return [grid]


_GENERATORS = {
    ("ssd", "ssd_anchor_generator"): _SsdAnchors,
    ("ssd", "multiscale_anchor_generator"): _MultiscaleAnchors,
    ("faster_rcnn", "multiscale_anchor_generator"): _MultiscaleAnchors,
    ("faster_rcnn", "grid_anchor_generator"): _GridAnchors,
}


def detector(trainer: Trainer, config: Config, _: str | None) -> Detector:
    chosen = config.pipeline.child("model").chosen() if config.pipeline else None
    if chosen is None:
        raise Unknown("the config has no model")
    model = _Fields(chosen.name, chosen.value, config.path or "")
    ignores_padding = trainer.name == "od-api-legacy"
    resized = _Resized(model, ignores_padding)
    if model.name == "center_net":
        resized.cell = 4
        return resized
    try:
        return _with_anchors(model, ignores_padding)
    except Unknown as unknown:
        resized.unknown_anchors = str(unknown)
        return resized


def _with_anchors(model: _Fields, ignores_padding: bool) -> Detector:
    is_ssd = model.name == "ssd"
    generator = model.chosen("anchor_generator" if is_ssd else "first_stage_anchor_generator")
    if (kind := _GENERATORS.get((model.name, generator.name))) is None:
        raise Unknown(
            f"fastscan does not know which anchors {generator.name} produces in {model.name}"
        )
    found: Detector = kind(model, ignores_padding, generator)
    if is_ssd:
        similarity = model.block.child("similarity_calculator").chosen()
        if similarity and similarity.name != "iou_similarity":
            raise Unknown("the model does not match anchors by their IoU")
        matcher = model.child("matcher").child("argmax_matcher")
        found.threshold = matcher.number("matched_threshold", 0.5).value
    else:
        found.threshold = 0.7
        found.edge = "clipped" if model.block.get("clip_anchors_to_image") else "pruned"
    return found
