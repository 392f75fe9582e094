"""With any mix of errors, each printed command and the combined command run and fix them."""

import html
import math
import random
import shlex

import pytest
from check.rules.rule_cases import Data
from check.test_printed_commands import HELD_OUT, TRUE, misspelt, rewritten, with_stray_box
from support import CROWD, FORMAT, IMAGE, LABEL, LABEL_MAP, SOURCE_ID, TEXT, run, run_json

FAULTS = [
    with_stray_box(0.5, 0.1, 0.5, 0.2),
    with_stray_box(math.nan, 0.1, 0.5, 0.2),
    with_stray_box(0.5, 0.1, 7.0, 0.2),
    misspelt,
    lambda _: {TEXT: [b"cats", b"dog", b"cats"]},
    lambda _: {LABEL: [2, 1, 2]},
    lambda _: {LABEL: [0, 1, 0]},
    lambda _: {LABEL: [1]},
    lambda _: {CROWD: [0, 0]},
    lambda _: {IMAGE: [b""]},
    lambda _: {FORMAT: [b"jpeg"]},
    lambda _: {SOURCE_ID: [b"name"]},
]


def planted(draw):
    train = list(TRUE)
    if draw.random() < 0.3:
        train = [features | rewritten("cxcywh:pixels")(features) for features in train]
    for at, fault in enumerate(draw.sample(FAULTS, draw.randint(3, 5))):
        train[at] = train[at] | fault(train[at])
    train += train[10 : draw.choice((10, 12))]
    return Data(
        train,
        HELD_OUT + TRUE[15 : draw.choice((15, 16))],
        label_map=draw.choice((None, LABEL_MAP)),
        options={"trainer": draw.choice(("od-api", "efficientdet", "model-garden"))},
    )


def follow(command, folder, out):
    """All the commands of a report name one folder, so each gets another here."""
    *words, _ = shlex.split(command)[1:]
    repair = run_json(*words, out, cwd=folder)
    assert repair["records_out"]
    return repair


def with_commands(report):
    return [finding for finding in report["findings"] if finding["command"]]


def amount(report, rule):
    return sum(finding["count"] for finding in with_commands(report) if finding["rule"] == rule)


@pytest.mark.parametrize("seed", range(10))
def test_every_command_makes_progress(seed, tmp_path):
    report = run_json("check", *planted(random.Random(seed)).arguments(tmp_path), cwd=tmp_path)
    findings = with_commands(report)
    for at, command in enumerate(dict.fromkeys(finding["command"] for finding in findings)):
        after = follow(command, tmp_path, f"alone-{at}")["check"]
        for rule in (finding["rule"] for finding in findings if finding["command"] == command):
            assert amount(after, rule) < amount(report, rule), (rule, command)
    combined = report["combined_fix"]
    assert (combined is not None) == (len(findings) > 1)
    if combined:
        assert {*combined["rules"], *combined["postponed"]} == {one["rule"] for one in findings}
        repair = run_json(*shlex.split(combined["command"])[1:], cwd=tmp_path)
        for rule in {*combined["rules"]} - {*combined["postponed"]}:
            assert amount(repair["check"], rule) == 0, (rule, combined["command"])
        words = [loss.partition("drops ")[2].removeprefix("up to ") for loss in combined["losses"]]
        assert repair["records_dropped"] <= sum(int(text.split()[0]) for text in words if text)


def two_faults(each):
    faults = [{IMAGE: [b""]}] * each + [{CROWD: [0, 0]}] * each
    spoilt = [features | fault for features, fault in zip(TRUE, faults, strict=False)]
    return Data(spoilt + TRUE[len(spoilt) :])


def test_the_report_ends_with_the_command_after_its_losses(tmp_path):
    arguments = two_faults(1).arguments(tmp_path)
    command = run_json("check", *arguments, cwd=tmp_path)["combined_fix"]["command"]
    lines = run("check", *arguments, "--html", "page.html", cwd=tmp_path).stdout.splitlines()
    at = [line.strip() for line in lines].index(command)
    assert "drops 1 record" in lines[at - 1]
    assert command in html.unescape((tmp_path / "page.html").read_text())
    printed = run("fix", *arguments, "--out", "copy", cwd=tmp_path).stdout
    run(*shlex.split(printed.splitlines()[-1])[1:], cwd=tmp_path, status=0)


def test_drops_that_together_take_most_of_a_split_are_not_combined(tmp_path):
    combined = two_faults(7).check(tmp_path).combined_fix
    assert (len(combined.rules), len(combined.postponed)) == (1, 1)
    assert combined.command.count("--drop") == 1
