"""Rules about files and their framing."""

from __future__ import annotations

from itertools import product

from fastscan._check.context import ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import HANG, Symptom, each_split, nan_loss, no_score, rule, zero_score
from fastscan._check.trainers.registry import TRAINERS
from fastscan._check.violation import COUNT, Reactions, Unchecked, Verdicts, Violation, file_example
from fastscan._files.shards import MOST_SHARDS, shard_sets
from fastscan._results.check import Example
from fastscan._results.files import Damage, File
from fastscan._scan.damage import is_joint
from fastscan._words import counted, listed, printable

_AT_THE_START = (
    "corrupted record at 0",
    "Is this even a TFRecord file?",
    "Failed to parse TFRecord",
    # DALI's indexer and the package `tfrecord` take the first bytes for a length, and allocate it.
    "Not a valid TFRecord file",
    "datum_bytes.zfill",
    ".read(proto_len)",
)
# What the package `tfrecord` and DALI say when a file ends before its record does.
OF_A_CUT_FILE = (
    "Failed to read the record",
    "Failed to read the start token",
    "Failed to read the end token",
    "Error reading from a file",
    "Invalid seek",
)

_CURES = {
    "a Git LFS pointer": "Fetch the real file with `git lfs pull`.",
    "an HTML page": "The download gave a web page. Download the raw file.",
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
    finds="A record that is cut off or fails a checksum, or a fault in a file's compression.",
    why="TensorFlow stops at the first damage and never reads the rest of that file. A cut inside "
    "a record's header, or in the compression, it takes for the end without a word.",
    fix="Close the writer, or copy or download the file again. `fastscan fix` keeps every intact "
    "record. If a scan is clean and the offset changes from run to run, suspect memory or storage.",
    symptoms=[
        Symptom("truncated record at N", number="offset"),
        Symptom("corrupted record at N", rank=1, number="offset"),
        Symptom("DataLossError", rank=2),
        Symptom("inflate() failed", rank=1),
        "record size too large",
        *OF_A_CUT_FILE,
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


def _stranded(files: list[File], place: str) -> str:
    count = sum(file.records - file.tensorflow_records for file in files)
    return f", with {counted(count, 'intact record')} after the first {place}" if count else ""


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
        message=f"Parts that were joined in a way that TensorFlow cannot read in {COUNT}"
        f"{_stranded(files, 'joint')}.",
        fix="Write the records again as one stream, which keeps them all.",
        count=len(files),
        unit="file",
        reactions=_at_damage(split, files[0].damage[0]),
        examples=_spans(files),
        repair=(),
    )


def _damage(split: ScannedSplit, files: list[File]) -> Violation:
    any_intact = any(file.records for file in files)
    return Violation(
        message=f"Damage to {COUNT} in {counted(len(files), 'file')}{_stranded(files, 'damage')}.",
        fix="Copy or download the file again, in binary mode, and check that its writer was closed."
        + (" If this is the only copy, keep the intact records." if any_intact else ""),
        count=sum(file.damaged_spans for file in files),
        reactions=_at_damage(split, files[0].damage[0]),
        examples=_spans(files),
        repair=() if any_intact else None,
        loses="The copy lacks the records that are damaged or cut off." if any_intact else "",
    )


@rule(
    "not-tfrecord",
    group=Group.FILES,
    finds="A file that holds something else, such as a Git LFS pointer, a web page or an archive.",
    why="TensorFlow takes the first bytes for a length, and fails on its checksum.",
    fix="Pull the LFS objects, unpack the archive, or narrow the pattern to record files.",
    symptoms=_AT_THE_START,
    droppable=False,
)
@each_split
def not_tfrecord(split: ScannedSplit) -> Verdicts:
    for file in filter(_is_foreign, split.files):
        content = file.damage[0].message.partition("holds ")[2]
        yield Violation(
            message=f"No TFRecord but {content} in {COUNT}.",
            fix=_CURES.get(
                content,
                "Unpack the file if it is an archive, and copy it again if it should hold "
                "records. Otherwise leave it out of the pattern.",
            ),
            count=1,
            unit="file",
            reactions=_at_damage(split, file.damage[0]),
            examples=[file_example(file.path)],
        )


@rule(
    "compressed-file",
    group=Group.FILES,
    finds="A GZIP or ZLIB file that the trainer would read as plain, or the reverse.",
    why="TensorFlow never detects compression. The Object Detection API and EfficientDet read only "
    "plain files, and Model Garden reads GZIP with `file_type: tfrecord_compressed`.",
    fix="`fastscan fix --decompress`, or set Model Garden's `file_type` to match.",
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
        fix = "Compress these with gzip too." if found["gzip"] else "Set file_type: tfrecord."
        yield Violation(
            message=f"No compression in {COUNT}.",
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
                "Decompress it, and set file_type: tfrecord." if expects_gzip else "Decompress it."
            )
            yield Violation(
                message=f"{kind.upper()} compression in {COUNT}.",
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
                message=f"{kind.upper()} compression is used in {COUNT}"
                + (", but not in the other files of the split." if is_mixed else "."),
                fix="Store all files in the same way, because a reader has one setting for all."
                if is_mixed
                else "Readers do not detect compression, so tell yours. In TensorFlow, pass "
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
    finds="A file without records.",
    why="Converters report success after writing nothing. With no record at all, training hangs.",
    fix="Correct the folders given to the converter, and close its writer.",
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
            message=f"No records in {COUNT}"
            + (f", which is all of the {split.label} split." if whole else "."),
            fix=f"Check the {inputs} given to the converter, and that it closed its writer.",
            count=len(empty),
            unit="file",
            reactions=split.reactions("split.empty") if whole else {},
            examples=[file_example(file.path) for file in empty],
            otherwise="warning",
        )


@rule(
    "missing-shard",
    group=Group.FILES,
    finds="A gap in a set of files named `-00003-of-00010`.",
    why="A pattern matches what is there, so training goes on with less data and says nothing.",
    fix="Copy the missing shards, or write the set again.",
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
            yield Unchecked(f"a set of {total} shards is beyond the limit", partial=True)
            continue
        if not (absent := shards.absent(present)):
            continue
        names = [shards.name(number) for number in absent[:10]]
        violation = Violation(
            message=f"The set {printable(f'{stem}*-of-{total}{suffix}')} lacks {COUNT}: "
            f"number {listed(map(str, absent[:5]), total=len(absent))}.",
            fix=f"If these are left from an earlier run, read only the whole set: "
            f"{printable(whole[stem, suffix])}. Otherwise copy the missing shards."
            if (stem, suffix) in whole
            else "Copy the missing shards, or write the set again.",
            count=len(absent),
            unit="file",
            reactions=split.reactions("shard.absent"),
            examples=[file_example(name, "missing") for name in names],
        )
        # One shard alone was most likely picked on purpose.
        yield violation if len(split.files) > 1 else violation._replace(at_most="warning")
