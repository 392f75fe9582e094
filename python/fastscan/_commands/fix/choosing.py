"""Samples each split, and splits off a validation split from the training split."""

from __future__ import annotations

from itertools import accumulate

from fastscan import _core
from fastscan._check.context import Context, ScannedSplit
from fastscan._commands.fix.options import FixOptions
from fastscan._errors import UsageError
from fastscan._scan.rewriting import Edits, SampleRequest, choose, previewed
from fastscan._scan.scanner import Scanner
from fastscan._scan.summary import Summary
from fastscan._words import counted, listed, quoted, valid

VAL_LABEL = "val"


def first_files(context: Context) -> list[int]:
    """The number of each split's first input, among those of all splits."""
    return list(accumulate((len(split.files) for split in context.splits), initial=0))[:-1]


def records_left(split: ScannedSplit, first_file: int, dropped: _core.Drops) -> int:
    return sum(file.records - dropped.count(at) for at, file in enumerate(split.files, first_file))


def notes_on_emptied(context: Context, dropped: _core.Drops, options: FixOptions) -> list[str]:
    cause = "--drop"
    if options.selects:
        cause = "The selection, with --drop," if options.drop else "The selection"
    return [
        f"{cause} removes every record of the {split.label} split, which does not fix the "
        "problem. Do not use this copy in place of the input."
        for split, first in zip(context.splits, first_files(context), strict=True)
        if split.summary.records and not records_left(split, first, dropped)
    ]


def take_samples(
    scanner: Scanner,
    context: Context,
    edits: list[Edits],
    dropped: _core.Drops,
    options: FixOptions,
) -> list[str]:
    """Drops the other records, and returns notes."""
    notes = []
    for split, own, first in zip(context.splits, edits, first_files(context), strict=True):
        total = records_left(split, first, dropped)
        if options.sample is None or total <= options.sample:
            continue
        sample_request = SampleRequest(
            edits=own,
            records=options.sample,
            seed=options.seed,
            divides=False,
            threads=scanner.threads,
        )
        taken, lacking = choose(scanner, dropped, split.summary.inputs, sample_request)
        note = f"The sample has {taken:,} of the {total:,} records of the {split.label} split."
        notes.append(f"{note} It is too small to include {_classes(lacking)}." if lacking else note)
    return notes


def split_off_validation(
    scanner: Scanner,
    context: Context,
    edits: list[Edits],
    dropped: _core.Drops,
    options: FixOptions,
) -> tuple[int, list[str]]:
    """Marks the records of the new split, and returns their number and notes."""
    if options.val_split is None:
        return 0, []
    at = _training_split(context)
    split, first = context.splits[at], first_files(context)[at]
    total = records_left(split, first, dropped)
    records = max(1, round(total * options.val_split))
    decoded = _with_pictures(scanner, split, edits[at], options)
    sample_request = SampleRequest(
        edits=edits[at],
        records=records,
        seed=options.seed,
        divides=True,
        decoded=decoded.outcome,
        threads=scanner.threads,
    )
    taken, lacking = choose(scanner, dropped, split.summary.inputs, sample_request)
    if not taken and not split.summary.images:
        raise UsageError(
            f"cannot move any record of the {split.label} split to validation, because training "
            "would then lose its only record or the only record of a class. Duplicates count as "
            "one record"
        )
    if not taken:
        raise UsageError(
            f"cannot move any image of the {split.label} split to validation, because training "
            "would then lose its only image or the only image of a class. Duplicates count as "
            "one image"
        )
    note = (
        f"The {VAL_LABEL} split has {taken:,} of the {counted(total, 'record')} "
        f"of the {split.label} split ({taken / total:.0%})."
    )
    if lacking:
        note += (
            f" It does not contain {_classes(lacking)}, because there are too few images to put "
            "some in both splits."
        )
    near = decoded.near(None)
    if near.sampled or near.crowded:
        note += (
            " Not every pair of images could be compared, so edited copies of one image may be "
            "in both splits."
        )
    return taken, [note]


def _with_pictures(
    scanner: Scanner, split: ScannedSplit, edits: Edits, options: FixOptions
) -> Summary:
    """A summary in which edited copies can be found, as a check of the output would find them."""
    summary = split.summary
    if options.changes_records:
        return previewed(scanner, summary, edits, decode=True)
    # Dropping and merging hide records from the comparisons of the first scan.
    if split.context.decoded and not (options.drop or options.merge_duplicates):
        return summary
    return scanner.scan(summary.inputs, statistics=True, observations=True, decode=True)


def _training_split(context: Context) -> int:
    found = [at for at, split in enumerate(context.splits) if split.role == "train"]
    if len(found) != 1:
        labels = listed(context.splits[at].label for at in found) if found else "none"
        raise UsageError(f"--val-split needs exactly one training split, but found {labels}")
    if there := [
        split.label for split in context.of_role("eval") if split.label.startswith(VAL_LABEL)
    ]:
        raise UsageError(
            f"there is already a {there[0]} split. To create another validation split, give only "
            "the training files"
        )
    return found[0]


def _classes(names: list[str]) -> str:
    return valid(f"the {'classes' if names[1:] else 'class'} {listed(map(quoted, names), 5)}")
