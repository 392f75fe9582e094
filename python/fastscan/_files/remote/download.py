"""Reads in order from a server that serves no ranges.

A web server is read with the standard library, since obstore refuses a reply of unknown length.
"""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from fastscan._files.remote import clients, web
from fastscan._files.remote.failures import CHANGED, PASSING, RemoteError, failure
from fastscan._files.remote.objects import RemoteObject
from fastscan._files.remote.reader import ChunkReader

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address


class Download:
    """A remote file that the core reads as a stream."""

    size = None

    def __init__(self, address: Address, in_bucket: RemoteObject | None = None) -> None:
        self.address = address
        # The stored size, once the server has stated it. The core must not take it for seekable.
        self.length = in_bucket.size if in_bucket else None
        self._in_bucket = in_bucket
        self._version: tuple[object, ...] | None = None

    def open(self, start: int, end: int) -> DownloadReader:
        return DownloadReader(self._chunks())

    def _chunks(self) -> Generator[bytes]:
        """Stream the file. After a failure, start again and skip the bytes already delivered."""
        delivered = attempts = 0
        while True:
            try:
                end = 0
                for chunk in self._in_bucket.whole() if self._in_bucket else self._from_the_web():
                    end += len(chunk)
                    if end > delivered:
                        fresh, delivered = chunk[delivered - end :], end
                        yield fresh
                return
            except RemoteError as error:
                # Without an ETag or a date, a second reply may be of another file.
                unsafe = delivered and self._version and not any(self._version[:2])
                if error.kind != PASSING or attempts == clients.RETRIES or unsafe:
                    raise
            time.sleep(clients.FIRST_PAUSE_SECONDS * 2**attempts)
            attempts += 1

    def _from_the_web(self) -> Iterator[bytes]:
        """Some servers send only a part, however much is asked for."""
        received = 0
        while True:
            with closing(web.Reply(self.address, received)) as reply:
                # A server that makes its reply on demand may date it by the clock.
                version = (reply.tag, None if reply.tag else reply.modified, reply.size)
                self._version = self._version or version
                if version != self._version:
                    raise failure(self.address, CHANGED)
                self.length = reply.size
                for chunk in reply.pieces():
                    received += len(chunk)
                    yield chunk
            if reply.size is None or received >= reply.size:
                return


class DownloadReader(ChunkReader):
    def __init__(self, chunks: Generator[bytes]) -> None:
        self._chunks = chunks
        self._held, self._at = b"", 0
        self._failure: RemoteError | None = None

    def chunk_at(self, offset: int) -> tuple[int, bytes]:
        while offset >= self._at + len(self._held):
            # A generator that has failed would look like one that has ended.
            if self._failure:
                raise self._failure
            try:
                self._at, self._held = self._at + len(self._held), next(self._chunks, b"")
            except RemoteError as error:
                self._failure = error
                raise
            if not self._held:
                break
        return self._at, self._held

    def close(self) -> None:
        self._chunks.close()
