"""What `fastscan.table` returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from fastscan._words import counted


class ArrowSource(Protocol):
    """The core's source of Arrow capsules."""

    def schema_capsule(self) -> object: ...
    def stream_capsule(self) -> object: ...


class Table:
    """Rows that any library with the Arrow PyCapsule interface can read.

    Pass it to `pyarrow.table` or `polars.DataFrame`, or name it in a DuckDB query. It stores no
    rows: the files are scanned again each time that you read the table.
    """

    def __init__(self, source: ArrowSource, schema: Mapping[str, str]) -> None:
        self._source = source
        self._schema = dict(schema)

    @property
    def schema(self) -> dict[str, str]:
        """The type of each column, in order, such as `{"fare": "float32"}`."""
        return dict(self._schema)

    def __arrow_c_schema__(self) -> object:
        return self._source.schema_capsule()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # The interface allows a producer to ignore the request, and the consumer then casts.
        return self._source.stream_capsule()

    def __repr__(self) -> str:
        columns = "".join(f"\n  {name}: {kind}" for name, kind in self._schema.items())
        return f"fastscan.Table with {counted(len(self._schema), 'column')}{columns}"
