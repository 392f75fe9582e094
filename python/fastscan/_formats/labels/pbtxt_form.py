"""The Object Detection API's label map: `item { id: 1 name: "cat" }`."""

from __future__ import annotations

import re

from fastscan._formats.labels.items import check_items, refuse_form
from fastscan._formats.labels.model import LabelItem
from fastscan._formats.problems import ProblemLog, Unreadable, shown
from fastscan._formats.proto.merge import Block, check
from fastscan._formats.proto.parser import parse
from fastscan._formats.proto.tokens import PARSE_ERROR
from fastscan._formats.proto.types import message_schema
from fastscan._formats.text import BOM

_ITEM = message_schema(
    "an item",
    scalars={
        "string": "name display_name",
        "int32": "id ancestor_ids descendant_ids instance_count",
    },
    others={
        "keypoints": message_schema("keypoints", scalars={"int32": "id", "string": "label"}),
        "frequency": ("UNSPECIFIED", "FREQUENT", "COMMON", "RARE"),
    },
    repeated="keypoints ancestor_ids descendant_ids",
)

LABEL_MAP = message_schema("a label map", others={"item": _ITEM}, repeated="item")

_COMMENT = re.compile(r"#[^\r\n]*")


def pbtxt_items(text: str, problems: ProblemLog) -> tuple[LabelItem, ...]:
    _refuse_other_forms(text.removeprefix(BOM), problems)
    top = check(parse(text, problems), LABEL_MAP, problems)
    if top.rejected:
        raise Unreadable
    items = [_item(entry.value, entry.line, problems) for entry in top.entries]
    return check_items(items, "pbtxt", problems)


def _refuse_other_forms(text: str, problems: ProblemLog) -> None:
    """Refuse formats that are often mistaken for this one, with a clearer error than a parser's."""
    bare = _COMMENT.sub("", text)
    content = bare.lstrip()
    if content.startswith(("{", "[")):
        form = "JSON"
    elif not content or re.search(r"[{<\[]", content) or content.startswith("item"):
        return
    elif re.match(r"[0-9]+ *[,;:\t]", content):
        form = "a table of ids and names"
    else:
        form = "a plain list of names"
    line = bare.count("\n", 0, len(bare) - len(content)) + 1
    raise refuse_form(
        line, f"the file is {form}, but it must contain item blocks", "pbtxt", problems, PARSE_ERROR
    )


def _item(block: Block, line: int, problems: ProblemLog) -> LabelItem:
    if block.rejected and not (block.last("id") and block.last("name")):
        # The rejected field may be the missing one.
        raise Unreadable
    for field in ("id", "name", "display_name"):
        entries = block.every(field)
        if len({entry.value for entry in entries}) > 1:
            problems.add(
                entries[1].line,
                f"one item has {len(entries)} {field}s, "
                f"and the trainer keeps only the last, {shown(entries[-1].value)}",
                "give each class its own item { ... } block",
                "silent",
            )
            break
    keypoints = block.every("keypoints")
    if len({entry.value.get("id", 0) for entry in keypoints}) < len(keypoints):
        error = "ValueError: Duplicate keypoint ids are not allowed."
        fix = "give each keypoint of a class its own id"
        problems.add(line, "two keypoints of this item have the same id", fix, error=error)
    name, display_name = block.get("name", ""), block.get("display_name")
    # Findings point at the name, which is what people have to change.
    named_at = [line, *(entry.line for entry in block.every("name"))][-1]
    return LabelItem(
        id=block.get("id", 0),
        name=name,
        display_name=display_name,
        line=named_at,
        keypoint_ids=tuple(entry.value.get("id", 0) for entry in keypoints),
    )
