"""`compare`: what counts as the same image, and what as a change to it."""

import gzip
import pickle
import random

import pytest
from fastscan._commands.compare import run as command
from fastscan._scan.scanner import Scanner
from support import (
    CROWD,
    HEIGHT,
    IMAGE,
    LABEL,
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
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)


@pytest.fixture
def compared(tmp_path):
    """Each version is a list of records, or a dict of them by split."""

    def compare(old, new, **options):
        for side, splits in (("old", old), ("new", new)):
            for name, records in (splits if isinstance(splits, dict) else {"a": splits}).items():
                write(tmp_path / side / f"{name}.record", records)
        return command.run(Scanner(**options), tmp_path / "old", tmp_path / "new")

    return compare


def counts(result):
    return tuple(result.images.to_dict().values())


def test_images_are_added_removed_and_changed(compared, tmp_path):
    result = compared(sound(6), [*sound(2, 1, boxes=1), *sound(6, 3)][::-1])
    document = run_json("compare", "old", "new", cwd=tmp_path, status=0)
    assert document["images"] == {"added": 3, "removed": 1, "changed": 2, "unchanged": 3}
    change = result.examples["changed"][0]
    assert (change.new.name, change.old.record, change.new.record) == ("img_2.jpg", 2, 6)
    assert [(it.old, it.new) for it in result.classes] == [(12, 14)]
    assert pickle.loads(pickle.dumps(result)) == result
    assert "3 added, 1 removed, 2 changed" in result._repr_html_()
    printed = run("compare", "old", "new", "--examples", 1, cwd=tmp_path).stdout
    assert "new/a.record, record 6, img_2.jpg: 2 -> 1 box" in printed
    assert "img_1.jpg" not in printed


def test_the_way_of_writing_is_no_difference(tmp_path):
    def version(seed, step):
        lists = {YMAX: [0.7, 0.8], LABEL: [1, 2], MASK: [mask(1), mask(2)], CROWD: [0, 1]}
        named = {SOURCE_ID: [b"%d" % (seed * step)], "image/filename": [b"%d" % step]}
        features = record({**{key: it[::step] for key, it in lists.items()}, **named}, seed=seed)
        return dict(list(features.items())[::step])

    write(tmp_path / "old/a.record", [version(seed, 1) for seed in range(4)])
    for shard, seeds in enumerate([(3, 0), (2, 1)]):
        data = gzip.compress(framed(version(seed, -1) for seed in seeds))
        write_bytes(tmp_path / f"new/b-0000{shard}-of-00002", data)
    assert run("compare", "old", "new", cwd=tmp_path).stdout.startswith("No differences in 4 im")


@pytest.mark.parametrize(
    ("key", "before", "after", "change"),
    [
        (XMIN, [0.2, 0.2], [0.2, 0.21], "boxes"),
        (XMIN, [0.2, 0.2], [0.2, 0.2, 0.3], "boxes"),
        (LABEL, [1, 2], [2, 1], "class_ids"),
        (TEXT, [b"cat", b"cat"], [b"cat", b"dog"], "class_texts"),
        (MASK, [mask(1), mask(1)], [mask(1), mask(0)], "masks"),
        ("image/object/keypoint/x", [0.1] * 4, [0.1, 0.1, 0.1, 0.2], "keypoints"),
        (CROWD, [0, 1], [1, 0], "object_lists"),
        ("image/object/polygon", [1, 2, 3], [1, 3, 2], "object_lists"),
        ("image/class/label", [1], [2], "image_classes"),
        ("image/segmentation/class/encoded", [mask(1)], [mask(2)], "other_features"),
        (IMAGE, [1, 2], [1, 3], "other_features"),
        ("image/width", [64], [65], "other_features"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_change_is_named(compared, key, before, after, change):
    result = compared([record({key: before})], [record({key: after})])
    assert (counts(result), result.changes) == ((0, 0, 1, 0), {change: 1})


def test_repeated_images_are_paired_with_their_like(compared):
    result = compared(
        [record(boxes=1), record(boxes=2), record(seed=1), record(seed=1)],
        [record(boxes=3), record(boxes=2), record(boxes=4), record(seed=1)],
    )
    assert counts(result) == (1, 1, 1, 2)
    assert result.copies == {"added": 1, "removed": 1}


def test_moves_are_counted_beside_the_images(compared):
    result = compared(
        {"train": sound(4), "val": sound(2, 4)},
        {"train": sound(2), "valid": [record(seed=2, boxes=1), *sound(3, 3)]},
    )
    assert counts(result) == (0, 0, 1, 5)
    assert [it.to_dict() for it in result.moves] == [{"old": "train", "new": "valid", "images": 2}]
    assert [(it.name, it.old, it.new) for it in result.splits] == [("train", 4, 2), ("valid", 2, 4)]


def test_a_lone_split_keeps_its_name_and_a_leak_is_no_move(compared):
    result = compared({"test": sound(2)}, {"train": sound(3), "test": sound(2)})
    assert (counts(result), result.moves) == ((3, 0, 0, 2), ())


def test_classes_are_followed_through_new_names_and_ids(compared):
    result = compared(
        [record({LABEL: [1, 2], TEXT: [b"cat", b"dog"]})],
        [record({LABEL: [1, 3], TEXT: [b"kitten", b"dog"]})],
    )
    shifts = {(it.old_name, it.new_name, it.old_id, it.new_id) for it in result.classes}
    assert shifts == {("cat", "kitten", 1, 1), ("dog", "dog", 2, 3)}
    assert "1 class renamed" in repr(result)


def test_records_without_images_go_by_name_or_by_features(compared):
    result = compared(
        [record({IMAGE: None}), {"x": [1]}, {"x": [2]}],
        [{"x": [3]}, {"x": [1]}, record({IMAGE: None}, boxes=1)],
    )
    assert counts(result) == (1, 1, 1, 1)
    assert "3 records without an image" in result.notes[0]


def test_what_could_not_be_read_is_not_called_the_same(compared, tmp_path):
    result = compared([*sound(2), b"\x0a\xff"], sound(2))
    assert (counts(result), result.complete, result.same) == ((0, 1, 0, 2), False, False)
    twice = compared([*sound(2), b"\x0a\xff"], [*sound(2), b"\x0a\xff"])
    assert (counts(twice), twice.same) == ((0, 0, 0, 3), False)
    write_bytes(tmp_path / "new/a.record", framed(sound(2))[:-9])
    printed = flowing(run("compare", "old", "new", cwd=tmp_path, status=1).stdout)
    assert (
        "The new version is damaged. Images that could not be read are counted as removed."
    ) in printed


def test_one_answer_however_the_work_is_split(compared):
    old = [record(seed=n % 7, boxes=n % 3) for n in range(40)]
    new = [record(seed=n % 9, boxes=n % 4) for n in range(50)]
    assert compared(old, new, threads=1) == compared(old, new, threads=3, split=5000)


def test_the_page_escapes_text_and_spares_inputs(compared, tmp_path):
    hostile = {TEXT: [b"<script>\x1b"] * 2, "image/filename": [b"<script>\xff"]}
    compared(sound(2), [record(hostile), record(seed=5)])
    done = run("compare", "old", "new", "--html", "page.html", cwd=tmp_path, status=0)
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "\x1b" not in page + done.stdout
    done = run("compare", "old", "new", "--html", "old/a.record", cwd=tmp_path, status=2)
    assert "is an input" in done.stderr


def test_an_empty_version_has_a_page_too(compared, tmp_path):
    assert counts(compared([], sound(2))) == (2, 0, 0, 0)
    run("compare", "old/a.record", "new", "--html", "page.html", cwd=tmp_path, status=0)


def test_it_takes_two_versions():
    assert "got 3 paths" in run("compare", "a", "b", "c", status=2).stderr
    assert "only once" in run("compare", "-", "-", input="", status=2).stderr


def test_a_side_that_holds_several_versions_lists_them(tmp_path):
    for version in ("v1", "v2"):
        write(tmp_path / "all" / version / "train.record", sound(1))
    lines = run("compare", "all", "all/v2", cwd=tmp_path, status=2).stderr.splitlines()
    assert [line.split()[0] for line in lines[1:3]] == ["all/v1", "all/v2"]


def maps_beside(tmp_path, old, new):
    for side, names in (("old", old), ("new", new)):
        items = (f"item {{ id: {at} name: '{name}' }}\n" for at, name in enumerate(names, 1))
        if names:
            write_bytes(tmp_path / side / "label_map.pbtxt", "".join(items).encode())


@pytest.mark.parametrize("absent", [{}, {TEXT: None}, {LABEL: None}], ids=["both", "ids", "texts"])
def test_classes_that_changed_places_are_a_difference(compared, tmp_path, absent):
    records = [record({LABEL: [1, 2], TEXT: [b"cat", b"dog"], **absent})]
    maps_beside(tmp_path, ["cat", "dog"], [])
    assert compared(records, records).same
    maps_beside(tmp_path, [], ["cat", "dog", "unused"])
    assert compared(records, records).same
    maps_beside(tmp_path, [], ["dog", "cat"])
    result = compared(records, records)
    assert "2 class ids reassigned" in repr(result)
    assert result.reassigned_ids[0].to_dict() == {"id": 1, "old_name": "cat", "new_name": "dog"}


def test_the_label_files_of_tfds_are_compared(compared, tmp_path):
    boxes = {"objects/bbox": [0.1, 0.1, 0.5, 0.5] * 2, "objects/label": [0, 1]}
    records = [{"image": record()[IMAGE], **boxes}]
    write_bytes(tmp_path / "old/objects-label.labels.txt", b"cat\ndog\n")
    write_bytes(tmp_path / "new/objects-label.labels.txt", b"dog\ncat\n")
    assert [entry.id for entry in compared(records, records).reassigned_ids] == [0, 1]


def scattered(seed, pixels=0.0):
    """Boxes in columns, each value of which is moved by `pixels`, and then in another order."""
    draw, shift = random.Random(seed), random.Random(pixels)
    boxes = [[draw.randrange(3) / 8, draw.random() / 2, 0.75, 0.9, at] for at in range(1, 13)]
    shift.shuffle(boxes)

    def moved(at):
        return [
            box[at] + shift.choice((-pixels, pixels)) / (WIDTH, HEIGHT)[at % 2] for box in boxes
        ]

    corners = ("xmin", "ymin", "xmax", "ymax")
    lists = {f"image/object/bbox/{name}": moved(at) for at, name in enumerate(corners)}
    lists |= {"image/object/keypoint/x": moved(0), "image/object/keypoint/y": moved(1)}
    return record({**lists, LABEL: [box[4] for box in boxes], TEXT: None}, seed=seed // 3)


@pytest.mark.parametrize(("pixels", "changed"), [(0.00001, 0), (0.0009, 0), (0.0011, 30)])
def test_only_a_shift_of_a_thousandth_of_a_pixel_is_a_change(compared, pixels, changed):
    new = [scattered(seed, pixels) for seed in reversed(range(30))]
    assert counts(compared(map(scattered, range(30)), new)) == (0, 0, changed, 30 - changed)


@pytest.mark.parametrize(
    ("key", "change"), [(LABEL, "class_ids"), ("image/object/keypoint/y", "keypoints")]
)
def test_a_tiny_shift_hides_no_other_change(compared, key, change):
    new = scattered(0, 0.0005)
    assert compared([scattered(0)], [new | {key: new[key][::-1]}]).changes == {change: 1}


def test_lists_that_say_nothing_new_are_no_change(compared):
    plain = record({XMIN: [0.25] * 2, XMAX: [0.75] * 2, YMIN: [0.0] * 2, YMAX: [0.5] * 2})
    area, own = "image/object/area", WIDTH * HEIGHT / 4
    flags = [CROWD, "image/object/difficult", "image/object/truncated"]
    full = plain | {area: [own, own], **{key: [0, 0] for key in flags}}
    assert compared([plain], [full]).same
    for change in [{area: [own, own - 1]}, {CROWD: [0]}, *({key: [0, 1]} for key in flags)]:
        for old in (plain, full):
            assert compared([old], [full | change]).changes == {"object_lists": 1}


@pytest.mark.parametrize("target", ["coco", "voc", "yolo"])
def test_a_round_trip_changes_no_box(tmp_path, target):
    draw = random.Random(0)

    def drawn(seed):
        lows = {key: [draw.uniform(0.1, 0.4) for _ in range(2)] for key in (XMIN, YMIN)}
        highs = {key: [draw.uniform(0.6, 0.9) for _ in range(2)] for key in (XMAX, YMAX)}
        return record({**lows, **highs, LABEL: [1, 2], TEXT: [b"cat", b"dog"]}, seed=seed)

    write(tmp_path / "old/train.record", map(drawn, range(20)))
    run("convert", "old", "--to", target, "--out", "export", cwd=tmp_path, status=0)
    run("convert", "export", "--out", "new", cwd=tmp_path, status=0)
    result = run_json("compare", "old", "new", cwd=tmp_path)
    assert (result["changes"], result["images"]["unchanged"]) == ({}, 20)


def test_the_page_never_replaces_a_label_map_that_was_found(tmp_path):
    text = "item { id: 1 name: 'cat' }"
    for version in ("old", "new"):
        write(tmp_path / version / "a.record", [record()])
    (tmp_path / "new/map.pbtxt").write_text(text)
    (tmp_path / "page.html").symlink_to(tmp_path / "new/map.pbtxt")
    run("compare", tmp_path / "old", tmp_path / "new", "--html", tmp_path / "page.html", status=2)
    assert (tmp_path / "new/map.pbtxt").read_text() == text


def test_what_a_key_means_does_not_depend_on_the_records_before_it(compared):
    """The meaning of each key is remembered. A record in a file of its own is read afresh."""
    records = [
        *sound(1),
        {"image/id": [1], XMIN: []},
        record({XMIN: [0.125]}),
        {f"key{number}": [number] for number in range(12_000)},
        {"objects/bbox": [0.125, 0.25, 0.5, 0.75], "image/id": [2], LABEL: [1]},
        {"image/id": [3]},
        record(),
    ]
    apart = {f"a-{number}": [features] for number, features in enumerate(records)}
    assert counts(compared(records, apart)) == (0, 0, 0, len(records))


def test_a_change_to_any_value_of_a_long_list_is_seen(compared):
    generator = random.Random(1)
    tokens = [generator.getrandbits(generator.randrange(1, 63)) for _ in range(200)]
    changed = [[*tokens[:at], tokens[at] ^ 1 << at % 63, *tokens[at + 1 :]] for at in range(200)]
    swapped = [tokens[1], tokens[0], *tokens[2:]]
    new = [{"ids": ids} for ids in (tokens, swapped, [*tokens, 0], *changed)]
    assert counts(compared([{"ids": tokens}] * len(new), new)) == (202, 202, 0, 1)
