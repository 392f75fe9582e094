"""Formats numbers and untrusted text for people to read."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable

_SAMPLE_CHARS = 48
# A password may hold a space or a slash. Digits after the colon are a port, as before `name@N`.
_CREDENTIALS = (
    r"(?i)(?:(?<=http://)|(?<=https://))[^/\s]*@"
    r"|(?<=://)[^/\s:\[]*:(?:[^/\s]*@|(?!\d+\b)(?:[^\s@]{0,200}|[^/\n@]{0,200})@)"
)
# The punctuation that ends a clause is no part of the query.
_QUERY = r"""(?:\?|#)[\w%.-]+=[^\s'"]*?(?=[.,:;)]?(?:[\s'"]|$))"""


def counted(count: int, noun: str) -> str:
    """For example "1 box" or "1,712 boxes"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith(("s", "x")) else "s")


def byte_size(size: float) -> str:
    """Format a size in decimal units, which disks and the trainers' reports also use."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if size < 999.95 or unit == "TB":
            break
        size /= 1000
    return f"{size:,.0f} B" if unit == "B" else f"{size:,.1f} {unit}"


def percent(part: int, whole: int) -> str:
    share = part / whole if whole else 0
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def listed(items: Iterable[str], most: int = 5, total: int | None = None) -> str:
    """For example "a, b and 3 more"."""
    shown = list(items)
    rest = (len(shown) if total is None else total) - len(shown[:most])
    shown = shown[:most]
    if rest > 0:
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def decoded(data: bytes) -> str:
    """Decode UTF-8 so that `encoded` gives back the same bytes, even if they are invalid."""
    return data.decode("utf-8", "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def valid(text: str) -> str:
    """Valid Unicode: a byte that was not UTF-8 becomes an escape such as `\\xe9`."""
    if text.isascii():
        return text
    try:
        return encoded(text).decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace").decode()


def redacted(text: str) -> str:
    """Return the text without the passwords and the queries of the URLs in it.

    `printable`, the prose of results and the messages of errors all pass through here. Whatever
    shortens a text must call this first, because half a URL cannot be recognised as a URL.
    """
    if "://" not in text:
        return text
    start, separator, rest = re.sub(_CREDENTIALS, "", text).partition("://")
    return start + separator + re.sub(_QUERY, "", rest)


def printable(text: str) -> str:
    """Return one line that cannot move the cursor, change a colour or reverse the text after it.

    Passwords and queries in URLs are removed too.
    """
    text = valid(redacted(text))
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(text: str, width: int) -> str:
    """Shorten a text in the middle, because names often differ only at the end."""
    text = printable(text)
    head = (width - 3) // 2
    return text if len(text) <= width else f"{text[:head]}...{text[head + 3 - width :]}"


def quoted(text: str) -> str:
    return f"'{shortened(text, 80)}'"


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def describe_bytes(start: str, length: int, image_format: str | None = None) -> str:
    """Return the start of a text value, or the type and size of a binary value."""
    shown = start[:_SAMPLE_CHARS]
    if len(encoded(start)) < length and len(start) <= _SAMPLE_CHARS:
        shown = shown[:-3]  # What is left of a character that was cut in two.
    if image_format or not all(char.isprintable() or char in "\t\r\n" for char in shown):
        return f"<{image_format or 'binary'}, {byte_size(length)}>"
    return shown if len(encoded(shown)) == length else f"{shown}..."


def without_shared_folders(paths: list[str]) -> list[str]:
    """Return the paths without the leading folders that they all share."""
    shared = os.path.commonprefix(paths)
    start = len(shared) - len(os.path.basename(shared))
    return [path[start:] for path in paths]


def undashed(path: str) -> str:
    """Return the same path, written so that no command mistakes it for a flag."""
    return os.path.join(os.curdir, path) if path.startswith("-") and path != "-" else path


def shell_word(word: str) -> str:
    """Quote a word for this system's shell, so that it can be printed and pasted."""
    word = redacted(word)
    return _cmd_word(word) if sys.platform == "win32" else _posix_word(word)


def _posix_word(word: str) -> str:
    """Quote a word for a POSIX shell.

    Characters that the terminal cannot show become bash escapes.
    """
    import shlex

    try:
        data = os.fsencode(word)
    except UnicodeEncodeError:
        data = encoded(word)
    terminal = getattr(sys.stdout, "encoding", None) or "utf-8"
    if printable(word) == word and (word.isascii() or word.encode(terminal, "replace") == data):
        return shlex.quote(word)
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\x{byte:02x}" for byte in data
    )
    return f"$'{''.join(escaped)}'"


def _cmd_word(word: str) -> str:
    """Quote a word for cmd.exe, which has only double quotes and expands %NAME% inside them."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    parts = word.split("%") if word.count("%") > 1 else [word]
    # Backslashes are doubled only before a quote, the closing one too.
    doubled = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", part).replace('"', '""') for part in parts)
    return "^%".join(f'"{part}"' if part else "" for part in doubled) or '""'
