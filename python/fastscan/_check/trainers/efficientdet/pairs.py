"""Parses EfficientDet's pair list, "a=1,b.c=x*y", into the nodes that its YAML would give."""

from __future__ import annotations

import re

from fastscan._formats.problems import ProblemLog, shown
from fastscan._formats.yaml_tree import MAX_DEPTH, Node

MAX_LENGTH = 1024 * 1024

_CONSTANTS = {"True": True, "False": False, "None": None}
_FLOAT = re.compile(r"[-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?", re.ASCII)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
# Anything longer is a path or a pattern, not a literal.
_MAX_LITERAL = 100


def parse_pairs(text: str, problems: ProblemLog) -> dict[object, Node]:
    """The settings in `text`. Raises Unreadable where the trainer could not split it."""
    if len(text) > MAX_LENGTH:
        cause = f"the list is longer than fastscan's limit of {MAX_LENGTH:,} characters"
        raise problems.refuse(None, cause, "put the settings in a .yaml file", None)
    if text and "=" not in text:
        raise problems.refuse(
            None,
            f"{shown(text)} is not a list of key=value pairs",
            "use pairs such as num_classes=3,jitter_min=0.5, or a file whose name ends in .yaml",
            error='ValueError: Invalid string ..., must end with .yaml or contains "=".',
        )
    settings: dict[object, Node] = {}
    for pair in filter(None, text.split(",")):
        if pair.count("=") != 1:
            raise problems.refuse(
                None,
                f"EfficientDet splits the list at every comma, and the part {shown(pair)} is not "
                "one key=value pair",
                "separate pairs with commas, and list items with *. To set a label_map, use a "
                ".yaml file",
                error="ValueError: Invalid config_str",
            )
        key, value = pair.split("=")
        *parents, leaf = key.strip().split(".", MAX_DEPTH)
        target = settings
        for parent in parents:
            if parent not in target or not isinstance(target[parent].value, dict):
                target[parent] = Node({}, None)
            target = target[parent].value
        if "*" in value:
            target[leaf] = Node([_value(item) for item in value.split("*")], None)
        else:
            target[leaf] = _value(value)
    return settings


def _value(text: str) -> Node:
    # The trainer does not strip spaces from these two words, so "false " stays text.
    return Node(text == "true", None) if text in ("true", "false") else _literal(text)


def _literal(text: str) -> Node:
    """A Python literal without commas, or else the text. `ast` would warn about some texts."""
    bare = text.strip()
    if len(bare) > _MAX_LITERAL:
        return Node(text, None)
    if bare in _CONSTANTS:
        return Node(_CONSTANTS[bare], None)
    if quoted := _QUOTED.fullmatch(bare):
        return Node(quoted[1] or quoted[2] or "", None)
    if _FLOAT.fullmatch(bare):
        return Node(float(bare), None)
    if bare.startswith("[") and bare.endswith("]"):
        return Node([_literal(bare[1:-1])] if bare[1:-1].strip() else [], None)
    if bare == "{}":
        return Node({}, None)
    if entry := re.fullmatch(r"\{ *([0-9]+) *: *(['\"].*['\"]) *\}", bare):
        return Node({int(entry[1]): _literal(entry[2])}, None)
    try:
        return Node(int(bare, 0) if bare.isascii() else text, None)
    except ValueError:
        return Node(text, None)
