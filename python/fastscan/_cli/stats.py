"""`fastscan stats`."""

from __future__ import annotations

import argparse

from fastscan._cli import shared
from fastscan._commands import stats as command

USAGE = "PATH ..."
DESCRIPTION = (
    "Print statistics of a dataset: the number of records, image sizes, boxes per image, classes "
    "and masks."
)
EXAMPLE_COMMANDS = (
    "fastscan stats train.record val.record",
    "fastscan stats train.record --all --html report.html",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser)
    parser.add_argument(
        "--all",
        action="store_true",
        help="print the full statistics, including a row for each file",
    )
    shared.add_fast(parser)
    shared.add_html(parser)
    shared.add_scheduler(parser)


def run(options: argparse.Namespace) -> bool:
    scanner = shared.scanner_for(
        options, [] if options.json else ["fastscan._render.terminal.stats"]
    )
    done = command.run(
        scanner,
        options.paths,
        label_map=options.label_map,
        fast=options.fast,
        schema=bool(options.html) and not options.fast,
    )
    for problem in done.label_map.problems if done.label_map else ():
        shared.tell(f"fastscan: warning: {problem.where}: {problem.cause}")
    stats = done.stats
    if options.json:
        shared.print_json(stats.to_dict())
    else:
        from fastscan._render.terminal.stats import print_stats

        print_stats(stats, everything=options.all)
    if options.html:
        from fastscan._cli.report import write_report

        write_report(options, lambda page: command.write_stats_page(scanner, done, page))
    return stats.ok
