"""Prints the likely causes of an error message, or the confirmed cause."""

from __future__ import annotations

from collections import defaultdict

from rich.text import Text

from fastscan._render.terminal.check import print_finding, print_verbatim
from fastscan._render.terminal.screen import Screen
from fastscan._results.explain import Cause, Explanation
from fastscan._words import listed, shortened

# Only the first causes are explained in full, so that the most likely ones stay on the screen.
# If there are more than _IN_BRIEF causes, each gets only its name and summary.
_IN_FULL = 3
_IN_BRIEF = 12


def print_explanation(explanation: Explanation) -> None:
    screen, causes = Screen(), explanation.causes
    for finding in explanation.findings:
        print_finding(screen, finding)
    culprits = [
        f"{culprit.path} record {culprit.record}"
        + (f", {shortened(culprit.name, 60)}" if culprit.name else "")
        + f": {culprit.detail}"
        for culprit in explanation.culprits
    ]
    screen.labelled(("" if at else "The error refers to", line) for at, line in enumerate(culprits))
    open_causes = (
        [] if explanation.findings else [cause for cause in causes if cause.confirmed is None]
    )
    if len(open_causes) > _IN_BRIEF:
        screen.labelled((cause.rule, cause.summary) for cause in open_causes)
    else:
        for number, cause in enumerate(open_causes, 1):
            _print_cause(
                screen, cause, f"{number}. " if len(open_causes) > 1 else "", number <= _IN_FULL
            )
    cleared = [cause.rule for cause in causes if cause.confirmed is False]
    rows = [("Ruled out", listed(cleared, 12))] if cleared else []
    reasons = defaultdict(list)
    for gap in explanation.not_checked:
        reasons[gap.reason].append(gap.rule)
    rows += [
        ("" if at else "Not checked", f"{listed(rules, 12)}: {reason}")
        for at, (reason, rules) in enumerate(reasons.items())
    ]
    screen.labelled(rows, "dim")
    if explanation.conclusion:
        screen.line(explanation.conclusion, "bold")


def _print_cause(screen: Screen, cause: Cause, number: str, in_full: bool) -> None:
    screen.show(Text.assemble((f"{number}{cause.rule}", "bold yellow"), ": ", cause.summary))
    if in_full:
        screen.labelled([("why", cause.why), ("fix", cause.fix)], "dim", indent=2, width=8)
    print_verbatim(screen, f"  {cause.command}")
    screen.show()
