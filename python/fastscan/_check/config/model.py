"""What the readers of configs return."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from fastscan._files.splits import Role
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.problems import FileProblem, ProblemLog
from fastscan._formats.setting import Setting
from fastscan._results.frozen import Frozen

if TYPE_CHECKING:
    from fastscan._formats.proto.merge import Block
    from fastscan._formats.yaml_section import Section


if TYPE_CHECKING:
    from fastscan._formats.proto.merge import Block
    from fastscan._formats.yaml_section import Section


Architecture = Literal["ssd", "faster_rcnn", "center_net", "retinanet", "maskrcnn", "yolo"]
CapKind = Literal["total", "class", "proposals", "scored"]
MaskType = Literal["png", "float"]
Obstacle = Literal["shard-count", "folder", "stars", "some-stars", "home", "brackets", "pattern"]


class Unresolved(Frozen):
    """A path in a config that the trainer cannot follow."""

    setting: Setting[str]
    fatal: bool
    """False where the command line shows that the config comes from another machine."""
    of_records: bool
    globbed: bool
    """Whether the trainer treats the path as a glob pattern, not as a file name."""
    found: str | None = None
    """The path that fastscan read instead."""
    near: tuple[str, ...] = ()
    """Paths to suggest."""
    tied: bool = False
    """Whether the paths in `near` have the same ending, so that none could be chosen."""
    obstacle: Obstacle | None = None
    """Why the trainer cannot open what fastscan can."""
    no_validation: bool = False
    """Whether it names evaluation records, and the project has none at all."""

    @property
    def lacks_records(self) -> bool:
        return self.of_records and self.found is None

    @property
    def lacks_label_map(self) -> bool:
        return not self.of_records and self.found is None


# CenterNet's own label map, or why there is none.
KeypointMap = LabelMap | Literal["absent", "unread"]


class Reader(Frozen):
    """How one split is read. Paths are as written: nothing is resolved or expanded."""

    role: Role
    patterns: tuple[Setting[str], ...] = ()
    label_map_path: Setting[str] | None = None
    max_boxes: Setting[int] = Setting(100)
    load_masks: Setting[bool] = Setting(False)
    mask_type: Setting[MaskType] = Setting("png")
    num_keypoints: Setting[int] = Setting(0)
    num_additional_channels: Setting[int] = Setting(0)
    shuffle: Setting[bool] = Setting(False)
    shuffle_buffer_size: Setting[int] = Setting(0)
    num_parallel_map_calls: Setting[int] = Setting(0)
    prefetch_size: Setting[int] = Setting(0)
    num_prefetch_batches: Setting[int] = Setting(0)
    num_parallel_batches: Setting[int] = Setting(0)
    sequence: Setting[bool] = Setting(False)
    compressed: Setting[bool] = Setting(False)
    regenerate_source_id: Setting[bool] = Setting(False)
    binarize_masks: Setting[bool] = Setting(False)
    class_from_text: Setting[bool] = Setting(False)
    skip_crowd: Setting[bool] = Setting(False)
    coco91_to_80: Setting[bool] = Setting(False)


class Cap(Frozen):
    """A limit on one image's detections. "scored" is the metric's own, for each class."""

    kind: CapKind
    setting: Setting[int]
    assumed: bool
    """Whether the value is only the usual one, since the block that holds it was not given."""

    def __init__(self, kind: CapKind, setting: Setting[int], assumed: bool = False) -> None:
        super().__init__(kind=kind, setting=setting, assumed=assumed)


class Resizer(Frozen):
    """How images are resized. Sizes that do not belong to the kind are None."""

    kind: Literal[
        "fixed_shape", "keep_aspect_ratio", "identity", "conditional_shape", "pad_to_multiple"
    ]
    height: int | None = None
    width: int | None = None
    min_dimension: int | None = None
    max_dimension: int | None = None
    pad_to_max_dimension: bool = False


class Config(Frozen):
    """A trainer's config. If it is not `readable`, it holds defaults, and a problem says why."""

    trainer: str
    """The family of trainers that it is for."""
    train: Reader
    evals: tuple[Reader, ...]
    path: str | None = None
    readable: bool = True
    problems: tuple[FileProblem, ...] = ()
    num_classes: Setting[int] | None = None
    architecture: Architecture | None = None
    predicts_masks: Setting[bool] = Setting(False)
    batch_size: Setting[int] = Setting(0)
    batch_queue_capacity: Setting[int] = Setting(0)
    num_batch_queue_threads: Setting[int] = Setting(0)
    prefetch_queue_capacity: Setting[int] = Setting(0)
    random_crop: Setting[bool] = Setting(False)
    resizer: Setting[Resizer] | None = None
    caps: tuple[Cap, ...] = ()
    eval_num_examples: Setting[int] | None = None
    annotation_file: Setting[str] | None = None
    """The COCO file that evaluation scores against, in place of the records' boxes."""
    image_size: Setting[tuple[int, int]] | None = None  # height, width
    jitter_min: Setting[float] | None = None
    label_map: LabelMap | None = None  # inline or built in; a file is in Reader.label_map_path
    pipeline: Block | None = None
    """Every valid field of a pipeline.config."""
    overrides: tuple[Section, ...] = ()
    """The YAML sections that override the trainer's defaults, in order."""

    @property
    def readers(self) -> tuple[Reader, ...]:
        return (self.train, *self.evals)


def unreadable_config(defaults: Config, problems: ProblemLog) -> Config:
    return defaults._replace(path=problems.path, readable=False, problems=problems.gathered())
