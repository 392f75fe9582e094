"""The inputs that a rule can need."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from fastscan._check.context import Context


class Need(NamedTuple):
    """A flag of `check` that a rule needs in order to reach a result."""

    flag: str
    value: str = ""
    """The flag's value, as the help writes it."""

    @property
    def option(self) -> str:
        """The flag's name in Python."""
        return self.flag.removeprefix("--").replace("-", "_")

    def __str__(self) -> str:
        return f"{self.flag} {self.value}".rstrip()


CONFIG = Need("--config", "FILE")
EVAL = Need("--eval", "PATH")
LABEL_MAP = Need("--label-map", "FILE")
LEGACY_TRAINER = Need("--trainer", "od-api-legacy")
NUM_CLASSES = Need("--num-classes", "N")
RAM = Need("--ram", "SIZE")
TRAINER = Need("--trainer", "NAME")


class Requirement(NamedTuple):
    """An input that a rule needs in order to run at all."""

    is_met: Callable[[Context], object]
    description: str


A_CONFIG = Requirement(lambda context: context.config, str(CONFIG))
A_LABEL_MAP = Requirement(lambda context: context.label_maps, str(LABEL_MAP))
A_MEMORY_ESTIMATE = Requirement(lambda context: context.estimate_memory, f"{CONFIG} {RAM}")
A_MODEL = Requirement(lambda context: context.detector, "--config or --model")
A_PIPELINE_CONFIG = Requirement(
    lambda context: context.config and context.config.pipeline,
    f"{CONFIG} with a readable pipeline.config",
)
DECODED_IMAGES = Requirement(lambda context: context.decoded, "decoded images; remove --no-decode")
