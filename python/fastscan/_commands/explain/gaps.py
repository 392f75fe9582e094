"""Explains why a cause cannot be ruled out although its rule found nothing."""

from __future__ import annotations

from collections.abc import Iterator

from fastscan._check import needs
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.options import CheckOptions
from fastscan._check.registry import RULES
from fastscan._check.rule import Rule
from fastscan._check.runner import CheckRun
from fastscan._results.check import NotChecked
from fastscan._scan.damage import is_joint

# The rules of these groups cannot fully check a record that has one of these problems.
_HIDES = {
    "wrong-type": (Group.LENGTHS, Group.BOXES, Group.CLASSES, Group.MASKS),
    "length-mismatch": (Group.BOXES, Group.CLASSES),
    "undecodable-image": (Group.IMAGES,),
}


def gaps_in(checked: CheckRun, request: CheckOptions, name: str) -> list[NotChecked]:
    """Return the rule's own reasons for skipping data, and the inputs that it did not receive."""
    rule, context = RULES[name], checked.context
    reasons = [skipped.reason for skipped in checked.report.not_checked if skipped.rule == name]
    reasons = reasons or list(_setup_gaps(rule, context, request))[:1]
    if not rule.group.is_about_configuration or name == "eval-size":
        reasons += list(_record_gaps(rule, context))[:1]
    reasons = reasons or [
        f"the records with {finding.rule} could not be fully checked"
        for finding in checked.report.findings
        if finding.rule != name and rule.group in _HIDES.get(finding.rule, ())
    ]
    return [NotChecked(rule=name, reason=reason) for reason in dict.fromkeys(reasons)]


def revision_gaps(context: Context, message: str) -> list[NotChecked]:
    """Report a config field that the known API revisions accept but the user's trainer rejects."""
    if not (context.config and context.config.pipeline):
        return []
    from fastscan._check.trainers.od_api.protos import refused_though_valid

    if not (name := refused_though_valid(message, context.config.pipeline)):
        return []
    reason = (
        f"the Object Detection API from 2022 accepts {name}, so your installed version is "
        "probably older. Update it, and compile its protos again"
    )
    return [NotChecked(rule="bad-config", reason=reason)]


def _setup_gaps(rule: Rule, context: Context, request: CheckOptions) -> Iterator[str]:
    if needs.CONFIG in rule.needs:
        if not context.config:
            yield "no config was given; add --config FILE"
        elif not context.config.readable:
            yield "the config could not be read"
        elif rule.name == "bad-config" and context.config.trainer == "model-garden":
            yield "fastscan checks only the Model Garden settings that it uses itself"
        elif rule.requires is needs.A_PIPELINE_CONFIG and not context.config.pipeline:
            yield "this check works only for the Object Detection API"
    if needs.LABEL_MAP in rule.needs:
        if any(unresolved.lacks_label_map for unresolved in context.unresolved):
            yield "a label map that the config refers to was not found"
        elif not context.label_maps:
            yield "no label map was given; add --label-map FILE"
        elif rule.name == "class-id-conflict" and any(
            label_map.names for label_map in context.label_maps
        ):
            yield "the class list contains only names, so there are no ids to compare with"
    if (needs.EVAL in rule.needs or rule.name == "eval-size") and not context.of_role("eval"):
        yield "no evaluation split was given; add --eval PATH"
    was_found = context.config and not request.config
    if (
        rule.name == "config-path"
        and not was_found
        and (request.paths or request.eval or request.label_map)
    ):
        yield "fastscan read the paths on the command line instead of the paths in the config"


def _record_gaps(rule: Rule, context: Context) -> Iterator[str]:
    if not context.splits:
        yield "no records were found, so none could be checked"
    if any(unresolved.lacks_records for unresolved in context.unresolved):
        yield "some record files that the config refers to were not found"
    for split in context.splits:
        if not rule.group.is_about_files:
            yield from _content_gaps(rule, split)
        elif rule.name in ("damaged-record", "compressed-file", "empty-file") and any(
            file.damage and not file.records for file in split.files
        ):
            yield f"a file of the {split.role} split could not be read"


def _content_gaps(rule: Rule, split: ScannedSplit) -> Iterator[str]:
    summary = split.summary
    if not summary.records:
        yield f"no record of the {split.role} split was read"
    elif not all(is_joint(span) for file in split.files for span in file.damage):
        yield f"part of the {split.role} split could not be read"
    elif rule.group.needs_images and summary.images < summary.records:
        yield f"some records of the {split.role} split are not detection Examples"
