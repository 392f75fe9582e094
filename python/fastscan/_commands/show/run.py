"""The steps of one `show`, in order."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

from fastscan._commands.show.options import ShowOptions
from fastscan._commands.show.payloads import ExampleProbe
from fastscan._commands.show.pictures import (
    draw_pair,
    draw_record,
    read_similar_record,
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

Item = ShownRecord | ShownDamage | str

# A picture can take hundreds of megabytes while it is drawn.
_MOST_PICTURES_AT_ONCE = 4
_STRAY = "this record is not an Example, although others in the dataset are"


def run(scanner: Scanner, options: ShowOptions) -> Iterator[Item]:
    """Yield each match as soon as it is ready, and then any notes about the search."""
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
    """Yield the items. A record with files to write is yielded as a function that writes them."""
    if options.out == "" or ((options.raw or options.box_format) and options.out is None):
        raise UsageError(
            "no output folder was given. Add --out DIR to say where to write the images"
        )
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
    highest = -1
    probe = ExampleProbe(scanner, inputs)
    for found, item in select(
        scanner, inputs, selection, names, hits.places if hits else None, subset
    ):
        highest = max(highest, item.record)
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
        similar = next((hit._twin for hit in shown.hits if hit._twin and not options.raw), None)
        if similar:
            pair = [(found, item), read_similar_record(scanner, inputs, similar)]
            picture = partial(draw_pair, pair, names, faulty, hidden, options)
        else:
            annotations = annotations_of(item, options.box_format)
            picture = partial(draw_record, annotations, class_names, faulty, hidden, options)
        start = os.path.join(options.out, f"{stem_of[found.path]}-{item.record:06}")
        yield partial(
            write_pictures, shown, item, picture, start, [*stem_of, options.label_map], options
        )
    # "No record matches" would be misleading next to a finding that has no record to show.
    if records or spans or not (hits and hits.notes):
        yield from filter(None, [_closing_note(selection, records, spans, len(inputs))])
    if records + spans < selection.limit and (selection.records or not records):
        from fastscan._commands.show.suggestions import describe_what_exists

        label_map = names[inputs[0].path].label_map if inputs else None
        yield from describe_what_exists(scanner, inputs, selection, label_map, highest)
    yield from hits.notes if hits else ()


def _note_on_hidden(hidden: set[int], count: int) -> str:
    if len(hidden) == count:
        return "the selection keeps none of this record's boxes"
    kept = [str(number) for number in range(count) if number not in hidden]
    return (
        f"the selection keeps {len(kept):,} of this record's {counted(count, 'box')}: "
        f"{'box' if len(kept) == 1 else 'boxes'} {listed(kept)}"
    )


def _inputs(scanner: Scanner, options: ShowOptions) -> tuple[list[Input], dict[str, Names]]:
    """Return the input files, and the class names for each path."""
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
            f"Nothing is damaged at offset {selection.offset}. If TensorFlow reports a corrupted "
            "record there, it read a different file or expected a different compression. "
            "Run `fastscan check` to test for both."
        )
    if records + spans >= selection.limit:
        return f"Stopped at the limit of {selection.limit:,}. Use a higher --limit to see more."
    return None
