"""Formats a comparison as rows of text, for both the terminal and HTML."""

from __future__ import annotations

from collections.abc import Callable

from fastscan._results.compare import ClassShift, ComparedRecord, Comparison, ImageChange
from fastscan._results.stats import Stats
from fastscan._words import counted, listed, shortened

Row = tuple[str, ...]

_CHANGES = {
    "class_ids": "class ids",
    "class_texts": "class texts",
    "object_lists": "other per-object lists",
    "image_classes": "image classes",
    "other_features": "other features",
}


def summaries(result: Comparison) -> dict[str, str]:
    """Return a summary line for the added, removed, changed and moved images, if any."""
    lines = {}
    for kind, count in (("added", result.images.added), ("removed", result.images.removed)):
        if count:
            copies = result.copies[kind]
            lines[kind] = counted(count, result._unit)
            if copies:
                unit = result._unit
                what = (
                    f"copy of {'an' if unit == 'image' else 'a'} {unit} that is"
                    if copies == 1
                    else f"copies of {unit}s that are"
                )
                lines[kind] += f", including {copies:,} {what} in both versions"
    if result.images.changed:
        parts = (
            f"{_CHANGES.get(change, change)} in {count:,}"
            for change, count in result.changes.items()
        )
        lines["changed"] = f"{counted(result.images.changed, result._unit)}: {listed(parts, 8)}"
    if result.moves:
        parts = (f"{move.images:,} from {move.old} to {move.new}" for move in result.moves)
        lines["moved"] = f"{counted(result.moved, result._unit)}: {listed(parts, 6)}"
    return lines


def place(record: ComparedRecord | None) -> str:
    return f"{record.path}, record {record.record}" if record else ""


def name(example: ImageChange) -> str:
    return next(
        (version.name for version in (example.new, example.old) if version and version.name), ""
    )


def detail(example: ImageChange, unit: str) -> str:
    old, new = example.old, example.new
    if not (old and new):
        boxes = sum(version.boxes for version in (old, new) if version)
        return counted(boxes, "box") if unit == "image" else ""
    words = [_CHANGES.get(change, change) for change in example.changes]
    if old.boxes != new.boxes:
        words[:1] = [f"{old.boxes:,} -> {counted(new.boxes, 'box')}"]
    if old.split != new.split:
        words.append(f"{old.split} -> {new.split}")
    return ", ".join(words)


def _row(label: str, old: float, new: float, form: str = ",") -> Row:
    shift = round(new - old, 2)
    return label, f"{old:{form}}", f"{new:{form}}", f"{shift:+{form}}" if shift else ""


def total_rows(result: Comparison) -> list[Row]:
    def row(label: str, value: Callable[[Stats], float], form: str = ",") -> list[Row]:
        old, new = value(result.old), value(result.new)
        return [_row(label, old, new, form)] if old or new else []

    splits = result.splits if result.splits[1:] else ()
    rows = [
        _row("Records", result.old.records, result.new.records),
        *(_row(f"  {split.name}", split.old, split.new) for split in splits),
    ]
    if result._unit == "record":
        return rows
    rows += [
        *row("Boxes", lambda stats: stats.boxes.total),
        *row("  small", lambda stats: stats.boxes.coco_sizes["small"]),
        *row("  medium", lambda stats: stats.boxes.coco_sizes["medium"]),
        *row("  large", lambda stats: stats.boxes.coco_sizes["large"]),
        *row("Boxes per image, mean", lambda stats: stats.boxes.per_image.mean, ",.2f"),
        *row("Boxes per image, max", lambda stats: stats.boxes.per_image.max),
        *row("Images without boxes", lambda stats: stats.boxes.images_without_boxes),
        *row("Masks", lambda stats: stats.masks.total),
    ]
    old, new = (
        {f"{size.width}x{size.height}": size.count for size in stats.images.sizes}
        for stats in (result.old, result.new)
    )
    sizes = sorted(old | new, key=lambda size: -abs(new.get(size, 0) - old.get(size, 0)))
    return rows + [
        _row(f"Images of {size}", old.get(size, 0), new.get(size, 0)) for size in sizes[:3]
    ]


def class_rows(result: Comparison) -> list[Row]:
    """Return a row for each class whose name, id or count differs between the versions."""
    old, new = (
        sum(compared_class.old for compared_class in result.classes),
        sum(compared_class.new for compared_class in result.classes),
    )
    return [
        (
            *_row(_class_label(compared_class), compared_class.old, compared_class.new),
            f"{compared_class.old / max(old, 1):.1%} -> {compared_class.new / max(new, 1):.1%}",
        )
        for compared_class in result.classes
        if (compared_class.old_id, compared_class.old_name, compared_class.old)
        != (compared_class.new_id, compared_class.new_name, compared_class.new)
    ]


def class_headings(result: Comparison) -> Row:
    unit = "Boxes" if result.old.classes or result.new.classes else f"{result._unit.capitalize()}s"
    return f"{unit} by class", "Old", "New", "Change", "Percentage"


def _class_label(shift: ClassShift) -> str:
    def label(class_id: int | None, text: str | None) -> str:
        if text is None:
            return "(no class)" if class_id is None else f"id {class_id}"
        shown = shortened(text if text.strip() == text != "" else repr(text), 40)
        return shown if class_id is None else f"{shown} ({class_id})"

    old, new = label(shift.old_id, shift.old_name), label(shift.new_id, shift.new_name)
    return old if old == new else f"{old} -> {new}"
