"""`convert` to records, read back by TensorFlow's own parser."""

import csv
import io
import json
import os
import random

import fastscan
import numpy as np
import pytest
from fastscan import _core
from fastscan._commands.convert.notes import NOTES, SKIP_REASONS
from PIL import Image, ImageOps
from support import encode, flowing, picture, run, write_bytes

SIZE = (200, 100)
CAT, DOG = ("cat", 20, 10, 100, 50), ("dog", 150, 25, 200, 100)
HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"


def put(path, data):
    return write_bytes(path, data.encode() if isinstance(data, str) else data)


def photo(path, seed=0, size=SIZE, **options):
    return put(path, picture(seed, size=size, **options))


def voc(objects=(CAT,), name="a.jpg", size=SIZE, extra=""):
    boxes = "".join(
        f"<object><bndbox><ymax>{d}</ymax><xmin>{a}</xmin><xmax>{c}</xmax><ymin>{b}</ymin>"
        f"</bndbox>{extra}<name>{text}</name></object>\n"
        for text, a, b, c, d in objects
    )
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>\n<filename>{name}</filename>{sides}\n{boxes}</annotation>"


def yolo_rows(objects, names=("cat", "dog")):
    return "".join(
        f"{names.index(text)} {(a + c) / 400} {(b + d) / 200} {(c - a) / 200} {(d - b) / 100}\n"
        for text, a, b, c, d in objects
    )


def coco(objects_of, categories=(("cat", 3), ("dog", 17)), first_id=1):
    ids = dict(categories)
    images = list(enumerate(objects_of, first_id))
    return {
        "images": [{"id": at, "file_name": it, "width": 200, "height": 100} for at, it in images],
        "annotations": [
            {
                "id": 10 * at + n,
                "image_id": at,
                "category_id": ids[text],
                "bbox": [a, b, c - a, d - b],
            }
            for at, name in images
            for n, (text, a, b, c, d) in enumerate(objects_of[name])
        ],
        "categories": [{"id": at, "name": name} for name, at in categories],
    }


@pytest.fixture
def converted(tf, tmp_path):
    """Converts, and returns the result and each split's records by their names."""

    def convert(source="in", out="out", **options):
        result = fastscan.convert(tmp_path / source, out=tmp_path / out, **options)
        splits = {}
        for path in result.outputs:
            for payload in tf.compat.v1.io.tf_record_iterator(path):
                features = tf.train.Example.FromString(payload).features.feature
                record = {
                    key.removeprefix("image/"): list(getattr(it, it.WhichOneof("kind")).value)
                    for key, it in features.items()
                }
                split = os.path.basename(path).removesuffix(".record")
                splits.setdefault(split, {})[record["filename"][0].decode()] = record
        return result, splits

    return convert


def objects(record):
    size = (record["width"][0], record["height"][0]) * 2
    corners = zip(
        *(record[f"object/bbox/{it}"] for it in ("xmin", "ymin", "xmax", "ymax")), strict=True
    )
    return [
        (text.decode(), *(round(value * side, 2) for value, side in zip(box, size, strict=True)))
        for text, box in zip(record["object/class/text"], corners, strict=True)
    ]


def table(splits):
    return {at: {name: objects(it) for name, it in own.items()} for at, own in splits.items()}


def problems(result):
    return [(os.path.basename(it.path), it.line, it.kind) for it in result.problems]


def save(kind, root, truth):
    """Each format as its tools lay it out. Both splits count their images from 0."""
    for number, (split, own) in enumerate(truth.items()):
        for at, name in enumerate(own):
            photo(root / "images" / split / name, 100 * number + at)
            stem = name.removesuffix(".jpg")
            if kind == "voc":
                put(
                    root / "annotations" / split / f"{stem}.xml",
                    voc(own[name], "stale.jpg", (0, 0)),
                )
            elif kind == "yolo":
                put(root / "labels" / split / f"{stem}.txt", yolo_rows(own[name]))
        if kind == "coco":
            put(root / f"annotations/instances_{split}.json", json.dumps(coco(own)))
        elif kind == "csv":
            rows = [[name, *SIZE, *it] for name in own for it in own[name] or [[""] * 5]]
            random.Random(0).shuffle(rows)
            text = io.StringIO()
            csv.writer(text).writerows(sorted(rows, key=lambda it: it[3:]))
            put(root / f"{split}_labels.csv", HEADER + text.getvalue())
    if kind == "yolo":
        put(
            root / "data.yaml",
            "path: /elsewhere\ntrain: images/train\nval: images/val\nnames: [cat, dog]\n",
        )


def random_truth(seed):
    rng = random.Random(seed)

    def box():
        (a, c), (b, d) = (sorted(rng.sample(range(2 * side + 1), 2)) for side in SIZE)
        return rng.choice(["cat", "dog"]), a / 2, b / 2, c / 2, d / 2

    return {
        split: {f"{at}.jpg": sorted(box() for _ in range(rng.randrange(4))) for at in range(12)}
        for split in ("train", "val")
    }


@pytest.mark.parametrize("kind", ["coco", "voc", "yolo", "csv"])
def test_each_format_gives_its_boxes_splits_and_images(converted, tmp_path, kind):
    save(kind, tmp_path / "in", truth := random_truth(1))
    result, splits = converted()
    assert (result.source_format, result.problems) == (kind, ())
    assert table(splits) == truth
    assert [(it.id, it.name) for it in result.classes] == [(1, "cat"), (2, "dog")]
    records = [(split, name, it) for split, own in splits.items() for name, it in own.items()]
    for split, name, record in records:
        assert record["encoded"] == [(tmp_path / "in/images" / split / name).read_bytes()]
        assert record["object/class/label"] == [1 + (it[0] == "dog") for it in truth[split][name]]
    assert len({int(it["source_id"][0]) for _, _, it in records}) == 24
    assert [it.name for it in result.check.splits] == ["train", "eval"]

    again, _ = converted(out="again", threads=7)
    for first, second in zip(result.outputs, again.outputs, strict=True):
        assert (tmp_path / first).read_bytes() == (tmp_path / second).read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg,150,25,200,100,Löwe\n",
        "a.jpg,150,25,200,100,Löwe,200,100\n",
        "sep=;\na.jpg;150;25;200;100;Lo\u0308we\n",
        "a.jpg,200,100,Löwe,150,25,200,100\n",
        "\ufeffFilename;Class;XMin;YMin;XMax;YMax\r\n;;;;;\r\nA.JPG;Löwe;150,0;25;200;100\r\n",
        "sep=\t\nimage\tlabel\tx1\ty1\tx2\ty2\rC:\\photos\\a.jpg\t Löwe \t150\t25\t200\t100\r",
        f"My boxes\n\n{HEADER}a,200,100,'Löwe,0.75,0.25,1,1\n{HEADER}",
        "a.jpg,150,25,200,100,Löwe\n".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(converted, tmp_path, text):
    photo(tmp_path / "in/a.jpg")
    put(tmp_path / "in/boxes.csv", text)
    result, splits = converted()
    assert (result.problems, table(splits)) == ((), {"train": {"a.jpg": [("Löwe", *DOG[1:])]}})


def test_a_table_that_can_be_read_in_two_ways_is_refused(converted, tmp_path):
    photo(tmp_path / "in/a.jpg", size=(1500, 100))
    put(tmp_path / "in/a.csv", "a.jpg;1;2;3;4;cat\na.jpg;1;10;1.234;50;cat\n")
    with pytest.raises(fastscan.InputError, match=r"a\.csv:2: the separator in 1\.234 could be"):
        converted()
    put(tmp_path / "in/b.csv", "file,x,y,w,h,class\na.jpg,20,10,30,40,cat\n")
    with pytest.raises(fastscan.InputError, match="xywh for the corner, or --boxes-as cxcywh"):
        converted("in/b.csv")
    put(tmp_path / "in/c.csv", "file;x1;y1;x2;y2;class\na.jpg;1,5;10;1.234;50;cat\n")
    assert objects(converted("in/c.csv")[1]["train"]["a.jpg"]) == [("cat", 1.5, 10, 1234, 50)]


def test_all_that_is_left_out_is_named_with_its_line(converted, tmp_path):
    for name in ("a.jpg", "b.jpg", "one/c.jpg", "two/c.jpg", "unlabelled.jpg"):
        photo(tmp_path / "in" / name)
    put(tmp_path / "in/text.jpg", "hello")
    put(tmp_path / "in/cut.jpg", picture(size=SIZE)[:-300])
    rows = ["a.jpg,20,10,100,50", "", "a.jpg,20,ten,100,50", "a.jpg,90,10,20,50", "a.jpg,9,9,9,9"]
    rows += ["a.jpg,150,25,204,100", "b.jpg,20,10,900,50", "a.jpg,nan,1,2,3"]
    rows += [f"{name}.jpg,1,1,9,9" for name in ("gone", "c", "text", "cut")]
    put(tmp_path / "in/a.csv", "".join(f"{it},cat\n" if it else "\n" for it in rows))
    result, splits = converted()
    assert [(line, kind) for _, line, kind in problems(result)] == [
        (3, "unreadable-row"),
        (4, "impossible-box"),
        (5, "empty-box"),
        (7, "impossible-box"),
        (8, "impossible-box"),
        (9, "missing-image"),
        (10, "missing-image"),
        (11, "unreadable-image"),
        (12, "unreadable-image"),
    ]
    # b.jpg lost its only box, and is no background.
    assert table(splits) == {"train": {"a.jpg": [CAT, ("cat", 9, 9, 9, 9), ("cat", *DOG[1:])]}}
    assert (result.ok, result.unannotated) == (False, 1)
    assert {skipped.reason: skipped.images for skipped in result.skipped} == {
        "missing-image": 2,
        "unreadable-image": 2,
        "no-box-left": 1,
        "not-annotated": 1,
    }
    assert (result.images_found, result.images) == (7, 1)
    assert len((tmp_path / result.log).read_text().splitlines()) == 9
    shown = run("convert", tmp_path / "in", "--out", tmp_path / "again", status=1).stdout
    assert "no image was found for 'gone.jpg'" in flowing(shown)


def test_an_image_of_another_split_or_annotation_is_never_taken(converted, tmp_path):
    save(
        "voc", tmp_path / "in", {"train": {"0.jpg": [CAT], "1.jpg": [CAT]}, "val": {"1.jpg": [DOG]}}
    )
    (tmp_path / "in/images/train/1.jpg").unlink()
    put(tmp_path / "in/annotations/train/copy.xml", voc([DOG], "0.jpg"))
    result, splits = converted()
    assert problems(result) == [("1.xml", 2, "missing-image"), ("copy.xml", 2, "missing-image")]
    assert table(splits) == {"train": {"0.jpg": [CAT]}, "val": {"1.jpg": [DOG]}}


def test_the_stated_ending_and_the_folders_below_the_source_decide(converted, tmp_path):
    root = tmp_path / "day"
    for seed, (name, box) in enumerate({"day": CAT, "night": DOG}.items()):
        photo(root / f"photos/{name}/a{seed}.jpg", seed)
        photo(root / f"boxes/{name}/a{seed}.png", image_format="PNG")
        put(root / f"boxes/{name}/a{seed}.xml", voc([box], f"a{seed}.jpg"))
    photo(root / "photos/day/a1.jpg", 5)
    result, splits = converted("day")
    assert (result.problems, table(splits)) == ((), {"train": {"a0.jpg": [CAT], "a1.jpg": [DOG]}})
    assert splits["train"]["a1.jpg"]["encoded"] == [(root / "photos/night/a1.jpg").read_bytes()]


def test_a_box_that_cvat_turned_is_enclosed(converted, tmp_path):
    photo(tmp_path / "in/a.jpg")
    document = coco({"a.jpg": [("cat", 60, 40, 140, 60), CAT]})
    for annotation, rotation in zip(document["annotations"], (90, 0), strict=True):
        annotation["attributes"] = {"occluded": False, "rotation": rotation}
    put(tmp_path / "in/a.json", json.dumps(document))
    assert objects(converted()[1]["train"]["a.jpg"]) == [("cat", 90, 10, 110, 90), CAT]


def test_voc_lists_flags_and_escaped_names(converted, tmp_path):
    root = tmp_path / "in"
    for seed, name in enumerate(["é 1", "b", "c"]):
        photo(root / f"JPEGImages/{name}.jpg", seed)
    put(root / "Annotations/x.xml", voc(name="e%CC%81%201.jpg", extra="<difficult>1</difficult>"))
    put(root / "Annotations/b.xml", voc(extra="<truncated>true</truncated>"))
    put(root / "Annotations/c.xml", voc([]))
    for split, names in {"train": "é 1\n", "val": "b\n", "trainval": "é 1\nb\n"}.items():
        put(root / f"ImageSets/Main/{split}.txt", names)
    result, splits = converted()
    assert table(splits) == {
        "train": {"é 1.jpg": [CAT]},
        "val": {"b.jpg": [CAT]},
    }
    assert [(skipped.reason, skipped.images) for skipped in result.skipped] == [("not-listed", 1)]
    flags = ("object/difficult", "object/truncated")
    assert [splits["train"]["é 1.jpg"][it] for it in flags] == [[1], [0]]
    assert [splits["val"]["b.jpg"][it] for it in flags] == [[0], [1]]
    assert not result.problems


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "b.xml">]>' + voc([("&e;", 1, 1, 5, 5)]), "DOCTYPE"),
        (voc()[:-20], "is truncated"),
        (voc([("a & b", 1, 1, 5, 5)]), "not valid XML"),
        ("<annotation>" + "<a>" * 100_000, "levels deep"),
        ("", "not valid XML"),
    ],
    ids=["entity", "cut", "ampersand", "deep", "empty"],
)
def test_a_broken_xml_file_costs_only_its_image(converted, tmp_path, text, cause):
    for name, content in {"a": text, "b": voc()}.items():
        photo(tmp_path / f"in/{name}.jpg")
        put(tmp_path / f"in/{name}.xml", content)
    result, splits = converted()
    assert table(splits) == {"train": {"b.jpg": [CAT]}}
    assert [cause in it.message for it in result.problems] == [True]


def test_darknet_with_lists_backgrounds_polygons_and_a_bad_row(converted, tmp_path):
    root = tmp_path / "in"
    for seed, name in enumerate("abcd"):
        photo(root / f"obj/{name}.jpg", seed)
    put(root / "obj/a.txt", yolo_rows([CAT]) + "7 .5 .5 .1 .1\n")
    put(root / "obj/b.txt", "1 .75 .25 1 .5 .8 1\n")
    put(root / "obj/c.txt", "")
    put(root / "obj/classes.txt", "cat\r\ndog\r\n")
    put(root / "train.txt", "".join(f"/content/obj/{it}.jpg\n" for it in "acd"))
    put(root / "valid.txt", "data/obj/b.jpg\n")
    result, splits = converted()
    assert table(splits) == {
        "train": {"a.jpg": [CAT], "c.jpg": [], "d.jpg": []},
        "valid": {"b.jpg": [DOG]},
    }
    assert (problems(result), result.unannotated) == ([("a.txt", 2, "unreadable-row")], 1)


def test_data_yaml_gives_splits_keypoints_and_names_as_text(converted, tmp_path):
    for seed, name in enumerate(["day", "night"]):
        photo(tmp_path / f"in/{name}/images/a.jpg", seed)
        put(tmp_path / f"in/{name}/labels/a.txt", f"{seed} .3 .3 .4 .4 .25 .5 2 0 0 0\n")
    text = "train: ../day/images\nval: night/images\nkpt_shape: [2, 3]\nnames:\n  0: no\n  1: 007\n"
    put(tmp_path / "in/data.yaml", text)
    _, splits = converted("in/data.yaml")
    assert table(splits) == {
        "train": {"a.jpg": [("no", *CAT[1:])]},
        "val": {"a.jpg": [("007", *CAT[1:])]},
    }
    record = splits["val"]["a.jpg"]
    assert [record[f"object/keypoint/{it}"] for it in ("x", "y", "visibility")] == [
        [0.25, 0],
        [0.5, 0],
        [2, 0],
    ]


@pytest.mark.parametrize(
    ("used", "names"), [(CAT, ["cat", "dog"]), (("all", *CAT[1:]), ["all", "cat", "dog"])]
)
def test_cocos_category_0_is_a_class_only_if_used(converted, tmp_path, used, names):
    photo(tmp_path / "in/a.jpg")
    document = coco({"a.jpg": [used]}, [("dog", 9), ("all", 0), ("cat", 2)], first_id=397133)
    document["categories"][0]["supercategory"] = "all"
    document["annotations"][0] |= {"iscrowd": 1, "area": 77.5}
    document["annotations"].append({"id": 5, "image_id": 397133, "category_id": 4, "bbox": [1] * 4})
    put(tmp_path / "in/a.json", text := json.dumps(document, indent=1))
    result, splits = converted()
    assert [it.name for it in result.classes] == names
    record = splits["train"]["a.jpg"]
    assert [record[it] for it in ("source_id", "object/is_crowd", "object/area")] == [
        [b"397133"],
        [1],
        [77.5],
    ]
    assert problems(result) == [
        ("a.json", text.splitlines().index('   "id": 5,'), "unreadable-row")
    ]


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("upright", [True, False])
def test_boxes_end_on_their_object_in_the_stored_frame(converted, tmp_path, orientation, upright):
    stored = np.zeros(SIZE[::-1], np.uint8)
    stored[8:48, 16:96] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = put(tmp_path / "in/a.jpg", encode(stored, "JPEG", exif=exif, quality=100))
    seen = ImageOps.exif_transpose(Image.open(path)) if upright else Image.open(path)
    box = seen.point(lambda it: 255 * (it > 128)).getbbox()
    put(tmp_path / "in/a.xml", voc([("cat", *box)], size=seen.size))
    options = {}
    if orientation < 5:
        with pytest.raises(fastscan.InputError, match="--drawn-on upright"):
            converted()
        options["drawn_on"] = "upright" if upright else "stored"
    assert objects(converted(**options)[1]["train"]["a.jpg"]) == [("cat", 16, 8, 96, 48)]


def test_boxes_outweigh_a_size_tag_and_tell_of_resizing(converted, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for name, box in {"a": (10, 20, 50, 180), "b": (10, 20, 50, 60)}.items():
        photo(tmp_path / f"in/{name}.jpg", exif=exif)
        put(tmp_path / f"in/{name}.xml", voc([("cat", *box)]))
    turned = {"a.jpg": [("cat", 20, 50, 180, 90)], "b.jpg": [("cat", 20, 50, 60, 90)]}
    assert table(converted()[1]) == {"train": turned}
    for name, (text, *box) in {"a": CAT, "b": DOG}.items():
        photo(tmp_path / f"small/{name}.jpg")
        put(tmp_path / f"small/{name}.xml", voc([(text, *(2 * it for it in box))], size=(400, 200)))
    assert table(converted("small", "out-2")[1]) == {"train": {"a.jpg": [CAT], "b.jpg": [DOG]}}


@pytest.mark.parametrize("ending", ["tiff", "gif", "webp"])
def test_only_what_trainers_cannot_read_is_encoded_anew(tf, converted, tmp_path, ending):
    path = photo(tmp_path / f"in/a.{ending}", image_format=ending.upper())
    put(tmp_path / "in/a.xml", voc())
    result, splits = converted()
    pixels = tf.io.decode_png(splits["train"][path.name]["encoded"][0], 3)
    assert np.array_equal(pixels, Image.open(path).convert("RGB"))
    assert result.ok


def test_a_label_map_fixes_the_ids_and_images_may_lie_elsewhere(converted, tmp_path):
    photo(tmp_path / "far/away/deep/down/a.jpg")
    put(tmp_path / "in/x/a.xml", voc([CAT, DOG]))
    with pytest.raises(fastscan.InputError, match="--images DIR"):
        converted("in/x")
    given = put(tmp_path / "map.pbtxt", "item {id: 2 name: '/m/1' display_name: 'dog'}")
    options = {"images": tmp_path / "far", "label_map": given}
    with pytest.raises(fastscan.InputError, match="has no id for 'cat'"):
        converted("in/x", **options)
    assert not (tmp_path / "out").exists()
    put(given, given.read_text() + "item {id: 5 name: 'cat'}")
    assert converted("in/x", **options)[1]["train"]["a.jpg"]["object/class/label"] == [5, 2]
    with pytest.raises(fastscan.OutputError, match="already exists"):
        converted("in/x", **options)


def test_a_large_split_is_sharded_by_size(tmp_path):
    image = put(tmp_path / "in/0.jpg", picture(size=SIZE) + bytes(3 << 20))
    for at in range(1, 70):
        os.link(image, tmp_path / f"in/{at}.jpg")
    put(tmp_path / "in/a.csv", "".join(f"{at}.jpg,1,1,9,9,cat\n" for at in range(70)))
    result = fastscan.convert(tmp_path / "in", out=tmp_path / "out")
    names = [f"train-0000{at}-of-00002.record" for at in range(2)]
    assert [fastscan.count(tmp_path / "out" / it).records for it in names] == [35, 35]
    assert result.images == 70


@pytest.mark.parametrize("kind", ["coco", "voc", "yolo", "csv"])
def test_damaged_annotations_give_a_result_or_a_clear_error(tmp_path, kind):
    save(kind, tmp_path / "in", {"train": {"0.jpg": [CAT, DOG], "1.jpg": [DOG]}})
    files = [it for it in sorted((tmp_path / "in").rglob("*.*")) if it.suffix != ".jpg"]
    rng, results = random.Random(kind), 0
    splinters = [b"", b"\xff", b"-", b"1e999", b'"', b",", b"\n", b"<", b"[", "é".encode(), b"\0"]
    for case in range(100):
        sound = (path := rng.choice(files)).read_bytes()
        at = rng.randrange(len(sound))
        path.write_bytes(sound[:at] + rng.choice(splinters) + sound[at + rng.randrange(3) :])
        try:
            result = fastscan.convert(tmp_path / "in", out=tmp_path / f"out-{case}")
        except fastscan.InputError as error:
            assert str(tmp_path / "in") in str(error)
        else:
            results += 1
            assert result.boxes == sum(it.boxes for it in result.check.splits)
        path.write_bytes(sound)
    assert results > 10


def test_every_remark_of_the_core_has_its_words():
    assert {*NOTES, *SKIP_REASONS} == set(_core.names()["remarks"])


@pytest.mark.parametrize(
    ("labels", "photos", "masks"),
    [
        ("annotations/xmls/a.xml", "images", "annotations/trimaps"),
        ("Annotations/a.xml", "JPEGImages", "SegmentationClass"),
        ("labels/train/a.txt", "images/train", "masks/train"),
    ],
)
def test_a_mask_is_not_taken_for_its_photo(converted, tmp_path, labels, photos, masks):
    put(tmp_path / "in" / labels, voc() if labels.endswith("xml") else yolo_rows([CAT]))
    real = photo(tmp_path / "in" / photos / "a.jpg")
    photo(tmp_path / "in" / masks / "a.png", 1, image_format="PNG")
    result, splits = converted()
    assert [it["encoded"] for it in splits["train"].values()] == [[real.read_bytes()]]
    assert (result.ok, result.unannotated) == (True, 0)
    assert any("found nearby but not converted" in it for it in result.notes)


@pytest.mark.parametrize("labels", ["images", "annotations", None])
def test_a_class_may_be_named_like_a_mask_folder(converted, tmp_path, labels):
    names = ["masks/a", "faces/a", "faces/b"]
    paths = [
        photo(tmp_path / f"in/images/{it}.png", seed, image_format="PNG")
        for seed, it in enumerate(names)
    ]
    if labels:
        for name in names:
            put(tmp_path / f"in/{labels}/{name}.xml", voc(name=f"{name[-1]}.png"))
    else:
        put(tmp_path / "in/json/all.json", json.dumps(coco({f"{it}.png": [CAT] for it in names})))
    result, _ = converted()
    assert (result.images, problems(result), result.notes) == (3, [], ())
    with open(result.outputs[0], "rb") as file:
        written = file.read()
    assert all(it.read_bytes() in written for it in paths)


@pytest.mark.parametrize(
    ("item", "said"),
    [
        ("id: 2 name: 'cat'", "its ids differ"),
        ("id: 1 name: 'Cat'", "does not contain 'cat'"),
        ("", ""),
    ],
)
def test_a_label_map_that_disagrees_is_mentioned(converted, tmp_path, item, said):
    photo(tmp_path / "in/a.jpg")
    put(tmp_path / "in/a.xml", voc())
    put(tmp_path / "in/map.pbtxt", "item {" + (item or "id: 1 name: 'cat'") + "}")
    put(tmp_path / "in/graph.pbtxt", "node {name: 'x'}")
    assert [said in it for it in converted()[0].notes] == [True] * bool(said)


def test_a_column_of_splits_decides_them(converted, tmp_path):
    stated = {"a.jpg": "Training", "b.jpg": "VAL", "c.jpg": "test", "d.jpg": "../fold1"}
    for seed, name in enumerate(stated):
        photo(tmp_path / "in" / name, seed)
    rows = "".join(f"{name},200,100,cat,1,1,50,50,{split}\n" for name, split in stated.items())
    put(tmp_path / "in/all.csv", f"{HEADER.strip()},Split\n{rows}")
    result, splits = converted()
    assert {split: list(images) for split, images in splits.items()} == {
        "train": ["a.jpg"],
        "val": ["b.jpg"],
        "test": ["c.jpg"],
        "other": ["d.jpg"],
    }
    assert result.notes[0].startswith("1 row ('../fold1') has a split name that is not train")


@pytest.mark.parametrize(
    "text",
    [
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,20,10,80,40,a.jpg,200,100",
        "file,class,left,top,width,height\na.jpg,cat,20,10,80,40",
        "file,class,width,height,xmin,ymin,w,h\na.jpg,cat,200,100,20,10,80,40",
        "file,class,x_center,y_center,width,height\na.jpg,cat,60,30,80,40",
        "file,class,cx,cy,w,h\na.jpg,cat,0.3,0.3,0.4,0.4",
    ],
)
def test_a_table_may_give_sizes_for_the_far_corner(converted, tmp_path, text):
    photo(tmp_path / "in/a.jpg")
    put(tmp_path / "in/a.csv", text)
    result, splits = converted()
    assert table(splits) == {"train": {"a.jpg": [CAT]}}
    assert not any("size" in note for note in result.notes)


def test_an_export_of_another_kind_is_named(converted, tmp_path):
    put(tmp_path / "in/tasks.json", '[{"id": 1, "data": {}}]')
    with pytest.raises(fastscan.InputError, match=r"tasks\.json does not have COCO's images"):
        converted()


def test_the_check_names_a_lone_split_and_offers_no_fix_for_turned_boxes(converted, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo(tmp_path / "in/val/a.jpg", exif=exif)
    put(tmp_path / "in/val/a.xml", voc([("cat", 10, 20, 50, 180)], size=SIZE[::-1]))
    result, _ = converted()
    assert [it.label for it in result.check.splits] == ["val"]
    assert "exif-rotation" not in [it.rule for it in result.check.findings]
    assert result.notes[0].startswith("1 image (val/a.jpg) has an EXIF orientation")
    assert result.notes[0].endswith("rotated to fit the stored pixels.")
    later = {it.rule: it.fix for it in fastscan.check(result.outputs).findings}
    assert "exif-rotation" not in later


def test_rules_that_one_flag_would_run_share_a_line(converted, tmp_path):
    photo(tmp_path / "in/a.jpg")
    put(tmp_path / "in/a.xml", voc())
    shown = flowing(run("check", *converted()[0].outputs, "--no-decode").stdout)
    assert shown.count("Images were not decoded") == 1


@pytest.mark.parametrize("source", ["annotations", "annotations/xmls"])
def test_photos_are_sought_past_the_masks_among_the_annotations(converted, tmp_path, source):
    put(tmp_path / "in/annotations/xmls/a.xml", voc())
    photo(tmp_path / "in/annotations/trimaps/a.png", 1, image_format="PNG")
    put(tmp_path / "in/ImageSets/Main/val.txt", "a\n")
    real = photo(tmp_path / "in/images/a.jpg")
    result, splits = converted(f"in/{source}")
    assert [it["encoded"] for it in splits["val"].values()] == [[real.read_bytes()]]
    assert result.ok
