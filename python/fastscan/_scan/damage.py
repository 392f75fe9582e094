"""Describes each file's damage, and the error that TensorFlow gives for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastscan import _core
from fastscan._results.files import Damage, File
from fastscan._scan.summary import Summary
from fastscan._words import byte_size, counted

if TYPE_CHECKING:
    from fastscan._scan import wire

HEADER_BYTES = 12
FRAMING_BYTES = 16

CONTENTS = {
    "git-lfs": "a Git LFS pointer",
    "html": "an HTML page",
    "xml": "XML",
    "json": "JSON text",
    "label-map": "a label map",
    "text": "text",
    "zip": "a ZIP archive",
    "tar": "a tar archive",
    "7z": "a 7z archive",
    "rar": "a RAR archive",
    "gzip": "gzip data that cannot be decompressed",
    "bzip2": "bzip2 data",
    "xz": "xz data",
    "zstd": "Zstandard data",
    "snappy": "possibly Snappy data, which fastscan does not read",
    "png": "a PNG image",
    "jpeg": "a JPEG image",
    "pdf": "a PDF document",
    "hdf5": "an HDF5 file",
    "numpy": "a NumPy array",
    "parquet": "a Parquet file",
    "array-record": "ArrayRecord (Riegeli) data, which fastscan does not read",
    "zeros": "only zero bytes at its start",
    "binary": "binary data of an unknown kind",
}

_STREAM_FAULTS = {
    "trailing-data": "other bytes follow the compressed stream",
    "empty-member": "an empty gzip member is followed by more members",
    "joined-stream": "a second zlib stream follows the first",
}
_PLAIN_RECORDS = "uncompressed records follow the compressed stream"


def is_joint(span: Damage) -> bool:
    """Whether it is only a place where TensorFlow stops, with no byte lost."""
    return span.kind in ("empty-member", "joined-stream") or span.message == _PLAIN_RECORDS


def describe_damage(raw: wire.Damage, compression: str = "none") -> Damage:
    message, error = _meaning(raw, compression)
    return Damage(
        kind=raw["kind"],
        record=raw["record"],
        offset=raw["offset"],
        bytes=raw["bytes"],
        message=message,
        tensorflow_error=error,
        _content=raw["detail"] if raw["kind"] == "not-tfrecord" else "",
    )


def _meaning(raw: wire.Damage, compression: str) -> tuple[str, str | None]:
    kind, offset, length, claimed = raw["kind"], raw["offset"], raw["bytes"], raw["claimed"]
    passed = counted(length, "byte")
    corrupted = f"corrupted record at {offset}" if length >= HEADER_BYTES else None
    if kind == "not-tfrecord":
        return f"this is not a TFRecord file: it contains {CONTENTS[raw['detail']]}", corrupted
    if kind == "corrupt-header":
        error = f"corrupted record at {offset}"
        return f"the checksum of the record's length is wrong; skipped {passed}", error
    if kind == "corrupt-payload":
        error = f"corrupted record at {offset + HEADER_BYTES}"
        return f"the checksum of the record's data is wrong; skipped {passed}", error
    if kind == "oversized" and claimed is not None:
        limit = f"{_core.MOST_RECORD_BYTES >> 30} GiB"
        message = (
            f"the record's header gives a size of {byte_size(claimed)}, which is over fastscan's "
            f"limit of {limit}"
        )
        return message, f"truncated record at {offset}"
    if kind == "truncated" and claimed is not None:
        held = max(length - HEADER_BYTES, 0)
        message = (
            f"the record is cut off: the file has only {held:,} of its {claimed + 4:,} bytes "
            "after the header"
        )
        return message, f"truncated record at {offset}"
    if kind == "truncated":
        place = (
            f"{passed} into a record's header"
            if length
            else "before the compressed stream is complete"
        )
        return f"the file ends {place}", None
    if kind == "corrupt-stream":
        return (
            f"the compressed data is corrupt ({raw['detail']})",
            f"inflate() failed: {raw['detail']}",
        )
    rejected = kind == "trailing-data" and compression == "gzip"
    message = _PLAIN_RECORDS if raw["detail"] == "records" else _STREAM_FAULTS[kind]
    return message, "inflate() failed: incorrect header check" if rejected else None


def describe_files(summary: Summary) -> tuple[File, ...]:
    return tuple(
        File(
            path=found.path,
            bytes=found.size or getattr(found.remote, "length", None) or raw["stream_bytes"],
            records=raw["records"],
            compression=raw["compression"],
            damage=tuple(describe_damage(span, raw["compression"]) for span in raw["damage"]),
            damaged_spans=raw["damaged_spans"],
            tensorflow_records=raw["damage"][0]["record"] if raw["damage"] else raw["records"],
        )
        for found, raw in zip(summary.inputs, summary.files, strict=True)
    )


def not_an_example(record: int, offset: int, length: int, what: str = "the payload") -> Damage:
    """Describe a record that has valid checksums but cannot be parsed as an Example."""
    return Damage(
        kind="not-example",
        record=record,
        offset=offset,
        bytes=length + FRAMING_BYTES,
        message=f"TensorFlow's Example parser rejects {what}",
        tensorflow_error="Could not parse example input",
    )
