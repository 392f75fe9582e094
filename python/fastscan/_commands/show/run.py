"""The steps of one `show`, in order."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, cast

from fastscan._commands.show.options import ShowOptions
from fastscan._commands.show.payloads import ExampleProbe
from fastscan._commands.show.pictures import (
    draw_pair,
    draw_record,
    read_twin,
    stems_of,
    write_pictures,
)
from fastscan._commands.show.select import Selection, select
from fastscan._errors import FastscanError, UsageError
from fastscan._files.store import Input
from fastscan._formats.labels.discovery import label_map_for
from fastscan._formats.labels.names import Names
from fastscan._results.files import Damage
from fastscan._results.show import ShownDamage, ShownRecord
from fastscan._scan.damage import not_an_example
from fastscan._scan.describe import describe, describe_boxes
from fastscan._scan.messages import describe_payload
from fastscan._scan.records import OtherPayload, annotations_of
from fastscan._scan.scanner import Scanner
from fastscan._scan.selection import read_subset
from fastscan._words import counted, listed

if TYPE_CHECKING:
    pass

Item = ShownRecord | ShownDamage | str

# A picture can take hundreds of megabytes while it is drawn.
_MOST_PICTURES_AT_ONCE = 4
_STRAY = "this record is not an Example, although others in the dataset are"


def run(scanner: Scanner, options: ShowOptions) -> Iterator[Item]:
    """Each match as soon as it is ready, and at the end any remark on the search."""
    items = _items(scanner, options)
    if options.out is None:
        return cast("Iterator[Item]", items)
    return _finished(items, min(scanner.threads, _MOST_PICTURES_AT_ONCE))


def _finished(items: Iterator[Item | Callable[[], Item]], threads: int) -> Iterator[Item]:
    """Calls the functions among the items on several threads, and keeps the order."""
    from concurrent.futures import Future, ThreadPoolExecutor

    def finish(item: Item | Callable[[], Item]) -> Item:
        return item() if callable(item) else item

    pending: deque[Future[Item]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(finish, item))
                if len(pending) > threads:
                    yield pending.popleft().result()
        except FastscanError:
            # These files are written already, so they are reported before the error.
            yield from (future.result() for future in pending)
            raise
        yield from (future.result() for future in pending)


def _items(scanner: Scanner, options: ShowOptions) -> Iterator[Item | Callable[[], Item]]:
    """A record whose files are still to be written comes as a function that writes them."""
    if options.out == "" or ((options.raw or options.box_format) and options.out is None):
        raise UsageError("give the folder to write to, with --out DIR")
    hits = None
    if options.check:
        from fastscan._commands.show.hits import find_hits, within

        hits = find_hits(scanner, options.check)
        shared = {
            id(label_map): Names(scanner.finder, label_map)
            for label_map in hits.label_maps.values()
        }
        inputs, names = (
            hits.inputs,
            {path: shared[id(label_map)] for path, label_map in hits.label_maps.items()},
        )
    else:
        inputs, names = _inputs(scanner, options)
    selection = options.selection
    subset = read_subset(scanner, inputs, only=selection.only, without=selection.without)
    if hits and subset:
        hits = within(hits, subset)
    numbers = {found.path: number for number, found in enumerate(inputs)}
    stem_of = {} if options.out is None else stems_of(inputs)
    records = spans = 0
    probe = ExampleProbe(scanner, inputs)
    for found, item in select(
        scanner, inputs, selection, names, hits.places if hits else None, subset
    ):
        if isinstance(item, Damage):
            spans += 1
            yield ShownDamage(path=found.path, **vars(item))
            continue
        records += 1
        probe.note(item)
        is_stray = isinstance(item, OtherPayload) and probe.finds_examples(found)
        if is_stray and isinstance(item, OtherPayload) and item._is_rejected:
            rejected = not_an_example(item.record, item.offset, item.bytes)
            yield ShownDamage(path=found.path, **vars(rejected))
            continue
        own = names[found.path]
        by_role = own.by_role(found, item)
        # Without boxes, a label map names the values of a semantic mask.
        class_names = by_role.get("label") or own.of(found, item._layout)
        shown = describe(item, by_role, options.most_values)
        if isinstance(item, OtherPayload):
            payload = describe_payload(item._payload, options.most_fields, options.most_repeats)
            shown = shown._replace(
                payload=payload, _malformed=is_stray, _notes=(_STRAY,) if is_stray else ()
            )
        if hits:
            shown = shown._replace(hits=tuple(hits.places[found.path][item.record, item.offset]))
        faulty = {hit.object for hit in shown.hits if hit.object is not None}
        hidden: set[int] = set()
        if subset:
            count = annotations_of(item).count
            hidden = set(subset.removed_boxes(numbers[found.path], item.record, count))
        if hidden:
            shown = shown._replace(_notes=(*shown._notes, _note_on_hidden(hidden, count)))
        if options.boxes or faulty:
            stored = annotations_of(item)
            boxes = tuple(
                box for box in describe_boxes(stored, class_names) if box.object not in hidden
            )
            shown = shown._replace(
                boxes=boxes, _box_count=stored.count - len(hidden), _every_box=options.boxes
            )
        if options.out is None:
            yield shown
            continue
        twin = next((hit._twin for hit in shown.hits if hit._twin and not options.raw), None)
        if twin:
            pair = [(found, item), read_twin(scanner, inputs, twin)]
            picture = partial(draw_pair, pair, names, faulty, hidden, options)
        else:
            annotations = annotations_of(item, options.box_format)
            picture = partial(draw_record, annotations, class_names, faulty, hidden, options)
        start = os.path.join(options.out, f"{stem_of[found.path]}-{item.record:06}")
        yield partial(
            write_pictures, shown, item, picture, start, [*stem_of, options.label_map], options
        )
    # "No record matches" would be false comfort beside a finding that has no record to show.
    if records or spans or not (hits and hits.notes):
        yield from filter(None, [_closing_note(selection, records, spans, len(inputs))])
    yield from hits.notes if hits else ()


def _note_on_hidden(hidden: set[int], count: int) -> str:
    if len(hidden) == count:
        return "the selection keeps none of its boxes"
    kept = [str(number) for number in range(count) if number not in hidden]
    return f"the selection keeps {len(kept):,} of its {counted(count, 'box')}: {listed(kept)}"


def _inputs(scanner: Scanner, options: ShowOptions) -> tuple[list[Input], dict[str, Names]]:
    """With the class names for each path."""
    finder = scanner.finder
    inputs = finder.find(options.paths)
    label_map = label_map_for(finder, inputs, options.label_map)
    return inputs, dict.fromkeys((found.path for found in inputs), Names(finder, label_map))


def _closing_note(selection: Selection, records: int, spans: int, files: int) -> str | None:
    where = "the file" if files == 1 else f"the {counted(files, 'file')}"
    if not records and not str(selection):
        return f"There is no readable record in {where}."
    if not records and not (spans and (selection.offset is not None or selection.rules)):
        return f"No {'intact ' if spans else ''}record in {where} matches {selection}."
    if selection.offset is not None and not spans:
        return (
            f"Nothing is damaged at offset {selection.offset}. If TensorFlow says so, it read "
            "another file or expected another compression; `fastscan check` looks into both."
        )
    if records + spans >= selection.limit:
        return f"Stopped at {selection.limit:,}; a higher --limit shows any that follow."
    return None
