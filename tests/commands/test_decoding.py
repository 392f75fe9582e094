"""Images are decoded by default, once in a command, and only if something needs it."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastscan
import pytest
from fastscan import _core
from fastscan._check.registry import RULES
from support import IMAGE, encode, record, run, run_json, scene, write

BROKEN = "undecodable-image"


def with_impossible_table(jpeg):
    at = jpeg.index(b"\xff\xc4") + 5
    return jpeg[:at] + b"\xff" * 16 + jpeg[at + 16 :]


def photo(seed, damage=bytes, quality=90):
    image = scene(seed)
    return record(
        {
            IMAGE: [damage(encode(image, "JPEG", quality=quality))],
            "image/width": [image.width],
            "image/height": [image.height],
            "image/source_id": [b"%d" % (100 * seed + quality)],
        }
    )


def rules_in(report):
    return {finding["rule"] for finding in report["findings"]}


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Only decoding finds the fault of the first image, and that the last is a copy."""
    monkeypatch.chdir(tmp_path)
    records = [photo(0, with_impossible_table), *map(photo, range(1, 6)), photo(5, quality=60)]
    write(Path("a.record"), records)
    return "a.record"


@pytest.fixture
def decoding_passes(monkeypatch):
    """For each pass that decodes, how many images were known from earlier passes."""
    passes = []

    def watch(name, settings_at):
        real = getattr(_core, name)

        def watched(*arguments, **options):
            if json.loads(arguments[settings_at]).get("decode"):
                passes.append(len(options["decoded"] or ()))
            return real(*arguments, **options)

        monkeypatch.setattr(_core, name, watched)

    watch("scan", 1)
    watch("preview", 2)
    return passes


@pytest.mark.parametrize(
    ("flags", "found"), [([], True), (["--decode"], True), (["--no-decode"], False)]
)
def test_check_and_fix_decode_unless_told_not_to(data, flags, found):
    assert (BROKEN in rules_in(run_json("check", data, *flags))) == found
    for more in (["--dry-run"], []):
        fixed = run_json("fix", data, "--out", "out", *flags, *more)
        assert (BROKEN in rules_in(fixed["check"])) == found


def test_explain_and_a_cluster_decode(data):
    assert BROKEN in rules_in(run_json("explain", "Invalid JPEG data", data))
    with ThreadPoolExecutor(2) as executor:
        assert BROKEN in rules_in(fastscan.check(data, executor=executor).to_dict())


@pytest.mark.parametrize(("flags", "found"), [([], True), (["--no-decode"], False)])
def test_convert_decodes_unless_told_not_to(tmp_path, flags, found):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.jpg").write_bytes(with_impossible_table(encode(scene(0), "JPEG")))
    (tmp_path / "in/a.csv").write_text("filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,4,4,30,30\n")
    done = run_json("convert", tmp_path / "in", "--out", tmp_path / "out", *flags)
    assert (BROKEN in rules_in(done["check"])) == found


def test_a_printed_command_needs_no_flag(data):
    (finding,) = run_json("check", data, "--select", BROKEN)["findings"]
    assert "decode" not in finding["command"].replace(BROKEN, "")
    assert run_json(*shlex.split(finding["command"])[1:])["records_dropped"] == 1


def test_each_rule_finds_the_same_alone_and_decodes_only_if_it_must(data, decoding_passes):
    everything = fastscan.check(data).findings
    for name, rule in RULES.items():
        decoding_passes.clear()
        alone = fastscan.check(data, select=name).findings
        assert alone == tuple(finding for finding in everything if finding.rule == name)
        assert len(decoding_passes) == rule.decodes


def test_ignoring_every_rule_that_decodes_spares_the_work(data, decoding_passes):
    fastscan.check(data, ignore=[name for name, rule in RULES.items() if rule.decodes])
    assert not decoding_passes


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop": "empty-box"},
        {"drop": "near-duplicate"},
        {"drop": BROKEN, "boxes_as": "yxyx"},
        {"drop": BROKEN, "val_split": 0.3},
        {"val_split": 0.3, "boxes_as": "yxyx"},
    ],
)
def test_fix_decodes_each_image_once_and_reports_what_a_fresh_check_does(
    data, decoding_passes, options
):
    done = fastscan.fix(data, out="out", **options)
    assert decoding_passes == [0] + [7] * (len(decoding_passes) - 1)
    counts = [
        [(finding.rule, finding.count) for finding in report.findings]
        for report in (done.check, fastscan.check(done.outputs))
    ]
    assert counts[0] == counts[1]


def test_drop_decodes_although_the_selected_rules_do_not(data):
    done = fastscan.fix(data, out="out", drop="near-duplicate", select="empty-box")
    assert done.records_dropped == 1


def test_show_refuses_the_flag_without_a_rule(data):
    assert "--no-decode can be used only" in run("show", data, "--no-decode", status=2).stderr
