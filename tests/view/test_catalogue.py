"""The viewer's catalogue, against a plain NumPy version of its filters."""

import csv
import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fastscan import DamageError, InputError, UsageError
from fastscan._scan.scanner import Scanner
from fastscan._view.catalogue import Catalogue
from support import (
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    TEXT,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    framed,
    mask,
    picture,
    record,
    sound,
    write,
    write_bytes,
)

RECORDS, IN_TRAIN, CLASSES, SIDE = 900, 600, 4, 1024
RULES = ("first-rule", "second-rule")


def catalogue_of(path, split=None, **options):
    scanner = Scanner(threads=2, split=split)
    return Catalogue(scanner, scanner.finder.find(path), **options)


def query(**fields):
    return {name: [*map(str, np.atleast_1d(value))] for name, value in fields.items()}


def rows_of(text):
    rows = csv.DictReader(io.StringIO(text))
    return [(row["file"], int(row["record"]), row.get("object") or None) for row in rows]


class Plain:
    """Random records as NumPy columns. Sides are whole pixels, so many lie on a filter's bound."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        self.box_count = random.choice([0, 1, 2, 3, 7, 25], RECORDS)
        self.index = np.arange(RECORDS).repeat(self.box_count)
        self.object = np.concatenate([np.arange(count) for count in self.box_count])
        self.label = random.integers(0, CLASSES, len(self.index))
        sides = random.choice([0, 4, 8, 16, 20, 32, 100, 512, 900], (len(self.index), 2))
        self.size = np.sqrt(sides.prod(axis=1))
        self.split = (np.arange(RECORDS) >= IN_TRAIN).astype(int)
        self.names = [f"Img_{index}.jpg" for index in range(RECORDS)]
        self.whole_hits = {rule: random.random(RECORDS) < 0.1 for rule in RULES}
        self.box_hits = {rule: random.random(len(self.index)) < 0.05 for rule in RULES}
        records = [
            {
                "image/filename": [name.encode()],
                "image/width": [SIDE],
                "image/height": [SIDE],
                XMIN: [0.0] * int(own.sum()),
                YMIN: [0.0] * int(own.sum()),
                XMAX: (sides[own, 0] / SIDE).tolist(),
                YMAX: (sides[own, 1] / SIDE).tolist(),
                LABEL: (self.label[own] + 1).tolist(),
            }
            for index, name in enumerate(self.names)
            for own in [self.index == index]
        ]
        self.paths = [
            str(write(folder / "train.tfrecord", records[:IN_TRAIN])),
            str(write(folder / "val.tfrecord", records[IN_TRAIN:])),
        ]
        self.catalogue = catalogue_of(folder, split=20_000)
        self.catalogue.set_hits({rule: (self.hits(rule), []) for rule in RULES})

    def place(self, index):
        return self.paths[self.split[index]], int(index) % IN_TRAIN

    def hits(self, rule):
        boxes = zip(self.index[self.box_hits[rule]], self.object[self.box_hits[rule]], strict=True)
        whole = [(*self.place(index), None) for index in np.flatnonzero(self.whole_hits[rule])]
        return whole + [(*self.place(index), int(number)) for index, number in boxes]

    def match(self, fields):
        """Which images match, and which boxes."""
        images = np.isin(self.split, fields.get("split", [0, 1]))
        images &= self.box_count >= fields.get("min_boxes", 0)
        images &= self.box_count <= fields.get("max_boxes", np.inf)
        images &= [fields.get("name", "").lower() in name.lower() for name in self.names]
        boxes = np.isin(self.label, fields.get("class", range(CLASSES)))
        boxes &= self.size >= fields.get("min_size", 0)
        boxes &= self.size < fields.get("max_size", np.inf)
        if "rule" in fields:
            whole = np.any([self.whole_hits[rule] for rule in fields["rule"]], axis=0)
            single = np.any([self.box_hits[rule] for rule in fields["rule"]], axis=0)
            boxes &= single | whole[self.index]
            images &= whole | np.isin(np.arange(RECORDS), self.index[single])
        boxes &= images[self.index]
        if {"class", "min_size", "max_size"} & set(fields):
            images &= np.isin(np.arange(RECORDS), self.index[boxes])
        return images, boxes

    def count(self, fields, changes):
        changed = {name: value for name, value in (fields | changes).items() if value is not None}
        return self.match(changed)[fields["view"] == "crops"].sum()

    def ordered(self, fields):
        images, boxes = self.match(fields)
        smallest = np.full(RECORDS, np.inf)
        np.minimum.at(smallest, self.index[boxes], self.size[boxes])
        ranks = {"order": np.zeros(RECORDS), "most-boxes": -self.box_count}
        if fields["view"] == "images":
            order = np.argsort(ranks.get(fields["sort"], smallest), kind="stable")
            return [(index, None) for index in order[images[order]]]
        rank = ranks[fields["sort"]][self.index] if fields["sort"] in ranks else self.size
        order = np.lexsort((rank, self.label))
        return [(self.index[row], self.object[row]) for row in order[boxes[order]]]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return Plain(tmp_path_factory.mktemp("catalogue"))


def random_fields(seed):
    random = np.random.default_rng(seed)
    choices = {
        "split": [[0], [1], [0, 1]],
        "class": [[0], [3], [1, 2]],
        "rule": [RULES[:1], RULES[1:], RULES],
        "min_size": [0, 8, 17.5],
        "max_size": [16, 32, 512],
        "min_boxes": [1, 3],
        "max_boxes": [0, 3, 7],
        "name": ["iMG_1", "7.", "_"],
    }
    fields = {
        name: values[random.integers(len(values))]
        for name, values in choices.items()
        if random.random() < 0.3
    }
    sort = ("order", "most-boxes", "smallest-box")[seed % 3]
    return fields | {"view": ("images", "crops")[seed % 2], "sort": sort}


def listed(page):
    return [(item["index"], item.get("object")) for item in page["items"]]


@pytest.mark.parametrize("seed", range(60))
def test_pages_equal_numpy(plain, seed):
    fields = random_fields(seed)
    expected, boxes = plain.ordered(fields), plain.match(fields)[1]
    for start in (0, len(expected) // 2, max(len(expected) - 7, 0), len(expected) + 1):
        page = plain.catalogue.items(query(**fields, start=start, count=20))
        assert (page["total"], listed(page)) == (len(expected), expected[start : start + 20])
        if fields["view"] == "crops":
            groups = zip(*np.unique(plain.label[boxes], return_counts=True), strict=True)
            assert page["groups"] == [{"class": label, "count": count} for label, count in groups]
            continue
        for item in page["items"]:
            own = plain.index == item["index"]
            marks = zip(plain.label[own], boxes[own], plain.object[own], strict=True)
            assert [tuple(box[4:]) for box in item["boxes"]] == list(marks)
            assert (item["file"], item["record"]) == plain.place(item["index"])


@pytest.mark.parametrize("seed", range(60))
def test_each_count_is_what_its_choice_would_give(plain, seed):
    fields = random_fields(seed)
    counts = plain.catalogue.counts(query(**fields))
    for name, choices in (("split", 2), ("class", CLASSES)):
        assert counts[name] == [plain.count(fields, {name: [value]}) for value in range(choices)]
    assert counts["rule"] == {rule: plain.count(fields, {"rule": [rule]}) for rule in RULES}
    for name in ("size", "boxes"):
        assert counts[name][-1]["max"] is None
        for entry in counts[name]:
            bounds = {f"min_{name}": entry["min"], f"max_{name}": entry["max"]}
            assert entry["count"] == plain.count(fields, bounds)


@pytest.mark.parametrize("seed", range(12))
def test_a_selection_holds_what_matches_but_for_the_exceptions(plain, seed):
    fields = random_fields(seed)
    matching = sorted(plain.ordered(fields))
    items = [[int(part) for part in entry if part is not None] for entry in matching[::3]]
    rows = [(*plain.place(index), None if box is None else str(box)) for index, box in matching]
    assert rows_of(plain.catalogue.selection(query(**fields), False, items)) == rows[::3]
    del rows[::3]
    assert rows_of(plain.catalogue.selection(query(**fields), True, items)) == rows


@pytest.mark.parametrize("view", ["images", "crops"])
def test_random_pages_from_several_threads_hold_everything_once(plain, view):
    expected = plain.ordered({"view": view, "sort": "order"})

    def page(start, seed=1):
        fields = query(view=view, sort="random", seed=seed, start=start, count=250)
        return listed(plain.catalogue.items(fields))

    with ThreadPoolExecutor(4) as pool:
        found = [entry for own in pool.map(page, range(0, len(expected), 250)) for entry in own]
    assert found != expected
    assert sorted(found) == sorted(expected)
    assert page(0) == found[:250] != page(0, seed=2)


@pytest.mark.parametrize(
    "fields",
    [
        {"class": CLASSES},
        {"split": -1},
        {"count": 501},
        {"start": "9" * 5000},
        {"min_size": "nan"},
        {"max_size": "small"},
        {"max_boxes": 1.5},
        {"sort": "best"},
        {"view": ["images", "crops"]},
        {"colour": "red"},
    ],
)
def test_a_bad_query_is_refused(plain, fields):
    with pytest.raises(UsageError, match=next(iter(fields))):
        plain.catalogue.items(query(**fields))


@pytest.mark.parametrize("item", [[RECORDS], [-1], [2**40], [0, 99], [], [0, 0, 0]])
def test_an_item_that_does_not_exist_is_refused(plain, item):
    with pytest.raises(UsageError):
        plain.catalogue.selection({}, False, [item])


def test_an_item_describes_its_record(tmp_path):
    path = write(tmp_path / "a.tfrecord", [record(boxes=0), record({MASK: [mask()]}, boxes=1)])
    catalogue = catalogue_of(path)
    empty, tile = catalogue.items({})["items"]
    assert (empty["box_count"], empty["has_masks"], tile["has_masks"]) == (0, False, True)
    assert tile["boxes"] == [[0.2, 0.2, 0.6, 0.6, 0, True, 0]]
    assert (tile["name"], tile["width"], tile["height"]) == ("img_0.jpg", 64, 48)
    assert (tile["features"], catalogue.item(1)["images"]) == ([], 1)
    assert dict(catalogue.item(1)["features"])[TEXT] == "bytes[1] 'cat'"
    (crop,) = catalogue.items(query(view="crops"))["items"]
    assert (crop["width"], crop["height"]) == pytest.approx((25.6, 19.2))
    assert catalogue.record(1)[IMAGE] == [picture()]


def test_odd_boxes_are_listed(tmp_path):
    in_pixels = {XMIN: [16.0], YMIN: [12.0], XMAX: [32.0], YMAX: [48.0]}
    records = [record(in_pixels, boxes=1), record({XMAX: [0.6], YMIN: [float("inf"), 0.2]})]
    catalogue = catalogue_of(write(tmp_path / "a.tfrecord", records))
    assert catalogue.item(0)["boxes"][0][:4] == [0.25, 0.25, 0.5, 1]
    corners = [box[:3] for box in catalogue.item(1)["boxes"]]
    assert corners == [[0.2, None, 0.6], [0.2, 0.2, None]]
    assert catalogue.items(query(view="crops"))["total"] == 3
    assert catalogue.items(query(view="crops", min_size=0))["total"] == 1


def test_class_names_come_from_the_record_or_else_from_the_label_map(tmp_path):
    records = [record({TEXT: None, LABEL: [2, 7]}), record({LABEL: [1, 3]})]
    label_map = write_bytes(tmp_path / "map.pbtxt", LABEL_MAP)
    catalogue = catalogue_of(write(tmp_path / "a.tfrecord", records), label_map=label_map)
    names = [entry["name"] for entry in catalogue.summary()["classes"]]
    assert names == ["cat (id 1)", "dog", "cat (id 3)", "id 7"]
    assert catalogue.class_of_objects(0) == {0: 1, 1: 3}


@pytest.mark.parametrize("split", [None, 3_000])
def test_damage_is_an_item_and_later_records_keep_their_numbers(tmp_path, split):
    frames = [framed([features]) for features in sound(5)]
    frames[1] = frames[1][:40] + b"!!" + frames[1][42:]
    frames[2] = framed([b"\x0a\xff"])
    catalogue = catalogue_of(write_bytes(tmp_path / "a.tfrecord", b"".join(frames)[:-9]), split)
    items = catalogue.items({})["items"]
    assert [item["name"] for item in items] == ["img_0.jpg", None, None, "img_3.jpg", None]
    for index, words in ((1, "checksum"), (2, "rejects"), (4, "cut off")):
        assert words in items[index]["damage"]
        with pytest.raises(DamageError, match=words):
            catalogue.record(index)
    assert (catalogue.record(3).record, items[3]["damage"]) == (3, None)


def test_damage_beyond_the_listed_spans_is_marked_too(tmp_path):
    intact = framed([{"number": [1]}])
    data = (intact + intact[:14] + b"!" + intact[15:]) * 120
    items = catalogue_of(write_bytes(tmp_path / "a.tfrecord", data)).items(query(count=500))
    assert [bool(item["damage"]) for item in items["items"]] == [False, True] * 120


def test_records_without_boxes_show_an_image_or_else_their_features(tmp_path):
    records = [{"frames": [picture(), picture(1)]}, {"tokens": [4, 5]}]
    catalogue = catalogue_of(write(tmp_path / "a.tfrecord", records))
    with_images, without = catalogue.items({})["items"]
    assert (with_images["has_image"], catalogue.item(0)["images"]) == (True, 2)
    assert (without["has_image"], without["features"]) == (False, [["tokens", "int64[2] 4, 5"]])
    assert not catalogue.summary()["has_boxes"]


def test_payloads_of_another_type_are_not_damage(tmp_path):
    path = write(tmp_path / "a.tfrecord", [b"\x18\x07", b"\x0a\x03\xff\xff\xff"])
    first, second = catalogue_of(path).items({})["items"]
    assert (first["features"], second["damage"]) == ([["payload", "3: 7"]], None)


def test_an_empty_dataset_has_no_items(tmp_path):
    catalogue = catalogue_of(write(tmp_path / "a.tfrecord", []))
    for view in ("images", "crops"):
        assert catalogue.items(query(view=view)) == {"total": 0, "items": [], "groups": []}
    assert (catalogue.summary()["records"], catalogue.counts({})["split"]) == (0, [0])


def test_a_compressed_file_is_refused_with_the_command_for_a_plain_copy(tmp_path):
    path = write_bytes(tmp_path / "a.tfrecord.gz", gzip.compress(framed(sound(2))))
    with pytest.raises(UsageError, match=r"fastscan fix .* --decompress"):
        catalogue_of(path)


def test_a_file_that_changed_is_not_shown_under_the_old_boxes(tmp_path):
    catalogue = catalogue_of(write(tmp_path / "a.tfrecord", sound(2)))
    write(tmp_path / "a.tfrecord", sound(3, first=5))
    with pytest.raises(InputError, match="has changed"):
        catalogue.record(0)


@pytest.mark.parametrize(
    ("option", "rows", "shown"),
    [
        ("only", "file,record\n{0},1\n", {1: [0, 1]}),
        ("only", "file,record,object\n{0},2,1\n", {2: [1]}),
        ("without", "file,record\n{0},1\n", {0: [0, 1], 2: [0, 1]}),
        ("without", "file,record,object\n{0},2,0\n", {0: [0, 1], 1: [0, 1], 2: [1]}),
    ],
)
def test_a_selection_restricts_what_is_shown(tmp_path, option, rows, shown):
    path = write(tmp_path / "a.tfrecord", sound(3))
    selection = write_bytes(tmp_path / "selection.csv", rows.format(path))
    catalogue = catalogue_of(path, **{option: selection})
    items = catalogue.items({})["items"]
    assert {item["index"]: [box[6] for box in item["boxes"]] for item in items} == shown
    boxes = sum(map(len, shown.values()))
    assert (catalogue.summary()["records"], catalogue.summary()["boxes"]) == (len(shown), boxes)
    assert catalogue.counts(query(view="crops"))["class"] == [boxes]


@pytest.mark.parametrize("row", ["3,0", "0,2"])
def test_a_selection_that_does_not_fit_is_refused(tmp_path, row):
    path = write(tmp_path / "a.tfrecord", sound(3))
    selection = write_bytes(tmp_path / "selection.csv", f"file,record,object\n{path},{row}\n")
    with pytest.raises(InputError, match=r"record \d"):
        catalogue_of(path, without=selection)
