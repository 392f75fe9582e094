"""Prints statistics, either as a one-screen overview or in full."""

from __future__ import annotations

import os
from collections.abc import Sequence

from fastscan._render.damage import missing_shard_lines
from fastscan._render.facts import (
    CHART_ROWS,
    Rows,
    bin_label,
    box_count_ranges,
    box_count_rows,
    class_label,
    facts,
    pixel_class_label,
    size_label,
)
from fastscan._render.keys import is_categorical, key_rows, keys_of, number, value_label
from fastscan._render.terminal.screen import Screen
from fastscan._render.terminal.splits import print_splits
from fastscan._results.files import Count, Location
from fastscan._results.schema import Feature
from fastscan._results.stats import Stats
from fastscan._words import byte_size, counted, listed, shortened, without_shared_folders

MOST_KEYS = 40


def headline(count: Count) -> str:
    files = count.files
    compressions = sorted({file.compression for file in files} - {"none"})
    partly = "partly " if any(file.compression == "none" for file in files) else ""
    size = byte_size(count.bytes) + (f", {partly}{listed(compressions)}" if compressions else "")
    return f"{counted(count.records, 'record')} in {counted(len(files), 'file')} ({size})"


def print_stats(stats: Stats, *, everything: bool) -> None:
    screen = Screen()
    parts = [headline(stats), f"{stats.layout} layout" if stats.layout else ""]
    parts.append("checksums verified" if stats.checksums_verified and stats.ok else "")
    screen.line(", ".join(filter(None, parts)), "bold")
    if not stats.checksums_verified:
        screen.line(
            "The checksums of the record data were not verified, because of --fast.", "yellow"
        )
    for line in missing_shard_lines(stats.missing_shards):
        screen.line(line, "yellow")
    if lines := facts(stats):
        screen.show()
        screen.labelled(lines)
    if stats._is_general:
        _print_keys(screen, stats, None if everything else MOST_KEYS)
    if everything:
        _print_details(screen, stats)
    else:
        _print_overview(screen, stats)
    most = MOST_KEYS if stats._is_general else CHART_ROWS
    print_splits(screen, stats, None if everything else most)
    screen.damage(stats.files, None if everything else 3)


def _print_keys(screen: Screen, stats: Stats, most: int | None) -> None:
    rows = key_rows(stats)
    _section(screen, ["Key", "type", "values"], "kwl", rows[:most])
    if most is None:
        screen.charts(
            *(
                (shortened(label, 28), "values", _distribution(feature))
                for label, feature in keys_of(stats).items()
            )
        )
    elif rows[most:]:
        screen.line(
            f"... and {counted(len(rows) - most, 'more key')}. Add --all to list every key."
        )


def _distribution(feature: Feature) -> Rows:
    """Return the chart rows for a key, or [] if there are no bars worth comparing."""
    if is_categorical(feature):
        rows = [(value_label(row.value), row.count) for row in feature.top]
        return rows if rows[1:] and feature.distinct != feature.count else []
    rows = [(f"from {number(item.start)}", item.count) for item in feature.histogram]
    return rows if rows[1:] else []


def _print_overview(screen: Screen, stats: Stats) -> None:
    per_image = stats.boxes.per_image
    ranges = box_count_ranges(per_image.min, per_image.max, CHART_ROWS) if stats.boxes.total else []
    of_boxes = [(class_label(row), row.boxes) for row in stats.classes]
    of_images = [(class_label(row), row.images) for row in stats.image_classes]
    title, unit, rows = (
        ("Classes", "boxes", of_boxes) if of_boxes else ("Image classes", "images", of_images)
    )
    of_pixels = [(pixel_class_label(row), row.pixels) for row in stats.segmentation.classes]
    screen.charts(
        ("Boxes per image", "images", box_count_rows(per_image.counts, ranges)),
        (_top(title, rows), unit, rows[:CHART_ROWS]),
        (_top("Pixel classes", of_pixels), "pixels", of_pixels[:CHART_ROWS]),
    )


def _top(title: str, rows: Rows) -> str:
    return f"{title}: largest {CHART_ROWS} of {len(rows):,}" if len(rows) > CHART_ROWS else title


def _print_details(screen: Screen, stats: Stats) -> None:
    boxes, masks = stats.boxes, stats.masks
    counts: Rows = [(f"{count:,}", images) for count, images in boxes.per_image.counts.items()]
    percentiles = [(f"{rank}%", value) for rank, value in boxes.per_image.percentiles.items()]
    screen.charts(
        ("Boxes per image", "images", counts if boxes.total else []),
        ("Box count percentiles", "boxes", percentiles if boxes.total else []),
        (
            "Box size (sqrt of area, px)",
            "boxes",
            [(bin_label(b), b.count) for b in boxes.size_histogram],
        ),
        ("Box width / height", "boxes", [(bin_label(b), b.count) for b in boxes.aspect_histogram]),
        ("Mask area (px)", "masks", [(bin_label(b), b.count) for b in masks.area_histogram]),
        (
            "Record size",
            "records",
            [(bin_label(b, byte_size), b.count) for b in stats.record_sizes.histogram],
        ),
        ("Image size", "images", [(size_label(size), size.count) for size in stats.images.sizes]),
        ("Mask size", "masks", [(size_label(size), size.count) for size in masks.sizes]),
    )
    _print_centres(screen, boxes.centres)
    _print_classes(screen, stats)
    _section(
        screen,
        ["Most crowded", "location", "boxes"],
        "llr",
        [(*_located(image), f"{image.boxes:,}") for image in boxes.most_crowded],
    )
    largest = [
        (*_located(record), byte_size(record.bytes)) for record in stats.record_sizes.largest
    ]
    _section(screen, ["Largest records", "location", "size"], "llr", largest)
    keys = [(key, f"{records:,}") for key, records in stats.other_keys.items()]
    if not stats._is_general:
        _section(screen, ["Keys of records without box keys", "records"], "lr", keys)
    names = without_shared_folders([file.path for file in stats.files])
    files = [
        (
            name,
            f"{file.records:,}",
            byte_size(file.bytes),
            file.compression,
            f"{file.damaged_spans:,}",
        )
        for name, file in zip(names, stats.files, strict=True)
    ]
    _section(screen, ["File", "records", "size", "compression", "damage"], "lrrrr", files)


def _section(
    screen: Screen, headings: list[str], align: str, rows: Sequence[Sequence[str]]
) -> None:
    if rows:
        screen.show()
        screen.table(headings, rows, align)


def _located(at: Location) -> tuple[str, str]:
    return at.name or "(no name)", f"{os.path.basename(at.path)} record {at.record}"


def _print_centres(screen: Screen, centres: Sequence[Sequence[int]]) -> None:
    if total := sum(map(sum, centres)):
        screen.show()
        screen.line("Box centres: the % of boxes in each part of the image", "bold")
        for row in centres:
            screen.line(
                "".join(f"{100 * count / total:6.1f}" if count else "     ." for count in row)
            )


def _print_classes(screen: Screen, stats: Stats) -> None:
    columns = 5 if stats.masks.total else 3
    rows = [
        (
            class_label(row)
            + (f" = {row.name}" if row.name and row.text not in (None, row.name) else ""),
            *(f"{count:,}" for count in (row.boxes, row.images, row.masks, row.foreground_pixels)),
        )[:columns]
        for row in stats.classes
    ]
    headings = ["Class", "boxes", "images", "masks", "mask pixels"]
    _section(screen, headings[:columns], "lrrrr"[:columns], rows)
    of_images = [(class_label(row), f"{row.images:,}") for row in stats.image_classes]
    _section(screen, ["Image class", "images"], "lr", of_images)
    of_pixels = [
        (pixel_class_label(row), f"{row.pixels:,}", f"{row.images:,}")
        for row in stats.segmentation.classes
    ]
    _section(screen, ["Pixel class", "pixels", "images"], "lrr", of_pixels)
    if unused := [f"{row.name} ({row.id})" for row in stats.unused_classes]:
        screen.show()
        screen.labelled([("Unused classes", listed(unused, len(unused)))])
