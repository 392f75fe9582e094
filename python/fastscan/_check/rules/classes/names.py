"""Rules about class names that are spelt or numbered inconsistently."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from fastscan import _core
from fastscan._check import needs
from fastscan._check.analysis.class_numbering import may_have_ids
from fastscan._check.analysis.spelling import as_seen, folded
from fastscan._check.context import Context, ScannedSplit
from fastscan._check.groups import Group
from fastscan._check.rule import rule, zero_score
from fastscan._check.violation import (
    COUNT,
    HAVE,
    Unchecked,
    Verdicts,
    Violation,
    example,
    file_example,
)
from fastscan._formats.labels.model import LabelMap
from fastscan._scan.tally import ClassTally
from fastscan._words import encoded, listed, printable, quoted

_NAMED = 5
# The core keeps only the start of a very long text, which `--rename` would not find.
_LONGEST_UNTRUNCATED = 1000


@rule(
    "class-spelling",
    group=Group.CLASS_NAMES,
    finds="Class names differ only in upper or lower case, spaces, separators or Unicode form. "
    "Single letters such as 'A' and 'a' count as different classes.",
    why="A converter that collects class names from the annotations creates one class for each "
    "spelling. The model must then separate objects that look the same, and it is penalised when "
    "it cannot.",
    fix="Use `fastscan fix --rename` to keep one spelling. If the label map gives visibly "
    "different spellings their own ids, this may be intentional, so the finding is only a note.",
    droppable=False,
)
def class_spelling(context: Context) -> Verdicts:
    if not all(split.summary.has_every_class for split in context.splits):
        most = _core.MOST_CLASSES
        yield Unchecked(
            f"there are more than {most:,} classes, and only that many were checked", True
        )
    rows = [row for split in context.splits for row in split.classes if row.text]
    if mapped := next((split for split in context.splits if split.ids_by_text), None):
        yield from _spellings_in_map(mapped, rows)
        return
    # Another rule reports a spelling that is not in the list, and suggests the list's spelling.
    if names := {item.name for label_map in context.label_maps for item in label_map.names}:
        known = set(map(folded, names))
        rows = [row for row in rows if row.text in names or folded(row.text or "") not in known]
    if renames := _renames(rows, folded):
        yield _spellings_without_map(context, rows, renames)


def _renames(rows: list[ClassTally], name_of: Callable[[str], str]) -> dict[str, str]:
    """Map each unusual spelling to the most common spelling without invisible characters."""
    seen = {row.text: as_seen(row.text) for row in rows if row.text}
    boxes: Counter[str] = Counter()
    for row in rows:
        boxes[seen[row.text or ""]] += row.tally.count
    usual: dict[str, str] = {}
    ranked = sorted(seen, key=lambda text: (seen[text] != text, -boxes[seen[text]], text))
    pairs = ((text, usual.setdefault(name_of(text), text)) for text in ranked)
    return {text: kept for text, kept in pairs if text != kept}


def _spellings_in_map(split: ScannedSplit, rows: list[ClassTally]) -> Verdicts:
    """Report spellings of one name that have different ids in the label map.

    Another rule reports spellings that are not in the map. Spellings with the same id are already
    one class.
    """
    table = split.ids_by_text or {}
    rows = [row for row in rows if row.text in table]

    def apart(renames: dict[str, str]) -> dict[str, str]:
        return {old: new for old, new in renames.items() if table[old] != table[new]}

    if unseen := apart(_renames(rows, as_seen)):
        one_map = len(split.context.label_maps) == 1
        yield _spellings(rows, unseen)._replace(
            fix="Use one spelling in both the records and the label map.",
            reactions=split.reactions("class.spellings"),
            repair=_flags(unseen, "--relabel") if one_map else None,
        )
    if visible := apart(_renames([row for row in rows if row.text not in unseen], folded)):
        yield _spellings(rows, visible)._replace(
            fix="The label map gives each spelling its own id. If that is not intentional, use "
            "only one spelling.",
            otherwise="note",
        )


def _spellings_without_map(
    context: Context, rows: list[ClassTally], renames: dict[str, str]
) -> Violation:
    def name(row: ClassTally) -> str | None:
        return renames.get(row.text or "", row.text)

    kept = set(renames.values())
    hit = [row for row in rows if name(row) in kept]
    renumber = not _is_function((name(row), row.id) for row in hit if row.id is not None)
    unnumbered = all(row.id is None for row in hit)
    # New ids would contradict a map that could not be read, or boxes that have only an id.
    free = not may_have_ids(context) and all(
        row.text for split in context.splits for row in split.classes
    )
    renumbering = ["--compact-ids"] if renumber else []
    repair = _flags(renames, *renumbering) if free or not renumber else None
    return _spellings(rows, renames)._replace(
        fix="If these names mean the same class, use only one spelling.",
        reactions=context.splits[0].reactions(
            "class.spellings", lambda view: renumber or (unnumbered and view.reads_text)
        ),
        repair=repair,
        loses="This command merges the spellings into one class and gives the classes new ids."
        if repair and renumber
        else "",
    )


def _is_function(pairs: Iterable[tuple[object, object]]) -> bool:
    distinct = set(pairs)
    return len(distinct) == len(dict(distinct))


def _flags(renames: Mapping[str, str], *more: str) -> tuple[str, ...] | None:
    texts = [*renames, *renames.values()]
    if any(set(text) & set("=\0") or len(encoded(text)) > _LONGEST_UNTRUNCATED for text in texts):
        return None
    words = []
    for old, new in renames.items():
        # A value that starts with a dash would be parsed as a flag.
        words += [f"--rename={old}={new}"] if old[0] == "-" else ["--rename", f"{old}={new}"]
    return (*words, *more)


def _spellings(rows: list[ClassTally], renames: Mapping[str, str]) -> Violation:
    others = defaultdict(list)
    for old, new in renames.items():
        others[new].append(_spelt_out(old))
    clauses = [
        f"{_spelt_out(new)} is also written as {listed(olds)}" for new, olds in others.items()
    ]
    odd = [row for row in rows if row.text in renames]
    occurrences = [(nth, at, row) for row in odd for nth, at in enumerate(row.tally.occurrences)]
    return Violation(
        message=f"{COUNT} {HAVE} a different spelling of a class name: {_first(clauses)}.",
        fix="",
        count=sum(row.tally.count for row in odd),
        unit="box",
        examples=[
            example(at, _spelt_out(row.text or ""))
            for _, at, row in sorted(occurrences, key=lambda pair: pair[0])
        ],
        otherwise="warning",
        at_most="warning",
    )


def _spelt_out(text: str) -> str:
    """Quote a name, with escapes if it would look the same as its composed Unicode form."""
    return quoted(text if unicodedata.is_normalized("NFC", text) else ascii(text)[1:-1])


def _first(clauses: list[str]) -> str:
    rest = len(clauses) - _NAMED
    named = "; ".join(clauses[:_NAMED])
    return f"{named}; and {rest:,} more" if rest > 0 else named


@rule(
    "label-map-conflict",
    group=Group.CLASS_NAMES,
    finds="The training and evaluation label maps give different ids to the same name, or "
    "different names to the same id.",
    why="Each input reader converts class names to ids with its own label map. So an id means "
    "one class in training and another class in evaluation.",
    fix="Use the same label map in every input reader.",
    symptoms=zero_score(1),
    needs=[needs.CONFIG],
    droppable=False,
)
def label_map_conflict(context: Context) -> Verdicts:
    for train in context.of_role("train"):
        for split in context.of_role("eval"):
            ours, theirs = train.label_map, split.label_map
            if ours and theirs and ours.items and theirs.items:
                yield from _conflicts(split, ours, theirs) if ours is not theirs else ()
            elif ours and ours is theirs and ours.names:
                continue
            elif any(view.reads_text for view in split.views):
                yield Unchecked(
                    "there is no usable label map"
                    if context.config or context.label_maps
                    else "it depends on the settings; add --config FILE",
                    could_matter=bool(context.config or context.label_maps),
                )


def _conflicts(split: ScannedSplit, train: LabelMap, scored: LabelMap) -> Verdicts:
    """Report names and ids on which the two label maps disagree.

    A class that is in only one map is not a conflict, because evaluation may score a subset.
    """
    learned = {text: class_id for text, class_id in train.ids_by_text().items() if text}
    by_name = {folded(text): class_id for text, class_id in learned.items()}
    names = {item.id: item.name for item in train.items}
    moved, renamed = {}, {}
    for item in scored.items:
        texts = [text for text in (item.name, item.display_name) if text]
        ids = [learned[text] for text in texts if text in learned] or [
            by_name[name] for name in map(folded, texts) if name in by_name
        ]
        if ids and item.id not in ids:
            moved[item] = (
                f"{quoted(item.name)} has id {ids[0]} in training but id {item.id} in evaluation"
            )
        elif not ids and item.id in names:
            renamed[item] = (
                f"id {item.id} is {quoted(names[item.id])} in training and {quoted(item.name)} in "
                "evaluation"
            )
    if not (clauses := moved | renamed):
        return
    table = split.ids_by_text or {}
    used = {table.get(row.text) if row.text else row.id for row in split.classes}
    yield Violation(
        message=f"{printable(scored.path)} disagrees with {printable(train.path)}: "
        f"{_first(list(clauses.values()))}.",
        fix=f"Use {printable(train.path)} in the evaluation input reader too."
        + (
            " Records without class names must use the ids from that label map."
            if any(row.text is None for row in split.classes)
            else ""
        ),
        count=1,
        unit="file",
        reactions=split.reactions("maps.differ", lambda view: view.reads_text),
        examples=[
            file_example(scored.path, f"line {item.line}" if item.line else "") for item in clauses
        ],
        otherwise="warning",
        # Another name for an id may be a translation, and a class without boxes is not scored.
        at_most="error" if any(item.id in used for item in moved) else "warning",
    )
