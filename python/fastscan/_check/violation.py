"""What a rule yields: a violation for each cause, or a reason for not judging."""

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

# Stands in a message for the count with its unit, so that the same violation in several splits can
# be added up. Text from records is escaped before it enters a message, so it never holds this.
COUNT = "\0"
_BY_COUNT = "\1(.*?)\2(.*?)\3"


def by_count(one: str, several: str) -> str:
    """Words of a message that depend on whether the count is 1, which is known only later."""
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
    """Those that `fix --drop` leaves out."""
    otherwise: Severity | None = None
    """The severity if no trainer under consideration is hurt. None keeps quiet."""
    at_most: Severity = "error"
    conditional: bool = False
    """Whether the harm depends on the trainer's settings."""
    repair: tuple[str, ...] | None = None
    """The flags with which `fastscan fix` cures it. A `--drop` says by itself what it loses."""
    loses: str = ""
    """Whatever else that command loses, as a sentence."""
    suspected: bool = False
    """The records may be sound, so the finding prints a command that shows them."""
    image_format: str | None = None
    """That of the images, if their decoder is what complains."""
    spared: bool = False
    """`fix --drop` leaves these records in, although it takes others of the same rule."""

    @property
    def sentence(self) -> str:
        """The message, with its count."""
        agreed = re.sub(_BY_COUNT, lambda words: words[1 if self.count == 1 else 2], self.message)
        return agreed.replace(COUNT, counted(self.count, self.unit))


class Unchecked(NamedTuple):
    reason: str
    partial: bool = False
    """The rule ran, but not on everything. Otherwise it could not run."""
    could_matter: bool = True
    """False if nothing in the data hints at this fault. The terminal then leaves the gap out."""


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
    """The violation for a tally, if it counted anything."""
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
    """Describes the record in `summary` that another one repeats."""

    like_named = len({os.path.basename(file.path) for file in summary.inputs}) < len(summary.inputs)

    def detail(file: int, record: int, name: str | None, **_: int) -> str:
        path = summary.inputs[file].path
        path = path if like_named else os.path.basename(path)
        return printable(f"as in {whose}{path} record {record}" + (f" ({name})" if name else ""))

    return detail


def file_example(path: str, detail: str = "") -> Example:
    return Example(path=path, record=0, offset=0, name=None, object=None, detail=detail)
