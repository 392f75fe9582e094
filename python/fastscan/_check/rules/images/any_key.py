"""Checks for images that are stored under a key other than the record's main image key."""

from __future__ import annotations

from fastscan._check.context import ScannedSplit
from fastscan._check.rules.records.tasks import severity_for_any_reader
from fastscan._check.violation import COUNT, HAVE, Unchecked, Verdicts, example, violations_from
from fastscan._scan.key_checks import CheckedKey
from fastscan._words import counted, printable

_FAULTS = {
    "truncated": "a truncated image",
    "broken": "an image that cannot be decoded",
    "garbled": "an image with damaged data",
    "other": "a value that is not in a known image format",
    "empty": "an empty value instead of an image",
}
# libjpeg only warns about damaged data, and an empty value can mean a frame was never captured.
_SURVIVABLE = ("garbled", "empty")


def image_keys(split: ScannedSplit) -> list[CheckedKey]:
    """Return the keys whose values are mostly images.

    Other binary data can start with an image signature by chance.
    """
    return [key for key in split.keys if key.images >= max(key.unusable_images["other"].count, 1)]


def unusable_under_any_key(split: ScannedSplit, *faults: str) -> Verdicts:
    for key in image_keys(split):
        for fault in faults:
            tally = key.unusable_images[fault]
            examples = [
                example(
                    at._replace(object=None),
                    f"value {at.object}, {counted(at.detail['length'], 'byte')}",
                )
                for at in tally.occurrences
            ]
            violations = violations_from(
                tally,
                f"{COUNT} {HAVE} {_FAULTS[fault]} in {printable(key.name)}.",
                "Copy the images again from the original files, or remove these records.",
                otherwise="warning"
                if fault in _SURVIVABLE
                else severity_for_any_reader(split.context),
            )
            yield from (violation._replace(examples=examples) for violation in violations)
        if key.undecoded_images and "broken" in faults:
            yield Unchecked(
                f"fastscan did not decode {counted(key.undecoded_images, 'image')} in "
                f"{printable(key.name)} because of the size or the format",
                partial=True,
            )
