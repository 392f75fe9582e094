"""Rules about how many classes there are, and how many boxes each has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fastscan import _core
from fastscan._check import needs
from fastscan._check.analysis.spelling import folded
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import each_split, huge_loss, nan_loss, rule, zero_score
from fastscan._check.violation import COUNT, Unchecked, Verdicts, Violation, example
from fastscan._results.check import Example
from fastscan._scan.tally import ClassTally, Tally
from fastscan._words import counted, listed, printable, quoted

# For each role: the minimum number of boxes per class, and the verb for the message.
_ENOUGH = {"train": (10, "learn"), "eval": (5, "evaluate")}
# In a small sample every class has few boxes. A class counts as rare only next to a common one,
# or in a large split.
_COMMON, _CONTRAST, _LARGE = 50, 10, 1000


class _Class(NamedTuple):
    label: str
    tally: Tally


def _rarest_first(rows: Iterable[tuple[object, ClassTally]]) -> list[_Class]:
    """Group the rows by the class identity paired with each, and sort by number of boxes."""
    groups = defaultdict(list)
    for identity, row in rows:
        groups[identity].append(row)
    classes = (
        _Class(
            quoted(group[0].text) if group[0].text else f"id {group[0].id}",
            Tally.total(row.tally for row in group),
        )
        for group in groups.values()
    )
    return sorted(classes, key=lambda box_class: (box_class.tally.count, box_class.label))


def _examples(classes: list[_Class]) -> list[Example]:
    return [
        example(at, box_class.label)
        for box_class in classes
        for at in box_class.tally.occurrences[:1]
    ]


@rule(
    "too-many-classes",
    group=Group.CLASS_COUNTS,
    finds="The records contain more class names than `num_classes` allows. This rule applies when "
    "no label map is available.",
    why="With any label map, some classes will be dropped, merged or given an invalid target. If "
    "you provide the label map, `class-id-out-of-range` reports which classes are affected.",
    fix="Raise `num_classes`, or pass the label map to see which classes are left out.",
    symptoms=[*nan_loss(2), *huge_loss(2), *zero_score(2)],
    needs=[needs.NUM_CLASSES],
    droppable=False,
)
def too_many_classes(context: Context) -> Verdicts:
    splits = [split for split in context.splits if split.is_native and split.ids_by_text is None]
    rows = [row for split in splits for row in split.classes if row.text]
    # For a trainer that uses the stored ids, another rule checks each id.
    readers = [view for split in splits for view in split.views if view.reads_text]
    classes = _rarest_first((folded(row.text or ""), row) for row in rows)
    if len(classes) < 2 or not readers:
        return
    view = readers[0]
    if not (setting := view.num_classes):
        yield Unchecked(
            "the highest valid id is not known; add --num-classes N", could_matter=False
        )
        return
    needed = len(classes) + view.trainer.background_in_num_classes
    if needed <= setting.value:
        return
    surplus = classes[: needed - setting.value]
    ids = {row.id for row in rows}
    # Names that share an id are probably merged on purpose in the label map too.
    merged = None not in ids and len(ids) <= len(classes) - len(surplus)
    yield Violation(
        message=f"The records contain {counted(len(classes), 'class name')}, but num_classes is "
        f"{setting.value} ({printable(setting.where)}). The names are "
        f"{listed(box_class.label for box_class in reversed(classes))}. At least {COUNT} cannot "
        "get a valid class.",
        fix=f"Set num_classes to {needed}. If you merge or leave out classes on purpose, add "
        "--label-map FILE.",
        count=sum(box_class.tally.count for box_class in surplus),
        unit="box",
        reactions=view.split.reactions("classes.surplus", lambda other_view: other_view.reads_text),
        examples=_examples(surplus),
        at_most="warning" if merged else "error",
    )


@rule(
    "rare-class",
    group=Group.CLASS_COUNTS,
    finds="A class has fewer than 10 boxes in training, or fewer than 5 in evaluation. In a split "
    "with fewer than 1,000 boxes, the class is reported only if another class is ten times "
    "larger and has 50 or more boxes.",
    why="The model can hardly learn such a class, and each box changes its AP a lot. The class "
    "still counts as much as any other in the mean AP. A rare class is often just a typo in a "
    "class name.",
    fix="Label more examples of the class, merge it into a related class, or remove it.",
    droppable=False,
)
@each_split
def rare_class(split: ScannedSplit) -> Verdicts:
    if not split.summary.has_every_class:
        yield Unchecked(
            f"there are more than {_core.MOST_CLASSES:,} classes, which is too many to count"
        )
        return
    classes = _rarest_first(_identified(split))
    enough, purpose = _ENOUGH[split.role]
    most = classes[-1].tally.count if classes else 0
    rare = [
        box_class
        for box_class in classes
        if box_class.tally.count < enough
        and (split.boxes >= _LARGE or most >= max(_COMMON, _CONTRAST * box_class.tally.count))
    ]
    if rare:
        yield Violation(
            message=f"The {split.label} split has {counted(len(rare), 'class')} with too few boxes "
            f"to {purpose}: "
            f"{listed(f'{box_class.label} ({box_class.tally.count})' for box_class in rare)}. "
            f"The most common class has {counted(most, 'box')}.",
            fix="For each rare class, label more examples, merge it into a related class, or "
            "remove it.",
            count=sum(box_class.tally.count for box_class in rare),
            unit="box",
            examples=_examples(rare),
            otherwise="note",
        )


def _identified(split: ScannedSplit) -> Iterable[tuple[object, ClassTally]]:
    """Yield each row with its class identity.

    Names that are missing from the label map are skipped, because another rule reports them.
    """
    table = split.ids_by_text
    # If only some records have class names, identify the classes by id.
    by_text = all(row.text for row in split.classes)
    for row in split.classes:
        identity: object = row.id
        if row.text and table:
            identity = table.get(row.text)
        elif row.text and (by_text or row.id is None):
            identity = folded(row.text)
        if identity is not None:
            yield identity, row
