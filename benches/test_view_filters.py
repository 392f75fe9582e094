"""The viewer's filters on a million records, against the time of `stats`."""

import sys
from functools import partial

from harness import commands, page_cache
from harness.bench import Bench
from harness.commands import Command
from harness.targets import Row


def test_view_filters(bench: Bench) -> None:
    data = bench.workload("tiny")
    times: list[list[float]] = []

    def verify(report: dict) -> None:
        assert report["answer"] == [data.truth.records, data.truth.boxes]
        times.append(report["seconds"])

    argv = [sys.executable, "-m", "peers.filters", data.path]
    filters = Command("tiny: the viewer's filters", argv, partial(page_cache.warm, data), verify)
    _, stats = bench.race(filters, commands.stats(data))
    slowest = max(map(min, zip(*times, strict=True)))
    label = "tiny, view, processor time of the slowest filter: vs the time of stats"
    bench.judge(Row(label, slowest / stats.seconds, 1, 0.3))
