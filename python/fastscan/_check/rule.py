"""What a rule is, and how one is declared."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.needs import Need, Requirement
from fastscan._check.violation import Verdicts
from fastscan._results.frozen import Frozen


class Symptom(NamedTuple):
    """Part of a message that people see. `N` stands for a number, and `...` for anything.

    Among the rules that match a message, a lower `rank` is the likelier cause. `number` says what
    the first `N` is: `boxes`, `offset` or `image_bytes`.
    """

    text: str
    rank: int = 0
    number: Literal["boxes", "offset", "image_bytes"] | None = None
    image_format: str | None = None
    """Set if only this format's decoder prints the text, so other formats cannot be the cause."""


# People describe these in many ways, so `explain` has a matcher for each. The text is only a name.
NAN_LOSS = "NaN loss"
HUGE_LOSS = "huge loss"
RISING_LOSS = "loss keeps rising"
ZERO_SCORE = "mAP is 0"
NO_SCORE = "Average Precision ... = -1.000"
ONLY_SMALL_SCORED = "area=medium ... = -1.000 ... area=large ... = -1.000"
NO_DETECTIONS = "no detections"
HANG = "hang"


class Rule(Frozen):
    name: str
    group: Group
    summary: str
    why: str
    fix: str
    symptoms: tuple[Symptom, ...]
    leads_to: tuple[str, ...]
    """The rules whose problems this one can cause. It can therefore explain their symptoms too."""
    needs: tuple[Need, ...]
    """The flags that the rule needs in order to reach a result."""
    requires: Requirement | None
    """An input that the rule needs. A user who selects the rule is told if it is missing."""
    decodes: bool
    """Whether decoding the images can change what it finds."""
    droppable: bool
    """Whether `fix --drop` can remove the records that the rule reports."""
    for_detection: bool
    """Whether it is skipped on data that no detection trainer is meant to read."""
    judge: Callable[[Context], Verdicts]

    def applies_to(self, context: Context) -> bool:
        if context.is_detection:
            return True
        has_images = any(split.summary.images for split in context.splits)
        return not self.for_detection and (has_images or not self.group.compares_images)


REGISTERED: list[Rule] = []


def rule(
    name: str,
    *,
    group: Group,
    finds: str,
    why: str,
    fix: str,
    symptoms: Iterable[str | Symptom] = (),
    leads_to: tuple[str, ...] = (),
    needs: Iterable[Need] = (),
    requires: Requirement | None = None,
    decodes: bool = False,
    droppable: bool = True,
    for_detection: bool = False,
) -> Callable[[Callable[[Context], Verdicts]], Callable[[Context], Verdicts]]:
    """Registers a rule. The arguments are described in `Rule`."""

    def register(judge: Callable[[Context], Verdicts]) -> Callable[[Context], Verdicts]:
        signs = tuple(
            Symptom(symptom) if isinstance(symptom, str) else symptom for symptom in symptoms
        )
        declared = Rule(
            name=name,
            group=group,
            summary=finds,
            why=why,
            fix=fix,
            symptoms=signs,
            leads_to=leads_to,
            needs=tuple(needs),
            requires=requires,
            decodes=decodes,
            droppable=droppable,
            for_detection=for_detection or group.is_for_detection,
            judge=judge,
        )
        REGISTERED.append(declared)
        return judge

    return register


def each_split(judge: Callable[[ScannedSplit], Verdicts]) -> Callable[[Context], Verdicts]:
    """Adapt a rule that checks one split at a time, so that it runs on every split."""

    def over_splits(context: Context) -> Verdicts:
        for split in context.splits:
            yield from judge(split)

    return over_splits


def of_decoder(image_format: str, *texts: str, rank: int = 0) -> list[Symptom]:
    return [Symptom(text, rank, image_format=image_format) for text in texts]


def nan_loss(rank: int) -> list[Symptom]:
    """Return the symptoms of a loss that is NaN or infinite."""
    texts = (
        "Model diverged with loss = NaN",
        "LossTensor is inf or nan",
        "Tensor had NaN values",
        "Tensor had Inf values",
        NAN_LOSS,
        "exploding loss",
        "loss explodes",
        "loss spikes",
    )
    return [Symptom(text, rank) for text in texts]


def no_score(rank: int) -> list[Symptom]:
    return [Symptom(NO_SCORE, rank)]


def zero_score(rank: int) -> list[Symptom]:
    return [Symptom(ZERO_SCORE, rank), Symptom(NO_DETECTIONS, rank)]


def huge_loss(rank: int) -> list[Symptom]:
    return [Symptom(HUGE_LOSS, rank), Symptom(RISING_LOSS, rank)]
