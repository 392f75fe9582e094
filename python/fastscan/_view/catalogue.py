"""The viewer's index of all records and boxes, which answers the page's queries."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from fastscan import _core
from fastscan._errors import DamageError, InputError, UsageError
from fastscan._files.find import Path
from fastscan._files.split_inputs import lone_label, splits_of
from fastscan._files.store import Input
from fastscan._render.features import VALUES_IN_A_LINE, feature_rows
from fastscan._render.messages import MOST_FIELDS, MOST_REPEATS, payload_lines
from fastscan._render.pictures.legend import Class, colours_of
from fastscan._results.files import Damage
from fastscan._results.record import Record
from fastscan._scan.box_names import box_class_names
from fastscan._scan.damage import describe_files, not_an_example
from fastscan._scan.dataset import layouts_by_folder, require_plain_files
from fastscan._scan.describe import describe
from fastscan._scan.messages import describe_payload
from fastscan._scan.record_at import version_of
from fastscan._scan.records import OtherPayload, convert_any, new_fetcher
from fastscan._scan.scanner import Scanner
from fastscan._scan.selection import read_subset, write_selection
from fastscan._scan.stored_images import MOST_IMAGES, images_of
from fastscan._scan.tally import Hits
from fastscan._view.query import LARGEST_INDEX, Query, Request, read_query
from fastscan._words import printable, valid

Example = tuple[str, int, int | None]
"""A path, a record, and perhaps one of its objects."""

# A tile has room for no more, and a record can have thousands of keys.
_FEATURES_ON_A_TILE = 24


class Catalogue:
    """Safe to use from several threads. A bad query or index raises `UsageError`."""

    def __init__(
        self,
        scanner: Scanner,
        inputs: list[Input],
        *,
        label_map: Path | None = None,
        only: Path | None = None,
        without: Path | None = None,
    ) -> None:
        require_plain_files(scanner, inputs)
        self._inputs = inputs
        self._file_numbers = {found.path: number for number, found in enumerate(inputs)}
        self._versions = [version_of(found.path) for found in inputs]
        class_names = json.dumps(box_class_names(scanner, inputs, label_map))
        splits = splits_of(scanner.finder, inputs)
        self._splits = [split.label for split in splits] if splits[1:] else [lone_label(inputs)]
        split_of_path = {
            found.path: position for position, split in enumerate(splits) for found in split.inputs
        }
        split_of_file = [split_of_path[found.path] for found in inputs]
        subset = read_subset(scanner, inputs, only=only, without=without)
        summary = scanner.scan(inputs, catalogue=True)
        self._rows = _core.Catalogue(summary.outcome, class_names, split_of_file, subset)
        self._totals = json.loads(self._rows.totals())
        self._classes = _describe_classes(
            [(number, name) for number, name in self._totals["classes"]]
        )
        self._damage = {
            (number, span.record): span
            for number, file in enumerate(describe_files(summary))
            for span in file.damage
        }
        layouts, choice_of_file = layouts_by_folder(scanner, inputs, raw=False)
        fetchers = [new_fetcher(choice, None) for choice in layouts]
        self._fetchers = [fetchers[choice] for choice in choice_of_file]

    def summary(self) -> dict[str, Any]:
        return {
            "records": self._totals["records"],
            "boxes": self._totals["boxes"],
            "has_boxes": self._totals["boxes"] > 0,
            "has_masks": self._totals["has_masks"],
            "splits": [valid(label) for label in self._splits],
            "classes": self._classes,
        }

    def items(self, query: Query) -> dict[str, Any]:
        page: dict[str, Any] = json.loads(self._rows.page(*self._request(query)))
        if not page["groups"]:
            page["items"] = [self._complete(row, in_full=False) for row in page["items"]]
        return page

    def counts(self, query: Query) -> dict[str, Any]:
        return dict(json.loads(self._rows.counts(self._request(query).filter)))

    def item(self, index: int) -> dict[str, Any]:
        """Return an image item with its `features` and the number of its `images`."""
        return self._complete(self._row(index), in_full=True)

    def record(self, index: int) -> Record:
        """Raises `DamageError` for a damaged record."""
        return self._read(self._row(index))

    def class_of_objects(self, index: int) -> dict[int, int]:
        """Map the number of each shown object to the position of its class in `summary`."""
        return {number: position for *_, position, _, number in self._row(index)["boxes"]}

    def corners_of_objects(self, index: int) -> dict[int, list[float | None]]:
        """Map the number of each shown object to its box, in normalised coordinates."""
        return {box[-1]: box[:4] for box in self._row(index)["boxes"]}

    def set_hits(self, rules: Mapping[str, tuple[Iterable[Example], Iterable[Hits]]]) -> None:
        """Store each rule's examples, and its packed hits if the examples are incomplete."""
        files = self._file_numbers
        self._rows.set_hits(
            {
                rule: (
                    [(files[path], record, box) for path, record, box in examples if path in files],
                    [(own.packed, [files.get(found.path) for found in own.inputs]) for own in hits],
                )
                for rule, (examples, hits) in rules.items()
            }
        )

    def rules_of(self, index: int) -> list[str]:
        """The rules that found something in a record."""
        return self._rows.rules_of(_checked(index))

    def selection(self, query: Query, all: bool, items: Sequence[Sequence[int]]) -> str:
        """Return the CSV of `items` or, with `all`, of all other items that match the filter."""
        if any(len(item) not in (1, 2) for item in items):
            raise UsageError("an item must be an index, or an index and an object")
        chosen = [(_checked(index), _checked(rest[0]) if rest else None) for index, *rest in items]
        rows = self._rows.select(self._request(query).filter, all, chosen)
        return write_selection((self._inputs[file].path, *rest) for file, *rest in rows)

    def _request(self, query: Query) -> Request:
        return read_query(query, splits=len(self._splits), classes=len(self._classes))

    def _row(self, index: int) -> dict[str, Any]:
        """The core's `Image`."""
        return dict(json.loads(self._rows.image(_checked(index))))

    def _read(self, row: dict[str, Any]) -> Record:
        file, number, offset = row["file"], row["record"], row["offset"]
        path, version = self._inputs[file].path, self._versions[file]
        if row["kind"] == "damaged":
            raise DamageError(path, self._damage.get((file, number)) or _unlisted_damage(number))
        fields = version and self._fetchers[file].at(path, version[0], offset, number)
        if not fields or version_of(path) != version:
            raise InputError(
                f"{printable(path)} has changed since the viewer started. Restart the viewer."
            )
        record = convert_any(fields)
        if isinstance(record, Damage):
            raise DamageError(path, record)
        # If the dataset has no Examples at all, such a payload is a valid message of another type.
        if row["kind"] == "rejected" and self._totals["has_examples"]:
            raise DamageError(path, not_an_example(number, offset, record.bytes))
        return record

    def _complete(self, row: dict[str, Any], *, in_full: bool) -> dict[str, Any]:
        """Turn a row into an image item. The record is read only if the row is not enough."""
        item = {name: value for name, value in row.items() if name not in ("kind", "offset")}
        item |= {"file": valid(self._inputs[row["file"]].path), "damage": None, "features": []}
        images = int(row["has_image"])
        if in_full or not images:
            try:
                record = self._read(row)
            except DamageError as error:
                item["damage"] = error.damage.message
            else:
                images = sum(1 for _ in islice(images_of(record), MOST_IMAGES if in_full else 1))
                item["has_image"] = images > 0
                if in_full or not images:
                    item["features"] = _features(record)[: None if in_full else _FEATURES_ON_A_TILE]
        return {**item, "images": images} if in_full else item


def _checked(number: int) -> int:
    if not 0 <= number <= LARGEST_INDEX:
        raise UsageError(f"there is no record or box with the number {number}")
    return number


def _describe_classes(classes: list[Class]) -> list[dict[str, str]]:
    """Return each class's name and colour. A name that is not unique gets its id added."""
    colours, uses = colours_of(classes), Counter(name for _, name in classes)

    def label(number: int | None, name: str) -> str:
        if not name:
            return "no class" if number is None else f"id {number}"
        return name if uses[name] == 1 or number is None else f"{name} (id {number})"

    return [
        {"name": label(*entry), "colour": f"#{bytes(colours[entry]).hex()}"} for entry in classes
    ]


def _features(record: Record) -> list[list[str]]:
    if isinstance(record, OtherPayload):
        payload = describe_payload(record._payload, MOST_FIELDS, MOST_REPEATS)
        lines = (f"{line}  # {note}" if note else line for line, note in payload_lines(payload))
        return [["payload", "\n".join(lines)]]
    rows = feature_rows(describe(record, {}, VALUES_IN_A_LINE))
    return [[key, f"{kind} {values}".rstrip()] for key, kind, values in rows]


def _unlisted_damage(record: int) -> Damage:
    """Return generic damage, because a scan describes only a file's first damaged spans."""
    return Damage(
        kind="corrupt-payload",
        record=record,
        offset=0,
        bytes=0,
        message="this record is damaged, like many earlier records in this file",
        tensorflow_error=None,
    )
