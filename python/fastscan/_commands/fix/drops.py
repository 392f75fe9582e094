"""Decides which records to drop or merge, so that as few as possible are removed."""

from __future__ import annotations

from itertools import accumulate

from fastscan import _core
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.findings import run_rule
from fastscan._check.printed_commands import droppable
from fastscan._commands.fix.options import FixOptions
from fastscan._scan.rewriting import Edits, add_drops, add_merges, previewed
from fastscan._scan.scanner import Scanner
from fastscan._scan.summary import Summary

# These compare records, so each sees only those that the rules before it have left.
_IDS = "duplicate-source-id"
_LEAKS = ["split-leakage", "near-leakage"]
_COPIES = ["duplicate-image", "shared-scene", "near-duplicate"]


def drop_and_merge(
    scanner: Scanner, context: Context, edits: list[Edits], drops: _core.Drops, options: FixOptions
) -> None:
    """Add the records to drop or merge to `drops`. This consumes the context's fingerprints."""
    summaries = [split.summary for split in context.splits]
    if options.drop and options.changes_records:
        # A dry run may have decoded only for its report.
        decode = context.decoded and scanner.decoded is not None
        summaries = [
            previewed(scanner, summary, edit, decode=decode)
            for summary, edit in zip(summaries, edits, strict=True)
        ]
    firsts = list(accumulate((len(split_summary.inputs) for split_summary in summaries), initial=0))

    def drop(rules: list[str], splits: list[int]) -> None:
        inputs = {found for at in splits for found in summaries[at].inputs}
        for rule in (name for name in rules if name in options.drop):
            violations = [
                violation for violation, _ in run_rule(rule, _fresh_context(context, summaries))[0]
            ]
            hits = (hits for tally in droppable(rule, violations) for hits in tally.hits)
            add_drops(
                drops,
                rule,
                (hit for hit in hits if hit.inputs[0] in inputs),
                [found for split_summary in summaries for found in split_summary.inputs],
            )
            hide()

    def hide() -> None:
        for summary, first in zip(summaries, firsts, strict=False):
            drops.hide_from(summary.outcome, first)

    def merge_and_drop_ids(splits: list[int]) -> None:
        if options.merge_duplicates:
            for at in splits:
                add_merges(scanner, drops, summaries[at], edits[at])
            hide()
        drop([_IDS], splits)

    if options.selects:
        hide()
    every = list(range(len(summaries)))
    drop([rule for rule in options.drop if rule not in [_IDS, *_LEAKS, *_COPIES]], every)
    # Drop duplicate ids first. Otherwise the duplicate image that is kept could still be dropped
    # later for its id.
    early = [at for at in every if _IDS in options.drop and context.splits[at].role == "train"]
    merge_and_drop_ids(early)
    # Drop leaked records before merging, or boxes could be merged into a record that is dropped.
    drop(_LEAKS, every)
    merge_and_drop_ids([at for at in every if at not in early])
    drop(_COPIES, every)


def _fresh_context(context: Context, summaries: list[Summary]) -> Context:
    """A context that has cached nothing about the records."""
    copy = context._replace(splits=[])
    for split, summary in zip(context.splits, summaries, strict=True):
        fresh = ScannedSplit(copy, split.role, split.label, split.reader, split.label_map, summary)
        fresh.guessed = split.guessed
        copy.splits.append(fresh)
    return copy
