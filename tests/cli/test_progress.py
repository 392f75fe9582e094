"""Every long step of a command reports to the progress bar."""

import io
import time

import pytest
from fastscan._cli import main, progress
from support import sound, write


@pytest.fixture
def screen(monkeypatch):
    """A terminal on which a bar appears at once."""
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    return screen


def test_the_steps_of_conversions_are_announced(screen, monkeypatch, tmp_path):
    tasks, begin = [], progress.ProgressBar.begin
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(
        progress.ProgressBar, "begin", lambda bar, *task: (tasks.append(task), begin(bar, *task))
    )
    monkeypatch.chdir(tmp_path)
    size = write(tmp_path / "train.record", sound(7)).stat().st_size
    for arguments in (
        "train.record --to voc --out voc",
        "voc --out back",
        "back --to parquet --out t",
    ):
        assert main.main(["convert", *arguments.split()]) == 0
    assert {
        ("Writing", size, "bytes"),
        ("Saving the files to disk", None, ""),
        ("Reading annotations", 7, "files"),
        ("Reading image sizes", 7, "images"),
        ("Applying the rules", None, ""),
        ("Writing", None, "records"),
    } <= set(tasks)


def test_a_count_is_shown_with_its_unit(screen, monkeypatch):
    monkeypatch.setattr("sys.stderr", screen)
    bar = progress.ProgressBar()
    bar.begin("Reading annotations", 12_000, "files")
    bar.advance_to(3_400)
    bar.end()
    assert "3,400 of 12,000 files" in screen.getvalue()


def test_a_step_that_cannot_report_is_shown_all_the_same(screen, monkeypatch):
    monkeypatch.setattr("sys.stderr", screen)
    bar, deadline = progress.ProgressBar(), time.monotonic() + 60
    bar.begin("Saving", None, "")
    while "Saving" not in screen.getvalue() and time.monotonic() < deadline:
        time.sleep(0.01)
    bar.end()
    assert "Saving" in screen.getvalue()


def test_progress_shows_the_rate_and_the_time_left(monkeypatch):
    now, screen = [0.0], io.StringIO()
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setattr("rich.console.monotonic", lambda: now[0])
    monkeypatch.setattr("sys.stderr", screen)
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    bar = progress.ProgressBar()
    bar.begin("Scanning and decoding", 900_000_000)
    for second in (1, 2, 3):
        now[0] = second
        bar.advance_to(second * 10_000_000)
    bar.end()
    assert "10.0 MB/s" in screen.getvalue()
    assert "0:01:27" in screen.getvalue()
