"""Every rule's printed command is run, and its copy is compared with the true annotations."""

import gzip
import math
import random
import shlex

import fastscan
import numpy as np
import pytest
from check.rules.converters import CORNERS, boxes_in, image_of, true_boxes, written_as
from check.rules.rule_cases import CASES, Data
from fastscan._check.registry import RULES
from PIL import Image
from support import (
    CROWD,
    FORMAT,
    IMAGE,
    LABEL,
    LABEL_MAP,
    SOURCE_ID,
    TEXT,
    XMAX,
    XMIN,
    encode,
    framed,
    run,
    run_json,
    scene,
)

SIZE, COUNT = (160, 120), 20
OD_API, EFFICIENTDET = {"trainer": "od-api"}, {"trainer": "efficientdet"}
TRUE = [image_of(n, true_boxes(random.Random(n), 3), SIZE) for n in range(COUNT)]
HELD_OUT = [image_of(n, true_boxes(random.Random(n), 3), SIZE) for n in range(50, 60)]
AUGMENTED = image_of(70, true_boxes(random.Random(0), 3), SIZE)
PHOTO, EDITED = ({IMAGE: [encode(scene(0, SIZE), "JPEG", quality=quality)]} for quality in (90, 60))
BY_CLASS = [
    image_of(n, true_boxes(random.Random(n), 1), SIZE, {LABEL: [1 + n // 70], TEXT: None})
    for n in range(140)
]


def present(features):
    return {key: values for key, values in features.items() if values is not None}


def spoilt(change, only=None):
    """`change` takes a true record, and returns what to replace in it."""
    return [present(it | change(it)) if only in (None, n) else it for n, it in enumerate(TRUE)]


def rewritten(mistake):
    def change(features):
        boxes = [written_as(mistake)(box, SIZE) for box in boxes_in(features)]
        return {key: [box[at] for box in boxes] for at, key in enumerate(CORNERS)}

    return change


def with_stray_box(*box):
    stray = dict(zip((*CORNERS, LABEL, TEXT), (*box, 1, b"cat"), strict=True))
    return lambda features: {key: [value, *features[key]] for key, value in stray.items()}


def with_first_box_again(features):
    return {key: [*features[key], features[key][0]] for key in (*CORNERS, LABEL, TEXT)}


def one_box(features, at):
    return features | {key: [features[key][at]] for key in (*CORNERS, LABEL, TEXT)}


def misspelt(features):
    return {TEXT: [b"Cat", *features[TEXT][1:]], LABEL: [3, *features[LABEL][1:]]}


def without(number):
    return TRUE[:number] + TRUE[number + 1 :]


# The rule, the faulty data, and what the fix must leave of the train split.
FOLLOWED = [
    ("damaged-record", Data(framed(TRUE[:9]) + b"junk" * 9 + framed(TRUE[9:])), TRUE),
    ("compressed-file", Data(gzip.compress(framed(TRUE))), TRUE),
    ("not-example", Data([*TRUE, b"\x18\x01"]), TRUE),
    (
        "missing-key",
        Data(spoilt(lambda _: {LABEL: None}), label_map=LABEL_MAP, options=EFFICIENTDET),
        TRUE,
    ),
    ("wrong-type", Data(spoilt(lambda _: {SOURCE_ID: [b"1", b"2"]})), TRUE),
    ("length-mismatch", Data(spoilt(lambda _: {LABEL: [1]}, 3), label_map=LABEL_MAP), TRUE),
    ("length-mismatch", Data(spoilt(lambda _: {CROWD: [0, 0]}, 3)), without(3)),
    (
        "bad-source-id",
        Data(spoilt(lambda it: {SOURCE_ID: [b"a" + it[SOURCE_ID][0]]}), options=EFFICIENTDET),
        TRUE,
    ),
    ("duplicate-source-id", Data(spoilt(lambda _: {SOURCE_ID: [b"1"]})), TRUE),
    ("miswritten-boxes", Data(spoilt(rewritten("cxcywh:pixels"))), TRUE),
    ("pixel-coordinates", Data(spoilt(rewritten("xyxy:pixels"))), TRUE),
    ("box-out-of-range", Data(spoilt(with_stray_box(1.01, 0.1, 1.05, 0.2), 3)), TRUE),
    ("box-out-of-range", Data(spoilt(with_stray_box(0.5, 0.1, 7.0, 0.2), 3)), without(3)),
    ("inverted-box", Data(spoilt(lambda it: {XMIN: it[XMAX], XMAX: it[XMIN]}, 3)), TRUE),
    ("empty-box", Data(spoilt(with_stray_box(0.5, 0.1, 0.5, 0.2), 3)), TRUE),
    ("non-finite-box", Data(spoilt(with_stray_box(math.nan, 0.1, 0.5, 0.2), 3)), TRUE),
    (
        "class-not-in-label-map",
        Data(spoilt(lambda _: {TEXT: [b"cats", b"dog", b"cats"]}), label_map=LABEL_MAP),
        TRUE,
    ),
    (
        "class-id-out-of-range",
        Data(spoilt(lambda _: {LABEL: [0, 1, 0]}), label_map=LABEL_MAP),
        TRUE,
    ),
    (
        "class-id-out-of-range",
        Data(spoilt(lambda _: {LABEL: [0, 1, 0]}), options=EFFICIENTDET),
        TRUE,
    ),
    (
        "class-id-out-of-range",
        Data(spoilt(lambda _: {LABEL: [17, 18, 17]}), options={**EFFICIENTDET, "num_classes": 2}),
        TRUE,
    ),
    ("class-id-conflict", Data(spoilt(lambda _: {LABEL: [2, 1, 2]}, 3), label_map=LABEL_MAP), TRUE),
    ("class-spelling", Data(spoilt(misspelt, 3)), TRUE),
    ("undecodable-image", Data(spoilt(lambda _: {IMAGE: [b""]}, 3)), without(3)),
    (
        "truncated-image",
        Data(spoilt(lambda _: {IMAGE: [encode(Image.new("L", SIZE), "JPEG")[:-40]]}, 3)),
        without(3),
    ),
    ("format-mismatch", Data(spoilt(lambda _: {FORMAT: [b"jpeg"]})), TRUE),
    ("duplicate-image", Data([one_box(it, at) for at in range(3) for it in TRUE]), TRUE),
    ("duplicate-image", Data([*TRUE, *TRUE[:5]]), TRUE),
    ("split-leakage", Data(TRUE, [*HELD_OUT, TRUE[0]]), TRUE),
    (
        "near-leakage",
        Data([TRUE[0] | PHOTO, *TRUE[1:]], [*HELD_OUT, AUGMENTED | EDITED]),
        [TRUE[0] | PHOTO, *TRUE[1:]],
    ),
    ("duplicate-box", Data(spoilt(with_first_box_again, 3)), TRUE),
    ("unshuffled", Data([present(it) for it in BY_CLASS]), [present(it) for it in BY_CLASS]),
]


def annotations(records):
    """Each image's bytes with its objects, in no order."""

    def objects(features):
        boxes = [tuple(round(float(np.float32(it)), 3) for it in box) for box in boxes_in(features)]
        texts = features.get(TEXT) or [None] * len(boxes)
        return sorted(zip(boxes, map(int, features[LABEL]), texts, strict=True))

    return sorted((it[IMAGE][0], objects(it)) for it in records)


@pytest.mark.parametrize(("rule", "data", "truth"), FOLLOWED, ids=[it[0] for it in FOLLOWED])
def test_the_copy_holds_the_truth(rule, data, truth, tmp_path):
    report = run_json("check", *data.arguments(tmp_path), cwd=tmp_path)
    finding = next(it for it in report["findings"] if it["rule"] == rule)
    repair = run_json(*shlex.split(finding["command"])[1:], cwd=tmp_path)
    copy = [[it.features for it in fastscan.records(tmp_path / path)] for path in repair["outputs"]]
    assert annotations(copy[0]) == annotations(truth)
    assert [annotations(it) for it in copy[1:]] == [annotations(HELD_OUT)] * bool(data.eval)
    assert rule not in [it["rule"] for it in repair["check"]["findings"]]
    if "--drop" in finding["command"]:
        assert f"drops {repair['records_dropped']} record" in finding["fix"]


@pytest.mark.parametrize("rule", CASES)
def test_no_rule_prints_a_command_that_is_not_followed_here(rule, tmp_path):
    for finding in CASES[rule][0].check(tmp_path).findings:
        followed = {"duplicate-record", *(case[0] for case in FOLLOWED)}
        assert finding.command is None or finding.rule in followed


def test_only_rules_are_followed():
    assert {it[0] for it in FOLLOWED} <= set(RULES)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(Data(TRUE, TRUE[:4]), id="it would empty a split"),
        pytest.param(Data(spoilt(lambda _: {CROWD: [0, 0]})), id="it would drop every record"),
        pytest.param(
            Data(spoilt(lambda _: {TEXT: [b"cow", b"dog", b"cow"]}), label_map=LABEL_MAP),
            id="another word is no misspelling",
        ),
        pytest.param(
            Data(
                spoilt(lambda _: {LABEL: [0, 1, 2], TEXT: None}),
                options={**EFFICIENTDET, "num_classes": 2},
            ),
            id="0 is one class too many",
        ),
    ],
)
def test_no_command_is_printed_where(data, tmp_path):
    findings = data.check(tmp_path).findings
    assert findings
    assert [it.command for it in findings if it.command and "--renumber" not in it.command] == []


def test_a_command_runs_where_its_folder_is_taken(tmp_path):
    arguments = Data(spoilt(with_stray_box(0.5, 0.1, 0.5, 0.2), 3)).arguments(tmp_path)
    for _ in range(2):
        (finding,) = run_json("check", *arguments, cwd=tmp_path)["findings"]
        run(*shlex.split(finding["command"])[1:], cwd=tmp_path, status=0)


def test_dropping_duplicate_records_keeps_one_of_each(tmp_path):
    (finding,) = CASES["duplicate-record"][0].check(tmp_path).findings
    repair = run_json(*shlex.split(finding.command)[1:], cwd=tmp_path)
    assert [record["id"][0] for record in fastscan.records(tmp_path / repair["outputs"][0])] == [
        1,
        2,
    ]
