"""Tries an installed fastscan on any system. It needs pyarrow, and an empty working folder."""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import fastscan
import pyarrow

SOURCE = Path(__file__).resolve().parent.parent
RECORDS = 120


def run(arguments, **options):
    command = [sys.executable, "-m", "fastscan", *arguments.split(), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout)


sys.argv = ["shapes.py", "data"]
runpy.run_path(str(SOURCE / "examples/shapes.py"), run_name="__main__")
assert not Path(fastscan.__file__).is_relative_to(SOURCE / "python")
assert run("stats data/*.record --html report.html")["records"] == RECORDS
assert Path("report.html").stat().st_size > 0
piped = b"".join(path.read_bytes() for path in Path("data").glob("*.record"))
assert run("stats -", input=piped)["records"] == RECORDS
assert not run("check --config data/pipeline.config")["findings"]
assert run("fix --config data/pipeline.config --out fixed")["records_out"] == RECORDS
assert run("convert data/labelled --out converted")["images"] == 50
assert run("convert data --to coco --out exported")["images"] == RECORDS
assert len(run("show data --limit 3 --out pictures")["records"]) == 3
assert pyarrow.table(fastscan.table("data")).num_rows == len(fastscan.dataset("data")) == RECORDS
with fastscan.view("data") as viewer:
    get = build_opener(ProxyHandler({})).open
    assert json.load(get(f"{viewer.url}api/dataset"))["records"] == RECORDS
    assert get(f"{viewer.url}image/0?size=64").read().startswith(b"\xff\xd8")
