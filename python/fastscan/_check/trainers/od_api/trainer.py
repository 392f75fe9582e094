"""The TensorFlow Object Detection API, with its current trainer and its legacy one."""

from fastscan._check.trainers.contract import (
    BYTES,
    COMMON,
    COMMON_KEYS,
    DROPS_BOXES,
    FLOATS,
    INTS,
    NO_SUCH_INDEX,
    ONE_BYTES,
    RANK_FOUR,
    Answers,
    Key,
    Trainer,
    crash,
    harmless,
    silent,
)
from fastscan._check.trainers.edits import as_blocks
from fastscan._check.trainers.od_api.defaults import DEFAULTS
from fastscan._check.trainers.od_api.memory import legacy_memory, model_main_memory

_KEYS = {
    **COMMON_KEYS,
    "image/format": ONE_BYTES,
    "image/filename": ONE_BYTES,
    "image/key/sha256": ONE_BYTES,
    "image/class/label": INTS,
    "image/class/text": BYTES,
    "image/class/confidence": FLOATS,
    "image/neg_category_ids": INTS,
    "image/not_exhaustive_category_ids": INTS,
    "image/object/class/text": BYTES,
    "image/object/difficult": INTS,
    "image/object/group_of": INTS,
    "image/object/weight": FLOATS,
    "image/object/mask/weight": Key(kind="float", only_if="loads_masks"),
    "image/object/keypoint/x": Key(kind="float", only_if="loads_keypoints"),
    "image/object/keypoint/y": Key(kind="float", only_if="loads_keypoints"),
    "image/object/keypoint/visibility": Key(kind="int64", only_if="loads_keypoints"),
    "image/additional_channels/encoded": Key(kind="bytes", required=True, only_if="loads_channels"),
}

_TOO_LARGE = "maximum box coordinate value is larger than 1.100000"
_NAN_LOSS = "LossTensor is inf or nan"
_RESHAPE = "the requested shape requires a multiple of"
_RANGE_ASSERTION = crash(
    "stops when it trains Faster R-CNN or CenterNet, and when it evaluates any model", _TOO_LARGE
)
_NO_TARGET = silent(
    "gives these boxes a target that is neither an object nor background, so the loss can diverge"
)

_NO_CONCAT = crash("stops at the first affected batch", "ConcatOp : Dimension")
_SHARED: Answers = {
    **COMMON,
    "pattern.unmatched": crash(
        "cannot start", "Did not find any input files matching the glob pattern"
    ),
    "image.absent": crash("stops at the first affected record", "Input is empty"),
    "image.rank-four": RANK_FOUR,
    "format.raw": crash("skips decoding, and stops when resizing", "input must be 4-dimensional"),
    "coordinates.uneven": crash(
        "stops at the first affected record", "ConcatOp : Dimension 1 in both shapes must be equal"
    ),
    "box.above": _RANGE_ASSERTION,
    "box.pixels": _RANGE_ASSERTION,
    "box.infinite": _RANGE_ASSERTION,
    "box.outside": silent("trains on box targets that are outside the image"),
    "class.zero": _NO_TARGET,
    "class.above": _NO_TARGET,
    "class.empty-text": silent(
        "gives these boxes the class of the last label map item that has no display_name"
    ),
    "class.id-not-in-map": silent("leaves these boxes out of the evaluation", only_in_eval=True),
    "keypoints.uneven": crash("stops at the first affected record", _RESHAPE),
    "keypoints.shifted": silent("gives boxes the keypoints of other boxes"),
    "keypoints.swapped": silent("learns keypoints that are in the wrong positions"),
    "weights.zero": silent("learns nothing from these boxes"),
    "mask.shapeless": crash("stops at the first affected record", _RESHAPE),
    "mask.unsized": silent("assumes an image size of 1x1, so every pixel becomes a separate mask"),
    "mask.unloaded": crash(
        "stops because its mask loss gets no masks", "Groundtruth instance masks not provided"
    ),
    "resize.no-anchor": crash("stops at the first input of this size", "Reduction axis 1 is empty"),
    "resize.pyramid": crash("stops at the first input of this size", "Incompatible shapes"),
    **harmless(
        "area.fraction",
        "box.empty",
        "class.split",
        "crowd.fewer",
        "crowd.more",
        "crowd.trained",
        "file.plain",
        "id.float",
        "id.repeated-as-float",
        "id.text",
        "image.thin",
        "mask.above-one",
        "size.wrong",
    ),
}

OD_API = Trainer(
    name="od-api",
    defaults=DEFAULTS,
    config_module="fastscan._check.trainers.od_api.config",
    title="Object Detection API, model_main.py and model_main_tf2.py",
    keys=_KEYS,
    label_map_syntax="pbtxt",
    class_source="text-first",
    masks_if_present=True,
    config_settles_masks=True,
    memory=model_main_memory,
    spell_settings=as_blocks,
    metric_cap_fix='To score all detections, add metrics_set: "pascal_voc_detection_metrics" to '
    "eval_config.",
    reactions={
        **_SHARED,
        "boxes.too-many": silent(
            "keeps the first boxes of each image, and drops the boxes above the limit"
        ),
        "classes.absent": crash("stops at the first affected record", NO_SUCH_INDEX),
        "classes.fewer": crash(
            "stops at the first affected record", "indices[1] = 1 is not in [0, 1)"
        ),
        "extras.uneven": crash("stops at the first affected record", _RESHAPE),
        "weights.fewer": silent("uses a weight of 0 for the boxes that have no weight"),
        "weights.fewer-cropped": crash(
            "stops in the random crop", "indices[1] = 1 is not in [0, 1)"
        ),
        "box.nan": DROPS_BOXES,
        "box.inverted": crash(
            "stops at the first affected record", "assertion failed: [[...]] [[...]]"
        ),
        "class.unknown-text": silent("silently drops these boxes in model_main"),
        "class.negative": DROPS_BOXES,
        "image-class.invalid": crash("stops at the first affected record", "Indices are not valid"),
        "resize.rotated": silent(
            "reshapes the image to the other shape in the batch, which scrambles its pixels"
        ),
        "resize.unequal": crash(
            "stops at the first affected batch", "Cannot add tensor to the batch"
        ),
        **harmless("classes.more", "mask.more", "resize.padded"),
    },
)

_UNEVEN = crash(
    "stops at the first affected record", "Groundtruth boxes and labels have incompatible shapes"
)

OD_API_LEGACY = OD_API._replace(
    name="od-api-legacy",
    title="Object Detection API, legacy/train.py",
    memory=legacy_memory,
    scores_as_coco=False,
    reactions={
        **_SHARED,
        "classes.absent": _UNEVEN,
        "classes.fewer": _UNEVEN,
        "classes.more": _UNEVEN,
        "mask.more": crash("stops in the mask loss", "Condition x == y did not hold"),
        "weights.fewer-cropped": crash("stops in the random crop", "is not in [0, 1)"),
        "box.nan": _RANGE_ASSERTION,
        "box.inverted": crash("stops with a NaN loss", _NAN_LOSS),
        "class.unknown-text": silent(
            "keeps these boxes without a class, so the loss diverges until training stops with "
            f'"{_NAN_LOSS}"'
        ),
        "class.negative": _NO_TARGET,
        "resize.padded": silent(
            "learns from boxes that are stretched over the padding and miss their objects (except "
            "in older versions of Faster R-CNN)"
        ),
        "resize.rotated": _NO_CONCAT,
        "resize.unequal": _NO_CONCAT,
        # Its evaluation uses the Pascal metrics by default, and they ignore the crowd flag.
        **harmless("crowd.scored"),
        **harmless("boxes.too-many", "extras.uneven", "image-class.invalid", "weights.fewer"),
    },
)

FAMILY = (OD_API, OD_API_LEGACY)
