"""Rules about edited copies of images. `splits` has the rules for identical images."""

from __future__ import annotations

from collections.abc import Iterator

from fastscan._check import needs
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, rule
from fastscan._check.rules.dataset.splits import NO_EVALUATION, is_union
from fastscan._check.violation import (
    COUNT,
    HAVE,
    Severity,
    Unchecked,
    Verdicts,
    Violation,
    by_count,
    example,
    twin_detail,
)
from fastscan._results.check import Example
from fastscan._scan.tally import Near, Occurrence, Tally, occurrence_of_twin
from fastscan._words import counted, printable, shortened

_UNDECODED = "images were not compared by appearance; remove --no-decode"
_NAME_CHARS = 40
_DROP = ("--drop", "near-leakage")


@rule(
    "near-leakage",
    group=Group.COPIES,
    finds="An evaluation image has an edited copy in the training split. The copy shows the same "
    "picture with the same boxes, but may be recompressed, resized, brightened, mirrored or "
    "rotated. The rule also reports evaluation records whose Roboflow file name shows the same "
    "source image as a training record. The check of names also works with `--no-decode`.",
    why="The model is evaluated on images that it saw in training, so the scores are too good. "
    "This happens when you augment the data before you split it, or combine datasets that share "
    "images.",
    fix="Split the data first, and then augment only the training split. `fastscan fix --drop "
    "near-leakage` removes the leaked records from the evaluation split. By default it removes "
    "the edited copies. With `--no-decode` it removes the records whose names match.",
    symptoms=["scores are too good"],
    needs=[needs.EVAL],
    decodes=True,
)
def near_leakage(context: Context) -> Verdicts:
    if not context.of_role("eval"):
        yield Unchecked(NO_EVALUATION)
    for train, split in _pairs(context):
        near, where = split.near(train), f"{COUNT} in the {printable(split.label)} split"
        theirs = f"the {printable(train.label)} split"
        yield from _gaps(near, context)
        yield from _paired(
            near.copies,
            train,
            f"{where} {HAVE} an edited copy of an image from {theirs}, with the same boxes. "
            "Evaluation scores will be too good.",
            "Split the data first, and then augment only the training split.",
            "warning",
            _DROP,
        )
        by_name = _paired(
            near.names,
            train,
            f"{where} {HAVE} the same Roboflow source image name as a record in {theirs}, so "
            "evaluation scores may be too good. Only the names match.",
            "Unrelated images can have the same name, so look at the pairs. If they are copies, "
            "split the data first, and then augment only the training split. To remove the "
            "records whose names match, run `fastscan fix` with `--no-decode --drop "
            "near-leakage`.",
            "warning",
        )
        # With --no-decode there are only names, so a --drop of this rule can mean nothing else.
        for violation in by_name:
            yield violation._replace(suspected=True, spared=context.decoded)


@rule(
    "near-duplicate",
    group=Group.COPIES,
    finds="An image is an edited copy of an earlier image in the same split, with the same boxes.",
    why="The image has more weight in training, and it can leak into evaluation if you later "
    "divide the split at random. Augmented copies are often intentional, so this is only a note.",
    fix="You do not need to do anything if the copies are intentional. Otherwise, run `fastscan "
    "fix --drop near-duplicate`, which keeps only the first copy.",
    decodes=True,
    requires=needs.DECODED_IMAGES,
)
@each_split
def near_duplicate(split: ScannedSplit) -> Verdicts:
    if not split.context.decoded:
        if split.summary.images:
            yield Unchecked(_UNDECODED)
        return
    near = split.near(None)
    yield from _gaps(near, split.context)
    yield from _paired(
        near.copies,
        split,
        f"{COUNT} in the {printable(split.label)} split {HAVE} an edited copy of an earlier "
        "image, with the same boxes.",
        "You do not need to do anything if the copies are intentional. If you divide this split, "
        "keep all copies of an image in the same part.",
        "note",
    )


@rule(
    "shared-scene",
    group=Group.COPIES,
    finds="An evaluation image looks like a training image, but has different boxes or no boxes.",
    why="The images may be frames from the same fixed camera or video, or one picture that was "
    "annotated twice. The scores then say little about how the model works on other scenes.",
    fix="If the model must work on other scenes, split the data by camera or by video.",
    needs=[needs.EVAL],
    decodes=True,
    requires=needs.DECODED_IMAGES,
)
def shared_scene(context: Context) -> Verdicts:
    if not context.of_role("eval"):
        yield Unchecked(NO_EVALUATION)
    for train, split in _pairs(context):
        if not context.decoded:
            yield Unchecked(_UNDECODED)
            return
        near = split.near(train)
        yield from _gaps(near._replace(crowded=0), context)
        yield from _paired(
            near.scenes,
            train,
            f"{COUNT} in the {printable(split.label)} split {by_count('shows', 'show')} the same "
            f"scene as an image in the {printable(train.label)} split, but with different boxes "
            "or no boxes.",
            "If the model must work on other scenes, split the data by camera or by video.",
            "note",
        )


def _pairs(context: Context) -> Iterator[tuple[ScannedSplit, ScannedSplit]]:
    for train in context.of_role("train"):
        yield from (
            (train, split) for split in context.of_role("eval") if not is_union(train, split)
        )


def _gaps(near: Near, context: Context) -> Iterator[Unchecked]:
    if not context.decoded:
        yield Unchecked(_UNDECODED, partial=True)
    if near.sampled:
        yield Unchecked("only a sample of the records was searched for copies", partial=True)
    if near.unseen:
        yield Unchecked(
            f"{counted(near.unseen, 'image')} could not be compared by appearance", partial=True
        )
    if near.crowded:
        reason = (
            f"{counted(near.crowded, 'record')} had too many similar images to be compared with "
            "all of them"
        )
        yield Unchecked(reason, partial=True)


def _paired(
    tally: Tally,
    twins: ScannedSplit,
    message: str,
    fix: str,
    severity: Severity,
    repair: tuple[str, ...] | None = None,
) -> Iterator[Violation]:
    """Yield the violation for a tally. Each example refers to the record that it matches."""
    if not tally:
        return
    detail = twin_detail(twins.summary, f"the {twins.label} split's ")

    def with_twin(occurrence: Occurrence) -> Example:
        twin = occurrence_of_twin(twins.summary.inputs, occurrence).location
        name = twin.name and shortened(twin.name, _NAME_CHARS)
        return example(occurrence, detail(**occurrence.detail | {"name": name}))._replace(
            _twin=twin
        )

    yield Violation(
        message=message,
        fix=fix,
        count=tally.records,
        examples=[with_twin(occurrence) for occurrence in tally.occurrences],
        records=[tally],
        otherwise=severity,
        repair=repair,
    )
