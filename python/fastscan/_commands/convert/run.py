"""The three stages of a conversion to records: plan, match, and place the boxes and write."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator

from fastscan import _core
from fastscan._check import runner as check
from fastscan._check.options import CheckOptions
from fastscan._commands.convert.matching import match
from fastscan._commands.convert.notes import notes_on, skipped_images
from fastscan._commands.convert.options import LOG, PARQUET, RECORDS, ConvertOptions
from fastscan._commands.convert.plan import Plan, Source, absent_split
from fastscan._commands.convert.reencode import Reencoder
from fastscan._errors import InputError, UsageError
from fastscan._files.find import Finder
from fastscan._files.output.staging import refuse_unsafe, staged
from fastscan._files.shards import ShardSet
from fastscan._files.splits import Split
from fastscan._files.store import Input
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.labels.names import load_label_map, usable_label_map
from fastscan._formats.labels.write import label_map_text
from fastscan._results.check import Report
from fastscan._results.convert import Conversion, ConvertedClass, ConvertedSplit, Problem
from fastscan._scan.scanner import Scanner
from fastscan._words import encoded, listed, printable, quoted

LABEL_MAP = "label_map.pbtxt"


def run(scanner: Scanner, options: ConvertOptions) -> Conversion:
    if options.to == PARQUET:
        from fastscan._commands.convert import parquet

        return parquet.run(scanner, options)
    if options.to:
        from fastscan._commands.convert import export

        return export.run(scanner, options)
    folder = os.fsdecode(options.out)
    refuse_unsafe(folder, [LABEL_MAP, LOG], [])
    given = usable_label_map(scanner.finder, options.label_map)
    with scanner.task("Looking for annotations"):
        source = Source(options)
    plan, matched, shown_plan, problems = match(scanner, source, options)
    if options.masks and plan.format not in ("coco", "yolo"):
        raise UsageError(
            f"--masks needs segmentations, but {plan.format} annotations do not have any"
        )
    with scanner.task("Reading image sizes", len(matched), "images") as tick:
        dataset = matched.prepare(tick)
    survey = json.loads(dataset.survey())
    counts = dict(survey["classes"])
    ids = _ids_from(given, counts) if given else {name: at for at, name in enumerate(counts, 1)}
    splits = _named([split for split, _, _ in survey["shards"]])
    shards = [(images, boxes) for _, images, boxes in survey["shards"]]
    boxes_of_id = Counter({ids.get(name, 0): count for name, count in counts.items()})
    problems += _empty_splits(plan, splits)
    _require_images(plan, shards, problems, dataset)
    names = _shard_names(splits)
    refuse_unsafe(folder, names, [])
    outputs, label_map = (
        [os.path.join(folder, name) for name in names],
        os.path.join(folder, LABEL_MAP),
    )
    report = None
    if not options.dry_run:
        with staged(folder) as stage:
            paths, in_order = list(map(stage.add, names)), [ids.get(name, 0) for name in counts]
            reencoder = Reencoder([(own.path, own.images) for own in plan.folders])
            whole = Input(path=folder, size=survey["bytes"], identity=folder)
            written = scanner.watched(
                "Converting", [whole], lambda tick: dataset.write(paths, in_order, reencoder, tick)
            )
            shards = [(images, sum(by_id.values())) for images, by_id in written]
            boxes_of_id = sum((Counter(by_id) for _, by_id in written), Counter[int]())
            _require_images(plan, shards, problems, dataset)
            stage.write(LABEL_MAP, encoded(label_map_text(ids)))
            if lines := [f"{printable(str(own))}\n" for own in (*problems, *_problems(dataset))]:
                stage.write(LOG, encoded("".join(lines)))
        report = _check(scanner, outputs, label_map, splits, decode=options.decode)

    log = json.loads(dataset.log())
    notes, problem_count = log["notes"], len(problems) + log["problem_count"]
    maps = [] if given else [path for own in source.around for path in own.files("pbtxt")]

    def counted_as(*names: str) -> int:
        return sum(notes[name]["count"] for name in names if name in notes)

    return Conversion(
        ok=(report is None or report.ok) and not problem_count,
        dry_run=options.dry_run,
        source_format=plan.format,
        target_format=RECORDS,
        plan=shown_plan,
        images_found=survey["matched"]
        + counted_as("missing", "ambiguous", "unannotated", "unlisted"),
        images=sum(images for images, _ in shards),
        skipped=skipped_images(notes),
        boxes=boxes_of_id.total(),
        splits=_totals(splits, shards),
        classes=tuple(
            ConvertedClass(id=class_id, name=name, boxes=boxes_of_id[class_id])
            for name, class_id in ids.items()
        ),
        outputs=tuple(outputs),
        label_map=label_map,
        unannotated=counted_as("unannotated", "background"),
        problem_count=problem_count,
        problems=(*problems, *_problems(dataset)),
        log=os.path.join(folder, LOG) if problem_count and report else None,
        notes=(
            *list(_other_maps(scanner.finder, maps, ids))[:1],
            *notes_on(notes, options.sources),
        ),
        check=report,
    )


def _check(
    scanner: Scanner, outputs: list[str], label_map: str, splits: list[str], *, decode: bool
) -> Report:
    folder = os.path.dirname(label_map)
    request = CheckOptions(
        paths=outputs, label_map=label_map, decode=decode, suggested_out=f"{folder}-fixed"
    )
    report = check.run(scanner, request.checked()).report
    if len(set(splits)) == len(report.splits) == 1:
        # To `check`, a lone split is train whatever its name.
        return report._replace(splits=(report.splits[0]._replace(label=splits[0]),))
    return report


def _empty_splits(plan: Plan, written: list[str]) -> Iterator[Problem]:
    """Yield a problem for each declared training or validation split without images.

    Other splits may be empty: a test split often has no labels, and a union such as `trainval` adds
    no images.
    """
    for planned in plan.splits if plan.manifest or plan.lists else ():
        split = Split(label=planned.name or "")
        if split.label not in written and split.kinds in ({"train"}, {"validation"}):
            yield absent_split(
                planned.paths[0], None, f"the {split.label} split has no labelled image"
            )


def _problems(dataset: _core.Dataset) -> list[Problem]:
    return [
        Problem(path=path, line=line or None, record=None, kind=kind, message=message)
        for path, line, kind, message in json.loads(dataset.log())["problems"]
    ]


def _require_images(
    plan: Plan, shards: list[tuple[int, int]], known: list[Problem], dataset: _core.Dataset
) -> None:
    if any(images for images, _ in shards):
        return
    problems = [*_problems(dataset), *known]
    lacks_images = any(problem.kind == "missing-image" for problem in problems)
    sought = f". fastscan looked for the images in {printable(listed(plan.bases))}"
    hint = f"{sought}. If they are in another folder, add --images DIR" if lacks_images else ""
    first = "".join(f"\n  {printable(str(problem))}" for problem in problems[:3])
    where = printable(listed((path for split in plan.splits for path in split.paths), 3))
    raise InputError(f"none of the images in {where} could be converted{hint}{first}")


def _named(splits: list[str]) -> list[str]:
    """Name the split of images that have none: `train`, or `other` if there is a training split."""
    rest = "other" if any(Split(label=label).kind == "train" for label in splits) else "train"
    return [label or rest for label in splits]


def _totals(splits: list[str], shards: list[tuple[int, int]]) -> tuple[ConvertedSplit, ...]:
    images, boxes = Counter[str](), Counter[str]()
    for split, (own_images, own_boxes) in zip(splits, shards, strict=True):
        images[split] += own_images
        boxes[split] += own_boxes
    order = sorted(images, key=lambda label: Split(label=label).order)
    return tuple(
        ConvertedSplit(name=name, images=images[name], boxes=boxes[name]) for name in order
    )


def _other_maps(finder: Finder, paths: list[str], ids: dict[str, int]) -> Iterator[str]:
    """Yield a note for each existing label map that does not match the new records."""
    for path in map(os.path.normpath, paths):
        try:
            items = load_label_map(finder, path).items
        except InputError:
            continue
        theirs = {
            name: item.id for item in items for name in (item.display_name, item.name) if name
        }
        if theirs and (lacking := [name for name in ids if name not in theirs]):
            yield (
                f"The existing label map {path} was not used, and it does not contain "
                f"{listed(map(quoted, lacking), 3)}. Train with the new label map."
            )
        elif theirs and any(theirs[name] != at for name, at in ids.items()):
            yield (
                f"The existing label map {path} was not used, and its ids differ from the new "
                f"ones. To keep its ids, convert with --label-map {path}."
            )


def _ids_from(label_map: LabelMap, counts: dict[str, int]) -> dict[str, int]:
    """Return the id of each class in the map, by the name or display name in the annotations."""
    ids = {
        item.display_name
        if item.display_name and item.display_name in counts
        else item.name: item.id
        for item in label_map.items
    }
    if unknown := [name for name, count in counts.items() if count and name not in ids]:
        raise InputError(
            printable(
                f"{label_map.path} has no id for {listed(map(quoted, unknown))}. It contains "
                f"{listed(map(quoted, ids)) or 'no classes'}. Add the missing classes to the "
                "label map, or run without --label-map"
            )
        )
    if low := [name for name, at in ids.items() if at < 1 and counts.get(name)]:
        raise InputError(
            printable(
                f"{label_map.path} gives {quoted(low[0])} an id below 1. Class ids must start at "
                "1, because 0 is reserved for the background"
            )
        )
    return {name: at for name, at in sorted(ids.items(), key=lambda pair: pair[1]) if at >= 1}


def _shard_names(splits: list[str]) -> list[str]:
    totals, seen, names = Counter(splits), Counter[str](), []
    for split in splits:
        shards = ShardSet.new(f"{split}-", totals[split], ".record")
        names.append(shards.name(seen[split]) if shards.total > 1 else f"{split}.record")
        seen[split] += 1
    return names
