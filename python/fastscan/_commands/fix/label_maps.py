"""Copies the label maps next to the records, if they are still correct for the copy."""

from __future__ import annotations

import os
from pathlib import Path

from fastscan._check.context import Context
from fastscan._commands.fix.options import FixOptions
from fastscan._commands.fix.places import Folder, folder_of
from fastscan._errors import InputError, UsageError
from fastscan._files.find import Finder
from fastscan._files.nearby import small_file
from fastscan._files.store import Input
from fastscan._formats.labels.discovery import class_files_near
from fastscan._formats.labels.names import load_label_map
from fastscan._scan.rewriting import Group
from fastscan._words import listed, printable


def label_maps_to_copy(
    finder: Finder,
    context: Context,
    inputs: list[Input],
    groups: list[Group],
    base: Folder | None,
    options: FixOptions,
) -> tuple[dict[str, bytes], list[str]]:
    """Return each map's content by its name in the copy, and notes on maps not copied."""
    wanted: dict[str, dict[bytes, str]] = {}
    behind: dict[str, list[str]] = {}
    in_use = [label_map.path for label_map in context.label_maps]
    copies = _folders_of_copies(inputs, groups)
    for path, data in class_files_near(finder, inputs, in_use).items():
        if options.writes_label_map:
            behind.setdefault("the copy has a new label map", []).append(path)
        elif _would_be_wrong(finder, context, path, options):
            why = (
                "the copy has different classes. Add --write-label-map to write a label map for "
                "the copy"
            )
            behind.setdefault(why, []).append(path)
        else:
            for name in _names(path, copies, base):
                wanted.setdefault(name, {}).setdefault(data, path)
    files = {}
    for name, contents in wanted.items():
        (data, *others), target = contents, Path(os.fsdecode(options.out), name)
        there = os.path.lexists(target)
        if others or (there and small_file(str(target)) != data):
            behind.setdefault("another file has the same name", []).extend(contents.values())
        elif not there:
            files[name] = data
    return files, [
        f"fastscan did not copy {listed(map(printable, dict.fromkeys(paths)), 3)}, because {why}."
        for why, paths in behind.items()
    ]


def _would_be_wrong(finder: Finder, context: Context, path: str, options: FixOptions) -> bool:
    if not (options.rename or options.relabel):
        return False
    try:
        table = load_label_map(finder, path).ids_by_text()
    except (InputError, UsageError):
        return True
    if options.relabel and table not in [
        label_map.ids_by_text() for label_map in context.label_maps
    ]:
        return True
    return any(old in table and new not in table for old, new in (options.rename or {}).items())


def _folders_of_copies(inputs: list[Input], groups: list[Group]) -> dict[Folder, set[str]]:
    """For each folder of the input, the folders of the copy that hold its records."""
    kept: dict[Folder, set[str]] = {}
    pooled: dict[Folder, set[str]] = {}
    for group in groups:
        for output in group.outputs:
            kept.setdefault(output.folder, set()).add(os.path.dirname(output.name))
    for group in groups:
        targets = {os.path.dirname(output.name) for output in group.outputs}
        for folder in {folder_of(inputs[at].path) for at in group.inputs}:
            pooled.setdefault(folder, set()).update(() if folder in kept else targets)
    return {folder: kept.get(folder, targets) for folder, targets in pooled.items()}


def _names(path: str, copies: dict[Folder, set[str]], base: Folder | None) -> list[str]:
    """Return a map's paths in the copy: next to the same records, or at its place in the tree."""
    folder, name = folder_of(path), os.path.basename(path)
    if folder in copies:
        return [os.path.join(target, name) for target in sorted(copies[folder])]
    inside = base is not None and folder[: len(base)] == base
    return [os.path.join(*folder[len(base or ()) :], name) if inside else name]
