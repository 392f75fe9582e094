"""What `fix` changed, and the check of its copy."""

from __future__ import annotations

import json

from fastscan._render.terminal.check import print_report, short_names
from fastscan._render.terminal.screen import Screen
from fastscan._results.fix import ChangeExample, Repair
from fastscan._words import counted, listed, shortened

# The unit in which each kind of change is counted. The default is "box".
_UNITS = {
    "skip-damage": "damaged span",
    "drop-record": "record",
    "merge-record": "record",
    "merge-boxes": "record",
    "correct-format": "record",
    "renumber": "record",
    "normalise-keypoints": "list",
}


def print_repair(repair: Repair) -> None:
    screen = Screen()
    verb = "Would write" if repair.dry_run else "Wrote"
    spans = sum(change.count for change in repair.changes if change.change == "skip-damage")
    lost = f", {counted(spans, 'damaged span')} skipped" if spans else ""
    merged = sum(change.count for change in repair.changes if change.change == "merge-record")
    lost += f", {merged:,} merged into other records" if merged else ""
    screen.line(
        f"{verb} {repair.records_out:,} of {counted(repair.records_in, 'record')} to "
        f"{listed(repair.outputs, 2)}: {repair.records_edited:,} edited, "
        f"{repair.records_dropped - merged:,} dropped{lost}.",
        "bold",
    )
    names = short_names(example.path for change in repair.changes for example in change.examples)
    rows = []
    for change in repair.changes:
        rows.append((change.change, counted(change.count, _UNITS.get(change.change, "box"))))
        rows += [("", _describe(example, names)) for example in change.examples[:2]]
    rows += [
        (label, path)
        for label, path in (("label map", repair.label_map), ("log", repair.log))
        if path and not repair.dry_run
    ]
    rows += [("note", note) for note in repair.notes]
    screen.labelled(rows, "dim", indent=2)
    screen.show()
    if repair.dry_run:
        screen.line(f"Nothing was written. The input has {repair.check._verdict()}.")
    else:
        screen.line("Checking the copy:", "bold")
        print_report(repair.check, screen)


def _describe(example: ChangeExample, names: dict[str, str]) -> str:
    place = [f"{names[example.path]} record {example.record}"]
    place += [] if example.object is None else [f"box {example.object}"]
    new = "" if example.new is None else f" to {_value(example.new)}"
    return f"{', '.join(place)}: {_value(example.old)}{new}"


def _value(value: object) -> str:
    if isinstance(value, dict) and "selection" in value:
        return f"excluded by --{value['selection']}"
    if isinstance(value, dict):
        return str(value.get("rule") or f"{value['kind']}, {counted(value['bytes'], 'byte')}")
    if isinstance(value, list):
        value = [float(f"{item:.4g}") if isinstance(item, float) else item for item in value]
    return shortened(json.dumps(value, ensure_ascii=False), 60)
