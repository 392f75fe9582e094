"""Findings, advice and commands for boxes that are stored in the wrong format."""

import random
import shlex

import fastscan
import numpy as np
import pytest
from check.rules.converters import boxes_in, image_of, true_boxes, written_as
from PIL import Image
from support import IMAGE, MASK, encode, flowing, run, run_json, write

SIZE = (160, 120)


def split(mistake, count=40, first=0, changes=lambda boxes: None, **shape):
    records = []
    for number in range(first, first + count):
        boxes = true_boxes(random.Random(number), 3, **shape)
        stored = [written_as(mistake)(box, SIZE) for box in boxes]
        records.append(image_of(number, stored, SIZE, changes(boxes)))
    return records


def stored(path):
    return np.array([box for it in fastscan.records(path) for box in boxes_in(it.features)])


def truth(count=40, first=0, **shape):
    return np.array([box for it in split("xyxy", count, first, **shape) for box in boxes_in(it)])


def masks(boxes):
    planes = np.zeros((len(boxes), *SIZE[::-1]), np.uint8)
    for plane, box in zip(planes, boxes, strict=True):
        left, top, right, bottom = (round(it * by) for it, by in zip(box, SIZE * 2, strict=True))
        plane[top:bottom, left:right] = 1
    return {MASK: [encode(plane) for plane in planes]}


def centres(boxes):
    return {
        f"image/object/keypoint/{axis}": [(box[at] + box[at + 2]) / 2 for box in boxes]
        for at, axis in enumerate("xy")
    }


def rules(path, **options):
    return [it.rule for it in fastscan.check(path, trainer="od-api", **options).findings]


def test_one_error_replaces_its_symptoms_which_can_still_be_chosen(tmp_path):
    path = write(tmp_path / "a.record", split("xywh"))
    (finding,) = fastscan.check(path, trainer="od-api").findings
    assert (finding.rule, finding.severity, finding.count) == ("miswritten-boxes", "error", 120)
    for options in ({"select": "inverted-box"}, {"ignore": "miswritten-boxes"}):
        (symptom,) = fastscan.check(path, trainer="od-api", **options).findings
        assert (symptom.rule, symptom.command) == ("inverted-box", finding.command)
    assert rules(path, ignore="inverted-box") == []
    assert fastscan.fix(path, drop="inverted-box", out=tmp_path / "o").records_dropped > 30


def test_explain_confirms_only_the_symptoms_that_occur(tmp_path):
    found = run_json("explain", "NaN loss", write(tmp_path / "a.record", split("xywh")))
    confirmed = {it["rule"] for it in found["causes"] if it["confirmed"]}
    assert confirmed == {"miswritten-boxes", "inverted-box"}


@pytest.mark.parametrize("witness", [masks, centres])
def test_masks_or_keypoints_settle_which_axis_comes_first(witness, tmp_path):
    path = write(tmp_path / "a.record", split("yxhw", 3, changes=witness))
    (finding,) = fastscan.check(path, trainer="od-api").findings
    assert "--boxes-as yxhw" in finding.command
    assert "fastscan show" not in finding.fix


def test_masks_show_a_swap_that_leaves_every_box_valid(tmp_path):
    path = write(tmp_path / "a.record", split("yxyx", 5, changes=masks))
    (finding,) = fastscan.check(path, trainer="od-api").findings
    assert "--boxes-as yxyx" in finding.command
    assert rules(write(tmp_path / "b.record", split("xyxy", 5, changes=masks))) == []


@pytest.mark.parametrize("count", [1, 2, 3])
def test_plain_fix_leaves_a_small_split_alone_and_says_why(count, tmp_path):
    path = write(tmp_path / "a.record", split("xywh", count, first=1))
    findings = fastscan.check(path).findings
    assert [it.command for it in findings] == [None]
    assert "xywh (x, y, width, height)" in findings[0].fix
    done = run("fix", path, "--out", tmp_path / "o", status=1)
    assert "were not changed" in flowing(done.stdout)
    assert (tmp_path / "o/a.record").read_bytes() == path.read_bytes()
    assert fastscan.fix(path, boxes_as="xywh", out=tmp_path / "p").ok
    assert np.allclose(stored(tmp_path / "p/a.record"), truth(count, first=1), atol=1e-6)


def test_one_source_in_the_wrong_format_is_a_systematic_error(tmp_path):
    path = write(tmp_path / "a.record", [*split("xyxy", 100), *split("xywh", 8, first=100)])
    assert [it.command for it in fastscan.check(path).findings] == [None]
    assert fastscan.fix(path, out=tmp_path / "o").records_edited == 0


def test_a_wrong_format_is_not_made_to_pass(tmp_path):
    path = write(tmp_path / "a.record", split("xywh"))
    repair = fastscan.fix(path, boxes_as="xxyy", out=tmp_path / "o")
    assert (repair.ok, [it.change for it in repair.changes]) == (False, ["reread-box"])


@pytest.mark.parametrize(("mistake", "count"), [("xywh", 2), ("xyxy", 20), ("cxcywh", 40)])
def test_one_command_fixes_both_splits(mistake, count, tmp_path):
    write(tmp_path / "a.record", split("xywh"))
    write(tmp_path / "b.record", split(mistake, count, first=50))
    report = run_json("check", "a.record", "--eval", "b.record", cwd=tmp_path)
    (command,) = {it["command"] for it in report["findings"]}
    run(*shlex.split(command)[1:], cwd=tmp_path, status=0)
    assert np.allclose(stored(tmp_path / "fixed/a.record"), truth(), atol=1e-6)
    assert np.allclose(stored(tmp_path / "fixed/b.record"), truth(count, first=50), atol=1e-6)


def test_a_rotated_photo_is_not_taken_for_swapped_columns(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = encode(Image.new("L", SIZE), "JPEG", exif=exif)
    path = write(tmp_path / "a.record", split("yxyx:pixels", changes=lambda _: {IMAGE: [photo]}))
    findings = fastscan.check(path, ignore="duplicate-image").findings
    assert not any(it.command for it in findings)
    assert any("rotated photo" in it.fix for it in findings)


def test_a_list_of_four_is_read_in_its_own_order(tmp_path):
    def joined(features):
        values = [value for box in boxes_in(features) for value in box]
        return {"image": features[IMAGE], "objects/bbox": values, "objects/label": [0, 1, 0]}

    path = write(tmp_path / "a.record", map(joined, split("xywh:pixels")))
    (finding,) = fastscan.check(path).findings
    assert "--boxes-as xywh:pixels" in finding.command
    fixed = fastscan.fix(path, boxes_as="xywh:pixels", out=tmp_path / "o").outputs
    found = np.concatenate([it.features["objects/bbox"] for it in fastscan.records(fixed)])
    assert np.allclose(found.reshape(-1, 4)[:, [1, 0, 3, 2]], truth(), atol=1e-6)


def test_the_printed_show_command_draws_the_other_format(tmp_path):
    write(tmp_path / "a.record", split("yxhw"))
    write(tmp_path / "true.record", split("xyxy"))
    (finding,) = run_json("check", "a.record", cwd=tmp_path)["findings"]
    words = shlex.split(finding["fix"].splitlines()[1])[1:]
    drawn = run_json(*words, cwd=tmp_path)["records"][0]["written"]
    true = run_json("show", "true.record", *words[2:4], "--out", "t", cwd=tmp_path)["records"][0]
    pictures = [np.asarray(Image.open(tmp_path / it)) for it in (drawn, true["written"])]
    assert np.array_equal(*pictures)


def test_the_verdict_does_not_depend_on_how_the_records_are_shared_out(tmp_path):
    rng = random.Random(0)
    records = [
        image_of(n, [written_as("cxcywh")(box, SIZE) for box in true_boxes(rng, 90)])
        for n in range(120)
    ]
    whole = fastscan.check(write(tmp_path / "a.record", records), threads=1).findings[0]
    parts = [write(tmp_path / f"{n}.record", records[n::7]) for n in range(7)]
    assert fastscan.check(parts, threads=4).findings[0].message == whole.message
    assert "2,048 distinct boxes" in whole.message


@pytest.mark.parametrize("given", ["ltrb", "xywh:inches", "test=xywh"])
def test_an_unknown_format_or_split_is_refused(given, tmp_path):
    path = write(tmp_path / "a.record", split("xywh", 2))
    run("fix", path, "--boxes-as", given, "--out", tmp_path / "o", status=2)
    assert not (tmp_path / "o").exists()
