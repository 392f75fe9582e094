"""`fastscan show`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator

from fastscan._check.options import CheckOptions
from fastscan._cli import check, shared
from fastscan._commands.show import run as show
from fastscan._commands.show.options import ShowOptions
from fastscan._commands.show.select import Selection
from fastscan._errors import UsageError
from fastscan._render.features import VALUES_IN_A_LINE
from fastscan._render.messages import MOST_FIELDS, MOST_REPEATS
from fastscan._results.show import Shown, ShownDamage, ShownRecord
from fastscan._scan.box_formats import BoxFormat
from fastscan._scan.describe import MOST_VALUES

DEFAULT_LIMIT = 5
MOST_JSON_FIELDS = 100_000
MOST_JSON_REPEATS = 100
_ALL = 2**63
_CONFIGURATION_FLAGS = (
    "config",
    "no_config",
    "eval",
    "trainer",
    "hparams",
    "model",
    "num_classes",
    "ram",
)
_NUMBER = "[0-9]{1,18}"

USAGE = "[PATH ...]"
DESCRIPTION = (
    "Print the features of single records. With --out, also write their images with the boxes and "
    "masks drawn on them. If you give several conditions, a record must meet all of them."
)
EXAMPLE_COMMANDS = (
    "fastscan show train.record --record 0-2 --boxes",
    "fastscan show train.record --rule inverted-box --out pictures",
)


def _spans(text: str) -> list[tuple[int, int]]:
    spans = []
    for part in text.split(","):
        found = re.fullmatch(f"({_NUMBER})(?:-({_NUMBER}))?", part.strip())
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise argparse.ArgumentTypeError(
                f"expected a number, or a range like 3-7, or a list like 1,3-7, not {text!r}"
            )
        spans.append((int(found[1]), int(found[2] or found[1])))
    return spans


def _offset(text: str) -> int:
    if not re.fullmatch(_NUMBER, text):
        raise argparse.ArgumentTypeError(f"expected a whole number of 0 or more, not {text!r}")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("which records")
    add = group.add_argument
    add(
        "--rule",
        action="append",
        metavar="RULES",
        help=f"show the records that these rules find, separated by commas. {shared.RULES_HELP}",
    )
    add(
        "--record",
        type=_spans,
        action="extend",
        metavar="N",
        help="show the records with these numbers, such as 3 or 1,3-7. Records are numbered from "
        "0 in each file",
    )
    add(
        "--name",
        help="show the records with this image file name or source id. A name that fastscan "
        "shortened to START...END also works",
    )
    add(
        "--class",
        dest="classes",
        action="append",
        metavar="CLASS",
        help="show the records that contain any of these classes, given by name or id and "
        "separated by commas",
    )
    add(
        "--offset",
        type=_offset,
        metavar="N",
        help="show the record at this byte offset, such as the N in TensorFlow's error "
        '"corrupted record at N"',
    )
    shared.add_selection(group)
    add(
        "--limit",
        type=lambda text: _ALL if text == "all" else shared.positive(text),
        metavar="N",
        help=f"how many records to show: a number, or all (default: {DEFAULT_LIMIT}, "
        "or all with --record or --only)",
    )
    parser.add_argument(
        "--boxes",
        action="store_true",
        help="print a table of the boxes, and number them in pictures",
    )
    add = parser.add_argument_group("pictures").add_argument
    add(
        "--out",
        metavar="DIR",
        help="write each image to this folder, with its boxes and masks drawn on it",
    )
    add(
        "--raw",
        action="store_true",
        help="with --out, write the image exactly as it is stored, and draw nothing",
    )
    add(
        "--boxes-as",
        metavar="FORM",
        help="with --out, draw the boxes as if they were stored in this format. Give FORM or "
        "FORM:UNIT, such as xywh or yxyx:pixels. Without UNIT, the values are normalised."
        + shared.box_formats_help(),
    )
    shared.add_paths(parser, required=False)
    check.add_configuration(parser, rule_flags=False)


def run(options: argparse.Namespace) -> bool:
    selection = Selection(
        limit=options.limit or (_ALL if options.record or options.only else DEFAULT_LIMIT),
        records=tuple(options.record or ()),
        name=options.name,
        classes=tuple(options.classes or ()),
        offset=options.offset,
        rules=_rules(options.rule) if options.rule else (),
        only=options.only,
        without=options.without,
    )
    request = ShowOptions(
        paths=options.paths,
        selection=selection,
        label_map=options.label_map,
        out=options.out,
        raw=options.raw,
        most_fields=MOST_JSON_FIELDS if options.json else MOST_FIELDS,
        most_repeats=MOST_JSON_REPEATS if options.json else MOST_REPEATS,
        box_format=None if options.boxes_as is None else BoxFormat.parse(options.boxes_as),
        most_values=MOST_VALUES if options.json else VALUES_IN_A_LINE,
        boxes=options.boxes,
        check=_check_for(options, selection),
    )
    items = show.run(shared.scanner_for(options), request)
    return _print_json(items) if options.json else _print(items)


def _rules(given: list[str]) -> tuple[str, ...]:
    # Importing the rules takes longer than most searches.
    from fastscan._check.options import rule_names

    return tuple(rule_names(given))


def _check_for(options: argparse.Namespace, selection: Selection) -> CheckOptions | None:
    if not selection.rules:
        if options.rule:
            raise UsageError(f"--rule needs a name. {shared.RULES_HELP}")
        given = [name for name in _CONFIGURATION_FLAGS if getattr(options, name)]
        if options.decode is not None:
            given.append("decode" if options.decode else "no-decode")
        if given:
            raise UsageError(
                f"--{given[0].replace('_', '-')} can be used only together with --rule RULE"
            )
        return None
    # The first hits are enough, unless another condition might exclude them.
    narrowed = selection.records or selection.looks_inside or selection.offset is not None
    narrowed = narrowed or bool(selection.only or selection.without)
    examples = "all" if narrowed or selection.limit >= 2**31 else selection.limit
    return check.request_for(options)._replace(select=selection.rules, examples=examples)


def _print(items: Iterator[ShownRecord | ShownDamage | str]) -> bool:
    from fastscan._render.terminal.screen import Screen
    from fastscan._render.terminal.show import print_damage, print_record

    screen, ok = Screen(), True
    for item in items:
        if isinstance(item, ShownRecord):
            print_record(screen, item)
            ok &= not item._malformed
        elif isinstance(item, ShownDamage):
            print_damage(screen, item)
            ok = False
        else:
            shared.tell(item)
    return ok


def _print_json(items: Iterator[ShownRecord | ShownDamage | str]) -> bool:
    found = list(items)
    records = tuple(file for file in found if isinstance(file, ShownRecord))
    damage = tuple(file for file in found if isinstance(file, ShownDamage))
    for record in records:
        for note in record._notes:
            shared.tell(f"fastscan: note: {record.path} record {record.record}: {note}")
    shared.print_json(Shown(records=records, damage=damage).to_dict())
    for remark in (file for file in found if isinstance(file, str)):
        shared.tell(remark)
    return not damage and not any(record._malformed for record in records)
