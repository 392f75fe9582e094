"""Decodes the bytes of a config or label map.

Every trainer opens these files with `tf.io.gfile.GFile(path, "r")`, which decodes strict UTF-8,
keeps a byte-order mark and leaves line ends alone. So even the YAML readers refuse UTF-16, which
PyYAML itself would take.
"""

from __future__ import annotations

import re

from fastscan import _core
from fastscan._files.nearby import MOST_BYTES
from fastscan._formats.problems import ProblemLog

BOM = "\ufeff"
# What `decode` puts in place of a byte that is not UTF-8.
UNDECODED = "\ufffd"

_SAMPLE = 4096
_SAVE_AS_UTF8 = "save the file as UTF-8 without a byte-order mark"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_LONE_CR = re.compile(r"\r(?![\r\n])")


def decode(data: bytes, problems: ProblemLog) -> str:
    """Return the file's text. A UTF-8 byte-order mark is kept for the parser to report."""
    if len(data) > MOST_BYTES:
        raise problems.refuse(
            None,
            f"the file is larger than {MOST_BYTES >> 20} MiB, which is the limit for a config or "
            "label map",
            "check that this is the file you meant",
            None,
        )
    if data.startswith(b"{\\rtf"):
        raise problems.refuse(
            1,
            "the file is rich text (RTF), not plain text",
            "save the file as plain text (in TextEdit: Format, Make Plain Text)",
        )
    if data.startswith(b"version https://git-lfs"):
        raise problems.refuse(
            1, "the file is a Git LFS pointer", "download the real file with `git lfs pull`"
        )
    text, encoding = _core.decode_text(data)
    error = _decoding_error(data)
    seen = f"UnicodeDecodeError: {error}" if error else ""
    if is_binary(text):
        cause = (
            "the file is binary, or it is encoded as UTF-32 or as UTF-16 without a byte-order mark"
        )
        fix = f"check that this is the file you meant, and {_SAVE_AS_UTF8}"
        raise problems.refuse(None, cause, fix, error=seen)
    if encoding != "UTF-8":
        problems.add(1, "the file is UTF-16, not UTF-8", _SAVE_AS_UTF8, error=seen)
    elif error:
        line = data.count(b"\n", 0, error.start) + 1
        problems.add(line, f"byte {data[error.start]:#04x} is not UTF-8", _SAVE_AS_UTF8, error=seen)
    return BOM + text if data.startswith(BOM.encode()) else text


def _decoding_error(data: bytes) -> UnicodeDecodeError | None:
    """The error with which the trainers refuse these bytes."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error
    return None


def is_binary(text: str) -> bool:
    sample = text[:_SAMPLE]
    return len(_CONTROL.findall(sample)) > max(1, len(sample) // 50)


def without_bom(text: str, problems: ProblemLog, error: str) -> str:
    """Drops a byte-order mark, for a parser that would fail on it with `error`."""
    if text.startswith(BOM):
        problems.add(1, "the file starts with a UTF-8 byte-order mark", _SAVE_AS_UTF8, error=error)
    return text.removeprefix(BOM)


def has_cr_line_ends(text: str) -> bool:
    """Whether lines end in a bare carriage return, which most trainers do not count as an end."""
    return "\n" not in text.rstrip() and _LONE_CR.search(text.rstrip()) is not None
