"""`fix`: its repairs, its log, and that it never loses or overwrites anything."""

import gzip
import json
import math
import os
import random
import resource
import signal
import time
import zlib
from pathlib import Path

import fastscan
import pytest
from shapes import example, field
from support import (
    CROWD,
    FORMAT,
    HEIGHT,
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    SOURCE_ID,
    TEXT,
    WIDTH,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    flowing,
    framed,
    mask,
    picture,
    record,
    run,
    run_json,
    sound,
    start,
    write,
    write_bytes,
)

KEY_X, KEY_Y = "image/object/keypoint/x", "image/object/keypoint/y"


@pytest.fixture
def fix(tmp_path, tf):
    """Fixes, checks that TensorFlow reads the copy and that a second fix is idle, and reads it."""

    def fix(data, name="a.record", **options):
        path = write_bytes(tmp_path / name, framed(data) if isinstance(data, list) else data)
        before, out = path.read_bytes(), tmp_path / f"out{len(os.listdir(tmp_path))}"
        repair = fastscan.fix(path, out=out, **options)
        assert path.read_bytes() == before
        (compression,) = {
            it.compression.upper().replace("NONE", "")
            for it in fastscan.count(repair.outputs).files
        }
        payloads = tf.data.TFRecordDataset(list(repair.outputs), compression).as_numpy_iterator()
        assert (
            len([tf.train.SequenceExample.FromString(it) for it in payloads]) == repair.records_out
        )
        again = fastscan.fix(
            repair.outputs, out=f"{out}-again", **options | {"shuffle": False, "shards": None}
        )
        assert again.changes == ()
        for first, second in zip(repair.outputs, again.outputs, strict=True):
            assert Path(first).read_bytes() == Path(second).read_bytes()
        return repair, [it.to_dict()["features"] for it in fastscan.records(repair.outputs)]

    return fix


def logged(repair):
    return (
        [json.loads(line) for line in Path(repair.log).read_text().splitlines()]
        if repair.log
        else []
    )


def test_a_sound_file_is_copied_byte_for_byte(fix):
    data = framed([*sound(2), b"\x28\x07" + example(record(seed=3))])
    repair, _ = fix(data)
    assert (Path(repair.outputs[0]).read_bytes(), repair.log, repair.ok) == (data, None, True)
    assert os.listdir(Path(repair.outputs[0]).parent) == ["a.record"]


def test_every_intact_record_of_a_damaged_file_is_kept(fix):
    first, second, third = (framed([it]) for it in sound(3))
    repair, _ = fix(first + second[:-40] + third + b"cut")
    assert Path(repair.outputs[0]).read_bytes() == first + third
    assert [(it["change"], it["record"]) for it in logged(repair)] == [
        ("skip-damage", 1),
        ("skip-damage", 3),
    ]


def test_boxes_are_repaired_with_all_of_their_lists(fix):
    boxes = {XMIN: [0.75, 0.5, math.nan, -0.0625], XMAX: [0.25, 0.5, 0.5, 1.0625]}
    masks = [mask(value) for value in (1, 2, 3, 4)]
    lists = {
        MASK: masks,
        CROWD: [0, 1, 1, 0],
        KEY_X: [n / 8 for n in range(8)],
        KEY_Y: [0.5] * 8,
        "image/object/own": [b"a", b"b", b"c", b"d"],
    }
    points = {
        "image/object/densepose/num": [1, 2, 0, 1],
        "image/object/densepose/part_index": [10, 20, 21, 40],
    }
    faulty = record(boxes | lists | points | {"other": [1, 2, 3], FORMAT: [b"png"]}, boxes=4)
    unknown = field(3, b"a later version's field")
    repair, (fixed,) = fix([example(faulty) + unknown], boxes_as="xyxy")
    assert (fixed[XMIN], fixed[XMAX]) == ([0.25, 0], [0.75, 1])
    assert (fixed[MASK], fixed[CROWD], fixed["image/object/own"]) == (
        masks[::3],
        [0, 0],
        [b"a", b"d"],
    )
    assert (fixed[KEY_X], fixed["image/object/densepose/part_index"]) == (
        [0, 0.125, 0.75, 0.875],
        [10, 40],
    )
    assert (fixed["other"], fixed[IMAGE], fixed[FORMAT]) == ([1, 2, 3], faulty[IMAGE], [b"jpeg"])
    assert Path(repair.outputs[0]).read_bytes()[:-4].endswith(unknown)
    assert [
        (it["change"], it["object"], it["old"][0], it["new"] and it["new"][0])
        for it in logged(repair)[1:]
    ] == [
        ("remove-box", 1, 0.5, None),
        ("remove-box", 2, "NaN", None),
        ("order-corners", 0, 0.75, 0.25),
        ("clip-box", 3, -0.0625, 0),
    ]


def test_pixels_are_normalised_by_the_real_size_and_only_where_they_fit(fix):
    pixels = {
        XMIN: [16.0],
        YMIN: [12.0],
        XMAX: [32.0],
        YMAX: [48.0],
        KEY_X: [16.0],
        KEY_Y: [24.0],
        "image/width": [1],
    }
    repair, (fits, beyond) = fix(
        [record(pixels, boxes=1), record(pixels | {XMAX: [500.0]}, boxes=1, seed=1)]
    )
    assert [fits[key] for key in (XMIN, YMIN, XMAX, YMAX, KEY_X, KEY_Y)] == [
        [0.25],
        [0.25],
        [0.5],
        [1],
        [0.25],
        [0.5],
    ]
    assert (beyond[XMAX], repair.ok) == ([500], False)


def test_what_has_no_single_outcome_is_left_for_the_check(fix):
    repair, _ = fix(
        [record({XMAX: [1.5, 0.6]}), record({XMIN: [0.6, 0.2], LABEL: [1]}, seed=1)],
        trainer="od-api",
    )
    assert repair.changes == ()
    assert {it.rule for it in repair.check.findings} >= {"box-out-of-range", "empty-box"}


def test_rename_relabel_and_renumber(fix, tmp_path):
    label_map = write_bytes(tmp_path / "map.pbtxt", LABEL_MAP)
    records = [
        record({TEXT: [b"Dog", b"cat"], LABEL: None, SOURCE_ID: [b"x"]}),
        record({TEXT: [b"?"] * 2}, seed=1),
        record({SOURCE_ID: [9]}, seed=2),
    ]
    options = {
        "rename": {"Dog": "dog"},
        "relabel": True,
        "renumber": True,
        "drop": "class-not-in-label-map",
    }
    repair, fixed = fix(records, label_map=label_map, **options)
    assert [(it[TEXT], it[LABEL], it[SOURCE_ID]) for it in fixed] == [
        ([b"dog", b"cat"], [2, 1], [b"1"]),
        ([b"cat"] * 2, [1, 1], [b"2"]),
    ]
    assert (repair.ok, repair.records_dropped) == (True, 1)
    label_map.unlink()
    with pytest.raises(fastscan.UsageError, match="label map"):
        fix(records, relabel=True)


def test_a_written_label_map_reads_back_whatever_the_names(fix):
    texts = [b"it's", b"\x1b[2J", b"two\nlines", "é".encode(), b"back\\slash"]
    repair, (fixed,) = fix(
        [record({TEXT: texts, LABEL: [7, 0, 0, 7, 1]}, boxes=5)], write_label_map=True, relabel=True
    )
    assert repair.check.findings == ()
    assert sorted(fixed[LABEL]) == [1, 2, 3, 4, 7]
    assert fastscan.stats(repair.outputs, label_map=repair.label_map).unused_classes == ()


def test_duplicates_and_leaks_are_dropped_beyond_the_examples_shown(tmp_path):
    train, val = (
        write(tmp_path / "train.record", sound(30) * 2),
        write(tmp_path / "val.record", sound(30, 5)),
    )
    flags = [
        "--drop",
        "duplicate-image",
        "--drop",
        "split-leakage",
        "--strict",
        "--out",
        tmp_path / "out",
    ]
    document = run_json("fix", train, "--eval", val, *flags, status=0)
    assert [it["records"] for it in document["check"]["splits"]] == [30, 5]
    assert (document["records_dropped"], document["check"]["findings"]) == (55, [])


def test_splits_with_the_same_file_name_get_a_folder_each(tmp_path):
    train, val = (
        write(tmp_path / "a/x.record", sound(2)),
        write(tmp_path / "b/x.record", sound(2, 1)),
    )
    repair = fastscan.fix(train, eval=val, drop="split-leakage", out=tmp_path / "out")
    assert repair.outputs == tuple(
        str(tmp_path / "out" / role / "x.record") for role in ("train", "eval")
    )
    assert [it.records for it in repair.check.splits] == [2, 1]
    with pytest.raises(fastscan.UsageError, match="two splits"):
        fastscan.fix(train, eval=train, drop="split-leakage", out=tmp_path / "other")


@pytest.mark.parametrize(("pack", "kind"), [(gzip.compress, "gzip"), (zlib.compress, "zlib")])
def test_compression_is_kept_unless_asked(pack, kind, fix):
    data = framed(sound(2))
    assert fastscan.count(fix(pack(data), "a.record.gz")[0].outputs).files[0].compression == kind
    (output,) = map(Path, fix(pack(data), "a.record.gz", decompress=True)[0].outputs)
    assert (output.name, output.read_bytes()) == ("a.record", data)


@pytest.mark.parametrize(("module", "kind"), [(gzip, "GZIP"), (zlib, "ZLIB")])
def test_tensorflow_reads_a_stream_of_many_pieces(module, kind, tmp_path):
    import tensorflow as tf

    rng = random.Random(1)
    data = framed(record({"noise": [rng.randbytes(90_000)]}, seed=n) for n in range(40))
    path = write_bytes(tmp_path / "a.record", module.compress(data, 1))
    one, many = (
        Path(fastscan.fix(path, out=tmp_path / str(threads), threads=threads).outputs[0])
        for threads in (1, 3)
    )
    assert one.read_bytes() == many.read_bytes()
    assert module.decompress(one.read_bytes()) == data
    payloads = list(tf.data.TFRecordDataset(str(one), kind).as_numpy_iterator())
    assert (len(payloads), sum(len(it) + 16 for it in payloads)) == (40, len(data))


def test_shards_and_a_seeded_shuffle(fix):
    def order(**options):
        repair, fixed = fix([{SOURCE_ID: [b"%d" % n]} for n in range(200)], **options)
        return repair, [int(it[SOURCE_ID][0]) for it in fixed]

    repair, plain = order(shards=3)
    assert [Path(it).name for it in repair.outputs] == [
        f"a.record-0000{n}-of-00003" for n in range(3)
    ]
    assert [it.records for it in fastscan.count(repair.outputs).files] == [67, 67, 66]
    first, same, other = (order(shuffle=True, seed=seed)[1] for seed in (1, 1, 2))
    assert sorted(first) == sorted(other) == plain == list(range(200))
    assert plain != first == same != other
    assert 70 < sum(first[:100]) / 100 < 130


@pytest.mark.parametrize("seed", range(8))
def test_no_record_is_lost_and_lists_stay_aligned(seed, fix):
    rng, records = random.Random(seed), []
    for number in range(40):
        count = rng.randrange(5)
        boxes = {
            key: rng.choices([0.1, 0.4, 0.9, 1.04, -0.02, 1.4, math.nan], k=count)
            for key in (XMIN, YMIN, XMAX, YMAX)
        }
        tags = {
            CROWD: list(range(count)),
            TEXT: [b"%d" % n for n in range(count)],
            KEY_X: [float(n // 3) for n in range(3 * count)],
        }
        floats = (
            {MASK: [float(n) for n in range(count) for _ in range(WIDTH * HEIGHT)]}
            if number % 10 == 0
            else {}
        )
        image = {IMAGE: [rng.choice([picture(number), picture(0), picture(1)[:900], b""])]}
        records.append(record(boxes | tags | floats | image, boxes=count, seed=number))
    drop = rng.sample(
        ["duplicate-image", "truncated-image", "undecodable-image", "box-out-of-range"], 2
    )
    repair, fixed = fix(records, drop=drop, shuffle=seed % 2 == 0, shards=rng.choice([None, 7]))
    dropped = [it["record"] for it in logged(repair) if it["change"] == "drop-record"]
    assert sorted(dropped + [int(it[SOURCE_ID][0]) - 1 for it in fixed]) == list(range(40))
    removed = sum(it["change"] == "remove-box" for it in logged(repair))
    assert sum(len(it[XMIN]) for it in fixed) + removed == sum(
        len(it[XMIN]) for n, it in enumerate(records) if n not in dropped
    )
    for it in fixed:
        assert len({len(it[key]) for key in (XMIN, YMIN, XMAX, YMAX, LABEL, CROWD)}) == 1
        assert list(map(int, it[TEXT])) == it[KEY_X][::3] == it[KEY_X][2::3] == it[CROWD]
        assert MASK not in it or it[MASK][:: WIDTH * HEIGHT] == it[CROWD]


def test_unsafe_outputs_are_refused_before_anything_is_written(tmp_path):
    path, twin = (
        write(tmp_path / "in/a.record", sound(1)),
        write(tmp_path / "twin/a.record", sound(1, 1)),
    )
    (tmp_path / "folder-link").symlink_to(path.parent)
    for name, link in (("soft", os.symlink), ("hard", os.link)):
        (tmp_path / name).mkdir()
        link(path, tmp_path / name / "a.record")
    for inputs, out, cause in [
        *(
            ([path], tmp_path / name, "is an input")
            for name in ("in", "folder-link", "soft", "hard")
        ),
        ([path], twin.parent, "already exists"),
        ([path], twin, "not a folder"),
    ]:
        assert cause in run("fix", *inputs, "--out", out, status=2).stderr
    assert path.read_bytes() == framed(sound(1))
    packed = write_bytes(path.with_suffix(".record.gz"), gzip.compress(twin.read_bytes()))
    done = run("fix", path, packed, "--decompress", "--out", tmp_path / "new", status=2)
    assert "the same file" in done.stderr
    assert not (tmp_path / "new").exists()


def test_a_dry_run_reports_and_writes_nothing(tmp_path):
    path = write(tmp_path / "a.record", [record({XMIN: [0.7, 0.2]})])
    output = flowing(run("fix", path, "--out", tmp_path / "out", "--dry-run", "--shuffle").stdout)
    assert "order-corners 1 box" in output
    assert os.listdir(tmp_path) == ["a.record"]


def test_a_failing_write_leaves_nothing(tmp_path):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    paths = [write(tmp_path / "a.record", sound(1)), write(tmp_path / "b.record", sound(20))]
    done = run("fix", *paths, "--out", tmp_path / "out", preexec_fn=small_disk, status=2)
    assert "cannot write" in done.stderr
    assert os.listdir(tmp_path / "out") == []


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_mid_write_leaves_no_file_that_looks_whole(stop, tmp_path):
    # Compressing makes the write last long enough to be caught in the act.
    path = write_bytes(tmp_path / "a.record", gzip.compress(framed(sound(50))) * 800)
    out = tmp_path / "out"
    with start("fix", path, "--out", out) as process:
        while process.poll() is None and not any(it.stat().st_size for it in out.glob(".*/.*")):
            time.sleep(0.002)
        process.send_signal(stop)
        process.communicate()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    assert [name[:17] for name in os.listdir(out)] == [".fastscan-partial"] * (
        stop == signal.SIGKILL
    )
    assert fastscan.fix(write(path, sound(1)), out=out).ok


@pytest.mark.parametrize("flags", [["--shuffle"], ["--shards", "2"]])
def test_training_and_evaluation_files_are_never_pooled(flags, example_dataset, tmp_path):
    repair = run_json("fix", example_dataset, *flags, "--out", tmp_path)
    before = run_json("check", example_dataset)["splits"]
    assert len(before) == 2
    assert [it["records"] for it in repair["check"]["splits"]] == [it["records"] for it in before]


def test_options_without_effect_are_noted(tmp_path):
    path = write(tmp_path / "a.record", [record({TEXT: [b"cat", b"dog"]})])
    options = {"rename": {"Cat": "kitten", "dog": "puppy"}, "seed": 3}
    assert fastscan.fix(path, out=tmp_path / "out", **options).notes == (
        "No box has the class name 'Cat', so nothing was renamed. Did you mean 'cat'?",
        "--seed has no effect without --shuffle.",
    )
    assert fastscan.fix(path, out=tmp_path / "plain", seed=3, shuffle=True).notes == ()


def test_a_config_that_names_the_old_records_is_noted(tmp_path):
    path = write(tmp_path / "a.record", [record()])
    reader = f"train_input_reader {{ tf_record_input_reader {{ input_path: '{path}' }} }}"
    config = write_bytes(tmp_path / "a.config", f"model {{ ssd {{ }} }} {reader}".encode())
    printed = run("fix", "--config", config, "--out", tmp_path / "out").stdout
    assert "The config was not changed. Update it to use the copy" in flowing(printed)


def test_shards_are_never_empty(tmp_path):
    path = write(tmp_path / "a.record", [record(seed=0), record(seed=1)])
    with pytest.raises(fastscan.UsageError, match="2 records, which is not enough for 3 shards"):
        fastscan.fix(path, out=tmp_path / "out", shards=3)
    assert len(fastscan.fix(path, out=tmp_path / "out", shards=2).outputs) == 2


@pytest.mark.parametrize(
    "names",
    [
        ("train.record", "evaluation.record"),
        ("train.record", "minival.record"),
        ("training.record", "testing.record"),
        ("train/x.tfrecord", "valid/x.tfrecord"),
    ],
)
def test_splits_are_told_by_file_and_folder_names_and_not_pooled(tmp_path, names):
    paths = [write(tmp_path / name, [record(seed=seed)]) for seed, name in enumerate(names)]
    other = write(tmp_path / "other.record", sound(1, 2))
    with pytest.raises(fastscan.UsageError, match=f"mix the records of {names[0]} and {names[1]}"):
        fastscan.fix(paths, eval=other, out=tmp_path / "out", shards=1)
    repair = fastscan.fix(paths, out=tmp_path / "out", shards=1)
    assert [Path(it).read_bytes() for it in repair.outputs] == [it.read_bytes() for it in paths]


def test_a_folder_that_all_inputs_share_does_not_name_a_split(tmp_path):
    paths = [
        write(tmp_path / "test" / name, [record()]) for name in ("train.record", "more.record")
    ]
    assert fastscan.fix(paths, out=tmp_path / "out", shards=1).records_out == 2


def test_new_shards_do_not_hide_a_missing_one(tmp_path):
    for index in (0, 2):
        write(tmp_path / f"in/a.record-0000{index}-of-00003", sound(2, 2 * index))
    with pytest.raises(fastscan.InputError, match=r"1 file is missing .*: number 1"):
        fastscan.fix(tmp_path / "in", out=tmp_path / "out", shards=3)
    assert fastscan.fix(tmp_path / "in", out=tmp_path / "out", shards=3, ignore="missing-shard").ok


def test_a_class_cannot_be_renamed_two_ways(tmp_path):
    path = write(tmp_path / "a.record", [record()])
    flags = ["--rename", "cat=dog", "--rename", "cat=cow", "--out", tmp_path / "out"]
    assert "gives 'cat' two new names, 'dog' and 'cow'" in run("fix", path, *flags, status=2).stderr


def test_the_other_boxes_get_their_ids_once_a_box_of_an_unknown_class_is_removed(tmp_path):
    changes = {TEXT: [b"dog", b"wolf"], LABEL: None, XMIN: [0.1, float("nan")]}
    path = write(tmp_path / "a.record", [*sound(60), record(changes, seed=99)])
    label_map = write_bytes(tmp_path / "map.pbtxt", LABEL_MAP)
    done = fastscan.fix(path, out=tmp_path / "out", label_map=label_map, relabel=True)
    *_, last = fastscan.records(done.outputs)
    assert (last[TEXT], last[LABEL].tolist()) == ([b"dog"], [2])
