"""Compares what fastscan and TensorFlow read, batch by batch and then in total."""

from __future__ import annotations

import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastscan import _core
from fastscan._commands.crosscheck import launch
from fastscan._commands.crosscheck.columns import count_lists, differences
from fastscan._errors import UsageError, require_number
from fastscan._files.store import Input
from fastscan._results.crosscheck import Comparison, Crosscheck, Disagreement
from fastscan._results.files import FOUND_EARLY, File
from fastscan._scan.damage import describe_files
from fastscan._scan.layouts import for_core
from fastscan._scan.scanner import Scanner, settings_json
from fastscan._scan.summary import Summary
from fastscan._words import counted, decoded, printable, valid

if TYPE_CHECKING:
    from fastscan._files.find import Paths

_ERROR = re.compile(
    r"(corrupted|truncated) record at \d+|record size too large|inflate\(\) failed.*"
)
_NO_ERROR = "no error"

Areas = dict[int, tuple[str, list[int | None]]]
"""For each row with PNG masks, their key and their areas."""


class Side:
    """One reader's totals."""

    def __init__(self) -> None:
        self.records = self.features = self.masks = self.foreground = 0
        self.per_image: Counter[int] = Counter()
        self.ids: Counter[int] = Counter()
        self.texts: Counter[str] = Counter()
        self.stops: list[str] = []


def run(scanner: Scanner, paths: Paths, *, limit: int | None) -> Crosscheck:
    require_number("limit", limit, 1, 2**63 - 1)
    inputs = scanner.finder.find(paths)
    launch.require_tensorflow()
    if pipes := [found.path for found in inputs if found.is_pipe]:
        raise UsageError(
            f"crosscheck reads its input more than once, but {pipes[0]} is a pipe; save it to a "
            "file first"
        )
    survey = _survey(scanner, inputs, limit)
    covered = [found for summary in survey for found in summary.inputs]
    files = [file for summary in survey for file in describe_files(summary)]
    with tempfile.TemporaryDirectory(prefix="fastscan-") as scratch:
        request = {
            "keys": sorted({key for layout in survey for key in layout.keys if valid(key) == key}),
            "largest": max(
                (size for layout in survey for size, _ in layout.largest_records), default=0
            ),
            "layouts": [for_core(layout) for layout in scanner.layouts(inputs)],
            "files": [
                {
                    "path": launch.local_path(found, Path(scratch), index),
                    "compression": "" if file.compression == "none" else file.compression.upper(),
                    "limit": found.limit or -1,
                }
                for index, (found, file) in enumerate(zip(covered, files, strict=True))
            ],
        }
        with launch.child(request, Path(scratch)) as child:
            complete = limit is None or sum(file.records for file in files) < limit
            return Comparer(scanner, child).compare(survey, covered, files, complete)


def _survey(scanner: Scanner, inputs: list[Input], limit: int | None) -> list[Summary]:
    """Scan the inputs as `stats` does, up to a total of `limit` records."""
    if limit is None:
        return [scanner.scan(inputs, statistics=True, schema=True)]
    summaries = []
    for found in inputs:
        if limit:
            shortened = found._replace(limit=limit)
            summaries.append(scanner.scan([shortened], statistics=True, schema=True))
            limit -= summaries[-1].records
    return summaries


class Comparer:
    def __init__(self, scanner: Scanner, child: launch.Child) -> None:
        self._scanner = scanner
        self._child = child
        self._ours, self._theirs = Side(), Side()
        self._differences: dict[str, Disagreement] = {}
        self._lossy_masks = self._unaskable_keys = 0

    def compare(
        self, survey: list[Summary], inputs: list[Input], files: list[File], complete: bool
    ) -> Crosscheck:
        began, start = time.perf_counter(), self._child.receive()
        delivered = [
            self._compare_file(found, file) for found, file in zip(inputs, files, strict=True)
        ]
        # Our totals are of just the records that both read.
        shared = [
            found._replace(limit=count) if file.damage or count != file.records else found
            for found, file, count in zip(inputs, files, delivered, strict=True)
        ]
        if shared != inputs:
            survey = [self._scanner.scan(shared, statistics=True)]
        for summary in survey:
            self._add_totals(summary)
        comparisons = self._comparisons()
        damaged = any(file.damage for file in files)
        notes = {
            "the areas of masks that are not PNG": self._lossy_masks,
            "keys that are empty or not UTF-8": self._unaskable_keys,
            "the records after damage, which TensorFlow never reaches": sum(
                f.records for f in files
            )
            > self._ours.records,
        }
        ours_seconds = time.perf_counter() - began - self._child.waited
        return Crosscheck(
            ok=not self._differences and not damaged,
            agree=not self._differences,
            tensorflow_version=start["version"],
            records=self._ours.records,
            complete=complete,
            comparisons=comparisons,
            disagreement=next(iter(self._differences.values()), None),
            not_compared=tuple(note for note, applies in notes.items() if applies),
            _seconds=(ours_seconds, self._child.seconds, start["seconds"]),
        )

    def _differ(self, subject: str, ours: object, theirs: object, **where: Any) -> None:
        place = {"path": None, "record": None, "key": None, **where}
        found = Disagreement(subject=subject, **place, fastscan=str(ours), tensorflow=str(theirs))
        self._differences.setdefault(subject, found)

    def _compare_file(self, found: Input, file: File) -> int:
        """Returns how many records TensorFlow delivered."""
        layouts = self._scanner.layouts([found])
        batches = _core.Batches(found, settings_json(layouts))
        count = 0
        while "end" not in (theirs := self._child.receive()):
            ours = batches.read(theirs["part_of"])
            ours["areas"] = {
                row: (layouts[layout].keys["mask"], areas) for row, layout, areas in ours["areas"]
            }
            self._count(ours, theirs)
            self._compare_values(file.path, count, ours, theirs)
            self._compare_masks(file.path, count, ours["areas"], theirs["areas"])
            count += len(theirs["part_of"])
        self._theirs.records += count
        self._compare_stop(file, count, theirs["end"])
        return count

    def _count(self, ours: dict[str, Any], theirs: dict[str, Any]) -> None:
        for side, batch in ((self._ours, ours), (self._theirs, theirs)):
            side.features += count_lists(batch["parts"])
            side.masks += sum(len(areas) for _, areas in batch["areas"].values())
        self._unaskable_keys += ours["unaskable"]
        # JPEG decoders need not agree to the pixel.
        masks, area = ours["other_masks"]
        self._lossy_masks += masks
        self._ours.foreground -= area
        side = self._theirs
        side.per_image.update(theirs["boxes"])
        side.ids.update(theirs["ids"])
        side.texts.update({decoded(text): boxes for text, boxes in theirs["texts"].items()})
        side.foreground += theirs["float_area"]
        side.foreground += sum(
            pixels or 0 for _, areas in theirs["areas"].values() for pixels in areas
        )

    def _compare_values(
        self, path: str, first: int, ours: dict[str, Any], theirs: dict[str, Any]
    ) -> None:
        if "feature values" in self._differences:
            return
        rejected = [set(side["rejected"]) for side in (ours, theirs)]
        # With no key, these come before the features of their row.
        found: list[tuple[Any, ...]] = [
            (row, "", *("no Example" if row in side else "an Example" for side in rejected))
            for row in rejected[0] ^ rejected[1]
        ]
        for own, other in zip(ours["parts"], theirs["parts"], strict=True):
            if own != other:
                found.append(min(differences(own, other)))
        if found:
            row, key, *both = min(found)
            self._differ("feature values", *both, path=path, record=first + row, key=key or None)

    def _compare_masks(self, path: str, first: int, ours: Areas, theirs: Areas) -> None:
        for row in sorted(ours.keys() | theirs.keys()):
            both = [side[row][1] if row in side else [] for side in (ours, theirs)]
            if both[0] != both[1]:
                key = (ours.get(row) or theirs[row])[0]
                self._differ("mask areas", *both, path=path, record=first + row, key=key)

    def _compare_stop(self, file: File, delivered: int, message: str | None) -> None:
        expected = (file.damage[0].tensorflow_error if file.damage else None) or _NO_ERROR
        error = _NO_ERROR if message is None else (_ERROR.search(message) or [message])[0]
        kinds = [span.kind for span in file.damage]
        if FOUND_EARLY & set(kinds) and error.startswith("inflate"):
            agree = delivered <= file.tensorflow_records
        elif kinds[:1] == ["empty-member"]:
            # Whether it reads on depends on how much follows.
            agree = delivered >= file.tensorflow_records
        else:
            same = error == expected or (
                error.endswith("large") and expected.startswith("truncated")
            )
            agree = same and delivered == file.tensorflow_records
        self._ours.records += delivered if agree else file.tensorflow_records
        stops = [
            f"record {file.tensorflow_records}: {expected}",
            f"record {delivered}: {printable(error)}",
        ]
        if file.damage or not agree:
            self._ours.stops.append(stops[0])
            self._theirs.stops.append(stops[1])
        if not agree:
            self._differ(
                "stops at", *stops, path=file.path, record=min(delivered, file.tensorflow_records)
            )

    def _add_totals(self, summary: Summary) -> None:
        ours = self._ours
        ours.per_image.update(summary.boxes_per_image)
        ours.foreground += summary.mask_foreground
        for row in summary.classes():
            ours.ids.update({} if row.id is None else {row.id: row.tally.count})
            ours.texts.update({} if row.text is None else {row.text: row.tally.count})

    def _comparisons(self) -> tuple[Comparison, ...]:
        for side in (self._ours, self._theirs):
            # TensorFlow cannot tell an image without boxes from a record that is no image.
            del side.per_image[0]

        def of_classes(counts: Counter[Any]) -> str:
            return f"{len(counts):,} in {counted(counts.total(), 'box')}"

        subjects: dict[str, Callable[[Side], tuple[object, str]]] = {
            "records": lambda totals: (totals.records, f"{totals.records:,}"),
            "feature values": lambda totals: (totals.features, counted(totals.features, "list")),
            "boxes per image": lambda totals: (
                totals.per_image,
                f"{sum(n * images for n, images in totals.per_image.items()):,} in all, "
                f"max {max(totals.per_image, default=0):,}",
            ),
            "class ids": lambda totals: (totals.ids, of_classes(totals.ids)),
            "class texts": lambda totals: (totals.texts, of_classes(totals.texts)),
            "mask areas": lambda totals: (
                (totals.masks, totals.foreground),
                f"{totals.foreground:,} px",
            ),
            "stops at": lambda totals: (None, totals.stops[0] if totals.stops else "the end"),
        }
        rows = []
        for subject, figure in subjects.items():
            (ours, shown), (theirs, theirs_shown) = figure(self._ours), figure(self._theirs)
            if ours != theirs:
                self._differ(subject, shown, theirs_shown)
            agree = subject not in self._differences
            rows.append(
                Comparison(subject=subject, fastscan=shown, tensorflow=theirs_shown, agree=agree)
            )
        return tuple(rows)
