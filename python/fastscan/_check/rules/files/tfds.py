"""Rules about records that disagree with the files in which TFDS describes them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from fastscan._check.context import Context, ScannedSplit
from fastscan._check.descriptions import by_folder, features_files, is_named_by_tfds
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.violation import ARE, COUNT, Unchecked, Verdicts, Violation, file_example
from fastscan._files.shards import shard_named
from fastscan._files.urls import is_url
from fastscan._formats import tfds
from fastscan._results.files import File
from fastscan._scan.declared import StoredLists, stored_lists
from fastscan._words import counted, printable, quoted

_REBUILD = "Download or build the dataset again."


def _unreadable(path: str, error: tfds.DescriptionError) -> Violation | Unchecked:
    if not isinstance(error, tfds.InvalidJsonError):
        return Unchecked(f"fastscan could not interpret {printable(path)}: {error}", partial=True)
    return Violation(
        message=f"{printable(path)} cannot be read, because {error}.",
        fix=f"TFDS cannot load the dataset with this file. {_REBUILD}",
        count=1,
        unit="file",
        examples=[file_example(path)],
        otherwise="error",
    )


@rule(
    "dataset-info-mismatch",
    group=Group.DESCRIPTIONS,
    finds="The name of a shard, or its number of records, differs from what TFDS's "
    "`dataset_info.json` lists.",
    why="TFDS opens the files that `dataset_info.json` lists, and calculates slices such as "
    "`train[:10%]` from the listed lengths. It stops if it reads a different number of records "
    "than it expects.",
    fix=f"{_REBUILD} If you changed the records on purpose, correct `shardLengths`.",
    symptoms=[
        "Input dataset was expected to contain",
        Symptom("No such file or directory", rank=3),
    ],
    droppable=False,
)
def dataset_info_mismatch(context: Context) -> Verdicts:
    files = {file.path: file for split in context.splits for file in split.files}
    inputs = (found for split in context.splits for found in split.summary.inputs)
    for folder, shards in by_folder(inputs).items():
        if (content := context.scanner.finder.beside(shards[0], tfds.INFO)) is None:
            continue
        try:
            splits = tfds.read_splits(content, shards[0].path)
        except tfds.DescriptionError as error:
            if any(map(is_named_by_tfds, shards)):
                yield _unreadable(os.path.join(folder, tfds.INFO), error)
            continue
        read = {os.path.basename(found.path): files[found.path] for found in shards}
        for split in splits:
            yield from _wrong_lengths(split, read)
            yield from _absent_files(split, folder, read)


def _wrong_lengths(split: tfds.ListedSplit, read: dict[str, File]) -> Verdicts:
    wrong = [
        file_example(file.path, f"has {counted(file.records, 'record')}, not {length:,}")
        for name, length in split.shards.items()
        # Damage has its own finding, and explains the difference.
        if (file := read.get(name)) and not file.damage and file.records != length
    ]
    if wrong:
        yield Violation(
            message=f"The number of records in {COUNT} differs from the number that {tfds.INFO} "
            "lists.",
            fix=f"{_REBUILD} If you changed the records on purpose, correct shardLengths.",
            count=len(wrong),
            unit="file",
            examples=wrong,
            otherwise="error",
        )


def _absent_files(split: tfds.ListedSplit, folder: str, read: dict[str, File]) -> Verdicts:
    # Files that were not asked for may still be in the bucket.
    if is_url(folder):
        return
    paths = [os.path.join(folder, name) for name in split.shards]
    absent = [path for path in paths if not os.path.exists(path)]
    if not absent:
        return
    others = [name for name in read if f"-{split.name}.tfrecord-" in name]
    is_all = len(absent) == len(paths)
    # A gap in a numbered set is found by the rule missing-shard.
    if not is_all and shard_named(absent[0]):
        return
    violation = Violation(
        message=f"{COUNT} that {tfds.INFO} lists for the split {quoted(split.name)} {ARE} missing "
        "from the folder.",
        fix=f"TFDS opens only files with the listed names. {_REBUILD} If you resharded or renamed "
        f"the files on purpose, correct {tfds.INFO}.",
        count=len(absent),
        unit="file",
        examples=[file_example(path, "missing") for path in absent[:10]],
        otherwise="error",
    )
    if is_all and not others:
        fix = "You do not need to do anything unless you want to read that split."
        violation = violation._replace(fix=fix, otherwise="note")
    yield violation


@rule(
    "features-mismatch",
    group=Group.DESCRIPTIONS,
    finds="TFDS's `features.json` declares a key that is missing from some records, or that has "
    "a different type or number of values in them.",
    why="TFDS parses each record as `features.json` describes it, and stops at the first record "
    "that does not match.",
    fix="Use the `features.json` that was written with these records, or build the dataset again.",
    symptoms=[
        Symptom("is required but could not be found", rank=2),
        Symptom("Can't parse serialized Example", rank=2),
        Symptom("Data types don't match", rank=3),
        "values is not a multiple of stride length",
    ],
    droppable=False,
)
@each_split
def features_mismatch(split: ScannedSplit) -> Verdicts:
    summary = split.summary
    contents = features_files(split.context.scanner.finder, summary.inputs)
    if not contents:
        return
    if len({*contents.values()}) > 1 or not all(
        is_named_by_tfds(found) and os.path.dirname(found.path) in contents
        for found in summary.inputs
    ):
        yield Unchecked(
            f"the files in the split do not all have the same {tfds.FEATURES}", partial=True
        )
        return
    folder, content = next(iter(contents.items()))
    path = os.path.join(folder, tfds.FEATURES)
    try:
        declared = tfds.read_features(content)
    except tfds.DescriptionError as error:
        yield _unreadable(path, error)
        return
    if (stored := stored_lists(summary)) is None:
        yield Unchecked(f"the records have too many keys to compare with {tfds.FEATURES}", True)
        return
    records, lists = stored
    for key, wanted in declared.items():
        for fault in _faults(wanted, lists.get(key, []), records):
            yield Violation(
                message=f"{tfds.FEATURES} declares {quoted(key)}{fault} of the "
                f"{printable(split.label)} split.",
                fix=f"TFDS stops at the first record that does not match. Use the {tfds.FEATURES} "
                "that was written with these records, or build the dataset again.",
                count=1,
                unit="file",
                examples=[file_example(path)],
                otherwise="error",
            )


def _faults(wanted: tfds.DeclaredKey, lists: list[StoredLists], records: int) -> Iterator[str]:
    """Yield a clause for each mismatch. Each completes "features.json declares KEY"."""
    lacking = records - sum(stored.records for stored in lists)
    if wanted.required and lacking:
        yield f", but that key is missing from {counted(lacking, 'record')}"
    for stored in lists:
        if stored.kind != wanted.kind:
            place = counted(stored.records, "record")
            yield f" as {wanted.kind}, but its type is {stored.kind} in {place}"
        elif wrong := [length for length in stored.lengths if not wanted.fits(length)]:
            amount = ("" if wanted.is_fixed else "a multiple of ") + counted(wanted.values, "value")
            yield f" with {amount}, but it has {counted(wrong[0], 'value')} in a record"
