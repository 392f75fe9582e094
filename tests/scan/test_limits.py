"""Input past each limit gets a clear answer, in a process with little memory and time."""

import gzip
import resource
import struct
import zlib

from shapes import checksum, frame
from support import (
    IMAGE,
    LABEL,
    MASK,
    TEXT,
    XMIN,
    framed,
    record,
    run,
    run_json,
    sound,
    write,
    write_bytes,
)
from test_masks import png


def confine():
    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def confined(*arguments, **options):
    return run_json(*arguments, "--threads", "2", preexec_fn=confine, **options)


def header(length):
    packed = struct.pack("<Q", length)
    return packed + checksum(packed)


def test_a_false_length_costs_no_memory_and_no_record(tmp_path):
    for length, compressed_kind in (
        (2**30, "truncated"),
        (2**30 + 1, "oversized"),
        (2**64 - 1, "oversized"),
    ):
        for pack, kind in ((bytes, "truncated"), (gzip.compress, compressed_kind)):
            path = write_bytes(tmp_path / "a.record", pack(header(length) + framed(sound(2))))
            (file,) = confined("stats", path, status=1)["files"]
            assert (file["records"], [it["kind"] for it in file["damage"]]) == (2, [kind])


def test_a_compressed_record_over_the_limit_is_not_held(tmp_path):
    zeros = gzip.compress(bytes(1 << 24))
    path = write_bytes(
        tmp_path / "a.record",
        gzip.compress(header(2**30 + 9)) + zeros * 65 + gzip.compress(framed(sound(1))),
    )
    (file,) = confined("count", path, status=1)["files"]
    assert file["records"] == 1
    assert "limit of 1 GiB" in file["damage"][0]["message"]


def test_resynchronising_through_headers_that_lie_takes_linear_time(tmp_path):
    # Checksumming every claim in full would mean 4 TB.
    for lie in (header(8 << 20), header(8 << 20) + frame(b"") + b"?"):
        path = write_bytes(
            tmp_path / "a.record", lie * 1_000_000 + bytes(9 << 20) + framed(sound(1))
        )
        for flags in ([], ["--fast"]):
            (file,) = confined("count", path, *flags, status=1)["files"]
            assert file["records"] >= 1
            assert len(file["damage"]) <= 100


def test_images_and_masks_over_the_pixel_limit_are_not_decoded(tmp_path):
    # TensorFlow takes this size, and the data is long enough to hold it.
    bomb = png((20_000, 20_000), zlib.compress(bytes(1 << 19), level=0))
    path = write(tmp_path / "a.record", [record({IMAGE: [bomb], MASK: [bomb] * 2})])
    assert confined("stats", path, status=0)["masks"]["unmeasured"] == 2
    reasons = " ".join(it["reason"] for it in confined("check", path, "--decode")["not_checked"])
    assert (
        "did not decode 1 image, because it skips images that are over its pixel limit" in reasons
    )
    assert "skipped 2 masks because of its limits" in reasons


def test_a_record_of_countless_masks(tmp_path):
    path = write(
        tmp_path / "a.record",
        [record({MASK: [1.0] * 150_000, "image/width": [1], "image/height": [1]})],
    )
    masks = confined("stats", path, status=0)["masks"]
    assert (masks["total"], masks["unmeasured"]) == (150_000, 50_000)


def test_too_many_classes_and_keys_are_cut_off_and_said_so(tmp_path):
    count = 210_000
    path = write(
        tmp_path / "a.record",
        [
            {XMIN: [0.0] * count, LABEL: list(range(count, 0, -1))},
            {f"k{n}": [1] for n in range(10_001)},
        ],
    )
    stats = confined("stats", path, status=0)
    assert (stats["limits_reached"], stats["boxes"]["total"]) == (["classes", "keys"], count)
    assert [it["id"] for it in stats["classes"]] == list(range(1, 100_001))
    assert confined("schema", path, status=0)["limits_reached"] == ["keys"]
    assert any("100,000 classes" in it["reason"] for it in confined("check", path)["not_checked"])


def test_long_text_is_cut(tmp_path):
    path = write(
        tmp_path / "a.record",
        [record({TEXT: [b"x" * 100_000] * 2, "image/filename": [b"y" * 100_000]})],
    )
    stats = confined("stats", path, status=0)
    assert (len(stats["classes"][0]["text"]), len(stats["boxes"]["most_crowded"][0]["name"])) == (
        1024,
        1024,
    )
    assert len(run("stats", path).stdout) < 2000


def test_many_boxes_in_one_image_are_compared_without_pairing_them_all(tmp_path):
    findings = confined("check", write(tmp_path / "a.record", [record(boxes=200_000)]))["findings"]
    assert [it["rule"] for it in findings] == ["too-many-boxes"]


def test_huge_and_deep_set_up_files_are_refused(tmp_path):
    path = write(tmp_path / "a.record", sound(1))
    laughs = "a0: &a0 [1, 1]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)
    )
    for name, text, cause in [
        ("deep.config", "model {" * 100_000, "64"),
        ("deep.yaml", "num_classes: " + "[" * 100_000, "64"),
        ("huge.config", "# comment\n" * 2_000_000, "16 MiB"),
    ]:
        findings = confined(
            "check", path, "--config", write_bytes(tmp_path / name, text), status=1
        )["findings"]
        assert any(it["rule"] == "bad-config" and cause in it["message"] for it in findings)
    aliases = write_bytes(tmp_path / "aliases.yaml", laughs + "num_classes: *a60")
    done = run("check", path, "--config", aliases, status=2, preexec_fn=confine)
    assert "not a config for any trainer" in done.stderr
