"""How much memory this process may use."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator

# Keyed by the mount type, which differs between cgroup versions 1 and 2.
_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}


def machine_ram(process: str = "/proc/self") -> int | None:
    """Return the physical memory, or the limit of a container or batch job if that is lower."""
    physical = _physical_memory()
    return physical and min([physical, *_limits(process)])


def _physical_memory() -> int | None:
    if sys.platform == "win32":
        import ctypes

        # A MEMORYSTATUSEX has 64 bytes. It starts with that size, and the total is its second word.
        status = (ctypes.c_uint64 * 8)(64)
        return int(status[1]) if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else None
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (ValueError, OSError):
        return None


def _limits(process: str) -> Iterator[int]:
    for kind, folder in _cgroups(process):
        limits = _lines(f"{folder}/{_LIMIT_FILES[kind]}")
        if kind == "cgroup":
            # This limit includes the parent groups, which a container cannot see.
            stat = _lines(f"{folder}/memory.stat")
            limits += [line.removeprefix("hierarchical_memory_limit ") for line in stat]
        yield from (int(limit) for limit in limits if limit.isdecimal())


def _cgroups(process: str) -> Iterator[tuple[str, str]]:
    """Yield the folders of the process's cgroup and of its parents, whose limits also apply."""
    own = {}
    for line in _lines(f"{process}/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or "memory" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = group
    for line in _lines(f"{process}/mountinfo"):
        mount = re.match(r"(?:\S+ ){3}(\S+) (\S+) .*? - (cgroup2?) ", line)
        if not mount or (kind := mount[3]) not in own:
            continue
        # A container may have only a branch of the tree mounted.
        below = os.path.relpath(own[kind], _unescaped(mount[1])).split("/")
        if ".." not in below:
            for depth in range(len(below) + 1):
                yield kind, os.path.join(_unescaped(mount[2]), *below[:depth])


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)


def _lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).splitlines()
    except OSError:
        return []
