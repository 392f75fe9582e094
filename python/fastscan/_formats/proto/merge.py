"""Validates parsed text protobuf with a schema, and merges it as `text_format.Merge` does."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from fastscan._formats.problems import ProblemLog, shown
from fastscan._formats.proto.parser import Field, Message, Scalar, is_bare_value, report_unquoted
from fastscan._formats.proto.tokens import PARSE_ERROR
from fastscan._formats.proto.types import Schema
from fastscan._formats.proto.unknown_fields import Place, no_field_error, report_unknown
from fastscan._formats.proto.values import bare_value

_NO_COLON = f'{PARSE_ERROR}: Expected ":".'
_NO_BRACE = f'{PARSE_ERROR}: Expected "{{".'


class Entry(NamedTuple):
    """A field whose value has the type that its schema gives: an enum's is its name."""

    name: str
    value: Any
    line: int
    written: str = ""


class Block:
    """A message's valid fields. `rejected` names the others.

    A block that is written twice is one entry, unless its field is repeated. Of a oneof, only the
    member in force is an entry.
    """

    __slots__ = ("entries", "rejected")

    def __init__(self, entries: Iterable[Entry] = (), rejected: Iterable[str] = ()) -> None:
        self.entries = list(entries)
        self.rejected = list(rejected)

    @property
    def in_doubt(self) -> bool:
        """Whether a field was rejected here or below, so that a default may stand in for it."""
        return bool(self.rejected) or any(
            entry.value.in_doubt for entry in self.entries if isinstance(entry.value, Block)
        )

    def every(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.name == name]

    def last(self, name: str) -> Entry | None:
        return self.oneof(name)

    def get(self, name: str, default: Any = None) -> Any:
        entry = self.last(name)
        return default if entry is None else entry.value

    def child(self, name: str) -> Block:
        """All the blocks of a name as one.

        If there are none it is empty, and in doubt if a field rejected here may have been it.
        """
        blocks = [entry.value for entry in self.every(name)]
        if not blocks:
            return Block(rejected=self.rejected)
        return Block(
            (entry for block in blocks for entry in block.entries),
            (rejected for block in blocks for rejected in block.rejected),
        )

    def oneof(self, *names: str) -> Entry | None:
        """The member in force, for a message that has other fields beside these."""
        return next((entry for entry in reversed(self.entries) if entry.name in names), None)

    def chosen(self) -> Entry | None:
        """The member in force, for a message that is nothing but a oneof."""
        return self.entries[-1] if self.entries else None


def check(message: Message, schema: Schema, problems: ProblemLog) -> Block:
    """The fields of a top-level message, with a problem for each that the schema refuses."""
    last = message.fields[-1].value if message.fields else None
    if isinstance(last, Message) and not last.closed:
        # The missing brace is the last one only if no top-level field is inside the open block.
        for inner in last.fields:
            if inner.name in schema.fields:
                cause = f"{shown(inner.name)} starts before the previous block is closed"
                fix = "add the '}' that is missing above this line"
                raise problems.refuse(inner.line, cause, fix, error=no_field_error(inner.name))
    return _block(message.fields, Place(schema), problems)


def _block(fields: Iterable[Field], place: Place, problems: ProblemLog) -> Block:
    block, schema = Block(), place.schema
    kept, cleared = _merged(fields, schema)
    for item in kept:
        _add(item, block, place, problems)
    winners = {schema.oneofs.get(entry.name): entry.name for entry in block.entries}
    for item in cleared:
        # The parser still reads a cleared field, and fails if it is not valid.
        _add(item, Block(), place, problems)
        if (winner := winners.get(schema.oneofs[item.name], item.name)) != item.name:
            _report_cleared(item, winner, place, problems)
    return block


def _add(item: Field, block: Block, place: Place, problems: ProblemLog) -> None:
    schema = place.schema
    if item.name not in schema.fields:
        if item.name not in block.rejected[-1:]:
            report_unknown(item, place, problems)
            block.rejected.append(item.name)
        return
    if dated := schema.dated.get(item.name):
        problems.add(item.line, f"{item.name} in {place.title} {dated.refusal}", dated.fix, None)
    if item.listed and item.name not in schema.repeated:
        cause = f"{item.name} takes one value, not a list"
        problems.add(item.line, cause, f"write {item.name} without brackets", error=PARSE_ERROR)
        block.rejected.append(item.name)
    elif item.bare_empty_list and not isinstance(schema.fields[item.name], Schema):
        cause = f"{item.name} has no ':' before its list"
        problems.add(item.line, cause, f"write {item.name}: []", error=_NO_COLON)
    elif item.value is not None:
        if (value := _value(item, place, problems)) is None:
            block.rejected.append(item.name)
        else:
            written = item.value.written if isinstance(item.value, Scalar) else ""
            block.entries.append(Entry(item.name, value, item.line, written))


def _value(item: Field, place: Place, problems: ProblemLog) -> object:
    value, kind = item.value, place.schema.fields[item.name]
    if isinstance(kind, Schema):
        if isinstance(value, Message):
            return _block(value.fields, Place(kind, item.name, place), problems)
        cause = f"{item.name} must be a block, not a single value"
        problems.add(item.line, cause, f"write {item.name} {{ ... }}", error=_NO_BRACE)
    elif not isinstance(value, Scalar):
        cause = f"{item.name} must be a single value, not a block"
        problems.add(item.line, cause, f"write {item.name}: and then its value", error=PARSE_ERROR)
    elif kind == "string":
        # The parser has already reported values that need quotes in any field.
        if not value.quoted and is_bare_value(value.text):
            report_unquoted(item.name, value.text, item.line, problems)
        return value.text
    else:
        return bare_value(item, value, kind, problems)
    return None


def _report_cleared(item: Field, winner: str, place: Place, problems: ProblemLog) -> None:
    cause = f"{place.title} contains both {item.name} and {winner}, but only {winner} is used"
    fix = f"remove {item.name} or {winner}, whichever you do not want"
    if place.parent and place.field in place.parent.schema.repeated and len(place.path) > 1:
        fix = f"put each of them in its own {place.field} block"
    problems.add(item.line, cause, fix, None)


def _merged(fields: Iterable[Field], schema: Schema) -> tuple[list[Field], list[Field]]:
    """The fields in force, and the members of oneofs that a later member cleared."""
    # A run is the parts of one block, or else a single field.
    runs: list[list[Field]] = []
    open_blocks: dict[str, list[Field]] = {}
    members: dict[str, list[list[Field]]] = {}
    cleared = []
    for item in fields:
        group = schema.oneofs.get(item.name, "")
        if group in members and (loser := members[group][0][0].name) != item.name:
            open_blocks.pop(loser, None)
            for run in members.pop(group):
                cleared.append(_joined(run))
                run.clear()
        merges = isinstance(item.value, Message) and not item.listed
        if merges and item.name in open_blocks:
            open_blocks[item.name].append(item)
            continue
        runs.append([item])
        if merges and item.name in schema.fields and item.name not in schema.repeated:
            open_blocks[item.name] = runs[-1]
        if group:
            members.setdefault(group, []).append(runs[-1])
    return [_joined(run) for run in runs if run], cleared


def _joined(run: list[Field]) -> Field:
    if len(run) == 1:
        return run[0]
    blocks = (item.value for item in run if isinstance(item.value, Message))
    return run[0]._replace(
        value=Message(tuple(field for block in blocks for field in block.fields))
    )
