"""Builds the summary at the end of a check, for the terminal, the HTML page and notebooks."""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from typing import NamedTuple

from fastscan._results.check import Finding, Report
from fastscan._words import counted, listed, plural

_MOST_GAP_LINES = 3
_MOST_COUNTS_OF_A_RULE = 3
_OUTCOMES = {"crash": "would crash", "silent": "would run with silent faults"}
_UNDECODED = "Images were not decoded, so broken or edited images may be missed."
_WHAT_FLAGS_CHECK = {
    "--eval PATH": "for leaks between the splits",
    "--label-map FILE": "the class names",
    "--num-classes N": "the highest class id",
}


class NextStep(NamedTuple):
    sentences: list[str]
    command: str


class Ending(NamedTuple):
    verdicts: list[tuple[str, str]]
    counts: list[tuple[str, str]]
    step: NextStep | None


def ending_of(report: Report) -> Ending:
    return Ending(verdict_lines(report), rule_counts(report), next_step(report))


def verdict_lines(report: Report) -> list[tuple[str, str]]:
    """Return an effect and a sentence for each group of trainers with the same outcome."""
    groups = defaultdict(list)
    for trainer, effect in report.verdicts.items():
        rules = (
            finding.rule for finding in report.findings if finding.effects.get(trainer) == effect
        )
        groups[effect, tuple(dict.fromkeys(rules))].append(trainer)
    # A leak or a rotated photo does not stop any trainer, but it can still make the results worse.
    general = dict.fromkeys(
        finding.rule
        for finding in report.findings
        if finding.severity != "note" and not finding.effects
    )
    lines = []
    for (effect, causes), trainers in groups.items():
        who = listed(trainers)
        if effect == "ok" and general:
            lines.append(
                (effect, f"{who} would run, but {listed(general, 2)} can make the results worse.")
            )
        elif effect == "ok":
            lines.append((effect, f"No crash or silent fault was found for {who}."))
        elif causes:
            lines.append((effect, f"{who} {_OUTCOMES[effect]} because of {listed(causes, 2)}."))
        else:
            flag = f"--trainer {trainers[0]}"
            flag += " instead of your config" if report._has_given_config else ""
            lines.append(
                (effect, f"{who} {_OUTCOMES[effect]}. Run the check with {flag} to see why.")
            )
    return lines


def rule_counts(report: Report) -> list[tuple[str, str]]:
    """Return a row for each severity, which lists its rules and their counts."""
    found: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in report.findings:
        found[finding.severity][finding.rule].append(finding)
    return [
        (
            plural(severity).capitalize(),
            ", ".join(f"{rule} ({_amount(findings)})" for rule, findings in rules.items()),
        )
        for severity, rules in found.items()
    ]


def _amount(findings: list[Finding]) -> str:
    """Return a rule's counts as text.

    The counts are not summed, because two findings can be about the same records.
    """
    first = findings[0]
    if (
        first._about_setup
        or len(findings) > _MOST_COUNTS_OF_A_RULE
        or any(finding.unit != first.unit for finding in findings)
    ):
        return counted(len(findings), "finding")
    counts = " + ".join(f"{finding.count:,}" for finding in findings)
    return f"{counts} {re.sub('(?<=x)es$|s$', '', first.unit) if counts == '1' else first.unit}"


def next_step(report: Report) -> NextStep | None:
    """Return the command to run next, or None if there are no errors or warnings."""
    serious = [finding for finding in report.findings if finding.severity != "note"]
    if not serious:
        return None
    worst = min(serious, key=lambda finding: (finding.severity != "error", not finding.effects))
    urgent = [worst, *(finding for finding in serious if finding.severity == "error")]
    by_hand = dict.fromkeys(finding.rule for finding in urgent if not finding.command)
    reminder = f"No command can fix {listed(by_hand, 3)}, so also follow the advice above."
    rest = [reminder] if by_hand else []
    if combined := report.combined_fix:
        return NextStep([*rest, *combined._introduction()], combined.command)
    # A command for a less severe finding would distract from the most important one.
    if not worst.command:
        advice = f"Next, follow the advice for {worst.rule}, and then run the check again."
        return NextStep([advice], report._check_command)
    aim = "see the records found by" if worst._is_suspicion else "fix"
    sentences = [*rest, f"Next, run this command to {aim} {worst.rule}.", *worst._losses]
    return NextStep(sentences, worst.command)


def gap_lines(report: Report, width: int) -> list[str]:
    """Describe the skipped checks that could matter, in at most three lines of `width`."""
    reasons, flags = defaultdict(list), defaultdict(list)
    undecoded = []
    for gap in report.not_checked:
        if not gap._could_matter:
            continue
        if re.search(r"--(no-)?decode\b", gap.reason):
            undecoded = [_UNDECODED]
        elif flag := re.search(r"; add (--[a-z-]+(?: [A-Z]+)?)$", gap.reason):
            flags[flag[1]].append(gap.rule)
        else:
            reasons[gap.reason].append(gap.rule)
    stated = [*undecoded, *(f"{listed(rules, 1)}: {why}." for why, rules in reasons.items())]
    each_flag = [
        f"Add {flag} to check {_WHAT_FLAGS_CHECK.get(flag) or listed(dict.fromkeys(rules), 2)}."
        for flag, rules in flags.items()
    ]
    all_flags = (
        [f"Add {listed(flag.split()[0] for flag in flags)} to run more checks."] if flags else []
    )
    more = "Add --json to see which checks did not run, and why."
    choices = [
        [*stated, *each_flag],
        [*stated, *all_flags],
        *([*stated[:kept], more] for kept in (2, 1, 0)),
    ]
    return next(
        lines
        for lines in choices
        if sum(len(textwrap.wrap(line, width, break_on_hyphens=False)) for line in lines)
        <= _MOST_GAP_LINES
    )
