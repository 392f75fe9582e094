"""One `fix` command for all the findings whose own commands can run together."""

from __future__ import annotations

from collections.abc import Sequence

from fastscan._check.context import Context
from fastscan._check.options import CheckOptions
from fastscan._check.printed_commands import DAMAGE_IS_LOST, PrintedFix, fix_command, leaves_enough
from fastscan._check.rules.boxes.wrong_format import SYMPTOMS
from fastscan._results.check import CombinedFix

# A flag, with its value if it has one.
_Option = tuple[str, ...]


def combined_fix(
    fixes: Sequence[PrintedFix], context: Context, request: CheckOptions
) -> CombinedFix | None:
    """Return one command for all compatible fixes, or None if there are fewer than two fixes.

    `fixes` is sorted with the worst finding first. If two fixes conflict, the first is used.
    """
    if len(fixes) < 2:
        return None
    taken: list[PrintedFix] = []
    postponed: list[PrintedFix] = []
    for fix in fixes:
        together = [*taken, fix]
        fits = not any(_conflict(fix, other) or _conflict(other, fix) for other in taken)
        (taken if fits and leaves_enough(together, context) else postponed).append(fix)
    options = dict.fromkeys(option for fix in taken for option in _options(fix))
    losses = dict.fromkeys(
        loss if loss == DAMAGE_IS_LOST else f"{fix.rule}: {loss}"
        for fix in taken
        for loss in fix.losses
    )
    return CombinedFix(
        command=fix_command(request, [word for option in options for word in option]),
        rules=tuple(dict.fromkeys(fix.rule for fix in taken)),
        postponed=tuple(dict.fromkeys(fix.rule for fix in postponed)),
        losses=tuple(losses),
    )


def _options(fix: PrintedFix) -> list[_Option]:
    options: list[_Option] = []
    for word in fix.flags:
        if word.startswith("--"):
            options.append((word,))
        else:
            options[-1] += (word,)
    return options


def _renames(fix: PrintedFix) -> dict[str, str]:
    options = ("=".join(option).split("=", 2) for option in _options(fix))
    return {parts[1]: parts[2] for parts in options if parts[0] == "--rename"}


def _conflict(first: PrintedFix, second: PrintedFix) -> bool:
    """Return whether `first` would change what `second` does, or which data it removes."""
    if first.flags == second.flags:
        return False
    if "--boxes-as" in first.flags and (
        # The records that these fixes drop are known only after the boxes have been converted.
        "--boxes-as" in second.flags or (second.dropped and second.rule in SYMPTOMS)
    ):
        return True
    if "--compact-ids" in first.flags and "--relabel" in second.flags:
        # --compact-ids makes new ids, but --relabel takes the ids from the label map.
        return True
    theirs = _renames(second)
    return any(
        theirs.get(old, new) != new or theirs.get(new, new) != new
        for old, new in _renames(first).items()
    )
