"""Infers from a path whether it comes from another machine, and which split it belongs to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from fastscan._files.splits import Kind, Role, innermost_split

_PLACEHOLDER = (
    r"(?i:path[_/ -]?to(?![a-z])|(?<![a-z])your(?![a-z]))"
    r"|[<{$]|%\w+%|^\.\.\./|^[A-Z_]*(?:DIR|PATH|ROOT|FOLDER)/"
)
_ROOTED = r"[/~]|[A-Za-z]:"


def has_placeholder(path: str) -> bool:
    return bool(re.search(_PLACEHOLDER, path))


def is_foreign(path: str) -> bool:
    """Return whether a path that matches nothing is for another machine, or is a placeholder."""
    return bool(re.match(_ROOTED, path)) or has_placeholder(path)


def parts_of(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]


def tail_length(wanted: Sequence[str], parts: Sequence[str]) -> int:
    pairs = zip(reversed(wanted), reversed(parts), strict=False)
    agree = [want == part or fnmatchcase(part, want) for want, part in pairs]
    return [*agree, False].index(False)


def kind_of(parts: Sequence[str]) -> Kind | None:
    split = innermost_split(parts)
    return split.kind if split else None


def is_of_role(parts: Sequence[str], role: Role) -> bool:
    split = innermost_split(parts)
    return split is None or split.role == role
