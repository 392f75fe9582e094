"""Compact HTML for Jupyter and Colab. Its styles do not affect the rest of the notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastscan._render.damage import damage_lines, missing_shard_lines
from fastscan._render.facts import facts
from fastscan._render.features import feature_rows
from fastscan._render.html import charts, figures, tables
from fastscan._render.html.fill import Inlined, render
from fastscan._render.html.key_charts import key_charts
from fastscan._render.html.tables import Table
from fastscan._render.verdict import ending_of
from fastscan._results.check import Report
from fastscan._results.convert import Conversion
from fastscan._results.crosscheck import Crosscheck
from fastscan._results.files import Count
from fastscan._results.fix import Repair
from fastscan._results.schema import Schema
from fastscan._results.show import ShownRecord
from fastscan._results.stats import Stats
from fastscan._words import shortened

if TYPE_CHECKING:
    from fastscan._render.pictures.draw import Picture

_MOST_SPLITS = 8


def result_html(result: object) -> str:
    kind, _, headline = repr(result).removeprefix("<").removesuffix(">").partition(": ")
    values: dict[str, Any] = {"kind": kind, "headline": headline, "lines": [], "charts": []}
    if isinstance(result, Count):
        values |= _count(result)
    elif isinstance(result, Report):
        values |= _findings(result)
    elif isinstance(result, Repair):
        rows = [(change.change, f"{change.count:,}") for change in result.changes]
        checked = "The input" if result.dry_run else "The copy"
        values |= _findings(result.check, checked)
        values["lines"] += result.notes
        values["table"] = Table(headings=["Change", "Count"], align="lr", rows=rows)
    elif isinstance(result, Conversion):
        values |= _findings(result.check, "The output") if result.check else {}
        values["lines"] += [*result.notes, *map(str, result.problems[:10])]
    elif isinstance(result, Crosscheck):
        values |= _crosscheck(result)
    return render("notebook.html", **values)


def _count(count: Count) -> dict[str, Any]:
    lines = damage_lines(count.files) + missing_shard_lines(count.missing_shards)
    lines += (
        [] if count.checksums_verified else ["The checksums of the record data were not verified."]
    )
    if isinstance(count, Stats):
        drawn = charts.charts_of([count], charts.DEFAULT_LIMIT)
        if count._is_general:
            drawn = key_charts([count])
        return {
            "lines": lines,
            "facts": facts(count),
            "charts": drawn[:2],
            "table": tables.keys_table(count),
            "splits": tables.splits_table(count, _MOST_SPLITS),
        }
    if isinstance(count, Schema):
        return {"lines": lines, "table": tables.schema_table(count)}
    return {"lines": lines}


def _findings(report: Report, subject: str = "") -> dict[str, Any]:
    return {
        "lines": [f"{subject} has {report._verdict()}."] if subject else [],
        "findings": [(finding, figures.example_figures(finding)) for finding in report.findings],
        "ending": ending_of(report),
        "folded": ("Not checked", tables.not_checked_table(report.not_checked)),
    }


def _crosscheck(result: Crosscheck) -> dict[str, Any]:
    rows = [
        (
            comparison.subject,
            comparison.fastscan,
            comparison.tensorflow,
            "" if comparison.agree else "differ",
        )
        for comparison in result.comparisons
    ]
    lines = [f"Not compared: {note}." for note in result.not_compared]
    if result.agree and not result.ok:
        lines.insert(0, "fastscan and TensorFlow agree that the data is damaged.")
    if first := result.disagreement:
        place = {"file": first.path, "record": first.record, "key": first.key}
        where = "".join(f", {name} {value}" for name, value in place.items() if value is not None)
        lines.insert(
            0,
            f"{first.subject}{where}: fastscan found {first.fastscan}, "
            f"but TensorFlow found {first.tensorflow}.",
        )
    headings = ["", "fastscan", f"TensorFlow {result.tensorflow_version}", ""]
    return {"lines": lines, "table": Table(headings=headings, align="llll", rows=rows)}


def record_html(record: ShownRecord, picture: Picture | None) -> str:
    table = Table(headings=["Key", "Type", "Values"], align="kll", rows=feature_rows(record))
    name = f", {shortened(record.name, 60)}" if record.name else ""
    parts = (
        {"picture": Inlined(picture), "folded": ("Features", table)}
        if picture
        else {"table": table}
    )
    return render(
        "notebook.html",
        kind=f"Record {record.record}",
        headline=f"{record.path}{name}",
        lines=[],
        charts=[],
        **parts,
    )
