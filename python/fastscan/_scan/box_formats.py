"""The box formats that a converter may have stored, and how well each fits the data."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

from fastscan._errors import UsageError
from fastscan._results.frozen import Frozen
from fastscan._words import quoted

if TYPE_CHECKING:
    from fastscan._scan import wire
    from fastscan._scan.summary import Summary

# What the four values are, in the order in which they are stored. A test checks that the names
# in both tables equal the core's.
FORMS = {
    "xyxy": "xmin, ymin, xmax, ymax",
    "yxyx": "ymin, xmin, ymax, xmax",
    "xywh": "x, y, width, height",
    "yxhw": "y, x, height, width",
    "cxcywh": "centre x, centre y, width, height",
    "cycxhw": "centre y, centre x, height, width",
    "xxyy": "xmin, xmax, ymin, ymax",
    "yyxx": "ymin, ymax, xmin, xmax",
    "x2y2x1y1": "xmax, ymax, xmin, ymin",
    "x1y2x2y1": "xmin, ymax, xmax, ymin",
    "x2y1x1y2": "xmax, ymin, xmin, ymax",
}
UNITS = {
    "fractions": "",
    "pixels": " in pixels",
    "percent": " in percent",
    "permille": " in thousandths",
    "twice": " divided twice by the image's size",
    "crossed": " with x divided by the height and y by the width",
    "positional": " divided alternately by the width and the height",
}


class BoxFormat(NamedTuple):
    form: str
    unit: str = "fractions"

    @classmethod
    def parse(cls, text: str) -> BoxFormat:
        form, _, unit = text.lower().partition(":")
        if form not in FORMS or (unit or "fractions") not in UNITS:
            raise UsageError(
                f"cannot read {quoted(text)} as FORM or FORM:UNIT. The forms are "
                f"{', '.join(FORMS)}; the units are {', '.join(UNITS)}"
            )
        return cls(form, unit or "fractions")

    def __str__(self) -> str:
        return self.form if self.unit == "fractions" else f"{self.form}:{self.unit}"

    @property
    def words(self) -> str:
        return FORMS[self.form] + UNITS[self.unit]


def box_format_json(box_format: BoxFormat | None) -> str:
    return json.dumps(box_format and box_format._asdict())


class Fit(Frozen):
    """The core's `Fit`."""

    inside: int
    nearly: int
    rescued: int
    reach: list[float]
    reach_of_minima: list[float]
    near_the_edge: list[int]
    near_the_start: list[int]
    overshooting: list[int]
    confirmed: int
    digest: int


class CopiedColumn(Frozen):
    columns: list[int]
    boxes: int
    distinct_values: int


class Fits(Frozen):
    """The core's `Fits`. Counts are of a sample of the distinct boxes."""

    boxes: int
    empty: int
    only_zeros_and_ones: int
    witnessed: int
    firmly_witnessed: int
    copied: list[CopiedColumn]
    plain: Fit
    formats: dict[BoxFormat, Fit]


def fits_of(summary: Summary) -> Fits:
    raw: wire.Fits = json.loads(summary.outcome.fits())
    return Fits(
        boxes=raw["boxes"],
        empty=raw["empty"],
        only_zeros_and_ones=raw["only_zeros_and_ones"],
        witnessed=raw["witnessed"],
        firmly_witnessed=raw["firmly_witnessed"],
        copied=[CopiedColumn(**copied) for copied in raw["copied"]],
        plain=Fit(**raw["plain"]),
        formats={BoxFormat(**name): Fit(**fit) for name, fit in raw["readings"]},
    )
