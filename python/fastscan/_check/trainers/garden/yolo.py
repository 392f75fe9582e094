"""Recognises experiments of `official/projects/yolo`, and gives their different defaults."""

from __future__ import annotations

from fastscan._check.config.model import Reader
from fastscan._formats.setting import Setting
from fastscan._formats.yaml_section import Section

# For each block below `task`, keys that RetinaNet and Mask R-CNN lack.
_OWN_KEYS = {
    "": "smart_bias_lr",
    "model": "anchor_boxes darknet_based_model",
    "model.decoder": "yolo_decoder yolov7",
    "model.detection_generator": "max_boxes pre_nms_points",
    "train_data.parser": "letter_box mosaic",
    "validation_data.parser": "letter_box",
    "train_data.decoder.simple_decoder": "coco91_to_80",
    "validation_data.decoder.simple_decoder": "coco91_to_80",
}


def _peek(section: Section, name: str) -> object:
    """Return the value under a dotted name. Unlike `Section.child`, this reports no problems."""
    value: object = section.nodes
    for key in filter(None, name.split(".")):
        value = value[key].value if isinstance(value, dict) and key in value else None
    return value


def is_yolo(task: Section) -> bool:
    return any(
        isinstance(block := _peek(task, name), dict) and any(key in block for key in keys.split())
        for name, keys in _OWN_KEYS.items()
    )


def is_v7(model: Section, experiment: str) -> bool:
    backbone = _peek(model, "backbone.type") == "yolov7" or _peek(model, "backbone.yolov7")
    return bool(backbone) or "yolov7" in experiment


def yolo_reader(base: Reader, model: Section, experiment: str) -> Reader:
    """Return YOLO's reader. `coco_yolov7` and `scaled_yolo` allow 300 boxes, and the others 200."""
    scaled = experiment == "scaled_yolo" or _peek(model, "darknet_based_model") is False
    larger = scaled or is_v7(model, experiment)
    decoder = base.regenerate_source_id.name.rpartition(".")[0]
    return base._replace(
        max_boxes=base.max_boxes._replace(value=300 if larger else 200),
        skip_crowd=Setting(False),
        coco91_to_80=Setting(True, f"{decoder}.coco91_to_80"),
    )
