"""What several configs for the same records agree on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from fastscan._check.config.model import Config, Reader
from fastscan._formats.setting import Setting
from fastscan._results.frozen import Frozen

Settings = TypeVar("Settings", Config, Reader)


def agreed_config(configs: Sequence[Config], defaults: Config) -> Config:
    """Merge the configs. A setting on which they differ becomes the default, or unknown."""
    first = configs[0]
    evals = [reader for config in configs for reader in config.evals]
    unknown = defaults._replace(num_classes=None, resizer=None, image_size=None, caps=())
    return _agreed(configs, unknown)._replace(
        path=first.path,
        train=_agreed_reader([config.train for config in configs], defaults.train),
        evals=(_agreed_reader(evals, defaults.readers[-1]),) if evals else (),
        num_classes=_largest([config.num_classes for config in configs]),
        problems=tuple(
            problem
            for problem in first.problems
            if all(problem.cause in {own.cause for own in other.problems} for other in configs)
        ),
    )


def _agreed_reader(readers: Sequence[Reader], defaults: Reader) -> Reader:
    limit = _largest([reader.max_boxes for reader in readers])
    return _agreed(readers, defaults)._replace(max_boxes=limit)


def _largest(limits: Sequence[Setting[int] | None]) -> Setting[int] | None:
    """Return the largest limit, since a value above it exceeds the limit of every config."""
    known = [limit for limit in limits if limit]
    return max(known, key=lambda limit: limit.value) if len(known) == len(limits) else None


def _agreed(versions: Sequence[Settings], defaults: Settings) -> Settings:
    first, *others = versions
    shared = {
        name: getattr(first, name)
        for name in first._field_names
        if all(_values(getattr(other, name)) == _values(getattr(first, name)) for other in others)
    }
    return defaults._replace(**shared)


def _values(setting: object) -> object:
    """Return a setting's values without the files and lines that they come from."""
    if isinstance(setting, Setting):
        return _values(setting.value)
    if isinstance(setting, Frozen):
        return {name: _values(value) for name, value in vars(setting).items()}
    return list(map(_values, setting)) if isinstance(setting, tuple) else setting
