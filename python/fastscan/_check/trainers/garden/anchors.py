"""The resizing and anchors of Model Garden's RetinaNet and Mask R-CNN, for each --experiment."""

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
from fastscan._scan.geometry import Grid, Resize


class _Experiment(NamedTuple):
    two_stages: bool
    anchor_size: float
    min_level: int
    max_level: int
    size: int | None = None
    backbone: str = "resnet"


_RETINANET = _Experiment(two_stages=False, anchor_size=4.0, min_level=3, max_level=7)
_RCNN = _Experiment(two_stages=True, anchor_size=8.0, min_level=2, max_level=6)
_SPINENET_RCNN = _Experiment(True, 3.0, min_level=3, max_level=7, size=640, backbone="spinenet")

_YOLOS = ("yolo_darknet", "scaled_yolo", "coco_yolov7", "coco_yolov7tiny", "coco_yolov7x")

MODELS: dict[str, _Experiment | None] = {
    "retinanet": _RETINANET,
    "retinanet_resnetfpn_coco": _RETINANET._replace(size=640),
    "retinanet_spinenet_coco": _RETINANET._replace(size=640, anchor_size=3.0, backbone="spinenet"),
    "retinanet_mobile_coco": _RETINANET._replace(size=384, anchor_size=3.0, backbone="spinenet"),
    "maskrcnn": _RCNN,
    "fasterrcnn_resnetfpn_coco": _RCNN._replace(size=1024),
    "maskrcnn_resnetfpn_coco": _RCNN._replace(size=1024),
    "maskrcnn_spinenet_coco": _SPINENET_RCNN,
    "cascadercnn_spinenet_coco": _SPINENET_RCNN,
    "maskrcnn_mobilenet_coco": _SPINENET_RCNN._replace(size=512, max_level=6, backbone="mobilenet"),
    **dict.fromkeys(_YOLOS),
}
_NEEDS_MODEL = (
    "the experiment is not known; add --model with its name, such as --model "
    "retinanet_resnetfpn_coco"
)
_PARSER = "task.train_data.parser"


class _Garden(Detector):
    def resize(self, values: Values) -> Resize:
        size = values["size"][1], values["size"][0]
        return Resize(
            scale={"fit": size} if values["keeps_ratio"] else {"stretch": size},
            padded=size,
            multiple=2 ** levels(values)[-1] if values["pads"] else 1,
            ignores_padding=False,
            clip_to=size,
        )

    def grids(self, values: Values) -> list[Grid]:
        positive(self.settings["scale"], "number")
        positive(self.settings["steps"], "whole")
        positive(self.settings["ratios"], "numbers")
        factors = [shape(1, ratio) for ratio in as_list(values["ratios"])]
        return [
            spread_grid(
                level, "pixel", octave(values["scale"] * 2**level, values["steps"], factors)
            )
            for level in levels(values)
        ]

    def finer(self) -> Values:
        has_level = self.settings["backbone"].value in ("resnet", "mobilenet")
        return {"min_level": 2} if has_level and self.settings["min_level"].value == 3 else {}

    def enlarged(self, factor: float) -> Values:
        height, width, *channels = self.settings["size"].value
        return {"size": [self.larger(height, factor), self.larger(width, factor), *channels]}


def detector(_: Trainer, config: Config, model: str | None) -> Detector:
    if config.architecture not in (None, "retinanet", "maskrcnn"):
        raise Unknown("fastscan knows the anchors of only RetinaNet and Mask R-CNN in Model Garden")
    if (named := MODELS.get(model or config.architecture or "")) is None:
        raise Unknown(_NEEDS_MODEL)
    size = overridden(config, "task.model.input_size", [named.size, named.size, 3])
    if size.is_default and not (model and named.size):
        raise Unknown(_NEEDS_MODEL)
    if not isinstance(size.value, list) or len(size.value) < 2:
        raise Unknown(f"{size.name} ({size.where}) does not have a valid value")
    for side in size.value:
        positive(size._replace(value=side), "whole")
    found = _Garden(
        size=size,
        scale=overridden(config, "task.model.anchor.anchor_size", named.anchor_size),
        steps=overridden(config, "task.model.anchor.num_scales", 1 if named.two_stages else 3),
        ratios=overridden(config, "task.model.anchor.aspect_ratios", [0.5, 1.0, 2.0]),
        min_level=positive(overridden(config, "task.model.min_level", named.min_level), "whole"),
        max_level=positive(overridden(config, "task.model.max_level", named.max_level), "whole"),
        backbone=overridden(config, "task.model.backbone.type", named.backbone if model else ""),
        keeps_ratio=overridden(config, f"{_PARSER}.keep_aspect_ratio", True),
        pads=overridden(config, f"{_PARSER}.pad", True),
    )
    found.resize({name: setting.value for name, setting in found.settings.items()})
    key, usual = ("rpn_match_threshold", 0.7) if named.two_stages else ("match_threshold", 0.5)
    found.threshold = positive(overridden(config, f"{_PARSER}.{key}", usual), "number").value
    varying = ("scale", "min_level", "max_level") if named.two_stages else ("scale",)
    if not model and any(found.settings[name].is_default for name in varying):
        found.unknown_anchors = _NEEDS_MODEL
    return found
