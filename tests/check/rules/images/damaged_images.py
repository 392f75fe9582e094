"""Valid images in each format and variant, and seeded ways to damage them."""

import random
import struct
import zlib

import numpy as np
from PIL import Image
from support import encode

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def scene(seed, mode="RGB", size=None):
    """Smooth colours with some grain, in a size that seldom fills whole blocks."""
    rng = np.random.default_rng(seed)
    size = size or tuple(rng.integers(17, 90, 2))
    coarse = Image.fromarray(rng.integers(0, 256, (5, 5, 3), np.uint8)).resize(size)
    grain = rng.integers(-12, 13, (size[1], size[0], 3))
    return Image.fromarray((coarse + grain).clip(0, 255).astype(np.uint8)).convert(mode)


def png_of(chunks):
    return PNG_SIGNATURE + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks
    )


def chunks_of(png):
    chunks, at = [], len(PNG_SIGNATURE)
    while at < len(png):
        length, name = struct.unpack_from(">I4s", png, at)
        chunks.append((name, png[at + 8 : at + 8 + length]))
        at += length + 12
    return chunks


def interlaced_png(image, depth):
    """Pillow writes neither interlacing nor 16-bit colour."""
    pixels = np.asarray(image).repeat(depth // 8, axis=2)
    rows = [row for x, y, across, down in ADAM7 for row in pixels[y::down, x::across]]
    stream = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    header = struct.pack(">IIBBBBB", *image.size, depth, 2, 0, 0, 1)
    return png_of([(b"IHDR", header), (b"IDAT", stream), (b"IEND", b"")])


def resampled(jpeg, size, factors):
    """Gives a 4:2:2 or 4:2:0 file other luma factors with as many blocks, which Pillow cannot."""
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HHBBB", size[1], size[0], 3, 1, factors) + jpeg[at + 7 :]


def sound_jpegs(seed):
    codings = [{}, {"optimize": True}, {"progressive": True}]
    for coding in codings:
        for restarts in ({}, {"restart_marker_blocks": 1 + seed % 7}):
            options = {"quality": 40 + seed * 17 % 60, **coding, **restarts}
            for subsampling in range(3):
                yield encode(scene(seed), "JPEG", subsampling=subsampling, **options)
            yield encode(scene(seed, "L"), "JPEG", **options)
            yield encode(scene(seed, "CMYK"), "JPEG", **options)
    square = scene(seed, size=(64, 64))
    yield resampled(encode(square, "JPEG", subsampling=1), (32, 128), 0x12)
    yield resampled(encode(square, "JPEG", subsampling=2), (128, 32), 0x41)
    yield encode(scene(seed), "JPEG", keep_rgb=True)


def sound_pngs(seed):
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        yield encode(scene(seed, mode), "PNG", dpi=(72, 72))
    yield encode(scene(seed).quantize(4), "PNG", bits=2)
    yield encode(np.asarray(scene(seed, "L")).astype(np.uint16) * 257, "PNG")
    yield encode(scene(seed), "PNG", compress_level=0)
    yield from (interlaced_png(scene(seed), depth) for depth in (8, 16))


def sound_gifs(seed):
    yield encode(scene(seed), "GIF")
    yield encode(scene(seed, "L"), "GIF", interlace=False)
    yield encode(scene(seed).quantize(6), "GIF", transparency=1, comment=b"a comment")
    later = [scene(seed + step, size=(40, 30)) for step in (1, 2)]
    yield encode(scene(seed, size=(40, 30)), "GIF", save_all=True, append_images=later)


def sound_bmps(seed):
    for mode in ("L", "RGB", "RGBA"):
        yield encode(scene(seed, mode), "BMP")


def sound_webps(seed):
    for options in ({}, {"lossless": True, "method": 1}):
        yield encode(scene(seed), "WEBP", **options)
        yield encode(scene(seed, "L"), "WEBP", xmp=b"<odd/>.", **options)


SOUND = {
    "jpeg": sound_jpegs,
    "png": sound_pngs,
    "gif": sound_gifs,
    "bmp": sound_bmps,
    "webp": sound_webps,
}


def _put(data, at, new, removed=None):
    return data[:at] + new + data[at + (len(new) if removed is None else removed) :]


def flip_bit(rng, data, span=None):
    at = rng.randrange(min(span or len(data), len(data)))
    return _put(data, at, bytes([data[at] ^ 1 << rng.randrange(8)]))


def flip_early_bit(rng, data):
    return flip_bit(rng, data, rng.choice([40, 200, 650]))


def flip_late_bit(rng, data):
    return flip_bit(rng, data[::-1], 16)[::-1]


def zero_some(rng, data):
    at = rng.randrange(len(data))
    return _put(data, at, bytes(min(rng.choice([2, 16, 200]), len(data) - at)))


def lose_some(rng, data):
    return _put(data, rng.randrange(len(data)), b"", rng.choice([1, 3, 100]))


def insert_some(rng, data):
    return _put(data, rng.randrange(len(data)), rng.randbytes(rng.choice([1, 4, 60])), 0)


def cut(rng, data):
    return data[: rng.choice([rng.randrange(1, len(data)), -rng.randint(1, 14)])]


def append_some(rng, data):
    return data + rng.randbytes(rng.randint(1, 30))


def _markers(jpeg):
    return [at for at in range(2, len(jpeg) - 1) if jpeg[at] == 0xFF and jpeg[at + 1]]


def insert_marker(rng, jpeg):
    marker = bytes([0xFF, rng.choice([1, 2, *range(0xC0, 0xE2), 0xEE, 0xFE, 0xFF])])
    content = rng.choice([b"", b"\0\2", b"\0\4\0\1", b"\0\5www"])
    at = rng.choice([rng.randrange(2, len(jpeg)), rng.choice(_markers(jpeg))])
    return _put(jpeg, at, marker + content, 0)


def move_segment(rng, jpeg):
    """Leaves one out, repeats it, or puts it elsewhere."""
    marks = _markers(jpeg)
    index = rng.randrange(len(marks) - 1)
    start, end, to = marks[index], marks[index + 1], rng.choice(marks)
    without, twice = _put(jpeg, start, b"", end - start), _put(jpeg, to, jpeg[start:end], 0)
    return rng.choice([without, twice, _put(without, to, jpeg[start:end], 0)])


def change_segment(rng, jpeg):
    at = rng.choice(_markers(jpeg)) + rng.randint(1, 14)
    return _put(jpeg, at, bytes([rng.choice([0, 1, 2, 3, 4, 17, 34, 63, rng.randrange(256)])]))


def pad_segment(rng, jpeg):
    padding = bytes([rng.choice([0, 0x11, 0xFF])]) * rng.choice([1, 2, 9, 300])
    return _put(jpeg, rng.choice([rng.choice(_markers(jpeg)), len(jpeg) - 2]), padding, 0)


def change_chunk(rng, png):
    """Damage under a right checksum, as a faulty writer leaves it."""
    chunks = chunks_of(png)
    index = rng.choice([at for at, (_, data) in enumerate(chunks) if len(data) > 1])
    name, data = chunks[index]
    chunks[index] = name, rng.choice(ANY_FORMAT)(rng, data)
    return png_of(chunks)


def move_chunk(rng, png):
    chunks = chunks_of(png)
    new = [(name, b"\0\1\2") for name in (b"teXt", b"TEXT", b"PLTE", b"tRNS", b"gAMA", b"IDAT")]
    chunk = rng.choice(
        [chunks.pop(rng.randrange(len(chunks))), *chunks] if rng.random() < 0.5 else new
    )
    chunks.insert(rng.randint(1, len(chunks)), chunk)
    return png_of(chunks)


def split_pixels(rng, png):
    """libpng forgives a wrong checksum of the pixels if it comes in a chunk of its own."""
    chunks = chunks_of(png)
    index = [name for name, _ in chunks].index(b"IDAT")
    data = rng.choice([flip_bit, flip_late_bit, lambda _, it: it])(rng, chunks[index][1])
    at = rng.choice([-4, -2, rng.randrange(len(data))])
    chunks[index : index + 1] = [(b"IDAT", data[:at]), (b"IDAT", data[at:])]
    return png_of(chunks)


ANY_FORMAT = [
    flip_bit,
    flip_early_bit,
    flip_late_bit,
    zero_some,
    lose_some,
    insert_some,
    cut,
    append_some,
]
DAMAGES = {
    "jpeg": [insert_marker, move_segment, change_segment, pad_segment],
    "png": [change_chunk, change_chunk, change_chunk, move_chunk, split_pixels],
}


def damaged(image_format, count, seed=0):
    """Triples of the damage's name, the valid image and the damaged one."""
    rng = random.Random(seed)
    images = [image for it in range(seed, seed + 4) for image in SOUND[image_format](it)]
    for _ in range(count):
        image, damage = rng.choice(images), rng.choice(ANY_FORMAT + DAMAGES.get(image_format, []))
        yield damage.__name__, image, damage(rng, image)
