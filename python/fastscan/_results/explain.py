"""What `explain` prints."""

from __future__ import annotations

from fastscan._results.check import Example, Finding, NotChecked
from fastscan._results.frozen import Document, Frozen


class Cause(Frozen):
    """A rule whose findings could cause the error message."""

    rule: str
    matched: str | None
    """The part of the error message that matches this rule, or None."""
    summary: str
    why: str
    fix: str
    command: str
    """The command that checks whether this is the real cause."""
    confirmed: bool | None
    """Whether the data has this problem. It is None if the data was not or could not be checked."""


class Explanation(Document):
    """The result of `explain`: the possible causes of an error message."""

    ok: bool
    """False if the data has one of the causes, a record that cannot be parsed, or any error."""
    causes: tuple[Cause, ...]
    culprits: tuple[Example, ...]
    """The records that a key or a number in the error message refers to."""
    findings: tuple[Finding, ...]
    """The findings for the causes. If the message is not recognised, all findings."""
    other_errors: tuple[str, ...]
    """The rules that found errors which are not related to the message."""
    not_checked: tuple[NotChecked, ...]
    conclusion: str
