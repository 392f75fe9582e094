"""A pattern that matches nothing gets one that reads the whole set, and the right split."""

import fastscan
import pytest
from support import run, sound, write, write_bytes

RIGHT = "d.record-?????-of-00002"
WRONG = [
    "d.record-?????-of-00010",
    "d.record-*-of-00010",
    "d.record-0000[0-9]-of-00010",
    "d.record-00000-of-00010",
    "d.record-???-of-002",
    "d.record@10",
]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / ("long " * 20)
    for index in range(2):
        write(folder / f"d.record-0000{index}-of-00002", sound(1, index))
    write(folder / "d.record-val-00000-of-00001", sound(1, 2))
    return folder


def fix(folder, pattern):
    reader = f'train_input_reader {{ tf_record_input_reader {{ input_path: "{pattern}" }} }}'
    config = write_bytes(folder / "pipeline.config", reader)
    (finding,) = fastscan.check(config=config, select="config-path").findings
    return finding.fix


@pytest.mark.parametrize("pattern", WRONG)
def test_in_a_config(folder, pattern):
    assert fix(folder, pattern) == f"Did you mean '{RIGHT}'?"
    assert fix(folder, folder / pattern) == f"Did you mean '{folder / RIGHT}'?"


@pytest.mark.parametrize("pattern", WRONG)
def test_on_the_command_line(folder, pattern):
    assert f"did you mean '{RIGHT}'?" in run("count", pattern, cwd=folder, status=2).stderr


def test_one_shard_is_never_suggested_for_a_set(folder):
    assert f"{RIGHT}'" in fix(folder, "/elsewhere/d.record-?????-of-00010")


def test_evaluation_records_are_never_suggested_for_training(tmp_path):
    write(tmp_path / "pets_val.record", sound(1))
    assert "pets_val" not in fix(tmp_path, "pets_train.record")


def test_shards_of_an_earlier_run_are_not_to_be_completed(folder):
    write(folder / "d.record-00002-of-00003", sound(1, 3))
    (finding,) = fastscan.check(folder, select="missing-shard").findings
    assert RIGHT in finding.fix
