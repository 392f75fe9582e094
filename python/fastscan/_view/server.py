"""Serves the viewer on loopback, from a thread of its own."""

from __future__ import annotations

import html
import secrets
import socket
import threading
from typing import Any

import uvicorn

from fastscan._view.catalogue import Catalogue
from fastscan._view.findings import Check, Findings
from fastscan._view.guard import Guard
from fastscan._view.routes import Routes

_FRAME_HEIGHT = 720


class Viewer:
    """A running viewer. It shows itself in a notebook, and closes at the end of a `with` block."""

    url: str
    """The address of the page. Whoever has it can see the dataset from this machine."""

    def __init__(
        self,
        listener: socket.socket,
        catalogue: Catalogue,
        about: dict[str, Any],
        check: Check,
        threads: int,
    ) -> None:
        token = secrets.token_urlsafe(24)
        host, port = listener.getsockname()
        self.url = f"http://{host}:{port}/{token}/"
        self._findings = Findings(catalogue, check)
        self._routes = Routes(catalogue, about, self._findings, threads)
        config = uvicorn.Config(
            Guard(self._routes.app(token), token),
            # Other installed packages must not affect the server, and the server must not change
            # the user's logging.
            loop="asyncio",
            http="h11",
            ws="none",
            log_config=None,
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="fastscan-view", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        """Stop the server and free its port. Calling it again does nothing."""
        self._findings.close()
        self._server.should_exit = True
        self._thread.join()
        self._routes.close()

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}>" if self._thread.is_alive() else "<Viewer, closed>"

    def _repr_html_(self) -> str:
        if not self._thread.is_alive():
            return "<p>The viewer is closed.</p>"
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="fastscan view" width="100%" height="{_FRAME_HEIGHT}" '
            f'style="border: 0"></iframe><p><a href="{url}" target="_blank" rel="noreferrer">'
            "Open the viewer in its own tab</a></p>"
        )

    def _wait(self) -> None:
        # On Windows, a wait without a time limit cannot be interrupted.
        while self._thread.is_alive():
            self._thread.join(0.2)
