"""Holds what cannot be reported, by `check`, to the real post-processing and to pycocotools."""

import json

import fastscan
import pytest
import yaml
from support import LABEL, TEXT, XMAX, XMIN, YMAX, YMIN, picture, record, write, write_bytes
from test_trainers import output_of, run_real

# The classes in each image. There are at most 130 objects in one, and 110 of a class.
IMAGES = [[1] * 110 + [2] * 20, [1, 2] * 35, [2] * 15]
OBJECTS = sum(map(len, IMAGES))


def pipeline(total, of_a_class):
    nms = f"max_total_detections: {total} max_detections_per_class: {of_a_class}"
    block = f"batch_non_max_suppression {{ score_threshold: 0.1 {nms} }}"
    return f"model {{ ssd {{ num_classes: 2 post_processing {{ {block} }} }} }}\n"


def hparams(total):
    return yaml.dump({"num_classes": 2, "nms_configs": {"max_output_size": total}})


def experiment(total):
    generator = {"max_num_detections": total, "nms_version": "batched"}
    model = {"num_classes": 3, "include_mask": False, "detection_generator": generator}
    return yaml.dump({"task": {"model": model}})


CONFIGS = {
    "od-api": {
        "total": pipeline(60, 60),
        "class": pipeline(130, 30),
        "one short": pipeline(130, 109),
        "enough": pipeline(130, 110),
    },
    "efficientdet": {"total": hparams(60), "one short": hparams(129), "enough": hparams(130)},
    "model-garden": {
        "total": experiment(60),
        "one short": experiment(129),
        "enough": experiment(130),
    },
}
TFDS = {"from 0": [0, 0, 0, 1, 2], "from 1": [1, 1, 1, 1, 2]}


def cells(count):
    """Boxes that do not touch, so that none suppresses another."""
    corners = ((n // 12 / 12, n % 12 / 12) for n in range(count))
    return [[y, x, y + 0.06, x + 0.06] for y, x in corners]


def image(ids, seed):
    sides = map(list, zip(*cells(len(ids)), strict=True))
    boxes = dict(zip((YMIN, XMIN, YMAX, XMAX), sides, strict=True))
    return record(boxes | {LABEL: ids, TEXT: None}, seed=seed)


def tfds_image(ids):
    corners = [it for box in cells(len(ids)) for it in box]
    return {"image": [picture()], "image/id": [1], "objects/bbox": corners, "objects/label": ids}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Gives our findings for a job, and what came of it with the real code."""
    folder = tmp_path_factory.mktemp("detections")
    crowded = write(folder / "a.record", [image(ids, n) for n, ids in enumerate(IMAGES)])
    jobs = {trainer: {} for trainer in CONFIGS}
    for trainer, configs in CONFIGS.items():
        for name, text in configs.items():
            ending = "config" if trainer == "od-api" else "yaml"
            config = write_bytes(folder / trainer / f"{name}.{ending}", text)
            jobs[trainer][name] = {"config": config, "records": crowded}
    for name, ids in TFDS.items():
        records = write(folder / name / "a.record", [tfds_image(ids)])
        jobs["model-garden"][name] = jobs["model-garden"]["enough"] | {"records": records}
    jobs["efficientdet"]["all scored"] = jobs["efficientdet"]["enough"] | {"max_dets": 110}
    for trainer, own in jobs.items():
        write_bytes(folder / f"{trainer}-jobs.json", json.dumps(own, default=str))
    for process in [run_real("detections.py", trainer, folder) for trainer in jobs]:
        output_of(process)

    def result(trainer, name, rule="detection-cap"):
        job = jobs[trainer][name]
        report = fastscan.check(job["records"], config=job["config"], trainer=trainer, select=rule)
        return report.findings, json.loads((folder / f"{trainer}.json").read_text())[name]

    return result


@pytest.mark.parametrize(
    ("trainer", "name"),
    [(it, name) for it, configs in CONFIGS.items() for name in configs if name != "enough"],
)
def test_the_boxes_beyond_a_cap_are_those_that_go_missing(world, trainer, name):
    (found,), real = world(trainer, name)
    assert "cannot be reported" in found.message
    assert found.count == real["missed"] > 0
    recall = 1000 * (OBJECTS - real["missed"]) // OBJECTS / 10
    assert f"cannot exceed {recall:g}%" in found.message


@pytest.mark.parametrize("trainer", CONFIGS)
def test_with_the_advised_values_only_the_metric_loses_boxes(world, trainer):
    advice = world(trainer, "total")[0][0].fix
    assert ": 130\n" in advice + "\n"
    assert ("max_detections_per_class: 110" in advice) == (trainer == "od-api")
    (found,), real = world(trainer, "enough")
    assert (found.severity, real["missed"]) == ("note", 0)
    assert found.count == OBJECTS - real["matched"] > 0


def test_the_advised_max_dets_scores_every_object_and_costs_the_headline(world):
    (found,), real = world("efficientdet", "all scored")
    assert "maxDets[2] = 110" in found.fix
    assert (real["matched"], real["recall"], real["headline"]) == (OBJECTS, 1, -1)
    assert real["ap50"] == pytest.approx(1)


@pytest.mark.parametrize(("name", "lost"), [("from 0", 3), ("from 1", 0)])
def test_class_zero_of_tfds_is_never_reported(world, name, lost):
    findings, real = world("model-garden", name, "class-id-out-of-range")
    assert sum(it.count for it in findings) == real["missed"] == lost
