"""Rules about what kind of message a record holds."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.violation import (
    COUNT,
    Severity,
    Unchecked,
    Verdicts,
    Violation,
    violations_from,
)

QUIRKS = {
    "split-list": "a list goes on after its first packed chunk, and only that chunk is read",
    "second-list": "a feature holds two lists, and only the first is read",
    "partial-float": "packed floats end in part of a float",
    "overrun": "a length runs past the end of its message, or is padded",
    "padded-tag": "the features come under a padded tag, and are all skipped",
    "stray-bytes": "there are bytes that belong to no field",
    "empty-repeat": "a key is repeated, the last time without a list",
    "key-not-utf8": "a key is not UTF-8",
}


def _of_other_type(split: ScannedSplit) -> int:
    seen = split.summary.seen
    return seen("unparsable-payload").records + seen("foreign-payload").records


def _has_examples(split: ScannedSplit) -> bool:
    """An empty payload is a valid message of every type, so it does not count."""
    others = _of_other_type(split) + split.summary.seen("empty-payload").records
    return split.summary.records > others


@rule(
    "not-example",
    group=Group.PAYLOADS,
    finds="A record that is no `tf.train.Example`: a `SequenceExample`, another protobuf type, "
    "or no protobuf at all. A dataset with no Example at all is valid, unless it is for a trainer.",
    why="Another type often parses without error, as an Example with no features or with only "
    "its context, so the trainer complains of a missing image instead.",
    fix="Convert the data to Examples. For sequences, the Object Detection API has "
    "`input_type: TF_SEQUENCE_EXAMPLE`.",
    symptoms=[
        "Could not parse example input",
        Symptom("is required but could not be found", rank=1),
        Symptom("Can't parse serialized Example", rank=1),
        Symptom("Data types don't match", rank=2),
    ],
)
@each_split
def not_example(split: ScannedSplit) -> Verdicts:
    context = split.context
    has_examples = any(map(_has_examples, context.splits))
    if (
        context.knowledge == "nothing"
        and not has_examples
        and any(map(_of_other_type, context.splits))
    ):
        if count := _of_other_type(split):
            # A note, so that `explain` can still give it as the cause of a parser's error.
            yield Violation(
                message=f"Another type of payload than Example in {COUNT}. That is valid, but "
                "only the files and their checksums were checked.",
                fix="Read them with the parser of their own type, since TensorFlow's Example "
                "parser finds no features in them. `fastscan show` prints their fields.",
                count=count,
                otherwise="note",
            )
        return
    seen, no_image = split.summary.seen, split.reactions("image.absent")
    # The drop takes every record of this rule, and a sequence holds sound data.
    sequences = any(other.summary.seen("sequence-payload") for other in split.context.splits)
    can_drop = split.summary.images and not sequences
    advice = "Write one tf.train.Example for each image."
    if not split.summary.images:
        advice = "Write the same type of message in every record."
    if_no_trainer_is_hurt: Severity | None = None if context.is_detection else "warning"
    for tally, what, reactions, is_other_type in (
        (
            seen("unparsable-payload"),
            "Bytes that TensorFlow cannot parse as an Example",
            split.reactions("payload.unparsable"),
            True,
        ),
        (seen("foreign-payload"), "Another protobuf type than Example", no_image, True),
        (seen("empty-payload"), "No features at all", no_image, False),
    ):
        yield from violations_from(
            tally,
            f"{what} in {COUNT}.",
            f"{advice} `fastscan schema` shows what is there.",
            reactions=reactions,
            otherwise="error" if has_examples and is_other_type else if_no_trainer_is_hurt,
            repair=("--drop", "not-example") if can_drop and reactions else None,
        )
    if tally := seen("sequence-payload"):
        yield from violations_from(
            tally,
            f"A SequenceExample in {COUNT}, where an Example is expected.",
            "For the Object Detection API, set input_type: TF_SEQUENCE_EXAMPLE in the "
            "input reader. Other trainers need one Example for each frame.",
            reactions=split.reactions("image.absent", lambda view: not view.reader.sequence.value),
            conditional=True,
        )
        yield Unchecked("the frames of a SequenceExample are not looked into", partial=True)
    if split.summary.images:
        yield Violation(
            message=f"An Example in {COUNT}, where the config expects a SequenceExample.",
            fix="Remove input_type: TF_SEQUENCE_EXAMPLE from the input reader.",
            count=split.summary.images,
            reactions=split.reactions("key.absent", lambda view: view.reader.sequence.value),
        )


@rule(
    "parsers-disagree",
    group=Group.PAYLOADS,
    finds="An encoding that `tf.io.parse_example` and protobuf's own parser read differently.",
    why="Trainers use `parse_example`, so a script that inspects records with `Example.FromString` "
    "sees other values than training does. fastscan follows `parse_example`.",
    fix="Write the records with an official protobuf library.",
)
@each_split
def parsers_disagree(split: ScannedSplit) -> Verdicts:
    for quirk, tally in split.summary.seen_by_kind("quirk").items():
        # Only a padded tag can make an Example look like another type.
        if quirk != "padded-tag" and not any(map(_has_examples, split.context.splits)):
            continue
        yield from violations_from(
            tally,
            f"TensorFlow's two parsers differ on {COUNT}: {QUIRKS[quirk]}.",
            "Write the records again from their source, with an official protobuf library. "
            "Parsing and saving these would keep only one of the two readings.",
            otherwise="warning",
        )
