"""Each command that gets timed: how to run it, and how to tell that its answer is right."""

import filecmp
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from workloads.copies import ONE_COPY_IN
from workloads.store import Workload
from workloads.truth import Truth

from harness import page_cache

FASTSCAN = Path(sys.executable).with_name("fastscan")
DATA_HAS_ERRORS = 1
SSD_CONFIG = """model { ssd {
  num_classes: 1
  image_resizer { fixed_shape_resizer { height: 300 width: 300 } }
  feature_extractor { type: "ssd_mobilenet_v2_keras" }
  anchor_generator { ssd_anchor_generator { aspect_ratios: [1.0, 2.0, 0.5, 3.0, 0.3333] } }
} }"""


@dataclass(frozen=True)
class Command:
    name: str
    """Commands of one name are taken to be the same, and may share a measurement."""
    argv: Sequence[str | Path]
    prepare: Callable[[], None] = lambda: None
    verify: Callable[[dict], None] | None = None
    """Given the JSON that the command printed. With no `verify`, the output is thrown away."""
    statuses: tuple[int, ...] = (0,)
    least_rounds: int = 1


def stats(workload: Workload, *flags: str, url: str | None = None) -> Command:
    def verify(report: dict) -> None:
        per_class: Counter[str] = Counter()
        for row in report["classes"]:
            per_class[str(row["id"])] += row["boxes"]
        found = Truth(
            records=report["records"],
            boxes=report["boxes"]["total"],
            boxes_per_image=report["boxes"]["per_image"]["counts"],
            boxes_per_class=dict(per_class),
            masks=report["masks"]["total"],
            foreground_pixels=report["masks"]["foreground_pixels"],
        )
        assert found == workload.truth

    argv = [FASTSCAN, "stats", "--json", *flags, url or workload.path]
    return _reading(workload, " ".join(["fastscan stats", *flags]), argv, verify)


def check(workload: Workload) -> Command:
    def verify(report: dict) -> None:
        assert report["records"] == workload.truth.records

    argv = [FASTSCAN, "check", "--json", workload.path, "--no-decode"]
    command = _reading(workload, "fastscan check --no-decode", argv, verify)
    return replace(command, statuses=(0, DATA_HAS_ERRORS))


def counting(workload: Workload, name: str, module: str) -> Command:
    """A script in `peers` whose answer is the number of records."""

    def verify(report: dict) -> None:
        assert report["answer"] == workload.truth.records

    return _reading(workload, name, _script(module, workload.path), verify)


def serial_share(workload: Workload) -> Command:
    return counting(workload, "fastscan.check, twice", "serial_share")


def stats_from_python(workload: Workload) -> Command:
    return counting(workload, "fastscan.stats", "call_stats")


def table(workload: Workload) -> Command:
    return counting(workload, "fastscan.table", "stream_table")


def view_until_checked(workload: Workload) -> Command:
    return counting(workload, "fastscan.view, with its check", "view_until_checked")


def check_decode(workload: Workload) -> Command:
    def verify(report: dict) -> None:
        assert report["records"] == workload.truth.records
        assert not any(
            "image" in it["rule"] for it in report["findings"] if it["severity"] == "error"
        )
        assert not any(it["rule"] == "undecodable-image" for it in report["not_checked"])

    argv = [FASTSCAN, "check", "--json", workload.path]
    command = _reading(workload, "fastscan check", argv, verify)
    return replace(command, statuses=(0, DATA_HAS_ERRORS))


def check_copies(workload: Workload) -> Command:
    def verify(report: dict) -> None:
        found = sum(it["count"] for it in report["findings"] if it["rule"] == "near-duplicate")
        assert found == workload.truth.records // ONE_COPY_IN

    return replace(check_decode(workload), verify=verify)


def check_config(workload: Workload, folder: Path, *flags: str, searches: bool = False) -> Command:
    """With SSD's stock anchors. The search for better ones runs only where they fit poorly."""
    config = folder / "pipeline.config"
    config.write_text(SSD_CONFIG)

    def verify(report: dict) -> None:
        assert report["model_fit"][0]["boxes"] > 0
        assert any(it["rule"] == "poor-coverage" for it in report["findings"]) == searches

    plain = check(workload)
    name = " ".join(["fastscan check --config", *flags])
    return replace(plain, name=name, argv=[*plain.argv, "--config", config, *flags], verify=verify)


def compare(workload: Workload) -> Command:
    def verify(report: dict) -> None:
        assert report["images"]["unchanged"] == workload.truth.records

    argv = [FASTSCAN, "compare", "--json", workload.path, workload.path]
    return _reading(workload, "fastscan compare", argv, verify)


def fix(workload: Workload, out: Path) -> Command:
    def verify(_report: dict) -> None:
        assert filecmp.cmp(workload.path, out / workload.path.name, shallow=False)

    argv = [FASTSCAN, "fix", workload.path, "--out", out, "--json", "--no-decode"]
    command = _writing(workload, out, "fastscan fix", argv)
    return replace(command, verify=verify, statuses=(0, DATA_HAS_ERRORS))


def boxes(workload: Workload) -> Command:
    return _columns(workload, "fastscan.boxes", "boxes_with_fastscan")


def version() -> Command:
    return Command("fastscan --version", [FASTSCAN, "--version"])


def tf_data(workload: Workload) -> Command:
    return _peer(workload, "tf.data", "with_tf_data")


def tf_data_boxes(workload: Workload) -> Command:
    return _columns(workload, "tf.data columns", "boxes_with_tf_data")


def tf_data_decode(workload: Workload) -> Command:
    return counting(workload, "tf.data decoding", "decode_with_tf_data")


def tfrecord_lite(workload: Workload) -> Command:
    return _peer(workload, "tfrecord-lite", "with_tfrecord_lite")


def all_peers(workload: Workload) -> list[Command]:
    tfrecord = _peer(workload, "tfrecord", "with_tfrecord")
    return [tf_data(workload), tfrecord, tfrecord_lite(workload)]


def cat(workload: Workload) -> Command:
    return _reading(workload, "cat", ["cat", *workload.files])


def copy_and_sync(workload: Workload, out: Path) -> Command:
    # Syncing the one file leaves other programs' unwritten pages out of the time.
    script = 'cp "$0" "$1" && sync "$1"'
    argv = ["sh", "-c", script, workload.path, out / workload.path.name]
    return _writing(workload, out, "cp and sync", argv)


def download(workload: Workload, url: str) -> Command:
    def verify(report: dict) -> None:
        assert report["answer"] == workload.size

    return _reading(workload, "download", _script("download", url), verify)


def bare_python() -> Command:
    return Command("python -c pass", [sys.executable, "-c", "pass"])


def with_note(command: Command, note: str) -> Command:
    return replace(command, name=f"{command.name}, {note}")


def cold(command: Command, workload: Workload) -> Command:
    return replace(with_note(command, "cold"), prepare=partial(page_cache.evict, workload))


def unwarmed(command: Command) -> Command:
    """For input that may not fit in the page cache."""
    return replace(with_note(command, "not warmed"), prepare=lambda: None)


def _peer(workload: Workload, name: str, module: str) -> Command:
    def verify(report: dict) -> None:
        assert Truth(**report["answer"]) == workload.truth

    return _reading(workload, name, _script(module, workload.path, workload.masks), verify)


def _columns(workload: Workload, name: str, module: str) -> Command:
    def verify(report: dict) -> None:
        assert report["answer"] == workload.truth.column_digests

    return _reading(workload, name, _script(module, workload.path), verify)


def _script(module: str, *arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", f"peers.{module}", *arguments]


def _reading(
    workload: Workload,
    name: str,
    argv: Sequence[str | Path],
    verify: Callable[[dict], None] | None = None,
) -> Command:
    return Command(f"{workload.name}: {name}", argv, partial(page_cache.warm, workload), verify)


def _writing(workload: Workload, out: Path, name: str, argv: Sequence[str | Path]) -> Command:
    def prepare() -> None:
        for earlier_output in out.iterdir():
            earlier_output.unlink()
        os.sync()  # Or this command's sync would pay for freeing the last one's blocks.
        page_cache.warm(workload)

    # A virtual machine takes seconds to get back memory that it has not used lately. That slows
    # the first rounds of whichever command starts, so the median needs several.
    return replace(_reading(workload, name, argv), prepare=prepare, least_rounds=7)
