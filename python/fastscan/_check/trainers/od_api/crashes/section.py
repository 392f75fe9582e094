"""Shared types for the config checks: a block with its line, a crash, and reasons to skip."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastscan._formats.problems import Effect
from fastscan._formats.proto.merge import Block
from fastscan._results.frozen import Frozen
from fastscan._words import listed

_LARGEST_FLOAT = 3.4e38


class ConfigCrash(Frozen):
    """`cause` and `fix` are clauses, and `what` is one that has the trainer as its subject."""

    line: int | None
    cause: str
    fix: str
    error: str
    what: str = "stops before the first step"
    effect: Effect = "crash"
    certain: bool = True
    """False where the machine that trains may have other files, or other code."""
    only_tf2: bool = False
    """Whether it is in model_main_tf2.py, and so no concern of the legacy trainer."""
    unnoticed: str = ""
    """What model_main.py does instead, where only the legacy trainer stops."""


ConfigCrashes = Iterator[ConfigCrash]


class CannotCheck(Exception):
    """Ends one check. Its text says why."""


class Absent(CannotCheck):
    """Its text is the name of a block that a check needs."""


class Section:
    """A config block. It does not return a default if a rejected field may be a typo for it."""

    def __init__(self, block: Block, name: str = "", line: int | None = None) -> None:
        self._block = block
        self.name = name
        self.line = line

    def has(self, name: str) -> bool:
        if self._block.rejected and not self._block.last(name):
            raise CannotCheck("a block in the config has a field that the trainer rejects")
        return self._block.last(name) is not None

    def get(self, name: str, default: Any) -> Any:
        """A float is rounded to 32 bits, as the trainer has it."""
        value = self._block.get(name) if self.has(name) else default
        if isinstance(value, float) and abs(value) < _LARGEST_FLOAT:
            return struct.unpack("f", struct.pack("f", value))[0]
        return value

    def every(self, name: str) -> list[Section]:
        return [Section(field.value, name, field.line) for field in self._block.every(name)]

    def count(self, name: str) -> int:
        return len(self._block.every(name)) if self.has(name) else 0

    def optional(self, name: str) -> Section | None:
        return self.every(name)[-1] if self.has(name) else None

    def block(self, name: str) -> Section:
        if found := self.optional(name):
            return found
        raise Absent(name)

    def one_of(self, *names: str) -> Section:
        """Return the selected member of a oneof of blocks."""
        if entry := self._block.oneof(*names):
            return Section(entry.value, entry.name, entry.line)
        self.has(names[0])
        raise Absent(self.name)

    def line_of(self, *names: str) -> int | None:
        """Return the line of the first of these fields that is set, or else the block's line."""
        return next((field.line for field in map(self._block.last, names) if field), self.line)

    def says(self, name: str, default: float) -> str:
        """For example "warmup_steps is 10000 by default"."""
        value = self.get(name, default)
        text = f"{value:.7g}" if isinstance(value, float) else value
        return f"{name} is {text}{'' if self.has(name) else ' by default'}"


def run_checks(checks: Iterable[Callable[[], ConfigCrashes]]) -> tuple[list[ConfigCrash], str]:
    """Return the crashes that the checks find, and a clause on why any check could not finish."""
    crashes: list[ConfigCrash] = []
    absent: dict[str, None] = {}
    reasons: dict[str, None] = {}
    for check in checks:
        try:
            crashes.extend(check())
        except Absent as block:
            absent[str(block)] = None
        except CannotCheck as reason:
            reasons[str(reason)] = None
    lacks = [f"the config has no {listed(absent, 1)}"] if absent else []
    return crashes, "; ".join([*lacks, *reasons])
