"""`fastscan compare`."""

from __future__ import annotations

import argparse
import sys

from fastscan._cli import shared
from fastscan._commands.compare import run as command
from fastscan._errors import UsageError
from fastscan._scan.scanner import EXAMPLES
from fastscan._words import byte_size, counted

PRINTED_EXAMPLES = 3

USAGE = "OLD NEW"
DESCRIPTION = (
    "List the images that were added, removed, changed or moved between two versions of a "
    "dataset. OLD and NEW are each one PATH. Images are matched by their bytes, so the order of "
    "the records does not matter."
)
EXAMPLE_COMMANDS = (
    "fastscan compare old.record new.record",
    "fastscan compare old/ new/ --html changes.html",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser)
    add = parser.add_argument
    add(
        "--all",
        action="store_true",
        help="list every class whose count changed, and every damaged part of a file",
    )
    add(
        "--examples",
        type=shared.positive,
        metavar="N",
        help="how many images to list for each kind of change "
        f"(default: {PRINTED_EXAMPLES}, or {EXAMPLES} in JSON and HTML)",
    )
    add(
        "--html",
        metavar="FILE",
        help="also write the comparison to this HTML file, which works offline",
    )
    shared.add_scheduler(parser)


def run(options: argparse.Namespace) -> bool:
    if len(options.paths) != 2:
        raise UsageError(
            f"compare needs two paths, OLD and NEW, but got {counted(len(options.paths), 'path')}. "
            "If a version has several files, give their folder or a glob in quotes"
        )
    old, new = options.paths
    result = command.run(
        shared.scanner_for(options),
        old,
        new,
        label_map=options.label_map,
        examples=options.examples or EXAMPLES,
    )
    if options.json:
        shared.print_json(result.to_dict())
    else:
        from fastscan._render.terminal.compare import print_comparison

        examples = options.examples or PRINTED_EXAMPLES
        print_comparison(result, examples=examples, everything=options.all)
    if options.html:
        from fastscan._commands.compare.page import write_comparison

        # What was printed must not be lost if the page cannot be written.
        sys.stdout.flush()
        given = [("Old", old), ("New", new), ("--label-map", options.label_map)]
        given += [("--layout", options.layout), *(("--key", "=".join(key)) for key in options.key)]
        settings = [(name, value) for name, value in given if value]
        size = write_comparison(options.html, result, settings)
        shared.tell(f"Wrote {options.html} ({byte_size(size)})")
    return result.ok
