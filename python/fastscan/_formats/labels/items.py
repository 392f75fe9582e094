"""Checks on a label map's items that do not depend on how the file is written."""

from __future__ import annotations

from collections.abc import Sequence

from fastscan._formats.labels.model import LabelItem, Syntax
from fastscan._formats.problems import Effect, ProblemLog, Unreadable, shown

FORMS = {
    "pbtxt": "write one `item { id: 1 name: 'cat' }` for each class",
    "csv": "write one `id,name` row for each class, such as 1,cat",
    "yaml": "write one `id: name` line for each class, such as 1: cat",
    "other": (
        "write one name on each line, or a JSON or YAML map of names and ids, or `id,name` rows"
    ),
}
RESERVED_ID = "has id 0 or no id, but 0 is reserved for the background"
# The Object Detection API validates ids, Model Garden trains on them, EfficientDet only shows them.
_BAD_ID: dict[str, Effect | None] = {
    "pbtxt": "crash",
    "csv": "silent",
    "yaml": None,
    "other": "silent",
}


def refuse_form(
    line: int | None, cause: str, syntax: Syntax, problems: ProblemLog, error: str = ""
) -> Unreadable:
    """Refuses a file that is not laid out as a label map, and shows how one is."""
    return problems.refuse(line, cause, FORMS[syntax], error=error)


def check_items(
    items: Sequence[LabelItem], syntax: Syntax, problems: ProblemLog
) -> tuple[LabelItem, ...]:
    if not items:
        effect: Effect | None = None if syntax == "yaml" else _BAD_ID[syntax]
        raise problems.refuse(None, "the label map has no items", FORMS[syntax], effect)
    by_id: dict[int, LabelItem] = {}
    by_name: dict[str, LabelItem] = {}
    for item in items:
        _check_id(item, syntax, problems)
        _check_name(item, syntax, problems)
        if (earlier := by_name.get(item.name)) and item.name and earlier.id != item.id:
            problems.add(
                item.line,
                f"the name {shown(item.name)} has id {item.id} here and id {earlier.id} earlier",
                "give each class one name and one id; the trainer keeps only the last id",
                None if syntax == "yaml" else "silent",
            )
        if (earlier := by_id.get(item.id)) and item.id > 0:
            cause = f"id {item.id} is used for both {shown(earlier.name)} and {shown(item.name)}"
            problems.add(
                item.line,
                cause,
                "give each class its own id, unless both names mean the same class",
                None,
            )
        by_id[item.id] = by_name[item.name] = item
    return tuple(items)


def _check_id(item: LabelItem, syntax: Syntax, problems: ProblemLog) -> None:
    if item.id < 0:
        cause = f"{shown(item.name)} has the negative id {item.id}"
        error = "ValueError: Label map ids should be >= 0."
    elif item.id == 0 and "background" not in (item.name, item.display_name):
        cause = f"{shown(item.name)} {RESERVED_ID}"
        error = "ValueError: Label map id 0 is reserved for the background label"
    else:
        return
    seen = error if syntax == "pbtxt" else ""
    problems.add(item.line, cause, "number the classes from 1", _BAD_ID[syntax], seen, kind=error)


def _check_name(item: LabelItem, syntax: Syntax, problems: ProblemLog) -> None:
    if not item.name and not item.display_name:
        problems.add(item.line, f"id {item.id} has no name", "give every class a name", None)
    elif item.name != item.name.strip():
        # Inside quotes a space may be deliberate.
        problems.add(
            item.line,
            f"the name {shown(item.name)} begins or ends with a space, which is kept as part of "
            "the name",
            "remove the space, unless the records have it too",
            None,
        )
