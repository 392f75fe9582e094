"""`crosscheck`. Each run starts TensorFlow, so a test gives it many files at once."""

import gzip
import subprocess
import sys
import zlib
from contextlib import nullcontext
from itertools import chain

import fastscan
import pytest
from fastscan._commands.crosscheck import child, launch
from scan.test_parser import ENCODINGS, SEVEN, entry
from shapes import feature, field
from support import (
    HEIGHT,
    LABEL,
    MASK,
    WIDTH,
    encode,
    flowing,
    framed,
    mask,
    mask_pixels,
    record,
    run,
    sound,
    write,
    write_bytes,
)


def test_the_readers_agree_on_sound_and_odd_files(example_dataset, tmp_path):
    write(tmp_path / "odd.record", [payload for payload, *_ in ENCODINGS.values()])
    write(tmp_path / "sequence.record", [field(2, entry("s", field(1, SEVEN) + field(1, b"")))])
    write(tmp_path / "tfds.record", [{"objects/bbox": [0.0, 0.0, 1.0, 1.0], "objects/label": [0]}])
    masks = (
        [0.5] * 2 * WIDTH * HEIGHT,
        [0.5] * 7,
        [mask()[:-20], encode(mask_pixels(255), "JPEG")],
    )
    write(tmp_path / "masks.record", [record({MASK: values}) for values in masks])
    write_bytes(tmp_path / "zlib.record", zlib.compress(framed(sound(2))))
    done = run("crosscheck", example_dataset, tmp_path, status=0)
    assert f"agree on all {120 + len(ENCODINGS) + 7} records" in done.stdout
    assert "to import" in done.stdout
    assert flowing(done.stderr) == (
        f"Skipped the records in {example_dataset}/faulty. To include a folder, pass its path too."
    )


def test_the_readers_stop_at_the_same_place_in_damaged_files(tmp_path):
    whole = framed(sound(3))
    packed = gzip.compress(whole)
    cases = [
        whole[:-1],
        whole + b"cut",
        whole + bytes(20),
        whole[:-9] + b"?" + whole[-8:] + whole,
        b"plain text, nothing more",
    ]
    cases += [
        packed[:-8],
        packed[:-900],
        packed[:-8] + bytes(8),
        packed + b"junk",
        zlib.compress(whole) * 2,
    ]
    cases += [packed + gzip.compress(b"") + packed]
    for number, data in enumerate(cases):
        write_bytes(tmp_path / f"{number:02}.record", data)
    result = fastscan.crosscheck(tmp_path)
    assert (result.disagreement, result.agree, result.ok) == (None, True, False)
    assert (
        result.comparisons[-1].tensorflow
        == f"record 2: truncated record at {len(framed(sound(2)))}"
    )


def plant(monkeypatch, path, other):
    """Makes TensorFlow read `other`, where fastscan reads `path`."""
    swaps = {str(path): str(other)}
    monkeypatch.setattr(launch, "local_path", lambda found, *_: swaps.get(found.path, found.path))


@pytest.fixture
def in_this_process(tf, monkeypatch):
    """Saves starting TensorFlow for each case, and makes batches of four records."""

    class Inline:
        seconds = waited = 0

        def __init__(self, request):
            reading = child.TensorFlowReader(tf, request)
            start = {"version": tf.__version__, "seconds": 0}
            messages = (it for file in request["files"] for it in reading.read(file))
            self.receive = chain([start], messages).__next__

    monkeypatch.setattr(child, "BATCH_RECORDS", 4)
    monkeypatch.setattr(launch, "child", lambda request, _: nullcontext(Inline(request)))


def steps(*features):
    return field(2, entry("s", b"".join(field(1, feature(it)) for it in features)))


PLANTED = {
    "a float": ({"k": [1.0, 2.0]}, {"k": [1.0, 2.5]}, "k"),
    "the sign of zero": ({"k": [0.0]}, {"k": [-0.0]}, "k"),
    "the order": ({"k": [1, 2]}, {"k": [2, 1]}, "k"),
    "the type": ({"k": [0, 0]}, {"k": [0.0, 0.0]}, "k"),
    "where strings part": ({"k": [b"ab", b"c"]}, {"k": [b"a", b"bc"]}, "k"),
    "a key that only TensorFlow has": ({"k": [1], "rare": [b""]}, {"k": [1]}, "rare"),
    "a key that only fastscan has": ({"k": [1]}, {"k": [1], "rare": [1]}, "rare"),
    "where steps part": (steps([1, 2], [3]), steps([1], [2, 3]), "s (feature list)"),
    "a step's value": (steps([b"a"]), steps([b"b"]), "s (feature list)"),
    "a malformed list": (field(1, entry("k", b"\x1a\x01\x08")), {"other": []}, "k"),
    "TensorFlow rejects it": (b"\xff", {"k": [1]}, None),
    "fastscan rejects it": ({"k": [1]}, b"\xff", None),
}


@pytest.mark.parametrize("case", PLANTED)
def test_each_kind_of_disagreement_is_placed(case, tmp_path, monkeypatch, in_this_process):
    theirs, ours, key = PLANTED[case]
    before = [
        {"k": [7]},
        {"k": [7.0]},
        {"k": [b"7"]},
        {"k": [float("nan")]},
        {"k": [7]},
        {"k": [7.0]},
    ]
    path = write(tmp_path / "a.record", [*before, ours, {"k": [8]}, {"k": [9]}])
    assert fastscan.crosscheck(path).agree
    plant(
        monkeypatch, path, write(tmp_path / "b.record", [*before, theirs, {"k": [0]}, {"k": [0]}])
    )
    found = fastscan.crosscheck(path).disagreement
    assert (found.subject, found.path, found.record, found.key) == (
        "feature values",
        str(path),
        6,
        key,
    )
    assert found.fastscan != found.tensorflow


def test_a_wrong_mask_area_is_placed(tmp_path, monkeypatch, in_this_process):
    path = write(tmp_path / "a.record", [*sound(5), record({MASK: [mask(), mask()]})])
    monkeypatch.setattr(child.TensorFlowReader, "mask_area", lambda self, png: 1)
    found = fastscan.crosscheck(path).disagreement
    assert (found.subject, found.record, found.key) == ("mask areas", 5, MASK)


@pytest.mark.parametrize("records", [3, 4, 5, 11])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_damage_loses_no_record_of_its_batch(records, pack, tmp_path, in_this_process):
    path = write_bytes(tmp_path / "a.record", pack(framed(sound(records + 1))[:-1]))
    result = fastscan.crosscheck(path)
    assert (result.agree, result.ok, result.records) == (True, False, records)


@pytest.mark.parametrize("large", [{"k": [bytes(900)]}, b"\xff" * 900])
def test_batches_are_bounded_by_bytes(large, tmp_path, monkeypatch, in_this_process):
    sizes, describe = [], child.TensorFlowReader.describe

    def measured(self, batch):
        sizes.append(sum(map(len, batch)))
        return describe(self, batch)

    monkeypatch.setattr(child.TensorFlowReader, "describe", measured)
    monkeypatch.setattr(child, "BATCH_BYTES", 2000)
    monkeypatch.setattr(child, "MOST_CELLS", 1)
    result = fastscan.crosscheck(write(tmp_path / "a.record", [{"k": [1]}] * 4 + [large] * 8))
    assert (result.agree, result.records) == (True, 12)
    assert 1000 < max(sizes) <= 2000
    # The large records do not keep the small ones from filling a batch.
    assert len(sizes) == 5


def test_a_child_that_fails_is_reported(tmp_path, monkeypatch):
    (tmp_path / "tensorflow.py").write_text("print('noise'); raise RuntimeError('no luck')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with pytest.raises(fastscan.FastscanError, match="status 1: RuntimeError: no luck"):
        fastscan.crosscheck(write(tmp_path / "a.record", sound(1)))


def test_a_planted_disagreement_is_caught_within_the_limit(
    tmp_path, tmp_path_factory, monkeypatch, capsys
):
    from fastscan._cli.main import main

    write(tmp_path / "a.record", sound(2))
    path = write(tmp_path / "b.record", sound(5))
    other = [*sound(1), record({LABEL: [1, 2]}, seed=1), *sound(3, 2)]
    plant(monkeypatch, path, write(tmp_path_factory.mktemp("other") / "b.record", other))
    assert main(["crosscheck", str(tmp_path), "--limit", "4"]) == 1
    output = flowing(capsys.readouterr().out)
    assert f"b.record, record 1, key '{LABEL}'".replace(" ", "") in output.replace(" ", "")
    assert "the first 4 records (--limit)" in output
    assert output.count("differ") == 2


def test_without_tensorflow_the_install_command_is_given():
    script = "import sys; sys.modules['tensorflow'] = None; import fastscan.__main__"
    command = [sys.executable, "-c", script, "crosscheck", __file__]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install '.[tensorflow]'" in done.stderr
