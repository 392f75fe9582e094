"""`fastscan count`."""

from __future__ import annotations

import argparse

from fastscan._cli import shared
from fastscan._commands import count as command
from fastscan._render.damage import damage_lines, missing_shard_lines

USAGE = "PATH ..."
DESCRIPTION = (
    "Print the number of intact records. Damaged parts of a file are reported on standard error."
)
EXAMPLE_COMMANDS = (
    "fastscan count train.record",
    'fastscan count "*.record" --fast',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser)
    shared.add_fast(parser)
    shared.add_scheduler(parser)


def run(options: argparse.Namespace) -> bool:
    count = command.run(shared.scanner_for(options), options.paths, fast=options.fast)
    if options.json:
        shared.print_json(count.to_dict())
        return count.ok
    # The number alone goes to stdout, so that a script can use it.
    print(count.records)
    for line in damage_lines(count.files) + missing_shard_lines(count.missing_shards):
        shared.tell(line)
    if options.fast:
        shared.tell("Payload checksums were not verified (--fast).")
    return count.ok
