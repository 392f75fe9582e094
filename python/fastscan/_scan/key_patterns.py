"""Expands the `keys=` argument, whose items are names or globs such as `image/object/*`."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from fastscan._errors import UsageError
from fastscan._nearest import nearest_key
from fastscan._words import listed, quoted


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def is_glob(pattern: str) -> bool:
    return any(char in pattern for char in "*?[")


def matches(key: str, pattern: str) -> bool:
    """Return whether a key equals the pattern or matches it as a glob. `*` also matches `/`."""
    return key == pattern or fnmatchcase(key, pattern)


def expand_keys(patterns: str | Iterable[str], known: Iterable[str]) -> list[str]:
    """Return the known keys that the patterns select, each once, in the order of the patterns.

    The keys of one glob keep the order of `known`. A pattern that is itself a known key selects
    only that key. A pattern that selects nothing raises `UsageError`.
    """
    keys = dict.fromkeys(known)
    selected: list[str] = []
    for pattern in as_list(patterns):
        found = [pattern] if pattern in keys else [key for key in keys if matches(key, pattern)]
        if not found:
            raise UsageError(describe_absent_key(pattern, list(keys)))
        selected += found
    return list(dict.fromkeys(selected))


def describe_absent_key(pattern: str, known: list[str], subject: str = "no record") -> str:
    """Say that the pattern matches no key, and name the nearest key or the first few."""
    problem = f"{subject} has {'a key that matches' if is_glob(pattern) else 'the key'}"
    problem += f" {quoted(pattern)}"
    if nearest := nearest_key(pattern, known):
        return f"{problem}; did you mean {quoted(nearest)}?"
    if not known:
        return f"{problem}; the records have no keys"
    return f"{problem}; the keys are {listed([quoted(key) for key in sorted(known)], 8)}"
