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
    COUNT,
    Unchecked,
    Verdicts,
    Violation,
    example,
    twin_detail,
    violations_from,
)
from fastscan._files.split_inputs import series_of
from fastscan._files.splits import Split
from fastscan._scan.rewriting import count_mergeable
from fastscan._scan.tally import ClassTally
from fastscan._words import counted, printable, quoted

NO_EVALUATION = "no evaluation split given; add --eval PATH"
# A gap counts if a shuffled dataset would have one less often than this.
_LOG_CHANCE = math.log(1e-12)
# The shuffle buffer that is assumed when no trainer is known.
_USUAL_BUFFER = 1000


@rule(
    "duplicate-image",
    group=Group.DATASET,
    finds="Records whose image bytes repeat those of another record in the split.",
    why="The image weighs more in training. A converter that writes one record for each box makes "
    "every other object of the image count as background.",
    fix="Write one record for each image. `fastscan fix --merge-duplicates` joins their boxes.",
)
@each_split
def duplicate_image(split: ScannedSplit) -> Verdicts:
    if split.repeats.overflowed and split.summary.images:
        most = _core.MOST_FINGERPRINTS
        yield Unchecked(f"only a sample of {most:,} records was compared for repeats", partial=True)
    otherwise = split.repeats.images_annotated_otherwise
    differing = f" In {otherwise:,} the boxes or other features differ." if otherwise else ""
    advice, repair = _fix_of_duplicates(split)
    yield from violations_from(
        split.repeats.images,
        f"The image of another record in {COUNT} of the {split.label} split.{differing}",
        " ".join(["Write one record for each image, with all of its boxes.", *advice]),
        detail=twin_detail(split.summary),
        otherwise="warning",
        repair=repair,
    )
    yield from _in_other_training_splits(split)


def _in_other_training_splits(split: ScannedSplit) -> Verdicts:
    """Only the user knows whether both are trained on, so no record is offered for dropping."""
    training = split.context.of_role("train")
    first = training[0] if training else split
    if split is first or split.role != "train" or are_equal_by_chance(first):
        return
    if any(is_union(split, held_out) for held_out in split.context.of_role("eval")):
        return
    what = _compared(split)
    for violation in violations_from(
        split.summary.shared_with(first.summary),
        f"The {printable(split.label)} split repeats the {what}s of the {printable(first.label)} "
        f"split in {COUNT}.",
        f"If you train on both splits, keep each {what} in only one of them.",
        detail=twin_detail(first.summary, f"the {first.label} split's "),
        otherwise="warning",
    ):
        yield violation._replace(records=())


def _compared(split: ScannedSplit) -> str:
    return "record" if 2 * split.repeats.records_compared > split.summary.records else "image"


def _fix_of_duplicates(split: ScannedSplit) -> tuple[list[str], tuple[str, ...] | None]:
    """Sentences of advice, and the flags of `fix` if they would change anything."""
    if not split.repeats.images_annotated_otherwise:
        return [], ("--drop", "duplicate-image")
    if any(found.is_pipe for found in split.summary.inputs):
        return [], None
    merged = count_mergeable(split.context.scanner, split.summary)
    advice = ["Merging keeps every box, and the first record's name and id."] if merged else []
    if apart := split.repeats.images.records - merged:
        advice.append(
            f"{counted(apart, 'record')} cannot be merged, for example because an object was "
            "drawn twice or a label differs. Decide which record of each such image is right."
        )
    return advice, ("--merge-duplicates",) if merged else None


@rule(
    "split-leakage",
    group=Group.DATASET,
    finds="Evaluation records whose image bytes also occur in the training split. "
    "Records without a main image are compared as a whole, "
    "as for `duplicate-record`.",
    why="The model is scored on what it has seen, so the scores are too good.",
    fix="Split by image, or by source video. `fastscan fix --drop split-leakage` leaves the "
    "leaked records out of the evaluation split.",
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
            yield from violations_from(
                tally,
                f"{'An image' if of_images else 'A copy of a record'} from the "
                f"{printable(train.label)} split in {COUNT} of the "
                f"{printable(split.label)} split, so scores "
                f"will be too good.",
                "Split by image, or by source video."
                if of_images
                else "Put each record in only one split.",
                detail=twin_detail(train.summary, f"the {train.label} split's "),
                otherwise="warning",
                repair=("--drop", "split-leakage")
                if tally.records < split.summary.records
                else None,
            )


def is_union(train: ScannedSplit, held_out: ScannedSplit) -> bool:
    """Whether `train` unites the `train` split with the other one, as `trainval` and `all` do."""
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
    finds="An evaluation split whose classes, box sizes, boxes per image or image size differ from "
    "training by 20 points of share or more, and by four standard errors.",
    why="The scores then describe other data than the model was trained on, and may be far better "
    "or worse than it will do.",
    fix="Draw both splits from the same sources, unless the difference is meant.",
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
                f"{what} are {other:.0%}, against {one:.0%}" for what, one, other in found[:3]
            )
            if found:
                yield Violation(
                    message=f"The {COUNT} of the {split.label} split differ markedly from "
                    f"{train.label}: {'; '.join(clauses)}.",
                    fix="Draw both splits from the same sources, unless the difference is meant. "
                    "`fastscan stats` shows them side by side.",
                    count=split.summary.records,
                    examples=[example(at) for at in split.summary.first_images[:1]],
                    otherwise="warning",
                )


@rule(
    "unshuffled",
    group=Group.DATASET,
    finds="A class, or the images without boxes, absent from the start or the end of the training "
    "split for longer than the shuffle buffer and than chance allows.",
    why="Trainers shuffle only within a buffer, of 64 records in EfficientDet, so they see one "
    "class after another and forget the earlier ones.",
    fix="`fastscan fix --shuffle`.",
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
            yield Unchecked("the folder's files have unrelated names, so are no one sequence", True)
            continue
        background = summary.background
        gaps = [(_gap(split, row), row) for row in [*split.classes, background] if row.last]
        gap, row = max(gaps, key=lambda pair: pair[0], default=(0, background))
        if gap > buffer:
            what = (
                "Images without boxes are"
                if row is background
                else f"Class {quoted(row.text) if row.text else row.id} is"
            )
            yield Violation(
                message=f"The {COUNT} of the {split.label} split are not shuffled. {what} in "
                f"{counted(row.tally.records, 'record')}, yet absent from {gap:,} in a "
                f"row, and the shuffle buffer holds {buffer:,}.",
                fix="Shuffle the records before writing them.",
                count=summary.records,
                examples=[example(at) for at in row.tally.occurrences],
                otherwise="warning",
                repair=("--shuffle",),
            )


def _gap(split: ScannedSplit, row: ClassTally) -> int:
    """The longer of the runs before and after a class, if chance cannot explain it."""
    assert row.last is not None
    summary, first = split.summary, row.tally.occurrences[0]
    starts = split.first_records
    before = starts[first.input.path] + first.record
    after = summary.records - 1 - starts[summary.inputs[row.last[0]].path] - row.last[1]
    gap = min(max(before, after), summary.records - 1)
    return gap if row.tally.records * math.log1p(-gap / summary.records) < _LOG_CHANCE else 0
