"""The shape of each workload."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from workloads import general, pictures
from workloads.copies import Copies
from workloads.dataset import Dataset

# Raise this with any change to the bytes or the truth, so that cached workloads are written anew.
VERSION = 1


@dataclass(frozen=True)
class Recipe:
    draw: Callable[[Generator, int], Dataset | general.General]
    records: int
    files: int = 1
    """At most so many: a scaled-down workload may have fewer records than this."""
    masks: str = "none"
    """How the masks are stored, which the peers must be told: none, png or float."""


def _sku(rng: Generator, records: int) -> Dataset:
    """Shop shelves, as in SKU110K: 148 boxes an image on average, and a few far more crowded."""
    crowded = np.append(rng.integers(400, 710, records // 200), 710)
    ordinary = records - len(crowded)
    counts = _share_out(rng, 148 * records - crowded.sum(), rng.gamma(11, size=ordinary))
    size = (1920, 2560)
    return Dataset(
        rng,
        rng.permutation(np.append(counts, crowded)),
        photos=[pictures.photo(rng, size, weight) for weight in np.linspace(750e3, 1250e3, 8)],
        size=size,
        classes=1,
        box_sides=(0.02, 0.09),
    )


def _coco(paint_mask: pictures.MaskPainter, rng: Generator, records: int) -> Dataset:
    """As in COCO: about seven objects an image, and one image in a hundred with none."""
    empty = records // 100
    counts = _share_out(rng, 23_121 * records // 3_200, rng.exponential(size=records - empty))
    return Dataset(
        rng,
        rng.permutation(np.pad(counts, (0, empty))),
        photos=[pictures.photo(rng, (640, 480), n) for n in np.linspace(110e3, 190e3, 16)],
        paint_mask=paint_mask,
    )


def _float_masks(rng: Generator, records: int) -> Dataset:
    size = (320, 240)
    return Dataset(
        rng,
        rng.poisson(7, records),
        photos=[pictures.photo(rng, size, 30e3)],
        size=size,
        paint_mask=pictures.smooth_mask,
        float_masks=True,
    )


def _tiny(rng: Generator, records: int, classes: int = 80, shuffle_keys: bool = False) -> Dataset:
    return Dataset(rng, rng.poisson(5, records), classes=classes, shuffle_keys=shuffle_keys)


def _thumbnails(rng: Generator, records: int, boxes: int = 5) -> Dataset:
    size = (64, 48)
    return Dataset(rng, rng.poisson(boxes, records), [pictures.photo(rng, size, 1e3)], size)


def _photos(rng: Generator, records: int) -> Dataset:
    """As in small public projects: JPEGs of 30 kB, and a tenth of the bytes in progressive ones."""
    size = (416, 416)
    photos = [pictures.photo(rng, size, weight) for weight in np.linspace(20e3, 36e3, 24)]
    photos.append(pictures.photo(rng, size, 70e3, progressive=True))
    return Dataset(rng, rng.poisson(3, records), photos, size)


def _png_photos(rng: Generator, records: int) -> Dataset:
    photos = [pictures.photo(rng, (640, 480), weight) for weight in np.linspace(30e3, 90e3, 8)]
    return Dataset(rng, rng.poisson(3, records), [*map(pictures.as_png, photos)])


def _copies(rng: Generator, records: int) -> Dataset:
    return Copies(rng, 1 + rng.poisson(4, records))


def _huge(rng: Generator, records: int) -> Dataset:
    size = (8320, 6240)
    return Dataset(rng, rng.poisson(50, records), [pictures.photo(rng, size, 50e6, 95)], size)


def _share_out(rng: Generator, total: int, weights: np.ndarray) -> np.ndarray:
    """Counts of at least one that follow `weights` and add up to exactly `total`."""
    return 1 + rng.multinomial(total - len(weights), weights / weights.sum())


RECIPES = {
    "sku": Recipe(_sku, 2_000),
    "shards": Recipe(_sku, 2_000, files=8),
    "masks": Recipe(partial(_coco, pictures.smooth_mask), 3_200, masks="png"),
    "tiny": Recipe(_tiny, 1_000_000),
    "photos": Recipe(_photos, 15_000),
    "png": Recipe(_png_photos, 800),
    # Not for detection.
    "table": Recipe(partial(general.General, general.table), 500_000),
    "tokens": Recipe(partial(general.General, general.tokens), 85_000),
    "arrays": Recipe(partial(general.General, general.arrays), 400),
    "episodes": Recipe(partial(general.General, general.episodes), 160, files=64),
    "sequences": Recipe(partial(general.General, general.sequences), 8_000),
    "small_shards": Recipe(_photos, 10_240, files=1_024),
    # Unkind to a fast path, and small enough to keep the slowest peer near five seconds.
    "shuffled": Recipe(partial(_tiny, shuffle_keys=True), 200_000),
    "ragged": Recipe(partial(_coco, pictures.ragged_mask), 200, masks="png"),
    "speckled": Recipe(partial(_coco, pictures.speckled_mask), 150, masks="png"),
    "float": Recipe(_float_masks, 100, masks="float"),
    "files": Recipe(_thumbnails, 5_000, files=5_000),
    "huge": Recipe(_huge, 6),
    # Pairs that differ tenfold in one respect.
    "files_x10": Recipe(_thumbnails, 50_000, files=50_000),
    "crowds": Recipe(partial(_thumbnails, boxes=150), 4_000),
    "crowds_x10": Recipe(partial(_thumbnails, boxes=1_500), 4_000),
    "classes": Recipe(partial(_tiny, classes=1_000), 100_000),
    "classes_x10": Recipe(partial(_tiny, classes=10_000), 100_000),
    "copies": Recipe(_copies, 100_000),
    "copies_x10": Recipe(_copies, 1_000_000),
}
# Each is another workload, with every file as a gzip stream.
GZIPPED = {"gz": "masks", "gz_shards": "small_shards"}
