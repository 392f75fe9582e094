"""Decodes images and masks so that they come out as they do in TensorFlow."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fastscan import _core
from fastscan._results.annotations import Dimensions

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, in stored pixels."""

MOST_PIXELS = 64_000_000
# Pillow reads more formats, but drawing them would suggest that the trainer can read them too.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP")
_TOO_LARGE = f"has more than {MOST_PIXELS // 10**6} million pixels"
_DAMAGED = "cannot be decoded"
# The filters belong to the whole process, so two threads must not swap them at the same time.
_WARNING_FILTERS = threading.Lock()


class UndecodableError(Exception):
    """An image cannot be decoded. The message continues a sentence that starts with "the image"."""


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with _WARNING_FILTERS, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        # Nothing is drawn transparent, and Pillow warns when it drops a palette's transparency.
        image.info.pop("transparency", None)
        # In one piece, the decoder neither copies the bytes nor takes the GIL between blocks.
        image.decodermaxblock = len(data)
        yield image
    except Image.DecompressionBombError:
        raise UndecodableError(_TOO_LARGE) from None
    except Exception:  # Pillow's decoders raise errors of many types for bad bytes.
        raise UndecodableError(_DAMAGED) from None


def require_drawable(size: Dimensions) -> None:
    if size[0] * size[1] > MOST_PIXELS:
        raise UndecodableError(_TOO_LARGE)


def fitted(size: Dimensions, longest: int | None) -> Dimensions:
    scale = 1 if longest is None else longest / max(size)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def decode_image(data: bytes, longest: int | None) -> tuple[Image.Image, Dimensions]:
    """Return RGB pixels, scaled if `longest` is given, and the stored size. EXIF is ignored."""
    with _opened(data) as image:
        width, height = size = image.size
    wanted = fitted(size, longest)
    rgb = decode_area(data, max(min(width // wanted[0], height // wanted[1]), 1), None).pixels
    return rgb.resize(wanted, Image.Resampling.BILINEAR, reducing_gap=2), size


class Part(NamedTuple):
    """RGB pixels from `origin` on, with one pixel for each `reduction` stored ones."""

    pixels: Image.Image
    reduction: int
    origin: tuple[int, int]
    is_whole: bool


def decode_area(data: bytes, reduction: int, area: Area | None) -> Part:
    """Decode at least `area`, or the full image, scaled down by at most `reduction`.

    Only a JPEG can be cropped, or scaled down by 2, 4 or 8, while it is decoded. Other formats are
    decoded in full.
    """
    with _opened(data) as image:
        reduction = min(reduction, *image.size)
        excerpt = None
        if area or reduction >= 8:
            excerpt = _core.jpeg_excerpt(data, area or (0, 0, *image.size), reduction >= 8)
    data, origin = excerpt or (data, (0, 0))
    with _opened(data) as image:
        width, height = image.size
        drafted = image.draft(None, (max(width // reduction, 1), max(height // reduction, 1)))
        image.load()
        rgb = image if image.mode == "RGB" else _eight_bit(image).convert("RGB")
    # Profiles and comments would otherwise be copied into the output.
    rgb.info.clear()
    reduction = round(width / drafted[1][2]) if drafted else 1
    return Part(rgb, reduction, origin, is_whole=area is None or excerpt is None)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Convert to 8 bits by keeping the high byte, as TensorFlow does. Pillow would clip."""
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def decode_mask(data: bytes, size: Dimensions) -> NDArray[np.bool_]:
    """Decode a mask to one 8-bit channel, resize it to `size`, and return where it is above 0."""
    require_drawable(_core.describe_image(data)[1] or (0, 0))
    grey = _core.decode_mask(data)
    if grey is None:
        raise UndecodableError(_DAMAGED)
    return np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.NEAREST)) > 0


def decode_ids(data: bytes, size: Dimensions) -> tuple[NDArray[np.int32], Dimensions, str]:
    """Return each pixel's id after resizing to `size`, the stored size, and the encoding.

    The encoding is "grey", "palette", or "colour" for COCO's segment ids, which are red + 256 *
    green + 65,536 * blue.
    """
    with _opened(data) as image:
        small = image.resize(size, Image.Resampling.NEAREST)
        if len(small.getbands()) < 3:
            plane = small.getchannel(0) if small.mode == "LA" else small
            kind = "palette" if small.mode == "P" else "grey"
            return np.asarray(plane).astype(np.int32), image.size, kind
        rgb = np.asarray(small.convert("RGB")).astype(np.int32)
    if (rgb == rgb[..., :1]).all():
        return rgb[..., 0], image.size, "grey"
    return rgb @ np.array([1, 1 << 8, 1 << 16], np.int32), image.size, "colour"
