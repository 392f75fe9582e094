"""Edited copies are found, and lookalikes are not taken for them. Pillow makes the edits."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import fastscan
import numpy as np
import pytest
from fastscan._check import runner as check
from fastscan._check.options import CheckOptions
from fastscan._scan.scanner import Scanner
from PIL import Image, ImageEnhance
from support import (
    IMAGE,
    TEXT,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    encode,
    record,
    run,
    run_json,
    scene,
    write,
)

RULES = "near-leakage,near-duplicate,shared-scene"
GRID = 100
EDITS = {
    "recompressed": lambda it: it,
    "smaller": lambda it: it.resize((200, 150)),
    "stretched": lambda it: it.resize((300, 300)),
    "brighter": lambda it: ImageEnhance.Brightness(it).enhance(1.2),
    "grey": lambda it: it.convert("L"),
}


def boxes_of(seed, turn=None):
    """Each box is painted, rotated like the picture, and measured again."""
    rng, boxes = np.random.default_rng(seed), []
    for _ in range(2):
        canvas, start = Image.new("L", (GRID, GRID)), rng.integers(0, 60, 2)
        canvas.paste(1, (*start.tolist(), *(start + rng.integers(10, 40, 2)).tolist()))
        boxes.append((canvas if turn is None else canvas.transpose(turn)).getbbox())
    return np.array(boxes) / GRID


def shot(image, boxes, quality=90, name=None, changes=None):
    corners = np.reshape(boxes, (-1, 4)).T.tolist()
    features = dict(zip((XMIN, YMIN, XMAX, YMAX), corners, strict=True)) | {
        IMAGE: [encode(image, "JPEG", quality=quality)],
        "image/width": [image.width],
        "image/height": [image.height],
        "image/filename": name and [name.encode()],
        "image/source_id": None,
    }
    return record(features | (changes or {}), boxes=len(boxes))


def original(seed, quality=90, **options):
    return shot(scene(seed), boxes_of(seed), quality, **options)


def exported(source, seed):
    return f"{source}.rf.{seed:032x}.jpg"


def splits(folder, train, held_out):
    return write(folder / "train.record", train), write(folder / "val.record", held_out)


def checked(folder, train, held_out, decode=True):
    train, held_out = splits(folder, train, held_out)
    return fastscan.check(train, eval=held_out, decode=decode, select=RULES, examples="all")


def pairs(report, rule):
    examples = (it for found in report.findings if found.rule == rule for it in found.examples)
    return {it.record: int(re.search(r"record (\d+)", it.detail)[1]) for it in examples}


def counts(report):
    return [(it.rule, it.count) for it in report.findings]


@pytest.mark.parametrize("edit", EDITS)
def test_each_edit_is_found_in_each_orientation(edit, tmp_path):
    copies = []
    for seed, turn in enumerate([None, *Image.Transpose]):
        image = EDITS[edit](scene(seed))
        image = image if turn is None else image.transpose(turn)
        copies.append(shot(image, boxes_of(seed, turn)[::-1], 60))
    report = checked(tmp_path, [*map(original, range(20))], [*copies, original(50), original(51)])
    assert counts(report) == [("near-leakage", 8)]
    assert pairs(report, "near-leakage") == {seed: seed for seed in range(8)}
    assert not [it for it in report.not_checked if it.rule in RULES]


def test_the_same_picture_needs_the_same_boxes(tmp_path):
    held_out = [
        shot(scene(0), boxes_of(0) + 0.009, 60),
        shot(scene(1), boxes_of(1) + 0.02, 60),
        shot(scene(2), boxes_of(2)[:1], 60),
        original(3, 60, changes={TEXT: [b"cat", b"dog"]}),
        shot(scene(4).transpose(Image.Transpose.FLIP_LEFT_RIGHT), boxes_of(4), 60),
        shot(scene(5), [], 60),
        shot(scene(50), boxes_of(0), 60),
    ]
    report = checked(tmp_path, [*map(original, range(5)), shot(scene(5), [])], held_out)
    assert pairs(report, "near-leakage") == {0: 0}
    assert pairs(report, "shared-scene") == {seed: seed for seed in range(1, 6)}


def test_blank_images_and_identical_bytes_are_not_edited_copies(tmp_path):
    blanks = [Image.new("L", (256, 192), level) for level in (0, 128, 255)]
    blanks.append(Image.linear_gradient("L"))
    train, held_out = ([shot(it, boxes_of(0), quality) for it in blanks] for quality in (90, 60))
    same = original(1, name=exported("cat_jpg", 1))
    assert not checked(tmp_path, [*train, same, same], [*held_out, same]).findings


def test_an_image_without_a_picture_is_listed(tmp_path):
    report = checked(tmp_path, [original(0), record({IMAGE: [b"a/path.jpg"]})], [original(1)])
    unseen = [it.rule for it in report.not_checked if "1 image could not be compared" in it.reason]
    assert unseen == RULES.split(",")


def test_a_copy_is_found_among_the_frames_of_a_fixed_camera(tmp_path):
    first = original(0)

    def frame(number, boxes):
        corners = dict(zip((XMIN, YMIN, XMAX, YMAX), boxes_of(boxes).T.tolist(), strict=True))
        return first | corners | {IMAGE: [first[IMAGE][0] + b"\0" * number]}

    train = [frame(number, number) for number in range(600)]
    held_out = [frame(600 + at, boxes) for at, boxes in enumerate([599, 300, 7, 1000, 1001])]
    report = checked(tmp_path, train, held_out)
    assert pairs(report, "near-leakage") == {0: 599, 1: 300, 2: 7}
    assert set(pairs(report, "shared-scene")) == {3, 4}
    assert any("too many similar images" in it.reason for it in report.not_checked)


def test_one_answer_however_the_work_is_split(tmp_path):
    train = [original(seed % 25, 90 - seed) for seed in range(40)]
    train, held_out = splits(tmp_path, train, [original(seed, 45) for seed in range(20, 30)])
    request = CheckOptions(paths=train, eval=held_out, decode=True, select=RULES, examples="all")
    with ThreadPoolExecutor(2) as pool:
        ways = [{"threads": 1}, {"threads": 7, "split": 9_000}, {"executor": pool, "split": 30_000}]
        one, *others = (check.run(Scanner(**way), request.checked()).report for way in ways)
    assert others == [one, one]
    assert pairs(one, "near-duplicate") == {at: at - 25 for at in range(25, 40)}
    assert pairs(one, "near-leakage") == {at: at + 20 for at in range(5)}


@pytest.mark.parametrize(
    ("ours", "theirs", "leaks"),
    [
        (exported("cat_1_jpg", 1), exported("cat_1_jpg", 2), True),
        (exported("train/cat_jpg", 1), exported("C:\\valid\\cat_jpg", 2), True),
        (exported("cat_jpg", 1), exported(exported("cat_jpg", 2)[:-4] + "_jpg", 3), True),
        (exported("20240131_120005_jpg", 1), exported("20240131_120005_jpg", 2), True),
        (exported("cat_1_jpg", 1), exported("cat_2_jpg", 1), False),
        (exported("000000000139_png_JPG", 1), exported("000000000139_png_JPG", 2), False),
        (exported("1-2-_jpg", 1), exported("1-2-_jpg", 2), False),
        ("cat.rf." + "z" * 32, "cat.rf." + "y" * 32, False),
        ("cat.jpg", "cat.jpg", False),
    ],
)
def test_names_tell_a_leak_without_decoding(ours, theirs, leaks, tmp_path):
    report = checked(tmp_path, [original(0, name=ours)], [original(1, name=theirs)], decode=False)
    assert ["Only the names match" in it.message for it in report.findings] == [True] * leaks
    assert [it.rule for it in report.not_checked if "--no-decode" in it.reason] == RULES.split(",")


@pytest.fixture
def leaky(tmp_path, monkeypatch):
    """Evaluation has a copy, a record that only its name gives away, and one of its own."""
    monkeypatch.chdir(tmp_path)
    train = [original(seed, name=exported(f"cat{seed}_jpg", seed)) for seed in range(4)]
    held_out = [
        shot(scene(2).rotate(180), boxes_of(2, Image.Transpose.ROTATE_180), 60, "copy.jpg"),
        original(10, name=exported("cat1_jpg", 10)),
        original(11, name="own.jpg"),
    ]
    splits(tmp_path, train, held_out)
    return "train.record", "--eval", "val.record"


def test_the_printed_command_takes_the_leaks_from_evaluation(leaky, tmp_path):
    found = run_json("check", *leaky, "--select", RULES)["findings"]
    assert [it["count"] for it in found] == [1, 1]
    assert "drops 1 record." in found[0]["fix"]
    run(*shlex.split(found[0]["command"])[1:])
    assert (tmp_path / "fixed/train.record").read_bytes() == (tmp_path / leaky[0]).read_bytes()
    assert [it.name for it in fastscan.records("fixed/val.record")] == [
        exported("cat1_jpg", 10),
        "own.jpg",
    ]


def test_a_shared_name_is_shown_and_dropped_only_on_request(leaky, tmp_path):
    by_name = (*leaky, "--no-decode")
    (found,) = run_json("check", *by_name, "--ram", "8GB", "--select", RULES)["findings"]
    assert found["command"].startswith("fastscan show ")
    run(*shlex.split(found["command"])[1:])
    assert len([*(tmp_path / "pairs").iterdir()]) == 1
    run("fix", *by_name, "--drop", "near-leakage", "--out", "fixed")
    assert [it.name for it in fastscan.records("fixed/val.record")] == ["copy.jpg", "own.jpg"]


def test_no_command_would_empty_a_split(tmp_path):
    train = [original(0), original(1, name=exported("cat_jpg", 1))]
    report = checked(tmp_path, train, [original(0, 60), original(1, 60)])
    assert [it.command for it in report.findings] == [None]


def test_dropping_duplicates_keeps_the_first_and_needs_the_pictures(tmp_path):
    path = write(tmp_path / "a.record", [original(0, it, name=f"q{it}") for it in (90, 70, 50)])
    with pytest.raises(fastscan.FastscanError, match="Remove --no-decode"):
        fastscan.fix(path, out=tmp_path / "out", drop="near-duplicate", decode=False)
    done = fastscan.fix(path, out=tmp_path / "out", drop="near-duplicate")
    assert [it.name for it in fastscan.records(done.outputs)] == ["q90"]


def test_show_draws_the_twin_beside_the_copy(leaky):
    shown = run_json("show", *leaky, "--rule", "near-leakage", "--out", "pairs")["records"]
    assert [it["record"] for it in shown] == [0, 1]
    with Image.open(shown[0]["written"]) as both:
        halves = [both.crop((left, 32, left + 800, 632)) for left in (0, 808)]
    for half, expected in zip(halves, (scene(2).rotate(180), scene(2)), strict=True):
        assert np.median(abs(np.asarray(half.resize(expected.size), int) - expected)) < 5


def test_the_page_has_each_pair(leaky, tmp_path):
    run("check", *leaky, "--select", RULES, "--html", "page.html")
    found = re.findall(
        r'<div class="fs-pair">(.*?)</div>', (tmp_path / "page.html").read_text(), re.S
    )
    assert [re.findall(r'alt="(.*?)"', it) for it in found] == [
        ["val.record record 0", "train.record record 2"],
        ["val.record record 1", "train.record record 1"],
    ]
