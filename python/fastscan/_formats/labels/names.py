"""Names for class ids: from a label map, or from the label file that TFDS keeps by its shards."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from fastscan._errors import InputError
from fastscan._files.find import Finder, Path
from fastscan._files.store import Input
from fastscan._files.urls import without_secrets
from fastscan._results.layout import Layout
from fastscan._words import decoded, printable

if TYPE_CHECKING:
    from fastscan._formats.labels.model import LabelMap
    from fastscan._results.record import Record


CLASS_ROLES = ("label", "image_label")


def read_setup_file(finder: Finder, path: Path) -> tuple[bytes, str]:
    """A label map's or config's bytes, and the name to report it by."""
    from fastscan._files.nearby import MOST_BYTES

    name = without_secrets(os.fsdecode(path))
    data = finder.read(os.fsdecode(path), MOST_BYTES + 1)
    if data is None:
        raise InputError(f"{'not a' if os.path.isdir(name) else 'no such'} file: {printable(name)}")
    return data, name


def load_label_map(finder: Finder, path: Path) -> LabelMap:
    from fastscan._formats.labels.read import read_label_map

    return read_label_map(*read_setup_file(finder, path))


def label_map_at(finder: Finder, found: Input) -> LabelMap:
    from fastscan._files.nearby import MOST_BYTES
    from fastscan._formats.labels.read import read_label_map

    return read_label_map(finder.store(found.path).read(found, MOST_BYTES + 1), found.path)


def usable_label_map(finder: Finder, path: Path | None) -> LabelMap | None:
    """Load a label map for its names. Raises InputError if it is unreadable."""
    if path is None:
        return None
    label_map = load_label_map(finder, path)
    if not label_map.readable and label_map.problems:
        problem = label_map.problems[-1]
        raise InputError(printable(f"{problem.where}: {problem.cause}; {problem.fix}"))
    return label_map


def class_names(
    finder: Finder,
    found: Input,
    layout: Layout | None,
    label_map: LabelMap | None,
    role: str = "label",
) -> dict[int, str]:
    """The name of each id that is stored under `role`."""
    if label_map and not label_map.names:
        return {item.id: item.display_name or item.name for item in label_map.items}
    if layout is None or layout.first_id != 0 or role not in layout.keys:
        return {}
    for separator in ("-", "---"):
        if data := finder.beside(found, layout.keys[role].replace("/", separator) + ".labels.txt"):
            lines = decoded(data).removeprefix("\ufeff").strip("\r\n").split("\n")
            return dict(enumerate(line.strip() for line in lines))
    return {}


class Names:
    """Class names by id. A folder's label files are read once."""

    def __init__(self, finder: Finder, label_map: LabelMap | None) -> None:
        self._finder = finder
        self.label_map = label_map
        self._known: dict[tuple[str, str | None, str], dict[int, str]] = {}

    def of(self, found: Input, layout: Layout | None, role: str = "label") -> dict[int, str]:
        key = (os.path.dirname(found.path), layout.name if layout else None, role)
        if key not in self._known:
            self._known[key] = class_names(self._finder, found, layout, self.label_map, role)
        return self._known[key]

    def by_role(self, found: Input, record: Record) -> dict[str, dict[int, str]]:
        """Return the names for each kind of id in the record.

        A label map applies to boxes first.
        """
        keys = record._layout.keys if record._layout else {}
        lists = {role: record.features.get(keys[role]) for role in CLASS_ROLES if role in keys}
        present = [role for role, ids in lists.items() if ids is not None and len(ids)]
        named = present[:1] if self.label_map else present
        return {role: self.of(found, record._layout, role) for role in named}
