"""Finds paths that fastscan can open but the trainers' `tf.io.gfile.glob` cannot."""

from __future__ import annotations

import glob
import os
import re

from fastscan._check.config.model import Obstacle
from fastscan._errors import InputError
from fastscan._files.find import Finder, with_secrets_of
from fastscan._files.shards import as_glob, pattern_of_set
from fastscan._files.store import Input
from fastscan._files.urls import is_url, without_secrets


def obstacle_to(
    finder: Finder, written: str, path: str, found: list[Input], *, globbed: bool
) -> Obstacle | None:
    """Return why a trainer cannot open the files at `path`. `written` is the config's spelling."""
    shown = without_secrets(path)
    if os.path.isdir(path) or (is_url(path) and found[0].path.startswith(f"{shown.rstrip('/')}/")):
        return "folder"
    if written.startswith("~") and not found[0].path.startswith(path[: path.find("~") + 1]):
        return "home"
    if globbed and "[" in written and not is_url(path) and not glob.glob(_literal(written, path)):
        return "brackets"
    if os.path.basename(found[0].path) != os.path.basename(shown) and as_glob(shown) != shown:
        return "shard-count"
    if not globbed:
        return "pattern" if not is_url(path) and found[0].path != path else None
    if "**" in shown:
        seen = {file.identity for file in finder.matches(re.sub(r"\*+", "*", path))}
        if any(file.identity not in seen for file in found):
            return "some-stars" if seen else "stars"
    return None


def _literal(written: str, path: str) -> str:
    """Escape the folder that fastscan added to a relative path, since the trainer never sees it."""
    own = written.removeprefix("./")
    return glob.escape(path.removesuffix(own)) + own


def pattern_for(finder: Finder, found: list[Input], *, globbed: bool) -> str | None:
    """Return a simple pattern that matches exactly these files in a trainer, if there is one."""
    paths = [file.path for file in found]
    if len(paths) == 1:
        return paths[0].replace("[", "[[]") if globbed else paths[0]
    if len({path.count("/") for path in paths}) != 1 or any("[" in path for path in paths):
        return None
    columns = zip(*(path.split("/") for path in paths), strict=True)
    pattern = "/".join(_covering(set(names)) for names in columns)
    try:
        matches = finder.matches(with_secrets_of(found[0], pattern))
    except InputError:  # If the folder cannot be listed, give no hint.
        return None
    same = {file.identity for file in matches} == {file.identity for file in found}
    return pattern if same else None


def _covering(names: set[str]) -> str:
    sets = names if len(names) == 1 else set(map(pattern_of_set, names))
    if len(sets) == 1:
        return min(sets)
    start = os.path.commonprefix([*names])
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1]
    return f"{start}*{end}"
