"""Detects which trainer a config is for, and reads it."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module

from fastscan._check.config.model import Config, unreadable_config
from fastscan._check.trainers.registry import TRAINERS
from fastscan._errors import UsageError
from fastscan._formats.problems import ProblemLog, Unreadable
from fastscan._formats.text import decode
from fastscan._formats.yaml_tree import Node, parse_yaml
from fastscan._results.frozen import Frozen
from fastscan._words import printable

YAML_ENDINGS = (".yaml", ".yml", ".json")

_YAML_LINE = re.compile(r"^\ufeff?\w+:\s", re.MULTILINE)
_LABEL_ITEM = re.compile(r"^\ufeff?item\s*(?::\s*)?[{<]", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^\w+ *=", re.MULTILINE)
_TOP_BLOCK = re.compile(r"^\ufeff?(\w+)\s*(?::\s*)?\{\s*$", re.MULTILINE)
# NVIDIA TAO's specs have an `eval_config` too, so that block does not identify a pipeline.config.
_PIPELINE_BLOCK = re.compile(r"\b(?:model|train_config|(?:train|eval)_input_reader)\s*:?\s*[{<]")
_UNKNOWN = "the file contains no settings for any trainer that fastscan knows"
_KINDS = "use a pipeline.config, an EfficientDet hparams file or a Model Garden experiment file"


class ConfigReader(Frozen):
    """The type of `READER` in the module `Trainer.config_module`. It reads text or YAML."""

    defaults: Config
    claims: Callable[[str, str], bool]
    """Whether a file seems to be of this kind, from its text and its path."""
    from_text: Callable[[str, ProblemLog], Config] | None = None
    from_yaml: Callable[[Node, str, ProblemLog], Config | None] | None = None
    """Returns None if the file has none of this trainer's settings."""


def read_config(data: bytes, path: str, model: str | None = None) -> Config:
    """Return the config in a file. If it is not `readable`, its `trainer` is only a guess.

    Raises UsageError for the config of a trainer that fastscan does not know.
    """
    problems = ProblemLog(path)
    modules = dict.fromkeys(trainer.config_module for trainer in TRAINERS.values())
    readers: list[ConfigReader] = [import_module(module).READER for module in modules]

    def claimant(text: str) -> ConfigReader | None:
        # Later readers have more specific tests, so try them first.
        return next(
            (candidate for candidate in reversed(readers) if candidate.claims(text, path)), None
        )

    likeliest = claimant("") or readers[0]
    try:
        text = decode(data, problems)
        reader = claimant(text)
        if not (reader and reader.from_yaml) and _LABEL_ITEM.search(text):
            raise problems.refuse(1, "the file is a label map, not a config", _KINDS, None)
        if _has_only_foreign_blocks(text):
            raise _declined(path)
        if reader and reader.from_text:
            return reader.from_text(text, problems)
        if not reader and not _YAML_LINE.search(text):
            if _ASSIGNMENT.search(text):
                raise _declined(path)
            raise problems.refuse(1, _UNKNOWN, _KINDS, None)
        first_of_yaml = likeliest = reader or next(
            candidate for candidate in readers if candidate.from_yaml
        )
        root = parse_yaml(text, problems)
        if _has_mostly_foreign_keys(root):
            raise _declined(path)
        # A comment in the file can also name the experiment, but --model has priority.
        text = f"--experiment={model}\n{text}" if model else text
        for likeliest in reversed(readers):
            if likeliest.from_yaml and (config := likeliest.from_yaml(root, text, problems)):
                return config
        if isinstance(root.value, dict) and root.value:
            raise _declined(path)
        likeliest = first_of_yaml
        raise problems.refuse(root.line, _UNKNOWN, _KINDS, None)
    except Unreadable:
        return unreadable_config(likeliest.defaults, problems)


def _has_only_foreign_blocks(text: str) -> bool:
    blocks, depth = set(), 0
    for line in text.splitlines():
        if not depth and (block := _TOP_BLOCK.match(line)):
            blocks.add(block[1])
        depth += line.count("{") - line.count("}")
    blocks -= {"eval_config", "graph_rewriter"}
    is_sign = len(blocks) > 1 or any(name.endswith("_config") for name in blocks)
    return is_sign and not _PIPELINE_BLOCK.search(text)


def _has_mostly_foreign_keys(root: Node) -> bool:
    """Return whether most keys are unknown. Other trainers also use `num_classes` and `task`."""
    from fastscan._check.trainers.efficientdet.config import KEYS
    from fastscan._check.trainers.garden.config import TOP_LEVEL

    keys = root.value if isinstance(root.value, dict) else {}
    known = sum(key in KEYS or key in TOP_LEVEL for key in keys)
    return len(keys) - known > max(2, 2 * known)


def _declined(path: str) -> UsageError:
    return UsageError(
        f"{printable(path)} is not a config for any trainer that fastscan knows. Please {_KINDS}, "
        "or pass the record files without --config"
    )
