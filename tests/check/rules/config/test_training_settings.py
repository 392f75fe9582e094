"""The settings that stop the Object Detection API. tests/trainers runs the same on its code."""

import random

import fastscan
import pytest
from fastscan._check.config.checkpoint import checkpoint_at
from fastscan._commands.explain.match import matches
from stop_cases import (
    CENTER_NET,
    IDLE_MASK_HEAD,
    SSD,
    STOPS,
    TF1_STOPS,
    TF1_TRAINS,
    TRAINS,
    center_net,
    rate,
    restoring,
    ssd,
    write_damaged_checkpoints,
    write_inputs,
    write_named,
    write_object,
)
from support import run_json, write_bytes

RULES = ("bad-checkpoint", "bad-schedule", "bad-model")
# The machine that trains may have other files, or its own extractors.
UNCERTAIN = {"absent", "no-data", "bad-index", "absent-keypoint-map", "misspelt"}


@pytest.fixture(scope="module")
def project(tf, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write_inputs(folder)
    write_object(tf, folder / "detector/ckpt-0", "model")
    write_object(tf, folder / "backbone/ckpt-0", "feature_extractor")
    write_named(tf, folder / "old-detector/ckpt-0", "FirstStageFeatureExtractor/weights")
    write_named(tf, folder / "old-backbone/ckpt-0", "resnet_v1_50/weights")
    write_damaged_checkpoints(folder)
    return folder


@pytest.fixture
def check(project, monkeypatch):
    def checked(text, **options):
        write_bytes(project / "pipeline.config", text)
        return fastscan.check(config="pipeline.config", select=RULES, **options)

    monkeypatch.chdir(project)
    return checked


def gaps(report):
    return {it.rule: it.reason for it in report.not_checked if it.rule in RULES}


@pytest.mark.parametrize("name", TRAINS | TF1_TRAINS)
def test_settings_at_their_limits_pass(name, check):
    report = check((TRAINS | TF1_TRAINS)[name])
    assert (report.findings, gaps(report)) == ((), {})


@pytest.mark.parametrize("name", STOPS | TF1_STOPS)
def test_each_stop_is_one_finding(name, check):
    rule, text, words = (STOPS | TF1_STOPS)[name]
    (finding,) = check(text).findings
    assert finding.rule == rule
    assert words.lower() in f"{finding.message} {finding.fix}".lower()
    assert finding.severity == ("warning" if name in UNCERTAIN else "error")


def test_a_finding_names_the_line_in_force(check):
    text = SSD + "\n" + ssd("matcher { argmax_matcher { unmatched_threshold: 0.5 } }")
    (finding,) = check(text).findings
    assert finding.message.startswith(f"pipeline.config line {len(text.splitlines())}: ")


def test_an_idle_mask_head_is_a_warning(check):
    (finding,) = check(IDLE_MASK_HEAD).findings
    assert (finding.severity, finding.effects["od-api"]) == ("warning", "silent")


def test_absent_blocks_are_not_checked(check):
    report = check("train_config { batch_size: 1 }", paths="train.record")
    assert report.findings == ()
    assert gaps(report) == {
        "bad-schedule": "the config has no optimizer",
        "bad-model": "the config has no model",
    }


def test_no_default_stands_in_for_a_misspelt_field(check):
    report = check(SSD + rate("cosine_decay", "total_steps: 100 warmup_step: 10"))
    assert report.findings == ()
    assert list(gaps(report)) == ["bad-schedule"]


def test_paths_behind_a_url_are_not_opened(check):
    url = "http://127.0.0.1:9"
    keypoints = center_net(f"keypoint_label_map_path: '{url}/map.pbtxt'")
    report = check(CENTER_NET + keypoints + restoring(f"{url}/ckpt-0"))
    assert report.findings == ()
    assert gaps(report) == {
        "bad-checkpoint": "fastscan does not open a checkpoint that is at a URL or on another "
        "machine",
        "bad-model": "the keypoint label map was not opened",
    }


def test_a_url_with_a_suffix_is_judged_without_its_secrets(check):
    (finding,) = check(SSD + restoring("http://me:hush@127.0.0.1:9/ckpt-0.index")).findings
    assert "ends in .index" in finding.message
    assert "hush" not in str(finding.to_dict())


def test_a_checkpoint_from_another_machine_is_looked_for_in_the_project(check):
    (finding,) = check(SSD + restoring("/content/drive/backbone/ckpt-0")).findings
    assert finding.severity == "warning"
    assert "backbone/ckpt-0', if that is the checkpoint that you want" in finding.fix


@pytest.mark.parametrize("path", [r"a\000b", r"\033[31m\nred", "x" * 5000, r"\377"])
def test_odd_paths_stay_text(path, check):
    keypoints = center_net(f"keypoint_label_map_path: '{path}'")
    findings = check(CENTER_NET + keypoints + restoring(path)).findings
    assert all(it.message.isprintable() and it.fix.isprintable() for it in findings)
    assert findings or path == r"\377"


def test_explain_confirms_and_rules_out(check):
    def cause(text):
        check(text)
        message = "ValueError: First step cannot be zero."
        (found,) = run_json("explain", message, "--config", "pipeline.config")["causes"]
        return found["rule"], found["confirmed"]

    assert cause(STOPS["step-0"][1]) == ("bad-schedule", True)
    assert cause(SSD) == ("bad-schedule", False)
    assert cause(SSD.replace("optimizer {", "optimiser {")) == ("bad-schedule", None)


def test_a_missing_record_file_is_not_laid_to_the_checkpoint():
    found = matches("NotFoundError: data/train.record; No such file or directory")
    assert not {it.rule for it in found} & {*RULES}


def test_the_index_is_read_as_tensorflow_reads_it(tf, tmp_path):
    # Enough for several blocks.
    names = [f"scope{n % 97}/{random.Random(n).randbytes(100).hex()}" for n in range(3000)]
    write_named(tf, tmp_path / "ckpt", *names)
    listed = tf.train.list_variables(str(tmp_path / "ckpt"))
    scopes = {name.partition("/")[0] for name, _ in listed}
    assert checkpoint_at([str(tmp_path / "ckpt")]).scopes == scopes


def test_no_damage_to_an_index_raises(project, tmp_path):
    whole, rng = (project / "detector/ckpt-0.index").read_bytes(), random.Random(0)
    for at in range(len(whole)):
        write_bytes(tmp_path / "ckpt.index", whole[:at] + rng.randbytes(1) + whole[at + 1 :])
        assert checkpoint_at([str(tmp_path / "ckpt")]).state in ("no-data", "bad-index")
