"""`check` end to end: the three founding reports, severities, and finding a config's files."""

import re
import shlex

import fastscan
import pytest
from support import (
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    SOURCE_ID,
    TEXT,
    XMAX,
    XMIN,
    flowing,
    mask,
    picture,
    record,
    run,
    run_json,
    sound,
    spread,
    write,
    write_bytes,
)

PIPELINE = """model { faster_rcnn { num_classes: 2 } }
train_config { batch_size: 1 }
train_input_reader {
  tf_record_input_reader { input_path: "data/train.record" }
  label_map_path: "data/map.pbtxt"
}
"""


def project(folder, records, label_map=LABEL_MAP, more=""):
    write(folder / "data/train.record", records)
    write_bytes(folder / "data/map.pbtxt", label_map)
    return write_bytes(folder / "models/run/pipeline.config", PIPELINE + more)


def only(document, rule):
    (finding,) = (it for it in document["findings"] if it["rule"] == rule)
    return finding


def test_efficientdet_assertion_failed_238(tmp_path):
    path = write(tmp_path / "a.record", [record(boxes=n, seed=n) for n in (99, 100, 238, 150)])
    flags = ["--trainer", "efficientdet", "--hparams"]
    finding = only(run_json("check", path, *flags, "num_classes=1", status=1), "too-many-boxes")
    assert (finding["severity"], finding["effects"]) == ("error", {"efficientdet": "crash"})
    assert (finding["count"], finding["unit"]) == (3, "records")
    assert [it["name"] for it in finding["examples"]] == [
        "img_238.jpg",
        "img_150.jpg",
        "img_100.jpg",
    ]
    assert "MAX_NUM_INSTANCES" in finding["fix"]
    fix = re.search(r"max_instances_per_image=\d+", finding["fix"])[0]
    assert fix.endswith("=239")
    assert finding["fix"].endswith("raise nms_configs.max_output_size to 238.")
    fix += ",nms_configs.max_output_size=238"
    (left,) = run_json("check", path, *flags, fix, status=0)["findings"]
    assert (left["rule"], left["severity"]) == ("detection-cap", "note")
    run("check", path, *flags, "max_instances_per_image=238", status=1)
    other = only(run_json("check", path, "--trainer", "od-api", status=1), "too-many-boxes")
    assert (other["count"], other["effects"]) == (2, {"od-api": "silent"})
    assert "188 boxes would be silently dropped" in other["message"]


def test_nan_loss_from_a_label_map_name(tmp_path):
    records = [record({TEXT: [b"my_class"] * 2}, seed=n) for n in range(3)]
    config = project(tmp_path, records, "item {\n  id: 1\n  name: 'myclass'\n}\n")
    (finding,) = run_json("check", "--config", config, status=1)["findings"]
    assert (finding["rule"], finding["count"], finding["unit"]) == (
        "class-not-in-label-map",
        6,
        "boxes",
    )
    assert finding["effects"] == {"od-api": "silent", "od-api-legacy": "silent"}
    text = flowing(run("check", "--config", config).stdout)
    assert all(
        part in text
        for part in ("'my_class' (6 boxes", "'myclass' on line 3", "diverges", "silently drops")
    ), text
    # Either fix clears it: the printed command, or the edit to the map.
    run(*shlex.split(finding["command"])[1:], cwd=tmp_path, status=0)
    old, new = re.search(r"change '(\w+)' on line 3 to '(\w+)'", finding["fix"]).groups()
    label_map = tmp_path / "data/map.pbtxt"
    label_map.write_text(label_map.read_text().replace(old, new))
    assert run_json("check", "--config", config, status=0)["findings"] == []


def test_killed_at_starting_queues(tmp_path):
    size = (1280, 720)
    image, masks = picture(size=size, quality=2), [mask(size=size)] * 7
    shared = {MASK: masks, "image/width": [1280], "image/height": [720]}
    records = [record(shared | {IMAGE: [image + b"%d" % n]}, boxes=7, seed=n) for n in range(84)]
    loading = """train_input_reader { load_instance_masks: true mask_type: PNG_MASKS }
        model { faster_rcnn { image_resizer { keep_aspect_ratio_resizer {} } } }\n"""
    config = project(tmp_path, records, more=loading)
    # Every record has the same picture, which decoding would report.
    flags = ["check", "--no-decode", "--config", config, "--ram", "12.7GB"]
    document = run_json(*flags, status=0)
    (finding,) = document["findings"]
    assert (finding["rule"], finding["severity"]) == ("host-memory", "warning")
    assert finding["effects"] == {"od-api-legacy": "crash"}
    old, new = (it["bytes"] - it["parts"]["shuffle buffer"] for it in document["memory"][1:])
    assert (round(old / 1e9, 1), round(new / 1e9, 1)) == (22.5, 7.9)
    assert re.search(r"estimated 22\.\d GB with the 2018 reader and 8\.\d GB", finding["message"])
    assert only(run_json(*flags[:-1], "6GB", "--trainer", "od-api-legacy", status=1), "host-memory")
    with config.open("a") as file:
        file.write(finding["fix"].partition("\n")[2])
    assert run_json(*flags, status=0)["findings"] == []


def test_a_sound_dataset_gets_a_few_lines(example_dataset):
    output = run(
        "check", "--config", example_dataset / "pipeline.config", "--strict", status=0
    ).stdout
    assert output.startswith("No findings")
    assert "decode" not in output
    assert len(output.splitlines()) < 8


@pytest.mark.parametrize(
    ("changes", "options", "severity", "hurt"),
    [
        ({IMAGE: [b"junk"]}, {}, "error", 4),
        ({SOURCE_ID: [b"a.jpg"]}, {}, "warning", 2),
        ({SOURCE_ID: [b"a.jpg"]}, {"trainer": "efficientdet"}, "error", 1),
        ({SOURCE_ID: [b"a.jpg"]}, {"hparams": "regenerate_source_id=true"}, None, 0),
        ({SOURCE_ID: [b"a.jpg"]}, {"label_map": True}, None, 0),
        ({XMAX: [1.2, 0.6]}, {"label_map": True}, "error", 2),
        ({LABEL: [1] * 3, TEXT: [b"cat"] * 3}, {"label_map": True}, "warning", 1),
        ({XMIN: [0.6, 0.2]}, {"trainer": "od-api"}, "warning", 0),
        ({MASK: [mask()]}, {}, "warning", 3),
        ({"image/format": [b"png"]}, {}, "note", 0),
    ],
)
def test_severity_follows_what_is_known(changes, options, severity, hurt, tmp_path):
    if "label_map" in options:
        options = {"label_map": write_bytes(tmp_path / "map.pbtxt", LABEL_MAP)}
    report = fastscan.check(write(tmp_path / "a.record", [record(changes)]), **options)
    assert [(it.severity, len(it.effects)) for it in report.findings] == [(severity, hurt)] * bool(
        severity
    )
    assert report.ok == (severity != "error")


def test_strict_select_ignore_and_raising(tmp_path):
    path = write(
        tmp_path / "a.record", [record({SOURCE_ID: [b"a"]}), record({XMIN: [0.7, 0.2]}, seed=1)]
    )
    assert [it.rule for it in fastscan.check(path).findings] == ["inverted-box", "bad-source-id"]
    run("check", path, "--ignore", "inverted-box", status=0)
    run("check", path, "--select", "bad-source-id,empty-box", "--strict", status=1)
    assert (
        "did you mean inverted-box" in run("check", path, "--select", "inverted", status=2).stderr
    )
    report = fastscan.check(path, ignore=["inverted-box"])
    assert report.raise_for_errors() is report
    assert "inverted-box" in [it.rule for it in report.not_checked]
    with pytest.raises(fastscan.CheckError, match=r"error\[inverted-box\]") as raised:
        fastscan.check(path).raise_for_errors()
    assert not raised.value.report.ok


def test_paths_on_the_command_line_replace_the_configs(tmp_path):
    config = project(tmp_path, sound(1))
    config.write_text(PIPELINE.replace("data/train.record", "C:/elsewhere/data/train.tfrecord"))
    finding = only(run_json("check", "--config", config, cwd=tmp_path, status=1), "config-path")
    assert "line 4" in finding["message"]
    assert "'data/train.record'" in finding["fix"]
    assert run_json("check", tmp_path / "data", "--config", config, status=0)["records"] == 1


def test_each_eval_reader_is_a_split_with_its_own_limit(tmp_path):
    reader = (
        "eval_input_reader { max_number_of_boxes: %d tf_record_input_reader { input_path: "
        '"data/%s" } }\n'
    )
    for seed, name in enumerate("ab", 5):
        write(tmp_path / "data" / name, [record(boxes=5, seed=seed)])
    report = fastscan.check(
        config=project(tmp_path, sound(1), more=reader % (5, "a") + reader % (4, "b"))
    )
    (finding,) = report.findings
    assert [it.name for it in report.splits] == ["train", "eval", "eval"]
    assert finding.examples[0].path.endswith("b")
    assert "line 8" in finding.fix


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.encode("utf-8-sig"), "byte-order mark"),
        (lambda text: text.encode("utf-16"), "UTF-16"),
        (lambda text: text.replace("'dog'", "\u2018dog\u2019").encode(), "curly"),
        (lambda text: text.replace("'dog'", "dog").encode(), "quote"),
    ],
)
def test_a_refused_label_map_is_a_finding_and_is_still_used(spoil, cause, tmp_path):
    config = project(tmp_path, [record({TEXT: [b"cat", b"dgo"], LABEL: [1, 2]})], spoil(LABEL_MAP))
    refused, unknown = fastscan.check(config=config).findings
    assert (refused.rule, refused.effects["od-api"], unknown.rule) == (
        "bad-label-map",
        "crash",
        "class-not-in-label-map",
    )
    assert cause in refused.message


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--ram", "16"],
        ["--ram", "lots"],
        ["--config", "absent.config"],
        ["--trainer", "yolo"],
        ["--num-classes", "0"],
    ],
)
def test_unusable_options_could_not_run(arguments, example_dataset):
    assert run("check", *[example_dataset] * bool(arguments), *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("text", "class_id", "flag"),
    [
        (b"truck", 2, None),
        (b"cat ", 1, "--rename 'cat =cat'"),
        (b"-cat", 1, "--rename=-cat=cat"),
        (b"cat\0", 1, None),
    ],
)
def test_a_rename_is_offered_only_where_it_is_safe_and_can_be_typed(text, class_id, flag, tmp_path):
    config = project(
        tmp_path,
        [record({TEXT: [b"cat", text], LABEL: [1, class_id]})],
        "item { id: 1 name: 'cat' }",
    )
    (finding,) = fastscan.check(config=config, select="class-not-in-label-map").findings
    assert finding.command is None if flag is None else flag in finding.command


@pytest.mark.parametrize(
    "options",
    [
        {"rename": ["a=b"]},
        {"rename": {"a": 1}},
        {"num_classes": "2"},
        {"trainer": ["od-api"]},
        {"hparams": {}},
        {"shards": 2.0},
        {"threads": 0},
    ],
)
def test_arguments_of_the_wrong_type_are_usage_errors(options, example_dataset, tmp_path):
    with pytest.raises(fastscan.UsageError, match=next(iter(options))):
        fastscan.fix(example_dataset, out=tmp_path, **options)


@pytest.mark.parametrize(
    ("rule", "fault", "misfit"),
    [
        ("empty-box", {XMAX: [0.2, 0.6]}, {"image/object/area": [9.0]}),
        ("non-finite-box", {XMAX: [float("nan"), 0.6]}, {LABEL: [1]}),
        ("inverted-box", {XMAX: [0.1, 0.6]}, {XMIN: [0.2]}),
    ],
)
def test_printed_commands_fix_boxes_in_lists_that_are_out_of_step(tmp_path, rule, fault, misfit):
    records = [record(fault), record(fault | misfit, seed=1), *map(spread, range(2, 12))]
    write(tmp_path / "a.record", records)
    first = only(run_json("check", "a.record", cwd=tmp_path), rule)
    assert "cannot do this in 1 record" in first["fix"]
    repaired = run_json(*shlex.split(first["command"])[1:], cwd=tmp_path)
    second = only(repaired["check"], rule)["command"]
    final = run_json(*shlex.split(second)[1:], cwd=tmp_path)
    assert (final["records_out"], final["check"]["findings"]) == (11, [])


def test_a_like_name_with_another_id_is_taken_for_a_new_class(tmp_path):
    for class_id, renamed in [(3, False), (1, True)]:
        config = project(tmp_path, [record({TEXT: [b"cats"] * 2, LABEL: [class_id] * 2})])
        finding = only(run_json("check", "--config", config), "class-not-in-label-map")
        assert (finding["command"] is not None) == renamed
        assert ("If the class is new" in finding["fix"]) != renamed


def test_a_difference_of_case_is_no_fault_of_the_split(tmp_path):
    report = fastscan.check(
        write(tmp_path / "train.record", [record({TEXT: [b"CAT"] * 2})]),
        eval=write(tmp_path / "val.record", [record(seed=1)]),
        label_map=write_bytes(tmp_path / "map.pbtxt", LABEL_MAP),
    )
    assert [it.rule for it in report.findings] == ["class-not-in-label-map"]


def test_pixels_beside_fractions_are_called_pixels(tmp_path):
    mixed = record({XMAX: [30.0, 0.6], "image/object/bbox/ymax": [40.0, 0.6]})
    finding = only(
        run_json("check", write(tmp_path / "a.record", [mixed, spread(1)])), "box-out-of-range"
    )
    assert "probably pixels" in finding["fix"]


@pytest.mark.parametrize("content", ["version https://git-lfs.github.com/spec/v1\n", ""])
def test_a_selection_does_not_pass_a_file_that_was_not_read(content, tmp_path):
    train, held_out = (
        write_bytes(tmp_path / "a.record", content),
        write(tmp_path / "b.record", [record()]),
    )
    assert not fastscan.check(train, eval=held_out, select="split-leakage").ok


@pytest.mark.parametrize("rule", ["split-leakage", "bad-config", "bad-label-map", "host-memory"])
def test_strict_fails_if_a_selected_rule_could_not_run(rule, tmp_path):
    path = write(tmp_path / "a.record", [record()])
    assert fastscan.check(path, select=rule).ok
    assert fastscan.check(path, select="empty-box", strict=True).ok
    assert "could not run" in run("check", path, "--select", rule, "--strict", status=1).stdout
