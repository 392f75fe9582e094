"""The steps of one `check`, in order."""

from __future__ import annotations

from collections.abc import Sequence

from fastscan._check.context import Context, ScannedSplit
from fastscan._check.descriptions import features_files
from fastscan._check.options import CheckOptions
from fastscan._check.sources import Sources, gather
from fastscan._files.find import as_patterns
from fastscan._results.check import Report
from fastscan._results.frozen import Frozen
from fastscan._scan.scanner import EXAMPLES, Scanner


class CheckRun(Frozen):
    report: Report
    context: Context


def run(
    scanner: Scanner,
    request: CheckOptions,
    *,
    schema: bool = False,
    every_key: bool = False,
    sought_values: Sequence[int] = (),
) -> CheckRun:
    """Run a check.

    `schema` also collects the schema, for a report. The other options are for `explain`.
    """
    return examine(
        scanner,
        request,
        gather(scanner.finder, request),
        schema=schema,
        every_key=every_key,
        sought_values=sought_values,
    )


def examine(
    scanner: Scanner,
    request: CheckOptions,
    sources: Sources,
    *,
    hits: bool = False,
    skips_class_hits: bool = False,
    skips_key_checks: bool = False,
    schema: bool = False,
    every_key: bool = False,
    sought_values: Sequence[int] = (),
) -> CheckRun:
    context = Context(
        **vars(sources.setup), splits=[], scanner=scanner, layout_flags=request.scanner_flags
    )
    kept = max(EXAMPLES, request.examples_shown)
    for split in sources.splits:
        summary = scanner.scan(
            split.inputs,
            statistics=True,
            observations=True,
            decode=context.decoded,
            schema=schema or bool(features_files(scanner.finder, split.inputs)),
            hits=hits,
            skips_class_hits=skips_class_hits,
            skips_key_checks=skips_key_checks,
            every_key=every_key,
            sought_values=sought_values,
            examples=kept,
            geometries=context.detector.scanned_geometries if context.detector else (),
        )
        scanned = ScannedSplit(
            context, split.role, split.label, split.reader, split.label_map, summary
        )
        scanned.guessed = split.guessed
        context.splits.append(scanned)
    # Imported after the scan, because the command line loads the rules while the scan runs.
    from fastscan._check.findings import judge
    from fastscan._check.printed_commands import check_command
    from fastscan._check.rules.records.tasks import is_for_detection

    if not is_for_detection(context):
        context = context.without_trainers()

    # The output of `fix` would be a second dataset in a searched folder, so printed commands name
    # the folders that were found.
    trees, paths = scanner.finder.trees, as_patterns(request.paths)
    named = [
        folder for path in paths for folder in (trees[path].folders if path in trees else [path])
    ]
    shown = sources.spelled_out(request._replace(paths=named))
    with scanner.task("Applying the rules"):
        report = judge(context, shown, scanner.finder.notes)
    return CheckRun(report=report._replace(_check_command=check_command(request)), context=context)
