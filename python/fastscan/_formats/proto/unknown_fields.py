"""Suggests what an unknown field was meant to be, or where it belongs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from fastscan._formats.problems import TYPO, ProblemLog, shown
from fastscan._formats.proto.tokens import PARSE_ERROR
from fastscan._words import redacted

if TYPE_CHECKING:
    from fastscan._formats.proto.parser import Field
    from fastscan._formats.proto.types import Schema

# If more blocks than this have a field, its intended place cannot be guessed.
_MAX_HOMES = 3


class Place(NamedTuple):
    """A block, and the way to it from the top."""

    schema: Schema
    field: str = ""
    parent: Place | None = None

    @property
    def title(self) -> str:
        return self.schema.name or self.field

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.parent.path, self.field) if self.parent else ()


def no_field_error(name: str, type_name: str = "") -> str:
    message_type = f'"{type_name}"' if type_name else "..."
    return f'{PARSE_ERROR}: Message type {message_type} has no field named "{redacted(name)[:60]}".'


def report_unknown(item: Field, place: Place, problems: ProblemLog) -> None:
    lack = cause = f"{place.title} has no field {shown(item.name)}"
    fields = place.schema.fields
    near = problems.hint(item.name, fields, TYPO)
    if not near and problems.gives_hints and (home := _home(item.name, place)):
        cause, fix = f"{lack}, which belongs {home[0]}", home[1]
    elif near := near or problems.hint(item.name, fields):
        fix = f"write {near}, if that is what you meant"
    elif len(fields) == 1:
        fix = f"use {next(iter(fields))}, the only field allowed here"
    else:
        fix = "remove the field, or move it to the block where it belongs"
    error = no_field_error(item.name, place.schema.type_name)
    problems.add(item.line, cause, fix, error=error, kind=lack)


def _home(name: str, place: Place) -> tuple[str, str] | None:
    """Return where the nearest blocks with this field are, and the fix."""
    came_by, start = "", place
    while not (paths := _paths_to(name, start.schema)):
        if start.parent is None:
            return None
        came_by, start = start.field, start.parent
    if paths == [()]:
        where = f"in {start.title}" if start.parent else "at the top level"
        return where, f"move the field out of {came_by}, or close {came_by} above the field"
    if len(paths) > _MAX_HOMES:
        return None
    group = start.schema.oneofs.get(came_by)
    if group and all(start.schema.oneofs.get(path[0]) == group for path in paths):
        # Moving it there would add a second member to the oneof, and one would clear the other.
        alternatives = " or ".join(dict.fromkeys(path[0] for path in paths))
        fix = "remove the field"
        if start is place.parent and start.parent and start.parent.parent:
            fix += f", or use {alternatives} in place of {came_by}"
        return f"to {alternatives}", fix
    homes = " or ".join(".".join((*start.path, *path)) for path in paths)
    return f"in {homes}", "move the field there, or remove it"


def _paths_to(name: str, top: Schema) -> list[tuple[str, ...]]:
    """The shortest ways down from `top` to a block that has this field in every revision."""
    level: list[tuple[tuple[str, ...], Schema]] = [((), top)]
    seen: set[int] = set()
    while level:
        if found := [
            path for path, message in level if name in message.fields and name not in message.dated
        ]:
            return found
        seen.update(id(schema) for _, schema in level)
        level = [
            ((*path, field), kind)
            for path, schema in level
            for field, kind in schema.fields.items()
            if not isinstance(kind, str | tuple) and id(kind) not in seen
        ]
    return []
