"""The rule that compares the model's detection limits with the number of objects."""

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
# Proposals overlap each other and miss objects, so one proposal for each object is too few.
_PROPOSALS_FOR_AN_OBJECT = 2
_LONGEST_NAME = 64


@rule(
    "detection-cap",
    group=Group.CAPS,
    finds="Evaluation images have more objects than the model is allowed to detect. The limit can "
    "apply to all detections, to one class, or to region proposals. You also get a note if an "
    "image exceeds the COCO metrics' own limit of 100 detections for each class.",
    why="Training is not affected, but the model never reports the objects above the limit. "
    "Recall and AP therefore stay low, even if the model is good. These limits are separate from "
    "the limit on input boxes.",
    fix="Raise every limit to the value that the finding gives, or cut the images into tiles.",
    symptoms=["only N detections", "more than N detections", "more than N objects"],
    needs=[needs.CONFIG],
    droppable=False,
)
def detection_cap(context: Context) -> Verdicts:
    for split in context.splits:
        if split.may_be_evaluated:
            # All trainers that use one config have the same limits, so check only the first.
            yield from _check_caps(split.views[0])


def _check_caps(view: TrainerView) -> Verdicts:
    split = view.split
    exceeded = [cap for cap in view.config.caps if _surplus(split, cap)]
    known = [cap for cap in exceeded if not _is_assumed(view, cap)]
    if len(known) < len(exceeded):
        lack = (
            "the config does not set these limits"
            if view.configured
            else "add --config FILE to check your own limits"
        )
        yield Unchecked(
            f"some images have more objects than the usual detection limits allow; {lack}",
            bool(known),
        )
    if any(_is_too_low_to_check(split, cap) for cap in view.config.caps):
        few = _core.FEW_OF_A_CLASS
        yield Unchecked(
            f"fastscan counts the boxes of one class only in images that have more than {few} of "
            "them",
            True,
        )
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
            f"{COUNT} in the {split.label} split can never be counted as detected. "
            + _metric_limit(split, of_metric),
            f"This affects only the score, not the model. {_metric_fix(view)}",
        )


def _is_assumed(view: TrainerView, cap: Cap) -> bool:
    context = view.split.context
    unread = context.config is not None and not view.configured
    return cap.assumed or unread or context.knowledge == "nothing"


def _is_too_low_to_check(split: ScannedSplit, cap: Cap) -> bool:
    most = max(split.summary.boxes_per_image, default=0)
    return cap.kind in _OF_A_CLASS and cap.setting.value < min(_core.FEW_OF_A_CLASS, most)


def _sizes(split: ScannedSplit, cap: Cap) -> dict[int, int]:
    """Return a histogram of the box counts that the limit applies to."""
    summary = split.summary
    return summary.boxes_of_a_class if cap.kind in _OF_A_CLASS else summary.boxes_per_image


def _surplus(split: ScannedSplit, cap: Cap) -> int:
    return sum(max(size - cap.setting.value, 0) * n for size, n in _sizes(split, cap).items())


def _recall(split: ScannedSplit, cap: Cap) -> str:
    """Return the highest possible recall, rounded down so that 99.99% is not shown as 100%."""
    return f"{1000 * (split.boxes - _surplus(split, cap)) // split.boxes / 10:g}%"


def _field(cap: Cap) -> str:
    return cap.setting.name.rpartition(".")[2]


def _metric_limit(split: ScannedSplit, cap: Cap) -> str:
    return (
        f"The COCO metrics score only {cap.setting.value:,} detections for each class in an "
        f"image, so their recall cannot exceed {_recall(split, cap)}."
    )


def _metric_fix(view: TrainerView) -> str:
    return view.trainer.metric_cap_fix.format(most=max(view.split.summary.boxes_of_a_class))


def _capped(view: TrainerView, caps: list[Cap], of_metric: Cap | None) -> Violation:
    split = view.split
    tightest = max(caps, key=lambda cap: _surplus(split, cap))
    sentences = (
        f"{_field(cap)} is {cap.setting.value:,} ({printable(cap.setting.where)}), but an image "
        f"has up to {counted(max(_sizes(split, cap)), 'box')}"
        + (" of one class." if cap.kind == "class" else ".")
        + (f" This setting alone limits recall to {_recall(split, cap)}." if len(caps) > 1 else "")
        for cap in caps
    )
    # Also raise the limits that only another split exceeds, because the model will see such images.
    changes = [(cap.setting, n) for cap, n in _raised(view) if not _is_assumed(view, cap)]
    where, lines = view.trainer.spell_settings(view.config, changes)
    message = (
        f"At least {COUNT} in the {split.label} split cannot be reported by the model, so recall "
        f"cannot exceed {_recall(split, tightest)}. {' '.join(sentences)}"
    )
    metric = f"{_metric_limit(split, of_metric)} {_metric_fix(view)} " if of_metric else ""
    start = f"{metric}The model has a second, separate limit. {where}" if metric else where
    fix = "\n".join([f"{start}:", *(f"  {line}" for line in lines)])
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
    """Return each model limit that a split exceeds, with a value that is enough for all splits."""
    raised = []
    for cap in view.config.caps:
        most = max(max(_sizes(split, cap), default=0) for split in view.split.context.splits)
        if cap.kind != "scored" and most > cap.setting.value:
            raised.append(
                (cap, most * (_PROPOSALS_FOR_AN_OBJECT if cap.kind == "proposals" else 1))
            )
    return raised


def caps_to_raise(view: TrainerView) -> str:
    """Return a sentence for another rule's fix, or "" if the limits allow every box."""
    clauses = [
        f"{_name(cap)} to {'at least ' if cap.assumed else ''}{value}"
        for cap, value in _raised(view)
    ]
    return f"To let the model report every object, raise {listed(clauses)}." if clauses else ""


def _name(cap: Cap) -> str:
    """Return a short name for the setting, with its line number if that is known."""
    setting = cap.setting
    if setting.line:
        return f"{_field(cap)} ({printable(setting.where)})"
    fits = len(setting.name) <= _LONGEST_NAME
    return setting.name if fits else ".".join(setting.name.split(".")[-2:])
