"""Results as tables of text, for the report and for notebooks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from fastscan._render.facts import schema_row
from fastscan._render.html.charts import class_counts, ranked
from fastscan._render.keys import key_rows, split_rows
from fastscan._results.check import NotChecked
from fastscan._results.files import File
from fastscan._results.frozen import Frozen
from fastscan._results.schema import Schema
from fastscan._results.stats import Stats
from fastscan._words import byte_size, listed


class Table(Frozen):
    headings: Sequence[str]
    align: str
    """A letter for each column: `l`eft, `r`ight, or `k` for a key or a path."""
    rows: Sequence[Sequence[str]]


def classes_table(roles: Sequence[str], splits: Sequence[Stats]) -> Table:
    unit, tables = class_counts(splits)
    return Table(
        headings=["Class", *(f"{role} {unit}".strip().capitalize() for role in roles)],
        align="l" + "r" * len(roles),
        rows=[(group.label, *(f"{count:,}" for count in group.values)) for group in ranked(tables)],
    )


def schema_table(schema: Schema) -> Table:
    rows = [schema_row(feature) for feature in (*schema.features, *schema.feature_lists)]
    return Table(headings=["Key", "Type", "Records", "Length", "Values"], align="klrrl", rows=rows)


def keys_table(stats: Stats) -> Table:
    rows = key_rows(stats) if stats._is_general else []
    return Table(headings=["Key", "Type", "Values"], align="kll", rows=rows)


def splits_table(stats: Stats, most_splits: int) -> Table:
    """Return a table that compares the splits. It is empty for one split or annotated images."""
    splits = stats.splits[:most_splits]
    records = ["Records", *(f"{split.records:,}" for split in splits)]
    return Table(
        headings=["Split", *(split.name for split in splits)],
        align="k" + "r" * len(splits),
        rows=[records, *split_rows(stats, splits, None)]
        if stats._is_general and splits[1:]
        else [],
    )


def files_table(files: Sequence[File]) -> Table:
    """Return a table of the files. Damaged files come first, since long tables are truncated."""
    rows = [
        (
            file.path,
            f"{file.records:,}",
            byte_size(file.bytes),
            file.compression,
            f"{file.damaged_spans:,}",
        )
        for file in sorted(files, key=lambda file: not file.damage)
    ]
    return Table(
        headings=["File", "Records", "Size", "Compression", "Damaged spans"],
        align="krrrr",
        rows=rows,
    )


def not_checked_table(items: Sequence[NotChecked]) -> Table:
    rules = defaultdict(list)
    for item in items:
        rules[item.reason].append(item.rule)
    return Table(
        headings=["Rule", "Reason"],
        align="ll",
        rows=[(listed(names, 8), why) for why, names in rules.items()],
    )
