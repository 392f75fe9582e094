"""`fastscan explain`."""

from __future__ import annotations

import argparse
import sys

from fastscan._cli import shared
from fastscan._cli.check import add_configuration, request_for
from fastscan._commands.explain import run as explain
from fastscan._commands.explain.match import MOST_CHARS
from fastscan._errors import InputError

USAGE = "TEXT [PATH ...]"
DESCRIPTION = (
    "Explain an error message from a training run, or describe a rule. If you also give the "
    "records or the config, fastscan searches them for the cause of the error."
)
EXAMPLE_COMMANDS = (
    'fastscan explain "corrupted record at 0" train.record',
    "fastscan explain inverted-box",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text",
        metavar="TEXT",
        help="an error message in quotes, the name of a rule, the word `rules` to list all "
        "rules, or - to read a training log from standard input",
    )
    shared.add_paths(parser, required=False)
    add_configuration(parser, rule_flags=False)


def _end_of_input() -> str:
    if sys.stdin is None:
        raise InputError("standard input is closed, so there is no log to read")
    head = tail = b""
    while chunk := sys.stdin.buffer.read(MOST_CHARS):
        head, tail = head or chunk[:2], tail[-MOST_CHARS:] + chunk
    # PowerShell redirects output as UTF-16.
    return tail.decode("utf-16-le" if head == b"\xff\xfe" else "utf-8", "replace")


def run(options: argparse.Namespace) -> bool:
    message = _end_of_input() if options.text == "-" else options.text
    explanation = explain.run(shared.scanner_for(options), message, request_for(options))
    if options.json:
        shared.print_json(explanation.to_dict())
    else:
        from fastscan._render.terminal.explain import print_explanation

        print_explanation(explanation)
    return explanation.ok
