"""Looks at a checkpoint on this machine: whether it is there, and how its variables are named."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from fastscan._results.frozen import Frozen
from fastscan._words import decoded

SUFFIX = re.compile(r"\.(index|meta|data-[0-9]{5}-of-[0-9]{5})$")

_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_BYTES = 48
# The index of a large detector has a few hundred kB.
_MAX_INDEX_BYTES = 16 << 20
_SCOPE_BYTES = 256


class Checkpoint(Frozen):
    """What was found at a checkpoint path. `single-file` is the format before TensorFlow 0.12."""

    state: Literal[
        "found",
        "single-file",
        "remote",
        "closed",
        "absent",
        "no-data",
        "bad-index",
        "folder",
        "other-file",
    ]
    scopes: frozenset[str] | None = None
    """The first parts of its variables' names, if they could be read."""
    near: tuple[str, ...] = ()
    """Checkpoints to suggest."""
    has_list: bool = False
    """Whether the folder contains the file `checkpoint`, which lists its checkpoints."""


def checkpoint_at(paths: Sequence[str]) -> Checkpoint:
    """`paths` are the local places that one setting can mean, the likeliest first."""
    try:
        for path in paths:
            if os.path.isfile(f"{path}.index"):
                return _indexed(path)
        for path in paths:
            if os.path.isdir(path):
                has_list = os.path.isfile(os.path.join(path, "checkpoint"))
                return Checkpoint(state="folder", near=_newest_in(path), has_list=has_list)
            if os.path.isfile(path):
                state: Literal["single-file", "other-file"]
                state = "single-file" if _is_table(path) else "other-file"
                return Checkpoint(state=state, near=_newest_in(os.path.dirname(path)))
    except OSError:
        return Checkpoint(state="closed")
    beside = (name for path in paths for name in _newest_in(os.path.dirname(path)))
    return Checkpoint(state="absent", near=tuple(beside)[:1])


def _indexed(prefix: str) -> Checkpoint:
    index = f"{prefix}.index"
    if not _is_table(index):
        return Checkpoint(state="bad-index")
    folder, name = os.path.split(prefix)
    has_data = any(entry.startswith(f"{name}.data-") for entry in os.listdir(folder or "."))
    return Checkpoint(state="found" if has_data else "no-data", scopes=_scopes(index))


def _newest_in(folder: str) -> tuple[str, ...]:
    """The checkpoint with the highest number. The model zoo keeps its own in `checkpoint/`."""
    for place in (folder, os.path.join(folder, "checkpoint")):
        try:
            names = [name for name in os.listdir(place or ".") if name.endswith(".index")]
        except (OSError, ValueError):
            continue
        if names:
            newest = max(names, key=lambda name: ([*map(int, re.findall("[0-9]+", name))], name))
            return (os.path.join(place, newest.removesuffix(".index")),)
    return ()


def _is_table(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - len(_TABLE_MAGIC)))
        return file.read(len(_TABLE_MAGIC)) == _TABLE_MAGIC


def _scopes(index: str) -> frozenset[str] | None:
    if os.path.getsize(index) > _MAX_INDEX_BYTES:
        return None
    with open(index, "rb") as file:
        table = file.read()
    try:
        return frozenset(decoded(key.partition(b"/")[0]) for key in _keys(table) if key)
    except (IndexError, ValueError):
        return None


def _keys(table: bytes) -> Iterator[bytes]:
    """An index is a LevelDB table: a footer, which leads to a block that lists the others."""
    (_, _, start, size), _ = _varints(table[-_FOOTER_BYTES:], 0, 4)
    end = 0
    for _, handle in _entries(table, start, size):
        (start, size), _ = _varints(handle, 0, 2)
        if start < end:
            raise ValueError("blocks overlap")
        end = start + size
        yield from (key for key, _ in _entries(table, start, size))


def _entries(table: bytes, start: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    """The start of each key of a block, and its value."""
    if table[start + size] != 0:
        raise ValueError("the block is compressed")
    block = table[start : start + size]
    restarts = int.from_bytes(block[-4:], "little")
    at, key, end = 0, b"", size - 4 * (restarts + 1)
    if end < 0:
        raise ValueError("the block is too short")
    while at < end:
        (shared, own, length), at = _varints(block, at, 3)
        key = (key[:shared] + block[at : at + own])[:_SCOPE_BYTES]
        at += own + length
        yield key, block[at - length : at]


def _varints(data: bytes, at: int, count: int) -> tuple[list[int], int]:
    numbers = []
    for _ in range(count):
        number = 0
        for shift in range(0, 64, 7):
            number |= (data[at] & 0x7F) << shift
            at += 1
            if data[at - 1] < 0x80:
                break
        numbers.append(number)
    return numbers, at
