"""The `stats` command: one scan, and the statistics of the whole and of each split."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastscan._files.find import Path, Paths
from fastscan._files.split_inputs import SplitInputs, splits_of
from fastscan._files.store import Input
from fastscan._formats.labels.discovery import label_map_for
from fastscan._report.options import ReportOptions
from fastscan._results.frozen import Frozen
from fastscan._results.splits import SplitClass, SplitStats
from fastscan._results.stats import (
    BoxClass,
    ImageClass,
    Stats,
)
from fastscan._scan.scanner import Scanner
from fastscan._scan.stats import build_stats, declared_shapes
from fastscan._scan.summary import Summary

if TYPE_CHECKING:
    from fastscan._formats.labels.model import LabelMap


class StatsRun(Frozen):
    stats: Stats
    summary: Summary
    label_map: LabelMap | None
    by_split: list[tuple[str, Stats]]
    """The label and statistics of each split. The label is empty if there is only one split."""


def run(
    scanner: Scanner, paths: Paths, *, label_map: Path | None, fast: bool, schema: bool = False
) -> StatsRun:
    """Scan the files and build their statistics.

    `schema` also collects the schema, for a report.
    """
    finder = scanner.finder
    inputs = finder.find(paths)
    names = label_map_for(finder, inputs, label_map)
    splits = splits_of(finder, inputs)
    numbers = split_numbers(inputs, splits)
    # The statistics describe only the keys of records without a layout, and the schema all keys.
    describes_images = not fast and scanner.has_images_without_task(inputs)
    schema = schema or describes_images
    summary = scanner.scan(
        inputs,
        statistics=True,
        key_statistics=True,
        fast=fast,
        schema=schema,
        split_of_file=numbers,
    )
    stats = build_stats(scanner, summary, names, fast=fast)
    if describes_images and not stats._has_task:
        from fastscan._scan.schema import build_schema

        keys = build_schema(summary)
        stats = stats._replace(features=keys.features, feature_lists=keys.feature_lists)
    stats = stats._replace(declared_shapes=declared_shapes(scanner, inputs[0], stats))
    each = [
        with_own_files(
            build_stats(scanner, summary.of_split(at, numbers), names, fast=fast), at, numbers
        )
        for at in range(len(splits) if numbers else 0)
    ]
    stats = stats._replace(splits=tuple(map(in_brief, splits, each or [stats])))
    by_split = [
        (split.label, split_stats) for split, split_stats in zip(splits, each, strict=False)
    ]
    return StatsRun(
        stats=stats, summary=summary, label_map=names, by_split=by_split or [("", stats)]
    )


def write_stats_page(scanner: Scanner, done: StatsRun, options: ReportOptions) -> int:
    """Write the page, and return its size in bytes."""
    from fastscan._report.figures import PageSplit
    from fastscan._report.page import write_report

    whole = PageSplit(name="", summary=done.summary, label_map=done.label_map)
    return write_report(scanner, options, [whole], done.by_split, whole=done.stats)


def split_numbers(inputs: list[Input], splits: list[SplitInputs]) -> list[int]:
    """Returns the split index of each input file, or [] if there is only one split."""
    numbers = {found.identity: at for at, split in enumerate(splits) for found in split.inputs}
    return [numbers[found.identity] for found in inputs] if len(splits) > 1 else []


def with_own_files(stats: Stats, number: int, numbers: list[int]) -> Stats:
    files = tuple(file for file, own in zip(stats.files, numbers, strict=True) if own == number)
    return stats._replace(files=files, bytes=sum(file.bytes for file in files))


def in_brief(split: SplitInputs, stats: Stats) -> SplitStats:
    rows: list[tuple[BoxClass | ImageClass, int, float]]
    rows = [(row, row.boxes, row.boxes / stats.boxes.total) for row in stats.classes]
    rows = rows or [(row, 0, row.images / stats.images.total) for row in stats.image_classes]
    return SplitStats(
        name=split.label,
        role=split.role,
        files=len(stats.files),
        records=stats.records,
        boxes=stats.boxes.total,
        classes=tuple(
            SplitClass(
                id=row.id, text=row.text, name=row.name, boxes=boxes, images=row.images, share=share
            )
            for row, boxes, share in rows
        ),
        features=stats.features,
        feature_lists=stats.feature_lists,
        coco_sizes=stats.boxes.coco_sizes,
        image_size=next(((size.width, size.height) for size in stats.images.sizes), None),
    )
