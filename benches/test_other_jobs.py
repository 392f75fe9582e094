"""Columns for Python, a repaired copy, and a scan over HTTP."""

from harness import commands
from harness.bench import Bench
from harness.file_server import serving
from harness.targets import memory, slowdown, speedup, without_imports
from workloads.store import scratch


def test_boxes(bench: Bench) -> None:
    data = bench.workload("tiny")
    ours, tf_data = bench.race(commands.boxes(data), commands.tf_data_boxes(data))
    bench.judge(
        speedup("tiny, boxes(): speed vs tf.data", ours, tf_data),
        without_imports("without either side's imports", ours.work_seconds, tf_data, must=2),
    )


def test_fix(bench: Bench) -> None:
    data = bench.workload("sku")
    with scratch(data.size) as out:
        ours, copy = bench.race(commands.fix(data, out), commands.copy_and_sync(data, out))
    bench.judge(
        slowdown("sku, fix: time vs cp and sync", ours, copy, must=2), memory("sku, fix", ours)
    )


def test_http(bench: Bench) -> None:
    data = bench.workload("sku")
    with serving(data.path) as url, serving(data.path, delay_seconds=0.05) as distant_url:
        ours, download, delayed = bench.race(
            commands.with_note(commands.stats(data, url=url), "HTTP"),
            commands.download(data, url),
            commands.with_note(commands.stats(data, url=distant_url), "HTTP + 50 ms"),
        )
    bench.judge(
        slowdown("sku, HTTP: time vs download", ours, download, must=1.5),
        slowdown("sku, HTTP + 50 ms: time vs no delay", delayed, ours, must=2),
        memory("sku, HTTP", ours),
    )
