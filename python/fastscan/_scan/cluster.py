"""Plan, scan and merge, with the scanning done by an executor's workers."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from fastscan import _core
from fastscan._errors import FastscanError, InputError, UsageError, missing_extra
from fastscan._files.store import Input
from fastscan._words import printable, shortened

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    from fastscan._core import _Unit

IN_FLIGHT = 1024
CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.5
_LOST = "the executor cancelled the scan, or the connection to its scheduler was lost"
# A task costs a scheduler milliseconds, so units are larger than those of a local scan.
_LEAST_SPLIT, _MOST_SPLIT = 32 << 20, 256 << 20


def scan_on(
    executor: Executor,
    inputs: list[Input],
    settings_json: str,
    *,
    split: int | None,
    progress: Callable[[int], None] | None,
) -> _core.Outcome:
    """Merges summaries as they arrive. `executor` may also be a Dask client."""
    executor = _as_executor(executor)
    is_lost = _watch(executor)
    portable = [_portable(found) for found in inputs]
    sizes = [found.size or 0 for found in inputs]
    split = split or min(max(sum(sizes) // IN_FLIGHT, _LEAST_SPLIT), _MOST_SPLIT)
    units = _core.plan([found.size if found.limit is None else None for found in inputs], split)
    # Each unit with the bytes of progress that it stands for.
    waiting = deque((unit, min(unit[2], sizes[unit[0]]) - unit[1]) for unit in units)
    running: dict[Future[bytes], int] = {}
    finished: SimpleQueue[Future[bytes]] = SimpleQueue()
    assembly, scanned = _core.Assembly(len(inputs), settings_json), 0
    try:
        while waiting or running:
            while waiting and len(running) < IN_FLIGHT:
                unit, length = waiting.popleft()
                try:
                    future = executor.submit(scan_unit, portable[unit[0]], settings_json, unit)
                except Exception as error:
                    raise _executor_failed(error) from error
                running[future] = length
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=_WATCH_SECONDS)
            except Empty:
                if is_lost():
                    raise FastscanError(_LOST) from None
                continue
            scanned += running.pop(future)
            if again := assembly.add(_summary(future)):
                # The file's later parts are held in memory until this one is back.
                waiting.appendleft((again, 0))
            if progress:
                progress(scanned)
    finally:
        for future in reversed(running):
            future.cancel()
    return assembly.finish()


def scan_unit(found: Input, settings_json: str, unit: _Unit) -> bytes:
    """The task. It is plain Python, so that any executor can pickle it by name."""
    return _core.scan_unit(found, settings_json, unit)


def dask_executor(address: str) -> Executor:
    """Connects the command line to a scheduler, until the process exits."""
    import atexit
    import logging
    import warnings

    try:
        import distributed
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    # Every failure is reported once, as an error of the run.
    logging.disable()
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        shown = printable(address)
        raise FastscanError(f"cannot reach a Dask scheduler at {shown}") from error
    atexit.register(client.close)
    if not client.nthreads():
        import sys

        print("fastscan: the cluster has no workers yet; waiting for one", file=sys.stderr)
    return _as_executor(client)


def _as_executor(given: Any) -> Executor:
    # Dask would reuse the result of an identical task, although the file may have changed.
    executor: Executor = given.get_executor(pure=False) if hasattr(given, "get_executor") else given
    if not hasattr(executor, "submit"):
        kind = type(given).__name__
        raise UsageError(f"executor must be an Executor or a Dask client, not {kind}")
    return executor


def _watch(executor: Executor) -> Callable[[], bool]:
    """Return a function that detects a lost scheduler.

    Dask never completes a future if the scheduler is lost while its result is being fetched.
    """
    client: Any = getattr(executor, "_client", None)
    if (connection := getattr(client, "scheduler_comm", None)) is None:
        return lambda: False
    # A scheduler that came back has forgotten the scan.
    return lambda: client.status != "running" or client.scheduler_comm is not connection


def _portable(found: Input) -> Input:
    """The same input, named so that a process with another working directory finds it."""
    if found.remote:
        return found
    if found.size is None:
        raise InputError(
            f"cannot scan {printable(found.path)} on other processes: it is a pipe; save it to a "
            "file first"
        )
    # Other links stay as they are, since a worker's machine may resolve them otherwise.
    own = found.path.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    path = os.path.realpath(found.path) if own else os.path.join(os.getcwd(), found.path)
    return found._replace(path=path)


def _summary(future: Future[bytes]) -> bytes:
    if future.cancelled():
        raise FastscanError(_LOST)
    try:
        return future.result()
    except FastscanError:
        raise
    except Exception as error:
        raise _executor_failed(error) from error


def _executor_failed(error: Exception) -> FastscanError:
    said = shortened(f"{type(error).__name__}: {error}", 300)
    return FastscanError(f"the executor could not run the scan: {said}")
