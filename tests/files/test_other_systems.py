"""What Windows does differently, on stand-ins. `make test-platforms` checks the types for it."""

import ctypes
import errno
import json
import subprocess
import sys
from types import SimpleNamespace

from fastscan._check.machine import machine_ram
from fastscan._cli import main
from support import framed, sound

WITHOUT_DEV_STDIN = """
import os, sys
from fastscan._cli.main import main
def without(stat):
    return lambda path, **options: stat("/absent" if path == "/dev/stdin" else path, **options)
os.stat, os.lstat = without(os.stat), without(os.lstat)
sys.exit(main(["stats", "--json", "-"]))
"""


def test_standard_input_is_read_where_it_has_no_path(tmp_path):
    (tmp_path / "-").write_bytes(b"A file of this name is not what is meant.")
    command = [sys.executable, "-c", WITHOUT_DEV_STDIN]
    done = subprocess.run(command, input=framed(sound(30)), capture_output=True, cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["records"], report["files"][0]["path"]) == (0, 30, "-")


def test_windows_is_asked_for_its_memory(monkeypatch, tmp_path):
    class MemoryStatus(ctypes.Structure):
        _fields_ = (
            ("dwLength", ctypes.c_uint32),
            ("dwMemoryLoad", ctypes.c_uint32),
            ("ullTotalPhys", ctypes.c_uint64),
            ("others", ctypes.c_uint64 * 6),
        )

    def global_memory_status(buffer):
        status = MemoryStatus.from_buffer(buffer)
        status.dwMemoryLoad, status.ullTotalPhys = 37, 48 << 30
        return status.dwLength == ctypes.sizeof(MemoryStatus)

    kernel = SimpleNamespace(GlobalMemoryStatusEx=global_memory_status)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    assert machine_ram(str(tmp_path)) == 48 << 30


def test_a_closed_pipe_ends_the_program_quietly_on_windows(monkeypatch, capsys):
    def write_to_closed_pipe(arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(main, "_run", write_to_closed_pipe)
    monkeypatch.setattr(sys, "platform", "win32")
    assert (main.main([]), capsys.readouterr().err) == (141, "")
