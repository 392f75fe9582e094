"""`fastscan schema`."""

from __future__ import annotations

import argparse

from fastscan._cli import shared
from fastscan._commands import schema as command
from fastscan._render.damage import damage_lines

USAGE = "PATH ..."
DESCRIPTION = (
    "List every feature key in the records, with its type, its length and sample values. This "
    "works for any Example or SequenceExample records, with or without images."
)
EXAMPLE_COMMANDS = (
    "fastscan schema train.record",
    "fastscan schema train.record --code",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser)
    parser.add_argument(
        "--code",
        action="store_true",
        help="print only Python code that defines a TensorFlow feature spec for these records",
    )
    shared.add_scheduler(parser)


def run(options: argparse.Namespace) -> bool:
    schema = command.run(shared.scanner_for(options), options.paths)
    if options.json:
        shared.print_json(schema.to_dict())
    elif options.code:
        print(schema.code, end="")
        for line in damage_lines(schema.files):
            shared.tell(line)
    else:
        from fastscan._render.terminal.schema import print_schema

        print_schema(schema)
    return schema.ok
