"""The commands that findings print.

Each runs as printed, and comes with a warning about data loss.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import count, pairwise

from fastscan._check.analysis.class_numbering import Classes, is_misread
from fastscan._check.context import Context
from fastscan._check.options import CheckOptions, rule_names
from fastscan._check.violation import Violation
from fastscan._errors import UsageError
from fastscan._files.find import as_patterns
from fastscan._files.split_inputs import mixed_splits
from fastscan._results.frozen import Frozen
from fastscan._scan.tally import Tally
from fastscan._words import counted, shell_word, undashed

# More paths than this probably came from a shell glob, so the printed command uses a glob too.
_PATHS_SHOWN = 4
# These rules drop only copies of records that are kept, so they may drop most of a split.
_OF_COPIES = ("duplicate-image", "split-leakage", "near-leakage")
_OF_READING = ("damaged-record", "not-example")
DAMAGE_IS_LOST = "The damaged parts of the files will be missing from the copy."


class PrintedFix(Frozen):
    """The `fix` flags that fix one finding."""

    rule: str
    flags: tuple[str, ...]
    losses: Sequence[str]
    """Sentences about the data that the command removes. They are printed before the command."""
    dropped: Sequence[Tally]


def fix_command(request: CheckOptions, flags: Sequence[str]) -> str:
    return command_line("fix", request, *flags, "--out", undashed(_free(request.suggested_out)))


def check_command(request: CheckOptions) -> str:
    """Return the command that repeats this check."""
    flags = ["--select", ",".join(request.select)] if request.select else []
    flags += ["--ignore", ",".join(request.ignore)] if request.ignore else []
    return command_line("check", request, *flags, *(["--strict"] if request.strict else []))


def command_line(command: str, request: CheckOptions, *flags: str) -> str:
    """Return a command line with the same inputs and configuration as `request`."""
    if request.with_found_config and _depends_on_config(command, flags):
        request = request.with_found_config
    words = ["fastscan", command, *_few(as_patterns(request.paths))]
    words += [word for path in _few(as_patterns(request.eval)) for word in ("--eval", path)]
    for option in ("config", "trainer", "hparams", "model", "label_map", "num_classes", "ram"):
        if (value := getattr(request, option)) is not None:
            words += [f"--{option.replace('_', '-')}", undashed(str(value))]
    if not request.decode:
        words.append("--no-decode")
    if request.no_config:
        words.append("--no-config")
    words += request.scanner_flags
    return " ".join(map(shell_word, [*words, *flags]))


def _depends_on_config(command: str, flags: Sequence[str]) -> bool:
    """Return whether the command needs the discovered config as a flag.

    `fix` does not search for a config, but a config's settings can decide which records it drops.
    """
    dropped = [rules for flag, rules in pairwise(flags) if flag == "--drop"]
    return command == "fix" and not set(rule_names(dropped)) <= {*_OF_COPIES, *_OF_READING}


def droppable(rule: str, violations: Sequence[Violation]) -> list[Tally]:
    """Return the records that `--drop` removes. Records that clipping repairs are not included."""
    repaired = [
        violation
        for violation in violations
        if violation.repair == () and rule == "box-out-of-range"
    ]
    return [
        tally
        for violation in violations
        if violation not in repaired and not violation.spared
        for tally in violation.records
    ]


def show_command(
    rule: str, violation: Violation, context: Context, request: CheckOptions
) -> str | None:
    """Return a `show` command for a suspected problem, which needs inspection and not a fix."""
    if violation.suspected and _can_run((), context):
        return command_line("show", request, "--rule", rule, "--out", _free("pairs"))
    return None


def fix_for(
    rule: str,
    violation: Violation,
    siblings: Sequence[Violation],
    context: Context,
) -> PrintedFix | None:
    """Return the fix for one of a rule's violations, or None if there is no safe fix."""
    repair = violation.repair
    if repair is None or violation.suspected or not _can_run(repair, context):
        return None
    losses = [violation.loses] if violation.loses else []
    tallies = droppable(rule, siblings) if "--drop" in repair else []
    if "--drop" in repair:
        records = counted(sum(tally.records for tally in tallies), "record")
        rest = "" if rule in _OF_COPIES else ", including any valid boxes"
        losses.append(f"This command drops {'up to ' if len(tallies) > 1 else ''}{records}{rest}.")
    damaged = any(file.damage for split in context.splits for file in split.files)
    if damaged and rule != "damaged-record":
        losses.append(DAMAGE_IS_LOST)
    fix = PrintedFix(rule=rule, flags=repair, losses=losses, dropped=tallies)
    return fix if leaves_enough([fix], context) else None


def _can_run(repair: tuple[str, ...], context: Context) -> bool:
    inputs = [found for split in context.splits for found in split.summary.inputs]
    files = [file for split in context.splits for file in split.files]
    if (
        any(found.is_pipe for found in inputs)
        or any(
            not file.records and file.damage and file.damage[0].kind == "not-tfrecord"
            for file in files
        )
        or any(unresolved.lacks_records for unresolved in context.unresolved)
        or not inputs
    ):
        return False
    if {"--drop", "--merge-duplicates"} & {*repair}:
        return len({found.identity for found in inputs}) == len(inputs)
    if "--shuffle" in repair:
        return not any(
            mixed_splits([file.path for file in split.files])
            for split in context.splits
            if not split.guessed
        )
    layouts = filter(None, (split.summary.layout for split in context.splits))
    if {"--relabel", "--compact-ids"} & {*repair} and any(
        "label" not in layout.keys for layout in layouts
    ):
        return False
    if "--relabel" in repair and any(map(is_misread, context.label_maps)):
        return False
    if {"--relabel", "--compact-ids", "--rename"} & {*repair}:
        try:
            Classes(context).from_map()
        except UsageError:
            return False
    return True


def leaves_enough(fixes: Sequence[PrintedFix], context: Context) -> bool:
    """Return whether every split keeps enough records. Dropping most of a split is not a fix."""
    dropped = {fix.rule: fix.dropped for fix in fixes if fix.dropped}
    for split in context.splits if dropped else ():
        inputs = {id(found) for found in split.summary.inputs}
        gone = {
            rule: sum(
                tally.records
                for tally in tallies
                if tally.occurrences and id(tally.occurrences[0].input) in inputs
            )
            for rule, tallies in dropped.items()
        }
        lost = sum(records for rule, records in gone.items() if rule not in _OF_COPIES)
        total = split.summary.records
        if any(gone.values()) and (sum(gone.values()) >= total or lost > total / 2):
            return False
    return True


def _free(folder: str) -> str:
    names = (f"{folder}-{number}" if number > 1 else folder for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _few(paths: list[str]) -> list[str]:
    if len(paths) > _PATHS_SHOWN:
        import glob

        start = os.path.commonprefix(paths)
        end = os.path.commonprefix([path[len(start) :][::-1] for path in paths])[::-1]
        if sorted(glob.glob(f"{start}*{end}")) == paths:
            return [undashed(f"{start}*{end}")]
    return [undashed(path) for path in paths]
