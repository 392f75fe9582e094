"""`convert` follows what the files declare, and stops where they leave two readings."""

import json
import os

import fastscan
import pytest
from support import flowing, picture, run, write_bytes

ROW = "0 0.5 0.5 0.2 0.4\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def put(tmp_path):
    def put(files):
        """A path that ends in .jpg gets a picture, whose size may be given."""
        for seed, (path, content) in enumerate(files.items()):
            is_image = path.endswith(".jpg")
            data = picture(seed, size=content or (200, 100)) if is_image else content
            write_bytes(tmp_path / path, data)

    return put


def yolo(*paths):
    labels = {f"{path.replace('images', 'labels')}.txt": ROW for path in paths}
    return {**{f"{path}.jpg": None for path in paths}, **labels}


def xml(boxes=((10, 20, 50, 60),), size=(200, 100), name="cat"):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = (f"<name>{name}</name><bndbox>{corners.format(*box)}</bndbox>" for box in boxes)
    stated = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return (
        f"<annotation>{stated}{''.join(f'<object>{own}</object>' for own in objects)}</annotation>"
    )


def coco(*names, width=20):
    numbers = range(len(names))
    return json.dumps(
        {
            "images": [{"id": number, "file_name": names[number]} for number in numbers],
            "annotations": [
                {"id": number, "image_id": number, "category_id": 1, "bbox": [5, 5, width, 20]}
                for number in numbers
            ],
            "categories": [{"id": 1, "name": "cat"}],
        }
    )


def convert(*sources, **options):
    """The result, and the names of each split's images."""
    result = fastscan.convert(sources or "in", out="out", **options)
    assert result.images_found == result.images + sum(own.images for own in result.skipped)
    names = {
        os.path.basename(path).removesuffix(".record"): sorted(
            record.name.removesuffix(".jpg") for record in fastscan.records(path)
        )
        for path in result.outputs
    }
    return result, names


def test_data_yaml_outranks_folder_names_and_names_what_it_leaves_out(put):
    put(yolo("in/images/val/a", "in/images/test/b", "in/images/train/c", "in/runs/images/d"))
    put({"in/data.yaml": "path: /away\ntrain: images/val\nval: images/test\nnames: [cat]\n"})
    result, names = convert()
    assert (result.ok, names) == (True, {"train": ["a"], "val": ["b"]})
    assert [place.path for place in result.plan.left_out] == ["in/labels/train", "in/runs/labels"]


def test_a_declared_split_that_is_absent_is_a_problem(put):
    put(yolo("in/train/images/a"))
    put({"in/data.yaml": "train: ../train/images\nval: ../valid/images\nnames: [cat]\n"})
    result, names = convert()
    assert (result.ok, names) == (False, {"train": ["a"]})
    assert [(problem.kind, problem.line) for problem in result.problems] == [("missing-split", 2)]


@pytest.mark.parametrize("absent", ["tokyo/day/images", "/home/ann/tokyo/day/images"])
def test_an_absent_split_is_not_found_by_the_end_of_its_path(put, absent):
    put(yolo("in/day/images/a", "in/night/images/b"))
    put({"in/data.yaml": f"train: [day/images, night/images]\nval: {absent}\nnames: [cat]\n"})
    result, names = convert()
    assert (result.ok, list(names)) == (False, ["train"])


def test_a_dry_run_prints_the_plan_and_writes_nothing(put):
    put(yolo("in/images/train/a") | {"in/data.yaml": "train: images/train\nnames: [cat]\n"})
    shown = flowing(run("convert", "in", "--out", "out", "--dry-run", status=0).stdout)
    assert "train in/images/train, according to in/data.yaml" in shown
    assert "Would convert 1 image with 1 box" in shown
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"in/a.json": coco("a.jpg"), "in/old.json": coco("a.jpg", width=9)}, "as SOURCE"),
        ({"in/a.xml": xml(), "in/backup/a.xml": xml([(1, 1, 9, 9)])}, "as SOURCE"),
        ({"in/a.xml": xml(), "in/a.json": coco("a.jpg")}, "--from coco or --from voc"),
        ({"in/a.txt": ROW, "in/a.names": "cat", "in/b.names": "dog"}, "as an additional SOURCE"),
        ({"in/a.txt": ROW, "in/train_0.txt": "a.jpg", "in/train_1.txt": "a.jpg"}, "as SOURCE"),
        ({"in/a.txt": ROW, "in/classes.txt": "tench, Tinca tinca"}, "in a data.yaml"),
        ({"in/a.txt": ROW, "in/classes.txt": "1 euro\n2 cent"}, "in a data.yaml"),
        ({"in/val.json": coco("a.jpg"), "in/my_train.json": '{"in'}, r"my_train\.json:1"),
        ({"in/a.xml": xml(size=(400, 200))}, "--pixels-of"),
        ({"in/a.csv": "a.jpg,1,1,9,9,L\xf6we".encode("cp1252")}, "--encoding"),
        ({"in/val.json": coco("a.jpg"), "in/train.json": "{"}, r"train\.json:1"),
    ],
)
def test_two_readings_stop_and_name_what_chooses(put, files, advice):
    put({"in/a.jpg": None, **files})
    with pytest.raises(fastscan.InputError, match=advice):
        convert()
    assert not os.path.exists("out")


def test_an_encoding_that_is_given_is_used(put):
    put({"in/a.jpg": None, "in/a.csv": "a.jpg,1,1,9,9,L\xf6we".encode("cp1252")})
    assert convert(encoding="cp1252")[0].classes[0].name == "L\xf6we"


def test_a_file_that_only_unites_the_splits_adds_nothing(put):
    put({f"in/{name}.jpg": None for name in "ab"})
    put({"in/all.json": coco("a.jpg", "b.jpg"), "in/train.json": coco("a.jpg")})
    put({"in/val.json": coco("b.jpg")})
    assert convert()[1] == {"train": ["a"], "val": ["b"]}


@pytest.mark.parametrize("prefix", ["", "/home/ann/data/"])
def test_an_unlabelled_namesake_does_not_replace_a_missing_image(put, prefix):
    put({"in/cam1/2.jpg": None, "in/cam3/1.jpg": None})
    put(
        {"in/a.json": coco(*(prefix + name for name in ("cam1/1.jpg", "cam1/2.jpg", "cam2/1.jpg")))}
    )
    result, names = convert()
    assert names == {"train": ["2"]}
    assert [problem.kind for problem in result.problems] == ["missing-image"] * 2


@pytest.mark.parametrize(("other", "splits"), [("bus", ["train"]), ("night", ["train", "night"])])
def test_a_top_level_folder_is_a_split_unless_folders_are_named_after_classes(put, other, splits):
    put({"in/train/a.jpg": None, "in/train/a.xml": xml(name="train")})
    put({f"in/{other}/b.jpg": None, f"in/{other}/b.xml": xml(name="bus")})
    assert [split.name for split in convert()[0].splits] == splits


@pytest.mark.parametrize(
    ("stated", "drawn", "stray"),
    [((400, 200), (400, 200), 0), ((100, 50), (100, 50), 0), ((400, 200), (200, 100), 1)],
    ids=["shrunk", "enlarged", "stale-with-a-stray-box"],
)
def test_the_boxes_of_the_whole_dataset_tell_their_size(put, stated, drawn, stray):
    box = (drawn[0] // 2, drawn[1] // 2, drawn[0], drawn[1])
    for number in range(10):
        strays = [(10, 10, 212, 50)] if number < stray else []
        put({f"in/{number}.jpg": None, f"in/{number}.xml": xml([box, *strays], stated)})
    boxes = fastscan.boxes(convert()[0].outputs)
    assert set(boxes["xmin"][boxes["object"] == 0]) == {0.5}
