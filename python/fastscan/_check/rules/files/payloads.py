"""Rules about what kind of message a record holds."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.violation import (
    ARE,
    COUNT,
    HAVE,
    Severity,
    Unchecked,
    Verdicts,
    Violation,
    by_count,
    violations_from,
)

QUIRKS = {
    "split-list": "a list has more data after its first packed chunk, which TensorFlow ignores",
    "second-list": "a feature has two lists, and TensorFlow reads only the first",
    "partial-float": "a packed float list ends with an incomplete float",
    "overrun": "a length field is padded, or points past the end of its message",
    "padded-tag": "the features have a padded tag, so TensorFlow skips all of them",
    "stray-bytes": "some bytes do not belong to any field",
    "empty-repeat": "a key is repeated, and its last entry has no list",
    "key-not-utf8": "a key is not valid UTF-8",
}


def _of_other_type(split: ScannedSplit) -> int:
    seen = split.summary.seen
    return seen("unparsable-payload").records + seen("foreign-payload").records


def _has_examples(split: ScannedSplit) -> bool:
    """Return whether any record is an Example.

    An empty payload is a valid message of every type, so it does not count.
    """
    others = _of_other_type(split) + split.summary.seen("empty-payload").records
    return split.summary.records > others


@rule(
    "not-example",
    group=Group.PAYLOADS,
    finds="A record is not a `tf.train.Example`. It is a `SequenceExample`, another protobuf "
    "type, or not a protobuf message. A dataset that has no Examples at all is valid, unless you "
    "check it for a trainer.",
    why="Another message type often parses without an error. It looks like an Example that has "
    "no features, or only the context features. The trainer then reports a missing image, which "
    "hides the real cause.",
    fix="Convert the data to Examples. To read sequences with the Object Detection API, set "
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
                message=f"{COUNT} {ARE} not in tf.train.Example format. That is valid, but "
                "fastscan checked only the files and their checksums.",
                fix="Read these records with the parser for their own type, because TensorFlow's "
                "Example parser finds no features in them. Run `fastscan show` to print their "
                "fields.",
                count=count,
                otherwise="note",
            )
        return
    seen, no_image = split.summary.seen, split.reactions("image.absent")
    # --drop would remove every record that this rule reports, including valid sequences.
    sequences = any(other.summary.seen("sequence-payload") for other in split.context.splits)
    can_drop = split.summary.images and not sequences
    advice = "Write one tf.train.Example for each image."
    if not split.summary.images:
        advice = "Write the same type of message in every record."
    if_no_trainer_is_affected: Severity | None = None if context.is_detection else "warning"
    for tally, what, reactions, is_other_type in (
        (
            seen("unparsable-payload"),
            "cannot be parsed as an Example by TensorFlow",
            split.reactions("payload.unparsable"),
            True,
        ),
        (seen("foreign-payload"), f"{HAVE} a protobuf type other than Example", no_image, True),
        (seen("empty-payload"), f"{HAVE} no features at all", no_image, False),
    ):
        yield from violations_from(
            tally,
            f"{COUNT} {what}.",
            f"{advice} Run `fastscan schema` to see what the records contain.",
            reactions=reactions,
            otherwise="error" if has_examples and is_other_type else if_no_trainer_is_affected,
            repair=("--drop", "not-example") if can_drop and reactions else None,
        )
    if tally := seen("sequence-payload"):
        yield from violations_from(
            tally,
            f"{COUNT} {by_count('is a SequenceExample', 'are SequenceExamples')}, but the trainer "
            "expects Examples.",
            "For the Object Detection API, set input_type: TF_SEQUENCE_EXAMPLE in the "
            "input reader. Other trainers need one Example for each frame.",
            reactions=split.reactions("image.absent", lambda view: not view.reader.sequence.value),
            conditional=True,
        )
        yield Unchecked("fastscan does not check the frames of a SequenceExample", partial=True)
    if split.summary.images:
        yield Violation(
            message=f"{COUNT} {by_count('is an Example', 'are Examples')}, but the config expects "
            "SequenceExamples.",
            fix="Remove input_type: TF_SEQUENCE_EXAMPLE from the input reader.",
            count=split.summary.images,
            reactions=split.reactions("key.absent", lambda view: view.reader.sequence.value),
        )


@rule(
    "parsers-disagree",
    group=Group.PAYLOADS,
    finds="A record is encoded in a way that `tf.io.parse_example` and protobuf's own parser "
    "read differently.",
    why="Trainers use `parse_example`. A script that inspects the records with "
    "`Example.FromString` therefore sees different values than the trainer does. fastscan reads "
    "records in the same way as `parse_example`.",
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
            f"TensorFlow's Example parser and protobuf's own parser read {COUNT} differently: "
            f"{QUIRKS[quirk]}.",
            "Write the records again from the source data, with an official protobuf library. Do "
            "not just read and save these records, because the parser that you use may drop "
            "values.",
            otherwise="warning",
        )
