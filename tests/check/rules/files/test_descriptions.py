"""Records against the files that describe them, and reports on data that is not for detection."""

import gzip
import json
import subprocess
import sys

import fastscan
import pytest
from fastscan._formats import tfds
from support import framed, picture, run, write, write_bytes

SHARD = "d-train.tfrecord-00000-of-00001"
MODULE = "tensorflow_datasets.core.features"


def rows(count):
    return [{"pose": [float(n), 0.0, 1.0], "name": [b"row %d" % 10**n]} for n in range(count)]


def feature(name, field, content):
    return {"pythonClassName": f"{MODULE}.module.{name}", field: content}


def tensor(dtype, *shape, **more):
    return feature("Tensor", "tensor", {"dtype": dtype, "shape": {"dimensions": shape}, **more})


def sequence(inner):
    return feature("Sequence", "sequence", {"feature": inner, "length": "-1"})


def features_json(**features):
    return json.dumps(feature("FeaturesDict", "featuresDict", {"features": features}))


def info_json(**splits):
    entries = [{"name": name, "shardLengths": lengths} for name, lengths in splits.items()]
    return json.dumps({"name": "d", "splits": entries})


def found(path, **options):
    return [
        (finding.rule, finding.severity) for finding in fastscan.check(path, **options).findings
    ]


def test_nested_sequences_and_encoded_tensors_are_flattened():
    content = features_json(
        words=sequence(sequence(tensor("int32"))),
        depth=tensor("float32", "-1", "-1", encoding="zlib"),
    )
    keys = tfds.read_features(content.encode())
    assert {name: (key.kind, key.stored_shape, key.required) for name, key in keys.items()} == {
        "words/ragged_row_lengths_0": ("int64", (None,), False),
        "words/ragged_flat_values": ("int64", (None,), False),
        "depth/shape": ("int64", (2,), True),
        "depth/value": ("bytes", (), True),
    }


@pytest.mark.parametrize(
    ("declared", "fault"),
    [
        ({"pose": tensor("float64", "3")}, None),
        ({"pose": sequence(tensor("float32", "3"))}, None),
        ({"extra": sequence(tensor("int64"))}, None),
        ({"extra": tensor("int64", optional=True)}, None),
        ({"extra": tensor("int64")}, "missing from 4 records"),
        ({"pose": tensor("bool", "3")}, "as int64, but its type is float in 4 records"),
        ({"pose": tensor("float32", "2", "2")}, "with 4 values"),
        ({"pose": sequence(tensor("float32", "2"))}, "a multiple of 2 values"),
    ],
)
def test_declared_features(declared, fault, tmp_path):
    write(tmp_path / SHARD, rows(4))
    write_bytes(tmp_path / "features.json", features_json(**declared))
    findings = fastscan.check(tmp_path).findings
    assert [(finding.severity, fault in finding.message) for finding in findings] == (
        [("error", True)] if fault else []
    )


@pytest.mark.parametrize(
    ("info", "severity"),
    [
        (info_json(train=[5]), "error"),
        (info_json(train=[3]), "error"),
        (info_json(train=[2, 2]), "error"),
        (info_json(train=[4], test=[9]), "note"),
        (info_json(train=[4])[:-3], "error"),
    ],
)
def test_listed_shards(info, severity, tmp_path):
    write(tmp_path / SHARD, rows(4))
    write_bytes(tmp_path / "dataset_info.json", info)
    assert found(tmp_path) == [("dataset-info-mismatch", severity)]


def test_an_index_of_the_tfrecord_package(tmp_path):
    path = write(tmp_path / "a.tfrecord", rows(6))
    indexer = [sys.executable, "-m", "tfrecord.tools.tfrecord2idx", path, tmp_path / "a.index"]
    subprocess.run(indexer, check=True)
    assert found(path) == []
    for records, severity in ((rows(5), "error"), (rows(6)[::-1], "error"), (rows(7), "warning")):
        write(path, records)
        assert found(path) == [("stale-index", severity)]


def test_an_index_of_another_kind_is_left_alone(tmp_path):
    write_bytes(tmp_path / "a.index", bytes(range(255, 0, -1)) * 9)
    assert found(write(tmp_path / "a.tfrecord", rows(2))) == []


def test_fix_leaves_out_a_description_of_other_files(tmp_path):
    write(tmp_path / "in/renamed.tfrecord", rows(4))
    write_bytes(tmp_path / "in/features.json", features_json())
    write_bytes(tmp_path / "in/dataset_info.json", info_json(train=[4]))
    repair = fastscan.fix(tmp_path / "in", out=tmp_path / "out")
    assert not (tmp_path / "out/dataset_info.json").exists()
    assert any("dataset_info.json was not copied" in note for note in repair.notes)


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("RuntimeError: Failed to read the record.", "damaged-record"),
        ("RuntimeError: Failed to read the end token.", "damaged-record"),
        ('Assert on "p != nullptr" failed: Error reading from a file a', "damaged-record"),
        ("datum_bytes = datum_bytes.zfill(int(length * 1.5))\nMemoryError", "compressed-file"),
        ("Not a valid TFRecord file", "compressed-file"),
    ],
)
def test_errors_of_other_readers_are_explained(message, rule, tmp_path):
    data = framed(rows(4))
    data = gzip.compress(data) if rule == "compressed-file" else data[:-9]
    shown = run("explain", message, write_bytes(tmp_path / "a.tfrecord", data), "--json", status=1)
    causes = json.loads(shown.stdout)["causes"]
    assert [cause["rule"] for cause in causes if cause["confirmed"]] == [rule]


def test_a_report_on_a_table_speaks_of_no_trainer_box_or_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_bytes(tmp_path / "a.tfrecord", framed(rows(4))[:-9])
    report = fastscan.check(path)
    assert (report.ok, report.trainers, report.verdicts) == (False, (), {})
    shown = run("check", "a.tfrecord", status=1).stdout + str(report.not_checked)
    assert not [word for word in ("trainer", "od-api", "box", "image") if word in shown]


@pytest.mark.parametrize(
    ("key", "is_detection"),
    [("image/object/bbox/x_min", True), ("boxes", True), ("inbox", False), ("object_pos", False)],
)
def test_misspelt_box_keys_beside_an_image_are_an_error(key, is_detection, tmp_path):
    path = write(tmp_path / "a.tfrecord", [{"image_raw": [picture()], key: [0.5]}])
    assert fastscan.check(path).ok != is_detection
    assert not fastscan.check(path, trainer="od-api").ok
