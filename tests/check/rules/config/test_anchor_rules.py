"""Anchors against boxes: when the rules speak, and whether their advice holds when it is taken."""

import re

import fastscan
import numpy as np
import pytest
from support import (
    IMAGE,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    flowing,
    picture,
    record,
    run,
    write,
    write_bytes,
)

SSD = """model { ssd {
  num_classes: 1
  image_resizer { fixed_shape_resizer {
    height: 300
    width: 300
  } }
  feature_extractor { type: "ssd_mobilenet_v2_keras" }
  anchor_generator { ssd_anchor_generator {
    min_scale: 0.2
    max_scale: 0.95
    aspect_ratios: [1.0, 2.0, 0.5]
  } }
} }
"""
FPN = """model { ssd {
  num_classes: 1
  image_resizer { fixed_shape_resizer {
    height: 320
    width: 320
  } }
  feature_extractor { type: "ssd_resnet50_v1_fpn_keras" fpn {
  } }
  anchor_generator { multiscale_anchor_generator {
    anchor_scale: 4
    aspect_ratios: [1.0, 2.0, 0.5]
  } }
} }
"""
FASTER = """model { faster_rcnn {
  num_classes: 1
  image_resizer { keep_aspect_ratio_resizer {
    min_dimension: 600
    max_dimension: 1024
  } }
  feature_extractor { type: "faster_rcnn_resnet50_keras" }
  first_stage_anchor_generator { grid_anchor_generator {
    scales: [0.25, 0.5, 1.0, 2.0]
    aspect_ratios: [0.5, 1.0, 2.0]
  } }
} }
"""
CENTER_NET = """model { center_net {
  num_classes: 1
  image_resizer { fixed_shape_resizer {
    height: 128
    width: 128
  } }
} }
"""
RETINANET = """task:
  model:
    num_classes: 2
    min_level: 3
    input_size: [384, 384, 3]
    anchor:
      anchor_size: 4
"""
HPARAMS = "num_classes: 1\nimage_size: 512\nanchor_scale: 4\nmin_level: 3\n"


def scattered(folder, low, high, *, images=12, boxes=20, within=0.9):
    """Boxes whose sides are in this normalised range, in a square image."""
    random, records = np.random.default_rng(0), []
    for seed in range(images):
        starts = random.uniform(0, within, (2, boxes))
        ends = np.minimum(starts + random.uniform(low, high, (2, boxes)), 1)
        corners = dict(
            zip((XMIN, YMIN, XMAX, YMAX), (*starts.tolist(), *ends.tolist()), strict=True)
        )
        size = {IMAGE: [picture(seed, size=(32, 32))], "image/width": [32], "image/height": [32]}
        records.append(record(corners | size, boxes=boxes, seed=seed))
    return write(folder / "train.record", records)


def checked(path, text, name="pipeline.config", **options):
    config = write_bytes(path.with_name(name), text)
    return fastscan.check(path, config=config, ram="64GB", **options)


def finding(report, rule):
    return next((it for it in report.findings if it.rule == rule), None)


def unchecked(report, rule):
    return " ".join(it.reason for it in report.not_checked if it.rule == rule)


def edited(text, advice):
    """Follows printed lines as a person would."""
    lines, added = text.splitlines(), []
    for setting, line, block in re.findall(r"(\w+: .*?)  # (?:line (\d+)|add to (\w+))", advice):
        if line:
            old = lines[int(line) - 1]
            assert old.strip().partition(":")[0] == setting.partition(":")[0]
            lines[int(line) - 1] = old[: len(old) - len(old.lstrip())] + setting
        else:
            added.append((block, setting))
    text = "\n".join(lines)
    for block, setting in added:
        text = text.replace(f" {block} {{", f" {block} {{ {setting}")
    return text


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        (SSD, "pipeline.config", {}),
        (FPN, "pipeline.config", {}),
        (HPARAMS, "hparams.yaml", {"model": "efficientdet-d0"}),
        (RETINANET, "experiment.yaml", {"model": "retinanet_resnetfpn_coco"}),
    ],
    ids=["ssd", "fpn", "efficientdet", "retinanet"],
)
def test_each_option_covers_what_it_says(tmp_path, text, name, options):
    path = scattered(tmp_path, 0.018, 0.035)
    fix = finding(checked(path, text, name, **options), "poor-coverage").fix
    _, *offers = re.split(r"\n  (?=[A-Z])", fix)
    assert offers
    for offer in offers:
        (fit,) = checked(path, edited(text, offer), name, **options).model_fit
        promised = int(re.search(r"covers (\d+)%", offer)[1])
        assert 100 * fit.matched / fit.boxes == pytest.approx(promised, abs=1)


def test_advice_for_a_flag_can_be_added_to_it(tmp_path):
    path, options = scattered(tmp_path, 0.018, 0.035), {"model": "efficientdet-d0"}
    last = finding(fastscan.check(path, **options), "poor-coverage").fix.rpartition("%):")[2]
    fixed = fastscan.check(path, hparams=",".join(last.split()), **options)
    assert fixed.model_fit[0].matched > 200


def test_the_model_sets_the_size_for_thin_images(tmp_path):
    thin = {IMAGE: [picture(size=(480, 8))], "image/width": [480], "image/height": [8]}
    path = write(tmp_path / "train.record", [record(thin)])
    assert finding(fastscan.check(path, model="efficientdet-d0"), "thin-image")
    assert not finding(fastscan.check(path, model="efficientdet-d2"), "thin-image")


def test_other_scales_fix_faster_rcnn(tmp_path):
    path = scattered(tmp_path, 0.03, 0.05)
    first = re.split(r"\n  (?=[A-Z])", finding(checked(path, FASTER), "poor-coverage").fix)[1]
    assert "scales: [" in first
    assert not finding(checked(path, edited(FASTER, first)), "poor-coverage")


def test_a_larger_input_fixes_tiny_boxes(tmp_path):
    path = scattered(tmp_path, 0.008, 0.012)
    fix = finding(checked(path, SSD), "tiny-boxes").fix
    assert "coverage, not accuracy" in fix
    assert not finding(checked(path, edited(SSD, fix)), "tiny-boxes")


def test_no_setting_is_offered_that_does_not_help(tmp_path):
    fix = finding(checked(scattered(tmp_path, 0.001, 0.002), SSD), "tiny-boxes").fix
    assert "tiles" in fix and "\n" not in fix


def test_a_larger_input_parts_shared_cells(tmp_path):
    path = scattered(tmp_path, 0.04, 0.05, images=100, boxes=40, within=0.4)
    report = checked(path, CENTER_NET)
    shared, (fit,) = finding(report, "poor-coverage"), report.model_fit
    assert (fit.boxes - fit.matched, fit.threshold) == (shared.count, None)
    assert not finding(checked(path, edited(CENTER_NET, shared.fix)), "poor-coverage")


def test_a_small_sample_is_not_judged(tmp_path):
    report = checked(scattered(tmp_path, 0.002, 0.004, images=4), SSD)
    assert not {"tiny-boxes", "poor-coverage"} & {it.rule for it in report.findings}
    assert report.model_fit[0].matched == 0


def test_sizes_like_cocos_are_quiet(tmp_path):
    """Side lengths spread evenly in the logarithm, from 2% of the image to 90%."""
    random = np.random.default_rng(1)
    records = []
    for seed in range(120):
        sides = np.exp(
            random.uniform(np.log(0.025), np.log(0.9), 7) + random.normal(0, 0.2, (2, 7))
        )
        sides = np.minimum(sides, 1)
        starts = random.uniform(0, 1 - sides)
        corners = (*starts.tolist(), *(starts + sides).tolist())
        boxes = dict(zip((XMIN, YMIN, XMAX, YMAX), corners, strict=True))
        records.append(record(boxes, boxes=7, seed=seed))
    path = write(tmp_path / "train.record", records)
    for text in (SSD, FPN, FASTER):
        assert not {"tiny-boxes", "poor-coverage"} & {
            it.rule for it in checked(path, text).findings
        }


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (SSD.replace("mobilenet_v2_keras", "inception_v3"), "ssd_inception_v3"),
        (SSD.replace("min_scale", "min_scal"), "cannot be read"),
        (SSD.replace("0.95", "nan"), "max_scale"),
        (SSD.replace("[1.0, 2.0, 0.5]", "[-1]"), "aspect_ratios"),
        (FPN.replace("anchor_scale: 4", "max_level: 2000"), "levels"),
        (FPN.replace("anchor_scale: 4", "scales_per_octave: 100000"), "shapes"),
        ("train_config { batch_size: 1 }", "no model"),
    ],
)
def test_what_is_unknown_is_not_checked(tmp_path, text, reason):
    report = checked(scattered(tmp_path, 0.018, 0.035), text)
    assert reason in unchecked(report, "poor-coverage")
    assert not report.model_fit and not finding(report, "poor-coverage")


@pytest.mark.parametrize(
    "hparams",
    ["anchor_scale=x", "anchor_scale=1*2", "aspect_ratios=None", "min_level=9", "num_scales=0.5"],
)
def test_unusable_hparams_are_not_checked(tmp_path, hparams):
    report = fastscan.check(scattered(tmp_path, 0.1, 0.2), hparams=hparams, model="efficientdet-d0")
    assert unchecked(report, "poor-coverage") and not report.model_fit


def test_efficientdet_needs_its_name(tmp_path):
    path = scattered(tmp_path, 0.1, 0.2)
    assert "--model" in unchecked(fastscan.check(path, hparams="num_classes=1"), "tiny-boxes")
    assert fastscan.check(path, model="efficientdet-d2").trainers == ("efficientdet",)


def test_an_experiments_name_chooses_its_input_code(tmp_path):
    path = write(tmp_path / "train.record", [record({"image/object/class/label": [0, 0]})])

    def errors(model):
        report = fastscan.check(path, model=model, ram="64GB")
        return {it.rule: it.fix for it in report.findings if it.severity == "error"}

    assert set(errors("maskrcnn_resnetfpn_coco")) > set(errors("fasterrcnn_resnetfpn_coco"))
    assert "coco91_to_80" in errors("yolo_darknet")["class-id-out-of-range"]
    assert "coco91_to_80" not in errors("retinanet_resnetfpn_coco")["class-id-out-of-range"]


def test_a_model_must_be_known_and_the_trainers_own(tmp_path):
    path = scattered(tmp_path, 0.1, 0.2, images=1)
    assert "efficientdet-d0" in flowing(run("check", path, "--model", "d0", status=2).stderr)
    with pytest.raises(fastscan.UsageError, match="is for efficientdet"):
        checked(path, SSD, model="efficientdet-d0")


def test_threads_change_nothing(tmp_path):
    path = scattered(tmp_path, 0.018, 0.035, images=150)
    assert checked(path, SSD, threads=1) == checked(path, SSD, threads=7)


def test_the_page_plots_boxes_and_anchors(tmp_path):
    page = tmp_path / "report.html"
    checked(scattered(tmp_path, 0.1, 0.2), SSD, html=page)
    assert page.read_text().count('r="2"') == 240
    assert page.read_text().count('r="3.5"') == 3 + 5 * 4
