"""`fastscan.table`, against TensorFlow's parser and through the libraries that read it."""

import gzip
import os
import random
import signal
import subprocess
import sys
import threading
import time
import zlib

import duckdb
import fastscan
import polars
import pyarrow
import pytest
from fastscan._scan.scanner import Scanner
from fastscan._scan.table import of_records
from shapes import example, frame
from support import framed, write, write_bytes

# Threads, and the bytes in a batch.
SETTINGS = [(1, None), (2, 50), (3, 700), (8, 5000)]
KINDS = {"ints": "int64", "floats": "float32", "text": "string", "blob": "string"}


def read(paths, threads=None, batch_bytes=None, **options):
    scanner = Scanner(threads=threads, split=batch_bytes)
    table = pyarrow.table(of_records(scanner, scanner.finder.find(paths), **options))
    table.validate(full=True)
    return table


def field(number, data):
    length, prefix = len(data), bytes([number << 3 | 2])
    while length >= 0x80:
        prefix, length = prefix + bytes([length & 0x7F | 0x80]), length >> 7
    return prefix + bytes([length]) + data


def entry(key, feature, number=1):
    """A payload with one feature, or with one feature list if `number` is 2."""
    return field(number, field(1, field(1, key) + field(2, feature)))


ONE = field(3, field(1, b"\x01"))
CUT_INTEGER = field(3, field(1, b"\x80"))


def random_feature(tf, rng, kind, most):
    count = rng.choice([0, 1, 1, rng.randint(0, most)])
    feature = tf.train.Feature()
    if kind == "ints":
        values = (rng.getrandbits(rng.choice([3, 14, 30, 64])) for _ in range(count))
        feature.int64_list.value.extend(value - (value >> 63 << 64) for value in values)
    elif kind == "floats":
        feature.float_list.value.extend(rng.uniform(-9, 9) for _ in range(count))
    elif kind == "text":
        feature.bytes_list.value.extend(rng.choice(["", "é", "cat"]).encode() for _ in range(count))
    else:
        # Valid records inside a payload mislead a thread that looks for the start of its range.
        blobs = [b"\xff", rng.randbytes(200), framed([{"inner": [1]}, {"ints/1": [0.5]}] * 3)]
        feature.bytes_list.value.extend(rng.choice(blobs) for _ in range(min(count, 3)))
    return feature


def random_payload(tf, rng, is_sequence):
    keys = [(kind, most) for kind in KINDS for most in (1, 90) if rng.random() < 0.7]
    rng.shuffle(keys)
    if not is_sequence:
        keys += rng.sample(keys, len(keys) // 4)
    payload = b"".join(
        entry(f"{kind}/{most}".encode(), random_feature(tf, rng, kind, most).SerializeToString())
        for kind, most in keys
    )
    if not is_sequence:
        return payload
    message = tf.train.SequenceExample.FromString(payload)
    for kind in rng.sample(list(KINDS), 3):
        steps = [random_feature(tf, rng, kind, 5) for _ in range(rng.randint(0, 4))]
        message.feature_lists.feature_list[f"steps/{kind}"].feature.extend(steps)
    return message.SerializeToString()


def as_tensorflow_gives(value, depth):
    """TensorFlow has neither nulls, scalars nor text."""
    if depth == 0:
        return value.encode() if isinstance(value, str) else value
    items = [] if value is None else value if isinstance(value, list) else [value]
    return [as_tensorflow_gives(item, depth - 1) for item in items]


@pytest.mark.parametrize("is_sequence", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_values_equal_tensorflows(tf, tmp_path, seed, is_sequence):
    rng = random.Random(seed)
    shards = [[random_payload(tf, rng, is_sequence) for _ in range(n)] for n in (60, 0, 25, 25)]
    packers = [bytes, bytes, gzip.compress, zlib.compress]
    paths = [
        str(write_bytes(tmp_path / f"{number}.tfrecord", pack(framed(shard))))
        for number, (shard, pack) in enumerate(zip(shards, packers, strict=True))
    ]
    payloads = [payload for shard in shards for payload in shard]
    ragged = {kind: tf.io.RaggedFeature(dtype) for kind, dtype in KINDS.items()}
    features = {f"{kind}/{most}": ragged[kind] for kind in KINDS for most in (1, 90)}
    if is_sequence:
        steps = {f"steps/{kind}": ragged[kind] for kind in KINDS}
        context, lists, _ = tf.io.parse_sequence_example(payloads, features, steps)
    else:
        context, lists = tf.io.parse_example(payloads, features), {}
    expected = {key: values.to_list() for key, values in (context | lists).items()}
    origins = [
        (path, n) for path, shard in zip(paths, shards, strict=True) for n in range(len(shard))
    ]
    for settings in SETTINGS:
        columns = read(paths, *settings).to_pydict()
        assert list(zip(columns.pop("file"), columns.pop("record"), strict=True)) == origins
        assert expected == {
            key: as_tensorflow_gives(rows, 3 if key in lists else 2)
            for key, rows in columns.items()
        }


def test_types_nulls_and_a_key_in_the_last_record(tmp_path):
    empty = entry(b"n", field(3, b"")) + entry(b"xs", field(2, b"")) + entry(b"unset", b"")
    first = {"n": [1], "name": ["é".encode()], "xs": [0.5, 1.5], "blob": [b"ok"]}
    path = write(tmp_path / "a.tfrecord", [first, empty, {"blob": [b"\xff"], "late": [2]}])
    table = fastscan.table(path)
    assert table.schema == {
        "file": "string",
        "record": "int64",
        "blob": "binary",
        "late": "int64",
        "n": "int64",
        "name": "string",
        "unset": "null",
        "xs": "list<float32>",
    }
    assert pyarrow.table(table).drop_columns(["file", "record"]).to_pydict() == {
        "blob": [b"ok", None, b"\xff"],
        "late": [None, None, 2],
        "n": [1, None, None],
        "name": ["é", None, None],
        "unset": [None, None, None],
        "xs": [[0.5, 1.5], [], None],
    }
    assert polars.DataFrame(table).shape == (3, 8)


def test_awkward_keys_stay_reachable_and_survive_schema(tmp_path):
    keys = [b"file", b"feature/file", b"record", b"\xe9", b"a\0b", b"both"]
    payload = b"".join(entry(key, ONE) for key in keys) + entry(b"both", field(1, ONE), 2)
    path = write(tmp_path / "a.tfrecord", [payload])
    table = read(path)
    names = ["feature/file", "feature/feature/file", "feature/record", "\\xe9", "a\\x00b", "both"]
    expected = {"file": str(path), "record": 0, "feature_list/both": [[1]]}
    assert table.to_pylist() == [expected | dict.fromkeys(names, 1)]
    for schema in (table.schema, fastscan.table(path).schema):
        assert pyarrow.table(fastscan.table(path, schema=schema)) == table


def test_keys_take_globs_and_suggest_the_nearest(tmp_path):
    path = write(tmp_path / "a.tfrecord", [{"fare": [1], "box/x": [1], "box/y": [2], "tip": [3]}])
    assert read(path, keys=["tip", "box/*"]).column_names[2:] == ["tip", "box/x", "box/y"]
    assert read(path, keys=[]).num_rows == 1
    with pytest.raises(fastscan.UsageError, match="did you mean 'fare'"):
        fastscan.table(path, keys="faer")


def test_a_key_of_two_types_is_an_error_unless_it_is_left_out(tmp_path):
    path = write(tmp_path / "a.tfrecord", [{"n": [1], "m": [1]}] * 40 + [{"n": [0.5]}])
    for settings in SETTINGS:
        with pytest.raises(fastscan.FastscanError, match=r"record 40.*float32.*int64 in record 0"):
            read(path, *settings)
    assert read(path, keys="m").num_rows == 41


@pytest.mark.parametrize(
    ("odd", "problem"),
    [
        ({"n": [1]}, "is int64"),
        ({"n": [b"a", b"b"]}, "has 2 values"),
        ({"n": [b"\xff"]}, "has a value that is not UTF-8"),
        (entry(b"n", field(1, ONE), 2), "is a feature list"),
    ],
)
def test_data_that_does_not_fit_the_schema_names_its_record(tmp_path, odd, problem):
    path = write(tmp_path / "a.tfrecord", [{"n": [b"a"]}] * 40 + [odd])
    fastscan.table(path, schema={"n": "string"})
    for settings in SETTINGS:
        with pytest.raises(pyarrow.ArrowException, match=f"a.tfrecord: record 40.*'n' {problem}"):
            read(path, *settings, schema={"n": "string"}, skip_damaged=True)


@pytest.mark.parametrize("schema", [{"n": "int32"}, {"record": "string"}, {1: "int64"}, ["n"]])
def test_a_schema_that_cannot_be_used_is_refused(tmp_path, schema):
    with pytest.raises(fastscan.UsageError):
        fastscan.table(write(tmp_path / "a.tfrecord", [{"n": [1]}]), schema=schema)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "bad",
    [
        flipped(framed([{"n": [5]}]), 2),
        flipped(framed([{"n": [5]}]), 15),
        frame(b"\x0a\x05junk!"),
        frame(example({"m": [5]}) + entry(b"n", CUT_INTEGER)),
    ],
    ids=["header", "payload", "not-example", "malformed-list"],
)
def test_damage_is_an_error_or_is_skipped_on_request(tmp_path, bad, pack):
    frames = [bad if n == 30 else framed([{"m": [n], "n": [n]}]) for n in range(60)]
    path = write_bytes(tmp_path / "a.tfrecord", pack(b"".join(frames)))
    intact = [n for n in range(60) if n != 30]
    for settings in SETTINGS:
        with pytest.raises(fastscan.DamageError, match=r"a\.tfrecord: record 30,"):
            read(path, *settings)
        with pytest.raises(pyarrow.ArrowException, match=r"a\.tfrecord: record 30,"):
            read(path, *settings, schema={"n": "int64"})
        kept = read(path, *settings, skip_damaged=True).to_pydict()
        assert kept["record"] == kept["m"] == kept["n"] == intact


@pytest.mark.parametrize("change", [-1, 1])
def test_a_file_that_changes_after_the_first_pass_is_an_error(tmp_path, change):
    path = write(tmp_path / "a.tfrecord", [{"n": [1]}] * 9)
    table = fastscan.table(path)
    write(path, [{"n": [1]}] * (9 + change))
    stream = pyarrow.RecordBatchReader.from_stream(table)
    for _ in range(2):
        with pytest.raises(pyarrow.ArrowException, match=r"a\.tfrecord"):
            stream.read_all()


def test_many_sparse_columns_make_short_batches(tmp_path):
    path = write(tmp_path / "a.tfrecord", [{f"k{n % 1000}": [n]} for n in range(5000)])
    table = read(path)
    assert max(batch.num_rows for batch in table.to_batches()) < 1100
    assert table["record"].to_pylist() == list(range(5000))
    assert table["k7"].drop_null().to_pylist() == list(range(7, 5000, 1000))


def test_each_library_reads_a_table_repeatedly(tmp_path):
    rides = fastscan.table(write(tmp_path / "a.tfrecord", [{"fare": [n]} for n in range(30)]))
    for _ in range(2):
        joined = "select sum(a.fare) from rides a join rides b using (record)"
        assert duckdb.sql(joined).fetchall() == [(435,)]
        assert polars.DataFrame(rides)["fare"].sum() == 435
        assert pyarrow.table(rides).schema == pyarrow.schema(rides)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the threads from /proc")
def test_abandoning_a_stream_stops_its_threads(tmp_path):
    path = write(tmp_path / "a.tfrecord", [{"n": [1]}] * 1000)
    scanner = Scanner(threads=4, split=100)
    table = of_records(scanner, scanner.finder.find(path))
    stream = pyarrow.RecordBatchReader.from_stream(table)
    before = set(os.listdir("/proc/self/task"))
    stream.read_next_batch()
    started = set(os.listdir("/proc/self/task")) - before
    assert len(started) >= 4
    del stream
    deadline = time.monotonic() + 30
    while started & set(os.listdir("/proc/self/task")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_needs_a_schema_and_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(fastscan.UsageError, match="Pass schema="):
        fastscan.table(pipe)
    table = fastscan.table(pipe, schema={"n": "int64"})
    threading.Thread(target=pipe.write_bytes, args=[framed([{"n": [7]}])], daemon=True).start()
    assert pyarrow.table(table)["n"].to_pylist() == [7]
    with pytest.raises(pyarrow.ArrowException, match="cannot be read again"):
        pyarrow.table(table)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
@pytest.mark.parametrize("reader", ["pyarrow.table", "polars.DataFrame"])
def test_ctrl_c_interrupts_a_stream_that_waits(tmp_path, reader):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = f"""
import signal, sys, fastscan, {reader.split(".")[0]}
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    try:
        {reader}(fastscan.table(sys.argv[1], schema={{"n": "int64"}}))
    finally:
        print("stopped")
except KeyboardInterrupt:
    sys.exit(42)
"""
    # Opening the pipe returns once the stream has opened it too.
    with subprocess.Popen([sys.executable, "-c", script, pipe]) as child, pipe.open("wb"):
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == 42
