"""Compares CenterNet's keypoint tasks with their label map and the training reader."""

from __future__ import annotations

from fastscan._check.config.model import KeypointMap
from fastscan._check.trainers.od_api.crashes.section import (
    CannotCheck,
    ConfigCrash,
    ConfigCrashes,
    Section,
)
from fastscan._formats.labels.model import LabelItem
from fastscan._words import listed, quoted

_CLASS, _PATH = "keypoint_class_name", "keypoint_label_map_path"


def keypoint_crashes(pipeline: Section, keypoint_map: KeypointMap, model: Section) -> ConfigCrashes:
    tasks = model.every("keypoint_estimation_task")
    # DeepMAC's builder returns before it comes to keypoints.
    if not tasks or model.has("deepmac_mask_estimation"):
        return
    if not (path := model.get(_PATH, "")):
        yield ConfigCrash(
            line=tasks[0].line,
            cause=f"the model has a keypoint task, but {_PATH} is not set",
            fix=f"set {_PATH} in center_net to the label map that lists the keypoints",
            error=f"NotFoundError: {path}; No such file or directory",
        )
    elif keypoint_map == "absent":
        yield ConfigCrash(
            line=model.line_of(_PATH),
            cause=f"{_PATH} {quoted(path)} does not exist on this machine",
            fix="use the path of the label map that lists the keypoints",
            error=f"NotFoundError: {path}; No such file or directory",
            certain=False,
        )
    elif keypoint_map == "unread":
        raise CannotCheck("the keypoint label map was not opened")
    elif not keypoint_map.readable or keypoint_map.syntax != "pbtxt":
        raise CannotCheck("the keypoint label map could not be read")
    else:
        classes = {item.name: item for item in keypoint_map.items if item.keypoint_ids}
        yield from _classes(tasks, classes, keypoint_map.path)
        names = (task.get(_CLASS, "") for task in tasks)
        if ids := [
            keypoint_id
            for name in names
            if name in classes
            for keypoint_id in classes[name].keypoint_ids
        ]:
            yield from _loaded(pipeline.block("train_input_reader"), max(ids))


def _classes(tasks: list[Section], classes: dict[str, LabelItem], path: str) -> ConfigCrashes:
    taken: list[LabelItem] = []
    for task in tasks:
        name, line = task.get(_CLASS, ""), task.line_of(_CLASS)
        item = classes.get(name)
        if item is None:
            fix = (
                "add the class's keypoints to its label map item, each as keypoints "
                "{ id: 0 label: ... }"
            )
            if classes:
                choices = listed(map(quoted, classes), 3).replace("' and '", "' or '")
                fix = f"set {_CLASS} to {choices}, or {fix}"
            yield ConfigCrash(
                line=line,
                cause=f"{_CLASS} is {quoted(name)}, but {path} has no item that has this name and "
                "lists keypoints",
                fix=fix,
                error=f"KeyError: {quoted(name)}",
            )
            continue
        if any(earlier.id == item.id for earlier in taken):
            yield ConfigCrash(
                line=line,
                cause=f"more than one keypoint task uses class {item.id}, {quoted(name)}",
                fix="keep one keypoint_estimation_task for each class",
                error="ValueError: Multiple keypoint tasks map to the same class id",
            )
        elif shared := {*item.keypoint_ids} & {
            id_ for earlier in taken for id_ in earlier.keypoint_ids
        }:
            yield ConfigCrash(
                line=line,
                cause=f"in {path}, {quoted(name)} has the keypoint id {min(shared)}, which the "
                "class of an earlier task also uses",
                fix="give the keypoints ids that are unique across all classes, both in the label "
                "map and in the records",
                error="ValueError: Some keypoint indices are used more than once.",
            )
        taken.append(item)


def _loaded(reader: Section, highest: int) -> ConfigCrashes:
    loaded = reader.get("num_keypoints", 0)
    if highest < loaded:
        return
    fix = (
        f"set num_keypoints: {highest + 1} in the input readers, if each box has that many "
        "keypoints"
    )
    yield ConfigCrash(
        line=reader.line_of("num_keypoints"),
        cause=f"{reader.says('num_keypoints', 0)}, but the keypoint label map has ids up to "
        f"{highest}",
        fix=fix + (". Otherwise, number the keypoints in the label map from 0" if loaded else ""),
        error=f"is not in [0, {loaded})" if loaded else "keypoints has not been provided",
        what="stops in the keypoint loss"
        + (" on a CPU (a GPU silently uses zeros instead)" if loaded else ""),
    )
