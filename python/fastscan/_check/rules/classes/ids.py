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
from fastscan._check.violation import COUNT, Unchecked, Verdicts, Violation
from fastscan._scan.tally import ClassTally, Tally
from fastscan._words import listed, printable, quoted


def _odd_records(groups: list[list[ClassTally]]) -> list[Tally]:
    """Of rows that contradict each other, all but the one with the most boxes."""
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
    finds="A class id below 1, or above what `num_classes` allows.",
    why="Id 0 is the background. Ids above the range get a target that is no class, and with a "
    "softmax loss that diverges. `num_classes` must reach the highest id, not the number of "
    "classes, and Model Garden's must exceed it. Its TFDS decoder takes ids as they are. Its YOLO "
    "counts from 0, and by default drops every id that is not one of COCO's 80.",
    fix="Number classes from 1 (`fastscan fix --relabel` or `--compact-ids`), and raise "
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
        ("class.zero", range(first), "Class id 0"),
        ("class.negative", range(-(2**63), 0), "A negative class id"),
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
        message, fix = (f"{what} in {COUNT}.", _renumber(leading)) if what else _too_high(hit)
        compact = (
            not (what and relabel) and fault != "class.negative" and _may_compact(split.context)
        )
        yield Violation(
            message=message,
            fix=fix + (" Or close the gaps between the ids." if compact and not what else ""),
            count=boxes_in(rows.values()),
            unit="box",
            reactions=split.reactions(fault, hit.get),
            examples=examples_of(rows.values()),
            records=records_of(rows.values()),
            otherwise=split.context.severity_if_harmless,
            repair=("--relabel",) if what and relabel else ("--compact-ids",) if compact else None,
            loses="The old ids go, so give every split to this one command, and use the label map "
            "that it writes."
            if compact
            else "",
        )
    yield from _image_classes(split)


def _renumber(view: TrainerView) -> str:
    if takes_tfds_ids(view) and view.trainer.first_class_id:
        return (
            "TFDS counts classes from 0, and Model Garden's decoder passes them on. Add 1 to "
            "groundtruth_classes in tfds_detection_decoders.py, and keep num_classes above the "
            "highest id that results."
        )
    return f"Number the classes from {view.trainer.first_class_id}."


def _not_coco_ids(view: TrainerView) -> Verdicts:
    split, setting = view.split, view.reader.coco91_to_80
    if rows := [row for row in split.classes if range_fault(view, row) == "class.unmapped"]:
        highest = max(row.id or 0 for other in split.context.splits for row in other.classes)
        ids = sorted({row.id or 0 for row in rows})
        yield Violation(
            message=f"A class id that is not one of COCO's 80 in {COUNT}, while coco91_to_80 is on "
            f"({printable(setting.where)}): {listed(map(str, ids))}.",
            fix="Unless the classes are COCO's, set coco91_to_80: false under "
            "decoder.simple_decoder in train_data and validation_data. Ids then count from 0, so "
            f"num_classes must be at least {max(highest, 0) + 1}.",
            count=boxes_in(rows),
            unit="box",
            reactions=split.reactions("class.unmapped"),
            examples=examples_of(rows),
            records=records_of(rows),
        )


def _may_compact(context: Context) -> bool:
    """Whether the ids are right but for where they start, or for their gaps."""
    rows = [row for split in context.splits for row in split.classes]
    ids = {row.id for row in rows if row.id is not None}
    named = [row for row in rows if row.text and row.id is not None]
    consistent = not _grouped(named, lambda row: row.id, lambda row: row.text) and not _grouped(
        named, lambda row: row.text, lambda row: row.id
    )
    views = [view for split in context.splits for view in split.views]
    if any(view.trainer.first_class_id != 1 for view in views):
        return False
    # With one class more than there should be, 0 is what the converter gave to unknown names.
    fitting = all(
        len(ids) + view.trainer.background_in_num_classes <= view.num_classes.value
        # Then it is the background that num_classes forgets.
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
        f" Model Garden counts the background too, so it needs {n}."
        for other, n in needed.items()
        if other.trainer.background_in_num_classes
    ]
    if maps_coco_ids(view):
        garden.append(" With coco91_to_80, a class is its place among COCO's 80.")
    elif view.trainer.first_class_id == 0:
        garden.append(" YOLO counts classes from 0.")
    return (
        f"A class id too high for num_classes {setting.value} "
        f"({printable(setting.where)}) in {COUNT}.",
        f"Set num_classes to {needed[view]}.{''.join(garden)}",
    )


def _image_classes(split: ScannedSplit) -> Verdicts:
    def invalid(view: TrainerView) -> list[ClassTally]:
        return [row for row in split.summary.image_classes() if range_fault(view, row)]

    reactions = split.reactions("image-class.invalid", invalid) if split.is_native else {}
    for view in (view for view in split.views if view.trainer.name in reactions):
        yield Violation(
            message=f"An image/class/label below 1 or above num_classes in {COUNT}.",
            fix="Number image-level classes like the boxes' classes, or leave the key out.",
            count=sum(row.tally.records for row in invalid(view)),
            reactions=reactions,
            examples=examples_of(invalid(view)),
            records=records_of(invalid(view)),
        )


def _grouped(
    rows: list[ClassTally], by: Callable[[ClassTally], object], of: Callable[[ClassTally], object]
) -> list[list[ClassTally]]:
    """The groups of rows that agree in `by` and differ in `of`."""
    groups = defaultdict(list)
    for row in rows:
        groups[by(row)].append(row)
    return [group for group in groups.values() if len(set(map(of, group))) > 1]


@rule(
    "class-id-conflict",
    group=Group.CLASS_IDS,
    finds="One class text with several ids, one id with several texts, or stored ids that differ "
    "from the label map's.",
    why="The Object Detection API goes by the text and the others by the id, so the same records "
    "train different classes. Converters that number classes as they meet them cause this.",
    fix="`fastscan fix --relabel --label-map FILE` takes every id from the map.",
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
    fix = "Take every id from one label map."
    split_up = _grouped(rows, lambda row: row.text, lambda row: row.id)
    if split_up:
        clauses = (
            f"{quoted(group[0].text or '')} has ids "
            f"{listed(dict.fromkeys(str(row.id) for row in group))}"
            for group in split_up[:NAMED]
        )
        hit = [row for group in split_up for row in group]
        reactions = first.reactions("class.split", lambda view: not view.reads_text)
        message = f"One class text with several ids in {COUNT}: {'; '.join(clauses)}."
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
                f"{quoted(row.text or '')} is {row.id}, and {table[row.text or '']} in the map"
                for row in hit
            )
            message = (
                f"A stored id that differs from the label map's in {COUNT}: "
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
            f"id {group[0].id} is {listed(dict.fromkeys(quoted(row.text or '') for row in group))}"
            for group in merged[:NAMED]
        )
        hit = [row for group in merged for row in group]
        message = f"One class id with several texts in {COUNT}: {'; '.join(clauses)}."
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
