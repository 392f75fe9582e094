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
    HAVE,
    NO_HARM,
    Reactions,
    Unchecked,
    Verdicts,
    Violation,
    violations_from,
)
from fastscan._scan.shapes import Shape
from fastscan._words import listed, printable, quoted

_FIX_BY_KEY = {
    "image/encoded": "Store the bytes of the image file in image/encoded.",
    "image/source_id": (
        "Give each image a number as its image/source_id, or set regenerate_source_id: true in "
        "Model Garden's decoder."
    ),
}
_SOURCE_ID = "image/source_id"
_KINDS = {"bytes": "bytes", "float": "floats", "int64": "int64s"}
_OLD_IDS = (
    "This replaces every source id, so a COCO annotation file that uses the old ids will no "
    "longer match. The log lists each old id with its new id."
)


def renumbering(violations: Iterable[Violation]) -> Verdicts:
    """Yield the violations with `--renumber` as their repair."""
    return (violation._replace(repair=("--renumber",), loses=_OLD_IDS) for violation in violations)


def foreign_layout(split: ScannedSplit) -> str:
    name = split.summary.layout.name if split.summary.layout else "unknown"
    return (
        f"the trainers' built-in decoders do not read the {name} layout, so its keys were not "
        "checked"
    )


def native_shapes(split: ScannedSplit) -> list[Shape]:
    return [shape for shape in split.shapes if shape.layout.name == "od-api"]


def class_role(view: TrainerView, shape: Shape) -> str | None:
    """Return the role of the list that a trainer reads classes from, or None if it is mistyped."""
    has_text = not shape["text"].is_empty
    # Other layouts have their own decoders, which use whichever list is present.
    text = (
        view.takes_text(has_text)
        if shape.layout.name == "od-api"
        else shape["label"].is_empty and has_text
    )
    role, kind = ("text", "bytes") if text else ("label", "int64")
    return role if shape[role].kind in (kind, "none") else None


def _declared(split: ScannedSplit) -> dict[str, Key]:
    """Return the keys that any trainer declares. The trainers always agree on a key's type."""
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
    finds="A record is missing a key that the trainer needs: the image, the classes of its "
    "boxes, its masks, or an id.",
    why="A missing image stops every trainer. Boxes without classes stop the Object Detection "
    "API. The other trainers read only `image/object/class/label`, and silently ignore boxes "
    "that have no label.",
    fix="Write the missing key. Run `fastscan schema` to see whether the data is stored under "
    "another name. In your own parsing code, ask only for keys that the records have.",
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
                    f"{COUNT} {HAVE} no {name}.",
                    _FIX_BY_KEY.get(name, f"Write {name} in every record."),
                    reactions=_if_declared(split, cause, name, required=True),
                )
                yield from renumbering(violations) if name == _SOURCE_ID else violations
        if shape.has_boxes:
            yield from _missing_for_boxes(split, shape)
    yield from violations_from(
        split.summary.seen("size-absent-without-area"),
        f"{COUNT} {HAVE} neither an image size (image/height and image/width) nor "
        "image/object/area.",
        "Write the image's size, or each object's area in pixels.",
        reactions=split.reactions("size.wrong") if split.is_native else NO_HARM,
    )


def _foreign_keys(split: ScannedSplit) -> Verdicts:
    summary = split.summary
    yield from violations_from(
        summary.seen("other-keys-payload"),
        f"{COUNT} {HAVE} none of the keys that object detection needs. fastscan found these keys "
        f"instead: {listed(map(quoted, summary.other_keys), 8)}.",
        "Use the Object Detection API's key names. If your own decoder reads the current keys, "
        "pass them to fastscan with --key ROLE=KEY.",
        reactions=split.reactions("image.absent"),
    )
    if summary.layout and not split.is_native:
        name = summary.layout.name
        yield Unchecked(foreign_layout(split), could_matter=bool(split.boxes))
        if split.context.knowledge != "nothing" and name != "custom":
            yield Violation(
                message=f"{COUNT} {HAVE} the {name} layout, which has no image/encoded key.",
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
                    f"{COUNT} {HAVE} no {name}, which is needed for {task}.",
                    f"Write {name} in every record.",
                    otherwise="error",
                )


def _missing_for_boxes(split: ScannedSplit, shape: Shape) -> Verdicts:
    absent = [role for role in ("label", "text") if shape[role].is_empty]
    if absent:
        relabel = absent == ["label"] and split.ids_by_text is not None
        yield from violations_from(
            shape.tally,
            f"{COUNT} {HAVE} boxes but no {' or '.join(map(shape.key, absent))}.",
            "Write a class id and a class text for every box. Class ids start at 1.",
            reactions=split.reactions(
                "classes.absent", lambda view: class_role(view, shape) in absent
            ),
            repair=("--relabel",) if relabel else None,
        )
    if shape["mask"].is_empty:
        yield from violations_from(
            shape.tally,
            f"{COUNT} {HAVE} boxes but no {shape.key('mask')}.",
            "Write one mask for every box, or train without masks.",
            reactions=split.reactions("mask.fewer", lambda view: view.loads_masks),
            conditional=True,
        )


@rule(
    "wrong-type",
    group=Group.KEYS,
    finds="A key has a different type than the trainer expects. The rule also reports a key that "
    "must have exactly one value but has none or several.",
    why=(
        "TensorFlow checks the type of every key that the trainer declares, even if the key's "
        "list is empty or the trainer never uses it."
    ),
    fix="Write the key with the type that the finding names. In your own parsing code, read "
    "per-object keys with `VarLenFeature`. `fastscan schema --code` prints a feature spec that "
    "works.",
    symptoms=[Symptom("Data types don't match", rank=1), "Can't parse serialized Example"],
    for_detection=True,
)
@each_split
def wrong_type(split: ScannedSplit) -> Verdicts:
    if not split.is_native:
        yield Unchecked(foreign_layout(split), could_matter=bool(split.boxes))
    elif not split.summary.has_every_shape:
        yield Unchecked(
            "the records have too many combinations of types and lengths, so not all of them "
            "were checked",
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
            # Renumbering would lose an id that is correct apart from its type.
            is_id = name == _SOURCE_ID
            violations = violations_from(
                shape.tally,
                f"{name} contains {what} in {COUNT}.",
                f"Write this key as {'an' if key.kind == 'int64' else 'a'} "
                f"{key.kind}_list{' with exactly one value' if key.scalar else ''}."
                + (
                    " Keep the same number, but write it as a string."
                    if is_id and found.kind == "int64"
                    else ""
                ),
                reactions=_if_declared(split, cause, name),
            )
            yield from renumbering(violations) if is_id and found.kind == "bytes" else violations
