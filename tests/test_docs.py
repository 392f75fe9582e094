"""Runs the examples in the README and the docs, and holds the generated pages to their source."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fastscan._check.registry import RULES
from fastscan._commands.explain.match import matches
from support import FASTSCAN, ROOT, picture, write, write_bytes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a bucket or a cluster. The tests in `remote` run their like on loopback.
ELSEWHERE = re.compile(r"://|--scheduler|Client\(")


def blocks(language):
    found = []
    for page in PAGES:
        codes = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        # The guide's steps build on each other.
        if page.name == "guide.md" and language == "console":
            codes = ["".join(codes)]
        found += [(page, code) for code in codes]
    return [
        pytest.param(code, id=f"{page.name}-{n}")
        for n, (page, code) in enumerate(found)
        if not ELSEWHERE.search(code)
    ]


def steady(text):
    """Without spacing, TensorFlow's version, and the sizes that depend on Pillow's encoders."""
    text = re.sub(r"TensorFlow \d+\.\d+\.\w+", "TensorFlow VERSION", text)
    return re.sub(r"[\d.]+[kMG]?B", "SIZE", "".join(text.split()))


@pytest.fixture
def checkout(example_dataset, tmp_path):
    """Options for running where `make demo` has been run."""
    shutil.copytree(example_dataset, tmp_path / "examples/shapes")
    # A config that a page asks the reader to save has its path in its first line.
    for config in blocks("protobuf"):
        (text,) = config.values
        (tmp_path / text.splitlines()[0].removeprefix("# ")).write_text(text)
    path = os.pathsep.join([str(Path(FASTSCAN).parent), os.environ["PATH"]])
    return {
        "cwd": tmp_path,
        "env": os.environ | {"PATH": path, "COLUMNS": "80"},
        "capture_output": True,
        "encoding": "utf-8",
    }


@pytest.mark.parametrize("session", blocks("console"))
def test_commands_print_what_the_docs_show(session, checkout):
    for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        if folder := re.fullmatch(r"cd (\S+)", command):
            checkout["cwd"] /= folder[1]
            continue
        # As in a terminal, messages stand among the results.
        done = subprocess.run(f"exec 2>&1; {command}", shell=True, **checkout)
        assert done.returncode in (0, 1)
        assert "Traceback" not in done.stdout
        # A line of three dots stands for any lines. Where a page shows nothing, nothing may print.
        parts = (re.escape(steady(part)) for part in re.split(r"^\.\.\.\n", shown, flags=re.M))
        assert re.fullmatch(".*".join(parts), steady(done.stdout), re.S), done.stdout


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, checkout):
    for loader in re.findall(r"^import (torch|grain)$", code, re.M):
        pytest.importorskip(loader)
        episode = {"steps/observation/image": [picture()] * 5, "steps/action": [0.5] * 35}
        write(checkout["cwd"] / "episodes/train.tfrecord", [episode] * 6)
    # Workers that are spawned import the program, so it has to be a file.
    program = write_bytes(checkout["cwd"] / "program.py", code)
    done = subprocess.run([sys.executable, program], **checkout)
    assert done.returncode == 0, done.stderr


def test_generated_pages_are_current():
    done = subprocess.run(
        [sys.executable, ROOT / "docs/generate.py", "--check"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_rules_page_shows_messages_that_explain_knows():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    samples = generator["SAMPLES"] | generator["SIGNS"]
    listed = {text for rule in RULES.values() for text in generator["listed"](rule)}
    patterns = {text for text in listed if re.search(r"\bN\b|\.\.\.", text)}
    assert patterns <= samples.keys() <= listed
    for pattern, sample in samples.items():
        assert pattern in {match.symptom.text for match in matches(sample)}, sample


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("[AC]*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_manual_stays_short():
    written = [page for page in PAGES[1:] if page.name != "rules.md"]
    assert sum(len(page.read_text().split()) for page in written) <= 16_000
