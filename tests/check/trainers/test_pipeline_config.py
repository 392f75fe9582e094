"""The Object Detection API's pipeline.config."""

import pytest
from fastscan._check.config.model import Resizer
from fastscan._check.trainers.configs import read_config
from fastscan._check.trainers.registry import TRAINERS
from fastscan._formats.setting import Setting

PIPELINE = """\
model {
  faster_rcnn {
    num_classes: 3
    number_of_stages: 3
    image_resizer { keep_aspect_ratio_resizer { max_dimension: 800 } }
    second_stage_box_predictor { mask_rcnn_box_predictor { predict_instance_masks: true } }
    first_stage_max_proposals: 300
  }
}
train_config {
  batch_size: 2
  batch_queue_capacity: 10
  data_augmentation_options { random_horizontal_flip {} }
  data_augmentation_options { ssd_random_crop {} }
}
train_input_reader: {
  tf_record_input_reader { input_path: ["a.record", "b-*.record"] }
  label_map_path: "map.pbtxt"
  load_instance_masks: true
  mask_type: PNG_MASKS
  max_number_of_boxes: 300
}
eval_config { num_examples: 40 }
eval_input_reader { tf_record_input_reader { input_path: "val.record" } shuffle: false }
eval_input_reader { input_type: TF_SEQUENCE_EXAMPLE num_keypoints: 17 }
"""


def read(text):
    return read_config(text.encode(), "pipeline.config")


def test_values_and_their_lines():
    config = read(PIPELINE)
    assert (config.problems, config.architecture) == ((), "faster_rcnn")
    assert config.train.max_boxes == Setting(
        300, "train_input_reader.max_number_of_boxes", "pipeline.config", 21, "file"
    )
    assert config.num_classes.where == "pipeline.config line 3"
    assert config.resizer.value == Resizer(
        kind="keep_aspect_ratio", min_dimension=600, max_dimension=800, pad_to_max_dimension=False
    )
    assert [pattern.value for pattern in config.train.patterns] == ["a.record", "b-*.record"]
    assert (config.train.label_map_path.value, config.train.mask_type.value) == ("map.pbtxt", "png")
    assert (config.batch_size.value, config.batch_queue_capacity.value) == (2, 10)
    assert (config.random_crop.value, config.random_crop.line) == (True, 14)
    assert config.predicts_masks.value
    assert config.eval_num_examples.value == 40


def test_each_reader_has_its_own_settings():
    train, first, second = read(PIPELINE).readers
    assert (train.class_from_text.value, first.class_from_text.value) == (True, False)
    assert (first.max_boxes.value, first.max_boxes.where) == (100, "the default")
    assert (first.shuffle.value, second.shuffle.value) == (False, True)
    assert (second.sequence.value, second.num_keypoints.value) == (True, 17)


def test_blocks_merge_and_the_last_value_wins():
    more = 'train_input_reader { max_number_of_boxes: 7 tf_record_input_reader {input_path: "c"} }'
    train = read(PIPELINE + more).train
    assert (train.max_boxes.value, len(train.patterns), train.load_masks.value) == (7, 3, True)


def test_a_second_architecture_replaces_the_first():
    config = read(PIPELINE + "model { ssd { image_resizer { fixed_shape_resizer {} } } }")
    assert (config.architecture, config.num_classes) == ("ssd", None)
    assert config.resizer.value == Resizer(kind="fixed_shape", height=300, width=300)


def test_masks_are_predicted_only_by_a_third_stage_or_a_mask_task():
    assert not read(PIPELINE.replace("stages: 3", "stages: 2")).predicts_masks.value
    assert read("model { center_net { mask_estimation_task {} } }").predicts_masks.value


@pytest.mark.parametrize(
    ("old", "new", "line", "cause", "fix"),
    [
        ("max_number_of_boxes", "max_num_boxes", 21, "max_num_boxes", "max_number_of_boxes"),
        ("num_classes", "num_clases", 3, "num_clases", "num_classes"),
        ("batch_size", "batchsize", 11, "batchsize", "batch_size"),
        ("batch_size: 2", "batch_size: 2.5", 11, "2.5", "32-bit integer"),
        ("batch_size: 2", "batch_size: -2", 11, "-2", "non-negative"),
        ("PNG_MASKS", "PNG", 20, "PNG", "PNG_MASKS"),
        ("PNG_MASKS", '"PNG_MASKS"', 20, "quoted", "without quotes"),
        ("load_instance_masks: true", "load_instance_masks: yes", 19, "yes", "true or false"),
        ('"map.pbtxt"', '["map.pbtxt"]', 18, "not a list", "brackets"),
        ('"val.record"', r'"data\val.record"', 24, "backslash", "forward slashes"),
    ],
)
def test_a_wrong_field_is_one_flaw(old, new, line, cause, fix):
    config = read(PIPELINE.replace(old, new))
    (problem,) = config.problems
    assert (config.readable, problem.line, problem.effect) == (True, line, "crash")
    assert cause in problem.cause
    assert fix in problem.fix


def test_a_windows_path_is_read_as_meant():
    config = read(PIPELINE.replace("val.record", r"data\val.record"))
    assert config.evals[0].patterns[0].value == r"data\val.record"
    assert read(PIPELINE.replace("val.record", r"data\\val.record")).problems == ()


def test_two_augmentations_in_one_block_keep_the_last():
    config = read("train_config{data_augmentation_options{ssd_random_crop{} rgb_to_gray{}}}")
    assert (config.random_crop.value, config.problems[0].effect) == (False, None)


@pytest.mark.parametrize(
    "text",
    [
        "",
        PIPELINE.replace("train_input_reader", "train_input_readr"),
        PIPELINE.replace("  }\n}\n", "}\n"),
        PIPELINE[:150],
    ],
)
def test_a_config_in_doubt_holds_only_defaults(text):
    config = read(text)
    assert not config.readable
    assert config.problems
    assert config.train == TRAINERS["od-api"].defaults.train


@pytest.mark.parametrize(
    ("trainer", "max_boxes"),
    [
        ("od-api", "train_input_reader.max_number_of_boxes"),
        ("od-api-legacy", "train_input_reader.max_number_of_boxes"),
        ("efficientdet", "max_instances_per_image"),
        ("model-garden", "task.train_data.parser.max_num_instances"),
    ],
)
def test_defaults_carry_the_trainers_key_names(trainer, max_boxes):
    config = TRAINERS[trainer].defaults
    assert config.train.max_boxes == Setting(100, max_boxes)
    for owner in (config, *config.readers):
        values = [getattr(owner, name) for name in type(owner).__annotations__]
        assert all(value.is_default for value in values if isinstance(value, Setting))
