"""Syncs a folder of many small files to disk, without waiting once per file."""

from __future__ import annotations

import os
import sys

from fastscan import _core
from fastscan._files.output.single_file import NOT_OFFERED

# A file system commits the syncs that wait at the same time together.
_SYNCS_AT_ONCE = 32


def sync_tree(root: str) -> None:
    if sys.platform == "linux" and _sync_file_system(root):
        return
    from concurrent.futures import ThreadPoolExecutor

    paths = [os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names]
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(_hand_to_drive, paths))
    if paths:
        # On macOS only this slow kind of sync empties the drive's cache, and it does so for all.
        _core.sync_file(paths[-1])


def _sync_file_system(folder: str) -> bool:
    """Call `syncfs`, which Python does not wrap. Return False if it is not supported."""
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor) == 0:
            return True
        if (code := ctypes.get_errno()) in NOT_OFFERED:
            return False
        raise OSError(code, os.strerror(code))
    finally:
        os.close(descriptor)


def _hand_to_drive(path: str) -> None:
    with open(path, "r+b", buffering=0) as file:
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in NOT_OFFERED:
                raise
