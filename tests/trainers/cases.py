"""Records that each differ from a valid one in one way, and the configs used to read them."""

import math

import numpy as np
from PIL import Image
from shapes import example, field
from support import (
    AREA,
    CROWD,
    FORMAT,
    HEIGHT,
    IMAGE,
    LABEL,
    MASK,
    SOURCE_ID,
    TEXT,
    WEIGHT,
    WIDTH,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    encode,
    mask,
    mask_pixels,
    picture,
    record,
)

ROWS, COLUMNS = "image/height", "image/width"
KEY_X, KEY_Y = "image/object/keypoint/x", "image/object/keypoint/y"
PIXELS = WIDTH * HEIGHT


def typed_empty(features, key, kind):
    """The record with `key` as an empty list of wire kind 1 (bytes), 2 (float) or 3 (int64)."""
    return example(features) + field(
        1, field(1, field(1, key.encode()) + field(2, field(kind, b"")))
    )


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture(exif=exif)


def white_background_palette():
    image = Image.fromarray(mask_pixels()).convert("P")
    image.putpalette([255, 255, 255, 0, 0, 0])
    return encode(image)


def changed(**cases):
    return {name: record(changes) for name, changes in cases.items()}


def image_cases():
    images = {
        "image_empty": b"",
        "format_lies": picture(0, "PNG"),
        "jpeg_grey": picture(mode="L"),
        "jpeg_cmyk": picture(mode="CMYK"),
        "jpeg_progressive": picture(progressive=True),
        "jpeg_truncated": picture()[:1500],
        "jpeg_without_end": picture()[:-2],
        "jpeg_trailing_junk": picture() + b"junk",
        "jpeg_exif_rotated": rotated(),
        **{f"png_{mode}": picture(0, "PNG", mode) for mode in ("L", "RGBA", "P")},
        "png_16_bit": mask(999, dtype=np.uint16),
        "png_truncated": picture(0, "PNG")[:1500],
        **{f"bmp_{mode}": picture(0, "BMP", mode) for mode in ("RGB", "L", "RGBA", "1")},
        "bmp_truncated": picture(0, "BMP")[:1500],
        **{kind.lower(): picture(0, kind) for kind in ("GIF", "WEBP", "TIFF")},
    }
    sized = {
        f"image_{w}x{h}": {IMAGE: [picture(size=(w, h))], COLUMNS: [w], ROWS: [h]}
        for w, h in ((1, 1), (400, 2))
    }
    return changed(
        **{name: {IMAGE: [data]} for name, data in images.items()},
        **sized,
        image_absent={IMAGE: None},
        image_twice={IMAGE: [picture()] * 2},
        format_raw={FORMAT: [b"raw"], IMAGE: [bytes(3 * PIXELS)]},
        format_raw_but_jpeg={FORMAT: [b"raw"]},
        size_absent={ROWS: None, COLUMNS: None},
        size_wrong={ROWS: [5], COLUMNS: [5]},
        size_wrong_with_area={ROWS: [5], COLUMNS: [5], AREA: [491.5, 675.8]},
        height_float={ROWS: [48.0]},
        height_twice={ROWS: [48, 48]},
        height_no_kind={ROWS: []},
    ) | {"height_typed_empty": typed_empty(record(), ROWS, 3)}


def class_cases():
    return changed(
        text_unknown_all={TEXT: [b"zzz"] * 2},
        text_unknown_first={TEXT: [b"zzz", b"dog"], LABEL: [1, 2]},
        text_display_name={TEXT: [b"Cat"] * 2},
        text_empty={TEXT: [b""] * 2},
        text_trailing_space={TEXT: [b"cat "] * 2},
        text_disagrees={TEXT: [b"dog"] * 2},
        text_absent={TEXT: None},
        text_int={TEXT: [1, 1]},
        label_absent={LABEL: None},
        label_float={LABEL: [1.0, 1.0]},
        label_0_with_text={LABEL: [0, 0]},
        classes_absent={TEXT: None, LABEL: None},
        classes_short={TEXT: [b"cat"], LABEL: [1]},
        classes_long={TEXT: [b"cat"] * 3, LABEL: [1] * 3},
        **{f"label_{value}": {TEXT: None, LABEL: [value] * 2} for value in (0, -1, 2, 3)},
    )


def box_cases():
    source_ids = [
        "",
        "a1.jpg",
        "16777217",
        "1.5",
        "007",
        " 7 ",
        "1e3",
        "0x1f",
        "2007_01",
        "9" * 20,
        "1" * 40,
        "nan",
        "-7",
    ]
    return {
        "sound": record(),
        **{f"boxes_{count}": record(boxes=count) for count in (0, 99, 100, 101, 238)},
        "boxes_101_half_crowd": record({CROWD: [1] * 50 + [0] * 51}, boxes=101),
        "boxes_101_half_flat": record({XMAX: [0.2] * 50 + [0.6] * 51}, boxes=101),
        "boxes_0_keys_absent": {
            key: values for key, values in record().items() if "object" not in key
        },
        "boxes_0_wrong_type": typed_empty(record(boxes=0), LABEL, 2),
        "box_inverted_only": record({XMIN: [0.6], XMAX: [0.2]}, boxes=1),
    } | changed(
        xmin_int={XMIN: [0, 0]},
        xmin_short={XMIN: [0.2]},
        xmin_absent={XMIN: None},
        crowd_short={CROWD: [0]},
        crowd_long={CROWD: [0] * 3},
        crowd_double={CROWD: [0] * 4},
        crowd_all={CROWD: [1, 1]},
        crowd_all_twos={CROWD: [2, 2]},
        crowd_one={CROWD: [1, 0]},
        area_short={AREA: [491.5]},
        area_int={AREA: [1, 1]},
        difficult_short={"image/object/difficult": [0]},
        group_of_short={"image/object/group_of": [0]},
        weight_short={WEIGHT: [1.0]},
        weight_zero={WEIGHT: [0.0] * 2},
        weight_negative={WEIGHT: [-1.0] * 2},
        weight_half={WEIGHT: [0.5] * 2},
        box_pixels={XMIN: [12.0] * 2, YMIN: [10.0] * 2, XMAX: [40.0] * 2, YMAX: [30.0, 35.0]},
        **{f"box_to_{value}": {XMAX: [value, 0.6]} for value in (1.05, 1.1, 1.2)},
        box_negative={XMIN: [-0.1, 0.2]},
        box_just_outside={XMIN: [1.01, 0.2], XMAX: [1.05, 0.6]},
        box_inverted={XMIN: [0.6, 0.2], XMAX: [0.2, 0.6]},
        box_flat={XMAX: [0.2, 0.6]},
        box_nan={XMIN: [math.nan, 0.2]},
        box_infinite={XMAX: [math.inf, 0.6]},
        source_id_absent={SOURCE_ID: None},
        source_id_int={SOURCE_ID: [7]},
        **{f"source_id_'{text}'": {SOURCE_ID: [text.encode()]} for text in source_ids},
        **{f"image_label_{value}": {"image/class/label": [value]} for value in (0, 2, 3)},
    )


def mask_cases():
    half, block = mask(size=(32, 24)), mask_pixels().astype(float).ravel().tolist()
    masks = {
        "ones": [mask()] * 2,
        "255": [mask(255)] * 2,
        "rgb_111": [encode(np.dstack([mask_pixels()] * 3))] * 2,
        "rgb_100": [encode(np.dstack([mask_pixels(), mask_pixels(0), mask_pixels(0)]))] * 2,
        "16_bit_ones": [mask(dtype=np.uint16)] * 2,
        "white_background": [white_background_palette()] * 2,
        "jpeg": [encode(mask_pixels(255), "JPEG")] * 2,
        "half_size": [half] * 2,
        "mixed_sizes": [mask(), half],
        "one_for_two": [mask()],
        "three_for_two": [mask()] * 3,
        "absent": None,
        "blank": [b"", mask()],
        "cut": [mask()[:-20], mask()],
        "floats": [0.3 * value for value in block] * 2,
        "floats_of_bad_length": [1.0] * 100,
    }
    return {f"masks_{name}": record({MASK: values}) for name, values in masks.items()} | {
        "masks_no_boxes": record(boxes=0),
        "masks_floats_without_size": record(
            {MASK: block * 2, ROWS: None, COLUMNS: None, AREA: [491.5, 675.8]}
        ),
    }


def keypoint_cases():
    return changed(**{f"keypoints_{n}": {KEY_X: [0.3] * n, KEY_Y: [0.3] * n} for n in (0, 3, 5, 6)})


PLAIN = box_cases() | class_cases() | image_cases()

# Faults that no input code can notice. Each has a test of what comes out.
TRUE_BOXES = {XMIN: [0.1, 0.2], YMIN: [0.2, 0.1], XMAX: [0.6, 0.7], YMAX: [0.7, 0.5]}
WRONG_FORMAT = changed(
    divided_twice={
        key: [it / (WIDTH if key in (XMIN, XMAX) else HEIGHT) for it in values]
        for key, values in TRUE_BOXES.items()
    },
    ordered_extents=TRUE_BOXES | {XMAX: [0.5, 0.5], YMAX: [0.5, 0.4]},
    axes_exchanged=dict(zip((YMIN, XMIN, YMAX, XMAX), TRUE_BOXES.values(), strict=True)),
)
_LOWER_LEFT = {XMIN: [0.1] * 3, XMAX: [0.3] * 3, YMIN: [0.5] * 3, YMAX: [0.8, 0.85, 0.9]}
UNNOTICED = {
    "plain": WRONG_FORMAT
    | changed(
        true_boxes=TRUE_BOXES,
        whole_image={XMIN: [0.0] * 2, YMIN: [0.0] * 2, XMAX: [1.0] * 2, YMAX: [1.0] * 2},
        two_classes={YMAX: [0.6] * 2, LABEL: [1, 2], TEXT: [b"cat", b"dog"]},
    )
    | {"three_classes": record({LABEL: [1, 2, 3], TEXT: [b"cat", b"dog", b"fox"]}, boxes=3)},
    "png-masks": changed(whole_masks={MASK: [encode(mask_pixels(0) + 1)] * 2}),
    "keypoints": {"swapped": record(_LOWER_LEFT | {KEY_X: [0.7] * 9, KEY_Y: [0.2] * 9}, boxes=3)},
    "other-map": {"cats": record()},
    "spelt-map": changed(spellings={LABEL: [1, 2], TEXT: [b"cat", b"cat "]}),
}
EVERY_TRAINER = ("od-api", "od-api-legacy", "efficientdet", "model-garden")

# Each configuration, with the trainers that have it and the records that are read with it.
SETUPS = {
    "plain": (EVERY_TRAINER, PLAIN),
    "png-masks": (("od-api", "od-api-legacy", "model-garden"), mask_cases()),
    "float-masks": (("od-api",), mask_cases()),
    "keypoints": (("od-api",), keypoint_cases()),
    "other-map": (("od-api",), {}),
    "spelt-map": (("od-api",), {}),
    "csv": (("model-garden",), class_cases()),
    "regenerate": (
        ("efficientdet", "model-garden"),
        {k: v for k, v in PLAIN.items() if k.startswith("source_id")},
    ),
}
