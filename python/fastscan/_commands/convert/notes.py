"""Describes the decisions that the core made during a conversion, and why it skipped images."""

from __future__ import annotations

import os
from typing import TypedDict

from fastscan._results.convert import Skipped
from fastscan._words import counted, listed


class CountedNote(TypedDict):
    count: int
    examples: list[str]


# The core's notes that count skipped images, with the reason as the result names it.
SKIP_REASONS = {
    "missing": "missing-image",
    "ambiguous": "ambiguous-image",
    "unreadable": "unreadable-image",
    "no-box-left": "no-box-left",
    "unannotated": "not-annotated",
    "unlisted": "not-listed",
}
# For each of the core's other notes: the noun that it counts, and its message. `{count}` becomes
# the count with its noun, and `{was}` and `{has}` agree with it.
NOTES = {
    "other-file": (
        "XML file",
        "{count} {was} skipped, because the content is not a Pascal VOC annotation.",
    ),
    "title-rows": ("file", "{count} {has} rows above the header. These rows were skipped."),
    "fractions": (
        "file",
        "{count} {has} no coordinate above 1, so the boxes were read as normalised coordinates.",
    ),
    "scores": (
        "box",
        "{count} {has} an extra value, which is a detector's confidence or a track id. The "
        "extra value was not written. Make sure that the files contain labels and not "
        "predictions.",
    ),
    "absent": (
        "row",
        "{count} {was} skipped, because a confidence of 0 means that the object is absent.",
    ),
    "ignored": (
        "object",
        "{count} {has} the ignore flag, and {was} written with the crowd flag. Trainers ignore "
        "crowd objects.",
    ),
    "same-name": (
        "class",
        "{count} {has} the same name as another class. The category id was added to each name "
        "to keep the classes separate.",
    ),
    "placeholder": (
        "class",
        "{count} {was} left out of the label map. An unused category with the id 0 is only a "
        "placeholder.",
    ),
    "unknown-split": (
        "row",
        "{count} {has} a split name that is not train, val, test or similar. That name was "
        "ignored.",
    ),
    "clipped": ("box", "{count} extended slightly past the edge of the image, and {was} clipped."),
    "reencoded": (
        "image",
        "{count} {was} stored as PNG, because trainers cannot read the original format.",
    ),
    "unused-outlines": (
        "object",
        "{count} {has} a segmentation, which was not written. Add --masks to write "
        "segmentations as masks.",
    ),
    "joined": (
        "image",
        "{count} {has} several entries in the annotations. The entries of each image were "
        "merged into one record.",
    ),
    "repeated": (
        "annotation",
        "{count} {was} skipped, because another file has the same objects for the same image.",
    ),
    "other-images": (
        "image",
        "{count} {was} found nearby but not converted, because no annotation or image list "
        "adds these files to the dataset.",
    ),
    "background": (
        "image",
        "{count} {has} no label file, and {was} written as background, without boxes.",
    ),
    "turned": (
        "image",
        "{count} {has} an EXIF orientation, and the boxes were drawn on the upright photo. "
        "Trainers ignore the EXIF orientation, so the boxes were rotated to fit the stored "
        "pixels.",
    ),
    "not-turned": (
        "image",
        "{count} {has} an EXIF orientation. The boxes already fit the stored pixels, so they "
        "were not rotated.",
    ),
    "resized": (
        "image",
        "{count} {was} resized after labelling, so the boxes were scaled to the new size.",
    ),
    "stale-size": (
        "image",
        "{count} {has} a wrong size in the annotations. The boxes were read as pixels of the "
        "real image.",
    ),
}


def notes_on(notes: dict[str, CountedNote], sources: list[str]) -> list[str]:
    """Return the notes as sentences. With one source folder, paths are relative to it."""
    root = os.path.join(os.path.normpath(sources[0]), "") if len(sources) == 1 else ""
    return [_note(*NOTES[name], notes[name], root) for name in NOTES if name in notes]


def skipped_images(notes: dict[str, CountedNote]) -> tuple[Skipped, ...]:
    return tuple(
        Skipped(reason=reason, images=notes[name]["count"], examples=tuple(notes[name]["examples"]))
        for name, reason in SKIP_REASONS.items()
        if name in notes
    )


def _note(unit: str, text: str, note: CountedNote, root: str) -> str:
    paths = (os.path.normpath(example) for example in dict.fromkeys(note["examples"]) if example)
    examples = [path.removeprefix(root) for path in paths][:2]
    count = note["count"]
    subject = counted(count, unit)
    if examples:
        subject += f" ({'such as ' if count > len(examples) else ''}{listed(examples)})"
    was, has = ("was", "has") if count == 1 else ("were", "have")
    return text.format(count=subject, was=was, has=has)
