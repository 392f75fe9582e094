"""Imports modules on the main thread while the core scans."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from fastscan._scan import scanner


class Importing:
    """Imports on a scan's first tick. That needs no thread, so errors and Ctrl-C act as usual."""

    def __init__(self, modules: Sequence[str], bar: scanner.Progress | None) -> None:
        self._modules, self._bar = iter(modules), bar

    def begin(self, task: str, total: int | None, unit: str = "bytes") -> None:
        if self._bar:
            self._bar.begin(task, total, unit)

    def advance_to(self, done: int) -> None:
        for module in self._modules:
            import_module(module)
        if self._bar:
            self._bar.advance_to(done)

    def end(self) -> None:
        if self._bar:
            self._bar.end()
