"""What `convert` wrote and left out, and the check of its records."""

from __future__ import annotations

import os
from collections import Counter, defaultdict

from fastscan._render.terminal.check import print_report
from fastscan._render.terminal.screen import Screen
from fastscan._results.convert import Conversion, ConversionPlan
from fastscan._words import counted, listed, quoted

_NAMES = {"coco": "COCO", "voc": "Pascal VOC", "yolo": "YOLO", "csv": "CSV", "tfrecord": "records"}
_SHOWN_OF_A_KIND = 3
_SKIP_REASONS = {
    "missing-image": "missing",
    "ambiguous-image": "with an ambiguous name",
    "unreadable-image": "unreadable",
    "no-box-left": "without a valid box",
    "not-annotated": "without annotations",
    "not-listed": "not listed in any split",
}


def print_conversion(conversion: Conversion) -> None:
    screen = Screen()
    if conversion.target_format == "parquet":
        _print_tables(conversion, screen)
        return
    if conversion.plan:
        _print_plan(conversion, conversion.plan, screen)
    done = "Would convert" if conversion.dry_run else "Converted"
    screen.line(
        f"{done} {counted(conversion.images, 'image')} with {counted(conversion.boxes, 'box')} "
        f"from {_NAMES[conversion.source_format]} to {_NAMES[conversion.target_format]}.",
        "bold",
    )
    rows = [
        (split.name, f"{counted(split.images, 'image')}, {counted(split.boxes, 'box')}")
        for split in conversion.splits
    ]
    classes = [
        f"{entry.id} {entry.name if entry.name[:1].isalpha() else quoted(entry.name)}"
        for entry in conversion.classes
    ]
    rows.append(("classes", listed(classes, 8) if classes else "none"))
    if conversion.skipped:
        rows.append(("skipped", _skipped(conversion)))
    rows.append(("to write" if conversion.dry_run else "wrote", _written(conversion)))
    rows += [("note", note) for note in conversion.notes]
    screen.labelled(rows, "dim", indent=2)
    if conversion.problems:
        screen.show()
        _print_problems(conversion, screen)
    if conversion.check:
        screen.show()
        screen.line("Checking the records:", "bold")
        print_report(conversion.check, screen, rest=_rest(conversion))


def _print_tables(conversion: Conversion, screen: Screen) -> None:
    screen.line(f"Converted {counted(conversion.images, 'record')} to Parquet.", "bold")
    rows = [(split.name, counted(split.images, "record")) for split in conversion.splits]
    rows += [("wrote", _written(conversion)), *(("note", note) for note in conversion.notes)]
    screen.labelled(rows, "dim", indent=2)


def _print_plan(conversion: Conversion, plan: ConversionPlan, screen: Screen) -> None:
    rows = [("format", f"{_NAMES[conversion.source_format]}, according to {plan.format_source}")]
    for split in plan.splits:
        paths = listed(split.paths, 3)
        source = "by name" if split.source == "name" else f"according to {split.source}"
        rows.append((split.name, f"{paths}, {source}") if split.name else ("labels", paths))
    folders = ("this folder" if path == os.curdir else path for path in plan.image_folders)
    rows += [("images", f"in {listed(folders)}"), ("classes", f"from {plan.class_source}")]
    left_out = defaultdict(list)
    for place in plan.left_out:
        left_out[place.reason].append(place.path)
    rows += [("left out", f"{listed(paths, 3)}: {reason}") for reason, paths in left_out.items()]
    screen.line("Plan:", "bold")
    screen.labelled(rows, "dim", indent=2)
    screen.show()


def _skipped(conversion: Conversion) -> str:
    reasons = []
    for skipped in conversion.skipped:
        example = f" (such as {skipped.examples[0]})" if skipped.examples else ""
        reasons.append(f"{skipped.images:,} {_SKIP_REASONS[skipped.reason]}{example}")
    total = sum(skipped.images for skipped in conversion.skipped)
    return f"{total:,} of {counted(conversion.images_found or 0, 'image')}: {listed(reasons, 6)}"


def _written(conversion: Conversion) -> str:
    paths = [os.path.normpath(path) for path in (conversion.label_map, *conversion.outputs) if path]
    folders = set(map(os.path.dirname, paths))
    if len(folders) != 1 or len(paths) == 1:
        return listed(paths, 4)
    return f"{listed(map(os.path.basename, paths), 5)} in {folders.pop() or os.curdir}"


def _rest(conversion: Conversion) -> list[str]:
    rest = ["Run `fastscan check` with --config FILE to check your settings."]
    if [split.name for split in conversion.splits] == ["train"]:
        rest.append("Leaks were not checked, because no split is named val or test.")
    return rest


def _print_problems(conversion: Conversion, screen: Screen) -> None:
    total = counted(conversion.problem_count, "problem")
    screen.line(f"The conversion had {total}:", "bold red")
    rows = []
    for kind, count in Counter(problem.kind for problem in conversion.problems).items():
        first = [str(problem) for problem in conversion.problems if problem.kind == kind][
            :_SHOWN_OF_A_KIND
        ]
        first += [f"and {count - len(first):,} more"] if count > len(first) else []
        rows += [("" if at else kind, text) for at, text in enumerate(first)]
    rows += [("full list", conversion.log)] if conversion.log else []
    screen.labelled(rows, "dim", indent=2)
