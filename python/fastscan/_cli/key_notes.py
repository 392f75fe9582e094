"""Warns when `--key` names a feature key that the records do not have."""

from __future__ import annotations

from typing import Any

from fastscan._files.store import Input
from fastscan._results.layout import Layout
from fastscan._scan.records import describe_absent_keys
from fastscan._scan.scanner import Scanner


class KeyCheckingScanner(Scanner):
    """Looks for the keys in the first files that a command reads, wherever it found them."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._unchecked_keys = list(options["key"].values())
        self._warn = options["tell"]

    def layouts(self, inputs: list[Input]) -> list[Layout]:
        if self._unchecked_keys and any(found.size != 0 for found in inputs):
            # Reading the records calls this method again.
            keys, self._unchecked_keys = self._unchecked_keys, []
            for problem in describe_absent_keys(self, inputs, keys):
                self._warn(f"fastscan: warning: --key: {problem}")
        return super().layouts(inputs)
