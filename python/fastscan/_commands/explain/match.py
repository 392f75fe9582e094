"""Matches a message against the symptoms in the registry, loosely."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable

from fastscan._check.registry import RULES
from fastscan._check.rule import Symptom
from fastscan._commands.explain.plain import READERS
from fastscan._results.check import Finding
from fastscan._results.frozen import Frozen

# Only the end of a longer log is read, because the error is at the end.
MOST_CHARS = 1 << 20
# The most characters that `...` in a symptom can match, including a space at each end.
_GAP_CHARS = 302
_NUMBER = r"(-?(?<!\d)\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
_NOISE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[`'\"\u2018\u2019\u201c\u201d]")


class Match(Frozen):
    rule: str
    symptom: Symptom
    text: str
    number: int | None


def _pattern(piece: str) -> str:
    """Return a regex that ignores case, quotes, spacing and line breaks, even inside a word."""
    parts = []
    marked = re.sub(r"\bN\b", "\0", _NOISE.sub("", piece))
    for token in re.findall(r"\d+(?:\.\d+)?|\S", marked):
        if token == "\0":
            parts.append(_NUMBER)
        else:
            parts.append(re.escape(token.lower()) + (r"(?!\.?\d)" if token[0].isdigit() else ""))
    # A single word must match a whole word: "hang" must not match "changed".
    edge = r"(?<![a-z])", r"(?![a-z])"
    return " ?".join(parts).join(edge if " " not in piece else ("", ""))


def _search(symptom: str, text: str) -> list[re.Match[str]]:
    """Find the first place where the pieces between the symptom's `...` occur close together.

    Each piece is sought once, from the last to the first. One pattern for the whole would try every
    way of filling the gaps.
    """
    *earlier, last = (re.finditer(_pattern(piece), text) for piece in symptom.split("..."))
    chains = [[hit] for hit in last]
    for hits in reversed(earlier):
        if not chains:
            break
        starts = [chain[0].start() for chain in chains]
        nearest = ((hit, bisect_left(starts, hit.end())) for hit in hits)
        chains = [
            [hit, *chains[at]]
            for hit, at in nearest
            if at < len(starts) and starts[at] - hit.end() <= _GAP_CHARS
        ]
    return chains[0] if chains else []


def _plain(message: str) -> str:
    return re.sub(r"\s+", " ", _NOISE.sub("", message[-MOST_CHARS:])).lower()


def is_deprecation_notice(message: str) -> bool:
    return bool(
        re.search(r"deprecat|instructions for updating|use tf\.\S+ instead", _plain(message))
    )


def quoted_by(findings: Iterable[Finding], message: str, known: list[Match]) -> list[Match]:
    """Finds the errors that only the data can explain, such as a `KeyError` with a class name."""
    text, suspects = _plain(message), {match.rule for match in known}
    quotes = dict.fromkeys(
        (finding.rule, consequence.error)
        for finding in findings
        for consequence in finding.consequences
        if consequence.error and finding.rule not in suspects
    )
    found = []
    for name, error in quotes:
        # An error of one or two words occurs inside many others, so a known symptom has priority.
        if known and len(error.split()) < 3 and ":" not in error:
            continue
        pieces = [piece for piece in error.split("...") if _NOISE.sub("", piece).strip()]
        if pieces and (hits := _search("...".join(pieces), text)):
            part = text[hits[0].start() : hits[-1].end()]
            found.append(Match(rule=name, symptom=Symptom(error), text=part, number=None))
    return found


def can_cause(finding: Finding, found: list[Match]) -> bool:
    """Return whether the finding can cause the message.

    A decoder's error cannot come from an image in another format.
    """
    formats = {match.symptom.image_format for match in found if match.rule == finding.rule}
    if not formats or None in formats:
        return True
    return finding._image_format in formats


def matches(message: str) -> list[Match]:
    """Return every symptom that occurs in the message, with the likeliest cause first."""
    text = _plain(message)
    read = {name: reader(text) for name, reader in READERS.items()}
    # Searching for a symptom's first word is far quicker than trying its pattern everywhere.
    squeezed = text.replace(" ", "")
    found = []
    for rule in RULES.values():
        for symptom in rule.symptoms:
            start = _NOISE.sub("", symptom.text).split()[0].lower()
            if symptom.text in read:
                if part := read[symptom.text]:
                    found.append(Match(rule=rule.name, symptom=symptom, text=part, number=None))
            elif start in squeezed and (hits := _search(symptom.text, text)):
                numbers = (int(hit[1][:30]) for hit in hits if hit.groups())
                number = next(numbers) if symptom.number else None
                part = text[hits[0].start() : hits[-1].end()]
                found.append(Match(rule=rule.name, symptom=symptom, text=part, number=number))
    return sorted(found, key=lambda match: (match.symptom.rank, -len(match.symptom.text)))
