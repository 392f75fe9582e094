"""The command line: picks a command, and turns errors into messages and exit statuses."""

from __future__ import annotations

import errno
import gc
import os
import sys

from fastscan._cli import streams
from fastscan._errors import FastscanError

FINE, DATA_HAS_ERRORS, COULD_NOT_RUN = 0, 1, 2
# The statuses that a shell reports for SIGINT and SIGPIPE.
INTERRUPTED, PIPE_CLOSED = 130, 141
YOUNG_OBJECTS = 50_000


def program() -> int:
    """Run `main` with settings that suit a process which exits afterwards."""
    # Nearly every object lives to the end, so collecting often, and at exit, only costs time.
    gc.set_threshold(YOUNG_OBJECTS)
    # NumPy would start threads for linear algebra, which spin for a tenth of a second unused.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    streams.guard()
    status = main()
    gc.freeze()
    return status


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        return PIPE_CLOSED
    except KeyboardInterrupt:
        print("fastscan: interrupted", file=sys.stderr)
        return INTERRUPTED
    except FastscanError as error:
        return _fail(str(error))
    except OSError as error:
        # This is how Windows reports a write to a pipe that the reader has closed.
        if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
            return PIPE_CLOSED
        return _fail(str(error))
    except MemoryError:
        return _fail("fastscan ran out of memory")
    except Exception as error:
        if os.environ.get("FASTSCAN_DEBUG"):
            raise
        return _fail(
            f"internal error: {error!r}. This is a bug in fastscan, so please report it. "
            "Set FASTSCAN_DEBUG=1 to see where it happened"
        )
    finally:
        streams.flush_or_silence(sys.stdout)
    return status


def _run(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        from fastscan._core import VERSION

        print(f"fastscan {VERSION}")
        return FINE
    from fastscan._cli.parser import parse

    try:
        run, options = parse(arguments)
    except SystemExit:
        sys.stdout.flush()  # This fails if the help could not be written.
        raise
    return FINE if run(options) else DATA_HAS_ERRORS


def _fail(message: str) -> int:
    from fastscan._words import printable

    # A message may end in an indented list. Any other line break comes from the data.
    lines = map(printable, message.split("\n  "))
    print("fastscan: error: " + "\n  ".join(lines), file=sys.stderr)
    return COULD_NOT_RUN
