"""Where boxes, masks and keypoints land, pixel by pixel, on an image that is not square."""

import struct
import zlib

import fastscan
import numpy as np
import pytest
from fastscan._render.pictures.draw import draw
from fastscan._render.pictures.label_room import LabelRoom
from fastscan._render.pictures.pen import MARK, PALETTE
from fastscan._render.pictures.pixels import decode_mask
from fastscan._scan.records import annotations_of
from PIL import Image, PngImagePlugin
from support import IMAGE, LABEL, MASK, TEXT, XMAX, XMIN, YMAX, YMIN, encode, run, write

WIDTH, HEIGHT = 400, 200
GREY = 90
BLANK = encode(np.full((HEIGHT, WIDTH, 3), GREY, np.uint8))
# Left, top, right and bottom. No exchange of axes or corners gives the same box.
PIXELS = (40, 60, 280, 180)
FRACTIONS = (0.1, 0.3, 0.7, 0.9)
NAN, INF = float("nan"), float("inf")


def boxed(*boxes):
    columns = zip((XMIN, YMIN, XMAX, YMAX), zip(*boxes, strict=True), strict=True)
    return {IMAGE: [BLANK], **{key: list(map(float, values)) for key, values in columns}}


def tao(values, **more):
    keys = (f"target/coordinates_{end}" for end in ("x1", "y1", "x2", "y2"))
    return {key: [float(value)] for key, value in zip(keys, values, strict=True)} | more


def extent(hit):
    return Image.fromarray(hit).getbbox()


def where(image, colour):
    return extent((np.asarray(image) == colour).all(axis=2))


def lit(image):
    """The outline without the dark edge around it."""
    return extent(np.asarray(image).max(axis=2) > 150)


@pytest.fixture
def drawn(tmp_path):
    def drawn(features, **options):
        path = write(tmp_path / "a.record", [features])
        return draw(annotations_of(next(fastscan.records(path))), {}, **options)

    return drawn


def test_the_command_puts_boxes_and_masks_where_they_belong(tmp_path):
    plane = np.zeros((HEIGHT, WIDTH), np.uint8)
    plane[100:150, 200:260] = 1
    path = write(tmp_path / "a.record", [boxed(FRACTIONS) | {MASK: [encode(plane)]}])
    run("show", path, "--out", tmp_path / "out", status=0)
    image = Image.open(tmp_path / "out/a-000000.png")
    assert (image.size, lit(image)) == ((WIDTH, HEIGHT), PIXELS)
    inside = np.s_[65:175, 45:275]
    assert np.array_equal((np.asarray(image) != GREY).any(axis=2)[inside], plane[inside] > 0)


@pytest.mark.parametrize(
    ("features", "box_format"),
    [
        ({"image": [BLANK], "objects/bbox": [0.3, 0.1, 0.9, 0.7]}, None),
        ({"image": [BLANK], "objects/bbox": [0.1, 0.3, 0.7, 0.9]}, "REL_XYXY"),
        ({"image": [BLANK], "objects/bbox": [60.0, 40.0, 180.0, 280.0]}, "YXYX"),
        ({"image": [BLANK], "objects/bbox": [40.0, 60.0, 240.0, 120.0]}, "XYWH"),
        (tao(FRACTIONS) | {"frame/encoded": [BLANK]}, None),
    ],
)
def test_every_layout(drawn, tmp_path, features, box_format):
    if box_format:
        (tmp_path / "features.json").write_text(f'{{"bboxFormat": "{box_format}"}}')
    picture = drawn(features)
    assert (lit(picture.image), picture.notes) == (PIXELS, ())


def test_a_pixel_layout_without_an_image(drawn):
    picture = drawn(tao(PIXELS) | {"frame/width": [WIDTH], "frame/height": [HEIGHT]}, longest=WIDTH)
    assert (lit(picture.image), picture.notes) == (PIXELS, ("the record has no image",))


def test_float_masks_and_keypoints(drawn):
    planes = np.zeros((2, HEIGHT, WIDTH))
    planes[1, 100:150, 200:260] = 0.5
    points = {"image/object/keypoint/x": [0.25, NAN], "image/object/keypoint/y": [0.75, NAN]}
    features = boxed(*[(NAN,) * 4] * 2) | {LABEL: [1, 2], MASK: planes.ravel().tolist()} | points
    image = drawn(features).image
    assert where(image.crop((0, 0, WIDTH, HEIGHT)), PALETTE[2]) == (200, 100, 260, 150)
    assert image.getpixel((100, 150)) == PALETTE[1]


def test_the_marked_box_is_red_at_any_scale(drawn):
    image = drawn(boxed((0.8, 0.1, 0.9, 0.2), FRACTIONS), marked=1, longest=WIDTH // 4).image
    assert where(image, MARK) == tuple(side // 4 for side in PIXELS)


def test_exif_is_ignored_and_not_passed_on(drawn):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = encode(Image.new("RGB", (WIDTH, HEIGHT)), "JPEG", exif=exif, comment=b"private")
    picture = drawn(boxed(FRACTIONS) | {IMAGE: [turned]})
    assert (picture.image.size, lit(picture.image)) == ((WIDTH, HEIGHT), PIXELS)
    assert b"private" not in picture.as_jpeg()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("box", "note"),
    [
        ((0.7, 0.9, 0.1, 0.3), "dashed"),
        ((0.5, 0.5, 0.5, 0.5), "dashed"),
        ((-3e38, -3e38, 3e38, 3e38), "dashed"),
        ((NAN, 0, 1, 1), "NaN or infinite"),
        ((0, -INF, INF, 1), "NaN or infinite"),
        (PIXELS, "are in pixels"),
    ],
)
def test_invalid_boxes_are_noted(drawn, box, note):
    features = boxed(box) | {TEXT: ["猫\n".encode() + b"\xff"]}
    for marked in (None, 0, 5):
        assert note in " ".join(drawn(features, marked=marked).notes)


def claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + BLANK[24:29]
    return BLANK[:12] + header + struct.pack(">I", zlib.crc32(header)) + BLANK[33:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("data", "note"),
    [
        (b"", "cannot be decoded"),
        (BLANK[:100], "cannot be decoded"),
        (encode(Image.new("RGB", (8, 8)), "TIFF"), "cannot be decoded"),
        (claiming(10_000, 10_000), "more than 64 million pixels"),
        (claiming(2**31 - 1, 1), "more than 64 million pixels"),
    ],
    ids=["empty", "cut", "tiff", "large", "thin"],
)
def test_boxes_are_drawn_without_a_usable_image(drawn, data, note):
    picture = drawn(boxed(FRACTIONS) | {IMAGE: [data], MASK: [data]})
    assert note in picture.notes[0]
    assert picture.notes[1] == "1 mask is too large or too damaged to decode"
    assert lit(picture.image)


def test_a_crowd_is_not_buried_under_labels(drawn):
    cells = [(x / 35, y / 20) for x in range(35) for y in range(20)]
    features = boxed(*((x, y, x + 0.025, y + 0.045) for x, y in cells))
    features |= {IMAGE: [encode(Image.new("RGB", (1400, 800)))], TEXT: [b"bottle"] * 700}
    pixels = np.asarray(drawn(features).image)[:800]
    assert pixels[18::40, 0::40].any(axis=2).all()
    assert pixels[18::40, 18::40].any(axis=2).sum() <= 4


def test_masks_stop_at_their_allowance(drawn):
    features = boxed(*[FRACTIONS] * 3) | {MASK: [BLANK] * 3}
    assert drawn(features, mask_pixels=WIDTH * HEIGHT).notes == (
        "2 masks are not drawn, to save time",
    )


def odd_masks():
    rng = np.random.default_rng(0)
    dim = rng.integers(0, 6, (30, 40, 4), np.uint8)
    indexed = Image.fromarray(dim[..., 0] % 3)
    indexed.putpalette([255, 255, 255, 1, 0, 0, 128, 0, 0])
    srgb = PngImagePlugin.PngInfo()
    srgb.add(b"sRGB", b"\0")
    return {
        "1-bit": encode(dim[..., 0] > 2),
        "16-bit": encode(rng.integers(0, 512, (30, 40), np.uint16)),
        "rgb": encode(dim[..., :3]),
        "srgb": encode(dim[..., :3] * 5, pnginfo=srgb),
        "rgba": encode(dim),
        "grey and alpha": encode(dim[..., :2]),
        "palette": encode(indexed, transparency=0),
    }


@pytest.mark.parametrize("kind", odd_masks())
def test_masks_have_the_area_that_the_scan_measures(kind):
    data = odd_masks()[kind]
    area = fastscan._core.describe_image(data, measure=True)[3]
    assert 0 < area < 30 * 40
    assert decode_mask(data, (40, 30)).sum() == area


def test_an_empty_box_does_not_hide_that_the_others_are_pixels(drawn):
    picture = drawn(boxed(PIXELS, (0, 0, 0, 0)))
    assert "are in pixels" in picture.notes[0]
    assert lit(picture.image)[2:] == PIXELS[2:]


@pytest.mark.parametrize("count", [5, 50, 700])
def test_a_label_covers_no_neighbour_and_no_other_label(count):
    cells = [(x * 40, 20 + y * 38) for y in range(20) for x in range(35)][:count]
    boxes = [(x, y, x + 36, y + 35) for x, y in cells]
    owners = np.full((800, 1400), -1)
    for number, (left, top, right, bottom) in enumerate(boxes):
        owners[top : bottom + 1, left : right + 1] = number
    room = LabelRoom((1400, 800), boxes)
    for number, box in enumerate(boxes):
        left, top, right, bottom = room.take(box, 30, 16)
        covered = owners[top : bottom + 1, left : right + 1]
        assert set(covered.flat) <= {-1, number}
        covered[:] = -2
