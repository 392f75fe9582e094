"""The errors that fastscan raises."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from fastscan._words import redacted

if TYPE_CHECKING:
    from fastscan._results.check import Report
    from fastscan._results.files import Damage


class FastscanError(Exception):
    """The base of every error that fastscan raises."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(redacted(part) if isinstance(part, str) else part for part in args))


class UsageError(FastscanError, ValueError):
    """An option has a value that cannot be used."""


class InputError(FastscanError, OSError):
    """A file is missing, cannot be read, or changed while it was read."""


class OutputError(FastscanError, OSError):
    """An output is refused or cannot be written."""


class MissingExtraError(FastscanError, ImportError):
    """The feature needs an optional dependency that is not installed."""


class DamageError(FastscanError):
    """A file contains damaged bytes, or a record that is not an Example."""

    def __init__(self, path: str, damage: Damage) -> None:
        super().__init__(path, damage)
        self.path = path
        self.damage = damage

    def __str__(self) -> str:
        damage = self.damage
        text = f"{self.path}: record {damage.record}, offset {damage.offset}: {damage.message}"
        if damage.kind == "not-example":
            return (
                f"{text}. The record's checksums are correct. Use records(raw=True) to read it as "
                "bytes."
            )
        return text


class CheckError(FastscanError):
    """A check failed. `report` holds its findings."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


def missing_extra(purpose: str, extra: str) -> MissingExtraError:
    """Return the error for a feature whose extra is not installed."""
    quote = '"' if sys.platform == "win32" else "'"
    return MissingExtraError(
        f"{purpose} needs the extra fastscan[{extra}]. "
        f"Install it from the fastscan checkout with: pip install {quote}.[{extra}]{quote}"
    )


def require_number(name: str, value: object, least: int, most: int) -> None:
    """Raise `UsageError` unless the value is None or a whole number in the range."""
    if value is not None and not (
        hasattr(value, "__index__") and least <= value.__index__() <= most
    ):
        raise UsageError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
