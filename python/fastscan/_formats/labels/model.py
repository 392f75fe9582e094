"""A label map, in whichever syntax it was written."""

from __future__ import annotations

from typing import Literal

from fastscan._formats.problems import FileProblem
from fastscan._formats.setting import Setting
from fastscan._results.frozen import Frozen

Syntax = Literal["pbtxt", "csv", "yaml", "builtin", "other"]


class ListedName(Frozen):
    """A class in a list without ids. Its position is not an id: converters number differently."""

    name: str
    number: int
    """The class's number in YOLO's label files."""
    line: int | None = None


class LabelItem(Frozen):
    """One class. Bytes that are not UTF-8 appear in its text as surrogate escapes."""

    id: int
    name: str
    display_name: str | None = None
    line: int | None = None
    keypoint_ids: tuple[int, ...] = ()


class LabelMap(Frozen):
    """The classes as the trainer reads them or, if it refuses the file, as they are plainly meant.

    When the meaning is not plain, `readable` is False, there are no items, and a problem says why.
    A list without ids has `names` and no items, so that nothing is ever numbered by it.
    """

    path: str
    syntax: Syntax
    items: tuple[LabelItem, ...] = ()
    problems: tuple[FileProblem, ...] = ()
    readable: bool = True
    names: tuple[ListedName, ...] = ()
    foreign: bool = False
    """Whether it is in a form that no trainer reads."""
    named_by: Setting[str] | None = None
    """The config's setting that leads to it, if the trainer will open this very file."""

    def ids_by_text(self) -> dict[str, int]:
        """The id that the trainer gives each class text. Any other text becomes -1."""
        table = {item.name: item.id for item in self.items}
        if self.syntax == "pbtxt":
            # The decoder looks in two tables and takes the larger id. An absent display name
            # is entered as "", so empty text gets the id of the last item without one.
            display = {item.display_name or "": item.id for item in self.items}
            for text, class_id in display.items():
                table[text] = max(class_id, table.get(text, class_id))
        return table
