"""The options of `convert`."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fastscan import _core
from fastscan._errors import InputError, UsageError
from fastscan._files.annotations.detection import FORMATS
from fastscan._files.find import Path, Paths, as_patterns
from fastscan._files.urls import is_url
from fastscan._results.frozen import Frozen
from fastscan._scan.box_formats import BoxFormat
from fastscan._words import printable, quoted

RECORDS = "tfrecord"
PARQUET = "parquet"
LOG = "problems.txt"
CHOICES = {"drawn_on": ("upright", "stored"), "pixels_of": ("annotation", "image")}


class ConvertOptions(Frozen):
    source: Paths
    out: Path
    source_format: str | None = None
    to: str | None = None
    images: Path | None = None
    label_map: Path | None = None
    masks: bool = False
    dry_run: bool = False
    encoding: str = "utf-8"
    boxes_as: str | Mapping[str, str] | None = None
    drawn_on: str | None = None
    pixels_of: str | None = None
    decode: bool = True

    @property
    def sources(self) -> list[str]:
        return as_patterns(self.source)

    def box_format_of(self, split: str) -> dict[str, str | None] | None:
        """Return a split's `--boxes-as` format. Without a unit, the format's default applies."""
        given = self.boxes_as.get(split) if isinstance(self.boxes_as, Mapping) else self.boxes_as
        if given is None:
            return None
        form, unit = BoxFormat.parse(given)
        return {"form": form, "unit": unit if ":" in given else None}

    def checked(self) -> ConvertOptions:
        for name, formats in ((self.source_format, [*FORMATS]), (self.to, [*FORMATS, PARQUET])):
            if name not in (None, RECORDS, *formats):
                raise UsageError(
                    f"unknown format {quoted(str(name))}; choose from {', '.join(formats)}"
                )
        if self.to == PARQUET and (self.masks or self.label_map is not None):
            flag = "--masks" if self.masks else "--label-map"
            raise UsageError(f"--to parquet copies every key as it is, so {flag} cannot be used")
        for option, choices in CHOICES.items():
            if getattr(self, option) not in (None, *choices):
                raise UsageError(f"{option} must be {' or '.join(choices)}")
        to, sources = None if self.to == RECORDS else self.to, self.sources
        if not sources:
            raise UsageError("there is nothing to convert. Give a file or a folder as SOURCE")
        if to:
            self._refuse_options_of_reading()
        else:
            self._refuse_absent(sources)
        return self._replace(source=sources, out=os.fsdecode(self.out), to=to)

    def _refuse_options_of_reading(self) -> None:
        if self.source_format in FORMATS or self.images is not None:
            raise UsageError(
                "--to only converts from TFRecord files. Convert the annotations to records "
                "first, and then run convert --to on those records"
            )
        for option in ("dry_run", "encoding", "boxes_as", *CHOICES):
            if getattr(self, option) != getattr(ConvertOptions, option):
                flag = f"--{option.replace('_', '-')}"
                raise UsageError(
                    f"{flag} only applies when reading annotations, so it cannot be used with --to"
                )

    def _refuse_absent(self, sources: list[str]) -> None:
        if self.source_format == RECORDS:
            raise UsageError(
                "the output format is missing. Add --to with the format to convert the records to"
            )
        _core.decode_text(b"", self.encoding)  # It refuses an unknown encoding.
        for path in sources:
            if is_url(path):
                raise UsageError(
                    "annotations and images can only be read from local files. Copy them to "
                    "this machine first"
                )
            if not os.path.exists(path):
                raise InputError(f"no such file or folder: {printable(path)}")
        if self.images is not None and not os.path.isdir(self.images):
            raise InputError(f"no such folder: {printable(os.fsdecode(self.images))}")
