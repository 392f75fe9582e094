"""Standard streams, `--`, and commands that are pasted back."""

import io
import os
import subprocess
import sys

import fastscan
import pytest
from fastscan._cli.parser import COMMANDS, parse
from fastscan._cli.shared import pair
from fastscan._words import shell_word
from support import FASTSCAN, TEXT, record, run, sound, write, write_bytes


def shell(words, folder):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = ["bash", "-c", f'"$0" {words}', FASTSCAN]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, env=env)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("words", "status", "printed"),
    [
        ("count a.record --fast 2>&-", 0, "3\n"),
        ("count a.record --fast 2>/dev/full", 0, "3\n"),
        ("count cut.record 2>/dev/full", 1, "2\n"),
        ("count absent 2>&-", 2, ""),
        ("count absent 2>/dev/full", 2, ""),
        ("count --unknown 2>/dev/full", 2, ""),
        ("stats a.record >&-", 0, ""),
        ("count cut.record --json <&- >&- 2>&-", 1, ""),
        ("stats a.record >/dev/full", 2, ""),
        ("count a.record >/dev/full 2>&1", 2, ""),
        ("--help >/dev/full", 2, ""),
        ("explain - <&-", 2, ""),
        ("count - <&-", 2, ""),
    ],
)
def test_closed_and_full_streams(words, status, printed, tmp_path):
    write_bytes(tmp_path / "cut.record", write(tmp_path / "a.record", sound(3)).read_bytes()[:-9])
    done = shell(words, tmp_path)
    assert (done.returncode, done.stdout) == (status, printed)
    assert not any(sign in done.stderr for sign in ("Traceback", "Exception", "internal"))


@pytest.mark.parametrize("command", ["stats", "check", "show", "count"])
def test_a_pipe_that_nobody_reads(command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [FASTSCAN, command, write(tmp_path / "a.record", sound(3))]
    env = {**os.environ, "PYTHONUNBUFFERED": ""}
    done = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE, env=env)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("before", [[], ["a"], ["a", "--threads", "1"], ["--threads", "1", "a"]])
def test_two_dashes_end_the_flags(command, before):
    out = ["--out", "x"] * (command in ("fix", "convert"))
    for after in (["-b", "--json", "--", "-h"], *([[]] if before else [])):
        options = parse([command, *out, *before, "--", *after])[1]
        given = [options.text] if command == "explain" else []
        assert given + options.paths == ["a"] * bool(before) + after
        assert not options.json


def test_two_dashes_end_a_flags_list():
    options = parse(["check", "a", "--eval", "b", "--", "-c"])[1]
    assert (options.paths, options.eval) == (["a", "-c"], ["b"])


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "latin-1"])
def test_a_printed_fix_works_when_pasted(encoding, tmp_path):
    write(tmp_path / "-é.record", [record({TEXT: ["Cat 猫".encode()] * 2})])
    write_bytes(tmp_path / "-m.pbtxt", "item { id: 1 name: 'cat 猫' }")
    options = {"cwd": tmp_path, "env": {"PYTHONIOENCODING": encoding}, "encoding": encoding}
    shown = run("check", "--label-map=-m.pbtxt", "--", "-é.record", **options).stdout
    (line,) = {row.strip() for row in shown.splitlines() if row.strip().startswith("fastscan fix")}
    assert line.isascii() == (encoding != "utf-8")
    shell(line.removeprefix("fastscan"), tmp_path)
    (fixed,) = fastscan.records(tmp_path / "fixed" / "-é.record")
    assert list(fixed[TEXT]) == ["cat 猫".encode()] * 2


def test_a_name_that_the_locale_lacks_comes_back_whole(monkeypatch):
    monkeypatch.setattr(os, "fsencode", lambda text: text.encode("latin-1"))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "latin-1"))
    assert shell_word("猫=cat") == r"$'\xe7\x8c\xab=cat'"
    assert pair("\xe7\x8c\xab=cat") == ("猫", "cat")
    assert pair("Ã©=e") == ("Ã©", "e")


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\data\a.record", r"C:\data\a.record"),
        ("C:\\my data\\", r'"C:\my data\\"'),
        ("a&b's", '"a&b\'s"'),
        ('12" pizza=pizza', '"12"" pizza=pizza"'),
        ("50%", '"50%"'),
        ("%TEMP% x", '^%"TEMP"^%" x"'),
        ("", '""'),
    ],
)
def test_words_for_cmd_exe(word, quoted, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert shell_word(word) == quoted


def test_a_check_error_has_its_command_on_a_line_of_its_own(tmp_path):
    path = write(tmp_path / "a.record", sound(3))
    report = fastscan.check(write_bytes(path, path.read_bytes()[:-9]))
    with pytest.raises(fastscan.CheckError) as caught:
        report.raise_for_errors()
    assert report.findings[0].command in map(str.strip, str(caught.value).splitlines())
    assert "\\n" not in str(caught.value)
