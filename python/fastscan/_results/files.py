"""Locations, damage, and what `count` returns."""

from __future__ import annotations

from fastscan._results.frozen import Document, Frozen
from fastscan._words import counted

# TensorFlow decompresses ahead of the current record. With these kinds of damage it fails early,
# and loses the records that it had decompressed but not yet returned.
FOUND_EARLY = frozenset({"corrupt-stream", "trailing-data"})


class Location(Frozen):
    """The position of a record in a file.

    To create one for `record_at`, you need only `path` and `record`.
    """

    path: str
    record: int
    """The number of the record in its file, counted from 0."""
    offset: int = -1
    """Where the record starts, in uncompressed bytes, as in TensorFlow's error messages."""
    name: str | None = None
    """The image's file name or source id, or None."""


class Damage(Frozen):
    """A range of bytes in a file that contains no intact record."""

    kind: str
    """The kind of damage, such as `corrupt-payload`."""
    record: int
    offset: int
    """Where the damage starts, in uncompressed bytes."""
    bytes: int
    """The length of the damaged range."""
    message: str
    tensorflow_error: str | None
    """The error that TensorFlow raises here, or None if it stops without an error."""
    _content: str = ""
    """What a file that is not a TFRecord file contains, such as `git-lfs`."""


class File(Frozen):
    """One scanned file, with its size, its number of records and any damage."""

    path: str
    bytes: int
    records: int
    """The number of intact records, including records after damage."""
    compression: str
    """`none`, `gzip` or `zlib`."""
    damage: tuple[Damage, ...]
    """The first 100 damaged ranges."""
    damaged_spans: int
    """The total number of damaged ranges."""
    tensorflow_records: int
    """The number of records before the first damage, where TensorFlow stops reading."""


class MissingShards(Frozen):
    """A set of shards, named like `train-00003-of-00010`, of which some are not in the input."""

    pattern: str
    total: int
    """The number of shards that the set should have, according to the file names."""
    count: int
    """The number of missing shards."""
    numbers: tuple[int, ...]
    """The numbers of the first 100 missing shards."""


class Count(Document):
    """The result of `count`: the number of records, and any damage in the files."""

    records: int
    """The number of intact records, including records after damage."""
    bytes: int
    """The total size of the files."""
    checksums_verified: bool
    """Whether the checksums of the record data were verified. `fast` skips them."""
    files: tuple[File, ...]
    """The result for each file."""
    missing_shards: tuple[MissingShards, ...]
    """The sets of shards that are incomplete."""

    @property
    def ok(self) -> bool:
        """Whether no file is damaged."""
        return not any(file.damage for file in self.files)

    def __int__(self) -> int:
        return self.records

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self._headline())}>"

    def _headline(self) -> list[str]:
        size = f"{counted(self.records, 'record')} in {counted(len(self.files), 'file')}"
        return [size] if self.ok else [size, "damaged"]
