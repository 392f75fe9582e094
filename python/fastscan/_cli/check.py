"""`fastscan check`, and the configuration flags that `explain`, `fix` and `show` share."""

from __future__ import annotations

import argparse

from fastscan._check.options import CheckOptions
from fastscan._check.trainers.registry import TRAINERS
from fastscan._cli import shared

# Importing the model tables is slow, so the names are repeated here. A test compares the two.
MODELS_HELP = (
    "efficientdet-d0 to efficientdet-d7, efficientdet-d7x, efficientdet-lite0 to "
    "efficientdet-lite4, efficientdet-lite3x, retinanet, retinanet_resnetfpn_coco, "
    "retinanet_spinenet_coco, retinanet_mobile_coco, maskrcnn, fasterrcnn_resnetfpn_coco, "
    "maskrcnn_resnetfpn_coco, maskrcnn_spinenet_coco, cascadercnn_spinenet_coco, "
    "maskrcnn_mobilenet_coco, yolo_darknet, scaled_yolo, coco_yolov7, coco_yolov7tiny, coco_yolov7x"
)

USAGE = "[PATH ...]"
DESCRIPTION = (
    "Find the problems in a dataset that will crash training or silently harm it. Each finding "
    "says which records are affected and how to fix them."
)
EXAMPLE_COMMANDS = (
    "fastscan check train.record --eval val.record",
    "fastscan check --config pipeline.config --html report.html",
)


def add_configuration(parser: argparse.ArgumentParser, *, rule_flags: bool = True) -> None:
    add = parser.add_argument_group("training configuration").add_argument
    add(
        "--config",
        metavar="FILE",
        help="your training config: a pipeline.config, or the YAML file of EfficientDet or Model "
        "Garden. It supplies the records, the label map and the trainer's limits. A PATH "
        "replaces its records",
    )
    add(
        "--no-config",
        action="store_true",
        help="do not search the project folder for a config or a label map",
    )
    add(
        "--eval",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="the evaluation records. The other paths are then the training records (default: "
        "the names of files and folders decide the splits)",
    )
    add(
        "--trainer",
        choices=list(TRAINERS),
        metavar="NAME",
        help=f"the training code to check for: {', '.join(TRAINERS)}. "
        "--config or --model also selects it",
    )
    add(
        "--hparams",
        metavar="TEXT",
        help="the --hparams value that you give EfficientDet, as text such as a=1,b=2 or as a "
        "YAML file",
    )
    add(
        "--model",
        metavar="NAME",
        help=f"the EfficientDet model or the Model Garden experiment that you train: {MODELS_HELP}",
    )
    add(
        "--num-classes",
        type=shared.positive,
        metavar="N",
        help="the num_classes value in your training config",
    )
    add(
        "--ram",
        metavar="SIZE",
        help="the memory of the training machine, such as 12.7GB or 16GiB "
        "(default: the memory of this machine)",
    )
    add(
        "--decode",
        action=argparse.BooleanOptionalAction,
        help="decode every image to find corrupt images and edited copies. This is the default; "
        "--no-decode is faster",
    )
    parser.set_defaults(select=[], ignore=[], strict=False, examples=None)
    if rule_flags:
        add(
            "--select",
            action="append",
            metavar="RULES",
            help="run only these rules, separated by commas. The rules about unreadable files "
            f"run with any selection. {shared.RULES_HELP}",
        )
        add(
            "--ignore",
            action="append",
            metavar="RULES",
            help=f"do not run these rules, separated by commas. {shared.RULES_HELP}",
        )
        add(
            "--strict",
            action="store_true",
            help="also exit with status 1 if there is a warning or a selected rule could not run",
        )


def request_for(options: argparse.Namespace) -> CheckOptions:
    # `show` shares these flags, and seldom needs the rules, which are slow to import.
    from fastscan._check.options import CheckOptions

    flags = ["--layout", options.layout] if options.layout else []
    flags += [word for role, key in options.key for word in ("--key", f"{role}={key}")]
    return CheckOptions(
        paths=options.paths,
        eval=options.eval,
        config=options.config,
        no_config=options.no_config,
        trainer=options.trainer,
        hparams=options.hparams,
        model=options.model,
        label_map=options.label_map,
        num_classes=options.num_classes,
        ram=options.ram,
        decode=options.decode is not False,
        select=options.select,
        ignore=options.ignore,
        strict=options.strict,
        examples=options.examples,
        scanner_flags=flags + (["--anonymous"] if options.anonymous else []),
    ).checked()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_paths(parser, required=False)
    parser.add_argument(
        "--examples",
        type=lambda text: text if text == "all" else shared.positive(text),
        metavar="N",
        help="how many records to list for each finding: a number, or all (default: 3, or 5 in "
        "JSON)",
    )
    add_configuration(parser)
    shared.add_html(parser)
    shared.add_scheduler(parser)


def run(options: argparse.Namespace) -> bool:
    from fastscan._check import runner as check

    printer = [] if options.json else ["fastscan._render.terminal.check"]
    scanner = shared.scanner_for(options, ["fastscan._check.findings", *printer])
    checked = check.run(scanner, request_for(options), schema=bool(options.html))
    if options.json:
        shared.print_json(checked.report.to_dict())
    else:
        from fastscan._render.terminal.check import print_report

        print_report(checked.report)
    if options.html:
        from fastscan._cli.report import write_report
        from fastscan._commands.check import write_check_page

        write_report(options, lambda page: write_check_page(scanner, checked, page))
    return checked.report.ok
