"""Sorts a dataset's files into splits."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict

from fastscan._files.find import Finder
from fastscan._files.shards import without_numbering
from fastscan._files.splits import (
    Role,
    Split,
    innermost_split,
    is_only_a_split,
    label_in,
    split_words,
)
from fastscan._files.store import Input
from fastscan._words import without_shared_folders

# More names than this are the parts of one collection, such as a file for each city or video.
_MOST_UNNAMED_SPLITS = 8


class SplitInputs(Split):
    inputs: list[Input]


def series_of(path: str) -> str:
    """Return a file's name without digits and extensions, which is the same for all shards."""
    name = without_numbering(os.path.basename(path)).partition(".")[0]
    return re.sub(r"\d+", "", name).strip("-_ ")


def splits_of(finder: Finder, inputs: list[Input], role: Role = "train") -> list[SplitInputs]:
    """Group the inputs into splits, with training splits first.

    If the names show no splits, there is a single split called `role`.
    """
    paths = [found.path for found in inputs]
    labels = (_from_tfds(finder, inputs) or _from_names(paths)) if len(inputs) > 1 else []
    if len(set(labels)) < 2:
        return [SplitInputs(label=role, inputs=inputs)]
    unnamed = {series_of(path) for path, label in zip(paths, labels, strict=True) if not label}
    is_pooled = len(unnamed) > _MOST_UNNAMED_SPLITS
    shared_label: str = "other" if is_pooled else ""
    if (is_pooled or len(unnamed) == 1) and not any(
        Split(label=label).role == role for label in set(labels) - {""}
    ):
        shared_label = role
    groups: dict[str, list[Input]] = {}
    for label, found in zip(labels, inputs, strict=True):
        groups.setdefault(label or shared_label or series_of(found.path) or "other", []).append(
            found
        )
    splits = [SplitInputs(label=label, inputs=own) for label, own in groups.items()]
    return sorted(splits, key=lambda split: split.order)


def lone_label(inputs: list[Input]) -> str:
    """Name a dataset's only split: `test` for `test.record`, and otherwise `train`."""
    labels = set()
    for found in inputs:
        folder, name = os.path.split(found.path)
        folder = os.path.basename(folder)
        labels.add(label_in(name) or (label_in(folder) if is_only_a_split(folder) else ""))
    label = labels.pop() if len(labels) == 1 else ""
    return label if Split(label=label).role == "eval" else "train"


def mixed_splits(paths: list[str]) -> tuple[str, str] | None:
    """Return two files whose names suggest different splits, training first, or else None."""
    first: dict[str, str] = {}
    for label, name in zip(_from_names(paths), without_shared_folders(paths), strict=True):
        first.setdefault(label or "train", name)
    names = [first[label] for label in sorted(first, key=lambda label: Split(label=label).order)]
    return (names[0], names[1]) if len(names) > 1 else None


def _from_tfds(finder: Finder, inputs: list[Input]) -> list[str]:
    if not all(".tfrecord-" in found.path for found in inputs):
        return []
    try:
        info = json.loads(finder.beside(inputs[0], "dataset_info.json") or b"")
        names = sorted((str(split["name"]) for split in info["splits"]), key=len, reverse=True)
    except (ValueError, KeyError, TypeError):
        return []
    labels = [
        next((name for name in names if f"-{name}.tfrecord-" in found.path), "") for found in inputs
    ]
    return labels if all(labels) else []


def _from_names(paths: list[str]) -> list[str]:
    """Return the split label that each path suggests, or "" if it suggests none."""
    if len(set(map(os.path.isabs, paths))) > 1:
        # The folders above the working directory must not set a file apart from its neighbour.
        here = os.path.join(os.getcwd(), "")
        paths = [path.removeprefix(here) for path in paths]
    # The thousands of shards of a set differ only in their numbers.
    digits = re.compile(r"\d+")
    paths = [digits.sub("0", name) for name in without_shared_folders(paths)]
    distinct = list(dict.fromkeys(paths))
    if len(distinct) < 2:
        return ["" for _ in paths]
    folders = [os.path.dirname(path) for path in distinct]
    of_files = _labels([os.path.basename(path) for path in distinct])
    of_folders = _labels(list(map(_innermost, folders)))
    in_folder = defaultdict(set)
    for folder, of_file in zip(folders, of_files, strict=True):
        in_folder[folder].add(of_file)
    files_tell_splits = len(set(of_files) - {""}) > 1

    def label(folder: str, of_file: str, of_folder: str) -> str:
        """Where the two names disagree, the one that keeps more files apart counts."""
        is_held_out = Split(label=of_folder).role == "eval" and any(
            map(is_only_a_split, re.split(r"[/\\]", folder))
        )
        if len(in_folder[folder]) == 1 and (is_held_out or not files_tell_splits):
            return of_folder or of_file
        return of_file or of_folder

    labels = dict(zip(distinct, map(label, folders, of_files, of_folders), strict=True))
    return [labels[path] for path in paths]


def _innermost(folder: str) -> str:
    split = innermost_split(re.split(r"[/\\]", folder))
    return split.label if split else ""


def _labels(names: list[str]) -> list[str]:
    words = [split_words(name) for name in names]
    # A split word in every name is part of the project's name: `test_run_train.record`.
    shared = {word for word in words[0] if all(word in path_words for path_words in words)}
    if not all(len(own) > len(shared) for own in words):
        shared = set()
    return ["".join(word for word in own if word not in shared) for own in words]
