"""Class lists that no trainer reads: names files, JSON, and Ultralytics' `data.yaml`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from fastscan._formats.labels.csv_form import ID_TITLES, MAX_ROWS, NAME_TITLES, column_of, rows_of
from fastscan._formats.labels.items import FORMS, check_items, refuse_form
from fastscan._formats.labels.model import LabelItem, LabelMap, ListedName, Syntax
from fastscan._formats.problems import ProblemLog, Unreadable, shown
from fastscan._formats.text import BOM
from fastscan._formats.yaml_tree import Node, parse_yaml

_FIX = (
    "fastscan can use this file for checking, but for training, write the classes in the "
    "trainer's own format, such as "
    "`item { id: 1 name: 'cat' }`"
)
_HOLDERS = ("names", "categories", "classes", "class_names", "labels", "id2label", "label_map")
_HOLDER = re.compile(rf"""^["']?(?:{"|".join(_HOLDERS)})["']?\s*:""", re.MULTILINE)
_NUMBERED = re.compile(r"([0-9]{1,9})[.:)]?\s+(\S.*)")
# A line of a config, of a table or of a broken label map.
_NOT_A_NAME = re.compile(r"[{}<>=]|^\s*(?:id|name|display_name)\s*:|^[0-9]+[,;]")
_LONGEST_NAME = 200
_QUOTES = "\"'\u2018\u2019\u201c\u201d"


class _Entry(NamedTuple):
    name: str
    id: int | None
    line: int | None
    number: int | None = None
    """Its number in YOLO's label files, where that is not its place in the list."""


def read_list(
    text: str, named: Syntax | None, syntax: Syntax, problems: ProblemLog
) -> LabelMap | None:
    """Read a class list, or return None if the reader of `syntax` should read the file.

    `named` is the syntax that its extension implies.
    """
    text = text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")
    extension = problems.path.rpartition(".")[2].lower()
    is_declared = extension in ("names", "labels") or problems.path.endswith("classes.txt")
    try:
        if extension == "json" or (syntax == "pbtxt" and text.lstrip()[:1] in ("{", "[")):
            form, entries = "JSON", _of_json(text, named or "other", problems)
        elif named == "yaml" or (named is None and _HOLDER.search(text)):
            form, entries = "a YAML list of classes", _of_yaml(text, problems)
        elif named == "csv":
            form, entries = "a table of names without ids", _of_table(text)
        elif syntax == "pbtxt" or is_declared:
            form, entries = "a plain list of names", _of_lines(text, is_declared=is_declared)
        else:
            return None
        if not entries:
            return None
        items, names = _checked(entries, problems)
    except Unreadable:
        return LabelMap(
            path=problems.path,
            syntax=named or "other",
            problems=problems.gathered(),
            readable=False,
        )
    problems.add(entries[0].line, f"the file is {form}, which no trainer reads", _FIX)
    return LabelMap(
        path=problems.path,
        syntax=named or "other",
        items=items,
        names=names,
        problems=problems.gathered(),
        foreign=True,
    )


def _checked(
    entries: Sequence[_Entry], problems: ProblemLog
) -> tuple[tuple[LabelItem, ...], tuple[ListedName, ...]]:
    items = [
        LabelItem(id=entry.id, name=entry.name, line=entry.line)
        for entry in entries
        if entry.id is not None
    ]
    if len(items) == len(entries):
        return check_items(items, "other", problems), ()
    names, seen = [], set()
    for place, (name, _, line, number) in enumerate(entries):
        # Lists hold these in the places of unused ids.
        if name in seen and name not in ("???", "N/A", "n/a", "-"):
            problems.add(line, f"{shown(name)} is listed twice", "list each class once", None)
        seen.add(name)
        names.append(ListedName(name=name, number=place if number is None else number, line=line))
    return (), tuple(names)


def _of_lines(text: str, *, is_declared: bool) -> list[_Entry]:
    """Read one name per line. Unless `is_declared`, reject what looks like a broken label map."""
    lines = [(line.strip(), at) for at, line in enumerate(text.split("\n", MAX_ROWS), 1)]
    lines = [(line, at) for line, at in lines if line and not line.startswith("# ")]
    if not is_declared and any(_NOT_A_NAME.search(line) for line, _ in lines):
        return []
    is_one_line = len(lines) == 1
    if is_one_line:
        lines = [(name.strip(), lines[0][1]) for name in lines[0][0].split(",") if name.strip()]
    if len(lines) > MAX_ROWS or any(len(line) > _LONGEST_NAME for line, _ in lines):
        return []
    numbered = [
        _Entry(_unquoted(match[2]), int(match[1]), at)
        for line, at in lines
        if (match := _NUMBERED.fullmatch(line))
    ]
    ids = [entry.id or 0 for entry in numbered]
    # In "10 euro" and "20 euro" the numbers are part of the names.
    if (
        len(lines) == len({entry.name for entry in numbered}) > 0
        and all(a < b for a, b in pairwise(ids))
        and ids[0] <= 1
        and ids[-1] <= len(ids) * 1.25
    ):
        # Numbers from 0 are YOLO's, and say nothing about the ids in the records.
        return _as_yolo_numbers(numbered) if ids[0] == 0 else numbered
    # Darknet and labelImg count blank lines too.
    return [
        _Entry(_unquoted(line), None, at, None if is_one_line else at - 1) for line, at in lines
    ]


def _as_yolo_numbers(entries: list[_Entry]) -> list[_Entry]:
    return [entry._replace(id=None, number=entry.id) for entry in entries]


def _unquoted(name: str) -> str:
    bare = name.removesuffix(",")
    return bare[1:-1] if len(bare) > 2 and bare[0] in _QUOTES and bare[-1] in _QUOTES else name


def _of_table(text: str) -> list[_Entry]:
    """A column of names, alone or under a title, with no column of ids beside it."""
    try:
        rows = list(rows_of(text, ProblemLog("")))
    except Unreadable:
        return []
    header = next(
        (at for at, (_, row) in enumerate(rows[:5]) if column_of(row, NAME_TITLES) is not None),
        None,
    )
    column = 0
    if header is not None:
        titles, rows = rows[header][1], rows[header + 1 :]
        column = column_of(titles, NAME_TITLES) or 0
        numbers = any(cell.strip().isdecimal() for _, row in rows for cell in row[:2])
        if column_of(titles, ID_TITLES) is not None or (len(titles) == 2 and numbers):
            return []
    elif any("".join(row[1:]).strip() or row[0].strip().lower() == "id" for _, row in rows):
        return []
    entries = [_Entry(row[column].strip(), None, at) for at, row in rows if row[column:]]
    # Repeated names suggest a table of annotations.
    repeat = len({entry.name for entry in entries}) < len(entries)
    if repeat and any(len(row) > 1 for _, row in rows):
        return []
    return [entry for entry in entries if entry.name]


def _of_json(text: str, syntax: Syntax, problems: ProblemLog) -> list[_Entry]:
    try:
        root = Node(json.loads(text), None)
    except (ValueError, RecursionError) as error:
        try:
            # As Python prints a dict, or with a comma too many.
            root = parse_yaml(text, ProblemLog(""))
        except Unreadable:
            cause = (
                "this is not valid JSON: "
                f"{getattr(error, 'msg', 'it is too large or too deeply nested')}"
            )
            raise refuse_form(getattr(error, "lineno", None), cause, syntax, problems) from None
    if entries := _of_tree(root, problems):
        return entries
    raise problems.refuse(None, "the JSON does not contain a list or map of classes", FORMS[syntax])


def _of_yaml(text: str, problems: ProblemLog) -> list[_Entry]:
    """Read a YAML class list. A mapping of ids to names is left to EfficientDet's reader."""
    with suppress(Unreadable):
        root = parse_yaml(text, ProblemLog(""))
        if isinstance(root.value, list | tuple) or _holder(root):
            return _of_tree(root, problems)
    return []


def _children(node: Node) -> dict[Any, Node]:
    """Return the children by key or index. JSON values are wrapped in nodes on demand."""
    value = node.value
    pairs = enumerate(value) if isinstance(value, list | tuple) else value.items()
    return {key: child if isinstance(child, Node) else Node(child, None) for key, child in pairs}


def _is_collection(node: Node) -> bool:
    return isinstance(node.value, dict | list | tuple)


def _holder(root: Node) -> str | None:
    top = _children(root) if isinstance(root.value, dict) else {}
    return next((key for key in _HOLDERS if key in top and _is_collection(top[key])), None)


def _of_tree(root: Node, problems: ProblemLog) -> list[_Entry]:
    holder = _holder(root)
    node = _children(root)[holder] if holder else root
    if not _is_collection(node):
        return []
    children, keyed = _children(node), isinstance(node.value, dict)
    by_name = keyed and all(type(child.value) is int for child in children.values())
    found = [
        _entry(key if keyed else None, child, by_name, problems) for key, child in children.items()
    ]
    entries = [entry for entry in found if entry]
    if len(entries) < len(found):
        return []
    if holder != "names":
        return entries
    stated = _children(root).get("nc")
    if stated and type(stated.value) is int and stated.value != len(entries):
        cause = f"nc is {stated.value}, but the length of names is {len(entries)}"
        problems.add(stated.line, cause, "set nc to the number of names", None)
    return _as_yolo_numbers(entries)


def _entry(key: object, node: Node, by_name: bool, problems: ProblemLog) -> _Entry | None:
    if isinstance(node.value, dict):
        fields = _children(node)
        titles, values = [*map(str, fields)], [*fields.values()]
        at_id, at_name = column_of(titles, ID_TITLES), column_of(titles, NAME_TITLES)
        name = key if at_name is None else values[at_name].text
        class_id = _id(key if at_id is None else values[at_id].value)
        if at_name is None and at_id is None:
            return None
    elif by_name:
        name, class_id = key, _id(node.value)
    elif key is None or _id(key) is not None:
        name, class_id = node.text, _id(key)
    elif (class_id := _id(node.value)) is not None:
        name = key
    else:
        return None
    if not isinstance(name, str | int | float):
        return None
    if isinstance(name, bool):
        cause = f"a class name is read as the boolean {name}"
        problems.add(node.line, cause, "put quotes around names such as yes, no, on and off", None)
    return _Entry(str(name).encode(errors="backslashreplace").decode(), class_id, node.line)


def _id(value: object) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value.strip()):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if type(value) is int and abs(value) < 2**63 else None
