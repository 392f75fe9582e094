"""From a finding to the box: `show --rule`, lists of records and classes, and the table."""

import gzip

import numpy as np
import pytest
from fastscan._render.pictures.pen import MARK
from fastscan._words import shortened
from PIL import Image
from support import LABEL, TEXT, XMAX, XMIN, framed, record, run, run_json, write, write_bytes

EMPTY = {XMIN: [0.1, 0.5], XMAX: [0.4, 0.5]}


def numbers(*arguments):
    return [it["record"] for it in run_json("show", *arguments)["records"]]


@pytest.fixture(params=[bytes, gzip.compress])
def path(request, tmp_path):
    names = [{TEXT: [name] * 2} for name in (b"cat", b"dog", b"owl, barn")]
    records = (record(names[n % 3] | (EMPTY if n % 5 == 0 else {}), seed=n) for n in range(60))
    return write_bytes(tmp_path / "a.record", request.param(framed(records)))


def test_every_hit_is_shown_and_other_conditions_narrow_them(path):
    rule = (path, "--rule", "empty-box")
    assert numbers(*rule, "--limit", "all") == list(range(0, 60, 5))
    assert numbers(*rule) == [0, 5, 10, 15, 20]
    assert numbers(*rule, "--record", "51-59") == [55]
    assert numbers(*rule, "--class", "dog") == [10, 25, 40, 55]


def test_the_faulty_box_is_marked(path, tmp_path):
    done = run("show", path, "--rule", "empty-box", "--limit", 1, "--out", tmp_path / "out")
    assert "empty-box: box 1" in done.stdout
    assert "> 1" in done.stdout
    pixels = np.asarray(Image.open(tmp_path / "out/a-000000.png"))
    assert (pixels[:48, 28:36] == MARK).all(axis=2).any()


def test_records_and_classes_take_lists(path):
    assert numbers(path, "--record", "7,1-2", "--record", 2, "--record", 40) == [1, 2, 7, 40]
    assert numbers(path, "--class", "cat,dog") == [0, 1, 3, 4, 6]
    assert numbers(path, "--class", "owl, barn", "--class", "cat") == [0, 2, 3, 5, 6]


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--rule", "empty-bx"], "did you mean empty-box"),
        (["--rule", ","], "needs a name"),
        (["--rule", "config-path"], "could not run"),
        (["--trainer", "od-api"], "only together with --rule"),
        (["--record", "1,,2"], "expected a number"),
    ],
)
def test_what_cannot_be_answered_is_refused(flags, error, tmp_path):
    path = write(tmp_path / "a.record", [record()])
    assert error in run("show", path, *flags, status=2).stderr


def test_a_finding_about_a_file_shows_no_innocent_record(tmp_path):
    write(tmp_path / "a.record", [record()])
    write(tmp_path / "b.record", [])
    done = run("show", tmp_path, "--rule", "empty-file")
    assert (done.stdout, "No record" in done.stderr) == ("", False)
    assert "empty-file affects 1 file" in done.stderr


@pytest.mark.parametrize("pack", [lambda data: data[:-9], lambda data: gzip.compress(data)[:-4]])
def test_damage_is_a_hit_too(pack, tmp_path):
    path = write_bytes(tmp_path / "a.record", pack(framed([record(), record()])))
    shown = run_json("show", path, "--rule", "damaged-record", status=1)
    assert (len(shown["damage"]), shown["records"]) == (1, [])


def test_the_table_has_each_box_with_its_name(tmp_path):
    path = write(tmp_path / "a.record", [record({TEXT: None, LABEL: [1, 9], **EMPTY})])
    (tmp_path / "map.pbtxt").write_text("item { id: 1 name: 'cat' }")
    boxes = run_json("show", path, "--boxes")["records"][0]["boxes"]
    assert [(it["object"], it["class_text"], it["xmin"]) for it in boxes] == [
        (0, "cat", 0.1),
        (1, None, 0.5),
    ]


@pytest.mark.parametrize("width", [20, 28, 40, 60])
def test_a_name_that_was_shortened_is_found(width, tmp_path):
    names = [f"{n}/{'é' * 70}_{n}.jpg" for n in range(3)] + [f"3{'.' * 70}3", "0/é...0.jpg"]
    path = write(tmp_path / "a.record", [record({"image/filename": [it.encode()]}) for it in names])
    for number in (1, 3):
        assert numbers(path, "--name", shortened(names[number], width)) == [number]
    assert numbers(path, "--name", names[4]) == [0, 4]
    for other in ("0/é...1.jpg", "...", "...jpg", "0/..."):
        assert numbers(path, "--name", other) == []
