"""Turns a summary into statistics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fastscan import _core
from fastscan._formats.labels.names import class_names
from fastscan._results.schema import Feature, Range
from fastscan._results.stats import (
    Bin,
    BoxClass,
    Boxes,
    CrowdedImage,
    DeclaredShape,
    ImageClass,
    Images,
    Keypoints,
    LargeRecord,
    Masks,
    PerImage,
    PixelClass,
    RecordSizes,
    Segmentation,
    Size,
    Stats,
    UnusedClass,
)
from fastscan._scan.count import build_count
from fastscan._scan.key_statistics import features_in
from fastscan._scan.observations import Observation
from fastscan._scan.scanner import Scanner
from fastscan._scan.summary import Summary
from fastscan._scan.tally import ClassTally
from fastscan._words import valid

if TYPE_CHECKING:
    from fastscan._files.store import Input
    from fastscan._formats.labels.model import LabelMap
    from fastscan._formats.tfds import DeclaredKey
    from fastscan._scan import wire

PERCENTILES = (25, 50, 75, 90, 95, 99)
MOST_CROWDED = 10
FLOAT32_BYTES = 4
# What `other_records` calls each.
_PAYLOADS: dict[str, Observation] = {
    "empty": "empty-payload",
    "foreign": "foreign-payload",
    "other-keys": "other-keys-payload",
    "sequence": "sequence-payload",
    "unparsable": "unparsable-payload",
}


def build_stats(
    scanner: Scanner, summary: Summary, label_map: LabelMap | None, *, fast: bool = False
) -> Stats:
    raw, layout = summary.statistics, summary.layout
    of_boxes, of_images = summary.classes(), summary.image_classes()
    names, image_names = (
        class_names(scanner.finder, summary.inputs[0], layout, label_map, role) if classes else {}
        for role, classes in (("label", of_boxes or not of_images), ("image_label", of_images))
    )
    segmentation = _segmentation(raw["segmentation"], names)
    painted = {
        class_stats.id for class_stats in segmentation.classes if not (of_boxes or of_images)
    }
    return Stats(
        **vars(build_count(summary, fast=fast)),
        layout=layout.name if layout else None,
        record_sizes=_record_sizes(summary),
        images=Images(
            total=summary.images,
            bytes=raw["images"]["bytes"],
            formats=dict(sorted(raw["images"]["formats"].items(), key=lambda item: -item[1])),
            sizes=_sizes(raw["images"]["sizes"]),
        ),
        boxes=_boxes(summary),
        classes=tuple(
            BoxClass(
                **_class_fields(row, names),
                boxes=row.tally.count,
                masks=row.masks,
                foreground_pixels=row.mask_pixels,
            )
            for row in sorted(of_boxes, key=lambda row: -row.tally.count)
        ),
        unused_classes=tuple(
            class_stats
            for class_stats in _unused(of_boxes or of_images, names or image_names, label_map)
            if class_stats.id not in painted
        ),
        image_classes=tuple(
            ImageClass(**_class_fields(row, image_names))
            for row in sorted(of_images, key=lambda row: -row.tally.records)
        ),
        masks=_masks(raw["masks"]),
        segmentation=segmentation,
        keypoints=Keypoints(**raw["keypoints"]),
        features=features_in(raw["keys"]["features"], fast=fast),
        feature_lists=features_in(raw["keys"]["feature_lists"], fast=fast),
        declared_shapes={},
        other_records={
            kind: tally.records
            for kind, payload in _PAYLOADS.items()
            if (tally := summary.seen(payload))
        },
        other_keys={valid(key): records for key, records in summary.other_keys.items()},
        parser_differences=summary.seen("any-quirk").records,
        limits_reached=_full_tables(raw),
    )


def declared_shapes(scanner: Scanner, found: Input, stats: Stats) -> dict[str, DeclaredShape]:
    """Return the shapes that TFDS declares. An unreadable description is left for `check`."""
    if not stats.features:
        return {}
    from fastscan._formats import tfds

    try:
        declared = tfds.read_features(scanner.finder.beside(found, tfds.FEATURES) or b"")
    except tfds.DescriptionError:
        return {}
    return {
        feature.key: DeclaredShape(
            dtype=key.dtype, shape=key.shape, _first_dimension=_first_dimension(feature, key)
        )
        for feature in stats.features
        if (key := declared.get(feature.key))
    }


def _first_dimension(feature: Feature, key: DeclaredKey) -> Range | None:
    stored, lengths = key.stored_shape, feature.length
    if stored[:1] != (None,) or None in stored[1:] or feature.key.endswith("/ragged_flat_values"):
        return None
    if not key.values or lengths.min % key.values or lengths.max % key.values:
        return None
    return Range(min=lengths.min // key.values, max=lengths.max // key.values)


def _full_tables(raw: wire.Statistics) -> tuple[str, ...]:
    overflowed = {
        "classes": raw["classes"]["overflowed"],
        "image_classes": raw["image_classes"]["overflowed"],
        "pixel_classes": raw["segmentation"]["classes"]["overflowed"],
        "segmentation_sizes": raw["segmentation"]["sizes"]["overflowed"],
        "keys": raw["other_keys"]["overflowed"]
        or raw["keys"]["features"]["overflowed"]
        or raw["keys"]["feature_lists"]["overflowed"],
        "image_sizes": raw["images"]["sizes"]["overflowed"],
        "mask_sizes": raw["masks"]["sizes"]["overflowed"],
    }
    return tuple(name for name, full in overflowed.items() if full)


def _record_sizes(summary: Summary) -> RecordSizes:
    raw = summary.statistics
    smallest, largest = raw["size_bounds"] or (0, 0)
    ranked = summary.largest_records
    return RecordSizes(
        min=smallest,
        max=largest,
        mean=summary.mean_record_bytes,
        histogram=_bins_by_bits(raw["size_bins"]),
        largest=tuple(LargeRecord(**vars(at.location), bytes=size) for size, at in ranked),
    )


def _boxes(summary: Summary) -> Boxes:
    raw, counts = summary.statistics["boxes"], summary.boxes_per_image
    total = summary.boxes
    small, medium, large = raw["coco_sizes"]
    crowded = summary.most_crowded[:MOST_CROWDED]
    aspects = [int(low) if low.is_integer() else low for low in _core.aspect_bins()]
    return Boxes(
        total=total,
        per_image=PerImage(
            min=min(counts, default=0),
            max=max(counts, default=0),
            mean=total / max(summary.images, 1),
            percentiles={rank: _percentile(counts, rank) for rank in PERCENTILES},
            counts=counts,
        ),
        images_without_boxes=counts.get(0, 0),
        most_crowded=tuple(CrowdedImage(**vars(at.location), boxes=boxes) for boxes, at in crowded),
        coco_sizes={
            "small": small,
            "medium": medium,
            "large": large,
            "unmeasured": total - small - medium - large,
        },
        size_histogram=_bins(_core.side_bins(), raw["sides"]),
        aspect_histogram=_bins(aspects, raw["aspects"]),
        centres=tuple(map(tuple, raw["centres"])),
    )


def _percentile(counts: dict[int, int], rank: int) -> int:
    """The smallest value that at least `rank` percent of the images do not exceed."""
    wanted, seen = rank * sum(counts.values()), 0
    for value, images in counts.items():
        seen += 100 * images
        if seen >= wanted:
            return value
    return 0


def _masks(raw: wire.Masks) -> Masks:
    total = raw["encoded"] + raw["float"]
    encodings = {"png": raw["encoded"], "float": raw["float"]}
    return Masks(
        total=total,
        encodings={name: count for name, count in encodings.items() if count},
        foreground_pixels=raw["foreground"],
        empty=sum(raw["areas"][:1]),
        unmeasured=total - sum(raw["areas"]),
        shapeless_records=raw["shapeless_records"],
        stored_bytes=raw["stored_bytes"],
        decoded_bytes=raw["pixels"] * FLOAT32_BYTES,
        sizes=_sizes(raw["sizes"]),
        area_histogram=_bins_by_bits(raw["areas"]),
    )


def _segmentation(raw: wire.Segmentation, names: dict[int, str]) -> Segmentation:
    entries = sorted(raw["classes"]["entries"], key=lambda entry: -entry[1]["count"])
    return Segmentation(
        total=raw["masks"],
        unmeasured=raw["masks"] - raw["measured"],
        pixels=raw["pixels"],
        sizes=_sizes(raw["sizes"]),
        classes=tuple(
            PixelClass(
                id=class_id,
                name=valid(names[class_id]) if class_id in names else None,
                pixels=tally["count"],
                images=tally["records"],
            )
            for class_id, tally in entries
        ),
    )


def _bins(lows: Sequence[float], counts: Sequence[int]) -> tuple[Bin, ...]:
    """The bins from the first that is used to the last."""
    highs = [*lows[1:], None]
    used = [index for index, count in enumerate(counts) if count]
    span = range(used[0], used[-1] + 1) if used else ()
    return tuple(Bin(low=lows[at], high=highs[at], count=counts[at]) for at in span)


def _bins_by_bits(counts: list[int]) -> tuple[Bin, ...]:
    return _bins([0, *(2**bits for bits in range(len(counts)))], counts)


def _sizes(table: wire.Sizes) -> tuple[Size, ...]:
    entries = sorted(table["entries"], key=lambda entry: -entry[1])
    return tuple(
        Size(width=width, height=height, count=count) for (width, height), count in entries
    )


def _class_fields(row: ClassTally, names: dict[int, str]) -> dict[str, Any]:
    name = None if row.id is None else names.get(row.id)
    return {
        "id": row.id,
        "text": None if row.text is None else valid(row.text),
        "name": None if name is None else valid(name),
        "images": row.tally.records,
    }


def _unused(
    classes: list[ClassTally], names: dict[int, str], label_map: LabelMap | None
) -> tuple[UnusedClass, ...]:
    """A class occurs if its name does or, for boxes whose text the map lacks, if its id does."""
    by_text = label_map.ids_by_text() if label_map else {}
    used = {by_text.get(row.text, row.id) if row.text else row.id for row in classes}
    return tuple(
        UnusedClass(id=class_id, name=valid(name))
        for class_id, name in names.items()
        if class_id not in used and (class_id, name) != (0, "background")
    )
