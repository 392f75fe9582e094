"""Rules about the number of boxes."""

from __future__ import annotations

from collections import defaultdict

from fastscan._check import needs
from fastscan._check.context import Context, ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, nan_loss, no_score, rule, zero_score
from fastscan._check.rules.config.caps import caps_to_raise
from fastscan._check.violation import (
    COUNT,
    HAVE,
    Verdicts,
    Violation,
    example,
    violations_from,
)
from fastscan._words import counted, listed, printable, quoted


@rule(
    "too-many-boxes",
    group=Group.BOX_COUNTS,
    finds="An image has more boxes than the trainer's limit, which is 100 by default.",
    why="EfficientDet crashes at the first such image. It requires fewer boxes than the limit, so "
    "100 boxes fail a limit of 100. Its error shows the box count of that one image, not the "
    "maximum in the dataset. The Object Detection API and Model Garden silently drop the extra "
    "boxes.",
    fix="Raise the box limit to the value shown in the finding, and also raise the detection "
    "limits that the finding lists. Alternatively, cut the images into tiles.",
    symptoms=[
        Symptom("assertion failed: [N]", number="boxes"),
        Symptom("please increase config.max_instances_per_image ... = ] [N]", number="boxes"),
        "please increase config.max_instances_per_image",
        Symptom("parser/Assert/Assert", rank=1),
        "Paddings must be non-negative",
    ],
    needs=[needs.TRAINER],
)
def too_many_boxes(context: Context) -> Verdicts:
    hit: dict[int, list[TrainerView]] = defaultdict(list)
    for split in context.splits:
        for view in split.views:
            limit = view.reader.max_boxes.value
            crowded = max(split.summary.boxes_per_image, default=0) > _allowed(view)
            if crowded and view.trainer.reactions["boxes.too-many"]:
                hit[limit].append(view)
    for limit, views in hit.items():
        yield _over_limit(context, limit, views)


def _allowed(view: TrainerView) -> int:
    return view.reader.max_boxes.value - view.trainer.fails_at_box_limit


def _over_limit(context: Context, limit: int, views: list[TrainerView]) -> Violation:
    allowed = min(map(_allowed, views))
    summaries = list({id(view.split): view.split.summary for view in views}.values())
    counts = [
        (boxes, images)
        for summary in summaries
        for boxes, images in summary.boxes_per_image.items()
        if boxes > allowed
    ]
    ranked = [pair for summary in summaries for pair in summary.most_crowded]
    ranked = sorted((pair for pair in ranked if pair[0] > allowed), key=lambda pair: -pair[0])
    most, worst = ranked[0]
    surplus = counted(sum(max(boxes - limit, 0) * images for boxes, images in counts), "box")
    reactions = {
        view.trainer.name: reaction
        for view in views
        if (reaction := view.trainer.reactions["boxes.too-many"])
    }
    dropping = any(trainer_reaction.effect == "silent" for trainer_reaction in reactions.values())
    amount = f"more than {limit:,} boxes" if allowed == limit else f"{limit:,} or more boxes"
    name = quoted(worst.name) if worst.name else f"record {worst.record}"
    advice = _raise_limit(context, views)
    return Violation(
        message=f"{COUNT} {HAVE} {amount}. The highest count is {most:,}, in {name}."
        + (f" {surplus} would be silently dropped." if dropping else ""),
        fix=" ".join(advice),
        advice_by_trainer=tuple(advice),
        count=sum(images for _, images in counts),
        reactions=reactions,
        records=[
            tally
            for summary in summaries
            for boxes, tally in summary.seen_by_number("box-count").items()
            if boxes > allowed
        ],
        examples=[example(at, counted(boxes, "box")) for boxes, at in ranked],
        conditional=True,
    )


def _raise_limit(context: Context, views: list[TrainerView]) -> list[str]:
    most = max(max(split.summary.boxes_per_image, default=0) for split in context.splits)
    advice = []
    is_brief = context.knowledge == "nothing"
    for first in {view.trainer.name: view for view in views}.values():
        trainer = first.trainer
        own = [view.reader.max_boxes for view in views if view.trainer.name == trainer.name]
        lines = {
            setting.name: f" ({printable(setting.where)})" if setting.source == "file" else ""
            for setting in own
        }
        values = {
            "settings": listed(name + line for name, line in lines.items()),
            "line": lines[own[0].name],
            "most": most,
            "above": most + 1,
        }
        sentences = [f"For {trainer.name}, {trainer.box_limit_fix.format_map(values)}"]
        if not is_brief:
            sentences += [trainer.box_limit_details.format_map(values), caps_to_raise(first)]
        advice.append(" ".join(filter(None, sentences)))
    if is_brief:
        advice.append("Add --trainer NAME to see which other limits to raise.")
    return advice


@rule(
    "no-boxes",
    group=Group.BOX_COUNTS,
    finds="A whole split contains no boxes. It is fine if only some images have no boxes, because "
    "they serve as background. Classification and segmentation records are not reported unless "
    "you name a trainer.",
    why="Training runs but the model learns nothing, and evaluation has nothing to score.",
    fix="Correct the annotation folder or the key names in the converter.",
    symptoms=[
        "box_loss = 0.0",
        *no_score(0),
        *zero_score(2),
        *nan_loss(3),
        Symptom("hang", rank=2),
    ],
    droppable=False,
)
@each_split
def no_boxes(split: ScannedSplit) -> Verdicts:
    summary = split.summary
    if summary.images and not split.boxes:
        yield from violations_from(
            summary.background.tally,
            f"The {split.label} split has {COUNT} but no boxes. Its keys are "
            f"{listed(map(quoted, summary.other_keys), 8)}.",
            "Check that you gave the converter the right annotation folder. If the boxes are "
            "stored under other keys, the trainer does not read them.",
            reactions=split.reactions("split.no-boxes"),
            # Public test splits often have no annotations.
            at_most="warning" if split.guessed and split.kind == "test" else "error",
        )
