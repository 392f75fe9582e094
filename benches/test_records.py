"""Records as Python objects, and the search for one by its name."""

import pytest
from harness import commands
from harness.bench import Bench
from harness.record_commands import iterate, payloads, show_name
from harness.targets import Row, slowdown


@pytest.mark.parametrize(
    ("name", "share", "keys", "must", "aim"),
    [("tiny", 0.1, "all", 4, 8), ("sku", 1, "two", 1.2, 1.5), ("files", 1, "all", None, 1)],
    ids=["tiny", "sku", "files"],
)
def test_records(
    bench: Bench, name: str, share: float, keys: str, must: float | None, aim: float
) -> None:
    data = bench.workload(name, share)
    ours, lite = bench.race(iterate(data, "fastscan", keys), iterate(data, "lite", keys))
    label = f"{name}, records(), no imports: vs tfrecord-lite"
    bench.judge(Row(label, lite.work_seconds / ours.work_seconds, must, aim, higher_is_better=True))


@pytest.mark.parametrize("name", ["tiny", "table"])
def test_raw_records(bench: Bench, name: str) -> None:
    data = bench.workload(name, 1)
    ours, peer = bench.race(payloads(data, "fastscan"), payloads(data, "tfrecords"))
    label = f"{name}, records(raw=True), processor time: vs tfrecords"
    bench.judge(Row(label, peer.work_seconds / ours.work_seconds, 3, 5, higher_is_better=True))


@pytest.mark.parametrize(
    ("name", "share", "must", "aim"),
    [("files", 0.4, 2, 1), ("sku", 1, 1.2, 0.5)],
    ids=["files", "sku"],
)
def test_show_name(bench: Bench, name: str, share: float, must: float, aim: float) -> None:
    data = bench.workload(name, share)
    ours, stats = bench.race(show_name(data), commands.stats(data))
    bench.judge(slowdown(f"{name}, show --name: time vs stats", ours, stats, must, aim))
