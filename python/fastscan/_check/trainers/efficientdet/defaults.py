"""EfficientDet's default settings, under the names that it uses for them."""

from fastscan._check.config.model import Cap, Config, Reader
from fastscan._formats.setting import Setting

_EVAL = Reader(
    role="eval",
    max_boxes=Setting(100, "max_instances_per_image"),
    load_masks=Setting(False, "heads"),
    regenerate_source_id=Setting(False, "regenerate_source_id"),
)

DEFAULTS = Config(
    trainer="efficientdet",
    train=_EVAL._replace(
        role="train",
        shuffle=Setting(True),
        shuffle_buffer_size=Setting(64),
        skip_crowd=Setting(True, "skip_crowd_during_training"),
    ),
    evals=(_EVAL,),
    num_classes=Setting(90, "num_classes"),
    caps=(Cap("total", Setting(100, "nms_configs.max_output_size")), Cap("scored", Setting(100))),
    predicts_masks=Setting(False, "heads"),
    batch_size=Setting(64, "--train_batch_size"),
    # The size of D1, the model that is trained unless --model_name picks another.
    image_size=Setting((640, 640), "image_size"),
    jitter_min=Setting(0.1, "jitter_min"),
)
