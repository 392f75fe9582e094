"""Infers splits from names. No other module knows the words for splits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from fastscan._results.frozen import Frozen

Kind = Literal["train", "validation", "test"]
Role = Literal["train", "eval"]

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation"), "validation"),
    **dict.fromkeys(("dev", "eval", "evaluate", "evaluation"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}
WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_SPLIT_WORD = "|".join(sorted(KINDS, key=len, reverse=True))
# Words for splits are often written together, as in `trainval`, `minival` and `testset`.
_COMPOUND = rf"(?:mini)?((?:{_SPLIT_WORD}){{1,3}})(?:data)?(?:set)?"


class Split(Frozen):
    label: str
    """The name that distinguishes it from the other splits, such as `valid` or `night`."""

    @property
    def kinds(self) -> set[Kind]:
        """The kinds that the label names. `trainval` names two, and `night` none."""
        return {KINDS[word] for word in split_words(self.label)}

    @property
    def kind(self) -> Kind | None:
        """`trainval` is training data, and `testdev` is test data."""
        ranked: tuple[Kind, ...] = ("train", "test", "validation")
        return next((kind for kind in ranked if kind in self.kinds), None)

    @property
    def role(self) -> Role:
        return "eval" if self.kind in ("validation", "test") else "train"

    @property
    def order(self) -> tuple[bool, bool, bool]:
        """Splits are listed with training first, and test last."""
        return self.role != "train", self.label != "train", self.kind == "test"


def split_words(name: str) -> list[str]:
    """Return the split words in a name: `testData` has one, `trainval` two, `contest` none."""
    compounds = (re.fullmatch(_COMPOUND, word.lower()) for word in re.findall(WORD, name))
    words = (word for match in compounds if match for word in re.findall(_SPLIT_WORD, match[1]))
    return list(dict.fromkeys("train" if word == "training" else word for word in words))


def label_in(name: str) -> str:
    """The label of the split that a name means, or "" if it means none."""
    return "".join(split_words(name))


def is_only_a_split(name: str) -> bool:
    """Return whether the name is just a split, like `val2017` but not `my-test-project`."""
    return len(re.findall(WORD, name)) == 1 and bool(split_words(name))


def innermost_split(parts: Sequence[str]) -> Split | None:
    """The split that a path means, by the name that is nearest to its end."""
    label = next(filter(None, map(label_in, reversed(parts))), None)
    return Split(label=label) if label else None


def suggest_opposite_roles(one: str, other: str) -> bool:
    """Whether one name hints at training and the other at evaluation, also inside a word."""
    roles = (
        {Split(label=word).role for word in re.findall("train|val|test", name.lower())}
        for name in (one, other)
    )
    return sorted(map(sorted, roles)) == [["eval"], ["train"]]
