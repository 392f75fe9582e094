"""Model Garden's label map: rows of `id,name`, with no header, no blank line and no trimming."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

from fastscan._formats.labels.items import check_items, refuse_form
from fastscan._formats.labels.model import LabelItem
from fastscan._formats.problems import ProblemLog, shown
from fastscan._formats.text import has_cr_line_ends, without_bom

MAX_ROWS = 500_000
ID_TITLES = ("classid", "categoryid", "labelid", "id", "classindex", "index", "idx", "number", "no")
NAME_TITLES = (
    *("classname", "categoryname", "name", "displayname", "labelname", "class", "label"),
    *("category", "names", "classes", "labels", "categories"),
)

_ROW_ERROR = "ValueError: Each row of the csv label map file must be in `id,name` format."
_INT_ERROR = "ValueError: invalid literal for int() with base 10"
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_SAMPLE_LINES = 50
_NO_SPACES = "remove the spaces around the names"
_HEADING = re.compile(r"(?<![a-z])(?:id|index|name|label|class|category)", re.IGNORECASE)


def csv_items(text: str, problems: ProblemLog) -> tuple[LabelItem, ...]:
    text = without_bom(text, problems, _INT_ERROR)
    if has_cr_line_ends(text):
        cause = (
            "the lines end in a carriage return (CR) without a line feed, so the trainer sees "
            "one long row"
        )
        problems.add(1, cause, "save the file with LF or CRLF line endings", error=_ROW_ERROR)
        text = text.replace("\r", "\n")
    # TensorFlow's line reader drops every carriage return.
    rows = _id_and_name(list(rows_of(text.replace("\r", ""), problems)), problems)
    if rows and not any(_has_id(row) for _, row in rows):
        plain = all(len(row) == 1 for _, row in rows)
        cause = "the file is a plain list of names" if plain else "no row has an integer id"
        raise refuse_form(rows[0][0], cause, "csv", problems, _ROW_ERROR if plain else _INT_ERROR)
    rows = _without_header(rows, problems)
    if rows and all(len(row) == 2 and _is_reversed(row) for _, row in rows):
        cause = "the columns are name,id instead of id,name"
        problems.add(rows[0][0], cause, "swap the columns", error=_INT_ERROR)
        rows = [(line, row[::-1]) for line, row in rows]
    return check_items([_item(line, row, problems) for line, row in rows], "csv", problems)


def rows_of(text: str, problems: ProblemLog) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with its first line."""
    sample = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    delimiter = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in sample))
    if delimiter != ",":
        cause = f"the columns are separated by {_DELIMITERS[delimiter]}"
        problems.add(1, cause, "separate id and name with a comma", error=_ROW_ERROR)
    spaced = re.search(f'[{delimiter}] +"', text)
    if spaced:
        cause = "there is a space before a quoted name, so the quotes are kept as part of it"
        problems.add(text.count("\n", 0, spaced.start()) + 1, cause, _NO_SPACES, "silent")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=bool(spaced))
    line = 1
    try:
        for row in reader:
            if line > MAX_ROWS:
                cause = (
                    f"the file has more than {MAX_ROWS:,} rows, which is the limit for a label map"
                )
                raise problems.refuse(line, cause, "check that this is the file you meant", None)
            if not "".join(row).strip():
                error = _INT_ERROR if len(row) == 2 else _ROW_ERROR
                problems.add(line, "there is a blank row", "remove the blank rows", error=error)
            elif row[0].startswith("# " if len(row) == 2 else "#"):
                problems.add(line, "there is a comment", "remove the comments", error=_ROW_ERROR)
            else:
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"this is not valid CSV: {error}"
        raise refuse_form(line, cause, "csv", problems, f"_csv.Error: {error}") from None


def column_of(header: list[str], titles: tuple[str, ...]) -> int | None:
    """The column with the first of these titles that the header has."""
    keys = [re.sub(r"[\W_]", "", cell).lower() for cell in header]
    return next((keys.index(title) for title in titles if title in keys), None)


def _id_and_name(
    rows: list[tuple[int, list[str]]], problems: ProblemLog
) -> list[tuple[int, list[str]]]:
    """Of a wider table, the two columns that its header names, or else the first two."""
    filled = [[cell for cell in row if cell.strip()] for _, row in rows]
    if all(len(row) <= 2 for row in filled):
        return [(line, _without_empty_columns(line, row, problems)) for line, row in rows]
    first = next((at for at, row in enumerate(filled) if _has_number(row)), len(rows))
    header, body = rows[first - 1][1] if first else [], [row for _, row in rows[first:]]
    at_id, at_name = column_of(header, ID_TITLES), column_of(header, NAME_TITLES)
    if at_id is None and at_name is not None and not header[0].strip():
        at_id = 0  # As pandas writes its index.
    if not header and len({len(row) for row in body}) == 1:
        at_id, at_name = (1, 0) if _is_reversed(body[0]) else (0, 1)
    # With more cells than titles, a name has a comma. With an id twice, these are annotations.
    if (
        at_id is None
        or at_name is None
        or not all(max(at_id, at_name) < len(row) <= len(header or row) for row in body)
        or len({(row[at_id], row[at_name]) for row in body}) < len(body)
    ):
        return [(line, _without_empty_columns(line, row, problems)) for line, row in rows]
    cause = f"the table has {len(header or body[0])} columns, not 2"
    fix = "keep only the id and the name, in that order"
    problems.add(rows[max(first - 1, 0)][0], cause, fix, error=_ROW_ERROR)
    return rows[:first] + [(line, [row[at_id], row[at_name]]) for line, row in rows[first:]]


def _has_number(row: list[str]) -> bool:
    return any(_integer(cell) is not None for cell in row)


def _without_empty_columns(line: int, row: list[str], problems: ProblemLog) -> list[str]:
    filled = [cell for cell in row if cell.strip()]
    if len(row) <= 2 or len(filled) > 2:
        return row
    problems.add(line, "the row has an empty column", "remove the extra commas", error=_ROW_ERROR)
    return filled


def _without_header(
    rows: list[tuple[int, list[str]]], problems: ProblemLog
) -> list[tuple[int, list[str]]]:
    for index, (line, row) in enumerate(rows):
        if _has_id(row) or _is_class_with_bad_id(row):
            return rows[index:]
        cause = f"{shown(','.join(row))} is a header or title, not a class"
        error = _INT_ERROR if len(row) == 2 else _ROW_ERROR
        problems.add(line, cause, "remove the rows above the first class", error=error)
    return []


def _is_class_with_bad_id(row: list[str]) -> bool:
    return len(row) == 2 and bool(row[1].strip()) and not _HEADING.search(",".join(row))


def _has_id(row: list[str]) -> bool:
    return any(_integer(cell) is not None for cell in row[:2])


def _is_reversed(row: list[str]) -> bool:
    return _integer(row[0]) is None and _integer(row[1]) is not None


def _item(line: int, row: list[str], problems: ProblemLog) -> LabelItem:
    if len(row) != 2:
        columns = "columns" if len(row) > 1 else "column"
        cause = f"the row {shown(','.join(row))} has {len(row)} {columns}, not 2"
        fix = "write each row as id,name, with double quotes around a name that has a comma"
        raise problems.refuse(line, cause, fix, error=_ROW_ERROR)
    class_id = _integer(row[0])
    if class_id is None:
        cause = f"the id {shown(row[0])} is not an integer"
        raise refuse_form(line, cause, "csv", problems, _INT_ERROR)
    name = row[1].strip(" \t\u00a0")
    if name != row[1]:
        cause = f"the name {shown(row[1])} begins or ends with a space, which the trainer keeps"
        problems.add(line, cause, _NO_SPACES, "silent")
    if "\n" in name:
        cause = f"the name {shown(name)} spans several lines"
        problems.add(line, cause, "close the double quote on the line where it opens", "silent")
    elif len(name) > 1 and name[0] in "'\u2018\u201c" and name[-1] in "'\u2019\u201d":
        cause = f"the quotes in {shown(name)} are kept as part of the name"
        problems.add(line, cause, "remove the quotes, or use straight double quotes", "silent")
    return LabelItem(id=class_id, name=name, line=line)


def _integer(cell: str) -> int | None:
    try:
        value = int(cell) if len(cell) < 100 else None
    except ValueError:
        return None
    return value if value is not None and abs(value) < 2**63 else None
