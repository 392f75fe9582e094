"""Reads the Object Detection API's pipeline.config."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from fastscan._check.config.model import Architecture, Config, Reader, Resizer
from fastscan._check.trainers.configs import ConfigReader
from fastscan._check.trainers.od_api.caps import read_caps
from fastscan._check.trainers.od_api.defaults import DEFAULTS
from fastscan._formats.problems import ProblemLog, Unreadable, shown
from fastscan._formats.proto.merge import Block, Entry, check
from fastscan._formats.proto.parser import parse
from fastscan._formats.setting import Setting, T

_ARCHITECTURES: dict[str, Architecture] = {
    "ssd": "ssd",
    "faster_rcnn": "faster_rcnn",
    "center_net": "center_net",
}
_SIZELESS_RESIZERS = {
    "identity_resizer": Resizer(kind="identity"),
    "conditional_shape_resizer": Resizer(kind="conditional_shape"),
    "pad_to_multiple_resizer": Resizer(kind="pad_to_multiple"),
}
_CONTROL = re.compile(r"[\x00-\x1f]")
_SECTIONS = "model|train_config|train_input_reader|eval_config|eval_input_reader|graph_rewriter"
_BLOCK = re.compile(rf"\b(?:{_SECTIONS})\s*(?::\s*)?[{{<]")


def pipeline_config(text: str, problems: ProblemLog) -> Config:
    """Return the config in `text`. Raise `Unreadable` if its meaning is unclear."""
    from fastscan._check.trainers.od_api.protos import PIPELINE

    top = check(parse(text, problems), PIPELINE, problems)
    if top.rejected:
        # A whole section could not be read. Using defaults instead would cause false findings.
        raise Unreadable
    if not top.entries:
        fix = "start from the pipeline.config that came with the model"
        raise problems.refuse(None, "the file contains no settings", fix)
    base, path = DEFAULTS, problems.path
    train = top.child("train_config")
    examples = base.eval_num_examples
    config = base._replace(
        path=path,
        pipeline=top,
        train=_reader(base.train, top.child("train_input_reader"), problems),
        evals=tuple(
            _reader(base.evals[0], entry.value, problems)
            for entry in top.every("eval_input_reader")
        ),
        batch_size=_read(base.batch_size, train, path),
        batch_queue_capacity=_read(base.batch_queue_capacity, train, path),
        num_batch_queue_threads=_read(base.num_batch_queue_threads, train, path),
        prefetch_queue_capacity=_read(base.prefetch_queue_capacity, train, path),
        random_crop=_random_crop(base.random_crop, train, problems),
        caps=read_caps(top, base.caps, path),
        eval_num_examples=examples and _read(examples, top.child("eval_config"), path),
    )
    if model := top.child("model").chosen():
        config = _with_model(config, model, path)
    return config._replace(problems=problems.gathered())


def _read(
    default: Setting[T], block: Block, path: str, convert: Callable[[Any], T] = lambda value: value
) -> Setting[T]:
    """The value in `block` of the field that `default` is named for, or else the default."""
    entry = block.last(default.name.rpartition(".")[2])
    return default if entry is None else default.given(convert(entry.value), path, entry.line)


def _reader(base: Reader, block: Block, problems: ProblemLog) -> Reader:
    path, name = problems.path, f"{base.role}_input_reader"
    patterns = block.child("tf_record_input_reader").every("input_path")
    label_map = block.last("label_map_path")
    return base._replace(
        patterns=tuple(
            _path(entry, f"{name}.tf_record_input_reader", problems) for entry in patterns
        ),
        label_map_path=_path(label_map, name, problems) if label_map and label_map.value else None,
        max_boxes=_read(base.max_boxes, block, path),
        load_masks=_read(base.load_masks, block, path),
        mask_type=_read(
            base.mask_type, block, path, lambda kind: "png" if kind == "PNG_MASKS" else "float"
        ),
        num_keypoints=_read(base.num_keypoints, block, path),
        num_additional_channels=_read(base.num_additional_channels, block, path),
        shuffle=_read(base.shuffle, block, path),
        shuffle_buffer_size=_read(base.shuffle_buffer_size, block, path),
        num_parallel_map_calls=_read(base.num_parallel_map_calls, block, path),
        prefetch_size=_read(base.prefetch_size, block, path),
        num_prefetch_batches=_read(base.num_prefetch_batches, block, path),
        num_parallel_batches=_read(base.num_parallel_batches, block, path),
        sequence=_read(base.sequence, block, path, lambda kind: kind == "TF_SEQUENCE_EXAMPLE"),
        class_from_text=_read(base.class_from_text, block, path, bool),
    )


def _path(entry: Entry, block_name: str, problems: ProblemLog) -> Setting[str]:
    value = entry.value
    if "\\" in entry.written and (control := _CONTROL.search(value)):
        problems.add(
            entry.line,
            f"a backslash in {entry.name} is read as the control character {shown(control[0])}",
            "use forward slashes in paths, or double each backslash",
        )
        value = entry.written
    return Setting(value, f"{block_name}.{entry.name}", problems.path, entry.line, "file")


def _random_crop(default: Setting[bool], train: Block, problems: ProblemLog) -> Setting[bool]:
    crop = default
    for options in train.every("data_augmentation_options"):
        if (step := options.value.chosen()) is None:
            continue
        if "crop" in step.name and not crop.value:
            crop = default.given(True, problems.path, step.line)
    return crop


def _with_model(config: Config, model: Entry, path: str) -> Config:
    block, name = model.value, f"model.{model.name}"
    classes = _read(Setting(0, f"{name}.num_classes"), block, path)
    resizer = block.child("image_resizer").chosen()
    return config._replace(
        architecture=_ARCHITECTURES.get(model.name),
        num_classes=None if classes.is_default else classes,
        predicts_masks=_predicts_masks(model, path),
        resizer=resizer
        and Setting(
            _resizer(resizer), f"{name}.image_resizer.{resizer.name}", path, resizer.line, "file"
        ),
    )


def _predicts_masks(model: Entry, path: str) -> Setting[bool]:
    block, name = model.value, f"model.{model.name}"
    if model.name == "faster_rcnn":
        predictor = block.child("second_stage_box_predictor").child("mask_rcnn_box_predictor")
        wanted = predictor.get("predict_instance_masks", False)
        default = Setting(False, f"{name}.number_of_stages")
        return _read(default, block, path, lambda stages: stages == 3 and wanted)
    if task := block.last("mask_estimation_task") or block.last("deepmac_mask_estimation"):
        return Setting(True, f"{name}.{task.name}", path, task.line, "file")
    return Setting(False)


def _resizer(entry: Entry) -> Resizer:
    sizes = entry.value
    if entry.name == "fixed_shape_resizer":
        return Resizer(
            kind="fixed_shape", height=sizes.get("height", 300), width=sizes.get("width", 300)
        )
    if entry.name == "keep_aspect_ratio_resizer":
        return Resizer(
            kind="keep_aspect_ratio",
            min_dimension=sizes.get("min_dimension", 600),
            max_dimension=sizes.get("max_dimension", 1024),
            pad_to_max_dimension=sizes.get("pad_to_max_dimension", False),
        )
    return _SIZELESS_RESIZERS[entry.name]


READER = ConfigReader(
    defaults=DEFAULTS,
    claims=lambda text, path: path.endswith(".config") or bool(_BLOCK.search(text)),
    from_text=pipeline_config,
)
