"""A payload of an unknown type as lines, in the form that `protoc --decode_raw` prints."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from fastscan._render.features import blob_label
from fastscan._results.show import Blob, Field, Message
from fastscan._words import byte_size, counted

MOST_FIELDS = 150
MOST_REPEATS = 3
_LONGEST_BYTES = 16
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "'": r"\'", "\\": r"\\"}


def payload_lines(payload: Field) -> Iterator[tuple[str, str]]:
    """Yield each line with its comment. The line for omitted fields has only a comment."""
    if isinstance(payload.value, Message):
        yield from _message_lines(payload.value, "")
    else:
        yield _value(payload)


def _message_lines(message: Message, indent: str) -> Iterator[tuple[str, str]]:
    for field in message.fields:
        if not isinstance(inner := field.value, Message):
            text, comment = _value(field)
            yield f"{indent}{field.number}: {text}", comment
        elif inner.length and not inner.fields:
            yield f"{indent}{field.number} {{ ... }}", counted(inner.length, "field")
        else:
            yield f"{indent}{field.number} {{", ""
            yield from _message_lines(inner, f"{indent}  ")
            yield f"{indent}}}", ""
        if field.more:
            yield indent, f"... and {field.more:,} more of field {field.number}"
    if rest := message.length - sum(1 + field.more for field in message.fields):
        yield indent, f"... and {counted(rest, 'more field')}"


def _value(field: Field) -> tuple[str, str]:
    """Return a field's value as text, and a comment.

    The encoding does not give the type of a number, so the comment shows the most likely
    interpretation.
    """
    value = field.value
    if isinstance(value, Blob):
        return blob_label(value), ""
    if isinstance(value, int):
        if field.type == "varint":
            return str(value), str(value - 2**64) if value >= 2**63 else ""
        size, form = (4, "<f") if field.type == "fixed32" else (8, "<d")
        (number,) = struct.unpack(form, value.to_bytes(size, "little"))
        return f"0x{value:0{2 * size}x}", f"{number:.7g}"
    if field.type == "text":
        return '"' + "".join(map(_escaped, str(value))) + '"', ""
    data = bytes.fromhex(str(value))
    if len(data) > _LONGEST_BYTES:
        return f"<binary, {byte_size(len(data))}>", ""
    letters = (_escaped(chr(byte)) if byte < 128 else f"\\{byte:03o}" for byte in data)
    return '"' + "".join(letters) + '"', ""


def _escaped(letter: str) -> str:
    if letter.isprintable() or letter in _ESCAPES:
        return _ESCAPES.get(letter, letter)
    return "".join(f"\\{byte:03o}" for byte in letter.encode())
