"""The steps that start a viewer, and the check that it runs in the background."""

from __future__ import annotations

import gc
import os
import socket
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from fastscan._errors import UsageError, require_number
from fastscan._files.find import Path, Paths, as_patterns
from fastscan._results.frozen import Frozen
from fastscan._scan.scanner import Progress, Scanner
from fastscan._words import listed, shell_word, undashed, valid

if TYPE_CHECKING:
    from fastscan._view.findings import Found
    from fastscan._view.server import Viewer

# An example has a box number and a detail, but needs a kilobyte. Other hits have only a record.
_FEWEST_EXAMPLES, _MOST_EXAMPLES, _EXAMPLES_IN_ALL = 100, 10_000, 10_000
_FEW_BOXES = 50_000


class ViewOptions(Frozen):
    paths: Paths
    port: int
    only: Path | None
    without: Path | None
    label_map: Path | None
    layout: str | None
    key: Mapping[str, str] | None


def start(scanner: Scanner, options: ViewOptions) -> Viewer:
    from fastscan._view.catalogue import Catalogue

    options = options._replace(paths=as_patterns(options.paths))
    # First, so that a port in use is reported without waiting for the scan.
    listener = _listen(options.port)
    try:
        catalogue = Catalogue(
            scanner,
            scanner.finder.find(options.paths),
            label_map=options.label_map,
            only=options.only,
            without=options.without,
        )
        from fastscan._view.server import Viewer

        check = partial(_check, options, scanner.threads, _examples_for(catalogue.summary()))
        return Viewer(listener, catalogue, _about(scanner, options), check, scanner.threads)
    except BaseException:
        listener.close()
        raise


def _listen(port: int) -> socket.socket:
    require_number("port", port, 0, 65_535)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another port, or use port 0 to pick any free port."
        ) from None
    # Connections inherit this. Without it, the body of each answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _about(scanner: Scanner, options: ViewOptions) -> dict[str, Any]:
    """Return the title, commands and notes for the page, which depend on the options."""
    paths, trees = as_patterns(options.paths), scanner.finder.trees
    # The commands name the folders that were found, because a copy inside the searched folder would
    # be found as a second dataset.
    named = [own for path in paths for own in (trees[path].folders if path in trees else [path])]
    words = ["fastscan", "fix", *map(undashed, named)]
    words += ["--label-map", undashed(os.fsdecode(options.label_map))] if options.label_map else []
    words += ["--layout", options.layout] if options.layout else []
    for role, key in (options.key or {}).items():
        words += ["--key", f"{role}={key}"]
    command, notes = " ".join(map(shell_word, words)), list(scanner.finder.notes)
    if options.only or options.without:
        notes.append(
            "--only or --without hides part of the dataset from this page, "
            "but the fix command reads the whole dataset."
        )
    return {
        "title": listed([valid(os.path.basename(os.path.abspath(path))) for path in paths], 3),
        "commands": {
            "without": f"{command} --without selection.csv --out cleaned",
            "only": f"{command} --only selection.csv --out selected",
        },
        "notes": notes,
    }


def _examples_for(summary: dict[str, Any]) -> int:
    """Return how many examples to keep.

    The scan keeps this many for each class too, so a large dataset with many classes gets fewer.
    """
    if summary["boxes"] <= _FEW_BOXES:
        return _MOST_EXAMPLES
    return min(max(_EXAMPLES_IN_ALL // len(summary["classes"]), _FEWEST_EXAMPLES), _MOST_EXAMPLES)


def _check(options: ViewOptions, threads: int, examples: int, progress: Progress) -> list[Found]:
    """Runs `check` as the command does, and keeps every record that it finds."""
    # The records of every class take much memory, and are needed only if a common class is wrong.
    for skips_class_hits in (True, False):
        results, is_complete = _run_rules(options, threads, examples, progress, skips_class_hits)
        # The scan's results refer to each other, and would otherwise stay as long as the viewer.
        gc.collect()
        if is_complete:
            break
    return results


def _run_rules(
    options: ViewOptions, threads: int, examples: int, progress: Progress, skips_class_hits: bool
) -> tuple[list[Found], bool]:
    """Return what each rule found, and whether that includes all records of invalid classes."""
    from fastscan._check.findings import run_rule
    from fastscan._check.options import CheckOptions
    from fastscan._check.places import places_of
    from fastscan._check.runner import examine
    from fastscan._check.sources import gather
    from fastscan._view.findings import Found

    scanner = Scanner(threads=threads, layout=options.layout, key=options.key, progress=progress)
    request = CheckOptions(paths=options.paths, label_map=options.label_map, examples=examples)
    checked = examine(
        scanner,
        request.checked(),
        gather(scanner.finder, request),
        hits=True,
        skips_class_hits=skips_class_hits,
    )
    results, is_complete = [], True
    for rule in dict.fromkeys(finding.rule for finding in checked.report.findings):
        own = [finding for finding in checked.report.findings if finding.rule == rule]
        violations = [violation for violation, _ in run_rule(rule, checked.context)[0]]
        details: dict[tuple[str, int], dict[int | None, str]] = {}
        for at in (at for violation in violations for at in places_of(rule, violation)):
            details.setdefault((at.path, at.record), {}).setdefault(at.object, at.detail)
        tallies = (tally for violation in violations for tally in violation.records)
        cut_short = [tally for tally in tallies if tally.records > len(tally.occurrences)]
        is_complete &= not any(tally.lacks_hits for tally in cut_short)
        sentences = [finding.message for finding in own]
        boxes = sum(violation.count for violation in violations if violation.unit == "box")
        if any(box is not None for objects in details.values() for box in objects):
            if boxes > sum(map(len, details.values())):
                sentences.append("Only the first affected box in each record is marked.")
            if cut_short:
                sentences.append(
                    f"The exact boxes are known only for the first {examples:,} records. "
                    "In later records, all boxes are marked."
                )
        # A report lists its findings from the most severe to the least.
        hits = [hits for tally in cut_short for hits in tally.hits]
        results.append(Found(rule, own[0].severity, " ".join(sentences), details, hits))
    return results, is_complete
