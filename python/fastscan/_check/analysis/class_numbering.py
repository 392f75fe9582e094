"""Works out new class ids so that no two classes merge, and no class is split."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import count

from fastscan._check.context import Context
from fastscan._errors import UsageError
from fastscan._formats.labels.model import LabelMap
from fastscan._results.frozen import Frozen
from fastscan._words import listed, quoted

# A name that has this proportion of an id's boxes defines the id. Other names are errors.
_MOST = 0.9
_IDS = range(1, 2**31)

# A class is its text after renaming, or else its stored id.
Class = str | int


class Numbering(Frozen):
    by_text: dict[str, int]
    """The new ids of boxes that have a class name, by their name after renaming."""
    by_id: dict[int, int]
    """The new ids of boxes that have no class name, by their old id."""
    names: dict[str, int]
    """A label map for the result."""


def is_misread(label_map: LabelMap) -> bool:
    """Return whether the trainer may read the label map differently than its author intended."""
    return not label_map.readable or any(
        problem.effect == "silent" for problem in label_map.problems
    )


def may_have_ids(context: Context) -> bool:
    """Whether some label map gives ids, or might if it could be found and read."""
    return any(not label_map.names for label_map in context.label_maps) or any(
        unresolved.lacks_label_map for unresolved in context.unresolved
    )


class Classes:
    """The classes of all splits, once some are renamed and some are dropped."""

    def __init__(
        self, context: Context, rename: Mapping[str, str] | None = None, drop: Collection[str] = ()
    ) -> None:
        rows = [row for split in context.splits for row in split.classes]
        layout = next(
            (split.summary.layout for split in context.splits if split.summary.layout), None
        )
        self.offset = 1 - (layout.first_id if layout else 1)
        self.complete = all(split.summary.has_every_class for split in context.splits)
        table = (
            next((split.ids_by_text for split in context.splits if split.ids_by_text), None) or {}
        )
        # The trainer gives an empty name an id by accident. Do not store that id.
        self.table = {text: class_id - self.offset for text, class_id in table.items() if text}
        self.list_without_ids = next(
            (label_map.path for label_map in context.label_maps if label_map.names), None
        )
        self._rename = rename or {}
        self._texts_of_id: dict[int, Counter[str]] = defaultdict(Counter)
        self._ids_of_text: dict[str, Counter[int]] = defaultdict(Counter)
        for row in (row for row in rows if row.text):
            ids = self._ids_of_text[row.text or ""]
            if row.id is not None:
                ids[row.id] += row.tally.count
                self._texts_of_id[row.id][row.text or ""] += row.tally.count
        self._bare_ids = sorted({row.id for row in rows if not row.text and row.id is not None})
        self._names = self._names_in_map()
        drop = set(drop)
        self.dropped_texts = [
            text for text in self._ids_of_text if self._is_dropped(text, self._usual_id(text), drop)
        ]
        self.dropped_ids = [
            class_id
            for class_id in self._bare_ids
            if drop and self._is_dropped(self._meaning(class_id), class_id, drop)
        ]
        self._kept_ids = sorted({*self._bare_ids} - {*self.dropped_ids})

    def _names_in_map(self) -> dict[int, str]:
        """Return the label map's name for each stored id, if the records use the same numbering."""
        names = {class_id: text for text, class_id in reversed(self.table.items())}
        stored = {*self._bare_ids, *self._texts_of_id}
        if 0 in stored and 0 not in names and all(class_id + 1 in names for class_id in stored):
            names = {class_id - 1: text for class_id, text in names.items()}
        ids = {text: class_id for class_id, text in names.items()}
        usual = {text: self._usual_id(text) for text in self._ids_of_text}
        agrees = all(
            class_id in (None, ids.get(text, class_id)) for text, class_id in usual.items()
        )
        return names if agrees else {}

    def _usual_id(self, text: str) -> int | None:
        return next((class_id for class_id, _ in self._ids_of_text[text].most_common(1)), None)

    def _renamed(self, name: Class) -> Class:
        return self._rename.get(name, name) if isinstance(name, str) else name

    def _meaning(self, class_id: int) -> Class:
        """Return the class, before renaming, of a box that has this id and no name."""
        texts = self._texts_of_id.get(class_id)
        if not texts:
            return self._names.get(class_id, class_id)
        text, _ = texts.most_common(1)[0]
        alike = sum(
            n for spelling, n in texts.items() if self._renamed(spelling) == self._renamed(text)
        )
        if alike < _MOST * texts.total():
            raise UsageError(
                f"some boxes have id {class_id} but no class name. Other boxes use this id for "
                f"{listed(map(quoted, texts))}, so fastscan cannot determine the class of the "
                "boxes without a name"
            )
        return text

    def _is_dropped(self, name: Class, class_id: int | None, drop: Collection[str]) -> bool:
        by_id = str(class_id) in drop and str(class_id) not in self._ids_of_text
        return name in drop or self._renamed(name) in drop or by_id

    @property
    def known_names(self) -> set[str]:
        """The class names that `--rename` and `--drop-class` can match."""
        return {
            *self._ids_of_text,
            *(self._names[class_id] for class_id in self._bare_ids if class_id in self._names),
        }

    @property
    def stored_ids(self) -> set[int]:
        return {*self._bare_ids, *self._texts_of_id}

    def _members(self) -> tuple[dict[str, Class], dict[int, Class], dict[Class, int | None]]:
        """Return the class of each name, the class of each unnamed id, and each class's old id.

        The most common names come first.
        """
        dropped = set(self.dropped_texts)
        texts = sorted(self._ids_of_text, key=lambda text: (-self._ids_of_text[text].total(), text))
        of_text = {text: self._renamed(text) for text in texts if text not in dropped}
        of_id = {old_id: self._renamed(self._meaning(old_id)) for old_id in self._kept_ids}
        old: dict[Class, int | None] = {}
        members = [(text, name, self._usual_id(text)) for text, name in of_text.items()]
        members += [(str(self._meaning(old_id)), name, old_id) for old_id, name in of_id.items()]
        for own, name, class_id in members:
            # A class that others are renamed to keeps its own id.
            is_text = own in self._ids_of_text
            if old.get(name) is None or (own == name and class_id is not None and is_text):
                old[name] = self._usual_id(own) if is_text else class_id
        return of_text, of_id, old

    def _numbering(self, ids: Mapping[Class, int]) -> Numbering:
        if not self.complete:
            raise UsageError("cannot renumber the classes, because there are too many of them")
        of_text, of_id, _ = self._members()
        return Numbering(
            by_text={str(name): ids[name] for name in of_text.values() if name in ids},
            by_id={old: ids[name] for old, name in of_id.items() if name in ids},
            names={
                class_id if isinstance(class_id, str) else f"class_{new}": new
                for class_id, new in ids.items()
            },
        )

    def compact(self, *, by_map: bool) -> Numbering:
        """Number the classes from 1 without gaps, in old id order or, if `by_map`, in map order."""
        if self.offset:
            raise UsageError(
                "cannot renumber the classes of a TFDS dataset, because its labels.txt file "
                "defines their ids. Remove --compact-ids"
            )
        old = self._members()[2]

        def rank(name: Class) -> tuple[bool, int, str]:
            mapped = self.table.get(name) if isinstance(name, str) else None
            choices = (mapped, old[name]) if by_map else (old[name], mapped)
            place = next((choice for choice in choices if choice is not None), None)
            return place is None, place or 0, str(name)

        return self._numbering(dict(zip(sorted(old, key=rank), count(1))))

    def from_map(self, *, all_named: bool = False) -> Numbering:
        """Number the classes as the label map does.

        A class that is not in the map keeps its id, unless another class gets that id. With
        `all_named`, such a class also gets a free id if its id is missing or invalid.
        """
        old = self._members()[2]
        ids: dict[Class, int] = {
            name: self.table[name] for name in old if isinstance(name, str) and name in self.table
        }
        return self._numbering(self._with_the_rest(ids, old, all_named))

    def as_stored(self) -> Numbering:
        """Give each class its most common id, or a free id if that one is invalid or taken."""
        return self._numbering(self._with_the_rest({}, self._members()[2], all_named=True))

    def _with_the_rest(
        self, ids: dict[Class, int], old: Mapping[Class, int | None], all_named: bool
    ) -> dict[Class, int]:
        owners = {new: name for name, new in ids.items()}
        first_of_old_id = {old[name]: name for name in reversed(ids)}
        needing_id: list[Class] = []
        for name, class_id in ((name, old_id) for name, old_id in old.items() if name not in ids):
            owner = owners.get(class_id) if class_id is not None else None
            # Spellings that shared an id are one class for a trainer that uses the ids.
            partner = first_of_old_id.get(class_id) if class_id is not None else None
            if partner is not None and not all_named:
                ids[name] = ids[partner]
            elif (
                class_id is None
                or owner is not None
                or (all_named and class_id + self.offset not in _IDS)
            ):
                needing_id += [name] if all_named or class_id is not None else []
            else:
                ids[name], owners[class_id] = class_id, name
                first_of_old_id.setdefault(class_id, name)
        taken = {*owners, *self.table.values()} if ids.keys() & self.table.keys() else set(owners)
        free = (candidate_id for candidate_id in count(1) if candidate_id not in taken)
        return ids | dict(zip(sorted(needing_id, key=str), free, strict=False))

    def for_renamed_ids(self) -> Numbering:
        """Return new ids for renamed boxes that have no name. Others need `--relabel`."""
        if not self._rename or not (renamed := self._bare_targets()):
            return Numbering(by_text={}, by_id={}, names={})
        old = self._members()[2]
        ids_now = {text: class_id for class_id, text in self._names.items()}
        wanted = {name: ids_now.get(str(name), old[name]) for name in renamed}
        return self._numbering(
            {name: class_id for name, class_id in wanted.items() if class_id is not None}
        )

    def _bare_targets(self) -> set[Class]:
        meanings = (self._meaning(class_id) for class_id in self._kept_ids)
        return {self._renamed(meaning) for meaning in meanings if self._renamed(meaning) != meaning}
