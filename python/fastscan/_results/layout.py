"""Describes which keys of a record store the image, the boxes and the classes."""

from __future__ import annotations

from fastscan._results.frozen import Frozen

CORNERS = ("xmin", "ymin", "xmax", "ymax")
OBJECT_ROLES = (
    *(*CORNERS, "bbox", "label", "text", "mask", "area", "keypoint_x", "keypoint_y"),
    *("float_label", "segment_id"),
)
SCALAR_ROLES = ("image", "format", "filename", "source_id", "height", "width", "segmentation")
ROLES = (*OBJECT_ROLES, *SCALAR_ROLES, "image_label", "image_text")

# The positions of xmin, ymin, xmax and ymax among a box's four values.
YXYX = (1, 0, 3, 2)
XYXY = (0, 1, 2, 3)


class Layout(Frozen):
    """A convention for which keys store the image, the boxes and the classes."""

    name: str
    keys: dict[str, str]
    """The key for each role."""
    object_prefix: str
    other_keys: tuple[str, ...] = ()
    """Keys without a role that trainers read."""
    markers: tuple[str, ...] = ()
    """Keys that distinguish this layout from later layouts. The default is its box keys."""
    order: tuple[int, int, int, int] = YXYX
    pixels: bool = False
    extents: bool = False
    first_id: int = 1

    @property
    def watched(self) -> list[str]:
        """The keys whose type and length the core observes, in the order that it reports them."""
        return list(dict.fromkeys([*self.keys.values(), *self.other_keys]))

    @property
    def object_prefixes(self) -> list[str]:
        """The layout's own prefix, and the prefix of any box or class key set by `--key`."""
        keys = (self.keys.get(role, "") for role in (*CORNERS, "bbox", "label", "text"))
        folders = {key.rpartition("/")[0] + "/" for key in keys if "/" in key}
        # A folder that also holds the image says nothing about its other keys.
        image = self.keys.get("image", "")
        own = (folder for folder in folders if not folder.startswith(self.object_prefix))
        return [self.object_prefix, *sorted(key for key in own if not image.startswith(key))]

    def is_per_object(self, key: str) -> bool:
        in_role = any(self.keys.get(role) == key for role in OBJECT_ROLES)
        return in_role or key.startswith(self.object_prefix)
