"""Builds the edits that the core applies to each split's records."""

from __future__ import annotations

from fastscan import _core
from fastscan._check.analysis.box_formats import fits_badly, own_form
from fastscan._check.analysis.class_numbering import Classes, Numbering
from fastscan._check.context import ScannedSplit
from fastscan._check.rules.boxes.wrong_format import names_of, why_held
from fastscan._commands.fix.options import FixOptions
from fastscan._errors import UsageError
from fastscan._scan.box_formats import BoxFormat, box_format_json
from fastscan._scan.rewriting import Edits
from fastscan._words import encoded


def edits_for(
    split: ScannedSplit,
    classes: Classes,
    numbering: Numbering,
    options: FixOptions,
    subset: _core.Subset | None,
    first_file: int,
) -> Edits:
    box_format, layout = options.box_format_of(*names_of(split)), split.summary.layout
    if box_format and layout and (layout.pixels or layout.extents):
        raise UsageError(
            f"--boxes-as writes corners as values from 0 to 1, but the {layout.name} layout "
            "stores its boxes in a different format"
        )
    if layout and "float_label" in layout.keys and (numbering.by_text or numbering.by_id):
        raise UsageError(
            f"the class ids cannot be changed, because the {layout.name} layout does not store "
            "them as integers"
        )
    return Edits(
        renames={encoded(old): encoded(new) for old, new in (options.rename or {}).items()},
        ids_by_text={encoded(text): class_id for text, class_id in numbering.by_text.items()},
        ids_by_id=numbering.by_id,
        dropped_texts=[encoded(text) for text in classes.dropped_texts],
        dropped_ids=classes.dropped_ids,
        renumber=options.renumber,
        reading=box_format_json(box_format),
        hold_boxes=bool(reason_to_hold(split, options)),
        no_repair=not options.repair,
        subset=subset,
        first_file=first_file,
    )


def reason_to_hold(split: ScannedSplit, options: FixOptions) -> str | None:
    """Return why the boxes of a split must not be reordered, clipped or removed, or None."""
    box_format = options.box_format_of(*names_of(split))
    if box_format is None:
        # Boxes whose format is only suspected are valid as stored, so repairs can go ahead.
        systematic_error = split.systematic_error if options.repair else None
        return (
            why_held(split, systematic_error)
            if systematic_error and systematic_error.kind != "suspected"
            else None
        )
    if box_format != BoxFormat(own_form(split.summary)) and fits_badly(split.fits, box_format):
        return (
            f"Many boxes of the {split.label} split are outside their images when they are read "
            f"as {box_format}, so that box format is probably wrong. The boxes were converted "
            "but not repaired."
        )
    return None
