"""Rules about the image shapes that the Object Detection API's resizer produces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from fastscan._check import needs
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, rule, zero_score
from fastscan._check.rules.config.model_input import ModelInput, model_input, spelt
from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.od_api.input_needs import Pyramid, anchor_rooms, pyramid_of
from fastscan._check.trainers.od_api.resizers import FIXED, KEEP, Size, rounded_up
from fastscan._check.violation import Reactions, Unchecked, Verdicts, Violation
from fastscan._words import counted, listed, printable

_LEGACY = "od-api-legacy"
# A shift of less than this fraction of the image is within normal annotation error.
_NOTICEABLE_PADDING = 0.02
_SIZES_NAMED = 3


def _of_model(check: Callable[[ModelInput], Verdicts]) -> Callable[[Context], Verdicts]:
    """Wrap a rule that needs a pipeline.config with a resizer."""

    def over_context(context: Context) -> Verdicts:
        found = model_input(context)
        if isinstance(found, Unchecked):
            yield found
        elif found:
            yield from check(found)

    return over_context


def _images(split: ScannedSplit, sizes: Counter[Size]) -> str:
    # An image that may be rotated is counted under both of its sizes.
    return counted(min(sizes.total(), split.summary.images), f"{split.role} image")


def _resized(given: ModelInput, split: ScannedSplit, sizes: Counter[Size]) -> str:
    """Describe the images, for example "3 train images (96x72 becomes 800x600 and 2 more)"."""
    pairs = [(size, given.resizer.shape(size)) for size, _ in sizes.most_common(_SIZES_NAMED)]
    words = (spelt(old) + (f" becomes {spelt(new)}" if old != new else "") for old, new in pairs)
    return f"{_images(split, sizes)} ({listed(words, total=len(sizes))})"


def _suitable(given: ModelInput, side: int) -> int:
    """Return the smallest length from `side` upwards that `fpn-size` accepts."""
    pyramid = pyramid_of(given.model)
    if pyramid is None:
        return side
    return rounded_up(
        max(side, pyramid.shortest), 1 if pyramid.takes_any_size else pyramid.multiple
    )


def _fixed_shape(given: ModelInput, size: Size) -> str:
    width, height = (_suitable(given, side) for side in size)
    return given.resize_with(FIXED, height=height, width=width)


def _commonest_content(given: ModelInput, split: ScannedSplit) -> Size:
    width, height = given.resizer.content(split.summary.commonest_image_size or (1, 1))
    return max(width, 1), max(height, 1)


@rule(
    "ignored-padding",
    group=Group.RESIZING,
    finds="The resizer pads images, and you use the legacy trainer.",
    why="`legacy/train.py` does not adjust the boxes for the padding. The boxes are stretched "
    "over the padded image, so they no longer cover their objects. Only older versions of Faster "
    "R-CNN handle padding correctly.",
    fix="Train with `model_main.py`, or use `fixed_shape_resizer`.",
    symptoms=zero_score(4),
    needs=[needs.CONFIG, needs.LEGACY_TRAINER],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
@_of_model
def ignored_padding(given: ModelInput) -> Verdicts:
    context, resizer = given.context, given.resizer
    extractor = given.model.value.child("feature_extractor").get("type", "")
    needs_tf2 = given.model.name == "center_net" or extractor.endswith("_keras")
    if not resizer.pads or needs_tf2 or _LEGACY not in context.trainers:
        return
    if context.trainers[0] != _LEGACY:
        # Padding is the right fix for the current trainer, so do not warn its users against it.
        yield Unchecked(
            "padding is a problem only in legacy/train.py; if you use that script, add --trainer "
            f"{_LEGACY}"
        )
        return
    for split in context.of_role("train"):
        found = given.sizes(split)
        if not found.varies:
            yield from given.gaps(split, found)
        padded = Counter(
            {
                image_size: n
                for image_size, n in (found.sizes or {}).items()
                if _is_padded(given, image_size)
            }
        )
        if found.varies and found.step:
            which = f"the images that {found.step.name} produces"
        elif padded:
            size = padded.most_common(1)[0][0]
            example = f"{spelt(resizer.content(size))} to {spelt(resizer.shape(size))}"
            which = f"{_images(split, padded)}, for example from {example}"
        else:
            continue
        yield given.violation(
            f"pad_to_max_dimension pads {which}.",
            "Train with model_main.py, or stretch the images instead of padding them. "
            + _fixed_shape(given, _commonest_content(given, split)),
            split.reactions("resize.padded"),
        )


def _is_padded(given: ModelInput, size: Size) -> bool:
    sides = zip(given.resizer.content(size), given.resizer.shape(size), strict=True)
    return any(content < (1 - _NOTICEABLE_PADDING) * whole for content, whole in sides)


@rule(
    "unequal-shapes",
    group=Group.RESIZING,
    finds="Images have different shapes after resizing, and the batch size is above 1.",
    why="A batch is one tensor, so all its images must have the same shape. Only "
    "`fixed_shape_resizer` and `pad_to_max_dimension` guarantee that. Random crops and rotations "
    "change the shape even if all stored images have the same size. `model_main.py` compares only "
    "the number of pixels, so it silently scrambles a portrait image in a batch of landscape "
    "images.",
    fix="Set `pad_to_max_dimension: true`, use `fixed_shape_resizer`, or use a batch of one image "
    "for each device. Do not use padding with the legacy trainer.",
    symptoms=[
        "Cannot add tensor to the batch",
        "Cannot batch tensors with different shapes",
        Symptom("ConcatOp : Dimensions of inputs should match: shape[0] = [1,N,N,3]"),
        Symptom("ConcatOp : Dimension N in both shapes must be equal: shape[0] = [1,N,N,3]"),
    ],
    needs=[needs.CONFIG],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
@_of_model
def unequal_shapes(given: ModelInput) -> Verdicts:
    for split in given.context.splits:
        section = f"{split.role}_config"
        settings = given.pipeline.child(section)
        batch = settings.get("batch_size", 32 if split.role == "train" else 1)
        is_batched = bool(_batch_reactions(given, split, batch, "resize.unequal"))
        if is_batched and settings.get("force_no_resize"):
            yield Unchecked(
                "force_no_resize behaves differently in each version of the Object Detection API"
            )
        elif given.resizer.constant_shape:
            continue
        elif settings.rejected or (split.role == "train" and not given.pipeline.last(section)):
            yield Unchecked(f"the config has no valid {section}")
        elif is_batched:
            yield from _unequal_in(given, split, batch)


def _batch_reactions(given: ModelInput, split: ScannedSplit, batch: int, cause: Cause) -> Reactions:
    """Return the reactions of the trainers that batch several of the split's images."""
    train = given.pipeline.child("train_config")
    replicas = max(train.get("replicas_to_aggregate", 1), 1) if train.get("sync_replicas") else 1
    legacy_batch = batch // replicas if split.role == "train" else 1
    return split.reactions(
        cause, lambda view: (legacy_batch if view.trainer.name == _LEGACY else batch) > 1
    )


def _unequal_in(given: ModelInput, split: ScannedSplit, batch: int) -> Verdicts:
    found = given.sizes(split)
    shapes = given.shapes(found.sizes or Counter())
    after = f"{found.step.name} and " if found.step else ""
    if found.varies and split.summary.images:
        what = "images have different shapes"
    elif len(shapes) > 1:
        common = (f"{spelt(shape)} ({n:,})" for shape, n in shapes.most_common(_SIZES_NAMED))
        what = f"images have {len(shapes):,} different shapes: {listed(common, total=len(shapes))}"
    else:
        yield from given.gaps(split, found)
        return
    is_certain = bool(found.step) or _must_meet(split, shapes, batch)
    one_area = len({width * height for width, height in shapes}) == 1
    cause: Cause = "resize.rotated" if one_area else "resize.unequal"
    if split.role == "eval":
        fix = "Evaluate one image at a time. " + given.append("eval_config", batch_size=1)
    else:
        fix = f"This batch size works only if the batch is divided among {batch:,} devices. "
        fix += _one_shape(given, split)
    yield given.violation(
        f"{split.role}_config.batch_size is {batch:,}, but after {after}resizing, the "
        f"{split.role} {what}."
        + (
            " The order of the records decides whether two shapes end up in the same batch."
            if not is_certain
            else ""
        ),
        fix,
        _batch_reactions(given, split, batch, cause),
        line=found.step.line if found.step else None,
        is_certain=is_certain,
    )


def _must_meet(split: ScannedSplit, shapes: Counter[Size], batch: int) -> bool:
    """Return whether some batch mixes shapes in every possible order of the records."""
    if split.role == "eval":
        # Evaluation reads the records once, and drops the last batch if it is not full.
        return sum(n // batch for n in shapes.values()) < shapes.total() // batch
    return split.views[0].reader.shuffle.value or any(n % batch for n in shapes.values())


def _one_shape(given: ModelInput, split: ScannedSplit) -> str:
    content = _commonest_content(given, split)
    # The resizer's padding has three channels by default.
    cannot_pad = given.context.trainers[0] == _LEGACY or split.views[0].loads_channels
    if cannot_pad or given.resizer.kind != KEEP:
        return "Otherwise, stretch all images to the same shape. " + _fixed_shape(given, content)
    long = given.resizer.bounds[1]
    larger = {} if _suitable(given, long) == long else {"max_dimension": _suitable(given, long)}
    lines = given.resize_with(KEEP, **larger, pad_to_max_dimension="true")
    return f"Otherwise, pad the images (but not if you train with legacy/train.py). {lines}"


@rule(
    "no-anchor-fits",
    group=Group.RESIZING,
    finds="After resizing, images are so small or so narrow that no Faster R-CNN anchor fits "
    "completely inside them.",
    why="Training drops every anchor that crosses the edge of the image. The trainer stops when "
    "no anchor is left to match with a box.",
    fix="Set `clip_anchors_to_image: true`, add smaller `scales`, or increase the input size.",
    symptoms=["Reduction axis 1 is empty"],
    needs=[needs.CONFIG],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
@_of_model
def no_anchor_fits(given: ModelInput) -> Verdicts:
    fields = given.model.value
    if given.model.name != "faster_rcnn" or fields.get("clip_anchors_to_image"):
        return
    if fields.rejected or (rooms := anchor_rooms(fields)) is None:
        yield Unchecked(
            "the config has no grid or multiscale anchor generator that fastscan can read"
        )
        return

    def is_too_small(shape: Size) -> bool:
        return not any(width <= shape[0] and height <= shape[1] for width, height in rooms)

    def violation(where: str, is_certain: bool = True) -> Violation:
        return given.violation(
            f"No anchor fits inside {where}. The narrowest input that can contain an anchor is "
            f"{spelt(min(rooms, key=min))}.",
            "Use smaller anchor scales or a larger input, so that some anchors fit. You can also "
            "let the trainer clip the anchors instead of dropping them. "
            + given.append_to_model("", clip_anchors_to_image="true"),
            given.context.reactions("resize.no-anchor"),
            is_certain=is_certain,
        )

    if shape := given.resizer.constant_shape:
        if is_too_small(shape):
            yield violation(f"the input of {spelt(shape)}")
        return
    for split in given.context.of_role("train"):
        found = given.sizes(split)
        yield from given.gaps(split, found)
        if small := _sizes_where(given, found.sizes, is_too_small):
            # An image without boxes has nothing to match.
            has_boxes = small.total() > split.summary.boxes_per_image.get(0, 0)
            yield violation(_resized(given, split, small), is_certain=has_boxes)


def _sizes_where(
    given: ModelInput, sizes: Counter[Size] | None, fails: Callable[[Size], object]
) -> Counter[Size]:
    return Counter(
        {size: n for size, n in (sizes or {}).items() if fails(given.resizer.shape(size))}
    )


@rule(
    "fpn-size",
    group=Group.RESIZING,
    finds="The input is smaller than the feature extractor's minimum size, or its size does not "
    "work with the feature pyramid (FPN) of an SSD or CenterNet model.",
    why="The feature pyramid upsamples each level to twice its size and adds it to the level "
    "below. That fails if the lower level has an odd width or height. Most SSD feature "
    "extractors, and some Faster R-CNN extractors, also reject a width or height under 33 pixels. "
    "SSD's ResNet and EfficientNet extractors need at least 129 pixels.",
    fix="Make the width and height multiples of 32, or set `pad_to_multiple: 32` in SSD's "
    "`feature_extractor`. If the input is too small, increase its size.",
    symptoms=[
        "Dimensions must be equal, but are N and N for ... add",
        "Incompatible shapes: [N,N,N,N] vs. [N,N,N,N]",
        Symptom("required broadcastable shapes", rank=1),
        "image size must be >= N in both height and width",
        "image size must at least be N in both height and width",
        Symptom("Dimensions must be equal, but are N and N", rank=2),
    ],
    needs=[needs.CONFIG],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
@_of_model
def fpn_size(given: ModelInput) -> Verdicts:
    pyramid = pyramid_of(given.model)
    if pyramid is None:
        return
    if given.model.value.child("feature_extractor").in_doubt:
        yield Unchecked("the config's feature_extractor is not valid")
    elif shape := given.resizer.constant_shape:
        yield from _unsuitable_shape(given, pyramid, shape)
    else:
        for split in given.context.splits:
            yield from _unsuitable_images(given, pyramid, split)


def _unknown(pyramid: Pyramid) -> Unchecked:
    name = printable(pyramid.extractor.value)
    return Unchecked(
        f"fastscan does not know whether {name} accepts sizes that are not multiples of "
        f"{pyramid.multiple}"
    )


def _unsuitable_shape(given: ModelInput, pyramid: Pyramid, shape: Size) -> Verdicts:
    clash, is_small = pyramid.clash(shape), min(shape) < pyramid.shortest
    if is_small:
        why = f"it needs a width and height of at least {pyramid.shortest}"
        error = pyramid.too_small_error
    elif clash and pyramid.known:
        why = (
            f"its feature pyramid would add a feature map of size {clash[0]} to one of size "
            f"{clash[1]}"
        )
        error = f"Dimensions must be equal, but are {clash[0]} and {clash[1]}"
    else:
        yield from [_unknown(pyramid)] if clash else []
        return
    if given.resizer.kind == KEEP:
        lines = given.resize_with(KEEP, max_dimension=_suitable(given, shape[0]))
    else:
        lines = _fixed_shape(given, shape)
    reactions = given.context.reactions("resize.pyramid")
    yield given.violation(
        f"{pyramid.extractor.value} does not accept an input of {spelt(shape)}, because {why}.",
        f"Use the next larger size that the feature extractor accepts. {lines}",
        {name: reaction._replace(error=error) for name, reaction in reactions.items()},
    )


def _unsuitable_images(given: ModelInput, pyramid: Pyramid, split: ScannedSplit) -> Verdicts:
    found = given.sizes(split)
    yield from given.gaps(split, found)
    small = _sizes_where(given, found.sizes, lambda shape: min(shape) < pyramid.shortest)
    odd = _sizes_where(given, found.sizes, pyramid.clash)
    if odd and not pyramid.known:
        odd.clear()
        if not small:
            yield _unknown(pyramid)
    if unsuitable := odd | small:
        reactions = split.reactions("resize.pyramid")
        if not odd:
            error = pyramid.too_small_error
            reactions = {
                name: reaction._replace(error=error) for name, reaction in reactions.items()
            }
        if given.model.name == "ssd" and not small:
            fix = "Let the feature extractor pad the images. "
            fix += given.append_to_model("feature_extractor", pad_to_multiple=pyramid.multiple)
        else:
            # Suggest the same size for every split, so that the fixes do not contradict each other.
            content = _commonest_content(given, given.context.splits[0])
            fix = (
                "Stretch the images to a size that the feature extractor accepts. "
                f"{_fixed_shape(given, content)}"
            )
        message = (
            f"{pyramid.extractor.value} does not accept the size of "
            f"{_resized(given, split, unsuitable)}."
        )
        yield given.violation(message, fix, reactions)
