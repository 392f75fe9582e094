"""Parses and validates the page's query string."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fastscan._errors import UsageError
from fastscan._words import quoted, valid

Query = Mapping[str, Sequence[str]]

MOST_ITEMS, USUAL_ITEMS = 500, 100
LARGEST_INDEX = 2**32 - 1
_CHOICES = {
    "view": ("images", "crops"),
    "sort": ("order", "random", "most-boxes", "smallest-box"),
}
_LARGEST = {
    "min_boxes": LARGEST_INDEX,
    "max_boxes": LARGEST_INDEX,
    "seed": 2**64 - 1,
    "start": 2**62,
    "count": MOST_ITEMS,
}


class Request(NamedTuple):
    filter: str
    """The core's `Filter`, as JSON."""
    start: int
    end: int


def read_query(query: Query, *, splits: int, classes: int) -> Request:
    """Parse a query. Empty values are ignored, because empty form fields send them."""
    fields: dict[str, object] = {}
    page = {"start": 0, "count": USUAL_ITEMS}
    for name, given in query.items():
        if not (values := [valid(value) for value in given if value]):
            continue
        if name in ("split", "class"):
            choices = splits if name == "split" else classes
            fields[name] = [_position(name, value, choices) for value in values]
        elif name == "rule":
            fields[name] = values
        elif len(values) > 1:
            raise UsageError(f"{quoted(name)} can be given only once")
        elif name in page:
            page[name] = _whole_number(name, values[0], _LARGEST[name])
        else:
            fields[name] = _single_value(name, values[0])
    return Request(json.dumps(fields), page["start"], page["start"] + page["count"])


def _single_value(name: str, text: str) -> object:
    if name in _LARGEST:
        return _whole_number(name, text, _LARGEST[name])
    if name in ("min_size", "max_size"):
        return _size(name, text)
    if name in _CHOICES and text not in _CHOICES[name]:
        raise UsageError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {quoted(text)}")
    if name not in (*_CHOICES, "name"):
        raise UsageError(f"there is no filter called {quoted(name)}")
    return text


def _position(name: str, text: str, choices: int) -> int:
    if (position := _whole_number(name, text, LARGEST_INDEX)) >= choices:
        raise UsageError(f"the dataset has no {name} with the index {position}")
    return position


def _whole_number(name: str, text: str, most: int) -> int:
    if not re.fullmatch("[0-9]{1,20}", text) or int(text) > most:
        raise UsageError(f"{name} must be a whole number from 0 to {most}, not {quoted(text)}")
    return int(text)


def _size(name: str, text: str) -> float:
    try:
        size = float(text)
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise UsageError(f"{name} must be a number of pixels, 0 or more, not {quoted(text)}")
    return size
