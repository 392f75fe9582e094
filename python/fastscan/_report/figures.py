"""Chooses the records that a page shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from fastscan._formats.labels.model import LabelMap
from fastscan._formats.labels.names import Names
from fastscan._render.html.figures import Figure, example_figures, sample_figure
from fastscan._render.html.page import MOST_FINDINGS, MOST_SPLITS, Figures
from fastscan._report.source import Source
from fastscan._results.check import Finding
from fastscan._results.frozen import Frozen
from fastscan._scan.scanner import Scanner
from fastscan._scan.summary import Summary

SAMPLES = 12
_PATHS_COMPARED = 1_000


class PageSplit(Frozen):
    name: str
    summary: Summary
    label_map: LabelMap | None


def choose_figures(
    scanner: Scanner, splits: Sequence[PageSplit], findings: Sequence[Finding], images: bool
) -> Figures:
    sources: dict[str, Source] = {}
    for split in splits:
        sources = _sources(split.summary, Names(scanner.finder, split.label_map)) | sources
    shown = splits[:MOST_SPLITS]
    samples = [
        _samples(shown_split.name if shown[1:] else "", shown_split.summary, SAMPLES // len(shown))
        for shown_split in shown
    ]
    paths = list(sources)[:_PATHS_COMPARED]
    examples = [example_figures(finding, paths) for finding in findings]
    wanted = _in_turns([*examples[:MOST_FINDINGS], *(spread for spread, _ in samples)])
    wanted = [half for figure in wanted for half in (figure, figure.twin) if half]
    if images:
        from fastscan._report.pictures import add_pictures

        add_pictures(scanner, sources, wanted, _in_turns(early for _, early in samples))
    return Figures(
        findings=list(zip(findings, examples, strict=True)),
        gallery=[
            figure
            for spread, early in samples
            for figure in sorted([*spread, *early], key=lambda chosen: chosen.at.record)
            if figure.picture
        ],
        left_out=Counter(figure.left_out for figure in wanted if figure.left_out),
    )


def _sources(summary: Summary, names: Names) -> dict[str, Source]:
    compressed = summary.compressed_paths
    return {
        file.path: Source(
            input=file, compressed=file.path in compressed, summary=summary, names=names
        )
        for file in summary.inputs
    }


def _samples(name: str, summary: Summary, most: int) -> tuple[list[Figure], list[Figure]]:
    """Return samples from all over the split, and spare samples from near its start."""
    paths = [found.path for found in summary.inputs[:_PATHS_COMPARED]]
    spread = [at.location for at in summary.samples[:most]]
    early = [at.location for at in summary.first_images if at.location not in spread]
    early.sort(key=lambda at: (at.path, at.record))
    return (
        [sample_figure(at, name, paths) for at in spread],
        [sample_figure(at, name, paths) for at in early[:most]],
    )


def _in_turns(groups: Iterable[Sequence[Figure]]) -> list[Figure]:
    """Interleave the groups, so that every group gets a picture before any gets a second."""
    return [figure for turn in zip_longest(*groups) for figure in turn if figure]
