"""The sentences with which `explain` ends."""

from __future__ import annotations

from fastscan._check.options import CheckOptions
from fastscan._check.rule import huge_loss, nan_loss, zero_score
from fastscan._commands.explain.match import Match
from fastscan._results.check import Finding, Report
from fastscan._words import listed

_UNKNOWN = "fastscan does not recognise this message, so the problem may not be in the data."
_NOTICE = (
    "A deprecation notice is not an error, and fastscan recognises nothing else in this message. "
    "If training hangs after the notice, run `fastscan explain hang`."
)


def without_data(found: list[Match], notice: bool) -> str:
    if found:
        return (
            "To find out which cause applies to your data, add the paths of the record files or "
            "--config FILE."
        )
    return _NOTICE if notice else f"{_UNKNOWN} To be sure, run `fastscan check` on the data."


def for_unknown(report: Report, notice: bool) -> str:
    if report.findings:
        data = f"The data has {report._verdict()}."
    else:
        data = "The data has no errors." if report.records else "No records were read."
    return f"{_NOTICE if notice else _UNKNOWN} {data}"


def for_found(real: list[str], harmful: list[str]) -> str:
    """Name the causes that were found.

    A finding that does not harm any trainer by itself is only a possible cause.
    """
    sure = [name for name in real if name in harmful]
    possible = [name for name in real if name not in harmful]
    if not sure:
        return f"The data has {listed(possible)}, which may be the cause."
    also = f" The data also has {listed(possible)}, which may be a cause too." if possible else ""
    return f"fastscan found {listed(sure)} in the data.{also}"


def for_none(found: list[Match], unsettled: list[str], request: CheckOptions) -> str:
    if unsettled:
        start = (
            f"No cause was found in the data, but {listed(unsettled)} could not be fully checked."
        )
        return " ".join([start, *_elsewhere(found, unsettled, request)])
    return " ".join(
        [
            "The data has none of the known causes of this message.",
            *_elsewhere(found, unsettled, request),
        ]
    )


def _elsewhere(found: list[Match], unsettled: list[str], request: CheckOptions) -> list[str]:
    """Return hints on where to look if the data is not the cause."""
    texts, rules = {finding.symptom.text for finding in found}, {finding.rule for finding in found}
    hints = {
        "If the data is valid, a NaN or huge loss usually means that the learning rate "
        "is too high.": (texts & {advice.text for advice in (*nan_loss(0), *huge_loss(0))}),
        "To see whether the boxes match their objects, run `fastscan show --out DIR`.": (
            texts & {advice.text for advice in zero_score(0)}
        ),
        "If the offset changes between runs, the memory or the storage may be faulty.": (
            "damaged-record" in rules and not {"damaged-record", "not-tfrecord"} & {*unsettled}
        ),
        "The memory was compared with the RAM of this machine. If you train on another machine, "
        "add --ram SIZE.": "host-memory" in rules - {*unsettled} and request.ram is None,
        "If the error comes from your own parsing code, run `fastscan schema --code` to "
        "print a feature spec that matches the records.": rules & {"missing-key", "wrong-type"},
    }
    return [hint for hint, fitting in hints.items() if fitting]


def besides(others: list[Finding]) -> str:
    """Names the findings that the message does not point to."""
    parts = []
    for severity in ("error", "warning"):
        if names := dict.fromkeys(
            finding.rule for finding in others if finding.severity == severity
        ):
            parts.append(f"{severity}s ({listed(names)})")
    return (
        f" The data has other {listed(parts)}. Run `fastscan check` to see them." if parts else ""
    )
