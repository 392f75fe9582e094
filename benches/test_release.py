"""Jobs that have no peer, against the first release of fastscan."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pytest
from harness import page_cache
from harness.bench import Bench
from harness.commands import DATA_HAS_ERRORS, FASTSCAN, Command
from harness.process import BENCHES
from harness.targets import Row, speedup
from workloads.store import Workload, scratch

# `make bench` installs the release here.
RELEASE = ["env", f"PYTHONPATH={BENCHES.parent / '.venv/release'}{os.pathsep}{BENCHES}"]
PICTURES = 20


def both(data: Workload, job: str, argv: Sequence[str | Path], **options) -> list[Command]:
    """The same command for this checkout and for the release."""
    options.setdefault("prepare", lambda: page_cache.warm(data))
    ours = Command(f"{data.name}: {job}", argv, statuses=(0, DATA_HAS_ERRORS), **options)
    return [ours, replace(ours, name=f"{ours.name}, release", argv=[*RELEASE, *argv])]


def emptying(out: Path, data: Workload) -> Callable[[], None]:
    def prepare() -> None:
        shutil.rmtree(out, ignore_errors=True)
        os.sync()  # Or this command's sync would pay for freeing the last one's blocks.
        page_cache.warm(data)

    return prepare


def test_show_pictures(bench: Bench) -> None:
    data = bench.workload("sku")
    count = min(PICTURES, data.truth.records)
    with scratch(1 << 30) as folder:
        out = folder / "out"

        def verify(report: dict) -> None:
            assert len(report["records"]) == len(list(out.glob("*.png"))) == count

        argv = [FASTSCAN, "show", data.path, "--limit", str(count), "--out", out, "--json"]
        ours, release = bench.race(
            *both(data, "show --out", argv, prepare=emptying(out, data), verify=verify)
        )
    bench.judge(speedup("sku, show --out: speed vs release", ours, release, must=4, aim=10))


@pytest.mark.parametrize(
    ("name", "must", "aim"),
    [("masks", 3, 6), ("tiny", 2, 5), ("copies", None, None)],
    ids=["masks", "tiny", "copies"],
)
def test_export(bench: Bench, name: str, must: float | None, aim: float | None) -> None:
    data = bench.workload(name)

    def verify(report: dict) -> None:
        # The images of `tiny` are only a few digits, so each record is reported and skipped.
        counted = report["problem_count"] if name == "tiny" else report["images"]
        assert counted == data.truth.records

    with scratch(2 * data.size) as folder:
        out = folder / "out"
        argv = [FASTSCAN, "convert", data.path, "--to", "coco", "--out", out, "--json"]
        ours, release = bench.race(
            *both(data, "convert --to coco", argv, prepare=emptying(out, data), verify=verify)
        )
    bench.judge(speedup(f"{name}, --to coco: speed vs release", ours, release, must, aim))


def test_crosscheck_masks(bench: Bench) -> None:
    data = bench.workload("masks")

    def verify(report: dict) -> None:
        assert report["agree"]
        assert report["records"] == data.truth.records

    argv = [FASTSCAN, "crosscheck", "--json", data.path]
    ours, release = bench.race(*both(data, "crosscheck", argv, verify=verify))
    bench.judge(speedup("masks, crosscheck: speed vs release", ours, release, must=1.5, aim=2.5))


def test_records_tokens(bench: Bench) -> None:
    data = bench.workload("tokens")

    def verify(report: dict) -> None:
        assert report["answer"] == sum(count for count, _ in data.truth.keys.values())

    argv = [sys.executable, "-m", "peers.count_values", data.path]
    ours, release = bench.race(*both(data, "fastscan.records", argv, verify=verify))
    gain = release.work_seconds / ours.work_seconds
    bench.judge(Row("tokens, records(): speed vs release", gain, 3, 5, higher_is_better=True))


@pytest.mark.parametrize("name", ["table", "tokens"])
def test_compare_any_records(bench: Bench, name: str) -> None:
    data = bench.workload(name)

    def verify(report: dict) -> None:
        assert report["images"]["unchanged"] == data.truth.records

    argv = [FASTSCAN, "compare", "--json", data.path, data.path]
    ours, release = bench.race(*both(data, "compare", argv, verify=verify))
    bench.judge(speedup(f"{name}, compare: speed vs release", ours, release, must=2, aim=5))


def test_validation_split(bench: Bench) -> None:
    data = bench.workload("table")

    def verify(report: dict) -> None:
        assert report["records_out"] == data.truth.records
        assert len(report["outputs"]) == 2

    with scratch(data.size) as folder:
        out = folder / "out"
        argv = [FASTSCAN, "fix", data.path, "--val-split", "0.1", "--out", out, "--json"]
        ours, release = bench.race(
            *both(data, "fix --val-split", argv, prepare=emptying(out, data), verify=verify)
        )
    bench.judge(speedup("table, --val-split: speed vs release", ours, release, must=1.5, aim=3))
