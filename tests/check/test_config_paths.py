"""Paths of another machine, and paths that only fastscan can open."""

from pathlib import Path

import fastscan
import pytest
from support import LABEL_MAP, sound, write

CONFIG = """model { ssd { num_classes: 2 } }
train_input_reader { tf_record_input_reader { input_path: "%s" } label_map_path: "%s" }
"""
EVAL = 'eval_input_reader { tf_record_input_reader { input_path: "%s" } }'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("map.pbtxt").write_text(LABEL_MAP)
    Path("models").mkdir()


def put(files):
    for path, records in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write(Path(path), sound(records))


def check(train, evaluation=None, label_map="map.pbtxt"):
    text = CONFIG % (train, label_map) + (EVAL % evaluation if evaluation else "")
    Path("models/p.config").write_text(text)
    report = fastscan.check(config="models/p.config", select=["config-path", "bad-label-map"])
    return {it.name: it.records for it in report.splits}, report.findings


@pytest.mark.parametrize(
    "start", ["C:/Users/al/", "D:\\\\x\\\\", "/home/al/", "PATH_TO_BE_CONFIGURED/", "${ROOT}/"]
)
def test_the_longest_tail_is_checked_and_named(start):
    put({"a/data/train.record": 2, "models/train.record": 3, ".old/data/train.record": 4})
    splits, (finding,) = check(f"{start}data/train.record")
    assert (splits, finding.severity) == ({"train": 2}, "error")
    assert "'a/data/train.record' in the project, and checked it instead" in finding.message


@pytest.mark.parametrize("name", ["t.record@2", "t.record-*"])
def test_shards_are_found_together(name):
    put({"d/t.record-00000-of-00002": 1, "d/t.record-00001-of-00002": 2})
    assert check(f"/home/al/{name}")[0] == {"train": 3}


def test_a_pattern_finds_no_scripts_or_tables():
    put({"d/train.record": 2})
    for name in ("train.py", "d/train_labels.csv"):
        Path(name).write_text("text")
    splits, (finding,) = check("/home/al/train*")
    assert splits == {"train": 2}
    assert "change the path to 'd/train.record'" in finding.fix


def test_equals_are_listed_and_not_chosen():
    put({"v1/train.record": 1, "v2/train.record": 1})
    splits, (finding,) = check("/home/al/train.record")
    assert splits == {}
    assert "'v1/train.record' and 'v2/train.record'" in finding.message


@pytest.mark.parametrize(
    ("present", "train", "evaluation"),
    [
        ("valid/pets.record", "/al/train/pets.record", None),
        ("valid/pets.record", "/al/pets.record", None),
        ("b/pets.record", "/al/a/pets.record", "/al/b/pets.record"),
        ("models/val.record", "/al/train.record", None),
        ("other/x.record", "/al/a/*.record", None),
    ],
)
def test_another_split_is_neither_taken_nor_offered(present, train, evaluation):
    put({present: 1})
    splits, findings = check(train, evaluation)
    assert "train" not in splits
    assert present not in findings[0].message + findings[0].fix


def test_a_relative_path_only_gets_a_suggestion():
    put({"a/b/train.record": 1})
    splits, (finding,) = check("b/train.record")
    assert (splits, finding.fix) == ({}, "Did you mean 'a/b/train.record'?")


@pytest.mark.parametrize(("second", "checked"), [(LABEL_MAP, True), ("item {}", False)])
def test_only_identical_label_maps_are_no_guess(second, checked):
    put({"t.record": 1})
    Path("models/map.pbtxt").write_text(second)
    _, (finding,) = check("t.record", label_map="/home/al/map.pbtxt")
    assert ("checked it instead" in finding.message) == checked


def test_a_config_that_names_another_trainers_label_map():
    put({"t.record": 1})
    Path("map.csv").write_text("1,cat\n")
    _, (finding,) = check("t.record", label_map="map.csv")
    assert (finding.rule, finding.severity) == ("bad-label-map", "error")


def test_a_folder_gives_training_no_evaluation_file():
    put({"d/train.record": 2, "d/test.record": 1})
    splits, (finding,) = check("d")
    assert (splits, finding.fix) == ({"train": 2}, "Change the path to 'd/train.record'.")


@pytest.mark.parametrize(
    ("path", "records"),
    [
        ("d/t.record@2", 2),
        ("d/t.record-*", 2),
        ("d/t.record-0000[01]-of-00002", 2),
        ("d", 2),
        ("d/", 2),
        ("d/**", 2),
        ("e/**/x.record", 1),
        ("e/a/**/x.record", 1),
        ("f/**/y.record", 2),
        ("~/d/t.record-*", 2),
        ("g[1]/z.record", 1),
        ("h/at@2", 1),
    ],
)
def test_an_error_is_given_just_where_tensorflow_reads_less(tf, monkeypatch, path, records):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    names = ["d/t.record-00000-of-00002", "d/t.record-00001-of-00002", "e/a/b/x.record"]
    put(dict.fromkeys([*names, "f/y.record", "f/a/y.record", "g[1]/z.record", "h/at@2"], 1))

    def read(pattern):
        try:
            return sum(len(list(tf.data.TFRecordDataset(it))) for it in tf.io.gfile.glob(pattern))
        except tf.errors.OpError:
            return 0

    splits, findings = check(path)
    assert splits == {"train": records}
    assert [it.severity for it in findings] == ["error"] * (read(path) != records)
    for finding in findings:
        if finding.fix.startswith("Change the path to"):
            fix = finding.fix.split("'")[1]
            assert (read(fix), check(fix)[1]) == (records, ())
