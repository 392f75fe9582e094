"""Keeps closed or full standard streams from ending in a traceback or a wrong exit status."""

from __future__ import annotations

import os
import sys
from typing import TextIO

from fastscan._words import redacted


class _SafeStderr:
    """Wraps standard error, so that a failed write does not stop the command."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(redacted(text))
        except OSError:
            _silence(self._stream)
        return len(text)

    def flush(self) -> None:
        flush_or_silence(self._stream)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)


def guard() -> None:
    """Discard whatever is written to a closed stream. A closed `sys.stdin` stays `None`."""
    # A file that is opened later must not get a standard stream's number.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    sys.stdout = sys.stdout or os.fdopen(spare, "w", closefd=False)
    sys.stderr = _SafeStderr(sys.stderr or os.fdopen(spare, "w", closefd=False))


def flush_or_silence(stream: TextIO) -> None:
    try:
        stream.flush()
    except OSError:
        _silence(stream)


def _silence(stream: TextIO) -> None:
    """Point the stream at the null device, or Python would flush it on exit and return 120."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
