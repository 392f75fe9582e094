"""Writes pictures and reports atomically, and never over an input."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from fastscan import _core
from fastscan._errors import OutputError
from fastscan._files.record_names import is_named_as_records

# TFDS's metadata files are inputs too, although the user does not name them.
_SIDE_FILES = ("features.json", ".labels.txt")
_HEAD_BYTES = 4096
# The errors that a network share or a mounted bucket gives for an unsupported operation.
NOT_OFFERED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def write_file(path: str, data: bytes, inputs: Iterable[str | None]) -> None:
    """Write `data` to `path`, replacing any file or link except an input or a record file."""
    try:
        if os.path.exists(path):
            _refuse_input(path, inputs)
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe is there to be written to, and must not be replaced.
            with open(path, "wb") as file:
                file.write(data)
        else:
            _replace(path, data)
    except (OutputError, BrokenPipeError):
        raise
    except OSError as error:
        raise _unwritable(path, error) from None


def write_page(path: str, data: bytes, inputs: Sequence[str]) -> None:
    """Like `write_file`, but follow a link, and never replace what might be a record file.

    `--html *.record` takes the first shard for the page's name, and that may be damaged or empty.
    """
    if os.path.isfile(path):
        target = os.path.realpath(path) if os.path.islink(path) else path
        try:
            _refuse_input(path, inputs)
            replaceable = _is_no_record_file({path, target}, _head(path), inputs)
        except OutputError:
            raise
        except OSError as error:
            raise _unwritable(path, error) from None
        if not replaceable:
            raise OutputError(
                f"{path} is not a fastscan report and may contain records, so it is not "
                "overwritten; "
                f"give the report its own file name, as in --html report.html"
            )
        path = target
    write_file(path, data, inputs)


def _is_no_record_file(names: set[str], head: bytes, inputs: Sequence[str]) -> bool:
    if head.lstrip().startswith(b"<!doctype html>") and b"<title>fastscan " in head:
        return True
    if b"\0" in head or any(map(is_named_as_records, names)):
        return False
    if any(name.lower().endswith((".html", ".htm")) for name in names):
        return True
    # An empty file may come from `mktemp`, unless the pattern that gave the inputs gave it too.
    kinds = {_place_and_ending(file) for file in inputs if file}
    return not head and kinds.isdisjoint(map(_place_and_ending, names))


def _place_and_ending(path: str) -> tuple[str, str]:
    return os.path.dirname(os.path.abspath(path)), os.path.splitext(path)[1]


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)


def _unwritable(path: str, error: OSError) -> OutputError:
    return OutputError(f"cannot write {path}: {error.strerror or error}")


def _refuse_input(path: str, inputs: Iterable[str | None]) -> None:
    status = os.stat(path)
    if path.endswith(_SIDE_FILES) or any(file and _is_at(file, status) for file in inputs):
        raise OutputError(f"{path} is an input, and inputs are never modified")
    if os.path.isfile(path) and _core.starts_with_record(_head(path)):
        raise OutputError(f"{path} contains records, so it is not overwritten")


def _is_at(path: str, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), status)
    except OSError:  # A URL, or the text of `--hparams`.
        return False


def _replace(path: str, data: bytes) -> None:
    folder = os.path.dirname(path) or "."
    if not os.path.lexists(folder):
        os.makedirs(folder, exist_ok=True)
    partial = partial_in(folder)
    _create(partial, data)
    try:
        os.replace(partial, path)
    except OSError as error:
        if error.errno not in (*NOT_OFFERED, errno.EPERM, errno.EXDEV):
            raise
        # No trainer reads a page or a picture, so it is safe to write it without a rename.
        with suppress(FileNotFoundError):
            os.unlink(path)
        _create(path, data)
    finally:
        with suppress(OSError):
            os.unlink(partial)


def _create(path: str, data: bytes) -> None:
    try:
        with open(path, "xb") as file:
            file.write(data)
    except FileExistsError:
        raise
    except BaseException:
        with suppress(OSError):
            os.unlink(path)
        raise


def partial_in(folder: str) -> str:
    """Return a new hidden path, which no trainer's pattern matches."""
    return os.path.join(folder, f".fastscan-partial-{os.urandom(6).hex()}")
