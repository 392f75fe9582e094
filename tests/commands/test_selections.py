"""`--only` and `--without`: reading a selection, and what `fix` and `show` do with it."""

import gzip
import io
import json
import os
from pathlib import Path

import fastscan
import numpy as np
import pytest
from fastscan._files.find import Finder
from fastscan._scan.scanner import Scanner
from fastscan._scan.selection import read_selection, read_subset, write_selection
from PIL import Image
from support import AREA, MASK, XMAX, XMIN, framed, mask, record, run, run_json, write, write_bytes

KEYPOINTS = "image/object/keypoint/x"


def numbered(seed, changes=None, first=0):
    """The area of box 2 of record 4 is 42."""
    lists = {
        XMIN: [0.05, 0.35, 0.65],
        XMAX: [0.3, 0.6, 0.95],
        AREA: [float(10 * seed + first + box) for box in range(3)],
    }
    return record(lists | (changes or {}), boxes=3, seed=seed)


def areas(path):
    return [list(found.features.get(AREA, [])) for found in fastscan.records(path)]


def selection(*rows, name="chosen.csv"):
    return write_bytes(Path(name), "\n".join(["file,record,object", *rows, ""]))


def logged(repair):
    lines = map(json.loads, Path(repair.log).read_text().splitlines())
    return [(line["change"], line["record"], line["object"]) for line in lines]


def rows_of(path, *inputs):
    columns = read_selection(path, Finder().find(inputs)).columns()
    return np.column_stack(columns).tolist()


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("data/a.record"), map(numbered, range(4)))


def test_without_removes_records_and_boxes_and_may_leave_background():
    rows = ["a.record,0,", "a.record,1,1", *(f"a.record,3,{box}" for box in range(3))]
    repair = fastscan.fix("data", without=selection(*rows), out="out")
    assert repair.ok
    assert areas("out") == [[10, 12], [20, 21, 22], []]
    assert logged(repair)[:2] == [("drop-record", 0, None), ("drop-box", 1, 1)]
    assert repair.changes[1].examples[0].old == {"selection": "without"}


def test_only_keeps_what_it_names_unless_without_names_it_too():
    only = selection("a.record,3,2", "a.record,3,0", "a.record,1,", "a.record,1,0", "a.record,2,")
    without = selection("a.record,2,", "a.record,1,2", name="bad.csv")
    done = run("fix", "data", "--only", only, "--without", without, "--out", "out", status=0)
    assert areas("out") == [[10, 11], [30, 32]]
    assert "excluded by --only" in done.stdout


def test_a_box_takes_its_mask_and_keypoints_along():
    points = [0.125, 0.25, 0.375, 0.5, 0.75, 0.875]
    lists = {MASK: [mask(1), mask(2), mask(3)], KEYPOINTS: points, KEYPOINTS[:-1] + "y": points}
    write(Path("b.record"), [numbered(0, lists)])
    fastscan.fix("b.record", without=selection("b.record,0,1"), out="out")
    (found,) = fastscan.records("out")
    assert found.features[MASK] == [mask(1), mask(3)]
    assert list(found.features[KEYPOINTS]) == [0.125, 0.25, 0.75, 0.875]


def test_a_box_that_cannot_be_removed_fails_the_run():
    write(Path("b.record"), [numbered(0, {"image/object/extra": [1, 2]})])
    repair = fastscan.fix("b.record", without=selection("b.record,0,1"), out="out")
    assert not repair.ok
    assert "were not removed" in repair.notes[0]


def test_numbers_refer_to_the_input_in_every_split():
    faulty = numbered(5, {XMAX: [0.3, 0.35, 0.95]})
    write_bytes(Path("val.record"), gzip.compress(framed([numbered(4), faulty])))
    without = selection("val.record,0,", "val.record,1,0")
    repair = fastscan.fix("data", eval="val.record", without=without, out="out")
    assert areas("out/val.record") == [[52]]
    assert areas("out/a.record") == areas("data")
    assert logged(repair)[1:] == [("drop-box", 1, 0), ("remove-box", 1, 1)]


def test_a_merge_does_not_bring_a_removed_box_back():
    other = numbered(7, {XMIN: [0.2, 0.5, 0.8], XMAX: [0.25, 0.55, 0.85]}, first=3)
    write(Path("val.record"), [numbered(7), other])
    without = selection("val.record,0,0", "val.record,1,1")
    repair = fastscan.fix(
        "data", eval="val.record", without=without, merge_duplicates=True, out="out"
    )
    assert areas("out/val.record") == [[71, 72, 73, 75]]
    assert {("drop-box", 0, 0), ("drop-box", 1, 1)} <= set(logged(repair))


def test_a_copy_stays_if_the_selection_removes_its_twin():
    write(Path("b.record"), [numbered(0), numbered(0, first=3)])
    fastscan.fix("b.record", without=selection("b.record,0,"), drop="duplicate-image", out="out")
    assert areas("out") == [[3, 4, 5]]


def test_records_behind_damage_have_the_numbers_that_the_box_table_gives():
    data = bytearray(Path("data/a.record").read_bytes())
    data[len(data) * 3 // 8] ^= 1
    write_bytes(Path("b.record"), bytes(data))
    last = fastscan.boxes("b.record", skip_damaged=True)["record"][-1]
    fastscan.fix("b.record", without=selection(f"b.record,{last},1"), out="out")
    assert areas("out") == [[0, 1, 2], [20, 21, 22], [30, 32]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.record,0,", "'b.record' is not among"),
        ("other/a.record,0,", "is not among"),
        ("a.record,4,", "no record 4 in data/a.record, which has 4 records"),
        ("a.record,1,3", "no object 3 in data/a.record record 1, which has 3 boxes"),
        ("a.record,1,-1", "not '-1'"),
        ("a.record,1.5,", "not '1.5'"),
        ("a.record,1.000,", "not '1.000'"),
        ("a.record,1", "this row has 2"),
    ],
)
def test_a_row_that_does_not_fit_is_refused_with_its_line(row, cause):
    with pytest.raises(fastscan.InputError, match=f"chosen.csv, line 3: .*{cause}"):
        fastscan.fix("data", without=selection("a.record,0,0", row), out="out")
    assert not os.path.exists("out")


def test_a_path_must_mean_one_input():
    write(Path("copy/a.record"), [numbered(0)])
    with pytest.raises(fastscan.InputError, match="matches several files"):
        rows_of(selection("a.record,0,"), "data", "copy")
    with pytest.raises(fastscan.InputError, match="is not among the files"):
        rows_of(selection("data/a.record,0,"), "copy")
    spellings = [os.path.abspath("data/a.record"), "/old/data/a.record", r"data\a.record"]
    path = selection(*(f"{spelling},2," for spelling in spellings))
    assert rows_of(path, "copy", "data") == [[1, 2, -1]] * 3


@pytest.mark.parametrize(
    "text",
    [
        ",file,record,object,class_text\n7,data/a.record,3.0,1.0,cat\n",
        '\ufeffObject;File;Record\r\n1,0;"data/a.record";3\r\n;;\r\n',
    ],
)
def test_files_from_pandas_and_spreadsheets_are_read(text):
    assert rows_of(write_bytes(Path("chosen.csv"), text), "data") == [[0, 3, 1]]


@pytest.mark.parametrize("name", ["=1+1.record", "@a.record", "'a.record", 'a,;"b.record'])
def test_a_written_name_is_no_formula_and_reads_back(name):
    write(Path(name), [numbered(0)])
    text = write_selection([(name, 0, 2), (name, 1)])
    assert text.splitlines()[1].lstrip('"')[0] not in "=+-@"
    assert rows_of(write_bytes(Path("chosen.csv"), text), name) == [[0, 0, 2], [0, 1, -1]]


def test_a_subset_judges_whole_columns():
    scanner, without = Scanner(), selection("a.record,0,", "a.record,1,1")
    subset = read_subset(scanner, scanner.finder.find(["data"]), only=None, without=without)
    files, records, objects = np.array([[0, 0, 0], [0, 1, 1], [0, 0, 1]], np.int64)
    assert subset.keeps_records(files, records).tolist() == [False, True, True]
    assert subset.keeps_boxes(files, records, objects).tolist() == [False, True, False]


def test_show_has_what_fix_would_keep():
    def shown(*flags):
        records = run_json("show", "data", "--boxes", *flags)["records"]
        return {one["record"]: [box["object"] for box in one["boxes"]] for one in records}

    path = selection("a.record,3,1", "a.record,0,")
    assert shown("--only", path, "--out", "only") == {0: [0, 1, 2], 3: [1]}
    assert shown("--without", path, "--name", "img_3.jpg", "--out", "without") == {3: [0, 2]}
    only, without = (
        Image.open(f"{name}/a-000003.png").convert("RGB") for name in ("only", "without")
    )
    stored = Image.open(io.BytesIO(numbered(3)["image/encoded"][0]))
    on_the_first_box = (3, 20)
    assert only.getpixel(on_the_first_box) == stored.getpixel(on_the_first_box)
    assert without.getpixel(on_the_first_box) != stored.getpixel(on_the_first_box)


def test_show_leaves_out_the_findings_on_removed_boxes():
    write(Path("b.record"), [numbered(seed, {XMAX: [0.3, 0.35, 0.95]}) for seed in range(2)])
    without = selection("b.record,0,1")
    shown = run_json("show", "b.record", "--rule", "empty-box", "--without", without)
    assert [one["record"] for one in shown["records"]] == [1]
