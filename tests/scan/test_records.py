"""`records`, `record_at` and `boxes`."""

import gzip

import fastscan
import numpy as np
import pandas
import polars
import pytest
from support import (
    CROWD,
    IMAGE,
    LABEL,
    MASK,
    TEXT,
    XMIN,
    YMAX,
    framed,
    mask,
    record,
    sound,
    write,
    write_bytes,
)


def test_records_come_in_file_order_with_their_locations(tmp_path):
    paths = [write(tmp_path / "b.record", sound(2)), write(tmp_path / "a.record", sound(1, 2))]
    found = list(fastscan.records(paths))
    assert [(it.path, it.record, it.name) for it in found] == [
        (str(paths[0]), 0, "img_0.jpg"),
        (str(paths[0]), 1, "img_1.jpg"),
        (str(paths[1]), 0, "img_2.jpg"),
    ]
    assert found[1].offset == len(framed(sound(1)))
    assert (found[0][XMIN].dtype, found[0][LABEL].dtype) == (np.float32, np.int64)
    assert found[0][IMAGE] == record()[IMAGE]
    with pytest.warns(UserWarning, match="the key 'absent'"):
        assert list(next(fastscan.records(paths, keys=[TEXT, "absent"])).features) == [TEXT]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_record_is_fetched_by_its_location(pack, tmp_path):
    path = write_bytes(
        tmp_path / "a.record", pack(framed([*sound(300), record(boxes=9, seed=999), *sound(2)]))
    )
    crowded = fastscan.stats(path).boxes.most_crowded[0]
    fetched = fastscan.record_at(crowded)
    assert fetched == list(fastscan.records(path))[300]
    assert fastscan.record_at(fetched.location, keys=LABEL)[LABEL].tolist() == [1] * 9
    with pytest.raises(fastscan.DamageError):
        fastscan.record_at(fastscan.Location(path=str(path), record=0, offset=5, name=None))
    with pytest.raises(fastscan.InputError, match="no record at offset"):
        fastscan.record_at(fastscan.Location(path=str(path), record=0, offset=10**9, name=None))


@pytest.mark.parametrize(
    "bad", [framed(sound(1))[:-1] + b"?", framed([b"\xff"])], ids=["damage", "no example"]
)
def test_damage_is_raised_in_its_place_unless_it_is_to_be_skipped(bad, tmp_path):
    path = write_bytes(tmp_path / "a.record", framed(sound(1)) + bad + framed(sound(1)))
    records = fastscan.records(path)
    assert next(records).record == 0
    with pytest.raises(fastscan.DamageError, match="record 1, offset"):
        next(records)
    with pytest.raises(fastscan.DamageError, match="record 1, offset"):
        fastscan.boxes(path)
    assert [it.record for it in fastscan.records(path, skip_damaged=True)] == [0, 2]
    assert fastscan.boxes(path, skip_damaged=True)["record"].tolist() == [0, 0, 2, 2]


def test_boxes_make_a_data_frame(tmp_path):
    records = [record({MASK: [mask(), mask(0)]}), record(boxes=0), record({TEXT: None, LABEL: [5]})]
    path = write(tmp_path / "a.record", records)
    columns = fastscan.boxes(path)
    assert not columns["xmin"].flags.owndata
    frame = pandas.DataFrame(columns)
    assert frame["file"].tolist() == [str(path)] * 4
    assert frame[["record", "class_id", "mask_area"]].to_numpy().tolist() == [
        [0, 1, 192],
        [0, 1, 0],
        [2, 5, -1],
        [2, -1, -1],
    ]
    assert columns["class_text"].tolist() == ["cat", "cat", None, None]
    assert set(zip(frame["image_width"], frame["image_height"], strict=True)) == {(64, 48)}
    assert len(pandas.DataFrame(fastscan.boxes(write(path, [])))) == 0


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_boxes_are_in_file_order_however_many_threads_fill_them(pack, tmp_path):
    block = framed(record({TEXT: [b"c%d" % n] * n}, boxes=n) for n in range(7))
    path = write_bytes(tmp_path / "a.record", pack(block * 500))
    columns, records = (
        fastscan.boxes(path, threads=4),
        list(fastscan.records(path, keys=[YMAX, TEXT])),
    )
    assert columns["ymax"].tolist() == [value for it in records for value in it[YMAX]]
    assert columns["record"].tolist() == [it.record for it in records for _ in it[YMAX]]
    assert columns["class_text"].tolist() == [text.decode() for it in records for text in it[TEXT]]


def test_boxes_lack_only_the_values_that_are_not_stored(tmp_path):
    short = record({XMIN: [0.125, 0.25], YMAX: [0.75], IMAGE: None, "image/height": None})
    joined = {"objects/bbox": [0.125, 0.25, 0.5, 0.75, 0.0625, 0.375]}
    columns = fastscan.boxes(write(tmp_path / "a.record", [short, joined]))
    np.testing.assert_array_equal(columns["xmin"], [0.125, 0.25, 0.25, 0.375])
    np.testing.assert_array_equal(columns["ymax"], [0.75, np.nan, 0.5, np.nan])
    assert list(columns["image_width"]) == [64, 64, -1, -1]
    assert list(columns["image_height"]) == [-1] * 4


def test_boxes_have_their_size_in_pixels_their_crowd_flag_and_their_offset(tmp_path):
    ends = {"x1": [10.0], "y1": [20.0], "x2": [40.0], "y2": [25.0]}
    records = [
        record({XMIN: [0.25, 0.0], "image/object/bbox/xmax": [0.75, 0.125], CROWD: [0, 1]}),
        {"objects/bbox": [0.125, 0.25, 0.5, 0.75], "objects/is_crowd": [1]},
        {f"target/coordinates_{end}": values for end, values in ends.items()},
    ]
    path = write(tmp_path / "a.record", records)
    columns = fastscan.boxes(path)
    np.testing.assert_array_equal(columns["width"], [32, 8, np.nan, 30])
    heights = (columns["ymax"] - columns["ymin"]) * [48, 48, np.nan, 1]
    np.testing.assert_allclose(columns["height"], heights, rtol=1e-6)
    assert columns["is_crowd"].tolist() == [False, True, True, False]
    assert columns["offset"].tolist() == [0, 0, len(framed(records[:1])), len(framed(records[:2]))]


@pytest.mark.parametrize("texts", [[], [None], [None, [b"cat", b"caf\xe9"]]])
def test_polars_writes_boxes_whose_first_text_is_absent(texts, tmp_path):
    columns = fastscan.boxes(write(tmp_path / "a.record", [record({TEXT: text}) for text in texts]))
    polars.DataFrame(columns).write_parquet(tmp_path / "boxes.parquet")
    frame = polars.read_parquet(tmp_path / "boxes.parquet")
    assert frame["class_text"].to_list() == [None, None, "cat", "caf\\xe9"][: 2 * len(texts)]
    assert frame.to_dict(as_series=False) == {key: list(columns[key]) for key in columns}
    assert type(columns["class_text"] == "cat") is np.ndarray
