"""The class edits that the options ask for, and the label map that goes with them."""

from __future__ import annotations

from fastscan._check.analysis.class_numbering import Classes, Numbering
from fastscan._commands.fix.options import FixOptions
from fastscan._errors import UsageError
from fastscan._words import printable


def numbering_for(classes: Classes, options: FixOptions) -> Numbering:
    if options.compact_ids:
        numbering = classes.compact(by_map=options.relabel)
    elif options.relabel and classes.table:
        numbering = classes.from_map(all_named=options.write_label_map)
    elif options.relabel and options.write_label_map:
        numbering = classes.as_stored()
    elif options.relabel and classes.list_without_ids:
        raise UsageError(
            f"--relabel needs class ids, but {printable(classes.list_without_ids)} contains only "
            "names. Give a label map with ids, or add --write-label-map"
        )
    elif options.relabel:
        raise UsageError(
            "--relabel needs a readable label map. Add --label-map or --write-label-map"
        )
    else:
        names = classes.as_stored().names if options.write_label_map else {}
        numbering = classes.for_renamed_ids()._replace(names=names)
    if options.writes_label_map and not numbering.names:
        raise UsageError("cannot write a label map, because the records have no classes")
    return numbering
