"""Finds the names of YOLO's classes, which its label files give only by number."""

from __future__ import annotations

import os
import re

from fastscan import _core
from fastscan._commands.convert.manifests import read_manifest
from fastscan._errors import InputError
from fastscan._files.annotations.listing import Listing, above, ending_of, is_inside, parts_of
from fastscan._files.nearby import small_file
from fastscan._formats.labels.read import read_label_map
from fastscan._formats.text import UNDECODED
from fastscan._words import printable

_NAMES_FILE = re.compile(
    r"(?i).*\.(names|labels)|(predefined_)?(class(es|_?names)|labels|names|obj)\.txt"
)
# Label Studio's rows have the ids in this file, and its classes.txt may be in another order.
_LABEL_STUDIO = "notes.json"


def is_names_file(path: str) -> bool:
    name = os.path.basename(path)
    return name == _LABEL_STUDIO or bool(_NAMES_FILE.fullmatch(name))


def read_names(path: str, encoding: str) -> list[str]:
    """Return the class names, indexed by class number. A missing name is an empty string."""
    text = _core.read_text(path, encoding)
    classes = read_label_map(text.encode(), path)
    if not classes.readable or not (classes.names or classes.items):
        cause = classes.problems[-1].cause if classes.problems else "the file is empty"
        raise InputError(printable(f"cannot read the class names in {path}: {cause}"))
    is_plain = classes.foreign and ending_of(path) in ("txt", "names", "labels")
    lines = [listed.line for listed in classes.names]
    if is_plain and (classes.items or len(set(lines)) < len(lines)):
        raise InputError(
            f"cannot tell whether the commas or numbers in {printable(path)} are part of the "
            "class names. Write the names in a data.yaml, and give that file as an additional "
            "SOURCE"
        )
    by_number = {listed.number: listed.name for listed in classes.names}
    by_number |= {item.id: item.name for item in classes.items}
    if any(UNDECODED in name for name in by_number.values()):
        raise InputError(
            f"a class name in {printable(path)} is not valid {encoding}. Give the file's encoding "
            "with --encoding"
        )
    if max(by_number) > _core.MOST_CLASSES:
        raise InputError(f"{printable(path)}: the class number {max(by_number)} is too large")
    return [by_number.get(number, "") for number in range(max(by_number) + 1)]


def names_files(folders: list[str], listings: list[Listing], encoding: str) -> dict[str, str]:
    """Return the nearest class names file in or above each folder of labels."""
    candidates = {
        tuple(parts_of(listing.path)): found
        for listing in listings
        if (
            found := list(
                filter(_may_name_classes, listing.files("txt", "names", "labels", "json"))
            )
        )
    }
    elsewhere = [path for paths in candidates.values() for path in paths]
    chosen: dict[tuple[str, ...], str | None] = {}
    files = {}
    for folder in folders:
        parts = tuple(parts_of(folder))
        homes = (parts[:depth] for depth in range(len(parts), 0, -1))
        home = next((home for home in homes if home in candidates), ())
        if home not in chosen:
            paths = candidates.get(home) or elsewhere or _in_manifest_above(listings[0].path)
            chosen[home] = _only_one(paths, encoding)
        if path := chosen[home]:
            files[folder] = path
    return files


def _may_name_classes(path: str) -> bool:
    if os.path.basename(path) == _LABEL_STUDIO:
        return b'"categories"' in (small_file(path) or b"")
    return is_names_file(path)


def _in_manifest_above(root: str) -> list[str]:
    """Find the data.yaml above `root`, for when one split of a dataset is converted alone."""
    if not os.path.isfile(path := os.path.join(above(root), "data.yaml")):
        return []
    manifest = read_manifest(path, "utf-8")
    is_its_split = any(entry.path and is_inside(entry.path, root) for entry in manifest.entries)
    return [path] if is_its_split and manifest.names_file else []


def _only_one(paths: list[str], encoding: str) -> str | None:
    paths = [path for path in paths if ending_of(path) == "json"] or paths
    distinct = list({tuple(read_names(path, encoding)): path for path in paths[::-1]}.values())
    if len(distinct) > 1:
        raise InputError(
            f"{printable(distinct[0])} and {printable(distinct[1])} contain different class "
            "names. Give the correct file as an additional SOURCE"
        )
    return distinct[0] if distinct else None
