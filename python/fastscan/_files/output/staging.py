"""Refuses unsafe outputs, and makes finished files appear under their names at once."""

from __future__ import annotations

import itertools
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fastscan import _core
from fastscan._errors import InputError, OutputError
from fastscan._files.output.single_file import partial_in
from fastscan._files.shards import pattern_of_set, without_numbering
from fastscan._files.store import Input


def refuse_unsafe(folder: str, names: list[str], inputs: list[Input]) -> None:
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise OutputError(f"{folder} is not a folder")
    for name, times in Counter(names).items():
        if times > 1:
            raise OutputError(
                f"{times} inputs would be written to the same file, {os.path.join(folder, name)}; "
                "run the command for each of them with a different --out"
            )
    identities = {found.identity for found in inputs}
    for path in (os.path.join(folder, name) for name in names):
        if os.path.exists(path) and ((status := os.stat(path)).st_dev, status.st_ino) in identities:
            raise OutputError(
                f"{path} is an input, and inputs are never modified; choose another --out"
            )
        if os.path.lexists(path):
            raise OutputError(f"{path} already exists; remove it, or choose another --out")
    _refuse_two_series(folder, names)


def _refuse_two_series(folder: str, names: list[str]) -> None:
    """Refuse old files that a trainer's pattern would match along with the new ones.

    The trainer would read each record twice.
    """
    series = {without_numbering(os.path.join(folder, name)) for name in names}
    for place in filter(os.path.isdir, {os.path.dirname(shard) for shard in series}):
        for path in sorted(os.path.join(place, name) for name in os.listdir(place)):
            if without_numbering(path) in series and not _joins(path, folder, names):
                raise OutputError(
                    f"{path} has the same name as the new files apart from the shard numbers, so "
                    "a trainer's file pattern would match both; "
                    "remove it, or choose another --out"
                )


def _joins(path: str, folder: str, names: list[str]) -> bool:
    """Whether it is another shard of the same total, as when shards are fixed one at a time."""
    return any(pattern_of_set(os.path.join(folder, name)) == pattern_of_set(path) for name in names)


def refuse_without_rename(folder: str) -> None:
    """Refuse a folder without renaming, where a partial file would look complete."""
    place = os.path.abspath(folder)
    while not os.path.lexists(place) and place != os.path.dirname(place):
        place = os.path.dirname(place)
    probe, renamed = partial_in(place), partial_in(place)
    try:
        open(probe, "xb").close()
    except OSError:
        return  # Creating the folder will report the error.
    try:
        _rename_without_replacing(probe, renamed)
    except OSError as error:
        raise OutputError(
            f"cannot write to {folder}: files cannot be renamed there ({error.strerror}), so an "
            "unfinished file could be mistaken for a complete one; set --out to a local folder, "
            "and then copy the result"
        ) from None
    finally:
        for path in (probe, renamed):
            with suppress(OSError):
                os.unlink(path)


class Stage:
    """A hidden folder beside the outputs. No trainer's pattern matches its files."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        # On Windows, what is made in a folder from `mkdtemp` stays closed to other users.
        self.path = partial_in(folder)
        os.mkdir(self.path)
        self._staged: dict[str, str] = {}
        self._numbers = itertools.count()

    def add(self, name: str) -> str:
        """Return the temporary path for the file or folder that will be published as `name`."""
        self._staged[name] = os.path.join(self.path, f".partial-{next(self._numbers)}")
        return self._staged[name]

    def adopt(self, name: str, path: str) -> None:
        """Gives `name` to a file or folder that is already under `self.path`."""
        self._staged[name] = path

    def write(self, name: str, data: bytes) -> None:
        with open(self.add(name), "xb") as file:
            file.write(data)
        _core.sync_file(self._staged[name])

    def discard(self, name: str) -> None:
        del self._staged[name]

    def publish(self) -> None:
        """All of the files appear, or after a failure none does."""
        published = []
        try:
            for name, staged in self._staged.items():
                target = os.path.join(self._folder, name)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                _rename_without_replacing(staged, target)
                published.append(target)
        except BaseException:
            for target in published:
                _remove(target)
            raise
        # Not every system can open or sync a folder.
        with suppress(OSError):
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _rename_without_replacing(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        # Folders and cloud drives have no hard links, so check first and then rename.
        if os.path.lexists(target):
            raise OutputError(f"{target} already exists") from None
        try:
            os.rename(source, target)
        except OSError:
            if not os.path.isdir(source):
                raise
            _rename_each(source, target)


def _rename_each(source: str, target: str) -> None:
    """Move a folder file by file, because some mounted buckets cannot rename folders."""
    os.mkdir(target)
    try:
        for name in os.listdir(source):
            _rename_without_replacing(os.path.join(source, name), os.path.join(target, name))
    except BaseException:
        _remove(target)
        raise


def _remove(path: str) -> None:
    (shutil.rmtree if os.path.isdir(path) else os.unlink)(path)


@contextmanager
def staged(folder: str) -> Iterator[Stage]:
    """Publishes what was staged if the block ends well, and leaves nothing behind otherwise."""
    refuse_without_rename(folder)
    stage = None
    try:
        os.makedirs(folder, exist_ok=True)
        stage = Stage(folder)
        yield stage
        stage.publish()
    except OSError as error:
        if isinstance(error, InputError):
            raise
        raise OutputError(f"cannot write to {folder}: {error.strerror or error}") from None
    finally:
        if stage:
            shutil.rmtree(stage.path, ignore_errors=True)
