"""The tokens of text protobuf, and the escapes inside its strings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from fastscan._formats.problems import ProblemLog, shown

MAX_TOKENS = 2_000_000
# Matching a string takes some 200 bytes of memory for each escape in it.
MAX_ESCAPES = 1_000_000
PARSE_ERROR = "google.protobuf.text_format.ParseError"

_SINGLE = "\u2018\u2019\u201a"
_DOUBLE = "\u201c\u201d\u201e"
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"
# A word is anything up to a delimiter, so that an unquoted name, path or URL stays in one piece.
_TOKEN = re.compile(
    rf"""
      (?P<blank> [\t-\r\ ]+ | \#[^\n]* )
    | (?P<mark> [{{}}<>\[\]:,;=] )
    | (?P<string> "[^"\\\n]*(?:\\.[^"\\\n]*)*" | '[^'\\\n]*(?:\\.[^'\\\n]*)*' )
    | (?P<curly> ["{_DOUBLE}][^"{_DOUBLE}\n]*[{_DOUBLE}] | [{_DOUBLE}][^"{_DOUBLE}\n]*"
               | ['{_SINGLE}][^'{_SINGLE}\n]*[{_SINGLE}] | [{_SINGLE}][^'{_SINGLE}\n]*' )
    | (?P<unended> ["'{_SINGLE}{_DOUBLE}][^\r\n]* )
    | (?P<odd_space> \s+ )
    | (?P<invisible> [{_INVISIBLE}]+ )
    | (?P<word> \w{{2,20}}://[^\s{{}}<>\]"']+
              | [^\s{{}}<>\[\]:,;=\#"'{_SINGLE}{_DOUBLE}{_INVISIBLE}]+ )
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(u.{4}|U.{8})|(.))", re.DOTALL)
_LETTERS = dict(zip(b"abfnrtv\\'\"", b"\a\b\f\n\r\t\v\\'\"", strict=True))


class Token(NamedTuple):
    kind: str  # "word", "string", "end", or the punctuation mark itself
    text: str  # a string's is without its quotes, and still escaped
    line: int


def tokens(text: str, problems: ProblemLog) -> Iterator[Token]:
    """The tokens of `text`, and then "end" for ever."""
    if text.count("\\") > MAX_ESCAPES:
        cause = (
            f"the file has more than {MAX_ESCAPES:,} backslashes, which is the limit for a config "
            "or label map"
        )
        raise problems.refuse(
            None, cause, "write the characters directly instead of using escapes", None
        )
    line = last_line = 1
    for count, match in enumerate(_TOKEN.finditer(text)):
        kind, piece = match.lastgroup, match[0]
        if count >= MAX_TOKENS:
            cause = (
                f"the file has more than {MAX_TOKENS:,} tokens, which is the limit for a config "
                "or label map"
            )
            raise problems.refuse(line, cause, "check that this is the file you meant", None)
        if kind not in ("blank", "mark", "string", "word"):
            _report(kind, piece, line, problems)
        if kind in ("blank", "odd_space", "invisible"):
            line += piece.count("\n")
            continue
        last_line = line
        if kind in ("string", "curly"):
            yield Token("string", piece[1:-1], line)
        else:
            yield Token("word" if kind == "word" else piece, piece, line)
    while True:
        yield Token("end", "", last_line)


def _report(kind: str | None, piece: str, line: int, problems: ProblemLog) -> None:
    if kind == "unended":
        raise problems.refuse(
            line,
            f"the string {shown(piece)} has no closing quote",
            "close the string on the same line, with the same kind of quote that opens it",
            error=f"{PARSE_ERROR}: String missing ending quote",
        )
    if kind == "curly":
        problem = "String missing ending quote" if piece[0] in "'\"" else "Expected string"
        fix = "replace the curly quotes with straight quotes"
        problems.add(
            line, f"{shown(piece)} has curly quotes", fix, error=f"{PARSE_ERROR}: {problem}"
        )
    elif kind == "invisible":
        cause = f"there is an invisible character (U+{ord(piece[0]):04X})"
        problems.add(line, cause, "delete the character, or retype the line", error=PARSE_ERROR)
    else:
        # Python 3's protobuf skips any Unicode space, so only other parsers fail.
        cause = f"there is a non-breaking or other unusual space (U+{ord(piece[0]):04X})"
        problems.add(line, cause, "use ordinary spaces, which every protobuf parser accepts", None)


def unescape(text: str) -> bytes:
    """The bytes that a string stands for. Raises ValueError on an escape that protobuf refuses."""
    return _ESCAPE.sub(_unescape_one, text.encode())


def _unescape_one(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_point, letter = match.groups()
    if octal:
        return bytes([int(octal, 8)])
    if hexadecimal:
        return bytes([int(hexadecimal, 16)])
    if code_point and re.fullmatch(rb"(?:u|U00)[0-9a-fA-F]+", code_point):
        return chr(int(code_point[1:], 16)).encode()
    if code_point or letter in b"xuUN":
        raise ValueError("incomplete escape")
    return bytes([_LETTERS[letter[0]]]) if letter[0] in _LETTERS else match[0]
