"""Gathers what the one-file report shows, and writes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from fastscan._files.output.single_file import write_page
from fastscan._render.html.charts import DEFAULT_LIMIT
from fastscan._render.html.page import MOST_SPLITS, Page, page_bytes
from fastscan._render.html.scatter import Scatter
from fastscan._report.figures import PageSplit, choose_figures
from fastscan._report.options import ReportOptions
from fastscan._results.check import Report
from fastscan._results.schema import Schema
from fastscan._results.splits import SplitStats
from fastscan._results.stats import Stats
from fastscan._scan.scanner import Scanner
from fastscan._scan.schema import build_schema
from fastscan._scan.summary import Summary

WithKeys = TypeVar("WithKeys", Schema, Stats, SplitStats)


def write_report(
    scanner: Scanner,
    options: ReportOptions,
    scanned: Sequence[PageSplit],
    statistics: Sequence[tuple[str, Stats]],
    *,
    whole: Stats | None = None,
    report: Report | None = None,
    box_limits: Mapping[int, str] = DEFAULT_LIMIT,
    scatters: Sequence[Scatter] = (),
) -> int:
    """Write the page and return its size. `statistics` has each split's label and stats."""
    fast = not all(stats.checksums_verified for _, stats in statistics)
    with_schema = [] if fast else scanned[:MOST_SPLITS]
    if not options.images:
        statistics = [(label, _without_values(stats)) for label, stats in statistics]
        if whole:
            whole = _without_values(whole)._replace(
                splits=tuple(map(_without_values, whole.splits))
            )
    page = Page(
        command="check" if report else "stats",
        splits=statistics,
        schemas=[(split.name, _schema(split.summary, options.images)) for split in with_schema],
        whole=whole if whole and whole._is_general else None,
        report=report,
        box_limits=box_limits,
        scatters=scatters,
        settings=options.settings,
        fast=fast,
        images=options.images,
        figures=choose_figures(scanner, scanned, report.findings if report else (), options.images),
    )
    data = page_bytes(page)
    records = [found.path for split in scanned for found in split.summary.inputs]
    write_page(options.path, data, [*options.setup_files, *records])
    return len(data)


def _schema(summary: Summary, images: bool) -> Schema:
    schema = build_schema(summary)
    return schema if images else _without_values(schema)


def _without_values(result: WithKeys) -> WithKeys:
    # Pixels may be stored as numbers or as text, under any key, so every sample is removed.
    features, lists = (
        tuple(
            row._replace(sample=(), values=None, top=(), histogram=(), mean=None, std=None)
            for row in table
        )
        for table in (result.features, result.feature_lists)
    )
    return result._replace(features=features, feature_lists=lists)
