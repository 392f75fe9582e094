"""Caps on the number of detections, against the number of objects."""

from __future__ import annotations

from fastscan import _core
from fastscan._check import needs
from fastscan._check.config.model import Cap
from fastscan._check.context import Context, ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import rule
from fastscan._check.violation import COUNT, Unchecked, Verdicts, Violation, example
from fastscan._words import counted, listed, printable

_OF_A_CLASS = ("class", "scored")
# Proposals overlap and miss, so as many as there are objects would be too few.
_PROPOSALS_FOR_AN_OBJECT = 2
_LONGEST_NAME = 64


@rule(
    "detection-cap",
    group=Group.CAPS,
    finds="Evaluation images with more objects than the model may report: in all, of one class, or "
    "as proposals. A note says where the COCO metrics' own cap of 100 for each class is passed.",
    why="Training is unharmed, but the objects beyond a cap are never reported, so recall and AP "
    "stay low however good the model is. These caps are separate from the limit on input boxes.",
    fix="Raise every cap to the value that the finding gives, or tile the images.",
    symptoms=["only N detections", "more than N detections", "more than N objects"],
    needs=[needs.CONFIG],
    droppable=False,
)
def detection_cap(context: Context) -> Verdicts:
    for split in context.splits:
        if split.may_be_evaluated:
            # The other trainers of a config share the first one's caps.
            yield from _judge(split.views[0])


def _judge(view: TrainerView) -> Verdicts:
    split = view.split
    passed = [cap for cap in view.config.caps if _surplus(split, cap)]
    known = [cap for cap in passed if not _is_assumed(view, cap)]
    if len(known) < len(passed):
        lack = "the config does not give them" if view.configured else "add --config FILE"
        yield Unchecked(f"the data passes the usual caps on detections; {lack}", bool(known))
    if any(_is_too_low_to_judge(split, cap) for cap in view.config.caps):
        few = _core.FEW_OF_A_CLASS
        yield Unchecked(f"up to {few} boxes of one class in an image are not counted", True)
    of_model = [cap for cap in known if cap.kind != "scored"]
    of_metric = next((cap for cap in known if cap.kind == "scored"), None)
    if of_metric and of_metric.setting.is_default and not view.trainer.scores_as_coco:
        of_metric = None
    if of_model:
        yield _capped(view, of_model, of_metric)
    elif of_metric:
        yield _problem(
            split,
            of_metric,
            f"{COUNT} of the {split.label} split cannot count as found. "
            + _metric_limit(split, of_metric),
            f"The model is unharmed. {_metric_fix(view)}",
        )


def _is_assumed(view: TrainerView, cap: Cap) -> bool:
    context = view.split.context
    unread = context.config is not None and not view.configured
    return cap.assumed or unread or context.knowledge == "nothing"


def _is_too_low_to_judge(split: ScannedSplit, cap: Cap) -> bool:
    most = max(split.summary.boxes_per_image, default=0)
    return cap.kind in _OF_A_CLASS and cap.setting.value < min(_core.FEW_OF_A_CLASS, most)


def _sizes(split: ScannedSplit, cap: Cap) -> dict[int, int]:
    """How often each number of the boxes that the cap counts together occurs."""
    summary = split.summary
    return summary.boxes_of_a_class if cap.kind in _OF_A_CLASS else summary.boxes_per_image


def _surplus(split: ScannedSplit, cap: Cap) -> int:
    return sum(max(size - cap.setting.value, 0) * n for size, n in _sizes(split, cap).items())


def _recall(split: ScannedSplit, cap: Cap) -> str:
    """It rounds down, so that 100% is never said of less."""
    return f"{1000 * (split.boxes - _surplus(split, cap)) // split.boxes / 10:g}%"


def _field(cap: Cap) -> str:
    return cap.setting.name.rpartition(".")[2]


def _metric_limit(split: ScannedSplit, cap: Cap) -> str:
    return (
        f"The COCO metrics score only {cap.setting.value:,} detections of a class in an image, "
        f"which holds their recall to {_recall(split, cap)}."
    )


def _metric_fix(view: TrainerView) -> str:
    return view.trainer.metric_cap_fix.format(most=max(view.split.summary.boxes_of_a_class))


def _capped(view: TrainerView, caps: list[Cap], of_metric: Cap | None) -> Violation:
    split = view.split
    tightest = max(caps, key=lambda cap: _surplus(split, cap))
    clauses = (
        f"{_field(cap)} is {cap.setting.value:,} ({printable(cap.setting.where)}) for up to "
        f"{counted(max(_sizes(split, cap)), 'box')}{' of one class' if cap.kind == 'class' else ''}"
        + (f", which alone leaves {_recall(split, cap)}" if len(caps) > 1 else "")
        for cap in caps
    )
    # Those that only another split passes are raised too, since the model will meet such images.
    changes = [(cap.setting, n) for cap, n in _raised(view) if not _is_assumed(view, cap)]
    where, lines = view.trainer.spell_settings(view.config, changes)
    message = (
        f"At least {COUNT} of the {split.label} split cannot be reported, so recall stays within "
        f"{_recall(split, tightest)}: {'; '.join(clauses)}."
    )
    metric = f"{_metric_limit(split, of_metric)} {_metric_fix(view)} " if of_metric else ""
    start = f"{metric}For the model's own caps, {where[0].lower()}{where[1:]}" if metric else where
    fix = "\n".join([f"{start} these values:", *(f"  {line}" for line in lines)])
    slight = 100 * _surplus(split, tightest) < split.boxes
    return _problem(split, tightest, message, fix)._replace(
        reactions=split.reactions("detections.capped"), at_most="note" if slight else "warning"
    )


def _problem(split: ScannedSplit, cap: Cap, message: str, fix: str) -> Violation:
    of_a_class = cap.kind in _OF_A_CLASS
    ranked = split.summary.most_of_a_class if of_a_class else split.summary.most_crowded
    return Violation(
        message=message,
        fix=fix,
        count=_surplus(split, cap),
        unit="box",
        examples=[
            example(at, counted(boxes, "box") + (" of one class" if of_a_class else ""))
            for boxes, at in ranked
            if boxes > cap.setting.value
        ],
        otherwise="note",
    )


def _raised(view: TrainerView) -> list[tuple[Cap, int]]:
    """The model's caps that any split passes, each with a value that none does."""
    raised = []
    for cap in view.config.caps:
        most = max(max(_sizes(split, cap), default=0) for split in view.split.context.splits)
        if cap.kind != "scored" and most > cap.setting.value:
            raised.append(
                (cap, most * (_PROPOSALS_FOR_AN_OBJECT if cap.kind == "proposals" else 1))
            )
    return raised


def caps_to_raise(view: TrainerView) -> str:
    """A sentence for another rule's cure, or nothing if the caps leave room for every box."""
    clauses = [
        f"{_name(cap)} to {'at least ' if cap.assumed else ''}{value}"
        for cap, value in _raised(view)
    ]
    return f"So that every object can be reported, raise {listed(clauses)}." if clauses else ""


def _name(cap: Cap) -> str:
    """A line number says more than the blocks around it, and a name must fit on a line."""
    setting = cap.setting
    if setting.line:
        return f"{_field(cap)} ({printable(setting.where)})"
    fits = len(setting.name) <= _LONGEST_NAME
    return setting.name if fits else ".".join(setting.name.split(".")[-2:])
