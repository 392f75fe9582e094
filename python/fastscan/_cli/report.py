"""`--html`, for `stats` and `check`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable

from fastscan._cli import shared
from fastscan._report.options import ReportOptions, report_options
from fastscan._words import byte_size

# These decide how the work is done or where it goes, and change nothing on the page.
_UNLISTED = ("html", "json", "all", "threads", "scheduler")


def write_report(options: argparse.Namespace, write: Callable[[ReportOptions], int]) -> None:
    """Write the HTML report by calling `write`, which returns the size of the page."""
    # What was printed must not be lost if the page cannot be written.
    sys.stdout.flush()
    given = {name: value for name, value in vars(options).items() if name not in _UNLISTED}
    size = write(report_options(options.html, not options.no_images, given))
    shared.tell(f"Wrote {options.html} ({byte_size(size)})")
