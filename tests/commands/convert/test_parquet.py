"""`convert --to parquet`."""

import sys

import duckdb
import fastscan
import polars
import pyarrow.parquet
import pytest
from fastscan._commands.convert import parquet
from support import framed, run, write, write_bytes


def rides(numbers):
    return [
        {"fare": [number / 2], "stops": [number, 300], "photo": [b"\xff%d" % number]}
        for number in numbers
    ]


def test_each_split_has_the_values_that_tensorflow_reads_and_the_same_columns(tmp_path):
    import tensorflow as tf

    train = [write(tmp_path / f"d/train-0000{n}-of-00002", rides(range(n, 9, 2))) for n in (0, 1)]
    write(tmp_path / "d/val.record", [{"fare": [1.0, 2.0], "tip": [1]}])
    done = fastscan.convert(tmp_path / "d", to="parquet", out=tmp_path / "o")
    assert done.ok
    assert [(split.name, split.images) for split in done.splits] == [("train", 9), ("val", 1)]
    first, second = map(pyarrow.parquet.read_table, done.outputs)
    assert first.schema == second.schema
    types = {"fare": tf.float32, "stops": tf.int64, "photo": tf.string}
    payloads = [payload.numpy() for payload in tf.data.TFRecordDataset([*map(str, train)])]
    parsed = tf.io.parse_example(payloads, {key: tf.io.RaggedFeature(types[key]) for key in types})
    assert first["fare"].to_pylist() == parsed["fare"].to_list()
    assert first["stops"].to_pylist() == parsed["stops"].to_list()
    assert [[photo] for photo in first["photo"].to_pylist()] == parsed["photo"].to_list()
    assert polars.read_parquet(list(done.outputs))["tip"].to_list() == [None] * 9 + [1]
    assert duckdb.sql(f"select count(*) from '{tmp_path}/o/*.parquet'").fetchall() == [(10,)]


def test_rows_are_written_in_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 1 << 20)
    path = write_bytes(tmp_path / "a.record", framed([{"text": [b"x" * 10_000]}]) * 700)
    (output,) = fastscan.convert(path, to="parquet", out=tmp_path / "o").outputs
    file = pyarrow.parquet.ParquetFile(output)
    assert file.num_row_groups > 1
    assert file.read()["record"].to_pylist() == list(range(700))


def test_the_command_counts_records_and_overwrites_nothing(tmp_path):
    path = write(tmp_path / "a.record", rides(range(3)))
    arguments = ("convert", path, "--to", "parquet", "--out", tmp_path / "o")
    assert "Converted 3 records to Parquet." in run(*arguments).stdout
    again = run(*arguments)
    assert again.returncode == 2
    assert "already exists" in again.stderr


@pytest.mark.parametrize("is_cut_between_the_passes", [False, True])
def test_damage_leaves_no_file(is_cut_between_the_passes, tmp_path, monkeypatch):
    write(tmp_path / "d/train.record", rides(range(3)))
    data = framed(rides(range(3)))
    path = write_bytes(tmp_path / "d/val.record", data if is_cut_between_the_passes else data[:-2])
    staged = parquet.staged

    def cut_and_stage(out):
        write_bytes(path, data[:-2])
        return staged(out)

    monkeypatch.setattr(parquet, "staged", cut_and_stage)
    with pytest.raises(fastscan.FastscanError, match=r"val\.record"):
        fastscan.convert(tmp_path / "d", to="parquet", out=tmp_path / "o")
    assert not list(tmp_path.glob("o/*"))


def test_the_extra_is_named_and_unused_options_are_refused(tmp_path, monkeypatch):
    path = write(tmp_path / "a.record", rides(range(3)))
    with pytest.raises(fastscan.UsageError, match="--masks"):
        fastscan.convert(path, to="parquet", out=tmp_path / "o", masks=True)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(fastscan.MissingExtraError, match=r"fastscan\[parquet\]"):
        fastscan.convert(path, to="parquet", out=tmp_path / "o")
