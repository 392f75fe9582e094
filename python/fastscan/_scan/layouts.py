"""Which keys hold what, for each producer of records. The core chooses among these by record."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fastscan._errors import UsageError
from fastscan._results.layout import CORNERS, ROLES, SCALAR_ROLES, XYXY, YXYX, Layout
from fastscan._words import listed, quoted


def markers_of(layout: Layout) -> list[str]:
    keys = layout.keys
    return list(layout.markers) or [keys[role] for role in (*CORNERS, "bbox") if role in keys]


def for_core(layout: Layout) -> dict[str, Any]:
    keys = layout.keys
    return {
        "name": layout.name,
        "keys": list(keys.items()),
        "markers": markers_of(layout),
        "scalars": [keys[role] for role in SCALAR_ROLES if role in keys],
        "watched": [
            {"key": key, "per_object": layout.is_per_object(key)} for key in layout.watched
        ],
        "object_prefixes": layout.object_prefixes,
        "order": layout.order,
        "pixels": layout.pixels,
        "extents": layout.extents,
    }


OD_API = Layout(
    name="od-api",
    object_prefix="image/object/",
    keys={
        **{corner: f"image/object/bbox/{corner}" for corner in CORNERS},
        "label": "image/object/class/label",
        "text": "image/object/class/text",
        "mask": "image/object/mask",
        "area": "image/object/area",
        "keypoint_x": "image/object/keypoint/x",
        "keypoint_y": "image/object/keypoint/y",
        "image": "image/encoded",
        "format": "image/format",
        "filename": "image/filename",
        "source_id": "image/source_id",
        "height": "image/height",
        "width": "image/width",
        "image_label": "image/class/label",
        "image_text": "image/class/text",
        "segmentation": "image/segmentation/class/encoded",
    },
    other_keys=(
        "image/key/sha256",
        "image/class/confidence",
        "image/neg_category_ids",
        "image/not_exhaustive_category_ids",
        "image/additional_channels/encoded",
        "image/object/is_crowd",
        "image/object/difficult",
        "image/object/group_of",
        "image/object/weight",
        "image/object/mask/weight",
        "image/object/keypoint/visibility",
        "image/object/keypoint/text",
    ),
)


def _tfds(name: str, group: str, markers: tuple[str, ...] = (), **own: str | None) -> Layout:
    """`own` gives a role another key, or none."""
    usual = {
        "bbox": f"{group}/bbox",
        "label": f"{group}/label",
        "mask": f"{group}/segmentation",
        "image": "image",
        "filename": "image/filename",
        "source_id": "image/id",
        "image_label": "label",
    }
    keys = {role: key for role, key in {**usual, **own}.items() if key}
    return Layout(name=name, keys=keys, object_prefix=f"{group}/", first_id=0, markers=markers)


def _tao(name: str, *, pixels: bool, **fields: Any) -> Layout:
    ends = ("x1", "y1", "x2", "y2")
    keys = {
        **{role: f"target/coordinates_{end}" for role, end in zip(CORNERS, ends, strict=True)},
        "text": "target/object_class",
        "float_label": "target/object_class_id",
        "image": "frame/encoded",
        "filename": "frame/id",
        "height": "frame/height",
        "width": "frame/width",
    }
    return Layout(name=name, keys=keys, object_prefix="target/", pixels=pixels, **fields)


TFDS = _tfds("tfds", "objects", segmentation="segmentation_mask")
_KITTI = _tfds(
    "tfds-kitti", "objects", ("objects/alpha",), label="objects/type", filename="image/file_name"
)

# A record gets the first layout whose marker it has, or else the first of which it has most keys.
LAYOUTS = (
    OD_API,
    _KITTI,
    TFDS,
    _tfds("tfds-open-images", "bobjects"),
    _tfds("tfds-wider", "faces"),
    _tfds(
        "tfds-panoptic",
        "panoptic_objects",
        mask=None,
        segmentation="panoptic_image",
        segment_id="panoptic_objects/id",
    ),
    _tao("tao-dali", pixels=False, markers=("frame/encoded",)),
    _tao("tao", pixels=True),
)

# TFDS's box formats: the order, whether in pixels, and whether width and height are stored.
_BOX_FORMATS = {
    "REL_XYXY": (XYXY, False, False),
    "YXYX": (YXYX, True, False),
    "XYXY": (XYXY, True, False),
    "XYWH": (XYXY, True, True),
}


def choose_layouts(name: str | None, key: Mapping[str, str] | None) -> list[Layout]:
    """The layouts that `--layout` and `--key` leave to choose from."""
    layouts = [layout for layout in LAYOUTS if name in (None, layout.name)]
    if not layouts:
        known = ", ".join(layout.name for layout in LAYOUTS)
        raise UsageError(f"unknown layout {quoted(str(name))}; choose from {known}")
    if unknown := [quoted(role) for role in key or () if role not in ROLES]:
        raise UsageError(f"unknown role {listed(unknown)}; choose from {', '.join(ROLES)}")
    if not key:
        return layouts
    # Without its marker, KITTI's layout would claim every TFDS record.
    return [_with_keys(layout, key) for layout in layouts if name or layout is not _KITTI]


def _with_keys(layout: Layout, key: Mapping[str, str]) -> Layout:
    # The two ways of storing boxes exclude each other.
    dropped = CORNERS if "bbox" in key else ("bbox",) if key.keys() & CORNERS else ()
    keys = {role: name for role, name in {**layout.keys, **key}.items() if role not in dropped}
    return layout._replace(name="custom", keys=keys, markers=())


def with_box_format(layouts: list[Layout], features_json: bytes) -> list[Layout]:
    """Applies the box format that a TFDS `features.json` names, if it names one."""
    import re

    found = re.search(rb'"(?:bboxFormat|bbox_format)"\s*:\s*"(\w+)"', features_json)
    if not found or (box_format := _BOX_FORMATS.get(found[1].decode().upper())) is None:
        return layouts
    order, pixels, extents = box_format
    return [
        layout._replace(order=order, pixels=pixels, extents=extents)
        if "bbox" in layout.keys
        else layout
        for layout in layouts
    ]
