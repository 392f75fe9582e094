"""Classes that are misspelled, rare or mapped in two ways, and the fixes that are suggested."""

import shlex
import unicodedata

import fastscan
import pytest
from check.rules.rule_cases import (
    SWAPPED_MAP,
    classes,
    scored_with,
)
from support import (
    LABEL,
    LABEL_MAP,
    TEXT,
    record,
    run,
)


@pytest.mark.parametrize(
    "texts",
    [
        ("cell", "CELL"),
        ("cell", " cell\r\n"),
        ("cell", "\ufeffcell"),
        ("red cell", "Red_Cell"),
        ("red-cell", "redcell"),
        ("red cell", "red\u00a0cell"),
        ("class_1", "class 1"),
        ("t-shirt", "T shirt"),
        ("café", unicodedata.normalize("NFD", "café")),
        ("cell", "\uff43\uff45\uff4c\uff4c"),
    ],
)
def test_spellings_of_one_name(severity, texts):
    assert severity("class-spelling", classes(*texts)) == "warning"


@pytest.mark.parametrize(
    "texts",
    [
        ("a", "A"),
        ("letter_a", "letter_A"),
        ("1-12", "11-2"),
        ("1", "-1"),
        ("AB", "AB-"),
        ("-", "_"),
    ],
)
def test_names_that_only_look_alike(severity, texts):
    assert severity("class-spelling", classes(*texts)) == ""


@pytest.mark.parametrize(
    ("other", "label_map", "expected"),
    [
        ("Cat", LABEL_MAP, ""),
        ("CAT", LABEL_MAP, ""),
        ("CAT", LABEL_MAP + "item { id: 3 name: 'CAT' }", "note"),
        ("cat ", LABEL_MAP + "item { id: 3 name: 'cat ' }", "warning"),
    ],
    ids=["display-name", "unmapped", "own-id", "own-id-unseen"],
)
def test_a_label_map_settles_what_a_reader_can_see(found, other, label_map, expected):
    findings = found("class-spelling", classes("cat", other, label_map=label_map))
    assert [(it.severity, bool(it.command)) for it in findings] == (
        [(expected, expected == "warning")] if expected else []
    )


@pytest.mark.parametrize(
    ("ids", "flags"),
    [([1, 1, 1, 1], "--out"), ([1, 1, 2, 3], "--compact-ids --out")],
)
def test_the_fix_keeps_the_commonest_clean_spelling(found, ids, flags):
    (finding,) = found("class-spelling", classes("cell ", "cell ", "cell", "cell ", ids=ids))
    assert f"--rename 'cell =cell' {flags}" in finding.command


def test_the_fix_of_spellings_keeps_every_box_and_id(found, tmp_path):
    data = classes("red cell", "Red_Cell", "dog", "red cell", ids=[2, 2, 1, 2])
    (finding,) = found("class-spelling", data)
    run(*shlex.split(finding.command)[1:], cwd=tmp_path, status=0)
    (fixed,) = fastscan.records(tmp_path / "fixed")
    assert list(fixed.features[TEXT]) == [b"red cell", b"red cell", b"dog", b"red cell"]
    assert list(fixed.features[LABEL]) == [2, 2, 1, 2]


def test_no_fix_renumbers_beside_boxes_that_have_only_ids(found):
    data = classes("cell", "Cell")
    data.train.append(record({TEXT: None}, seed=1))
    assert [it.command for it in found("class-spelling", data)] == [None]


@pytest.mark.parametrize(
    ("ids", "options", "expected"),
    [
        ([1, 2, 3], {"trainer": "od-api"}, "error"),
        ([1, 1, 2], {"trainer": "od-api"}, "warning"),
        ([1, 2, 3], {"trainer": "efficientdet"}, ""),
        ([1, 2, 3], {"label_map": LABEL_MAP}, ""),
    ],
)
def test_surplus_classes_are_left_to_a_rule_that_knows_more(severity, ids, options, expected):
    data = classes("cat", "dog", "fox", ids=ids, num_classes=2, **options)
    assert severity("too-many-classes", data) == expected


@pytest.mark.parametrize(
    ("eval_map", "expected"),
    [
        (SWAPPED_MAP, "error"),
        ("item { id: 2 name: 'dog' } item { id: 1 name: 'cat' }", ""),
        (LABEL_MAP + "item { id: 3 name: 'fox' }", ""),
        ("item { id: 1 name: 'cat' } item { id: 3 name: 'dog' }", "warning"),
        ("item { id: 1 name: 'cat' } item { id: 2 name: 'Hund' }", "warning"),
    ],
)
def test_maps_conflict_gravely_where_scored_boxes_change_ids(severity, eval_map, expected):
    assert severity("label-map-conflict", scored_with(eval_map)) == expected


@pytest.mark.parametrize(
    ("common", "rare", "expected"), [(90, 9, "note"), (89, 9, ""), (200, 10, ""), (12, 1, "")]
)
def test_a_class_is_rare_only_beside_a_common_one(severity, common, rare, expected):
    assert severity("rare-class", classes(*["cat"] * common, *["dog"] * rare)) == expected


def test_a_large_split_may_have_only_rare_classes(found):
    (finding,) = found("rare-class", classes(*map(str, range(1000))))
    assert finding.count == 1000
