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

# The fewest boxes that a class needs, and what for.
_ENOUGH = {"train": (10, "learn"), "eval": (5, "score")}
# In a small sample every class has few boxes. A rare one stands out only beside a common one,
# or in a large split.
_COMMON, _CONTRAST, _LARGE = 50, 10, 1000


class _Class(NamedTuple):
    label: str
    tally: Tally


def _rarest_first(rows: Iterable[tuple[object, ClassTally]]) -> list[_Class]:
    """Each row comes with what identifies its class."""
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
    finds="More class texts than `num_classes` has room for, when no label map is at hand.",
    why="Whatever the label map says, some classes are dropped, merged or given a target that is "
    "no class. With a label map, `class-id-out-of-range` names them.",
    fix="Raise `num_classes`, or give the label map to see which classes are left out.",
    symptoms=[*nan_loss(2), *huge_loss(2), *zero_score(2)],
    needs=[needs.NUM_CLASSES],
    droppable=False,
)
def too_many_classes(context: Context) -> Verdicts:
    splits = [split for split in context.splits if split.is_native and split.ids_by_text is None]
    rows = [row for split in splits for row in split.classes if row.text]
    # A trainer that goes by the stored ids has them checked one by one.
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
    # Texts that share ids are probably merged by the label map too, and on purpose.
    merged = None not in ids and len(ids) <= len(classes) - len(surplus)
    yield Violation(
        message=f"{counted(len(classes), 'class text')}, and num_classes is {setting.value} "
        f"({printable(setting.where)}): "
        f"{listed(box_class.label for box_class in reversed(classes))}. That "
        f"leaves no class for at least {COUNT}.",
        fix=f"Set num_classes to {needed}. If classes are merged or left out on purpose, add "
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
    finds="A class with under 10 boxes in training, or under 5 in evaluation. In a split of under "
    "1,000 boxes, another class must have at least 50, and ten times as many.",
    why="It is hardly learned, and its AP jumps with every box, yet it weighs as much in the mean "
    "AP as any other class. Often it is a slip of the keyboard.",
    fix="Label more of it, merge it into a related class, or leave it out.",
    droppable=False,
)
@each_split
def rare_class(split: ScannedSplit) -> Verdicts:
    if not split.summary.has_every_class:
        yield Unchecked(f"there are over {_core.MOST_CLASSES:,} classes, too many to count")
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
            message=f"{counted(len(rare), 'class')} with too few boxes to {purpose} in the "
            f"{split.label} split: "
            f"{listed(f'{box_class.label} ({box_class.tally.count})' for box_class in rare)}. "
            f"The commonest has {most:,}.",
            fix="Label more of each, merge it into a related class, or leave it out.",
            count=sum(box_class.tally.count for box_class in rare),
            unit="box",
            examples=_examples(rare),
            otherwise="note",
        )


def _identified(split: ScannedSplit) -> Iterable[tuple[object, ClassTally]]:
    """Leaves out a text that the label map lacks, which has a finding of its own."""
    table = split.ids_by_text
    # Where only some records have texts, the ids are what they have in common.
    by_text = all(row.text for row in split.classes)
    for row in split.classes:
        identity: object = row.id
        if row.text and table:
            identity = table.get(row.text)
        elif row.text and (by_text or row.id is None):
            identity = folded(row.text)
        if identity is not None:
            yield identity, row
