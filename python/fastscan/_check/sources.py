"""Works out the trainer, and finds the records and label map of each split."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from fastscan._check.config.model import Config, Reader
from fastscan._check.config.project import Project
from fastscan._check.config.resolver import Resolver
from fastscan._check.context import Knowledge, Setup
from fastscan._check.options import CheckOptions
from fastscan._check.split_source import SplitSource, unused_label, with_roles
from fastscan._check.trainers.detector import Unknown, detector_for, trainers_by_model
from fastscan._check.trainers.registry import TRAINERS
from fastscan._errors import UsageError
from fastscan._files.find import Finder, Paths, as_patterns
from fastscan._files.nearby import files_beside
from fastscan._files.split_inputs import SplitInputs, lone_label, splits_of
from fastscan._files.splits import Role
from fastscan._files.store import Input
from fastscan._files.urls import is_url
from fastscan._formats.labels.discovery import label_map_for
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.labels.names import load_label_map, read_setup_file
from fastscan._formats.setting import Setting
from fastscan._results.frozen import Frozen
from fastscan._words import listed, printable

if TYPE_CHECKING:
    from fastscan._check.found_config import FoundConfig


class Sources(Frozen):
    setup: Setup
    splits: list[SplitSource]
    found_config: str | None = None
    found_map: str | None = None
    """The discovered label map's path.

    None if it is next to the records, where any command finds it.
    """
    overrules_names: bool = False
    """Whether the discovered config assigns files to other splits than their names suggest."""

    def spelled_out(self, request: CheckOptions) -> CheckOptions:
        """Return `request` with the discovered files made explicit, for a printed command."""
        request = request._replace(label_map=request.label_map or self.found_map)
        train, evals = (
            [file.path for split in self.splits if split.role == role for file in split.inputs]
            for role in ("train", "eval")
        )
        by_role = request._replace(paths=train or evals, eval=evals if train else [])
        label_map = request.label_map or next(
            (own.path for own in self.setup.label_maps if os.path.isfile(own.path)), None
        )
        with_config = by_role._replace(config=self.found_config, label_map=label_map)
        return (by_role if self.overrules_names else request)._replace(
            with_found_config=with_config if self.found_config else None
        )


def gather(finder: Finder, request: CheckOptions, *, finds_config: bool = True) -> Sources:
    """Find the configuration and the splits.

    `fix` passes `finds_config=False`, because a config that the user did not name must not decide
    what is written.
    """
    config = _read_config(finder, request)
    given_map = None if request.label_map is None else load_label_map(finder, request.label_map)
    trainers, knowledge = _trainers(_named_trainer(request, config), config, given_map)
    ram = request.ram_bytes
    resolver = Resolver(finder, config, given_map, replaced=bool(request.paths))
    splits = _splits(finder, request, config, resolver)
    if (
        not splits
        and not resolver.unresolved
        and not (config and config.problems)
        and not given_map
    ):
        what = (
            "the config lists no record files, so give" if config else "give --config FILE, or give"
        )
        raise UsageError(f"there is nothing to check: {what} the paths of the record files")
    setup = Setup(
        trainers=trainers,
        knowledge=knowledge,
        config=config,
        num_classes=None
        if request.num_classes is None
        else Setting(request.num_classes, "num_classes", "--num-classes", None, "flag"),
        ram=ram,
        estimate_memory=bool(config or request.trainer or request.ram),
        decoded=request.decodes,
        label_maps=[given_map] if given_map else list(resolver.label_maps.values()),
        unresolved=resolver.unresolved,
        checkpoint=resolver.checkpoint(),
        annotation_path=resolver.annotation_path(),
        keypoint_map=resolver.keypoint_map(),
    )
    sources = Sources(setup=_with_detector(setup, request.model), splits=splits)
    if request.no_config or request.config is not None or request.hparams is not None:
        return sources
    return _with_project_files(finder, request, sources, given_map, finds_config=finds_config)


def _with_project_files(
    finder: Finder,
    request: CheckOptions,
    sources: Sources,
    given_map: LabelMap | None,
    *,
    finds_config: bool,
) -> Sources:
    inputs = [file for split in sources.splits for file in split.inputs]
    folders, projects = _projects(request, inputs)
    label_map, found = given_map, None
    named = _named_trainer(request, None)
    if folders and finds_config:
        from fastscan._check.found_config import find_config

        found = find_config(finder, folders, inputs, given_map, trainer=named, model=request.model)
    if found:
        sources, label_map = (
            _with_found_config(request, sources, found),
            given_map or found.label_map,
        )
        if len(sources.splits) == 1 and (own_label := lone_label(inputs)) != "train":
            sources = sources._replace(splits=[sources.splits[0]._replace(label=own_label)])
    label_map = label_map or label_map_for(
        finder, inputs, None, lambda: [path for own in projects for path in own.files(".pbtxt")]
    )
    if label_map is None:
        return sources
    setup = sources.setup._replace(label_maps=sources.setup.label_maps or [label_map])
    if setup.knowledge == "nothing":
        trainers, knowledge = _trainers(None, None, label_map)
        setup = setup._replace(trainers=trainers, knowledge=knowledge)
    beside = {os.path.abspath(path) for path in files_beside(inputs, ".pbtxt")}
    is_found_again = beside == {os.path.abspath(label_map.path)} or not (
        label_map.named_by or not beside
    )
    return sources._replace(
        setup=setup,
        splits=[split._replace(label_map=split.label_map or label_map) for split in sources.splits],
        found_map=label_map.path if os.path.isfile(label_map.path) and not is_found_again else None,
    )


def _projects(request: CheckOptions, inputs: list[Input]) -> tuple[list[Project], list[Project]]:
    """Return the projects of the given folders, and the projects of all inputs."""
    paths = filter(os.path.isdir, [*as_patterns(request.paths), *as_patterns(request.eval)])
    folders = [Project(path) for path in paths]
    local = (file.path for file in inputs if not is_url(file.path) and not file.is_pipe)
    one_per_folder = {os.path.dirname(path): path for path in local}.values()
    others = (path for path in one_per_folder if not any(own.contains(path) for own in folders))
    around = {project.root: project for project in map(Project.around, others)}
    return folders, [*folders, *around.values()]


def _with_found_config(request: CheckOptions, sources: Sources, found: FoundConfig) -> Sources:
    config, resolver, setup = found.config, found.resolver, sources.setup
    splits = sources.splits if request.eval else with_roles(sources.splits, found.records)
    if config:
        readers = {reader.role: reader for reader in reversed(config.readers)}
        splits = [own._replace(reader=own.reader or readers.get(own.role)) for own in splits]
    if resolver:
        splits = [own._replace(label_map=resolver.label_map(own.reader)) for own in splits]
    if setup.knowledge != "named":
        trainers = tuple(name for name, own in TRAINERS.items() if own.family in found.families)
        setup = setup._replace(trainers=trainers, knowledge="implied" if trainers[1:] else "named")
    checkpoint = resolver.checkpoint() if resolver else None
    if checkpoint and checkpoint[1].state == "absent" and found.is_from_elsewhere:
        checkpoint = checkpoint[0], checkpoint[1]._replace(state="remote")
    setup = setup._replace(
        config=config or setup.config,
        unresolved=found.unresolved,
        checkpoint=checkpoint,
        keypoint_map=found.keypoint_map,
    )
    if resolver:
        label_maps = setup.label_maps or list(resolver.label_maps.values())
        setup = setup._replace(label_maps=label_maps, estimate_memory=True, detector=None)
        setup = _with_detector(setup, request.model)
    elif not request.model:
        setup = setup._replace(
            unknown_model="several configs refer to these records, so the model is not known"
        )
    before = [(split.role, split.inputs) for split in sources.splits]
    return Sources(
        setup=setup,
        splits=splits,
        found_config=config.path if config else None,
        overrules_names=any((split.role, split.inputs) not in before for split in splits),
    )


def _with_detector(setup: Setup, model: str | None) -> Setup:
    if not (setup.config or model):
        return setup
    trainer = TRAINERS[setup.trainers[0]]
    try:
        return setup._replace(
            detector=detector_for(trainer, setup.config or trainer.defaults, model)
        )
    except Unknown as unknown:
        return setup._replace(unknown_model=str(unknown))


def _splits(
    finder: Finder, request: CheckOptions, config: Config | None, resolver: Resolver
) -> list[SplitSource]:
    splits: list[SplitSource] = []
    evals: list[Reader | None] = [*config.evals] if config else []
    roles: list[tuple[Role, Paths | None, list[Reader | None]]] = [
        ("train", request.paths, [config.train if config else None]),
        ("eval", request.eval, (evals or [None])[:1] if request.eval else evals),
    ]
    stated = bool(request.eval or evals or (config and config.train.patterns))
    finder.expect(request.eval)
    for role, patterns, readers in roles:
        for reader in readers:
            inputs = (
                finder.find(patterns, whole_sets=False, role=role if stated else None)
                if patterns
                else resolver.records(reader)
            )
            label_map = resolver.label_map(reader) if inputs or role == "train" else None
            in_folder = any(map(os.path.isdir, as_patterns(patterns)))
            by_name = patterns and (role == "eval" or not stated)
            parts = splits_of(finder, inputs, role) if by_name else []
            if patterns and not by_name:
                _note_merged_splits(finder, inputs, has_eval=bool(request.eval))
            if len(parts) < 2:
                parts = [SplitInputs(label=role, inputs=inputs)] if inputs else []
            for part in parts:
                source = SplitSource(
                    role="eval" if role == "eval" else part.role,
                    label=printable(unused_label(part.label, splits)),
                    reader=reader,
                    label_map=label_map,
                    inputs=part.inputs,
                    guessed=not stated and (in_folder or len(parts) > 1),
                )
                # The config's training settings do not apply to a split that was inferred from
                # names.
                splits.append(source if source.role == role else source._replace(reader=None))
    if len(splits) == 1 and splits[0].role == "train" and not stated:
        return [splits[0]._replace(label=lone_label(splits[0].inputs))]
    return splits


def _note_merged_splits(finder: Finder, inputs: list[Input], *, has_eval: bool) -> None:
    """Warn if evaluation files are treated as training data. A leak would look like a duplicate."""
    if evals := [split.label for split in splits_of(finder, inputs) if split.role == "eval"]:
        cause, other_way = ("--eval", "--eval") if has_eval else ("a config", "PATH")
        finder.note(
            f"Because you gave {cause}, all files in PATH are treated as training data, including "
            f"the files whose names suggest {printable(listed(evals))}. Pass those files with "
            f"--eval, or omit {other_way}."
        )


def _read_config(finder: Finder, request: CheckOptions) -> Config | None:
    config = None
    if request.config is not None:
        from fastscan._check.trainers.configs import read_config

        config = read_config(*read_setup_file(finder, request.config), request.model)
    elif request.model and trainers_by_model()[request.model] == "model-garden":
        from fastscan._check.trainers.garden.config import experiment_config

        config = experiment_config(request.model)
    if request.hparams is None:
        return config
    from fastscan._check.trainers.efficientdet.config import read_hparams, read_hparams_yaml

    if config and config.trainer != "efficientdet":
        raise UsageError(
            f"--hparams works only with EfficientDet, but the config is for {config.trainer}"
        )
    hparams = os.fspath(request.hparams)
    if ("=" in hparams and not (is_url(hparams) or os.path.isfile(hparams))) or not hparams:
        return read_hparams(hparams, config)
    if config:
        raise UsageError(
            "both --config and --hparams name a file. Give EfficientDet's YAML file with only "
            "one of them"
        )
    return read_hparams_yaml(*read_setup_file(finder, hparams))


def _named_trainer(request: CheckOptions, config: Config | None) -> str | None:
    if request.model is None:
        return request.trainer
    owner = trainers_by_model()[request.model]
    other = request.trainer or (config.trainer if config and config.readable else owner)
    if other != owner:
        raise UsageError(
            f"--model {request.model} is for {owner}, but the trainer or config that you gave is "
            f"for {other}"
        )
    return owner


def _trainers(
    named: str | None, config: Config | None, label_map: LabelMap | None
) -> tuple[tuple[str, ...], Knowledge]:
    if named:
        if config and config.readable and config.trainer != TRAINERS[named].family:
            raise UsageError(f"the trainer is {named}, but the config is for {config.trainer}")
        return (named,), "named"
    if config:
        family = tuple(
            name for name, trainer in TRAINERS.items() if trainer.family == config.trainer
        )
        return family, "implied" if family[1:] else "named"
    # Only the .pbtxt label map format identifies a trainer.
    if label_map and label_map.syntax == "pbtxt":
        return tuple(
            name for name, trainer in TRAINERS.items() if trainer.label_map_syntax == "pbtxt"
        ), "implied"
    return tuple(TRAINERS), "nothing"
