"""What `convert` returns."""

from __future__ import annotations

from fastscan._results.check import Report
from fastscan._results.frozen import Document, Frozen
from fastscan._words import counted


class ConvertedSplit(Frozen):
    """The number of images and boxes that were written for one split."""

    name: str
    images: int
    boxes: int


class ConvertedClass(Frozen):
    """A class in the output, with its number of boxes."""

    id: int
    name: str
    boxes: int


class Problem(Frozen):
    """A problem in the input, which usually means that an image or a box was skipped."""

    path: str
    line: int | None
    """The line number, if the problem is in an annotation file and the line is known."""
    record: int | None
    """The record number, if the problem is in a TFRecord file."""
    kind: str
    message: str

    def __str__(self) -> str:
        line = f":{self.line}" if self.line else ""
        record = "" if self.record is None else f" record {self.record}"
        return f"{self.path}{line}{record}: {self.message}"


class PlannedSplit(Frozen):
    """A split that was found in the source, and the files that belong to it."""

    name: str | None
    """The split's name, or None if the files do not name one.

    A split column or the image folders may still define splits.
    """
    paths: tuple[str, ...]
    """The split's annotation files or folders, or the paths that the manifest lists for it."""
    source: str
    """How fastscan decided that these paths belong to this split."""


class LeftOut(Frozen):
    """An annotation file or folder that was not converted, and the reason."""

    path: str
    reason: str


class ConversionPlan(Frozen):
    """How fastscan read the source dataset, and what each decision was based on."""

    format_source: str
    """What determined the annotation format."""
    splits: tuple[PlannedSplit, ...]
    image_folders: tuple[str, ...]
    """The folders that were searched for images."""
    class_source: str
    """Where the classes came from."""
    left_out: tuple[LeftOut, ...]
    """Annotations that are in the source folder, but are not part of the dataset."""


class Skipped(Frozen):
    """The images that were skipped for one reason, with their number and a few examples."""

    reason: str
    images: int
    examples: tuple[str, ...]


class Conversion(Document):
    """The result of `convert`: what was written, what was skipped, and a check of the output."""

    ok: bool
    """Whether there were no problems, and the new records pass the check."""
    dry_run: bool
    """Whether this was a dry run. The other fields then say what would be written."""
    source_format: str
    target_format: str
    plan: ConversionPlan | None
    """How the annotations were read, or None when converting from records."""
    images_found: int | None
    """The number of images written plus skipped, or None when converting from records."""
    images: int
    """The number of images that were written. For Parquet, it is the number of records."""
    skipped: tuple[Skipped, ...]
    boxes: int
    splits: tuple[ConvertedSplit, ...]
    classes: tuple[ConvertedClass, ...]
    outputs: tuple[str, ...]
    """The paths that were written."""
    label_map: str | None
    """The path of the new label map, or None."""
    unannotated: int
    """The number of images without annotations, whether or not they were written."""
    problem_count: int
    """The total number of problems."""
    problems: tuple[Problem, ...]
    """The first 100,000 problems."""
    log: str | None
    """The path of the file that lists the problems, or None."""
    notes: tuple[str, ...]
    """Notes on the decisions that fastscan made during the conversion."""
    check: Report | None
    """The report for the new records. It is None in a dry run or when converting from records."""

    def __repr__(self) -> str:
        written = f"{counted(self.images, 'image')} and {counted(self.boxes, 'box')}"
        if self.target_format == "parquet":
            written = counted(self.images, "record")
        verdict = f"; {self.check._verdict()}" if self.check else ""
        return (
            f"<Conversion: {written} from {self.source_format} to {self.target_format}, "
            f"{counted(self.problem_count, 'problem')}{verdict}>"
        )
