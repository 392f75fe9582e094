"""Requests to a web server through the standard library, which accepts more than obstore does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from http.client import HTTPResponse
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from fastscan._files.remote import clients
from fastscan._files.remote.failures import CUT_SHORT, NO_RANGES, PASSING, failure, guarded

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

CHUNK_BYTES = 256 << 10


class Reply:
    """An answer to a request for `start..end`, which may hold more than that, or less."""

    def __init__(self, address: Address, start: int = 0, end: int | None = None) -> None:
        self._address, self._start, self._end = address, start, end
        self._response = guarded(address, partial(_open, address, start, end))
        header = self._response.headers.get
        self.tag = header("ETag", "").removeprefix("W/").strip('"')
        self.modified = guarded(address, partial(_seconds, header("Last-Modified", "")))
        span = re.fullmatch(r"(?i)bytes (\d+)-(\d+)/(\d+)", header("Content-Range", "").strip())
        # Some proxies forward a partial reply with status 200.
        has_its_length = span and self._response.length == int(span[2]) - int(span[1]) + 1
        self.is_part = self._response.status == 206 or bool(has_its_length)
        # The size is that of the whole file, and None if the server does not state it.
        self._first, self.size = 0, self._response.length
        if self.is_part:
            if not span:
                self.close()
                # Without the file's size, which may be `*`, only a whole reply is of use.
                raise failure(address, "the server sent only a part of the file", NO_RANGES)
            if not int(span[1]) <= start <= int(span[2]):
                self.close()
                raise failure(address, "the server sent a different byte range than was requested")
            self._first, self.size = int(span[1]), int(span[3])
        elif self._response.status not in (200, 203):
            self.close()
            raise failure(address, f"the server answered {self._response.status}")

    def pieces(self) -> Iterator[bytes]:
        """The bytes from `start`, as far as this reply has them."""
        at, read = self._first, partial(self._response.read, CHUNK_BYTES)
        while chunk := guarded(self._address, read):
            stop = None if self._end is None else self._end - at
            if wanted := chunk[max(self._start - at, 0) : stop]:
                yield wanted
            at += len(chunk)
            if self._end is not None and at >= self._end:
                return
        if self._response.length or (self.is_part and at <= self._start):
            raise failure(self._address, CUT_SHORT, PASSING)

    def close(self) -> None:
        self._response.close()


class _Redirects(HTTPRedirectHandler):
    def redirect_request(self, request: Request, *details: Any) -> Request | None:
        """The password follows a redirect only to the server that it was given for."""
        onward = super().redirect_request(request, *details)
        password = request.get_header("Authorization")
        if onward and password:
            old, new = urlsplit(request.full_url), urlsplit(onward.full_url)
            if old.netloc.lower() == new.netloc.lower() and new.scheme in (old.scheme, "https"):
                onward.add_unredirected_header("Authorization", password)
        return onward


def _open(address: Address, start: int, end: int | None) -> HTTPResponse:
    request = Request(quote(address.url, safe="%/:?@[]!$&'()*+,;="))
    if start or end is not None:
        request.add_header("Range", f"bytes={start}-{'' if end is None else end - 1}")
    if address.authorization:
        request.add_unredirected_header("Authorization", address.authorization)
    response: HTTPResponse = build_opener(_Redirects).open(request, timeout=clients.STALL_SECONDS)
    return response


def _seconds(date: str) -> int | str:
    """Parse an HTTP date. An invalid date is kept as text, which still identifies a version."""
    parsed = parsedate_tz(date)
    return mktime_tz(parsed) if parsed else date or 0
