"""Decides what goes into which file."""

from __future__ import annotations

import os
import re

from fastscan import _core
from fastscan._check.context import Context, ScannedSplit
from fastscan._commands.fix.choosing import first_files
from fastscan._commands.fix.options import FixOptions
from fastscan._commands.fix.places import folder_of, shared_by
from fastscan._errors import UsageError
from fastscan._files.shards import ShardSet, shard_named
from fastscan._files.split_inputs import mixed_splits
from fastscan._files.splits import innermost_split
from fastscan._scan.rewriting import Group, Output
from fastscan._words import counted, printable

_COMPRESSED_ENDING = r"(?i)(?<=.)\.(gz|gzip|zlib|zz|z)$"


def groups_of(
    context: Context, options: FixOptions, dropped: _core.Drops, val_records: int
) -> list[Group]:
    """Group the inputs and their outputs, which have no folders yet.

    `val_records` is the number of training records that move to the new validation split.
    """
    groups: list[Group] = []
    for at, (split, first) in enumerate(zip(context.splits, first_files(context), strict=True)):
        outputs = {
            number: Output(
                name=_name(file.path, options.decompress and file.compression != "none"),
                compression="none" if options.decompress else file.compression,
                records=file.records - dropped.count(number),
                folder=folder_of(file.path),
            )
            for number, file in enumerate(split.files, first)
        }
        groups += _groups(at, split, outputs, options, val_records if split.role == "train" else 0)
    return groups


def _groups(
    index: int,
    split: ScannedSplit,
    outputs: dict[int, Output],
    options: FixOptions,
    val_records: int,
) -> list[Group]:
    if not (options.shards or options.shuffle or options.sample or val_records):
        return [Group(split=index, inputs=[at], outputs=[output]) for at, output in outputs.items()]
    if not split.guessed:
        _refuse_mixing([file.path for file in split.files])
    series = list(outputs.values())
    if not (options.shards or options.sample or val_records):
        return [Group(split=index, inputs=list(outputs), outputs=series)]
    total = sum(output.records for output in series)
    first, shared = series[0], shared_by([output.folder for output in series])
    # A file stays in its folder if the folder's name identifies its split.
    if not innermost_split(first.folder[len(shared) :]):
        first = first._replace(folder=shared)

    def group(records: int, is_validation: bool) -> Group:
        whole = first._replace(records=records)
        # Unless a number is asked for, files are about as large as the input's.
        fitting = max(1, round(len(series) * records / max(split.summary.records, records, 1)))
        shards = options.shards or fitting
        if is_validation or not options.shards:
            shards = min(shards, max(records, 1))
        in_set = len(series) > 1 and shard_named(first.name)
        sharded = options.shards or shards > 1 or in_set
        own = _shards(split.label, whole, shards) if sharded else [whole]
        return Group(split=index, inputs=list(outputs), outputs=own, carved=is_validation)

    return [group(total - val_records, False), *([group(val_records, True)] if val_records else [])]


def _refuse_mixing(paths: list[str]) -> None:
    """Raise if the paths belong to different splits, because mixing them would cause leakage."""
    if mixed := mixed_splits(paths):
        raise UsageError(
            f"these options would mix the records of {printable(mixed[0])} and "
            f"{printable(mixed[1])}. Give the second file with --eval, or fix it separately"
        )


def _name(path: str, decompressed: bool) -> str:
    name = os.path.basename(path)
    return re.sub(_COMPRESSED_ENDING, "", name) if decompressed else name


def _shards(label: str, first: Output, shards: int) -> list[Output]:
    """Named after the first input: `train.record` gives `train.record-00000-of-00008`."""
    total = first.records
    if shards > max(total, 1):
        have = f"the {label} split has only {counted(total, 'record')}"
        raise UsageError(f"{have}, which is not enough for {shards:,} shards. Ask for fewer shards")
    if sharded := shard_named(first.name):
        stem, suffix = sharded.set.stem, sharded.set.suffix
    else:
        bare = re.sub(_COMPRESSED_ENDING, "", first.name)
        stem, suffix = f"{bare}-", first.name[len(bare) :]
    return [
        first._replace(
            name=ShardSet.new(stem, shards, suffix).name(index),
            records=total // shards + (index < total % shards),
        )
        for index in range(shards)
    ]
