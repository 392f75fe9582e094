"""The records that a violation is about."""

from __future__ import annotations

from collections.abc import Iterator

from fastscan._check.registry import RULES
from fastscan._check.violation import Violation, example
from fastscan._results.check import Example


def places_of(rule: str, violation: Violation) -> Iterator[Example]:
    """Yield the records of a violation, those with a detail first.

    Examples that refer to a whole file are skipped, because they identify no record.
    """
    of_files = RULES[rule].group.is_about_files or RULES[rule].group.is_about_configuration
    if not of_files or rule == "damaged-record":
        yield from violation.examples
        yield from (
            example(occurrence) for tally in violation.records for occurrence in tally.occurrences
        )
