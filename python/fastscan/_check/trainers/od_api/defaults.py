"""The Object Detection API's default settings, under the names that it uses for them."""

from fastscan._check.config.model import Cap, Config, Reader
from fastscan._files.splits import Role
from fastscan._formats.setting import Setting


def _reader(role: Role) -> Reader:
    block = f"{role}_input_reader"
    return Reader(
        role=role,
        max_boxes=Setting(100, f"{block}.max_number_of_boxes"),
        load_masks=Setting(False, f"{block}.load_instance_masks"),
        mask_type=Setting("float", f"{block}.mask_type"),
        num_keypoints=Setting(0, f"{block}.num_keypoints"),
        num_additional_channels=Setting(0, f"{block}.num_additional_channels"),
        shuffle=Setting(True, f"{block}.shuffle"),
        shuffle_buffer_size=Setting(2048, f"{block}.shuffle_buffer_size"),
        num_parallel_map_calls=Setting(64, f"{block}.num_parallel_map_calls"),
        prefetch_size=Setting(512, f"{block}.prefetch_size"),
        num_prefetch_batches=Setting(2, f"{block}.num_prefetch_batches"),
        num_parallel_batches=Setting(8, f"{block}.num_parallel_batches"),
        sequence=Setting(False, f"{block}.input_type"),
        binarize_masks=Setting(True),
        class_from_text=Setting(False, f"{block}.label_map_path"),
    )


DEFAULTS = Config(
    trainer="od-api",
    train=_reader("train"),
    evals=(_reader("eval"),),
    batch_size=Setting(32, "train_config.batch_size"),
    batch_queue_capacity=Setting(150, "train_config.batch_queue_capacity"),
    num_batch_queue_threads=Setting(8, "train_config.num_batch_queue_threads"),
    prefetch_queue_capacity=Setting(5, "train_config.prefetch_queue_capacity"),
    random_crop=Setting(False, "train_config.data_augmentation_options"),
    caps=(
        Cap("total", Setting(100, "max_total_detections"), assumed=True),
        Cap("class", Setting(100, "max_detections_per_class"), assumed=True),
        Cap("scored", Setting(100, "eval_config.metrics_set"), assumed=True),
    ),
    eval_num_examples=Setting(5000, "eval_config.num_examples"),
)
