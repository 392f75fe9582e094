"""Finds the files that fastscan skipped in a folder, but that a trainer's pattern may match."""

from __future__ import annotations

import os

from fastscan._check.context import Context
from fastscan._check.options import CheckOptions
from fastscan._check.violation import file_example
from fastscan._commands.explain.match import Match
from fastscan._files.find import as_patterns
from fastscan._files.urls import is_url
from fastscan._results.check import Example, NotChecked
from fastscan._words import listed, printable

_RULE = "not-tfrecord"


def left_out_files(context: Context, request: CheckOptions, found: list[Match]) -> list[Example]:
    """Return the skipped files that could explain an error at offset 0.

    TensorFlow stops at offset 0 of any file that is neither empty nor a record file.
    """
    offsets = {match.number for match in found if match.symptom.number == "offset"}
    if not any(match.rule in (_RULE, "damaged-record") for match in found):
        return []
    if 0 not in offsets and (offsets or any(match.symptom.rank < 2 for match in found)):
        return []
    finder = context.scanner.finder
    given = [*as_patterns(request.paths), *as_patterns(request.eval)]
    inputs = [file for split in context.splits for file in split.summary.inputs]
    read = {file.identity for file in inputs}
    roots = [os.path.join(os.path.abspath(path), "") for path in given if os.path.isdir(path)]
    folders = [
        os.path.dirname(file.path) or os.curdir
        for file in inputs
        if os.path.abspath(file.path).startswith(tuple(roots))
    ]
    folders += [path for path in given if is_url(path) and not finder.store(path).lookup(path)]
    return [
        file_example(
            child.path, "it is in the same folder as the records, but it is not a record file"
        )
        for folder in dict.fromkeys(folders)
        for child in finder.store(folder).children(folder) or ()
        if child.size and child.identity not in read
    ]


def left_out_gap(files: list[Example]) -> NotChecked:
    names = listed((printable(file.path) for file in files), 3)
    return NotChecked(
        rule=_RULE,
        reason=f"fastscan skipped {names}. If the trainer's file pattern matches such a file, the "
        "trainer stops at offset 0. Use a more specific pattern, or move the file",
    )
