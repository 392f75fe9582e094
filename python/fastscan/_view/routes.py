"""The viewer's URLs. A record is named by its index, so no URL holds the path of a file."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from fastscan._errors import DamageError, FastscanError, UsageError
from fastscan._render.pictures.pixels import UndecodableError
from fastscan._view.catalogue import Catalogue
from fastscan._view.findings import Findings
from fastscan._view.pictures import Encoded, Pictures
from fastscan._view.query import Query
from fastscan._words import encoded

STATIC = Path(__file__).with_name("static")
# `mimetypes` asks the system, and Windows often calls a script plain text.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}
# The first screen is considered loaded when the page has sent no request for this long.
QUIET_SECONDS = 0.5
_CROP_SIZE, _LARGEST_CROP, _LARGEST_SIZE = 160, 2_048, 65_535
# Each picture in progress may hold a decoded image, and a browser asks for only six at a time.
_MOST_DECODERS = 6
# The token is new at each start, so a URL always names the same picture.
_KEEP = {"cache-control": "private, max-age=86400, immutable"}
_DO_NOT_KEEP = {"cache-control": "no-store"}


class Routes:
    def __init__(
        self, catalogue: Catalogue, about: dict[str, Any], findings: Findings, threads: int
    ) -> None:
        self._catalogue = catalogue
        self._about = about
        self._findings = findings
        self._pictures = Pictures(catalogue)
        self._decoders = ThreadPoolExecutor(min(threads, _MOST_DECODERS), "fastscan-picture")
        # A changed filter must not wait behind the pictures.
        self._queries = ThreadPoolExecutor(2, "fastscan-query")
        self._jobs = 0
        self._start_of_check: asyncio.TimerHandle | None = None

    def app(self, token: str) -> Starlette:
        routes = [
            Route("/", self._static),
            Route("/static/{name}", self._static),
            Route("/api/dataset", self._dataset),
            Route("/api/items", self._items),
            Route("/api/counts", self._counts),
            Route("/api/findings", self._status),
            Route("/api/record/{index}", self._record),
            Route("/api/selection", self._selection, methods=["POST"]),
            Route("/image/{index}", self._image),
            Route("/masks/{index}", self._masks),
            Route("/crop/{index}/{object}", self._crop),
        ]
        expected = (HTTPException, FastscanError, UndecodableError)
        return Starlette(
            routes=[Mount(f"/{token}", routes=routes)],
            exception_handlers=dict.fromkeys(expected, _error),
        )

    def close(self) -> None:
        for pool in (self._decoders, self._queries):
            pool.shutdown(wait=False, cancel_futures=True)

    async def _static(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        for file in STATIC.glob("*"):
            if file.name == name and file.suffix in _MEDIA_TYPES:
                return Response(file.read_bytes(), 200, _DO_NOT_KEEP, _MEDIA_TYPES[file.suffix])
        raise HTTPException(404)

    async def _dataset(self, request: Request) -> Response:
        return _json({**self._catalogue.summary(), **self._about})

    async def _items(self, request: Request) -> Response:
        return await self._run(self._queries, lambda: _json(self._catalogue.items(_query(request))))

    async def _counts(self, request: Request) -> Response:
        query = _query(request)
        return await self._run(self._queries, lambda: _json(self._catalogue.counts(query)))

    async def _status(self, request: Request) -> Response:
        if self._start_of_check is None:
            self._check_when_quiet()
        return _json(self._findings.status())

    async def _record(self, request: Request) -> Response:
        index = _in_path(request, "index")

        def answer() -> Response:
            item = self._catalogue.item(index)
            try:
                path = self._catalogue.record(index).path
            except DamageError as error:
                path = error.path
            return _json(
                {**item, "findings": self._findings.of_record(index, path, item["record"])}
            )

        return await self._run(self._queries, answer)

    async def _selection(self, request: Request) -> Response:
        everything, items = _chosen(await request.body())

        def answer() -> Response:
            text = self._catalogue.selection(_query(request), everything, items)
            return Response(encoded(text), 200, _DO_NOT_KEEP, "text/csv")

        return await self._run(self._queries, answer)

    async def _image(self, request: Request) -> Response:
        index, size = _in_path(request, "index"), _size(request, _LARGEST_SIZE)
        number = _number("image", request.query_params.get("image", "0"))
        return await self._picture(lambda: self._pictures.image(index, number, size))

    async def _masks(self, request: Request) -> Response:
        index, size = _in_path(request, "index"), _size(request, _LARGEST_SIZE)
        return await self._picture(lambda: self._pictures.masks(index, size))

    async def _crop(self, request: Request) -> Response:
        index, box = _in_path(request, "index"), _in_path(request, "object")
        size = _size(request, _LARGEST_CROP) or _CROP_SIZE
        return await self._picture(lambda: self._pictures.crop(index, box, size))

    async def _picture(self, make: Callable[[], Encoded]) -> Response:
        def answer() -> Response:
            picture = make()
            return Response(picture.data, 200, _KEEP, picture.media_type)

        return await self._run(self._decoders, answer)

    async def _run(self, pool: ThreadPoolExecutor, job: Callable[[], Response]) -> Response:
        self._jobs += 1
        try:
            return await asyncio.wrap_future(pool.submit(job))
        finally:
            self._jobs -= 1
            self._check_when_quiet()

    def _check_when_quiet(self) -> None:
        """Start the check once the page is idle, so that it does not delay the first screen."""

        def start() -> None:
            if not self._jobs:
                self._findings.start()

        if self._start_of_check:
            self._start_of_check.cancel()
        self._start_of_check = asyncio.get_running_loop().call_later(QUIET_SECONDS, start)


def _json(document: dict[str, Any], status: int = 200) -> Response:
    # Starlette's own JSON fails on the surrogates that stand for bytes which are not UTF-8.
    text = json.dumps(document, allow_nan=False, separators=(",", ":"))
    return Response(text, status, _DO_NOT_KEEP, "application/json")


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, UndecodableError):
        return _json({"error": f"the image {error}"}, 422)
    return _json({"error": str(error)}, 400 if isinstance(error, UsageError) else 422)


def _query(request: Request) -> Query:
    return {name: request.query_params.getlist(name) for name in request.query_params}


def _number(name: str, text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise UsageError(f"{name} must be a whole number, 0 or more")
    return int(text)


def _in_path(request: Request, name: str) -> int:
    return _number(name, request.path_params[name])


def _size(request: Request, largest: int) -> int | None:
    if "size" not in request.query_params:
        return None
    if not 1 <= (size := _number("size", request.query_params["size"])) <= largest:
        raise UsageError(f"size must be a whole number from 1 to {largest}")
    return size


def _chosen(body: bytes) -> tuple[bool, list[list[int]]]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    match document:
        case {"all": bool(everything), "items": list(items)} if all(map(_is_item, items)):
            return everything, items
    raise UsageError("a selection needs `all`, and `items` as a list of [index] or [index, object]")


def _is_item(item: object) -> bool:
    return (
        isinstance(item, list)
        and len(item) in (1, 2)
        and all(type(number) is int and 0 <= number < 2**63 for number in item)
    )
