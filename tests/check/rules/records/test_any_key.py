"""The checks that apply to data of any kind, and what `explain` makes of a parser's error."""

import math
import random

import fastscan
import pytest
from shapes import example, feature, field
from support import picture, record, run_json, write


def row(number, **changes):
    features = {"id": [b"row %d" % number], "fare": [number / 2], "pose": [0.5] * 3} | changes
    return {key: values for key, values in features.items() if values is not None}


def rows(count=20, **changes):
    """Record 7 has the changes."""
    return [row(number, **(changes if number == 7 else {})) for number in range(count)]


def sequence(number, steps):
    frames = b"".join(field(1, feature(step)) for step in steps)
    return example({"id": [number]}) + field(2, field(1, field(1, b"frames") + field(2, frames)))


def findings(folder, records, held_out=None, **options):
    held_out = write(folder / "b.record", held_out) if held_out else None
    report = fastscan.check(write(folder / "a.record", records), eval=held_out, **options)
    return [
        (found.rule, found.severity, found.count, found.examples[0].record)
        for found in report.findings
        if found.rule != "not-example"
    ]


@pytest.mark.parametrize(
    ("changes", "rule", "severity"),
    [
        ({"fare": [3]}, "mixed-types", "error"),
        ({"fare": None, "pose": None}, "absent-key", "warning"),
        ({"pose": [0.5] * 2}, "odd-length", "warning"),
        ({"pose": [0.5, math.inf, -math.inf]}, "non-finite-value", "warning"),
        (row(2), "duplicate-record", "warning"),
    ],
)
def test_one_fault_gives_one_finding(changes, rule, severity, tmp_path):
    assert findings(tmp_path, rows(**changes)) == [(rule, severity, 1, 7)]


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ([[0.5, 0.5], [1, 1]], "mixed-types"),
        ([[0.5, 0.5], [0.5], [0.5] * 3], "odd-length"),
        ([[0.5, 0.5], [0.5, math.nan]], "non-finite-value"),
    ],
)
def test_the_steps_of_a_sequence_are_compared(steps, rule, tmp_path):
    records = [sequence(n, steps if n == 7 else [[0.5, 0.5]] * (n % 4)) for n in range(20)]
    assert [(found[0], *found[2:]) for found in findings(tmp_path, records)] == [(rule, 1, 7)]


@pytest.mark.parametrize("key", ["image/encoded", "wrist"])
@pytest.mark.parametrize("position", [0, 2])
@pytest.mark.parametrize(
    ("spoil", "rule"),
    [(lambda data: data[:-40], "truncated-image"), (lambda _: b"", "undecodable-image")],
)
def test_an_image_is_checked_once_wherever_it_is(key, position, spoil, rule, tmp_path):
    records = [row(n, **{key: [picture(3 * n + k) for k in range(3)]}) for n in range(10)]
    records[7][key][position] = spoil(records[7][key][position])
    assert [(found[0], *found[2:]) for found in findings(tmp_path, records)] == [(rule, 1, 7)]


def test_a_key_beside_the_boxes_is_checked_and_the_boxes_only_once(tmp_path):
    records = [record({"speed": [math.nan if n == 3 else 1.0]}, seed=n) for n in range(10)]
    records[5]["image/object/bbox/xmin"] = [math.nan, 0.2]
    del records[0]["speed"]
    assert {(rule, first) for rule, _, _, first in findings(tmp_path, records)} == {
        ("non-finite-value", 3),
        ("non-finite-box", 5),
        ("absent-key", 0),
    }


def test_valid_variety_is_quiet(tmp_path):
    records = [
        row(n, words=[1] * (1 + n % 5), make=[b"BMW 3 series, an estate car"], tip=[1] * (n == 4))
        for n in range(50)
    ]
    assert findings(tmp_path, records) == []


def test_equal_rows_of_a_small_table_are_natural(tmp_path):
    rng = random.Random(0)
    table = [{"age": [rng.randrange(60)], "sex": [rng.randrange(2)]} for _ in range(300)]
    assert findings(tmp_path, table[:200], table[200:]) == []


def test_a_leak_is_found_whatever_the_order_of_the_keys(tmp_path):
    held_out = [row(50), dict(reversed(row(3).items()))]
    assert findings(tmp_path, rows(), held_out) == [("split-leakage", "warning", 1, 1)]


def test_payloads_of_another_type_are_compared(tmp_path):
    payloads = [field(5, b"scene %d" % number) for number in (0, 1, 2, 1, 3)]
    found = findings(tmp_path, payloads, [field(5, b"scene 9"), payloads[2]])
    assert {("duplicate-record", "warning", 1, 3), ("split-leakage", "warning", 1, 1)} <= {*found}


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_records_without_a_key_are_exact_across_files(threads, tmp_path):
    lacking = [(0, 0), (0, 1), (1, 199), (3, 0), (3, 1), (3, 2), (4, 70)]
    paths = [
        write(
            tmp_path / f"{file}.record",
            [
                row(200 * file + n, fare=None if (file, n) in lacking else [1.5])
                for n in range(size)
            ],
        )
        for file, size in enumerate([2, 200, 200, 3, 200])
    ]
    (finding,) = fastscan.check(paths, threads=threads, examples=10).findings
    assert finding.count == len(lacking)
    assert [(at.path, at.record) for at in finding.examples] == [
        (str(paths[file]), number) for file, number in lacking
    ]


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"fare": None}, "default_value"),
        ({"fare": [3]}, "the same type"),
        ({"pose": [0.5] * 2}, "VarLenFeature"),
        ({"raw": [b"\1" * 32]}, "32 bytes"),
        ({"photo": [picture(size=(8, 6))]}, "Resize"),
    ],
)
def test_explain_names_the_record_at_which_tensorflow_stops(changes, advice, tf, tmp_path):
    usual = {"raw": [b"\1" * 64], "photo": [picture(size=(8, 8))]}
    records = [usual | features for features in rows(**changes)]
    spec = {"fare": ([], tf.float32), "pose": ([3], tf.float32)}
    spec |= dict.fromkeys(usual, ([], tf.string))
    spec = {key: tf.io.FixedLenFeature(*declared) for key, declared in spec.items()}

    def parse(features):
        parsed = tf.io.parse_single_example(example(features), spec)
        tf.reshape(tf.io.decode_raw(parsed["raw"], tf.float32), [16])
        tf.reshape(tf.io.decode_jpeg(parsed["photo"]), [8, 8, 3])

    parse(records[6])
    with pytest.raises(tf.errors.InvalidArgumentError) as error:
        parse(records[7])
    explanation = run_json("explain", error.value, write(tmp_path / "a.record", records))
    assert [culprit["record"] for culprit in explanation["culprits"]] == [7]
    assert advice in explanation["conclusion"]
    assert not explanation["ok"]


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("Feature: image (data type: string) is required but could not be found.", "image/encoded"),
        ("Key: image/object/class/label.  Can't parse serialized Example.", "VarLenFeature"),
    ],
)
def test_explain_finds_the_fault_in_the_parser(message, advice, tmp_path):
    path = write(tmp_path / "a.record", [record(boxes=1 + n % 2, seed=n) for n in range(4)])
    explanation = run_json("explain", message, path)
    assert advice in explanation["conclusion"]
    assert "clean" not in explanation["conclusion"]
