"""The rule about the COCO file that Model Garden scores against."""

from __future__ import annotations

from fastscan._check import needs
from fastscan._check.context import Context
from fastscan._check.groups import Group
from fastscan._check.rule import rule
from fastscan._check.trainers.contract import crash
from fastscan._check.violation import COUNT, HAVE, Unchecked, Verdicts, violations_from
from fastscan._words import printable

_STOPS = crash(
    "stops at the end of the first evaluation",
    "ValueError: Results do not correspond to the current dataset!",
)


@rule(
    "unlisted-source-id",
    group=Group.SOURCE_IDS,
    finds="The `image/source_id` of an evaluation record is not the id of any image in Model "
    "Garden's `annotation_file`.",
    why="Model Garden compares its detections with that file, and stops at an id that is not in "
    "the file. An id that the file stores as a string, in quotes, does not match.",
    fix="Set `annotation_file` to the COCO file that the records were made from. Or set it to "
    "`''`, so that Model Garden evaluates against the boxes in the records.",
    symptoms=["Results do not correspond to the current dataset"],
    needs=[needs.CONFIG],
    requires=needs.A_CONFIG,
    droppable=False,
)
def unlisted_source_id(context: Context) -> Verdicts:
    setting = context.config and context.config.annotation_file
    if not setting:
        return
    if not (path := context.annotation_path):
        yield Unchecked(f"the annotation_file {printable(setting.value)} is not on this machine")
        return
    name = printable(path)
    for split in context.of_role("eval"):
        if not all(view.reads_source_id for view in split.views):
            yield Unchecked(
                f"fastscan did not look in {name} for the ids that regenerate_source_id creates"
            )
            continue
        try:
            unlisted, without_id = split.summary.unlisted_ids(path)
        except OSError as error:
            yield Unchecked(f"{name} could not be read as a COCO file: {printable(str(error))}")
            return
        yield from violations_from(
            unlisted,
            f"{COUNT} {HAVE} an image/source_id that is not the id of any image in {name}.",
            f"Set {setting.name} to the COCO file that these records were made from. Or set it to "
            "'', so that the trainer evaluates against the boxes in the records.",
            reactions=dict.fromkeys(context.trainers, _STOPS),
        )
        if without_id:
            reason = (
                "some records have no source id, and the ids that the trainer creates for them "
                f"may not be in {name}"
            )
            yield Unchecked(reason, partial=True)
        if split.repeats.overflowed:
            yield Unchecked(
                f"the split has too many records to look up every id in {name}. A sample was "
                "checked, so a few missing ids could go unnoticed",
                partial=True,
            )
