"""Separates the usual type or length of a key from the exceptions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from fastscan._scan.key_checks import CheckedKey
from fastscan._scan.tally import Tally
from fastscan._words import counted

Variant = TypeVar("Variant")

KINDS = {
    "bytes": "bytes",
    "float": "floats",
    "int64": "int64s",
    "malformed": "a list that TensorFlow cannot parse",
}
# Shorter byte strings of a fixed length are names or ids, not arrays.
_SHORTEST_ARRAY = 128


def are_few(exceptions: int, records: int) -> bool:
    """Return whether exceptions are rare: at most 1 in 50, or 1 in 8 for up to three records."""
    return exceptions > 0 and exceptions * (8 if exceptions <= 3 else 50) <= records


def commonest(variants: Mapping[Variant, Tally]) -> Variant:
    return max(variants, key=lambda variant: variants[variant].records)


def kind_words(kinds: tuple[str, str]) -> str:
    return " and ".join(KINDS[kind] for kind in dict.fromkeys(kinds))


def length_words(key: CheckedKey, lengths: tuple[int, int]) -> str:
    low, high = lengths
    words = counted(high, "value") if low == high else f"{low:,} to {high:,} values"
    return f"{words} in a step" if key.is_feature_list else words


def broken_length(key: CheckedKey) -> tuple[str, int, dict[str, Tally]] | None:
    """Find the few records that differ from a key's otherwise fixed length.

    Return the usual length, the number of exceptions and their lengths, or None.
    """
    if not key.lengths:
        return None
    usual = commonest(key.lengths)
    # A feature list without steps has no length to break.
    measured = sum(tally.records for tally in key.kinds.values())
    exceptions = measured - key.lengths[usual].records
    if usual[0] == usual[1] > 0 and are_few(exceptions, measured):
        odd = {length_words(key, n): tally for n, tally in key.lengths.items() if n != usual}
        return length_words(key, usual), exceptions, odd
    if key.byte_lengths and not (exceptions or key.images or key.is_feature_list):
        size = commonest(key.byte_lengths)
        exceptions = measured - key.byte_lengths[size].records
        if size >= _SHORTEST_ARRAY and are_few(exceptions, measured):
            odd = {counted(n, "byte"): tally for n, tally in key.byte_lengths.items() if n != size}
            return counted(size, "byte"), exceptions, odd
    return None
