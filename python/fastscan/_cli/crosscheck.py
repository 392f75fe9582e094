"""`fastscan crosscheck`."""

from __future__ import annotations

import argparse

from fastscan._cli import shared

USAGE = "PATH ..."
DESCRIPTION = (
    "Read the same files with fastscan and with TensorFlow, and report the first difference "
    "between the results. TensorFlow must be installed."
)
EXAMPLE_COMMANDS = (
    "fastscan crosscheck train.record",
    "fastscan crosscheck train.record --limit 100",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser)
    parser.add_argument(
        "--limit",
        type=shared.positive,
        metavar="N",
        help="compare only the first N records (default: all records)",
    )


def run(options: argparse.Namespace) -> bool:
    from fastscan._commands.crosscheck import compare

    result = compare.run(shared.scanner_for(options), options.paths, limit=options.limit)
    if options.json:
        shared.print_json(result.to_dict())
    else:
        from fastscan._render.terminal.crosscheck import print_crosscheck

        print_crosscheck(result)
    return result.ok
