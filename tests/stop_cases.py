"""Configs that train, with each setting at its limit, and the changes that make them stop.

A change is appended to a config, where it overrides or extends what is there.
"""

from support import LABEL, MASK, TEXT, mask, record, write, write_bytes

_WEIGHTS = "regularizer { l2_regularizer {} } initializer { truncated_normal_initializer {} }"
_RESIZER = "num_classes: 2 image_resizer { fixed_shape_resizer { height: 64 width: 64 } }"
_NMS = "batch_non_max_suppression { iou_threshold: 1 max_detections_per_class: 100 }"
_L1 = "localization_loss { l1_localization_loss {} }"
_FOCAL = "classification_loss { penalty_reduced_logistic_focal_loss {} }"
_MAP = """
item { id: 1 name: 'cat' keypoints { id: 0 label: 'nose' } }
item { id: 2 name: 'dog' keypoints { id: %d label: 'tail' } }
"""


def within(path, text):
    names = path.split(".")
    return "".join(f"{name} {{ " for name in names) + text + " }" * len(names) + "\n"


def ssd(text):
    return within("model.ssd", text)


def rcnn(text):
    return within("model.faster_rcnn", text)


def center_net(text):
    return within("model.center_net", text)


def rate(kind, text):
    path = f"train_config.optimizer.momentum_optimizer.learning_rate.{kind}_learning_rate"
    return within(path, text)


def steps(*numbers):
    return rate("manual_step", " ".join(f"schedule {{ step: {it} }}" for it in numbers))


def task(name):
    text = f"task_name: '{name}' keypoint_class_name: '{name}' loss {{ {_L1} {_FOCAL} }}"
    return center_net(f"keypoint_estimation_task {{ {text} }}")


def restoring(path, kind="detection", version="V2"):
    text = f"fine_tune_checkpoint: '{path}' fine_tune_checkpoint_type: '{kind}'"
    return within(
        "train_config", text + f" fine_tune_checkpoint_version: {version}" * bool(version)
    )


def mask_head(is_on):
    path = "model.faster_rcnn.second_stage_box_predictor.mask_rcnn_box_predictor"
    return within(path, f"predict_instance_masks: {is_on}")


_TRAINING = """
train_config { batch_size: 1 optimizer { use_moving_average: false } }
train_input_reader {
  label_map_path: "map.pbtxt" tf_record_input_reader { input_path: "train.record" }
  num_readers: 1 shuffle: false
}
"""
_CONSTANT = _TRAINING + rate("constant", "")
_ANY_SSD = ssd(f"""{_RESIZER}
  feature_extractor {{
    type: "ssd_mobilenet_v1_keras" depth_multiplier: 0.01 min_depth: 4
    conv_hyperparams {{ {_WEIGHTS} }}
  }}
  anchor_generator {{ ssd_anchor_generator {{ num_layers: 2 aspect_ratios: 1 }} }}
  box_coder {{ faster_rcnn_box_coder {{}} }}
  matcher {{ argmax_matcher {{ matched_threshold: 0.4 unmatched_threshold: 0.4 }} }}
  similarity_calculator {{ iou_similarity {{}} }}
  box_predictor {{ convolutional_box_predictor {{ conv_hyperparams {{ {_WEIGHTS} }} }} }}
  loss {{
    localization_loss {{ weighted_smooth_l1 {{}} }}
    classification_loss {{ weighted_sigmoid_focal {{}} }}
  }}
  post_processing {{ {_NMS} }}""")
_SSD = _ANY_SSD + ssd("feature_extractor { num_layers: 2 }")
_FPN = ssd("""
  feature_extractor { type: "ssd_mobilenet_v1_fpn_keras" fpn { min_level: 3 max_level: 5 } }
  anchor_generator { multiscale_anchor_generator { min_level: 3 max_level: 5 aspect_ratios: 1 } }
""")
_RCNN = rcnn(f"""{_RESIZER}
  feature_extractor {{ type: "faster_rcnn_resnet50_keras" }}
  first_stage_anchor_generator {{ grid_anchor_generator {{
    height: 32 width: 32 scales: 1 aspect_ratios: 1
  }} }}
  first_stage_box_predictor_conv_hyperparams {{ {_WEIGHTS} }}
  first_stage_box_predictor_depth: 4 first_stage_nms_iou_threshold: 1
  first_stage_max_proposals: 8 second_stage_batch_size: 8
  initial_crop_size: 2 maxpool_kernel_size: 1 maxpool_stride: 1
  second_stage_box_predictor {{ mask_rcnn_box_predictor {{
    fc_hyperparams {{ op: FC {_WEIGHTS} }} conv_hyperparams {{ {_WEIGHTS} }}
    mask_prediction_conv_depth: 4
  }} }}
  second_stage_post_processing {{ {_NMS} }}""")
_CENTER_NET = center_net(f"""{_RESIZER}
  feature_extractor {{ type: "hourglass_10" }}
  object_center_params {{ {_FOCAL} }}
  object_detection_task {{ {_L1} }}""")
_MASKS = "train_input_reader { load_instance_masks: true mask_type: PNG_MASKS }\n"
_KEYPOINTS = "train_input_reader { num_keypoints: 2 }\n"

SSD = _SSD + _CONSTANT
COSINE = (
    _SSD
    + _TRAINING
    + rate("cosine_decay", "total_steps: 10 warmup_steps: 10 learning_rate_base: 0.0002")
)
FPN = _ANY_SSD + _FPN + _CONSTANT
RCNN = _RCNN + _CONSTANT + _MASKS
MASK_RCNN = RCNN + rcnn("number_of_stages: 3") + mask_head("true")
NO_KEYPOINT_MAP = _CENTER_NET + _CONSTANT + _KEYPOINTS + task("cat")
CENTER_NET = NO_KEYPOINT_MAP + center_net("keypoint_label_map_path: 'map.pbtxt'")
TWO_TASKS = CENTER_NET + task("dog")
TF1_RCNN = RCNN + rcnn("number_of_stages: 1 feature_extractor { type: 'faster_rcnn_resnet50' }")
INCEPTION = SSD + ssd("feature_extractor { type: 'ssd_inception_v2' }")

TRAINS = {
    "detector": COSINE + restoring("detector/ckpt-0"),
    "backbone": _SSD + _TRAINING + steps(1, 2) + restoring("backbone/ckpt-0", "classification"),
    "fpn": FPN,
    "mask-rcnn": MASK_RCNN,
    "two-tasks": TWO_TASKS,
}
IDLE_MASK_HEAD = RCNN + mask_head("true")

# For each rule and case: the config, and words of the finding.
CHECKPOINTS = {
    "absent": (SSD + restoring("gone/ckpt-0"), "does not exist on this machine"),
    "folder": (SSD + restoring("detector"), "change the path to 'detector/ckpt-0'"),
    "unlisted-folder": (SSD + restoring("backbone"), "change the path to 'backbone/ckpt-0'"),
    "other-file": (SSD + restoring("map.pbtxt"), "is a file, but not a checkpoint"),
    "index": (SSD + restoring("detector/ckpt-0.index"), "change the path to 'detector/ckpt-0'"),
    "data": (
        SSD + restoring("detector/ckpt-0.data-00000-of-00001"),
        "change the path to 'detector/ckpt-0'",
    ),
    "no-data": (SSD + restoring("no-data/ckpt-0"), "has no .data file"),
    "bad-index": (SSD + restoring("bad-index/ckpt-0"), "has a damaged .index file"),
    "version": (SSD + restoring("detector/ckpt-0", version=""), "is V1 by default"),
    "old-style": (SSD + restoring("old-detector/ckpt-0"), "is a TensorFlow 1 checkpoint"),
    "unknown-type": (SSD + restoring("detector/ckpt-0", "detect"), "does not support"),
    "a-detector": (SSD + restoring("detector/ckpt-0", ""), "contains a complete detector"),
    "a-backbone": (SSD + restoring("backbone/ckpt-0"), "does not contain a detector"),
    "fine-tune": (CENTER_NET + restoring("detector/ckpt-0", "fine_tune"), "does not support"),
    "hourglass": (CENTER_NET + restoring("backbone/ckpt-0", "classification"), "hourglass models"),
    "all-variables": (
        SSD + "train_config { load_all_detection_checkpoint_vars: true }",
        "remove this line",
    ),
}
SCHEDULES = {
    "empty": (_SSD + _TRAINING + steps(), "has no schedule"),
    "step-0": (_SSD + _TRAINING + steps(0, 2), "first step is 0"),
    "same-step": (_SSD + _TRAINING + steps(2, 2), "the previous step, which is 2"),
    "long-warm-up": (COSINE + rate("cosine_decay", "warmup_steps: 11"), "total_steps is 10"),
    "high-warm-up": (
        COSINE + rate("cosine_decay", "learning_rate_base: 0.00019"),
        "warmup_learning_rate is 0.0002 by default",
    ),
}
MODELS = {
    "misspelt": (SSD + ssd("feature_extractor { type: 'ssd_mobilnet_v1_keras' }"), 'v1_keras"'),
    "foreign": (
        SSD + ssd("feature_extractor { type: 'hourglass_10' }"),
        "is for center_net models",
    ),
    "foreign-to-rcnn": (RCNN + rcnn("feature_extractor { type: 'hourglass_10' }"), "center_net"),
    "foreign-to-center-net": (
        CENTER_NET + center_net("feature_extractor { type: 'ssd_mobilenet_v1_keras' }"),
        "is for ssd models",
    ),
    "layers-of-fpn": (
        FPN + ssd("feature_extractor { num_layers: 3 }"),
        "does not accept the setting num_layers",
    ),
    "fpn-of-layers": (SSD + ssd("feature_extractor { fpn {} }"), "does not accept the setting fpn"),
    "layers": (SSD + ssd("feature_extractor { num_layers: 3 }"), "set num_layers: 3"),
    "levels": (FPN + ssd("feature_extractor { fpn { max_level: 6 } }"), "and max_level: 6"),
    "caps": (
        SSD + ssd("post_processing { batch_non_max_suppression { max_total_detections: 99 } }"),
        "set max_total_detections: 100",
    ),
    "overlap": (
        SSD + ssd("post_processing { batch_non_max_suppression { iou_threshold: 1.01 } }"),
        "not between 0 and 1",
    ),
    "thresholds": (
        SSD + ssd("matcher { argmax_matcher { unmatched_threshold: 0.41 } }"),
        "set unmatched_threshold: 0.4",
    ),
    "miner": (SSD + ssd("loss { hard_example_miner {} }"), "remove the hard_example_miner"),
    "proposals": (RCNN + rcnn("second_stage_batch_size: 9"), "first_stage_max_proposals is 8"),
    "first-overlap": (RCNN + rcnn("first_stage_nms_iou_threshold: 1.01"), "not between 0 and 1"),
    "stages": (RCNN + rcnn("number_of_stages: 4"), "number_of_stages is 4"),
    "no-mask-head": (MASK_RCNN + mask_head("false"), "has no mask head"),
    "no-keypoint-map": (NO_KEYPOINT_MAP, "keypoint_label_map_path is not set"),
    "absent-keypoint-map": (
        CENTER_NET + center_net("keypoint_label_map_path: 'gone.pbtxt'"),
        "does not exist on this machine",
    ),
    "keypoint-class": (CENTER_NET + task("person"), "to 'cat' or 'dog'"),
    "same-class": (CENTER_NET + task("cat"), "more than one keypoint task"),
    "same-keypoint": (
        TWO_TASKS + center_net("keypoint_label_map_path: 'shared.pbtxt'"),
        "has the keypoint id 0",
    ),
    "high-keypoint": (
        TWO_TASKS + center_net("keypoint_label_map_path: 'high.pbtxt'"),
        "has ids up to 2",
    ),
    "unloaded-keypoints": (
        CENTER_NET + "train_input_reader { num_keypoints: 0 }",
        "set num_keypoints: 1",
    ),
}
STOPS = {
    name: (rule, *case)
    for rule, cases in (
        ("bad-checkpoint", CHECKPOINTS),
        ("bad-schedule", SCHEDULES),
        ("bad-model", MODELS),
    )
    for name, case in cases.items()
}

TF1_TRAINS = {
    "tf1-detector": TF1_RCNN + restoring("old-detector/ckpt-0", version=""),
    "tf1-backbone": TF1_RCNN + restoring("old-backbone/ckpt-0", "classification", version=""),
    "tf1-inception": INCEPTION
    + ssd("feature_extractor { override_base_feature_extractor_hyperparams: true }"),
}
TF1_STOPS = {
    name: ("bad-checkpoint", TF1_RCNN + restoring(path, kind, version=""), words)
    for name, (path, kind, words) in {
        "tf1-index": (
            "old-detector/ckpt-0.index",
            "detection",
            "change the path to 'old-detector/ckpt-0'",
        ),
        "tf1-folder": ("old-detector", "detection", "change the path to 'old-detector/ckpt-0'"),
        "tf1-new-style": ("detector/ckpt-0", "detection", "is a TensorFlow 2 checkpoint"),
        "tf1-a-detector": ("old-detector/ckpt-0", "", "contains a complete detector"),
        "tf1-a-backbone": ("old-backbone/ckpt-0", "detection", "does not contain a detector"),
        "tf1-full": ("old-detector/ckpt-0", "full", "does not support"),
    }.items()
} | {"tf1-no-override": ("bad-model", INCEPTION, "hyperparams: true")}


def write_inputs(folder):
    """All that the configs name, except the checkpoints."""
    for name, second in {"map": 1, "shared": 0, "high": 2}.items():
        write_bytes(folder / f"{name}.pbtxt", _MAP % second)
    features = {f"image/object/keypoint/{axis}": [0.3] * 4 for axis in "xy"}
    features |= {MASK: [mask()] * 2, LABEL: [1, 2], TEXT: [b"cat", b"dog"]}
    write(folder / "train.record", [record(features)])


def write_damaged_checkpoints(folder):
    """Copies of the detector's, as interrupted downloads leave them."""
    index, data = "ckpt-0.index", "ckpt-0.data-00000-of-00001"
    whole = {name: (folder / "detector" / name).read_bytes() for name in (index, data)}
    write_bytes(folder / "no-data" / index, whole[index])
    write_bytes(folder / "bad-index" / index, whole[index][:-10])
    write_bytes(folder / "bad-index" / data, whole[data])


def write_named(tf, prefix, *names):
    """A checkpoint is a TensorFlow 1 checkpoint."""
    prefix.parent.mkdir(exist_ok=True)
    tensors = [tf.constant(0.0)] * len(names)
    tf.raw_ops.SaveV2(
        prefix=str(prefix), tensor_names=names, shape_and_slices=[""] * len(names), tensors=tensors
    )


def write_object(tf, prefix, name):
    """A checkpoint is a TensorFlow 2 checkpoint."""
    tf.train.Checkpoint(**{name: tf.train.Checkpoint(weight=tf.Variable(0.0))}).write(str(prefix))
