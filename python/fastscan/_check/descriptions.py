"""Finds the files that describe record files: TFDS's JSON files, and text indexes."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from fastscan._files.find import Finder
from fastscan._files.store import Input
from fastscan._formats.tfds import FEATURES

_INDEX_SUFFIXES = (".idx", ".index", ".tfindex")
_INDEX_FOLDERS = ("idx", "idx_files", "idx-files")


def by_folder(inputs: Iterable[Input]) -> dict[str, list[Input]]:
    folders = defaultdict(list)
    for found in inputs:
        folders[os.path.dirname(found.path)].append(found)
    return folders


def is_named_by_tfds(found: Input) -> bool:
    """Return whether the file is named like a TFDS shard.

    Other tools also write a `features.json` or a `dataset_info.json`, with a different meaning.
    """
    return ".tfrecord-" in os.path.basename(found.path)


def features_files(finder: Finder, inputs: Iterable[Input]) -> dict[str, bytes]:
    """Return the content of each `features.json` that describes some inputs, keyed by folder."""
    folders = by_folder(filter(is_named_by_tfds, inputs))
    contents = {folder: finder.beside(shards[0], FEATURES) for folder, shards in folders.items()}
    return {folder: content for folder, content in contents.items() if content is not None}


def indexes_of(inputs: Iterable[Input]) -> Iterator[tuple[Input, str]]:
    """Yield each local file together with each index file that is named after it."""

    @cache
    def names_in(folder: str) -> frozenset[str]:
        with suppress(OSError):
            return frozenset(os.listdir(folder or "."))
        return frozenset()

    local = (found for found in inputs if found.remote is None and not found.is_pipe)
    for folder, files in by_folder(local).items():
        names = names_in(folder)
        places = [folder, *(os.path.join(folder, sub) for sub in _INDEX_FOLDERS if sub in names)]
        stems = Counter(
            os.path.splitext(name)[0] for name in names if not name.endswith(_INDEX_SUFFIXES)
        )
        for found in files:
            name = os.path.basename(found.path)
            stem = os.path.splitext(name)[0]
            # `train.idx` could belong to any file called `train.*`, so it must be the only one.
            bases = {name, stem} if stems[stem] == 1 else {name}
            wanted = {base + suffix for base in bases for suffix in _INDEX_SUFFIXES}
            for place in places:
                for index in sorted(wanted & names_in(place)):
                    if os.path.isfile(path := os.path.join(place, index)):
                        yield found, path
