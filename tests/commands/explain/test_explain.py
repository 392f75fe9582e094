"""`explain`: each known message leads to its rule, and with data, to the record."""

import shutil
import textwrap

import pytest
from fastscan._check import runner as check
from fastscan._check.options import CheckOptions
from fastscan._check.registry import RULES
from fastscan._commands.explain import run as explain
from fastscan._scan.scanner import Scanner
from support import (
    IMAGE,
    TEXT,
    XMAX,
    flowing,
    framed,
    picture,
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)

MESSAGES = {
    "class-not-in-label-map": [
        "ERROR:tensorflow:Model diverged with loss = NaN.",
        "LossTensor is inf or nan. : Tensor had NaN values",
        "Loss is inf or nan",
        "Received a label value of -1 which is outside the valid range of [0, 2)",
        "TypeError: None has type NoneType, but expected one of: int, long",
        "classes.append(label_map_dict[obj['name']])\nKeyError: 'cat'",
    ],
    "undecodable-image": [
        "assertion failed: [Unable to decode bytes as JPEG, PNG, GIF, or BMP]",
        "Unknown image file format. One of JPEG, PNG, GIF, BMP required.",
        "Expected image (JPEG, PNG, or GIF), got unknown format starting with 'RIFF'",
        "Not a JPEG file: starts with 0x89 0x50",
        "Shape mismatch in tuple component 16. Expected [1,?,?,3], got [1,1,300,300,3]",
        "ValueError: Image format not JPEG",
    ],
    "damaged-record": [
        "DataLossError",
        "truncated record at 4096",
        "DataLossError: corrupted record at 120",
    ],
    "mask-type": [
        "indices[0] = 0 is not in [0, 0)",
        "Key: image/object/mask.  Data types don't match. Expected type: float",
        "assertion failed: [] [Condition x == y did not hold element-wise:] [x "
        "(Loss/BoxClassifierLoss/assert_equal_2/x:0) = ]",
    ],
    "mask-values": ["assertion failed: [elements should be in [0, 1]]"],
    "pixel-coordinates": [
        "assertion failed: [maximum box coordinate value is larger than 1.100000: ] [411.0]"
    ],
    "inverted-box": [
        "Top left coordinate must be less than bottom right",
        "assertion failed: [[0.6][0.2]] [[0.2][0.6]]",
    ],
    "bad-label-map": [
        "TypeError: a bytes-like object is required, not 'str'",
        "google.protobuf.message.DecodeError: Error parsing message",
        "ParseError: 3:9 : Expected string but found: 'cat'",
        "String missing ending quote",
        "1:1 : Expected identifier or number, got \ufeff.",
        "Label map id 0 is reserved for the background label",
        "Label map ids should be >= 1.",
        "ValueError: Couldn't parse integer: '1'",
    ],
    "empty-file": [
        "ValueError: The size of the train_data (0) couldn't be smaller than batch_size (8).",
        "GeneratorDatasetOp::Dataset will not be optimized because",
        "training hangs",
    ],
    "no-boxes": [
        "box_loss = 0.0, cls_loss = 0.5",
        " Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = -1.000",
    ],
    "config-path": [
        "Tensor conversion requested dtype string for Tensor with dtype float32",
        "Did not find any input files matching the glob pattern ['a']",
        "No files matched pattern: b'train*'",
        "ValueError: data/train* does not match any files.",
        "FIFOQueue '_3_prefetch_queue' is closed and has insufficient elements (requested "
        "1, current size 0)",
        "NewRandomAccessFile failed to Create/Open: map.pbtxt",
        "'utf-8' codec can't decode byte 0xd5 in position 99",
    ],
    "bad-source-id": ["StringToNumberOp could not correctly convert string: a1.jpg"],
    "duplicate-source-id": [
        "Results do not correspond to current coco set",
        "Image with id b'a.jpg' already added.",
        "Ignoring ground truth with image id 7 since it was previously added",
    ],
    "not-tfrecord": [
        "DataLossError: corrupted record at 0",
        "corrupted record at 0 (Is this even a TFRecord file?)",
        "Failed to parse TFRecord",
    ],
    "host-memory": [
        "Killed",
        "INFO:tensorflow:Starting Queues.\n^C",
        "Filling up shuffle buffer (this may take a while): 90 of 2048",
    ],
    "size-mismatch": ["ZeroDivisionError: float division by zero"],
    "too-many-boxes": [
        "InvalidArgumentError: assertion failed: [238]\n\t [[{{node parser/Assert/Assert}}]]",
        "assertion failed: [ERROR: please increase config.max_instances_per_image] "
        "[Condition x < y did not hold element-wise:]",
    ],
    "truncated-image": [
        "Invalid JPEG data or crop window, data size 4096",
        "Premature end of JPEG data. Stopped at line 3/9",
    ],
    "stray-image-bytes": ["Corrupt JPEG data: 2 extraneous bytes before marker 0xd9"],
    "class-missing-from-split": ["The following classes have no ground truth examples: [2]"],
    "length-mismatch": [
        "Groundtruth boxes and labels have incompatible shapes!",
        "[[{{node parser/GatherNd_1}}]]",
    ],
    "missing-key": ["Feature: image (data type: string) is required but could not be found."],
    "wrong-type": [
        "Key: image/height. Data types don't match",
        "Key: label.  Can't parse serialized Example.",
    ],
    "keypoint-count": [
        "Input to reshape is a tensor with 10 values, but the requested shape requires a "
        "multiple of 34"
    ],
}


def rules_for(message):
    return [cause.rule for cause in explain.run(Scanner(), message, CheckOptions()).causes]


@pytest.mark.parametrize(
    ("rule", "message"), [(rule, it) for rule, many in MESSAGES.items() for it in many]
)
def test_the_likeliest_rule_comes_first_however_lines_are_wrapped(rule, message):
    assert rules_for(message)[0] == rule
    if len(message) > 40 and not any(map(str.isdigit, message)):
        assert rules_for("\n".join(textwrap.wrap(message, 7)))[0] == rule


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        (
            "Model diverged with loss = NaN",
            ["class-not-in-label-map", "inverted-box", "class-id-out-of-range", "no-boxes"],
        ),
        ("corrupted record at 0", ["not-tfrecord", "compressed-file", "damaged-record"]),
        ("is not in [0, 0)", ["mask-type", "length-mismatch", "missing-key"]),
        ("maximum box coordinate value", ["box-out-of-range", "size-mismatch", "exif-rotation"]),
        (
            "no ground truth examples",
            ["class-missing-from-split", "bad-label-map", "class-not-in-label-map"],
        ),
        ("Data types don't match", ["mask-type", "not-example"]),
        ("it hangs", ["empty-file", "host-memory"]),
        (
            "Average Precision (AP) = -1.000",
            ["no-boxes", "class-not-in-label-map", "class-missing-from-split"],
        ),
    ],
)
def test_a_message_with_several_causes_lists_them_in_order(message, rules):
    assert [rule for rule in rules_for(message) if rule in rules] == rules


def test_numbers_and_parts_of_words_do_not_mislead():
    assert "not-tfrecord" not in rules_for("corrupted record at 012")
    assert rules_for("nothing changed, the skilled say; box_loss = 0.03") == []


def test_a_log_on_standard_input_and_a_rule_name():
    log = "step 1\n" * 300_000 + "\x1b[31mINFO:tensorflow:Starting Queues.\x1b[0m\nKilled\n"
    assert run_json("explain", "-", input=log, status=0)["causes"][0]["rule"] == "host-memory"
    text = flowing(run("explain", "empty-box", status=0).stdout)
    assert RULES["empty-box"].why in text
    assert "fastscan check PATH --select empty-box" in text
    assert all(name in run("explain", "rules", status=0).stdout for name in ["unshuffled"])
    assert "does not recognise this message" in flowing(
        run("explain", "CUDA out of memory", status=0).stdout
    )


def test_the_number_in_a_message_names_the_record(tmp_path):
    cut = picture(9)[:1024]
    records = [record(boxes=300), record(boxes=238, seed=1), record({IMAGE: [cut]}, seed=2)]
    write(tmp_path / "a.record", records)
    first, data = len(framed(sound(1, 5))), bytearray(framed(sound(2, 5)))
    data[-9] ^= 1
    write_bytes(tmp_path / "b.record", data)
    for message, rule, file, number in [
        ("assertion failed: [238]", "too-many-boxes", "a.record", 1),
        (
            "[ERROR: please increase config.max_instances_per_image] [x "
            "(parser/strided_slice_17:0) = ] [238] [y = ] [100]",
            "too-many-boxes",
            "a.record",
            1,
        ),
        ("Invalid JPEG data or crop window, data size 1024", "truncated-image", "a.record", 2),
        (f"corrupted record at {first + 12}", "damaged-record", "b.record", 1),
    ]:
        document = run_json("explain", message, tmp_path, status=1)
        assert (document["causes"][0]["rule"], document["causes"][0]["confirmed"]) == (rule, True)
        assert [(it["path"], it["record"]) for it in document["culprits"]] == [
            (str(tmp_path / file), number)
        ]
    assert "img_1.jpg: 238 boxes" in flowing(
        run("explain", "assertion failed: [238]", tmp_path).stdout
    )


def test_data_decides_among_causes_or_is_called_clean(example_dataset, tmp_path):
    flags = ["--config", example_dataset / "pipeline.config"]
    text = flowing(run("explain", "loss = NaN", *flags, status=0).stdout)
    assert "The data has none of the known causes" in text
    assert "learning rate" in text
    path = write(tmp_path / "a.record", [record({TEXT: [b"cirle"] * 2})])
    causes = run_json("explain", "loss = NaN", path, *flags, status=1)["causes"]
    assert [it["rule"] for it in causes if it["confirmed"]] == ["class-not-in-label-map"]
    assert (
        "could not be fully checked"
        in run_json("explain", "loss = NaN", path, status=0)["conclusion"]
    )


def test_an_image_with_the_count_in_the_message_shows_a_lower_limit(example_dataset):
    document = run_json("explain", "assertion failed: [11]", example_dataset, status=1)
    assert document["causes"][0]["confirmed"]
    assert "max_instances_per_image=14" in document["conclusion"]


def test_a_number_that_matches_no_record_is_pointed_out(tmp_path):
    path = write_bytes(tmp_path / "a.record", framed([record(boxes=120)]) + b"x" * 40)
    for message, remark in [
        ("assertion failed: [238]", "other files, because no record has a box count of 238"),
        ("corrupted record at 999999", "other files, because no file is damaged at offset 999999"),
    ]:
        assert remark in run_json("explain", message, path, status=1)["conclusion"]
    matching = run_json("explain", "assertion failed: [120]", path)
    assert "other files" not in matching["conclusion"]


def test_a_ruled_out_number_is_pointed_out_too(example_dataset):
    document = run_json("explain", "assertion failed: [238]", example_dataset, status=0)
    assert "no record has a box count of 238" in document["conclusion"]


def test_ruling_out_host_memory_says_whose_ram_was_used(example_dataset, monkeypatch):
    monkeypatch.setattr("fastscan._check.options.machine_ram", lambda: 64 * 10**9)
    config = example_dataset / "pipeline.config"
    for flags, is_advised in [([], True), (["--ram", "64GB"], False)]:
        document = run_json("explain", "Starting Queues. Killed", "--config", config, *flags)
        assert ("add --ram SIZE" in document["conclusion"]) is is_advised


def verdicts(*arguments, **options):
    return {
        it["rule"]: it["confirmed"] for it in run_json("explain", *arguments, **options)["causes"]
    }


def test_a_finding_that_harms_no_trainer_by_itself_is_not_ruled_out(tmp_path):
    path = write(tmp_path / "a.record", [record({"image/width": [54], XMAX: [0.6, 1.18]})])
    found = verdicts("maximum box coordinate value is larger than 1.100000", path, status=1)
    assert (found["box-out-of-range"], found["size-mismatch"]) == (True, True)
    assert found["exif-rotation"] is False


def test_a_fault_behind_a_cause_counts_only_if_that_cause_is_there(tmp_path):
    resized = {"image/width": [54]}
    both = write(tmp_path / "a.record", [record({**resized, XMAX: [0.6, 1.18]})])
    assert verdicts("loss = nan", both)["size-mismatch"]
    document = run_json("explain", "loss = nan", write(both, [record(resized)]), status=0)
    assert "size-mismatch" not in [it["rule"] for it in document["causes"]]
    assert "other warnings (size-mismatch)" in document["conclusion"]


def test_a_wrong_evaluation_size_explains_a_repeated_id(example_dataset, tmp_path):
    folder = shutil.copytree(example_dataset, tmp_path / "copy")
    config = folder / "pipeline.config"
    config.write_text(config.read_text() + "eval_config { num_examples: 999 }")
    found = verdicts("Image with id b'101' already added.", "--config", config)
    assert found == {"eval-size": True, "duplicate-source-id": False}


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"", 1),
        (b"version https://git-lfs.github.com/spec/v1\n", 1),
        (framed(sound(3))[:-9], 1),
        (framed([record(), b"\xff"]), 1),
        # A table is valid data, so it has no error of its own.
        (framed([{"price": [1]}]), 0),
    ],
    ids=["empty", "foreign", "cut", "unparsable", "other keys"],
)
def test_what_was_not_read_is_not_ruled_out(tmp_path, content, status):
    path = write_bytes(tmp_path / "a.record", content)
    document = run_json("explain", "maximum box coordinate value", path, status=status)
    assert {it["confirmed"] for it in document["causes"]} == {None}
    assert {it["rule"] for it in document["not_checked"]} == {
        it["rule"] for it in document["causes"]
    }


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({XMAX: [300, 400]}, "box-out-of-range"),
        ({XMAX: [0.6]}, "box-out-of-range"),
        ({IMAGE: [b"junk"]}, "size-mismatch"),
    ],
)
def test_what_another_fault_hides_is_not_ruled_out(tmp_path, changes, rule):
    path = write(tmp_path / "a.record", [record(changes)])
    assert verdicts("maximum box coordinate value", path)[rule] is None


def test_a_set_up_that_was_not_given_is_not_ruled_out(tmp_path):
    path = write(tmp_path / "a.record", sound(2))
    for message in (
        "Expected string but found",
        "No files matched pattern",
        "Image with id 1 already added",
    ):
        assert set(verdicts(message, path).values()) == {None}


def test_records_that_a_config_does_not_find_are_not_ruled_out(example_dataset, tmp_path):
    folder = shutil.copytree(example_dataset, tmp_path / "copy")
    (folder / "train.record").unlink()
    found = verdicts("truncated record at 9", "--config", folder / "pipeline.config", cwd=folder)
    assert found == {"damaged-record": None}


def test_a_finding_confirms_the_rules_that_it_stands_for(tmp_path, monkeypatch):
    request = CheckOptions(paths=[write(tmp_path / "a.record", sound(1) * 2)])
    checked = check.run(Scanner(), request)
    (finding,) = (it for it in checked.report.findings if it.rule == "duplicate-image")
    finding = finding._replace(_stands_for=("inverted-box",), severity="error")
    report = checked.report._replace(findings=(finding,))
    monkeypatch.setattr(check, "run", lambda *_, **__: checked._replace(report=report))
    found = explain.run(Scanner(), "Top left coordinate must be less than bottom right", request)
    assert [it.rule for it in found.causes if it.confirmed] == ["duplicate-image", "inverted-box"]
    assert (found.findings, found.other_errors, found.ok) == ((finding,), (), False)


def test_an_unknown_message_still_shows_warnings(tmp_path):
    path = write(tmp_path / "a.record", [record({"image/width": [54]})])
    assert "warning[size-mismatch]" in run("explain", "it is odd", path, status=0).stdout


def test_a_deprecation_notice_is_no_cause():
    notice = "Instructions for updating:\nUse `tf.cast` instead."
    document = run_json("explain", notice, status=0)
    assert document["causes"] == []
    assert "explain hang" in document["conclusion"]
    assert rules_for(f"it hangs after {notice}")[0] == "empty-file"
