"""RetinaNet, Mask R-CNN and YOLO from the TensorFlow Model Garden."""

from __future__ import annotations

from fastscan._check.config.model import Config, Reader
from fastscan._check.trainers.contract import (
    COMMON,
    COMMON_KEYS,
    DROPS_BOXES,
    HEADLINE_AP_IS_LOST,
    RANK_FOUR,
    TPU_LINEAGE,
    Key,
    Trainer,
    crash,
    harmless,
    silent,
)
from fastscan._check.trainers.edits import as_yaml_or_pairs
from fastscan._check.trainers.garden.defaults import DEFAULTS
from fastscan._check.trainers.memory import only_the_shuffle_buffer

_ID_NOT_INTEGER = crash(
    "trains, then stops at the first evaluation",
    "StringToNumberOp could not correctly convert string",
    only_in_eval=True,
)
_NO_CLASS = silent("keeps these boxes, but gives them no class")

_VISION = Trainer(
    name="model-garden",
    defaults=DEFAULTS,
    config_module="fastscan._check.trainers.garden.config",
    title="Model Garden RetinaNet, Mask R-CNN and YOLO",
    keys={
        **COMMON_KEYS,
        "image/source_id": Key(kind="bytes", scalar=True, required=True, only_if="reads_source_id"),
        "image/object/class/text": Key(kind="bytes", only_if="reads_text"),
    },
    label_map_syntax="csv",
    class_source="text-if-configured",
    masks_if_present=True,
    background_in_num_classes=True,
    gzip_fix="Model Garden can read GZIP files if you set file_type: tfrecord_compressed.",
    reads_tfds=True,
    memory=only_the_shuffle_buffer,
    spell_settings=as_yaml_or_pairs("--params_override"),
    metric_cap_fix=f"To score all detections, set task.max_num_eval_detections to {{most}}. Mask "
    "R-CNN does not have that setting, so for Mask R-CNN change the default in coco_evaluator.py. "
    f"{HEADLINE_AP_IS_LOST}",
    reactions={
        **COMMON,
        **TPU_LINEAGE,
        "pattern.unmatched": crash("cannot start", "does not match any files"),
        "file.plain": crash("reads the file as GZIP, and stops", "incorrect header check"),
        "classes.more": crash("stops in training", "indices[2] = 2 is not in [0, 2)"),
        "crowd.more": crash("stops in training", "indices[2] = 2 is not in [0, 2)"),
        "boxes.too-many": silent(
            "drops the boxes above the limit in Mask R-CNN training, and in the evaluation of "
            "every model"
        ),
        "box.nan": DROPS_BOXES,
        "box.inverted": DROPS_BOXES,
        "class.unknown-text": _NO_CLASS,
        "class.negative": _NO_CLASS,
        "id.text": _ID_NOT_INTEGER,
        "id.float": _ID_NOT_INTEGER,
        "image.rank-four": RANK_FOUR,
        "size.wrong": silent("computes wrong object areas in evaluation", only_in_eval=True),
        "mask.above-one": silent("trains on the raw mask values, although it expects only 0 and 1"),
        **harmless("id.repeated-as-float", "image.thin"),
    },
)

_TOO_FEW = crash("stops at the first affected record", "indices[1] = 1 is not in [0, 1)")
# YOLO has no background class, and it trains on crowd boxes.
_YOLO = _VISION._replace(
    background_in_num_classes=False,
    first_class_id=0,
    reactions={
        **_VISION.reactions,
        "boxes.too-many": silent(
            "keeps the first boxes of each image, and drops the boxes above the limit"
        ),
        "box.infinite": DROPS_BOXES,
        "classes.absent": crash("stops at the first affected record", "is not in [0, 0)"),
        "classes.fewer": _TOO_FEW,
        "crowd.fewer-kept": _TOO_FEW,
        "size.stored": silent(
            "scales the ground-truth boxes by the stored image size in evaluation",
            only_in_eval=True,
        ),
        **harmless("class.zero", "classes.more", "crowd.trained"),
    },
)

# With coco91_to_80, YOLO's decoder filters every per-box list to the classes that it knows.
_NO_SUCH_ENTRY = crash("stops at the first affected record", "does not index into param shape")
_YOLO_FOR_COCO = _YOLO._replace(
    reactions={
        **_YOLO.reactions,
        **dict.fromkeys(("area.fewer", "classes.more", "crowd.fewer-kept"), _NO_SUCH_ENTRY),
        **dict.fromkeys(("class.unmapped", "classes.absent", "classes.fewer"), DROPS_BOXES),
    }
)


def _variant(config: Config, reader: Reader) -> Trainer | None:
    if config.architecture != "yolo":
        return None
    return _YOLO_FOR_COCO if reader.coco91_to_80.value else _YOLO


MODEL_GARDEN = _VISION._replace(variant=_variant)

FAMILY = (MODEL_GARDEN,)
