"""Writes the result of `check` as one offline page."""

from __future__ import annotations

from collections import defaultdict

from fastscan._check.runner import CheckRun
from fastscan._render.html.page import MOST_SPLITS
from fastscan._render.html.scatter import MOST_BOXES, Scatter
from fastscan._report.figures import PageSplit
from fastscan._report.options import ReportOptions
from fastscan._report.page import write_report
from fastscan._scan.geometry import plot
from fastscan._scan.scanner import Scanner
from fastscan._scan.stats import build_stats
from fastscan._words import counted, listed


def write_check_page(scanner: Scanner, checked: CheckRun, options: ReportOptions) -> int:
    """Write the page, and return its size in bytes."""
    splits = checked.context.splits
    maps = [label_map.path for label_map in checked.context.label_maps]
    settings = list(options.settings)
    if checked.report.trainers:
        settings.append(("Trainers", listed(checked.report.trainers)))
    if maps:
        settings.append(("Label maps", listed(maps)))
    return write_report(
        scanner,
        options._replace(settings=settings, setup_files=[*options.setup_files, *maps]),
        [
            PageSplit(name=split.label, summary=split.summary, label_map=split.label_map)
            for split in splits
        ],
        [(split.label, build_stats(scanner, split.summary, split.label_map)) for split in splits],
        report=checked.report,
        box_limits=_limits(checked),
        scatters=_scatters(checked),
    )


def _scatters(checked: CheckRun) -> list[Scatter]:
    detector, scatters = checked.context.detector, []
    if detector is None or detector.cell:
        return []
    for split, fit in zip(
        checked.context.splits[:MOST_SPLITS], checked.report.model_fit, strict=False
    ):
        points = plot(split.summary, detector.geometry(), MOST_BOXES)
        about = (
            "The plot shows the width (x axis) and height (y axis) of "
            f"{counted(len(points.boxes), 'box')}, in pixels of the model's input. The model's "
            f"IoU threshold of {fit.threshold:g} is reached by {fit.matched:,} of "
            f"{counted(fit.boxes, 'box')}. A box with the same size as an anchor can still miss "
            "the threshold if it is located between two anchors."
        )
        if points.boxes:
            scatters.append(Scatter(f"Anchors: {split.label}", about, points.boxes, points.anchors))
    return scatters


def _limits(checked: CheckRun) -> dict[int, str]:
    roles: dict[int, dict[str, None]] = defaultdict(dict)
    trainers: dict[int, dict[str, None]] = defaultdict(dict)
    for split in checked.context.splits[:MOST_SPLITS]:
        for view in split.views:
            if view.trainer.reactions["boxes.too-many"]:
                limit = view.reader.max_boxes.value
                roles[limit][split.role] = trainers[limit][view.trainer.name] = None
    if len(roles) == 1:
        return {limit: f"limit {limit:,}" for limit in roles}
    owners = roles if len({tuple(paths) for paths in roles.values()}) == len(roles) else trainers
    return {limit: f"{listed(owners[limit], 1)} limit {limit:,}" for limit in roles}
