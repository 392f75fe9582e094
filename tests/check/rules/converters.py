"""True boxes, and the mistakes with which converters write them."""

import functools

from PIL import Image
from support import IMAGE, LABEL, SOURCE_ID, TEXT, XMAX, XMIN, YMAX, YMIN, encode

CORNERS = (XMIN, YMIN, XMAX, YMAX)
# Each takes a box in some unit, as xmin, ymin, xmax and ymax.
FORMS = {
    "xyxy": lambda a, b, c, d: (a, b, c, d),
    "yxyx": lambda a, b, c, d: (b, a, d, c),
    "xywh": lambda a, b, c, d: (a, b, c - a, d - b),
    "yxhw": lambda a, b, c, d: (b, a, d - b, c - a),
    "cxcywh": lambda a, b, c, d: ((a + c) / 2, (b + d) / 2, c - a, d - b),
    "cycxhw": lambda a, b, c, d: ((b + d) / 2, (a + c) / 2, d - b, c - a),
    "xxyy": lambda a, b, c, d: (a, c, b, d),
    "yyxx": lambda a, b, c, d: (b, d, a, c),
    "x2y2x1y1": lambda a, b, c, d: (c, d, a, b),
    "x1y2x2y1": lambda a, b, c, d: (a, d, c, b),
    "x2y1x1y2": lambda a, b, c, d: (c, b, a, d),
}
# The factors by which normalised x and y are multiplied.
UNITS = {
    "fractions": lambda w, h: (1, 1),
    "pixels": lambda w, h: (w, h),
    "percent": lambda w, h: (100, 100),
    "permille": lambda w, h: (1000, 1000),
    "twice": lambda w, h: (1 / w, 1 / h),
    "crossed": lambda w, h: (w / h, h / w),
}
UNFIXABLE = {
    "ymax from xmin": lambda box, size: (*box[:3], box[0]),
    "xmax from xmin": lambda box, size: (box[0], box[1], box[0], box[3]),
    "ymax from xmax's pixels": lambda box, size: (*box[:3], box[2] * size[0] / size[1]),
    "integer division": lambda box, size: tuple(float(it > 0.999) for it in box),
}


def written_as(name):
    if name in UNFIXABLE:
        return UNFIXABLE[name]
    form, _, unit = name.partition(":")
    if unit == "positional":
        in_pixels = written_as(f"{form}:pixels")
        return lambda box, size: tuple(
            value / side for value, side in zip(in_pixels(box, size), size * 2, strict=True)
        )

    def write(box, size):
        scale = UNITS[unit or "fractions"](*size) * 2
        return FORMS[form](*(value * by for value, by in zip(box, scale, strict=True)))

    return write


def true_boxes(rng, count, sides=(0.08, 0.4), area=(0, 1)):
    boxes = []
    for _ in range(count):
        room = area[1] - area[0]
        width, height = (room * rng.uniform(*sides) for _ in "wh")
        x, y = (rng.uniform(area[0], area[1] - it) for it in (width, height))
        boxes.append((x, y, x + width, y + height))
    return boxes


@functools.cache
def _blank(size):
    return encode(Image.new("1", size))


def image_of(number, boxes, size=(160, 120), changes=None):
    """A record with a picture of its own, whose objects are cats and dogs in turn."""
    return {
        IMAGE: [_blank(size) + b"%d" % number],
        SOURCE_ID: [b"%d" % (number + 1)],
        "image/width": [size[0]],
        "image/height": [size[1]],
        LABEL: [1 + at % 2 for at in range(len(boxes))],
        TEXT: [(b"cat", b"dog")[at % 2] for at in range(len(boxes))],
        **{key: [float(box[at]) for box in boxes] for at, key in enumerate(CORNERS)},
        **(changes or {}),
    }


def boxes_in(features):
    return list(zip(*(features.get(key, []) for key in CORNERS), strict=True))
