"""Prints what changed between two versions of a dataset, in about one screen."""

from __future__ import annotations

from fastscan._render import shifts
from fastscan._render.terminal.screen import Screen
from fastscan._render.terminal.stats import headline
from fastscan._results.compare import Comparison
from fastscan._words import counted, shortened

CLASS_ROWS = 10


def print_comparison(result: Comparison, *, examples: int, everything: bool) -> None:
    screen = Screen()
    screen.line(result._verdict(), "bold")
    screen.labelled([("Old", headline(result.old)), ("New", headline(result.new))], width=7)
    for kind, summary in shifts.summaries(result).items():
        rows = [(kind.capitalize(), summary)]
        for example in result.examples[kind][:examples]:
            parts = (shifts.place(example.new or example.old), shortened(shifts.name(example), 40))
            place, detail = ", ".join(filter(None, parts)), shifts.detail(example, result._unit)
            rows.append(("", f"{place}: {detail}" if detail else place))
        screen.show()
        screen.labelled(rows, width=7)
    if not result.same:
        screen.show()
        screen.table(["", "Old", "New", "Change"], shifts.total_rows(result), "lrrr")
    if classes := shifts.class_rows(result):
        shown = classes if everything else classes[:CLASS_ROWS]
        screen.show()
        screen.table(shifts.class_headings(result), shown, "lrrrr")
        if rest := len(classes) - len(shown):
            screen.line(
                f"... and {counted(rest, 'more class')}. Add --all to list every class.", "dim"
            )
    if result.notes:
        screen.show()
        screen.labelled((("Note", note) for note in result.notes), "bold yellow", width=7)
    screen.damage((*result.old.files, *result.new.files), None if everything else 3)
