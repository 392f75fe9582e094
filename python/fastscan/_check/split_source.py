"""The records of one split, and how they are read."""

from __future__ import annotations

from fastscan._check.config.model import Reader
from fastscan._files.splits import Role
from fastscan._files.store import Input
from fastscan._formats.labels.model import LabelMap
from fastscan._results.frozen import Frozen


class SplitSource(Frozen):
    role: Role
    label: str
    reader: Reader | None
    label_map: LabelMap | None
    inputs: list[Input]
    guessed: bool = False
    """Whether the role was inferred only from file or folder names."""


def unused_label(label: str, splits: list[SplitSource]) -> str:
    taken = sum(split.label.partition("-")[0] == label for split in splits)
    return f"{label}-{taken + 1}" if taken else label


def with_roles(
    by_name: list[SplitSource], named: list[tuple[Reader, list[Input]]]
) -> list[SplitSource]:
    """Give the files that a config names their roles from it. Other files keep their splits."""
    splits: list[SplitSource] = []
    for reader, inputs in named:
        alike = (own.label for own in by_name if (own.role, own.inputs) == (reader.role, inputs))
        label = unused_label(next(alike, reader.role), splits)
        splits.append(
            SplitSource(role=reader.role, label=label, reader=reader, label_map=None, inputs=inputs)
        )
    taken = {file.identity for _, inputs in named for file in inputs}
    for split in by_name:
        if rest := [file for file in split.inputs if file.identity not in taken]:
            splits.append(split._replace(label=unused_label(split.label, splits), inputs=rest))
    return sorted(splits, key=lambda split: split.role == "eval")
