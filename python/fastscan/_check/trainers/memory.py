"""How much host memory an input pipeline holds once its buffers are full.

The model and the runtime come on top. `ARCHITECTURE.md` gives the formulas and their evidence.
"""

from __future__ import annotations

from collections.abc import Callable

from fastscan._check.config.model import Config
from fastscan._results.frozen import Frozen

Values = dict[str, int]
Parts = dict[str, float]


class Load(Frozen):
    """The sizes of an average record."""

    record_bytes: float
    pixels: float
    mask_pixels: float
    """The total pixels of a record's masks, or zero if the trainer does not load masks."""
    resized_pixels: float
    most_boxes: int


class MemoryModel(Frozen):
    """One revision of one trainer's input code."""

    reader: str
    parts: Callable[[Load, Values], Parts]
    knobs: Values
    """The settings that can be lowered, each with a small value that is still fast enough."""
    pads_to_max_boxes: bool = False
    measured: bool = True
    """False where the formula is an upper bound that was derived from the code."""


def shuffle_buffer(load: Load, values: Values) -> Parts:
    return {"shuffle buffer": values["shuffle_buffer_size"] * load.record_bytes}


def only_the_shuffle_buffer(_: Config) -> list[MemoryModel]:
    return [MemoryModel(reader="shuffle buffer only", parts=shuffle_buffer, knobs={})]
