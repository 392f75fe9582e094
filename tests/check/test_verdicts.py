"""The end of a report: the verdicts, the counts, the gaps and the next command."""

import shlex

import fastscan
import pytest
from support import SOURCE_ID, XMAX, XMIN, flowing, record, run, run_json, sound, write

LABEL_MAP = "item { id: 1 name: 'cat' }\n"
TRAINERS = ["od-api", "od-api-legacy", "efficientdet", "model-garden"]
DATASETS = {
    "valid": lambda: sound(3),
    "named": lambda: [record({SOURCE_ID: [b"%d.jpg" % seed]}, seed=seed) for seed in range(3)],
    "crowded": lambda: [record(boxes=120)],
    "inverted": lambda: [*sound(30, 1), record({XMIN: [0.6, 0.2], XMAX: [0.2, 0.6]})],
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def label_map(tmp_path):
    (tmp_path / "map.pbtxt").write_text(LABEL_MAP)
    return "map.pbtxt"


@pytest.mark.parametrize("dataset", DATASETS)
def test_each_verdict_is_what_naming_that_trainer_gives(dataset, tmp_path):
    path = write(tmp_path / "a.record", DATASETS[dataset]())
    named = {}
    for trainer in TRAINERS:
        verdicts = fastscan.check(path, trainer=trainer).verdicts
        assert list(verdicts) == [trainer]
        named |= verdicts
    assert fastscan.check(path).verdicts == named
    (tmp_path / "map.pbtxt").write_text(LABEL_MAP)
    assert fastscan.check(path, label_map="map.pbtxt").verdicts == named


def test_another_trainers_crash_is_a_verdict_and_no_finding(tmp_path, label_map):
    write(tmp_path / "a.record", DATASETS["named"]())
    output = run("check", "a.record", "--label-map", label_map, status=0).stdout
    assert output.startswith("No findings for od-api and od-api-legacy.")
    assert (
        "efficientdet and model-garden would crash. Run the check with --trainer efficientdet to "
        "see why."
    ) in flowing(output)


def test_the_page_and_the_notebook_give_the_terminals_verdicts(tmp_path):
    write(tmp_path / "a.record", DATASETS["named"]())
    output = flowing(run("check", "a.record", "--html", "page.html").stdout)
    for shown in (
        output,
        (tmp_path / "page.html").read_text(),
        fastscan.check("a.record")._repr_html_(),
    ):
        assert "No crash or silent fault was found for od-api and od-api-legacy." in shown
        assert "efficientdet and model-garden would crash because of bad-source-id." in shown
        assert "bad-source-id (3 records)" in shown
        assert "passes the check" not in shown


def test_the_last_line_is_a_command_that_fixes_the_data(tmp_path):
    write(tmp_path / "a.record", DATASETS["named"]())
    command = shlex.split(run("check", "a.record").stdout.splitlines()[-1])
    run(*command[1:], status=0)
    assert fastscan.check("fixed").verdicts == dict.fromkeys(TRAINERS, "ok")


def test_the_next_step_is_about_the_worst_finding(tmp_path):
    write(tmp_path / "train.record", DATASETS["named"]())
    write(tmp_path / "val.record", [])
    assert run("check", ".", status=1).stdout.splitlines()[-2:] == [
        "Next, follow the advice for empty-file, and then run the check again.",
        "  fastscan check .",
    ]


def test_a_project_without_findings_takes_eight_lines_at_most(tmp_path):
    (tmp_path / "data").mkdir()
    write(tmp_path / "data/test.record", DATASETS["named"]())
    (tmp_path / "map.pbtxt").write_text(LABEL_MAP)
    done = run("check", ".", status=0)
    assert done.stdout.startswith("No findings")
    assert len((done.stderr + done.stdout).splitlines()) <= 8


def test_what_hurts_only_a_trainer_that_is_ruled_out_is_a_note(tmp_path):
    write(tmp_path / "a.record", [*sound(30, 1), record({XMAX: [0.2, 0.6]})])
    assert [finding.severity for finding in fastscan.check(".").findings] == ["warning"]
    (tmp_path / "map.pbtxt").write_text(LABEL_MAP)
    assert [finding.severity for finding in fastscan.check(".").findings] == ["note"]


def test_records_for_classification_get_no_verdict(tmp_path):
    features = {"image/encoded": record()["image/encoded"], "image/class/label": [1]}
    assert fastscan.check(write(tmp_path / "a.record", [features])).verdicts == {}


def test_gaps_take_three_lines_and_say_that_nothing_was_decoded(tmp_path):
    write(tmp_path / "a.record", sound(3))
    lines = run("check", "a.record", "--no-decode", "--ignore", "rare-class").stdout.splitlines()
    assert lines[2].startswith("Not checked  Images were not decoded")
    assert len(lines[2:]) == 3


def test_a_lone_test_split_keeps_its_name_and_its_role(tmp_path):
    write(tmp_path / "test.record", sound(3))
    (split,) = run_json("check", "test.record")["splits"]
    assert (split["name"], split["label"]) == ("train", "test")


def test_a_lone_validation_file_can_be_divided(tmp_path):
    write(tmp_path / "val.record", sound(10))
    copy = run_json("fix", "val.record", "--val-split", "0.3", "--out", "out")["check"]
    assert [split["label"] for split in copy["splits"]] == ["train", "val"]
