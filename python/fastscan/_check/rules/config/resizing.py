"""Rules about the shapes that the Object Detection API's resizer makes of the images."""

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
# Boxes that move by less than this share of the image are as good as most annotations.
_NOTICEABLE_PADDING = 0.02
_SIZES_NAMED = 3


def _of_model(judge: Callable[[ModelInput], Verdicts]) -> Callable[[Context], Verdicts]:
    """For a rule that needs a pipeline.config with a resizer."""

    def over_context(context: Context) -> Verdicts:
        found = model_input(context)
        if isinstance(found, Unchecked):
            yield found
        elif found:
            yield from judge(found)

    return over_context


def _images(split: ScannedSplit, sizes: Counter[Size]) -> str:
    # An image that may be rotated is counted under both of its sizes.
    return counted(min(sizes.total(), split.summary.images), f"{split.role} image")


def _resized(given: ModelInput, split: ScannedSplit, sizes: Counter[Size]) -> str:
    """For example "3 train images: 96x72 becomes 800x600 and 2 more"."""
    pairs = [(size, given.resizer.shape(size)) for size, _ in sizes.most_common(_SIZES_NAMED)]
    words = (spelt(old) + (f" becomes {spelt(new)}" if old != new else "") for old, new in pairs)
    return f"{_images(split, sizes)}: {listed(words, total=len(sizes))}"


def _suitable(given: ModelInput, side: int) -> int:
    """The next side that does not lead on to `fpn-size`."""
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
    finds="A resizer that pads images, under the legacy trainer.",
    why="`legacy/train.py` does not move the boxes into the padded image, so they stretch over the "
    "padding and leave their objects. Only older revisions of Faster R-CNN allow for it.",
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
        # Padding is the right cure for the current trainer, which must not be warned off it.
        yield Unchecked(
            f"padding harms only legacy/train.py; if you use it, add --trainer {_LEGACY}"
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
            which = f"images after {found.step.name}"
        elif padded:
            size = padded.most_common(1)[0][0]
            example = f"{spelt(resizer.content(size))} to {spelt(resizer.shape(size))}"
            which = f"{_images(split, padded)}, such as {example}"
        else:
            continue
        yield given.violation(
            f"pad_to_max_dimension pads {which}.",
            "Train with model_main.py, or stretch the images in place of padding them. "
            + _fixed_shape(given, _commonest_content(given, split)),
            split.reactions("resize.padded"),
        )


def _is_padded(given: ModelInput, size: Size) -> bool:
    sides = zip(given.resizer.content(size), given.resizer.shape(size), strict=True)
    return any(content < (1 - _NOTICEABLE_PADDING) * whole for content, whole in sides)


@rule(
    "unequal-shapes",
    group=Group.RESIZING,
    finds="Images that differ in shape after resizing, with a batch size above 1.",
    why="A batch is one tensor. Only `fixed_shape_resizer` and `pad_to_max_dimension` give every "
    "image one shape, and crops and rotations vary even images of one size. `model_main.py` "
    "compares only the number of pixels, so it silently scrambles an upright image among wide "
    "ones.",
    fix="Set `pad_to_max_dimension: true`, or use `fixed_shape_resizer`, or give each device one "
    "image. The legacy trainer cannot take padding.",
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
            yield Unchecked("force_no_resize treats images otherwise in each revision")
        elif given.resizer.constant_shape:
            continue
        elif settings.rejected or (split.role == "train" and not given.pipeline.last(section)):
            yield Unchecked(f"the config has no valid {section}")
        elif is_batched:
            yield from _unequal_in(given, split, batch)


def _batch_reactions(given: ModelInput, split: ScannedSplit, batch: int, cause: Cause) -> Reactions:
    """Of the trainers that put several of the split's images into one tensor."""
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
        what = "images vary in shape"
    elif len(shapes) > 1:
        common = (f"{spelt(shape)} ({n:,})" for shape, n in shapes.most_common(_SIZES_NAMED))
        what = f"images have {len(shapes):,} shapes: {listed(common, total=len(shapes))}"
    else:
        yield from given.gaps(split, found)
        return
    is_certain = bool(found.step) or _must_meet(split, shapes, batch)
    one_area = len({width * height for width, height in shapes}) == 1
    cause: Cause = "resize.turned" if one_area else "resize.unequal"
    if split.role == "eval":
        fix = "Evaluate one image at a time. " + given.append("eval_config", batch_size=1)
    else:
        fix = f"It works only if the batch is shared among {batch:,} devices. "
        fix += _one_shape(given, split)
    yield given.violation(
        f"{split.role}_config.batch_size is {batch:,}, and after {after}resizing the "
        f"{split.role} {what}."
        + (" Their order decides whether two meet." if not is_certain else ""),
        fix,
        _batch_reactions(given, split, batch, cause),
        line=found.step.line if found.step else None,
        is_certain=is_certain,
    )


def _must_meet(split: ScannedSplit, shapes: Counter[Size], batch: int) -> bool:
    """Whether no order of the records keeps the shapes apart."""
    if split.role == "eval":
        # It reads them once, and drops the last batch unless that is full.
        return sum(n // batch for n in shapes.values()) < shapes.total() // batch
    return split.views[0].reader.shuffle.value or any(n % batch for n in shapes.values())


def _one_shape(given: ModelInput, split: ScannedSplit) -> str:
    content = _commonest_content(given, split)
    # The padding has three channels, unless it is told otherwise.
    cannot_pad = given.context.trainers[0] == _LEGACY or split.views[0].loads_channels
    if cannot_pad or given.resizer.kind != KEEP:
        return "Otherwise stretch the images to one shape. " + _fixed_shape(given, content)
    long = given.resizer.bounds[1]
    larger = {} if _suitable(given, long) == long else {"max_dimension": _suitable(given, long)}
    lines = given.resize_with(KEEP, **larger, pad_to_max_dimension="true")
    return f"Otherwise pad the images, unless you train with legacy/train.py. {lines}"


@rule(
    "no-anchor-fits",
    group=Group.RESIZING,
    finds="Images too small or too thin, after resizing, to hold one whole anchor of Faster R-CNN.",
    why="Training drops every anchor that crosses the image's edge, and stops when it has none "
    "left to match a box with.",
    fix="Set `clip_anchors_to_image: true`, or add smaller `scales`, or enlarge the input.",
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
        yield Unchecked("the config has no grid or multiscale anchors that can be read")
        return

    def is_too_small(shape: Size) -> bool:
        return not any(width <= shape[0] and height <= shape[1] for width, height in rooms)

    def violation(where: str, is_certain: bool = True) -> Violation:
        return given.violation(
            f"No anchor fits in {where}. The thinnest input that holds one is "
            f"{spelt(min(rooms, key=min))}.",
            "Smaller scales or a larger input would leave room for some. Or clip the anchors in "
            "place of dropping them. " + given.append_to_model("", clip_anchors_to_image="true"),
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
    finds="An input that is smaller than the feature extractor's minimum, or whose size the "
    "feature pyramid of an SSD or CenterNet cannot take.",
    why="The pyramid doubles each level and adds it to the one below, which fails if that one has "
    "an odd number of cells. Most of SSD's extractors, and some of Faster R-CNN's, also refuse a "
    "side under 33 pixels. SSD's ResNets and EfficientNets refuse one under 129.",
    fix="Make both sides multiples of 32, or set `pad_to_multiple: 32` in SSD's "
    "`feature_extractor`. Enlarge an input that is too small.",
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
        f"which sizes {name} takes, besides multiples of {pyramid.multiple}, is unknown"
    )


def _unsuitable_shape(given: ModelInput, pyramid: Pyramid, shape: Size) -> Verdicts:
    clash, is_small = pyramid.clash(shape), min(shape) < pyramid.shortest
    if is_small:
        why = f"it wants sides of at least {pyramid.shortest}"
        error = pyramid.too_small_error
    elif clash and pyramid.known:
        why = f"it would add a level of {clash[0]} cells to one of {clash[1]}"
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
        f"{pyramid.extractor.value} cannot take the input of {spelt(shape)}: {why}.",
        f"Use the next size that it takes. {lines}",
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
            fix = "Let the extractor pad them. "
            fix += given.append_to_model("feature_extractor", pad_to_multiple=pyramid.multiple)
        else:
            # One cure for every split, or each would undo the other's.
            content = _commonest_content(given, given.context.splits[0])
            fix = f"Stretch them to a size that it takes. {_fixed_shape(given, content)}"
        message = f"{pyramid.extractor.value} cannot take {_resized(given, split, unsuitable)}."
        yield given.violation(message, fix, reactions)
