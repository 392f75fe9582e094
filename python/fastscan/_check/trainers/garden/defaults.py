"""Model Garden's default settings, under the names that it uses for them."""

from fastscan._check.config.model import Cap, Config, Reader
from fastscan._files.splits import Role
from fastscan._formats.setting import Setting

MAX_DETECTIONS = Setting(100, "task.model.detection_generator.max_num_detections")
MAX_SCORED = Setting(100, "task.max_num_eval_detections")


def _reader(role: Role, block: str) -> Reader:
    decoder = f"{block}.decoder.simple_decoder"
    return Reader(
        role=role,
        max_boxes=Setting(100, f"{block}.parser.max_num_instances"),
        load_masks=Setting(False, "task.model.include_mask"),
        shuffle_buffer_size=Setting(10000, f"{block}.shuffle_buffer_size"),
        compressed=Setting(False, f"{block}.file_type"),
        regenerate_source_id=Setting(False, f"{decoder}.regenerate_source_id"),
        binarize_masks=Setting(False, f"{decoder}.mask_binarize_threshold"),
        class_from_text=Setting(False, f"{block}.decoder.type"),
    )


DEFAULTS = Config(
    trainer="model-garden",
    train=_reader("train", "task.train_data")._replace(
        shuffle=Setting(True),
        skip_crowd=Setting(True, "task.train_data.parser.skip_crowd_during_training"),
    ),
    evals=(_reader("eval", "task.validation_data"),),
    predicts_masks=Setting(False, "task.model.include_mask"),
    caps=(Cap("total", MAX_DETECTIONS), Cap("scored", MAX_SCORED)),
    batch_size=Setting(0, "task.train_data.global_batch_size"),
)
