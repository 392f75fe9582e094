"""One version of a remote object, whose bytes arrive complete and unchanged or not at all."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

from fastscan._files.remote import clients
from fastscan._files.remote.failures import (
    CHANGED,
    CUT_SHORT,
    EMPTY,
    MISSING,
    NO_RANGES,
    ODD_HEADER,
    ODD_RANGE,
    PASSING,
    RemoteError,
    failure,
    guarded,
)
from fastscan._files.remote.reader import RangeReader

if TYPE_CHECKING:
    from obstore import GetResult, ObjectMeta

    from fastscan._files.remote.address import Address

Version = tuple[str, int | str]

# A record's header, from which the core tells that a file is not compressed.
_HEAD_BYTES = 12
# Each chunk needs the interpreter's lock, so smaller chunks are slower.
_CHUNK_BYTES = 2 << 20
_FRUITLESS_ATTEMPTS = 3


class RemoteObject:
    """A remote file for the core to read. It is pickled for workers, so it has no client."""

    def __init__(self, address: Address, size: int, version: Version, head: bytes = b"") -> None:
        self.address = address
        self.size = size
        self.head = head
        self._tag, self._modified = version
        self._suits_obstore = True

    @classmethod
    def listed(cls, address: Address, meta: ObjectMeta, head: bytes = b"") -> RemoteObject:
        return cls(address, meta["size"], _version(meta), head)

    @classmethod
    def probe(cls, address: Address) -> RemoteObject:
        """Asks with GET: it shows whether ranges are served, and a signed URL allows no HEAD."""
        try:
            reply = _get(address, 0, _HEAD_BYTES)
        except RemoteError as error:
            if error.kind in (ODD_HEADER, ODD_RANGE) and address.is_web:
                return cls._probe_leniently(address)
            if error.kind != EMPTY or address.is_web:
                raise
            return cls.described(address)
        try:
            head = bytes(guarded(address, reply.bytes))
        except RemoteError:
            head = b""  # A reader will ask for it again.
        return cls.listed(address, reply.meta, head)

    @classmethod
    def _probe_leniently(cls, address: Address) -> RemoteObject:
        from fastscan._files.remote import web

        with closing(web.Reply(address, 0, _HEAD_BYTES)) as reply:
            if not reply.is_part or reply.size is None:
                raise failure(address, "the server does not support range requests", NO_RANGES)
            found = cls(address, reply.size, (reply.tag, reply.modified))
        found._suits_obstore = False
        return found

    @classmethod
    def described(cls, address: Address) -> RemoteObject:
        return cls.listed(address, _ask(address, {"head": True}).meta)

    def open(self, start: int, end: int) -> RangeReader:
        return RangeReader(self, start, end)

    def whole(self) -> Iterator[bytes]:
        """Stream the whole object without retries, for a store that does not support ranges."""
        received = 0
        for chunk in self._through_obstore(0, None):
            received += len(chunk)
            yield chunk
            clients.refuse_after_fork(self.address)
        if received != self.size:
            raise failure(self.address, CUT_SHORT, PASSING)

    def chunks(self, start: int, end: int) -> Iterator[bytes]:
        """Streams a range. obstore retries requests, but it resumes a broken reply only if that
        has an ETag and began a short while ago, and it does not notice a short one."""
        fruitless = 0
        while start < end:
            pieces = self._request(start, end)
            problem = failure(self.address, CUT_SHORT)
            try:
                for chunk in pieces:
                    if len(chunk) > end - start:
                        raise failure(
                            self.address, "the server sent more bytes than were requested"
                        )
                    start, fruitless = start + len(chunk), 0
                    yield chunk
                    clients.refuse_after_fork(self.address)
            except RemoteError as error:
                if error.kind != PASSING:
                    raise
                problem = error
            if start < end:
                fruitless += 1
                if fruitless == _FRUITLESS_ATTEMPTS:
                    raise problem
                time.sleep(clients.FIRST_PAUSE_SECONDS * fruitless)

    def confirm_unchanged(self) -> None:
        """Check that a web server's file was not rewritten.

        A bucket's reply is always one version.
        """
        if self.address.is_web:
            for _ in self.chunks(0, 1):
                pass

    def _request(self, start: int, end: int) -> Iterator[bytes]:
        """Request a range. obstore accepts only that exact range, but HTTP allows other replies."""
        if self._suits_obstore:
            try:
                return self._through_obstore(start, end)
            except RemoteError as error:
                if error.kind not in (NO_RANGES, ODD_HEADER, ODD_RANGE):
                    raise
            self._suits_obstore = False
        return self._from_the_web(start, end) if self.address.is_web else self._cut_out(start, end)

    def _through_obstore(self, start: int, end: int | None) -> Iterator[bytes]:
        try:
            reply = _get(self.address, start, end)
        except RemoteError as error:
            if error.kind in (MISSING, EMPTY):
                raise failure(self.address, CHANGED) from None
            raise
        self._require_same(reply.meta["size"], _version(reply.meta))
        following = partial(next, reply.stream(_CHUNK_BYTES), b"")
        # obstore's buffers are not `bytes`, so they are tested for truth and not compared.
        return iter(lambda: guarded(self.address, following) or None, None)

    def _from_the_web(self, start: int, end: int) -> Iterator[bytes]:
        from fastscan._files.remote import web

        with closing(web.Reply(self.address, start, end)) as reply:
            size = self.size if reply.size is None else reply.size
            self._require_same(size, (reply.tag, reply.modified))
            yield from reply.pieces()

    def _cut_out(self, start: int, end: int) -> Iterator[bytes]:
        at = 0
        for chunk in self.whole():
            if wanted := chunk[max(start - at, 0) : end - at]:
                yield bytes(wanted)
            at += len(chunk)
            if at >= end:
                return

    def _require_same(self, size: int, version: Version) -> None:
        """Raise if the object has changed.

        If-Match is not used, because some servers ignore it and a weak ETag never matches.
        """
        tag, modified = version
        same = tag == self._tag if tag and self._tag else modified == self._modified
        if not same or size != self.size:
            raise failure(self.address, CHANGED)


def _get(address: Address, start: int, end: int | None) -> GetResult:
    return _ask(address, {} if end is None else {"range": (start, end)})


def _ask(address: Address, options: dict[str, object]) -> GetResult:
    def request(client: Any, key: str) -> GetResult:
        reply: GetResult = client.get(key, options=options)
        return reply

    try:
        return clients.ask(address, request)
    except RemoteError as error:
        # Google unpacks an object with `Content-Encoding: gzip`, without ranges or a length.
        if error.kind != NO_RANGES or address.scheme != "gs":
            raise
    return clients.ask(address, request, as_stored=True)


def _version(meta: ObjectMeta) -> tuple[str, int]:
    """Return the ETag without quotes and the time in seconds, so listings and headers agree."""
    tag = (meta["e_tag"] or "").removeprefix("W/").strip('"')
    return tag, int(meta["last_modified"].timestamp())
