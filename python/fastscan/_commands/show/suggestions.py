"""Says which records, names or classes exist, when `show` was asked for one that does not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fastscan._commands.show.select import Selection
from fastscan._nearest import nearest_name
from fastscan._scan.record_counts import describe_record_counts
from fastscan._scan.records import sample_records
from fastscan._words import listed, quoted

if TYPE_CHECKING:
    from fastscan._files.store import Input
    from fastscan._formats.labels.model import LabelMap
    from fastscan._scan.scanner import Scanner

_NAMES_LISTED = 3
_CLASSES_LISTED = 10


def describe_what_exists(
    scanner: Scanner,
    inputs: list[Input],
    selection: Selection,
    label_map: LabelMap | None,
    highest: int,
) -> Iterator[str]:
    """Yield notes on what exists. `highest` is the highest record number that was found, or -1.

    With several conditions there are no notes, because each of them may match some record.
    """
    others = selection._replace(records=(), name=None, classes=())
    conditions = [selection.records, selection.name is not None, selection.classes]
    if str(others) or sum(map(bool, conditions)) != 1:
        return
    if absent := tuple(span for span in selection.records if span[0] > highest):
        if highest >= 0:
            yield f"No record matches {selection._replace(records=absent)}."
        yield describe_record_counts(scanner, inputs)
    elif selection.records or any(found.is_pipe for found in inputs):
        return
    elif selection.name is not None:
        yield from _describe_names(scanner, inputs, selection.name)
    else:
        yield from _describe_classes(scanner, inputs, selection.class_names, label_map)


def _describe_names(scanner: Scanner, inputs: list[Input], wanted: str) -> Iterator[str]:
    sample = [record.name for record in sample_records(scanner, inputs)]
    if names := list(dict.fromkeys(filter(None, sample))):
        first = listed(map(quoted, names[:_NAMES_LISTED]))
        yield f"The {'first names are' if names[1:] else 'first name is'} {first}."
        yield from _suggest([wanted], names)
    elif sample:
        yield "The first records have no file name and no source id. Use --record N instead."


def _describe_classes(
    scanner: Scanner, inputs: list[Input], wanted: list[str], label_map: LabelMap | None
) -> Iterator[str]:
    from fastscan._scan.stats import build_stats

    summary = scanner.scan(inputs, statistics=True, fast=True)
    stats = build_stats(scanner, summary, label_map, fast=True)
    rows = (*stats.classes, *stats.image_classes)
    labels = dict.fromkeys(filter(None, (_label(row.text or row.name, row.id) for row in rows)))
    if not labels:
        yield "No box or image in these records has a class."
        return
    start = "The classes are" if len(labels) > 1 else "The only class is"
    yield f"{start} {listed(labels, _CLASSES_LISTED)}."
    yield from _suggest(wanted, [name for row in rows for name in (row.text, row.name) if name])


def _label(name: str | None, class_id: int | None) -> str | None:
    if class_id is None:
        return name and quoted(name)
    return f"{quoted(name)} (id {class_id})" if name else f"id {class_id}"


def _suggest(wanted: Iterable[str], names: list[str]) -> Iterator[str]:
    if nearest := next(filter(None, (nearest_name(text, names) for text in wanted)), None):
        yield f"Did you mean {quoted(nearest)}?"
