"""At ten times the job, time grows no faster than the job and memory stays bounded."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest
from harness import commands
from harness.bench import Bench
from harness.targets import memory, slowdown, stats_memory
from workloads.store import Workload, tenfold

MAX_GROWTH = 12


def test_records(bench: Bench) -> None:
    usual = bench.workload("tiny")
    with tenfold(usual) as larger:
        ours, base = bench.race(commands.stats(larger), commands.stats(usual))
    bench.judge(
        slowdown("10x records (tiny): time vs 1x", ours, base, must=MAX_GROWTH),
        stats_memory("10x records (tiny)", ours),
    )


@pytest.mark.parametrize(
    ("name", "subject", "command"),
    [
        ("crowds", "10x boxes per image, check --no-decode", commands.check),
        ("classes", "10x classes", commands.stats),
        ("files", "10x files", commands.stats),
        ("copies", "10x images, check", commands.check_copies),
    ],
    ids=["crowds", "classes", "files", "copies"],
)
def test_more(
    bench: Bench, name: str, subject: str, command: Callable[[Workload], commands.Command]
) -> None:
    ours, base = bench.race(command(bench.workload(f"{name}_x10")), command(bench.workload(name)))
    bench.judge(
        slowdown(f"{subject}: time vs 1x", ours, base, must=MAX_GROWTH), memory(subject, ours)
    )


def schema(workload: Workload) -> commands.Command:
    def verify(report: dict) -> None:
        assert report["records"] == workload.truth.records

    argv = [commands.FASTSCAN, "schema", "--json", workload.path]
    return replace(commands.stats(workload), name="tiny: fastscan schema", argv=argv, verify=verify)


def dataset(workload: Workload) -> commands.Command:
    return commands.counting(workload, "fastscan.dataset, every record", "read_dataset")


def default_check(workload: Workload) -> commands.Command:
    plain = commands.check(workload)
    return replace(plain, name="tiny: fastscan check", argv=plain.argv[:-1])


@pytest.mark.parametrize(
    ("job", "command", "most_mib", "aim_mib"),
    [
        ("table", commands.table, 200, None),
        ("dataset", dataset, None, None),
        ("schema", schema, 100, None),
        ("view", commands.view_until_checked, 400, 200),
        ("check", default_check, None, None),
    ],
    ids=["table", "dataset", "schema", "view", "check"],
)
def test_ten_times_the_records(
    bench: Bench,
    job: str,
    command: Callable[[Workload], commands.Command],
    most_mib: int | None,
    aim_mib: int | None,
) -> None:
    ours, base = bench.race(
        command(bench.workload("tiny")),
        commands.with_note(command(bench.workload("tiny", share=0.1)), "a tenth"),
    )
    bench.judge(
        slowdown(f"10x records, {job}: time vs 1x", ours, base, MAX_GROWTH),
        memory(f"tiny, {job}", ours, most_mib, aim_mib),
    )


def test_compare_tenfold(bench: Bench) -> None:
    ours, base = bench.race(
        commands.compare(bench.workload("tiny")),
        commands.with_note(commands.compare(bench.workload("tiny", share=0.1)), "a tenth"),
    )
    subject = "10x records, compare"
    bench.judge(slowdown(f"{subject}: time vs 1x", ours, base, MAX_GROWTH), memory(subject, ours))


def test_anchors_tenfold(bench: Bench, tmp_path: Path) -> None:
    ours, base = bench.race(
        *(
            commands.with_note(commands.check_config(bench.workload(name), tmp_path), name)
            for name in ("crowds_x10", "crowds")
        )
    )
    subject = "10x boxes, check --config"
    bench.judge(slowdown(f"{subject}: time vs 1x", ours, base, MAX_GROWTH), memory(subject, ours))


@pytest.mark.parametrize("name", ["sku", "masks", "gz"])
def test_tenfold_memory(bench: Bench, name: str) -> None:
    with tenfold(bench.workload(name)) as larger:
        ours = bench.once(commands.unwarmed(commands.stats(larger)))
    bench.judge(stats_memory(f"10x {name}", ours))
