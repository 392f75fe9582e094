"""Copies the metadata files of a TFDS dataset, which the copy also needs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from fastscan._check.descriptions import indexes_of
from fastscan._commands.fix.choosing import VAL_LABEL
from fastscan._errors import UsageError
from fastscan._files.find import Finder
from fastscan._files.store import Input
from fastscan._files.urls import is_url
from fastscan._formats import tfds
from fastscan._scan.rewriting import Group

_BOX_CLASSES = "objects-label.labels.txt"
_OF_THE_OLD_RECORDS = ("numBytes", "statistics")
_OF_ANY_SPLIT = ("filepathTemplate", "numShards")
_OTHERS = re.compile(r".*\.labels\.txt|.*\.image\.json|.*metadata\.json|LICENSE")


def several_datasets(finder: Finder, inputs: list[Input], groups: list[Group]) -> bool:
    """Whether there are TFDS datasets that need a folder each, for their own `features.json`."""
    firsts = _firsts(inputs)
    if len(firsts) == 1 or all(
        finder.beside(first, tfds.FEATURES) is None for first in firsts.values()
    ):
        return False
    if any(len(_firsts([inputs[at] for at in group.inputs])) > 1 for group in groups):
        raise UsageError(
            "these options would mix the records of several TFDS folders. Fix each folder "
            "separately"
        )
    return True


def companions(
    finder: Finder, inputs: list[Input], groups: list[Group], *, changes_classes: bool
) -> tuple[dict[str, bytes], list[str]]:
    """Return each file's content by its name in the copy, and notes on files not copied."""
    places: dict[str, tuple[Input, list[Group]]] = {}
    for group in groups:
        folder = os.path.dirname(group.outputs[0].name)
        places.setdefault(folder, (inputs[group.inputs[0]], []))[1].append(group)
    files, notes = {}, []
    for folder, (found, own) in places.items():
        for name, data in _beside(finder, found):
            content = _with_new_shards(data, own) if name == tfds.INFO else data
            if content is None:
                notes.append(
                    f"{tfds.INFO} was not copied, because it cannot describe the new files. So "
                    "TFDS cannot load the copy, although TFRecordDataset can. To use TFDS, keep "
                    "the files uncompressed, with the names that TFDS gives its shards."
                )
            elif changes_classes and name == _BOX_CLASSES:
                notes.append(
                    f"{name} was not copied, because the class ids have changed. Write a new one "
                    "that lists the classes in the order of the new ids."
                )
            else:
                files[os.path.join(folder, name)] = content
    if any(indexes_of(inputs)):
        notes.append(
            "Index files were not copied, because record offsets can change. Create new index "
            "files for the copy."
        )
    return files, list(dict.fromkeys(notes))


def _firsts(inputs: list[Input]) -> dict[str, Input]:
    return {os.path.dirname(found.path): found for found in reversed(inputs)}


def _beside(finder: Finder, found: Input) -> Iterator[tuple[str, bytes]]:
    if (features := finder.beside(found, tfds.FEATURES)) is None:
        return
    yield tfds.FEATURES, features
    folder = os.path.dirname(found.path) or "."
    # A web server cannot be listed, and TFDS names a class list after its feature.
    listing = [_BOX_CLASSES, "label.labels.txt"] if is_url(folder) else os.listdir(folder)
    for name in [tfds.INFO, *sorted(filter(_OTHERS.fullmatch, listing))]:
        if (data := finder.beside(found, name)) is not None:
            yield name, data


def _with_new_shards(data: bytes, groups: list[Group]) -> bytes | None:
    """Update the dataset info for the copy. TFDS reads exactly the files and records listed."""
    outputs = [output for group in groups for output in group.outputs]
    try:
        info = json.loads(data)
        if any(group.carved for group in groups) and VAL_LABEL not in [
            entry["name"] for entry in info["splits"]
        ]:
            like = {key: value for key, value in info["splits"][0].items() if key in _OF_ANY_SPLIT}
            info["splits"].append(like | {"name": VAL_LABEL})
        for split in info["splits"]:
            own = (output for output in outputs if f"-{split['name']}.tfrecord-" in output.name)
            lengths = [
                str(output.records) for output in sorted(own, key=lambda output: output.name)
            ]
            if sum(map(int, lengths)) != sum(map(int, split.get("shardLengths", []))):
                for measured in _OF_THE_OLD_RECORDS:
                    split.pop(measured, None)
            split["shardLengths"] = lengths
            if "numShards" in split:
                split["numShards"] = str(len(lengths))
        info["splits"] = [split for split in info["splits"] if split["shardLengths"]]
        content = json.dumps(info, indent=2).encode()
        listed = {
            name: length
            for split in tfds.read_splits(content, outputs[0].name)
            for name, length in split.shards.items()
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    written = {
        os.path.basename(output.name): output.records
        for output in outputs
        if output.compression == "none"
    }
    return content if listed and listed.items() <= written.items() else None
