"""The fixes for files, keys, ids and images remove only data that is already lost, and say so."""

import base64
import gzip

import fastscan
import pytest
from fastscan._check import runner as check
from fastscan._check.options import CheckOptions
from fastscan._check.registry import RULES
from fastscan._check.violation import Unchecked, Violation
from fastscan._scan.scanner import Scanner
from support import IMAGE, SOURCE_ID, XMIN, framed, picture, record, sound, write, write_bytes


@pytest.fixture
def judge(tmp_path):
    def verdicts(rule, content, kind=Violation, **options):
        data = content if isinstance(content, bytes) else framed(content)
        request = CheckOptions(paths=[write_bytes(tmp_path / "a.record", data)], **options)
        case = check.run(Scanner(), request).context
        found = [it for it in RULES[rule].judge(case) if isinstance(it, kind)]
        return [it for it in found if kind is Unchecked or it.reactions or it.otherwise]

    return verdicts


@pytest.mark.parametrize(
    ("images", "dropped"),
    [
        ([b""], True),
        ([b"\x01\x02\x03"], True),
        ([picture(0, "TIFF")], False),
        ([base64.b64encode(picture())], False),
        ([b"", picture(0, "TIFF")], False),
    ],
    ids=["empty", "junk", "tiff", "base64", "both"],
)
def test_an_image_that_can_be_converted_is_not_dropped(judge, images, dropped):
    violations = judge("undecodable-image", [*sound(3), *(record({IMAGE: [it]}) for it in images)])
    assert [bool(it.repair) for it in violations] == [dropped] * len(images)


@pytest.mark.parametrize(("width", "dropped"), [(200, False), (900, True)])
def test_a_thin_image_is_dropped_only_if_no_setting_helps(judge, width, dropped):
    records = [*sound(2), record({IMAGE: [picture(size=(width, 1))]})]
    (violation,) = judge("thin-image", records, hparams="image_size=512")
    assert bool(violation.repair) == dropped


def test_sequences_are_not_dropped_with_junk(judge):
    sequence = b"\x12\x0b\x0a\x09\x0a\x01k\x12\x04\x0a\x02\x1a\x00"
    assert [bool(it.repair) for it in judge("not-example", [record(), b"\xff"])] == [True]
    assert [it.repair for it in judge("not-example", [record(), b"\xff", sequence])] == [None] * 2


def test_keeping_the_intact_records_says_what_is_lost(judge):
    (cut,) = judge("damaged-record", framed(sound(2))[:-9])
    assert (cut.repair, bool(cut.loses)) == ((), True)
    (joined,) = judge("damaged-record", gzip.compress(framed(sound(1))) + framed(sound(1, 1)))
    assert (joined.repair, joined.loses) == ((), "")
    (hopeless,) = judge("damaged-record", framed(sound(1))[:-9])
    assert hopeless.repair is None


@pytest.mark.parametrize(
    ("rule", "source_id"),
    [("bad-source-id", [b"a.jpg"]), ("duplicate-source-id", [b"1"]), ("missing-key", None)],
)
def test_renumbering_says_that_the_old_ids_go(judge, rule, source_id):
    violations = judge(rule, [record(), record({SOURCE_ID: source_id}, seed=1)])
    assert [(it.repair, "COCO" in it.loses) for it in violations] == [(("--renumber",), True)]


def test_records_of_one_image_do_not_become_several_images(judge):
    (violation,) = judge("duplicate-source-id", [record(), record({XMIN: [0.1, 0.3]})])
    assert violation.repair is None
    assert "duplicate-image" in violation.fix


def test_an_id_of_the_wrong_type_keeps_its_number(judge):
    (violation,) = judge("wrong-type", [record({SOURCE_ID: [139]})])
    assert violation.repair is None


def test_a_setting_is_not_advised_if_it_breaks_the_other_files(tmp_path):
    write_bytes(tmp_path / "a.record", gzip.compress(framed(sound(1))))
    options = {"trainer": "model-garden", "select": "compressed-file"}
    assert "file_type" in fastscan.check(tmp_path, **options).findings[0].fix
    write(tmp_path / "b.record", sound(1, 1))
    assert "file_type" not in fastscan.check(tmp_path, **options).findings[0].fix


def test_a_rule_that_ran_in_part_differs_from_one_that_could_not_run(judge):
    gaps = judge("undecodable-image", sound(1), Unchecked, decode=False)
    assert [gap.partial for gap in gaps] == [True]
    assert [it.partial for it in judge("host-memory", sound(1), Unchecked)] == [False]
