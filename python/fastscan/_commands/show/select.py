"""Finds the records that `show` was asked for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from fastscan._formats.labels.names import CLASS_ROLES, Names
from fastscan._results.files import Damage
from fastscan._results.frozen import Frozen
from fastscan._results.record import Record
from fastscan._scan.records import RecordReader
from fastscan._scan.search import search
from fastscan._words import encoded, quoted

if TYPE_CHECKING:
    from fastscan._commands.show.hits import Place
    from fastscan._files.store import Input
    from fastscan._formats.labels.model import LabelMap
    from fastscan._scan.scanner import Scanner
    from fastscan._scan.selection import Subset

    Match = tuple[Input, Record | Damage]


class Selection(Frozen):
    """A record must meet every condition that is set."""

    limit: int
    records: tuple[tuple[int, int], ...] = ()
    """Inclusive ranges. A record must be in one of them, and have one of the `classes`."""
    name: str | None = None
    classes: tuple[str, ...] = ()
    offset: int | None = None
    rules: tuple[str, ...] = ()
    only: str | None = None
    without: str | None = None

    @property
    def looks_inside(self) -> bool:
        return self.name is not None or bool(self.classes)

    @property
    def class_names(self) -> list[str]:
        """The values of `--class`, whole and split at commas, since a name may contain a comma."""
        parts = (part.strip() for text in self.classes for part in text.split(","))
        return list(dict.fromkeys([*filter(None, parts), *self.classes]))

    def has_number(self, number: int) -> bool:
        return not self.records or any(first <= number <= last for first, last in self.records)

    def __str__(self) -> str:
        spans = (str(first) if first == last else f"{first}-{last}" for first, last in self.records)
        conditions = {
            "--rule": ",".join(self.rules),
            "--record": ",".join(spans),
            "--name": None if self.name is None else quoted(self.name),
            "--class": ",".join(map(quoted, self.classes)),
            "--offset": None if self.offset is None else str(self.offset),
            "--only": self.only and quoted(self.only),
            "--without": self.without and quoted(self.without),
        }
        return " ".join(f"{flag} {value}" for flag, value in conditions.items() if value)


def select(
    scanner: Scanner,
    inputs: list[Input],
    selection: Selection,
    names: Mapping[str, Names],
    places: Mapping[str, Collection[Place]] | None = None,
    subset: Subset | None = None,
) -> Iterator[Match]:
    """Yield at most `limit` records and at most `limit` damaged spans, in file order.

    `names` and `places` are indexed by path. With `places`, only records at those places match.
    """

    def in_each_file() -> Iterator[Match]:
        for number, found in enumerate(inputs):
            own = None if places is None else places[found.path]
            if own is None and subset and selection.only:
                own = set(subset.places(number))
            if own is None or own:
                for item in _matches(scanner, found, selection, names[found.path], own):
                    yield found, item

    matches = in_each_file()
    anywhere = (
        places is None and not selection.only and not selection.records and selection.offset is None
    )
    if selection.name is not None and anywhere:
        matches = search(
            scanner,
            inputs,
            encoded(selection.name),
            lambda found: _reader(scanner, found, selection, names[found.path]),
        )
    if subset:
        numbers = {found.path: number for number, found in enumerate(inputs)}
        matches = (
            (found, item)
            for found, item in matches
            if subset.keeps_record(numbers[found.path], item.record)
        )
    if selection.offset is not None:
        matches = _damage_if_any(matches, selection.limit)
    records = spans = 0
    for found, item in matches:
        records += isinstance(item, Record)
        spans += isinstance(item, Damage)
        if isinstance(item, Record) or spans <= selection.limit:
            yield found, item
        # Damage must not end the search for a name or a class, which may come after it.
        if records + (0 if selection.looks_inside else spans) >= selection.limit:
            return


def _damage_if_any(matches: Iterator[Match], limit: int) -> Iterator[Match]:
    """Yield only the damaged matches if there are any, and otherwise the intact ones.

    TensorFlow's error gives an offset but no file, so intact shards would hide the damaged one.
    """
    intact: list[Match] = []
    damaged = False
    for found, item in matches:
        if isinstance(item, Damage):
            damaged = True
            yield found, item
        elif len(intact) < limit:
            intact.append((found, item))
    if not damaged:
        yield from intact


def _matches(
    scanner: Scanner,
    found: Input,
    selection: Selection,
    names: Names,
    places: Collection[Place] | None,
) -> Iterator[Record | Damage]:
    if places is not None and not selection.looks_inside and selection.offset is None:
        return _at(
            scanner, found, sorted(place for place in places if selection.has_number(place[0]))
        )
    return (
        item
        for item in _reader(scanner, found, selection, names)
        if selection.has_number(item.record)
        and (places is None or (item.record, item.offset) in places)
    )


def _reader(scanner: Scanner, found: Input, selection: Selection, names: Names) -> RecordReader:
    return RecordReader(
        scanner, found, numpy=False, payloads=True, **_filter(scanner, found, selection, names)
    )


def _at(scanner: Scanner, found: Input, places: list[Place]) -> Iterator[Record | Damage]:
    reader = RecordReader(scanner, found, whole=False, payloads=True)
    for number, offset in places:
        item = reader.at(offset, number)
        if item is not None and item.offset == offset:
            yield item
        else:
            # A compression error has no position to seek to, so the file is read up to it.
            yield from RecordReader(scanner, found, payloads=True, offset=offset)


def _filter(scanner: Scanner, found: Input, selection: Selection, names: Names) -> dict[str, Any]:
    """Return the core's `Filter`. Its single range of records covers all the selected ranges."""
    only: dict[str, Any] = {"offset": selection.offset}
    if spans := selection.records:
        only["records"] = min(first for first, _ in spans), max(last for _, last in spans)
    if selection.name is not None:
        only["name"] = encoded(selection.name)
    if selection.classes:
        wanted = selection.class_names
        mapped = [_mapped_class(name, names.label_map) for name in wanted]
        only["class_ids"] = {class_id for ids, _ in mapped for class_id in ids}
        only["class_texts"] = {text for _, texts in mapped for text in texts}
        only["class_ids_of"] = [
            (index, role, number)
            for index, layout in enumerate(scanner.layouts([found]))
            for role in CLASS_ROLES
            for number, name in names.of(found, layout, role).items()
            if name in wanted
        ]
    return only


def _mapped_class(wanted: str, label_map: LabelMap | None) -> tuple[set[int], set[bytes]]:
    """Return all the ids and texts of a class that was given by id or by name."""
    ids = {int(wanted)} if re.fullmatch(r"-?[0-9]{1,18}", wanted) else set()
    items = [
        item
        for item in (label_map.items if label_map else ())
        if item.id in ids or wanted in (item.name, item.display_name)
    ]
    texts = {text for item in items for text in (item.name, item.display_name) if text}
    return ids | {item.id for item in items}, set(map(encoded, {wanted, *texts}))
