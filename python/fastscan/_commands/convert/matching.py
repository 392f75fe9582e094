"""Matches annotations to images in the core, and chooses between the plans of a source."""

from __future__ import annotations

import filecmp
import json
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fastscan import _core
from fastscan._commands.convert.options import ConvertOptions
from fastscan._commands.convert.plan import Plan, Source
from fastscan._errors import InputError, UsageError
from fastscan._files.annotations.detection import FORMATS, annotation_files
from fastscan._files.annotations.listing import PREDICTIONS, folder_of, parts_of, stem_of
from fastscan._files.splits import KINDS, Split, label_in
from fastscan._results.convert import ConversionPlan, LeftOut, Problem
from fastscan._scan.scanner import Scanner
from fastscan._words import counted, listed, printable, quoted


class MatchedPlan(NamedTuple):
    plan: Plan
    matched: _core.Matched
    shown: ConversionPlan
    problems: list[Problem]


def match(scanner: Scanner, source: Source, options: ConvertOptions) -> MatchedPlan:
    def matched_for(plan: Plan) -> _core.Matched:
        settings = _settings(plan, source, options)
        with scanner.task("Reading annotations", len(plan.files), "files") as tick:
            return _core.Matched(plan, settings, threads=scanner.threads, progress=tick)

    with scanner.task("Looking for annotations"):
        plan, *other_plans = source.plans()
    matched = matched_for(plan)
    problems: list[Problem] = []
    for other in other_plans:
        try:
            theirs = matched_for(other)
        except InputError:
            # The other format cannot be read, so it may label the same images.
            raise _two_formats(plan, other) from None
        problems += _skipped_format(plan, matched, other, theirs)
    # Only now is it known whether a folder such as `train` is named after a class.
    paths = {folder_of(file.path) for file in plan.files} | {own.path for own in plan.folders}
    names = {part for path in paths for part in parts_of(path)}
    names |= {stem_of(file.path) for file in plan.files if plan.format in ("coco", "csv")}
    if classes := matched.class_names() & names:
        again = source.plans(classes)[0]
        if (again.files, again.folders) != (plan.files, plan.folders):
            plan, matched = again, matched_for(again)
    _refuse_copied_folders(plan, matched)
    shown = ConversionPlan(
        format_source="--from" if options.source_format else plan.manifest or "the files' content",
        splits=tuple(plan.splits),
        image_folders=tuple(plan.bases),
        class_source=str(options.label_map or plan.class_source),
        left_out=tuple(_left_out(source, plan, matched, options.encoding)),
    )
    return MatchedPlan(plan, matched, shown, [*plan.problems, *problems])


def _refuse_copied_folders(plan: Plan, matched: _core.Matched) -> None:
    """Reject a backup such as `old/train`, which would add its images again with old boxes."""
    if plan.manifest or plan.lists:
        return
    by_parts = {tuple(parts_of(folder.path)): folder for folder in plan.folders}
    pairs = [
        (original, copy)
        for parts, copy in by_parts.items()
        for depth in range(len(parts))
        if (original := by_parts.get(parts[:depth] + parts[depth + 1 :]))
        and not label_in(parts[depth])
    ]
    used = set(map(os.path.abspath, matched.image_paths())) if pairs else set()
    names_in = {original.path: set(original.images) for original, _ in pairs}
    for original, copy in pairs:
        for name in filter(names_in[original.path].__contains__, copy.images):
            one, other = (os.path.join(folder.path, name) for folder in (original, copy))
            are_used = used.issuperset(map(os.path.abspath, (one, other)))
            if are_used and filecmp.cmp(one, other, shallow=False):
                raise InputError(
                    f"{printable(other)} is a copy of {printable(one)}, and both are labelled. "
                    "Move the copy out of the dataset, or give only the correct annotations as "
                    "SOURCE"
                )


def _settings(plan: Plan, source: Source, options: ConvertOptions) -> str:
    of_files = {file.split for file in plan.files} | {file.split for file in plan.lists}
    if isinstance(options.boxes_as, Mapping) and (unknown := options.boxes_as.keys() - of_files):
        raise UsageError(
            f"--boxes-as names the split {quoted(min(unknown))}, which has no annotation file"
        )
    words = {word: label_in(word) for stem in KINDS for word in (stem, f"mini{stem}")}
    labels = of_files | {folder.split for folder in plan.folders} | set(words.values())
    kinds = {label: own for label in labels if (own := Split(label=label).kinds)}
    # Ultralytics shows and trains on a photo after rotating it by its EXIF orientation.
    is_upright = source.declared["upright"] or (plan.manifest or "").endswith((".yaml", ".yml"))
    settings = {
        "has_given_images": options.images is not None,
        "masks": options.masks,
        "encoding": options.encoding,
        "drawn_on": options.drawn_on or ("upright" if is_upright else None),
        "pixels_of": options.pixels_of,
        "boxes_as": {split: form for split in of_files if (form := options.box_format_of(split))},
        "split_words": words,
        "contains": {
            whole: [part for part in kinds if kinds[part] <= kinds[whole]] for whole in kinds
        },
    }
    return json.dumps(settings)


def _two_formats(*plans: Plan) -> InputError:
    both = (
        f"{plan.format} annotations, such as {(plan.files or plan.lists)[0].path}" for plan in plans
    )
    flags = " or ".join(f"--from {plan.format}" for plan in plans)
    return InputError(
        printable(f"the source contains {', and '.join(both)}. Choose one format with {flags}")
    )


def _skipped_format(
    plan: Plan, matched: _core.Matched, other: Plan, theirs: _core.Matched
) -> Iterator[Problem]:
    """Raise if two formats label one image. Otherwise report the second format as skipped."""
    own, others = (set(map(os.path.abspath, one.image_paths())) for one in (matched, theirs))
    first = (other.files or other.lists)[0].path
    if own & others:
        raise _two_formats(plan, other)
    if others:
        message = (
            f"the {other.format} annotations of {counted(len(others), 'other image')} were not "
            f"read. Use --from {other.format} to convert them, or --from {plan.format} to ignore "
            "them"
        )
        yield Problem(path=first, line=None, record=None, kind="other-format", message=message)


def _left_out(
    source: Source, plan: Plan, matched: _core.Matched, encoding: str
) -> Iterator[LeftOut]:
    """Yield the annotations that are in the source but are not part of the dataset."""
    folders = set(map(os.path.abspath, matched.annotation_folders()))
    files = {file.path for file in plan.files}
    predictions = {listing.path for listing in source.listings if listing.is_predictions}
    for kind in FORMATS:
        is_table = kind in ("coco", "csv")
        unread = [
            listing
            for listing in source.listings
            if is_table or kind != plan.format or os.path.abspath(listing.path) not in folders
        ]
        paths = (
            path for path in annotation_files(kind, unread, unread, encoding) if path not in files
        )
        for path in dict.fromkeys(paths if is_table else map(folder_of, paths)):
            if (folder_of(path) if is_table else path) in predictions:
                reason = f"{PREDICTIONS} contains a detector's predictions, not labels"
            elif kind != plan.format:
                reason = f"these annotations are in a different format ({kind})"
            elif is_table:
                reason = "COCO's instances files are used instead"
            else:
                reason = (
                    "these images are not listed in "
                    f"{plan.manifest or listed(own.path for own in plan.lists)}; "
                    "to convert them, add them there"
                )
            yield LeftOut(path=path, reason=reason)
