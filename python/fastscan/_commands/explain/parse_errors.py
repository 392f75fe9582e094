"""Explains parser errors that name a key or a number of values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from fastscan._check.analysis.key_variants import (
    KINDS,
    broken_length,
    commonest,
    kind_words,
    length_words,
)
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.rules.records.any_key import examples_in_order
from fastscan._nearest import nearest_name
from fastscan._results.check import Example
from fastscan._results.frozen import Frozen
from fastscan._scan.key_checks import CheckedKey, first_records, has_every_key
from fastscan._scan.tally import Tally
from fastscan._words import counted, printable

_REQUIRED = re.compile(r"Feature(?::| list) '?(.{1,300}?)'? (?:\(data type: \w+\) )?is required")
_UNPARSED = re.compile(
    r"Key: (.{1,300}?)(?:, Index: \d+)?\. (?:Can.?t parse serialized|Data types don|Number of)"
)
_EXPECTED_TYPE = re.compile(r"[Ee]xpected type: (string|float|int64)")
_FOUND_LENGTH = re.compile(r"[Vv]alues size: (\d{1,18})")
_RESHAPE = re.compile(
    r"Input to reshape is a tensor with (\d{1,18}) values"
    r"(?:, but the requested shape has (\d{1,18}))?"
)


class Question(Frozen):
    """What the message says."""

    key: str | None = None
    is_absent: bool = False
    expected_kind: str | None = None
    found_length: int | None = None
    values: tuple[int, ...] = ()
    """The number of values that a `reshape` got, and the number that it expected, if stated."""


class Answer(Frozen):
    words: str
    culprits: list[Example]


def question_in(message: str) -> Question | None:
    text = " ".join(message.split())
    if found := _REQUIRED.search(text):
        return Question(key=found[1], is_absent=True)
    if found := _UNPARSED.search(text):
        kind, length = _EXPECTED_TYPE.search(text), _FOUND_LENGTH.search(text)
        return Question(
            key=found[1],
            expected_kind=kind[1].replace("string", "bytes") if kind else None,
            found_length=int(length[1]) if length else None,
        )
    if found := _RESHAPE.search(text):
        return Question(values=tuple(int(number) for number in found.groups() if number))
    return None


def answer_to(question: Question, context: Context) -> Answer | None:
    """Return the first answer that names a record, or else the first answer of any split."""
    answers = [answer for split in context.splits for answer in _answers(question, split)]
    return max(answers, key=lambda answer: bool(answer.culprits), default=None)


def _answers(question: Question, split: ScannedSplit) -> Iterator[Answer]:
    if question.key is None:
        yield from _reshaped(split, *question.values)
        return
    named = [key for key in split.keys if key.name == question.key]
    if not named and split.keys and has_every_key(split.summary):
        yield _unknown(question, split)
    for key in named:
        if question.is_absent:
            yield _absent(key, split)
        elif key.kinds:
            yield _of_other_type(question, key, split) or _of_other_length(question, key, split)


def _naming(split: ScannedSplit, words: str, by_detail: Mapping[str, Tally]) -> Answer:
    return Answer(words=words, culprits=examples_in_order(split, by_detail))


def _unknown(question: Question, split: ScannedSplit) -> Answer:
    wanted, name = question.key or "", printable(question.key or "")
    words = f"No record of the {printable(split.label)} split has the key {name}."
    # Similar spelling does not find a name, such as `image`, that is one part of a longer key.
    longer = [key for key in split.keys if wanted.lower() in key.name.lower().split("/")]
    longer.sort(key=lambda key: (not key.images, not key.name.endswith(wanted), len(key.name)))
    meant = longer[0].name if longer else nearest_name(wanted, (key.name for key in split.keys))
    words += (
        f" You probably mean {printable(meant)}."
        if meant
        else " Run `fastscan schema` to list the keys that exist."
    )
    failing = {f"it has no {name}": first_records(split.summary)} if question.is_absent else {}
    return Answer(words=words, culprits=examples_in_order(split, failing)[:1])


def _absent(key: CheckedKey, split: ScannedSplit) -> Answer:
    name = printable(key.name)
    if key.lacking:
        words = (
            f"{name} has no value in {counted(key.lacking.records, 'record')} of the "
            f"{printable(split.label)} split. Write this key in every record, or parse it with a "
            "default_value or as a VarLenFeature."
        )
        return _naming(split, words, {f"it has no {name}": key.lacking})
    if key.is_feature_list:
        words = f"{name} is a feature list, so you must parse it with tf.io.parse_sequence_example."
        return Answer(words=words, culprits=[])
    return Answer(
        words=f"Every record has {name}, so the error may come from other files.", culprits=[]
    )


def _of_other_type(question: Question, key: CheckedKey, split: ScannedSplit) -> Answer | None:
    kind = question.expected_kind or commonest(key.kinds)[0]
    odd = {
        f"it contains {kind_words(kinds)}": tally
        for kinds, tally in key.kinds.items()
        if kinds != (kind, kind) or kind == "malformed"
    }
    if not odd:
        return None
    count = counted(Tally.total(odd.values()).records, "record")
    words = f"{printable(key.name)} cannot be read as {KINDS[kind]} in {count}."
    return _naming(
        split, f"{words} The writer and the parser must use the same type for this key.", odd
    )


def _of_other_length(question: Question, key: CheckedKey, split: ScannedSplit) -> Answer:
    name, usual = printable(key.name), commonest(key.lengths)
    by_detail = {f"it has {length_words(key, n)}": tally for n, tally in key.lengths.items()}
    if len(key.lengths) == 1 and usual[0] == usual[1]:
        words = (
            f"{name} contains {kind_words(commonest(key.kinds))}. It has "
            f"{length_words(key, usual)} in every record that has the key. Parse it with that "
            f"type and the shape [{usual[0]}], or use a VarLenFeature."
        )
        # One value is what parsers usually ask for, so then no record stands out.
        failing = examples_in_order(split, by_detail)[:1] if usual != (1, 1) else []
        return Answer(words=words, culprits=failing)
    words = f"The length of {name} varies, so you must parse it as a VarLenFeature."
    if broken := broken_length(key):
        words = (
            f"{name} has {broken[0]} in all but {counted(broken[1], 'record')}. Write the same "
            "length in every record, or parse it as a VarLenFeature."
        )
    # Without a usual length, the parser most likely asked for a single value.
    failing_lengths = [n for n in key.lengths if question.found_length in n] or [
        n for n in key.lengths if n != (usual if broken else (1, 1))
    ]
    details = [f"it has {length_words(key, lengths)}" for lengths in failing_lengths]
    return _naming(split, words, {detail: by_detail[detail] for detail in details})


def _reshaped(split: ScannedSplit, given: int, wanted: int | None = None) -> Iterator[Answer]:
    """Yield the key that probably failed to reshape.

    It prefers a key that has the expected number of values in other records.
    """

    def fitting(key: CheckedKey, form: str, factor: int) -> int:
        tally = key.sought.get((form, factor, wanted)) if wanted else None
        return tally.records if tally else 0

    candidates = [
        (fitting(key, form, factor), key, form, factor, tally)
        for key in split.keys
        for (form, factor, values), tally in key.sought.items()
        if values == given
    ]
    if not candidates:
        return
    others, key, form, factor, tally = max(
        candidates, key=lambda found: (found[0], found[2] != "raw")
    )
    what = {
        "list": f"a list of {counted(given, 'value')}",
        "image": f"an image of {counted(given, 'value')} with {counted(factor, 'channel')}",
        "raw": f"{counted(given * factor, 'byte')}, or {counted(given, 'value')} of "
        f"{counted(factor, 'byte')}",
    }[form]
    words = f"In {counted(tally.records, 'record')}, {printable(key.name)} contains {what}."
    if others:
        fix = (
            "Resize the images before the reshape"
            if form == "image"
            else "Write the same length in every record"
        )
        words += (
            f" In {counted(others, 'other record')}, the number of values is {wanted:,}, which "
            f"the reshape expects. {fix}."
        )
    else:
        words += " If your code reshapes this feature, change the requested shape to match it."
    yield _naming(split, words, {f"{printable(key.name)} contains {what}": tally})
