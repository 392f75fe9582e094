"""Prints the results of fastscan and TensorFlow side by side."""

from __future__ import annotations

from fastscan._render.terminal.screen import Screen
from fastscan._results.crosscheck import Crosscheck
from fastscan._words import counted, quoted


def print_crosscheck(result: Crosscheck) -> None:
    screen = Screen()
    ours, theirs, importing = result._seconds
    rows = [
        (
            comparison.subject,
            comparison.fastscan,
            comparison.tensorflow,
            "" if comparison.agree else "differ",
        )
        for comparison in result.comparisons
    ]
    rows.append(("time", f"{ours:.2f} s", f"{theirs:.2f} s ({importing:.2f} s to import)", ""))
    screen.table(["", "fastscan", f"TensorFlow {result.tensorflow_version}", ""], rows, "klll")
    screen.show()
    records = counted(result.records, "record")
    covered = f"all {records}" if result.complete else f"the first {records} (--limit)"
    if first := result.disagreement:
        screen.line(
            f"fastscan and TensorFlow disagree. The comparison covered {covered}.", "bold red"
        )
        place = [first.path, first.record is not None and f"record {first.record}"]
        place.append(first.key is not None and f"key {quoted(first.key)}")
        where = ", ".join(part for part in place if isinstance(part, str)) or "in total"
        lines = [("Difference", f"{first.subject}: {where}"), ("fastscan", first.fastscan)]
        screen.labelled([*lines, ("TensorFlow", first.tensorflow)])
    elif result.ok:
        screen.line(f"fastscan and TensorFlow agree on {covered}.", "bold green")
    else:
        screen.line(
            f"The data is damaged. fastscan and TensorFlow agree on {records}, "
            "and on where the damage is.",
            "bold red",
        )
    for note in result.not_compared:
        screen.line(f"Not compared: {note}.")
