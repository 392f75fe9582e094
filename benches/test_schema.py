"""The statistics and the columns of every key, against a peer that only decodes the records."""

from functools import partial

import pytest
from harness import commands, page_cache
from harness.bench import Bench
from harness.commands import FASTSCAN, Command
from harness.process import BENCHES
from harness.targets import Row, memory
from workloads.store import Workload

# tfx-bsl needs other versions of its dependencies than TensorFlow. `make bench` installs it here.
PEER_PYTHON = BENCHES.parent / ".venv/tfx-bsl/bin/python"


def schema(workload: Workload) -> Command:
    def verify(report: dict) -> None:
        found = {
            feature["key"]: [feature["count"], feature["count"] * (feature["mean"] or 0)]
            for feature in report["features"]
        }
        assert found == {key: pytest.approx(truth) for key, truth in workload.truth.keys.items()}

    argv = [str(FASTSCAN), "schema", "--json", str(workload.path)]
    warm = partial(page_cache.warm, workload)
    return Command(f"{workload.name}: fastscan schema", argv, warm, verify)


def tfx_bsl(workload: Workload) -> Command:
    def verify(report: dict) -> None:
        assert report["answer"] == workload.truth.records

    argv = [PEER_PYTHON, "-m", "peers.decode_with_tfx_bsl", str(workload.path)]
    return Command(f"{workload.name}: tfx-bsl", argv, partial(page_cache.warm, workload), verify)


@pytest.mark.parametrize(
    ("name", "must", "aim"),
    [("table", 4, 9), ("tokens", 3, 4.5), ("arrays", 2.5, 4)],
    ids=["table", "tokens", "arrays"],
)
def test_schema(bench: Bench, name: str, must: float, aim: float) -> None:
    data = bench.workload(name)
    ours, peer = bench.race(schema(data), tfx_bsl(data))
    label = f"{name}, schema: speed vs tfx-bsl's decoding"
    bench.judge(Row(label, peer.work_seconds / ours.seconds, must, aim, higher_is_better=True))


@pytest.mark.parametrize("name", ["table", "tokens", "arrays", "episodes"])
def test_schema_memory(bench: Bench, name: str) -> None:
    bench.judge(memory(f"{name}, schema", bench.once(schema(bench.workload(name))), must=100))


@pytest.mark.parametrize(
    ("name", "must", "aim"),
    [("tiny", 5, 10), ("table", 5, 10), ("tokens", 2.5, 4.5), ("arrays", 2.5, 4.5)],
    ids=["tiny", "table", "tokens", "arrays"],
)
def test_table(bench: Bench, name: str, must: float, aim: float) -> None:
    data = bench.workload(name)
    ours, peer = bench.race(commands.table(data), tfx_bsl(data))
    label = f"{name}, table(), no imports: vs tfx-bsl"
    bench.judge(Row(label, peer.work_seconds / ours.work_seconds, must, aim, higher_is_better=True))


@pytest.mark.parametrize("name", ["tiny", "table", "tokens", "arrays", "episodes"])
def test_table_memory(bench: Bench, name: str) -> None:
    bench.judge(
        memory(f"{name}, table()", bench.once(commands.table(bench.workload(name))), must=200)
    )
