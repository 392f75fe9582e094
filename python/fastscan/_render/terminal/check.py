"""Prints findings in the style of a compiler, the most severe first."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from rich.text import Text

from fastscan._render.terminal.screen import Screen
from fastscan._render.verdict import gap_lines, next_step, rule_counts, verdict_lines
from fastscan._results.check import Consequence, Example, Finding, Report
from fastscan._words import counted, listed, printable, shortened

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}

_EFFECT_STYLES = {"crash": "red", "silent": "yellow", "ok": "green"}

_LABEL_WIDTH = 8
_NOT_CHECKED = "Not checked"


def print_report(report: Report, screen: Screen | None = None, *, rest: Sequence[str] = ()) -> None:
    """Print the findings and the summary.

    If `rest` is given, it replaces the "Not checked" lines, for commands that do not accept the
    flags of `check`.
    """
    screen = screen or Screen()
    for finding in report.findings:
        print_finding(screen, finding)
    # There are no verdicts if the data is not meant for a detection trainer.
    whom = f" for {listed(report.trainers)}" if report.verdicts else ""
    screen.line(
        f"{report._verdict().capitalize()}{whom}.", "bold green" if report.ok else "bold red"
    )
    gaps = gap_lines(report, screen.width - len(_NOT_CHECKED) - 2)
    gaps = list(rest) if rest and gaps else gaps
    rows = [("Checked", _checked(report))] if report.splits else []
    rows += [("" if at else _NOT_CHECKED, text) for at, text in enumerate(gaps)]
    screen.labelled([*rows, *rule_counts(report)], "dim")
    if report.findings and report.verdicts:
        screen.show()
    for effect, sentence in verdict_lines(report):
        # An "ok" verdict would only repeat the "No findings" line.
        if report.findings or effect != "ok":
            screen.line(sentence, _EFFECT_STYLES[effect])
    if step := next_step(report):
        screen.show()
        for sentence in step.sentences:
            screen.line(sentence)
        screen.show(Text(f"  {printable(step.command)}", "green"), wrap=False)


def _checked(report: Report) -> str:
    splits = "; ".join(
        f"{split.label} {counted(split.records, 'record')}"
        + (f", {counted(split.boxes, 'box')}" if report.trainers else "")
        for split in report.splits
    )
    return splits if report.layout in (None, "od-api") else f"{splits} ({report.layout} layout)"


def print_finding(screen: Screen, finding: Finding) -> None:
    title = (f"{finding.severity}[{finding.rule}]", _STYLES[finding.severity])
    screen.show(Text.assemble(title, ": ", (printable(finding.message), "bold")))
    paths = {example.path: example.path for example in finding.examples}
    paths = paths if finding._like_named else short_names(paths)
    shown = [] if finding._about_setup else finding.examples
    rows = [
        ("" if at else "where", _place(example, finding, paths))
        for at, example in enumerate(shown[: finding._examples_shown])
    ]
    rows += [
        (consequence.effect, _consequence(consequence, quotes_error=not finding._is_brief))
        for consequence in finding.consequences
    ]
    paragraphs, verbatim = finding._advice()
    rows += [("" if at else "fix", paragraph) for at, paragraph in enumerate(paragraphs)]
    screen.labelled(rows, "dim", indent=2, width=_LABEL_WIDTH)
    for line in verbatim:
        print_verbatim(screen, line)
    screen.show()


def print_verbatim(screen: Screen, line: str) -> None:
    """Print a command or a line of a config without wrapping it, so that it can be copied."""
    screen.show(Text(" " * _LABEL_WIDTH + printable(line), "green"), wrap=False)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its file name, or to the full path if two files have the same name."""
    names = {path: os.path.basename(path) for path in paths}
    return names if len(set(names.values())) == len(names) else {path: path for path in names}


def _place(example: Example, finding: Finding, paths: dict[str, str]) -> str:
    if finding.unit == "files":
        parts = [example.path]
    else:
        parts = [f"{paths[example.path]} record {example.record}"]
        parts += [shortened(example.name, 40)] if example.name else []
        parts += [] if example.object is None else [f"box {example.object}"]
    return ", ".join(parts) + (f": {example.detail}" if example.detail else "")


def _consequence(consequence: Consequence, *, quotes_error: bool) -> str:
    error = f'. The error is "{consequence.error}"' if consequence.error and quotes_error else ""
    who = "every trainer" if consequence._of_every_trainer else ", ".join(consequence.trainers)
    return f"{who}: {consequence.description}{error}"
