"""Caps on detections: which are named, the recall that they leave, and their fixes."""

import fastscan
import pytest
from support import LABEL, TEXT, flowing, record, write, write_bytes

NMS = "batch_non_max_suppression { max_detections_per_class: %d max_total_detections: %d }"
SSD = f"model {{ ssd {{ num_classes: 2 post_processing {{ {NMS} }} }} }}\n"
ROOMY = f"second_stage_post_processing {{ {NMS % (500, 500)} }}"
RCNN = f"model {{ faster_rcnn {{ num_classes: 2 %s {ROOMY} }} }}\n"
CENTER_NET = "model { center_net { num_classes: 2 object_center_params { %s } } }\n"
PASCAL = 'eval_config { metrics_set: "pascal_voc_detection_metrics" }\n'


def image(cats, dogs=0, seed=0):
    classes = {LABEL: [1] * cats + [2] * dogs, TEXT: [b"cat"] * cats + [b"dog"] * dogs}
    return record(classes, boxes=cats + dogs, seed=seed)


def why_not_checked(report):
    return "".join(it.reason for it in report.not_checked if it.rule == "detection-cap")


@pytest.fixture
def check(tmp_path):
    def check(images, config=None, select="detection-cap", **options):
        if config:
            name = "garden.yaml" if config.startswith("task") else "pipeline.config"
            options["config"] = write_bytes(tmp_path / name, config)
        return fastscan.check(write(tmp_path / "a.record", images), select=select, **options)

    return check


def test_each_cap_is_named_with_the_recall_that_it_leaves(check):
    (found,) = check([image(60, 20), image(20, seed=1)], SSD % (30, 70)).findings
    assert (found.severity, found.count) == ("warning", 30)
    assert "recall cannot exceed 70%" in found.message
    assert "up to 80 boxes. This setting alone limits recall to 90%" in found.message
    assert "up to 60 boxes of one class. This setting alone limits recall to 70%" in found.message
    assert [it.detail for it in found.examples] == ["60 boxes of one class"]


@pytest.mark.parametrize(
    ("config", "setting"),
    [
        (SSD % (30, 300), "max_detections_per_class: 60"),
        (SSD % (70, 70), "max_total_detections: 80"),
        (RCNN % "first_stage_max_proposals: 79", "first_stage_max_proposals: 160"),
        (CENTER_NET % "max_box_predictions: 79", "max_box_predictions: 80"),
    ],
)
def test_the_appended_lines_fix_it(check, config, setting):
    (found,) = check([image(60, 20)], config).findings
    lines = found.fix.partition("\n")[2]
    assert [it.strip() for it in lines.splitlines() if ":" in it] == [setting]
    fixed = check([image(60, 20)], config + lines, select="detection-cap,bad-config")
    assert fixed.findings == ()


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        ("head: {}", "max_num_detections: 1100"),
        ("include_mask: false", "test_num_proposals: 2200"),
        ("darknet_based_model: true", "max_boxes: 1100"),
    ],
)
def test_each_garden_model_has_its_own_caps(check, model, setting):
    (found,) = check([image(1100)], f"task:\n  model:\n    {model}\n").findings
    assert setting in found.fix
    assert "task.max_num_eval_detections to 1100" in found.fix


def test_hparams_are_fixed_by_a_pair(check):
    (found,) = check([image(70, 70)], hparams="num_classes=2").findings
    pair = found.fix.split()[-1]
    assert pair == "nms_configs.max_output_size=140"
    assert check([image(70, 70)], hparams=f"num_classes=2,{pair}").findings == ()


def test_the_coco_metrics_count_each_class_apart(check):
    roomy = SSD % (500, 500)
    assert check([image(100, 100)], roomy).findings == ()
    (found,) = check([image(150, 50)], roomy).findings
    assert (found.severity, found.count) == ("note", 50)
    assert "their recall cannot exceed 75%" in found.message
    assert check([image(150, 50)], roomy + PASCAL).findings == ()
    assert check([image(150, 50)], roomy, trainer="od-api-legacy").findings == ()


def test_only_evaluation_data_is_judged(check, tmp_path):
    few = write(tmp_path / "val.record", [image(20, seed=1)])
    assert check([image(80)], SSD % (30, 30), eval=few).findings == ()


def test_a_loss_under_a_hundredth_is_a_note_and_is_not_rounded_away(check):
    images = [image(50 + (seed == 0), seed=seed) for seed in range(50)]
    (found,) = check(images, SSD % (50, 50)).findings
    assert found.severity == "note"
    assert "cannot exceed 99.9%" in found.message


@pytest.mark.parametrize("config", [None, "model { ssd { num_classes: 2 } }"])
def test_caps_that_were_not_given_are_not_checked(check, config):
    report = check([image(70, 70)], config)
    assert report.findings == ()
    assert "more objects than the usual detection limits" in why_not_checked(report)
    assert not why_not_checked(check([image(50, 50)], config))


def test_a_cap_below_the_counted_groups_is_not_passed_in_silence(check):
    assert "only in images that have more than 10" in why_not_checked(
        check([image(8)], SSD % (5, 100))
    )


def test_the_fix_of_too_many_boxes_names_the_caps(check):
    (found,) = check([image(120, 30)], SSD % (100, 100), select="too-many-boxes").findings
    fix = flowing(found.fix)
    assert "max_total_detections (" in fix
    assert ") to 150 and max_detections_per_class (" in fix
    assert fix.endswith(") to 120.")
    (found,) = check([image(120, 30)], SSD % (150, 150), select="too-many-boxes").findings
    assert "detections" not in found.fix
