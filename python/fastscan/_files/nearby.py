"""Finds the files next to a dataset's records, such as its label map and its configs."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from fastscan import _core
from fastscan._files.splits import is_only_a_split
from fastscan._files.store import Input
from fastscan._files.urls import is_url

MOST_BYTES = 16 << 20
# Projects often copy the Object Detection API, which has sample records and configs.
LIBRARY_SAMPLES = re.compile(r"object_detection[/\\](?:test_data|samples|configs)(?:[/\\]|$)")
# Users add their own label maps to the library's `data` folder, so samples are matched by name.
_OTHER_SAMPLES = (
    r"object_detection/data/(?:ava|face|fgvc|kitti|mscoco|oid|pascal|pet|snapshot_serengeti)"
    r"_(?:\w+_)?label_map[\w.]*\.pbtxt$|/official/(?:vision|projects|legacy)/"
)


def is_library_sample(path: str) -> bool:
    """Whether a config or a label map came with a copy of a trainer's code."""
    whole = os.path.abspath(path).replace(os.sep, "/")
    return bool(LIBRARY_SAMPLES.search(whole) or re.search(_OTHER_SAMPLES, whole))


def files_beside(inputs: list[Input], ending: str = "") -> list[str]:
    """Return the files in the records' folders. Remote folders are not listed."""
    local = (found.path for found in inputs if not is_url(found.path) and not found.is_pipe)
    folders = list(dict.fromkeys(map(os.path.dirname, local)))
    # Files shared by `data/train` and `data/val` are usually in `data`.
    above = [os.path.dirname(path) for path in folders if is_only_a_split(os.path.basename(path))]
    paths = []
    for folder in dict.fromkeys(folders + above):
        with suppress(OSError):  # Its files can be read without the right to list it.
            names = sorted(name for name in os.listdir(folder or ".") if name.endswith(ending))
            paths += [os.path.join(folder, name) for name in names if name[0] != "."]
    return paths


def small_file(path: str) -> bytes | None:
    """Return the file's bytes, or None if it is unreadable or too large for a config."""
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= MOST_BYTES:
            with open(path, "rb") as file:
                return file.read()
    return None


def has_block(data: bytes, name: str) -> bool:
    """Whether the bytes are text protobuf with a block of this name."""
    return bool(re.search(rf"(?m)^[^\w\n]*{name}\s*:?\s*\{{", _core.decode_text(data)[0]))


def distinct_with_block(paths: list[str], name: str) -> list[str]:
    """Return the files that have a block of this name, without duplicates by content."""
    found: dict[bytes, str] = {}
    for path in paths:
        if (data := small_file(path)) and has_block(data, name):
            found.setdefault(b"".join(data.split()), os.path.normpath(path))
    return list(found.values())
