"""Makes a PNG of an image that the trainers cannot read."""

from __future__ import annotations

import contextlib
import io
import os
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

_BITS_PER_SAMPLE, _PHOTOMETRIC, _ORIENTATION, _MAX_SAMPLE_VALUE = 258, 262, 274, 281
_WHITE_IS_ZERO = 0
_WHITE = 2**16 - 1
# The largest values of the sensors whose data is stored in 16-bit samples.
_SENSOR_WHITES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
# For each EXIF orientation, the member of Pillow's Transpose that undoes it.
_TO_STORED = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


class Reencoder:
    """Converts images to PNG. It needs all image folders, because 16-bit TIFFs share one scale."""

    def __init__(self, folders: Iterable[tuple[str, Sequence[str]]]) -> None:
        self._folders = folders
        self._white: int | None = None
        self._lock = threading.Lock()

    def __call__(self, image: bytes) -> bytes:
        """Return the image as a PNG. The core reports any exception as a problem."""
        from PIL import Image, UnidentifiedImageError

        try:
            picture: Image.Image = Image.open(io.BytesIO(image))
        except UnidentifiedImageError:
            raise ValueError("neither TensorFlow nor Pillow can decode the image") from None
        if picture.mode in ("I", "F"):
            raise ValueError(
                "the image has signed or 32-bit samples, and there is no single correct way to "
                "scale them"
            )
        # Pillow rotates a TIFF when it loads it, and then forgets the orientation.
        tags = dict(getattr(picture, "tag_v2", {}))
        if picture.mode.startswith("I;16"):
            white = _declared_white(picture) or self._dataset_white()
            picture = _stretched(picture, white, tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO)
        elif picture.mode != "L":
            picture = picture.convert("RGB")
            if 16 in tags.get(_BITS_PER_SAMPLE, ()) and max(picture.tobytes()) < 16:
                raise ValueError(
                    "the image uses at most 12 of its 16 bits per colour, so it would be nearly "
                    "black. Save it with 8 bits per colour"
                )
        if undo := _TO_STORED.get(tags.get(_ORIENTATION, 1)):
            picture = picture.transpose(Image.Transpose[undo])
        png = io.BytesIO()
        picture.save(png, "PNG", compress_level=3, exif=b"")
        return png.getvalue()

    def _dataset_white(self) -> int:
        with self._lock:
            if self._white is None:
                self._white = _white_of(
                    os.path.join(folder, name)
                    for folder, names in self._folders
                    for name in names
                    if name.lower().endswith((".tif", ".tiff"))
                )
            return self._white


def _declared_white(picture: Image) -> int | None:
    tags = getattr(picture, "tag_v2", {})
    bits = tags.get(_BITS_PER_SAMPLE, (16,))[0]
    largest = min(2**bits - 1, tags.get(_MAX_SAMPLE_VALUE, (_WHITE,))[0])
    # Some programs state the brightest pixel of each image, which is no scale.
    return largest if largest in _SENSOR_WHITES[:-1] else None


def _white_of(paths: Iterable[str]) -> int:
    """Return the maximum value of the smallest bit depth that fits all of these images."""
    import numpy as np
    from PIL import Image

    brightest = 0
    for path in paths:
        # An image that cannot be read is reported when its own turn comes.
        with contextlib.suppress(Exception), Image.open(path) as picture:
            if picture.mode.startswith("I;16") and _declared_white(picture) is None:
                brightest = max(brightest, int(np.asarray(picture).max()))
        if brightest > _SENSOR_WHITES[-2]:
            break
    return next(white for white in _SENSOR_WHITES if white >= brightest)


def _stretched(picture: Image, white: int, inverted: bool) -> Image:
    """Scale `white` to the 16-bit maximum, because TensorFlow keeps only the high byte."""
    import numpy as np
    from PIL import Image

    samples = np.asarray(picture).astype(np.uint32)
    if samples.max() > white:
        raise ValueError(f"the image has pixel values above {white}, which was assumed to be white")
    samples = samples * _WHITE // white
    return Image.fromarray((_WHITE - samples if inverted else samples).astype(np.uint16))
