"""The groups of rules."""

from __future__ import annotations

from enum import Enum


class Group(Enum):
    """Findings are reported in this order. A value is the group's title in the rule reference."""

    FILES = "Files"
    PAYLOADS = "Payloads"
    DESCRIPTIONS = "Descriptions of the records"
    CONFIG_FILES = "Configuration"
    TRAINING = "Training settings"
    RESIZING = "Resizing"
    MEMORY = "Memory"
    KEYS = "Keys"
    LENGTHS = "Lengths"
    SOURCE_IDS = "Source ids"
    BOX_COUNTS = "Numbers of boxes"
    CAPS = "Detection limits"
    BOXES = "Boxes"
    TARGETS = "Targets"
    ANCHORS = "Anchors"
    KEYPOINTS = "Keypoints"
    CLASSES = "Classes"
    CLASS_IDS = "Class ids"
    CLASS_NAMES = "Class names"
    CLASS_COUNTS = "Class counts"
    ANY_KEY = "Any key"
    IMAGES = "Images"
    MASKS = "Masks"
    SEGMENTATION = "Semantic masks"
    DATASET = "Dataset"
    COPIES = "Edited copies"

    @property
    def is_about_configuration(self) -> bool:
        """Whether its findings are in a label map or a config, and not in records."""
        return self in (Group.CONFIG_FILES, Group.TRAINING)

    @property
    def is_about_files(self) -> bool:
        """Whether its findings are about whole files, and not about their records."""
        return self in (Group.FILES, Group.DESCRIPTIONS)

    @property
    def is_for_detection(self) -> bool:
        """Whether its rules are skipped on data that no detection trainer is meant to read."""
        return self in (
            Group.RESIZING,
            Group.MEMORY,
            Group.SOURCE_IDS,
            Group.BOX_COUNTS,
            Group.CAPS,
            Group.BOXES,
            Group.TARGETS,
            Group.ANCHORS,
            Group.KEYPOINTS,
        )

    @property
    def compares_images(self) -> bool:
        """Whether its rules do not apply to data without images."""
        return self is Group.COPIES

    @property
    def needs_images(self) -> bool:
        """Whether its rules can check only the records that contain an image."""
        return self not in (
            Group.FILES,
            Group.PAYLOADS,
            Group.DESCRIPTIONS,
            Group.CONFIG_FILES,
            Group.ANY_KEY,
        )
