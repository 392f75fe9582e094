"""The rule about an index file that does not match its records."""

from __future__ import annotations

from fastscan import _core
from fastscan._check.context import ScannedSplit
from fastscan._check.descriptions import indexes_of
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.rules.files.framing import TRUNCATED_FILE_ERRORS
from fastscan._check.violation import COUNT, Unchecked, Verdicts, Violation, file_example
from fastscan._words import counted, printable

_AGAIN = "Write the index again with DALI's tfrecord2idx, or python -m tfrecord.tools.tfrecord2idx."


@rule(
    "stale-index",
    group=Group.DESCRIPTIONS,
    finds="An index file for DALI or the `tfrecord` package does not list the offsets and sizes "
    "of the records in its TFRecord file. fastscan checks `.idx`, `.index` and `.tfindex` files "
    "that are named after a local TFRecord file. It looks in the same folder and in the "
    "subfolders `idx`, `idx_files` and `idx-files`.",
    why="These readers trust the index and do not verify checksums. They fail when an offset is "
    "wrong, and DALI never reads a record that the index does not list.",
    fix="Write the index again whenever the records change, including after `fastscan fix`.",
    symptoms=[
        "Content of index files should not be empty",
        "Number of index files needs to match the number of data files",
        *(Symptom(text, rank=1) for text in TRUNCATED_FILE_ERRORS),
        Symptom("Error while parsing TFRecord", rank=1),
        Symptom("datum_bytes.zfill", rank=1),
    ],
    droppable=False,
)
@each_split
def stale_index(split: ScannedSplit) -> Verdicts:
    files = {file.path: file for file in split.files}
    for found, index in indexes_of(split.summary.inputs):
        file = files[found.path]
        if file.damage or file.compression != "none":
            yield Unchecked(
                "fastscan does not check the index of a damaged or compressed file", True
            )
            continue
        try:
            comparison = _core.compare_index(index, found.path)
        except OSError as error:
            yield Unchecked(f"{printable(index)} could not be read: {error}", partial=True)
            continue
        if comparison is None:
            continue
        indexed, wrong, first = comparison
        if wrong:
            yield Violation(
                message=f"The index of {COUNT} has offsets or sizes that do not match the records.",
                fix=_AGAIN,
                count=1,
                unit="file",
                examples=[
                    file_example(index, f"{counted(wrong, 'wrong line')}, from line {first}")
                ],
                otherwise="error",
            )
        elif indexed < file.records:
            yield Violation(
                message=f"The index of {COUNT} does not list all records. DALI never reads the "
                "unlisted records.",
                fix=_AGAIN,
                count=1,
                unit="file",
                examples=[file_example(index, f"lists {indexed:,} of {file.records:,} records")],
                otherwise="warning" if indexed else "error",
            )
