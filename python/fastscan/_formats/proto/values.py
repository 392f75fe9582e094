"""Reads numbers, booleans and enums as protobuf's `text_format` does."""

from __future__ import annotations

import re

from fastscan._formats.problems import ProblemLog, shown
from fastscan._formats.proto.parser import Field, Scalar
from fastscan._formats.proto.tokens import PARSE_ERROR
from fastscan._words import redacted

_BOOLS = {
    **dict.fromkeys(("true", "True", "t", "1"), True),
    **dict.fromkeys(("false", "False", "f", "0"), False),
}
_RANGES = {"int32": range(-(2**31), 2**31), "uint32": range(2**32)}
_WANTED = {
    "bool": "true or false",
    "float": "a number",
    "int32": "a 32-bit integer",
    "uint32": "a non-negative 32-bit integer",
}
_OCTAL = re.compile(r"-?0[0-9]+")
_INFINITY = re.compile(r"(-?inf(?:inity)?)f", re.IGNORECASE)
_MAX_NUMBER_LENGTH = 400


def bare_value(
    item: Field, scalar: Scalar, kind: str | tuple[str, ...], problems: ProblemLog
) -> object:
    """Return the value of a field that is not a string, or None if it is not valid."""
    value = _convert(scalar.text, kind)
    if value is None:
        wanted = _WANTED[kind] if isinstance(kind, str) else "one of " + ", ".join(_names(kind))
        cause = f"{item.name} is {shown(scalar.text)}, which is not {wanted}"
        fix = f"set {item.name} to {wanted}"
        if near := _near_name(scalar.text, kind, problems):
            fix = f"write {item.name}: {near}, if that is what you meant"
        elif kind == "float" and _OCTAL.match(scalar.text):
            fix = "remove the leading zero"
        problems.add(item.line, cause, fix, error=_parse_error(scalar, kind))
    elif scalar.quoted:
        cause = (
            f"{item.name} is the quoted text {shown(scalar.text)}, but this field is not a string"
        )
        fix = f"write {item.name} without quotes"
        problems.add(item.line, cause, fix, error=_parse_error(scalar, kind))
    elif kind in _RANGES and _OCTAL.fullmatch(scalar.text) and value != int(scalar.text):
        cause = (
            f"{item.name} is {shown(scalar.text)}, which is read as an octal number and so means "
            f"{value}"
        )
        problems.add(item.line, cause, "remove the leading zero", "silent")
    return value


def _parse_error(scalar: Scalar, kind: str | tuple[str, ...]) -> str:
    """What the parser says of a value that it refuses."""
    text = "" if scalar.quoted else scalar.text
    if isinstance(kind, tuple):
        number = _integer(text)
        which = (
            f"named {redacted(text)[:60] or '...'}" if number is None else f"with number {number}"
        )
        return f"{PARSE_ERROR}: Enum type ... has no value {which}"
    if kind == "bool":
        return f'{PARSE_ERROR}: Expected "true" or "false".'
    if kind == "float":
        problem = "Invalid octal float" if _OCTAL.match(text) else "Couldn't parse float"
    else:
        problem = "Couldn't parse integer" if _whole_number(text) is None else "Value out of range"
    return f"{PARSE_ERROR}: {problem}"


def _names(enum: tuple[str, ...]) -> list[str]:
    return [name for name in enum if name]


def _near_name(text: str, kind: str | tuple[str, ...], problems: ProblemLog) -> str | None:
    if isinstance(kind, str):
        return None
    names = {name.lower(): name for name in _names(kind)}
    return names.get(problems.hint(text, names) or "")


def _convert(text: str, kind: str | tuple[str, ...]) -> object:
    if kind == "bool":
        return _BOOLS.get(text)
    if kind == "float":
        return _float(text)
    if isinstance(kind, str):
        number = _whole_number(text)
        return number if number is not None and number in _RANGES[kind] else None
    # An enum's number, unlike any other, is never octal.
    if (number := _integer(text)) is not None and 0 <= number < len(kind):
        return kind[number] or None
    return text if text in _names(kind) else None


def _whole_number(text: str) -> int | None:
    """Decimal, hexadecimal or, after a leading zero, octal."""
    return _integer(text, 8 if _OCTAL.fullmatch(text) else 0)


def _integer(text: str, base: int = 0) -> int | None:
    if not text.isascii() or len(text) > _MAX_NUMBER_LENGTH:
        return None
    try:
        return int(text, base)
    except ValueError:
        return None


def _float(text: str) -> float | None:
    if _OCTAL.match(text) or not text.isascii():
        return None
    infinity = _INFINITY.fullmatch(text)
    for spelling in (text, infinity[1] if infinity else text.rstrip("fF")):
        try:
            return float(spelling)
        except ValueError:
            continue
    return None
