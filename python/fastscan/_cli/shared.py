"""Flags and printing functions that several commands share."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from fastscan._errors import UsageError
from fastscan._results.layout import ROLES
from fastscan._scan.layouts import LAYOUTS
from fastscan._scan.scanner import Progress, Scanner

PATH_HELP = "a TFRecord file, a folder, a glob in quotes, a URL, or NAME@N for a set of N shards"
RULES_HELP = "`fastscan explain rules` lists the rule names"
BOX_UNITS = {
    "fractions": "normalised values from 0 to 1",
    "pixels": "pixels",
    "percent": "values from 0 to 100",
    "permille": "values from 0 to 1000",
    "twice": "divided by the image size twice",
    "crossed": "x divided by the height, y by the width",
    "positional": "divided by width, height, width, height",
}


def _as_stored(text: str) -> str:
    """Decode an argument as UTF-8 if a single-byte locale cannot represent its letters.

    The commands that fastscan prints write such letters as UTF-8 bytes.
    """
    try:
        typed = os.fsencode(text)
        stored = typed.decode() if len(typed) == len(text) else text
    except UnicodeError:
        return text
    try:
        os.fsencode(stored)
    except UnicodeError:
        return stored
    return text


def pair(text: str) -> tuple[str, str]:
    left, separator, right = _as_stored(text).partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected two names joined by '=', not {text!r}")
    return left, right


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def add_selection(group: argparse._ActionsContainer) -> None:
    for flag, verb in (("--only", "use only"), ("--without", "leave out")):
        group.add_argument(
            flag,
            action=_Once,
            metavar="FILE",
            help=f"{verb} the records or boxes that this CSV file lists. Its columns are file, "
            "record and, for single boxes, object",
        )


class _Once(argparse.Action):
    """Rejects a repeated flag, whose second file would silently replace the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} can be given only once. Merge the CSV files into one")
        setattr(namespace, self.dest, values)


def add_paths(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("paths", nargs="+" if required else "*", metavar="PATH", help=PATH_HELP)
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("shared options").add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add(
        "--threads",
        type=positive,
        metavar="N",
        help="the number of threads (default: one for each CPU core)",
    )
    layouts = ", ".join(layout.name for layout in LAYOUTS)
    add(
        "--layout",
        metavar="NAME",
        help=f"the set of feature keys that the records use: {layouts} "
        "(default: detected for each record)",
    )
    add(
        "--key",
        type=pair,
        action="append",
        default=[],
        metavar="ROLE=KEY",
        help="read one field from your own feature key, such as xmin=bbox/left. May be repeated. "
        f"ROLE is one of {', '.join(ROLES)}",
    )
    add(
        "--label-map",
        metavar="FILE",
        help="the label map that gives each class id a name, as a .pbtxt, CSV, YAML or JSON "
        "file, or a list of names",
    )
    add("--anonymous", action="store_true", help="read public cloud buckets without credentials")
    parser.set_defaults(scheduler=None)


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run the scan on the Dask cluster whose scheduler has this address",
    )


def add_fast(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fast",
        action="store_true",
        help="skip the image bytes. This is faster, but payload checksums are not verified",
    )


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--html", metavar="FILE", help="also write a report to this HTML file, which works offline"
    )
    parser.add_argument(
        "--no-images", action="store_true", help="do not include pictures in the HTML report"
    )


def scanner_for(options: argparse.Namespace, needed_later: Sequence[str] = ()) -> Scanner:
    """Return a scanner for the options. It imports the modules `needed_later` during the scan."""
    executor = None
    progress: Progress | None = None
    if options.scheduler:
        from fastscan._scan.cluster import dask_executor

        executor = dask_executor(options.scheduler)
    if sys.stderr.isatty():
        from fastscan._cli.progress import ProgressBar

        progress = ProgressBar()
    if needed_later:
        from fastscan._cli.importing import Importing

        progress = Importing(needed_later, progress)
    scanner_class = Scanner
    if options.key:
        from fastscan._cli.key_notes import KeyCheckingScanner

        scanner_class = KeyCheckingScanner
    return scanner_class(
        threads=options.threads,
        layout=options.layout,
        key=dict(options.key),
        anonymous=options.anonymous,
        executor=executor,
        progress=progress,
        tell=_tell_note,
    )


def _tell_note(note: str) -> None:
    import shutil
    import textwrap

    prose, *commands = note.split("\n")
    width = shutil.get_terminal_size().columns
    lines = textwrap.wrap(prose, width, break_long_words=False, break_on_hyphens=False)
    for line in (*lines, *commands):
        tell(line)


def print_json(document: dict[str, Any]) -> None:
    # Indenting is slow, so it is done only for a terminal.
    indent = 2 if sys.stdout.isatty() else None
    print(json.dumps(document, allow_nan=False, check_circular=False, indent=indent))


def tell(message: str) -> None:
    from fastscan._words import printable

    print(printable(message), file=sys.stderr)


def box_formats_help() -> str:
    """Return the part of the help for `--boxes-as` that lists the forms and the units."""
    from fastscan._scan.box_formats import FORMS

    forms, units = (
        "".join(f"\n  {name:<12}{meaning}" for name, meaning in table.items())
        for table in (FORMS, BOX_UNITS)
    )
    return f"\nFORM is the order of the four values:{forms}\nUNIT is their unit:{units}"


def box_formats(given: list[str]) -> str | dict[str, str] | None:
    by_split = {split: form for split, _, form in (pair.rpartition("=") for pair in given)}
    if len(by_split) < len(set(given)) or ("" in by_split and len(by_split) > 1):
        raise UsageError(
            "--boxes-as was given conflicting values. Give it once for all splits, "
            "or once for each split as SPLIT=FORM"
        )
    return by_split.get("", by_split or None)
