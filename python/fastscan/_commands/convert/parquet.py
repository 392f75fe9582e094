"""Converts records to one Parquet file for each split."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from fastscan import _core
from fastscan._commands.convert.export import named_splits
from fastscan._commands.convert.options import PARQUET, RECORDS, ConvertOptions
from fastscan._errors import InputError, OutputError, UsageError, missing_extra
from fastscan._files.output.staging import refuse_unsafe, staged
from fastscan._results.convert import Conversion, ConvertedSplit
from fastscan._results.table import Table
from fastscan._scan.scanner import Scanner
from fastscan._scan.table import of_records
from fastscan._words import printable

# A row group is held in memory until it is written.
ROW_GROUP_BYTES = 32 << 20


def run(scanner: Scanner, options: ConvertOptions) -> Conversion:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise missing_extra("--to parquet", "parquet") from None
    out, inputs = os.fsdecode(options.out), scanner.finder.find(options.source)
    if pipe := next((found.path for found in inputs if found.is_pipe), None):
        raise UsageError(
            f"--to parquet reads its input twice, but {printable(pipe)} is a pipe. Save the data "
            "to a file first"
        )
    splits = named_splits(scanner, inputs)
    names = [f"{name}.parquet" for name in splits]
    refuse_unsafe(out, names, inputs)
    # Every split gets the same columns, so that the files can be read together.
    schema = of_records(scanner, inputs).schema
    with staged(out) as stage:
        counts = [
            _write(scanner, of_records(scanner, split.inputs, schema=schema), stage.add(name), out)
            for split, name in zip(splits.values(), names, strict=True)
        ]
    return Conversion(
        ok=any(counts),
        dry_run=False,
        source_format=RECORDS,
        target_format=PARQUET,
        plan=None,
        images_found=None,
        images=sum(counts),
        skipped=(),
        boxes=0,
        splits=tuple(
            ConvertedSplit(name=name, images=count, boxes=0)
            for name, count in zip(splits, counts, strict=True)
        ),
        classes=(),
        outputs=tuple(os.path.join(out, name) for name in names),
        label_map=None,
        unannotated=0,
        problem_count=0,
        problems=(),
        log=None,
        notes=() if any(counts) else ("The input contains no records.",),
        check=None,
    )


def _write(scanner: Scanner, table: Table, path: str, out: str) -> int:
    """Returns the number of rows."""
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    rows = 0
    try:
        with (
            scanner.task("Writing", None, "records") as tick,
            pyarrow.RecordBatchReader.from_stream(table) as reader,
            open(path, "xb") as file,
            ParquetWriter(file, reader.schema, write_page_checksum=True) as writer,
        ):
            for batches in _row_groups(reader):
                group = pyarrow.Table.from_batches(batches)
                writer.write_table(group)
                rows += group.num_rows
                if tick:
                    tick(rows)
    except pyarrow.ArrowException as error:
        raise OutputError(f"cannot write to {out}: {error}") from None
    _core.sync_file(path)
    return rows


def _row_groups(reader: Any) -> Iterator[list[Any]]:
    import pyarrow

    batches, size = [], 0
    try:
        for batch in reader:
            batches.append(batch)
            size += batch.nbytes
            if size >= ROW_GROUP_BYTES:
                yield batches
                batches, size = [], 0
    except (pyarrow.ArrowException, OSError) as error:
        # Only the text of an error can pass through an Arrow stream.
        raise InputError(str(error).removeprefix("External error: ")) from None
    if batches:
        yield batches
