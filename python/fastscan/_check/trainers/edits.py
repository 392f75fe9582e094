"""Formats changes to settings in the syntax of each kind of config."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from fastscan._check.config.model import Config
from fastscan._formats.setting import Setting
from fastscan._words import printable

Changes = Sequence[tuple[Setting[int], int]]
Spelling = Callable[[Config, Changes], tuple[str, list[str]]]
"""Returns an instruction without final punctuation, and the lines to write."""


def as_blocks(config: Config, changed: Changes) -> tuple[str, list[str]]:
    """A config's blocks merge and the last value wins, so appending is enough."""
    lines = _nested([(setting.name, value) for setting, value in changed], " {", "}")
    return f"Append these lines to {printable(config.path or 'pipeline.config')}", list(lines)


def as_yaml_or_pairs(flag: str) -> Spelling:
    """`flag` takes `a.b=1,c=2`. A YAML key that is written twice loses its first block."""

    def spell(config: Config, changed: Changes) -> tuple[str, list[str]]:
        values = [(setting.name, value) for setting, value in changed]
        if config.path and all(setting.source != "flag" for setting, _ in changed):
            return f"Merge these values into the existing blocks of {printable(config.path)}", list(
                _nested(values, ":")
            )
        return f"Add these values to {flag}", [
            ",".join(f"{name}={value}" for name, value in values)
        ]

    return spell


def _nested(values: list[tuple[str, int]], opening: str, closing: str = "") -> Iterator[str]:
    blocks: dict[str, list[tuple[str, int]]] = {}
    for name, value in values:
        block, dot, rest = name.partition(".")
        if dot:
            blocks.setdefault(block, []).append((rest, value))
        else:
            yield f"{name}: {value}"
    for block, inner in blocks.items():
        yield block + opening
        yield from (f"  {line}" for line in _nested(inner, opening, closing))
        if closing:
            yield closing
