"""What `show` was asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastscan._commands.show.select import Selection
from fastscan._results.frozen import Frozen
from fastscan._scan.box_formats import BoxFormat

if TYPE_CHECKING:
    from fastscan._check.options import CheckOptions


class ShowOptions(Frozen):
    paths: list[str]
    selection: Selection
    label_map: str | None
    out: str | None
    raw: bool
    box_format: BoxFormat | None
    most_values: int
    most_fields: int
    most_repeats: int
    """`most_fields` and `most_repeats` limit the output for a message that is not an Example."""
    boxes: bool
    check: CheckOptions | None
    """Selects the rules whose hits are wanted."""
