"""`convert` on heavy images, and on a heavy annotation file."""

import os
import shutil
from functools import partial
from pathlib import Path

import fastscan
from harness.bench import Bench
from harness.commands import DATA_HAS_ERRORS, FASTSCAN, Command
from harness.targets import Row, memory, slowdown
from workloads.annotated import write_clips, write_coco, write_csv
from workloads.store import scratch

TRAIN2017 = (118_000, 860_000)
CLIPS = 20_000


def _clear(out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    os.sync()  # Or this command's sync would pay for freeing the last one's blocks.


def _convert(name: str, source: Path, out: Path, images: int, objects: int) -> Command:
    def verify(_report: dict) -> None:
        found = fastscan.stats(out).to_dict()
        assert (found["records"], found["boxes"]["total"]) == (images, objects)

    argv = [FASTSCAN, "convert", source, "--out", out, "--json", "--no-decode"]
    prepare = partial(_clear, out)
    statuses = (0, DATA_HAS_ERRORS)
    return Command(f"{name}: fastscan convert", argv, prepare, verify, statuses, least_rounds=5)


def test_convert_csv(bench: Bench) -> None:
    data = bench.workload("sku")
    with scratch(2 * data.size) as folder:
        source, out = folder / "in", folder / "out"
        source.mkdir()
        table = write_csv(data, source)
        copy = ["sh", "-c", 'cp -r "$0" "$1" && sync -f "$1"', source, out]
        ours, copied = bench.race(
            _convert("sku", table, out, data.truth.records, data.truth.boxes),
            Command("sku: cp -r and sync", copy, partial(_clear, out)),
        )
    bench.judge(
        slowdown("sku, convert: time vs cp -r and sync", ours, copied, must=2, aim=1.2),
        memory("sku, convert", ours, must=200),
    )


def test_convert_coco(bench: Bench) -> None:
    images, objects = (max(1, round(it * bench.scale)) for it in TRAIN2017)
    with scratch(images * 12_000) as folder:
        source = write_coco(folder, images, objects)
        size = source.stat().st_size
        (small := folder / ".tenth").mkdir()  # Hidden from the search for images.
        tenth = [max(1, it // 10) for it in (images, objects)]
        ours, base = bench.race(
            _convert("train2017", source, folder / "out", images, objects),
            _convert("a tenth", write_coco(small, *tenth), folder / "out", *tenth),
        )
    bench.judge(
        Row(f"train2017, convert: time for {size / 1e6:.0f} MB", ours.seconds, unit=" s"),
        slowdown("10x objects, convert: time vs 1x", ours, base, must=12),
        memory("train2017, convert", ours),
    )


def test_convert_namesakes(bench: Bench) -> None:
    clips = max(1, round(CLIPS * bench.scale))
    with scratch(clips * 24_000) as folder:
        alike = write_clips(folder / "alike", ["frame.jpg"] * clips)
        distinct = write_clips(folder / "distinct", [f"{number}.jpg" for number in range(clips)])
        ours, base = bench.race(
            _convert("one name", alike, folder / "out", clips, clips),
            _convert("different names", distinct, folder / "out", clips, clips),
        )
    bench.judge(
        slowdown("images of one name, convert: time vs different names", ours, base, must=2)
    )


def test_export_tenfold(bench: Bench) -> None:
    def export(name: str, out: Path) -> Command:
        data = bench.workload(name)

        def verify(report: dict) -> None:
            assert (report["images"], report["boxes"]) == (data.truth.records, data.truth.boxes)

        argv = [FASTSCAN, "convert", data.path, "--to", "coco", "--out", out, "--json"]
        return Command(f"{name}: fastscan convert --to", argv, partial(_clear, out), verify)

    with scratch(1 << 30) as folder:
        ours, base = bench.race(
            export("crowds_x10", folder / "out"), export("crowds", folder / "out")
        )
    subject = "10x boxes, convert --to"
    bench.judge(slowdown(f"{subject}: time vs 1x", ours, base, must=12), memory(subject, ours))
