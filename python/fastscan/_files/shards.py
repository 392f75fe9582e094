"""The names of shards, such as `train.record-00003-of-00010`, and of whole sets of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Patterns stay strings, so that only those in use are ever compiled.
NUMBERING = r"\d+-of-\d+"
_NAME = r"(?s)(?P<stem>.*[-_])(?P<index>\d+)-of-(?P<total>\d+)(?P<suffix>\D*)"
_COUNTED = r"(?P<stem>.*[^/])@(?P<total>[1-9]\d{0,5})(?P<suffix>\.[^/@]*)?"
_PATTERN = r"(?P<stem>.*[-_])(?:[\d?*]|\[[\d-]+\])+-of-[\d?]+(?P<suffix>[^\d?/]*)"
_USUAL_DIGITS = 5
MOST_SHARDS = 1_000_000


class ShardSet(NamedTuple):
    """What the names of a set's shards have in common."""

    stem: str
    """All that comes before the shard's index, with the separator."""
    total_text: str
    suffix: str
    digits: int

    @classmethod
    def new(cls, stem: str, total: int, suffix: str) -> "ShardSet":
        """A set that is numbered as TensorFlow's tools number theirs."""
        return cls(stem, f"{total:0{_USUAL_DIGITS}}", suffix, _USUAL_DIGITS)

    @property
    def total(self) -> int:
        return int(self.total_text)

    @property
    def pattern(self) -> str:
        """A glob that matches every shard of the set."""
        return f"{self.stem}{'?' * self.digits}-of-{self.total_text}{self.suffix}"

    def name(self, index: int) -> str:
        return f"{self.stem}{index:0{self.digits}}-of-{self.total_text}{self.suffix}"

    def names(self) -> list[str]:
        return [self.name(index) for index in range(self.total)]

    def absent(self, present: set[int]) -> list[int]:
        """Return the numbers of the missing shards. Some writers count from 1."""
        first = int(self.total in present and 0 not in present)
        return sorted(set(range(first, first + self.total)) - present)


class Shard(NamedTuple):
    set: ShardSet
    number: int


def shard_named(path: str) -> Shard | None:
    sets = shard_sets([path])
    return next((Shard(own_set, number) for own_set, (number,) in sets.items()), None)


def shard_sets(paths: Iterable[str]) -> dict[ShardSet, set[int]]:
    """The numbers that the paths have in each set."""
    sets: dict[tuple[str, str, str, int], set[int]] = {}
    for name in filter(None, map(re.compile(_NAME).fullmatch, paths)):
        stem, index, total, suffix = name.groups()
        sets.setdefault((stem, total, suffix, len(index)), set()).add(int(index))
    return {ShardSet(*parts): numbers for parts, numbers in sets.items()}


def counted_set(path: str) -> ShardSet | None:
    """The set that `name@N` stands for."""
    if not (name := re.fullmatch(_COUNTED, path)):
        return None
    return ShardSet.new(f"{name['stem']}-", int(name["total"]), name["suffix"] or "")


def as_glob(path: str) -> str:
    """Turn `name@N` into the glob that trainers need. Any other path is unchanged."""
    counted = counted_set(path)
    return counted.pattern if counted else path


def pattern_of_set(path: str) -> str:
    """The pattern of the whole set, if the path is a shard's. Any other path is unchanged."""
    shard = shard_named(path)
    return shard.set.pattern if shard else path


def around_the_numbers(pattern: str) -> tuple[str, str] | None:
    """The stem and the suffix of `name@N`, or of a glob for shards."""
    if counted := counted_set(pattern):
        return counted.stem, counted.suffix
    name = re.fullmatch(_PATTERN, pattern)
    return (name["stem"], name["suffix"]) if name else None


def without_numbering(path: str) -> str:
    """The name that the records would have as one file."""
    return re.sub(rf"[-_]?{NUMBERING}", "", path)
