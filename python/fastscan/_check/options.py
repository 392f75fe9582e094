"""The options of `check`, as they were given."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fastscan._check.machine import machine_ram
from fastscan._check.trainers.detector import trainers_by_model
from fastscan._check.trainers.registry import TRAINERS
from fastscan._errors import UsageError, require_number
from fastscan._files.find import as_patterns
from fastscan._nearest import nearest_name
from fastscan._results.frozen import Frozen
from fastscan._words import quoted

if TYPE_CHECKING:
    from fastscan._files.find import Path, Paths

# A rule cannot pass on records that were never read, so these rules always run.
_OF_READING = ("not-tfrecord", "damaged-record", "empty-file", "not-example", "config-path")
_ALL = 2**32 - 1
_SIZE = r"(?i)(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?"


class CheckOptions(Frozen):
    paths: Paths | None = None
    eval: Paths | None = None
    config: Path | None = None
    no_config: bool = False
    trainer: str | None = None
    hparams: Path | None = None
    model: str | None = None
    label_map: Path | None = None
    num_classes: int | None = None
    ram: float | str | None = None
    decode: bool = True
    select: str | Iterable[str] = ()
    ignore: str | Iterable[str] = ()
    strict: bool = False
    examples: int | str | None = None
    scanner_flags: Sequence[str] = ()
    """Further flags that a printed command needs to read the same data."""
    suggested_out: str = "fixed"
    with_found_config: CheckOptions | None = None
    """The same options for a printed command, with the discovered config passed as a flag."""

    def checked(self) -> CheckOptions:
        """Validate what can be validated before a scan, and convert iterators to lists."""
        lists = self._replace(
            paths=as_patterns(self.paths),
            eval=as_patterns(self.eval),
            select=rule_names(self.select),
            ignore=rule_names(self.ignore),
        )
        if self.trainer is not None and self.trainer not in list(TRAINERS):
            raise UsageError(
                f"unknown trainer {quoted(str(self.trainer))}; choose from {', '.join(TRAINERS)}"
            )
        if self.examples != "all":
            require_number("examples", self.examples, 0, _ALL)
        require_number("num_classes", self.num_classes, 1, 2**31)
        if self.model is not None and self.model not in (models := trainers_by_model()):
            raise UsageError(
                f"unknown model {quoted(str(self.model))}; choose from {', '.join(models)}"
            )
        return lists

    @property
    def examples_shown(self) -> int:
        """How many examples are shown for each finding."""
        return (
            5 if self.examples is None else _ALL if self.examples == "all" else int(self.examples)
        )

    @property
    def rules(self) -> list[str]:
        from fastscan._check.registry import RULES

        chosen = {*self.select, *_OF_READING} if self.select else RULES
        return [name for name in RULES if name in chosen and name not in self.ignore]

    @property
    def decodes(self) -> bool:
        """Whether decoding is allowed, and some rule that runs has a use for it."""
        # A plain `check` starts its scan without importing the rules.
        if not (self.decode and (self.select or self.ignore)):
            return self.decode
        from fastscan._check.registry import RULES

        return any(RULES[name].decodes for name in self.rules)

    @property
    def ram_bytes(self) -> int | None:
        if self.ram is None:
            return machine_ram()
        size = re.fullmatch(_SIZE, str(self.ram).strip())
        power = " kmgt".index(size[2].lower()) if size and size[2] else 0
        ram = round(float(size[1]) * (1024 if size[3] else 1000) ** power) if size else 0
        # A plain 16 probably means gigabytes, but a wrong guess could hide a memory problem.
        if ram < 1_000_000:
            raise UsageError(
                f"{quoted(str(self.ram))} is not a valid amount of RAM. Give a number and a unit, "
                "such as 12.7GB or 16GiB"
            )
        return ram


def rule_names(given: str | Iterable[str]) -> list[str]:
    """Return the validated rule names. Each given item may be a comma-separated list."""
    texts = [given] if isinstance(given, str) else given
    names = [name.strip() for text in texts for name in text.split(",") if name.strip()]
    if not names:
        return []
    # Imported here, so that a plain `check` can start its scan before the rules are loaded.
    from fastscan._check.registry import RULES

    for name in names:
        if name not in RULES:
            close = nearest_name(name, RULES)
            hint = (
                f"did you mean {close}?"
                if close
                else "run `fastscan explain rules` to list all rules"
            )
            raise UsageError(f"unknown rule {quoted(name)}; {hint}")
    return list(dict.fromkeys(names))
