"""The progress bar on a terminal."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE_SECONDS = 0.6
TICK_SECONDS = 0.1


class ProgressBar:
    """A bar that appears only after a task has run for `PATIENCE_SECONDS`."""

    _bar: Progress | None = None
    _ticker: tuple[threading.Thread, threading.Event] | None = None

    def begin(self, task: str, total: int | None, unit: str = "bytes") -> None:
        self.end()
        self._task, self._total, self._unit, self._began = task, total, unit, time.monotonic()
        if not unit:
            stop = threading.Event()
            self._ticker = threading.Thread(target=self._tick, args=[stop], daemon=True), stop
            self._ticker[0].start()

    def advance_to(self, done: int) -> None:
        if self._bar is None:
            if time.monotonic() - self._began < PATIENCE_SECONDS:
                return
            self._bar = self._start()
        # Some bytes are read twice, and a full bar would stop its clock.
        done = min(done, self._total - 1) if self._total else done
        self._bar.update(self._bar.task_ids[0], completed=done, refresh=True)

    def end(self) -> None:
        if self._ticker is not None:
            thread, stop = self._ticker
            stop.set()
            thread.join()
            self._ticker = None
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _tick(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            self.advance_to(0)

    def _start(self) -> Progress:
        from rich import progress
        from rich.console import Console

        columns: list[progress.ProgressColumn] = []
        if self._unit == "bytes":
            columns = [progress.DownloadColumn(), progress.TransferSpeedColumn()]
        elif self._unit:
            of_total = f" of {self._total:,}" if self._total else ""
            columns = [progress.TextColumn(f"{{task.completed:,}}{of_total} {self._unit}")]
        can_estimate = self._total and self._unit == "bytes"
        bar = progress.Progress(
            progress.TextColumn(self._task),
            progress.BarColumn(bar_width=20),
            *columns,
            progress.TimeRemainingColumn() if can_estimate else progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(self._task, total=self._total)
        bar.start()
        return bar
