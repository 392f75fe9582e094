"""Writes rules.md from the registry of rules. With --check, only says whether it is current."""

import sys
import textwrap
from pathlib import Path

from fastscan._check.groups import Group
from fastscan._check.registry import RULES
from fastscan._check.rule import Rule

PAGE = Path(__file__).with_name("rules.md")
INTRODUCTION = """\
# Rules

To learn what a finding means and how to fix it, look up the name in its brackets, or ask for it:

```console
$ fastscan explain missing-shard
...
```

If you have only a trainer's error, search this page for it, or give it to `fastscan explain`.
The messages here are excerpts, and their numbers and names will differ from yours.
[Check](check.md#read-the-report) says how a finding gets its severity.

`make docs` generates this page from the registry of rules.
"""
# A message as it is printed, for each listed symptom whose text is a pattern.
SAMPLES = {
    "Input to reshape is a tensor with N values": "Input to reshape is a tensor with 9216 values",
    "truncated record at N": "truncated record at 4096",
    "Enum type ... has no value named": (
        'Enum type "object_detection.protos.CheckpointVersion" has no value named V3'
    ),
    "Enum type ... has no value with number": (
        'Enum type "object_detection.protos.CheckpointVersion" has no value with number 7'
    ),
    "Message type ... does not have extensions": (
        'Message type "object_detection.protos.TrainConfig" does not have extensions'
    ),
    "Image with id ... already added": "Image with id b'101' already added",
    "with image id ... since it was previously added": (
        "Ignoring ground truth with image id 7 since it was previously added"
    ),
    "image size must at least be N in both height and width": (
        "image size must at least be 33 in both height and width"
    ),
    ".data- ... No such file or directory": (
        "ckpt-0.data-00000-of-00001; No such file or directory"
    ),
    "FEATURE_EXTRACTOR_CLASS_MAP[ ... KeyError": (
        "SSD_FEATURE_EXTRACTOR_CLASS_MAP[feature_type] KeyError: 'faster_rcnn_resnet50'"
    ),
    "ConcatOp : Dimensions of inputs should match: shape[0] = [1,N,N,3]": (
        "ConcatOp : Dimensions of inputs should match: shape[0] = [1,600,800,3]"
    ),
    "ConcatOp : Dimension N in both shapes must be equal: shape[0] = [1,N,N,3]": (
        "ConcatOp : Dimension 1 in both shapes must be equal: shape[0] = [1,600,800,3]"
    ),
    "Dimensions must be equal, but are N and N for ... add": (
        "Dimensions must be equal, but are 20 and 19 for '{{node FeatureMaps/top_down/add}}"
    ),
    "Incompatible shapes: [N,N,N,N] vs. [N,N,N,N]": (
        "Incompatible shapes: [1,20,20,256] vs. [1,19,19,256]"
    ),
    "image size must be >= N in both height and width": (
        "image size must be >= 33 in both height and width"
    ),
    "assertion failed: [N]": "assertion failed: [238]",
    "please increase config.max_instances_per_image ... = ] [N]": (
        "[ERROR: please increase config.max_instances_per_image] "
        "[Condition x < y did not hold element-wise:] [x (parser/strided_slice_17:0) = ] [238]"
    ),
    "assertion failed: [[N": "assertion failed: [[0.6][0.2]] [[0.2][0.6]]",
    "Average Precision ... = -1.000": (
        "Average Precision (AP) @[ IoU=0.50:0.95 | area= all | maxDets=100 ] = -1.000"
    ),
    "data size N": "Invalid JPEG data or crop window, data size 4096",
    "Invalid PNG data, size N": "Invalid PNG data, size 4096",
}
# Symptoms that no program prints, in the words of someone who meets them.
SIGNS = {
    "hang": "training hangs",
    "silent exit": "a silent exit",
    "mAP is 0": "mAP is 0",
    "no detections": "no detections",
    "huge loss": "a huge loss",
    "loss keeps rising": "the loss keeps rising",
    "NaN loss": "a NaN loss",
    "exploding loss": "an exploding loss",
    "only N detections": "only 100 detections",
    "more than N detections": "never more than 100 detections",
    "more than N objects": "it misses some in images of more than 100 objects",
    "area=medium ... = -1.000 ... area=large ... = -1.000": "mAP (medium) = -1, mAP (large) = -1",
    "small objects are not detected": "small objects are not detected",
    "scores are too good": "the scores are too good",
    "one class ... learned ... better": "one class is learned far better than the others",
}


def listed(rule: Rule) -> list[str]:
    """Symptoms that are only a remote sign of this rule are left to their likelier cause."""
    likeliest = min((symptom.rank for symptom in rule.symptoms), default=0)
    return [it.text for it in rule.symptoms if it.rank == likeliest][:6]


def section(rule: Rule) -> str:
    paragraphs = [rule.summary, rule.why, f"**Fix.** {rule.fix}"]
    if rule.needs:
        paragraphs.append(f"This rule runs fully only with `{' '.join(map(str, rule.needs))}`.")
    if rule.droppable:
        paragraphs.append("`fastscan fix --drop` accepts this rule.")
    if signs := [SIGNS[it] for it in listed(rule) if it in SIGNS]:
        paragraphs.append(f"**Symptoms:** {'; '.join(signs)}.")
    text = "\n\n".join(textwrap.fill(it, 100, break_on_hyphens=False) for it in paragraphs)
    messages = [f"- `{SAMPLES.get(it, it)}`" for it in listed(rule) if it not in SIGNS]
    seen = "\n\n**Error messages:**\n\n" + "\n".join(messages) if messages else ""
    return f"### {rule.name}\n\n{text}{seen}\n"


def contents() -> str:
    rows = ["| Group | Rules |", "|---|---|"]
    for group in Group:
        links = (f"[{it.name}](#{it.name})" for it in RULES.values() if it.group == group)
        rows.append(f"| {group.value} | {', '.join(links)} |")
    return "\n".join(rows) + "\n"


def page() -> str:
    parts = [INTRODUCTION, contents()]
    for group in Group:
        parts += [
            f"## {group.value}\n",
            *(section(it) for it in RULES.values() if it.group == group),
        ]
    return "\n".join(parts)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit(f"{PAGE.name} is out of date; run `make docs`")
