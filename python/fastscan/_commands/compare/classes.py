"""Matches the classes of two versions, even if a name or an id changed."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from fastscan._results.compare import ClassShift, ReassignedId
from fastscan._results.stats import ImageClass, Stats

if TYPE_CHECKING:
    from fastscan._formats.labels.model import LabelMap

# The id and the name.
_Class = tuple[int | None, str | None]


def class_shifts(old: Stats, new: Stats) -> tuple[ClassShift, ...]:
    """Return the change in each class.

    Classes with a new name or id come first, and then the largest changes.
    """
    of_boxes = bool(old.classes or new.classes)
    before, after = _counts(old, of_boxes), _counts(new, of_boxes)
    partners = {key: key for key in before if key in after}
    # Match by name first. If the ids were reassigned, an equal id means nothing.
    for part in (1, 0):
        taken = set(partners.values())
        gone = _alone([key for key in before if key not in partners], part)
        come = _alone([key for key in after if key not in taken], part)
        partners |= {key: come[value] for value, key in gone.items() if value in come}
    taken = set(partners.values())
    pairs = [(key, partners.get(key, key)) for key in before]
    pairs += [(key, key) for key in after if key not in taken]
    shifts = [
        ClassShift(
            old_id=was[0],
            new_id=now[0],
            old_name=was[1],
            new_name=now[1],
            old=before[was],
            new=after[now],
        )
        for was, now in pairs
    ]
    return tuple(sorted(shifts, key=_rank))


def class_meanings(stats: Stats, label_map: LabelMap | None) -> dict[tuple[str, int], str | None]:
    """Return the name of each id in use, from the label map or label files, or {} without them."""
    by_text = label_map.ids_by_text() if label_map else {}
    meanings: dict[tuple[str, int], str | None] = {}
    for kind, rows in (("box", stats.classes), ("image", stats.image_classes)):
        for row in rows:
            if row.id is not None:
                meanings[kind, row.id] = row.name
            elif row.text is not None and row.text in by_text:
                meanings.setdefault((kind, by_text[row.text]), row.text)
    meanings |= {("pixel", row.id): row.name for row in stats.segmentation.classes}
    return meanings if any(meanings.values()) else {}


def reassigned_ids(
    old: dict[tuple[str, int], str | None], new: dict[tuple[str, int], str | None]
) -> tuple[ReassignedId, ...]:
    """Return the ids that both versions use, but for different classes."""
    changed = {
        key[1]: ReassignedId(id=key[1], old_name=old[key], new_name=new[key])
        for key in sorted(old.keys() & new.keys())
        if old[key] != new[key]
    }
    return tuple(changed.values())


def _rank(entry: ClassShift) -> tuple[bool, int]:
    return (entry.old_id, entry.old_name) == (entry.new_id, entry.new_name), -abs(
        entry.new - entry.old
    )


def _counts(stats: Stats, of_boxes: bool) -> Counter[_Class]:
    rows: list[tuple[ImageClass, int]] = (
        [(class_stats, class_stats.boxes) for class_stats in stats.classes]
        if of_boxes
        else [(class_stats, class_stats.images) for class_stats in stats.image_classes]
    )
    counts: Counter[_Class] = Counter()
    for row, count in rows:
        counts[row.id, row.name if row.text is None else row.text] += count
    return counts


def _alone(classes: list[_Class], part: int) -> dict[object, _Class]:
    """Return the classes whose id (part 0) or name (part 1) is unique, keyed by that value."""
    groups = defaultdict(list)
    for class_stats in classes:
        groups[class_stats[part]].append(class_stats)
    return {value: its[0] for value, its in groups.items() if value is not None and not its[1:]}
