"""What `compare` returns."""

from __future__ import annotations

from fastscan._results.files import Location
from fastscan._results.frozen import Document, Frozen
from fastscan._results.stats import Stats
from fastscan._words import counted


class ImageCounts(Frozen):
    """How many images were added, removed, changed or unchanged. Each is counted only once."""

    added: int
    removed: int
    changed: int
    unchanged: int


class Move(Frozen):
    """The images that moved from split `old` to split `new`.

    They are also counted as changed or unchanged.
    """

    old: str
    new: str
    images: int


class ComparedRecord(Location):
    """A record in one version of the dataset, with its split and its number of boxes."""

    split: str
    boxes: int


class ImageChange(Frozen):
    """One image that was added, removed, changed or moved."""

    old: ComparedRecord | None
    """The record in the old version, or None if the image was added."""
    new: ComparedRecord | None
    """The record in the new version, or None if the image was removed."""
    changes: tuple[str, ...]
    """The parts of the annotations that changed, such as `boxes` or `class_ids`."""


class SplitShift(Frozen):
    """The number of records that a split has in the old and the new version."""

    name: str
    old: int
    new: int


class ClassShift(Frozen):
    """A class's id, name and number of boxes in the old and the new version.

    If neither version has boxes, `old` and `new` count images.
    """

    old_id: int | None
    new_id: int | None
    old_name: str | None
    new_name: str | None
    old: int
    new: int


class ReassignedId(Frozen):
    """A class id that has different names in the label maps of the two versions."""

    id: int
    old_name: str | None
    new_name: str | None


class Comparison(Document):
    """The result of `compare`: the differences between two versions of a dataset."""

    images: ImageCounts
    """How many images were added, removed, changed or unchanged."""
    moves: tuple[Move, ...]
    """The images that moved from one split to another."""
    changes: dict[str, int]
    """For each part of the annotations, the number of images in which it changed."""
    copies: dict[str, int]
    """How many `added` and `removed` images are copies of an image that is in both versions."""
    examples: dict[str, tuple[ImageChange, ...]]
    """Examples of the `added`, `removed`, `changed` and `moved` images."""
    splits: tuple[SplitShift, ...]
    """The size of each split in both versions."""
    classes: tuple[ClassShift, ...]
    """The id, name and size of each class in both versions."""
    reassigned_ids: tuple[ReassignedId, ...]
    """The class ids that have different names in the two label maps."""
    complete: bool
    """Whether every record was compared. If not, `notes` says why."""
    notes: tuple[str, ...]
    old: Stats
    """The statistics of the old version."""
    new: Stats
    """The statistics of the new version."""
    _label_maps: tuple[str, ...] = ()
    """The paths of the label maps that were read, whether they were given or found."""
    _unit: str = "image"
    """It is "record" if neither version has an image or a box."""

    @property
    def ok(self) -> bool:
        """Whether both versions are free of damage. Use `same` to learn whether they differ."""
        return self.old.ok and self.new.ok

    @property
    def moved(self) -> int:
        """The number of images that moved from one split to another."""
        return sum(move.images for move in self.moves)

    @property
    def same(self) -> bool:
        """Whether everything was compared, and nothing differs."""
        return self.complete and not self._differences()

    def _differences(self) -> list[str]:
        images = self.images
        counts = {"added": images.added, "removed": images.removed, "changed": images.changed}
        found = [f"{n:,} {word}" for word, n in {**counts, "moved": self.moved}.items() if n]
        renamed = [
            shift.old_id
            for shift in self.classes
            if shift.old and shift.new and shift.old_name and shift.new_name
            if shift.old_name != shift.new_name
        ]
        if renamed:
            found.append(f"{counted(len(renamed), 'class')} renamed")
        if reassigned := {entry.id for entry in self.reassigned_ids}.difference(renamed):
            found.append(f"{counted(len(reassigned), 'class id')} reassigned")
        return found

    def _verdict(self) -> str:
        unchanged = self.images.unchanged
        if found := self._differences():
            return ", ".join([*found, f"{unchanged:,} unchanged"])
        caveat = "" if self.complete else ", but not everything was compared"
        return f"No differences in {counted(unchanged, self._unit)}{caveat}"

    def __repr__(self) -> str:
        return f"<Comparison: {self._verdict()}>"
