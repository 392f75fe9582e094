"""The masks that `convert` draws, held to pycocotools' pixels and Pillow's idea of upright."""

import io
import json

import fastscan
import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask as reference
from support import MASK, XMAX, XMIN, YMAX, YMIN, flowing, picture, run, write_bytes

# pycocotools' `decode` warns under NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

ORIENTATION = 274
SIZE = (40, 30)
TRIANGLE = [[4, 3, 21, 3, 4, 12]]


def write_coco(folder, images, box=None):
    """Each image is its bytes, the size that the annotations state, and its segmentations."""
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "cat"}]}
    for number, (data, (width, height), segmentations) in enumerate(images, 1):
        name = f"{number:03}.jpg"
        write_bytes(folder / "in" / name, data)
        coco["images"].append({"id": number, "file_name": name, "width": width, "height": height})
        for segmentation in segmentations:
            coco["annotations"].append(
                {
                    "id": len(coco["annotations"]) + 1,
                    "image_id": number,
                    "category_id": 1,
                    "bbox": box or [0, 0, width, height],
                    "segmentation": segmentation,
                }
            )
    return write_bytes(folder / "in" / "instances.json", json.dumps(coco))


def converted(source, out):
    run("convert", source, "--out", out, "--masks")
    found = [it.features for it in fastscan.records(out)]
    return sorted(found, key=lambda features: features["image/filename"][0])


def masks_of(features):
    return [np.asarray(Image.open(io.BytesIO(it))) for it in features[MASK]]


def drawn(polygons, size):
    return reference.decode(reference.merge(reference.frPyObjects(polygons, *size[::-1])))


def random_polygons(rng, size):
    """Parts that cross themselves, each other and the image's edges."""
    reach, decimals = rng.choice([0, 0.2, 5]), rng.integers(0, 4)
    parts = [
        rng.uniform(-reach, 1 + reach, (n, 2)) for n in rng.integers(3, 12, rng.integers(1, 4))
    ]
    polygons = [(part * size).round(decimals).ravel().tolist() for part in parts]
    return polygons, drawn(polygons, size)


def random_pixels(rng, size):
    return np.asfortranarray(rng.random(size[::-1]) < rng.choice([0.02, 0.5, 0.98, 1]), np.uint8)


def random_plain_rle(rng, size):
    pixels = random_pixels(rng, size)
    changes = np.flatnonzero(np.diff(pixels.ravel("F"), prepend=0))
    counts = np.diff([0, *changes, pixels.size]).tolist()
    rle = {"size": pixels.shape, "counts": counts}
    return rle, reference.decode(reference.frPyObjects(rle, *pixels.shape))


def random_compressed_rle(rng, size):
    rle = reference.encode(random_pixels(rng, size))
    return rle | {"counts": rle["counts"].decode()}, reference.decode(rle)


@pytest.mark.parametrize("make", [random_polygons, random_plain_rle, random_compressed_rle])
def test_masks_have_the_pixels_of_pycocotools(tmp_path, make):
    rng = np.random.default_rng(0)
    images, expected = [], []
    for seed in range(30):
        size = tuple(rng.integers(8, 120, 2).tolist())
        objects = [it for it in (make(rng, size) for _ in range(20)) if it[1].any()]
        images.append((picture(seed, size=size), size, [it[0] for it in objects]))
        expected.append([it[1] for it in objects])
    records = converted(write_coco(tmp_path, images), tmp_path / "out")
    for features, pixels in zip(records, expected, strict=True):
        np.testing.assert_array_equal(masks_of(features), pixels)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mask_drawn_on_the_upright_photo_is_turned_with_its_box(tmp_path, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    photo = picture(size=SIZE, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(photo))).size
    # A mirrored photo keeps its size, so only a quarter turn beside it shows the tool's frame.
    witness = Image.Exif()
    witness[ORIENTATION] = 6
    images = [
        (photo, upright, [TRIANGLE]),
        (picture(1, size=SIZE, exif=witness), SIZE[::-1], [TRIANGLE]),
    ]
    features = converted(write_coco(tmp_path, images, box=[4, 3, 17, 9]), tmp_path / "out")[0]

    stored = Image.open(io.BytesIO(features[MASK][0]))
    assert stored.size == SIZE
    corners = np.array([features[key][0] for key in (XMIN, YMIN, XMAX, YMAX)]) * (SIZE * 2)
    np.testing.assert_allclose(stored.getbbox(), corners, atol=1.01)
    stored.getexif()[ORIENTATION] = orientation
    np.testing.assert_array_equal(ImageOps.exif_transpose(stored), drawn(TRIANGLE, upright))


@pytest.mark.parametrize(
    ("segmentation", "cause"),
    [
        ([[0, 0, 1e300, 0, 5, 5]], "far outside the image"),
        ([[0, 0, 5, 5]], "fewer than three points"),
        ([[0, 0, 100, 100] * 40_000], "pixels long"),
        ([[0, 0, 1, 0, 1, 1]] * 10_001, "more than 10000 polygons"),
        ([["a", 0, 5, 0, 5, 5]], "neither a list of polygons nor an RLE"),
        ({"size": [30, 40], "counts": [5, 5]}, "add up to 10 pixels"),
        ({"size": [30, 40], "counts": [2**32 - 1, 1201]}, "add up to 4294968496 pixels"),
        ({"size": [30, 40], "counts": [-1, 1201]}, "list of non-negative integers"),
        ({"size": [30, 40], "counts": "o" * 40}, "counts cannot be decoded"),
        ({"size": [2**31, 2**31], "counts": [1200]}, "the image has 40x30"),
        ({"counts": [1200]}, "must be [height, width]"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_an_outline_that_cannot_be_drawn_is_named(tmp_path, segmentation, cause):
    source = write_coco(tmp_path, [(picture(size=SIZE), SIZE, [TRIANGLE, segmentation])])
    done = run("convert", source, "--out", tmp_path / "out", "--masks")
    said = flowing(done.stdout + done.stderr)
    assert done.returncode != 0
    assert cause in said
    assert source.name in said.replace(" ", "")
