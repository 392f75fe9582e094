"""Lists the folders of a dataset, and infers their splits from their names."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from fastscan._errors import InputError
from fastscan._files.splits import Split, is_only_a_split, label_in
from fastscan._files.walk import walk
from fastscan._words import printable

IMAGE_ENDINGS = frozenset(
    {"jpg", "jpeg", "jpe", "jfif", "png", "bmp", "gif", "webp", "tif", "tiff", "heic", "avif"}
)
IMAGE = "image"
# Ultralytics writes its predictions here, in the form of labels.
PREDICTIONS = "runs"

_OF_ANNOTATIONS = re.compile(r"(?i)(annotations?|annots?|anns?|labels?|xmls?|imagesets)([\W_].*)?")
# These folders contain the splits, or appear inside each split.
_GENERIC = ("images", "jpegimages", "annotations", "labels")
# As VOC, Oxford's pets, COCO and most tools for segmentation name them.
_OF_MASKS = re.compile(
    r"(?i)masks|trimaps|annotations|labels|gt|ground_?truth|segmentation(?:s|class\w*|object)?"
    r"|panoptic_\w+|\w+_pixelmaps"
)


class Listing(NamedTuple):
    path: str
    names: dict[str, list[str]]
    """The file names by lower-case extension. All images are under `IMAGE`."""
    is_predictions: bool

    def files(self, *endings: str) -> list[str]:
        names = (name for ending in endings for name in self.names.get(ending, ()))
        return [name if self.path == "." else os.path.join(self.path, name) for name in names]

    @property
    def images(self) -> list[str]:
        return self.names.get(IMAGE, [])


def ending_of(name: str) -> str:
    return name.rpartition(".")[2].lower()


def stem_of(path: str) -> str:
    return os.path.basename(path).rpartition(".")[0]


def folder_of(path: str) -> str:
    return os.path.dirname(path) or "."


def above(folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.pardir))


def parts_of(folder: str) -> list[str]:
    return os.path.abspath(folder).rstrip(os.sep).split(os.sep)


def is_inside(path: str, folder: str) -> bool:
    return parts_of(path)[: len(parts := parts_of(folder))] == parts


def root_of(folder: str) -> str:
    """Return the dataset's folder. For `labels` or `labels/train`, it is the parent of `labels`."""
    for candidate in (above(folder), folder):
        if _OF_ANNOTATIONS.fullmatch(parts_of(candidate)[-1]):
            return above(candidate)
    return folder


def listings_below(roots: Iterable[str], *, strict: bool = True) -> list[Listing]:
    """List all folders under the roots. Unless `strict`, unreadable folders are skipped."""

    def refuse(path: str, error: OSError) -> None:
        if strict:
            raise InputError(f"cannot list {printable(path)}: {error.strerror}") from None

    listings: dict[str, Listing] = {}
    for root in dict.fromkeys(map(os.path.normpath, roots)):
        for folder in walk(root, on_error=refuse):
            names = defaultdict(list)
            for name in folder.files:
                ending = ending_of(name)
                names[IMAGE if ending in IMAGE_ENDINGS else ending].append(name)
            listing = Listing(folder.path, dict(names), PREDICTIONS in folder.parts)
            listings.setdefault(os.path.abspath(folder.path), listing)
    return list(listings.values())


def folders_of_masks(listings: list[Listing]) -> set[str]:
    """Return the folders that are named like masks and have a PNG named like an image elsewhere."""

    def is_named_so(listing: Listing) -> bool:
        *_, parent, name = ["", *parts_of(listing.path)]
        return bool(_OF_MASKS.fullmatch(parent if is_only_a_split(name) else name))

    suspects = {own.path: own.images for own in listings if own.images and is_named_so(own)}
    others = (own.images for own in listings if suspects and own.path not in suspects)
    photos = {stem_of(name) for images in others for name in images}
    return {
        path
        for path, images in suspects.items()
        if any(ending_of(name) == "png" and stem_of(name) in photos for name in images)
    }


def splits_of_folders(
    folders: Iterable[str], roots: list[str], classes: Collection[str], declared: Collection[str]
) -> dict[str, str]:
    """Return each folder's split, based on its top-level folder, or "" if it has none.

    Folders that are named after `classes` are not splits, and those in `declared` always are.
    """
    start = max(len(os.path.commonprefix(list(map(parts_of, roots)))) - 1, 0)
    splits: dict[str, str] = {}

    def divide(rest: dict[str, list[str]], *, is_top: bool) -> None:
        below: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for folder, parts in rest.items():
            splits[folder] = ""
            if parts:
                below[parts[0]][folder] = parts[1:]
        is_alone = len(below) == 1 and all(rest.values())
        labels = {
            name: name if name in declared else label_in(name)
            for name in below
            if not is_alone or name in declared or is_only_a_split(name)
        }
        roles = {Split(label=label).role for label in labels.values() if label}
        of_classes = any(name in classes and not label for name, label in labels.items())
        # Farther down, one folder that is called `train` is more likely a class than a split.
        are_splits = len(roles) >= (1 if is_top else 2) and not of_classes
        for name, own in below.items():
            if are_splits:
                splits.update(dict.fromkeys(own, labels[name] or re.sub(r"[^\w-]", "_", name)))
            else:
                divide(own, is_top=is_top and is_alone)

    def telling(folder: str) -> list[str]:
        root, *parts = parts_of(folder)[start:] or [""]
        return [root, *(part for part in parts if part.lower() not in _GENERIC)]

    divide({folder: telling(folder) for folder in folders}, is_top=True)
    return splits
