"""Runs `check` in the background, and keeps what it found for the page."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fastscan._errors import FastscanError
from fastscan._scan.scanner import Progress
from fastscan._scan.tally import Hits
from fastscan._view.catalogue import Catalogue, Example


class Found(NamedTuple):
    """What one rule found."""

    rule: str
    severity: str
    message: str
    details: dict[tuple[str, int], dict[int | None, str]]
    """The detail of each hit, by path and record and then by object."""
    hits: list[Hits]
    """All records that the rule found, if there are too many to keep details for each."""

    def examples(self) -> Iterator[Example]:
        for (path, record), objects in self.details.items():
            yield from ((path, record, box) for box in objects)


Check = Callable[[Progress], list[Found]]


class _ClosedError(FastscanError):
    """Stops the scan after the viewer has been closed."""


class Findings:
    """The background check. It is also the scan's `Progress`, so `close` can stop the scan."""

    def __init__(self, catalogue: Catalogue, check: Check) -> None:
        self._catalogue = catalogue
        self._check = check
        self._found: list[Found] = []
        self._state, self._message = "running", "The dataset is being checked."
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="fastscan-check", daemon=True)

    def start(self) -> None:
        """Start the check. Only the first call has an effect."""
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._is_closed = True

    def status(self) -> dict[str, Any]:
        # The state is read first, because it is written last.
        return {
            "state": self._state,
            "message": self._message,
            "rules": [
                {"rule": own.rule, "severity": own.severity, "message": own.message}
                for own in self._found
            ],
        }

    def of_record(self, index: int, path: str, record: int) -> list[dict[str, Any]]:
        rules = self._catalogue.rules_of(index)
        return [
            {"rule": own.rule, "object": box, "detail": detail}
            for own in self._found
            for box, detail in own.details.get(
                (path, record), {None: ""} if own.rule in rules else {}
            ).items()
        ]

    def begin(self, task: str, total: int | None, unit: str = "bytes") -> None:
        self.advance_to(0)

    def advance_to(self, done: int) -> None:
        if self._is_closed:
            raise _ClosedError("the viewer was closed")

    def end(self) -> None:
        pass

    def _run(self) -> None:
        if sys.platform == "linux":
            # Pictures have priority. Only Linux limits this to one thread and its children.
            os.nice(10)
        try:
            found = self._check(self)
            self._catalogue.set_hits({own.rule: (own.examples(), own.hits) for own in found})
        except Exception as error:  # The page must learn of any failure, or it would wait forever.
            cause = str(error) if isinstance(error, (FastscanError, OSError)) else repr(error)
            self._message, self._state = f"The check could not run: {cause}", "failed"
        else:
            self._found = [own._replace(hits=[]) for own in found]
            self._message, self._state = "", "done"
