"""The faults that affect every program that reads the records, whatever it trains."""

from __future__ import annotations

from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.contract import Reaction, crash

ANY_READER = "any reader"

_HARMFUL: tuple[Cause, ...] = (
    "file.absent",
    "file.cut-silently",
    "file.damaged",
    "image.bad-bmp",
    "image.bad-gif",
    "image.bad-jpeg",
    "image.bad-png",
    "image.bad-webp",
    "image.bmp-length",
    "image.empty",
    "image.oversized",
    "payload.unparsable",
    "shard.absent",
    "split.empty",
)


def reactions_of_any_reader(cause: Cause) -> dict[str, Reaction]:
    """Return a reaction if the cause affects every reader.

    The reaction makes the finding an error. Reports do not show it, because it names no trainer.
    """
    return {ANY_READER: crash("cannot read all of the data")} if cause in _HARMFUL else {}
