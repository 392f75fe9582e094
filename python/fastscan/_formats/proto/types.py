"""Describes the message types of a protobuf schema."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

from fastscan._results.frozen import Frozen


class Dated(NamedTuple):
    """What to say of a field that only some revisions of its message have."""

    refusal: str
    fix: str


class Schema(Frozen):
    """A message type.

    A field's type is a scalar type's name, another schema, or an enum's names by number, with ""
    for a number that has none.
    """

    name: str
    """What a finding calls it. If empty, it goes by the field that holds it."""
    fields: Mapping[str, str | tuple[str, ...] | Schema]
    repeated: Collection[str] = ()
    oneofs: Mapping[str, str] = MappingProxyType({})
    """The group of each field that is a member of a oneof."""
    dated: Mapping[str, Dated] = MappingProxyType({})
    type_name: str = ""
    """What the parser's errors call it."""


def message_schema(
    name: str,
    *,
    scalars: dict[str, str] | None = None,
    others: dict[str, tuple[str, ...] | Schema] | None = None,
    repeated: str = "",
) -> Schema:
    """`scalars` maps a type to its fields."""
    fields: dict[str, str | tuple[str, ...] | Schema] = {
        field: kind for kind, names in (scalars or {}).items() for field in names.split()
    }
    fields.update(others or {})
    return Schema(name=name, fields=fields, repeated=frozenset(repeated.split()))
