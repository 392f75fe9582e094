"""Rules about class ids: their range, and their agreement with the texts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from fastscan._check import needs
from fastscan._check.analysis.class_numbering import may_have_ids
from fastscan._check.context import Context, ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, huge_loss, nan_loss, rule, zero_score
from fastscan._check.rules.classes.rows import (
    NAMED,
    boxes_in,
    examples_of,
    maps_coco_ids,
    range_fault,
    records_of,
    takes_tfds_ids,
    trained_id,
)
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import COUNT, HAVE, Unchecked, Verdicts, Violation
from fastscan._scan.tally import ClassTally, Tally
from fastscan._words import listed, printable, quoted


def _odd_records(groups: list[list[ClassTally]]) -> list[Tally]:
    """Return the records of each conflicting group, except for its most common id and name."""
    odd = []
    for group in groups:
        boxes: Counter[tuple[int | None, str | None]] = Counter()
        for row in group:
            boxes[row.id, row.text] += row.tally.count
        odd += [row for row in group if (row.id, row.text) != boxes.most_common(1)[0][0]]
    return records_of(odd)


@rule(
    "class-id-out-of-range",
    group=Group.CLASS_IDS,
    finds="A class id is below 1, or higher than `num_classes` allows.",
    why="Id 0 is reserved for the background. An id that is too high gets an invalid target, "
    "which makes a softmax loss diverge. `num_classes` must be at least the highest id, which can "
    "be more than the number of classes. In Model Garden, it must be greater than the highest id. "
    "Model Garden's TFDS decoder uses the stored ids unchanged. Model Garden's YOLO counts "
    "classes from 0, and by default drops every id that is not one of the 80 COCO ids.",
    fix="Number the classes from 1 with `fastscan fix --relabel` or `--compact-ids`, and raise "
    "`num_classes`.",
    symptoms=[
        *nan_loss(2),
        *huge_loss(1),
        *zero_score(2),
        "Indices are not valid",
        "Label map id 0 is reserved for the background label",
        "Label map ids should be >= 1",
    ],
    needs=[needs.NUM_CLASSES],
    for_detection=True,
)
@each_split
def class_id_out_of_range(split: ScannedSplit) -> Verdicts:
    if split.classes and not any(view.num_classes for view in split.views):
        # With a label map, or with ids that have no gaps, the number of classes is evident.
        ids = {row.id for row in split.classes if row.id is not None}
        yield Unchecked(
            "the highest valid id is not known; add --num-classes N",
            could_matter=not split.ids_by_text and max(ids, default=0) > len(ids),
        )
    layout = split.summary.layout
    leading = split.views[0]
    first = min(layout.first_id if layout else 1, leading.trainer.first_class_id)
    faults: list[tuple[Cause, range, str]] = [
        ("class.zero", range(first), "class id 0"),
        ("class.negative", range(-(2**63), 0), "a negative class id"),
        ("class.above", range(0), ""),
    ]
    if maps_coco_ids(leading):
        yield from _not_coco_ids(leading)
        faults = faults[2:]
    for fault, stored, what in faults:
        hit = {
            view: [row for row in split.classes if range_fault(view, row) == fault]
            for view in split.views
        }
        rows = {id(row): row for found in hit.values() for row in found}
        rows |= {id(row): row for row in split.classes if row.id is not None and row.id in stored}
        if not rows:
            continue
        relabel = split.ids_by_text is not None and all(
            row.text and row.text in split.ids_by_text for row in rows.values()
        )
        message, fix = (f"{COUNT} {HAVE} {what}.", _renumber(leading)) if what else _too_high(hit)
        compact = (
            not (what and relabel) and fault != "class.negative" and _may_compact(split.context)
        )
        yield Violation(
            message=message,
            fix=fix + (" Or renumber the ids without gaps." if compact and not what else ""),
            count=boxes_in(rows.values()),
            unit="box",
            reactions=split.reactions(fault, hit.get),
            examples=examples_of(rows.values()),
            records=records_of(rows.values()),
            otherwise=split.context.severity_if_harmless,
            repair=("--relabel",) if what and relabel else ("--compact-ids",) if compact else None,
            loses="This command replaces the old ids, so pass all splits to it in one run, and "
            "use the label map that it writes."
            if compact
            else "",
        )
    yield from _image_classes(split)


def _renumber(view: TrainerView) -> str:
    if takes_tfds_ids(view) and view.trainer.first_class_id:
        return (
            "TFDS counts classes from 0, and Model Garden's decoder uses these ids unchanged. Add "
            "1 to groundtruth_classes in tfds_detection_decoders.py, and keep num_classes above "
            "the highest resulting id."
        )
    return f"Number the classes from {view.trainer.first_class_id}."


def _not_coco_ids(view: TrainerView) -> Verdicts:
    split, setting = view.split, view.reader.coco91_to_80
    if rows := [row for row in split.classes if range_fault(view, row) == "class.unmapped"]:
        highest = max(row.id or 0 for other in split.context.splits for row in other.classes)
        ids = sorted({row.id or 0 for row in rows})
        yield Violation(
            message=f"{COUNT} {HAVE} a class id that is not one of the 80 COCO ids, but "
            f"coco91_to_80 is enabled ({printable(setting.where)}). The affected ids are: "
            f"{listed(map(str, ids))}.",
            fix="If your classes are not the COCO classes, set coco91_to_80: false under "
            "decoder.simple_decoder in train_data and validation_data. Ids then count from 0, so "
            f"num_classes must be at least {max(highest, 0) + 1}.",
            count=boxes_in(rows),
            unit="box",
            reactions=split.reactions("class.unmapped"),
            examples=examples_of(rows),
            records=records_of(rows),
        )


def _may_compact(context: Context) -> bool:
    """Return whether the ids are correct except for their starting value or their gaps."""
    rows = [row for split in context.splits for row in split.classes]
    ids = {row.id for row in rows if row.id is not None}
    named = [row for row in rows if row.text and row.id is not None]
    consistent = not _grouped(named, lambda row: row.id, lambda row: row.text) and not _grouped(
        named, lambda row: row.text, lambda row: row.id
    )
    views = [view for split in context.splits for view in split.views]
    if any(view.trainer.first_class_id != 1 for view in views):
        return False
    # If there is one class too many, the converter probably gave id 0 to unknown names.
    fitting = all(
        len(ids) + view.trainer.background_in_num_classes <= view.num_classes.value
        # If the highest id equals num_classes, the user only forgot to count the background.
        and (0 in ids or max(ids, default=0) != view.num_classes.value)
        for view in views
        if view.num_classes
    )
    mapped = {item.id for label_map in context.label_maps for item in label_map.items}
    shifted = (
        not named and ids == set(range(len(ids))) and mapped == {class_id + 1 for class_id in ids}
    )
    native = all(split.is_native for split in context.splits)
    return (
        bool(ids) and native and consistent and fitting and (shifted or not may_have_ids(context))
    )


def _too_high(hit: dict[TrainerView, list[ClassTally]]) -> tuple[str, str]:
    needed = {
        view: max(trained_id(view, row) or 0 for row in rows)
        + view.trainer.background_in_num_classes
        for view, rows in hit.items()
        if rows
    }
    view = min(needed, key=needed.__getitem__)
    setting = view.num_classes
    assert setting is not None
    garden = [
        f" Model Garden also counts the background as a class, so it needs {n}."
        for other, n in needed.items()
        if other.trainer.background_in_num_classes
    ]
    if maps_coco_ids(view):
        garden.append(
            " With coco91_to_80, each id is replaced by its position among the 80 COCO ids."
        )
    elif view.trainer.first_class_id == 0:
        garden.append(" YOLO counts classes from 0.")
    return (
        f"{COUNT} {HAVE} a class id that is too high for num_classes {setting.value} "
        f"({printable(setting.where)}).",
        f"Set num_classes to {needed[view]}.{''.join(garden)}",
    )


def _image_classes(split: ScannedSplit) -> Verdicts:
    def invalid(view: TrainerView) -> list[ClassTally]:
        return [row for row in split.summary.image_classes() if range_fault(view, row)]

    reactions = split.reactions("image-class.invalid", invalid) if split.is_native else {}
    for view in (view for view in split.views if view.trainer.name in reactions):
        yield Violation(
            message=f"{COUNT} {HAVE} an image/class/label below 1 or above num_classes.",
            fix="Use the same ids for image-level classes as for box classes, or omit the key.",
            count=sum(row.tally.records for row in invalid(view)),
            reactions=reactions,
            examples=examples_of(invalid(view)),
            records=records_of(invalid(view)),
        )


def _grouped(
    rows: list[ClassTally], by: Callable[[ClassTally], object], of: Callable[[ClassTally], object]
) -> list[list[ClassTally]]:
    """Return the groups of rows that have the same `by` value but different `of` values."""
    groups = defaultdict(list)
    for row in rows:
        groups[by(row)].append(row)
    return [group for group in groups.values() if len(set(map(of, group))) > 1]


@rule(
    "class-id-conflict",
    group=Group.CLASS_IDS,
    finds="One class name has several ids, one id has several class names, or the stored ids "
    "differ from the ids in the label map.",
    why="The Object Detection API uses the class name and the other trainers use the id, so they "
    "learn different classes from the same records. The usual cause is a converter that numbers "
    "classes in the order in which it finds them.",
    fix="Run `fastscan fix --relabel --label-map FILE` to take every id from the label map.",
    needs=[needs.LABEL_MAP],
)
def class_id_conflict(context: Context) -> Verdicts:
    if not context.splits:
        return
    first, table = context.splits[0], context.splits[0].ids_by_text or {}
    rows = [
        row for split in context.splits for row in split.classes if row.id is not None and row.text
    ]
    repair = ("--relabel",) if table else None
    fix = "Use one label map to assign all class ids."
    split_up = _grouped(rows, lambda row: row.text, lambda row: row.id)
    if split_up:
        clauses = (
            f"{quoted(group[0].text or '')} has ids "
            f"{listed(dict.fromkeys(str(row.id) for row in group))}"
            for group in split_up[:NAMED]
        )
        hit = [row for group in split_up for row in group]
        reactions = first.reactions("class.split", lambda view: not view.reads_text)
        message = (
            f"{COUNT} {HAVE} a class name that is stored with more than one id: "
            f"{'; '.join(clauses)}."
        )
        yield Violation(
            message=message,
            fix=fix,
            count=boxes_in(hit),
            unit="box",
            reactions=reactions,
            examples=examples_of(sorted(hit, key=lambda row: row.tally.count)),
            records=_odd_records(split_up),
            otherwise="warning",
            repair=repair,
        )
    reported = {row.text for group in split_up for row in group}
    rows = [row for row in rows if row.text not in reported]
    if table:
        if hit := [row for row in rows if table.get(row.text or "", row.id) != row.id]:
            texts = dict.fromkeys(
                f"{quoted(row.text or '')} has id {row.id} in the records but "
                f"{table[row.text or '']} in the label map"
                for row in hit
            )
            message = (
                f"{COUNT} {HAVE} a class id that differs from the label map: "
                f"{'; '.join(list(texts)[:NAMED])}."
            )
            yield Violation(
                message=message,
                fix=fix,
                count=boxes_in(hit),
                unit="box",
                reactions={},
                examples=examples_of(hit),
                records=records_of(hit),
                otherwise="warning",
                repair=repair,
            )
    elif merged := _grouped(rows, lambda row: row.id, lambda row: row.text):
        clauses = (
            f"id {group[0].id} is used for "
            f"{listed(dict.fromkeys(quoted(row.text or '') for row in group))}"
            for group in merged[:NAMED]
        )
        hit = [row for group in merged for row in group]
        message = (
            f"{COUNT} {HAVE} a class id that is stored with more than one class name: "
            f"{'; '.join(clauses)}."
        )
        yield Violation(
            message=message,
            fix=fix,
            count=boxes_in(hit),
            unit="box",
            reactions={},
            examples=examples_of(hit),
            records=_odd_records(merged),
            otherwise="warning",
        )
