"""`fastscan show`: which records it picks, what it prints, and where it writes."""

import gzip
import os
import subprocess
import sys

import pytest
from support import (
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    TEXT,
    XMIN,
    flowing,
    framed,
    mask,
    mask_pixels,
    picture,
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)


def numbers(*arguments, status=0):
    return [it["record"] for it in run_json("show", *arguments, status=status)["records"]]


@pytest.fixture
def data(tmp_path):
    records = sound(9)
    records[4] |= {LABEL: [1, 2], TEXT: [b"cat", b"dog"]}
    records[7] = record({LABEL: [2, 2], TEXT: None}, seed=7)
    return write(tmp_path / "a.record", records)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), [0, 1, 2, 3, 4]),
        (("--record", "0"), [0]),
        (("--record", "1-7"), [1, 2, 3, 4, 5, 6, 7]),
        (("--record", "1-7", "--limit", "2"), [1, 2]),
        (("--name", "img_6.jpg"), [6]),
        (("--class", "dog"), [4]),
        (("--class", "2"), [4, 7]),
        (("--class", "2", "--record", "5-99"), [7]),
    ],
)
def test_selection(data, flags, expected):
    assert numbers(data, *flags) == expected


def test_a_label_map_names_ids(data, tmp_path):
    flags = ("--label-map", write_bytes(tmp_path / "map.pbtxt", LABEL_MAP), "--class", "dog")
    shown = run_json("show", data, *flags)["records"]
    assert [it["features"][LABEL]["names"] for it in shown] == [["Cat", "dog"], ["dog", "dog"]]


def test_tfds_label_files_keep_boxes_and_images_apart(tmp_path):
    write_bytes(tmp_path / "objects-label.labels.txt", "ant\nbee\n")
    write_bytes(tmp_path / "label.labels.txt", "day\nnight\n")
    boxed = {"image": [picture()], "objects/bbox": [0.1, 0.2, 0.3, 0.4]}
    records = [boxed | {"objects/label": [n], "label": [1 - n]} for n in (0, 1)]
    path = write(tmp_path / "a.tfrecord-00000-of-00001", records)
    assert (numbers(path, "--class", "bee"), numbers(path, "--class", "night")) == ([1], [0])


def test_no_match_is_said(data):
    done = run("show", data, "--name", "absent.jpg", status=0)
    assert (done.stdout, done.stderr) == (
        "",
        "No record in the file matches --name 'absent.jpg'.\n"
        "The first names are 'img_0.jpg', 'img_1.jpg' and 'img_2.jpg'.\n",
    )


@pytest.mark.parametrize("flags", [("--record", "3-1"), ("--offset", "-1"), ("--raw",)])
def test_bad_flags(data, flags):
    assert "error" in run("show", data, *flags, status=2).stderr


@pytest.mark.parametrize(("flipped", "kind"), [(2, "corrupt-header"), (40, "corrupt-payload")])
def test_tensorflows_offset_leads_to_the_damage_in_any_shard(tmp_path, flipped, kind):
    start, content = len(framed(sound(2))), bytearray(framed(sound(4)))
    for shard in range(6):
        write_bytes(tmp_path / f"{shard}.record", content)
    content[start + flipped] ^= 1
    broken = write_bytes(tmp_path / "z.record", content)
    offset = start + 12 * (kind == "corrupt-payload")
    shown = run_json("show", tmp_path, "--offset", offset, status=1)
    assert shown["records"] == []
    assert [(it["path"], it["kind"], it["record"]) for it in shown["damage"]] == [
        (str(broken), kind, 2)
    ]
    assert f"corrupted record at {offset}" in run("show", broken, "--offset", offset).stdout
    assert numbers(broken, "--name", "img_3.jpg", "--limit", "1", status=1) == [3]


def test_an_intact_offset_is_said(data):
    done = run("show", data, "--offset", len(framed(sound(1))), status=0)
    assert "record 1: img_1.jpg" in done.stdout
    assert "Nothing is damaged" in done.stderr


def test_a_compressed_pipe():
    content = gzip.compress(framed(sound(3)))
    done = run("show", "-", "--record", "2", input=content, encoding=None, status=0)
    assert b"img_2.jpg" in done.stdout


def test_values_are_described_and_never_dumped(tmp_path):
    odd = {
        XMIN: [float("nan"), float("-inf")],
        MASK: [mask(), b"QUJD" * 20],
        "blob": [bytes(range(256)) * 9],
        "essay": [b"word " * 900],
        "make": [b"BMW", b"caf\xe9"],
        "many": list(range(12_000)),
    }
    floats = record({MASK: mask_pixels().astype(float).ravel().tolist() * 2})
    path = write(tmp_path / "a.record", [record(odd), floats])
    document = run_json("show", path, status=0)
    first, second = (it["features"] for it in document["records"])
    assert document["schema_version"] == 1
    assert first[XMIN]["values"] == ["NaN", "-inf"]
    assert first["make"]["values"] == ["BMW", "caf\\xe9"]
    assert first[IMAGE]["values"] == [
        {"format": "jpeg", "width": 64, "height": 48, "bytes": len(picture())}
    ]
    described = (*first[MASK]["values"], *first["blob"]["values"], *first["essay"]["values"])
    assert [it["format"] for it in described] == ["png", "text", "binary", "text"]
    assert (first["many"]["length"], len(first["many"]["values"])) == (12_000, 10_000)
    assert [it["format"] for it in second[MASK]["values"]] == ["float", "float"]
    text = flowing(run("show", path).stdout)
    assert "0, 1, 2, 3, 4, 5, ..." in text
    assert "<2 masks of 64x48" in text
    assert len(text) < 2_000


def test_json_needs_neither_rich_nor_pillow(data):
    script = (
        "import sys; sys.modules.update(rich=None, PIL=None, jinja2=None);"
        "from fastscan._cli.main import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, "show", data, "--json"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_markup_and_escape_codes_stay_inert(tmp_path):
    text = b"[red]a[/red]:smile:\x1b[2J"
    features = record({TEXT: [text], "image/filename": [text], text.decode(): [1]})
    path = write(tmp_path / os.fsdecode(b"[b]\x1b[2J\xff.record"), [features])
    for command in (("show",), ("stats", "--all")):
        done = run(*command, path, env={"FORCE_COLOR": "1", "COLUMNS": "120"}, status=0)
        assert "[red]a[/red]:smile:\\x1b[2J" in done.stdout
        assert "\x1b[2J" not in done.stdout


def test_names_in_records_never_place_a_file(tmp_path):
    names = (b"../../escaped.jpg", os.fsencode(tmp_path / "absolute.jpg"))
    for seed, name in enumerate(names):
        write(tmp_path / f"in{seed}/a.record", [record({"image/filename": [name]}, seed=seed)])
    run("show", tmp_path / "in0", tmp_path / "in1", "--raw", "--out", tmp_path / "x/y", status=0)
    written = {str(it.relative_to(tmp_path)): it.read_bytes() for it in tmp_path.rglob("*.jpg")}
    assert written == {"x/y/0-a-000000.jpg": picture(0), "x/y/1-a-000000.jpg": picture(1)}


def test_out_never_overwrites_an_input(data, tmp_path):
    before = data.read_bytes()
    (tmp_path / "a-000000.png").symlink_to(data)
    assert "is an input" in run("show", data, "--out", tmp_path, status=2).stderr
    assert "cannot write" in run("show", data, "--out", data, status=2).stderr
    assert data.read_bytes() == before


def test_a_record_without_an_image_writes_nothing(tmp_path):
    path = write(tmp_path / "a.record", [{"price": [3]}])
    assert "no image was found" in run("show", path, "--out", tmp_path / "out", status=0).stdout
    assert not (tmp_path / "out").exists()
