"""Runs rules as `check` does, and keeps the records that they are about."""

from __future__ import annotations

from collections import defaultdict

from fastscan._check.findings import run_rule
from fastscan._check.options import CheckOptions, rule_names
from fastscan._check.places import places_of
from fastscan._check.runner import examine
from fastscan._check.sources import gather
from fastscan._errors import UsageError
from fastscan._files.store import Input
from fastscan._formats.labels.model import LabelMap
from fastscan._results.frozen import Frozen
from fastscan._results.show import Hit
from fastscan._scan.scanner import Scanner
from fastscan._scan.selection import Subset
from fastscan._words import counted

# The number and the offset of a record.
Place = tuple[int, int]


class Hits(Frozen):
    inputs: list[Input]
    label_maps: dict[str, LabelMap | None]
    """The label map for each path, because a config may have one for each split."""
    places: dict[str, dict[Place, list[Hit]]]
    notes: list[str]
    """Notes on what was not checked, and on findings that have no record to show."""


def find_hits(scanner: Scanner, request: CheckOptions) -> Hits:
    """Run the rules that the request selects, and return the records that they find."""
    sources = gather(scanner.finder, request)
    inputs = scanner.finder.distinct([file for split in sources.splits for file in split.inputs])
    if any(found.is_pipe for found in inputs):
        raise UsageError(
            "--rule reads the records twice, but a pipe can be read only once. "
            "Save the records to a file first"
        )
    checked = examine(scanner, request, sources)
    places: dict[str, dict[Place, list[Hit]]] = {file.path: defaultdict(list) for file in inputs}
    notes = []
    for rule in dict.fromkeys(rule_names(request.select)):
        violations, gaps = run_rule(rule, checked.context)
        reasons = [skipped.reason for skipped in checked.report.not_checked if skipped.rule == rule]
        if reasons and not violations and not (gaps and all(gap.partial for gap in gaps)):
            raise UsageError(f"{rule} could not run: {'; '.join(reasons)}")
        notes += [f"{rule} could not check everything: {reason}." for reason in reasons]
        for violation, _ in violations:
            found = [
                occurrence for occurrence in places_of(rule, violation) if occurrence.path in places
            ]
            for at in found:
                hits = places[at.path][at.record, at.offset]
                if not any((hit.rule, hit.object) == (rule, at.object) for hit in hits):
                    hits.append(Hit(rule=rule, object=at.object, detail=at.detail, _twin=at._twin))
            if not violation.records and len(found) < min(violation.count, request.examples_shown):
                kept = f"only {counted(len(found), 'record')}" if found else "no record"
                notes.append(
                    f"{rule} affects {counted(violation.count, violation.unit)}, but {kept} can be "
                    f"shown. Run `fastscan check --select {rule}` to see the finding."
                )
    maps = {file.path: split.label_map for split in sources.splits for file in split.inputs}
    return Hits(inputs=inputs, label_maps=maps, places=places, notes=notes)


def within(hits: Hits, subset: Subset) -> Hits:
    """Return the hits, except those on boxes that the subset leaves out."""
    places: dict[str, dict[Place, list[Hit]]] = {found.path: {} for found in hits.inputs}
    for number, found in enumerate(hits.inputs):
        for place, own in hits.places[found.path].items():
            count = max((hit.object + 1 for hit in own if hit.object is not None), default=0)
            removed = set(subset.removed_boxes(number, place[0], count))
            if kept := [hit for hit in own if hit.object not in removed]:
                places[found.path][place] = kept
    return hits._replace(places=places)
