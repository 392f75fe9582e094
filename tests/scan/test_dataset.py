"""Records by index: their order, damage, changed files, processes, threads and key globs."""

import gzip
import multiprocessing
import operator
import os
import pickle
import random
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastscan
import numpy as np
import pytest
from fastscan._scan.dataset import Dataset
from fastscan._scan.scanner import Scanner
from shapes import example, field
from support import XMAX, XMIN, framed, run, sound, write, write_bytes


def numbered(numbers):
    return [{"n": [number]} for number in numbers]


def numbers_of(records):
    return [int(record["n"][0]) for record in records]


def split_into(path, split, **options):
    scanner = Scanner(threads=3, split=split)
    return Dataset(scanner, scanner.finder.find(path), **options)


@pytest.fixture
def shards(tmp_path):
    for shard, numbers in enumerate((range(5), (), range(5, 12))):
        write(tmp_path / f"a.record-0000{shard}-of-00003", numbered(numbers))
    return tmp_path


def test_it_is_a_sequence_over_all_shards(shards):
    data = fastscan.dataset(shards)
    assert list(data) == list(fastscan.records(shards))
    assert numbers_of(data.__getitems__([np.int64(7), -1, -12, 7])) == [7, 11, 0, 7]
    assert numbers_of(data[9:3:-2]) == [9, 7, 5]
    assert list(fastscan.dataset(shards, raw=True)) == list(fastscan.records(shards, raw=True))
    for index in (12, -13, 2**70):
        with pytest.raises(IndexError, match="length 12"):
            data[index]
    with pytest.raises(TypeError):
        data[1.0]
    for index, record in enumerate(data):
        assert data.location(index) == record.location
        assert data.index_of(record.path, record.record) == index
        assert fastscan.record_at(data.location(index)) == record


def test_a_record_can_be_rebuilt_from_its_items_as_grain_does(shards):
    record = fastscan.dataset(shards)[0]
    assert type(record)((key, len(values)) for key, values in record.items()) == {"n": 1}


def test_each_folder_has_its_own_layout(tmp_path):
    paths = [
        write(tmp_path / "a/a.record", sound(2)),
        write(tmp_path / "b/b.record", [{"image": [b"\0\1"], "label": [1]}]),
    ]
    found = [(record, record._layout) for record in fastscan.dataset(paths)]
    assert found == [(record, record._layout) for record in fastscan.records(paths)]


@pytest.mark.parametrize("seed", range(40))
def test_any_split_gives_what_reading_in_order_gives(seed, tmp_path):
    rng = random.Random(seed)
    kinds = [
        lambda: example({"n": [rng.randrange(999)]}),
        lambda: example({"nested": [framed(numbered(range(rng.randrange(9))))]}),
        lambda: example({"long": [rng.randbytes(9000)]}),
        lambda: b"",
        lambda: b"\xff",
        lambda: field(1, field(1, field(1, b"cut") + field(2, field(3, field(1, b"\x80"))))),
    ]
    payloads = [rng.choice(kinds)() for _ in range(30)]
    path = write(tmp_path / "a.record", payloads)
    for split in (37, 500, 20_000):
        assert list(split_into(path, split, raw=True)) == payloads
    data = bytearray(path.read_bytes())
    for _ in range(3):
        start = rng.randrange(len(data))
        data[start : start + rng.randrange(40)] = rng.randbytes(rng.randrange(40))
    path.write_bytes(data)
    for raw in (True, False):
        expected = list(fastscan.records(path, raw=raw, skip_damaged=True))
        for split in (37, 500, None):
            assert list(split_into(path, split, raw=raw, skip_damaged=True)) == expected


@pytest.mark.parametrize("lost", [1, 4, 10, 25])
def test_a_cut_file_is_refused(lost, tmp_path):
    path = write_bytes(tmp_path / "a.record", framed(numbered(range(9)))[:-lost])
    for split in (20, None):
        with pytest.raises(fastscan.DamageError) as raised:
            split_into(path, split)
        assert (raised.value.damage.kind, raised.value.damage.record) == ("truncated", 8)


def test_a_damaged_record_is_an_error_and_the_others_keep_their_numbers(tmp_path):
    data = bytearray(framed(numbered(range(3))))
    data[len(data) // 2] ^= 1
    path = write_bytes(tmp_path / "a.record", data)
    with pytest.raises(fastscan.DamageError, match=r"record 1, .* checksum of .* is wrong"):
        fastscan.dataset(path)[1]
    assert numbers_of(fastscan.dataset(path, keys="n")[::2]) == [0, 2]
    valid = fastscan.dataset(path, skip_damaged=True)
    assert (len(valid), valid.index_of(str(path), 2), valid.location(1).record) == (2, 1, 2)
    with pytest.raises(fastscan.InputError, match="has no valid record 1"):
        valid.index_of(str(path), 1)


@pytest.mark.parametrize("change", ["append", "cut", "replace", "delete", "keep size and time"])
def test_a_changed_file_is_an_error(change, tmp_path):
    path = write(tmp_path / "a.record", numbered([1, 2, 3]))
    data, before = fastscan.dataset(path), path.stat()
    assert numbers_of(data) == [1, 2, 3]
    if change == "delete":
        path.unlink()
    elif change == "replace":
        write(tmp_path / "new", numbered([1, 2, 3, 4])).replace(path)
    else:
        write(path, numbered({"append": [1, 2, 3, 4], "cut": [1]}.get(change, [3, 2, 1])))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for copy in (data, pickle.loads(pickle.dumps(data))):
        with pytest.raises(fastscan.InputError, match=r"a\.record"):
            copy[2]


def test_record_at_sees_a_rewritten_file(tmp_path):
    for numbers in ([1, 2], [3, 4], [5, 6, 7]):
        path = write(tmp_path / "a.record", numbered(numbers))
        assert [fastscan.record_at(found.location) for found in fastscan.records(path)] == list(
            fastscan.records(path)
        )


def test_a_compressed_file_is_refused_with_a_command_that_works(tmp_path):
    path = write_bytes(tmp_path / "my data.record", gzip.compress(framed(numbered(range(4)))))
    with pytest.raises(fastscan.UsageError, match="is compressed") as raised:
        fastscan.dataset(path)
    run(*shlex.split(str(raised.value).partition(": fastscan ")[2]), cwd=tmp_path, status=0)
    assert numbers_of(fastscan.dataset(tmp_path / "decompressed")) == [0, 1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_other_processes_read_the_same(method, shards):
    data = fastscan.dataset(shards, keys="*")
    expected = list(data)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap(operator.getitem, [(data, index) for index in range(12)]) == expected
        assert pool.apply(repr, [data]) == repr(data) == repr(fastscan.dataset(shards, keys="*"))


def test_threads_share_it_and_its_pickle_is_small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(fastscan.dataset(write(Path("a.record"), numbered(range(5000)))))
    assert len(pickled) < 10 * 5000
    monkeypatch.chdir(tmp_path.parent)
    order = random.Random(0).sample(range(5000), 5000)
    with ThreadPoolExecutor(4) as pool:
        assert numbers_of(pool.map(pickle.loads(pickled).__getitem__, order)) == order


def test_more_files_than_may_be_open(tmp_path):
    pytest.importorskip("resource")
    for number in range(100):
        write(tmp_path / f"{number:03}.record", numbered([number]))
    code = """import fastscan, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
assert [record["n"][0] for record in fastscan.dataset(".", threads=2)] == list(range(100))"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("read", [fastscan.records, fastscan.dataset])
def test_keys_are_names_or_globs(read, tmp_path):
    path = write(tmp_path / "a.record", [*sound(200), {"late": [1], "a[0]": [2]}])
    first, *_, last = read(path, keys=["image/*/x[m]??", "la*", "a[0]"])
    assert (set(first), set(last)) == ({XMIN, XMAX}, {"late", "a[0]"})
    assert set(fastscan.record_at(first.location, keys="*/xmin")) == {XMIN}


def test_a_key_that_no_record_has_is_an_error_only_for_a_dataset(tmp_path):
    path = write(tmp_path / "a.record", sound(2))
    with pytest.raises(fastscan.UsageError, match="did you mean 'image/encoded'"):
        fastscan.dataset(path, keys=[XMIN, "image/encode"])
    with pytest.warns(UserWarning, match="did you mean 'image/encoded'"):
        assert [dict(record) for record in fastscan.records(path, keys="image/encode")] == [{}, {}]
