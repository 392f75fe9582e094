"""Checks the copy, with the same splits and configuration as the input."""

from __future__ import annotations

import os

from fastscan._check.options import CheckOptions
from fastscan._check.runner import examine
from fastscan._check.sources import Sources
from fastscan._check.split_source import SplitSource
from fastscan._commands.fix.choosing import VAL_LABEL
from fastscan._files.find import Finder
from fastscan._files.split_inputs import splits_of
from fastscan._files.splits import Split
from fastscan._formats.labels.discovery import label_map_for
from fastscan._results.check import Report
from fastscan._scan.rewriting import Group
from fastscan._scan.scanner import Scanner


def check_copy(
    scanner: Scanner,
    request: CheckOptions,
    sources: Sources,
    groups: list[Group],
    folder: str,
    new_map: str | None,
) -> Report:
    finder, setup = scanner.finder, sources.setup
    # The copy's paths replace the config's, as they would on the command line.
    setup = setup._replace(
        unresolved=[
            unresolved._replace(fatal=False)
            for unresolved in setup.unresolved
            if not unresolved.of_records
        ]
    )
    splits = _splits(finder, sources, groups, folder)
    inputs = [found for split in splits for found in split.inputs]
    if new_map or (request.label_map is None and setup.config is None and not request.no_config):
        # A map that was only found counts if the printed commands would find it too.
        label_map = label_map_for(finder, inputs, new_map)
        request = request._replace(label_map=new_map)
        setup = setup._replace(label_maps=[label_map] if label_map else [], unresolved=[])
        splits = [split._replace(label_map=label_map) for split in splits]
    told = {(split.label, split.role) for split in splits_of(finder, inputs)}
    by_name = all(split.guessed for split in splits) and told == {
        (split.label, split.role) for split in splits
    }
    named = [] if by_name else [split for split in splits if split.role == "eval"]
    evals = [file for split in named for file in split.inputs]
    # Commands in the findings should be about the copy, and lead to a folder of their own.
    again = request._replace(
        paths=[file.path for split in splits if split not in named for file in split.inputs],
        eval=[file.path for file in evals],
        suggested_out=f"{folder.rstrip('/')}-2",
    )
    report = examine(scanner, again, Sources(setup=setup, splits=splits)).report
    if by_name:
        return report
    known = {split.label for split in splits_of(finder, evals, "eval")} | {"train", "eval"}
    return _without_commands_for({split.label for split in splits} - known, report)


def _splits(
    finder: Finder, sources: Sources, groups: list[Group], folder: str
) -> list[SplitSource]:
    paths: dict[tuple[int, bool], list[str]] = {}
    for group in groups:
        own = paths.setdefault((group.split, group.carved), [])
        own += [os.path.join(folder, output.name) for output in group.outputs]
    splits = []
    for (at, is_validation), own in paths.items():
        split = sources.splits[at]._replace(inputs=finder.find(own))
        if (at, True) in paths and Split(label=split.label).role == "eval":
            # A lone `val.record` has now been divided, and its larger part is for training.
            split = split._replace(label="train")
        splits.append(
            split._replace(role="eval", label=VAL_LABEL, reader=None) if is_validation else split
        )
    return splits


def _without_commands_for(labels: set[str], report: Report) -> Report:
    """Remove suggested commands that name a split that only a config can identify."""
    if "eval-2" in labels:
        labels = labels | {"eval-1"}

    def names_one(command: str | None) -> bool:
        return any(f"--boxes-as {label}=" in (command or "") for label in labels)

    if report.combined_fix and names_one(report.combined_fix.command):
        report = report._replace(combined_fix=None)
    findings = (
        finding._replace(command=None) if names_one(finding.command) else finding
        for finding in report.findings
    )
    return report._replace(findings=tuple(findings))
