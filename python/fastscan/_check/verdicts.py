"""The worst effect on each trainer, also on those that the project's files do not point to."""

from __future__ import annotations

from collections.abc import Iterable

from fastscan._check.context import Context
from fastscan._check.options import CheckOptions
from fastscan._check.trainers.registry import TRAINERS


def for_other_trainers(context: Context, request: CheckOptions) -> Context | None:
    """Return a context for the remaining trainers with their default settings, or None."""
    is_given = request.config is not None or request.hparams is not None
    if request.trainer or request.model or (is_given and context.knowledge == "named"):
        return None
    trainers = tuple(name for name in TRAINERS if name not in context.trainers)
    if not (trainers and context.splits and context.is_detection):
        return None
    other = context._replace(
        trainers=trainers,
        knowledge="nothing",
        config=None,
        estimate_memory=False,
        unresolved=(),
        detector=None,
        unknown_model="",
        checkpoint=None,
        splits=[],
    )
    other.splits.extend(split.within(other) for split in context.splits)
    return other


def worst_effects(context: Context, effects: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the worst effect on each trainer.

    `effects` are pairs of a trainer and an effect. A trainer is `ok` only if the data was checked
    for it.
    """
    is_checked = context.knowledge != "nothing" or any(
        split.summary.images and split.is_native for split in context.splits
    )
    worst = dict.fromkeys(context.trainers, "ok") if is_checked else {}
    for trainer, effect in effects:
        if worst.get(trainer) != "crash":
            worst[trainer] = effect
    return worst
