"""Builds the parser of the one command that was asked for, which keeps start-up short."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from importlib import import_module

from fastscan._core import VERSION

# Each command has a module of the same name in this package. The module defines `USAGE`,
# `DESCRIPTION`, `EXAMPLE_COMMANDS`, `add_arguments(parser)` and `run(options) -> bool`.
COMMANDS = {
    "stats": "print statistics of the images, boxes, classes and masks",
    "check": "find problems that will crash or harm training",
    "explain": "find the cause of a training error, or describe a rule",
    "fix": "write a repaired copy of a dataset",
    "convert": "convert COCO, Pascal VOC, YOLO or CSV to records, and back",
    "show": "print records, or draw them with their boxes and masks",
    "view": "browse the images and boxes in a web page",
    "compare": "list what changed between two versions of a dataset",
    "count": "print the number of records",
    "schema": "list the feature keys with their types and lengths",
    "crosscheck": "read the same files with TensorFlow, and compare the results",
}
STATUSES = """exit status:
  0  the command succeeded
  1  the data has errors
  2  the command could not run"""
# The values of these flags are joined with a character that no argument can contain.
_PER_CLASS, JOINT = ("--rename", "--drop-class"), "\0"
# The same character is put before each word after `--`, because argparse can lose the `--` itself.
_NO_FLAG = "\0"


class _HelpFormatter(argparse.HelpFormatter):
    """Keeps line breaks, and never splits a name such as `od-api` or an example command."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        from textwrap import wrap

        lines = []
        for line in text.splitlines():
            if line.startswith("  "):
                lines.append(line)
            else:
                lines += wrap(line, width, break_long_words=False, break_on_hyphens=False) or [""]
        return lines

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in self._split_lines(text, width))


def command_parser(command: str) -> argparse.ArgumentParser:
    module = import_module(f"fastscan._cli.{command}")
    examples = "".join(f"  {example}\n" for example in module.EXAMPLE_COMMANDS)
    parser = argparse.ArgumentParser(
        prog=f"fastscan {command}",
        usage=f"%(prog)s {module.USAGE} [options]",
        description=f"{module.DESCRIPTION}\n\nexamples:\n{examples}",
        epilog=STATUSES,
        # argparse makes a formatter for each flag, and finding the terminal's width is slow.
        formatter_class=partial(_HelpFormatter, width=80),
        allow_abbrev=False,
    )
    module.add_arguments(parser)
    parser.formatter_class = _HelpFormatter
    return parser


def parse(arguments: list[str]) -> tuple[Callable[[argparse.Namespace], bool], argparse.Namespace]:
    """Return the command's `run` function and its parsed options."""
    if not arguments or arguments[0] not in COMMANDS:
        _top_level(arguments)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    parser, words = command_parser(arguments[0]), _join_runs(arguments[1:end])
    if operands := arguments[end + 1 :]:
        words += ["--", *(_NO_FLAG + operand for operand in operands)]
    options, left_over = parser.parse_known_args(words)
    if left_over:
        # This is slower, and is needed only when flags come between the paths.
        options = parser.parse_intermixed_args(words)
    elif "paths" in options:
        # Reports list the options in this order, so it must be the same with both parsers.
        options.paths = vars(options).pop("paths")
    if operands:
        options.paths = [path.removeprefix(_NO_FLAG) for path in options.paths]
        if "text" in options:
            options.text = options.text.removeprefix(_NO_FLAG)
    return import_module(f"fastscan._cli.{arguments[0]}").run, options


def _join_runs(words: list[str]) -> list[str]:
    """Merge repeats of a flag into one, because argparse takes quadratic time for many flags."""
    joined: list[str] = []
    for word in words:
        flag, value, again = joined[-3:] if len(joined) >= 3 else ("", "", "")
        if flag == again and flag in _PER_CLASS and "-" not in (value[:1], word[:1]):
            joined[-2:] = [value + JOINT + word]
        else:
            joined.append(word)
    return joined


def _top_level(arguments: list[str]) -> None:
    """Prints the help, the version or an error, and exits."""
    table = "\n".join(f"  {name:<12}{job}" for name, job in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="fastscan",
        usage="fastscan COMMAND [PATH ...] [options]",
        description="Inspect TFRecord datasets, and find the problems that will break training."
        f"\n\ncommands:\n{table}",
        epilog=f"Run `fastscan COMMAND --help` for a command's options and examples.\n\n{STATUSES}",
        formatter_class=_HelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"fastscan {VERSION}")
    if not arguments:
        parser.exit(2, parser.format_help())
    parser.parse_known_args(arguments[:1])
    parser.error(f"unknown command {arguments[0]!r}; choose from {', '.join(COMMANDS)}")
