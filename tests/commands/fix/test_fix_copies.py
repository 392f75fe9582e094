"""`fix` keeps one copy of each image, and never puts copies on both sides of a new split."""

import random
from functools import cache
from pathlib import Path

import fastscan
import pytest
from shapes import example
from support import IMAGE, XMAX, XMIN, YMAX, YMIN, encode, record, scene, write

COMPARING = ["duplicate-image", "split-leakage", "near-leakage", "near-duplicate"]
IDS = "duplicate-source-id"
WIDTH, HEIGHT = scene(0).size


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def jpeg(picture, quality=90):
    return encode(scene(picture), "JPEG", quality=quality)


def photo(picture, quality=90, *, name=None, source_id=None, left=0.1):
    features = {
        IMAGE: [jpeg(picture, quality)],
        "image/width": [WIDTH],
        "image/height": [HEIGHT],
        "image/filename": [(name or str(picture)).encode()],
        "image/source_id": source_id and [b"%d" % source_id],
    }
    return record(features | {XMIN: [left], YMIN: [0.2], XMAX: [left + 0.3], YMAX: [0.7]}, boxes=1)


def names(paths):
    return [found.name for found in fastscan.records(paths)]


@pytest.mark.parametrize("seed", range(20))
def test_no_mix_of_drops_loses_an_image_that_has_an_id_of_its_own(seed):
    rng, safe = random.Random(seed), set()
    for first_id, split in ((100, "train"), (200, "val")):
        records = []
        for own_id in range(first_id, first_id + 10):
            picture, source_id = rng.randrange(8), rng.choice([own_id, 1, 2])
            records.append(photo(picture, rng.choice([90, 60]), source_id=source_id))
            if source_id == own_id:
                safe.add(str(picture))
        write(Path(f"set/{split}.record"), records)
    rules = rng.sample([*COMPARING, IDS], rng.randint(2, 5))
    done = fastscan.fix("set", out="out", drop=rules, decode=True, merge_duplicates=seed % 3 == 0)
    assert set(names(done.outputs)) >= (safe if IDS in rules else set(names("set")))
    assert not fastscan.check("out", decode=True, select=rules).findings


@pytest.mark.parametrize("seed", range(8))
def test_a_new_validation_split_has_no_leak(seed):
    rng, records = random.Random(seed), []
    for number in range(50):
        exported = f"cat{rng.randrange(12)}_jpg.rf.{number:032x}.jpg"
        name = exported if rng.random() < 0.3 else f"{number}.jpg"
        records.append(photo(rng.randrange(25), rng.choice([90, 70, 50]), name=name))
    flags = rng.choice([{}, {"decode": True}, {"compact_ids": True}, {"shuffle": True}])
    fastscan.fix(write(Path("train.record"), records), out="out", val_split=0.3, seed=seed, **flags)
    assert len(names("out/val.record")) >= 8
    assert sorted(names("out")) == sorted(names("train.record"))
    assert not fastscan.check("out", decode=True, select="split-leakage,near-leakage").findings


def test_a_copy_of_two_unlike_records_keeps_all_three_together():
    steps = [(90, 0.1), (70, 0.122), (50, 0.111)]
    records = [
        photo(picture, quality, left=left) for picture in range(10) for quality, left in steps
    ]
    fastscan.fix(write(Path("train.record"), records), out="out", val_split=0.5)
    assert not {*names("out/train.record")} & {*names("out/val.record")}


def test_records_are_copies_only_if_all_of_their_images_are_equal():
    records = [photo(0) | {IMAGE: [jpeg(0), jpeg(second)]} for second in (1, 2, 3, 1)]
    rules = "duplicate-image,near-duplicate"
    done = fastscan.fix(write(Path("a.record"), records), out="out", drop=rules, decode=True)
    assert [found[IMAGE][1] for found in fastscan.records(done.outputs)] == [*map(jpeg, (1, 2, 3))]


def test_a_merge_is_offered_only_while_it_joins_records():
    write(Path("a.record"), [photo(0), photo(0, left=0.6), photo(1), photo(1, left=0.11)])
    (before,) = fastscan.check("a.record", select="duplicate-image").findings
    assert "--merge-duplicates" in before.command
    assert "1 record cannot be merged" in before.fix
    fastscan.fix("a.record", out="out", merge_duplicates=True)
    (after,) = fastscan.check("out", select="duplicate-image").findings
    assert (after.count, after.command) == (1, None)


@pytest.mark.parametrize("key", ["image/right/encoded", "image/class/text"])
def test_no_command_drops_records_that_differ_in_another_feature(key):
    path = write(Path("a.record"), [photo(0) | {key: [jpeg(other)]} for other in (1, 2)])
    (found,) = fastscan.check(path, select="duplicate-image").findings
    assert found.command is None


@pytest.mark.parametrize("padding", [0, 20_000])
def test_copies_with_their_keys_in_another_order_stay_in_one_split(tmp_path, padding):
    def payload(number, step):
        values = {"a": [number], "b": [b"x" * (padding * (number % 2))]}
        return b"".join(example({key: values[key]}) for key in [*values][::step])

    copies = [payload(number, step) for step in (1, -1) for number in range(600)]
    path, splits = write(tmp_path / "train.record", copies), []
    for threads in (1, 3):
        done = fastscan.fix(path, out=tmp_path / str(threads), val_split=0.25, threads=threads)
        splits.append([[int(row["a"][0]) for row in fastscan.records(out)] for out in done.outputs])
    train, validation = splits[0]
    assert (len(validation), set(train) & set(validation)) == (300, set())
    assert splits[0] == splits[1]
