"""Scan TFRecord object-detection datasets, and learn what will break training before it starts.

This module holds the whole public API. Everything else is imported on first use, so that the
command line starts quickly.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any
from typing import overload as _overload

from fastscan._commands.arguments import typed as _typed
from fastscan._errors import (
    CheckError,
    DamageError,
    FastscanError,
    InputError,
    MissingExtraError,
    OutputError,
    UsageError,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from typing import Literal

    from numpy.typing import NDArray

    from fastscan._files.find import Path, Paths
    from fastscan._results.check import Finding, Report
    from fastscan._results.compare import Comparison
    from fastscan._results.convert import Conversion
    from fastscan._results.crosscheck import Crosscheck
    from fastscan._results.files import Count, Damage, Location
    from fastscan._results.fix import Repair
    from fastscan._results.record import Record
    from fastscan._results.schema import Schema
    from fastscan._results.stats import Stats
    from fastscan._results.table import Table
    from fastscan._scan.dataset import Dataset
    from fastscan._view.server import Viewer

    __version__: str

__all__ = [
    "CheckError",
    "Comparison",
    "Conversion",
    "Count",
    "Crosscheck",
    "Damage",
    "DamageError",
    "FastscanError",
    "Finding",
    "InputError",
    "Location",
    "MissingExtraError",
    "OutputError",
    "Record",
    "Repair",
    "Report",
    "Schema",
    "Stats",
    "Table",
    "UsageError",
    "boxes",
    "check",
    "compare",
    "convert",
    "count",
    "crosscheck",
    "dataset",
    "fix",
    "record_at",
    "records",
    "schema",
    "stats",
    "table",
    "view",
]


@_typed
def stats(
    paths: Paths,
    *,
    label_map: Path | None = None,
    fast: bool = False,
    html: Path | None = None,
    images: bool = True,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
    executor: Executor | None = None,
) -> Stats:
    """Compute exact statistics of a dataset's images, boxes, classes and masks, in one pass.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs.
        label_map: A file with the name of each class id, as `.pbtxt`, CSV, YAML or JSON. The
            default is the label map in the records' folder, if there is one.
        fast: Skip the image bytes. Payload checksums are then not verified, so only damage to the
            framing of records is found.
        html: Also write the report to this file, as one page that works offline.
        images: Whether that page includes pictures from the records.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.
        executor: A `concurrent.futures.Executor` or a Dask client to scan on. By default the scan
            runs in this process.

    Returns:
        The statistics of the whole dataset, with a summary of each split in `splits`. Damage raises
            no error: `ok` is then false, and `files` lists the damaged spans.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        OutputError: The `html` file cannot be written, or would replace an input.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._commands.stats import run, write_stats_page
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(
        threads=threads, layout=layout, key=key, anonymous=anonymous, executor=executor
    )
    if html is None:
        return run(scanner, paths, label_map=label_map, fast=fast).stats
    from fastscan._files.find import as_patterns
    from fastscan._report.options import report_options

    paths = as_patterns(paths)
    given = {"paths": paths, "label_map": label_map, "fast": fast, "layout": layout, "key": key}
    page = report_options(html, images, given)
    done = run(scanner, paths, label_map=label_map, fast=fast, schema=not fast)
    write_stats_page(scanner, done, page)
    return done.stats


@_typed
def count(
    paths: Paths,
    *,
    fast: bool = False,
    threads: int | None = None,
    anonymous: bool = False,
    executor: Executor | None = None,
) -> Count:
    """Count the intact records.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs.
        fast: Skip the image bytes. Payload checksums are then not verified, so only damage to the
            framing of records is found.
        threads: The number of threads. The default is one for each core that the process may use.
        anonymous: Read buckets without credentials.
        executor: A `concurrent.futures.Executor` or a Dask client to scan on. By default the scan
            runs in this process.

    Returns:
        The total in `records`, and the count of each file in `files`. Damage raises no error: `ok`
            is then false, and `files` lists the damaged spans.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._commands.count import run
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(threads=threads, anonymous=anonymous, executor=executor)
    return run(scanner, paths, fast=fast)


@_typed
def schema(
    paths: Paths,
    *,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
    executor: Executor | None = None,
) -> Schema:
    """List every feature key with its types, lengths, range of values and a sample.

    It reads any file of `Example` or `SequenceExample` records, with or without images.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.
        executor: A `concurrent.futures.Executor` or a Dask client to scan on. By default the scan
            runs in this process.

    Returns:
        The keys in `features` and `feature_lists`. `code` holds Python source that defines a
            TensorFlow feature spec for them. `ok` is false if a file is damaged.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._commands.schema import run
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(
        threads=threads, layout=layout, key=key, anonymous=anonymous, executor=executor
    )
    return run(scanner, paths)


@_typed
def crosscheck(
    paths: Paths,
    *,
    limit: int | None = None,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Crosscheck:
    """Read the same files with TensorFlow in a child process, and compare the two results.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs. A pipe is refused,
            because the files are read more than once.
        limit: Compare only this many records, from the start. By default all are compared.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.

    Returns:
        The figures of both readers. `agree` is false if they differ, and `disagreement` then has
            the first difference. `ok` is also false if a file is damaged.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        MissingExtraError: The `tensorflow` extra is not installed, or a URL needs the `remote`
            extra.
        FastscanError: The process that runs TensorFlow failed.
    """
    from fastscan._commands.crosscheck.compare import run
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    return run(scanner, paths, limit=limit)


@_typed
def check(
    paths: Paths | None = None,
    *,
    eval: Paths | None = None,
    config: Path | None = None,
    no_config: bool = False,
    trainer: str | None = None,
    hparams: Path | None = None,
    model: str | None = None,
    label_map: Path | None = None,
    num_classes: int | None = None,
    ram: float | str | None = None,
    decode: bool = True,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    strict: bool = False,
    examples: int | str | None = None,
    html: Path | None = None,
    images: bool = True,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
    executor: Executor | None = None,
) -> Report:
    """Find what will crash training or silently harm it, where it is, and how to fix it.

    One line protects a training script:

        fastscan.check(config="pipeline.config").raise_for_errors()

    Args:
        paths: The records, as one or many files, folders, globs, `name@N` shard sets or URLs. They
            replace the records that `config` names. Without them, `config` supplies the records.
        eval: The evaluation files. `paths` is then the training split. By default the names of the
            files and folders decide the splits.
        config: A `pipeline.config`, or the YAML config of EfficientDet or Model Garden. It supplies
            the records, the label map and the trainer's limits.
        no_config: Do not look for a config in a folder, or for a label map in the project.
        trainer: The trainer to check for: `"od-api"`, `"od-api-legacy"`, `"efficientdet"` or
            `"model-garden"`. A config or a model implies its trainer.
        hparams: EfficientDet's hparams, as text such as `"a=1,b=2"` or as a YAML file.
        model: The model that you give the trainer as a flag, such as `"efficientdet-d0"`, or the
            name of a Model Garden experiment.
        label_map: The label map, as `.pbtxt`, CSV, YAML or JSON. The default is the one that
            `config` names or, without a config, the only one in the project.
        num_classes: The `num_classes` value in your training config.
        ram: The memory of the training machine, in bytes or as text such as `"12.7GB"` or
            `"16GiB"`. The default is the memory that this process may use.
        decode: Decode every image, and find edited copies. False is faster, and does neither.
        select: The names of the only rules to run, as a list or separated by commas. The rules
            about unreadable files run with any selection.
        ignore: The names of rules not to run, as a list or separated by commas.
        strict: Also fail the check if there is a warning, or if a selected rule could not run.
        examples: How many records each finding lists, or `"all"`. The default is 5.
        html: Also write the report to this file, as one page that works offline.
        images: Whether that page includes pictures from the records.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.
        executor: A `concurrent.futures.Executor` or a Dask client to scan on. By default the scan
            runs in this process.

    Returns:
        The report, with the worst findings first. Problems in the data raise no error: `ok` is
            false if a finding is an error, and `raise_for_errors()` then raises `CheckError`.

    Raises:
        UsageError: An argument has the wrong type or a value that cannot be used, or there is
            nothing to check.
        InputError: A file is missing, cannot be read, or changed while it was read.
        OutputError: The `html` file cannot be written, or would replace an input.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._check.options import CheckOptions
    from fastscan._check.runner import run
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(
        threads=threads, layout=layout, key=key, anonymous=anonymous, executor=executor
    )
    request = CheckOptions(
        paths=paths,
        eval=eval,
        config=config,
        no_config=no_config,
        trainer=trainer,
        hparams=hparams,
        model=model,
        label_map=label_map,
        num_classes=num_classes,
        ram=ram,
        decode=decode,
        select=select,
        ignore=ignore,
        strict=strict,
        examples=examples,
    ).checked()
    if html is None:
        return run(scanner, request).report
    from fastscan._commands.check import write_check_page
    from fastscan._report.options import report_options

    page = report_options(html, images, {**vars(request), "layout": layout, "key": key})
    done = run(scanner, request, schema=True)
    write_check_page(scanner, done, page)
    return done.report


@_typed
def fix(
    paths: Paths | None = None,
    *,
    out: Path,
    rename: Mapping[str, str] | None = None,
    relabel: bool = False,
    renumber: bool = False,
    drop: str | Iterable[str] = (),
    decompress: bool = False,
    shards: int | None = None,
    shuffle: bool = False,
    seed: int = 0,
    write_label_map: bool = False,
    dry_run: bool = False,
    boxes_as: str | Mapping[str, str] | None = None,
    compact_ids: bool = False,
    drop_class: str | int | Iterable[str | int] = (),
    merge_duplicates: bool = False,
    val_split: float | None = None,
    sample: int | None = None,
    repair: bool = True,
    only: Path | None = None,
    without: Path | None = None,
    eval: Paths | None = None,
    config: Path | None = None,
    no_config: bool = False,
    trainer: str | None = None,
    hparams: Path | None = None,
    model: str | None = None,
    label_map: Path | None = None,
    num_classes: int | None = None,
    ram: float | str | None = None,
    decode: bool = True,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    strict: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Repair:
    """Write a repaired copy of a dataset, and check the copy. The input is never modified.

    By default it makes only the repairs that have one sensible result, such as skipping damage or
    clipping a box that is slightly outside its image. Every other change needs its option. The
    options from `eval` on are those of `check`.

    Args:
        paths: The records, as one or many files, folders, globs, `name@N` shard sets or URLs. They
            replace the records that `config` names. Without them, `config` supplies the records.
        out: The local folder for the copy. No existing file is overwritten.
        rename: The class texts to change, from old to new, such as `{"Dog": "dog"}`.
        relabel: Take each box's class id from the label map, by its class text.
        renumber: Give the records the source ids 1, 2, 3 and so on, across all splits.
        drop: The names of rules. The records that these rules find are left out.
        decompress: Write uncompressed files. By default each file keeps its compression.
        shards: Write each split as this many files.
        shuffle: Shuffle the records of each split, across its files.
        seed: The seed for `shuffle`, `val_split` and `sample`.
        write_label_map: Write `label_map.pbtxt` from the classes in the records.
        dry_run: Report what would change, and write nothing.
        boxes_as: The format that the stored boxes really have, such as `"xywh"` or
            `"cxcywh:pixels"`. They are converted to normalised corners. A dictionary gives the
            format of each split, such as `{"eval": "yxyx"}`.
        compact_ids: Number the classes from 1 without gaps, and write `label_map.pbtxt`.
        drop_class: The classes whose boxes are removed, by name or id. The images are kept.
        merge_duplicates: Merge the records that contain the same image into one record.
        val_split: The part of the training records to move to a new validation split, such as 0.2.
        sample: Keep only this many records of each split, with every class if there is room.
        repair: Whether to make the default repairs. If false, only the requested changes are made,
            and damage is still skipped.
        only: A selection, which is a CSV file with the columns `file`, `record` and optionally
            `object`. Only the records or boxes that it names are kept.
        without: A selection whose records or boxes are removed.
        eval: The evaluation files. `paths` is then the training split. By default the names of the
            files and folders decide the splits.
        config: A `pipeline.config`, or the YAML config of EfficientDet or Model Garden. It supplies
            the records, the label map and the trainer's limits.
        no_config: Do not look for a label map in the project. `fix` never looks for a config.
        trainer: The trainer to check for: `"od-api"`, `"od-api-legacy"`, `"efficientdet"` or
            `"model-garden"`. A config or a model implies its trainer.
        hparams: EfficientDet's hparams, as text such as `"a=1,b=2"` or as a YAML file.
        model: The model that you give the trainer as a flag, such as `"efficientdet-d0"`, or the
            name of a Model Garden experiment.
        label_map: The label map, as `.pbtxt`, CSV, YAML or JSON. The default is the one that
            `config` names or, without a config, the only one in the project.
        num_classes: The `num_classes` value in your training config.
        ram: The memory of the training machine, in bytes or as text such as `"12.7GB"` or
            `"16GiB"`. The default is the memory that this process may use.
        decode: Decode every image, and find edited copies. False is faster, and does neither.
        select: The names of the only rules to run, as a list or separated by commas. The rules
            about unreadable files run with any selection.
        ignore: The names of rules not to run, as a list or separated by commas.
        strict: Also fail the check if there is a warning, or if a selected rule could not run.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.

    Returns:
        The changes, the files that were written, and in `check` the report for the copy or, after a
            dry run, for the input. `ok` is false if that check fails, if wrong boxes were left
            unrepaired, or if a requested change was not made.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        OutputError: An output would replace an existing file, or cannot be written.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._check.options import CheckOptions
    from fastscan._commands.fix.options import FixOptions
    from fastscan._commands.fix.run import run
    from fastscan._scan.scanner import Scanner

    request = CheckOptions(
        paths=paths,
        eval=eval,
        config=config,
        no_config=no_config,
        trainer=trainer,
        hparams=hparams,
        model=model,
        label_map=label_map,
        num_classes=num_classes,
        ram=ram,
        decode=decode,
        select=select,
        ignore=ignore,
        strict=strict,
    )
    options = FixOptions(
        out=out,
        rename=rename,
        relabel=relabel,
        renumber=renumber,
        drop=drop,
        decompress=decompress,
        shards=shards,
        shuffle=shuffle,
        seed=seed,
        write_label_map=write_label_map,
        dry_run=dry_run,
        boxes_as=boxes_as,
        compact_ids=compact_ids,
        drop_class=drop_class,
        merge_duplicates=merge_duplicates,
        val_split=val_split,
        sample=sample,
        repair=repair,
        only=only,
        without=without,
    )
    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    return run(scanner, request.checked(), options.checked())


@_typed
def convert(
    source: Paths,
    *,
    out: Path,
    from_: str | None = None,
    to: str | None = None,
    images: Path | None = None,
    masks: bool = False,
    label_map: Path | None = None,
    dry_run: bool = False,
    encoding: str = "utf-8",
    boxes_as: str | Mapping[str, str] | None = None,
    drawn_on: str | None = None,
    pixels_of: str | None = None,
    decode: bool = True,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Conversion:
    """Convert COCO, Pascal VOC, YOLO or CSV annotations to records, and check the records.

    With `to`, it converts records to images and annotations in one of those formats.

    Args:
        source: The local files or folders that hold the annotations. With `to`, the records, as one
            or many files, folders, globs, `name@N` shard sets or URLs.
        out: The folder to write to. No existing file is overwritten.
        from_: The format of the annotations: `"coco"`, `"voc"`, `"yolo"` or `"csv"`. By default it
            is detected.
        to: One of the same formats, to convert records to it, or `"parquet"` for a table of each
            split's records. By default records are written.
        images: The folder that holds the images. By default they are searched for in the
            dataset's folder. It cannot be used with `to`.
        masks: Draw the outlines in COCO or YOLO annotations as PNG masks in the records.
        label_map: A label map that sets the id of each class, and must list every class. With `to`,
            it names the class ids that have no text.
        dry_run: Work out the plan and the counts, and write nothing.
        encoding: The encoding of the annotation files that declare none, such as `"cp1252"`.
        boxes_as: What a box's four numbers are, such as `"xywh"` or `"cxcywh:fractions"`, or a dict
            with one such format for each split. The default is the format's usual one.
        drawn_on: For photos with an EXIF orientation, whether the boxes were drawn on the
            `"upright"` photo or on the `"stored"` pixels. By default it is detected if possible.
        pixels_of: If an annotation states a different size than its image has, whether the box
            coordinates refer to the size in the `"annotation"` or to the size of the `"image"`. By
            default it is detected if possible.
        decode: Decode every image in the check of the written records. False is faster.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: With `to`, the layout of the records, such as `"od-api"` or `"tfds"`. By default it
            is detected for each record.
        key: With `to`, keys that replace those of the layout, by role, such as
            `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.

    Returns:
        What was written. An image or a box that cannot be converted is skipped and listed in
            `problems`. `check` has the report for the new records, and is `None` with `to`. `ok` is
            false if there is a problem or the check fails.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A source is missing or cannot be read, it holds nothing to convert, it can be
            read in two ways, or the label map lacks a class.
        OutputError: An output would replace an existing file, or cannot be written.
        DamageError: With `to="parquet"`, a file is damaged or a payload is not an `Example`.
        MissingExtraError: A URL needs the `remote` extra, or Parquet the `parquet` extra.
    """
    from fastscan._commands.convert.options import ConvertOptions
    from fastscan._commands.convert.run import run
    from fastscan._scan.scanner import Scanner

    options = ConvertOptions(
        source=source,
        out=out,
        source_format=from_,
        to=to,
        images=images,
        label_map=label_map,
        masks=masks,
        dry_run=dry_run,
        encoding=encoding,
        boxes_as=boxes_as,
        drawn_on=drawn_on,
        pixels_of=pixels_of,
        decode=decode,
    )
    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    return run(scanner, options.checked())


@_typed
def compare(
    old: Paths,
    new: Paths,
    *,
    label_map: Path | None = None,
    examples: int = 10,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
    executor: Executor | None = None,
) -> Comparison:
    """Find the images that were added, removed, changed or moved between two dataset versions.

    Images are matched by their bytes, so the order of the records does not matter.

    Args:
        old: The earlier version, as one or many files, folders, globs, `name@N` shard sets or URLs.
        new: The later version, in the same forms.
        label_map: A file with the name of each class id, as `.pbtxt`, CSV, YAML or JSON. It is used
            for both versions. Without it, each version uses the label map in its own folder.
        examples: How many images to list for each kind of change.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.
        executor: A `concurrent.futures.Executor` or a Dask client to scan on. By default the scan
            runs in this process.

    Returns:
        The differences, with the statistics of each version in `old` and `new`. `same` is true if
            everything was compared and nothing differs. `ok` is false if a file is damaged.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._commands.compare.run import run
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(
        threads=threads, layout=layout, key=key, anonymous=anonymous, executor=executor
    )
    return run(scanner, old, new, label_map=label_map, examples=examples)


@_overload
def records(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    raw: Literal[False] = False,
    skip_damaged: bool = False,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Iterator[Record]: ...
@_overload
def records(
    paths: Paths,
    *,
    keys: None = None,
    raw: Literal[True],
    skip_damaged: bool = False,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Iterator[bytes]: ...
@_overload
def records(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    raw: bool,
    skip_damaged: bool = False,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Iterator[Record] | Iterator[bytes]: ...
@_typed
def records(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    raw: bool = False,
    skip_damaged: bool = False,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Iterator[Record] | Iterator[bytes]:
    """Read the records one at a time, in file order.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs.
        keys: The features to read, as names or as globs such as `"image/object/*"`. By default all
            are read. If one matches no key of the first records, a warning names the nearest key.
        raw: Yield each payload as `bytes`, whatever it holds. Checksums are still verified.
        skip_damaged: Skip damaged spans and payloads that are not an `Example`, and do not raise
            `DamageError`.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.

    Returns:
        An iterator that reads as you advance it. Each `Record` maps a feature's key to its values.
            Floats and integers are NumPy arrays, and bytes are lists. With `raw`, it yields
            `bytes`.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        DamageError: The iterator reached damage or a payload that is not an `Example`, and
            `skip_damaged` is false.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._scan.records import iterate, iterate_payloads
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(layout=layout, key=key, anonymous=anonymous)
    if raw and keys is not None:
        raise UsageError("raw=True yields unparsed payloads, so it cannot be combined with keys")
    if raw:
        return iterate_payloads(scanner.finder.find(paths), skip_damaged)
    return iterate(scanner, scanner.finder.find(paths), keys, skip_damaged)


@_overload
def dataset(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    raw: Literal[False] = False,
    skip_damaged: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Dataset[Record]: ...
@_overload
def dataset(
    paths: Paths,
    *,
    keys: None = None,
    raw: Literal[True],
    skip_damaged: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Dataset[bytes]: ...
@_overload
def dataset(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    raw: bool,
    skip_damaged: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Dataset[Record] | Dataset[bytes]: ...
@_typed
def dataset(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    raw: bool = False,
    skip_damaged: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Dataset[Record] | Dataset[bytes]:
    """Index the records of all files, so that they can be read in any order.

    The result is a data source for PyTorch's `DataLoader` and for Grain.

    Args:
        paths: One or many local files, folders, globs or `name@N` shard sets, without compression.
        keys: The features to read, as names or as globs such as `"image/object/*"`. By default all
            are read.
        raw: Give each payload as `bytes`, whatever it holds. Checksums are still verified.
        skip_damaged: Leave out damaged spans and, unless `raw`, payloads that are not a valid
            `Example`. To find them, the files are read in full, and not only their headers.
        threads: The number of threads that build the index. The default is one for each core that
            the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Access buckets without credentials. Remote files are still rejected.

    Returns:
        A sequence of `Record`, or of `bytes` with `raw`, in file order. Each record is read and
            verified when you ask for it. The sequence can be pickled, and shared by threads.

    Raises:
        UsageError: An argument has the wrong type or a value that cannot be used, one of `keys`
            matches nothing, or a file is compressed, a pipe or a URL.
        InputError: A file is missing, cannot be read, or changed after it was indexed.
        DamageError: A file is truncated or has a damaged header, or a record that you ask for is
            damaged or is not an `Example`.
    """
    from fastscan._scan.dataset import Dataset
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    if raw and keys is not None:
        raise UsageError("raw=True returns unparsed payloads, so it cannot be combined with keys")
    inputs = scanner.finder.find(paths)
    return Dataset(scanner, inputs, keys=keys, raw=raw, skip_damaged=skip_damaged)


@_typed
def record_at(
    location: Location,
    *,
    keys: str | Iterable[str] | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Record:
    """Read one record, without scanning the dataset.

    Args:
        location: A location from any result, such as a finding's example. A compressed file has to
            be decompressed up to that place. A location without an offset, such as
            `Location(path="train.record", record=3)`, is found by reading the file from its start.
        keys: The features to read, as names or as globs such as `"image/object/*"`. By default all
            are read.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.

    Returns:
        The record, which maps each feature's key to its values.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: The file is missing, cannot be read, or has no such record.
        DamageError: The record is damaged, or is not an `Example`.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._scan.record_at import fetch_one

    return fetch_one(location, keys, layout, key, anonymous)


@_typed
def boxes(
    paths: Paths,
    *,
    label_map: Path | None = None,
    skip_damaged: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> dict[str, NDArray[Any]]:
    """Read every box into a table of NumPy columns, which pandas and polars accept.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs.
        label_map: A label map that names the classes of boxes without a stored text. By default the
            names come from the label map in the records' folder, or from TFDS.
        skip_damaged: Skip damaged spans and payloads that are not an `Example`, and do not raise
            `DamageError`.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Read buckets without credentials.

    Returns:
        One row for each box, in file order. The columns are `file`, `record`, `xmin`, `ymin`,
            `xmax`, `ymax`, `class_id`, `class_text`, `image_width`, `image_height`, `mask_area`,
            `object` (the box's number in its record), `name` (the image's name), `split`, `width`
            and `height` (the box's size in pixels), `is_crowd` and `offset` (the record's). The
            corners are in the unit in which they are stored. An absent value is -1, NaN or `None`,
            and `is_crowd` is false where no flag is stored.

    Raises:
        UsageError: An argument has the wrong type, or a value that cannot be used.
        InputError: A file is missing, cannot be read, or changed while it was read.
        DamageError: A file is damaged, or a payload is not an `Example`, and `skip_damaged` is
            false.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._commands.boxes import run
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    return run(scanner, paths, label_map=label_map, skip_damaged=skip_damaged)


@_typed
def table(
    paths: Paths,
    *,
    keys: str | Iterable[str] | None = None,
    rows: str = "records",
    schema: Mapping[str, Any] | Any | None = None,
    label_map: Path | None = None,
    skip_damaged: bool = False,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Table:
    """Open the records as a table that pyarrow, polars and DuckDB can read.

    This call makes one quick pass over the files to find the columns. The rows are decoded on all
    threads each time that the table is read, in file order and with every checksum verified.

    Args:
        paths: One or many files, folders, globs, `name@N` shard sets or URLs.
        keys: The features to read, as names or globs such as `"image/object/*"`. By default all
            are read.
        rows: `"records"` gives one row for each record. `"boxes"` gives one for each box, with the
            columns of `boxes`, and needs no first pass. It accepts neither `keys` nor `schema`.
        schema: The columns, so that no pass is needed to find them. It is a dictionary such as
            `{"fare": "float32", "tokens": "list<int64>"}`, another table's `schema`, or a
            `pyarrow.Schema`. Keys that it does not name are not read.
        label_map: With `rows="boxes"`, a label map that names the classes of boxes without a text.
        skip_damaged: Skip damaged spans and payloads that are not an `Example`, and do not raise
            `DamageError`.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: With `rows="boxes"`, the layout of the records, such as `"od-api"` or `"tfds"`.
        key: With `rows="boxes"`, keys that replace those of the layout, by role.
        anonymous: Read buckets without credentials.

    Returns:
        A `Table` with the columns `file` and `record`, and one for each key. An error that occurs
            while it is read is raised by the library that reads it, with fastscan's message.

    Raises:
        UsageError: An argument cannot be used, or an item of `keys` matches no key.
        InputError: A file is missing, cannot be read, or changed while it was read.
        DamageError: A file is damaged, or a payload is not an `Example`, and `skip_damaged` is
            false.
        FastscanError: A key has values of two types.
        MissingExtraError: A URL needs the `remote` extra, which is not installed.
    """
    from fastscan._scan.scanner import Scanner
    from fastscan._scan.table import of_boxes, of_records

    unusable: dict[str, dict[str, object]] = {
        "records": {"label_map": label_map, "layout": layout, "key": key},
        "boxes": {"keys": keys, "schema": schema},
    }
    if rows not in unusable:
        raise UsageError(f"rows must be 'records' or 'boxes', not {rows!r}")
    for name, value in unusable[rows].items():
        if value is not None:
            raise UsageError(f"{name} cannot be used with rows={rows!r}")
    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    inputs = scanner.finder.find(paths)
    if rows == "boxes":
        return of_boxes(scanner, inputs, label_map=label_map, skip_damaged=skip_damaged)
    return of_records(scanner, inputs, keys=keys, schema=schema, skip_damaged=skip_damaged)


@_typed
def view(
    paths: Paths,
    *,
    port: int = 0,
    only: Path | None = None,
    without: Path | None = None,
    label_map: Path | None = None,
    threads: int | None = None,
    layout: str | None = None,
    key: Mapping[str, str] | None = None,
    anonymous: bool = False,
) -> Viewer:
    """Serve a web page on 127.0.0.1 for browsing the images and boxes of a dataset.

    The server runs in the background until you close it or the program ends. No browser is opened.

    Args:
        paths: One or many local files, folders, globs or `name@N` shard sets, without compression.
        port: The port to listen on. The default, 0, picks a free one.
        only: A selection, which is a CSV file with the columns `file`, `record` and optionally
            `object`. Only these records or boxes are shown.
        without: A selection of records or boxes to leave out.
        label_map: A file with the name of each class id, as `.pbtxt`, CSV, YAML or JSON. The
            default is the label map in the records' folder, if there is one.
        threads: The number of threads. The default is one for each core that the process may use.
        layout: The layout that says which keys hold the boxes, classes and masks, such as
            `"od-api"` or `"tfds"`. By default it is detected for each record.
        key: Keys that replace those of the layout, by role, such as `{"xmin": "bbox/left"}`.
        anonymous: Access buckets without credentials. Remote files are still rejected.

    Returns:
        A handle with the page's `url` and a method `close()`. In a notebook it displays the page.
            It can also be used in a `with` statement.

    Raises:
        UsageError: An argument has the wrong type or a value that cannot be used, the port is in
            use, or a file is compressed, a pipe or a URL.
        InputError: A file is missing or cannot be read.
    """
    from fastscan._commands.view import ViewOptions, start
    from fastscan._scan.scanner import Scanner

    scanner = Scanner(threads=threads, layout=layout, key=key, anonymous=anonymous)
    options = ViewOptions(
        paths=paths,
        port=port,
        only=only,
        without=without,
        label_map=label_map,
        layout=layout,
        key=key,
    )
    return start(scanner, options)


_RESULT_MODULES = {
    "Comparison": "compare",
    "Conversion": "convert",
    "Count": "files",
    "Crosscheck": "crosscheck",
    "Damage": "files",
    "Finding": "check",
    "Location": "files",
    "Record": "record",
    "Repair": "fix",
    "Report": "check",
    "Schema": "schema",
    "Stats": "stats",
    "Table": "table",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        if name == "__version__":
            return import_module("fastscan._core").VERSION
        if name in _RESULT_MODULES:
            return getattr(import_module(f"fastscan._results.{_RESULT_MODULES[name]}"), name)
        raise AttributeError(f"module 'fastscan' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
