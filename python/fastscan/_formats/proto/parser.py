"""Reads text protobuf without a schema, keeping line numbers.

It accepts what protobuf's `text_format.Merge` does. Where that would fail but the meaning is plain,
it records a problem and reads on. Time is linear in the size of the text.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from fastscan._formats.problems import ProblemLog, Unreadable, shown
from fastscan._formats.proto.tokens import PARSE_ERROR, Token, tokens, unescape
from fastscan._formats.text import has_cr_line_ends, without_bom
from fastscan._words import redacted

MAX_DEPTH = 64

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_EXTENSION = re.compile(r"[A-Za-z_]\w*\.[\w.]+", re.ASCII)
_BARE_VALUE = re.compile(r"[A-Za-z_][\w+-]*|(?:[0-9+-]|\.[0-9])[\w.+-]*", re.ASCII)
_CLOSERS = {"{": "}", "<": ">"}
_AFTER_NAME = (":", "=", "{", "<", "[", "string")


class Scalar(NamedTuple):
    """A number, identifier or string. `written` is a string before its escapes are undone."""

    text: str
    quoted: bool
    written: str


class Field(NamedTuple):
    """One value. `a: [1, 2]` gives two fields that are `listed`; `a: []` gives one with None."""

    name: str
    value: Scalar | Message | None
    line: int
    listed: bool = False
    # Only a schema can tell whether `a []` lacks its colon, since a list of messages needs none.
    bare_empty_list: bool = False


class Message(NamedTuple):
    """Fields in the order written. It is not `closed` if the file ended before its last brace."""

    fields: tuple[Field, ...]
    closed: bool = True


def parse(text: str, problems: ProblemLog) -> Message:
    """Return the top-level message. Raises Unreadable if the meaning is not clear."""
    text = without_bom(text, problems, f"{PARSE_ERROR}: 1:1 : Expected identifier or number")
    if has_cr_line_ends(text):
        text = text.replace("\r", "\n")
        if comment := re.search(r"^[^\n\"'#]*#", text, re.MULTILINE):
            problems.add(
                text.count("\n", 0, comment.start()) + 1,
                "the lines end in a carriage return (CR) without a line feed, so this comment "
                "hides the rest of the file",
                "save the file with LF or CRLF line endings",
                "silent",
            )
    return _Parser(text, problems).document()


def report_unquoted(name: str, text: str, line: int, problems: ProblemLog) -> None:
    problems.add(
        line,
        f"the {name} {shown(text)} has no quotes",
        f"write {name}: {shown(text)}",
        error=f"{PARSE_ERROR}: Expected string but found: {shown(text)}",
        kind="unquoted",
    )


def is_bare_value(text: str) -> bool:
    """Return whether `text` is valid without quotes in a field of some type."""
    return _BARE_VALUE.fullmatch(text) is not None


class _Parser:
    def __init__(self, text: str, problems: ProblemLog) -> None:
        self._problems = problems
        self._tokens = tokens(text, problems)
        self._token = next(self._tokens)
        self._next = next(self._tokens)

    def document(self) -> Message:
        fields: list[Field] = []
        while self._token.kind != "end":
            if self._token.kind in _CLOSERS.values():
                cause = f"this {shown(self._token.text)} has no matching opening brace"
                fix = "remove it, or add the opening brace that is missing above"
                raise self._problems.refuse(self._token.line, cause, fix, error=PARSE_ERROR)
            self._field(fields, 0)
        return Message(tuple(fields))

    def _take(self) -> Token:
        token, self._token, self._next = self._token, self._next, next(self._tokens)
        return token

    def _skip(self, *kinds: str) -> bool:
        if found := self._token.kind in kinds:
            self._take()
        return found

    def _expected(self, what: str) -> Unreadable:
        token = self._token
        found = "the end of the file" if token.kind == "end" else shown(token.text)
        fix = "write each field as `name: value` or `name { ... }`, and start comments with #"
        cause = f"expected {what} but found {found}"
        return self._problems.refuse(token.line, cause, fix, error=PARSE_ERROR)

    def _field(self, fields: list[Field], depth: int) -> None:
        if (self._token.kind, self._next.kind) == ("[", "word") and _EXTENSION.match(
            self._next.text
        ):
            cause = (
                f"{shown(self._next.text)} is a protobuf extension, but the trainer does not "
                "define any extensions"
            )
            fix = "remove the extension, or train with the project that defines it"
            raise self._problems.refuse(self._token.line, cause, fix, error=PARSE_ERROR)
        if self._token.kind != "word" or not _NAME.fullmatch(self._token.text):
            raise self._expected("a field name")
        name = self._take()
        colon = self._skip(":")
        if not colon and self._token.kind not in _CLOSERS:
            self._missing_colon(name)
        if not self._skip("["):
            fields.append(Field(name.text, self._value(name, depth), name.line))
        elif self._skip("]"):
            fields.append(Field(name.text, None, name.line, True, bare_empty_list=not colon))
        else:
            while True:
                line = self._token.line
                fields.append(Field(name.text, self._value(name, depth), line, listed=True))
                if self._skip("]"):
                    break
                if not self._skip(","):
                    raise self._expected("',' or ']'")
        self._skip(",", ";")

    def _missing_colon(self, name: Token) -> None:
        if self._token.kind == "[" and self._next.kind in (*_CLOSERS, "]"):
            return  # A list of messages needs none.
        if self._skip("="):
            cause = f"{shown(name.text)} is followed by '=' instead of ':'"
        elif self._token.line == name.line and self._token.kind in ("word", "string", "["):
            if self._token.kind == "word" and self._next.kind in (":", *_CLOSERS):
                raise self._expected(f"':' or '{{' after {shown(name.text)}")
            cause = f"{shown(name.text)} has no ':' before its value"
        else:
            raise self._expected(f"':' or '{{' after {shown(name.text)}")
        error = f'{PARSE_ERROR}: Expected ":".'
        self._problems.add(name.line, cause, "write each field as `name: value`", error=error)

    def _value(self, name: Token, depth: int) -> Scalar | Message:
        if self._token.kind in _CLOSERS:
            return self._message(name, depth + 1)
        if self._token.kind == "string":
            return self._string()
        if self._token.kind != "word":
            raise self._expected(f"a value for {shown(name.text)}")
        if self._token.line > name.line and self._next.kind in (":", *_CLOSERS):
            cause = f"{shown(name.text)} has no value"
            raise self._problems.refuse(
                name.line, cause, "add a value after the field name", error=PARSE_ERROR
            )
        return self._words(name)

    def _message(self, name: Token, depth: int) -> Message:
        if depth > MAX_DEPTH:
            cause = (
                f"blocks are nested more than {MAX_DEPTH} deep, which is the limit for a config "
                "or label map"
            )
            raise self._problems.refuse(name.line, cause, "look for missing closing braces")
        closer = _CLOSERS[self._take().kind]
        fields: list[Field] = []
        while not self._skip(closer):
            if self._token.kind == "end":
                cause = f"the {shown(name.text)} block that opens here is never closed"
                fix = f"add the missing '{closer}'"
                error = f'{PARSE_ERROR}: Expected "{closer}".'
                if depth > 1:
                    fix += ", and check that the file was not cut short"
                    raise self._problems.refuse(name.line, cause, fix, error=error)
                self._problems.add(name.line, cause, fix, error=error)
                return Message(tuple(fields), closed=False)
            self._field(fields, depth)
        return Message(tuple(fields))

    def _words(self, name: Token) -> Scalar:
        """A bare value. Further words on its line that start no field are an unquoted phrase."""
        first = self._take()
        words = [first.text]
        while (
            self._token.kind == "word"
            and self._token.line == first.line
            and self._next.kind not in _AFTER_NAME
            and first.text[0].isalpha()
        ):
            words.append(self._take().text)
        text = " ".join(words)
        if not is_bare_value(text):
            report_unquoted(redacted(name.text)[:60], text, first.line, self._problems)
        return Scalar(text, False, text)

    def _string(self) -> Scalar:
        line = self._token.line
        pieces = []
        while self._token.kind == "string":
            pieces.append(self._take().text)
        written = "".join(pieces)
        if "\\" not in written:
            return Scalar(written, True, written)
        try:
            data = b"".join(map(unescape, pieces))
        except ValueError:
            cause = f"a backslash in {shown(written)} starts an escape that is not valid"
            fix = "use forward slashes in paths, or double each backslash"
            self._problems.add(line, cause, fix, error=f"{PARSE_ERROR}: codec can't decode bytes")
            return Scalar(written, True, written)
        try:
            return Scalar(data.decode(), True, written)
        except UnicodeDecodeError:
            cause = f"the escapes in {shown(written)} do not form valid UTF-8"
            fix = "write the characters directly, and use forward slashes in paths"
            self._problems.add(line, cause, fix, error=f"{PARSE_ERROR}: Couldn't parse string")
            return Scalar(data.decode(errors="surrogateescape"), True, written)
