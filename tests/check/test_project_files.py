"""A project's own config and label map are used without being named."""

import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import fastscan
import pytest
from support import LABEL_MAP, picture, record, run, sound, write, write_bytes

OD_API = ("od-api", "od-api-legacy")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    write(Path("data/train.record"), sound(4))
    write(Path("data/val.record"), sound(3, first=10))
    put("training/map.pbtxt", LABEL_MAP)


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def config(path="a.config", start="", train="train", val="val", limit=100):
    readers = (
        f'{role}_input_reader {{ label_map_path: "{start}training/map.pbtxt"\n'
        f"max_number_of_boxes: {limit}\n"
        f'tf_record_input_reader {{ input_path: "{start}data/{name}.record" }} }}\n'
        for role, name in (("train", train), ("eval", val))
    )
    put(path, "model { ssd { num_classes: 2 } }\n" + "".join(readers))


def findings(rule, path=".", **options):
    return [found for found in fastscan.check(path, **options).findings if found.rule == rule]


def roles():
    return [(split.name, split.records) for split in fastscan.check(".").splits]


@pytest.mark.parametrize("start", ["", "/content/pets/", "C:/pets/", "PATH_TO_BE_CONFIGURED/"])
def test_a_config_supplies_its_settings(start):
    config(start=start, limit=1)
    assert findings("too-many-boxes")
    assert not findings("config-path")
    assert not findings("too-many-boxes", no_config=True)


def test_a_config_of_other_records_is_not_used():
    config(train="horses", val="ponies", limit=1)
    assert not findings("too-many-boxes")


def test_a_config_supplies_the_roles():
    config(train="val", val="train")
    assert roles() == [("train", 3), ("eval", 4)]


def test_a_config_adds_no_records():
    write(Path("data/.hidden.txt"), sound(2, first=20))
    config()
    put("a.config", Path("a.config").read_text().replace("val.record", ".hidden.txt"))
    assert roles() == [("train", 4), ("eval", 3)]


def test_a_missing_validation_file_is_an_error_if_the_other_paths_work():
    config()
    Path("data/val.record").unlink()
    (finding,) = findings("config-path")
    assert finding.severity == "error"
    assert "--val-split" in finding.fix


def test_a_config_that_does_not_parse_is_reported():
    config()
    put("a.config", Path("a.config").read_text() + "}")
    assert findings("bad-config")


@pytest.mark.parametrize(("limit", "is_exceeded"), [(1, True), (50, False)])
def test_several_configs_count_where_they_agree(limit, is_exceeded):
    config(limit=1)
    config("b.config", start="/content/", limit=limit)
    assert bool(findings("too-many-boxes")) == is_exceeded
    assert any("a.config and b.config" in note for note in fastscan.check(".").notes)


def test_a_found_config_causes_no_request():
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return super().parse_request()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        config(start=f"http://127.0.0.1:{server.server_port}/", limit=1)
        found = findings("too-many-boxes")
        server.shutdown()
    assert found
    assert requests == []


def test_a_found_config_does_not_change_what_fix_writes(tmp_path_factory):
    def written():
        repair = fastscan.fix(".", out=tmp_path_factory.mktemp("copy"), drop=["too-many-boxes"])
        return [Path(path).read_bytes() for path in repair.outputs]

    before = written()
    config(train="val", val="train", limit=1)
    assert written() == before


def test_a_printed_fix_names_the_config_that_it_depends_on():
    write(
        Path("data/train.record"), [*sound(4), record({"image/object/bbox/xmin": [0.1]}, seed=30)]
    )
    config()
    commands = (finding.command or "" for finding in fastscan.check(".").findings)
    command = next(command for command in commands if "--drop" in command)
    assert "--config a.config" in command
    run(*shlex.split(command)[1:])
    assert fastscan.check("fixed").records == 7


@pytest.mark.parametrize("path", [".", "data/train.record"])
def test_the_only_label_map_implies_the_trainer(path):
    put("models/object_detection/data/pet_label_map.pbtxt", "item { id: 1 name: 'pug' }")
    assert fastscan.check(path).trainers == OD_API
    assert "efficientdet" in fastscan.check(path, no_config=True).trainers


def test_the_project_is_the_folder_that_was_given():
    assert "efficientdet" in fastscan.check("data").trainers


def test_a_pointer_that_is_named_like_a_split_is_reported():
    put("data/test", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    assert findings("not-tfrecord")


@pytest.mark.parametrize("command", [fastscan.check, fastscan.stats])
def test_annotations_lead_to_convert(command):
    put("yolo/a.txt", "0 0.5 0.5 0.2 0.2\n")
    Path("yolo/a.jpg").write_bytes(picture())
    with pytest.raises(fastscan.InputError, match=r"(?s)YOLO.*fastscan convert yolo --out"):
        command("yolo")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("spec.txt", "dataset_config {\n}\neval_config {\n  batch_size: 8\n}\n"),
        ("data.yaml", "path: .\ntrain: images\nnc: 2\n"),
        ("paddle.yml", "metric: COCO\nnum_classes: 2\nTrainDataset: a\nEvalDataset: b\n"),
        ("yolov4.cfg", "[net]\nbatch=64\n"),
    ],
)
def test_the_config_of_another_trainer_is_declined(name, text):
    put(name, text)
    with pytest.raises(fastscan.UsageError, match="not a config for any trainer that fastscan"):
        fastscan.check(config=name)


def test_records_in_the_temporary_folder_do_not_get_another_projects_label_map(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    write_bytes(tmp_path / "other" / "label_map.pbtxt", "item { id: 1 name: 'wolf' }")
    assert fastscan.check(write(tmp_path / "a.record", sound(5))).ok
