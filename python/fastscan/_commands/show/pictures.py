"""Draws the records that `show` found, and writes the pictures."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from fastscan import _core
from fastscan._commands.show.images import ending_for, write_images
from fastscan._commands.show.options import ShowOptions
from fastscan._errors import InputError
from fastscan._files.output.single_file import write_file
from fastscan._files.store import Input
from fastscan._formats.labels.names import Names
from fastscan._results.annotations import Annotations
from fastscan._results.files import Location
from fastscan._results.record import Record
from fastscan._results.show import ShownRecord
from fastscan._scan.records import RecordReader, annotations_of
from fastscan._scan.scanner import Scanner
from fastscan._words import printable, without_shared_folders

_NO_IMAGE_INSIDE = "nothing was written, because the record contains no image"
_NO_IMAGE = (
    "nothing was written, because no image was found. If the record has one, give its key "
    "with --key image=KEY"
)


def write_pictures(
    shown: ShownRecord,
    record: Record,
    picture: Callable[[], tuple[bytes | None, str, tuple[str, ...]]],
    start: str,
    protected: list[str | None],
    options: ShowOptions,
) -> ShownRecord:
    """Writes a record's picture and its other images to files whose paths begin with `start`."""
    data, ending, notes = picture()
    # Pictures under several box formats are compared side by side.
    how = f"-{options.box_format}".replace(":", "-") if options.box_format else ""
    images, on_images = write_images(record, start, protected, drawn=data is not None)
    written = None
    if data is not None:
        write_file(written := f"{start}{how}.{ending}", data, protected)
    elif images:
        written, notes = images[0].path, ()
    elif shown.payload:
        notes = (_NO_IMAGE_INSIDE,)
    return shown._replace(
        written=written, images=images, _notes=(*shown._notes, *notes, *on_images)
    )


def draw_record(
    annotations: Annotations,
    names: dict[int, str],
    faulty: set[int],
    hidden: set[int],
    options: ShowOptions,
) -> tuple[bytes | None, str, tuple[str, ...]]:
    """Return the bytes to write, their file extension, and notes."""
    if not options.raw:
        from fastscan._render.pictures.draw import draw

        if picture := draw(
            annotations, names, faulty=faulty, hidden=hidden, numbered=options.boxes
        ):
            return picture.as_png(), "png", picture.notes
    elif annotations.image is not None:
        kind = _core.describe_image(annotations.image)[0]
        return annotations.image, ending_for(kind), ()
    return None, "", (_NO_IMAGE,)


def read_similar_record(
    scanner: Scanner, inputs: list[Input], at: Location
) -> tuple[Input, Record]:
    """Return the other record of a pair of similar images, with its file."""
    # A file that was given under two names is listed only under the first.
    found = next((file for file in inputs if file.path == at.path), None)
    found = found or scanner.finder.find([at.path])[0]
    record = RecordReader(scanner, found, whole=False).at(at.offset, at.record)
    if not isinstance(record, Record):
        raise InputError(f"{printable(at.path)} changed while it was read")
    return found, record


def draw_pair(
    records: list[tuple[Input, Record]],
    names: dict[str, Names],
    faulty: set[int],
    hidden: set[int],
    options: ShowOptions,
) -> tuple[bytes | None, str, tuple[str, ...]]:
    """Like `draw_record`, but draw two records with similar images side by side."""
    from fastscan._render.pictures.draw import draw
    from fastscan._render.pictures.pair import LONGEST, side_by_side

    halves, paths = [], without_shared_folders([found.path for found, _ in records])
    for (found, record), path, marked, left_out in zip(
        records, paths, (faulty, ()), (hidden, ()), strict=True
    ):
        own = names.get(found.path) or names[records[0][0].path]
        picture = draw(
            annotations_of(record, options.box_format),
            own.by_role(found, record).get("label", {}),
            longest=LONGEST,
            faulty=marked,
            hidden=left_out,
            numbered=options.boxes,
        )
        halves += [(f"{path} record {record.record}", picture)] if picture else []
    if not halves:
        return None, "", (_NO_IMAGE,)
    both = side_by_side(halves)
    return both.as_png(), "png", both.notes


def stems_of(inputs: list[Input]) -> dict[str, str]:
    """Return the prefix of each file's pictures. Prefixes are unique even if case is ignored."""
    names = (
        re.sub(r"(?i)\.(tf)?rec(ord)?s?\b", "", os.path.basename(file.path)) for file in inputs
    )
    plain = [re.sub(r"[^\w.-]", "_", name[-60:]).lstrip(".-") or "records" for name in names]
    if len({name.casefold() for name in plain}) < len(plain):
        plain = [f"{index}-{name}" for index, name in enumerate(plain)]
    return {found.path: name for found, name in zip(inputs, plain, strict=True)}
