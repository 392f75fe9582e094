"""What `crosscheck` returns."""

from __future__ import annotations

from fastscan._results.frozen import Document, Frozen
from fastscan._words import counted


class Comparison(Frozen):
    """One statistic, as computed by fastscan and by TensorFlow."""

    subject: str
    fastscan: str
    tensorflow: str
    agree: bool


class Disagreement(Frozen):
    """The first difference between fastscan and TensorFlow.

    `record` and `key` are None if only a total differs.
    """

    subject: str
    path: str | None
    record: int | None
    key: str | None
    fastscan: str
    tensorflow: str


class Crosscheck(Document):
    """The result of `crosscheck`: whether fastscan and TensorFlow read the same data."""

    ok: bool
    """Whether fastscan and TensorFlow agree, and no file is damaged."""
    agree: bool
    """Whether fastscan and TensorFlow agree."""
    tensorflow_version: str
    records: int
    """The number of records that were compared."""
    complete: bool
    """False if `limit` ended the comparison early."""
    comparisons: tuple[Comparison, ...]
    """Each statistic that was compared."""
    disagreement: Disagreement | None
    """The first difference, or None."""
    not_compared: tuple[str, ...]
    """Descriptions of what was not compared."""
    _seconds: tuple[float, float, float]
    """The time of fastscan, of TensorFlow, and of TensorFlow's import. It is not in the JSON."""

    def __repr__(self) -> str:
        verdict = "agree" if self.agree else "disagree"
        return (
            f"<Crosscheck: fastscan and TensorFlow {verdict} on {counted(self.records, 'record')}>"
        )
