"""Distinguishes record files from the other files in a folder."""

from __future__ import annotations

import os
import re

from fastscan import _core
from fastscan._files.shards import NUMBERING
from fastscan._files.splits import is_only_a_split
from fastscan._files.store import Input, Store

_RECORD_NAME = rf"(?i)\.(tf)?rec(ord)?s?\b|\.tfr\b|-{NUMBERING}"
_OTHER_ENDINGS = (
    *(".pbtxt", ".config", ".txt", ".json", ".jsonl", ".csv", ".yaml", ".yml", ".xml", ".md"),
    *(".jpg", ".jpeg", ".png", ".html", ".py", ".idx", ".index", ".tfindex", ".crc", ".dvc"),
    *(".md5", ".sha256", ".log"),
)
# TensorFlow's checkpoints use the same shard names, and its event logs the same framing.
_NOT_DATA = rf"\.data-{NUMBERING}$|\.tfevents\."
_NEUTRAL_ENDING = r"(?i)\.(bin|dat|data|gz)$"
_LFS_POINTER = b"version https://git-lfs"
HEAD_BYTES = 4096


def is_named_as_records(path: str) -> bool:
    name = os.path.basename(path)
    return not name.lower().endswith(_OTHER_ENDINGS) and bool(re.search(_RECORD_NAME, name))


def is_named_as_a_split(name: str) -> bool:
    return is_only_a_split(re.sub(_NEUTRAL_ENDING, "", name))


def record_files(children: list[Input], store: Store) -> list[Input]:
    """Return the files that contain records.

    The name is checked before the content, so that a broken record file is not skipped.
    """
    is_not_data, has_record_name = re.compile(_NOT_DATA).search, re.compile(_RECORD_NAME).search

    def holds_records(child: Input) -> bool:
        name = os.path.basename(child.path)
        if name.lower().endswith(_OTHER_ENDINGS) or is_not_data(name):
            return False
        if has_record_name(name):
            return True
        head = store.read(child, HEAD_BYTES)
        return _core.starts_with_record(head) or (
            head.startswith(_LFS_POINTER) and is_named_as_a_split(name)
        )

    return list(filter(holds_records, children))
