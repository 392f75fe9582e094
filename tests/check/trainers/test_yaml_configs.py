"""EfficientDet's hparams, Model Garden's experiments, and the YAML under both."""

import subprocess
import sys
from pathlib import Path

import fastscan
import pytest
from fastscan._check.trainers.configs import read_config
from fastscan._check.trainers.efficientdet.config import read_hparams, read_hparams_yaml
from fastscan._formats import yaml_tree

HPARAMS = """\
num_classes: 2
image_size: 640x320
label_map: {1: cat, 2: dog}
heads: [object_detection, segmentation]
max_instances_per_image: 200
nms_configs:
  max_output_size: 200
"""

GARDEN = """\
task:
  model:
    num_classes: 3
    input_size: [512, 640, 3]
    rpn_head: {num_convs: 1}
  train_data: &data
    input_path: 'a*, b*'
    global_batch_size: 8
    file_type: tfrecord_compressed
    parser:
      max_num_instances: 300
    decoder:
      type: label_map_decoder
      label_map_decoder:
        label_map: map.csv
        mask_binarize_threshold: 0.0
  validation_data:
    <<: *data
    input_path: [val]
"""


def read(text, path="config.yaml"):
    return read_config(text.encode(), path)


def test_hparams_from_yaml():
    config = read(HPARAMS)
    as_flag = read_hparams_yaml(HPARAMS.encode(), "config.yaml")
    assert config._replace(overrides=()) == as_flag._replace(overrides=())
    assert (config.trainer, config.problems) == ("efficientdet", ())
    assert config.image_size.value == (320, 640)
    assert config.label_map.ids_by_text() == {"cat": 1, "dog": 2}
    assert config.evals[0].max_boxes.where == "config.yaml line 5"
    assert config.train.load_masks.value


def test_pairs_apply_on_top_of_yaml():
    config = read_hparams("num_classes=5, jitter_min=.5,heads=object_detection,", read(HPARAMS))
    assert (config.num_classes.value, config.num_classes.where) == (5, "--hparams")
    assert (config.num_classes.source, config.jitter_min.value) == ("flag", 0.5)
    assert (config.train.max_boxes.line, config.train.load_masks.value) == (5, False)
    assert (config.problems, len(config.label_map.items)) == ((), 2)


def test_pairs_nest_and_list():
    config = read_hparams(
        "nms_configs.method=hard,heads=object_detection*segmentation,regenerate_source_id=True,"
        "skip_crowd_during_training=false,var_freeze_expr=(a|b),image_size=512"
    )
    assert (config.problems, config.image_size.value) == ((), (512, 512))
    assert config.predicts_masks.value
    assert (config.train.regenerate_source_id.value, config.train.skip_crowd.value) == (True, False)


def test_the_ways_to_name_a_label_map():
    coco = read_hparams("label_map=coco").label_map
    assert (coco.syntax, len(coco.items), coco.ids_by_text()["toothbrush"]) == ("builtin", 80, 90)
    assert read_hparams("label_map={1: 'cat'}").label_map.ids_by_text() == {"cat": 1}
    config = read_hparams("label_map=pets.yaml", read(HPARAMS))
    assert (config.label_map, config.train.label_map_path.value) == (None, "pets.yaml")


@pytest.mark.parametrize(
    ("pairs", "readable", "effect", "words"),
    [
        ("num_class=3", True, "crash", "write num_classes"),
        ("nms_configs.max_output=3", True, "crash", "write max_output_size"),
        ("train_scale_min=0.5", True, None, "older versions"),
        ("num_classes=three", True, "crash", "an integer"),
        ("image_size=512*512", True, "crash", "WIDTHxHEIGHT"),
        ("regenerate_source_id=no", True, "silent", "counts as true"),
        ("label_map=map.pbtxt", True, "crash", "coco, voc, waymo"),
        ("label_map={1: 'a', 2: 'b'}", False, "crash", "every comma"),
        ("num_classes=1 jitter_min=1", False, "crash", "separate pairs with commas"),
        ("config.yml", False, "crash", "ends in .yaml"),
    ],
)
def test_flawed_pairs(pairs, readable, effect, words):
    config = read_hparams(pairs)
    (problem,) = config.problems
    assert (config.readable, problem.effect, problem.where) == (readable, effect, "--hparams")
    assert words in f"{problem.cause}; {problem.fix}"


def test_a_garden_experiment():
    config = read(GARDEN)
    assert (config.trainer, config.architecture, config.problems) == (
        "model-garden",
        "maskrcnn",
        (),
    )
    assert (config.num_classes.value, config.batch_size.value) == (3, 8)
    assert (config.resizer.value.height, config.resizer.value.width) == (512, 640)
    train, validation = config.readers
    assert [pattern.value for pattern in train.patterns + validation.patterns] == [
        "a*",
        "b*",
        "val",
    ]
    assert (train.load_masks.value, train.load_masks.is_default) == (True, True)
    assert (train.skip_crowd.value, validation.skip_crowd.value) == (True, False)
    assert validation.max_boxes.name == "task.validation_data.parser.max_num_instances"
    assert (validation.max_boxes.value, validation.max_boxes.line) == (300, 11)
    assert train.label_map_path.value == "map.csv"
    assert train.compressed.value and train.class_from_text.value and train.binarize_masks.value


def test_a_garden_file_may_say_little():
    config = read("runtime:\n  num_gpus: 1\n")
    assert (config.problems, config.num_classes, config.architecture) == ((), None, None)
    assert read("# --experiment=retinanet_resnetfpn_coco\ntask:\n").architecture == "retinanet"


@pytest.mark.parametrize(
    ("old", "new", "line", "effect", "words"),
    [
        ("max_num_instances", "max_num_instance", 11, "crash", "write max_num_instances"),
        ("num_classes: 3", "num_classes: '3'", 3, "crash", "without quotes"),
        ("[512, 640, 3]", "512", 4, "crash", "[height, width, 3]"),
        ("tfrecord_compressed", "gzip", 9, "crash", "tfrecord_compressed"),
        ("type: label_map_decoder", "", 14, "silent", "not used"),
        ("label_map: map.csv", "", 13, "crash", "no label map"),
        ("[val]", "7", 19, "crash", "list of paths"),
        ("  validation_data:", "validation_data:", 17, "crash", "no setting"),
    ],
)
def test_a_flawed_garden_experiment(old, new, line, effect, words):
    problem = read(GARDEN.replace(old, new)).problems[0]
    assert (problem.line, problem.effect) == (line, effect)
    assert words in f"{problem.cause}; {problem.fix}"


def test_tabs_are_read_unless_mixed_with_spaces():
    config = read(GARDEN.replace("  ", "\t"))
    assert (config.train.max_boxes.value, [problem.line for problem in config.problems]) == (
        300,
        [2],
    )
    assert not read(GARDEN.replace("    num_classes", "\tnum_classes")).readable


@pytest.mark.parametrize(
    ("text", "path", "trainer", "cause"),
    [
        (GARDEN, "experiment", "model-garden", None),
        ("model { ssd {} }", "pipeline.txt", "od-api", None),
        ("image_size: !!python/tuple [2, 3]", "a.yaml", "efficientdet", None),
        (HPARAMS, "a.yml", "efficientdet", "ends in .yaml"),
        ("item { id: 1 }", "map.pbtxt", "od-api", "label map"),
        ("- cat\n- dog\n", "data.yaml", "efficientdet", "any trainer that fastscan knows"),
        ("name: !!python/object/apply:print [1]", "a.yaml", "efficientdet", "tag"),
        ("name: a\n---\nname: b", "a.yaml", "efficientdet", "second YAML document"),
        ("name: &a [*a]", "a.yaml", "efficientdet", "alias"),
        ("name: {{ model }}", "a.yaml", "efficientdet", "used as a key"),
        ("name: " + "[" * 100_000, "a.yaml", "efficientdet", "64 deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_kinds_are_told_apart(text, path, trainer, cause):
    config = read(text, path)
    assert config.trainer == trainer
    assert [cause in problem.cause for problem in config.problems] == [True] * (cause is not None)


def test_aliases_are_not_expanded():
    levels = [f"&a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(50)]
    config = read(f"fpn_config: [&a0 x, {', '.join(levels)}]\nnum_classes: *a50\n")
    assert "is a list" in config.problems[0].cause


def test_merges_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(yaml_tree, "MAX_NODES", 1000)
    keys = ", ".join(f"k{n}: 0" for n in range(100))
    config = read(f"fpn_config: [&a {{{keys}}}, {'{<<: *a}, ' * 20}]")
    assert "more than 1,000 values" in config.problems[0].cause


def test_yaml_is_imported_only_to_read_yaml():
    code = (
        "import sys; from fastscan._check.trainers.configs import read_config;"
        "from fastscan._check.trainers.efficientdet.config import read_hparams;"
        "from fastscan._formats.labels.read import read_label_map; read_hparams('num_classes=1');"
        "read_config(b'model {}', 'a.config'); read_label_map(b'1,a', 'a.csv');"
        "sys.exit('yaml' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=Path(fastscan.__file__).parents[1], check=True)
