"""The steps of one `explain`, in order."""

from __future__ import annotations

from collections.abc import Container

from fastscan._check import needs
from fastscan._check import runner as check
from fastscan._check.context import Context
from fastscan._check.groups import Group
from fastscan._check.options import CheckOptions
from fastscan._check.printed_commands import command_line
from fastscan._check.registry import RULES
from fastscan._check.rule import Rule
from fastscan._commands.explain import conclusion
from fastscan._commands.explain.culprits import MOST_NAMED, find_culprits
from fastscan._commands.explain.gaps import gaps_in, revision_gaps
from fastscan._commands.explain.left_out import left_out_files, left_out_gap
from fastscan._commands.explain.match import (
    MOST_CHARS,
    Match,
    can_cause,
    is_deprecation_notice,
    matches,
    quoted_by,
)
from fastscan._commands.explain.parse_errors import answer_to, question_in
from fastscan._results.check import Finding
from fastscan._results.explain import Cause, Explanation
from fastscan._scan.scanner import Scanner
from fastscan._words import printable

ALL_RULES = "rules"
_NOTHING_WITH = {
    "boxes": "no record has a box count of {:,}",
    "offset": "no file is damaged at offset {}",
    "image_bytes": "no image has a size of {:,} bytes",
}


def run(scanner: Scanner, message: str, request: CheckOptions) -> Explanation:
    asked = message.strip().lower()
    by_name = list(RULES) if asked == ALL_RULES else [asked] if asked in RULES else []
    found = [] if by_name else matches(message)
    # Each suspect, with the part of the message that points to it.
    suspects: dict[str, str | None] = dict.fromkeys(by_name)
    for match in found:
        suspects.setdefault(match.rule, match.text)
    notice = not suspects and is_deprecation_notice(message)
    if request.paths or request.eval or request.config or request.label_map:
        return _with_data(scanner, request, suspects, found, notice, message[-MOST_CHARS:])
    if found:
        suspects |= _behind(suspects, suspects)
    return Explanation(
        ok=True,
        causes=tuple(_cause(RULES[name], text, request, None) for name, text in suspects.items()),
        culprits=(),
        findings=(),
        other_errors=(),
        not_checked=(),
        conclusion="" if by_name else conclusion.without_data(found, notice),
    )


def _behind(suspects: dict[str, str | None], open_rules: Container[str]) -> dict[str, str | None]:
    """Return the rules that can cause the problem of a suspect that is not ruled out."""
    return {
        rule.name: suspects[name]
        for rule in RULES.values()
        for name in rule.leads_to
        if name in suspects and name in open_rules and rule.name not in suspects
    }


def _with_data(
    scanner: Scanner,
    request: CheckOptions,
    suspects: dict[str, str | None],
    found: list[Match],
    notice: bool,
    message: str,
) -> Explanation:
    question = question_in(message)
    checked = check.run(
        scanner,
        request,
        every_key=question is not None,
        sought_values=question.values if question else (),
    )
    answer = answer_to(question, checked.context) if question else None
    report = checked.report
    if found or not suspects:
        quoted = quoted_by(report.findings, message, found)
        found = [*found, *quoted]
        suspects = suspects | {match.rule: match.text for match in quoted}
    possible = [finding for finding in report.findings if can_cause(finding, found)]
    if question and question.key:
        possible = [finding for finding in possible if _may_concern(finding, question.key)]
    present = {name for finding in possible for name in (finding.rule, *finding._stands_for)}
    standing_in = {
        finding.rule: suspects[name]
        for finding in report.findings
        for name in finding._stands_for
        if name in suspects and finding.rule not in suspects
    }
    suspects = standing_in | suspects | (_behind(suspects, present) if found else {})
    findings = [finding for name in suspects for finding in possible if finding.rule == name]
    findings.sort(key=lambda finding: not _is_harmful(finding))
    gaps = [
        gap
        for suspect in suspects
        if suspect not in present
        for gap in gaps_in(checked, request, suspect)
    ]
    if "bad-config" in suspects:
        gaps += revision_gaps(checked.context, message)
    culprits = find_culprits(scanner, checked.context, found)
    if not findings and (left_out := left_out_files(checked.context, request, found)):
        gaps.append(gap := left_out_gap(left_out))
        suspects.setdefault(gap.rule, found[0].text)
        culprits = left_out[:MOST_NAMED]
    lower_limit = _lower_limit(checked.context, found) if "too-many-boxes" not in present else ""
    inferred = ["too-many-boxes"] if lower_limit else []
    harmful = [finding.rule for finding in findings if _is_harmful(finding) or not found] + inferred
    real = list(dict.fromkeys([*harmful, *(finding.rule for finding in findings)]))
    confirmed = real + [name for name in suspects if name in present and name not in real]
    unsettled = list(dict.fromkeys(gap.rule for gap in gaps if gap.rule not in confirmed))
    verdicts: dict[str, bool | None] = dict.fromkeys(confirmed, True)
    verdicts |= {
        suspect: None if suspect in unsettled else False
        for suspect in suspects
        if suspect not in confirmed
    }
    others = [finding for finding in report.findings if finding not in findings]
    errors = tuple(dict.fromkeys(finding.rule for finding in others if finding.severity == "error"))
    if not suspects:
        words = conclusion.for_unknown(report, notice)
    elif real:
        words = conclusion.for_found(real, harmful) + conclusion.besides(others) + lower_limit
    else:
        words = conclusion.for_none(found, unsettled, request) + conclusion.besides(others)
    if suspects and not culprits and not unsettled:
        words += _unmatched_number(checked.context, found)
    if answer and answer.culprits:
        culprits = [*culprits, *answer.culprits][:MOST_NAMED]
        words = f"{words} {answer.words}" if real else answer.words + conclusion.besides(others)
    elif answer and not real:
        words = f"{answer.words} {words}"
    return Explanation(
        ok=not real and not errors and not (answer and answer.culprits),
        causes=tuple(
            _cause(RULES[verdict], suspects[verdict], request, verdicts[verdict])
            for verdict in verdicts
        ),
        culprits=tuple(culprits),
        findings=tuple(findings) if suspects else report.findings,
        other_errors=errors,
        not_checked=tuple(gaps) if suspects else report.not_checked,
        conclusion=words,
    )


def _may_concern(finding: Finding, key: str) -> bool:
    """Return False if the finding is about one key, and the error is about a different key."""
    is_about_one_key = RULES[finding.rule].group is Group.ANY_KEY
    words = (word.rstrip(",.:;") for word in finding.message.split())
    return not is_about_one_key or f" {printable(key)} " in f" {' '.join(words)} "


def _is_harmful(finding: Finding) -> bool:
    return bool(finding.effects) or finding.severity == "error"


def _unmatched_number(context: Context, found: list[Match]) -> str:
    """Return a warning if the data does not have the number that the message quotes."""
    if any(file.is_pipe for split in context.splits for file in split.summary.inputs):
        return ""
    for match in found:
        if match.symptom.number and match.number is not None:
            nothing = _NOTHING_WITH[match.symptom.number].format(match.number)
            return f" The message may come from other files, because {nothing}."
    return ""


def _lower_limit(context: Context, found: list[Match]) -> str:
    """Return advice if an image has the box count that the trainer failed on.

    This shows that the trainer's limit is lower than fastscan assumed.
    """
    counts = {count for split in context.splits for count in split.summary.boxes_per_image}
    if not any(match.symptom.number == "boxes" and match.number in counts for match in found):
        return ""
    return (
        " The trainer failed on this image, so its limit on boxes per image is too low."
        f" Set max_instances_per_image={max(counts) + 1} or more. If you have already done so,"
        " your version of the trainer ignores that setting: in older forks of EfficientDet, edit"
        " the constant MAX_NUM_INSTANCES in dataloader.py."
    )


def _cause(rule: Rule, matched: str | None, request: CheckOptions, confirmed: bool | None) -> Cause:
    shown = (
        request
        if request.paths or request.config or needs.CONFIG in rule.needs
        else request._replace(paths=["PATH"])
    )
    missing = [
        need for need in rule.needs if not request.config and not getattr(request, need.option)
    ]
    flags = [word for need in missing for word in (need.flag, need.value) if word]
    return Cause(
        rule=rule.name,
        matched=matched,
        summary=rule.summary,
        why=rule.why,
        fix=rule.fix,
        command=command_line("check", shown, *flags, "--select", rule.name),
        confirmed=confirmed,
    )
