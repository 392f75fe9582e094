"""Reads a label map of any trainer, choosing the syntax by extension and then by content."""

from __future__ import annotations

import re

from fastscan._formats.labels.class_lists import read_list
from fastscan._formats.labels.csv_form import csv_items
from fastscan._formats.labels.model import LabelItem, LabelMap, Syntax
from fastscan._formats.labels.pbtxt_form import pbtxt_items
from fastscan._formats.labels.yaml_form import yaml_items
from fastscan._formats.problems import FileProblem, ProblemLog, Unreadable
from fastscan._formats.proto.tokens import PARSE_ERROR
from fastscan._formats.text import BOM, UNDECODED, decode, is_binary
from fastscan._formats.yaml_tree import parse_yaml

_EXTENSIONS: dict[str, Syntax] = {
    "pbtxt": "pbtxt",
    "pbtext": "pbtxt",
    "csv": "csv",
    "yaml": "yaml",
    "yml": "yaml",
}
_SAMPLE = 64 * 1024
_ITEM = re.compile(r"\bitem\s*(?::\s*)?[{<\[]")
_YAML_ENTRY = re.compile(r"""(?:^|\{)[ "']*[0-9]+["']?:\s|: +[0-9]+\r?$""", re.MULTILINE)
_CSV_ROW = re.compile(r'^[ "]*[0-9]+[ "]*[,;\t]|[,;\t][ "]*[0-9]+[ "\r]*$', re.MULTILINE)
# One item as binary protobuf: field 1, its length, and then a name or an id.
_BINARY_ITEM = re.compile(rb"\n[\x80-\xff]?[\x00-\x7f][\n\x10]")
# On a syntax error the loader tries the text as binary, and that failure is all the user sees.
_RETRY_ERROR = "TypeError: expected bytes, str found"
_NAME_ERRORS = {"csv": "ValueError: The label map file is in incorrect format.", "yaml": "KeyError"}


def read_label_map(data: bytes, path: str) -> LabelMap:
    label_map = _read(data, path)
    names = [listed.name for listed in label_map.names]
    names += [name for item in label_map.items for name in (item.name, item.display_name or "")]
    if any(UNDECODED in name for name in names) and UNDECODED.encode() not in data:
        # The file does not say which encoding it has, so these names could only be guessed.
        return label_map._replace(items=(), names=(), readable=False)
    return label_map


def _read(data: bytes, path: str) -> LabelMap:
    problems = ProblemLog(path)
    named = _EXTENSIONS.get(path.rpartition(".")[2].lower())
    syntax = named or "pbtxt"
    try:
        if syntax == "pbtxt" and _BINARY_ITEM.match(data) and is_binary(data.decode("latin-1")):
            cause = (
                "the label map seems to be binary protobuf, but only the text format is supported"
            )
            raise problems.refuse(None, cause, "save it with text_format.MessageToString", None)
        text = decode(data, problems)
        sample = text.removeprefix(BOM)[:_SAMPLE]
        syntax = named or _syntax_of(sample)
        if not _ITEM.search(sample) and (listed := read_list(text, named, syntax, problems)):
            return listed
        items = _items(text, syntax, problems)
    except Unreadable:
        return LabelMap(
            path=path, syntax=syntax, items=(), problems=_as_seen(problems), readable=False
        )
    return LabelMap(path=path, syntax=syntax, items=items, problems=_as_seen(problems))


def _syntax_of(text: str) -> Syntax:
    if not _ITEM.search(text) and not text.lstrip().startswith(('{"', "{\n", "{\r", "{'", "[")):
        if _YAML_ENTRY.search(text):
            return "yaml"
        if _CSV_ROW.search(text):
            return "csv"
    return "pbtxt"


def _items(text: str, syntax: Syntax, problems: ProblemLog) -> tuple[LabelItem, ...]:
    if syntax == "pbtxt":
        return pbtxt_items(text, problems)
    if _ITEM.match(text.lstrip(f"{BOM} \t\r\n")):
        cause = f"the file contains item blocks, but its extension means {syntax.upper()}"
        raise problems.refuse(1, cause, "rename the file to end in .pbtxt, or convert it", None)
    if not problems.path.endswith(f".{syntax}"):
        cause = f"a {syntax.upper()} label map is accepted only if its name ends in .{syntax}"
        problems.add(None, cause, "rename the file", error=_NAME_ERRORS[syntax])
    return (
        csv_items(text, problems)
        if syntax == "csv"
        else yaml_items(parse_yaml(text, problems), problems)
    )


def _as_seen(problems: ProblemLog) -> tuple[FileProblem, ...]:
    return tuple(
        problem._replace(trainer_error=_RETRY_ERROR)
        if problem.trainer_error.startswith(PARSE_ERROR)
        else problem
        for problem in problems.gathered()
    )
