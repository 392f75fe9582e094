"""The messages of a pipeline.config. Importing this loads their table, so import it late.

tests/trainers/field_table.py writes the table from the Object Detection API's descriptors.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastscan._check.trainers.od_api.revisions import ADDED, dated_fields
from fastscan._formats.proto.merge import Block, Entry
from fastscan._formats.proto.types import Schema

_PACKAGE = "object_detection.protos."
_NO_FIELD = re.compile(r"""protos\.([\w.]{1,200})["'\s]+has\s+no\s+field\s+named["'\s]+(\w+)""")
_NO_VALUE = re.compile(r"""has\s+no\s+value\s+named["'\s]+(\w+)""")
_TABLE: dict[str, Any] = json.loads(Path(__file__).with_name("protos.json").read_bytes())


def _schemas() -> dict[str, Schema]:
    """By message name. The table lists each message after those that it holds."""
    schemas: dict[str, Schema] = {}
    for name, message in _TABLE.items():
        schemas[name] = Schema(
            name="",
            fields={
                field: schemas.get(kind, kind) if isinstance(kind, str) else tuple(kind)
                for field, kind in (message["fields"] | ADDED.get(name, {})).items()
            },
            repeated=message.get("repeated", ()),
            oneofs=message.get("oneofs", {}),
            dated=dated_fields(name),
            type_name=_PACKAGE + name,
        )
    return schemas


SCHEMAS = _schemas()
PIPELINE = SCHEMAS["TrainEvalPipelineConfig"]._replace(name="a pipeline config")


def refused_though_valid(error: str, pipeline: Block) -> str | None:
    """Return the field or enum value that a parser error rejects, if both versions accept it."""
    fields = {(_PACKAGE + message, name) for message, name in _NO_FIELD.findall(error)}
    values = set(_NO_VALUE.findall(error))
    for schema, entry in _entries(pipeline, PIPELINE):
        if (schema.type_name, entry.name) in fields:
            return entry.name
        if isinstance(schema.fields[entry.name], tuple) and entry.value in values:
            return str(entry.value)
    return None


def _entries(block: Block, schema: Schema) -> Iterator[tuple[Schema, Entry]]:
    for entry in block.entries:
        if entry.name not in schema.dated:
            yield schema, entry
        if isinstance(kind := schema.fields[entry.name], Schema):
            yield from _entries(entry.value, kind)
