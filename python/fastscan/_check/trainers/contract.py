"""What describes a trainer, and the reactions that several of them share."""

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
    """What the user sees."""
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
    """The condition on the set-up under which it is declared: a property of `TrainerView`."""


class Trainer(Frozen):
    name: str
    title: str
    defaults: Config
    config_module: str
    """It has a `READER` for the trainer's config, and is imported only when one is read."""
    keys: dict[str, Key]
    reactions: Answers
    """An answer to every cause."""
    label_map_syntax: Syntax
    class_source: Literal["text-first", "text-if-configured", "label"]
    masks_if_present: bool
    """Whether, with no config to say, a dataset with masks is taken to be trained with them."""
    background_in_num_classes: bool = False
    first_class_id: int = 1
    fails_at_box_limit: bool = False
    """Whether an image with exactly the limit is one too many."""
    box_limit_fix: str = "set {settings} to {most}."
    """Also takes `above`, which is one more than the most boxes, and the `line` of the setting."""
    box_limit_details: str = ""
    """More advice, for those who are known to use this trainer. It takes the same values."""
    scores_as_coco: bool = True
    """Whether it evaluates by the COCO metrics unless told otherwise."""
    metric_cap_fix: str
    """How to score more detections of a class than the COCO metrics do. Takes the `most`."""
    config_settles_masks: bool = False
    """Whether a config that is silent on masks turns them off, whatever its model."""
    gzip_fix: str = ""
    """How it can be set to read GZIP, if it can."""
    reads_tfds: bool = False
    memory: Callable[[Config], list[MemoryModel]]
    spell_settings: Spelling
    variant: Callable[[Config, Reader], Trainer | None] | None = None
    """Gives the trainer as it is for a model with input code of its own."""

    def under(self, config: Config, reader: Reader | None = None) -> Trainer:
        return (self.variant and self.variant(config, reader or config.train)) or self

    @property
    def family(self) -> str:
        """The kind of config that it takes."""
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

_AT_THE_RECORD = "stops at the first such record"
_UNKNOWN_FORMAT = "Unknown image file format. One of JPEG, PNG, GIF, BMP required"
NO_SUCH_INDEX = "indices[0] = 0 is not in [0, 0)"
RANK_FOUR = crash("gets one dimension too many from the decoder", "input must be 4-dimensional")
DROPS_BOXES = silent("drops these boxes without a word")

HEADLINE_AP_IS_LOST = "pycocotools then gives the headline AP as -1, so read AP50 and the recall."

COMMON: Answers = {
    "file.damaged": crash("stops at the damage"),
    "file.cut-silently": silent(
        "takes the damage for the end of the file, and never sees the rest"
    ),
    "file.compressed": crash("reads it as a plain file", "corrupted record at 0"),
    "file.absent": crash("cannot start", "No such file or directory"),
    "shard.absent": silent("goes on without those records"),
    "split.empty": crash("hangs, or ends at once, without an error"),
    "split.no-boxes": silent("learns that there is nothing to find: box loss 0, AP -1"),
    "boxes.miswritten": silent("learns from boxes that are not on their objects"),
    "boxes.whole-image": silent("learns to answer with the whole image, wherever the object is"),
    "class.spellings": silent("learns one kind of object as several classes"),
    "classes.surplus": silent("drops the boxes that do not fit, or gives them no class"),
    "crowd.scored": silent(
        "leaves crowds out of the COCO metrics, which are -1 without other boxes", only_in_eval=True
    ),
    **harmless("area.fewer", "class.unmapped", "crowd.fewer-kept", "size.stored"),
    "detections.capped": silent("reports no more than the cap, and the rest count as missed"),
    "maps.differ": silent("scores each of these classes against the boxes of another"),
    "setup.refused": crash("refuses the file"),
    "setup.misread": silent("accepts the file, and reads it otherwise than it is meant"),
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
    "image.miscoloured": silent("trains on the stored numbers, which are not the colours"),
    "image.bad-webp": crash(_AT_THE_RECORD),
    "image.garbled": silent("trains on the wrong pixels that the decoder makes of it"),
    "image.annotated-rotated": silent(
        "ignores the tag, and so pairs the boxes with unrotated pixels"
    ),
    "id.repeated": silent("scores only the first image with each id", only_in_eval=True),
    "mask.fewer": crash(_AT_THE_RECORD, NO_SUCH_INDEX),
    "mask.blank": crash(_AT_THE_RECORD, "Input is empty"),
    "mask.undecodable": crash(_AT_THE_RECORD, "Invalid PNG data"),
    "mask.mixed-sizes": crash(_AT_THE_RECORD, "Incompatible shapes during merge"),
    "mask.empty": silent("learns that these objects have no pixels"),
    "mask.outside": silent("crops each mask to its box, and so learns the wrong pixels"),
    "mask.whole": silent("learns that every object fills its box"),
    "mask.lossy": silent("takes the compression noise for part of the object"),
}

# EfficientDet and Model Garden share the ancestor of their decoders.
TPU_LINEAGE: Answers = {
    "coordinates.uneven": crash(_AT_THE_RECORD, "Shapes of all inputs must match"),
    "classes.absent": crash(
        "trains without these boxes, and stops in evaluation", "is not in [0, 0)"
    ),
    "classes.fewer": crash(
        "trains without the last boxes, and stops in evaluation", "indices[1] = 1 is not in [0, 1)"
    ),
    "classes.more": crash("stops in training", "does not index into param shape"),
    "crowd.fewer": silent("trains without the boxes that have no flag"),
    "crowd.more": crash("stops in training", "does not index into param shape"),
    "crowd.trained": silent("skips crowds, and so trains their objects as background"),
    "box.pixels": silent("clips them to nothing, and trains without them"),
    "box.outside": silent("clips them to nothing, and trains without them"),
    "box.empty": DROPS_BOXES,
    "class.zero": silent("trains these boxes as background"),
    "class.above": silent("keeps the boxes, with a target that is no class"),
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
        "resize.turned",
        "resize.unequal",
        "weights.fewer",
        "weights.fewer-cropped",
        "weights.zero",
    ),
}
