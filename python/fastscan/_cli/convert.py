"""`fastscan convert`."""

from __future__ import annotations

import argparse

from fastscan._cli import shared
from fastscan._commands.convert import run as convert
from fastscan._commands.convert.options import CHOICES, ConvertOptions
from fastscan._files.annotations.detection import FORMATS

USAGE = "SOURCE ... --out DIR"
DESCRIPTION = (
    "Convert COCO, Pascal VOC, YOLO or CSV annotations to TFRecord files, and check the result. "
    "With --to, convert TFRecord files to one of those formats or to Parquet."
)
EXAMPLE_COMMANDS = (
    "fastscan convert annotations/ --out records",
    "fastscan convert train.record --to coco --out exported",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        metavar="SOURCE",
        help="a file or folder of annotations. With --to, the records to convert",
    )
    add(
        "--out",
        required=True,
        metavar="DIR",
        help="the folder to write to. No existing file is overwritten",
    )
    formats = ", ".join(FORMATS)
    add(
        "--from",
        dest="source_format",
        metavar="FORMAT",
        help=f"the format of SOURCE: {formats}, or tfrecord together with --to (default: detected)",
    )
    add(
        "--images",
        metavar="DIR",
        help="the folder that contains the images (default: search the folder of SOURCE)",
    )
    add(
        "--masks",
        action="store_true",
        help="draw the polygons in COCO or YOLO annotations as PNG masks in the records",
    )
    add(
        "--to",
        metavar="FORMAT",
        help=f"convert records to this format: {formats} or parquet "
        "(default: tfrecord, which converts annotations to records)",
    )
    add("--dry-run", action="store_true", help="print what would be written, but write nothing")
    add(
        "--decode",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="decode every image when the written records are checked. This is the default; "
        "--no-decode is faster",
    )
    add = parser.add_argument_group("how to read the annotations").add_argument
    add(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="the text encoding of annotation files that do not declare one, such as cp1252 "
        "(default: utf-8)",
    )
    add(
        "--boxes-as",
        action="append",
        default=[],
        metavar="FORM",
        help="the box format that the annotations really use, as FORM or FORM:UNIT, such as xywh "
        "or cxcywh:fractions. Without UNIT, the usual unit of the annotation format applies. "
        "Write SPLIT=FORM to set it for one split." + shared.box_formats_help(),
    )
    add(
        "--drawn-on",
        choices=CHOICES["drawn_on"],
        help="for photos with an EXIF orientation: whether the boxes were drawn on the upright "
        "photo or on the stored pixels (default: detected if possible)",
    )
    add(
        "--pixels-of",
        choices=CHOICES["pixels_of"],
        help="if an annotation states a different size than its image has: whether the box "
        "coordinates refer to the size in the annotation or to the size of the image "
        "(default: detected if possible)",
    )
    shared.add_options(parser)


def run(options: argparse.Namespace) -> bool:
    request = ConvertOptions(
        source=options.paths,
        out=options.out,
        source_format=options.source_format,
        to=options.to,
        images=options.images,
        label_map=options.label_map,
        masks=options.masks,
        dry_run=options.dry_run,
        encoding=options.encoding,
        boxes_as=shared.box_formats(options.boxes_as),
        drawn_on=options.drawn_on,
        pixels_of=options.pixels_of,
        decode=options.decode,
    ).checked()
    conversion = convert.run(shared.scanner_for(options), request)
    if options.json:
        shared.print_json(conversion.to_dict())
    else:
        from fastscan._render.terminal.convert import print_conversion

        print_conversion(conversion)
    return conversion.ok
