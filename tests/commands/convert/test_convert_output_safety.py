"""What `convert` promises whatever its input: text stays text, and output is whole or absent."""

import csv
import os
import signal
import time

import fastscan
import pytest
from support import TEXT, picture, run, start, write_bytes

HOSTILE = [
    "\x1b[2Jcat",
    "a' }\nitem { id: 9 name: 'b",
    "<script>",
    "[bold]x[/]",
    "back\\slash\u202e",
]


def write_table(folder, rows):
    write_bytes(folder / "a.jpg", picture())
    with open(folder / "a.csv", "w", newline="", encoding="utf-8") as file:
        header = ["filename", "xmin", "ymin", "xmax", "ymax", "class"]
        csv.writer(file).writerows([header, *rows])
    return folder


def test_hostile_classes_and_names_stay_text(tmp_path):
    rows = [["a.jpg", 1 + at, 1, 20, 20, text] for at, text in enumerate(HOSTILE)]
    source = write_table(
        tmp_path / "in", rows + [[f"{it}.jpg", 1, 1, 9, 9, "<script>"] for it in HOSTILE]
    )
    shown = run("convert", source, "--out", tmp_path / "out", status=1).stdout
    log = (tmp_path / "out/problems.txt").read_text(encoding="utf-8")
    assert not {"\x1b", "\u202e"} & {*shown, *log}
    assert "[bold]x[/]" in shown
    assert len(log.splitlines()) == len(HOSTILE)

    result = fastscan.convert(source, out=tmp_path / "again")
    assert "<script" not in result._repr_html_()
    assert next(fastscan.records(result.outputs))[TEXT] == [it.encode() for it in HOSTILE]
    # The label map reads back as these very classes.
    report = fastscan.check(
        result.outputs, label_map=result.label_map, trainer="od-api", num_classes=5
    )
    assert [it.rule for it in report.findings if it.severity == "error"] == []


def test_an_annotation_file_over_the_limit_is_refused_unread(tmp_path):
    source = write_table(tmp_path / "in", []) / "a.csv"
    os.truncate(source, (2 << 30) + 1)
    with pytest.raises(
        fastscan.InputError, match=r"a\.csv: the file is larger than the limit of 2 GiB"
    ):
        fastscan.convert(source, out=tmp_path / "out")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_an_ended_run_leaves_no_file_under_a_real_name(tmp_path, ending):
    source = write_table(tmp_path / "in", [[f"{at}.jpg", 1, 1, 9, 9, "cat"] for at in range(40)])
    os.truncate(source / "a.jpg", 20 << 20)
    for at in range(40):
        os.link(source / "a.jpg", source / f"{at}.jpg")
    out = tmp_path / "out"
    with start("convert", source, "--out", out, "--threads", 1) as process:
        while process.poll() is None and not any(out.glob(".*/.*")):
            time.sleep(0.001)
        process.send_signal(ending)
        process.communicate()
    assert process.returncode in (-signal.SIGKILL, 130)
    left = os.listdir(out)
    assert left == [] or (ending == signal.SIGKILL and all(it.startswith(".") for it in left))
