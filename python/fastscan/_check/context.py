"""The input of the rules: the configuration, and a summary of each split."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from fastscan._check.analysis.box_formats import SystematicError, find_systematic_error
from fastscan._check.config.model import Config, KeypointMap, Reader, Unresolved
from fastscan._check.trainers.any_reader import reactions_of_any_reader
from fastscan._check.trainers.causes import Cause
from fastscan._check.trainers.contract import Key, Reaction, Trainer
from fastscan._check.trainers.detector import Detector
from fastscan._check.trainers.registry import TRAINERS
from fastscan._files.splits import Kind, Role, Split
from fastscan._formats.labels.model import LabelMap
from fastscan._formats.setting import Setting
from fastscan._results.files import File
from fastscan._results.frozen import Frozen
from fastscan._scan.box_formats import Fits, fits_of
from fastscan._scan.damage import describe_files
from fastscan._scan.key_checks import CheckedKey, checked_keys, has_box_keys
from fastscan._scan.scanner import Scanner
from fastscan._scan.shapes import Shape, shapes_of
from fastscan._scan.summary import Summary
from fastscan._scan.tally import ClassTally, Near, Repeats

if TYPE_CHECKING:
    from fastscan._check.config.checkpoint import Checkpoint

Knowledge = Literal["named", "implied", "nothing"]


class Setup(Frozen):
    """Everything that is known before any record is read."""

    trainers: tuple[str, ...]
    """After the scan it is empty if the data is not for detection."""
    knowledge: Knowledge
    """How the trainers were chosen."""
    config: Config | None
    num_classes: Setting[int] | None
    ram: int | None
    estimate_memory: bool
    decoded: bool
    label_maps: Sequence[LabelMap]
    unresolved: Sequence[Unresolved]
    detector: Detector | None = None
    """The model's geometry, for the first of `trainers`."""
    unknown_model: str = ""
    """Why `detector` is None although the user named a model or a config."""
    checkpoint: tuple[Setting[str], Checkpoint] | None = None
    """The checkpoint path in the config, and what was found at that path."""
    keypoint_map: KeypointMap = "unread"
    annotation_path: str | None = None
    """Where the config's `annotation_file` is on this machine."""


class Context(Setup):
    splits: list[ScannedSplit]
    scanner: Scanner
    """Lets a rule test its fix before it suggests the fix."""
    layout_flags: Sequence[str] = ()
    """The flags that a printed command needs to read the same data."""

    @property
    def is_detection(self) -> bool:
        """Whether the data has detection keys, or the user or the project names a trainer."""
        return bool(self.trainers)

    def without_trainers(self) -> Context:
        general = self._replace(trainers=(), splits=[])
        general.splits.extend(split.within(general) for split in self.splits)
        return general

    @property
    def severity_if_harmless(self) -> Literal["warning", "note"]:
        """The severity of a problem that affects only trainers that are not being checked."""
        return "note" if self.knowledge == "implied" else "warning"

    def of_role(self, role: str) -> list[ScannedSplit]:
        return [split for split in self.splits if split.role == role]

    def config_of(self, trainer: Trainer) -> Config:
        given = self.config
        return given if given and given.trainer == trainer.family else trainer.defaults

    def reactions(
        self, cause: Cause, only: Callable[[Trainer], bool] = lambda _: True
    ) -> dict[str, Reaction]:
        """Return how each trainer reacts to a cause that does not belong to any split."""
        named = (TRAINERS[name] for name in self.trainers)
        trainers = filter(only, (trainer.under(self.config_of(trainer)) for trainer in named))
        return {
            trainer.name: reaction for trainer in trainers if (reaction := trainer.reactions[cause])
        }


class ScannedSplit:
    def __init__(
        self,
        context: Context,
        role: Role,
        label: str,
        reader: Reader | None,
        label_map: LabelMap | None,
        summary: Summary,
    ) -> None:
        """`label` is the split's unique name. `reader` comes from the config, if there is one."""
        self.context = context
        self.role = role
        self.label = label
        self.reader = reader
        self.label_map = label_map
        self.summary = summary
        # Whether the role was inferred only from file or folder names.
        self.guessed = False
        self._near: dict[ScannedSplit | None, Near] = {}

    def within(self, context: Context) -> ScannedSplit:
        """Return a copy of this split for other trainers.

        Cached results about the data are kept.
        """
        split = copy(self)
        split.context, split.reader = context, None
        vars(split).pop("views", None)
        return split

    @property
    def kind(self) -> Kind | None:
        """The purpose that the split's label suggests. A single split is always for training."""
        named = Split(label=self.label)
        return "train" if (self.role, named.role) == ("train", "eval") else named.kind

    @cached_property
    def views(self) -> list[TrainerView]:
        return [TrainerView(self, TRAINERS[name]) for name in self.context.trainers]

    @cached_property
    def files(self) -> tuple[File, ...]:
        return describe_files(self.summary)

    @cached_property
    def first_records(self) -> dict[str, int]:
        """How many records come before each file."""
        totals = accumulate((file.records for file in self.files), initial=0)
        return dict(zip((file.path for file in self.files), totals, strict=False))

    @cached_property
    def classes(self) -> list[ClassTally]:
        return self.summary.classes()

    @cached_property
    def shapes(self) -> list[Shape]:
        return shapes_of(self.summary)

    @cached_property
    def keys(self) -> list[CheckedKey]:
        return checked_keys(self.summary)

    @property
    def layout_keys(self) -> set[str]:
        """The keys that the detection rules check, and that the general rules skip."""
        layouts = {shape.layout.name: shape.layout for shape in self.shapes}
        if not has_box_keys(self.summary):
            native = layouts.get("od-api") if self.context.is_detection else None
            return set(native.watched if native else ())
        return {key for layout in layouts.values() for key in layout.watched}

    @property
    def unjudged_keys(self) -> list[CheckedKey]:
        judged = self.layout_keys
        return [key for key in self.keys if key.is_feature_list or key.name not in judged]

    @cached_property
    def repeats(self) -> Repeats:
        return self.summary.repeats()

    def near(self, other: ScannedSplit | None) -> Near:
        """Find edited copies of the records of `other`, or of this split's own earlier records."""
        if other not in self._near:
            self._near[other] = self.summary.near(other.summary if other else None)
        return self._near[other]

    @cached_property
    def fits(self) -> Fits:
        return fits_of(self.summary)

    @cached_property
    def systematic_error(self) -> SystematicError | None:
        """The converter bug that explains the invalid boxes, or None if the errors are isolated."""
        first = (
            self.context.splits[0].systematic_error if self is not self.context.splits[0] else None
        )
        hint = first.formats[0] if first and first.kind == "named" else None
        return find_systematic_error(self.summary, self.fits, hint)

    @cached_property
    def ids_by_text(self) -> dict[str, int] | None:
        return self.label_map.ids_by_text() if self.label_map and self.label_map.items else None

    @property
    def boxes(self) -> int:
        return self.summary.boxes

    @cached_property
    def is_native(self) -> bool:
        """Whether the records use the keys that the trainers' own decoders read."""
        return self.summary.layout is None or self.summary.layout.name == "od-api"

    @property
    def may_be_evaluated(self) -> bool:
        return self.role == "eval" or not self.context.of_role("eval")

    def reactions(
        self, cause: Cause, only: Callable[[TrainerView], object] = lambda _: True
    ) -> dict[str, Reaction]:
        """Return how each trainer reacts to a cause in this split.

        Trainers that are not affected, or that `only` rejects, are omitted.
        """
        if not self.context.is_detection:
            return reactions_of_any_reader(cause)
        found = {v.trainer.name: v.trainer.reactions[cause] for v in self.views if only(v)}
        return {
            name: reaction
            for name, reaction in found.items()
            if reaction and (self.may_be_evaluated or not reaction.only_in_eval)
        }


class TrainerView:
    """One split as one trainer would read it."""

    def __init__(self, split: ScannedSplit, trainer: Trainer) -> None:
        self.split = split
        self.config = split.context.config_of(trainer)
        self.configured = self.config is split.context.config and self.config.readable
        defaults = trainer.defaults.readers[split.role == "eval"]
        self.reader = split.reader if self.configured and split.reader else defaults
        self.trainer = trainer.under(self.config, self.reader)

    @property
    def masks_are_assumed(self) -> bool:
        """Whether the records decide if masks are loaded, because the config does not say."""
        settled = self.configured and (
            self.trainer.config_settles_masks or self.config.architecture
        )
        return self.trainer.masks_if_present and self.reader.load_masks.is_default and not settled

    @property
    def loads_masks(self) -> bool:
        return (
            self.split.summary.has_masks if self.masks_are_assumed else self.reader.load_masks.value
        )

    @property
    def loads_keypoints(self) -> bool:
        return self.reader.num_keypoints.value > 0

    @property
    def loads_channels(self) -> bool:
        return self.reader.num_additional_channels.value > 0

    @property
    def reads_source_id(self) -> bool:
        return not self.reader.regenerate_source_id.value

    @property
    def reads_text(self) -> bool:
        """Whether class text is looked up in a label map."""
        given, chosen = self.split.label_map, self.reader.class_from_text
        if self.trainer.class_source == "text-first":
            # Nearly every config names a map, so one is assumed unless a config shows otherwise.
            return given is not None or chosen.value or not self.configured
        if self.trainer.class_source == "label" or not chosen.is_default:
            return chosen.value
        return given is not None and given.syntax == self.trainer.label_map_syntax

    def takes_text(self, has_text: bool) -> bool:
        """Return whether classes come from the class text. One trainer falls back on the ids."""
        return self.reads_text and (has_text or self.trainer.class_source != "text-first")

    @property
    def num_classes(self) -> Setting[int] | None:
        context = self.split.context
        # A trainer's default is relevant only if we know that this trainer will be used.
        return context.num_classes or (
            self.config.num_classes if context.knowledge != "nothing" else None
        )

    @cached_property
    def keys(self) -> dict[str, Key]:
        declared = self.trainer.keys.items()
        return {
            name: key for name, key in declared if not key.only_if or getattr(self, key.only_if)
        }
