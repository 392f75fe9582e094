"""Rules about instance masks. These problems affect only a trainer that loads masks."""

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
    HAVE,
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
    "Write one 8-bit greyscale PNG for each box. Make it the same size as the image, with 0 for "
    "the background and 1 for the object."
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
    """Yield a violation that is at least a warning, even if no trainer loads the masks."""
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
    finds="Masks are not stored in the format that the trainer is configured to read, or cannot "
    "be decoded.",
    why="The Object Detection API expects float masks unless you set `mask_type: PNG_MASKS`. It "
    "reads no masks at all unless you set `load_instance_masks`. The other trainers accept only "
    "PNG masks.",
    fix="Store one PNG for each box, and set `load_instance_masks: true` and `mask_type: "
    "PNG_MASKS` in both input readers.",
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

        # Without a config, assume that a trainer with a mask_type setting has it set correctly.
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
            f"{COUNT} {HAVE} masks stored as "
            f"{'PNGs' if stored == 'png' else shape['mask'].kind + ' values'}, but the trainer "
            f"expects {'PNGs' if setting.value == 'png' else 'floats'}.",
            f"Set {setting.name}: {wanted}. The current value comes from "
            f"{printable(setting.where)}."
            if setting.name and wanted
            else _ONE_PNG,
            reactions=reactions,
            conditional=True,
        )
    seen = split.summary.seen
    message = f"{COUNT} {HAVE} an empty string instead of a mask."
    yield from _fault(seen("blank-mask"), message, _if_loaded(split, "mask.blank"))
    message = f"{COUNT} {HAVE} a mask that cannot be decoded."
    yield from _fault(seen("undecodable-mask"), message, _if_loaded(split, "mask.undecodable"))
    message = f"{COUNT} {HAVE} a mask that is too large for TensorFlow to decode."
    yield from _fault(seen("oversized-mask"), message, _if_loaded(split, "image.oversized"))
    yield from _loading(split)


def _loading(split: ScannedSplit) -> Verdicts:
    unloaded = split.reactions(
        "mask.unloaded", lambda view: view.config.predicts_masks.value and not view.loads_masks
    )
    if unloaded and split.role == "train" and split.summary.images:
        stored = "NUMERICAL_MASKS" if split.summary.float_masks else "PNG_MASKS"
        yield Violation(
            message="The model predicts masks, but the input reader does not load masks from the "
            f"{COUNT}.",
            fix=f"In the config, {_LOAD.format(stored)}.",
            count=split.summary.images,
            reactions=unloaded,
        )
    elif split.summary.has_masks and not any(view.loads_masks for view in split.views):
        yield Unchecked("the records have masks, but the trainer is not configured to load them")
    elif split.summary.has_masks and any(view.masks_are_assumed for view in split.views):
        yield Unchecked(
            "no config says how masks are loaded, so fastscan assumed that the trainer expects "
            "the stored format"
        )
    elif any(view.configured and view.masks_are_assumed for view in split.views):
        yield Unchecked(
            "the records have no masks, and the config does not say whether the model needs them"
        )
    seen = split.summary.seen
    if skipped := seen("too-large-mask").count + seen("too-many-masks").count:
        yield Unchecked(
            f"fastscan skipped {counted(skipped, 'mask')} because of its limits on the size and "
            "number of masks"
        )


@rule(
    "mask-size",
    group=Group.MASKS,
    finds="Masks differ in size from each other or from their image, or the number of floats "
    "does not add up to complete masks.",
    why="The trainer stops if the masks in one record have different sizes. If they all have the "
    "same wrong size, the trainer stretches them to fit the image. That is correct only if the "
    "masks show the whole image.",
    fix="Make every mask the same size as its image, and store `image/height` and `image/width`.",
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
        f"{COUNT} {HAVE} masks that differ in size from each other.",
        _if_loaded(split, "mask.mixed-sizes"),
        "{found[0]}x{found[1]} and {expected[0]}x{expected[1]}".format,
    )
    for tally, what in ((seen("scaled-mask"), "size"), (seen("other-shape-mask"), "aspect ratio")):
        yield from _fault(
            tally,
            f"{COUNT} {HAVE} masks whose {what} differs from that of the image. Trainers stretch "
            "the masks to fit the image.",
            NO_HARM,
            "masks {found[0]}x{found[1]}, image {expected[0]}x{expected[1]}".format,
        )
    yield from violations_from(
        seen("other-size-segmentation"),
        f"{COUNT} {HAVE} a semantic mask that is not the same size as its image.",
        "Make each mask the same size as its image. Resize masks with nearest-neighbour "
        "interpolation, which does not change the class ids.",
        detail="mask {found[0]}x{found[1]}, image {expected[0]}x{expected[1]}".format,
        otherwise=severity(split),
    )
    cause: Cause
    for shape in split.shapes:
        if shape["mask"].kind != "float" or shape["mask"].is_empty:
            continue
        if shape["height"].is_empty or shape["width"].is_empty:
            what, cause = "float masks but no image/height or no image/width", "mask.unsized"
        elif shape["mask"].length == "shapeless":
            what, cause = (
                "a number of mask values that does not add up to complete masks of the stored "
                "image size",
                "mask.shapeless",
            )
        else:
            continue
        yield from violations_from(
            shape.tally,
            f"{COUNT} {HAVE} {what}.",
            "Store the image's height and width, and write height x width floats for each box.",
            reactions=_if_loaded(split, cause),
            otherwise="warning",
            conditional=True,
        )


@rule(
    "mask-values",
    group=Group.MASKS,
    finds="A mask has values other than 0 and 1, contains several objects, or is stored as a JPEG.",
    why="The Object Detection API treats every value above zero as part of the object, so "
    "several objects in one mask are merged. Model Garden trains on the raw values unless you "
    "set `mask_binarize_threshold`.",
    fix="Write one mask for each box in a lossless format, with only the values 0 and 1.",
    symptoms=["elements should be in [0, 1]"],
    needs=[needs.TRAINER],
)
@each_split
def mask_values(split: ScannedSplit) -> Verdicts:
    raw = _if_loaded(split, "mask.above-one", lambda view: not view.reader.binarize_masks.value)
    seen = split.summary.seen
    yield from violations_from(
        seen("mask-above-one"),
        f"{COUNT} {HAVE} a mask with a value above 1.",
        "Set mask_binarize_threshold: 0.5 in the decoder, or write masks that contain only 0 and "
        "1.",
        detail="value {highest}".format,
        reactions=raw,
        conditional=True,
    )
    yield from _fault(
        seen("several-mask-values"),
        f"{COUNT} {HAVE} a mask with several foreground values. If the values represent different "
        "objects, the trainer merges those objects.",
        raw,
        "values {lowest} to {highest}".format,
    )
    message = f"{COUNT} {HAVE} a mask that is stored as a JPEG."
    yield from _fault(seen("lossy-mask"), message, _if_loaded(split, "mask.lossy"))


@rule(
    "empty-mask",
    group=Group.MASKS,
    finds="A mask has no foreground pixels after TensorFlow decodes it.",
    why="TensorFlow converts a mask to 8-bit greyscale. The 16-bit value 1 and the colour (1, 0, "
    "0) both become 0. TensorFlow uses the colours of a palette image, not its indexes, and "
    "discards the alpha channel.",
    fix="Write the masks as 8-bit greyscale PNGs. Note that converters based on the Object "
    "Detection API's pets example treat the value 2 as background.",
)
@each_split
def empty_mask(split: ScannedSplit) -> Verdicts:
    reactions = _if_loaded(split, "mask.empty")
    message = (
        f"{COUNT} {HAVE} a mask that is empty after decoding. The object is stored as a low "
        "16-bit value, as a dark colour or in the alpha channel, and TensorFlow converts these "
        "to 0."
    )
    yield from _fault(split.summary.seen("lost-mask"), message, reactions)
    fix = (
        "Check which value the converter treats as background. Also check that no object is "
        "smaller than one pixel."
    )
    yield from _fault(
        split.summary.seen("empty-mask"), f"{COUNT} {HAVE} an empty mask.", reactions, fix=fix
    )


@rule(
    "mask-outside-box",
    group=Group.MASKS,
    finds="More than half of a mask's foreground pixels are outside its box.",
    why="The mask is probably inverted, belongs to another box, contains several objects, or has "
    "x and y swapped. A mask is also inverted if index 0 of its palette is not black.",
    fix="Look at the masks with `fastscan show --out DIR`. Write the masks in the same order as "
    "the boxes.",
)
@each_split
def mask_outside_box(split: ScannedSplit) -> Verdicts:
    def detail(inside: int, foreground: int, extent: list[int]) -> str:
        left, top, right, bottom = extent
        return f"{inside / foreground:.0%} inside; spans x {left}-{right}, y {top}-{bottom}"

    yield from _fault(
        split.summary.seen("mask-outside-box"),
        f"{COUNT} {HAVE} a mask that is mostly outside its box.",
        _if_loaded(split, "mask.outside"),
        detail,
        fix=(
            "Look at the masks with `fastscan show --out DIR`. Write one mask for each box, in "
            "the same order as the boxes, with 0 for the background."
        ),
    )


@rule(
    "whole-image-mask",
    group=Group.MASKS,
    finds="At least 90% of the masks in a split cover the whole image.",
    why="Trainers treat every value above zero as part of the object. A background value of 2 "
    "or 255 therefore fills the mask, and the model learns to predict rectangles. "
    "Converters based on the Object Detection API's pets example expect the background to "
    "be 2. If yours is 0, they mark the whole image as the object.",
    fix="Correct the value that the converter treats as background, and write the background as 0.",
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
    # If the boxes also cover the image, the images may be crops that their objects really fill.
    boxes_are_smaller = bool(split.summary.seen("mask-outside-box"))
    yield from violations_from(
        whole,
        f"The mask covers the whole image for {COUNT}, {share_of(whole.count, masks, split)}.",
        "Check which value the converter treats as background, and write the background as 0. "
        "Look at the masks with `fastscan show --out DIR`.",
        unit="box",
        reactions=_if_loaded(split, "mask.whole"),
        otherwise="warning",
        at_most="error" if boxes_are_smaller else "warning",
        conditional=True,
    )
