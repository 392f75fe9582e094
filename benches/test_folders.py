"""Splits, the search of a project's folder, and `compare`."""

from dataclasses import replace

from harness import commands
from harness.bench import Bench
from harness.commands import FASTSCAN, Command
from harness.targets import Row, memory, slowdown
from workloads.store import scratch

OTHER_FILES, IN_A_FOLDER = 100_000, 500


def test_splits(bench: Bench) -> None:
    data = bench.workload("shards")
    with scratch() as folder:
        for at, file in enumerate(data.files):
            split = folder / ("valid", "test", "train")[min(at, 2)]
            split.mkdir(exist_ok=True)
            (split / file.name).symlink_to(file)
        by_split = commands.stats(data, url=str(folder))
        ours, pooled = bench.race(commands.with_note(by_split, "3 splits"), commands.stats(data))
    bench.judge(slowdown("shards, 3 splits: time vs none", ours, pooled, must=1.15))


def test_search(bench: Bench) -> None:
    def verify(report: dict) -> None:
        assert len(report["files"]) == 1

    with scratch() as root:
        for number in range(OTHER_FILES):
            folder = root / "images" / str(number // IN_A_FOLDER)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.{('jpg', 'xml')[number % 2]}").touch()
        (root / "data").mkdir()
        (root / "data/train.record").touch()
        count = Command("fastscan count, tree", [FASTSCAN, "count", "--json", root], verify=verify)
        direct = replace(count, name="fastscan count", argv=[*count.argv[:-1], root / "data"])
        find = Command("find", ["find", root, "-iname", "*record*"])
        ours, theirs, start = bench.race(count, find, direct)
    # Python's start-up is most of `find`'s time, and is no part of the search.
    search_seconds = ours.seconds - start.seconds
    bench.judge(Row("100,000 files, the search: time vs find", search_seconds / theirs.seconds, 2))


def test_compare(bench: Bench) -> None:
    data = bench.workload("sku")
    ours, one_side = bench.race(commands.compare(data), commands.check(data))
    bench.judge(
        slowdown("sku, compare: time vs check of one side", ours, one_side, must=2),
        memory("sku, compare", ours),
    )
