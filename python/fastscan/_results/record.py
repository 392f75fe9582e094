"""One record, as `records` and `record_at` return it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from fastscan._results.files import Location
from fastscan._results.frozen import Displayable
from fastscan._words import listed, printable, quoted

if TYPE_CHECKING:
    from fastscan._results.layout import Layout


class AbsentKeyError(KeyError):
    """Its message is made only when it is shown, because `Record.get` catches this error."""

    def __init__(self, key: str, record: Record | None = None) -> None:
        super().__init__(key)
        self._record = record

    def __str__(self) -> str:
        from fastscan._nearest import nearest_key

        if (record := self._record) is None:
            return super().__str__()
        key = str(self.args[0])
        problem = f"record {record.record} of {printable(record.path)} has no key {quoted(key)}"
        if key in record.feature_lists:
            return f"{problem}; it is a feature list, so use record.feature_lists[{key!r}]"
        if nearest := nearest_key(key, record.features):
            return f"{problem}; did you mean {quoted(nearest)}?"
        keys = listed(map(quoted, sorted(record.features)), 8) or "none"
        return f"{problem}; the keys that were read are: {keys}"


class Record(Location, Mapping[str, Any], Displayable):
    """One record, which you can use as a read-only mapping of its `features`.

    Floats and integers are NumPy arrays, and byte strings are in lists. A key that has no list of
    values maps to `[]`.
    """

    bytes: int
    """The size of the record's data, in bytes."""
    features: dict[str, Any]
    """The values of each key."""
    feature_lists: dict[str, list[Any]]
    """For each feature list of a `SequenceExample`, the values of every step."""
    _layout: Layout | None

    if not TYPE_CHECKING:

        def __new__(cls, *items, **_fields):
            # Grain rebuilds any mapping as `type(mapping)(items)`. Items alone have no location.
            return dict(*items) if items else super().__new__(cls)

    @property
    def location(self) -> Location:
        """The record's path, number, offset and name, which `record_at` accepts."""
        return Location(path=self.path, record=self.record, offset=self.offset, name=self.name)

    def __getitem__(self, key: str) -> Any:
        try:
            return self.features[key]
        except KeyError:
            raise AbsentKeyError(key, self) from None

    def __contains__(self, key: object) -> bool:
        return key in self.features

    def __iter__(self) -> Iterator[str]:
        return iter(self.features)

    def __len__(self) -> int:
        return len(self.features)

    def __bool__(self) -> bool:
        """Return True even without features, so that `if next(records, None)` works."""
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and repr(self.to_dict()) == repr(other.to_dict())

    def __hash__(self) -> int:
        return hash(self.location)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        keys = len(self.features) + len(self.feature_lists)
        return f"<Record {self.record} of {self.path!r}{name}: {keys} keys>"
