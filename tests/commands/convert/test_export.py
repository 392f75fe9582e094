"""From records back to a labelling tool, held to independent readers."""

import csv
import io
import json
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import fastscan
import globox
import numpy as np
import pytest
import yaml
from PIL import Image, ImageOps
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from support import (
    AREA,
    CROWD,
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
    encode,
    flowing,
    framed,
    mask,
    picture,
    record,
    run,
    sound,
    write,
    write_bytes,
)

FORMATS = ("coco", "voc", "yolo", "csv")
NAME = "image/filename"
CORNERS = (XMIN, YMIN, XMAX, YMAX)
TEXTS = [
    "=1+1",
    "no",
    "007",
    "1-Jan",
    "7up",
    "'a",
    "<b>&amp;]]>",
    'a,"b"\\',
    "k: v #",
    "Löwe 🦁",
    "a\r\nb",
]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(records, to, **options):
    return fastscan.convert(write(Path("in/a.record"), records), out="out", to=to, **options)


def varied(count, first=0, texts=("cat", "dog", "traffic light")):
    """Records with boxes at whole pixels. Every fourth has none."""
    records = []
    for seed in range(first, first + count):
        random, boxes = np.random.default_rng(seed), seed % 4 * len(texts)
        sides = np.array([WIDTH, HEIGHT] * 2)
        corners = random.integers([0, 0, 33, 25], [32, 24, 65, 49], (boxes, 4)) / sides
        labels = [at % len(texts) for at in range(boxes)]
        changes = dict(zip(CORNERS, corners.T.tolist(), strict=True))
        changes |= {LABEL: [it + 1 for it in labels], TEXT: [texts[it].encode() for it in labels]}
        records.append(record({key: it or None for key, it in changes.items()}, seed=seed))
    return records


def objects_of(features):
    corners = np.array([features.get(key, []) for key in CORNERS]).T * [
        WIDTH,
        HEIGHT,
        WIDTH,
        HEIGHT,
    ]
    texts = [it.decode() for it in features.get(TEXT, [])]
    return sorted(zip(texts, corners.round(2).tolist(), strict=True))


def read_independently(to, split="train"):
    """Each image's bytes, with its classes and its corners in pixels."""
    folder = Path("out/images" if to == "yolo" else "out", split)
    found = {}
    if to == "csv":
        with open(folder / "annotations.csv", newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                objects = found.setdefault(row["filename"], [])
                if row["class"]:
                    corners = [float(row[it]) for it in ("xmin", "ymin", "xmax", "ymax")]
                    objects.append((row["class"].removeprefix("'"), corners))
    elif to == "coco":
        coco = COCO(folder / "annotations.json")
        for number, image in coco.imgs.items():
            objects = found[image["file_name"]] = []
            for it in coco.imgToAnns[number]:
                x, y, width, height = it["bbox"]
                objects.append(
                    (coco.cats[it["category_id"]]["name"], [x, y, x + width, y + height])
                )
    else:
        if to == "voc":
            images = globox.AnnotationSet.from_pascal_voc(folder)
        else:
            images = globox.AnnotationSet.from_yolo_v5(
                Path("out/labels", split), image_folder=folder
            )
            names = yaml.safe_load(Path("out/data.yaml").read_bytes())["names"]
            images.map_labels({str(number): name for number, name in names.items()})
        found = {it.image_id: [(box.label, box.ltrb) for box in it.boxes] for it in images}
    return {
        (folder / name).read_bytes(): sorted((text, np.round(box, 2).tolist()) for text, box in own)
        for name, own in found.items()
    }


def expected(records):
    return {it[IMAGE][0]: objects_of(it) for it in records}


def files_in(folder):
    return {
        it.relative_to(folder): it.read_bytes() for it in Path(folder).rglob("*") if it.is_file()
    }


@pytest.mark.parametrize("to", FORMATS)
def test_independent_readers_find_the_records_in_each_split(to):
    splits = {"train": varied(9), "valid": varied(4, 20), "test": varied(3, 30)}
    for name, records in splits.items():
        write(Path(f"in/{name}.record"), records)
    done = fastscan.convert("in", out="out", to=to, threads=1)
    assert done.ok and not done.notes and all(Path(it).exists() for it in done.outputs)
    assert [(it.name, it.images) for it in done.splits] == [("train", 9), ("valid", 4), ("test", 3)]
    for name, records in splits.items():
        assert read_independently(to, name) == expected(records)
    fastscan.convert("in", out="again", to=to, threads=5)
    assert files_in("again") == files_in("out")


@pytest.mark.parametrize("to", FORMATS)
def test_class_texts_stay_text(to):
    records = varied(2, 1, TEXTS)
    export(records, to)
    assert read_independently(to) == expected(records)
    if to == "csv":
        with open("out/train/annotations.csv", newline="", encoding="utf-8") as file:
            cells = {row["class"] for row in csv.DictReader(file)}
        assert {"'=1+1", "'007", "'1-Jan", "''a", "7up", "no"} <= cells


@pytest.mark.parametrize("to", FORMATS)
def test_there_and_back(to):
    # A CSV is read with all its line ends alike.
    texts = [it.replace("\r", "") for it in TEXTS] if to == "csv" else TEXTS
    records = {"train": varied(5, 0, texts), "valid": varied(4, 8, texts)}
    for orientation in range(2, 9):
        turned = varied(1, 4 * orientation + 9, texts)[0]
        records["train"].append(turned | {IMAGE: [photo(orientation)]})
    for name, own in records.items():
        write(Path(f"in/{name}.record"), own)
    fastscan.convert("in", out="out", to=to)
    back = fastscan.convert("out", out="back")
    assert not back.problems and [it.images for it in back.splits] == [12, 4]
    found = [it.features for it in fastscan.records("back")]
    assert expected(found) == expected(records["train"] + records["valid"])


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize(
    "names",
    [["train"], ["train", "val", "test"], ["train", "valid", "night"], ["trainval", "dev", "eval"]],
    ids="-".join,
)
def test_every_split_comes_back_whole(to, orientation, names):
    splits = {name: varied(4, 10 * number) for number, name in enumerate(names)}
    # Its boxes fit the stored frame too, so they cannot tell which one they are in.
    corners = dict(zip(CORNERS, ([0.375], [0.25], [0.5], [0.5]), strict=True))
    splits[names[0]].append(record(corners | {IMAGE: [photo(orientation)]}, boxes=1))
    for name, records in splits.items():
        write(Path(f"in/{name}.record"), records)
    fastscan.convert("in", out="out", to=to)
    assert not fastscan.convert("out", out="back").problems
    assert sorted(path.stem for path in Path("back").glob("*.record")) == sorted(names)
    for name, records in splits.items():
        found = [back.features for back in fastscan.records(f"back/{name}.record")]
        assert expected(found) == expected(records)


def photo(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return picture(100 + orientation, exif=exif)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_annotated_as_pillow_turns_it(orientation):
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    pixels[6:18, 8:24] = 1
    pixels[7, 9:12] = 0
    changes = {XMIN: [1 / 8], XMAX: [3 / 8], YMIN: [1 / 8], YMAX: [3 / 8], MASK: [encode(pixels)]}
    done = export([record(changes | {IMAGE: [photo(orientation)]}, boxes=1)], "coco")
    assert any("EXIF" in it for it in done.notes) == (orientation != 1)
    stored = Image.fromarray(pixels)
    stored.getexif()[274] = orientation
    upright, coco = ImageOps.exif_transpose(stored), COCO(done.outputs[0])
    x, y, width, height = coco.anns[1]["bbox"]
    assert (x, y, x + width, y + height) == upright.getbbox()
    assert (coco.imgs[1]["width"], coco.imgs[1]["height"]) == upright.size
    assert np.array_equal(coco.annToMask(coco.anns[1]), upright)


@pytest.mark.parametrize("as_floats", [False, True])
def test_masks_are_what_pycocotools_encodes(as_floats):
    random = np.random.default_rng(0)
    masks = [(random.random((HEIGHT, WIDTH)) < it).astype(np.uint8) for it in (0, 0.002, 0.5, 1)]
    stored = np.ravel(masks).astype(float).tolist() if as_floats else [*map(encode, masks)]
    coco = COCO(export([record({MASK: stored}, boxes=4)], "coco").outputs[0])
    for pixels, found in zip(masks, coco.anns.values(), strict=True):
        counts = coco_mask.encode(np.asfortranarray(pixels))["counts"].decode()
        assert found["segmentation"] == {"size": [HEIGHT, WIDTH], "counts": counts}
        assert found["area"] == pixels.sum()


RICH = {
    SOURCE_ID: [b"139"],
    LABEL: [7, 7],
    CROWD: [0, 1],
    AREA: [12.5, 300.0],
    MASK: [mask(), mask(size=(2 * WIDTH, 2 * HEIGHT))],
    "image/object/difficult": [1, 0],
    "image/object/weight": [1.0, 0.5],
    "image/object/keypoint/x": [0.25, 0.5, 0.0, 0.5],
    "image/object/keypoint/y": [0.25, 0.5, 0.0, 0.25],
    "image/object/keypoint/visibility": [2, 1, 0, 2],
    "image/object/keypoint/text": [b"nose", b"tail"] * 2,
}


def test_coco_holds_ids_crowds_areas_and_keypoints():
    done = export([record(RICH)], "coco")
    coco = COCO(done.outputs[0])
    assert [(it["iscrowd"], it["area"], it["keypoints"]) for it in coco.imgToAnns[139]] == [
        (0, 12.5, [16, 12, 2, 32, 24, 1]),
        (1, 300, [0, 0, 0, 32, 12, 2]),
    ]
    assert coco.cats[7]["keypoints"] == ["nose", "tail"]
    assert coco.anns[1]["segmentation"] == coco.anns[2]["segmentation"]
    assert "1 mask had a different size" in " ".join(done.notes)


@pytest.mark.parametrize("to", FORMATS[1:])
def test_what_a_format_cannot_hold_is_said(to):
    done = export([record(RICH)], to)
    said = " ".join(done.notes)
    assert done.ok and ("difficult" in said) == (to != "voc")
    for lost in ("2 masks", "3 keypoints", "1 crowd flag", "2 areas", "image/object/weight"):
        assert lost in said


@pytest.mark.parametrize("to", FORMATS)
def test_a_name_never_decides_where_a_file_lands(to):
    names = [
        "../../x.jpg",
        "X.jpg",
        "x.png",
        "x-2.jpg",
        "..\\x",
        "..",
        "",
        "NUL.tar.jpg",
        "com1",
        "=a",
    ]
    names += [
        "é",
        "e\u0301",
        "ß",
        "SS",
        "a\0\n:*?<b",
        "界" * 999,
        "classes",
        ".hidden",
        f"{Path.cwd()}/y",
    ]
    records = [record({NAME: [it.encode()]}, seed=at) for at, it in enumerate(names)]
    records.append(record({NAME: [b"\xff.png"]}, seed=99))
    assert export(records, to).ok
    images = list(Path().rglob("*.jpg"))
    assert {it.parent for it in images} == {
        Path("out/images/train" if to == "yolo" else "out/train")
    }
    stems = {unicodedata.normalize("NFD", it.stem).casefold() for it in images}
    assert len(stems) == len(records) and not stems & {"nul.tar", "com1", "classes"}
    assert not any(it[0] in ".=" or set(it) & set("\\\n:*?<") for it in stems)
    assert read_independently(to) == expected(records)


def test_an_image_gets_the_ending_of_its_format():
    export([record({IMAGE: [picture(0, "PNG")]})], "csv")
    assert Image.open(io.BytesIO(Path("out/train/img_0.png").read_bytes())).format == "PNG"


def test_bytes_that_xml_cannot_hold_are_escaped():
    done = export([record({TEXT: [b"a\x01", b"caf\xe9"]})], "voc")
    names = ElementTree.parse("out/train/img_0.xml").iter("name")
    assert [it.text for it in names] == ["a\\x01", "caf\\xe9"] and "2 boxes" in done.notes[0]


def test_ids_get_their_names_from_a_label_map():
    write_bytes(Path("in/map.pbtxt"), LABEL_MAP)
    done = export([record({TEXT: None, LABEL: [2, 5]})], "yolo")
    assert [(it.id, it.name, it.boxes) for it in done.classes] == [
        (0, "Cat", 0),
        (1, "dog", 1),
        (2, "5", 1),
    ]
    assert "--label-map" in done.notes[0]


def classes_of(done):
    return [(found.id, found.name) for found in done.classes]


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("names", [("dog", "cat"), ("ant", "bee"), ("ant", "cat", "dog")])
def test_a_nearby_label_map_changes_nothing_that_the_records_say(to, names):
    source = write(Path("in/a.record"), [record({TEXT: [b"cat", b"dog"], LABEL: [2, 3]})])
    fastscan.convert(source, out="plain", to=to)
    items = [f"item {{ id: {number} name: '{name}' }}" for number, name in enumerate(names, 1)]
    write_bytes(Path("in/map.pbtxt"), "\n".join(items))
    fastscan.convert(source, out="out", to=to)
    assert files_in("out") == files_in("plain")


def test_a_contradicted_label_map_names_no_id_unless_it_is_given():
    write_bytes(Path("in/map.pbtxt"), "item { id: 1 name: 'dog' } item { id: 2 name: 'cat' }")
    records = [record({TEXT: None, LABEL: [2, 2]}), record({TEXT: [b"cat"] * 2, LABEL: [1, 1]})]
    done = export(records, "coco")
    assert classes_of(done) == [(1, "cat"), (2, "2")] and "contradict" in " ".join(done.notes)
    given = fastscan.convert("in", out="given", to="coco", label_map="in/map.pbtxt")
    assert classes_of(given) == [(1, "dog"), (2, "cat")]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("has_syncfs", [True, False])
def test_files_are_synced_before_they_get_their_names(has_syncfs):
    write(Path("a.record"), sound(6))
    trace = ["strace", "-f", "-y", "-o", "calls", "-e", "trace=/sync|rename"]
    trace += [] if has_syncfs else ["-e", "inject=syncfs:error=ENOSYS"]
    script = "import fastscan; fastscan.convert('a.record', out='out', to='voc')"
    subprocess.run([*trace, sys.executable, "-c", script], check=True)
    before, renamed, _ = Path("calls").read_text().partition('"out/train"')
    assert renamed and "syncfs(" in before
    synced = [path.name in before for path in Path("out/train").iterdir()]
    assert synced == [not has_syncfs] * 12


@pytest.mark.parametrize(
    ("to", "second_split", "orientation", "is_needed"),
    [
        ("coco", "night", 1, False),
        ("voc", "val", 3, True),
        ("yolo", "val", 1, False),
        ("yolo", "valid", 1, True),
    ],
)
def test_a_manifest_says_what_the_format_cannot(to, second_split, orientation, is_needed):
    write(Path("in/train.record"), [record({IMAGE: [photo(orientation)]})])
    write(Path("in/test.record"), varied(2))
    write(Path(f"in/{second_split}.record"), varied(2, 2))
    done = fastscan.convert("in", out="out", to=to)
    assert Path("out/fastscan.json").exists() == is_needed
    if is_needed:
        splits = [split.name for split in done.splits]
        manifest = json.loads(Path("out/fastscan.json").read_text())
        assert manifest == {"schema_version": 1, "orientation": "upright", "splits": splits}


def test_tfds_with_its_labels_and_box_format():
    features = {"image": [picture()], "objects/bbox": [4.0, 8.0, 10.0, 20.0], "objects/label": [0]}
    write(Path("in/set-train.tfrecord-00000-of-00001"), [features | {"objects/is_crowd": [1]}])
    write_bytes(Path("in/objects-label.labels.txt"), "ant\nbee\n")
    write_bytes(Path("in/features.json"), json.dumps({"bboxFormat": "XYWH"}))
    done = fastscan.convert("in", out="out", to="coco")
    assert read_independently("coco") == {picture(): [("ant", [4, 8, 14, 28])]}
    assert COCO(done.outputs[0]).anns[1]["iscrowd"] == 1


def test_whatever_is_problem_count_is_named():
    records = [
        record({IMAGE: None}),
        record({IMAGE: [b"text"]}),
        record({XMAX: [0.1, 0.6]}),
        record({YMAX: [float("nan"), 3.0]}),
        record({TEXT: [b"cat"]}),
        record({XMIN: [1, 2]}),
        b"\x0a\x03\x0a\x7f\x00",
        record({MASK: [mask(), b"junk"], CROWD: [1]}),
        record({XMAX: [0.6, 1.01]}),
    ]
    write_bytes(Path("a.record"), framed(records + sound(1))[:-9])
    done = fastscan.convert("a.record", out="out", to="coco")
    assert [(it.record, it.kind) for it in done.problems] == [
        (0, "no-image"),
        (1, "not-an-image"),
        (2, "impossible-box"),
        (3, "impossible-box"),
        (3, "impossible-box"),
        (4, "uneven-lists"),
        (5, "unreadable-boxes"),
        (6, "not-example"),
        (7, "uneven-extra"),
        (7, "unreadable-mask"),
        (9, "damage"),
    ]
    assert (done.ok, done.images, done.boxes, done.problem_count) == (False, 4, 5, 11)
    assert Path(done.log).read_text().splitlines() == [*map(str, done.problems)]
    shown = run("convert", "a.record", "--to", "csv", "--out", "other", status=1)
    assert "has no image" in flowing(shown.stdout)


def test_nothing_is_overwritten_and_a_failure_leaves_nothing():
    write_bytes(Path("out/labels/mine.txt"), "mine")
    with pytest.raises(fastscan.OutputError, match="already exists"):
        export(sound(1), "yolo")
    assert files_in("out") == {Path("labels/mine.txt"): b"mine"}

    def limit_files():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write(Path("many.record"), sound(40))
    run("convert", "many.record", "--to", "voc", "--out", "full", status=2, preexec_fn=limit_files)
    assert not list(Path("full").iterdir())


@pytest.mark.parametrize(("name", "folder"), [("test", "test"), ("val", "val"), ("all", "train")])
def test_a_lone_split_keeps_its_name(name, folder, tmp_path):
    source = write(tmp_path / f"{name}.record", [{"image/encoded": [picture()]}])
    done = fastscan.convert(source, out=tmp_path / "out", to="coco")
    assert [split.name for split in done.splits] == [folder]
    assert (tmp_path / "out" / folder).is_dir()
