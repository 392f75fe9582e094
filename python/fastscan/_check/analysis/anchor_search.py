"""Searches for model settings that give more boxes a matching anchor."""

from __future__ import annotations

import json
from collections.abc import Callable

from fastscan._check.trainers.detector import ENLARGEMENTS, Detector, Values
from fastscan._results.frozen import Frozen
from fastscan._scan.geometry import Trial, trials
from fastscan._scan.summary import Summary

# A change must cover this much more of the boxes to be worth a new training run.
_WORTH = 0.05
# This is slightly more than EfficientDet's default anchors cover on COCO.
_WELL_COVERED = 0.7


class Option(Frozen):
    title: str
    changes: Values
    trial: Trial


class Search:
    def __init__(self, detector: Detector, summary: Summary) -> None:
        self._detector, self._summary = detector, summary
        (self.before,) = trials(summary, [detector.geometry()])

    def with_best_scale(self, title: str, fixed: Values) -> Option:
        """Return the option whose scale covers most boxes. In a tie, the smallest change wins."""
        detector = self._detector
        scales = () if detector.unknown_anchors else detector.other_scales()
        candidates = [fixed, *({**fixed, **scale} for scale in scales)]
        results = trials(self._summary, [detector.geometry(candidate) for candidate in candidates])
        changes, trial = max(
            zip(candidates, results, strict=True), key=lambda pair: pair[1].covered
        )
        return Option(title=title, changes=changes, trial=trial)

    def larger_input(self, is_enough: Callable[[Trial], bool]) -> Option | None:
        """Return the smallest enlargement that is enough, or else the largest one."""
        option = None
        for changes in filter(None, map(self._detector.enlarged, ENLARGEMENTS)):
            option = self.with_best_scale("A larger input", changes)
            if is_enough(option.trial):
                break
        return option

    def for_coverage(self) -> list[Option]:
        """Return options, cheapest first. Each covers more boxes than the previous one."""
        finer = self._detector.finer()
        candidates = [
            self.with_best_scale("Other anchor sizes", {}),
            self.with_best_scale("An extra feature map with a higher resolution", finer)
            if finer
            else None,
            self.larger_input(lambda coverage: coverage.covered >= _WELL_COVERED * coverage.boxes),
        ]
        options, covered = [], self.before.covered
        for option in filter(None, candidates):
            if option.trial.covered - covered >= _WORTH * self.before.boxes:
                options.append(option)
                covered = option.trial.covered
        return options


def lines_to_change(detector: Detector, changes: Values) -> list[str]:
    """Return the settings to change, as lines that are valid in YAML and in a pipeline.config."""
    lines = []
    for name, value in changes.items():
        setting = detector.settings[name]
        if value == setting.value:
            continue
        if setting.source == "flag" or not detector.has_file:
            lines.append(f"  {setting.name}={detector.in_a_flag(value)}")
            continue
        block, _, key = setting.name.rpartition(".")
        place = f"line {setting.line}" if setting.line else f"add to {block}" if block else ""
        lines.append(f"  {key}: {json.dumps(value)}" + (f"  # {place}" if place else ""))
    return lines
