"""Legends, colours and semantic masks."""

import fastscan
import numpy as np
import pytest
from fastscan._render.pictures import fonts
from fastscan._render.pictures.draw import draw
from fastscan._render.pictures.legend import colours_of
from fastscan._render.pictures.pen import PALETTE
from fastscan._scan.records import annotations_of
from support import IMAGE, LABEL, TEXT, encode, record, write

BLACK = encode(np.zeros((40, 60, 3), np.uint8))


@pytest.fixture
def annotated(tmp_path):
    def annotated(changes, **options):
        path = write(tmp_path / "a.record", [record({IMAGE: [BLACK], **changes}, **options)])
        return annotations_of(next(fastscan.records(path)))

    return annotated


def colours(pixels):
    return set(map(tuple, pixels.reshape(-1, 3).tolist()))


def test_a_tiny_image_gets_a_legend_with_a_colour_for_each_class(annotated):
    pixels = np.asarray(draw(annotated({LABEL: [1, 11], TEXT: [b"cat", b"dog"]}), {}).image)
    assert len(colours(pixels[40:]) & {*PALETTE}) == 2
    assert len({*colours_of((n, "") for n in range(80)).values()}) == 80


def test_a_name_that_no_font_has_is_in_a_note(annotated, monkeypatch):
    monkeypatch.setattr(fonts, "_INSTALLED", ())
    picture = draw(annotated({LABEL: [1, 1], TEXT: ["猫".encode()] * 2}), {})
    assert picture.notes == ("no installed font can draw some class names: id 1 is '猫'",)


def test_a_semantic_mask_is_tinted_by_class_except_where_it_is_ignored(annotated):
    plane = np.full((40, 60), 255, np.uint8)
    plane[:, :20], plane[:, 20:40] = 1, 2
    found = annotated({}, boxes=0)._replace(segmentation=encode(plane))
    pixels = np.asarray(draw(found, {}).image)
    assert [tuple(pixels[0, x]) for x in (10, 30, 50)] == [PALETTE[1], PALETTE[2], (0, 0, 0)]
    assert colours(pixels[40:]) & {*PALETTE} == {PALETTE[1], PALETTE[2]}
    assert draw(found._replace(segmentation=b"x"), {}).notes == (
        "the semantic mask cannot be decoded",
    )


def test_a_panoptic_segment_has_the_colour_of_its_box(annotated):
    plane = np.zeros((40, 60, 3), np.uint8)
    plane[-2:, -5:] = (1, 2, 0)
    found = annotated({LABEL: [3, 4]})._replace(segmentation=encode(plane), segment_ids=(7, 513))
    pixels = np.asarray(draw(found, {}).image)
    assert [tuple(pixels[39, x]) for x in (0, 59)] == [(0, 0, 0), PALETTE[4]]
