"""Reads the files that declare a dataset's splits, as their own tools do."""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

from fastscan import _core
from fastscan._errors import InputError
from fastscan._files.annotations.listing import (
    IMAGE_ENDINGS,
    Listing,
    above,
    ending_of,
    folder_of,
    parts_of,
    stem_of,
)
from fastscan._files.nearby import small_file
from fastscan._files.splits import is_only_a_split, label_in
from fastscan._formats.problems import ProblemLog, Unreadable
from fastscan._formats.yaml_tree import Node, parse_yaml
from fastscan._words import listed, printable

MANIFEST_ENDINGS = ("yaml", "yml", "data")
EXPORT_NOTES = "fastscan.json"
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test", "minival")
_DECLARES = re.compile(r"""(?m)(?:^|[{,])\s*["']?(?:names|nc|classes)["']?\s*[:=]""")


class Entry(NamedTuple):
    split: str
    written: str
    line: int | None
    path: str | None
    """The folder of images, or the list of them. It is None if there is none."""


class Manifest(NamedTuple):
    """Ultralytics' `data.yaml`, or Darknet's `.data`."""

    path: str
    base: str
    entries: list[Entry]
    names_file: str | None
    class_count: int = 0
    keypoints: tuple[int, int] | None = None


def manifest_among(listings: list[Listing], encoding: str) -> Manifest | None:
    """Return the manifest that is nearest to the top folder.

    A manifest in a subfolder whose data does not exist is only an example, and is ignored.
    """
    found: dict[int, list[Manifest]] = {}
    for listing in listings:
        for path in listing.files(*MANIFEST_ENDINGS):
            if _DECLARES.search(_core.decode_text(small_file(path) or b"")[0]):
                manifest = read_manifest(path, encoding)
                has_data = any(entry.path for entry in manifest.entries)
                if has_data or (listing is listings[0] and manifest.names_file):
                    depth = len(parts_of(listing.path)) if has_data else len(path) + 10**6
                    found.setdefault(depth, []).append(manifest)
    nearest = found[min(found)] if found else []
    if len(nearest) > 1:
        paths = listed(printable(manifest.path) for manifest in nearest)
        raise InputError(f"{paths} each describe a dataset. Give the one to convert as SOURCE")
    return nearest[0] if nearest else None


def read_manifest(path: str, encoding: str) -> Manifest:
    text = _core.read_text(path, encoding)
    manifest = _darknet(path, text) if ending_of(path) == "data" else _ultralytics(path, text)
    return manifest._replace(entries=_unambiguous(manifest.entries))


def _ultralytics(path: str, text: str) -> Manifest:
    problems = ProblemLog(path)
    try:
        settings = parse_yaml(text, problems).value
    except Unreadable:
        problem = problems.gathered()[-1]
        raise InputError(printable(f"{problem.where}: {problem.cause}; {problem.fix}")) from None
    if not isinstance(settings, dict):
        raise InputError(
            f"{printable(path)} does not describe a dataset: it has no keys such as names, train "
            "and val"
        )

    def values(key: str) -> list[str]:
        node: Node = settings.get(key) or Node(None, None)
        nodes = node.value if isinstance(node.value, list) else [node]
        return [own.text for own in nodes if own.value is not None and own.text]

    home = folder_of(path)
    written = [(key, value) for key in _SPLIT_KEYS for value in values(key)]
    # Ultralytics takes a relative `path` from its own folder of datasets, which is not known here.
    stated = [os.path.join(start, own) for own in values("path") for start in (home, above(home))]
    bases = [os.path.normpath(base) for base in (*stated, home) if os.path.isdir(base)]
    base = next((own for own in bases if any(_follow(value, own) for _, value in written)), home)
    count, shape = values("nc"), values("kpt_shape")
    has_shape = len(shape) == 2 and re.fullmatch(r"[0-9]{1,5} [23]", " ".join(shape))
    return Manifest(
        path=path,
        base=base,
        entries=[
            Entry(label_in(key), value, settings[key].line, _follow(value, base))
            for key, value in written
        ],
        names_file=path if "names" in settings else None,
        class_count=int(count[0]) if count and re.fullmatch(r"[0-9]{1,5}", count[0]) else 0,
        keypoints=(int(shape[0]), int(shape[1])) if has_shape else None,
    )


def _darknet(path: str, text: str) -> Manifest:
    home, entries, names = folder_of(path), [], None
    for line, row in enumerate(text.splitlines(), 1):
        key, _, value = (part.strip() for part in row.partition("="))
        if key in _SPLIT_KEYS and value:
            entries.append(
                Entry(key, value, line, _follow(value, home) or _follow(value, above(home)))
            )
        elif key == "names" and not (names := _follow(value, home) or _follow(value, above(home))):
            raise InputError(
                printable(f"{path}:{line}: the class names file {value} was not found")
            )
    # Darknet runs in the folder above `data` or `cfg`, and its paths start there.
    inside = all(
        parts_of(home) == parts_of(own.path or home)[: len(parts_of(home))] for own in entries
    )
    return Manifest(
        path=path, base=home if inside else above(home), entries=entries, names_file=names
    )


def _follow(written: str, base: str) -> str | None:
    """Resolve a path from `base`, even if it starts with the folders of another machine."""
    parts = written.replace("\\", "/").rstrip("/").split("/")
    is_foreign = parts[0] in ("", "~") or parts[0].endswith(":")
    # Roboflow starts with `..` or with the dataset's own name, and Darknet's tools with `data`.
    stale = ("..", "data", parts_of(base)[-1])
    for start in range(len(parts)):
        if start and not is_foreign and parts[start - 1] not in stale:
            continue
        # Without the folder before it, `images` could be any split's.
        if start and parts[start:] == ["images"] and label_in(parts[start - 1]):
            break
        path = os.path.normpath(os.path.join(base, "/".join(parts[start:])))
        if os.path.exists(path):
            return path
    return None


def _unambiguous(entries: list[Entry]) -> list[Entry]:
    """Mark entries as missing if different written paths resolve to the same local path."""
    written: dict[str | None, set[str]] = {}
    for entry in entries:
        written.setdefault(entry.path, set()).add(os.path.normpath(entry.written))
    return [
        entry if len(written[entry.path]) == 1 else entry._replace(path=None) for entry in entries
    ]


def voc_lists(listings: list[Listing]) -> dict[str, str]:
    """The split of each list in `ImageSets`."""
    sets = [own for own in listings if "imagesets" in own.path.lower().split(os.sep)[-2:]]
    main = [own for own in sets if os.path.basename(own.path).lower() == "main"]
    files = [path for listing in main or sets for path in listing.files("txt")]
    if whole := [path for path in files if is_only_a_split(stem_of(path))]:
        return _one_for_each_split(whole)
    # The lists of single classes, such as car_train.txt, add up to those of whole splits.
    splits = {path: label_in(stem_of(path).rpartition("_")[2]) for path in files}
    return {path: split for path, split in splits.items() if split}


def yolo_lists(top: Listing, encoding: str) -> dict[str, str]:
    """The split of each list such as `train.txt`, where no manifest names them."""
    named = (path for path in top.files("txt") if label_in(stem_of(path)))
    return _one_for_each_split([path for path in named if lists_images(path, encoding)])


def lists_images(path: str, encoding: str) -> bool:
    first = _core.read_text(path, encoding).lstrip().partition("\n")[0]
    return ending_of(first.strip()) in IMAGE_ENDINGS


def _one_for_each_split(paths: list[str]) -> dict[str, str]:
    first: dict[tuple[str, str], str] = {}
    for path in paths:
        split = label_in(stem_of(path))
        if (other := first.setdefault((folder_of(path), split), path)) != path:
            raise InputError(
                f"{printable(other)} and {printable(path)} both list the images of the {split} "
                "split. Choose one list for each split, and give their paths as SOURCE"
            )
    return {path: split for (_, split), path in first.items()}


def export_notes(folders: list[str]) -> dict[str, Any]:
    """Return what `convert --to` recorded about the dataset in or above these folders."""
    for folder in (*folders, *map(above, folders)):
        if data := small_file(path := os.path.join(folder, EXPORT_NOTES)):
            try:
                notes = json.loads(data)
                return {
                    "upright": notes.get("orientation") == "upright",
                    "splits": [*notes["splits"]],
                }
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                raise InputError(
                    f"{printable(path)} should describe an export by `convert --to`, but it is "
                    "damaged. Export the dataset again, or move that file away"
                ) from None
    return {"upright": False, "splits": []}
