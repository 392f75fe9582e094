"""What results and records show in a notebook, and as their `repr`."""

import fastscan
import pytest
from fastscan._results.crosscheck import Comparison, Crosscheck, Disagreement
from support import LABEL, framed, sound, write_bytes


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (fastscan.count, "12 records in 1 file"),
        (fastscan.stats, 'data-chart="classes"'),
        (fastscan.schema, "image/object/bbox/xmin"),
        (fastscan.check, 'data-rule="inverted-box"'),
    ],
)
def test_results_are_compact(example_dataset, command, expected):
    result = command(example_dataset / "faulty")
    assert expected in result._repr_html_()
    assert len(result._repr_html_()) < 30_000
    assert len(repr(result)) < 100


def test_a_repair_lists_its_changes(example_dataset, tmp_path):
    repair = fastscan.fix(example_dataset / "faulty", out=tmp_path / "fixed")
    assert repair.changes[0].change in repair._repr_html_()
    assert "The copy has no findings." in repair._repr_html_()


def test_a_crosscheck_shows_the_disagreement():
    figures = {"subject": "boxes", "fastscan": "3", "tensorflow": "4"}
    result = Crosscheck(
        ok=False,
        agree=False,
        tensorflow_version="2",
        records=1,
        complete=True,
        comparisons=(Comparison(**figures, agree=False),),
        disagreement=Disagreement(**figures, path="a.record", record=0, key=None),
        not_compared=(),
    )
    assert (
        "boxes, file a.record, record 0: fastscan found 3, but TensorFlow found 4."
        in result._repr_html_()
    )


def test_damage_is_shown(tmp_path):
    path = write_bytes(tmp_path / "a.record", framed(sound(2))[:-9])
    assert "truncated record at" in fastscan.count(path)._repr_html_()


def test_a_record_is_its_picture_if_the_image_was_read(example_dataset):
    path = example_dataset / "val.record"
    whole, part = (next(iter(fastscan.records(path, keys=keys))) for keys in (None, LABEL))
    assert whole._repr_html_().count('<img src="data:image/jpeg;base64,') == 1
    assert "<img" not in part._repr_html_()
    assert LABEL in part._repr_html_()
