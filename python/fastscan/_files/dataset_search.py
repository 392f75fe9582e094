"""Searches a project's folder for its one dataset."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cache

from fastscan._errors import InputError
from fastscan._files.nearby import LIBRARY_SAMPLES
from fastscan._files.record_names import is_named_as_a_split, is_named_as_records
from fastscan._files.splits import KINDS, WORD, Role, Split, label_in, split_words
from fastscan._files.store import Input, unreadable
from fastscan._files.walk import below, walk
from fastscan._results.frozen import Frozen
from fastscan._words import counted, listed, printable, shell_word, undashed

_CHECKPOINTS = re.compile(r"(?i)checkpoints?|ckpts?|saved_models?")
# Only folders with such a name in them are looked at more closely. One search covers a folder.
_OF_INTEREST = (".rec", ".tfr", "-of-", ".pbtxt", *(f"\n{word}" for word in KINDS))
_FILLERS = {"data", "dataset", "set", "split", "record", "records", "tfrecord", "tfrecords", "tf"}
_VERSION = re.compile(r"(?i)v\d+|\d+\.\d+\.\d+")
_NEVER_RECORDS = (".jpg", ".xml", ".txt", ".png")
_LISTED = 10


class Tree(Frozen):
    folders: dict[str, list[Input]]
    """The record files of each folder that has any."""
    label_maps: list[str]
    left_out: list[str]

    @property
    def inputs(self) -> list[Input]:
        return [found for own in self.folders.values() for found in own]


def search(root: str, records_in: Callable[[str], list[Input]]) -> Tree:
    """Raises InputError if the folder holds several datasets."""
    tree = _tree_below(root, records_in)
    own = {
        directory: found
        for directory, found in tree.folders.items()
        if not LIBRARY_SAMPLES.search(directory)
    }
    if own:
        tree.left_out.extend(tree.folders.keys() - own.keys())
        tree = tree._replace(folders=own)
    datasets = defaultdict(list)
    paths = {folder: os.path.relpath(folder, root).split(os.sep) for folder in tree.folders}
    shared = len(os.path.commonprefix(list(paths.values())))
    for folder, parts in paths.items():
        datasets[_dataset_of(parts, shared)].append(folder)
    if len(datasets) > 1:
        raise InputError(_several(root, list(datasets.values()), tree))
    return tree


def subfolders_with_records(
    root: str, own: list[Input], records_in: Callable[[str], list[Input]], role: Role | None
) -> tuple[dict[str, list[Input]], list[str]]:
    """Return the subfolders with records: those that are splits of `own`, and the others."""

    @cache
    def known_words() -> set[str]:
        """With thousands of files this is slow, and most folders have no subfolder."""
        paths = [os.path.abspath(root), *(found.path for found in own)]
        return _words_in(" ".join(map(os.path.basename, paths)))

    def belongs(parts: Sequence[str]) -> bool:
        """`pets_val` is a split of `pets.record`, and `test_output` is not."""
        return _names_a_split(parts[0], known_words()) and role in (
            None,
            Split(label=label_in(parts[0])).role,
        )

    def on_error(path: str, error: OSError) -> None:
        if belongs(os.path.relpath(path, root).split(os.sep)):
            raise unreadable(path, error)

    splits, others = {}, []
    for path, parts, files, _, _ in walk(root, on_error=on_error):
        if not parts:
            continue
        if belongs(parts):
            if not all(name.endswith(_NEVER_RECORDS) for name in files) and (
                records := records_in(path)
            ):
                splits[path] = records
        elif any(map(_may_hold_records, files)) and not LIBRARY_SAMPLES.search(path):
            try:
                others += [path] if records_in(path) else []
            except InputError:  # It is not read, so its faults must not stop the command.
                others.append(path)
    return splits, others


def _words_in(name: str) -> set[str]:
    """Return the words of a name that are neither split words nor fillers."""
    return {word.lower() for word in re.findall(WORD, name) if not split_words(word)} - _FILLERS


def _names_a_split(name: str, known_words: Set[str] = frozenset()) -> bool:
    return bool(split_words(name)) and _words_in(name) <= known_words


def describe(tree: Tree) -> str:
    found = (
        f"Found {counted(len(tree.inputs), 'record file')} in {listed(map(_shown, tree.folders))}."
    )
    left_out = f" Skipped {listed(map(_shown, sorted(tree.left_out)), 4)}." if tree.left_out else ""
    return found + left_out


def _shown(path: str) -> str:
    return printable(os.path.normpath(path))


def _tree_below(root: str, records_in: Callable[[str], list[Input]]) -> Tree:
    tree = Tree(folders={}, label_maps=[], left_out=[])

    def leave_out(path: str) -> None:
        if os.path.basename(path) not in (".git", "__pycache__"):
            tree.left_out.append(path)

    unlisted: dict[str, OSError] = {}
    for path, parts, files, subfolders, _ in walk(
        root, on_error=unlisted.__setitem__, on_skip=leave_out
    ):
        if parts and "saved_model.pb" in files:
            leave_out(path)
            subfolders.clear()
            continue
        for name in list(filter(_CHECKPOINTS.fullmatch, subfolders)):
            leave_out(below(path, name))
            subfolders.remove(name)
        listing_text = "\n".join(["", *files]).lower()
        if not any(part in listing_text for part in _OF_INTEREST):
            continue
        if ".pbtxt" in listing_text and not LIBRARY_SAMPLES.search(path):
            tree.label_maps.extend(
                os.path.join(path, name) for name in files if name.endswith(".pbtxt")
            )
        if parts and any(map(_may_hold_records, files)) and (records := records_in(path)):
            tree.folders[path] = records
    known = (
        _words_in(" ".join(os.path.relpath(folder, root) for folder in tree.folders))
        if unlisted
        else set()
    )
    for path, error in unlisted.items():
        if any(_names_a_split(name, known) for name in os.path.relpath(path, root).split(os.sep)):
            raise unreadable(path, error)
        leave_out(f"{path} ({error.strerror})")
    return tree


def _may_hold_records(name: str) -> bool:
    if name.endswith(_NEVER_RECORDS):
        return False
    return is_named_as_records(name) or is_named_as_a_split(name)


def _dataset_of(parts: list[str], shared: int) -> tuple[str, ...]:
    """A path without its split, which is the same for all the folders of one dataset."""

    for at, name in enumerate(parts):
        if split_words(name):
            words = (word.lower() for word in re.findall(rf"{WORD}|\d+", name))
            rest = "".join(word for word in words if word not in _FILLERS and not split_words(word))
            # Above all of the folders, such a word is only part of a name: `tf-test-resource`.
            if at < shared and (rest or at < shared - 1):
                continue
            later = (part for part in parts[at + 1 :] if _VERSION.fullmatch(part))
            return (*parts[:at], *filter(None, [rest]), *later)
    return tuple(parts)


def _several(root: str, datasets: list[list[str]], tree: Tree) -> str:
    lines = [
        f"{printable(root)} contains {len(datasets):,} datasets or versions; pass one of them:"
    ]
    for folders in datasets[:_LISTED]:
        files = counted(sum(len(tree.folders[folder]) for folder in folders), "file")
        words = (shell_word(undashed(os.path.normpath(folder))) for folder in folders)
        lines.append(f"  {' '.join(words)}  ({files})")
    more = len(datasets) - _LISTED
    if more > 0:
        lines.append(f"  and {more:,} more")
    return "\n".join(lines)
