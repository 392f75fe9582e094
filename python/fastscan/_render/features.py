"""A record's features as short lines, for the terminal and for notebooks."""

from __future__ import annotations

from fastscan._results.show import Blob, ClassIds, ShownRecord, Values
from fastscan._words import byte_size, counted, describe_bytes, encoded, printable

VALUES_IN_A_LINE = 6
_CHARS_IN_A_LINE = 64


def feature_rows(record: ShownRecord) -> list[tuple[str, str, str]]:
    """Return the key, the type with the length, and the first values of each feature."""
    lines = [(key, _type(feature), _values(feature)) for key, feature in record.features.items()]
    for key, sequence in record.feature_lists.items():
        first = "".join(f"first: {_type(step)} {_values(step)}" for step in sequence.steps[:1])
        lines.append((key, counted(sequence.length, "step"), first))
    return lines


def _type(feature: Values) -> str:
    kind = feature.type
    return kind if kind in ("none", "malformed") else f"{kind}[{feature.length:,}]"


def _values(feature: Values) -> str:
    values, total = feature.values, feature.length
    if feature.type == "malformed":
        return "TensorFlow cannot parse this list"
    if not values:
        return "<pixel values>" if total else ""
    if feature.type == "float" and isinstance(mask := values[0], Blob):
        masks = counted(4 * total // mask.bytes, "mask")
        return f"<{masks} of {mask.width}x{mask.height}, {byte_size(4 * total)}>"
    words: list[str] = []
    for index, value in enumerate(values[:VALUES_IN_A_LINE]):
        name = feature.names[index] if isinstance(feature, ClassIds) else None
        word = _word(value, feature.type) + (f" ({_start(name)})" if name else "")
        if words and len(", ".join([*words, word])) > _CHARS_IN_A_LINE:
            break
        words.append(word)
    if total > len(words):
        words.append("...")
    return ", ".join(words)


def blob_label(blob: Blob) -> str:
    size = "" if blob.width is None else f" {blob.width}x{blob.height}"
    return f"<{blob.format}{size}, {byte_size(blob.bytes)}>"


def _word(value: float | str | Blob, kind: str) -> str:
    if isinstance(value, Blob):
        return blob_label(value)
    if kind == "bytes":
        return f"'{_start(str(value))}'"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _start(text: str) -> str:
    text = printable(text)
    return describe_bytes(text, len(encoded(text)))
