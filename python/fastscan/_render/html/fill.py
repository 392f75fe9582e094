"""Fills templates. All text is escaped, made printable and limited in length here."""

from __future__ import annotations

import base64
import os
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fastscan import _words

if TYPE_CHECKING:
    from fastscan._render.pictures.draw import Picture

LONGEST_TEXT = 2_000


def _finalize(value: object) -> object:
    is_plain = isinstance(value, str) and not hasattr(value, "__html__")
    return _words.shortened(str(value), LONGEST_TEXT) if is_plain else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fastscan._render.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        basename=os.path.basename,
        byte_size=_words.byte_size,
        counted=_words.counted,
        listed=_words.listed,
        sentence=_words.sentence,
        shortened=_words.shortened,
        number="{:,}".format,
        share="{:.2f}%".format,
    )
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


class Inlined:
    """A picture as a `data:` URL. It is the only string that is never shortened."""

    def __init__(self, picture: Picture) -> None:
        self._data = base64.b64encode(picture.as_jpeg()).decode()
        self.width, self.height = picture.image.size
        self.notes = picture.notes
        self.bytes = len(self._data)

    def __html__(self) -> str:
        return f"data:image/jpeg;base64,{self._data}"
