"""What a rule yields: a violation for each cause, or a reason for not checking."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from fastscan._check.trainers.contract import Reaction
from fastscan._results.check import Example
from fastscan._results.frozen import Frozen
from fastscan._scan.summary import Summary
from fastscan._scan.tally import Occurrence, Tally
from fastscan._words import counted, printable

# A placeholder in a message for the count and its unit, so that the same violation in several
# splits can be added up. Text from records is escaped before it enters a message, so it never
# contains this character.
COUNT = "\0"
_BY_COUNT = "\1(.*?)\2(.*?)\3"


def by_count(one: str, several: str) -> str:
    """Return a placeholder for words that depend on whether the final count is 1."""
    return f"\1{one}\2{several}\3"


HAVE, ARE, DO = by_count("has", "have"), by_count("is", "are"), by_count("does", "do")

Severity = Literal["error", "warning", "note"]
Unit = Literal["record", "box", "file"]
Reactions = Mapping[str, Reaction]
NO_HARM: Reactions = MappingProxyType({})
# Takes the fields of the core's `Detail` as keywords.
Describe = Callable[..., str]


class Violation(Frozen):
    """One cause, before its severity is known."""

    message: str
    fix: str
    count: int
    advice_by_trainer: tuple[str, ...] = ()
    """The sentences of `fix`, in groups that each start a line."""
    unit: Unit = "record"
    reactions: Reactions = NO_HARM
    examples: Sequence[Example] = ()
    records: Sequence[Tally] = ()
    """The records that `fix --drop` removes."""
    otherwise: Severity | None = None
    """The severity if none of the checked trainers is affected. None means no finding."""
    at_most: Severity = "error"
    conditional: bool = False
    """Whether the harm depends on the trainer's settings."""
    repair: tuple[str, ...] | None = None
    """The flags with which `fastscan fix` fixes it.

    The warning for `--drop` is added automatically.
    """
    loses: str = ""
    """A sentence that describes any other data that the command removes."""
    suspected: bool = False
    """The records may be valid, so the finding prints a command that shows them."""
    image_format: str | None = None
    """The format of the images, if the error comes from their decoder."""
    spared: bool = False
    """`fix --drop` keeps these records, although it removes others that the same rule reports."""

    @property
    def sentence(self) -> str:
        """The message, with its count."""
        agreed = re.sub(_BY_COUNT, lambda words: words[1 if self.count == 1 else 2], self.message)
        return agreed.replace(COUNT, counted(self.count, self.unit))


class Unchecked(NamedTuple):
    reason: str
    partial: bool = False
    """True if the rule ran on only part of the data, and False if it could not run."""
    could_matter: bool = True
    """False if nothing in the data suggests this problem. The terminal then omits the reason."""


Verdicts = Iterator[Violation | Unchecked]


def violations_from(
    tally: Tally,
    message: str,
    fix: str,
    *,
    unit: Unit = "record",
    detail: Describe | None = None,
    reactions: Reactions = NO_HARM,
    otherwise: Severity | None = None,
    at_most: Severity = "error",
    conditional: bool = False,
    repair: tuple[str, ...] | None = None,
) -> Iterator[Violation]:
    """Yield the violation for a tally, unless the tally is empty."""
    if tally:
        yield Violation(
            message=message,
            fix=fix,
            count=tally.count if unit == "box" else tally.records,
            unit=unit,
            reactions=reactions,
            examples=examples(tally, detail),
            records=[tally],
            otherwise=otherwise,
            at_most=at_most,
            conditional=conditional,
            repair=repair,
        )


def example(occurrence: Occurrence, detail: str = "") -> Example:
    return Example(**vars(occurrence.location), object=occurrence.object, detail=detail)


def examples(tally: Tally, detail: Describe | None = None) -> list[Example]:
    return [
        example(occurrence, detail(**occurrence.detail) if detail else "")
        for occurrence in tally.occurrences
    ]


def twin_detail(summary: Summary, whose: str = "") -> Describe:
    """Return a function that describes the record in `summary` that another record repeats."""

    like_named = len({os.path.basename(file.path) for file in summary.inputs}) < len(summary.inputs)

    def detail(file: int, record: int, name: str | None, **_: int) -> str:
        path = summary.inputs[file].path
        path = path if like_named else os.path.basename(path)
        return printable(f"matches {whose}{path} record {record}" + (f" ({name})" if name else ""))

    return detail


def file_example(path: str, detail: str = "") -> Example:
    return Example(path=path, record=0, offset=0, name=None, object=None, detail=detail)
