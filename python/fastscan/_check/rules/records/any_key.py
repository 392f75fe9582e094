"""Rules that compare the records under each key, whatever kind of data they hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from fastscan._check.analysis.key_variants import are_few, broken_length, commonest, kind_words
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, each_split, nan_loss, rule
from fastscan._check.rules.records.tasks import TASKS, other_task, severity_for_any_reader
from fastscan._check.violation import (
    COUNT,
    Unchecked,
    Verdicts,
    Violation,
    example,
    violations_from,
)
from fastscan._results.check import Example
from fastscan._scan.key_checks import CheckedKey, has_every_key, in_order, keyed_records
from fastscan._scan.tally import Tally
from fastscan._words import listed, printable


def _names(keys: Iterable[CheckedKey]) -> str:
    return listed(printable(key.name) for key in keys)


def _records_of(tally: Tally) -> tuple[object, ...]:
    """Keys that are equal in this are taken to have one cause, and share a finding."""
    return tally.records, frozenset((at.input.path, at.offset) for at in tally.occurrences)


def examples_in_order(split: ScannedSplit, by_detail: Mapping[str, Tally]) -> list[Example]:
    details = {id(at): detail for detail, tally in by_detail.items() for at in tally.occurrences}
    ordered = in_order(split.summary, Tally.total(by_detail.values()).occurrences)
    return [example(at, details[id(at)]) for at in ordered]


def _gaps(split: ScannedSplit) -> Verdicts:
    if not has_every_key(split.summary):
        yield Unchecked("the keys are too many or too long for all to be compared", partial=True)


def _comparable(split: ScannedSplit) -> list[CheckedKey]:
    """The lists of the objects rightly come and go with the boxes."""
    layouts = [shape.layout for shape in split.shapes if shape.has_boxes]
    prefixes = tuple({prefix for layout in layouts for prefix in layout.object_prefixes})
    return [key for key in split.unjudged_keys if not key.name.startswith(prefixes)]


def _required(split: ScannedSplit) -> set[str | None]:
    """The keys whose lack `missing-key` reports."""
    task, layout = other_task(split), split.summary.layout
    return {layout.keys.get(role) for role in ("image", *TASKS[task])} if task and layout else set()


@rule(
    "mixed-types",
    group=Group.ANY_KEY,
    finds="A key whose type differs between records, within a split or between splits.",
    why="A parser asks for one type under each key, and stops at the first record with another. "
    "Writers that choose the type from each value cause this, when a float happens to be whole.",
    fix="Write the key with one type in every record.",
    symptoms=[
        Symptom("Data types don't match", rank=1),
        Symptom("Can't parse serialized Example", rank=1),
    ],
    droppable=False,
)
def mixed_types(context: Context) -> Verdicts:
    found: dict[tuple[str, bool], dict[tuple[str, str], list[Tally]]]
    found = defaultdict(lambda: defaultdict(list))
    for split in context.splits:
        yield from _gaps(split)
        for key in split.unjudged_keys:
            for kinds, tally in key.kinds.items():
                found[key.name, key.is_feature_list][kinds].append(tally)
        # The shapes have the types of the other keys, of which `wrong-type` judges one layout's.
        watched = split.layout_keys
        for shape in split.shapes:
            for name, shape_of_list in shape.lists.items():
                kind = shape_of_list.kind
                if kind != "none" and name in watched and shape.layout.name != "od-api":
                    found[name, False][kind, kind].append(shape.tally)
    for (name, _), parts in found.items():
        tallies = {kinds: Tally.total(part) for kinds, part in parts.items()}
        sound = {kinds: tallies[kinds] for kinds in tallies if "malformed" not in kinds}
        if not sound:
            continue
        usual = commonest(sound)
        for kinds, tally in tallies.items():
            if kinds != usual or kinds[0] != kinds[1]:
                others = f", but {kind_words(usual)} in {tallies[usual].records:,}"
                yield from violations_from(
                    tally,
                    f"{printable(name)} holds {kind_words(kinds)} in {COUNT}"
                    f"{'' if kinds == usual else others}.",
                    "Write it with one type in every record.",
                    otherwise=severity_for_any_reader(context),
                )


@rule(
    "absent-key",
    group=Group.ANY_KEY,
    finds="A key that nearly all records of a split have, and a few lack. A few is one in fifty, "
    "or up to three records and one in eight.",
    why="A `FixedLenFeature` without a default stops at the first of those records, which can be "
    "hours into training. If they have the key with no list, that is how tables mark a missing "
    "value, so it is only a note.",
    fix="Write the key in every record, or read it with a `default_value` or as a `VarLenFeature`.",
    symptoms=[Symptom("is required but could not be found", rank=1)],
    droppable=False,
)
@each_split
def absent_key(split: ScannedSplit) -> Verdicts:
    yield from _gaps(split)
    records, required = keyed_records(split.summary), _required(split)
    # Among detection data, a record of another kind has a finding of its own.
    reported = records - split.summary.images if split.context.is_detection else 0
    together = defaultdict(list)
    for key in _comparable(split):
        if are_few(key.lacking.records, records) and key.lacking.records > reported:
            is_marked = key.unset == key.lacking.records
            together[_records_of(key.lacking), is_marked].append(key)
    for (_, is_marked), keys in together.items():
        if not any(key.name in required for key in keys):
            yield from violations_from(
                keys[0].lacking,
                f"No {'value under ' if is_marked else ''}{_names(keys)} in {COUNT}, unlike the "
                "rest of the split.",
                "Write a value in every record, or read with a default_value or a VarLenFeature.",
                otherwise="note" if is_marked else "warning",
            )


@rule(
    "odd-length",
    group=Group.ANY_KEY,
    finds="A key with the same number of values in nearly all records of a split, and another "
    "number in a few. The steps of a feature list count too, and so do the bytes of a raw array.",
    why="A `FixedLenFeature` or a `reshape` stops at the first of those records.",
    fix="Pad or cut the values to one length. If the length may vary, read the key as a "
    "`VarLenFeature`.",
    symptoms=[
        Symptom("Can't parse serialized Example", rank=1),
        Symptom("values != expected", rank=1),
        Symptom("Input to reshape is a tensor with N values", rank=1),
    ],
    droppable=False,
)
@each_split
def odd_length(split: ScannedSplit) -> Verdicts:
    yield from _gaps(split)
    together, required = defaultdict(list), _required(split)
    for key in _comparable(split):
        is_reported = len(key.kinds) > 1 or (key.name in required and (0, 0) in key.lengths)
        if not is_reported and (broken := broken_length(key)):
            together[_records_of(Tally.total(broken[2].values()))].append((key, broken))
    for (key, (usual, count, odd)), *others in together.values():
        also = f" The same records differ under {_names(other for other, _ in others)}."
        yield Violation(
            message=f"{printable(key.name)} has {usual} in most records, but not in {COUNT}."
            + (also if others else ""),
            fix="Write the same length in every record. If it may vary, read with a VarLenFeature.",
            count=count,
            examples=examples_in_order(split, odd),
            otherwise="warning",
        )


@rule(
    "non-finite-value",
    group=Group.ANY_KEY,
    finds="A NaN or an infinity among the floats of any key. Boxes have a rule of their own.",
    why="One such value in a batch makes the loss NaN, and then every weight.",
    fix="Replace the values when you write or read the records. `fastscan fix --drop "
    "non-finite-value` leaves those records out.",
    symptoms=nan_loss(3),
)
@each_split
def non_finite_value(split: ScannedSplit) -> Verdicts:
    yield from _gaps(split)
    for key in split.unjudged_keys:
        for what, tally in (("A NaN", key.nan), ("An infinity", key.infinite)):
            yield from violations_from(
                tally,
                f"{what} under {printable(key.name)} in {COUNT}.",
                "Replace such values when you write or read the records.",
                otherwise="warning",
            )
