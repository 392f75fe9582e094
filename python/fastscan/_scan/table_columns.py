"""The names and types of a table's columns, and the `schema=` argument that states them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from fastscan._errors import UsageError
from fastscan._words import decoded, encoded, quoted, valid

ORIGIN = {"file": "string", "record": "int64"}
"""The columns that say where a row comes from."""

_SHAPES = {"scalar": "{}", "list": "list<{}>", "steps": "list<list<{}>>"}
_VALUE_TYPES = ("int64", "float32", "string", "binary", "null")
_TYPES = {
    form.format(kind): (kind, shape) for shape, form in _SHAPES.items() for kind in _VALUE_TYPES
}
_FEATURE_PREFIX = "feature/"
_LIST_PREFIX = "feature_list/"
# Names that have the prefix already get another, so that a name leads back to one key.
_RESERVED = re.compile(f"(?:{_FEATURE_PREFIX})*(?:{'|'.join(ORIGIN)})")
_ESCAPED_BYTE = re.compile(rb"\\x(00|[89a-f][0-9a-f])")


class Column(NamedTuple):
    name: str
    key: str
    value_type: str
    shape: str

    @property
    def type(self) -> str:
        return _SHAPES[self.shape].format(self.value_type)

    def for_core(self) -> dict[str, str]:
        return {**self._asdict(), "key": encoded(self.key).hex()}


def column_name(key: str, *, is_second: bool) -> str:
    """`is_second` is true for a feature list that has the same key as a feature."""
    # Arrow's names are UTF-8, and end at a NUL.
    name = valid(key).replace("\0", "\\x00")
    if _RESERVED.fullmatch(name):
        name = _FEATURE_PREFIX + name
    return _LIST_PREFIX + name if is_second else name


def _key_of(name: str) -> str:
    if _RESERVED.fullmatch(name):
        return name.removeprefix(_FEATURE_PREFIX)
    return decoded(_ESCAPED_BYTE.sub(lambda match: bytes([int(match[1], 16)]), encoded(name)))


def require_distinct(columns: list[Column]) -> None:
    names = Counter(column.name for column in columns)
    keys = Counter((column.key, column.shape == "steps") for column in columns)
    for column in columns:
        if names[column.name] > 1 or keys[column.key, column.shape == "steps"] > 1:
            raise UsageError(
                f"the column {quoted(column.name)} has the same name or key as another column. "
                "Leave one out with keys= or schema="
            )


def declared_columns(schema: Any) -> list[Column]:
    """The columns of features in a mapping from names to types, or in a `pyarrow.Schema`."""
    if not isinstance(schema, Mapping):
        schema = dict(zip(schema.names, schema.types, strict=True))
    columns = []
    for name, given in schema.items():
        value_type, shape = _parse_type(name, str(given))
        if name in ORIGIN:
            if (value_type, shape) != (ORIGIN[name], "scalar"):
                raise UsageError(
                    f"the column {quoted(name)} says where a row comes from, and has the type "
                    f"{ORIGIN[name]}. For a feature with that name, use "
                    f"{quoted(_FEATURE_PREFIX + name)}"
                )
            continue
        plain = name.removeprefix(_LIST_PREFIX)
        key = _key_of(plain if shape == "steps" and plain in schema else name)
        columns.append(Column(valid(name).replace("\0", "\\x00"), key, value_type, shape))
    return columns


def _parse_type(name: str, text: str) -> tuple[str, str]:
    # pyarrow writes `list<item: float>` for `list<float32>`.
    plain = re.sub(r"\bfloat\b", "float32", re.sub(r"<\w+: ", "<", text))
    if plain not in _TYPES:
        raise UsageError(
            f"schema gives {quoted(name)} the type {quoted(text)}. A column can be int64, float32, "
            "string or binary, a list such as list<int64>, or a feature list such as "
            "list<list<int64>>"
        )
    return _TYPES[plain]
