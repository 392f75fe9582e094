"""`fastscan fix`."""

from __future__ import annotations

import argparse
from contextlib import suppress

from fastscan._cli import shared
from fastscan._cli.check import add_configuration, request_for
from fastscan._cli.parser import JOINT
from fastscan._commands.fix import run as fix
from fastscan._commands.fix.options import FixOptions
from fastscan._errors import UsageError
from fastscan._words import quoted

USAGE = "[PATH ...] --out DIR"
DESCRIPTION = (
    "Write a repaired copy of a dataset, and check the copy. The input is never modified. By "
    "default, fix makes only the repairs that have one sensible result, such as skipping damaged "
    "records. Every other change needs its flag."
)
EXAMPLE_COMMANDS = (
    "fastscan fix train.record --out fixed",
    "fastscan fix train.record --out split --val-split 0.2 --shuffle",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser, required=False)
    parser.add_argument(
        "--out",
        required=True,
        metavar="DIR",
        help="the folder to write the copy to. No existing file is overwritten",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print what would change, but write nothing"
    )
    group = parser.add_argument_group("optional changes")
    add = group.add_argument
    add(
        "--rename",
        type=lambda values: [shared.pair(value) for value in values.split(JOINT)],
        action="extend",
        default=[],
        metavar="OLD=NEW",
        help="change the class name OLD to NEW. May be repeated",
    )
    add(
        "--relabel",
        action="store_true",
        help="set each box's class id to the id that the label map gives its class name",
    )
    add(
        "--compact-ids",
        action="store_true",
        help="number the classes from 1 without gaps, and write the new label_map.pbtxt",
    )
    add(
        "--drop-class",
        type=lambda values: values.split(JOINT),
        action="extend",
        default=[],
        metavar="CLASS",
        help="remove all boxes of this class, given by name or id. The images are kept. May be "
        "repeated",
    )
    add(
        "--boxes-as",
        action="append",
        default=[],
        metavar="FORM",
        help="convert boxes that were stored in the wrong format. Give the format that they "
        "really have, as FORM or FORM:UNIT, such as xywh or cxcywh:pixels. Without UNIT, the "
        "values are normalised. Write SPLIT=FORM, such as eval=yxyx, to convert one split."
        + shared.box_formats_help(),
    )
    shared.add_selection(group)
    add(
        "--merge-duplicates",
        action="store_true",
        help="merge the records that contain the same image into one record",
    )
    add(
        "--renumber",
        action="store_true",
        help="give each record a unique numeric source id: 1, 2, 3 and so on",
    )
    add(
        "--drop",
        action="append",
        default=[],
        metavar="RULE",
        help=f"remove the records that this rule finds. May be repeated. {shared.RULES_HELP}",
    )
    add(
        "--decompress",
        action="store_true",
        help="write uncompressed files (default: each file keeps its compression)",
    )
    add("--shards", type=shared.positive, metavar="N", help="write each split as N files")
    add("--shuffle", action="store_true", help="shuffle the records of each split")
    add(
        "--val-split",
        type=_proportion,
        metavar="SIZE",
        help="move this part of the training records, such as 0.2 or 20%%, to a new validation "
        "split",
    )
    add("--sample", type=shared.positive, metavar="N", help="keep only N records of each split")
    add(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="the random seed for --shuffle, --val-split and --sample (default: 0)",
    )
    add(
        "--no-repair",
        action="store_true",
        help="skip the default repairs, and make only the changes that you ask for. Damaged "
        "records are still left out",
    )
    add(
        "--write-label-map",
        action="store_true",
        help="write label_map.pbtxt from the classes in the records",
    )
    add_configuration(parser)


def _proportion(text: str) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text[:-1]) / 100 if text.endswith("%") else float(text)) < 1:
            return value
    raise argparse.ArgumentTypeError(
        f"expected a value between 0 and 1, such as 0.2, or a percentage "
        f"such as 20%, not {quoted(text)}"
    )


def run(options: argparse.Namespace) -> bool:
    rename = dict(options.rename)
    for old, new in options.rename:
        if rename[old] != new:
            both = f"{quoted(new)} and {quoted(rename[old])}"
            raise UsageError(
                f"--rename gives {quoted(old)} two new names, {both}. Choose one of them"
            )
    request = FixOptions(
        out=options.out,
        rename=rename,
        relabel=options.relabel,
        renumber=options.renumber,
        drop=options.drop,
        decompress=options.decompress,
        shards=options.shards,
        shuffle=options.shuffle,
        seed=options.seed,
        write_label_map=options.write_label_map,
        dry_run=options.dry_run,
        boxes_as=shared.box_formats(options.boxes_as),
        compact_ids=options.compact_ids,
        drop_class=options.drop_class,
        merge_duplicates=options.merge_duplicates,
        val_split=options.val_split,
        sample=options.sample,
        repair=not options.no_repair,
        only=options.only,
        without=options.without,
    ).checked()
    scanner = shared.scanner_for(options, [] if options.json else ["fastscan._render.terminal.fix"])
    repair = fix.run(scanner, request_for(options), request)
    if options.json:
        shared.print_json(repair.to_dict())
    else:
        from fastscan._render.terminal.fix import print_repair

        print_repair(repair)
    return repair.ok
