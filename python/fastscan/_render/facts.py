"""Groups and labels results for charts and summaries, for both the terminal and HTML."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fastscan._render.keys import keys_of
from fastscan._results.schema import Feature, Range
from fastscan._results.stats import Bin, ImageClass, PixelClass, Size, Stats
from fastscan._words import byte_size, counted, listed, percent, printable, shortened

Rows = list[tuple[str, int]]

CHART_ROWS = 8
_RAREST = 4
_NOT_EXAMPLES = {"foreign", "unparsable"}
_PAYLOADS = {
    "other-keys": "without detection keys",
    "sequence": "of type SequenceExample",
    "foreign": "of a protobuf type other than Example",
    "unparsable": "that TensorFlow cannot parse as an Example",
    "empty": "without any features",
}


def box_count_ranges(low: int, high: int, most: int) -> list[range]:
    """Return at most `most` ranges of the same round width that cover `low` to `high`."""
    widths = (step * 10**power for power in range(20) for step in (1, 2, 5))
    width = next(width for width in widths if high // width - low // width < most)
    return [range(start, start + width) for start in range(low - low % width, high + 1, width)]


def box_count_rows(counts: dict[int, int], ranges: Sequence[range]) -> Rows:
    return [
        (
            f"{span[0]:,}" if len(span) == 1 else f"{span[0]:,}-{span[-1]:,}",
            sum(images for boxes, images in counts.items() if boxes in span),
        )
        for span in ranges
    ]


def bin_label(item: Bin, unit: Callable[[float], str] = "{:,.10g}".format) -> str:
    if item.high is None:
        return f"{unit(item.low)}+"
    if item.low == 0:
        return f"under {unit(item.high)}"
    return f"{unit(item.low)}-{unit(item.high)}"


def class_label(row: ImageClass) -> str:
    """Return the class text, or else the label map's name, followed by the id."""
    name = row.text if row.text is not None else row.name
    shown = None if name is None else printable(name) if name.strip() == name != "" else repr(name)
    if row.id is None:
        return shown or "(no class)"
    return f"id {row.id}" if shown is None else f"{shown} ({row.id})"


def pixel_class_label(row: PixelClass) -> str:
    return class_label(ImageClass(id=row.id, text=None, name=row.name, images=row.images))


def size_label(size: Size) -> str:
    return f"{size.width}x{size.height}"


def facts(stats: Stats) -> list[tuple[str, str]]:
    """Summarise the dataset as (heading, text) rows. An empty heading continues the row above."""
    lines = []
    if stats.records:
        sizes = stats.record_sizes
        largest = sizes.largest[0]
        name = shortened(largest.name, 28) if largest.name else f"record {largest.record}"
        lines.append(
            ("Records", f"mean {byte_size(sizes.mean)}, largest {byte_size(sizes.max)} ({name})")
        )
    if stats._is_general:
        lines += _image_facts(stats) if stats.images.formats else []
    elif stats.images.total:
        lines += _image_facts(stats) + _box_facts(stats) + _mask_facts(stats)
        lines += _other_task_facts(stats) + _rarest_classes(stats)
    for kind, records in stats.other_records.items():
        if not (stats._is_general and kind == "other-keys"):
            lines.append(
                (
                    "Other" if records < stats.records else "",
                    f"{counted(records, 'record')} {_PAYLOADS[kind]}",
                )
            )
    if (
        stats.other_keys
        and not stats._is_general
        and (stats.other_records or not stats.boxes.total)
    ):
        labelled = not stats.other_records and (stats.image_classes or stats.segmentation.total)
        keys = listed((shortened(key, 40) for key in stats.other_keys), 12)
        lines.append(("Keys", keys if labelled else f"No box keys were found. The keys are {keys}"))
    if stats._is_general and not keys_of(stats) and stats.other_records.keys() & _NOT_EXAMPLES:
        lines.append(
            (
                "Keys",
                "These records are not Examples, so they have no keys. "
                "Run `fastscan show` to see their contents.",
            )
        )
    if stats.unused_classes:
        names = listed((shortened(row.name, 20) for row in stats.unused_classes), 4)
        lines.append(
            ("Unused", f"{counted(len(stats.unused_classes), 'class')} of the label map: {names}")
        )
    if stats.parser_differences:
        differing = counted(stats.parser_differences, "record")
        lines.append(("Parsers", f"TensorFlow's two parsers read {differing} differently"))
    if stats.limits_reached:
        lines.append(
            (
                "Limits",
                f"Some {listed(stats.limits_reached)} are not listed, because there are too many.",
            )
        )
    return lines


def _common_sizes(sizes: Sequence[Size]) -> str:
    if len(sizes) == 1:
        return f"all {size_label(sizes[0])}"
    if len(sizes) == 2:
        return listed(f"{size_label(size)} ({size.count:,})" for size in sizes)
    by_area = sorted(sizes, key=lambda size: size.width * size.height)
    return f"{len(sizes):,} sizes from {size_label(by_area[0])} to {size_label(by_area[-1])}"


def _image_facts(stats: Stats) -> list[tuple[str, str]]:
    images = stats.images
    formats = images.formats | {"absent": images.total - sum(images.formats.values())}
    parts = [", ".join(f"{count:,} {name}" for name, count in formats.items() if count)]
    return [("Images", "; ".join([*parts, _common_sizes(images.sizes)] if images.sizes else parts))]


def _box_facts(stats: Stats) -> list[tuple[str, str]]:
    boxes, per_image = stats.boxes, stats.boxes.per_image
    if not boxes.total:
        return [] if stats._has_task else [("Boxes", "none")]
    empty = counted(boxes.images_without_boxes, "image")
    crowded = (
        f"{shortened(image.name, 20) if image.name else f'record {image.record}'} ({image.boxes:,})"
        for image in boxes.most_crowded[:2]
    )
    sizes = (
        f"{percent(count, boxes.total)} {name}" for name, count in boxes.coco_sizes.items() if count
    )
    return [
        (
            "Boxes",
            f"{boxes.total:,} in {counted(len(stats.classes), 'class')}; {empty} without boxes",
        ),
        (
            "",
            f"per image: min {per_image.min:,}, median {per_image.percentiles[50]:,}, "
            f"mean {per_image.mean:,.1f}, p99 {per_image.percentiles[99]:,}, max {per_image.max:,}",
        ),
        ("", f"most crowded: {', '.join(crowded)}"),
        ("", f"COCO sizes: {', '.join(sizes)}"),
    ]


def _rarest_classes(stats: Stats) -> list[tuple[str, str]]:
    """Return a row with the rarest classes that the chart of the largest classes omits."""
    rows = (
        [(class_label(row), counted(row.boxes, "box")) for row in stats.classes]
        or [(class_label(row), counted(row.images, "image")) for row in stats.image_classes]
        or [
            (pixel_class_label(row), counted(row.pixels, "pixel"))
            for row in stats.segmentation.classes
        ]
    )
    rarest = reversed(rows[CHART_ROWS:][-_RAREST:])
    text = "; ".join(f"{shortened(label, 28)}: {amount}" for label, amount in rarest)
    return [("Rarest", text)] if text else []


def _mask_facts(stats: Stats) -> list[tuple[str, str]]:
    masks = stats.masks
    if not masks.total and not masks.shapeless_records:
        return []
    parts = [
        ", ".join(f"{count:,} {name}" for name, count in masks.encodings.items()),
        _common_sizes(masks.sizes) if masks.sizes else "",
        f"{masks.empty:,} empty",
        f"{masks.unmeasured:,} unreadable" if masks.unmeasured else "",
        f"{counted(masks.shapeless_records, 'record')} with float masks of unknown size"
        if masks.shapeless_records
        else "",
    ]
    weight = f"{byte_size(masks.stored_bytes)} stored, {byte_size(masks.decoded_bytes)} decoded"
    return [
        ("Masks", "; ".join(filter(None, parts))),
        ("", f"{masks.foreground_pixels:,} foreground pixels; {weight}"),
    ]


def _other_task_facts(stats: Stats) -> list[tuple[str, str]]:
    lines, points, masks = [], stats.keypoints, stats.segmentation
    if points.total:
        where = counted(points.images, "image")
        lines.append(("Keypoints", f"{points.total:,} in {where}; {points.labelled:,} labelled"))
    if masks.total:
        parts = [
            f"{counted(masks.total, 'mask')} with {counted(len(masks.classes), 'class')}",
            _common_sizes(masks.sizes) if masks.sizes else "",
            f"{masks.unmeasured:,} unreadable" if masks.unmeasured else "",
        ]
        lines.append(("Semantic", "; ".join(filter(None, parts))))
    return lines


def schema_row(feature: Feature) -> tuple[str, str, str, str, str]:
    """Return the key, type, number of records with a value, length, and range with a sample."""
    # A key without a list reads like an empty list of any type.
    types = {kind: n for kind, n in feature.types.items() if kind != "none"} or feature.types
    kinds = ", ".join(
        f"{kind} ({count:,})" if len(types) > 1 else kind for kind, count in types.items()
    )
    length = _range(feature.length, "-")
    if feature.steps:
        length = f"{_range(feature.steps, '-')} steps of {length}"
    sample = [
        _number(value) if not isinstance(value, str) else value or "''" for value in feature.sample
    ]
    values = ", ".join(sample[:2] + (["..."] if len(sample) > 2 else []))
    if feature.values and feature.values.min < feature.values.max:
        values = f"{_range(feature.values, ' to ')}, e.g. {sample[0]}"
    if feature.non_finite:
        values += f"; {feature.non_finite:,} not finite"
    return feature.key, kinds, f"{feature.records_with_values:,}", length, values


def _number(value: float) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _range(span: Range, joint: str) -> str:
    return joint.join(dict.fromkeys(map(_number, (span.min, span.max))))
