"""Chooses the label map: the one that was given, or else one next to the records."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from fastscan._files.find import Finder, Path
from fastscan._files.nearby import (
    distinct_with_block,
    files_beside,
    has_block,
    is_library_sample,
    small_file,
)
from fastscan._files.store import Input
from fastscan._formats.labels.names import load_label_map, usable_label_map
from fastscan._words import listed, printable

if TYPE_CHECKING:
    from fastscan._formats.labels.model import LabelMap

_NAMES = r"(?i).*\.(pbtxt|names)|(classes|labels)\.txt|.*label_?map.*\.(txt|json|csv)"


def label_map_for(
    finder: Finder,
    inputs: list[Input],
    given: Path | None,
    in_project: Callable[[], list[str]] = list,
) -> LabelMap | None:
    """Return the given map, which must be readable, or else the only one next to the records.

    If those have none, it is the only one among the files that `in_project` lists.
    """
    if given is not None:
        return usable_label_map(finder, given)
    beside = _own_maps(files_beside(inputs, ".pbtxt"))
    maps = beside or _own_maps(in_project())
    if len(maps) == 1:
        which = "was found next to the records" if beside else "is the only one in the project"
        finder.note(f"Using the label map {printable(maps[0])}, which {which}.")
        return load_label_map(finder, maps[0])
    if unused := maps or _own_maps(_in_searched_folders(finder)):
        names = listed(map(printable, unused), 3)
        finder.note(f"No label map was used. To use one, pass --label-map FILE. Found: {names}.")
    return None


def _own_maps(paths: list[str]) -> list[str]:
    return distinct_with_block([path for path in paths if not is_library_sample(path)], "item")


def class_files_near(
    finder: Finder, inputs: list[Input], in_use: Collection[str]
) -> dict[str, bytes]:
    """Return the content of each label map and class list near the records, by path."""
    used = set(map(os.path.abspath, in_use))
    beside = [
        path
        for path in files_beside(inputs)
        if re.fullmatch(_NAMES, os.path.basename(path)) or os.path.abspath(path) in used
    ]
    paths = map(os.path.normpath, _in_searched_folders(finder) + beside)
    return {
        path: data
        for path in dict.fromkeys(paths)
        # TensorFlow's graphs are .pbtxt files too.
        if (data := small_file(path)) and (not path.endswith(".pbtxt") or has_block(data, "item"))
    }


def _in_searched_folders(finder: Finder) -> list[str]:
    return [path for tree in finder.trees.values() for path in tree.label_maps]
