"""A payload of an unknown type as fields with numbers, as `protoc --decode_raw` reads it."""

from __future__ import annotations

from collections import deque

from fastscan import _core
from fastscan._results.show import Blob, Field, Message
from fastscan._scan.describe import LONGEST_TEXT, describe_value
from fastscan._words import decoded, valid

# As in protoc, bytes that lie deeper than this are not tried as a message.
MOST_LEVELS = 10
MOST_GROUP_LEVELS = 100


def describe_payload(payload: bytes, most: int, repeats: int) -> Field:
    """Decode at most `most` fields. If there are more, keep `repeats` for each field number."""
    whole = _Decoder(most, most)
    found = whole.decode(payload)
    return found if whole.is_complete else _Decoder(most, repeats).decode(payload)


class _Decoder:
    """Goes level by level, so that one large field does not crowd out those that follow it."""

    def __init__(self, most: int, repeats: int) -> None:
        self.room, self.repeats = most, repeats
        self.is_complete = True

    def decode(self, payload: bytes) -> Field:
        root: list[Field] = [Field(number=0, type="bytes", value="", more=0)]
        waiting = deque([(root, 0, payload, 0)])
        messages = []
        while waiting:
            siblings, index, data, level = waiting.popleft()
            field = siblings[index]
            depth = MOST_LEVELS + 1 - level
            if level == 0 or field.type == "group":
                depth = MOST_GROUP_LEVELS
            elif not data or _is_image(data):
                depth = 0
            parsed = depth > 0 and _core.message_fields(
                data, depth=depth, repeats=self.repeats, most=self.room
            )
            if not parsed:
                kind, shown = _leaf(data)
                siblings[index] = field._replace(type=kind, value=shown)
                continue
            length, kept = parsed
            self.room -= len(kept)
            self.is_complete &= len(kept) == length
            fields: list[Field] = []
            for number, kind, value, more in kept:
                if isinstance(value, bytes):
                    waiting.append((fields, len(fields), value, level + 1))
                plain = "" if isinstance(value, bytes) else value
                fields.append(Field(number=number, type=kind, value=plain, more=more))
            messages.append((siblings, index, length, fields))
        # Inner messages are finished first, since a result cannot be changed afterwards.
        for siblings, index, length, fields in reversed(messages):
            siblings[index] = siblings[index]._replace(
                type="group" if siblings[index].type == "group" else "message",
                value=Message(length=length, fields=tuple(fields)),
            )
        return root[0]


def _is_image(data: bytes) -> bool:
    return _core.describe_image(data)[1] is not None and any(
        not path for path, _, _ in _core.find_images(data, 1)
    )


def _leaf(data: bytes) -> tuple[str, str | Blob]:
    """Short values are kept whole: text as it is, and other bytes in hexadecimal."""
    shown = describe_value(data)
    if len(data) > LONGEST_TEXT or _is_image(data):
        return "bytes", shown
    text = decoded(data)
    is_text = isinstance(shown, str) and valid(text) == text
    return ("text", text) if is_text else ("bytes", data.hex())
