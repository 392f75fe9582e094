"""Reads the variables of the environment that configure a store."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


def variable(*names: str) -> str | None:
    """Return the value of the first variable that is set and not blank."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
