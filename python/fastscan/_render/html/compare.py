"""The one-file page of a comparison."""

from __future__ import annotations

from collections.abc import Sequence

from fastscan._core import VERSION
from fastscan._render import shifts
from fastscan._render.damage import damage_lines
from fastscan._render.html.charts import charts_of
from fastscan._render.html.fill import render
from fastscan._render.html.tables import Table, files_table
from fastscan._results.compare import Comparison, ImageChange


def comparison_bytes(result: Comparison, settings: Sequence[tuple[str, str]]) -> bytes:
    files = (*result.old.files, *result.new.files)
    return render(
        "compare.html",
        version=VERSION,
        tone="error" if not result.ok else "fine" if result.same else "note",
        headline=result._verdict(),
        unit=result._unit,
        notes=result.notes,
        damage=damage_lines(files),
        groups=[
            (kind, summary, _examples(result.examples[kind], result._unit))
            for kind, summary in shifts.summaries(result).items()
        ],
        totals=Table(
            headings=["Total", "Old", "New", "Change"],
            align="lrrr",
            rows=[
                (f"\N{EN DASH} {label.strip()}" if label[0] == " " else label, *cells)
                for label, *cells in shifts.total_rows(result)
            ],
        ),
        classes=Table(
            headings=shifts.class_headings(result), align="lrrrr", rows=shifts.class_rows(result)
        ),
        charts=charts_of([result.old, result.new], {}),
        files=files_table(files),
        settings=list(settings),
    ).encode()


def _examples(examples: Sequence[ImageChange], unit: str) -> Table:
    columns = {
        unit.capitalize(): [shifts.name(example) for example in examples],
        "Old": [shifts.place(example.old) for example in examples],
        "New": [shifts.place(example.new) for example in examples],
        "Details": [shifts.detail(example, unit) for example in examples],
    }
    used = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Table(
        headings=list(used), align="l" * len(used), rows=list(zip(*used.values(), strict=True))
    )
