"""`--help` is the full list of flags: it names every accepted value, and its examples run."""

import re
import shlex
import shutil

import pytest
from fastscan._check.trainers.detector import trainers_by_model
from fastscan._check.trainers.registry import TRAINERS
from fastscan._cli.check import MODELS_HELP
from fastscan._cli.main import main
from fastscan._cli.parser import COMMANDS, command_parser, parse
from fastscan._cli.shared import BOX_UNITS
from fastscan._commands.convert.options import CHOICES, PARQUET, RECORDS
from fastscan._files.annotations.detection import FORMATS
from fastscan._results.layout import ROLES
from fastscan._scan.box_formats import FORMS, UNITS
from fastscan._scan.layouts import LAYOUTS
from support import run

VALUES = {
    "--trainer": TRAINERS,
    "--layout": [layout.name for layout in LAYOUTS],
    "--key": ROLES,
    "--boxes-as": [*FORMS, *UNITS],
    "--from": [*FORMATS, RECORDS],
    "--to": [*FORMATS, PARQUET, RECORDS],
    "--drawn-on": CHOICES["drawn_on"],
    "--pixels-of": CHOICES["pixels_of"],
    **{flag: ["explain", "rules"] for flag in ("--select", "--ignore", "--drop", "--rule")},
}


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def examples_of(command):
    return re.findall(r"(?m)^  fastscan (.*)", command_parser(command).format_help())


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_the_screen_and_has_examples_that_parse(command):
    parser = command_parser(command)
    assert max(map(len, parser.format_help().splitlines())) <= 80
    assert re.match(r"[A-Z][^\n]+\.\n", parser.description)
    assert 1 <= len(examples_of(command)) <= 2
    for example in examples_of(command):
        words = shlex.split(example)
        assert words[0] == command
        parse(words)


def test_the_list_of_commands_fits_the_screen():
    assert max(map(len, run("--help", status=0).stdout.splitlines())) <= 80


# `view` runs until it is interrupted, and `crosscheck` needs TensorFlow.
@pytest.mark.parametrize("command", [it for it in COMMANDS if it not in ("view", "crosscheck")])
def test_the_examples_run(command, example_dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_dataset, tmp_path / "project"))
    shutil.move("labelled", "annotations")
    for version in ("old", "new"):
        shutil.copy("val.record", f"{version}.record")
        shutil.copytree("faulty", version)
    for example in examples_of(command):
        assert main(shlex.split(example)) in (0, 1)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_described_with_its_values(command):
    for action in command_parser(command)._actions:
        words = re.findall(r"[\w-]+", action.help)
        assert len(words) >= 4
        for flag in action.option_strings:
            assert set(VALUES.get(flag, ())) <= set(words), flag


def test_the_lists_that_are_written_out_equal_their_sources():
    def expand(found):
        return ", ".join(f"{found[1]}{n}" for n in range(int(found[2]), int(found[3]) + 1))

    models = re.sub(r"([\w-]+)(\d) to \1(\d)", expand, MODELS_HELP).split(", ")
    assert sorted(models) == sorted(trainers_by_model())
    assert list(BOX_UNITS) == list(UNITS)
