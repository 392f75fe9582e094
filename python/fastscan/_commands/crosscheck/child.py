"""Reads files with TensorFlow. This runs as a script, and imports nothing from fastscan.

It takes a request on standard input, and writes pickles to standard output: one for the start,
one for each batch of records, and one for the end of each file.
"""

from __future__ import annotations

import gc
import json
import os
import pickle
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

BATCH_RECORDS = 4096
BATCH_BYTES = 16 << 20
# TensorFlow's tables have a cell for each record and each key that is asked for.
MOST_CELLS = 1 << 20
# Each holds a decoded mask.
MOST_DECODERS = 8
KINDS = {"bytes_list": "string", "float_list": "float32", "int64_list": "int64"}
PNG = b"\x89PNG"

Key = tuple[str, bool]
"""A name, and whether it is a feature list's."""
Types = dict[Key, str]


class Column(NamedTuple):
    counts: Any
    """How many values each record has."""
    values: Any

    def first(self, most: Any) -> Any:
        """The leading values of each record."""
        starts = np.cumsum(self.counts) - self.counts
        return self.values[np.arange(len(self.values)) < np.repeat(starts + most, self.counts)]

    def by_record(self, wanted: Any) -> Iterator[tuple[int, Any]]:
        ends = np.cumsum(self.counts)
        for at in np.flatnonzero(wanted & (self.counts > 0)).tolist():
            yield at, self.values[ends[at] - self.counts[at] : ends[at]]


Columns = dict[tuple[str, bool, str], Column]
"""By key and by what they hold: a type, "steps" or "malformed"."""


def packed(column: Column, rows: Any, holds: str) -> tuple[bytes, ...]:
    """The rows that have values, how many each has, the lengths of strings, and the values."""
    counts, values = column
    kept = (counts > 0) | (holds == "malformed")
    sizes = np.fromiter(map(len, values) if holds == "bytes" else (), np.int64)
    if holds == "float32":
        # NaNs need not keep their bits on the way.
        values = np.where(np.isnan(values), np.float32("nan"), values)
    data = b"".join(values) if holds == "bytes" else values.tobytes()
    return rows[kept].tobytes(), counts[kept].tobytes(), sizes.tobytes(), data


class TensorFlowReader:
    def __init__(self, tf: Any, request: dict[str, Any]) -> None:
        self.tf = tf
        self.request = request
        # An error that quotes a payload may not be UTF-8, and then fails to be raised as itself.
        self.failures = (tf.errors.OpError, UnicodeDecodeError)
        # TensorFlow decodes one mask at a time, but releases the GIL while it does.
        self.mask_decoders = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_DECODERS))

    def attempt(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except self.failures:
            return None

    def declared(self, payloads: Any) -> Types:
        """The keys to ask for and their types, as protobuf's own parser finds them."""
        from google.protobuf.message import DecodeError

        message, tried = self.tf.train.SequenceExample(), []
        for payload in payloads:
            try:
                message.MergeFromString(payload)
            except DecodeError:
                # The two parsers differ here, so every key that fastscan saw anywhere is tried.
                tried = self.request["keys"]
                if len(payloads) == 1:
                    message.Clear()
        types = {(key, False): "string" for key in tried}
        for key, feature in message.context.feature.items():
            types[key, False] = KINDS.get(feature.WhichOneof("kind"), "string")
        for key, steps in message.feature_lists.feature_list.items():
            kinds = filter(None, (step.WhichOneof("kind") for step in steps.feature))
            types[key, True] = KINDS[next(kinds, "bytes_list")]
        return {key: name for key, name in types.items() if key[0]}

    def parse(self, payloads: Any, types: Types) -> Columns:
        tf = self.tf
        features, lists = (
            {
                key: tf.io.RaggedFeature(tf.as_dtype(name), row_splits_dtype=tf.int64)
                for (key, is_list), name in types.items()
                if is_list == wanted
            }
            for wanted in (False, True)
        )
        serialized = tf.constant(payloads, tf.string)
        parsed = tf.io.parse_example(serialized, features or {"\0": tf.io.RaggedFeature(tf.string)})
        steps = tf.io.parse_sequence_example(serialized, None, lists)[1] if lists else {}
        columns: Columns = {}
        for (key, is_list), name in types.items():
            ragged = steps[key] if is_list else parsed[key]
            splits = ragged.row_splits.numpy()
            if is_list:
                inner = ragged.values.row_splits.numpy()
                columns[key, True, "steps"] = Column(np.diff(splits), np.diff(inner))
                splits = inner[splits]
            holds = "bytes" if name == "string" else name
            columns[key, is_list, holds] = Column(np.diff(splits), ragged.flat_values.numpy())
        return {name: column for name, column in columns.items() if len(column.values)}

    def parse_by_key(self, payloads: Any, types: Types) -> Columns | None:
        """Parse one record key by key. Return None if it is not an Example."""
        if self.attempt(self.parse, payloads, {}) is None:
            return None
        columns: Columns = {}
        for key in types:
            attempts = (self.attempt(self.parse, payloads, {key: kind}) for kind in KINDS.values())
            malformed = {(*key, "malformed"): Column(np.zeros(1, np.int64), np.empty(0))}
            columns |= next((parsed for parsed in attempts if parsed is not None), malformed)
        return columns

    def parts(
        self, batch: Any, rows: Any, *, alike: bool = False
    ) -> Iterator[tuple[Any, Columns | None]]:
        """Parse the rows together. If that fails, group them by their types, and then by halves."""
        payloads = batch[rows]
        types = self.declared(payloads)
        wide = len(rows) > 1 and len(rows) * len(types) > MOST_CELLS
        if not wide and (columns := self.attempt(self.parse, payloads, types)) is not None:
            yield rows, columns
        elif len(rows) == 1:
            yield rows, self.parse_by_key(payloads, types)
        elif wide or alike:
            for half in np.array_split(rows, 2):
                yield from self.parts(batch, half, alike=alike)
        else:
            groups = defaultdict(list)
            for row in rows:
                groups[frozenset(self.declared([batch[row]]).items())].append(row)
            for group in groups.values():
                yield from self.parts(batch, np.array(group), alike=True)

    def mask_area(self, png: bytes) -> int | None:
        pixels = self.attempt(self.tf.io.decode_png, png, channels=1)
        return None if pixels is None else int(np.count_nonzero(pixels.numpy()))

    def float_masks_area(self, values: Any, sides: list[int], images: Any) -> int:
        if len(sides) < 2 or min(sides) < 1:
            decoded = (self.attempt(self.tf.io.decode_image, data) for data in images)
            sides = next((list(image.shape[-3:-1]) for image in decoded if image is not None), [])
        return int((values > 0).sum()) if sides and len(values) % (sides[0] * sides[1]) == 0 else 0

    def by_layout(self, columns: Columns, records: int) -> Iterator[tuple[dict[str, str], Any]]:
        """The keys of each layout in use, and which records have it."""
        layouts = [(dict(layout["keys"]), layout["markers"]) for layout in self.request["layouts"]]
        present = {
            key: column.counts > 0 for (key, is_list, _), column in columns.items() if not is_list
        }
        free = np.ones(records, bool)
        for keys, signs in layouts + [(keys, keys.values()) for keys, _ in layouts]:
            if found := [present[key] for key in signs if key in present]:
                chosen = free & np.any(found, axis=0)
                free &= ~chosen
                if chosen.any():
                    yield keys, chosen

    def add_detections(
        self, found: dict[str, Any], rows: Any, columns: Columns, keys: dict[str, str], chosen: Any
    ) -> None:
        """The number of boxes, their classes and the masks' areas, of the chosen records."""
        absent = Column(np.zeros(len(rows), np.int64), np.empty(0))

        def of_role(role: str, *kinds: str) -> Column:
            names = (
                (keys.get(role, ""), False, kind) for kind in kinds or ("float32", "int64", "bytes")
            )
            return next((columns[name] for name in names if name in columns), absent)

        corners = np.max(
            [of_role(role).counts for role in ("xmin", "ymin", "xmax", "ymax")], axis=0
        )
        whole = -(-of_role("bbox").counts // 4)
        boxes = np.where(whole > 0, whole, corners) * chosen
        labels = of_role("label", "int64")
        floats = of_role("float_label", "float32").first(boxes * (labels.counts == 0))
        found["boxes"].update(boxes.tolist())
        found["ids"].update(labels.first(boxes).tolist())
        found["ids"].update(map(int, floats[np.isfinite(floats) & (floats == np.floor(floats))]))
        found["texts"].update(of_role("text", "bytes").first(boxes).tolist())
        for at, masks in of_role("mask", "bytes").by_record(chosen):
            if pngs := [mask for mask in masks if mask.startswith(PNG)]:
                areas = self.mask_decoders.map(self.mask_area, pngs)
                found["areas"][int(rows[at])] = keys["mask"], areas
        if (float_masks := of_role("mask", "float32")) is not absent:
            sizes = [dict(of_role(side, "int64").by_record(chosen)) for side in ("height", "width")]
            images = dict(of_role("image", "bytes").by_record(chosen))
            for at, values in float_masks.by_record(chosen):
                sides = [int(side[at][0]) for side in sizes if at in side]
                found["float_area"] += self.float_masks_area(values, sides, images.get(at, ()))

    def describe(self, batch: Any) -> dict[str, Any]:
        part_of = np.zeros(len(batch), np.int64)
        found: dict[str, Any] = {"parts": [], "rejected": [], "areas": {}, "float_area": 0}
        found |= {tally: Counter() for tally in ("boxes", "ids", "texts")}
        for rows, columns in self.parts(batch, np.arange(len(batch), dtype=np.int64)):
            if columns is None:
                found["rejected"] += rows.tolist()
                columns = {}
            part_of[rows] = len(found["parts"])
            found["parts"].append(
                {name: packed(column, rows, name[2]) for name, column in columns.items()}
            )
            for keys, chosen in self.by_layout(columns, len(rows)):
                self.add_detections(found, rows, columns, keys, chosen)
        return {**found, "part_of": part_of.tolist()}

    def fetch(self, file: dict[str, Any]) -> Iterator[Any]:
        """Yield payloads in groups that would fit a batch even if each were the largest."""
        size = min(max(BATCH_BYTES // max(self.request["largest"], 1), 1), BATCH_RECORDS)
        records = self.tf.data.TFRecordDataset([file["path"]], file["compression"])
        records = records.take(file["limit"])
        options = self.tf.data.Options()
        # It would read ahead, with as much memory as it likes.
        options.autotune.enabled = False
        delivered = 0
        try:
            for payloads in records.batch(size).with_options(options).as_numpy_iterator():
                yield payloads
                delivered += len(payloads)
        except self.tf.errors.OpError:
            # The error discards the batch's earlier records, so those are fetched one by one.
            lost = records.skip(delivered).take(size).with_options(options)
            yield from ([payload] for payload in lost.as_numpy_iterator())
            raise

    def read(self, file: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Waits for a batch's masks only after the next is parsed, so that no decoder is idle."""
        for message, _ in pairwise(chain(self.parse_batches(file), [{}])):
            for row, (key, areas) in message.get("areas", {}).items():
                message["areas"][row] = key, list(areas)
            yield message

    def parse_batches(self, file: dict[str, Any]) -> Iterator[dict[str, Any]]:
        batch: list[bytes] = []
        held, error = 0, None
        try:
            for payloads in self.fetch(file):
                size = sum(map(len, payloads))
                full = held + size > BATCH_BYTES or len(batch) + len(payloads) > BATCH_RECORDS
                if batch and full:
                    yield self.describe(np.array(batch, object))
                    batch, held = [], 0
                batch.extend(payloads)
                held += size
        except self.tf.errors.OpError as failure:
            error = failure.message
        if batch:
            yield self.describe(np.array(batch, object))
        yield {"end": error}


def main() -> None:
    request = json.load(sys.stdin)
    with open(os.dup(1), "wb") as output:
        # What TensorFlow prints must not get between the pickles.
        os.dup2(2, 1)
        began = time.perf_counter()

        def send(message: dict[str, Any]) -> None:
            nonlocal began
            pickle.dump({**message, "seconds": time.perf_counter() - began}, output)
            output.flush()
            began = time.perf_counter()

        # The import makes a million objects that stay, so looking for garbage only slows it.
        gc.disable()
        import tensorflow as tf

        gc.freeze()
        gc.enable()
        send({"version": tf.__version__})
        reader = TensorFlowReader(tf, request)
        for file in request["files"]:
            for message in reader.read(file):
                send(message)


if __name__ == "__main__":
    main()
