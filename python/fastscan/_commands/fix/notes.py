"""What a user of `fix` should know that is neither a change nor a finding."""

from __future__ import annotations

import os
from collections.abc import Iterator

from fastscan._check.analysis.class_numbering import Classes
from fastscan._check.options import CheckOptions
from fastscan._commands.fix.options import FixOptions
from fastscan._nearest import NearNames
from fastscan._scan.rewriting import SkippedChange
from fastscan._words import counted, printable, quoted, valid

_MOST_HINTS = 200
_UNDONE = {
    "remove-box": "No box was removed from",
    "clip-box": "No box was clipped in",
    "repair-box": "No box was repaired in",
    "reread-box": "The boxes were not converted in",
    "drop-class": "The class was not removed from",
    "drop-box": "The boxes that the selection excludes were not removed from",
    "relabel": "The class ids were not changed in",
    "renumber": "The source id was not changed in",
    "correct-format": "The format was not corrected in",
    "merge-boxes": "Duplicates were not merged into",
}
_REASONS_TO_SKIP = {
    "list": "it is not clear which entries of {key} belong to which box",
    "steps": "it is a SequenceExample, and its feature lists may refer to the boxes",
    "several-images": "it contains several images",
    "fixed-boxes": "its boxes are incomplete",
    "no-size": "the size of its image is unknown",
    "disagreement": "its duplicates have different values for {key}",
    "redrawn": "its duplicates label the same object differently",
    "last-boxes": (
        "all of its boxes are invalid. Without them, the model would learn its objects as "
        "background. Label the image again, or remove the record with --drop and the name of "
        "the rule that reports it"
    ),
    "stale-size": (
        "its stored size differs from the real size of its image, so all of its boxes may have "
        "been divided by the wrong size. If the boxes do line up with their objects, add "
        "--boxes-as xyxy to clip them"
    ),
}


def notes_on(classes: Classes, request: CheckOptions, options: FixOptions) -> Iterator[str]:
    names, ids = classes.known_names, {str(class_id) for class_id in classes.stored_ids}
    unknown = [
        (class_name, "renamed") for class_name in options.rename or {} if class_name not in names
    ]
    reachable = {*names, *ids, *(options.rename or {}).values()}
    unknown += [
        (class_name, "removed")
        for class_name in options.dropped_classes
        if class_name not in reachable
    ]
    near = NearNames(names)
    for at, (name, done) in enumerate(unknown):
        close = near.nearest(name) if at < _MOST_HINTS else None
        hint = f" Did you mean {quoted(close)}?" if close else ""
        if not names and ids:
            hint = " The records have only class ids. Add --label-map to give them names."
        yield valid(f"No box has the class name {quoted(name)}, so nothing was {done}.{hint}")
    if options.seed and not (options.shuffle or options.chooses):
        yield "--seed has no effect without --shuffle."
    if request.config and not options.dry_run:
        new = "the copy and its label map" if options.writes_label_map else "the copy"
        yield f"The config was not changed. Update it to use {new} before you train."


def note_on_skipped(skipped: SkippedChange) -> str:
    place = f"{printable(os.path.basename(skipped.first.path))} record {skipped.first.record}"
    why = _REASONS_TO_SKIP[skipped.doubt].format(key=quoted(skipped.key))
    first = "The first is" if skipped.records > 1 else "The record is"
    return valid(
        f"{_UNDONE[skipped.change]} {counted(skipped.records, 'record')}. {first} {place}: {why}."
    )
