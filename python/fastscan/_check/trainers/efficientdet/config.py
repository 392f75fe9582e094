"""Reads EfficientDet's --hparams: a list of pairs, or a YAML file."""

from __future__ import annotations

import re

from fastscan._check.config.model import Config, Reader, unreadable_config
from fastscan._check.trainers.configs import YAML_ENDINGS, ConfigReader
from fastscan._check.trainers.efficientdet.caps import read_caps
from fastscan._check.trainers.efficientdet.defaults import DEFAULTS
from fastscan._check.trainers.efficientdet.pairs import parse_pairs
from fastscan._formats.labels.builtin import BUILTIN_NAMES, builtin_label_map
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.labels.yaml_form import yaml_items
from fastscan._formats.problems import TYPO, ProblemLog, Unreadable, shown
from fastscan._formats.setting import Setting
from fastscan._formats.text import decode
from fastscan._formats.yaml_section import Section
from fastscan._formats.yaml_tree import Node, parse_yaml
from fastscan._words import redacted

FLAG = "--hparams"

_KEYS = """
    act_type alpha anchor_scale apply_bn_for_resampling aspect_ratios autoaugment_policy
    backbone_config backbone_name batch_norm_trainable box_class_repeats box_loss_weight
    ckpt_var_scope clip_gradients_norm conv_after_downsample conv_bn_act_pattern data_format
    dataset_type delta drop_remainder first_lr_drop_epoch fpn_cell_repeats fpn_config fpn_name
    fpn_num_filters fpn_weight_method gamma grad_checkpoint grid_mask heads image_size
    img_summary_steps input_rand_hflip iou_loss_type iou_loss_weight is_training_bn jitter_max
    jitter_min label_map label_smoothing learning_rate loss_scale lr_decay_method lr_warmup_epoch
    lr_warmup_init map_freq max_instances_per_image max_level mean_rgb min_level mixed_precision
    model_optimizations momentum moving_average_decay name nms_configs num_classes num_epochs
    num_scales optimizer poly_lr_power positives_momentum regenerate_source_id sample_image
    save_freq scale_range second_lr_drop_epoch seg_num_classes separable_conv
    skip_crowd_during_training skip_mismatch stddev_rgb strategy survival_prob target_size
    tflite_max_detections use_keras_model var_freeze_expr verbose weight_decay
"""
_NMS_KEYS = "iou_thresh max_nms_inputs max_output_size method pyfunc score_thresh sigma"
# Forks of the 2020 versions are still in use, and they accept these keys.
_RETIRED_KEYS = """
    augmix_params each_epoch_in_separate_process label_id_mapping resnet_depth train_scale_max
    train_scale_min use_augmix use_bfloat16 use_tpu
"""
KEYS = frozenset(_KEYS.split())
# A key that resembles a one-word key is weak evidence: YOLO's data.yaml has "names".
_DISTINCTIVE_KEYS = [key for key in KEYS if "_" in key]

_WIDTH_BY_HEIGHT = re.compile(r"\s*([0-9]{1,9})\s*[xX]\s*([0-9]{1,9})\s*")


def read_hparams(text: str, base: Config | None = None) -> Config:
    """Applies a list such as "num_classes=3,jitter_min=0.5" to `base`, or to the defaults.

    If the list cannot be parsed, the result is `base` with the problem added and `readable` false.
    """
    base = base or DEFAULTS
    problems = ProblemLog(FLAG)
    try:
        return _apply(base, Section(name="", nodes=parse_pairs(text, problems), problems=problems))
    except Unreadable:
        return base._replace(readable=False, problems=base.problems + problems.gathered())


def read_hparams_yaml(data: bytes, path: str) -> Config:
    problems = ProblemLog(path)
    try:
        return hparams_config(parse_yaml(decode(data, problems), problems), problems)
    except Unreadable:
        return unreadable_config(DEFAULTS, problems)


def hparams_config(root: Node, problems: ProblemLog) -> Config:
    """The config in a parsed YAML file."""
    if root.value is not None and not isinstance(root.value, dict):
        cause = f"the file is {root.describe()}, not a mapping of settings"
        raise problems.refuse(
            root.line, cause, "write one `key: value` on each line, with a space after the colon"
        )
    if not problems.path.endswith(".yaml"):
        problems.add(
            None,
            "EfficientDet accepts an hparams file only if its name ends in .yaml",
            "rename the file so that it ends in .yaml",
            error='ValueError: Invalid string ..., must end with .yaml or contains "=".',
        )
    base = DEFAULTS._replace(path=problems.path)
    return _apply(base, Section(name="", nodes=root.value or {}, problems=problems))


def _apply(base: Config, hparams: Section) -> Config:
    _check_keys(hparams, KEYS)
    nms = hparams.child("nms_configs")
    _check_keys(nms, frozenset(_NMS_KEYS.split()))
    masks = _masks(base.predicts_masks, hparams)
    label_map, label_map_path = base.label_map, base.train.label_map_path
    if "label_map" in hparams.nodes:
        label_map, label_map_path = _label_map(hparams)
    max_boxes = hparams.integer(base.train.max_boxes)
    regenerate = hparams.switch(base.train.regenerate_source_id)

    def updated(reader: Reader) -> Reader:
        return reader._replace(
            label_map_path=label_map_path,
            max_boxes=max_boxes,
            load_masks=masks,
            regenerate_source_id=regenerate,
        )

    config = base._replace(
        train=updated(base.train)._replace(skip_crowd=hparams.switch(base.train.skip_crowd)),
        evals=tuple(map(updated, base.evals)),
        num_classes=base.num_classes and hparams.integer(base.num_classes),
        predicts_masks=masks,
        image_size=base.image_size and _image_size(base.image_size, hparams),
        jitter_min=base.jitter_min and hparams.number(base.jitter_min),
        label_map=label_map,
        caps=read_caps(base.caps, nms),
    )
    problems = base.problems + hparams.problems.gathered()
    return config._replace(problems=problems, overrides=(*base.overrides, hparams))


def _check_keys(section: Section, known: frozenset[str]) -> None:
    for key, node in section.nodes.items():
        if key in known:
            continue
        error = f"KeyError: 'Key `{redacted(str(key))[:60]}` does not exist for overriding. '"
        if key in _RETIRED_KEYS.split():
            cause = f"the setting {shown(key)} exists only in older versions of EfficientDet"
            section.problems.add(
                node.line, cause, "remove the setting, unless you use an older version", None, error
            )
        else:
            section.report_unknown(key, section.problems.hint(str(key), known), error)


def _masks(default: Setting[bool], hparams: Section) -> Setting[bool]:
    if (node := hparams.node(default)) is None:
        return default
    if isinstance(node.value, str):
        return hparams.given(default, "segmentation" in node.value)
    if isinstance(node.value, list | tuple):
        return hparams.given(default, any(head.value == "segmentation" for head in node.value))
    hparams.reject("heads", "a list such as [object_detection]")
    return default


def _image_size(default: Setting[tuple[int, int]], hparams: Section) -> Setting[tuple[int, int]]:
    if (node := hparams.node(default)) is None:
        return default
    sizes = [node.value, node.value]
    if isinstance(node.value, tuple):
        sizes = [size.value for size in node.value]
    elif isinstance(node.value, str) and (match := _WIDTH_BY_HEIGHT.fullmatch(node.value)):
        sizes = [int(match[2]), int(match[1])]
    if len(sizes) == 2 and all(type(size) is int and size > 0 for size in sizes):
        return hparams.given(default, (sizes[0], sizes[1]))
    hparams.reject("image_size", "a whole number or WIDTHxHEIGHT", "ValueError")
    return default


def _label_map(hparams: Section) -> tuple[LabelMap | None, Setting[str] | None]:
    """Return the inline or built-in label map, or else the path of a label map file."""
    node, path = hparams.nodes["label_map"], hparams.problems.path
    if not node.value:
        return None, None
    if isinstance(node.value, dict):
        own = ProblemLog(path)
        try:
            items = yaml_items(node, own)
        except Unreadable:
            return LabelMap(
                path=path, syntax="yaml", items=(), problems=own.gathered(), readable=False
            ), None
        return LabelMap(path=path, syntax="yaml", items=items, problems=own.gathered()), None
    if node.value in BUILTIN_NAMES:
        return builtin_label_map(node.value), None
    if isinstance(node.value, str) and node.value.endswith(".yaml"):
        return None, hparams.given(Setting("", "label_map"), node.value)
    hparams.reject(
        "label_map",
        f"an `id: name` mapping, a .yaml file or one of {', '.join(BUILTIN_NAMES)}",
        f"KeyError: {node.describe()}" if isinstance(node.value, str) else "AssertionError",
    )
    return None, None


def _if_hparams(root: Node, _: str, problems: ProblemLog) -> Config | None:
    keys = root.value if isinstance(root.value, dict) else {}
    known = any(key in KEYS or problems.hint(str(key), _DISTINCTIVE_KEYS, TYPO) for key in keys)
    return hparams_config(root, problems) if known else None


READER = ConfigReader(
    defaults=DEFAULTS,
    claims=lambda _, path: path.lower().endswith(YAML_ENDINGS),
    from_yaml=_if_hparams,
)
