"""Rules about settings that make the Object Detection API crash."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from fastscan._check import needs
from fastscan._check.context import Context
from fastscan._check.groups import Group
from fastscan._check.rule import Symptom, rule
from fastscan._check.trainers.contract import Reaction, silent
from fastscan._check.violation import Unchecked, Verdicts, Violation, file_example
from fastscan._words import printable, sentence

if TYPE_CHECKING:
    from fastscan._check.trainers.od_api.crashes.section import ConfigCrash, ConfigCrashes, Section

_LEGACY = "od-api-legacy"


def _pipeline(context: Context) -> Section | None:
    if not context.config or not context.config.pipeline:
        return None
    from fastscan._check.trainers.od_api.crashes.section import Section

    return Section(context.config.pipeline)


def _verdicts(context: Context, checks: Iterable[Callable[[], ConfigCrashes]]) -> Verdicts:
    from fastscan._check.trainers.od_api.crashes.section import run_checks

    crashes, gap = run_checks(checks)
    yield from (_violation(context, crash) for crash in crashes)
    # A rule with findings is not also reported as "not checked".
    if gap and not crashes:
        # For a config from another machine, a note already says that its paths were not checked.
        yield Unchecked(printable(gap), could_matter="another machine" not in gap)


def _violation(context: Context, crash: ConfigCrash) -> Violation:
    path = (context.config and context.config.path) or ""
    place = f"line {crash.line}" if crash.line else ""
    reaction = Reaction(effect=crash.effect, what=crash.what, error=printable(crash.error))
    return Violation(
        message=printable(f"{path} {place}".rstrip() + f": {crash.cause}."),
        fix=printable(sentence(crash.fix)),
        count=1,
        unit="file",
        reactions={
            name: silent(crash.unnoticed) if crash.unnoticed and name != _LEGACY else reaction
            for name in context.trainers
            if not (crash.only_tf2 and name == _LEGACY)
        },
        examples=[file_example(path, place)],
        otherwise="warning",
        at_most="error" if crash.certain else "warning",
    )


@rule(
    "bad-checkpoint",
    group=Group.TRAINING,
    finds="`fine_tune_checkpoint` does not exist, is a folder, includes a file suffix such as "
    "`.index`, or has the wrong version or type for the model.",
    why="The Object Detection API stops when it loads the checkpoint. With TensorFlow 1, it may "
    "instead restore no variables and train from scratch.",
    fix="Use the path of the checkpoint's `.index` file, without the `.index` suffix. For a "
    'detector from the model zoo, set `fine_tune_checkpoint_type: "detection"`. With TensorFlow '
    "2, also set `fine_tune_checkpoint_version: V2`.",
    symptoms=[
        "Unsuccessful TensorSliceReader constructor",
        "Checkpoint is expected to be an object-based checkpoint",
        "Checkpoint version should be V2",
        "Unable to open table file",
        "find checkpoint file or checkpoints in given directory",
        ".data- ... No such file or directory",
        "not an sstable",
        "too short to be an sstable",
        "Error when restoring from checkpoint or SavedModel",
        "not bound to checkpointed values",
        "The checkpoint type detection is not supported when it contains",
        "Not supported fine_tune_checkpoint_type",
        "Unknown fine tune checkpoint type",
        "fine_tune is no longer supported",
        "Classification backbone not supported",
        "load_all_detection_checkpoint_vars unsupported in TF2",
        "No variables to save",
        Symptom("is not available in checkpoint", rank=1),
    ],
    needs=[needs.CONFIG],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
def bad_checkpoint(context: Context) -> Verdicts:
    if pipeline := _pipeline(context):
        from fastscan._check.trainers.od_api.crashes.checkpoint import checkpoint_checks

        yield from _verdicts(context, checkpoint_checks(pipeline, context.checkpoint))


@rule(
    "bad-schedule",
    group=Group.TRAINING,
    finds="The learning rate schedule is empty, starts at step 0, or has steps that do not "
    "increase. The rule also reports a warm-up rate above the base rate, and a warm-up that is "
    "longer than `total_steps`.",
    why="The Object Detection API rejects such a schedule. Older configs often start at step 0. "
    "If you lower the base rate or the number of steps in a standard config, its warm-up can "
    "become too high or too long.",
    fix="Remove the entry for step 0. When you lower the base rate or the number of steps, also "
    "lower `warmup_learning_rate` or `warmup_steps`.",
    symptoms=[
        "First step cannot be zero",
        "Empty learning rate schedule",
        "Entries in boundaries must be strictly increasing",
        "total_steps must be larger or equal to warmup_steps",
        "learning_rate_base must be larger or equal to warmup_learning_rate",
    ],
    needs=[needs.CONFIG],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
def bad_schedule(context: Context) -> Verdicts:
    if pipeline := _pipeline(context):
        from fastscan._check.trainers.od_api.crashes.schedule import schedule_crashes

        yield from _verdicts(context, [lambda: schedule_crashes(pipeline)])


@rule(
    "bad-model",
    group=Group.TRAINING,
    finds="Model settings are invalid or contradict each other. The rule checks the feature "
    "extractor, anchor layers, thresholds, detection limits, stages, proposals, mask head and "
    "keypoint classes.",
    why="The Object Detection API stops while it builds the model, or in the first step.",
    fix="Change the setting to the value that the finding gives.",
    symptoms=[
        "is not supported for tf version",
        "is not supported. See model_builder.py",
        "Unknown ssd feature_extractor",
        "FEATURE_EXTRACTOR_CLASS_MAP[ ... KeyError",
        "Unknown Faster R-CNN feature_extractor",
        "is not a known CenterNet feature extractor type",
        "unexpected keyword argument 'num_layers'",
        "unexpected keyword argument 'fpn_min_level'",
        "feature extractor always uses",
        "Number of feature maps is expected to equal the length of",
        "max_detections_per_class should be no greater than max_total_detections",
        "iou_threshold not in [0, 1.0]",
        "unmatched_threshold needs to be smaller or equal",
        "HardExampleMiner should not be used with sigmoid focal loss",
        "second_stage_batch_size should be no greater than first_stage_max_proposals",
        "Number of stages should be a value in",
        "KeyError: mask_predictions",
        "keypoint_map_dict[kp_config.keypoint_class_name]",
        "_build_center_net_model ... load_labelmap",
        "Multiple keypoint tasks map to the same class id",
        "Some keypoint indices are used more than once",
        "keypoints has not been provided",
        "get_valid_keypoint_mask_for_class ... is not in [0, N)",
    ],
    needs=[needs.CONFIG],
    requires=needs.A_PIPELINE_CONFIG,
    droppable=False,
)
def bad_model(context: Context) -> Verdicts:
    if pipeline := _pipeline(context):
        from fastscan._check.trainers.od_api.crashes.model import model_checks

        yield from _verdicts(context, model_checks(pipeline, context.keypoint_map))
