"""The learning rates that `optimizer_builder` and `learning_schedules` refuse."""

from __future__ import annotations

from itertools import pairwise

from fastscan._check.trainers.od_api.crashes.section import ConfigCrash, ConfigCrashes, Section

_OPTIMIZERS = ("rms_prop_optimizer", "momentum_optimizer", "adam_optimizer")
_KINDS = ("constant", "exponential_decay", "manual_step", "cosine_decay")


def schedule_crashes(pipeline: Section) -> ConfigCrashes:
    optimizer = pipeline.block("train_config").block("optimizer").one_of(*_OPTIMIZERS)
    rate = optimizer.block("learning_rate").one_of(*(f"{kind}_learning_rate" for kind in _KINDS))
    if rate.name == "manual_step_learning_rate":
        yield from _manual(rate)
    elif rate.name == "cosine_decay_learning_rate":
        yield from _cosine(rate)


def _manual(rate: Section) -> ConfigCrashes:
    if not rate.has("schedule"):
        initial = rate.get("initial_learning_rate", 0.002)
        yield ConfigCrash(
            line=rate.line,
            cause=f"{rate.name} has no schedule",
            fix=f"replace it with constant_learning_rate {{ learning_rate: {initial:.7g} }}",
            error="ValueError: Empty learning rate schedule.",
        )
        return
    entries = rate.every("schedule")
    first = entries[0]
    if first.get("step", 0) == 0:
        fix = f"set initial_learning_rate: {first.get('learning_rate', 0.002):.7g}, and remove "
        yield ConfigCrash(
            line=first.line_of("step"),
            cause=f"the schedule's first {first.says('step', 0)}, but it must be above 0",
            fix=fix + "this schedule block" if entries[1:] else "set step: 1",
            error="ValueError: First step cannot be zero.",
        )
    for before, entry in pairwise(entries):
        if entry.get("step", 0) <= (earlier := before.get("step", 0)):
            yield ConfigCrash(
                line=entry.line_of("step"),
                cause=f"{entry.says('step', 0)}, but it must be above the previous step, which is "
                f"{earlier}",
                fix=f"use a step above {earlier}, or sort the schedule blocks by increasing step",
                error="ValueError: Entries in boundaries must be strictly increasing.",
            )
            return


def _cosine(rate: Section) -> ConfigCrashes:
    warmup = rate.get("warmup_steps", 10_000)
    if warmup > (total := rate.get("total_steps", 4_000_000)):
        yield ConfigCrash(
            line=rate.line_of("warmup_steps", "total_steps"),
            cause=f"{rate.says('warmup_steps', 10_000)}, but "
            f"{rate.says('total_steps', 4_000_000)}. The warm-up must not be longer than "
            "total_steps",
            fix=f"set warmup_steps: {total // 10} (a tenth of total_steps), or raise total_steps",
            error="ValueError: total_steps must be larger or equal to warmup_steps.",
        )
    base = rate.get("learning_rate_base", 0.002)
    if warmup > 0 and rate.get("warmup_learning_rate", 0.0002) > base:
        yield ConfigCrash(
            line=rate.line_of("warmup_learning_rate", "learning_rate_base"),
            cause=f"{rate.says('warmup_learning_rate', 0.0002)}, but "
            f"{rate.says('learning_rate_base', 0.002)}. The warm-up rate must not be higher than "
            "the base rate",
            fix=f"set warmup_learning_rate: {base / 10:.3g} (a tenth of the base rate)",
            error="ValueError: learning_rate_base must be larger or equal to warmup_learning_rate.",
        )
