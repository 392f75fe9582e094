"""Finds inputs and runs the core over them, here or on an executor."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol, TypeVar

from fastscan import _core
from fastscan._errors import require_number
from fastscan._files.find import Finder
from fastscan._files.shards import pattern_of_set
from fastscan._files.store import Input
from fastscan._results.layout import Layout
from fastscan._scan.layouts import choose_layouts, for_core, with_box_format
from fastscan._scan.sample import adapted, are_images_without_task, first_records
from fastscan._scan.summary import Summary

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from fastscan._scan.geometry import Geometry

T = TypeVar("T")


class Progress(Protocol):
    def begin(self, task: str, total: int | None, unit: str = "bytes") -> None:
        """A task without a unit never reports how far it is."""

    def advance_to(self, done: int) -> None: ...
    def end(self) -> None: ...


EXAMPLES = 10
MOST_THREADS = 1024
# Threads that read from the network mostly wait, and each of their units costs round trips.
REMOTE_THREADS = 4
REMOTE_SPLITS = (64 << 20, 256 << 20)
# Finding the first record of a unit reads half an image, which a fast scan otherwise never does.
FAST_SPLITS = (4 << 20, 256 << 20)


class Scanner:
    """The options that every command shares."""

    def __init__(
        self,
        *,
        threads: int | None = None,
        layout: str | None = None,
        key: Mapping[str, str] | None = None,
        anonymous: bool = False,
        executor: Executor | None = None,
        progress: Progress | None = None,
        split: int | None = None,
        tell: Callable[[str], None] | None = None,
    ) -> None:
        require_number("threads", threads, 1, MOST_THREADS)
        self.finder = Finder(anonymous=anonymous, tell=tell)
        self._threads = threads
        self._layouts = choose_layouts(layout, key)
        self._is_layout_given = bool(layout or key)
        self._sampled: dict[str, tuple[list[Layout], bool]] = {}
        self._executor = executor
        self._progress = progress
        self._split = split
        self.decoded: _core.DecodedImages | None = None
        """Set by a command that scans the same images again, so that each is decoded once."""

    @property
    def threads(self) -> int:
        return self._threads or _core.cores()

    @property
    def split(self) -> int | None:
        return self._split

    def layouts(self, inputs: list[Input]) -> list[Layout]:
        if not inputs:
            return self._layouts
        layouts = self._layouts if self._is_layout_given else self._sample(inputs)[0]
        features = self.finder.beside(inputs[0], "features.json")
        return with_box_format(layouts, features) if features else layouts

    def has_images_without_task(self, inputs: list[Input]) -> bool:
        """Whether the first records are images without boxes, classes or masks."""
        return self._sample(inputs)[1]

    def _sample(self, inputs: list[Input]) -> tuple[list[Layout], bool]:
        found = next((found for found in inputs if found.size != 0), inputs[0])
        if (shards := pattern_of_set(found.path)) not in self._sampled:
            sample = first_records(found)
            layouts = self._layouts if self._is_layout_given else adapted(self._layouts, sample)
            self._sampled[shards] = layouts, are_images_without_task(layouts, sample)
        return self._sampled[shards]

    def settings_for(self, inputs: list[Input], **settings: object) -> tuple[list[Layout], str]:
        """The first file's layouts, and the core's settings. Each folder has its own layouts."""
        folders: dict[str, list[Input]] = {}
        folder_of_each = [os.path.dirname(found.path) for found in inputs]
        for folder, found in zip(folder_of_each, inputs, strict=True):
            folders.setdefault(folder, []).append(found)
        by_folder = {folder: self.layouts(files) for folder, files in folders.items()}
        runs = [(0, self._layouts)]
        for number, folder in enumerate(folder_of_each):
            if by_folder[folder] != runs[-1][1]:
                runs.append((number, by_folder[folder]))
        first = [layouts for number, layouts in runs if number == 0][-1]
        later = [(number, [*map(for_core, layouts)]) for number, layouts in runs if number]
        return first, settings_json(first, later_layouts=later, **settings)

    def scan(
        self,
        inputs: list[Input],
        *,
        statistics: bool = False,
        observations: bool = False,
        decode: bool = False,
        schema: bool = False,
        key_statistics: bool = False,
        columns: bool = False,
        catalogue: bool = False,
        fast: bool = False,
        hits: bool = False,
        skips_class_hits: bool = False,
        skips_key_checks: bool = False,
        examples: int = EXAMPLES,
        split_of_file: Sequence[int] = (),
        geometries: Sequence[Geometry] = (),
        every_key: bool = False,
        sought_values: Sequence[int] = (),
    ) -> Summary:
        """The options are the core's `Settings`."""
        # Counting needs no layout, and so reads neither a sample nor a description.
        layouts, settings = self.settings_for(
            inputs if statistics or observations or schema or columns or catalogue else [],
            statistics=statistics,
            observations=observations,
            decode=decode,
            schema=schema,
            key_statistics=key_statistics,
            columns=columns,
            catalogue=catalogue,
            fast=fast,
            hits=hits,
            skips_class_hits=skips_class_hits,
            skips_key_checks=skips_key_checks,
            examples=examples,
            split_of_file=split_of_file,
            geometries=geometries,
            every_key=every_key,
            sought_values=sought_values,
        )
        task = "Scanning and decoding" if decode else "Scanning"
        outcome = self.watched(
            task, inputs, lambda tick: self._run(inputs, settings, tick, fast=fast)
        )
        return Summary(outcome, inputs, layouts, examples, hits, self.threads)

    def watched(
        self, task: str, inputs: list[Input], job: Callable[[Callable[[int], None] | None], T]
    ) -> T:
        """Runs a job that reports how many bytes of `inputs` it has read."""
        sizes = [found.size for found in inputs]
        with self.task(task, None if None in sizes else sum(filter(None, sizes)), "bytes") as tick:
            return job(tick)

    @contextmanager
    def task(
        self, name: str, total: int | None = None, unit: str = ""
    ) -> Iterator[Callable[[int], None] | None]:
        """Shows a task while it runs. A task with a unit reports to the yielded function."""
        if self._progress is None:
            yield None
            return
        self._progress.begin(name, total, unit)
        try:
            yield self._progress.advance_to
        finally:
            self._progress.end()

    def _run(
        self,
        inputs: list[Input],
        settings: str,
        tick: Callable[[int], None] | None,
        *,
        fast: bool = False,
    ) -> _core.Outcome:
        if self._executor is not None:
            from fastscan._scan.cluster import scan_on

            return scan_on(self._executor, inputs, settings, split=self._split, progress=tick)
        remote = any(found.remote for found in inputs)
        threads = self._threads or max(_core.cores(), REMOTE_THREADS if remote else 1)
        even = -(-sum(found.size or 0 for found in inputs) // (2 * threads))
        bounds = REMOTE_SPLITS if remote else FAST_SPLITS if fast else None
        split = self._split or (sorted([even, *bounds])[1] if bounds else None)
        return _core.scan(
            inputs, settings, threads=threads, split=split, decoded=self.decoded, progress=tick
        )


def settings_json(layouts: list[Layout], **settings: object) -> str:
    return json.dumps({"layouts": [for_core(layout) for layout in layouts], **settings})
