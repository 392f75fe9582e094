"""Converts records back to the files of a labelling tool."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from fastscan._commands.convert.options import LOG, RECORDS, ConvertOptions
from fastscan._files.output.staging import refuse_unsafe, staged
from fastscan._files.output.syncing import sync_tree
from fastscan._files.split_inputs import SplitInputs, lone_label, splits_of
from fastscan._files.splits import Split
from fastscan._files.store import Input
from fastscan._formats.labels.discovery import label_map_for
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.labels.names import Names
from fastscan._results.convert import Conversion, ConvertedSplit
from fastscan._scan.exporting import Exported, export
from fastscan._scan.scanner import Scanner
from fastscan._words import counted, encoded, listed, printable, quoted, valid

# For each of the core's notes: the noun that it counts, and its message.
_REMARKS = {
    "renamed": (
        "image",
        "{count} got a new file name, because the name in the record was already used or was "
        "not safe as a file name.",
    ),
    "turned": (
        "photo",
        "For {count} with an EXIF orientation, the size and the boxes were written for the "
        "upright photo, because labelling tools show photos upright.",
    ),
    "in-pixels": (
        "record",
        "The boxes of {count} were read as pixels, because the values are clearly not "
        "normalised coordinates.",
    ),
    "clipped": ("box", "{count} extended slightly past the edge of the image, and got clipped."),
    "only-id": (
        "box",
        "{count} had a class id but no class name, so the id was used as the name. Add "
        "--label-map FILE to get class names.",
    ),
    "no-class": ("box", "{count} had no class, and got the class 'object'."),
    "escaped-text": (
        "box",
        "The class name of {count} was too long, or contains bytes that {format} cannot store. "
        "Such bytes were written as escapes, such as \\xe9.",
    ),
    "several-ids": (
        "class name",
        "{count} had more than one class id. Boxes with the same class name were written as one "
        "class.",
    ),
    "contradicted-map": (
        "label map",
        "The label map next to the records was not used, because its names and ids contradict "
        "the records.",
    ),
    "scaled-mask": (
        "mask",
        "{count} had a different size from the image, and got scaled to the size of the image.",
    ),
}
_LOSSES = {
    "lost-masks": ("mask", "COCO"),
    "lost-keypoints": ("keypoint", "COCO"),
    "lost-crowds": ("crowd flag", "COCO"),
    "lost-areas": ("area", "COCO"),
    "lost-difficult": ("'difficult' flag", "VOC"),
    "lost-truncated": ("'truncated' flag", "VOC"),
}
_MANIFEST = "fastscan.json"
_FOLDER_CHARACTERS = 40
_TAKEN_FOLDERS = r"con|prn|aux|nul|(com|lpt)\d|images|labels"


def run(scanner: Scanner, options: ConvertOptions) -> Conversion:
    finder, out, target = scanner.finder, os.fsdecode(options.out), str(options.to)
    inputs = finder.find(options.source)
    label_map = label_map_for(finder, inputs, options.label_map)
    named = named_splits(scanner, inputs)
    folders, splits = list(named), list(named.values())
    entries = ["images", "labels", "data.yaml"] if target == "yolo" else folders
    refuse_unsafe(out, [*entries, _MANIFEST, LOG], inputs)

    numbers = {found.path: number for number, found in enumerate(inputs)}
    keys = [_yolo_key(split) for split in splits]
    plan = {
        "target": target,
        "splits": [
            {
                "folder": folder,
                "yolo_key": key,
                "inputs": [numbers[file.path] for file in split.inputs],
            }
            for split, folder, key in zip(splits, folders, keys, strict=True)
        ],
        **_class_names(scanner, inputs, label_map, is_given=options.label_map is not None),
    }
    with staged(out) as stage:
        root = os.path.join(stage.path, "tree")
        done = export(scanner, inputs, plan, root)
        with scanner.task("Saving the files to disk"):
            sync_tree(root)
        if "turned" in done.remarks or not _splits_are_plain(target, folders, keys):
            manifest = {"schema_version": 1, "orientation": "upright", "splits": folders}
            stage.write(_MANIFEST, encoded(json.dumps(manifest) + "\n"))
        for name in entries:
            stage.adopt(name, os.path.join(root, name))
        if done.problems:
            lines = (f"{printable(str(problem))}\n" for problem in done.problems)
            stage.write(LOG, encoded("".join(lines)))

    images = sum(images for images, _ in done.splits)
    notes = [*_notes(done, target.upper())]
    if not images:
        notes.append("No record contains an image, so there are no annotations to write.")
    elif target == "yolo" and "val" not in keys:
        notes.append(
            "There is no validation split. Ultralytics needs a 'val' entry in data.yaml to train."
        )
    return Conversion(
        ok=images > 0 and not done.problems,
        dry_run=False,
        source_format=RECORDS,
        target_format=target,
        plan=None,
        images_found=None,
        images=images,
        skipped=(),
        boxes=sum(boxes for _, boxes in done.splits),
        splits=tuple(
            ConvertedSplit(name=folder, images=images, boxes=boxes)
            for folder, (images, boxes) in zip(folders, done.splits, strict=True)
        ),
        classes=done.classes,
        outputs=tuple(os.path.join(out, name) for name in _outputs(target, folders)),
        label_map=None,
        unannotated=done.without_boxes,
        problem_count=done.problem_count,
        problems=done.problems,
        log=os.path.join(out, LOG) if done.problems else None,
        notes=tuple(notes),
        check=None,
    )


def named_splits(scanner: Scanner, inputs: list[Input]) -> dict[str, SplitInputs]:
    """Return each split under a name that is safe for a file or a folder."""
    splits = splits_of(scanner.finder, inputs)
    if len(splits) == 1:
        splits = [splits[0]._replace(label=lone_label(inputs))]
    return dict(zip(_folders(splits), splits, strict=True))


def _folders(splits: list[SplitInputs]) -> list[str]:
    """Return a safe folder name for each split. Labels can come from untrusted dataset files."""
    folders: dict[str, str] = {}
    for split in splits:
        name = re.sub(r"[^\w-]", "_", split.label, flags=re.ASCII)[:_FOLDER_CHARACTERS]
        while name.lower() in folders or re.fullmatch(_TAKEN_FOLDERS, name.lower()):
            name += "_"
        folders[name.lower()] = name
    return list(folders.values())


def _yolo_key(split: SplitInputs) -> str:
    return {"validation": "val", "test": "test"}.get(split.kind or "", "train")


def _splits_are_plain(target: str, folders: list[str], keys: list[str]) -> bool:
    """Return whether each split and its name can be recovered from the format's own files."""
    if target == "yolo":
        return folders == keys
    return any(Split(label=folder).kind for folder in folders)


def _class_names(
    scanner: Scanner, inputs: list[Input], label_map: LabelMap | None, *, is_given: bool
) -> dict[str, object]:
    """Return the class names for the core.

    Each folder of TFDS shards has its own names. They take priority over a label map that was only
    found nearby.
    """
    names, tables = Names(scanner.finder, label_map if is_given else None), list[dict[int, str]]()
    table_of_folder: dict[str, int] = {}
    for found in inputs:
        if (folder := os.path.dirname(found.path)) not in table_of_folder:
            known = (names.of(found, layout) for layout in scanner.layouts([found]))
            if (table := next(filter(None, known), {})) not in tables:
                tables.append(table)
            table_of_folder[folder] = tables.index(table)
    ids = label_map.ids_by_text() if label_map else {}
    ids = {valid(text): class_id for text, class_id in ids.items() if abs(class_id) < 2**63}
    nearby_map = None
    if label_map and not is_given and not any(tables):
        nearby_names = Names(scanner.finder, label_map).of(inputs[0], None)
        nearby_map = {"names": _for_the_core(nearby_names), "ids_by_text": ids}
    return {
        "names": [*map(_for_the_core, tables)],
        "names_of_file": [table_of_folder[os.path.dirname(found.path)] for found in inputs],
        "ids_by_text": ids if is_given else {},
        "nearby_map": nearby_map,
    }


def _for_the_core(names: dict[int, str]) -> dict[int, str]:
    return {class_id: valid(name) for class_id, name in names.items() if abs(class_id) < 2**63}


def _outputs(target: str, folders: list[str]) -> list[str]:
    if target == "yolo":
        return ["data.yaml"]
    name = {"coco": "annotations.json", "csv": "annotations.csv"}.get(target)
    return [os.path.join(folder, name) if name else folder for folder in folders]


def _notes(done: Exported, target: str) -> Iterator[str]:
    lost: dict[str, list[str]] = {}
    for remark, count in done.remarks.items():
        if remark in _LOSSES:
            noun, holder = _LOSSES[remark]
            lost.setdefault(holder, []).append(counted(count, noun))
        else:
            noun, note = _REMARKS[remark]
            yield note.format(count=counted(count, noun), format=target)
    for holder, things in lost.items():
        yield (
            f"The records contain {listed(things)}, which {target} cannot store. Use --to "
            f"{holder.lower()} to keep this information."
        )
    if done.unwritten_keys:
        keys = listed(map(quoted, done.unwritten_keys))
        yield f"The values of these keys were not written: {keys}."
