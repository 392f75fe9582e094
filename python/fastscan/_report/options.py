"""The options of the command or call that asked for a report."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from fastscan._errors import UsageError
from fastscan._files.find import Path
from fastscan._results.frozen import Frozen
from fastscan._words import listed

_SETUP_FILES = ("config", "label_map", "hparams")


class ReportOptions(Frozen):
    path: str
    images: bool
    settings: Sequence[tuple[str, str]]
    """The name and value of each setting, as the page lists them."""
    setup_files: Sequence[str]
    """The config, label map and hparams files, which must not be overwritten."""


def report_options(path: Path, images: bool, given: Mapping[str, Any]) -> ReportOptions:
    """`given` has the options that the page lists, under their names in Python."""
    if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
        raise UsageError(f"html must be the path of the page to write, not {path!r}")
    return ReportOptions(
        path=os.fsdecode(path),
        images=images,
        settings=[
            ("Paths" if name == "paths" else f"--{name.replace('_', '-')}", _text(value))
            for name, value in given.items()
            if value
        ],
        setup_files=[os.fsdecode(given.get(name) or "") for name in _SETUP_FILES],
    )


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        value = list(value.items())
    values = value if isinstance(value, list) else [value]
    words = (
        "=".join(element) if isinstance(element, tuple) else str(element) for element in values
    )
    return "yes" if value is True else listed(words, 10)
