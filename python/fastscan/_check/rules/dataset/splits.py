"""Rules about the dataset as a whole. None of these stops a trainer."""

from __future__ import annotations

import math

from fastscan import _core
from fastscan._check import needs
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, rule
from fastscan._check.rules.dataset.equal_records import BY_CHANCE, are_equal_by_chance
from fastscan._check.rules.dataset.shift import differences
from fastscan._check.violation import (
    ARE,
    COUNT,
    HAVE,
    Unchecked,
    Verdicts,
    Violation,
    by_count,
    example,
    twin_detail,
    violations_from,
)
from fastscan._files.split_inputs import series_of
from fastscan._files.splits import Split
from fastscan._scan.rewriting import count_mergeable
from fastscan._scan.tally import ClassTally
from fastscan._words import counted, printable, quoted

NO_EVALUATION = "no evaluation split was given; add --eval PATH"
# A gap is reported if its probability in a shuffled dataset is lower than this.
_LOG_CHANCE = math.log(1e-12)
# The shuffle buffer that is assumed when no trainer is known.
_USUAL_BUFFER = 1000


@rule(
    "duplicate-image",
    group=Group.DATASET,
    finds="Several records in the same split contain exactly the same image bytes.",
    why="A duplicated image has more weight in training. If a converter writes one record for "
    "each box, the model also learns to treat the other objects in the image as background.",
    fix="Write one record for each image. `fastscan fix --merge-duplicates` merges the boxes of "
    "the duplicates into one record.",
)
@each_split
def duplicate_image(split: ScannedSplit) -> Verdicts:
    if split.repeats.overflowed and split.summary.images:
        most = _core.MOST_FINGERPRINTS
        yield Unchecked(
            f"only a sample of {most:,} records was checked for duplicates", partial=True
        )
    otherwise = split.repeats.images_annotated_otherwise
    differing = (
        f" The boxes or other features differ in {counted(otherwise, 'record')}."
        if otherwise
        else ""
    )
    advice, repair = _fix_of_duplicates(split)
    yield from violations_from(
        split.repeats.images,
        f"{COUNT} in the {split.label} split {HAVE} the same image as another record.{differing}",
        " ".join(["Write one record for each image, with all of its boxes.", *advice]),
        detail=twin_detail(split.summary),
        otherwise="warning",
        repair=repair,
    )
    yield from _in_other_training_splits(split)


def _in_other_training_splits(split: ScannedSplit) -> Verdicts:
    """Report records that are also in the first training split.

    Only the user knows whether both splits are used for training, so --drop is not suggested.
    """
    training = split.context.of_role("train")
    first = training[0] if training else split
    if split is first or split.role != "train" or are_equal_by_chance(first):
        return
    if any(is_union(split, held_out) for held_out in split.context.of_role("eval")):
        return
    what = _compared(split)
    for violation in violations_from(
        split.summary.shared_with(first.summary),
        f"{COUNT} in the {printable(split.label)} split {by_count('duplicates', 'duplicate')} "
        f"{what}s from the {printable(first.label)} split.",
        f"If you train on both splits, keep each {what} in only one of them.",
        detail=twin_detail(first.summary, f"the {first.label} split's "),
        otherwise="warning",
    ):
        yield violation._replace(records=())


def _compared(split: ScannedSplit) -> str:
    return "record" if 2 * split.repeats.records_compared > split.summary.records else "image"


def _fix_of_duplicates(split: ScannedSplit) -> tuple[list[str], tuple[str, ...] | None]:
    """Return sentences of advice, and the flags for `fix` if they would change anything."""
    if not split.repeats.images_annotated_otherwise:
        return [], ("--drop", "duplicate-image")
    if any(found.is_pipe for found in split.summary.inputs):
        return [], None
    merged = count_mergeable(split.context.scanner, split.summary)
    advice = (
        ["Merging keeps every box, and uses the name and id of the first record."] if merged else []
    )
    if apart := split.repeats.images.records - merged:
        advice.append(
            f"{counted(apart, 'record')} cannot be merged, for example because an object was "
            "annotated twice or a label differs. For each of these images, decide which record "
            "is correct."
        )
    return advice, ("--merge-duplicates",) if merged else None


@rule(
    "split-leakage",
    group=Group.DATASET,
    finds="An evaluation image is also in the training split, with exactly the same bytes. If "
    "the records have no main image, the rule compares entire records, as `duplicate-record` "
    "does.",
    why="The model is evaluated on data that it saw in training, so the scores are too good.",
    fix="Split the data by image or by source video. `fastscan fix --drop split-leakage` removes "
    "the leaked records from the evaluation split.",
    symptoms=["scores are too good"],
    needs=[needs.EVAL],
)
def split_leakage(context: Context) -> Verdicts:
    if not context.of_role("eval"):
        yield Unchecked(NO_EVALUATION)
    for train in context.of_role("train"):
        for split in context.of_role("eval"):
            if is_union(train, split):
                continue
            tally = split.summary.shared_with(train.summary)
            if tally and are_equal_by_chance(train):
                yield BY_CHANCE
                continue
            of_images = _compared(split) == "image"
            leaked = f"{HAVE} an image that is also" if of_images else f"{ARE} also"
            yield from violations_from(
                tally,
                f"{COUNT} in the {printable(split.label)} split {leaked} in the "
                f"{printable(train.label)} split. Evaluation scores will be too good.",
                "Split the data by image or by source video, so that each image is in only one "
                "split."
                if of_images
                else "Put each record in only one split.",
                detail=twin_detail(train.summary, f"the {train.label} split's "),
                otherwise="warning",
                repair=("--drop", "split-leakage")
                if tally.records < split.summary.records
                else None,
            )


def is_union(train: ScannedSplit, held_out: ScannedSplit) -> bool:
    """Return whether `train` combines the train split and `held_out`, as `trainval` does."""
    if not train.guessed or train.label == "train":
        return False
    kinds = Split(label=train.label).kinds
    parts = [split for split in train.context.splits if split.label == "train"]
    if not (held_out.kind in kinds if kinds else parts):
        return False
    if kinds and train.repeats.overflowed:
        return True  # Only a sample of its images is known, so its name has to be believed.
    return all(
        0
        < max(part.summary.images, part.repeats.records_compared)
        <= part.summary.shared_with(train.summary).records
        for part in (held_out, *parts)
    )


@rule(
    "split-shift",
    group=Group.DATASET,
    finds="An evaluation split differs from the training split in its classes, box sizes, boxes "
    "per image or image size. A difference is reported if it is at least 20 percentage points "
    "and at least four standard errors.",
    why="The scores then measure the model on a different kind of data than it was trained on. "
    "They may be much better or much worse than its real performance.",
    fix="Take both splits from the same sources, unless the difference is intentional.",
    needs=[needs.EVAL],
    droppable=False,
)
def split_shift(context: Context) -> Verdicts:
    if not context.of_role("eval"):
        yield Unchecked(NO_EVALUATION)
    for train in context.of_role("train")[:1]:
        for split in context.of_role("eval"):
            found = differences(train, split)
            clauses = (
                f"{what} make up {other:.0%} in {split.label} but {one:.0%} in {train.label}"
                for what, one, other in found[:3]
            )
            if found:
                yield Violation(
                    message=f"The {split.label} split ({COUNT}) is very different from the "
                    f"{train.label} split: {'; '.join(clauses)}.",
                    fix="Take both splits from the same sources, unless the difference is "
                    "intentional. Run `fastscan stats` to compare the splits side by side.",
                    count=split.summary.records,
                    examples=[example(at) for at in split.summary.first_images[:1]],
                    otherwise="warning",
                )


@rule(
    "unshuffled",
    group=Group.DATASET,
    finds="The training records are not shuffled: one class is missing from a long part at the "
    "start or end of the split. Images without boxes count as a class here. That part must "
    "be longer than the shuffle buffer, and too long to happen by chance.",
    why="Trainers shuffle records only within a buffer, which holds 64 records in EfficientDet. "
    "The model therefore sees one class after another, and forgets the earlier classes.",
    fix="Run `fastscan fix --shuffle`.",
    symptoms=["one class ... learned ... better"],
    droppable=False,
)
def unshuffled(context: Context) -> Verdicts:
    for split in context.of_role("train"):
        summary = split.summary
        buffer = min(
            (
                view.reader.shuffle_buffer_size.value * view.reader.shuffle.value
                for view in split.views
            ),
            default=_USUAL_BUFFER,
        )
        # Trainers shuffle the order of the files, so short files are shuffled enough.
        if max((file.records for file in split.files), default=0) <= buffer:
            continue
        if split.guessed and len({series_of(file.path) for file in split.files}) > 1:
            yield Unchecked(
                "the files in the folder have unrelated names, so the order of their records is "
                "unknown",
                True,
            )
            continue
        background = summary.background
        gaps = [(_gap(split, row), row) for row in [*split.classes, background] if row.last]
        gap, row = max(gaps, key=lambda pair: pair[0], default=(0, background))
        if gap > buffer:
            what = (
                "Images without boxes appear"
                if row is background
                else f"Class {quoted(row.text) if row.text else row.id} appears"
            )
            yield Violation(
                message=f"The {split.label} split ({COUNT}) is not shuffled. {what} in "
                f"{counted(row.tally.records, 'record')}, but not in a run of "
                f"{counted(gap, 'consecutive record')}. The shuffle buffer holds only "
                f"{counted(buffer, 'record')}.",
                fix="Shuffle the records before writing them.",
                count=summary.records,
                examples=[example(at) for at in row.tally.occurrences],
                otherwise="warning",
                repair=("--shuffle",),
            )


def _gap(split: ScannedSplit, row: ClassTally) -> int:
    """Return the longer run without the class at either end, or 0 if chance explains it."""
    assert row.last is not None
    summary, first = split.summary, row.tally.occurrences[0]
    starts = split.first_records
    before = starts[first.input.path] + first.record
    after = summary.records - 1 - starts[summary.inputs[row.last[0]].path] - row.last[1]
    gap = min(max(before, after), summary.records - 1)
    return gap if row.tally.records * math.log1p(-gap / summary.records) < _LOG_CHANCE else 0
