"""Accepts only requests with the token and a loopback host name, and sets security headers."""

from __future__ import annotations

import re
import secrets

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port is accepted, because an SSH tunnel may listen on another one than the server.
_LOOPBACK = re.compile(r"(?i)(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
# There is no `frame-ancestors`, because a notebook shows the page in a frame.
_POLICY = "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; "
_HEADERS = [
    (b"content-security-policy", f"{_POLICY}form-action 'none'".encode()),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refusal(scope)
        answer = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await answer(scope, receive, send_with_policy)

    def _refusal(self, scope: Scope) -> str | None:
        # A web site can point its own name at 127.0.0.1, but the browser then sends that name.
        if not _LOOPBACK.fullmatch(Headers(scope=scope).get("host", "")):
            return "The viewer answers only at 127.0.0.1 and localhost."
        given = scope["raw_path"].removeprefix(b"/").partition(b"/")[0]
        if not secrets.compare_digest(given, self._token):
            return (
                "Open the full address that fastscan view printed. "
                "The address changes each time the viewer starts."
            )
        return None
