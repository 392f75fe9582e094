"""Holds the verdicts of `check`, and the repairs of `fix`, to what the real trainers do."""

import gzip
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import fastscan
import numpy as np
import pytest
from cases import EVERY_TRAINER, PLAIN, SETUPS, UNNOTICED, WRONG_FORMAT
from fastscan._check.trainers.registry import TRAINERS
from setups import write_setup
from support import (
    CROWD,
    IMAGE,
    MASK,
    WEIGHT,
    XMIN,
    framed,
    mask,
    picture,
    record,
    write,
    write_bytes,
)

HERE = Path(__file__).parent

# Where we differ on purpose: our verdict, the pipeline's, and why.
_OLD_EFFICIENTDET = "the installable copy dates from before December 2021, when this was mended"
_EMPTY_TEXT = "the boxes come out whole, but as dogs: empty text gets the last item's id"
DIFFERENCES = {
    ("efficientdet", "gif"): ("fine", "crash", _OLD_EFFICIENTDET),
    ("efficientdet", "webp"): ("fine", "crash", _OLD_EFFICIENTDET),
    ("od-api", "text_empty"): ("silent", "fine", _EMPTY_TEXT),
    ("od-api-legacy", "text_empty"): ("silent", "fine", _EMPTY_TEXT),
    ("model-garden", "area_short"): ("fine", "silent", "one area is lost in evaluation: a warning"),
}

# Each repair: a faulty file, and the options of `fix`. Keys are also the names of the outputs.
REPAIRS = {
    "skip-damage": (framed([record(seed=1)])[:-1] + b"?" + framed([record()]), {}),
    "normalise-box": (framed([PLAIN["box_pixels"]]), {}),
    # Alone, these two boxes could also hold a width and height, and would not be repaired.
    "order-corners": (framed([PLAIN["box_inverted"]]), {"boxes_as": "xyxy"}),
    "clip-box": (framed([PLAIN["box_just_outside"]]), {}),
    "remove-box": (framed([PLAIN["box_nan"]]), {}),
    "remove-flat-box": (framed([PLAIN["box_flat"]]), {}),
    "remove-box-and-mask": (framed([PLAIN["box_nan"] | {MASK: [mask(0), mask()]}]), {}),
    "correct-format": (framed([PLAIN["format_raw_but_jpeg"]]), {}),
    "rename-class": (framed([PLAIN["text_unknown_all"]]), {"rename": {"zzz": "cat"}}),
    "relabel": (framed([PLAIN["label_0_with_text"]]), {"relabel": True}),
    "add-labels": (framed([PLAIN["label_absent"]]), {"relabel": True}),
    "renumber": (framed([PLAIN["source_id_'a1.jpg'"]]), {"renumber": True}),
    "drop-record": (framed([PLAIN["jpeg_truncated"], record()]), {"drop": "truncated-image"}),
    "decompress": (gzip.compress(framed([record()])), {"decompress": True}),
}

CASES = [
    (trainer, setup, name)
    for setup, (trainers, cases) in SETUPS.items()
    for trainer in trainers
    for name in cases
]


def run_real(script, *arguments):
    path = os.pathsep.join([os.environ["TRAINER_PACKAGES"], str(HERE)])
    environment = os.environ | {
        "PYTHONPATH": path,
        "TF_USE_LEGACY_KERAS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    command = [sys.executable, HERE / script, *arguments]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def output_of(process):
    output = process.communicate(timeout=1200)[0]
    assert process.returncode == 0, output[-1200:]
    return output


def repair_setup(name):
    return ("png-masks", SETUPS["png-masks"][0]) if "mask" in name else ("plain", EVERY_TRAINER)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The folder of records, the configs, and what each trainer made of each record."""
    folder = tmp_path_factory.mktemp("trainers")
    configs = {setup: write_setup(folder, setup) for setup in SETUPS}
    jobs = {trainer: [] for trainer in EVERY_TRAINER}
    for trainer, setup, name in CASES:
        write(folder / setup / name, [SETUPS[setup][1][name]])
        jobs[trainer].append((setup, f"{setup}/{name}"))
    for setup, records in UNNOTICED.items():
        for name, features in records.items():
            write(folder / setup / name, [features])
            for trainer in SETUPS[setup][0]:
                jobs[trainer].append((setup, f"{setup}/{name}"))
    for name, (data, options) in REPAIRS.items():
        fastscan.fix(
            write_bytes(folder / "faulty" / name, data),
            out=folder / "fixed",
            label_map=folder / "map.pbtxt",
            **options,
        )
        setup, trainers = repair_setup(name)
        for trainer in trainers:
            jobs[trainer] += [(setup, f"faulty/{name}"), (setup, f"fixed/{name}")]
    write_bytes(folder / "jobs.json", json.dumps(jobs))
    for process in [run_real("oracle.py", trainer, folder) for trainer in EVERY_TRAINER]:
        output_of(process)
    return (
        folder,
        configs,
        {it: json.loads((folder / f"{it}.json").read_text()) for it in EVERY_TRAINER},
    )


def real_verdict(outcome, path):
    """`silent` unless every box comes out whole, with a class and its mask, in every phase."""
    if "error" in outcome:
        return "crash"
    stored = next(fastscan.records(path, skip_damaged=True)).features
    whole = all(is_whole(phase, stored) for phase in outcome["phases"])
    return "fine" if whole else "silent"


def is_whole(phase, stored):
    count, crowds = len(stored.get(XMIN, ())), sum(map(bool, stored.get(CROWD, ())))
    # A mask covers a sixteenth of the image, and a third to a half of its box.
    least, most = (0.2, 0.6) if phase.get("cropped") else (0.06, 0.065)
    boxes = phase["boxes"]
    areas = [(ymax - ymin) * (xmax - xmin) for ymin, xmin, ymax, xmax in boxes]
    return (
        len(boxes) in (count, count - crowds or count)
        # The COCO metrics score no box that reaches them as a crowd.
        and not all(phase.get("is_crowd") or [False])
        and (WEIGHT not in stored or phase.get("box_loss") != 0)
        and all(ymin <= ymax and xmin <= xmax for ymin, xmin, ymax, xmax in boxes)
        and all(box[1] < phase.get("width", math.inf) for box in boxes)
        and set(phase["classes"]) <= {1, 2}
        and phase.get("finite", True)
        and all(least < share < most and highest <= 1 for share, highest in phase.get("masks", ()))
        and all(
            0.3 * area <= it or area == math.inf
            for it, area in zip(phase.get("areas", areas), areas, strict=True)
        )
    )


def our_verdict(path, trainer, config):
    # A record without boxes is valid background, though a dataset of just that one is not.
    report = fastscan.check(path, trainer=trainer, config=config, ignore="no-boxes,host-memory")
    effects = {
        finding.effects.get(trainer) for finding in report.findings if finding.severity == "error"
    }
    return "crash" if "crash" in effects else "silent" if effects else "fine"


@pytest.mark.parametrize(("trainer", "setup", "name"), CASES)
def test_our_verdict_is_the_trainers(world, trainer, setup, name):
    folder, configs, outcomes = world
    path, outcome = folder / setup / name, outcomes[trainer][f"{setup}/{name}"]
    verdicts = our_verdict(path, trainer, configs[setup][trainer]), real_verdict(outcome, path)
    *expected, _ = DIFFERENCES.get((trainer, name), (verdicts[1], verdicts[1], ""))
    assert list(verdicts) == expected, str(outcome)[-300:]


def phases(world, trainer, name):
    outcome = world[2][trainer][name]
    assert "error" not in outcome
    return outcome["phases"]


@pytest.mark.parametrize("trainer", EVERY_TRAINER)
@pytest.mark.parametrize("name", WRONG_FORMAT)
def test_miswritten_boxes_in_range_are_passed_on_without_a_word(world, trainer, name):
    written, true = (phases(world, trainer, f"plain/{it}") for it in (name, "true_boxes"))
    for found, wanted in zip(written, true, strict=True):
        assert found["classes"] == wanted["classes"] == [1, 1]
        errors = np.abs(np.subtract(found["boxes"], wanted["boxes"])).max(axis=1)
        assert (errors > 0.1 * np.max(wanted["boxes"])).all()
    assert TRAINERS[trainer].reactions["boxes.miswritten"].effect == "silent"


@pytest.mark.parametrize("trainer", EVERY_TRAINER)
def test_boxes_that_are_the_whole_image_become_targets(world, trainer):
    for phase in phases(world, trainer, "plain/whole_image"):
        assert [box[:2] for box in phase["boxes"]] == [[0, 0]] * 2


@pytest.mark.parametrize("trainer", SETUPS["png-masks"][0])
def test_masks_that_are_the_whole_image_become_targets(world, trainer):
    assert phases(world, trainer, "png-masks/whole_masks")[0]["masks"] == [[1, 1]] * 2


@pytest.mark.parametrize("trainer", EVERY_TRAINER)
def test_an_object_with_two_classes_becomes_two_targets(world, trainer):
    for phase in phases(world, trainer, "plain/two_classes"):
        assert (phase["classes"], phase["boxes"][0]) == ([1, 2], phase["boxes"][1])


@pytest.mark.parametrize("trainer", ["od-api", "od-api-legacy"])
def test_a_class_beyond_num_classes_is_lost(world, trainer):
    (phase,) = phases(world, trainer, "plain/three_classes")
    assert [it for it in phase["classes"] if it] == [1, 2]
    report = fastscan.check(world[0] / "plain/three_classes", trainer=trainer, num_classes=2)
    assert [(it.rule, it.effects) for it in report.findings] == [
        ("too-many-classes", {trainer: "silent"})
    ]


def test_swapped_keypoints_become_targets_outside_their_boxes(world):
    (phase,) = phases(world, "od-api", "keypoints/swapped")
    assert np.allclose(phase["keypoints"], [[[0.2, 0.7]] * 3] * 3)
    folder, configs, _ = world
    path = folder / "keypoints/swapped"
    assert our_verdict(path, "od-api", configs["keypoints"]["od-api"]) == "silent"


def test_each_reader_numbers_the_classes_by_its_own_map(world):
    found = (phases(world, "od-api", name)[0] for name in ("plain/sound", "other-map/cats"))
    assert [phase["classes"] for phase in found] == [[1, 1], [2, 2]]


def test_a_trailing_space_makes_another_class(world):
    assert phases(world, "od-api", "spelt-map/spellings")[0]["classes"] == [1, 2]


@pytest.mark.parametrize("name", REPAIRS)
def test_a_repaired_record_passes_where_the_faulty_one_did_not(world, name):
    folder, _, outcomes = world
    before, after = (
        {
            real_verdict(outcomes[trainer][f"{state}/{name}"], folder / state / name)
            for trainer in repair_setup(name)[1]
        }
        for state in ("faulty", "fixed")
    )
    assert before != {"fine"}
    assert after == {"fine"}


@pytest.mark.parametrize(
    ("reader", "prefetch"), [("the 2018 reader", 512), ("the reader since 2019", 2)]
)
def test_the_memory_formula_against_the_real_queues(reader, prefetch, tmp_path):
    size = (320, 180)
    features = record(
        {IMAGE: [picture(size=size, quality=5)], MASK: [mask(size=size)] * 7}, boxes=7
    )
    path, config = (
        write(tmp_path / "a.record", [features]),
        write_setup(tmp_path, "png-masks")["od-api"],
    )
    base = (
        config.read_text()
        + f'train_input_reader {{ tf_record_input_reader {{ input_path: "{path}" }} }}'
    )
    report = fastscan.check(config=write_bytes(config, base), trainer="od-api-legacy", ram="64GB")
    (estimate,) = (it.bytes for it in report.memory if it.reader == reader)
    # Only the newer reader can be installed. The older one differs in the length of this buffer.
    write_bytes(config, base + f"train_input_reader {{ num_prefetch_batches: {prefetch} }}")
    measured = int(output_of(run_real("legacy.py", config)).split()[-1])
    assert 0.85 < measured / estimate < 1.25
