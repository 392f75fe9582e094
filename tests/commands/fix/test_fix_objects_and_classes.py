"""`fix` changes classes, drops and merges without losing or mixing what is true."""

import json
import shutil
from pathlib import Path

import fastscan
import pytest
from shapes import example, field
from support import (
    CROWD,
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    TEXT,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    mask,
    picture,
    record,
    run,
    sound,
    write,
    write_bytes,
)

OBJECT = "image/object/"
STRAY = {XMIN: [0.6, 0.2]}
STEPS = field(2, field(1, field(1, b"steps") + field(2, field(1, b"") * 2)))


def read(paths):
    return [
        {key: list(values) for key, values in it.features.items()} for it in fastscan.records(paths)
    ]


@pytest.fixture
def fix(tmp_path):
    def fixed(records, label_map=None, **options):
        label_map = label_map and write_bytes(tmp_path / "map.pbtxt", label_map)
        path = write(tmp_path / "a.record", records)
        repair = fastscan.fix(path, label_map=label_map, out=tmp_path / "out", **options)
        return repair, read(repair.outputs[0])

    return fixed


def classed(*pairs, seed=0):
    ids, texts = (
        [it for it in column if it is not None] or None for column in zip(*pairs, strict=True)
    )
    return record(
        {LABEL: ids, TEXT: texts and [it.encode() for it in texts]}, boxes=len(pairs), seed=seed
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {f"{OBJECT}polygon/x": [1.0] * 3 + [2.0] * 7, f"{OBJECT}polygon/count": [3, 7]},
            {f"{OBJECT}polygon/x": [2.0] * 7, f"{OBJECT}polygon/count": [7]},
        ),
        (
            {f"{OBJECT}outline": [1.0] * 2 + [2.0] * 6, f"{OBJECT}outline_len": [1, 3]},
            {f"{OBJECT}outline": [2.0] * 6, f"{OBJECT}outline_len": [3]},
        ),
        (
            {f"{OBJECT}count": [2], "image/num_boxes": [2]},
            {f"{OBJECT}count": [1], "image/num_boxes": [1]},
        ),
        ({"image/class/label": [1, 2], "image/num_channels": [2]},) * 2,
    ],
)
def test_a_removal_reaches_every_list_that_is_understood(fix, before, after):
    _, (fixed, *_) = fix([record(STRAY | before), *sound(3, 1)])
    assert len(fixed[XMIN]) == 1
    assert {key: fixed[key] for key in after} == after


@pytest.mark.parametrize(
    ("stored", "why"),
    [
        (example(record(STRAY | {f"{OBJECT}polygon/x": [1.0] * 10})), "polygon/x"),
        (example(record(STRAY | {"difficult": [0, 1]})), "'difficult'"),
        (example(record(STRAY)) + STEPS, "SequenceExample"),
        (example(record(STRAY | {IMAGE: [picture(), picture(1, "PNG")]})), "several images"),
    ],
    ids=["ragged", "foreign", "steps", "images"],
)
def test_a_record_that_is_not_understood_is_left_and_named(fix, stored, why):
    repair, _ = fix([stored, *sound(3, 1)])
    assert repair.records_edited == 0
    (note,) = repair.notes
    assert why in note
    assert "a.record record 0" in note


def test_lists_beside_custom_keys_stay_in_step(fix):
    features = {key.replace("image/object/bbox/", "box/"): it for key, it in record(STRAY).items()}
    keys = {side: f"box/{side}" for side in ("xmin", "ymin", "xmax", "ymax")}
    _, (fixed,) = fix([features | {"box/score": [0.25, 0.5]}], key=keys)
    assert (fixed["box/score"], fixed[LABEL]) == ([0.5], [1])


def test_the_log_counts_boxes_as_they_were_stored(fix):
    faulty = classed((2, "dog"), (1, "cat"), (1, "cat"), (1, "cat")) | {XMIN: [0.2, 0.6, 0.2, 0.7]}
    repair, _ = fix([faulty, *sound(15, 1)], drop_class="dog", boxes_as="xyxy")
    lines = map(json.loads, Path(repair.log).read_text().splitlines())
    assert [(it["change"], it["object"]) for it in lines] == [
        ("drop-class", 0),
        ("remove-box", 1),
        ("order-corners", 3),
    ]


def test_merging_joins_every_list_and_keeps_a_shared_object_once(fix):
    def part(*objects):
        return record(
            {
                YMAX: [0.3 + n / 4 for n in objects],
                MASK: [mask(1 + n) for n in objects],
                CROWD: [n % 2 for n in objects],
                f"{OBJECT}count": [len(objects)],
            },
            boxes=len(objects),
        )

    repair, (merged, other) = fix(
        [part(0, 1), record(seed=1), part(), part(1, 2)], merge_duplicates=True
    )
    assert merged[MASK] == [mask(1), mask(2), mask(3)]
    assert (merged[CROWD], merged[f"{OBJECT}count"], len(other[XMIN])) == ([0, 1, 0], [3], 2)
    assert {it.change: it.count for it in repair.changes} == {"merge-boxes": 1, "merge-record": 2}


@pytest.mark.parametrize(
    "other",
    [
        {CROWD: [0]},
        {"image/width": [9]},
        {YMIN: [0.2], YMAX: [0.61]},
        {YMIN: [0.2], YMAX: [0.6], LABEL: [2]},
    ],
    ids=["another list", "another size", "drawn again", "another class"],
)
def test_copies_that_disagree_are_not_merged(fix, other):
    repair, copy = fix(
        [record(boxes=1), record({YMIN: [0.7], YMAX: [0.9]} | other, boxes=1)],
        merge_duplicates=True,
    )
    assert (len(copy), repair.ok) == (2, False)
    assert "not merged" in repair.notes[0]


@pytest.mark.parametrize(
    "rules",
    ["duplicate-image", "duplicate-image,inverted-box", "duplicate-source-id,duplicate-image"],
)
def test_the_sound_copy_of_a_duplicate_stays(fix, rules):
    repair, copy = fix([record({XMIN: [0.9, 0.2]}), record(boxes=0), *sound(9)], drop=rules)
    assert (repair.records_edited, copy) == (
        0,
        read(write(Path(repair.log).with_name("t"), sound(9))),
    )


def test_a_copy_stays_if_the_first_goes_for_another_fault(fix):
    _, copy = fix([record({CROWD: [0]}), *sound(3)], drop="duplicate-image,length-mismatch")
    assert [CROWD in it for it in copy] == [False] * 3


def test_only_the_odd_record_of_a_conflict_goes(fix):
    repair, _ = fix([*sound(9), record({LABEL: [1, 2]}, seed=9)], drop="class-id-conflict")
    assert repair.records_dropped == 1


def test_what_the_run_repairs_is_not_dropped(fix):
    slight, far = record({XMAX: [1.05, 0.6]}), record({XMAX: [3.0, 0.6]}, seed=1)
    unlabelled = record({LABEL: None}, seed=2)
    options = {"relabel": True, "trainer": "efficientdet", "drop": "box-out-of-range,missing-key"}
    repair, _ = fix([slight, far, unlabelled, *sound(30, 3)], LABEL_MAP, boxes_as="xyxy", **options)
    assert [
        it.record
        for change in repair.changes
        if change.change == "drop-record"
        for it in change.examples
    ] == [1]


@pytest.mark.parametrize(
    ("stored", "options", "ids"),
    [
        ([[(1, "bird"), (2, "cat"), (3, "dog")]], {"relabel": True}, [[3, 1, 2]]),
        ([[(5, "cat"), (5, "Cat"), (7, "bird")]], {"relabel": True}, [[1, 1, 7]]),
        ([[(2, "cat"), (1, "dog")], [(2, None), (1, None)]], {"relabel": True}, [[1, 2], [1, 2]]),
        ([[(1, None), (2, None)]], {"rename": {"dog": "cat"}}, [[1, 1]]),
        ([[(2, "dog")], [(2, None), (1, None)]], {"rename": {"dog": "cat"}}, [[1], [1, 1]]),
        (
            [[(90, "cat"), (0, "dog")], [(90, None), (7, None)]],
            {"compact_ids": True},
            [[3, 1], [3, 2]],
        ),
        ([[(4, "cat"), (4, "dog"), (9, "cat"), (4, "cat")]], {"compact_ids": True}, [[1, 2, 1, 1]]),
        ([[(1, None), (2, None)], [(2, None)]], {"drop_class": "dog"}, [[1], []]),
        ([[(1, "cat"), (2, "dog"), (3, "cow")]], {"drop_class": 1, "compact_ids": True}, [[1, 2]]),
    ],
)
def test_no_two_classes_merge_and_none_is_split(fix, stored, options, ids):
    _, copy = fix([classed(*it, seed=n) for n, it in enumerate(stored)], LABEL_MAP, **options)
    assert [it[LABEL] for it in copy] == ids


def test_compact_ids_writes_the_map_of_the_new_ids(fix):
    repair, _ = fix([classed((0, None), (1, None))], LABEL_MAP, compact_ids=True, trainer="od-api")
    assert (
        Path(repair.label_map).read_text().split()
        == LABEL_MAP.replace("display_name: 'Cat'", "").split()
    )
    assert repair.check.findings == ()


def test_an_id_of_several_meanings_is_not_guessed_at(fix):
    with pytest.raises(fastscan.UsageError, match="id 1 but no class name"):
        fix([classed((1, "cat"), (1, "dog")), classed((1, None), seed=1)], LABEL_MAP, relabel=True)


def test_relabel_shortens_no_list(fix):
    repair, (fixed,) = fix([record({LABEL: [2, 2, 2]})], LABEL_MAP, relabel=True)
    assert fixed[LABEL] == [2, 2, 2]
    assert "not changed in 1 record" in repair.notes[0]


def test_a_class_cannot_be_renamed_to_nothing(fix):
    with pytest.raises(fastscan.UsageError, match="--drop-class"):
        fix(sound(1), rename={"cat": ""})


def test_no_seed_still_shuffles(fix):
    _, copy = fix(sound(20), shuffle=True, seed=None)
    assert [it[IMAGE] for it in copy] != [it[IMAGE] for it in sound(20)]


@pytest.mark.parametrize(
    "names", [("trainData", "testData"), ("myValSet", "test"), ("TRAIN", "dev2")]
)
def test_splits_are_not_shuffled_into_each_other(names, tmp_path):
    paths = [write(tmp_path / f"{name}.record", sound(2, 2 * n)) for n, name in enumerate(names)]
    fastscan.fix(paths, shuffle=True, out=tmp_path / "out")
    for path in paths:
        old, new = (fastscan.records(it) for it in (path, tmp_path / "out" / path.name))
        assert {it.name for it in new} == {it.name for it in old}


@pytest.mark.parametrize("first", [None, 2])
def test_new_shards_are_not_written_beside_old_ones(first, tmp_path):
    path = write(tmp_path / "a.record", sound(6))
    fastscan.fix(path, shards=first, out=tmp_path / "out")
    assert (
        "apart from the shard numbers"
        in run("fix", path, "--shards", 3, "--out", tmp_path / "out", status=2).stderr
    )
    assert len(read(tmp_path / "out")) == 6


def tfds(folder, box_format, box):
    features = [
        {"image": [picture(n)], "image/id": [70 + n], "objects/bbox": box, "objects/label": [0]}
        for n in (0, 1, 2, 2)
    ]
    write_bytes(folder / "features.json", json.dumps({"bboxFormat": box_format}))
    write_bytes(folder / "objects-label.labels.txt", "cat\n")
    splits = [{"name": name, "shardLengths": ["4"]} for name in ("train", "test")]
    write_bytes(folder / "dataset_info.json", json.dumps({"splits": splits}))
    return write(folder / "d-train.tfrecord-00000-of-00001", features)


def test_a_tfds_copy_describes_itself_and_keeps_the_type_of_its_ids(tmp_path):
    path = tfds(tmp_path / "d", "XYWH", [20.0, 5.0, 10.0, 25.0])
    options = {"drop": "duplicate-image", "shards": 2, "renumber": True}
    repair = fastscan.fix(path, out=tmp_path / "out", **options)
    shutil.rmtree(tmp_path / "d")
    assert fastscan.check(tmp_path / "out").findings == ()
    assert [it["image/id"] for it in read(repair.outputs)] == [[1], [2], [3]]
    assert (tmp_path / "out/objects-label.labels.txt").read_text() == "cat\n"
    info = json.loads((tmp_path / "out/dataset_info.json").read_text())
    assert info["splits"] == [{"name": "train", "shardLengths": ["2", "1"]}]


def test_each_tfds_folder_has_its_own_box_format(tmp_path):
    boxes = {"REL_YXYX": [0.25, 0.25, 0.5, 0.5], "XYWH": [20.0, 5.0, 10.0, 25.0]}
    paths = [tfds(tmp_path / name, name, box) for name, box in boxes.items()]
    repair = fastscan.fix(paths, out=tmp_path / "out", ignore="duplicate-image,duplicate-source-id")
    assert [read(it)[0]["objects/bbox"] for it in repair.outputs] == list(boxes.values())
    assert (repair.records_edited, repair.check.findings) == (0, ())
