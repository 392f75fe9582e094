"""Rules about classes that are missing from the label map or from a split."""

from __future__ import annotations

from collections import defaultdict

from fastscan import _core
from fastscan._check import needs
from fastscan._check.analysis.class_numbering import is_misread, may_have_ids
from fastscan._check.analysis.spelling import is_near_spelling
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, huge_loss, nan_loss, no_score, rule, zero_score
from fastscan._check.rules.classes.rows import (
    NAMED,
    NO_GROUND_TRUTH,
    boxes_in,
    examples_of,
    range_fault,
    records_of,
)
from fastscan._check.violation import COUNT, HAVE, Unchecked, Verdicts, Violation
from fastscan._formats.labels.model import LabelItem, LabelMap, ListedName
from fastscan._nearest import NearNames
from fastscan._scan.tally import ClassTally
from fastscan._words import counted, listed, printable, quoted


def _spellings(item: LabelItem | ListedName) -> list[str]:
    shown = item.display_name if isinstance(item, LabelItem) else None
    return [name for name in (shown, item.name) if name]


class _Suggester:
    def __init__(self, label_map: LabelMap) -> None:
        self._map = label_map
        self._listed = {item.name.casefold(): item for item in label_map.names}
        self._items = {
            name.strip().casefold(): item for item in label_map.items for name in _spellings(item)
        }
        self._near = NearNames(self._listed or self._items)

    def nearest(
        self, text: str, class_id: int | None
    ) -> tuple[LabelItem | ListedName | None, bool]:
        """Return the most similar item, and whether its spelling or id confirms the match."""
        folded, items = text.strip().casefold()[:100], self._items
        close = self._near.nearest(folded)
        if self._listed:
            # Without ids, only the spelling can confirm the match.
            return (None, False) if close is None else (self._listed[close], close == folded)
        if close is not None:
            # 'car' is much like 'cat', so only a difference of case or spaces outweighs another id.
            return items[close], close == folded or class_id in (None, items[close].id)
        if same_id := [item for item in self._map.items if item.id == class_id]:
            return same_id[0], True
        far = self._near.nearest(folded, 0)
        return (None if far is None else items[far]), len(self._map.items) == 1


@rule(
    "class-not-in-label-map",
    group=Group.CLASSES,
    finds="A class name or class id in the records is not in the label map. Names must match byte "
    "for byte.",
    why="When it has a label map, the Object Detection API ignores the stored ids and gives an "
    "unknown class name the id -1. The legacy trainer then diverges to a NaN loss, and "
    "`model_main` silently drops those boxes.",
    fix="Use the same spelling in the records and the label map: edit the label map, or run "
    "`fastscan fix --rename`. Do not map unknown names to 0. That removes the error message, but "
    "it also removes the objects from training.",
    symptoms=[
        *nan_loss(0),
        "Received a label value of -1",
        "None has type NoneType, but expected one of: int",
        "label_map_dict ... KeyError",
        "KeyError ... label_map_dict",
        Symptom(NO_GROUND_TRUTH, rank=2),
        *no_score(1),
        *zero_score(0),
        *huge_loss(0),
    ],
    needs=[needs.LABEL_MAP],
)
def class_not_in_label_map(context: Context) -> Verdicts:
    if any(split.classes and not _has_classes(split.label_map) for split in context.splits):
        yield Unchecked(
            "there is no usable label map"
            if context.label_maps or may_have_ids(context)
            else "no label map was given; add --label-map FILE"
        )
    if not all(split.summary.has_every_class for split in context.splits):
        most = _core.MOST_CLASSES
        yield Unchecked(
            f"there are more than {most:,} classes, and only that many were checked", True
        )
    for label_map in context.label_maps:
        splits = [split for split in context.splits if split.label_map is label_map]
        if not splits or not _has_classes(label_map):
            continue
        yield from _unknown_texts(splits, label_map)
        if label_map.names:
            yield from _ids_without_names(splits, label_map)
        for split in splits if label_map.items else ():
            yield from _unknown_ids(split, label_map)


def _has_classes(label_map: LabelMap | None) -> bool:
    return bool(label_map and (label_map.items or label_map.names))


def _ids_without_names(splits: list[ScannedSplit], label_map: LabelMap) -> Verdicts:
    """Report that boxes without class names cannot be compared with a list that has no ids."""
    rows = [row for split in splits for row in split.classes]
    if bare := [row for row in rows if row.text is None]:
        ids, names = len({row.id for row in bare}), len(label_map.names)
        surplus = (
            f"; the boxes use {ids:,} ids, and the file has {counted(names, 'name')}"
            if ids > names
            else ""
        )
        yield Unchecked(
            f"{printable(label_map.path)} contains no ids, so {counted(boxes_in(bare), 'box')} "
            f"without a class name could not be compared with it{surplus}",
            partial=len(bare) < len(rows),
        )


def _unknown_texts(splits: list[ScannedSplit], label_map: LabelMap) -> Verdicts:
    table = {*label_map.ids_by_text(), *(entry.name for entry in label_map.names)}
    by_text = defaultdict(list)
    for row in (row for split in splits for row in split.classes):
        if row.text is not None and row.text not in table:
            by_text[row.text].append(row)
    if not by_text:
        return
    texts = sorted(by_text, key=lambda text: -boxes_in(by_text[text]))
    suggester = _Suggester(label_map)
    nearest = {text: suggester.nearest(text, by_text[text][0].id) for text in texts[:NAMED]}
    clauses, edits = [], []
    for text, (item, _) in nearest.items():
        line = f" on line {item.line}" if item and item.line else ""
        near = f"; the nearest name is {quoted(item.name)}{line}" if item else ""
        clauses.append(f"{quoted(text)} ({counted(boxes_in(by_text[text]), 'box')}{near})")
        edits += [f"{quoted(item.name)}{line} to {quoted(text)}"] if item else []
    used = {row.text for split in splits for row in split.classes}
    # If other boxes have that name under another id, renaming would merge two classes.
    stored = {(row.text, row.id) for split in splits for row in split.classes}
    meant = {
        text: item.name
        for text, (item, plain) in nearest.items()
        if item and plain and (item.name not in used or (item.name, by_text[text][0].id) in stored)
    }
    misspelt = all(
        item and any(is_near_spelling(text, spelling) for spelling in _spellings(item))
        for text, (item, _) in nearest.items()
    )
    # Editing the map would break the boxes that already use the map's spelling.
    editable = edits and not used & set(meant.values()) and len(set(meant.values())) == len(texts)
    path = printable(label_map.path)
    if is_misread(label_map):
        fix, meant = f"Correct {path} first, because the trainer does not read it as intended.", {}
    elif editable:
        fix = f"In {path}, change {listed(edits)}." + (
            " If other records use the label map's spelling, rename the class in these records "
            "instead."
            if misspelt
            else ""
        )
    else:
        fix = (
            f"If the class is new, add it to {path}. If its name is misspelt, rename it in the "
            "records."
        )
    pairs = [f"{text}={name}" for text, name in meant.items()]
    # A value that starts with a dash would be parsed as a flag.
    renames = [
        word
        for pair in pairs
        for word in ([f"--rename={pair}"] if pair[0] == "-" else ["--rename", pair])
    ]
    typable = not set("=\0") & set("".join(texts))
    yield Violation(
        message=f"{COUNT} {HAVE} a class name that is not in {path}: "
        f"{listed(clauses, total=len(texts))}.",
        fix=fix,
        count=sum(map(boxes_in, by_text.values())),
        unit="box",
        reactions=splits[0].reactions("class.unknown-text", lambda view: view.reads_text),
        examples=examples_of(row for text in texts for row in by_text[text]),
        records=records_of(row for text in texts for row in by_text[text]),
        otherwise="warning",
        conditional=True,
        repair=tuple(renames) if len(meant) == len(texts) and misspelt and typable else None,
    )


def _unknown_ids(split: ScannedSplit, label_map: LabelMap) -> Verdicts:
    path, ids = printable(label_map.path), {item.id for item in label_map.items}
    unnamed = "" in (split.ids_by_text or ()) and not any(
        item.name == "" for item in label_map.items
    )
    if rows := [row for row in split.classes if row.text == "" and unnamed]:
        yield Violation(
            message=f"{COUNT} {HAVE} an empty class name, and {path} has no item with an empty "
            "name.",
            fix="Give these boxes a class, or remove them.",
            count=boxes_in(rows),
            unit="box",
            reactions=split.reactions("class.empty-text", lambda view: view.reads_text),
            examples=examples_of(rows),
            records=records_of(rows),
            otherwise="warning",
        )
    # An id that is out of range has its own finding.
    rows = [
        row
        for row in split.classes
        if row.text is None and row.id is not None and row.id not in ids
    ]
    if rows := [row for row in rows if not any(range_fault(view, row) for view in split.views)]:
        yield Violation(
            message=f"{COUNT} {HAVE} a class id that is not in {path}: "
            f"{listed(str(row.id) for row in rows)}.",
            fix=f"Add an item for each missing id to {path}.",
            count=boxes_in(rows),
            unit="box",
            reactions=split.reactions("class.id-not-in-map"),
            examples=examples_of(rows),
            records=records_of(rows),
            otherwise="warning",
        )


@rule(
    "class-missing-from-split",
    group=Group.CLASSES,
    finds="A class occurs in the training split but not in the evaluation split, or the other way "
    "round.",
    why="A class that occurs only in training is never evaluated, so the mean AP does not show "
    "its errors. A class that occurs only in evaluation is never learned, so it lowers the mean "
    "AP.",
    fix="Split the data again so that every class occurs in both splits.",
    symptoms=[NO_GROUND_TRUTH, *no_score(2)],
    needs=[needs.EVAL],
    for_detection=True,
)
def class_missing_from_split(context: Context) -> Verdicts:
    sides = {
        role: [row for split in context.of_role(role) for row in split.classes]
        for role in ("train", "eval")
    }
    if not context.of_role("eval"):
        yield Unchecked("no evaluation split was given; add --eval PATH")
    if not all(sides.values()):
        return
    by_text = all(row.text is not None for rows in sides.values() for row in rows)
    table = context.splits[0].ids_by_text or {}

    # A text that differs from the map's only in case has a finding of its own.
    folded = {text.strip().casefold(): class_id for text, class_id in table.items()}

    def identity(row: ClassTally) -> object:
        text = row.text or ""
        return table.get(text, folded.get(text.strip().casefold(), text)) if by_text else row.id

    for role, other in (("eval", "train"), ("train", "eval")):
        present = {None, *map(identity, sides[other])}
        if rows := [row for row in sides[role] if identity(row) not in present]:
            names = dict.fromkeys(quoted(row.text) if row.text else f"id {row.id}" for row in rows)
            yield Violation(
                message=f"The {role} split has {counted(len(names), 'class')} ({COUNT}) that the "
                f"{other} split does not have: {listed(names)}.",
                fix="Split the data again so that every class occurs in both splits.",
                count=boxes_in(rows),
                unit="box",
                examples=examples_of(rows),
                records=records_of(rows),
                otherwise="warning",
            )
