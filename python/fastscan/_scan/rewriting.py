"""The instructions for writing a copy. The core reads the attributes of these classes."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fastscan import _core
from fastscan._files.store import Input
from fastscan._results.files import Location
from fastscan._results.fix import Change, ChangeExample
from fastscan._results.frozen import Frozen
from fastscan._scan.scanner import EXAMPLES, Scanner
from fastscan._scan.summary import Summary
from fastscan._scan.tally import Hits, occurrence_in, text

if TYPE_CHECKING:
    from fastscan._scan import wire


class Output(Frozen):
    name: str
    compression: str
    records: int
    folder: tuple[str, ...]
    """The names that lead to the folder of its inputs."""
    path: str | None = None
    """Where it is written. None discards the records."""


class Group(Frozen):
    """Inputs of one split, by number, whose records go in order to one series of outputs."""

    split: int
    inputs: list[int]
    outputs: list[Output]
    carved: bool = False
    """Whether this group receives the records that are split off for validation."""


class Edits(Frozen):
    """The core's `Edits`, for one split."""

    renames: dict[bytes, bytes]
    ids_by_text: dict[bytes, int]
    ids_by_id: dict[int, int]
    dropped_texts: list[bytes]
    dropped_ids: list[int]
    renumber: bool
    reading: str
    """The box format from `--boxes-as`, as JSON."""
    hold_boxes: bool
    no_repair: bool
    subset: _core.Subset | None
    first_file: int
    """The number of the split's first input, among those of all splits."""


class SampleRequest(Frozen):
    """The core's `SampleRequest`, for one split."""

    edits: Edits
    records: int
    seed: int
    divides: bool
    decoded: _core.Outcome | None = None
    """A scan that decoded the images, if edited copies are to stay together."""
    threads: int = 1


class Rewrite(Frozen):
    groups: list[Group]
    shuffle_seed: int | None
    edits: list[Edits]
    dropped: _core.Drops
    log: str | None
    spill: str | None


class SkippedChange(Frozen):
    """The records in which one kind of change was due and was not made."""

    change: str
    records: int
    first: Location
    doubt: str
    """The name of the core's `SkipReason` for the first record."""
    key: str


class Rewritten(Frozen):
    records_in: int
    records_out: int
    records_edited: int
    changes: tuple[Change, ...]
    skipped: tuple[SkippedChange, ...]


def add_drops(drops: _core.Drops, reason: str, hits: Iterable[Hits], inputs: list[Input]) -> None:
    """Mark the hits as dropped. `inputs` lists the inputs of all splits, in split order."""
    by_first_input: dict[Input, list[str]] = {}
    for hit in hits:
        by_first_input.setdefault(hit.inputs[0], []).append(hit.packed)
    for first, packed in by_first_input.items():
        drops.add(reason, inputs.index(first), packed)


def add_merges(scanner: Scanner, drops: _core.Drops, summary: Summary, edits: Edits | None) -> None:
    inputs = summary.inputs
    _, settings = scanner.settings_for(inputs)
    scanner.watched(
        "Merging",
        inputs,
        lambda tick: drops.merge(summary.outcome, edits, inputs, settings, progress=tick),
    )


def count_mergeable(scanner: Scanner, summary: Summary) -> int:
    """How many records a merge would join to others. It reads the files with duplicates again."""
    drops = _core.Drops()
    add_merges(scanner, drops, summary, None)
    return sum(drops.count(file) for file in range(len(summary.inputs)))


def choose(
    scanner: Scanner, drops: _core.Drops, inputs: list[Input], sample_request: SampleRequest
) -> tuple[int, list[str]]:
    """How many records were chosen, and the classes that none of them has."""
    _, settings = scanner.settings_for(inputs)
    taken, lacking = scanner.watched(
        "Choosing",
        inputs,
        lambda tick: drops.choose(inputs, settings, sample_request, progress=tick),
    )
    return taken, [name.decode(errors="surrogateescape") for name in lacking]


def previewed(scanner: Scanner, summary: Summary, edits: Edits, *, decode: bool) -> Summary:
    """Return a summary of the records after the edits and before repairs. Consumes `summary`."""
    inputs = summary.inputs
    _, settings = scanner.settings_for(
        inputs, statistics=True, observations=True, decode=decode, hits=True, examples=EXAMPLES
    )
    scanner.watched(
        "Trying the changes",
        inputs,
        lambda tick: _core.preview(
            summary.outcome, inputs, settings, edits, decoded=scanner.decoded, progress=tick
        ),
    )
    return summary.reread()


def rewrite(scanner: Scanner, inputs: list[Input], plan: Rewrite) -> Rewritten:
    _, settings = scanner.settings_for(inputs)
    done = scanner.watched(
        "Writing",
        inputs,
        lambda tick: _core.rewrite(inputs, settings, plan, threads=scanner.threads, progress=tick),
    )
    totals: wire.Totals = json.loads(done)
    return Rewritten(
        records_in=totals["records_in"],
        records_out=totals["records_out"],
        records_edited=totals["records_edited"],
        changes=tuple(
            Change(
                change=name,
                count=raw["count"],
                examples=tuple(_example(inputs, example) for example in raw["examples"]),
            )
            for name, raw in totals["changes"].items()
        ),
        skipped=tuple(_skipped_change(inputs, name, raw) for name, raw in totals["undone"].items()),
    )


def _skipped_change(inputs: list[Input], change: str, raw: wire.SkippedChange) -> SkippedChange:
    at = occurrence_in(
        inputs, {"place": raw["place"], "name": None, "object": None, "detail": None}
    )
    ((doubt, key),) = (
        [(raw["doubt"], "")] if isinstance(raw["doubt"], str) else raw["doubt"].items()
    )
    return SkippedChange(
        change=change, records=raw["records"], first=at.location, doubt=doubt, key=text(key)
    )


def _example(inputs: list[Input], raw: wire.Logged) -> ChangeExample:
    at = occurrence_in(
        inputs, {"place": raw["place"], "name": raw["name"], "object": None, "detail": None}
    )
    return ChangeExample(**vars(at.location), object=raw["object"], old=raw["old"], new=raw["new"])
