"""Runs one command as a whole process, by way of the spawner."""

import marshal
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import spawner

BENCHES = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    status: int
    seconds: float
    peak_mib: float
    stdout: str
    stderr: str


Launch = Callable[[list[str], bool], Run]


@contextmanager
def launcher() -> Iterator[Launch]:
    """Yields a function of an argument list, and of whether to keep what the command prints."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-I", "-S", spawner.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment(),
            # From the checkout, `check` would search all of it for configs.
            cwd=folder,
        ) as parent,
    ):
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")

        def launch(argv: list[str], keep_stdout: bool) -> Run:
            if not (program := shutil.which(argv[0])):
                raise FileNotFoundError(f"{argv[0]} is not installed")
            destination = str(stdout) if keep_stdout else os.devnull
            marshal.dump(([program, *argv[1:]], destination, str(stderr)), parent.stdin)
            parent.stdin.flush()
            figures = marshal.load(parent.stdout)
            printed = stdout.read_text() if keep_stdout else ""
            return Run(*figures, printed, stderr.read_text(errors="replace"))

        yield launch


def _environment() -> dict[str, str]:
    # A proxy would take loopback requests elsewhere, and users do have their bytecode cached.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and name != "PYTHONDONTWRITEBYTECODE"
    }
    return inherited | {
        "PYTHONPATH": os.pathsep.join([str(BENCHES), str(BENCHES.parent / "python")]),
        "NO_GCE_CHECK": "true",  # or TensorFlow asks a cloud metadata address for credentials
        "OPENBLAS_NUM_THREADS": "1",  # or threads spin from NumPy's import into the timed part
        "TF_CPP_MIN_LOG_LEVEL": "3",
    }
