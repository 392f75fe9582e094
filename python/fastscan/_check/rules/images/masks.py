"""Rules about instance masks. They hurt only a trainer that loads masks."""

from __future__ import annotations

from collections.abc import Callable

from fastscan._check import needs
from fastscan._check.context import ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, rule, zero_score
from fastscan._check.rules.boxes.shares import PATTERN, is_nearly_all, share_of
from fastscan._check.rules.records.tasks import severity
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import (
    COUNT,
    NO_HARM,
    Describe,
    Reactions,
    Unchecked,
    Verdicts,
    Violation,
    violations_from,
)
from fastscan._scan.tally import Tally
from fastscan._words import counted, printable

_ONE_PNG = (
    "Write one 8-bit grey PNG for each box, of the image's size, with 0 for background and 1 "
    "for the object."
)
_LOAD = "set load_instance_masks: true and mask_type: {} in each input reader"


def _if_loaded(
    split: ScannedSplit, cause: Cause, only: Callable[[TrainerView], object] = lambda _: True
) -> Reactions:
    return split.reactions(cause, lambda view: view.loads_masks and only(view))


def _fault(
    tally: Tally,
    message: str,
    reactions: Reactions,
    detail: Describe | None = None,
    fix: str = _ONE_PNG,
) -> Verdicts:
    """A fault that is worth a warning even if no trainer loads the masks."""
    return violations_from(
        tally,
        message,
        fix,
        detail=detail,
        reactions=reactions,
        otherwise="warning",
        conditional=True,
    )


@rule(
    "mask-type",
    group=Group.MASKS,
    finds="Masks that are not stored in the form that the trainer is set to read, or cannot be "
    "decoded.",
    why="The Object Detection API expects floats unless `mask_type: PNG_MASKS` is set, and reads "
    "no masks unless `load_instance_masks` is. The other trainers take only PNGs.",
    fix="Store one PNG for each box, and set `load_instance_masks: true` and "
    "`mask_type: PNG_MASKS` in both readers.",
    symptoms=[
        "image/object/mask. Data types don't match",
        Symptom("Data types don't match", rank=1),
        "is not in [0, 0)",
        "Condition x == y did not hold",
        "Groundtruth instance masks not provided",
        Symptom("Input is empty", rank=2),
        Symptom("PNG size too large for int", rank=1),
        Symptom("Invalid PNG", rank=2),
    ],
    needs=[needs.CONFIG],
)
@each_split
def mask_type(split: ScannedSplit) -> Verdicts:
    for shape in split.shapes:
        stored = {"bytes": "png", "float": "float"}.get(shape["mask"].kind)
        if shape["mask"].kind == "none" or shape.layout.name != "od-api":
            continue

        # Without a config, the one trainer that has a choice is taken to choose right.
        def differs(view: TrainerView, stored: str | None = stored) -> bool:
            free = stored and view.masks_are_assumed and view.reader.mask_type.name
            return not free and view.reader.mask_type.value != stored

        reactions = _if_loaded(split, "key.type", differs)
        setting = next(
            (view.reader.mask_type for view in split.views if view.trainer.name in reactions), None
        )
        if setting is None:
            continue
        wanted = {"png": "PNG_MASKS", "float": "NUMERICAL_MASKS"}.get(stored or "")
        yield from violations_from(
            shape.tally,
            f"Masks stored as "
            f"{'PNGs' if stored == 'png' else shape['mask'].kind + ' values'} in {COUNT}, "
            f"where {'PNGs' if setting.value == 'png' else 'floats'} are expected.",
            f"Set {setting.name}: {wanted} (now {printable(setting.where)})."
            if setting.name and wanted
            else _ONE_PNG,
            reactions=reactions,
            conditional=True,
        )
    seen = split.summary.seen
    message = f"An empty string for a mask in {COUNT}."
    yield from _fault(seen("blank-mask"), message, _if_loaded(split, "mask.blank"))
    message = f"A mask that cannot be decoded in {COUNT}."
    yield from _fault(seen("undecodable-mask"), message, _if_loaded(split, "mask.undecodable"))
    message = f"A mask too large for TensorFlow to decode in {COUNT}."
    yield from _fault(seen("oversized-mask"), message, _if_loaded(split, "image.oversized"))
    yield from _loading(split)


def _loading(split: ScannedSplit) -> Verdicts:
    unloaded = split.reactions(
        "mask.unloaded", lambda view: view.config.predicts_masks.value and not view.loads_masks
    )
    if unloaded and split.role == "train" and split.summary.images:
        stored = "NUMERICAL_MASKS" if split.summary.float_masks else "PNG_MASKS"
        yield Violation(
            message=f"The model predicts masks, and the reader loads none from the {COUNT}.",
            fix=f"In the config, {_LOAD.format(stored)}.",
            count=split.summary.images,
            reactions=unloaded,
        )
    elif split.summary.has_masks and not any(view.loads_masks for view in split.views):
        yield Unchecked("the records have masks, and the set-up does not load them")
    elif split.summary.has_masks and any(view.masks_are_assumed for view in split.views):
        yield Unchecked("no config says how masks are loaded, so they were judged as stored")
    elif any(view.configured and view.masks_are_assumed for view in split.views):
        yield Unchecked("the records have no masks, and the config does not say if it needs them")
    seen = split.summary.seen
    if skipped := seen("too-large-mask").count + seen("too-many-masks").count:
        yield Unchecked(
            f"{counted(skipped, 'mask')} beyond the limits on pixels or number went unmeasured"
        )


@rule(
    "mask-size",
    group=Group.MASKS,
    finds="Masks that differ in size from each other or from their image, or floats that do not "
    "come to whole masks.",
    why="Sizes that differ within a record stop the trainer. Masks of one wrong size are stretched "
    "to fit, which is right only if they show the whole image.",
    fix="Write every mask at the image's size, and store `image/height` and `image/width`.",
    symptoms=[
        "Incompatible shapes during merge",
        Symptom("requested shape requires a multiple of", rank=2),
    ],
)
@each_split
def mask_size(split: ScannedSplit) -> Verdicts:
    seen = split.summary.seen
    yield from _fault(
        seen("mixed-mask-sizes"),
        f"Masks of different sizes in {COUNT}.",
        _if_loaded(split, "mask.mixed-sizes"),
        "{found[0]}x{found[1]} and {expected[0]}x{expected[1]}".format,
    )
    for tally, what in ((seen("scaled-mask"), "size"), (seen("other-shape-mask"), "shape")):
        yield from _fault(
            tally,
            f"Masks of another {what} than the image in {COUNT}. Trainers stretch them to fit.",
            NO_HARM,
            "masks {found[0]}x{found[1]}, image {expected[0]}x{expected[1]}".format,
        )
    yield from violations_from(
        seen("other-size-segmentation"),
        f"A semantic mask of another size than its image in {COUNT}.",
        "Write each mask at its image's size. Resize masks by nearest neighbour, which keeps ids.",
        detail="mask {found[0]}x{found[1]}, image {expected[0]}x{expected[1]}".format,
        otherwise=severity(split),
    )
    cause: Cause
    for shape in split.shapes:
        if shape["mask"].kind != "float" or shape["mask"].is_empty:
            continue
        if shape["height"].is_empty or shape["width"].is_empty:
            what, cause = "Float masks without image/height and image/width", "mask.unsized"
        elif shape["mask"].length == "shapeless":
            what, cause = (
                "Floats that do not come to whole masks of the stored size",
                "mask.shapeless",
            )
        else:
            continue
        yield from violations_from(
            shape.tally,
            f"{what} in {COUNT}.",
            "Store the image's height and width, and that many floats for each box.",
            reactions=_if_loaded(split, cause),
            otherwise="warning",
            conditional=True,
        )


@rule(
    "mask-values",
    group=Group.MASKS,
    finds="Masks with values other than 0 and 1, with several objects, or stored as JPEG.",
    why="The Object Detection API takes anything above zero for the object, so objects in one mask "
    "merge. Model Garden trains on the raw values unless `mask_binarize_threshold` is set.",
    fix="Write one lossless mask of 0 and 1 for each box.",
    symptoms=["elements should be in [0, 1]"],
    needs=[needs.TRAINER],
)
@each_split
def mask_values(split: ScannedSplit) -> Verdicts:
    raw = _if_loaded(split, "mask.above-one", lambda view: not view.reader.binarize_masks.value)
    seen = split.summary.seen
    yield from violations_from(
        seen("mask-above-one"),
        f"A mask value above 1 in {COUNT}.",
        "Set mask_binarize_threshold: 0.5 in the decoder, or write masks of 0 and 1.",
        detail="value {highest}".format,
        reactions=raw,
        conditional=True,
    )
    yield from _fault(
        seen("several-mask-values"),
        f"Several values in one mask in {COUNT}. If they stand for different objects, those merge.",
        raw,
        "values {lowest} to {highest}".format,
    )
    message = f"A mask stored as JPEG in {COUNT}."
    yield from _fault(seen("lossy-mask"), message, _if_loaded(split, "mask.lossy"))


@rule(
    "empty-mask",
    group=Group.MASKS,
    finds="A mask without a single foreground pixel, as TensorFlow decodes it.",
    why="TensorFlow reduces a mask to 8-bit grey: a 16-bit 1 and the colour (1, 0, 0) become 0, a "
    "palette is read by colour and not by index, and alpha is dropped.",
    fix="Write 8-bit grey PNGs. Converters derived from the pets example take 2 for background.",
)
@each_split
def empty_mask(split: ScannedSplit) -> Verdicts:
    reactions = _if_loaded(split, "mask.empty")
    message = (
        f"A mask that decodes to nothing in {COUNT}. Its object is stored as a low 16-bit value, "
        "a dark colour or alpha, which TensorFlow reduces to 0."
    )
    yield from _fault(split.summary.seen("lost-mask"), message, reactions)
    fix = (
        "Check which value the converter takes for background, and that no object is under a pixel."
    )
    yield from _fault(
        split.summary.seen("empty-mask"), f"An empty mask in {COUNT}.", reactions, fix=fix
    )


@rule(
    "mask-outside-box",
    group=Group.MASKS,
    finds="A mask with more than half of its foreground outside its box.",
    why="The mask is inverted, belongs to another box, holds several objects, or has x and y "
    "exchanged. A palette whose index 0 is not black inverts a mask.",
    fix="Look at it with `fastscan show --out DIR`, and write masks in the order of the boxes.",
)
@each_split
def mask_outside_box(split: ScannedSplit) -> Verdicts:
    def detail(inside: int, foreground: int, extent: list[int]) -> str:
        left, top, right, bottom = extent
        return f"{inside / foreground:.0%} inside; spans x {left}-{right}, y {top}-{bottom}"

    yield from _fault(
        split.summary.seen("mask-outside-box"),
        f"A mask that lies mostly outside its box in {COUNT}.",
        _if_loaded(split, "mask.outside"),
        detail,
        fix=(
            "Look with `fastscan show --out DIR`. Write one mask for each box, in the same "
            "order, with 0 for background."
        ),
    )


@rule(
    "whole-image-mask",
    group=Group.MASKS,
    finds="A split in which at least 90% of the masks cover the whole image.",
    why="Any value above zero is the object, so a background of 2 or 255 fills the mask, and the "
    "model learns rectangles. Converters derived from the pets example take 2 for background, and "
    "so fill a mask whose background is 0.",
    fix="Correct the value that the converter takes for background, and write it as 0.",
    symptoms=zero_score(3),
    droppable=False,
)
@each_split
def whole_image_mask(split: ScannedSplit) -> Verdicts:
    whole, masks = (
        split.summary.seen("whole-image-mask"),
        sum(box_class.masks for box_class in split.classes),
    )
    if whole.records < PATTERN or not is_nearly_all(whole.count, masks):
        return
    # Where the boxes are as large, the images may be crops that their objects fill.
    belied = bool(split.summary.seen("mask-outside-box"))
    yield from violations_from(
        whole,
        f"A mask that covers the whole image for {COUNT}, {share_of(whole.count, masks, split)}.",
        "Check which value the converter takes for background, and write it as 0. Look with "
        "`fastscan show --out DIR`.",
        unit="box",
        reactions=_if_loaded(split, "mask.whole"),
        otherwise="warning",
        at_most="error" if belied else "warning",
        conditional=True,
    )
