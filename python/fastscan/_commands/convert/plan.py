"""Works out the dataset: its format, annotation files, splits, image folders and class names."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from fastscan import _core
from fastscan._commands.convert import manifests
from fastscan._commands.convert.class_names import is_names_file, names_files, read_names
from fastscan._commands.convert.manifests import Manifest
from fastscan._commands.convert.options import ConvertOptions
from fastscan._errors import InputError
from fastscan._files.annotations import detection
from fastscan._files.annotations.detection import FORMATS
from fastscan._files.annotations.listing import (
    Listing,
    ending_of,
    folder_of,
    folders_of_masks,
    is_inside,
    listings_below,
    root_of,
    splits_of_folders,
    stem_of,
)
from fastscan._files.splits import label_in
from fastscan._results.convert import PlannedSplit, Problem
from fastscan._results.frozen import Frozen
from fastscan._words import listed, printable


class PlannedFile(NamedTuple):
    path: str
    split: str
    class_list: int = 0


class ImageFolder(NamedTuple):
    path: str
    split: str
    declared_splits: list[str]
    images: list[str]
    holds_masks: bool


class Plan(Frozen):
    """The core reads the attributes up to `keypoints`."""

    format: str
    files: list[PlannedFile]
    lists: list[PlannedFile]
    folders: list[ImageFolder]
    bases: list[str]
    """The folders that are searched for images. Relative paths start from these folders."""
    manifest: str | None = None
    class_lists: tuple[list[str], ...] = ()
    keypoints: tuple[int, int] | None = None
    splits: list[PlannedSplit]
    class_source: str = "the annotations"
    problems: tuple[Problem, ...] = ()
    """A problem for each split that is declared but does not exist."""


class Source:
    """What the user gave, and the folders that belong to it."""

    def __init__(self, options: ConvertOptions) -> None:
        self._options, self._encoding = options, options.encoding
        self._given: dict[str, list[str]] = defaultdict(list)
        for path in map(os.path.normpath, options.sources):
            self._given[self._role_of(path)].append(path)
        if len(given := self._given["manifest"]) > 1:
            raise InputError(
                f"{printable(listed(given))} each describe a dataset. Give only one of them as "
                "SOURCE"
            )
        self._manifest = manifests.read_manifest(given[0], self._encoding) if given else None
        searched = self._given["folder"]
        if not searched and not self._given["annotations"]:
            describing = (*given, *self._given["list"], *self._given["names"])
            searched = [root_of(folder_of(path)) for path in describing]
        self._searched = searched
        homes = (*searched, *map(folder_of, self._given["annotations"]))
        self.roots = list(dict.fromkeys(map(root_of, homes)))
        self.declared = manifests.export_notes(self.roots)

    @cached_property
    def listings(self) -> list[Listing]:
        """The folders that are searched for annotations."""
        return listings_below(self._searched)

    @cached_property
    def _own(self) -> list[Listing]:
        return [listing for listing in self.listings if not listing.is_predictions]

    @cached_property
    def around(self) -> list[Listing]:
        """All folders of the dataset."""
        if self.roots == self._searched:
            return self._own
        return [own for own in listings_below(self.roots, strict=False) if not own.is_predictions]

    @cached_property
    def _with_images(self) -> list[Listing]:
        return listings_below(self._bases([])) if self._options.images else self.around

    def plans(self, classes: Collection[str] = ()) -> list[Plan]:
        """Return a plan for each possible format. Folders named after `classes` are not splits."""
        wanted, named = self._options.source_format, self._given["annotations"]
        manifest = self._manifest
        if wanted in (None, "yolo") and not (manifest or named or self._given["list"]):
            manifest = manifests.manifest_among(self._own, self._encoding)
        entries = manifest.entries if manifest else []
        # With --images, the manifest's folders of images are known to be elsewhere.
        if manifest and any(entry.path or not self._options.images for entry in entries):
            return [self._declared_plan(manifest)]
        if not wanted and (manifest or self._given["names"]):
            wanted = "yolo"
        wanted = wanted or (detection.format_of(named[0], self._encoding) if named else None)
        plans = []
        for kind in [wanted] if wanted else FORMATS:
            found = detection.annotation_files(kind, self._own, self._with_images, self._encoding)
            if files := [*(detection.preferred(found) if kind == "coco" else found), *named]:
                plans.append(self._found_plan(kind, list(dict.fromkeys(files)), classes, manifest))
        if not plans:
            raise detection.nothing_found(self._options.sources, self._own, wanted, self._encoding)
        return [plan for plan in plans if plan.manifest] or plans

    def _role_of(self, path: str) -> str:
        if os.path.isdir(path):
            return "folder"
        if ending_of(path) in manifests.MANIFEST_ENDINGS:
            return "manifest"
        is_text = ending_of(path) == "txt" and self._options.source_format != "csv"
        kinds = ("yolo", "csv", "kitti")
        if is_text and not any(_core.has_format(path, kind, self._encoding) for kind in kinds):
            is_list = label_in(stem_of(path)) or manifests.lists_images(path, self._encoding)
            return "list" if is_list else "names"
        return "names" if not is_text and is_names_file(path) else "annotations"

    def _declared_plan(self, manifest: Manifest) -> Plan:
        """Return the plan that a manifest declares. Only the paths in the manifest are read."""
        declared: dict[str, list[str]] = defaultdict(list)
        places: dict[str, list[str]] = defaultdict(list)
        listings: dict[str, Listing] = {}
        lists, problems = [], []
        for split, written, line, path in manifest.entries:
            if path is None:
                message = f"the {split} split is missing: {written} was not found"
                problems.append(absent_split(manifest.path, line, message))
                continue
            split = name if (name := os.path.basename(path)) in self.declared["splits"] else split
            places[split].append(path)
            if os.path.isfile(path):
                lists.append(PlannedFile(path, split))
            for listing in listings_below([path] if os.path.isdir(path) else []):
                listings[listing.path] = listing
                declared[listing.path].append(split)
        label_folders = set(map(_labels_for, listings))
        tops = [_labels_for(path) for own in places.values() for path in own if path in listings]
        mirrors = listings_below(top for top in tops if top not in listings)
        holding = [*mirrors, *(own for own in listings.values() if own.path in label_folders)]
        texts = [path for listing in holding for path in listing.files("txt")]
        files = detection.yolo_labels(texts, list(listings.values()), self._encoding)
        bases = self._bases([manifest.base])
        if lists or self._options.images:
            listings |= {own.path: own for own in listings_below(bases) if not own.is_predictions}
        if not (files or lists):
            absent = "".join(f"\n  {printable(str(problem))}" for problem in problems)
            raise InputError(
                f"no label files were found at the paths in {printable(manifest.path)}{absent}"
            )
        plan = Plan(
            format="yolo",
            files=[PlannedFile(path, "") for path in files],
            lists=lists,
            folders=_image_folders(list(listings.values()), {}, declared),
            bases=bases,
            manifest=manifest.path,
            splits=_planned_splits(places, manifest.path),
            problems=tuple(problems),
        )
        return self._with_class_names(plan, manifest)

    def _found_plan(
        self, kind: str, files: list[str], classes: Collection[str], manifest: Manifest | None
    ) -> Plan:
        lists = self._lists(kind)
        if kind == "voc" and lists:
            devkits = {os.path.join(root_of(folder_of(path)), "Annotations") for path in lists}
            official = {
                folder
                for folder in set(map(folder_of, files))
                if any(is_inside(folder, own) for own in devkits)
            }
            files = [path for path in files if folder_of(path) in official] or files
        bases, exported = self._bases(self.roots), self.declared["splits"]
        listings = self._with_images
        if kind == "voc" and lists:
            # VOC's own tools look for the images of a list in no other folder.
            homes = {os.path.join(root_of(folder_of(path)), "JPEGImages") for path in lists}
            if all(map(os.path.isdir, homes)) and not self._options.images:
                listings = listings_below(sorted(homes))
        by_folder = splits_of_folders(set(map(folder_of, files)), self.roots, classes, exported)
        splits = {path: "" if lists else by_folder[folder_of(path)] for path in files}
        is_table = kind in ("coco", "csv")
        if is_table and not any(stem_of(path) in classes for path in files if not label_in(path)):
            splits = {path: label_in(stem_of(path)) or split for path, split in splits.items()}
        with_images = [] if lists else [listing.path for listing in listings if listing.images]
        known = set(splits.values())
        of_images = {
            folder: split if split in known or label_in(split) else ""
            for folder, split in splits_of_folders(with_images, bases, classes, exported).items()
        }
        places: dict[str, list[str]] = defaultdict(list)
        for path, split in (lists or splits).items():
            places[split].append(path if is_table or lists else folder_of(path))
        plan = Plan(
            format=kind,
            # YOLO's lists lead to the labels, and no other file is read.
            files=[] if lists and kind == "yolo" else [PlannedFile(*own) for own in splits.items()],
            lists=[PlannedFile(*own) for own in lists.items()],
            folders=_image_folders(listings, of_images, {}),
            bases=bases,
            manifest=folder_of(next(iter(lists))) if lists and kind == "voc" else None,
            splits=_planned_splits(places, "name"),
        )
        return self._with_class_names(plan, manifest) if kind == "yolo" else plan

    def _lists(self, kind: str) -> dict[str, str]:
        """The split of each file that lists images."""
        if kind in ("coco", "csv") or self._given["annotations"]:
            return {}
        if given := self._given["list"]:
            return {path: label_in(stem_of(path)) or "train" for path in given}
        if kind == "voc":
            return manifests.voc_lists(self.around)
        return manifests.yolo_lists(self.around[0], self._encoding)

    def _bases(self, roots: list[str]) -> list[str]:
        return [os.path.normpath(self._options.images)] if self._options.images else roots

    def _with_class_names(self, plan: Plan, manifest: Manifest | None) -> Plan:
        plan = plan._replace(keypoints=manifest.keypoints if manifest else None)
        folders = list(dict.fromkeys(folder_of(file.path) for file in (*plan.files, *plan.lists)))
        if stated := next(iter(self._given["names"]), manifest and manifest.names_file):
            chosen = dict.fromkeys(folders, stated)
        else:
            chosen = names_files(folders, self.around, self._encoding)
        if not chosen:
            numbers = list(map(str, range(manifest.class_count if manifest else 0)))
            source = (
                "the class numbers, because no data.yaml, classes.txt or .names file has class "
                "names"
            )
            return plan._replace(class_lists=(numbers,), class_source=source)
        numbers_of = {path: number for number, path in enumerate(dict.fromkeys(chosen.values()))}

        def numbered(files: list[PlannedFile]) -> list[PlannedFile]:
            if len(numbers_of) == 1:
                return files
            return [
                own._replace(class_list=numbers_of[chosen[folder_of(own.path)]]) for own in files
            ]

        return plan._replace(
            files=numbered(plan.files),
            lists=numbered(plan.lists),
            class_lists=tuple(read_names(path, self._encoding) for path in numbers_of),
            class_source=listed(numbers_of, 3),
        )


def _labels_for(folder: str) -> str:
    """Return the folder of labels. Like Ultralytics, replace the last `images` in the path."""
    start, found, end = f"{os.sep}{folder}{os.sep}".rpartition(f"{os.sep}images{os.sep}")
    labels = f"{start}{os.sep}labels{os.sep}{end}"[1:-1]
    return labels if found and os.path.isdir(labels) else folder


def _image_folders(
    listings: list[Listing], splits: dict[str, str], declared: dict[str, list[str]]
) -> list[ImageFolder]:
    masks = folders_of_masks(listings)
    return [
        ImageFolder(path, splits.get(path, ""), declared.get(path, []), own.images, path in masks)
        for own in listings
        if own.images and (path := own.path)
    ]


def _planned_splits(places: dict[str, list[str]], source: str) -> list[PlannedSplit]:
    return [
        PlannedSplit(name=split or None, paths=tuple(dict.fromkeys(paths)), source=split and source)
        for split, paths in places.items()
    ]


def absent_split(path: str, line: int | None, message: str) -> Problem:
    return Problem(path=path, line=line, record=None, kind="missing-split", message=message)
