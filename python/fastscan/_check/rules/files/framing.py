"""Rules about files and their framing."""

from __future__ import annotations

from itertools import product

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import HANG, Symptom, each_split, nan_loss, no_score, rule, zero_score
from fastscan._check.trainers.registry import TRAINERS
from fastscan._check.violation import (
    ARE,
    COUNT,
    HAVE,
    Reactions,
    Unchecked,
    Verdicts,
    Violation,
    by_count,
    file_example,
)
from fastscan._files.shards import MOST_SHARDS, shard_sets
from fastscan._results.check import Example
from fastscan._results.files import Damage, File
from fastscan._scan.damage import CONTENTS, is_joint
from fastscan._words import counted, listed, printable

_AT_THE_START = (
    "corrupted record at 0",
    "Is this even a TFRecord file?",
    "Failed to parse TFRecord",
    # DALI's indexer and the `tfrecord` package use the first bytes as a size to allocate.
    "Not a valid TFRecord file",
    "datum_bytes.zfill",
    ".read(proto_len)",
)
# What the package `tfrecord` and DALI say when a file ends before its record does.
TRUNCATED_FILE_ERRORS = (
    "Failed to read the record",
    "Failed to read the start token",
    "Failed to read the end token",
    "Error reading from a file",
    "Invalid seek",
)

_FIX_BY_CONTENT = {
    "git-lfs": "Fetch the real file with `git lfs pull`.",
    "html": "The download returned a web page instead of the file. Download the raw file.",
}


def _is_foreign(file: File) -> bool:
    return bool(file.damage) and file.damage[0].kind == "not-tfrecord"


def _at_damage(split: ScannedSplit, first: Damage) -> Reactions:
    if first.tensorflow_error is None:
        return split.reactions("file.cut-silently")
    reactions = split.reactions("file.damaged")
    return {
        name: reaction._replace(error=first.tensorflow_error)
        for name, reaction in reactions.items()
    }


@rule(
    "damaged-record",
    group=Group.FILES,
    finds="A record is truncated or fails a checksum, or a file's compressed data is damaged.",
    why="TensorFlow stops at the first damaged record and never reads the rest of that file. If "
    "the file is truncated inside a record's header or inside its compressed data, TensorFlow "
    "treats that as the end of the file and reports no error.",
    fix="Make sure that your converter closes its writer, or copy or download the file again. "
    "`fastscan fix` writes a copy that keeps every intact record. If fastscan finds no damage "
    "and the offset in the error changes from run to run, the machine's memory or storage may be "
    "faulty.",
    symptoms=[
        Symptom("truncated record at N", number="offset"),
        Symptom("corrupted record at N", rank=1, number="offset"),
        Symptom("DataLossError", rank=2),
        Symptom("inflate() failed", rank=1),
        "record size too large",
        *TRUNCATED_FILE_ERRORS,
        "Compressed file ended before the end-of-stream marker was reached",
        Symptom("Error while parsing TFRecord", rank=1),
        Symptom("Input dataset was expected to contain", rank=1),
        Symptom("Not a valid TFRecord file", rank=1),
        Symptom("datum_bytes.zfill", rank=1),
    ],
    droppable=False,
)
@each_split
def damaged_record(split: ScannedSplit) -> Verdicts:
    damaged = [file for file in split.files if file.damage and not _is_foreign(file)]
    for loud, joined in product((True, False), repeat=2):
        files = [
            file
            for file in damaged
            if bool(file.damage[0].tensorflow_error) == loud and _is_only_joined(file) == joined
        ]
        if files:
            yield _joints(split, files) if joined else _damage(split, files)


def _is_only_joined(file: File) -> bool:
    return len(file.damage) == file.damaged_spans and all(map(is_joint, file.damage))


def _intact_after(files: list[File], place: str) -> str:
    count = sum(file.records - file.tensorflow_records for file in files)
    if not count:
        return ""
    return f" TensorFlow never reads the {counted(count, 'intact record')} after the first {place}."


def _spans(files: list[File]) -> list[Example]:
    return [
        Example(
            path=file.path,
            record=damage.record,
            offset=damage.offset,
            name=None,
            object=None,
            detail=f"offset {damage.offset}: {damage.message}",
        )
        for file in files
        for damage in file.damage
    ]


def _joints(split: ScannedSplit, files: list[File]) -> Violation:
    return Violation(
        message=f"{COUNT} {by_count('consists', 'consist')} of parts that were joined in a way "
        f"that TensorFlow cannot read.{_intact_after(files, 'join')}",
        fix="Write the records again as a single stream. No record is lost.",
        count=len(files),
        unit="file",
        reactions=_at_damage(split, files[0].damage[0]),
        examples=_spans(files),
        repair=(),
    )


def _damage(split: ScannedSplit, files: list[File]) -> Violation:
    any_intact = any(file.records for file in files)
    return Violation(
        message=f"{COUNT} {ARE} damaged in "
        f"{counted(len(files), 'file')}.{_intact_after(files, 'damaged part')}",
        fix="Copy or download the file again in binary mode, and check that the converter closed "
        "its writer."
        + (
            " If this is the only copy, you can save the intact records to a new file."
            if any_intact
            else ""
        ),
        count=sum(file.damaged_spans for file in files),
        reactions=_at_damage(split, files[0].damage[0]),
        examples=_spans(files),
        repair=() if any_intact else None,
        loses="The new copy will not contain the damaged or truncated records."
        if any_intact
        else "",
    )


@rule(
    "not-tfrecord",
    group=Group.FILES,
    finds="A file is not a TFRecord file. For example, it is a Git LFS pointer, a web page or an "
    "archive.",
    why="TensorFlow reads the first bytes of the file as a record length, and stops because the "
    "checksum of that length is wrong.",
    fix="Run `git lfs pull`, unpack the archive, or change the file pattern so that it matches "
    "only TFRecord files.",
    symptoms=_AT_THE_START,
    droppable=False,
)
@each_split
def not_tfrecord(split: ScannedSplit) -> Verdicts:
    for file in filter(_is_foreign, split.files):
        kind = file.damage[0]._content
        yield Violation(
            message=f"{COUNT} {ARE} not in TFRecord format. "
            f"{by_count('It contains', 'Each contains')} {CONTENTS[kind]}.",
            fix=_FIX_BY_CONTENT.get(
                kind,
                "If the file is an archive, unpack it. If it should contain records, copy it "
                "again. Otherwise, change the file pattern so that it does not match this file.",
            ),
            count=1,
            unit="file",
            reactions=_at_damage(split, file.damage[0]),
            examples=[file_example(file.path)],
        )


@rule(
    "compressed-file",
    group=Group.FILES,
    finds="A file is compressed with GZIP or ZLIB but the trainer expects uncompressed files, or "
    "the reverse.",
    why="TensorFlow does not detect compression. The Object Detection API and EfficientDet read "
    "only uncompressed files. Model Garden reads GZIP files if you set `file_type: "
    "tfrecord_compressed`.",
    fix="Run `fastscan fix --decompress`, or set Model Garden's `file_type` to match the files.",
    symptoms=[*_AT_THE_START, "incorrect header check", "Not a gzipped file"],
    droppable=False,
)
@each_split
def compressed_file(split: ScannedSplit) -> Verdicts:
    found = {
        kind: [
            file_example(file.path)
            for file in split.files
            if file.records and file.compression == kind
        ]
        for kind in ("none", "gzip", "zlib")
    }
    if not split.context.is_detection:
        yield from _compression_to_declare(found)
        return
    if plain := found["none"]:
        reactions = split.reactions("file.plain", lambda view: view.reader.compressed.value)
        # One setting covers all files, so changing it would break the others.
        fix = (
            "Compress these files with gzip, like the other files in the split."
            if found["gzip"]
            else "Set file_type: tfrecord in the config."
        )
        yield Violation(
            message=f"{COUNT} {ARE} not compressed, but the config expects compressed files.",
            fix=fix,
            count=len(plain),
            unit="file",
            reactions=reactions,
            examples=plain,
        )
    for kind, reactions in (
        ("gzip", split.reactions("file.compressed", lambda view: not view.reader.compressed.value)),
        ("zlib", split.reactions("file.compressed")),
    ):
        if files := found[kind]:
            settings = (
                TRAINERS[name].gzip_fix for name in reactions if kind == "gzip" and not plain
            )
            expects_gzip = any(view.reader.compressed.value for view in split.views)
            fix = (
                "Decompress the files, and set file_type: tfrecord in the config."
                if expects_gzip
                else "Decompress the files."
            )
            yield Violation(
                message=f"{COUNT} {ARE} compressed with {kind.upper()}.",
                fix=" ".join([fix, *filter(None, settings)]),
                count=len(files),
                unit="file",
                reactions=reactions,
                examples=files,
                conditional=kind == "gzip",
                repair=("--decompress",),
            )


def _compression_to_declare(found: dict[str, list[Example]]) -> Verdicts:
    is_mixed = sum(map(bool, found.values())) > 1
    for kind in ("gzip", "zlib"):
        if files := found[kind]:
            yield Violation(
                message=f"{COUNT} {ARE} compressed with {kind.upper()}"
                + (", but other files in the split are not." if is_mixed else "."),
                fix="Use the same compression for all files, because a reader has only one "
                "compression setting."
                if is_mixed
                else "Readers do not detect compression, so you must set it. In TensorFlow, pass "
                f'compression_type="{kind.upper()}".',
                count=len(files),
                unit="file",
                examples=files,
                otherwise="warning" if is_mixed else "note",
                repair=("--decompress",) if is_mixed else None,
            )


@rule(
    "empty-file",
    group=Group.FILES,
    finds="A file contains no records.",
    why="Many converters report success even if they wrote nothing. If there are no records at "
    "all, training hangs.",
    fix="Correct the folder paths that you give to the converter, and make sure that it closes "
    "its writer.",
    symptoms=[
        "The size of the train_data (0) couldn't be smaller than batch_size",
        "GeneratorDatasetOp::Dataset will not be optimized",
        Symptom("is closed and has insufficient elements", rank=1),
        Symptom("Content of index files should not be empty", rank=1),
        Symptom("File mapping failed", rank=1),
        HANG,
        "silent exit",
        *no_score(1),
        *nan_loss(4),
        *zero_score(4),
    ],
    droppable=False,
)
@each_split
def empty_file(split: ScannedSplit) -> Verdicts:
    empty = [file for file in split.files if not file.records and not file.damage]
    if empty:
        whole = len(empty) == len(split.files)
        inputs = "annotation and image folders" if split.context.is_detection else "inputs"
        yield Violation(
            message=f"{COUNT} {HAVE} no records"
            + (f", so the {split.label} split is empty." if whole else "."),
            fix=f"Check the {inputs} that you gave to the converter, and check that the converter "
            "closed its writer.",
            count=len(empty),
            unit="file",
            reactions=split.reactions("split.empty") if whole else {},
            examples=[file_example(file.path) for file in empty],
            otherwise="warning",
        )


@rule(
    "missing-shard",
    group=Group.FILES,
    finds="A shard is missing from a set of files with names like `-00003-of-00010`.",
    why="A file pattern matches only the files that exist, so the trainer uses less data and "
    "gives no warning.",
    fix="Copy the missing shards, or write all the shards again.",
    symptoms=[
        Symptom("No such file or directory", rank=2),
        Symptom("Could not open file", rank=2),
        Symptom("File mapping failed", rank=2),
        Symptom("Input dataset was expected to contain", rank=2),
    ],
    droppable=False,
)
@each_split
def missing_shard(split: ScannedSplit) -> Verdicts:
    # A shard that is read as another split is not missing.
    read = shard_sets(file.path for other in (split, *split.context.splits) for file in other.files)
    sets = {shards: read[shards] for shards in shard_sets(file.path for file in split.files)}
    whole = {
        (shards.stem, shards.suffix): shards.pattern
        for shards, present in sets.items()
        if len(present) == shards.total
    }
    for shards, present in sets.items():
        stem, total, suffix = shards.stem, shards.total_text, shards.suffix
        if shards.total > MOST_SHARDS:
            yield Unchecked(
                f"a set of {total} shards is too large to check for missing shards", partial=True
            )
            continue
        if not (absent := shards.absent(present)):
            continue
        pattern = printable(f"{stem}*-of-{total}{suffix}")
        names = [shards.name(number) for number in absent[:10]]
        violation = Violation(
            message=f"{COUNT} {ARE} missing from the shard set {pattern}: "
            f"{by_count('number', 'numbers')} {listed(map(str, absent[:5]), total=len(absent))}.",
            fix="If this incomplete set is left over from an earlier run, read only the complete "
            f"set: {printable(whole[stem, suffix])}. Otherwise, copy the missing shards."
            if (stem, suffix) in whole
            else "Copy the missing shards, or write all the shards again.",
            count=len(absent),
            unit="file",
            reactions=split.reactions("shard.absent"),
            examples=[file_example(name, "missing") for name in names],
        )
        # One shard alone was most likely picked on purpose.
        yield violation if len(split.files) > 1 else violation._replace(at_most="warning")
