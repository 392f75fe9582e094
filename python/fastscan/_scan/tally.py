"""What the core counted, and the records in which it first saw it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fastscan._files.store import Input
from fastscan._results.files import Location
from fastscan._results.frozen import Frozen
from fastscan._words import decoded, valid

if TYPE_CHECKING:
    from fastscan._scan import wire


def text(value: wire.Text) -> str:
    return value if isinstance(value, str) else decoded(bytes(value["bytes"]))


class Occurrence(Frozen):
    """One record in which something was seen."""

    input: Input
    record: int
    offset: int
    name: str | None
    object: int | None
    detail: dict[str, Any]
    """The fields of the core's `Detail`."""

    @property
    def location(self) -> Location:
        name = None if self.name is None else valid(self.name)
        return Location(path=self.input.path, record=self.record, offset=self.offset, name=name)


def occurrence_in(inputs: list[Input], raw: wire.Example) -> Occurrence:
    place, (fields,) = raw["place"], (raw["detail"] or {"": {}}).values()
    return Occurrence(
        input=inputs[place["file"]],
        record=place["record"],
        offset=place["offset"],
        name=None if raw["name"] is None else text(raw["name"]),
        object=raw["object"],
        detail={
            name: text({"bytes": value["bytes"]}) if isinstance(value, dict) else value
            for name, value in fields.items()
        },
    )


def occurrence_of_twin(inputs: list[Input], occurrence: Occurrence) -> Occurrence:
    """Return the record among `inputs` of which `occurrence` is a duplicate."""
    twin = dict(occurrence.detail)
    return Occurrence(input=inputs[twin.pop("file")], **twin, object=None, detail={})


class Hits(Frozen):
    """Every record of a tally, in a form that only the core reads."""

    inputs: list[Input]
    packed: str


class Tally(Frozen):
    """How often something was seen, in how many records, and the first of those."""

    count: int
    records: int
    occurrences: tuple[Occurrence, ...]
    hits: tuple[Hits, ...]
    """Empty unless the scan was asked to keep them."""
    lacks_hits: bool = False
    """Whether the core counted records that are neither among the occurrences nor in the hits."""

    def __bool__(self) -> bool:
        return self.records > 0

    @staticmethod
    def total(tallies: Iterable[Tally]) -> Tally:
        parts = list(tallies)
        return Tally(
            count=sum(part.count for part in parts),
            records=sum(part.records for part in parts),
            occurrences=tuple(occurrence for part in parts for occurrence in part.occurrences),
            hits=tuple(hits for part in parts for hits in part.hits),
            lacks_hits=any(part.lacks_hits for part in parts),
        )


NONE_SEEN = Tally.total(())


def tally_in(inputs: list[Input], raw: wire.Tally) -> Tally:
    return Tally(
        count=raw["count"],
        records=raw["records"],
        occurrences=tuple(occurrence_in(inputs, example) for example in raw["examples"]),
        hits=(Hits(inputs=inputs, packed=raw["hits"]),) if raw["hits"] else (),
        lacks_hits=raw["records"] > len(raw["examples"]) and not raw["hits"],
    )


class ClassTally(Frozen):
    id: int | None
    text: str | None
    tally: Tally
    last: tuple[int, int] | None
    """The file and record in which the class occurs last."""
    masks: int
    mask_pixels: int


class Repeats(Frozen):
    """Each tally holds the records that repeat an earlier one."""

    images: Tally
    images_annotated_otherwise: int
    ids: Tally
    ids_of_other_records: int
    """Repeated ids whose record is no mere copy of the first one."""
    ids_as_floats: Tally
    records: Tally
    """Of the records without an image, which are compared as a whole."""
    records_compared: int
    overflowed: bool


class Near(Frozen):
    """Records that resemble another without having its bytes. None is in two of the tallies."""

    copies: Tally
    """The same picture with the same boxes."""
    names: Tally
    """The same source, by the name that Roboflow gave."""
    scenes: Tally
    """The same picture, with other boxes or with none."""
    crowded: int
    """Records with more candidates than were compared."""
    unseen: int
    """Images that gave no thumbnail."""
    sampled: bool
