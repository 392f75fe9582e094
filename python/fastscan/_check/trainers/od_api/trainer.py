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
_RANGE_ASSERTION = crash("stops in Faster R-CNN, in CenterNet and in any evaluation", _TOO_LARGE)
_NO_TARGET = silent(
    "gives the boxes a target that is neither object nor background; the loss can diverge"
)

_NO_CONCAT = crash("stops at the first such batch", "ConcatOp : Dimension")
_SHARED: Answers = {
    **COMMON,
    "pattern.unmatched": crash(
        "cannot start", "Did not find any input files matching the glob pattern"
    ),
    "image.absent": crash("stops at the first such record", "Input is empty"),
    "image.rank-four": RANK_FOUR,
    "format.raw": crash("skips decoding, and stops when resizing", "input must be 4-dimensional"),
    "coordinates.uneven": crash(
        "stops at the first such record", "ConcatOp : Dimension 1 in both shapes must be equal"
    ),
    "box.above": _RANGE_ASSERTION,
    "box.pixels": _RANGE_ASSERTION,
    "box.infinite": _RANGE_ASSERTION,
    "box.outside": silent("has targets that lie outside the image"),
    "class.zero": _NO_TARGET,
    "class.above": _NO_TARGET,
    "class.empty-text": silent(
        "gives these boxes the class of the last item that has no display_name"
    ),
    "class.id-not-in-map": silent("leaves these boxes out of the evaluation", only_in_eval=True),
    "keypoints.uneven": crash("stops at the first such record", _RESHAPE),
    "keypoints.shifted": silent("gives boxes the keypoints of other boxes"),
    "keypoints.swapped": silent("learns keypoints that are not on their objects"),
    "weights.zero": silent("learns nothing from these boxes"),
    "mask.shapeless": crash("stops at the first such record", _RESHAPE),
    "mask.unsized": silent("takes the size for 1x1, so that every pixel becomes a mask of its own"),
    "mask.unloaded": crash(
        "has no masks for its mask loss", "Groundtruth instance masks not provided"
    ),
    "resize.no-anchor": crash("stops at an input of that size", "Reduction axis 1 is empty"),
    "resize.pyramid": crash("stops at an input of that size", "Incompatible shapes"),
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
    metric_cap_fix='To score them all, add metrics_set: "pascal_voc_detection_metrics" to '
    "eval_config.",
    reactions={
        **_SHARED,
        "boxes.too-many": silent("keeps the first boxes of each image, and drops the rest"),
        "classes.absent": crash("stops at the first such record", NO_SUCH_INDEX),
        "classes.fewer": crash("stops at the first such record", "indices[1] = 1 is not in [0, 1)"),
        "extras.uneven": crash("stops at the first such record", _RESHAPE),
        "weights.fewer": silent("gives the other boxes weight 0"),
        "weights.fewer-cropped": crash(
            "stops in the random crop", "indices[1] = 1 is not in [0, 1)"
        ),
        "box.nan": DROPS_BOXES,
        "box.inverted": crash(
            "stops at the first such record", "assertion failed: [[...]] [[...]]"
        ),
        "class.unknown-text": silent("drops these boxes without a word, in model_main"),
        "class.negative": DROPS_BOXES,
        "image-class.invalid": crash("stops at the first such record", "Indices are not valid"),
        "resize.turned": silent(
            "pours the pixels of one shape into the other's rows, which scrambles the image"
        ),
        "resize.unequal": crash("stops at the first such batch", "Cannot add tensor to the batch"),
        **harmless("classes.more", "mask.more", "resize.padded"),
    },
)

_UNEVEN = crash(
    "stops at the first such record", "Groundtruth boxes and labels have incompatible shapes"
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
        "box.inverted": crash("gets a NaN loss", _NAN_LOSS),
        "class.unknown-text": silent(
            "keeps the boxes with no class, and the loss diverges until it stops with "
            f'"{_NAN_LOSS}"'
        ),
        "class.negative": _NO_TARGET,
        "resize.padded": silent(
            "learns from boxes that are stretched over the padding, and off their objects, except "
            "in older revisions of Faster R-CNN"
        ),
        "resize.turned": _NO_CONCAT,
        "resize.unequal": _NO_CONCAT,
        # Its evaluation defaults to the Pascal metrics, which know no crowds.
        **harmless("crowd.scored"),
        **harmless("boxes.too-many", "extras.uneven", "image-class.invalid", "weights.fewer"),
    },
)

FAMILY = (OD_API, OD_API_LEGACY)
