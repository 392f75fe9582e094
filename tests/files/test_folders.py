"""A project's folder is searched for its dataset, whose splits and label map are found by name."""

import os
import random
import shlex

import fastscan
import pytest
from support import (
    LABEL,
    LABEL_MAP,
    TEXT,
    XMIN,
    flowing,
    record,
    run,
    run_json,
    sound,
    spread,
    write,
    write_bytes,
)

DOG = {LABEL: [2, 2], TEXT: [b"dog"] * 2}


def project(root, *names, count=2):
    for at, name in enumerate(names):
        write(root / name, sound(count, at * count))
    return root


def splits(path, **options):
    return [(it.label, it.name) for it in fastscan.check(path, **options).splits]


def found(path, rule, **options):
    return [it for it in fastscan.check(path, **options).findings if it.rule == rule]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ("a/b/test/p.tfrecord", "a/b/train/p.tfrecord", "a/b/valid/p.tfrecord"),
            "train valid test",
        ),
        (("data/trainData.record", "data/myValSet.record"), "train val"),
        (
            ("coco_train2017.record-00000-of-00001", "coco_dev2017.record-00000-of-00001"),
            "train dev",
        ),
        (("test_run_train.record", "test_run_eval.record"), "train eval"),
        (("train/train.record", "valid/train.record"), "train valid"),
        (("d/train_records/0.tfrec", "d/val/0.tfrec"), "train val"),
        (("valid/p.record", "test/p.record"), "valid test"),
        (("contest.record", "interval.record"), "train"),
        (("pets.record", "pets_val.record"), "train val"),
    ],
)
def test_names_tell_splits_only_by_whole_words(names, expected, tmp_path):
    roles = [(it, "train" if it == "train" else "eval") for it in expected.split()]
    assert splits(project(tmp_path, *names)) == roles
    assert [(it.name, it.role) for it in fastscan.stats(tmp_path).splits] == roles


@pytest.mark.parametrize("names", [("test.record",), ("test-1.record", "test-2.record")])
def test_a_lone_split_is_for_training_under_its_own_name(names, tmp_path):
    assert splits(project(tmp_path, *names)) == [("test", "train")]
    assert [split.role for split in fastscan.stats(tmp_path).splits] == ["train"]


def test_eval_overrides_names_and_keeps_its_splits_apart(tmp_path):
    root = project(tmp_path, "a/train.record", "a/val.record", "valid/p.record", "test/p.record")
    assert splits(root / "a", eval=[root / "valid", root / "test"]) == [
        ("train", "train"),
        ("valid", "eval"),
        ("test", "eval"),
    ]


def test_tfds_names_its_own_splits(tmp_path):
    project(
        tmp_path, "test_set-extra.tfrecord-00000-of-00001", "test_set-test.tfrecord-00000-of-00001"
    )
    write_bytes(tmp_path / "dataset_info.json", '{"splits": [{"name": "extra"}, {"name": "test"}]}')
    assert splits(tmp_path) == [("extra", "train"), ("test", "eval")]


def test_the_search_passes_over_what_is_no_data_and_says_so(tmp_path):
    others = (
        ".cache/a.record",
        "env/lib/a.record",
        "checkpoints/a.record",
        "object_detection/test_data/a.record",
    )
    project(tmp_path, "data/a.record", *others)
    write_bytes(tmp_path / "env/pyvenv.cfg", "")
    os.symlink(tmp_path, tmp_path / "data/loop")
    done = run("count", ".", "--json", cwd=tmp_path, status=0)
    assert flowing(done.stderr) == (
        "Found 1 record file in data. "
        "Skipped .cache, checkpoints, env and object_detection/test_data."
    )


@pytest.mark.parametrize(
    "names",
    [
        ("v1/train/a.record", "v2/train/a.record"),
        ("d/1.0.0/a.record", "d/2.0.0/a.record"),
        ("train/a.record", "train_old/a.record"),
        ("my-test-files/iris/eval/a.record", "my-test-files/taxi/a.record"),
    ],
)
def test_several_datasets_are_listed_and_not_mixed(names, tmp_path):
    done = run("check", ".", cwd=project(tmp_path, *names), status=2)
    assert done.stderr.splitlines()[1:] == [f"  {os.path.dirname(it)}  (1 file)" for it in names]


def test_a_config_that_names_the_records_is_used(tmp_path):
    project(tmp_path, "data/a.record")
    reader = 'train_input_reader { tf_record_input_reader { input_path: "data/a.record" } }'
    write_bytes(tmp_path / "m/pipeline.config", "model { ssd { num_classes: 1 } }\n" + reader)
    write_bytes(tmp_path / "app.config", "<configuration/>")
    report = run_json("check", ".", cwd=tmp_path)
    assert report["trainers"] == ["od-api", "od-api-legacy"]
    assert report["notes"][-1] == "Using the config m/pipeline.config."


def test_a_config_overrides_the_names_of_paths_and_says_so(tmp_path):
    project(tmp_path, "train.record", "val.record")
    reader = 'train_input_reader { tf_record_input_reader { input_path: "train.record" } }'
    config = write_bytes(tmp_path / "a.config", "model { ssd { num_classes: 1 } }\n" + reader)
    merged = fastscan.check(tmp_path, config=config)
    assert [it.label for it in merged.splits] == ["train"]
    assert "the files whose names suggest val. Pass those files with --eval" in merged.notes[0]
    apart = fastscan.check(tmp_path / "train.record", eval=tmp_path / "val.record", config=config)
    assert not apart.notes


def test_the_one_label_map_beside_the_records_is_used_and_implies_its_trainer(tmp_path):
    for split in ("train", "valid"):
        write(tmp_path / split / "p.record", [record({TEXT: [b"cow"] * 2}, seed=len(split))])
        write_bytes(tmp_path / split / "p_label_map.pbtxt", LABEL_MAP)
    write_bytes(tmp_path / "train/graph.pbtxt", "node { name: 'a' }")
    assert fastscan.check(tmp_path).trainers == ("od-api", "od-api-legacy")
    assert found(tmp_path, "class-not-in-label-map")
    assert [it.name for it in fastscan.stats(tmp_path).unused_classes] == ["dog"]
    write_bytes(tmp_path / "train/other.pbtxt", "item { id: 1 name: 'cow' }")
    assert not found(tmp_path, "class-not-in-label-map")
    assert "No label map was used" in fastscan.check(tmp_path).notes[-1]


@pytest.mark.parametrize("union", ["trainval", "all"])
def test_a_union_of_splits_is_no_leak(union, tmp_path):
    project(tmp_path, "train.record", "val.record")
    write(tmp_path / f"{union}.record", sound(4))
    assert fastscan.check(tmp_path).findings == ()


def test_a_union_can_still_leak_into_another_split(tmp_path):
    write(tmp_path / "trainval.record", sound(4))
    write(tmp_path / "test.record", sound(3, 3))
    assert [it.count for it in found(tmp_path, "split-leakage")] == [1]


def test_a_shard_that_is_read_as_evaluation_is_not_missing(tmp_path):
    names = [f"a-{n:05}-of-00003" for n in range(3)]
    *train, held_out = (project(tmp_path, *names) / name for name in names)
    assert not found(train, "missing-shard", eval=held_out)
    assert found(train, "missing-shard")


def test_unrelated_files_are_not_judged_as_one_sequence(tmp_path):
    cats = write(tmp_path / "cats.record", sound(70))
    dogs = write(tmp_path / "dogs.record", [record(DOG, seed=70 + n) for n in range(70)])
    assert not found(tmp_path, "unshuffled")
    assert found([cats, dogs], "unshuffled")


def test_fixes_from_the_root_can_be_followed_one_after_another(tmp_path):
    write(
        tmp_path / "train/p.record", [record({XMIN: [0.6, 0.2]}, seed=40), *map(spread, range(9))]
    )
    write(tmp_path / "valid/p.record", map(spread, range(8, 12)))
    commands = [
        it["command"] for it in run_json("check", ".", cwd=tmp_path)["findings"] if it["command"]
    ]
    assert len(commands) > 1
    for at, command in enumerate(commands):
        assert run(*shlex.split(command)[1:-1], f"copy{at}", cwd=tmp_path).returncode != 2


def test_stats_of_a_split_are_those_of_its_files_alone(tmp_path):
    train = write(tmp_path / "train.record", [*sound(3), record(DOG, seed=3)])
    held_out = write(tmp_path / "val.record", [record(DOG, seed=9)])
    whole = fastscan.stats([held_out, train], threads=3)
    for split, path in zip(whole.splits, (train, held_out), strict=True):
        assert split._replace(name="train", role="train") == fastscan.stats(path).splits[0]
    assert [(it.text, it.share) for it in whole.splits[0].classes] == [("cat", 0.75), ("dog", 0.25)]
    assert "Class dog 25.0% 100.0%" in flowing(run("stats", tmp_path).stdout)


def test_a_marked_shift_is_reported_and_a_small_sample_is_not(tmp_path):
    def drawn(rng, count, dogs, first):
        return [record(DOG if rng.random() < dogs else None, seed=first + n) for n in range(count)]

    train = write(tmp_path / "a.record", drawn(random.Random(0), 200, 0.2, 0))
    for seed in range(20):
        alike = write(tmp_path / "b.record", drawn(random.Random(seed), 3 + seed, 0.2, 500))
        assert not found(train, "split-shift", eval=alike)
    shifted = write(tmp_path / "b.record", drawn(random.Random(1), 40, 0.8, 500))
    assert "boxes of class 'dog' make up" in found(train, "split-shift", eval=shifted)[0].message


def test_every_hit_can_be_listed_by_a_path_that_tells_its_file(tmp_path):
    write(tmp_path / "train/p.record", sound(3, 100))
    write(tmp_path / "valid/p.record", [record({XMIN: [0.6, 0.2]}, seed=n) for n in range(14)])
    for asked, listed in (("all", 14), (12, 12), (1, 1)):
        done = run("check", ".", "--examples", asked, "--select", "empty-box", cwd=tmp_path)
        assert done.stdout.count("valid/p.record record") == listed


def test_images_that_two_training_splits_share_are_reported(tmp_path):
    write(tmp_path / "train.record", sound(6))
    write(tmp_path / "extra.record", sound(4, first=4))
    findings = fastscan.check(tmp_path, select="duplicate-image").findings
    assert [(finding.count, finding.command) for finding in findings] == [(2, None)]
