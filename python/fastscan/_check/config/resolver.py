"""Follows the paths in a config to records, label maps and the checkpoint."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path
from typing import TYPE_CHECKING

from fastscan._check.config.globs import obstacle_to, pattern_for
from fastscan._check.config.model import Config, KeypointMap, Reader, Unresolved
from fastscan._check.config.path_parts import (
    is_foreign,
    is_of_role,
    kind_of,
    parts_of,
    tail_length,
)
from fastscan._errors import InputError
from fastscan._files.find import Finder
from fastscan._files.nearby import MOST_BYTES
from fastscan._files.shards import as_glob, pattern_of_set
from fastscan._files.splits import Role, suggest_opposite_roles
from fastscan._files.store import Input
from fastscan._files.urls import is_url, split_query, without_secrets
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.labels.names import label_map_at
from fastscan._formats.setting import Setting
from fastscan._nearest import nearest_names

if TYPE_CHECKING:
    from fastscan._check.config.checkpoint import Checkpoint
    from fastscan._check.config.project import Match, Project

_LISTED_FOR_HINTS = 2000


class Resolver:
    """Resolves a config's paths, and records the paths that match no file."""

    def __init__(
        self,
        finder: Finder,
        config: Config | None,
        given_map: LabelMap | None,
        *,
        replaced: bool,
        found_in: Project | None = None,
    ) -> None:
        """A config that was only found in a project is never followed to a URL."""
        self._was_found = found_in is not None
        self.has_working_path = False
        self._finder = finder
        self._config = config
        self._given_map = given_map
        self._replaced = replaced
        path = config.path or "" if config else ""
        self._url = finder.as_given(path) if is_url(path) else None
        self._bases = ["", *([] if self._url else _folders_above(path))]
        self._project = found_in or _project_around(config)
        if (
            found_in
            and not found_in.contains(".")
            and not Path(os.path.abspath(path)).is_relative_to(os.getcwd())
        ):
            # The working directory belongs to another project, so do not use its files.
            self._bases.remove("")
        self.label_maps: dict[object, LabelMap] = {}
        self.unresolved: list[Unresolved] = []

    def records(self, reader: Reader | None) -> list[Input]:
        if not reader or self._replaced:
            return []
        return self._finder.distinct(
            [found for pattern in reader.patterns for found in self._follow(pattern, reader.role)]
        )

    def label_map(self, reader: Reader | None) -> LabelMap | None:
        if self._given_map or not self._config:
            return self._given_map
        if inline := self._config.label_map:
            return self.label_maps.setdefault(None, inline)
        setting = reader.label_map_path if reader else None
        for found in self._follow(setting, None)[:1] if setting else ():
            if found.identity not in self.label_maps:
                label_map = label_map_at(self._finder, found)
                self.label_maps[found.identity] = label_map._replace(named_by=setting)
            return self.label_maps[found.identity]
        return None

    def checkpoint(self) -> tuple[Setting[str], Checkpoint] | None:
        setting = self._setting("train_config", "fine_tune_checkpoint")
        if setting is None:
            return None
        from fastscan._check.config.checkpoint import Checkpoint, checkpoint_at

        places, may_be_remote = self._local_places(setting.value)
        found = checkpoint_at(places)
        if found.state == "absent" and may_be_remote:
            found = Checkpoint(state="remote")
        elif found.state == "absent" and not found.near:
            indexes = self._in_project(f"{setting.value}.index")
            found = found._replace(near=tuple(index.removesuffix(".index") for index in indexes))
        return setting, found

    def annotation_path(self) -> str | None:
        """Where Model Garden's `annotation_file` is, if it is on this machine."""
        if not self._config or not (setting := self._config.annotation_file):
            return None
        places, _ = self._local_places(setting.value)
        return next(filter(os.path.isfile, places), None)

    def keypoint_map(self) -> KeypointMap:
        """Call it after `label_map`, since the readers mostly name the same file."""
        setting = self._setting("model", "center_net", "keypoint_label_map_path")
        if setting is None:
            return "unread"
        for known in self.label_maps.values():
            if known.named_by and known.named_by.value == setting.value:
                return known
        places, may_be_remote = self._local_places(setting.value)
        for place in filter(os.path.isfile, places):
            if os.access(place, os.R_OK) and (found := self._finder.store("").lookup(place)):
                return label_map_at(self._finder, found)
            return "unread"
        is_told = any(unresolved.setting.value == setting.value for unresolved in self.unresolved)
        return "unread" if may_be_remote or is_told else "absent"

    def _setting(self, *names: str) -> Setting[str] | None:
        """A path in a pipeline.config, by the names that lead to it."""
        if not self._config or not (block := self._config.pipeline):
            return None
        for name in names[:-1]:
            block = block.child(name)
        entry = block.last(names[-1])
        if not entry or not entry.value:
            return None
        return Setting(entry.value, ".".join(names), self._config.path, entry.line, "file")

    def _local_places(self, path: str) -> tuple[list[str], bool]:
        """Where a path can lead on this machine, and whether it can also lead to a URL."""
        places = self._candidates(path.replace("\\", "/"))
        return [place for place in places if not is_url(place)], any(map(is_url, places))

    def _in_project(self, path: str) -> list[str]:
        """Return the file whose path has the most similar ending, if there is exactly one."""
        best = self._by_tail(path, None)
        paths = [os.path.join(match.folder, name) for match in best for name in match.names]
        return [] if paths[1:] else paths

    def _candidates(self, path: str) -> list[str]:
        if is_url(path) or os.path.isabs(path):
            return [path]
        if self._url:
            return [path, *_urls_above(self._url, path)]
        return [f"{base}/{path.removeprefix('./')}" if base else path for base in self._bases]

    def _follow(self, setting: Setting[str], role: Role | None) -> list[Input]:
        """`role` is that of the records, and None for a label map."""
        # Configs that were written on Windows are read everywhere.
        path = setting.value if is_url(setting.value) else setting.value.replace("\\", "/")
        shown = setting._replace(value=without_secrets(setting.value))
        garden = self._config is not None and self._config.trainer == "model-garden"
        note = Unresolved(
            setting=shown,
            fatal=not self._replaced,
            of_records=role is not None,
            # Model Garden opens a path without these as it is, as every trainer does a label map.
            globbed=role is not None and (not garden or "*" in path or "?" in path),
        )
        is_off_limits = self._was_found and (is_url(path) or path.startswith(("//", "/dev/")))
        if is_off_limits:
            path = "/" + split_query(without_secrets(path))[0].rpartition("://")[2].lstrip("/")
        for candidate in () if is_off_limits or path in ("", "-") else self._candidates(path):
            if found := self._matches(candidate, role):
                self.has_working_path = True
                return self._as_opened(note, path, candidate, found, role)
        best = self._by_tail(path, role)
        places = tuple(os.path.join(match.folder, as_glob(parts_of(path)[-1])) for match in best)
        may_stand_in = self._was_found or is_foreign(path)
        if may_stand_in and (len(best) == 1 or (role is None and self._are_copies(best))):
            paths = (os.path.join(best[0].folder, name) for name in best[0].names)
            if found := [file for file in map(self._finder.store("").lookup, paths) if file]:
                is_exact = len(self._finder.matches(places[0])) == len(found)
                pattern = places[0] if is_exact else pattern_for(self._finder, found, globbed=True)
                self._note(note._replace(found=pattern or places[0]))
                return found
        near = places or (() if is_off_limits else self._near(path, role))
        no_validation = bool(
            role == "eval"
            and not near
            and not is_url(setting.value)
            and self._project
            and not self._project.has_validation_records
        )
        self._note(note._replace(near=near, tied=len(places) > 1, no_validation=no_validation))
        return []

    def _note(self, note: Unresolved) -> None:
        if all(known.setting.value != note.setting.value for known in self.unresolved):
            self.unresolved.append(note)

    def _matches(self, candidate: str, role: Role | None) -> list[Input]:
        if role is None and os.path.isdir(candidate):
            return []
        try:
            return self._finder.matches(candidate)
        except InputError:
            # Another user's home folder is unreadable, whether or not the file is in it.
            folder = os.path.dirname(candidate) or "."
            if is_url(candidate) or os.access(folder, os.X_OK):
                raise
            return []

    def _as_opened(
        self, note: Unresolved, path: str, candidate: str, found: list[Input], role: Role | None
    ) -> list[Input]:
        """Record a path for which the trainer finds fewer files than fastscan does, or none."""
        obstacle = obstacle_to(self._finder, path, candidate, found, globbed=note.globbed)
        if obstacle is None:
            return found
        if role and obstacle in ("folder", "stars", "some-stars"):
            start = len(os.path.commonprefix([parts_of(file.path)[:-1] for file in found]))
            found = [file for file in found if is_of_role(parts_of(file.path)[start:], role)]
        found = found if role else found[:1]
        pattern = pattern_for(self._finder, found, globbed=note.globbed or len(found) > 1)
        read = without_secrets(candidate) if found else None
        self._note(note._replace(obstacle=obstacle, found=read, near=(pattern,) if pattern else ()))
        return found

    def _by_tail(self, path: str, role: Role | None) -> list[Match]:
        """Return the places in the project whose paths have the most similar ending."""
        wanted = parts_of(as_glob(path))
        if not self._project or is_url(path) or not wanted:
            return []
        matches = self._project.matches(wanted)
        if role and {"*", "?"} & {*wanted[-1]}:
            matches = [match for match in map(self._only_records, matches) if match.names]
        matches = [
            match for match in matches if role is None or self._may_serve(match, wanted, role)
        ]
        longest = max((match.length for match in matches), default=0)
        return [match for match in matches if match.length == longest]

    def _only_records(self, match: Match) -> Match:
        """Keep only record files, because `train*` also matches scripts and tables."""
        try:
            found = self._finder.matches(match.folder or ".")
        except InputError:  # A folder that the config never named must not end the check.
            found = []
        names = {os.path.basename(file.path) for file in found}
        return match._replace(names=tuple(name for name in match.names if name in names))

    def _may_serve(self, match: Match, wanted: list[str], role: Role) -> bool:
        """Whether the files are not another split's, by their names or by the config."""
        stated = kind_of(wanted[-match.length :])
        others = [
            parts_of(as_glob(pattern.value))
            for reader in (self._config.readers if self._config else ())
            for pattern in reader.patterns
            if reader.role != role
        ]
        for name in match.names:
            parts = [*match.parts, name]
            named, meant = kind_of(parts), kind_of(wanted[-2:])
            if not stated and (
                not is_of_role(parts, role) or (named and meant not in (None, named))
            ):
                return False
            whole = parts_of(os.path.abspath(os.path.join(match.folder, name)))
            if any(
                other != wanted and tail_length(other, whole) >= match.length for other in others
            ):
                return False
        return True

    def _are_copies(self, matches: list[Match]) -> bool:
        """Return whether the label maps have the same bytes, so that any of them can be used."""
        paths = (os.path.join(match.folder, name) for match in matches for name in match.names)
        return len({self._finder.read(path, MOST_BYTES) for path in paths}) == 1

    def _near(self, path: str, role: Role | None) -> tuple[str, ...]:
        """Files with a similar name, where the path points or around the config."""
        for candidate in self._candidates(path):
            if others := self._finder.other_totals(candidate):
                folder = without_secrets(path[: len(path) - len(os.path.basename(path))])
                return tuple(folder + os.path.basename(other) for other in others[:3])
        folders = [os.path.dirname(candidate) for candidate in self._candidates(path)]
        # Where the path points is always looked at, and any other folder only in the project.
        pointed_at = os.path.dirname(path)
        parent = os.path.basename(os.path.dirname(path))
        folders += [os.path.join(base, sub) for base in self._bases[:3] for sub in ("", parent)]
        names: dict[str, str] = {}
        for folder in dict.fromkeys(folders):
            if (
                not is_url(folder)
                and (folder == pointed_at or not self._project or self._project.contains(folder))
                and os.access(folder or ".", os.R_OK)
                and os.path.isdir(folder or ".")
            ):
                for name in sorted(os.listdir(folder or "."))[:_LISTED_FOR_HINTS]:
                    # One shard, or the other split, would run and train on the wrong records.
                    parts = [os.path.basename(folder), name]
                    if role is None or (
                        is_of_role(parts, role)
                        and not suggest_opposite_roles(name, os.path.basename(path))
                    ):
                        names.setdefault(
                            pattern_of_set(name), os.path.join(folder, pattern_of_set(name))
                        )
        return tuple(
            names[name] for name in nearest_names(os.path.basename(path), names, 0.7, most=2)
        )


def _project_around(config: Config | None) -> Project | None:
    if not (config and config.path) or is_url(config.path):
        return None
    from fastscan._check.config.project import Project

    return Project.around(config.path)


def _urls_above(url: str, path: str) -> list[str]:
    """`path` in the folder of `url` and in its parents, with the same password and signature."""
    from fastscan._files.remote.address import Address

    address = Address(url, anonymous=False, session="")
    parts = address.key.split("/")
    keys = (posixpath.join(*parts[:depth], path) for depth in reversed(range(len(parts))))
    inside = (key for key in map(posixpath.normpath, keys) if key.split("/")[0] != "..")
    return [address.neighbour(key) for key in inside]


def _folders_above(path: str) -> list[str]:
    """A file's folder and its parents, relative to the working directory where they lie in it."""
    if not path:
        return []
    here, folders = Path.cwd(), Path(os.path.abspath(path)).parents
    return [
        str(folder.relative_to(here) if folder.is_relative_to(here) else folder)
        for folder in folders
        if folder != here
    ]
