"""Paths, files and terminals as people really have them."""

import gzip
import multiprocessing
import os
import pty
import select
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import fastscan
import pytest
from fastscan._scan.scanner import Scanner
from support import (
    FASTSCAN,
    LABEL_MAP,
    TEXT,
    XMIN,
    framed,
    record,
    run,
    run_json,
    sound,
    start,
    write,
    write_bytes,
)


def names(*paths):
    return [os.path.basename(file.path) for file in fastscan.count(list(paths)).files]


def test_a_folder_means_the_record_files_in_it(tmp_path):
    for name in (
        "b.record",
        "a.tfrecord-00000-of-00001",
        "unlabelled",
        ".hidden.record",
        "below/c.record",
    ):
        write(tmp_path / name, sound(1))
    write_bytes(tmp_path / "packed.gz", gzip.compress(framed(sound(1))))
    for name in (
        "label_map.pbtxt",
        "LICENSE",
        "b.record.idx",
        "pointer.record",
        "model.data-00000-of-00001",
    ):
        write_bytes(tmp_path / name, LABEL_MAP)
    assert names(tmp_path) == [
        "a.tfrecord-00000-of-00001",
        "b.record",
        "packed.gz",
        "pointer.record",
        "unlabelled",
    ]
    write(tmp_path / "top/train/a.record", sound(1))
    assert names(tmp_path / "top") == ["a.record"]
    (tmp_path / "none/below").mkdir(parents=True)
    assert "or its subfolders" in run("stats", tmp_path / "none", status=2).stderr


def test_globs_and_shard_sets(tmp_path):
    shards = [f"train.record-0000{n}-of-00003" for n in range(3)]
    for name in [*shards, "val.record"]:
        write(tmp_path / "a [1]" / name, sound(1))
    for pattern in (
        "train.record@3",
        "train.record-?????-of-00003",
        "t*",
        "train.record-0000[0-2]*",
    ):
        assert names(f"{tmp_path}/a [1]/{pattern}") == shards
    (tmp_path / "a [1]" / shards[1]).unlink()
    with pytest.raises(fastscan.InputError, match="1 of 3 shards is missing"):
        names(tmp_path / "a [1]/train.record@3")
    assert fastscan.check(tmp_path / "a [1]/train.record@3").findings[0].rule == "missing-shard"
    assert "no file matches" in run("count", tmp_path / "x*", status=2).stderr


@pytest.mark.parametrize(
    "name", ["with space", "[red]a[1]", "é中", os.fsdecode(b"caf\xe9"), "line\nbreak\x1b[2J"]
)
def test_awkward_names_work_in_every_command(name, tmp_path):
    path = write(tmp_path / name / f"{name}.record", [record({XMIN: [0.7, 0.2]})])
    assert run_json("stats", path, status=0)["files"][0]["path"] == str(path)
    for command in (
        ["stats", "--all"],
        ["check"],
        ["schema"],
        ["show"],
        ["fix", "--out", tmp_path / "out"],
    ):
        done = run(*command, path.parent)
        assert done.returncode == (command == ["check"])
        assert "\x1b" not in done.stdout + done.stderr
    assert (tmp_path / "out" / path.name).exists()
    command = fastscan.check(path).findings[0].command.replace("fastscan", FASTSCAN, 1)
    subprocess.run(["bash", "-c", command], cwd=tmp_path, check=True, capture_output=True)


def test_a_file_named_twice_or_through_a_link_is_read_once(tmp_path):
    path = write(tmp_path / "a.record", sound(2))
    (tmp_path / "link.record").symlink_to(path)
    assert fastscan.count([path, path, tmp_path / "link.record", tmp_path]).records == 2
    path.unlink()
    assert "broken link" in run("count", tmp_path / "link.record", status=2).stderr


def test_an_unreadable_file_could_not_run(tmp_path):
    path = write(tmp_path / "a.record", sound(1))
    path.chmod(0)
    # Root reads anything unless it gives up that power.
    without_privilege = ["setpriv", "--bounding-set=-all"] if os.getuid() == 0 else []
    done = subprocess.run(
        [*without_privilege, FASTSCAN, "stats", path], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (
        2,
        f"fastscan: error: cannot read {path}: Permission denied\n",
    )


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_is_read_as_a_stream(name, pack, tmp_path):
    data = framed(sound(300))
    piped = run_json("stats", name, input=pack(data), encoding=None, status=0)
    assert (
        piped["classes"] == run_json("stats", write_bytes(tmp_path / "a.record", data))["classes"]
    )
    assert (
        b"pipe"
        in run("fix", name, "--out", tmp_path / "out", input=data, encoding=None, status=2).stderr
    )


@pytest.mark.parametrize(
    "change", [lambda data: data[:-5000], lambda data: data * 2], ids=["shrinks", "grows"]
)
def test_a_file_that_changes_mid_scan_is_an_error_and_not_damage(change, tmp_path):
    path, scanner = write(tmp_path / "a.record", sound(20)), Scanner(split=10_000)
    planned = scanner.finder.find(path)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(fastscan.InputError, match="size changed"):
        scanner.scan(planned, statistics=True)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_that_is_not_utf8(encoding, tmp_path):
    path = write(tmp_path / "a.record", [record({TEXT: ["猫".encode(), b"\xff"]})])
    for command in ("stats", "schema", "show"):
        output = run(command, path, env={"PYTHONIOENCODING": encoding}, status=0).stdout
        assert output.isascii()
        assert "\\u732b" in output


@pytest.mark.parametrize(
    "command", [["stats", "--all"], ["stats", "--json"], ["check"], ["show"], ["count"]]
)
def test_a_closed_pipe_ends_the_program_quietly(command, example_dataset):
    reading, writing = os.pipe()
    os.close(reading)
    with start(*command, example_dataset / "faulty", stdout=writing) as process:
        os.close(writing)
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_a_lasting_scan_shows_progress_and_ctrl_c_stops_it():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with start("stats", "-", stdin=subprocess.PIPE, stderr=theirs, env=environment) as process:
        seen, deadline = b"", time.monotonic() + 60
        while b"Scanning" not in seen and time.monotonic() < deadline:
            process.stdin.write(framed(sound(1)))
            process.stdin.flush()
            seen += os.read(ours, 4096) if select.select([ours], [], [], 0.05)[0] else b""
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert (b"Scanning" in seen, process.stdout.read()) == (True, b"")


def records_in(path):
    return fastscan.stats(path, threads=3).records


def test_the_api_works_from_threads_and_after_fork(example_dataset):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(records_in, [example_dataset] * 24)) == {120}
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(records_in, [example_dataset] * 2) == [120, 120]


def test_the_gil_is_free_during_a_scan(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        scanning = pool.submit(records_in, tmp_path / "pipe")
        # The scan waits for this write, which could never happen if it held the GIL.
        write(tmp_path / "pipe", sound(50))
        assert scanning.result(60) == 50
