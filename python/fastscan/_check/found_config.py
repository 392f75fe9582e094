"""Finds the configs in a folder that refer to the folder's records."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from fastscan._check.config.agreement import agreed_config
from fastscan._check.config.model import Config, KeypointMap, Reader, Unresolved
from fastscan._check.config.path_parts import is_foreign
from fastscan._check.config.project import Project
from fastscan._check.config.resolver import Resolver
from fastscan._check.trainers.registry import TRAINERS
from fastscan._errors import FastscanError
from fastscan._files.find import Finder
from fastscan._files.nearby import is_library_sample, small_file
from fastscan._files.store import Input
from fastscan._files.urls import is_url
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.setting import Setting
from fastscan._results.frozen import Frozen
from fastscan._words import decoded, listed, printable, shell_word, undashed

_ENDINGS = (".config", ".yaml", ".yml")
_INPUT_PATH = r"""(?m)^[^#\n]*\binput_path\s*:\s*\[?\s*["']?([^"'\s]+)"""


class FoundConfig(Frozen):
    config: Config | None
    """None if the configs are for different trainers."""
    families: frozenset[str]
    records: list[tuple[Reader, list[Input]]]
    """For each reader, the found record files that it names."""
    label_map: LabelMap | None
    unresolved: list[Unresolved]
    resolver: Resolver | None = None
    """Set only if exactly one config was found. Only then is the model known."""
    is_from_elsewhere: bool = False
    unread: Sequence[str] = ()
    """The files that the config names but that are not among the found records."""

    @property
    def keypoint_map(self) -> KeypointMap:
        found = self.resolver.keypoint_map() if self.resolver else "unread"
        return "unread" if found == "absent" and self.is_from_elsewhere else found


def find_config(
    finder: Finder,
    projects: Sequence[Project],
    inputs: list[Input],
    given_map: LabelMap | None,
    *,
    trainer: str | None,
    model: str | None,
) -> FoundConfig | None:
    """Find the config for `inputs`. This makes no network request and adds no record files."""
    used: dict[str, FoundConfig] = {}
    unused = []
    for project, path, data in _candidates(projects):
        found = _follow(finder, project, path, data, inputs, given_map, model)
        if found and (trainer is None or TRAINERS[trainer].family in found.families):
            used[path] = found
        else:
            unused.append(path)
    if not used:
        if unused:
            finder.note(
                f"fastscan did not use {printable(listed(unused, 3))}, because the record paths "
                "or the trainer do not match. To use a config anyway, add --config "
                f"{shell_word(undashed(unused[0]))}"
            )
        return None
    if len(used) > 1:
        finder.note(
            f"{len(used):,} configs refer to these records, so fastscan uses only the settings "
            f"that are the same in all of them: {printable(listed(used, 6))}. Choose one with "
            "--config FILE."
        )
        return _agreed(list(used.values()))
    [(path, found)] = used.items()
    finder.note(_note_on(path, found))
    return found


def _note_on(path: str, found: FoundConfig) -> str:
    note = f"Using the config {printable(path)}"
    if found.label_map and found.label_map.named_by:
        note += f" and the label map {printable(os.path.normpath(found.label_map.path))}"
    note += "."
    if found.is_from_elsewhere:
        note += " The config's paths are for another machine, so they were not checked."
        if found.resolver and any(path.no_validation for path in found.resolver.unresolved):
            note += (
                " No validation file was found here. You can create one with `fastscan fix "
                "--val-split`."
            )
    if found.unread:
        note += (
            f" The config also refers to {printable(listed(found.unread, 2))}, which fastscan did "
            "not read."
        )
    return note


def _candidates(projects: Sequence[Project]) -> Iterator[tuple[Project, str, bytes]]:
    """Yield the config files that have an `input_path`, and skip files with repeated content."""
    seen = set()
    for project in projects:
        for path in project.files(*_ENDINGS):
            data = None if is_library_sample(path) else small_file(path)
            # In UTF-16, which the trainers reject, each letter has a zero byte next to it.
            if not data or b"input_path" not in data.replace(b"\0", b""):
                continue
            if (content := b"".join(data.split())) not in seen:
                seen.add(content)
                yield project, path, data


def _follow(
    finder: Finder,
    project: Project,
    path: str,
    data: bytes,
    inputs: list[Input],
    given_map: LabelMap | None,
    model: str | None,
) -> FoundConfig | None:
    """Resolve a config's paths.

    Return None unless it is for a known trainer and names some of `inputs`.
    """
    from fastscan._check.trainers.configs import read_config

    try:
        config = read_config(data, path, model)
        resolver = Resolver(finder, config, given_map, replaced=False, found_in=project)
        readers = config.readers if config.readable else _readers_in_text(data)
        named = [(reader, resolver.records(reader)) for reader in readers]
        label_maps = [resolver.label_map(reader) for reader in config.readers]
    except FastscanError:  # The user did not ask for this file, so the check continues.
        return None
    records = []
    for reader, files in named:
        identities = {file.identity for file in files}
        if own := [file for file in inputs if file.identity in identities]:
            records.append((reader, own))
    if not records:
        return None
    read = {file.identity for file in inputs}
    unread = (file.path for _, files in named for file in files if file.identity not in read)
    found = FoundConfig(
        config=config,
        families=frozenset({config.trainer}),
        records=[],
        label_map=next(filter(None, label_maps), None),
        unresolved=[],
        resolver=resolver,
    )
    if not config.readable:
        return found
    broken = [path for path in resolver.unresolved if not is_url(path.setting.value)]
    is_from_elsewhere = not resolver.has_working_path and any(
        is_url(path.setting.value) or is_foreign(path.setting.value) for path in resolver.unresolved
    )
    return found._replace(
        records=records,
        # If no relative path works, training may be launched from a folder that is not here.
        unresolved=[]
        if is_from_elsewhere
        else [path._replace(fatal=resolver.has_working_path) for path in broken],
        is_from_elsewhere=is_from_elsewhere,
        unread=list(dict.fromkeys(unread)),
    )


def _readers_in_text(data: bytes) -> tuple[Reader, ...]:
    """Extract the record paths from a config that cannot be parsed."""
    paths = re.findall(_INPUT_PATH, decoded(data.replace(b"\0", b"")))
    return (Reader(role="train", patterns=tuple(map(Setting, paths))),)


def _agreed(versions: list[FoundConfig]) -> FoundConfig:
    families = frozenset(family for found in versions for family in found.families)
    configs = [found.config for found in versions if found.config and found.config.readable]
    config = None
    if len(families) == 1:
        defaults = next(own.defaults for own in TRAINERS.values() if own.family in families)
        config = agreed_config(configs, defaults) if configs else versions[0].config
    first = versions[0]
    roles = [[(reader.role, files) for reader, files in found.records] for found in versions]
    maps = [found.label_map for found in versions if found.label_map]
    broken = [{path.setting.value for path in found.unresolved} for found in versions]
    return FoundConfig(
        config=config,
        families=families,
        records=[
            (config.readers[reader.role == "eval"] if config else reader, files)
            for reader, files in first.records
            if all((reader.role, files) in own for own in roles)
        ],
        label_map=maps[0]
        if maps and all(other.ids_by_text() == maps[0].ids_by_text() for other in maps)
        else None,
        unresolved=[
            path for path in first.unresolved if all(path.setting.value in own for own in broken)
        ],
    )
