"""Rules about edited copies. Images with the same bytes belong to the rules of `dataset`."""

from __future__ import annotations

from collections.abc import Iterator

from fastscan._check import needs
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, rule
from fastscan._check.rules.dataset.splits import NO_EVALUATION, is_union
from fastscan._check.violation import (
    COUNT,
    Severity,
    Unchecked,
    Verdicts,
    Violation,
    example,
    twin_detail,
)
from fastscan._results.check import Example
from fastscan._scan.tally import Near, Occurrence, Tally, occurrence_of_twin
from fastscan._words import counted, printable, shortened

_UNDECODED = "pictures were not compared; remove --no-decode"
_NAME_CHARS = 40
_DROP = ("--drop", "near-leakage")


@rule(
    "near-leakage",
    group=Group.COPIES,
    finds="Evaluation records with an edited copy in training: the same picture and the same "
    "boxes, perhaps recompressed, resized, brightened, mirrored or turned. Also, even with "
    "`--no-decode`, those that Roboflow's file names trace to a source image of training.",
    why="The model is scored on what it has seen, so the scores are too good. It comes of "
    "augmenting before splitting, or of joining datasets that share images.",
    fix="Split first, and augment only the training split. `fastscan fix --drop near-leakage` "
    "leaves the leaked records out of the evaluation split. It takes the edited copies, "
    "and with `--no-decode` the records whose names match.",
    symptoms=["scores are too good"],
    needs=[needs.EVAL],
    decodes=True,
)
def near_leakage(context: Context) -> Verdicts:
    if not context.of_role("eval"):
        yield Unchecked(NO_EVALUATION)
    for train, split in _pairs(context):
        near, where = split.near(train), f"{COUNT} of the {printable(split.label)} split"
        theirs = f"the {printable(train.label)} split"
        yield from _gaps(near, context)
        yield from _paired(
            near.copies,
            train,
            f"An edited copy of an image from {theirs}, with the same boxes, in {where}, so "
            "scores will be too good.",
            "Split first, and augment only the training split.",
            "warning",
            _DROP,
        )
        by_name = _paired(
            near.names,
            train,
            f"The Roboflow name of a source image from {theirs} in {where}, so scores may be too "
            "good. Only the names match.",
            "Unrelated images can share a name, so look at the pairs. If they are copies, split "
            "first, and augment only the training split. `fastscan fix` with `--no-decode --drop "
            "near-leakage` goes by these names.",
            "warning",
        )
        # With --no-decode there are only names, so a --drop of this rule can mean nothing else.
        for violation in by_name:
            yield violation._replace(suspected=True, spared=context.decoded)


@rule(
    "near-duplicate",
    group=Group.COPIES,
    finds="Records that are an edited copy of an earlier one in the split, with the same boxes.",
    why="Such an image weighs more, and leaks if the split is ever divided at random. Augmented "
    "copies are often meant, so this is only a note.",
    fix="None, if they are meant. `fastscan fix --drop near-duplicate` keeps the first.",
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
        f"An edited copy of an earlier image, with the same boxes, in {COUNT} of the "
        f"{printable(split.label)} split.",
        "None, if the copies are meant. Keep them together if you divide this split.",
        "note",
    )


@rule(
    "shared-scene",
    group=Group.COPIES,
    finds="Evaluation records that look like a training image, but have other boxes or none.",
    why="They may be frames of one fixed camera or video, or one picture annotated twice. The "
    "scores then say little about other scenes.",
    fix="Split by camera or by video, if the model is to work on other scenes.",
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
            f"A scene from the {printable(train.label)} split, with other boxes or none, in "
            f"{COUNT} of the {printable(split.label)} split.",
            "Split by camera or by video, if the model is to work on other scenes.",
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
        yield Unchecked(f"{counted(near.unseen, 'image')} gave no picture to compare", partial=True)
    if near.crowded:
        reason = f"{counted(near.crowded, 'record')} had too many lookalikes to compare with all"
        yield Unchecked(reason, partial=True)


def _paired(
    tally: Tally,
    twins: ScannedSplit,
    message: str,
    fix: str,
    severity: Severity,
    repair: tuple[str, ...] | None = None,
) -> Iterator[Violation]:
    """The problem for a tally, with examples that can be drawn beside their twins."""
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
