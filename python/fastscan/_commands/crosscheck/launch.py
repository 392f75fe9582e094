"""Starts the child process, and gives it files that TensorFlow can open."""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastscan._errors import FastscanError, missing_extra
from fastscan._files.store import Input

_COPY_BYTES = 8 << 20
_QUIET = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "CUDA_VISIBLE_DEVICES": "",
    "NO_GCE_CHECK": "true",
}


def require_tensorflow() -> None:
    if find_spec("tensorflow") is None:
        raise missing_extra("crosscheck", "tensorflow")


def local_path(found: Input, scratch: Path, index: int) -> str:
    """Return a path that TensorFlow can open.

    It accepts only UTF-8 names, and would use other credentials for a URL.
    """
    stand_in = scratch / f"{index}.record"
    if found.remote is not None:
        _download(found, stand_in)
        return str(stand_in)
    path = os.path.abspath(found.path)
    if path.isprintable():
        return path
    stand_in.symlink_to(path)
    return str(stand_in)


def _download(found: Any, target: Path) -> None:
    reader = found.remote.open(0, found.size or 2**62)
    try:
        with target.open("wb") as file:
            while len(data := reader.read(file.tell(), _COPY_BYTES)):
                file.write(data)
    finally:
        reader.close()


class Child:
    """The messages of `child.py`, in order."""

    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self._process = process
        self._log = log
        self.seconds = 0.0
        """How long it has worked, by its own account."""
        self.waited = 0.0

    def receive(self) -> dict[str, Any]:
        assert self._process.stdout
        began = time.perf_counter()
        try:
            message: dict[str, Any] = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise self._failure() from None
        self.waited += time.perf_counter() - began
        self.seconds += message["seconds"]
        return message

    def _failure(self) -> FastscanError:
        assert self._process.stdout
        # A child that is still writing ends at this.
        self._process.stdout.close()
        status = self._process.wait()
        last = (self._log.read_text("utf-8", "replace").strip().splitlines() or ["no message"])[-1]
        if last.startswith(("ImportError", "ModuleNotFoundError")):
            return missing_extra(
                f"TensorFlow cannot be imported ({last}), and crosscheck", "tensorflow"
            )
        return FastscanError(f"TensorFlow's process ended with status {status}: {last}")


@contextmanager
def child(request: dict[str, Any], scratch: Path) -> Iterator[Child]:
    """TensorFlow's log goes to a file, which keeps it off the screen."""
    command = [sys.executable, str(Path(__file__).with_name("child.py"))]
    asked, log = scratch / "request.json", scratch / "log"
    asked.write_text(json.dumps(request), "ascii")
    with (
        asked.open("rb") as stdin,
        log.open("wb") as stderr,
        subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=os.environ | _QUIET
        ) as process,
    ):
        try:
            yield Child(process, log)
        finally:
            # It has nothing to save, and TensorFlow is slow to shut down.
            process.kill()
