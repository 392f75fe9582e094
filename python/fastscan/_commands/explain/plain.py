"""Reads the symptoms that have no fixed text: people's own words, and the figures in a log.

Each reader takes lower-case text with single spaces and no quotes, and returns the part that shows
its symptom.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from fastscan._check import rule

Reader = Callable[[str], str | None]

# A healthy detector starts with a loss of a few hundred at most.
_HUGE = 10_000
# Batches differ, so only a loss that ends this many times above its start has risen.
_RISE = 10

_NUMBER = r"-?\d{1,40}(?:\.\d{1,40})?(?:e[-+]?\d{1,3})?"
# The words that may come between a quantity and its value, as in "mAP is still stuck at 0".
_LINK = (
    r"(?: ?[=:]| (?:is|are|was|of|at|to|be|has|been|stays?|stayed|remains?|remained|always|still"
    r"|stuck|equals?|near|nearly|close|almost|all|just|only|exactly|very|too|so|extremely|really"
    r"|keeps?|kept|on|becomes?|became|goes|went|gets?|got|turns?|turned|suddenly|starts?|started"
    r"|drops?|dropped|constantly|values?|scores?|reache[sd]|jump(?:s|ed))(?![a-z])){0,5} ?"
)
_LOSS = r"(?<![a-z])loss(?:es)?"
_LARGE = r"(?:huge|enormous|massive|gigantic|high|large|big)(?![a-z])"
_RISES = (
    r"(?:increas|ris|grow|climb|explod|diverg)(?:e|es|ed|s|ing)?(?![a-z])"
    r"|(?:go|goes|going|went|blows|blew|blowing|shoots|shot) up(?![a-z])"
)
_COCO_ROW = r" ?\(ap\) ?@ ?\[ ?iou={} ?\| ?area= ?{} ?\| ?maxdets= ?\d+ ?\]"
# People shorten the row when they quote it.
_WHOLE_ROW = (
    r" ?\(ap\) ?@ ?\[ ?iou=0\.50(?::0\.95)?(?: ?\| ?area= ?all)?(?: ?\| ?maxdets= ?\d+)? ?\]"
)
# A score for one size, one class or a strict overlap is often 0 or -1 in a healthy run.
_SCORE = (
    r"(?<![a-z_])(?<!label )(?:m?ap|precision|recall(?= [a-z]))"
    rf"(?:{_WHOLE_ROW}| ?\(m?ap\)| ?@? ?0?\.?50?(?: ?iou)?(?![\d.]))?"
)
_NOT_A_RUN = rf"(?:{_LOSS}|(?<![a-z])m?ap|precision|accuracy){_LINK}stuck"


def _words(*patterns: str) -> Reader:
    def read(text: str) -> str | None:
        hits = (re.search(pattern, text) for pattern in patterns)
        return next((hit[0] for hit in hits if hit), None)

    return read


def _last_score(text: str, value: float) -> str | None:
    """Match the last score only, because early evaluations score 0 in a healthy run too."""
    scores = list(re.finditer(rf"{_SCORE}{_LINK}(?<=[ =:])(zero|{_NUMBER})(?![\w])", text))
    last = scores[-1] if scores else None
    return last[0] if last and float(last[1].replace("zero", "0")) == value else None


def _zero_score(text: str) -> str | None:
    before = r"(?:zero|(?<![\w.=:])(?<![=:] )0(?:\.0)?%?) (?:m?ap|(?:mean )?(?:average )?precision)"
    return _last_score(text, 0) or _words(before + r"(?![\w(]| \()")(text)


def _logged_losses(text: str) -> list[re.Match[str]]:
    pattern = rf"(?<![\w/])(?P<name>[\w/]{{0,80}}loss){_LINK}(?<=[ =:])(?P<value>{_NUMBER})"
    return list(re.finditer(pattern, re.sub(r"(?<=\d),(?=\d{3})", "", text)))


def _huge_loss(text: str) -> str | None:
    logged = (hit[0] for hit in _logged_losses(text) if float(hit["value"]) >= _HUGE)
    said = _words(rf"(?<![a-z]){_LARGE} (?:\w+ )?{_LOSS}", rf"{_LOSS}{_LINK}{_LARGE}")
    return next(logged, None) or said(text)


def _rising_loss(text: str) -> str | None:
    first: dict[str, float] = {}
    last = {}
    for hit in _logged_losses(text):
        first.setdefault(hit["name"], float(hit["value"]))
        last[hit["name"]] = hit
    risen = (
        match[0]
        for name, match in last.items()
        if float(match["value"]) > _RISE * max(first[name], 1)
    )
    said = _words(rf"{_LOSS}{_LINK}(?:{_RISES})", rf"(?:increas|ris|grow|diverg)ing {_LOSS}")
    return next(risen, None) or said(text)


def _hang(text: str) -> str | None:
    return _words(
        r"(?<![\w/.-])(?:hang(?:s|ing|ed)?|hung|stuck|stall(?:s|ed)|freezes|froze)(?![\w/])",
        r"(?:is|gets|got|seems) (?:frozen|freezing)",
        r"(?:training|run|it) (?:freez(?:e|ing)|frozen)\b",
        r"(?:training|run|it) (?:never starts|does ?n[o]?t start)|nothing happens|no progress\b",
    )(re.sub(_NOT_A_RUN, "", text))


READERS: dict[str, Reader] = {
    rule.NAN_LOSS: _words(
        rf"{_LOSS}{_LINK}-?(?:nan|inf|infinite|infinity)(?![a-z])",
        rf"(?<![a-z])(?:nans?|inf|infinite) (?:in (?:the )?|training )?{_LOSS}",
    ),
    rule.HUGE_LOSS: _huge_loss,
    rule.RISING_LOSS: _rising_loss,
    rule.ZERO_SCORE: _zero_score,
    rule.NO_SCORE: lambda text: _last_score(text, -1),
    rule.ONLY_SMALL_SCORED: _words(
        " average precision".join(
            _COCO_ROW.format(r"0\.50:0\.95", size) + r" = -1\.000" for size in ("medium", "large")
        ),
        r"map \(medium\) ?[=:] -1\b.{0,200}map \(large\) ?[=:] -1\b",
        r"map \(large\) ?[=:] -1\b.{0,200}map \(medium\) ?[=:] -1\b",
        r"apm ?[=:] -1\b.{0,20}apl ?[=:] -1\b",
    ),
    rule.NO_DETECTIONS: _words(
        r"(?<![a-z])(?:no|zero) (?:detections?|predictions?)(?!\w)",
        r"(?:detects?|predicts?|finds?|learns?) (?:nothing|no (?:objects?|(?:bounding )?boxes))",
        r"(?:not|nt) (?:detect|predict|learn)(?:ing)? any",
        r"(?:nothing|no objects?|no (?:bounding )?boxes) (?:is |are )?(?:detected|predicted|drawn)",
    ),
    rule.HANG: _hang,
}
