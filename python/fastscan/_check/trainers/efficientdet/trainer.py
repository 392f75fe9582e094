"""EfficientDet, from google/automl."""

from fastscan._check.trainers.contract import (
    COMMON,
    COMMON_KEYS,
    HEADLINE_AP_IS_LOST,
    TPU_LINEAGE,
    Trainer,
    crash,
    harmless,
    silent,
)
from fastscan._check.trainers.edits import as_yaml_or_pairs
from fastscan._check.trainers.efficientdet.defaults import DEFAULTS
from fastscan._check.trainers.memory import only_the_shuffle_buffer

EFFICIENTDET = Trainer(
    name="efficientdet",
    defaults=DEFAULTS,
    config_module="fastscan._check.trainers.efficientdet.config",
    title="EfficientDet (google/automl)",
    keys=COMMON_KEYS,
    label_map_syntax="yaml",
    class_source="label",
    masks_if_present=False,
    fails_at_box_limit=True,
    box_limit_fix="set max_instances_per_image={above} in the hparams{line}.",
    box_limit_details="The limit must be higher than the number of boxes, not equal to it. Forks "
    "from before June 2020 do not have this hparam, and fail with an error such as "
    '"assertion failed: [{most}]". '
    "In those forks, edit the constant MAX_NUM_INSTANCES in dataloader.py.",
    memory=only_the_shuffle_buffer,
    spell_settings=as_yaml_or_pairs("--hparams"),
    metric_cap_fix="This limit is in the evaluation code. To raise it, set "
    f"coco_eval.params.maxDets[2] = {{most}} before coco_eval.evaluate() in coco_metric.py. "
    f"{HEADLINE_AP_IS_LOST}",
    reactions={
        **COMMON,
        **TPU_LINEAGE,
        "pattern.unmatched": crash("cannot start", "No files matched pattern"),
        "boxes.too-many": crash(
            "stops at the first affected image", "please increase config.max_instances_per_image"
        ),
        "box.nan": silent("computes NaN box targets, and treats every anchor as positive"),
        "box.inverted": silent("keeps these boxes, and matches them with anchors that do not fit"),
        "class.negative": silent("ignores the anchors of these boxes"),
        "id.text": crash(
            "stops because it converts the id to a number",
            "StringToNumberOp could not correctly convert string",
        ),
        "id.repeated-as-float": silent(
            "reads ids as 32-bit floats, so it treats these images as one image in evaluation",
            only_in_eval=True,
        ),
        "image.thin": crash(
            "stops when random scaling shrinks the width or height to 0 pixels",
            "output dimensions must be positive",
        ),
        **harmless(
            "class.unknown-text",
            "classes.surplus",
            "file.plain",
            "id.float",
            "image.rank-four",
            "maps.differ",
            "mask.above-one",
            "size.wrong",
        ),
    },
)

FAMILY = (EFFICIENTDET,)
