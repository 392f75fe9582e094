"""The schema, as a table of keys."""

from __future__ import annotations

from fastscan._render.facts import schema_row
from fastscan._render.terminal.screen import Screen
from fastscan._render.terminal.stats import headline
from fastscan._results.schema import Feature, Schema
from fastscan._words import counted, shortened

_VALUES_SHOWN = 3
_LEVELS, _ASCII_LEVELS = "_▁▂▃▄▅▆▇█", "_.:-=+*#@"


def print_schema(schema: Schema) -> None:
    screen = Screen()
    kind = ", SequenceExample" if schema.sequence_records else ""
    screen.line(headline(schema) + kind, "bold")
    for title, features in (("Key", schema.features), ("Feature list", schema.feature_lists)):
        if features:
            screen.show()
            screen.table(
                [title, "type", "records", "length", "values"], map(schema_row, features), "klrll"
            )
    _print_statistics(screen, schema.features + schema.feature_lists)
    notes = []
    if schema.records and not schema.features + schema.feature_lists:
        notes.append(
            "No record has any features. The records may be another type of protobuf message, "
            "not tf.train.Example."
        )
    if schema.records and schema.unparsable_records == schema.records:
        notes = [
            "None of the records is a tf.train.Example. "
            "Run `fastscan show` to print their protobuf fields by number."
        ]
    elif schema.unparsable_records:
        notes.append(
            f"TensorFlow cannot parse {counted(schema.unparsable_records, 'record')} as an Example."
        )
    if schema.limits_reached:
        notes.append(
            "Some keys are not listed, because there are too many keys or they are too long."
        )
    for note in notes:
        screen.show()
        screen.line(note, "yellow")
    screen.damage(schema.files)


def _print_statistics(screen: Screen, features: tuple[Feature, ...]) -> None:
    levels = _LEVELS if screen.unicode else _ASCII_LEVELS
    numbers = [
        (
            feature.key,
            f"{feature.mean:.4g}",
            f"{feature.std:.4g}",
            f"{feature.zeros:,}",
            _histogram(feature, levels),
        )
        for feature in features
        if feature.values and feature.values.min < feature.values.max
    ]
    if numbers:
        screen.show()
        screen.table(["Numbers", "mean", "std", "zeros", "histogram"], numbers, "krrrl")
    counts = [
        (feature.key, _distinct(feature), _contents(feature))
        for feature in features
        if feature.distinct or feature.contents
    ]
    if counts:
        screen.show()
        screen.table(["Values", "distinct", "most common"], counts, "krl")


def _histogram(feature: Feature, levels: str) -> str:
    """Return a one-line histogram, in which only empty bins get the lowest level."""
    largest, steps = max(span.count for span in feature.histogram), len(levels) - 1
    return "".join(levels[-(-steps * span.count // largest)] for span in feature.histogram)


def _distinct(feature: Feature) -> str:
    return f"{'about ' if feature.distinct_is_estimate else ''}{feature.distinct:,}"


def _contents(feature: Feature) -> str:
    """Return the most common values, or the kinds of content if the values are not text."""
    if feature.contents.keys() <= {"text", "empty"}:
        entries = [(shortened(str(entry.value), 24) or "''", entry.count) for entry in feature.top]
        return _first_few(entries) or ("text" if feature.contents else "")
    sizes = [(f"{size.width}x{size.height}", size.count) for size in feature.image_sizes]
    shapes = [(f"{tensor.dtype} {list(tensor.shape)}", tensor.count) for tensor in feature.tensors]
    groups = (list(feature.contents.items()), sizes, shapes)
    return "; ".join(_first_few(group) for group in groups if group)


def _first_few(entries: list[tuple[str, int]]) -> str:
    shown = ", ".join(f"{name} ({count:,})" for name, count in entries[:_VALUES_SHOWN])
    return f"{shown}, ..." if len(entries) > _VALUES_SHOWN else shown
