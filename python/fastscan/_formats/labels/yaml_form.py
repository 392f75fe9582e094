"""EfficientDet's label map: a mapping of `id: name`, in a file of its own or among the hparams."""

from __future__ import annotations

from fastscan._formats.labels.items import check_items, refuse_form
from fastscan._formats.labels.model import LabelItem
from fastscan._formats.problems import ProblemLog, shown
from fastscan._formats.yaml_tree import Node


def yaml_items(root: Node, problems: ProblemLog) -> tuple[LabelItem, ...]:
    if root.value is None:
        return check_items([], "yaml", problems)
    if isinstance(root.value, list | tuple):
        raise refuse_form(root.line, "the label map is a plain list of names", "yaml", problems)
    if not isinstance(root.value, dict):
        cause = f"the label map is the text {root.describe()}, not a mapping"
        raise refuse_form(root.line, cause, "yaml", problems)
    entries = root.value.items()
    if entries and all(_id(key) is None and type(node.value) is int for key, node in entries):
        cause = "the label map maps names to ids, but it must map ids to names"
        problems.add(root.line, cause, "swap each pair, as in 1: cat", "silent")
        items = [LabelItem(id=node.value, name=str(key), line=node.line) for key, node in entries]
    else:
        items = [_item(key, node, problems) for key, node in entries]
    return check_items(items, "yaml", problems)


def _id(key: object) -> int | None:
    if isinstance(key, str) and key.isdecimal() and len(key) < 19:
        return int(key)
    return key if type(key) is int else None


def _item(key: object, node: Node, problems: ProblemLog) -> LabelItem:
    if (class_id := _id(key)) is None:
        raise refuse_form(node.line, f"the key {shown(key)} is not a class id", "yaml", problems)
    if isinstance(key, str):
        cause = f"the id {shown(key)} is a string, so it never matches a numeric class id"
        problems.add(node.line, cause, "write the ids without quotes", "silent")
    if isinstance(node.value, dict | list | tuple):
        cause = f"the name of id {class_id} is {node.describe()}, not a string"
        raise refuse_form(node.line, cause, "yaml", problems)
    if isinstance(node.value, bool):
        cause = f"YAML reads the name of id {class_id} as {node.value}"
        problems.add(node.line, cause, "put quotes around names such as yes, no, on and off", None)
    return LabelItem(
        id=class_id, name="" if node.value is None else str(node.value), line=node.line
    )
