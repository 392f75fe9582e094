"""Rules about the encoded images."""

from __future__ import annotations

from fastscan._check import needs
from fastscan._check.context import ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, of_decoder, rule, zero_score
from fastscan._check.rules.images.any_key import image_keys, unusable_under_any_key
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import COUNT, HAVE, NO_HARM, Unchecked, Verdicts, violations_from
from fastscan._scan.tally import Tally
from fastscan._words import counted, quoted

_OWN_BYTES = "Open the image file in binary mode, and store its bytes unchanged."
_CONVERT = "Convert the images to RGB JPEG or PNG. Do not rotate or crop them."
_REPLACE = "Copy the images again from the original files."
# With these contents the image is lost. The others contain the image or say where it is.
_LOST = ("empty", "text-mode", "unknown")
INSTEAD = {
    "empty": ("an empty value", "Export the dataset again with its images included."),
    "raw-pixels": ("raw pixels", "Store the bytes of the image file, not the decoded pixel array."),
    "base64": ("base64 text", "Decode the base64 text before you write the record."),
    "printed-bytes": (
        "the printed form of a Python bytes object",
        "Store the image bytes directly. Do not pass them through str().",
    ),
    "text-mode": ("bytes that were read in text mode", _OWN_BYTES),
    "git-lfs": (
        "a Git LFS pointer",
        "Run `git lfs pull` to fetch the images, and convert the dataset again.",
    ),
    "text": ("text (possibly a file path)", _OWN_BYTES),
    "unknown": ("data in an unknown format", _OWN_BYTES),
}
_NAMES = {"jp2": "JPEG 2000", "jxl": "JPEG XL", "heif": "HEIF or AVIF", "webp": "WebP"}
# TensorFlow decodes these formats to a list of frames, which only EfficientDet handles.
_FRAMED = ("gif", "webp", "jxl")
_UNSUPPORTED = {
    "bmp": "that is compressed, or whose bit depth is not 8, 24 or 32",
    "jpeg": "that is lossless or has a bit depth of 12",
    "webp": "with an alpha channel or animation",
}
_LIMITS = {
    "jpeg": "65,500 pixels per side and 2^29 samples in total",
    "png": "1,000,000 pixels per side and 2^29 pixels in total",
    "bmp": "2^28 pixels",
}
_BAD: dict[str, Cause] = {
    "jpeg": "image.bad-jpeg",
    "png": "image.bad-png",
    "bmp": "image.bad-bmp",
    "gif": "image.bad-gif",
    "webp": "image.bad-webp",
}
# The warnings and errors that libjpeg and libpng print for damaged images.
_LIBJPEG_COMPLAINTS = (
    "premature end of data segment",
    "bad Huffman code",
    "bad arithmetic code",
    "found marker ... instead of RST",
    "Inconsistent progression sequence",
    "Invalid progressive parameters",
    "Invalid JPEG file structure",
    "Bogus marker length",
    "Bogus DHT index",
    "Bogus DQT index",
    "Invalid component ID",
    "Bogus Huffman table definition",
    "Bogus sampling factors",
    "Quantization table ... was not defined",
    "Huffman table ... was not defined",
    "Unsupported marker type",
    "Unsupported JPEG process",
    "Unsupported JPEG data precision",
)
_LIBPNG_COMPLAINTS = (
    "IDAT: incorrect data check",
    "IDAT: CRC error",
    "IDAT: invalid",
    "Not enough image data",
    "Too much image data",
    "bad adaptive filter value",
)


def _name(image_format: str) -> str:
    return _NAMES.get(image_format, image_format.upper())


def _length(length: int, start: str) -> str:
    return counted(length, "byte") + (f", starting with {quoted(start)}" if start else "")


def _unusable(
    split: ScannedSplit,
    tally: Tally,
    message: str,
    fix: str,
    cause: Cause,
    drop: str | None,
    image_format: str | None = None,
) -> Verdicts:
    reactions = split.reactions(cause)
    # Do not suggest --drop if it would remove every image, or if no trainer is affected.
    helps = reactions and tally.records < split.summary.images
    violations = violations_from(
        tally,
        message,
        fix,
        detail=_length,
        reactions=reactions,
        otherwise="warning",
        repair=("--drop", drop) if drop and helps else None,
    )
    return (violation._replace(image_format=image_format) for violation in violations)


def _undecoded(split: ScannedSplit) -> Verdicts:
    if (split.summary.images or image_keys(split)) and not split.context.decoded:
        yield Unchecked(
            "only the header and the end of each image were checked; remove --no-decode",
            partial=True,
        )


def _has_convertible_images(split: ScannedSplit) -> bool:
    seen = split.summary.seen_by_kind
    return bool(
        seen("rare-format")
        or seen("not-image").keys() - _LOST
        or seen("unsupported-image")
        or seen("oversized-image")
        or split.summary.seen("overlong-bmp")
        or split.summary.seen("miscoloured-bmp")
    )


@rule(
    "undecodable-image",
    group=Group.IMAGES,
    finds="`image/encoded` is empty, is not an image, is damaged, is too large for TensorFlow, "
    "or is in a format that the trainer rejects or reads incorrectly. When fastscan decodes the "
    "images, it also finds damage in the middle of an image. Images under other keys are checked "
    "for damage too.",
    why="Trainers detect the format from the image's bytes, and accept JPEG, PNG and BMP. Only "
    "EfficientDet (since December 2021) also accepts GIF and WebP. TensorFlow rejects a BMP that "
    "has extra bytes after its pixel data, and ignores a BMP's palette. If libjpeg or libpng "
    "only warns about damage, the decoded pixels are still wrong.",
    fix=(
        "Open each image file in binary mode, and store its bytes unchanged. Convert other "
        "formats to JPEG or PNG."
    ),
    symptoms=[
        "Unable to decode bytes as JPEG, PNG",
        "Unknown image file format",
        "got unknown format starting with",
        "Not a JPEG file: starts with",
        "Shape mismatch in tuple component",
        "Image format not JPEG",
        "Input is empty",
        "input must be 4-dimensional",
        "Number of channels inherent in the image",
        "Input size should match (header_size + row_size * abs_height)",
        "Total possible pixel bytes must be less than",
        Symptom("PNG size too large for int", image_format="png"),
        "Invalid PNG. Failed to initialize decoder",
        Symptom("exceeds user limit in IHDR", image_format="png"),
        "Image too large: N",
        Symptom("Maximum supported image dimension is", image_format="jpeg"),
        Symptom("Invalid GIF data", image_format="gif"),
        Symptom("Failed to decode WebP", image_format="webp"),
        "Number of channels requested does not match input",
        *of_decoder("jpeg", *_LIBJPEG_COMPLAINTS),
        *of_decoder("png", *_LIBPNG_COMPLAINTS),
        Symptom("Invalid JPEG data", rank=1, image_format="jpeg"),
        Symptom("Invalid PNG", rank=1),
        Symptom("extraneous bytes before marker", rank=1, image_format="jpeg"),
    ],
    decodes=True,
)
@each_split
def undecodable_image(split: ScannedSplit) -> Verdicts:
    summary = split.summary
    # --drop would remove every record that this rule reports, including those whose images only
    # need to be converted.
    name = None if any(map(_has_convertible_images, split.context.splits)) else "undecodable-image"
    for content, tally in summary.seen_by_kind("not-image").items():
        what, fix = INSTEAD[content]
        cause: Cause = "image.empty" if content == "empty" else "image.unknown"
        message = f"{COUNT} {HAVE} {what} instead of an encoded image."
        yield from _unusable(split, tally, message, fix, cause, name)
    for kind, tally in summary.seen_by_kind("rare-format").items():
        cause = "image.rank-four" if kind in _FRAMED else "image.unknown"
        message = f"{COUNT} {HAVE} an image in {_name(kind)} format."
        yield from _unusable(split, tally, message, _CONVERT, cause, name, kind)
    for kind, tally in summary.seen_by_kind("unsupported-image").items():
        message = f"{COUNT} {HAVE} a {_name(kind)} image {_UNSUPPORTED[kind]}."
        yield from _unusable(split, tally, message, _CONVERT, _BAD[kind], name, kind)
    for kind, tally in summary.seen_by_kind("oversized-image").items():
        oversized = violations_from(
            tally,
            f"{COUNT} {HAVE} a {_name(kind)} image that exceeds TensorFlow's limit of "
            f"{_LIMITS[kind]}.",
            "Scale the images down, or cut them into tiles and adjust the boxes to match. If the "
            "images are not really this large, copy them again from the original files.",
            detail="{width}x{height}".format,
            reactions=split.reactions("image.bad-jpeg" if kind == "jpeg" else "image.oversized"),
            otherwise="warning",
        )
        yield from (violation._replace(image_format=kind) for violation in oversized)
    message = f"{COUNT} {HAVE} a BMP image with extra bytes after its pixel data."
    yield from _unusable(
        split, summary.seen("overlong-bmp"), message, _CONVERT, "image.bmp-length", name
    )
    message = f"{COUNT} {HAVE} a BMP image with a palette or bit masks, which TensorFlow ignores."
    yield from _unusable(
        split, summary.seen("miscoloured-bmp"), message, _CONVERT, "image.miscoloured", name
    )
    for kind, tally in summary.seen_by_kind("broken-image").items():
        message = f"{COUNT} {HAVE} a {_name(kind)} image that cannot be decoded."
        yield from _unusable(split, tally, message, _REPLACE, _BAD[kind], name, kind)
    for kind, tally in summary.seen_by_kind("garbled-image").items():
        message = f"{COUNT} {HAVE} a {_name(kind)} image with damaged data."
        yield from _unusable(split, tally, message, _REPLACE, "image.garbled", name, kind)
    yield from unusable_under_any_key(split, "broken", "garbled", "other", "empty")
    if skipped := summary.seen("undecoded-image").records:
        yield Unchecked(
            f"fastscan did not decode {counted(skipped, 'image')}, because it skips images that "
            "are over its pixel limit, arithmetic-coded or in JPEG XL format",
            partial=True,
        )
    yield from _undecoded(split)


@rule(
    "truncated-image",
    group=Group.IMAGES,
    finds="An image is truncated, under any key. The record's checksum is still correct, because "
    "the image was truncated before the record was written.",
    why="TensorFlow rejects a JPEG even if only its last two bytes are missing, although image "
    "viewers still show it. If the image's length is a multiple of 4096 bytes, a file copy was "
    "probably interrupted.",
    fix="Copy the image again from the original file, or run `fastscan fix --drop "
    "truncated-image` to remove the record. If you re-encode a truncated image, its boxes may "
    "cover blank pixels.",
    symptoms=[
        Symptom("data size N", number="image_bytes"),
        Symptom("Invalid PNG data, size N", number="image_bytes"),
        Symptom("Invalid JPEG data", image_format="jpeg"),
        "Invalid PNG",
        Symptom("jpeg::Uncompress failed", image_format="jpeg"),
        Symptom("Premature end of JPEG", image_format="jpeg"),
        Symptom("Incomplete bmp content", image_format="bmp"),
        Symptom("Input size should match (header_size + row_size * abs_height)", rank=1),
        Symptom("Invalid GIF data (size N)", rank=1, number="image_bytes"),
        Symptom("Failed to decode WebP", rank=1, image_format="webp"),
        Symptom("premature end of data segment", rank=1, image_format="jpeg"),
    ],
    decodes=True,
)
@each_split
def truncated_image(split: ScannedSplit) -> Verdicts:
    for kind, tally in split.summary.seen_by_kind("truncated-image").items():
        message = f"{COUNT} {HAVE} a truncated {_name(kind)} image."
        fix = (
            f"{_REPLACE} If you cannot, re-encode the images that look complete, and remove the "
            "other images."
        )
        cause = "image.bmp-length" if kind == "bmp" else _BAD[kind]
        yield from _unusable(split, tally, message, fix, cause, "truncated-image", kind)
    yield from unusable_under_any_key(split, "truncated")


@rule(
    "stray-image-bytes",
    group=Group.IMAGES,
    finds="A JPEG has extra bytes that are not part of any segment or of the pixel data. "
    "fastscan finds these bytes only when it decodes the images.",
    why="libjpeg prints a warning that does not name the image, and still decodes the image. "
    "Some cameras add such padding to every photo. Extra bytes before the end marker can also be "
    "a sign of damage.",
    fix="You do not need to do anything if the image looks correct. `jpegtran -copy all` removes "
    "the extra bytes with no loss of quality.",
    symptoms=["extraneous bytes before marker"],
    decodes=True,
    droppable=False,
)
@each_split
def stray_image_bytes(split: ScannedSplit) -> Verdicts:
    yield from violations_from(
        split.summary.seen("stray-image-bytes"),
        f"{COUNT} {HAVE} a JPEG image with extra bytes. libjpeg prints a warning about these "
        "bytes, but still decodes the image.",
        "Look at the images with `fastscan show --out DIR`. If they look correct, you do not "
        "need to do anything.",
        detail="{bytes} extraneous bytes before marker 0x{marker:02x}".format,
        otherwise="note",
    )
    yield from _undecoded(split)


@rule(
    "size-mismatch",
    group=Group.IMAGES,
    finds="`image/width` or `image/height` differs from the size in the image's header.",
    why="Trainers rarely read these keys. But converters divide the box coordinates by the width "
    "and height, so the boxes may be wrong. Model Garden also uses these keys to calculate "
    "object areas if the record has no areas.",
    fix="Store the image's real size. Normalise the boxes with the size of the image that they "
    "were drawn on. That size is different if the image was resized after it was labelled.",
    symptoms=[
        Symptom("maximum box coordinate value", rank=1),
        Symptom("All bounding box coordinates must be in", rank=1),
        "float division by zero",
        *zero_score(3),
    ],
    leads_to=("box-out-of-range", "pixel-coordinates"),
)
@each_split
def size_mismatch(split: ScannedSplit) -> Verdicts:
    seen, differs = (
        split.summary.seen,
        "a stored width or height that differs from the real image size",
    )
    scaled = split.reactions("size.stored")
    for tally, what, reactions in (
        (seen("size-exchanged"), "the stored width and height swapped", scaled),
        (seen("size-wrong"), differs, scaled),
        (seen("size-wrong-without-area"), differs, split.reactions("size.wrong") | scaled),
    ):
        yield from violations_from(
            tally,
            f"{COUNT} {HAVE} {what}. If the boxes were normalised with the stored size, they may "
            "be wrong too.",
            "Look at the images with `fastscan show --out DIR`. If the boxes fit their objects, "
            "correct only the stored size. If they do not fit, normalise them with the size of "
            "the image that they were drawn on.",
            detail="stored {found[0]}x{found[1]}, really {expected[0]}x{expected[1]}".format,
            reactions=reactions,
            otherwise="warning",
        )


@rule(
    "exif-rotation",
    group=Group.IMAGES,
    finds="An image has an EXIF orientation tag that rotates or mirrors it. Records that have "
    "`image/boxes_in_stored_frame` set to 1 are not reported.",
    why="Labelling tools often show the photo rotated, but TensorFlow ignores the tag. "
    "Orientations 5 to 8 swap the x and y axes. Orientations 2 to 4 move the objects, but all "
    "coordinates still look valid.",
    fix="If the boxes were drawn on the rotated photo, rotate the pixels, remove the tag, and "
    "then normalise the boxes. If you only swap the width and height that you divide by, the "
    "error disappears but the boxes are still in the wrong place.",
    symptoms=[
        Symptom("maximum box coordinate value", rank=2),
        Symptom("All bounding box coordinates must be in", rank=2),
        *zero_score(3),
    ],
    leads_to=("box-out-of-range",),
)
@each_split
def exif_rotation(split: ScannedSplit) -> Verdicts:
    for tally, evidence, reactions in (
        (
            split.summary.seen("rotated"),
            "If the boxes were drawn on the rotated photo, they are in the wrong place.",
            NO_HARM,
        ),
        (
            split.summary.seen("rotated-with-size"),
            "The stored size matches the rotated photo, so the boxes were drawn on the rotated "
            "photo.",
            split.reactions("image.annotated-rotated"),
        ),
    ):
        yield from violations_from(
            tally,
            f"{COUNT} {HAVE} an image with an EXIF rotation tag. {evidence}",
            "Look at the images with `fastscan show --out DIR`. If the boxes fit their objects, "
            "change nothing, because rotating the pixels would make the boxes wrong. If they do "
            "not fit, write the records with `fastscan convert`, which rotates the boxes, or "
            "rotate the pixels in your own script with PIL.ImageOps.exif_transpose.",
            detail="orientation {orientation}".format,
            reactions=reactions,
            otherwise="warning",
        )


@rule(
    "format-mismatch",
    group=Group.IMAGES,
    finds="`image/format` does not match the real format of the image.",
    why="Trainers detect the format from the image's bytes, so a wrong value does not affect "
    "them. The exception is `raw`, which makes the Object Detection API skip decoding. Other "
    "programs may trust the value.",
    fix="Run `fastscan fix`, which corrects `image/format`.",
    symptoms=[
        Symptom("input must be 4-dimensional", rank=1),
        Symptom("Not a JPEG file: starts with", rank=1),
    ],
)
@each_split
def format_mismatch(split: ScannedSplit) -> Verdicts:
    for tally, reactions in (
        (split.summary.seen("other-format-declared"), NO_HARM),
        (split.summary.seen("raw-format-declared"), split.reactions("format.raw")),
    ):
        yield from violations_from(
            tally,
            f"image/format does not match the real format of the image in {COUNT}.",
            "Set image/format to the real format of the image.",
            detail=lambda declared, real: f"declared as {quoted(declared)}, really {real}",
            reactions=reactions,
            otherwise="note",
            repair=(),
        )


def _input_side(view: TrainerView) -> int | None:
    """Return the shorter side of the model's input, for a trainer that scales images at random."""
    size, detector = view.config.image_size, view.split.context.detector
    of_model = detector.geometry()["resize"]["padded"] if detector else None
    return min(of_model or size.value) if size else None


def _thinnest_allowed(view: TrainerView) -> float:
    """Return the highest aspect ratio that keeps the short side one pixel wide after scaling."""
    side, jitter = _input_side(view), view.config.jitter_min
    if not side or not jitter:
        return float("inf")
    return side * (jitter.value if view.split.role == "train" else 1)


@rule(
    "thin-image",
    group=Group.IMAGES,
    finds="An image is so long and thin that its short side is less than one pixel after scaling.",
    why="EfficientDet scales each image by a random factor, down to `jitter_min` times "
    "`image_size`. Training therefore crashes only occasionally.",
    fix="Increase `jitter_min`, or pad the images and adjust the boxes to match.",
    symptoms=["output dimensions must be positive"],
    needs=[needs.TRAINER],
    for_detection=True,
)
@each_split
def thin_image(split: ScannedSplit) -> Verdicts:
    allowed = min(map(_thinnest_allowed, split.views))
    ratios = split.summary.seen_by_number("thin")
    thin = {ratio: tally for ratio, tally in ratios.items() if ratio - 1 >= int(min(allowed, 1e9))}
    sizes = [*filter(None, map(_input_side, split.views))]
    # The images are valid, so suggest --drop only if they are too thin even at full input size.
    hopeless = all(ratio > min(sizes, default=ratio) for ratio in thin)
    yield from violations_from(
        Tally.total(thin.values()),
        f"{COUNT} {HAVE} an image with an aspect ratio above {allowed:.0f} to 1.",
        "Pad the images and adjust the boxes to match, or "
        + ("remove these records." if hopeless else "increase jitter_min."),
        detail="{width}x{height}".format,
        reactions=split.reactions("image.thin"),
        conditional=True,
        repair=("--drop", "thin-image") if hopeless else None,
    )
