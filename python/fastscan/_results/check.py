"""What `check` returns."""

from __future__ import annotations

from fastscan._errors import CheckError
from fastscan._results.files import Location
from fastscan._results.frozen import Document, Frozen
from fastscan._words import counted, listed, printable


class Example(Location):
    """A record that a finding is about. For a whole file, `record` and `offset` are 0."""

    object: int | None
    """The index of the first affected box or mask, or None."""
    detail: str
    """What was found in this record, such as the coordinates of a box. It can be empty."""
    _twin: Location | None = None
    """The related record, such as a duplicate, that pictures show next to this one."""


class Consequence(Frozen):
    """What happens to one or more trainers because of a finding."""

    trainers: tuple[str, ...]
    """The names of the affected trainers."""
    effect: str
    """`crash` if the trainers stop with an error, or `silent` if they continue."""
    description: str
    """What the trainers do, in words."""
    error: str | None
    """The error message that the trainers print, or None."""
    _of_every_trainer: bool = False


class Finding(Frozen):
    """One problem that a rule found, with its effect on training and advice on how to fix it."""

    rule: str
    """The name of the rule, such as `inverted-box`."""
    severity: str
    """`error`, `warning` or `note`."""
    effects: dict[str, str]
    """`crash` or `silent` for each trainer that is affected."""
    count: int
    """How many boxes, records or files are affected."""
    unit: str
    """What `count` counts: `boxes`, `records` or `files`."""
    message: str
    """What the rule found."""
    consequences: tuple[Consequence, ...]
    """What happens to each affected trainer."""
    fix: str
    """Advice on how to fix the problem. Any lines after the first can be copied as they are."""
    command: str | None
    """A `fastscan fix` command, a `fastscan show` command to inspect the records, or None."""
    examples: tuple[Example, ...]
    """The first few affected records."""
    _about_setup: bool = False
    """Whether it is about the configuration. The message then names the file and line."""
    _like_named: bool = False
    """Whether two of the checked files have the same name."""
    _image_format: str | None = None
    _examples_shown: int = 3
    _is_brief: bool = False
    """Whether it affects only some trainers, none of which is known to be in use."""
    _is_suspicion: bool = False
    """Whether the records may be valid. If so, `command` only shows them."""
    _losses: tuple[str, ...] = ()
    """Sentences that say which data `command` would remove."""
    _advice_by_trainer: tuple[str, ...] = ()
    _stands_for: tuple[str, ...] = ()
    """The rules whose findings this one replaces, because they are only its symptoms."""

    def _advice(self) -> tuple[tuple[str, ...], list[str]]:
        """Return the paragraphs of `fix`, and the lines that must be copied as they are."""
        prose, *verbatim = self.fix.split("\n")
        return self._advice_by_trainer or (prose,), verbatim

    def __repr__(self) -> str:
        return f"<Finding: {self.severity} {self.rule}, {self.unit}: {self.count:,}>"


class CombinedFix(Frozen):
    """One `fastscan fix` command that combines the commands of several findings."""

    command: str
    """The command to run."""
    rules: tuple[str, ...]
    """The rules whose findings the command fixes."""
    postponed: tuple[str, ...]
    """The rules whose fix is not included, because it cannot run together with the others."""
    losses: tuple[str, ...]
    """Sentences that say which data the command removes. Read them before you run it."""

    def _introduction(self) -> list[str]:
        lines = [f"Next, run this command to fix {listed(self.rules, len(self.rules))}."]
        if self.postponed:
            lines.append(
                f"The command does not fix {listed(self.postponed, len(self.postponed))}, "
                "because not all fixes can run together. "
                "It checks the copy afterwards and shows the remaining findings."
            )
        return [*lines, *self.losses]


class NotChecked(Frozen):
    """A rule that could not run, or could check only part of the data, with the reason."""

    rule: str
    reason: str
    _could_matter: bool = True


class SplitCounts(Frozen):
    """The number of files, records and boxes in one checked split."""

    name: str
    """The split's role: `train` or `eval`. Several splits can have the same role."""
    files: int
    records: int
    boxes: int
    label: str
    """A name that distinguishes it from other splits with the same role, such as `valid`."""


class MemoryEstimate(Frozen):
    """An estimate of the memory that a trainer's input buffers need for this dataset."""

    trainer: str
    reader: str
    """The version of the trainer's input code that the estimate is for."""
    bytes: int
    """The estimated total, in bytes."""
    parts: dict[str, int]
    """The estimated bytes for each part of the input pipeline."""
    ram: int
    """The amount of RAM that the estimate was compared with, in bytes."""


class ModelFit(Frozen):
    """How many of a split's boxes the model's anchors match."""

    split: str
    trainer: str
    boxes: int
    """The number of boxes that were compared with the anchors."""
    matched: int
    """The number of boxes that an anchor matches with an IoU of at least `threshold`.

    For CenterNet, it is the number of boxes that are the first in their cell.
    """
    threshold: float | None
    """The IoU that a match needs, or None for CenterNet."""


class Report(Document):
    """The result of `check`: the findings, and a verdict for each trainer."""

    ok: bool
    """Whether there are no errors.

    With `strict`, there must also be no warnings, and every selected rule must have run.
    """
    trainers: tuple[str, ...]
    """The trainers that the dataset was checked for."""
    verdicts: dict[str, str]
    """The worst effect on each trainer: `ok`, `silent` or `crash`.

    Unless you named one trainer, it also includes the trainers that the findings are not about.
    """
    records: int
    """The number of records that were read."""
    layout: str | None
    """The name of the layout, which says which keys store the image and boxes, or None."""
    splits: tuple[SplitCounts, ...]
    """The size of each checked split."""
    findings: tuple[Finding, ...]
    """The problems that were found, the most severe first."""
    combined_fix: CombinedFix | None
    """One command that fixes several findings. It is None unless several have a command."""
    not_checked: tuple[NotChecked, ...]
    """The rules that could not run, or could check only part of the data."""
    memory: tuple[MemoryEstimate, ...]
    """Estimates of the memory that the trainers' input buffers need."""
    notes: tuple[str, ...]
    """Notes on the records, label map and configs that fastscan found automatically."""
    model_fit: tuple[ModelFit, ...]
    """How well the anchors match each split. It is empty if the anchors are not known."""
    _check_command: str = ""
    _has_given_config: bool = False

    def raise_for_errors(self) -> Report:
        """Stop the program with an exception if the check failed.

        Returns:
            This report if `ok` is true, so that the call can be chained.

        Raises:
            CheckError: `ok` is false. The message lists the errors with their fixes, or the
                warnings if only `strict` made the check fail. Its `report` attribute is this
                report.
        """
        if self.ok:
            return self
        errors = [finding for finding in self.findings if finding.severity == "error"]
        failed = errors or [finding for finding in self.findings if finding.severity == "warning"]
        lines = []
        for finding in failed:
            prose, *verbatim = map(printable, finding.fix.split("\n"))
            lines += [
                f"{finding.severity}[{finding.rule}]: {printable(finding.message)} {prose}",
                *verbatim,
            ]
        raise CheckError("\n".join([f"the dataset has {self._verdict()}", *lines]), self)

    def _verdict(self) -> str:
        severities = [finding.severity for finding in self.findings]
        counts = [counted(severities.count(name), name) for name in dict.fromkeys(severities)]
        unsettled = not (self.ok or {"error", "warning"} & {*severities})
        return (", ".join(counts) or "no findings") + (
            ", but a selected rule could not run" if unsettled else ""
        )

    def __repr__(self) -> str:
        return f"<Report: {self._verdict()} in {counted(self.records, 'record')}>"
