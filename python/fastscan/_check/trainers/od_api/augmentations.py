"""How `data_augmentation_options` change an image's size before the resizer runs."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from fastscan._check.trainers.od_api.resizers import Size
from fastscan._results.frozen import Frozen

if TYPE_CHECKING:
    from fastscan._formats.proto.merge import Block, Entry

KEEP_THE_SIZE = frozenset(
    (
        "adjust_gamma",
        "autoaugment_image",
        "convert_class_logits_to_softmax",
        "drop_label_probabilistically",
        "normalize_image",
        "random_adjust_brightness",
        "random_adjust_contrast",
        "random_adjust_hue",
        "random_adjust_saturation",
        "random_black_patches",
        "random_distort_color",
        "random_horizontal_flip",
        "random_jitter_boxes",
        "random_jpeg_quality",
        "random_patch_gaussian",
        "random_pixel_value_scale",
        "random_rgb_to_gray",
        "random_vertical_flip",
        "remap_labels",
        "rgb_to_gray",
        "scale_boxes_to_pixel_coordinates",
        "subtract_channel_mean",
    )
)


class Augmented(Frozen):
    """The sizes that reach the resizer."""

    sizes: Counter[Size] | None
    """How many images can have each. None if they cannot be listed."""
    step: Entry | None = None
    """The last augmentation that changed them."""
    varies: bool = False
    """Whether one image certainly gets many different aspect ratios."""


def augmented(sizes: Counter[Size], train: Block) -> Augmented:
    state = Augmented(sizes=sizes)
    for options in train.every("data_augmentation_options"):
        step = options.value.chosen()
        if options.value.in_doubt:
            state = Augmented(sizes=None, step=step or options)
        elif step is None or step.name in KEEP_THE_SIZE:
            continue
        elif step.name == "random_rotation90":
            state = _rotated(state, step)
        else:
            state = Augmented(sizes=None, step=step, varies=_varies_proportions(step))
    return state


def _rotated(state: Augmented, step: Entry) -> Augmented:
    probability = step.value.get("probability", 0.5)
    if state.sizes is None or not probability > 0:
        return state
    rotated = Counter({(height, width): n for (width, height), n in state.sizes.items()})
    if all(width == height for width, height in rotated):
        return state
    return Augmented(sizes=rotated if probability >= 1 else state.sizes | rotated, step=step)


def _varies_proportions(step: Entry) -> bool:
    fields = step.value
    if step.name == "random_crop_image":
        return _crops_freely(fields, 0.75, 1.33)
    if step.name == "ssd_random_crop":
        operations = fields.every("operations")
        return not operations or any(
            _crops_freely(operation.value, 0, 0) for operation in operations
        )
    if step.name == "random_pad_image":
        return all(entry.name == "pad_color" for entry in fields.entries)
    return False


def _crops_freely(crop: Block, lowest: float, highest: float) -> bool:
    """`lowest` and `highest` are the defaults of its aspect ratio."""
    ratios = crop.get("min_aspect_ratio", lowest), crop.get("max_aspect_ratio", highest)
    can_crop = crop.get("min_area", 0) < 1 and crop.get("random_coef", 0) < 1
    return bool(can_crop and ratios[0] < ratios[1])
