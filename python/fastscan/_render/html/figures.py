"""The records that a page points to: the examples of findings, and samples."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fastscan._results.check import Finding
from fastscan._results.files import Location
from fastscan._words import without_shared_folders

if TYPE_CHECKING:
    from fastscan._render.html.fill import Inlined

THUMBNAIL, SAMPLE = 360, 560
THUMBNAILS = 4


class Figure:
    def __init__(
        self,
        place: str,
        at: Location,
        detail: str,
        *,
        drawable: bool,
        marked: int | None = None,
        is_sample: bool = False,
        twin: Figure | None = None,
    ) -> None:
        self.place, self.at, self.name, self.detail = place, at, at.name, detail
        self.drawable, self.marked, self.is_sample = drawable, marked, is_sample
        self.longest = SAMPLE if is_sample else THUMBNAIL
        self.twin = twin
        self.picture: Inlined | None = None
        self.left_out: str | None = None


def example_figures(finding: Finding, paths: Sequence[str] = ()) -> list[Figure]:
    """Return figures for a finding's examples. File names are made unique among `paths`."""
    if finding._about_setup:
        return []
    if finding.unit == "files":
        return [
            Figure(example.path, example, example.detail, drawable=False)
            for example in finding.examples
        ]
    paths = [*paths, *(example.path for example in finding.examples)]
    drawable = finding.rule != "damaged-record"
    return [
        Figure(
            _place(example, paths) + ("" if example.object is None else f", box {example.object}"),
            example,
            example.detail,
            drawable=drawable,
            marked=example.object,
            twin=Figure(_place(example._twin, paths), example._twin, "", drawable=True)
            if example._twin
            else None,
        )
        for example in finding.examples[: THUMBNAILS if drawable else None]
    ]


def sample_figure(at: Location, split: str, paths: Sequence[str]) -> Figure:
    return Figure(_place(at, paths), at, split, drawable=True, is_sample=True)


def _place(at: Location, among: Iterable[str]) -> str:
    """Return the file name and record number, with enough folders to make the name unique."""
    name = os.path.basename(at.path)
    namesakes = [file for file in among if os.path.basename(file) == name]
    return f"{without_shared_folders([at.path, *namesakes])[0]} record {at.record}"
