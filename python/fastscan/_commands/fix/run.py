"""The steps of one `fix`, in order."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from fastscan import _core
from fastscan._check import needs
from fastscan._check.analysis.class_numbering import Classes, Numbering
from fastscan._check.options import CheckOptions
from fastscan._check.registry import RULES
from fastscan._check.rules.boxes.wrong_format import names_of
from fastscan._check.runner import CheckRun, examine
from fastscan._check.sources import Sources, gather
from fastscan._commands.fix.choosing import (
    first_files,
    notes_on_emptied,
    split_off_validation,
    take_samples,
)
from fastscan._commands.fix.companions import companions, several_datasets
from fastscan._commands.fix.drops import drop_and_merge
from fastscan._commands.fix.edits import edits_for, reason_to_hold
from fastscan._commands.fix.label_maps import label_maps_to_copy
from fastscan._commands.fix.labels import numbering_for
from fastscan._commands.fix.notes import note_on_skipped, notes_on
from fastscan._commands.fix.options import FixOptions
from fastscan._commands.fix.places import place
from fastscan._commands.fix.plan import groups_of
from fastscan._commands.fix.recheck import check_copy
from fastscan._errors import InputError, UsageError
from fastscan._files.output.staging import Stage, refuse_unsafe, refuse_without_rename, staged
from fastscan._files.store import Input
from fastscan._formats.labels.write import label_map_text
from fastscan._results.fix import Repair
from fastscan._scan.rewriting import Rewrite, Rewritten, rewrite
from fastscan._scan.scanner import Scanner
from fastscan._scan.selection import read_subset
from fastscan._words import encoded, listed, printable, quoted

LABEL_MAP = "label_map.pbtxt"
# If one of these changes is skipped, the copy is not what the user asked for.
_REQUESTED = ("reread-box", "drop-class", "drop-box", "merge-boxes")
# The copy is also not valid if a repair was skipped because it would have hidden an error.
_WOULD_HIDE = ("last-boxes", "stale-size")


def run(scanner: Scanner, request: CheckOptions, options: FixOptions) -> Repair:
    finder = scanner.finder
    for name in () if request.decode else options.drop:
        if RULES[name].requires is needs.DECODED_IMAGES:
            raise UsageError(
                f"--drop {name} needs to decode and compare the images. Remove --no-decode"
            )
    sources = gather(finder, request, finds_config=False)
    inputs = _inputs(sources)
    loses_records = options.drop or options.merge_duplicates or options.selects
    if loses_records and len(finder.distinct(inputs)) < len(inputs):
        raise UsageError(
            "the same file is in two splits, so it is not clear which split to remove records from"
        )
    if not options.dry_run:
        refuse_without_rename(os.fsdecode(options.out))
    dropped = _core.Drops()
    subset = read_subset(scanner, inputs, only=options.only, without=options.without, drops=dropped)
    before = _check_input(scanner, request, sources, options)
    context, folder = before.context, os.fsdecode(options.out)
    _refuse_unfit(before, options)
    classes = Classes(context, options.rename, options.dropped_classes)
    numbering = numbering_for(classes, options)
    edits = [
        edits_for(split, classes, numbering, options, subset, first_file)
        for split, first_file in zip(context.splits, first_files(context), strict=True)
    ]
    held = [reason for split in context.splits if (reason := reason_to_hold(split, options))]
    notes = [*held, *notes_on(classes, request, options)]
    drop_and_merge(scanner, context, edits, dropped, options)
    emptied = notes_on_emptied(context, dropped, options)
    notes += emptied
    notes += take_samples(scanner, context, edits, dropped, options)
    val_records, on_validation = split_off_validation(scanner, context, edits, dropped, options)
    groups = groups_of(context, options, dropped, val_records)
    base = place(finder, context, groups, as_tree=several_datasets(finder, inputs, groups))
    names = [output.name for group in groups for output in group.outputs]
    log = f"changes-{os.path.basename(names[0])[:200]}.jsonl"
    files, on_maps = label_maps_to_copy(finder, context, inputs, groups, base, options)
    changes_classes = any(old != new for old, new in numbering.by_id.items())
    described, on_descriptions = companions(finder, inputs, groups, changes_classes=changes_classes)
    files |= _not_there(folder, described)
    notes += [*on_validation, *on_maps, *on_descriptions]
    new_map = os.path.join(folder, LABEL_MAP) if options.writes_label_map else None
    if new_map:
        files[LABEL_MAP] = encoded(label_map_text(numbering.names))
    refuse_unsafe(folder, [*names, log, *files], inputs)

    seed = options.seed if options.shuffle else None
    plan = Rewrite(
        groups=groups, shuffle_seed=seed, edits=edits, dropped=dropped, log=None, spill=None
    )
    if options.dry_run:
        totals, report = rewrite(scanner, inputs, plan), before.report
    else:
        with staged(folder) as stage:
            totals = rewrite(scanner, inputs, _staged_plan(plan, stage, log))
            _refuse_half_done(totals, numbering)
            if not totals.changes:
                stage.discard(log)
            for name, data in files.items():
                stage.write(name, data)
        report = check_copy(scanner, request, sources, groups, folder, new_map)
    notes += map(note_on_skipped, totals.skipped)
    unmet = any(
        skipped.change in _REQUESTED or skipped.doubt in _WOULD_HIDE for skipped in totals.skipped
    )
    return Repair(
        ok=report.ok and not held and not unmet and not emptied,
        dry_run=options.dry_run,
        records_in=totals.records_in,
        records_out=totals.records_out,
        records_dropped=totals.records_in - totals.records_out,
        records_edited=totals.records_edited,
        outputs=tuple(os.path.join(folder, name) for name in names),
        log=os.path.join(folder, log) if totals.changes else None,
        label_map=new_map,
        changes=totals.changes,
        notes=tuple(notes),
        check=report,
    )


def _check_input(
    scanner: Scanner, request: CheckOptions, sources: Sources, options: FixOptions
) -> CheckRun:
    """Run the checks that affect the copy. The other checks run later, on the copy."""
    splits_off = options.val_split is not None
    decides = splits_off or any(RULES[name].decodes for name in options.drop)
    if decides:
        scanner.decoded = _core.DecodedImages()
    decoded = (decides and request.decode) or (options.dry_run and request.decodes)
    sources = sources._replace(setup=sources.setup._replace(decoded=decoded))
    needs_findings = bool(options.drop) or options.dry_run
    return examine(
        scanner, request, sources, hits=bool(options.drop), skips_key_checks=not needs_findings
    )


def _not_there(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    """Leave out files that already exist unchanged, as when splits are fixed one at a time."""
    paths = {name: Path(folder, name) for name in files}
    return {
        name: data
        for name, data in files.items()
        if not (paths[name].is_file() and paths[name].read_bytes() == data)
    }


def _refuse_half_done(totals: Rewritten, numbering: Numbering) -> None:
    """Raise if a dropped class remains in a record, where it may now have another class's id."""
    for skipped in totals.skipped:
        if skipped.change == "drop-class" and (numbering.by_text or numbering.by_id):
            raise InputError(
                f"{note_on_skipped(skipped)} The id of the remaining class could be given to "
                "another class, so nothing was written."
            )


def _refuse_unfit(before: CheckRun, options: FixOptions) -> None:
    context = before.context
    known = {name for split in context.splits for name in names_of(split)}
    for name in options.boxes_as if isinstance(options.boxes_as, Mapping) else ():
        if name not in known:
            labels = listed(split.label for split in context.splits)
            raise UsageError(
                f"--boxes-as names the split {quoted(name)}, which does not exist. The input has "
                f"only {labels}"
            )
    for file in (file for split in context.splits for file in split.files):
        if not file.records and file.damage and file.damage[0].kind == "not-tfrecord":
            raise InputError(f"cannot fix {printable(file.path)}: it is {file.damage[0].message}")

    for finding in before.report.findings if options.shards or options.chooses else ():
        if (finding.rule, finding.severity) == ("missing-shard", "error"):
            raise InputError(
                f"{finding.message} Writing new shards would hide that problem. To continue "
                "anyway, add --ignore missing-shard."
            )


def _inputs(sources: Sources) -> list[Input]:
    inputs = [found for split in sources.splits for found in split.inputs]
    for unresolved in sources.setup.unresolved:
        setting = unresolved.setting
        if unresolved.lacks_records:
            raise InputError(printable(f"{setting.where}: {setting.value} matches no file"))
    if not inputs:
        raise UsageError("there are no records to fix. Give the paths of the TFRecord files")
    if pipes := [found.path for found in inputs if found.is_pipe]:
        raise UsageError(
            f"fix reads its input more than once, but {printable(pipes[0])} is a pipe. Save the "
            "data to a file first"
        )
    return inputs


def _staged_plan(plan: Rewrite, stage: Stage, log: str) -> Rewrite:
    """Gives each output a path. Without one, nothing is written."""
    groups = [
        group._replace(
            outputs=[output._replace(path=stage.add(output.name)) for output in group.outputs]
        )
        for group in plan.groups
    ]
    return plan._replace(groups=groups, log=stage.add(log), spill=stage.path)
