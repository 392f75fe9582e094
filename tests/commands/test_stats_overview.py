"""What `stats` and `count` say of rare classes, missing shards and records of any kind."""

import json

import fastscan
from support import picture, run, run_json, write


def test_a_missing_shard_is_named(tmp_path):
    for number in (0, 1, 3):
        write(tmp_path / f"a-{number:05}-of-00004.tfrecord", [{"fare": [1.0]}])
    (missing,) = run_json("count", tmp_path, status=0)["missing_shards"]
    assert (missing["total"], missing["count"], missing["numbers"]) == (4, 1, [2])
    counted = run("count", tmp_path, status=0)
    assert counted.stdout == "3\n"
    for text in (counted.stderr, run("stats", tmp_path).stdout):
        assert "is missing 1 of its 4 shards: number 2." in " ".join(text.split())
    write(tmp_path / "a-00002-of-00004.tfrecord", [{"fare": [1.0]}])
    assert fastscan.count(tmp_path).missing_shards == ()


def test_image_classes_are_sorted_by_images_and_the_rarest_are_named(tmp_path):
    labels = [[0] * 50, *([label] for label in range(1, 10) for _ in range(label + 1))]
    path = write(tmp_path / "a.record", [{"image": [picture()], "label": ids} for ids in labels])
    assert [row.id for row in fastscan.stats(path).image_classes] == list(range(9, -1, -1))
    assert "id 0: 1 image; id 1: 2 images" in run("stats", path).stdout


def words(*arguments):
    return " ".join(run("stats", *arguments, status=0).stdout.split())


def write_rides(folder):
    for name, fare, cash in (("train", 2.0, 15), ("val", 6.0, 5)):
        rides = [
            {"fare": [fare + n % 2], "pay": [b"cash" if n < cash else b"card"], "label": [n % 2]}
            | ({"tip": [7]} if n < 2 and name == "val" else {})
            for n in range(20)
        ]
        write(folder / f"{name}.record", rides)


def test_a_table_is_described_key_by_key_with_its_splits(tmp_path):
    write_rides(tmp_path)
    shown = words(tmp_path)
    for expected in (
        "fare float 2 to 7, mean 4.5, std 2.062",
        "pay bytes 2 distinct: card (50%), cash (50%)",
        "tip int64 in 2 records (5%); always 7",
        "fare: mean 2.5 6.5",
        "pay: card 25% 75%",
        "tip: has a value 0% 10%",
    ):
        assert expected in shown
    for text in (shown, words(tmp_path, "--all")):
        assert not any(word in text.lower() for word in ("image", "box", "detection"))


def test_the_report_and_a_notebook_have_the_keys(tmp_path):
    write_rides(tmp_path / "data")
    page = tmp_path / "page.html"
    stats = fastscan.stats(tmp_path / "data", html=page)
    for html in (page.read_text(), stats._repr_html_()):
        assert "2 to 7, mean 4.5" in html
        assert "pay: card" in html
        assert "boxes" not in html
    assert "cash: 15 values in train" in page.read_text()
    run("stats", tmp_path / "data", "--html", page, "--no-images", status=0)
    assert "cash" not in page.read_text()


def test_long_texts_with_one_start_are_not_taken_for_each_other(tmp_path):
    paths = [{"path": [b"folder/" * 60 + (b"a" if n < 15 else b"b")]} for n in range(20)]
    for name in ("train", "val"):
        write(tmp_path / f"{name}.record", paths)
    shown = words(tmp_path)
    assert "path: distinct 2 2" in shown


def test_shapes_come_from_features_json(tmp_path):
    write(tmp_path / "a.record", [{"action": [0.5] * 7 * steps} for steps in (2, 5)])
    tensor = {
        "pythonClassName": "tensorflow_datasets.core.features.tensor_feature.Tensor",
        "tensor": {"dtype": "float32", "shape": {"dimensions": ["-1", "7"]}},
    }
    features = {
        "pythonClassName": "tensorflow_datasets.core.features.features_dict.FeaturesDict",
        "featuresDict": {"features": {"action": tensor}},
    }
    assert "float[14-35]" in words(tmp_path)
    (tmp_path / "features.json").write_text(json.dumps(features))
    assert "float32[2-5,7]" in words(tmp_path)
    declared = run_json("stats", tmp_path)["declared_shapes"]
    assert declared == {"action": {"dtype": "float32", "shape": [None, 7]}}


def test_images_with_other_targets_are_described_key_by_key(tmp_path):
    write(tmp_path / "a.record", [{"photo": [picture(n)], "angle": [n / 2]} for n in range(3)])
    shown = words(tmp_path)
    assert "angle float 0 to 1, mean 0.5" in shown
    assert "box" not in shown.lower()
