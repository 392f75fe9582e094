"""Class lists that were not written for a trainer."""

import fastscan
import pytest
from fastscan._formats.labels.read import read_label_map
from support import LABEL, TEXT, picture, record, write, write_bytes

WITHOUT_IDS = [
    ("obj.names", "cat\r\nbig dog\r\n\r\n"),
    ("classes.txt", "\ufeff# pets\ncat \nbig dog"),
    ("classes.txt", "cat, big dog\n"),
    ("map.pbtxt", "cat\nbig dog\n"),
    ("classes.csv", "name\ncat\nbig dog\n"),
    ("classes.csv", "colour,Class name,checked\nred,cat,yes\nblue,big dog,no\n"),
    ("classes.json", '["cat", "big dog"]'),
    ("classes.yaml", "- cat\n- big dog\n"),
    ("data.yaml", "train: ../train\nnc: 2\nnames: ['cat', 'big dog']\n"),
    ("data.yml", "path: .\nnames:\n  0: cat\n  1: big dog\n"),
]
WITH_IDS = [
    ("map.json", '{\n\t"cat": 1,\n\t"big dog": 2\n}'),
    ("map.json", '{"1": "cat", "2": "big dog"}'),
    ("map.json", "{'cat': 1, 'big dog': 2,}"),
    ("map.txt", '{\n  "cat": 1,\n  "big dog": 2\n}'),
    ("coco.json", '{"categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "big dog"}]}'),
    ("labels.txt", "1 cat\n2 big dog\n"),
    ("labels.txt", "cat,1\nbig dog,2\n"),
    ("labels.txt", "cat: 1\nbig dog: 2\n"),
    ("spaced.csv", "id, name\n1, cat\n2, big dog\n"),
    ("spaced.csv", '1, "cat"\n2, "big dog"\n'),
    ("wide.csv", "1,cat,yes\n2,big dog,no\n"),
    ("wide.csv", "group,Name,count,ID\npet,cat,70,1\n,big dog,80,2\n"),
]


@pytest.mark.parametrize(("name", "text"), WITHOUT_IDS)
def test_a_list_without_ids_numbers_nothing(name, text):
    found = read_label_map(text.encode(), name)
    assert ([it.name for it in found.names], found.items) == (["cat", "big dog"], ())
    assert [problem.effect for problem in found.problems] == ["crash"]


@pytest.mark.parametrize(("name", "text"), WITH_IDS)
def test_a_list_with_ids_keeps_them_and_is_still_flawed(name, text):
    found = read_label_map(text.encode(), name)
    assert found.ids_by_text() == {"cat": 1, "big dog": 2}
    assert any(problem.effect for problem in found.problems)


@pytest.mark.parametrize("names", [["10 euro", "20 euro"], ["1", "2"], ["1 euro", "2 euro"]])
def test_numbers_that_belong_to_the_names(names):
    found = read_label_map("\n".join(names).encode(), "obj.names")
    assert [it.name for it in found.names] == names


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels.csv", "filename,width,class\na.jpg,640,cat\nb.jpg,640,cat\n"),
        ("labels.csv", "file,id,name\na.jpg,1,cat\nb.jpg,1,cat\n"),
        ("labels.csv", "id,name\n1,cat\n2,big,dog\n"),
        ("map.json", '{"cat": 1, "dog'),
        ("map.json", '{"version": "a", "images": []}'),
        ("labels.csv", "id\n1\n2\n"),
        ("map.json", "[" * 100_000),
        ("map.txt", "item\nid: 1\nname: 'cat'\n"),
    ],
    ids=range(8),
)
def test_other_files_are_not_taken_for_lists(name, text):
    found = read_label_map(text.encode(), name)
    assert (found.readable, found.names, found.items) == (False, (), ())


def test_valid_utf8_is_never_read_as_another_encoding():
    found = read_label_map(
        "id, name\n1, \u732b\u72d7\u9e1f\u9c7c\n2, big dog\n3, caf\u00e9\n".encode(), "map.csv"
    )
    assert [it.name for it in found.items] == ["\u732b\u72d7\u9e1f\u9c7c", "big dog", "caf\u00e9"]


def check(tmp_path, changes, **options):
    write(tmp_path / "a.record", [record(changes, seed=seed) for seed in range(3)])
    (tmp_path / "obj.names").write_text("dog\ncat\n")
    return fastscan.check(tmp_path / "a.record", label_map=tmp_path / "obj.names", **options)


@pytest.mark.parametrize("ids", [[1, 2], [2, 1], [7, 3]])
def test_no_numbering_conflicts_with_a_list(tmp_path, ids):
    report = check(tmp_path, {TEXT: [b"cat", b"dog"], LABEL: ids})
    assert [(it.rule, it.severity) for it in report.findings] == [("bad-label-map", "note")]


def test_a_trainer_refuses_a_list_whose_texts_are_still_compared(tmp_path):
    report = check(tmp_path, {TEXT: [b"Cat", b"dog"], LABEL: [1, 2]}, trainer="od-api")
    found = {it.rule: it for it in report.findings}
    assert found["bad-label-map"].severity == "error"
    assert found["class-not-in-label-map"].count == 3
    assert "--rename Cat=cat" in found["class-not-in-label-map"].command


def test_boxes_with_only_ids_are_not_checked_against_a_list(tmp_path):
    reasons = {it.rule: it.reason for it in check(tmp_path, {TEXT: None}).not_checked}
    assert "contains no ids, so 6 boxes" in reasons["class-not-in-label-map"]


def test_relabel_takes_no_ids_from_a_list(tmp_path):
    check(tmp_path, {})
    with pytest.raises(fastscan.UsageError, match="--relabel needs"):
        fastscan.fix(
            tmp_path / "a.record",
            out=tmp_path / "out",
            label_map=tmp_path / "obj.names",
            relabel=True,
        )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("data.yaml", "train: images\nnames: [no, 007]\n", ["no", "007"]),
        ("classes.txt", "0 cat\n1 dog\n", ["cat", "dog"]),
        ("obj.names", "speed<30\nspeed>30\n", ["speed<30", "speed>30"]),
    ],
)
def test_convert_and_check_read_a_list_alike(tmp_path, name, text, expected):
    write_bytes(tmp_path / "in/images/a.jpg", picture())
    write_bytes(tmp_path / "in/labels/a.txt", "0 .3 .3 .2 .2\n1 .7 .7 .2 .2\n")
    names = write_bytes(tmp_path / "in" / name, text)
    result = fastscan.convert(tmp_path / "in", out=tmp_path / "out")
    assert [converted.name for converted in result.classes] == expected
    findings = fastscan.check(result.outputs, label_map=names).findings
    assert [(finding.rule, finding.severity) for finding in findings] == [("bad-label-map", "note")]
