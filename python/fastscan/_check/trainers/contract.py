"""The description of a trainer, and the reactions that several trainers share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from fastscan._check.config.model import Config, Reader
from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.edits import Spelling
from fastscan._check.trainers.memory import MemoryModel
from fastscan._formats.labels.model import Syntax
from fastscan._formats.problems import Effect
from fastscan._results.frozen import Frozen

Condition = Literal[
    "loads_masks", "loads_keypoints", "loads_channels", "reads_source_id", "reads_text"
]


class Reaction(Frozen):
    effect: Effect
    what: str
    """A clause that has the trainer as its subject."""
    error: str = ""
    """The error message that the trainer prints."""
    only_in_eval: bool = False


def crash(what: str, error: str = "", *, only_in_eval: bool = False) -> Reaction:
    return Reaction(effect="crash", what=what, error=error, only_in_eval=only_in_eval)


def silent(what: str, *, only_in_eval: bool = False) -> Reaction:
    return Reaction(effect="silent", what=what, only_in_eval=only_in_eval)


HARMLESS = None
Answers = dict[Cause, Reaction | None]


def harmless(*causes: Cause) -> Answers:
    return dict.fromkeys(causes, HARMLESS)


class Key(Frozen):
    """A feature that the trainer declares, and that must therefore have the right type."""

    kind: str
    scalar: bool = False
    required: bool = False
    only_if: Condition | None = None
    """The property of `TrainerView` that must be true for the trainer to declare the feature."""


class Trainer(Frozen):
    name: str
    title: str
    defaults: Config
    config_module: str
    """The module with the `READER` for this trainer's config. It is imported only when needed."""
    keys: dict[str, Key]
    reactions: Answers
    """The trainer's reaction to every cause."""
    label_map_syntax: Syntax
    class_source: Literal["text-first", "text-if-configured", "label"]
    masks_if_present: bool
    """Whether to assume, without a config, that masks in the dataset are used in training."""
    background_in_num_classes: bool = False
    first_class_id: int = 1
    fails_at_box_limit: bool = False
    """Whether an image with exactly the limit is one too many."""
    box_limit_fix: str = "set {settings} to {most}."
    """A template for the fix.

    It can also use `above` (the largest box count plus 1) and the setting's `line`.
    """
    box_limit_details: str = ""
    """More advice, shown when this trainer is known to be in use. It has the same placeholders."""
    scores_as_coco: bool = True
    """Whether it evaluates by the COCO metrics unless told otherwise."""
    metric_cap_fix: str
    """How to raise the COCO metrics' limit for each class. The template can use `most`."""
    config_settles_masks: bool = False
    """Whether masks are off if the config does not mention them, for every model."""
    gzip_fix: str = ""
    """How to make the trainer read GZIP files, if it can."""
    reads_tfds: bool = False
    memory: Callable[[Config], list[MemoryModel]]
    spell_settings: Spelling
    variant: Callable[[Config, Reader], Trainer | None] | None = None
    """Returns the variant of this trainer for a model that has its own input code."""

    def under(self, config: Config, reader: Reader | None = None) -> Trainer:
        return (self.variant and self.variant(config, reader or config.train)) or self

    @property
    def family(self) -> str:
        """The kind of config that this trainer reads."""
        return self.defaults.trainer


BYTES, FLOATS, INTS = Key(kind="bytes"), Key(kind="float"), Key(kind="int64")
ONE_BYTES, ONE_INT = Key(kind="bytes", scalar=True), Key(kind="int64", scalar=True)
REQUIRED_BYTES = Key(kind="bytes", scalar=True, required=True)

COMMON_KEYS = {
    **{f"image/object/bbox/{corner}": FLOATS for corner in ("xmin", "ymin", "xmax", "ymax")},
    "image/encoded": REQUIRED_BYTES,
    "image/source_id": ONE_BYTES,
    "image/height": ONE_INT,
    "image/width": ONE_INT,
    "image/object/class/label": INTS,
    "image/object/area": FLOATS,
    "image/object/is_crowd": INTS,
}

_AT_THE_RECORD = "stops at the first affected record"
_UNKNOWN_FORMAT = "Unknown image file format. One of JPEG, PNG, GIF, BMP required"
NO_SUCH_INDEX = "indices[0] = 0 is not in [0, 0)"
RANK_FOUR = crash(
    "stops because the decoded image has 4 dimensions instead of 3", "input must be 4-dimensional"
)
DROPS_BOXES = silent("silently drops these boxes")

HEADLINE_AP_IS_LOST = "pycocotools then reports the main AP as -1, so use AP50 and recall instead."

COMMON: Answers = {
    "file.damaged": crash("stops when it reaches the damaged data"),
    "file.cut-silently": silent(
        "treats the damage as the end of the file, and never reads the records after it"
    ),
    "file.compressed": crash("reads the file as uncompressed, and stops", "corrupted record at 0"),
    "file.absent": crash("cannot start", "No such file or directory"),
    "shard.absent": silent("continues without the missing records"),
    "split.empty": crash("hangs or exits immediately, without an error message"),
    "split.no-boxes": silent(
        "learns that images contain no objects, so the box loss is 0 and AP is -1"
    ),
    "boxes.miswritten": silent("learns from boxes that do not cover their objects"),
    "boxes.whole-image": silent(
        "learns to predict the whole image as the box, wherever the object is"
    ),
    "class.spellings": silent("learns one kind of object as several classes"),
    "classes.surplus": silent("drops the boxes of the extra classes, or gives them no class"),
    "crowd.scored": silent(
        "excludes crowd boxes from the COCO metrics, which are -1 if no other boxes remain",
        only_in_eval=True,
    ),
    **harmless("area.fewer", "class.unmapped", "crowd.fewer-kept", "size.stored"),
    "detections.capped": silent(
        "reports no more detections than the limit, so the other objects count as missed"
    ),
    "maps.differ": silent("evaluates each of these classes against the boxes of a different class"),
    "config.rejected": crash("rejects the file"),
    "config.misread": silent("accepts the file, but does not read it as you intended"),
    "memory.exhausted": crash("is killed by the operating system", "Killed"),
    "payload.unparsable": crash(_AT_THE_RECORD, "Could not parse example input"),
    "key.absent": crash(_AT_THE_RECORD, "is required but could not be found"),
    "key.type": crash(_AT_THE_RECORD, "Data types don't match"),
    "key.arity": crash(_AT_THE_RECORD, "Can't parse serialized Example"),
    "image.absent": crash(
        _AT_THE_RECORD,
        "Feature: image/encoded (data type: string) is required but could not be found",
    ),
    "image.empty": crash(_AT_THE_RECORD, "Input is empty"),
    "image.unknown": crash(_AT_THE_RECORD, _UNKNOWN_FORMAT),
    "image.bad-jpeg": crash(
        _AT_THE_RECORD, "jpeg::Uncompress failed. Invalid JPEG data or crop window"
    ),
    "image.bad-png": crash(_AT_THE_RECORD, "Invalid PNG data"),
    "image.bad-bmp": crash(_AT_THE_RECORD),
    "image.bmp-length": crash(
        _AT_THE_RECORD, "Input size should match (header_size + row_size * abs_height)"
    ),
    "image.bad-gif": crash(_AT_THE_RECORD, "Invalid GIF data"),
    "image.oversized": crash(_AT_THE_RECORD),
    "image.miscoloured": silent(
        "trains on the stored pixel values, which are not the real colours"
    ),
    "image.bad-webp": crash(_AT_THE_RECORD),
    "image.garbled": silent("decodes the image incorrectly, and trains on the wrong pixels"),
    "image.annotated-rotated": silent(
        "ignores the EXIF orientation, so the boxes do not match the unrotated image"
    ),
    "id.repeated": silent("evaluates only the first image with each id", only_in_eval=True),
    "mask.fewer": crash(_AT_THE_RECORD, NO_SUCH_INDEX),
    "mask.blank": crash(_AT_THE_RECORD, "Input is empty"),
    "mask.undecodable": crash(_AT_THE_RECORD, "Invalid PNG data"),
    "mask.mixed-sizes": crash(_AT_THE_RECORD, "Incompatible shapes during merge"),
    "mask.empty": silent("learns that these objects have no pixels"),
    "mask.outside": silent("crops each mask to its box, and so learns the wrong pixels"),
    "mask.whole": silent("learns that every object fills its box"),
    "mask.lossy": silent("treats the compression noise as part of the object"),
}

# The decoders of EfficientDet and Model Garden come from the same original code.
TPU_LINEAGE: Answers = {
    "coordinates.uneven": crash(_AT_THE_RECORD, "Shapes of all inputs must match"),
    "classes.absent": crash(
        "trains without these boxes, and stops in evaluation", "is not in [0, 0)"
    ),
    "classes.fewer": crash(
        "trains without the last boxes, and stops in evaluation", "indices[1] = 1 is not in [0, 1)"
    ),
    "classes.more": crash("stops in training", "does not index into param shape"),
    "crowd.fewer": silent("trains without the boxes that have no is_crowd value"),
    "crowd.more": crash("stops in training", "does not index into param shape"),
    "crowd.trained": silent("skips crowd boxes, so it learns their objects as background"),
    "box.pixels": silent("clips these boxes to zero size, and trains without them"),
    "box.outside": silent("clips these boxes to zero size, and trains without them"),
    "box.empty": DROPS_BOXES,
    "class.zero": silent("learns these boxes as background"),
    "class.above": silent("keeps these boxes, but their training target is not a valid class"),
    "class.split": silent("learns one kind of object as several classes"),
    "area.fraction": silent("counts every object as small in evaluation", only_in_eval=True),
    **harmless(
        "box.above",
        "box.infinite",
        "class.empty-text",
        "class.id-not-in-map",
        "extras.uneven",
        "format.raw",
        "image-class.invalid",
        "keypoints.shifted",
        "keypoints.swapped",
        "keypoints.uneven",
        "mask.more",
        "mask.shapeless",
        "mask.unloaded",
        "mask.unsized",
        "resize.no-anchor",
        "resize.padded",
        "resize.pyramid",
        "resize.rotated",
        "resize.unequal",
        "weights.fewer",
        "weights.fewer-cropped",
        "weights.zero",
    ),
}
