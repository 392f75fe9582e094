"""The headline targets: `stats` with every CRC verified, `--fast`, `check` and start-up."""

from pathlib import Path

import pytest
from harness import commands
from harness.bench import Bench
from harness.targets import Row, against_fastest, slowdown, speedup, stats_memory, without_imports


@pytest.mark.parametrize("name", ["sku", "shards"])
def test_large_images(bench: Bench, name: str) -> None:
    data = bench.workload(name)
    ours, lite, called, cat = bench.race(
        commands.stats(data),
        commands.tfrecord_lite(data),
        commands.stats_from_python(data),
        commands.cat(data),
    )
    bench.judge(
        speedup(f"{name}: speed vs tfrecord-lite", ours, lite, must=2.5, aim=4),
        Row(f"{name}, from Python: time vs cat", called.work_seconds / cat.seconds, 1.1, 0.7),
        stats_memory(name, ours),
    )


@pytest.mark.parametrize(
    ("name", "must", "aim"), [("masks", 70, 130), ("gz", 10, 15)], ids=["masks", "gz"]
)
def test_areas(bench: Bench, name: str, must: float, aim: float) -> None:
    data = bench.workload(name)
    ours, tf_data = bench.race(commands.stats(data), commands.tf_data(data))
    bench.judge(
        speedup(f"{name}: speed vs tf.data", ours, tf_data, must, aim),
        without_imports("without TensorFlow's import", ours.seconds, tf_data),
        stats_memory(name, ours),
    )


def test_tiny(bench: Bench) -> None:
    data = bench.workload("tiny")
    ours, tf_data, *others = bench.race(commands.stats(data), *commands.all_peers(data))
    bench.judge(
        against_fastest("tiny", ours, [tf_data, *others], must=25, aim=38),
        without_imports("vs tf.data without its import", ours.seconds, tf_data),
        stats_memory("tiny", ours),
    )


def test_fast(bench: Bench) -> None:
    data = bench.workload("sku")
    ours, lite = bench.race(commands.stats(data, "--fast"), commands.tfrecord_lite(data))
    bench.judge(speedup("sku, --fast: speed vs tfrecord-lite", ours, lite, must=7, aim=12))


@pytest.mark.parametrize(
    ("name", "must", "aim"),
    [("sku", 2, 1.3), ("masks", 2, 1.3), ("tiny", 3, 2)],
    ids=["sku", "masks", "tiny"],
)
def test_check(bench: Bench, name: str, must: float, aim: float) -> None:
    data = bench.workload(name)
    check, stats = bench.race(commands.check(data), commands.stats(data))
    bench.judge(slowdown(f"{name}, check --no-decode: time vs stats", check, stats, must, aim))


def test_serial_share(bench: Bench) -> None:
    (check,) = bench.race(commands.serial_share(bench.workload("tiny")))
    bench.judge(Row("tiny, check: serial share", check.figure, must=4, aim=2, unit="%"))


def test_check_config(bench: Bench, tmp_path: Path) -> None:
    data = bench.workload("sku")
    searched, counted, stats = bench.race(
        commands.check_config(data, tmp_path, searches=True),
        commands.check_config(data, tmp_path, "--ignore", "tiny-boxes,poor-coverage"),
        commands.stats(data),
    )
    bench.judge(
        slowdown("sku, check --config: time vs stats", counted, stats, must=2, aim=1.3),
        Row("the search for settings adds", searched.seconds - counted.seconds, 1, unit=" s"),
    )


def test_version(bench: Bench) -> None:
    ours, python = bench.race(commands.version(), commands.bare_python())
    bench.judge(slowdown("--version: time vs python -c pass", ours, python, must=2.5, aim=1.6))
