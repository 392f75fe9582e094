"""Rules about the encoded images."""

from __future__ import annotations

from fastscan._check import needs
from fastscan._check.context import ScannedSplit, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, of_decoder, rule, zero_score
from fastscan._check.rules.images.any_key import image_keys, unusable_under_any_key
from fastscan._check.trainers.causes import Cause
from fastscan._check.violation import COUNT, NO_HARM, Unchecked, Verdicts, violations_from
from fastscan._scan.tally import Tally
from fastscan._words import counted, quoted

_OWN_BYTES = "Store the image file's own bytes, read in binary mode."
_CONVERT = "Convert the images to RGB JPEG or PNG, without turning or cropping them."
_REPLACE = "Copy the images again from their originals."
# Any other stand-in holds the image, or says where it is.
_LOST = ("empty", "text-mode", "unknown")
INSTEAD = {
    "empty": ("Nothing", "Export the dataset again with its images included."),
    "raw-pixels": ("Raw pixels", "Store the encoded file, and not the decoded array."),
    "base64": ("Base64 text", "Decode the base64 before writing the record."),
    "printed-bytes": ("The printed form of a bytes object", "Do not pass the bytes through str()."),
    "text-mode": ("An image that was read as text", _OWN_BYTES),
    "git-lfs": ("A Git LFS pointer", "Run `git lfs pull`, and convert again."),
    "text": ("Text, perhaps a path,", _OWN_BYTES),
    "unknown": ("Bytes of no known format", _OWN_BYTES),
}
_NAMES = {"jp2": "JPEG 2000", "jxl": "JPEG XL", "heif": "HEIF or AVIF", "webp": "WebP"}
# TensorFlow decodes these to a list of frames, which only EfficientDet allows for.
_FRAMED = ("gif", "webp", "jxl")
_UNSUPPORTED = {
    "bmp": "that is compressed, or not 8, 24 or 32 bits deep,",
    "jpeg": "that is lossless or 12 bits deep",
    "webp": "with alpha or animation",
}
_LIMITS = {
    "jpeg": "65,500 pixels a side and 2^29 samples",
    "png": "1,000,000 pixels a side and 2^29 in all",
    "bmp": "2^28 pixels",
}
_BAD: dict[str, Cause] = {
    "jpeg": "image.bad-jpeg",
    "png": "image.bad-png",
    "bmp": "image.bad-bmp",
    "gif": "image.bad-gif",
    "webp": "image.bad-webp",
}
# What libjpeg and libpng say of damage, as a warning or before they give up.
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
    return counted(length, "byte") + (f", starting {quoted(start)}" if start else "")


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
    # Dropping is no cure if it would leave nothing, or if no trainer minds.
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
            "images were checked by header and end only; remove --no-decode", partial=True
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
    finds="An `image/encoded` that is empty, is no image, is broken, is too large for TensorFlow, "
    "or is in a format that the trainer cannot take or misreads. Decoding also finds damage in "
    "the middle of an image. Images under any other key are checked for damage too.",
    why="Trainers go by the bytes, and take JPEG, PNG and BMP. Only EfficientDet, since December "
    "2021, also takes GIF and WebP. TensorFlow wants a BMP to end with its pixels, and ignores "
    "its palette. Damage that libjpeg or libpng only warns of still gives wrong pixels.",
    fix=(
        "Store the file's own bytes, read in binary mode, and convert other formats to JPEG or PNG."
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
    # The drop takes every record of this rule, also those whose images only need converting.
    name = None if any(map(_has_convertible_images, split.context.splits)) else "undecodable-image"
    for content, tally in summary.seen_by_kind("not-image").items():
        what, fix = INSTEAD[content]
        cause: Cause = "image.empty" if content == "empty" else "image.unknown"
        message = f"{what} instead of an image in {COUNT}."
        yield from _unusable(split, tally, message, fix, cause, name)
    for kind, tally in summary.seen_by_kind("rare-format").items():
        cause = "image.rank-four" if kind in _FRAMED else "image.unknown"
        message = f"An image in {_name(kind)} format in {COUNT}."
        yield from _unusable(split, tally, message, _CONVERT, cause, name, kind)
    for kind, tally in summary.seen_by_kind("unsupported-image").items():
        message = f"A {_name(kind)} {_UNSUPPORTED[kind]} in {COUNT}."
        yield from _unusable(split, tally, message, _CONVERT, _BAD[kind], name, kind)
    for kind, tally in summary.seen_by_kind("oversized-image").items():
        oversized = violations_from(
            tally,
            f"A {_name(kind)} beyond TensorFlow's limit of {_LIMITS[kind]} in {COUNT}.",
            "Scale the images down, or cut them into tiles and move their boxes to match. If they "
            "are not really this large, copy them again from their originals.",
            detail="{width}x{height}".format,
            reactions=split.reactions("image.bad-jpeg" if kind == "jpeg" else "image.oversized"),
            otherwise="warning",
        )
        yield from (violation._replace(image_format=kind) for violation in oversized)
    message = f"A BMP with bytes after its pixels in {COUNT}."
    yield from _unusable(
        split, summary.seen("overlong-bmp"), message, _CONVERT, "image.bmp-length", name
    )
    message = f"A BMP with a palette or bit masks, which TensorFlow ignores, in {COUNT}."
    yield from _unusable(
        split, summary.seen("miscoloured-bmp"), message, _CONVERT, "image.miscoloured", name
    )
    for kind, tally in summary.seen_by_kind("broken-image").items():
        message = f"A {_name(kind)} that cannot be decoded in {COUNT}."
        yield from _unusable(split, tally, message, _REPLACE, _BAD[kind], name, kind)
    for kind, tally in summary.seen_by_kind("garbled-image").items():
        message = f"A {_name(kind)} with damaged image data in {COUNT}."
        yield from _unusable(split, tally, message, _REPLACE, "image.garbled", name, kind)
    yield from unusable_under_any_key(split, "broken", "garbled", "other", "empty")
    if skipped := summary.seen("undecoded-image").records:
        yield Unchecked(
            f"{counted(skipped, 'image')} over the pixel limit, arithmetic-coded or in JPEG XL "
            "went undecoded",
            partial=True,
        )
    yield from _undecoded(split)


@rule(
    "truncated-image",
    group=Group.IMAGES,
    finds="An image that ends early, under any key. The record's checksum holds, since it was cut "
    "before writing.",
    why="TensorFlow rejects a JPEG even if only its last two bytes are missing, although viewers "
    "show it. A length that is a multiple of 4096 hints at an interrupted copy.",
    fix="Copy the image again from its original, or else `fastscan fix --drop truncated-image`. "
    "Re-encoding a cut image leaves its boxes on blank pixels.",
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
        message = f"A {_name(kind)} that is cut off in {COUNT}."
        fix = f"{_REPLACE} Re-encode only those that look whole, and leave out the rest."
        cause = "image.bmp-length" if kind == "bmp" else _BAD[kind]
        yield from _unusable(split, tally, message, fix, cause, "truncated-image", kind)
    yield from unusable_under_any_key(split, "truncated")


@rule(
    "stray-image-bytes",
    group=Group.IMAGES,
    finds="A JPEG with bytes that belong to no segment and no pixel. Only decoding finds them.",
    why="libjpeg warns of them without naming the image, and decodes it all the same. Some cameras "
    "pad every photo. Before the end marker, they can also be what is left over after damage.",
    fix="None is needed if the image looks right. `jpegtran -copy all` removes them without loss.",
    symptoms=["extraneous bytes before marker"],
    decodes=True,
    droppable=False,
)
@each_split
def stray_image_bytes(split: ScannedSplit) -> Verdicts:
    yield from violations_from(
        split.summary.seen("stray-image-bytes"),
        f"Stray bytes in a JPEG in {COUNT}. libjpeg warns of them, and decodes the image.",
        "None is needed if the images look right in `fastscan show --out DIR`.",
        detail="{bytes} extraneous bytes before marker 0x{marker:02x}".format,
        otherwise="note",
    )
    yield from _undecoded(split)


@rule(
    "size-mismatch",
    group=Group.IMAGES,
    finds="An `image/width` or `image/height` that differs from the image's header.",
    why="Trainers hardly read them, but converters divide by them, so the boxes may be "
    "wrong. Model "
    "Garden works out object areas from them if none are stored.",
    fix="Store the image's real size. Divide the boxes by the size of the image that they were "
    "drawn on, which is another if it was resized since.",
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
    seen, differs = split.summary.seen, "A stored size that differs from the image's"
    scaled = split.reactions("size.stored")
    for tally, what, reactions in (
        (seen("size-exchanged"), "Width and height exchanged", scaled),
        (seen("size-wrong"), differs, scaled),
        (seen("size-wrong-without-area"), differs, split.reactions("size.wrong") | scaled),
    ):
        yield from violations_from(
            tally,
            f"{what} in {COUNT}. If the boxes were divided by it, they may be wrong too.",
            "Look with `fastscan show --out DIR`. If the boxes are on their objects, correct only "
            "the stored size. If not, divide them by the size that they were drawn on.",
            detail="stored {found[0]}x{found[1]}, really {expected[0]}x{expected[1]}".format,
            reactions=reactions,
            otherwise="warning",
        )


@rule(
    "exif-rotation",
    group=Group.IMAGES,
    finds="An image with an EXIF orientation other than upright, unless its record has "
    "`image/boxes_in_stored_frame` set to 1.",
    why="Labelling tools often show the photo rotated, and TensorFlow ignores the tag. "
    "Orientations "
    "5 to 8 exchange the axes; 2 to 4 move the objects and leave every number plausible.",
    fix="If the boxes were drawn on the rotated photo, rotate the pixels, remove the tag, and "
    "then normalise. Changing only the divisor silences the error and leaves the boxes in the "
    "wrong place.",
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
            "The stored size is that of the rotated photo, so the boxes were drawn on that.",
            split.reactions("image.annotated-rotated"),
        ),
    ):
        yield from violations_from(
            tally,
            f"An EXIF rotation in {COUNT}. {evidence}",
            "Look with `fastscan show --out DIR`. If the boxes lie on their objects, change "
            "nothing: rotating the pixels would spoil them. If they are off, write the records "
            "with `fastscan convert`, which turns the boxes, or rotate the pixels "
            "(PIL.ImageOps.exif_transpose) in your own script.",
            detail="orientation {orientation}".format,
            reactions=reactions,
            otherwise="warning",
        )


@rule(
    "format-mismatch",
    group=Group.IMAGES,
    finds="An `image/format` that names another format than the bytes have.",
    why="Trainers go by the bytes, so it is harmless to them, except that `raw` makes the Object "
    "Detection API skip decoding. Other readers trust it.",
    fix="`fastscan fix` corrects it.",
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
            f"An image/format that is not the image's in {COUNT}.",
            "Write the real format.",
            detail=lambda declared, real: f"says {quoted(declared)}, is {real}",
            reactions=reactions,
            otherwise="note",
            repair=(),
        )


def _input_side(view: TrainerView) -> int | None:
    """The short side of the input of a trainer that scales at random."""
    size, detector = view.config.image_size, view.split.context.detector
    of_model = detector.geometry()["resize"]["padded"] if detector else None
    return min(of_model or size.value) if size else None


def _thinnest_allowed(view: TrainerView) -> float:
    """The ratio of sides at which the smallest random scale leaves the short one a pixel."""
    side, jitter = _input_side(view), view.config.jitter_min
    if not side or not jitter:
        return float("inf")
    return side * (jitter.value if view.split.role == "train" else 1)


@rule(
    "thin-image",
    group=Group.IMAGES,
    finds="An image so long and thin that scaling leaves it less than a pixel across.",
    why="EfficientDet scales each image at random, down to `jitter_min` of `image_size`, so the "
    "crash comes only now and then.",
    fix="Raise `jitter_min`, or pad the images and move their boxes to match.",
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
    # The images are sound, so they go only if they are too thin even at the full size.
    hopeless = all(ratio > min(sizes, default=ratio) for ratio in thin)
    yield from violations_from(
        Tally.total(thin.values()),
        f"Sides in a ratio beyond {allowed:.0f} to 1 in {COUNT}.",
        "Pad the images and move their boxes to match, or "
        + ("leave them out." if hopeless else "raise jitter_min."),
        detail="{width}x{height}".format,
        reactions=split.reactions("image.thin"),
        conditional=True,
        repair=("--drop", "thin-image") if hopeless else None,
    )
