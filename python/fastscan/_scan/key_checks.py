"""How the records differ under each key."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fastscan._results.frozen import Frozen
from fastscan._scan.summary import Summary
from fastscan._scan.tally import Occurrence, Tally, occurrence_in, text

if TYPE_CHECKING:
    from fastscan._scan import wire

# The core keeps so many of the lowest hashes of a key's values.
HASHES = 128


class CheckedKey(Frozen):
    name: str
    is_feature_list: bool
    records: int
    """How many records have a list under it."""
    lacking: Tally
    unset: int
    """How many of the records without a list have the key itself."""
    kinds: dict[tuple[str, str], Tally]
    """By the lowest and the highest in a record, which differ only in a feature list."""
    lengths: dict[tuple[int, int], Tally]
    """Likewise. If there are very many lengths, it has only the shortest."""
    byte_lengths: dict[int, Tally]
    distinct: float
    """About how many different values the records have."""
    nan: Tally
    infinite: Tally
    images: int
    undecoded_images: int
    unusable_images: dict[str, Tally]
    """By what is wrong. Any byte string that is no image is among them."""
    sought: dict[tuple[str, int, int], Tally]
    """By the interpretation, its channels or bytes for each value, and the number of values."""


def checked_keys(summary: Summary) -> list[CheckedKey]:
    raw = summary.key_checks
    return [
        _checked(summary, text(name), key, is_feature_list=keys is raw["feature_lists"])
        for keys in (raw["features"], raw["feature_lists"])
        for name, key in keys["table"]["entries"]
    ]


def keyed_records(summary: Summary) -> int:
    return summary.key_checks["records"]


def first_records(summary: Summary) -> Tally:
    """All the records that have keys, with the first as examples."""
    first = tuple(occurrence_in(summary.inputs, raw) for raw in summary.key_checks["first"])
    records = keyed_records(summary)
    return Tally(count=records, records=records, occurrences=first, hits=())


def has_box_keys(summary: Summary) -> bool:
    """Return whether any record has box keys.

    If so, the keys that a layout watches were not observed in every record.
    """
    return summary.key_checks["with_box_keys"] > 0


def has_every_key(summary: Summary) -> bool:
    raw = summary.key_checks
    return not any(keys["table"]["overflowed"] for keys in (raw["features"], raw["feature_lists"]))


def in_order(summary: Summary, occurrences: Iterable[Occurrence]) -> list[Occurrence]:
    files = {found.path: number for number, found in enumerate(summary.inputs)}
    return sorted(occurrences, key=lambda at: (files[at.input.path], at.offset))


def _checked(
    summary: Summary, name: str, raw: wire.CheckedKey, *, is_feature_list: bool
) -> CheckedKey:
    tally, pictures, hashes = summary.tally, raw["pictures"], raw["hashes"]
    absent = keyed_records(summary) - raw["records"]
    lacking = tuple(occurrence_in(summary.inputs, example) for example in raw["lacking"])
    return CheckedKey(
        name=name,
        is_feature_list=is_feature_list,
        records=raw["records"],
        lacking=Tally(count=absent, records=absent, occurrences=lacking, hits=()),
        unset=raw["unset"],
        kinds={(low, high): tally(found) for (low, high), found in raw["kinds"]},
        lengths={(low, high): tally(found) for (low, high), found in raw["lengths"]},
        byte_lengths={length: tally(found) for length, found in raw["byte_lengths"]},
        distinct=len(hashes) if len(hashes) < HASHES else (HASHES - 1) * 2**64 / hashes[-1],
        nan=tally(raw["nan"]),
        infinite=tally(raw["infinite"]),
        images=pictures["images"],
        undecoded_images=pictures["undecoded"],
        unusable_images={
            "truncated": tally(pictures["truncated"]),
            "broken": tally(pictures["broken"]),
            "garbled": tally(pictures["garbled"]),
            "empty": tally(pictures["empty"]),
            "other": tally(pictures["other"]),
        },
        sought={(how, factor, n): tally(found) for (how, factor, n), found in raw["sought"]},
    )
