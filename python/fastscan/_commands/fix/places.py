"""Decides which folder of the copy each file goes to."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from fastscan._check.context import Context
from fastscan._commands.fix.choosing import VAL_LABEL
from fastscan._files.find import Finder
from fastscan._files.splits import WORD, label_in, split_words
from fastscan._files.urls import is_url, without_secrets
from fastscan._scan.rewriting import Group, Output

# The names that lead to a folder, from the root or from a URL's host.
Folder = tuple[str, ...]


def folder_of(path: str) -> Folder:
    if is_url(path):
        parts = without_secrets(path).partition("://")[2].split("/")
    else:
        parts = os.path.abspath(path).replace(":\\", "\\").split(os.sep)
    return tuple(part for part in parts[:-1] if part not in ("", ".", ".."))


def shared_by(folders: list[Folder]) -> Folder:
    return tuple(os.path.commonprefix([list(folder) for folder in folders]))


def place(finder: Finder, context: Context, groups: list[Group], *, as_tree: bool) -> Folder | None:
    """Puts folders before the outputs' names, in the first way that keeps them apart.

    If the copy keeps a tree's shape, this returns the folder that the copy stands for.
    """
    roots = [folder_of(os.path.join(root, "_")) for root in finder.trees]
    base = shared_by([*roots, *(output.folder for group in groups for output in group.outputs)])

    def in_tree(_: Group, output: Output) -> Folder:
        return output.folder[len(base) :]

    ways: list[Callable[[Group, Output], Folder]] = []
    if not (as_tree or roots or _told_by_folders(context, groups)):
        ways += [lambda *_: (), lambda group, _: (context.splits[group.split].role,)]
    ways += [
        in_tree,
        lambda group, output: (context.splits[group.split].label, *in_tree(group, output)),
    ]
    own = [(group, output) for group in groups if not group.carved for output in group.outputs]
    apart = (way for way in ways if len({(way(*pair), pair[1].name) for pair in own}) == len(own))
    way = next(apart, in_tree)
    for group in groups:
        group.outputs[:] = [
            output._replace(name=os.path.join(*way(group, output), output.name))
            for output in group.outputs
        ]
    _name_both_sides(groups)
    return base if way is in_tree else None


def _told_by_folders(context: Context, groups: list[Group]) -> bool:
    """Return whether only the folders identify the splits, so that the copy must keep them."""
    if len(context.splits) < 2 or not all(split.guessed for split in context.splits):
        return False
    return any(
        label_in(output.name) != context.splits[group.split].label
        for group in groups
        for output in group.outputs
    )


def _name_both_sides(groups: list[Group]) -> None:
    """`train.record` gets a `val.record`. Names that say no split go to `train` and `val`."""
    for validation in (other for other in groups if other.carved):
        sides = [other for other in groups if other.split == validation.split]
        others = {output.name for group in groups if group not in sides for output in group.outputs}
        renamed = [
            output._replace(name=_for_validation(output.name)) for output in validation.outputs
        ]
        if all(split_words(output.name) == ["train"] for output in validation.outputs) and not any(
            output.name in others or split_words(output.name) != [VAL_LABEL] for output in renamed
        ):
            validation.outputs[:] = renamed
            continue
        for group in sides:
            folder = VAL_LABEL if group.carved else "train"
            group.outputs[:] = [
                output._replace(name=os.path.join(folder, output.name)) for output in group.outputs
            ]


def _for_validation(name: str) -> str:
    def changed(match: re.Match[str]) -> str:
        word = match[0]
        if split_words(word) != ["train"]:
            return word
        return (
            VAL_LABEL.upper()
            if word.isupper()
            else VAL_LABEL.title()
            if word.istitle()
            else VAL_LABEL
        )

    return re.sub(WORD, changed, name)
