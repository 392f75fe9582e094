"""The flags that several commands have, and the ways in which all of them print."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from fastscan._errors import UsageError
from fastscan._scan.layouts import LAYOUTS
from fastscan._scan.scanner import Progress, Scanner

PATH_HELP = "a file, folder, glob, name@N shard set or URL"


def _as_stored(text: str) -> str:
    """A printed command spells in UTF-8 what a locale of one byte a letter cannot hold."""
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
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def add_selection(group: argparse._ActionsContainer) -> None:
    for flag, verb in (("--only", "keep only"), ("--without", "leave out")):
        group.add_argument(
            flag,
            action=_Once,
            metavar="FILE",
            help=f"{verb} the records or boxes in this CSV file: file,record[,object]",
        )


class _Once(argparse.Action):
    """Otherwise a second file would silently replace the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} takes one file; join the selections into one")
        setattr(namespace, self.dest, values)


def add_paths(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("paths", nargs="+" if required else "*", metavar="PATH", help=PATH_HELP)
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("shared options").add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add("--threads", type=positive, metavar="N", help="default: one for each core")
    layouts = ", ".join(layout.name for layout in LAYOUTS)
    add("--layout", metavar="NAME", help=f"which keys hold what: {layouts} (default: detected)")
    add(
        "--key",
        type=pair,
        action="append",
        default=[],
        metavar="ROLE=KEY",
        help="the key for one role, such as xmin=bbox/left; may be repeated",
    )
    add("--label-map", metavar="FILE", help="class names and ids, as .pbtxt, CSV or YAML")
    add("--anonymous", action="store_true", help="read buckets without credentials")
    parser.set_defaults(scheduler=None)


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="scan on this Dask cluster")


def add_fast(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fast", action="store_true", help="hop over image bytes; payload checksums go unverified"
    )


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", metavar="FILE", help="also write a report as one offline page")
    parser.add_argument("--no-images", action="store_true", help="leave pictures out of that page")


def scanner_for(options: argparse.Namespace, needed_later: Sequence[str] = ()) -> Scanner:
    """The modules `needed_later` are imported while the core scans."""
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
    return Scanner(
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
    # Indenting is done in Python, and is slow, so it is kept for people.
    print(json.dumps(document, allow_nan=False, indent=2 if sys.stdout.isatty() else None))


def tell(message: str) -> None:
    from fastscan._words import printable

    print(printable(message), file=sys.stderr)


def box_formats(given: list[str]) -> str | dict[str, str] | None:
    by_split = {split: form for split, _, form in (pair.rpartition("=") for pair in given)}
    if len(by_split) < len(set(given)) or ("" in by_split and len(by_split) > 1):
        raise UsageError("give --boxes-as once for all splits, or once for each as SPLIT=FORM")
    return by_split.get("", by_split or None)
