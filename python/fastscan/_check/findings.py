"""Runs the rules, and turns their violations into findings with a severity and a command."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fastscan._check.combined_command import combined_fix
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.options import CheckOptions
from fastscan._check.printed_commands import PrintedFix, fix_command, fix_for, show_command
from fastscan._check.registry import RULES
from fastscan._check.rule import Rule
from fastscan._check.rules.boxes.wrong_format import SYMPTOMS
from fastscan._check.rules.config.anchors import model_fits
from fastscan._check.rules.config.memory import estimates
from fastscan._check.trainers.registry import TRAINERS
from fastscan._check.verdicts import for_other_trainers, worst_effects
from fastscan._check.violation import Reactions, Unchecked, Violation
from fastscan._results.check import Consequence, Finding, NotChecked, Report, SplitCounts
from fastscan._words import plural, valid

SEVERITIES = ("error", "warning", "note")

_IN_A_TERMINAL = 3
_WRONG_FORMAT = "miswritten-boxes"
# Other trainers do not read the project's config. Descriptions, leaks and copies have no effect on
# any trainer's verdict, and are the only rules that are slow to run a second time.
_NOT_FOR_OTHER_TRAINERS = (
    Group.DESCRIPTIONS,
    Group.CONFIG_FILES,
    Group.TRAINING,
    Group.ANY_KEY,
    Group.DATASET,
    Group.COPIES,
)


def judge(context: Context, request: CheckOptions, notes: Sequence[str]) -> Report:
    judged: list[tuple[Finding, PrintedFix | None]] = []
    not_checked = []
    applicable = [name for name, rule in RULES.items() if rule.applies_to(context)]
    rules = [name for name in request.rules if name in applicable or name in request.select]
    unsettled = False
    if _WRONG_FORMAT in rules and _only_ignored_symptoms(context, request):
        rules.remove(_WRONG_FORMAT)
    paths = {found.path for split in context.splits for found in split.summary.inputs}
    like_named = len({*map(os.path.basename, paths)}) < len(paths)
    for name, violations, gaps in _run_rules(rules, context):
        siblings = [violation for violation, _ in violations]
        replaced = _symptoms(context, _in_wrong_format(context)) if name == _WRONG_FORMAT else ()
        for violation, level in violations:
            fix = fix_for(name, violation, siblings, context)
            finding = _finding(name, violation, fix, level, context, request)
            judged.append((finding._replace(_stands_for=replaced, _like_named=like_named), fix))
        if name in request.select:
            gaps += _lacking_input(RULES[name], context) if not (gaps or violations) else []
            unsettled |= any(not gap.partial for gap in gaps)
        not_checked += [
            NotChecked(
                rule=name,
                reason=gap.reason,
                _could_matter=gap.could_matter or name in request.select,
            )
            for gap in gaps
        ]
    skipped = [name for name in applicable if name not in rules]
    not_checked += [
        NotChecked(rule=name, reason="--select or --ignore excluded this check") for name in skipped
    ]
    if not context.splits:
        not_checked.append(
            NotChecked(
                rule="damaged-record", reason="no records were found, so none could be checked"
            )
        )
    judged.sort(key=lambda pair: _rank(pair[0]))
    findings = [finding for finding, _ in judged]
    failing = SEVERITIES[: 1 + request.strict]
    layouts = (split.summary.layout for split in context.splits)
    return Report(
        ok=not any(finding.severity in failing for finding in findings)
        and not (request.strict and unsettled),
        trainers=context.trainers,
        verdicts=_verdicts(findings, rules, context, request),
        records=sum(split.summary.records for split in context.splits),
        layout=next((layout.name for layout in layouts if layout), None),
        splits=tuple(
            SplitCounts(
                name=split.role,
                label=valid(split.label),
                files=len(split.summary.inputs),
                records=split.summary.records,
                boxes=split.boxes,
            )
            for split in context.splits
        ),
        findings=tuple(findings),
        combined_fix=combined_fix([fix for _, fix in judged if fix], context, request),
        not_checked=tuple(not_checked),
        memory=tuple(estimates(context)),
        model_fit=tuple(model_fits(context)),
        notes=tuple(notes),
        _has_given_config=request.config is not None,
    )


def _in_wrong_format(context: Context) -> list[ScannedSplit]:
    return [
        split
        for split in context.splits
        if split.systematic_error and split.systematic_error.is_certain
    ]


def _run_rules(
    rules: Sequence[str], context: Context
) -> Iterator[tuple[str, list[tuple[Violation, str]], list[Unchecked]]]:
    """Run each rule.

    The rules for the symptoms of a wrong box format skip the splits that have it.
    """
    explained = _in_wrong_format(context) if _WRONG_FORMAT in rules else []
    others = context._replace(splits=[split for split in context.splits if split not in explained])
    for name in rules:
        yield name, *run_rule(name, others if name in SYMPTOMS else context)


def _verdicts(
    findings: Sequence[Finding], rules: Sequence[str], context: Context, request: CheckOptions
) -> dict[str, str]:
    worst = worst_effects(
        context, (pair for finding in findings for pair in finding.effects.items())
    )
    if other := for_other_trainers(context, request):
        about_data = [name for name in rules if RULES[name].group not in _NOT_FOR_OTHER_TRAINERS]
        effects = (
            (trainer, reaction.effect)
            for _, violations, _ in _run_rules(about_data, other)
            for violation, _ in violations
            for trainer, reaction in violation.reactions.items()
        )
        worst |= worst_effects(other, effects)
    return {name: worst[name] for name in TRAINERS if name in worst}


def _rank(finding: Finding) -> tuple[int, bool]:
    return SEVERITIES.index(finding.severity), "crash" not in finding.effects.values()


def _lacking_input(rule: Rule, context: Context) -> list[Unchecked]:
    """Return why a selected rule could not run. Such a rule reports nothing by itself."""
    if not rule.group.is_about_configuration and not context.splits:
        return [Unchecked("no records were found")]
    if not rule.applies_to(context):
        lacking = "detection keys; add --trainer NAME" if rule.for_detection else "images"
        return [Unchecked(f"the records contain no {lacking}")]
    if rule.requires and not rule.requires.is_met(context):
        return [Unchecked(f"this check needs {rule.requires.description}")]
    return []


def _symptoms(context: Context, splits: list[ScannedSplit]) -> tuple[str, ...]:
    only = context._replace(splits=splits)
    return tuple(name for name in SYMPTOMS if splits and run_rule(name, only)[0])


def _only_ignored_symptoms(context: Context, request: CheckOptions) -> bool:
    """Return whether the user ignores every symptom of the wrong box format, and so accepts it."""
    if not {*request.ignore} & {*SYMPTOMS} or _WRONG_FORMAT in request.select:
        return False
    shown = {*_symptoms(context, [split for split in context.splits if split.systematic_error])}
    return bool(shown) and shown <= {*request.ignore}


def run_rule(name: str, context: Context) -> tuple[list[tuple[Violation, str]], list[Unchecked]]:
    """Return a rule's violations with their severities, and its reasons for skipping data.

    Violations with the same cause are merged into one.
    """
    causes: dict[tuple[str, str, str], Violation] = {}
    reasons = {}
    for verdict in RULES[name].judge(context) if RULES[name].applies_to(context) else ():
        if isinstance(verdict, Unchecked):
            reasons[verdict] = True
        elif level := _severity(verdict, context):
            key = (verdict.message, verdict.fix, level)
            causes[key] = _joined(causes[key], verdict) if key in causes else verdict
    return [(violation, key[2]) for key, violation in causes.items()], list(reasons)


def _joined(first: Violation, second: Violation) -> Violation:
    return first._replace(
        count=first.count + second.count,
        examples=[*first.examples, *second.examples],
        records=[*first.records, *second.records],
        reactions={**second.reactions, **first.reactions},
    )


def _severity(violation: Violation, context: Context) -> str | None:
    affected = violation.reactions
    if not affected:
        return violation.otherwise
    if not context.is_detection:
        certain = True
    elif context.knowledge == "nothing":
        certain = len(affected) == len(context.trainers) and not violation.conditional
    else:
        # The first is the trainer that was named or implied; any other may merely be in use.
        certain = context.trainers[0] in affected
    return violation.at_most if certain else "warning"


def _consequences(reactions: Reactions) -> tuple[Consequence, ...]:
    groups = defaultdict(list)
    for trainer, reaction in reactions.items():
        groups[reaction.effect, reaction.what, reaction.error].append(trainer)
    return tuple(
        Consequence(
            trainers=tuple(trainers),
            effect=effect,
            description=what,
            error=error or None,
            _of_every_trainer=len(trainers) == len(TRAINERS),
        )
        for (effect, what, error), trainers in sorted(groups.items(), key=lambda item: item[0][0])
    )


def _finding(
    rule: str,
    violation: Violation,
    fix: PrintedFix | None,
    severity: str,
    context: Context,
    request: CheckOptions,
) -> Finding:
    command: str | None
    if fix:
        command, losses = fix_command(request, fix.flags), fix.losses
    else:
        command, losses = show_command(rule, violation, context, request), []
    prose, *shown = violation.fix.split("\n")
    advice = [" ".join([prose, *losses]), *shown, f"  {command}"] if command else [violation.fix]
    reactions = {
        name: violation.reactions[name] for name in context.trainers if name in violation.reactions
    }
    is_brief = context.knowledge == "nothing" and 0 < len(reactions) < len(context.trainers)
    in_a_terminal = 1 if is_brief or severity == "note" else _IN_A_TERMINAL
    return Finding(
        rule=rule,
        severity=severity,
        effects={trainer: reaction.effect for trainer, reaction in reactions.items()},
        count=violation.count,
        _image_format=violation.image_format,
        unit=plural(violation.unit),
        message=violation.sentence,
        consequences=_consequences(reactions),
        fix="\n".join(advice),
        command=command,
        examples=tuple(violation.examples[: request.examples_shown]),
        _examples_shown=in_a_terminal if request.examples is None else request.examples_shown,
        _is_brief=is_brief,
        _is_suspicion=violation.suspected,
        _losses=tuple(losses),
        _advice_by_trainer=violation.advice_by_trainer,
        _about_setup=RULES[rule].group.is_about_configuration,
    )
