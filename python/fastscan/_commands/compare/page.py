"""Writes a comparison as one offline page."""

from __future__ import annotations

from collections.abc import Sequence

from fastscan._files.output.single_file import write_page
from fastscan._render.html.compare import comparison_bytes
from fastscan._results.compare import Comparison


def write_comparison(path: str, result: Comparison, settings: Sequence[tuple[str, str]]) -> int:
    """Write the page, and return its size in bytes."""
    data = comparison_bytes(result, settings)
    inputs = [file.path for stats in (result.old, result.new) for file in stats.files]
    write_page(path, data, [*inputs, *result._label_maps])
    return len(data)
