"""Turns a summary into a schema, and a schema into a TensorFlow feature spec."""

from __future__ import annotations

import re

from fastscan._results.schema import Feature, Schema
from fastscan._scan.count import build_count
from fastscan._scan.key_statistics import feature_of
from fastscan._scan.summary import Summary
from fastscan._scan.tally import text
from fastscan._words import valid

_DTYPES = {"bytes": "tf.string", "float": "tf.float32", "int64": "tf.int64"}
# Parts of a key that mark a list with an entry for each object, in known layouts and others.
_PER_OBJECT = re.compile(
    r"(?i)(^|[/_.])(b?objects?|regions?|b?box(es)?|faces|[xy](min|max)s?)($|[/_.])"
)


def build_schema(summary: Summary) -> Schema:
    raw = summary.schema
    features, lists = (
        {text(key): feature_of(key, entry) for key, entry in table["entries"]}
        for table in (raw["features"], raw["feature_lists"])
    )
    overflowed = raw["features"]["overflowed"] or raw["feature_lists"]["overflowed"]
    return Schema(
        **vars(build_count(summary)),
        features=tuple(features.values()),
        feature_lists=tuple(lists.values()),
        sequence_records=raw["sequences"],
        unparsable_records=raw["unparsable"],
        limits_reached=("keys",) if overflowed else (),
        code=_code(summary, features, lists, overflowed),
    )


def _code(
    summary: Summary, features: dict[str, Feature], lists: dict[str, Feature], overflowed: bool
) -> str:
    parsable = summary.records - summary.schema["unparsable"]
    lines = ["import tensorflow as tf", ""]
    if overflowed:
        lines += ["# Some keys are not listed: there are too many, or they are too long.", ""]
    if unparsable := summary.records - parsable:
        lines += [
            f"# Records that no spec can parse, since they are not Examples: {unparsable}",
            "",
        ]

    def is_fixed(key: str, feature: Feature) -> bool:
        per_object = _PER_OBJECT.search(key) or any(
            layout.is_per_object(key) for layout in summary.layouts
        )
        always = feature.records == parsable or feature.steps is not None
        return always and not per_object and feature.length.min == feature.length.max > 0

    for name, table in (
        (("context_spec", features), ("sequence_spec", lists))
        if lists
        else (("feature_spec", features),)
    ):
        entries = (
            _entry(key, feature, is_fixed(key, feature), parsable) for key, feature in table.items()
        )
        lines += [f"{name} = {{", *(f"    {entry}" for entry in entries), "}", ""]
    return "\n".join(lines)


def _entry(key: str, feature: Feature, fixed: bool, records: int) -> str:
    """One line of a spec. `ascii` makes any key a literal that stays on its line."""
    kinds = [kind for kind in feature.types if kind != "none"] or ["bytes"]
    if valid(key) != key or not key:
        return f"# {key!a} is left out: TensorFlow cannot ask for a key that is empty or not UTF-8."
    if len(kinds) > 1 or kinds == ["malformed"]:
        return f"# {key!a} is left out: its lists are {' and '.join(kinds)}, so parsing it fails."
    dtype = _DTYPES[kinds[0]]
    if not fixed:
        return f"{key!a}: tf.io.VarLenFeature({dtype}),"
    shape = [] if feature.length.max == 1 else [feature.length.max]
    if feature.steps is None:
        return f"{key!a}: tf.io.FixedLenFeature({shape}, {dtype}),"
    missing = ", allow_missing=True" if feature.records < records else ""
    return f"{key!a}: tf.io.FixedLenSequenceFeature({shape}, {dtype}{missing}),"
