"""Whatever the files are called, no command moves a record to another split or loses an image."""

import os
import random
from pathlib import Path

import fastscan
import pytest
from support import SOURCE_ID, picture, record, sound, write

STYLES = [
    {"train": "train{}.record", "val": "val{}.record", "test": "test{}.record"},
    {"train": "pets{}.record", "val": "pets_val{}.record"},
    {"train": "pets{}.record", "test": "petsTest{}.tfrecord"},
    {"train": "train_strain{}.record", "val": "val_strain{}.record"},
    {"train": "train{}.record", "val": "val/val{}.record", "test": "test/part{}.record"},
    {"train": "pets{}.record", "val": "pets_val/pets{}.record"},
    {"train": "train/x{}.tfrecord", "val": "valid/x{}.tfrecord", "test": "test/x{}.tfrecord"},
    {"train": "train/x{}.record", "val": "train/x_val{}.record", "test": "test/x{}.record"},
    {"train": "train{}.record", "val": "val/train{}.record", "test": "test{}.record"},
    {"train": "train2017/part{0}/x.record", "val": "val2017/part{0}/x.record"},
]
FLAGS = [
    {"shuffle": True},
    {"shards": 2},
    {"merge_duplicates": True},
    {"drop": ["duplicate-image", "duplicate-source-id"], "trainer": "model-garden"},
    {"drop": ["duplicate-image", "split-leakage"]},
]
PICTURES = [picture(seed) for seed in range(60)]


def grow_tree(root, style, chance):
    """Returns the numbers of each split's pictures. Some pictures are written twice."""
    unused, truth = iter(range(len(PICTURES))), {}
    for split, name in style.items():
        truth[split] = set()
        for part in range(chance.randint(1, 3)):
            seeds = [next(unused) for _ in range(chance.randint(3, 6))]
            records = [record(seed=seed) for seed in seeds]
            if chance.random() < 0.5:
                # The first copy has another record's id, so two rules each want one copy gone.
                records[1][SOURCE_ID] = records[0][SOURCE_ID]
                records.append(record({SOURCE_ID: [b"%d" % (100 + seeds[1])]}, seed=seeds[1]))
            write(root / name.format(part), records)
            truth[split] |= set(seeds)
    return truth


def pictures_by_split(folder):
    """Read from the bytes of the files. The innermost held-out name in a path is its split."""
    found = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        name, data = str(path.relative_to(folder)).lower(), path.read_bytes()
        split = max(
            ("train", "val", "test"),
            key=lambda word: 0 if word == "train" else 2 * name.rfind(word) + 1,
        )
        if held := {seed for seed, image in enumerate(PICTURES) if image in data}:
            found.setdefault(split, set()).update(held)
    return found


@pytest.mark.parametrize("seed", range(40))
def test_writing_commands_keep_every_image_in_its_split(tmp_path, seed):
    chance, data = random.Random(seed), tmp_path / "data"
    truth = grow_tree(data, STYLES[seed % len(STYLES)], chance)
    assert pictures_by_split(data) == truth

    flags = {name: value for flag in chance.sample(FLAGS, 3) for name, value in flag.items()}
    carves = "val" not in truth and chance.random() < 0.7
    fastscan.fix(data, out=tmp_path / "fixed", val_split=0.3 if carves else None, **flags)
    fixed = pictures_by_split(tmp_path / "fixed")
    assert len(fastscan.stats(tmp_path / "fixed").splits) == len(fixed)
    if carves:
        assert not fixed["val"] & fixed["train"]
        fixed["train"] |= fixed.pop("val")
    assert fixed == truth

    fastscan.convert(data, to=chance.choice(["coco", "voc", "yolo"]), out=tmp_path / "exported")
    assert pictures_by_split(tmp_path / "exported") == truth


def labels(report):
    return {split.label: split.records for split in report.splits}


def test_a_given_training_split_is_not_pooled_with_a_held_out_file(tmp_path):
    paths = [write(tmp_path / name, sound(2)) for name in ("strain.record", "strain_val.record")]
    other = write(tmp_path / "other.record", sound(1, 5))
    with pytest.raises(fastscan.UsageError, match="would mix"):
        fastscan.fix(paths, eval=other, shuffle=True, out=tmp_path / "out")


def test_subfolders_are_read_or_named(tmp_path):
    for at, name in enumerate(["train.record", "val/a.record", "test_output/a.record"]):
        write(tmp_path / name, sound(2, 2 * at))
    report = fastscan.check(tmp_path)
    assert labels(report) == {"train": 2, "val": 2}
    assert any("Skipped the records" in note and "test_output" in note for note in report.notes)
    assert labels(fastscan.check(tmp_path, eval=tmp_path / "val")) == {"train": 2, "eval": 2}


@pytest.mark.parametrize("training", ["train.record", "train/a.record"])
def test_a_split_folder_that_cannot_be_read_is_an_error(tmp_path, monkeypatch, training):
    write(tmp_path / training, sound(2))
    (tmp_path / "val").mkdir()
    scandir = os.scandir

    def refusing(path):
        if Path(path) == tmp_path / "val":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(fastscan.InputError, match="val: Permission denied"):
        fastscan.count(tmp_path)


@pytest.mark.parametrize("name", ["all", "trainval"])
@pytest.mark.parametrize(("first", "last"), [(0, 8), (1, 8), (0, 7), (4, 8)])
def test_a_union_has_all_of_its_splits(tmp_path, name, first, last):
    write(tmp_path / "train.record", sound(4))
    write(tmp_path / "val.record", sound(4, 4))
    write(tmp_path / f"{name}.record", sound(last - first, first))
    rules = {finding.rule for finding in fastscan.check(tmp_path).findings}
    assert ("split-leakage" in rules) == ((first, last) != (0, 8))


def test_many_unrelated_names_are_one_split(tmp_path):
    for at, name in enumerate(["train", "val", *"abcdefghi"]):
        write(tmp_path / f"{name}.record", sound(1, at))
    assert labels(fastscan.check(tmp_path)) == {"train": 1, "other": 9, "val": 1}
