"""Rules that compare each key's values across records, for any kind of data."""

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
    HAVE,
    Unchecked,
    Verdicts,
    Violation,
    example,
    violations_from,
)
from fastscan._results.check import Example
from fastscan._scan.key_checks import CheckedKey, has_every_key, in_order, keyed_records
from fastscan._scan.tally import Tally
from fastscan._words import counted, listed, printable


def _names(keys: Iterable[CheckedKey]) -> str:
    return listed(printable(key.name) for key in keys)


def _records_of(tally: Tally) -> tuple[object, ...]:
    """Return a value that identifies the affected records.

    Keys with the same affected records probably have the same cause, so they share a finding.
    """
    return tally.records, frozenset((at.input.path, at.offset) for at in tally.occurrences)


def examples_in_order(split: ScannedSplit, by_detail: Mapping[str, Tally]) -> list[Example]:
    details = {id(at): detail for detail, tally in by_detail.items() for at in tally.occurrences}
    ordered = in_order(split.summary, Tally.total(by_detail.values()).occurrences)
    return [example(at, details[id(at)]) for at in ordered]


def _gaps(split: ScannedSplit) -> Verdicts:
    if not has_every_key(split.summary):
        yield Unchecked(
            "the records have too many different keys, or key names that are too long, so some "
            "keys were not checked. This is a limit of fastscan, and not a problem in your data",
            partial=True,
        )


def _comparable(split: ScannedSplit) -> list[CheckedKey]:
    """Return the keys to compare, except per-object lists, which vary with the boxes."""
    layouts = [shape.layout for shape in split.shapes if shape.has_boxes]
    prefixes = tuple({prefix for layout in layouts for prefix in layout.object_prefixes})
    return [key for key in split.unjudged_keys if not key.name.startswith(prefixes)]


def _required(split: ScannedSplit) -> set[str | None]:
    """Return the keys that `missing-key` reports if they are missing."""
    task, layout = other_task(split), split.summary.layout
    return {layout.keys.get(role) for role in ("image", *TASKS[task])} if task and layout else set()


@rule(
    "mixed-types",
    group=Group.ANY_KEY,
    finds="A key has different types in different records, within a split or between splits.",
    why="A parser expects one type for each key, and stops at the first record that has another "
    "type. This often happens when a writer chooses the type from each value, and a float "
    "happens to be a whole number.",
    fix="Write the key with the same type in every record.",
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
        # The shapes have the types of the layout's keys. `wrong-type` checks the od-api layout.
        watched = split.layout_keys
        for shape in split.shapes:
            for name, shape_of_list in shape.lists.items():
                kind = shape_of_list.kind
                if kind != "none" and name in watched and shape.layout.name != "od-api":
                    found[name, False][kind, kind].append(shape.tally)
    for (name, _), parts in found.items():
        tallies = {kinds: Tally.total(part) for kinds, part in parts.items()}
        parsable = {kinds: tallies[kinds] for kinds in tallies if "malformed" not in kinds}
        if not parsable:
            continue
        usual = commonest(parsable)
        for kinds, tally in tallies.items():
            if kinds != usual or kinds[0] != kinds[1]:
                usual_count = counted(tallies[usual].records, "record")
                others = f", but {kind_words(usual)} in {usual_count}"
                yield from violations_from(
                    tally,
                    f"{printable(name)} contains {kind_words(kinds)} in {COUNT}"
                    f"{'' if kinds == usual else others}.",
                    "Write this key with the same type in every record.",
                    otherwise=severity_for_any_reader(context),
                )


@rule(
    "absent-key",
    group=Group.ANY_KEY,
    finds="A key is missing from a few records, but nearly all records in the split have it. It "
    "is missing from at most 2% of the records. In a small split, up to three records may "
    "lack it, but at most 12.5%.",
    why="A `FixedLenFeature` without a default value stops at the first record that lacks the "
    "key, which can be hours into training. If the key is present but has no value, the "
    "finding is only a note. Tables often store missing values like this.",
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
                f"{COUNT} {HAVE} no {'value for ' if is_marked else ''}{_names(keys)}, unlike the "
                "other records in the split.",
                "Write a value in every record, or read the key with a default_value or as a "
                "VarLenFeature.",
                otherwise="note" if is_marked else "warning",
            )


@rule(
    "odd-length",
    group=Group.ANY_KEY,
    finds="A key has the same number of values in nearly all records of a split, but a different "
    "number in a few records. The rule also compares the number of values in each step of a "
    "feature list, and the number of bytes in a raw array.",
    why="A `FixedLenFeature` or a `reshape` stops at the first record that has a different length.",
    fix="Pad or truncate the values to the same length. If the length is allowed to vary, read "
    "the key as a `VarLenFeature`.",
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
        also = (
            " The same records also have an unusual length for "
            f"{_names(other for other, _ in others)}."
        )
        yield Violation(
            message=f"{printable(key.name)} has {usual} in most records, but a different length "
            f"in {COUNT}." + (also if others else ""),
            fix="Write the same number of values in every record. If the length is allowed to "
            "vary, read the key as a VarLenFeature.",
            count=count,
            examples=examples_in_order(split, odd),
            otherwise="warning",
        )


@rule(
    "non-finite-value",
    group=Group.ANY_KEY,
    finds="A float list under any key contains NaN or infinity. A separate rule checks box "
    "coordinates.",
    why="One such value in a batch makes the loss NaN, and then every weight becomes NaN.",
    fix="Replace the values when you write or read the records, or run `fastscan fix --drop "
    "non-finite-value` to remove those records.",
    symptoms=nan_loss(3),
)
@each_split
def non_finite_value(split: ScannedSplit) -> Verdicts:
    yield from _gaps(split)
    for key in split.unjudged_keys:
        for what, tally in (("NaN", key.nan), ("an infinite value", key.infinite)):
            yield from violations_from(
                tally,
                f"{printable(key.name)} contains {what} in {COUNT}.",
                "Replace these values when you write or read the records.",
                otherwise="warning",
            )
