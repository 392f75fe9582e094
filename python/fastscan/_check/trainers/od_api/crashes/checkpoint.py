"""The ways in which the training loops fail to load `fine_tune_checkpoint`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fastscan._check.config.checkpoint import SUFFIX, Checkpoint
from fastscan._check.config.path_parts import has_placeholder
from fastscan._check.trainers.od_api.crashes.extractors import TF2, extractor_of, known_to, model_of
from fastscan._check.trainers.od_api.crashes.section import (
    CannotCheck,
    ConfigCrash,
    ConfigCrashes,
    Section,
)
from fastscan._formats.setting import Setting
from fastscan._words import quoted

_TYPE = "fine_tune_checkpoint_type"
_LOADING = "stops when it loads the checkpoint"
_NOT_FOUND = "Unsuccessful TensorSliceReader constructor: Failed to find any matching files"
_NO_TABLE = "Unable to open table file"
_NO_LIST = "Couldn't find 'checkpoint' file or checkpoints in given directory"
_NOT_OBJECT_BASED = "OSError: Checkpoint is expected to be an object-based checkpoint."
_NO_VARIABLES = "ValueError: No variables to save"
_FROM_SCRATCH = "restores no variables, and trains from scratch"
_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
_TF1_DETECTORS = {"FeatureExtractor", "FirstStageFeatureExtractor"}


def checkpoint_checks(
    pipeline: Section, named: tuple[Setting[str], Checkpoint] | None
) -> list[Callable[[], ConfigCrashes]]:
    """`named` is the config's path, if it has one, and what that leads to."""
    checks: list[Callable[[], ConfigCrashes]] = [partial(_all_variables, pipeline)]
    if named:
        checks += [
            partial(_path, pipeline, *named),
            partial(_version, pipeline),
            partial(_type, pipeline),
            partial(_contents, pipeline, *named),
        ]
    return checks


def _is_tf2(pipeline: Section) -> bool:
    model = model_of(pipeline)
    if model.name == "center_net":
        return True
    extractor = extractor_of(model)
    if extractor not in known_to(model.name):
        raise CannotCheck(
            "fastscan cannot determine the TensorFlow version from the feature extractor"
        )
    return extractor in TF2[model.name]


def _may_be_tf2(pipeline: Section) -> bool:
    try:
        return _is_tf2(pipeline)
    except CannotCheck:
        return True


def _kind(train: Section) -> tuple[str, str]:
    """Return the checkpoint type that applies, and a clause that describes it."""
    if kind := train.get(_TYPE, ""):
        return kind, f"{_TYPE} is {quoted(kind)}"
    kind = "detection" if train.get("from_detection_checkpoint", False) else "classification"
    return kind, f"{_TYPE} is not set, so it defaults to '{kind}'"


def _all_variables(pipeline: Section) -> ConfigCrashes:
    train, name = pipeline.block("train_config"), "load_all_detection_checkpoint_vars"
    # A rejected field may be a misspelt fine_tune_checkpoint, so report that it was not checked.
    train.has("fine_tune_checkpoint")
    if train.get(name, False) and _is_tf2(pipeline):
        yield ConfigCrash(
            line=train.line_of(name),
            cause=f"{name} is true, but this is a TensorFlow 2 model, which does not support that "
            "setting",
            fix="remove this line",
            error=f"ValueError: train_pb2.{name} unsupported in TF2",
            only_tf2=True,
        )


def _path(pipeline: Section, path: Setting[str], found: Checkpoint) -> ConfigCrashes:
    named = f"fine_tune_checkpoint {quoted(path.value)}"
    crash = partial(ConfigCrash, line=path.line, what=_LOADING)
    write = f"change the path to '{found.near[0]}'" if found.near else ""
    suffix = SUFFIX.search(path.value)
    if suffix and found.state != "found":
        # TensorFlow reads an index file as a checkpoint in the oldest format, with no variables.
        is_empty = suffix[0] == ".index" and found.state != "absent"
        is_tf1 = is_empty and not _may_be_tf2(pipeline)
        error = _NO_VARIABLES if is_tf1 else _NOT_OBJECT_BASED if is_empty else _NO_TABLE
        yield crash(
            cause=f"{named} ends in {suffix[0]}, but a checkpoint path must not include the file "
            "suffix",
            fix=f"change the path to '{path.value[: suffix.start()]}'",
            error=_NOT_FOUND if found.state == "absent" else error,
            unnoticed=_FROM_SCRATCH if is_tf1 else "",
        )
    elif found.state in ("folder", "other-file"):
        is_folder = found.state == "folder"
        lacks_list = is_folder and not found.has_list and _may_be_tf2(pipeline)
        yield crash(
            cause=f"{named} is {'a folder,' if is_folder else 'a file, but'} not a checkpoint",
            fix=write or "use the path of the checkpoint's .index file, without the .index suffix",
            error=_NO_LIST if lacks_list else _NO_TABLE,
        )
    elif found.state == "absent":
        fix = "use the path of the checkpoint's .index file, without the .index suffix"
        if has_placeholder(path.value):
            fix = "replace the placeholder with the path of a checkpoint, such as .../ckpt-0"
        yield crash(
            cause=f"{named} does not exist on this machine",
            fix=f"{write}, if that is the checkpoint that you want" if write else fix,
            error=_NOT_FOUND,
            certain=False,
        )
    elif found.state in ("no-data", "bad-index"):
        fault, error = "a damaged .index file", "not an sstable (bad magic number)"
        if found.state == "no-data":
            fault, error = "no .data file", ".data-...; No such file or directory"
        yield crash(
            cause=f"{named} has {fault}",
            fix="download or copy all of the checkpoint's files again",
            error=error,
            certain=False,
        )
    elif found.state == "remote":
        raise CannotCheck(
            "fastscan does not open a checkpoint that is at a URL or on another machine"
        )
    elif found.state == "closed":
        raise CannotCheck("the checkpoint could not be opened")


def _version(pipeline: Section) -> ConfigCrashes:
    train, name = pipeline.block("train_config"), "fine_tune_checkpoint_version"
    if train.get(name, "V1") == "V1" and _is_tf2(pipeline):
        yield ConfigCrash(
            line=train.line_of(name, "fine_tune_checkpoint"),
            cause=f"{name} is V1{'' if train.has(name) else ' by default'}, but this is a "
            "TensorFlow 2 model",
            fix=f"set {name}: V2 in train_config",
            error="ValueError: Checkpoint version should be V2",
            what=_LOADING,
            only_tf2=True,
        )


def _type(pipeline: Section) -> ConfigCrashes:
    train, model = pipeline.block("train_config"), model_of(pipeline)
    kind, says = _kind(train)
    crash = partial(ConfigCrash, line=train.line_of(_TYPE, "fine_tune_checkpoint"), what=_LOADING)
    fix = f'set {_TYPE}: "detection"'
    if kind == "classification":
        if model.name == "center_net" and extractor_of(model).startswith("hourglass_"):
            yield crash(
                cause=f"{says}, but hourglass models have no classification backbone",
                fix=fix,
                error="NotImplementedError: Classification backbone not supported",
                only_tf2=True,
            )
    elif kind != "detection" and not (kind == "full" and _is_tf2(pipeline)):
        error = f"Not supported {_TYPE}"
        if model.name == "center_net":
            error = "Unknown fine tune checkpoint type"
            error = '"fine_tune" is no longer supported' if kind == "fine_tune" else error
        yield crash(
            cause=f"{says}, which this model does not support",
            fix=f'{fix}, or "classification" if the checkpoint contains only a backbone',
            error=f"ValueError: {error}",
        )


def _contents(pipeline: Section, path: Setting[str], found: Checkpoint) -> ConfigCrashes:
    if SUFFIX.search(path.value) or found.state not in ("found", "no-data", "single-file"):
        return
    if found.scopes is None and found.state != "single-file":
        raise CannotCheck("the checkpoint's index could not be read")
    scopes, is_tf2 = found.scopes or frozenset(), _is_tf2(pipeline)
    if is_tf2 == (_OBJECT_GRAPH in scopes):
        yield from _against_type(pipeline.block("train_config"), scopes, is_tf2)
        return
    ours, theirs = (2, 1) if is_tf2 else (1, 2)
    yield ConfigCrash(
        line=path.line,
        cause=f"fine_tune_checkpoint {quoted(path.value)} is a TensorFlow {theirs} checkpoint, "
        f"but this is a TensorFlow {ours} model",
        fix=f"use this model's checkpoint from the TensorFlow {ours} detection model zoo",
        error=_NOT_OBJECT_BASED if is_tf2 else _NO_VARIABLES,
        what=_LOADING,
        only_tf2=is_tf2,
        unnoticed="" if is_tf2 else _FROM_SCRATCH,
    )


def _against_type(train: Section, scopes: frozenset[str], is_tf2: bool) -> ConfigCrashes:
    kind, says = _kind(train)
    if is_tf2:
        is_backbone = "feature_extractor" in scopes
        is_detector = "model" in scopes and not is_backbone
    else:
        is_detector = bool(scopes & _TF1_DETECTORS)
        is_backbone = bool(scopes) and not is_detector
    if kind == "classification" and is_detector:
        holds, right = "contains a complete detector", "detection"
        error = "AssertionError: ... Python objects that were not bound to checkpointed values"
    elif kind == "detection" and is_backbone:
        holds, right = "does not contain a detector", "classification"
        error = "RuntimeError: The checkpoint type 'detection' is not supported when it contains"
    else:
        return
    yield ConfigCrash(
        line=train.line_of(_TYPE, "from_detection_checkpoint", "fine_tune_checkpoint"),
        cause=f"{says}, but the checkpoint {holds}",
        fix=f'set {_TYPE}: "{right}"'
        + (", or use a detector checkpoint from the current model zoo" if is_backbone else ""),
        error=error if is_tf2 else _NO_VARIABLES,
        what=_LOADING,
        only_tf2=is_tf2,
        unnoticed="" if is_tf2 else _FROM_SCRATCH,
    )
