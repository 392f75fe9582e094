"""Boxes as NumPy columns."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastscan._errors import DamageError
from fastscan._files.find import Path, Paths
from fastscan._scan.box_names import box_class_names, split_labels
from fastscan._scan.damage import describe_files, not_an_example
from fastscan._scan.scanner import Scanner
from fastscan._scan.summary import Summary


@Sequence.register
class TextArray(np.ndarray[Any, np.dtype[np.object_]]):
    """An array of `str` and `None`.

    polars takes the type of a plain object array from its first value, and cannot write the column
    if that is `None`. In a `Sequence` it looks for the first value that is present.
    """

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Return the result of a comparison as a plain array."""
        return np.asarray(array)[()]


def run(
    scanner: Scanner, paths: Paths, *, label_map: Path | None, skip_damaged: bool
) -> dict[str, NDArray[Any]]:
    inputs = scanner.finder.find(paths)
    class_names = box_class_names(scanner, inputs, label_map)
    summary = scanner.scan(inputs, columns=True)
    if not skip_damaged:
        _refuse_damage(summary)
    columns = summary.outcome.take_columns(json.dumps(class_names))
    # Rows are in file order, so this is where each file's rows start, and where the last end.
    starts = np.searchsorted(columns["file"], np.arange(len(inputs) + 1, dtype=np.uint32))
    # The core sends codes. Its -1 for an absent text picks the None at the end.
    texts = _texts([*columns.pop("texts"), None])
    columns["class_text"] = texts.take(columns["class_text"], mode="wrap")
    columns["file"] = _texts([found.path for found in inputs]).repeat(np.diff(starts))
    columns["name"] = _texts(columns["name"]).repeat(columns.pop("rows"))
    columns["split"] = _texts(split_labels(scanner, inputs)).repeat(np.diff(starts))
    added_last = {name: columns.pop(name) for name in ("width", "height", "is_crowd", "offset")}
    return columns | added_last


def _texts(values: Sequence[str | None]) -> TextArray:
    return np.array(values, dtype=object).view(TextArray)


def _refuse_damage(summary: Summary) -> None:
    for file in describe_files(summary):
        if file.damage:
            raise DamageError(file.path, file.damage[0])
    if unparsable := summary.outcome.first_unparsable():
        index, record, offset = unparsable
        raise DamageError(summary.inputs[index].path, not_an_example(record, offset, 0))
