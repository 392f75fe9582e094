"""Detects which files contain annotations, and in which format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from fastscan import _core
from fastscan._errors import InputError, UsageError
from fastscan._files.annotations.listing import Listing, ending_of, listings_below, stem_of
from fastscan._files.record_names import is_named_as_records
from fastscan._files.splits import WORD, split_words
from fastscan._words import listed, printable, shell_word, undashed

FORMATS = ("coco", "voc", "yolo", "csv")
ENDINGS = {"coco": ("json",), "voc": ("xml",), "yolo": ("txt",), "csv": ("csv", "tsv")}
_TITLES = {"coco": "COCO", "voc": "Pascal VOC", "yolo": "YOLO", "csv": "CSV"}
# How many files of a folder are examined to detect its format.
_SAMPLE = 50
# What a file with each extension must contain. This is shown when no format matches.
_EXPECTED = {
    "json": "COCO's images, annotations and categories",
    "xml": "Pascal VOC's <annotation> for one image",
    "csv": "the columns filename, class, xmin, ymin, xmax and ymax",
}
_OTHER_KINDS = {
    "git-lfs": "is a Git LFS pointer. Fetch the files with `git lfs pull`",
    "cvat": (
        "is in CVAT's own XML format. Export the task from CVAT as 'COCO 1.0', and convert the "
        "export"
    ),
    "labelme": (
        "is in LabelMe's JSON format. Change it to COCO with labelme2coco, and convert the result"
    ),
    "label-studio": (
        "is in Label Studio's JSON format. Export the project as COCO, and convert the export"
    ),
    "kitti": (
        "is in KITTI's format. Export it as COCO, for example with Datumaro, and convert the export"
    ),
}
_COCO_EXTRAS = ("person_keypoints_", "panoptic_", "stuff_", "captions_", "image_info_")


def annotation_files(
    kind: str, listings: list[Listing], around: list[Listing], encoding: str
) -> list[str]:
    """Return every file that is meant to be in the format, including broken ones.

    The files are in `listings`, and their images are in `around`.
    """

    def holds(path: str) -> bool:
        return _core.has_format(path, kind, encoding)

    if kind in ("coco", "csv"):
        files = [path for listing in listings for path in listing.files(*ENDINGS[kind])]
        # If `val.json` is COCO, then so is `train.json`, even if it is damaged.
        patterns = {_without_split(path) for path in filter(holds, files)}
        return [
            path
            for path in files
            if _without_split(path) in patterns or (patterns and _is_cut_split(path))
        ]
    holding = {own.path for own in listings if any(map(holds, _sample(own, *ENDINGS[kind])))}
    likely = [own for own in listings if holding and (own.path in holding or _pairs(own, kind))]
    files = [path for listing in likely for path in listing.files(*ENDINGS[kind])]
    return files if kind == "voc" else yolo_labels(files, around, encoding)


def advice_to_convert(folder: str) -> str:
    """Return advice for a folder that has annotations but no records, or else an empty string."""
    listings = [own for own in listings_below([folder], strict=False) if not own.is_predictions]
    try:
        kinds = [kind for kind in FORMATS if annotation_files(kind, listings, listings, "utf-8")]
        if not kinds:
            samples = (path for own in listings for path in _sample(own, "json", "xml", "txt"))
            _refuse_other_kinds(samples, "utf-8")
            return ""
    except OSError as error:
        return f". {error}"
    names = listed(_TITLES[kind] for kind in kinds)
    choice = f" --from {kinds[0]}" if kinds[1:] else ""
    return (
        f". The folder contains {names} annotations. To convert them to records and check the "
        "records, run:\n"
        f"  fastscan convert {shell_word(undashed(folder))}{choice} --out records"
    )


def preferred(files: list[str]) -> list[str]:
    """Drop COCO's extra files, such as captions, if there are `instances_*` files with boxes."""
    if not any(os.path.basename(path).startswith("instances_") for path in files):
        return files
    return [path for path in files if not os.path.basename(path).startswith(_COCO_EXTRAS)]


def yolo_labels(texts: list[str], listings: list[Listing], encoding: str) -> list[str]:
    """Return the text files that are YOLO labels, and not class lists or notes."""
    stems = {stem_of(name) for listing in listings for name in listing.images} if texts else ()
    return [
        path for path in texts if stem_of(path) in stems or _core.has_format(path, "yolo", encoding)
    ]


def format_of(path: str, encoding: str) -> str:
    _refuse_other_kinds([path], encoding)
    by_ending = [kind for kind in FORMATS if ending_of(path) in ENDINGS[kind] and kind != "yolo"]
    by_content = (
        kind for kind in ("coco", "voc", "csv", "yolo") if _core.has_format(path, kind, encoding)
    )
    if kind := next(iter(by_ending), None) or next(by_content, None):
        return kind
    if is_named_as_records(path):
        raise UsageError(
            f"{printable(path)} is a record file; use --to to choose the format to export it to"
        )
    raise InputError(f"{printable(path)} is not in any of the supported formats: {listed(FORMATS)}")


def nothing_found(
    sources: list[str], listings: list[Listing], wanted: str | None, encoding: str
) -> InputError:
    """Return the error for folders without annotations, with the most likely cause."""
    _refuse_other_kinds(
        (path for own in listings for path in _sample(own, "json", "xml", "txt", "csv")), encoding
    )
    names = (name for listing in listings for names in listing.names.values() for name in names)
    first = {
        end: path for own in listings[::-1] for end in _EXPECTED for path in own.files(end)[:1]
    }
    if any(map(is_named_as_records, names)):
        hint = "; to export its records, add --to"
    elif first:
        hint = "".join(
            f"\n  {printable(path)} does not have {_EXPECTED[ending]}"
            for ending, path in first.items()
        )
    elif any(listing.images for listing in listings):
        hint = "; there are only images, so pass a folder that also contains the annotations"
    else:
        hint = ""
    what = f"no {wanted} annotations" if wanted else f"no annotations ({', '.join(FORMATS)})"
    return InputError(f"found {what} in {printable(listed(sources))}{hint}")


def _refuse_other_kinds(paths: Iterable[str], encoding: str) -> None:
    for path in paths:
        for kind, advice in _OTHER_KINDS.items():
            if _core.has_format(path, kind, encoding):
                raise InputError(f"{printable(path)} {advice}")


def _sample(listing: Listing, *endings: str) -> Iterable[str]:
    """Yield the first non-empty files. The files of background images are empty."""
    filled = (path for path in listing.files(*endings) if _has_content(path))
    return (path for path, _ in zip(filled, range(_SAMPLE), strict=False))


def _has_content(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _pairs(listing: Listing, kind: str) -> bool:
    if {"labels", "annotations"} & set(listing.path.lower().split(os.sep)[-2:]):
        return True
    stems = set(map(stem_of, listing.images))
    return any(stem_of(path) in stems for path in listing.files(*ENDINGS[kind]))


def _without_split(path: str) -> str:
    return re.sub(WORD, lambda word: "*" if split_words(word[0]) else word[0], path)


def _is_cut_split(path: str) -> bool:
    """Return whether the file is named like a split and contains truncated JSON."""
    if ending_of(path) != "json" or not split_words(stem_of(path)) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 64, 0))
        return not file.read().rstrip(b" \t\r\n\0").endswith((b"}", b"]"))
