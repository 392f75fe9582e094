"""Records as an Arrow table: chooses the columns, and puts the core's faults into words."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

from fastscan import _core
from fastscan._errors import DamageError, FastscanError, InputError, UsageError
from fastscan._files.find import Path
from fastscan._files.store import Input
from fastscan._results.table import Table
from fastscan._scan.box_names import box_class_names, split_labels
from fastscan._scan.damage import describe_damage, not_an_example
from fastscan._scan.key_patterns import expand_keys
from fastscan._scan.scanner import Scanner
from fastscan._scan.table_columns import (
    ORIGIN,
    Column,
    column_name,
    declared_columns,
    require_distinct,
)
from fastscan._words import decoded, printable, quoted, valid

Json = dict[str, Any]

_TEXT = "dictionary<string>"
_BOX_SCHEMA = {
    "file": _TEXT,
    "record": "int64",
    **dict.fromkeys(("xmin", "ymin", "xmax", "ymax"), "float32"),
    "class_id": "int64",
    "class_text": _TEXT,
    "image_width": "int32",
    "image_height": "int32",
    "mask_area": "int64",
    "object": "int32",
    "name": _TEXT,
    "split": _TEXT,
    "width": "float32",
    "height": "float32",
    "is_crowd": "bool",
    "offset": "int64",
}


def of_records(
    scanner: Scanner,
    inputs: list[Input],
    *,
    keys: str | Iterable[str] | None = None,
    schema: object = None,
    skip_damaged: bool = False,
) -> Table:
    reader, pipe = _reader(scanner, inputs, skip_damaged)
    if schema is not None:
        declared = declared_columns(schema)
        chosen = _chosen(keys, [column.key for column in declared])
        columns = [column for column in declared if column.key in chosen]
    elif pipe:
        raise UsageError(
            f"table reads its input once to find the columns and again for the rows, but {pipe} "
            "is a pipe. Pass schema=, or save it to a file"
        )
    else:
        survey = partial(reader.survey, partial(_explain, inputs, []))
        surveyed = scanner.watched("Finding the columns", inputs, survey)
        facts = {(decoded(key), is_list): json.loads(text) for key, is_list, text in surveyed}
        chosen = _chosen(keys, [key for key, _ in facts])
        columns = [
            Column(
                column_name(key, is_second=is_list and (key, False) in facts),
                key,
                _value_type(inputs, key, found, skip_damaged),
                "steps" if is_list else "list" if found["has_several_values"] else "scalar",
            )
            for (key, is_list), found in facts.items()
            if key in chosen
        ]
    if keys is not None:
        columns.sort(key=lambda column: chosen[column.key])
    require_distinct(columns)
    source = reader.source(
        json.dumps([column.for_core() for column in columns]),
        [valid(found.path) for found in inputs],
        pipe,
        partial(_explain, inputs, columns),
    )
    return Table(source, ORIGIN | {column.name: column.type for column in columns})


def of_boxes(
    scanner: Scanner,
    inputs: list[Input],
    *,
    label_map: Path | None = None,
    skip_damaged: bool = False,
) -> Table:
    reader, pipe = _reader(scanner, inputs, skip_damaged)
    paths = [valid(found.path) for found in inputs]
    splits = [label and valid(label) for label in split_labels(scanner, inputs)]
    names = {
        "classes": box_class_names(scanner, inputs, label_map),
        "files": list(zip(paths, splits, strict=True)),
    }
    _, settings = scanner.settings_for(inputs)
    source = reader.box_source(settings, json.dumps(names), pipe, partial(_explain, inputs, []))
    return Table(source, _BOX_SCHEMA)


def _reader(
    scanner: Scanner, inputs: list[Input], skip_damaged: bool
) -> tuple[_core.TableReader, str | None]:
    """The core's reader, and the first input that can be read only once."""
    reader = _core.TableReader(
        inputs, threads=scanner.threads, batch_bytes=scanner.split, skip_damaged=skip_damaged
    )
    pipe = next((printable(found.path) for found in inputs if found.is_pipe), None)
    return reader, pipe


def _chosen(patterns: str | Iterable[str] | None, known: list[str]) -> dict[str, int]:
    """The rank of each selected key."""
    selected = known if patterns is None else expand_keys(patterns, known)
    return {key: rank for rank, key in enumerate(selected)}


def _value_type(inputs: list[Input], key: str, facts: Json, skip_damaged: bool) -> str:
    *typed, malformed = facts["first"]
    if malformed and not skip_damaged:
        raise _rejected(inputs, malformed, f"the list under {quoted(key)}")
    kinds = zip(("bytes", "float32", "int64"), typed, strict=True)
    first = {kind: position for kind, position in kinds if position}
    if len(first) > 1:
        early, late, *_ = sorted(
            first, key=lambda kind: (first[kind]["file"], first[kind]["record"])
        )
        raise FastscanError(
            f"{_place(inputs, first[late])}: {quoted(key)} is {late} here, but {early} in record "
            f"{first[early]['record']} of {printable(inputs[first[early]['file']].path)}. A column "
            "can have only one type, so leave this key out with keys=, or read it with records()"
        )
    if "bytes" in first:
        return "binary" if facts["has_binary"] else "string"
    return next(iter(first), "null")


def _place(inputs: list[Input], position: Json) -> str:
    path = printable(inputs[position["file"]].path)
    return f"{path}: record {position['record']}, offset {position['offset']}"


def _rejected(inputs: list[Input], position: Json, what: str) -> DamageError:
    damage = not_an_example(position["record"], position["offset"], position["length"], what)
    return DamageError(inputs[position["file"]].path, damage)


def _explain(inputs: list[Input], columns: list[Column], fault_json: str) -> FastscanError:
    fault = json.loads(fault_json)
    cause, position = fault["cause"], fault["position"]
    path = inputs[position["file"]].path
    if cause == "damage":
        return DamageError(path, describe_damage(fault["damage"] | {"record": position["record"]}))
    if cause == "not-example":
        return _rejected(inputs, position, "the payload")
    if cause == "too-many-keys":
        return UsageError(
            f"{printable(path)}: the records have more than {fault['limit']:,} different keys. "
            "Name the columns that you need with schema="
        )
    if cause == "too-large":
        return InputError(f"{_place(inputs, position)}: the record is too large for an Arrow batch")
    column = columns[fault["column"]]
    if cause == "malformed-list":
        return _rejected(inputs, position, f"the list under {quoted(column.key)}")
    if cause == "wrong-type":
        problem = f"is {'float32' if fault['found'] == 'float' else fault['found']}"
    elif cause == "several-values":
        problem = f"has {fault['count']:,} values"
    elif cause == "not-utf8":
        problem = "has a value that is not UTF-8"
    else:
        problem = "is not a feature list" if column.shape == "steps" else "is a feature list"
    return FastscanError(
        f"{_place(inputs, position)}: {quoted(column.key)} {problem}, "
        f"but its type in the schema is {column.type}"
    )
