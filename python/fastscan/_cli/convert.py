"""`fastscan convert`."""

from __future__ import annotations

import argparse

from fastscan._cli import shared
from fastscan._commands.convert import run as convert
from fastscan._commands.convert.options import CHOICES, ConvertOptions
from fastscan._files.annotations.detection import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        metavar="SOURCE",
        help="a file or folder of annotations; with --to, records",
    )
    add("--out", required=True, metavar="DIR", help="the folder to write to")
    formats = ", ".join(FORMATS)
    add("--from", dest="source_format", metavar="FORMAT", help=f"{formats} (default: detected)")
    add("--images", metavar="DIR", help="where the images are (default: in the source's folder)")
    add("--masks", action="store_true", help="draw COCO's and YOLO's outlines as masks")
    add("--to", metavar="FORMAT", help="take records back to one of those formats, or to parquet")
    add("--dry-run", action="store_true", help="print the plan and the counts; write nothing")
    add(
        "--decode",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="decode every image in the check of the written records; --no-decode is faster",
    )
    add = parser.add_argument_group("for what the files do not say").add_argument
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add(
        "--boxes-as",
        action="append",
        default=[],
        metavar="FORM",
        help="what a box's four numbers are, such as xywh or cxcywh:fractions",
    )
    add(
        "--drawn-on",
        choices=CHOICES["drawn_on"],
        help="the picture that was labelled, for photos with an EXIF orientation",
    )
    add(
        "--pixels-of",
        choices=CHOICES["pixels_of"],
        help="the size that the boxes count in, where an annotation and its image disagree",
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
