"""Rules about keys that are absent or have the wrong type."""

from __future__ import annotations

from collections.abc import Iterable

from fastscan._check.context import ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule
from fastscan._check.rules.records.tasks import TASKS, other_task
from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.contract import Key
from fastscan._check.violation import (
    COUNT,
    NO_HARM,
    Reactions,
    Unchecked,
    Verdicts,
    Violation,
    violations_from,
)
from fastscan._scan.shapes import Shape
from fastscan._words import listed, printable, quoted

_CURES = {
    "image/encoded": "Store the image file's own bytes under image/encoded.",
    "image/source_id": (
        "Number the images, or set regenerate_source_id: true in Model Garden's decoder."
    ),
}
_SOURCE_ID = "image/source_id"
_KINDS = {"bytes": "bytes", "float": "floats", "int64": "int64s"}
_OLD_IDS = (
    "Every old source id is replaced, so a COCO annotation file that refers to them no longer "
    "fits. The log pairs old and new."
)


def renumbering(violations: Iterable[Violation]) -> Verdicts:
    """The problems, with `--renumber` for their repair."""
    return (violation._replace(repair=("--renumber",), loses=_OLD_IDS) for violation in violations)


def foreign_layout(split: ScannedSplit) -> str:
    name = split.summary.layout.name if split.summary.layout else "unknown"
    return (
        f"the {name} layout is not what the trainers' own decoders read, so its keys "
        "were not judged"
    )


def native_shapes(split: ScannedSplit) -> list[Shape]:
    return [shape for shape in split.shapes if shape.layout.name == "od-api"]


def class_role(view: TrainerView, shape: Shape) -> str | None:
    """The list that a trainer takes classes from, or None if its type is wrong already."""
    has_text = not shape["text"].is_empty
    # Other layouts come with decoders of their own, which take whichever list is there.
    text = (
        view.takes_text(has_text)
        if shape.layout.name == "od-api"
        else shape["label"].is_empty and has_text
    )
    role, kind = ("text", "bytes") if text else ("label", "int64")
    return role if shape[role].kind in (kind, "none") else None


def _declared(split: ScannedSplit) -> dict[str, Key]:
    """The keys that any of the trainers declares. They never differ over a key's type."""
    return {name: key for view in split.views for name, key in view.keys.items()}


def _if_declared(
    split: ScannedSplit, cause: Cause, name: str, *, required: bool = False
) -> Reactions:
    return split.reactions(
        cause, lambda view: name in view.keys and (view.keys[name].required or not required)
    )


@rule(
    "missing-key",
    group=Group.KEYS,
    finds="A record without a key that the trainer needs: the image, the classes of its boxes, "
    "its masks, or an id.",
    why="An absent image stops every trainer. Boxes without classes stop the Object Detection "
    "API, and vanish from training in the others, which read only `image/object/class/label`.",
    fix="Write the key. If it is there under another name, `fastscan schema` shows which. In your "
    "own parsing code, ask only for keys that the records have.",
    symptoms=[
        "is required but could not be found",
        Symptom("is not in [0, 0)", rank=2),
        Symptom("Input is empty", rank=1),
        "Requested more than 0 entries, but params is empty",
    ],
)
@each_split
def missing_key(split: ScannedSplit) -> Verdicts:
    if not split.context.is_detection:
        if task := other_task(split):
            yield from _missing_for_task(split, task)
        return
    yield from _foreign_keys(split)
    for shape in native_shapes(split):
        for name in _declared(split):
            if shape[name].kind == "none":
                cause: Cause = "image.absent" if name == "image/encoded" else "key.absent"
                violations = violations_from(
                    shape.tally,
                    f"No {name} in {COUNT}.",
                    _CURES.get(name, f"Write {name} in every record."),
                    reactions=_if_declared(split, cause, name, required=True),
                )
                yield from renumbering(violations) if name == _SOURCE_ID else violations
        if shape.has_boxes:
            yield from _missing_for_boxes(split, shape)
    yield from violations_from(
        split.summary.seen("size-absent-without-area"),
        f"Neither image/height and image/width nor image/object/area in {COUNT}.",
        "Write the image's size, or each object's area in pixels.",
        reactions=split.reactions("size.wrong") if split.is_native else NO_HARM,
    )


def _foreign_keys(split: ScannedSplit) -> Verdicts:
    summary = split.summary
    yield from violations_from(
        summary.seen("other-keys-payload"),
        f"No detection key in {COUNT}. Found instead: "
        f"{listed(map(quoted, summary.other_keys), 8)}.",
        "Write the Object Detection API's keys. If your own decoder reads these, name "
        "them with --key ROLE=KEY.",
        reactions=split.reactions("image.absent"),
    )
    if summary.layout and not split.is_native:
        name = summary.layout.name
        yield Unchecked(foreign_layout(split), could_matter=bool(split.boxes))
        if split.context.knowledge != "nothing" and name != "custom":
            yield Violation(
                message=f"The {name} layout in {COUNT}, with no image/encoded.",
                fix="Convert the records to the Object Detection API's keys.",
                count=summary.images,
                reactions=split.reactions(
                    "image.absent", lambda view: not (view.trainer.reads_tfds and "tfds" in name)
                ),
            )


def _missing_for_task(split: ScannedSplit, task: str) -> Verdicts:
    for shape in split.shapes:
        for roles in (("image",), TASKS[task]):
            if all(shape[role].is_empty for role in roles):
                name = printable(shape.key(roles[0]))
                yield from violations_from(
                    shape.tally,
                    f"No {name} in {COUNT} for {task}.",
                    f"Write {name} in every record.",
                    otherwise="error",
                )


def _missing_for_boxes(split: ScannedSplit, shape: Shape) -> Verdicts:
    absent = [role for role in ("label", "text") if shape[role].is_empty]
    if absent:
        relabel = absent == ["label"] and split.ids_by_text is not None
        yield from violations_from(
            shape.tally,
            f"Boxes but no {' or '.join(map(shape.key, absent))} in {COUNT}.",
            "Write a class id, from 1, and a class text for every box.",
            reactions=split.reactions(
                "classes.absent", lambda view: class_role(view, shape) in absent
            ),
            repair=("--relabel",) if relabel else None,
        )
    if shape["mask"].is_empty:
        yield from violations_from(
            shape.tally,
            f"Boxes but no {shape.key('mask')} in {COUNT}.",
            "Write one mask for every box, or train without masks.",
            reactions=split.reactions("mask.fewer", lambda view: view.loads_masks),
            conditional=True,
        )


@rule(
    "wrong-type",
    group=Group.KEYS,
    finds="A key that the trainer declares, with another type, or with no value or several where "
    "it takes one.",
    why=(
        "TensorFlow checks the type of every declared key, even if its list is empty or never used."
    ),
    fix="Write the key with the type that the finding names. In your own parsing code, read "
    "per-object keys with `VarLenFeature`: `fastscan schema --code` prints a spec that works.",
    symptoms=[Symptom("Data types don't match", rank=1), "Can't parse serialized Example"],
    for_detection=True,
)
@each_split
def wrong_type(split: ScannedSplit) -> Verdicts:
    if not split.is_native:
        yield Unchecked(foreign_layout(split), could_matter=bool(split.boxes))
    elif not split.summary.has_every_shape:
        yield Unchecked(
            "the records have too many combinations of types and lengths for all to be judged",
            partial=True,
        )
    for shape in native_shapes(split):
        for name, key in _declared(split).items():
            found, wanted = shape[name], _KINDS[key.kind]
            cause: Cause
            if found.kind == "malformed":
                what, cause = "a list that TensorFlow cannot parse", "key.arity"
            elif found.kind not in ("none", key.kind):
                what, cause = f"{_KINDS[found.kind]} instead of {wanted}", "key.type"
            elif key.scalar and found.kind != "none" and found.length != "one":
                what, cause = (
                    f"{'no value' if found.is_empty else 'several values'} instead of one",
                    "key.arity",
                )
            else:
                continue
            # An id of another type is still the image's id, which new numbers would lose.
            is_id = name == _SOURCE_ID
            violations = violations_from(
                shape.tally,
                f"{name} holds {what} in {COUNT}.",
                f"Write it as a {key.kind}_list{' of one value' if key.scalar else ''}."
                + (
                    " Keep the number, and write it as text."
                    if is_id and found.kind == "int64"
                    else ""
                ),
                reactions=_if_declared(split, cause, name),
            )
            yield from renumbering(violations) if is_id and found.kind == "bytes" else violations
