"""Selections: CSV files that name records or boxes, for `--only` and `--without`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from fastscan import _core
from fastscan._errors import InputError, UsageError
from fastscan._files.spellings import FileSpellings, UnknownFileError
from fastscan._files.urls import is_url
from fastscan._words import counted, printable, valid

if TYPE_CHECKING:
    from fastscan._files.find import Path
    from fastscan._files.store import Input
    from fastscan._scan.scanner import Scanner

Selection = _core.Selection
Subset = _core.Subset


def read_selection(path: Path, inputs: Sequence[Input]) -> Selection:
    """Matches the files to `inputs`. `read_subset` also checks the records and the boxes."""
    path = os.fsdecode(path)
    if not path or is_url(path):
        raise UsageError("a selection must be a CSV file on this machine")
    spellings = FileSpellings(inputs, os.path.dirname(path))

    def find(name: str, line: int) -> int:
        try:
            return spellings.find(name)
        except UnknownFileError as error:
            raise _refusal(path, line, str(error)) from None

    return Selection(path, find, partial(_refusal, path))


def read_subset(
    scanner: Scanner,
    inputs: list[Input],
    *,
    only: Path | None,
    without: Path | None,
    drops: _core.Drops | None = None,
) -> Subset | None:
    """Return what `only` selects and `without` does not. Add removed records to `drops`."""
    given = {"only": only, "without": without}
    paths = {flag: os.fsdecode(path) for flag, path in given.items() if path is not None}
    if not paths:
        return None
    if any(found.is_pipe for found in inputs):
        raise UsageError(
            "a selection cannot be used with a pipe, because the records must be read twice. "
            "Save the data to a file first"
        )
    selections = {flag: read_selection(path, inputs) for flag, path in paths.items()}

    def refusal(
        flag: str, line: int, row: tuple[int, int, int | None], found: tuple[str, int]
    ) -> InputError:
        (file, record, box), (kind, count) = row, found
        name = inputs[file].path
        causes = {
            "records": f"there is no record {record} in {name}, which has "
            f"{counted(count, 'record')}, numbered from 0",
            "boxes": f"there is no object {box} in {name} record {record}, which has "
            f"{counted(count, 'box')}, numbered from 0",
            "damage": f"{name} record {record} is damaged, so its boxes cannot be read",
        }
        return _refusal(paths[flag], line, causes[kind])

    _, settings = scanner.settings_for(inputs)
    both = selections.get("only"), selections.get("without")
    return scanner.watched(
        "Finding the selection",
        inputs,
        lambda tick: Subset(both, inputs, settings, refusal, drops=drops, progress=tick),
    )


def _refusal(path: str, line: int, cause: str) -> InputError:
    place = f"{path}, line {line}" if line else path
    return InputError(printable(f"cannot use the selection {place}: {cause}"))


def write_selection(rows: Iterable[Sequence[Any]]) -> str:
    """Return a selection as CSV. Each row has a path, a record and optionally an object."""
    rows, cell = list(rows), cache(_file_cell)
    if not any(len(row) > 2 and row[2] is not None for row in rows):
        return "file,record\n" + "".join([f"{cell(row[0])},{row[1]}\n" for row in rows])
    lines = [
        f"{cell(row[0])},{row[1]},{'' if len(row) < 3 or row[2] is None else row[2]}\n"
        for row in rows
    ]
    return "file,record,object\n" + "".join(lines)


def _file_cell(path: str) -> str:
    """Return a path as a CSV cell. A `./` prefix stops spreadsheets from reading a formula."""
    name = valid(f"./{path}" if re.match(r"""[=+\-@'"\s]|[\d.,]+$""", path) else path)
    return '"' + name.replace('"', '""') + '"' if re.search(r'[",;|\t\r\n]', name) else name
