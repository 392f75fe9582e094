"""Renders the report as a single HTML file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from fastscan._core import VERSION
from fastscan._render.damage import damage_lines, missing_shard_lines
from fastscan._render.facts import facts
from fastscan._render.html import charts, tables
from fastscan._render.html.figures import Figure
from fastscan._render.html.fill import render
from fastscan._render.html.key_charts import key_charts
from fastscan._render.html.scatter import Scatter
from fastscan._render.verdict import ending_of
from fastscan._results.check import Finding, Report
from fastscan._results.frozen import Frozen
from fastscan._results.schema import Schema
from fastscan._results.stats import Stats
from fastscan._words import byte_size, counted, listed

MOST_BYTES = 5_000_000
MOST_SPLITS = 4
MOST_FINDINGS = 100
# How many rows each section lists. The smaller limits are used only if the page would otherwise
# be too large, which takes very long names.
_ROWS = (
    {"findings": MOST_FINDINGS, "classes": 3_000, "keys": 300, "files": 500},
    {"findings": 20, "classes": 100, "keys": 30, "files": 30},
    {"findings": 5, "classes": 10, "keys": 10, "files": 10},
)


class Figures(Frozen):
    findings: Sequence[tuple[Finding, Sequence[Figure]]]
    gallery: Sequence[Figure]
    left_out: Mapping[str, int]
    """The number of pictures that were left out, for each reason."""


class Page(Frozen):
    command: str
    splits: Sequence[tuple[str, Stats]]
    schemas: Sequence[tuple[str, Schema]]
    whole: Stats | None
    """The statistics of all splits together, if the records are described key by key."""
    report: Report | None
    box_limits: Mapping[int, str]
    scatters: Sequence[Scatter]
    settings: Sequence[tuple[str, str]]
    fast: bool
    images: bool
    figures: Figures


def page_bytes(page: Page) -> bytes:
    every, report = [stats for _, stats in page.splits], page.report
    stats, roles = every[:MOST_SPLITS], [name for name, _ in page.splits[:MOST_SPLITS]]
    files = tuple(file for split_stats in every for file in split_stats.files)
    values = {
        "command": page.command,
        "version": VERSION,
        "subject": listed(dict.fromkeys(os.path.basename(file.path) for file in files), 2),
        "report": report,
        "verdict": _verdict(every, report),
        "ending": ending_of(report) if report else None,
        "tiles": _tiles(every),
        "damage": [] if report else damage_lines(files),
        "roles": roles,
        "splits_left_out": len(every) - len(stats),
        "facts": [
            (role, facts(split_stats)) for role, split_stats in zip(roles, stats, strict=True)
        ],
        "charts": [
            *charts.charts_of(stats, page.box_limits),
            *(key_charts(stats) if page.whole else ()),
        ]
        if stats
        else [],
        "key_tables": [tables.keys_table(page.whole), tables.splits_table(page.whole, MOST_SPLITS)]
        if page.whole
        else [],
        "scatters": page.scatters,
        "memory": [charts.memory(estimate) for estimate in report.memory] if report else [],
        "not_checked": tables.not_checked_table(report.not_checked if report else ()),
        "classes": tables.classes_table(roles, stats),
        "schemas": [(role, tables.schema_table(schema)) for role, schema in page.schemas],
        "files": tables.files_table(files),
        "settings": page.settings,
        "fast": page.fast,
        "images": page.images,
        **vars(page.figures),
    }
    pages = (render("report.html", most=most, **values).encode() for most in _ROWS)
    return next(text for text in pages if len(text) < MOST_BYTES)


def _verdict(splits: Sequence[Stats], report: Report | None) -> tuple[str, str, str]:
    """Return the tone, the headline and the line below it, which is empty for a check."""
    if report:
        warned = any(finding.severity == "warning" for finding in report.findings)
        tone = "error" if not report.ok else "warning" if warned else "fine"
        return tone, report._verdict().capitalize(), ""
    hint = "This page shows only statistics. Run fastscan check to find training problems."
    if all(stats._is_general for stats in splits):
        hint = "This page shows only statistics. Run fastscan check to find invalid records."
    if damaged := sum(bool(file.damage) for stats in splits for file in stats.files):
        return "error", counted(damaged, "damaged file"), hint
    # Each split's statistics list the missing shards of all splits.
    if missing := splits[0].missing_shards:
        return "warning", "Shards are missing", " ".join([*missing_shard_lines(missing), hint])
    if all(stats.checksums_verified for stats in splits):
        return "fine", "No damage found", hint
    return "warning", "The checksums of the record data were not verified (--fast)", hint


def _tiles(splits: Sequence[Stats]) -> list[tuple[str, str]]:
    classes = {label for table in charts.class_counts(splits)[1] for label in table}
    counts = {
        "record": sum(stats.records for stats in splits),
        "box": sum(stats.boxes.total for stats in splits),
        "class": len(classes),
        "mask": sum(stats.masks.total for stats in splits),
    }
    is_detection = not all(
        stats._is_general or (stats._has_task and not stats.boxes.total) for stats in splits
    )
    always = ("record", "box", "class") if is_detection else ("record",)
    parts = (counted(n, noun).partition(" ") for noun, n in counts.items() if n or noun in always)
    files = counted(sum(len(stats.files) for stats in splits), "file")
    size = byte_size(sum(stats.bytes for stats in splits))
    return [*((number, noun) for number, _, noun in parts), (size, f"in {files}")] if splits else []
