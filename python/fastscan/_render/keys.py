"""Describes the statistics of each key in words, for both the terminal and HTML."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from fastscan._results.schema import Feature, Range
from fastscan._results.splits import SplitStats
from fastscan._results.stats import DeclaredShape, Stats
from fastscan._words import byte_size, counted, printable, shortened

_COMMONEST = 3
_VALUE_CHARACTERS = 32
# Integers with no more distinct values than this are read as categories, and not as measurements.
_FEW_VALUES = 10


def keys_of(stats: Stats | SplitStats) -> dict[str, Feature]:
    """Return the features by label. Feature lists get "(list)", since names can be the same."""
    lists = {f"{feature.key} (list)": feature for feature in stats.feature_lists}
    return {feature.key: feature for feature in stats.features} | lists


def number(value: float) -> str:
    if isinstance(value, int) or 1_000 <= abs(value) < 1e12:
        return f"{round(value):,}"
    return f"{value:.4g}"


def share(part: int, whole: int) -> str:
    """Return a rounded percentage, which is 0% or 100% only if that is exact."""
    rounded = round(100 * part / max(whole, 1))
    if 0 < part < whole and rounded in (0, 100):
        return ">99%" if rounded else "<1%"
    return f"{rounded}%"


def value_label(value: int | str) -> str:
    if isinstance(value, int):
        return str(value)
    return shortened(printable(value), _VALUE_CHARACTERS) if value.strip() else repr(value)


def is_categorical(feature: Feature) -> bool:
    """Return whether the most common values describe the key better than a range or a size."""
    if not feature.top or feature.contents.keys() - {"text", "empty"}:
        return False
    # Long texts are truncated, so different values with the same start would look identical.
    if len({row.value for row in feature.top}) < len(feature.top):
        return False
    return bool(feature.contents) or (feature.distinct or 0) <= _FEW_VALUES


def _span(span: Range, joint: str = " to ") -> str:
    return joint.join(dict.fromkeys(map(number, (span.min, span.max))))


def _shape(sizes: Sequence[int | str | None]) -> str:
    return f"[{','.join('?' if size is None else str(size) for size in sizes)}]" if sizes else ""


def type_label(feature: Feature, declared: DeclaredShape | None) -> str:
    """Return the type that `features.json` declares, or else the stored type and list length."""
    if declared and declared._first_dimension:
        return declared.dtype + _shape([_span(declared._first_dimension, "-"), *declared.shape[1:]])
    if declared:
        return declared.dtype + _shape(declared.shape)
    kinds = "/".join(kind for kind in feature.types if kind != "none") or "empty"
    return kinds if feature.length.max <= 1 else f"{kinds}[{_span(feature.length, '-')}]"


def description(feature: Feature, records: int, *, with_length: bool = False) -> str:
    """Describe the key's values, and in how many of the `records` it occurs."""
    if not feature.count:
        return "no values"
    parts = [*_contents(feature), *_values(feature)]
    if feature.steps:
        parts.append(f"{_span(feature.steps)} steps")
    elif with_length and feature.length.max > 1:
        parts.append(f"{_span(feature.length)} values in a record")
    if feature.nans:
        parts.append(f"{feature.nans:,} NaN")
    if infinite := feature.non_finite - feature.nans:
        parts.append(f"{infinite:,} infinite")
    if (present := feature.records_with_values) < records:
        parts.insert(0, f"in {counted(present, 'record')} ({share(present, records)})")
    return "; ".join(parts)


def _contents(feature: Feature) -> Iterator[str]:
    if not feature.contents.keys() - {"text", "empty"}:
        return
    names = {"other": "binary", "text": "text", "empty": "empty", "tensor": "serialized tensor"}
    yield ", ".join(
        f"{count:,} {names.get(kind, kind.upper())}"
        if feature.contents.keys() - {kind}
        else names.get(kind, kind.upper())
        for kind, count in feature.contents.items()
    )
    if len(sizes := feature.image_sizes) == 1:
        yield f"{sizes[0].width}x{sizes[0].height}"
    elif feature.image_widths and feature.image_heights:
        yield f"width {_span(feature.image_widths)}, height {_span(feature.image_heights)}"
    if tensors := feature.tensors:
        first = tensors[0].dtype + _shape(tensors[0].shape)
        yield f"most often {first}" if tensors[1:] else first
    if lengths := feature.value_bytes:
        yield " to ".join(dict.fromkeys(map(byte_size, (lengths.min, lengths.max))))


def _values(feature: Feature) -> Iterator[str]:
    distinct, top = feature.distinct, feature.top
    if is_categorical(feature):
        if distinct == 1:
            yield ("always " if feature.count > 1 else "") + value_label(top[0].value)
        elif distinct == feature.count:
            yield f"all different, such as {value_label(top[0].value)}"
        else:
            shown = (
                f"{value_label(row.value)} ({share(row.count, feature.count)})"
                for row in top[:_COMMONEST]
            )
            yield f"{distinct:,} distinct: {', '.join(shown)}"
    elif (span := feature.values) and span.min == span.max:
        yield ("always " if feature.count > 1 and not feature.non_finite else "") + _span(span)
    elif feature.mean is not None and feature.std is not None:
        moments = f"mean {number(feature.mean)}, std {number(feature.std)}"
        yield f"{_span(span)}, {moments}" if span else moments
        if feature.zeros:
            yield f"{share(feature.zeros, feature.count)} zeros"
    elif distinct and feature.count > 1:
        if feature.distinct_is_estimate:
            yield f"about {round(distinct, 1 - int(math.log10(distinct))):,} distinct"
        else:
            words = {1: "all the same", feature.count: "all different"}
            yield words.get(distinct, f"{distinct:,} distinct")
        if feature.sample and "text" in feature.contents:
            yield f"the first is {value_label(str(feature.sample[0]))}"


def key_rows(stats: Stats) -> list[tuple[str, str, str]]:
    """Return the name, the type and a description of each key."""
    rows = []
    for label, feature in keys_of(stats).items():
        declared = stats.declared_shapes.get(label)
        varies = declared is not None and None in declared.shape and not declared._first_dimension
        held = description(feature, stats.records, with_length=varies)
        rows.append((label, type_label(feature, declared), held))
    return rows


def split_rows(stats: Stats, splits: Sequence[SplitStats], most: int | None) -> list[list[str]]:
    """Return rows that compare the splits, for each of the first `most` keys."""
    tables, rows = [keys_of(split) for split in splits], []
    for label, whole in list(keys_of(stats).items())[:most] if any(tables) else ():
        own = [(table.get(label), split) for table, split in zip(tables, splits, strict=True)]
        figures = {}
        if whole.records_with_values < stats.records:
            figures["has a value"] = [
                share(feature.records_with_values if feature else 0, split.records)
                for feature, split in own
            ]
        if name := _figure_name(whole):
            figures[name] = [
                _figure(feature, whole) if feature and feature.count else "-" for feature, _ in own
            ]
        rows += [[f"{label}: {name}", *cells] for name, cells in figures.items()]
    return rows


def _has_usual_value(whole: Feature) -> bool:
    return is_categorical(whole) and whole.top[0].count * _FEW_VALUES >= whole.count > _FEW_VALUES


def _figure_name(whole: Feature) -> str | None:
    if whole.distinct == 1 or (whole.values and whole.values.min == whole.values.max):
        return None
    if _has_usual_value(whole):
        return value_label(whole.top[0].value)
    return "mean" if whole.mean is not None else "distinct" if whole.distinct else None


def _figure(feature: Feature, whole: Feature) -> str:
    if _has_usual_value(whole):
        counts = {row.value: row.count for row in feature.top}
        if whole.top[0].value in counts or len(counts) == feature.distinct:
            return share(counts.get(whole.top[0].value, 0), feature.count)
        return "rare"
    if whole.mean is not None:
        return "-" if feature.mean is None else number(feature.mean)
    return f"{'~' if feature.distinct_is_estimate else ''}{feature.distinct or 0:,}"
