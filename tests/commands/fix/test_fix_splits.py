"""`fix` keeps a tree's shape and label maps, carves a validation split, and takes samples."""

import json
import shlex
from collections import Counter
from pathlib import Path

import fastscan
import pytest
from support import (
    IMAGE,
    LABEL,
    TEXT,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    flowing,
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)

MAP = "item { id: 1 name: 'cat' }\n"
SPLITS = ("train", "valid", "test")
TREE = sorted(f"{split}/{name}" for split in SPLITS for name in ("pets.pbtxt", "pets.tfrecord"))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(**records):
    for at, split in enumerate(SPLITS):
        write(Path("set", split, "pets.tfrecord"), records.get(split) or sound(4, at * 100))
        write_bytes(Path("set", split, "pets.pbtxt"), MAP)


def files(folder="out"):
    found = (it for it in Path(folder).rglob("*") if it.is_file() and it.suffix != ".jsonl")
    return sorted(it.relative_to(folder).as_posix() for it in found)


def column(path, key):
    return [it[key][0] for it in fastscan.records(path)]


def images(path):
    return [bytes(it) for it in column(path, IMAGE)]


def of_classes(**counts):
    names = [(at, name) for at, name in enumerate(counts, 1) for _ in range(counts[name])]
    return [
        record({LABEL: [at], TEXT: [name.encode()]}, boxes=1, seed=seed)
        for seed, (at, name) in enumerate(names)
    ]


def with_extents(first):
    def one(at):
        x, y = 0.01 + at / 40, 0.01 + at * 7 % 30 / 42
        box = {XMIN: [x], YMIN: [y], XMAX: [0.1 + at / 500], YMAX: [0.25 - at / 400]}
        return record(box, boxes=1, seed=first + at)

    return [one(at) for at in range(30)]


@pytest.mark.parametrize(
    "paths",
    ["set", "set/train set/valid set/test", "set/train --eval set/valid --eval set/test"],
)
def test_a_tree_keeps_its_shape_labels_and_label_maps(paths):
    export()
    repair = run_json("fix", *paths.split(), "--out", "out", status=0)
    assert files() == TREE
    assert [it["label"] for it in repair["check"]["splits"]] == list(SPLITS)


def test_one_evaluation_split_with_the_same_names_goes_by_role():
    export()
    run("fix", "set/train", "--eval", "set/valid", "--out", "out", status=0)
    assert {Path(it).parent.name for it in files()} == {"train", "eval"}


def test_like_named_files_of_one_split_keep_their_folders():
    write(Path("a/x.record"), sound(2))
    write(Path("b/x.record"), sound(2, 2))
    run("fix", "a", "b", "--out", "out", status=0)
    assert files() == ["a/x.record", "b/x.record"]


@pytest.mark.parametrize(
    ("flags", "maps"),
    [("--rename cat=lion", []), ("--compact-ids", ["label_map.pbtxt"])],
)
def test_a_label_map_that_would_be_wrong_stays_behind(flags, maps):
    export()
    repair = run_json("fix", "set", *flags.split(), "--out", "out", status=0)
    assert [it for it in files() if it.endswith(".pbtxt")] == maps
    assert any(note.startswith("fastscan did not copy set/") for note in repair["notes"])


def test_a_label_map_replaces_no_other_file():
    export()
    write_bytes(Path("out/pets.pbtxt"), "mine")
    run("fix", "set/train", "--out", "out", status=0)
    assert Path("out/pets.pbtxt").read_text() == "mine"


def test_a_drop_that_empties_a_split_fails():
    export(valid=sound(2))
    done = run("fix", "set", "--drop", "split-leakage", "--out", "out", status=1)
    assert "every record of the valid split" in flowing(done.stdout)


def test_the_command_for_the_copy_converts_one_of_two_evaluation_splits():
    export(test=with_extents(200))
    repair = run_json("fix", "set", "--out", "out", status=1)
    (command,) = (
        it["command"] for it in repair["check"]["findings"] if it["rule"] == "miswritten-boxes"
    )
    assert "--boxes-as test=xywh" in command
    run(*shlex.split(command)[1:], status=0)
    assert files("out-2") == TREE
    valid = "valid/pets.tfrecord"
    assert Path("out-2", valid).read_bytes() == Path("set", valid).read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_carving_keeps_copies_together_and_classes_on_both_sides(seed):
    records = of_classes(cat=60, dog=20, owl=2, yak=1)
    write(Path("train.record"), records + records[:17])
    flags = ("--val-split", "20%", "--seed", seed, "--out", "out")
    repair = run_json("fix", "train.record", *flags)
    train, val = images("out/train.record"), images("out/val.record")
    assert Counter(train + val) == Counter(images("train.record"))
    assert not {*train} & {*val}
    assert len(val) == 20
    classes = Counter(column("out/val.record", LABEL))
    assert (classes[3], classes[4]) == (1, 0)
    assert 3 <= classes[2] <= 5
    assert "yak" in repair["notes"][0]
    assert [it["label"] for it in repair["check"]["splits"]] == ["train", "val"]


def test_the_choice_depends_on_the_seed_and_not_on_the_order():
    records = of_classes(cat=20, dog=20)
    write(Path("a.record"), records)
    write(Path("b.record"), records[::-1])
    chosen = []
    for name, seed in (("a", 1), ("b", 1), ("a", 2)):
        run("fix", f"{name}.record", "--val-split", 0.25, "--seed", seed, "--out", f"{name}{seed}")
        chosen.append({*images(f"{name}{seed}/val/{name}.record")})
    assert chosen[0] == chosen[1] != chosen[2]


def test_carving_a_tfds_dataset_lists_the_new_split():
    write(Path("d/pets-train.tfrecord-00000-of-00001"), sound(10))
    write_bytes(Path("d/features.json"), "{}")
    info = {"splits": [{"name": "train", "shardLengths": ["10"]}]}
    write_bytes(Path("d/dataset_info.json"), json.dumps(info))
    run("fix", "d", "--val-split", 0.3, "--out", "out")
    splits = json.loads(Path("out/dataset_info.json").read_text())["splits"]
    assert {it["name"]: it["shardLengths"] for it in splits} == {"train": ["7"], "val": ["3"]}


@pytest.mark.parametrize(
    ("path", "share", "words"),
    [
        ("one.record", "0.5", "cannot move any image"),
        ("one.record", "20", "between 0 and 1, such as"),
        ("set", "0.5", "already a valid split"),
    ],
)
def test_carving_is_refused(path, share, words):
    export()
    write(Path("one.record"), sound(1) * 3)
    done = run("fix", path, "--val-split", share, "--out", "out", status=2)
    assert words in flowing(done.stderr)


def test_a_sample_of_shards_is_one_whole_set_with_every_class():
    records = of_classes(cat=38, dog=1, owl=1)
    for at in range(4):
        write(Path(f"d/a.record-0000{at}-of-00004"), records[at::4])
    repair = run_json("fix", "d", "--sample", 5, "--out", "out", status=0)
    assert (files(), repair["log"]) == (["a.record-00000-of-00001"], None)
    assert Counter(column("out", LABEL)) == {1: 3, 2: 1, 3: 1}


def test_a_sample_of_classification_records_has_every_class():
    labels = [0] * 30 + [1]
    rows = [
        {IMAGE: it[IMAGE], "image/class/label": [n]}
        for it, n in zip(sound(31), labels, strict=True)
    ]
    write(Path("a.record"), rows)
    run("fix", "a.record", "--sample", 2, "--out", "out")
    assert column("out", "image/class/label") == [0, 1]


def test_sharding_without_repair_keeps_every_byte():
    path = write(Path("a.record"), [record({XMIN: [0.9, 0.2]}), *sound(19, 1)])
    run("fix", path, "--shards", 2, "--no-repair", "--out", "out")
    assert b"".join(Path("out", it).read_bytes() for it in files()) == path.read_bytes()
    assert run_json("fix", path, "--out", "repaired")["records_edited"] == 1
