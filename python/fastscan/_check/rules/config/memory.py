"""The rule about host memory."""

from __future__ import annotations

from collections.abc import Iterator

from fastscan._check import needs
from fastscan._check.context import Context, TrainerView
from fastscan._check.groups import Group
from fastscan._check.rule import HANG, Symptom, rule
from fastscan._check.trainers.memory import Load, MemoryModel, Values
from fastscan._check.violation import Unchecked, Verdicts, Violation, example
from fastscan._formats.setting import Setting
from fastscan._results.check import MemoryEstimate
from fastscan._words import byte_size, listed

# The suggested fix leaves this fraction of RAM for the model, the runtime and estimation error.
HEADROOM = 0.5
# Without a config, memory is worth a mention only for masks and for images larger than this.
_PIXELS_OF_A_LARGE_IMAGE = 4_000_000
# Lowering any other setting costs only speed.
_COSTS = {
    "shuffle_buffer_size": "A smaller shuffle buffer mixes the records less, so shuffle them "
    "before you write them.",
    "batch_size": "A smaller batch needs a lower learning rate and more steps.",
}


def _views(context: Context) -> list[TrainerView]:
    trains = [split for split in context.of_role("train") if split.summary.images]
    return (
        [view for split in trains for view in split.views]
        if context.estimate_memory and context.ram
        else []
    )


def _load_of(view: TrainerView) -> Load:
    summary = view.split.summary
    return Load(
        record_bytes=summary.mean_record_bytes,
        pixels=summary.mean_pixels,
        mask_pixels=summary.mask_pixels / max(summary.images, 1) if view.loads_masks else 0,
        resized_pixels=_resized_pixels(view) or summary.mean_pixels,
        most_boxes=max(summary.boxes_per_image, default=0),
    )


def _resized_pixels(view: TrainerView) -> float | None:
    resizer = view.config.resizer.value if view.config.resizer else None
    if resizer and resizer.height and resizer.width:
        return resizer.height * resizer.width
    if not (resizer and resizer.min_dimension and resizer.max_dimension):
        return None
    if resizer.pad_to_max_dimension:
        return resizer.max_dimension**2
    width, height = view.split.summary.commonest_image_size or (1, 1)
    scale = min(
        resizer.min_dimension / min(width, height), resizer.max_dimension / max(width, height)
    )
    return width * height * scale**2


def _settings_of(view: TrainerView) -> dict[str, Setting[int]]:
    config, reader = view.config, view.reader
    return {
        "batch_queue_capacity": config.batch_queue_capacity,
        "num_batch_queue_threads": config.num_batch_queue_threads,
        "prefetch_queue_capacity": config.prefetch_queue_capacity,
        # Without a config the batch size is unknown, and 1 keeps the estimate from overstating.
        "batch_size": config.batch_size if view.configured else Setting(1, config.batch_size.name),
        "prefetch_size": reader.prefetch_size,
        "num_prefetch_batches": reader.num_prefetch_batches,
        "num_parallel_map_calls": reader.num_parallel_map_calls,
        "num_parallel_batches": reader.num_parallel_batches,
        "max_boxes": reader.max_boxes,
        "shuffle_buffer_size": reader.shuffle_buffer_size if reader.shuffle.value else Setting(0),
    }


def _values(view: TrainerView) -> Values:
    return {knob: max(setting.value, 0) for knob, setting in _settings_of(view).items()}


def _estimate(view: TrainerView, model: MemoryModel, values: Values) -> MemoryEstimate:
    parts = {name: round(size) for name, size in model.parts(_load_of(view), values).items()}
    return MemoryEstimate(
        trainer=view.trainer.name,
        reader=model.reader,
        bytes=sum(parts.values()),
        parts=parts,
        ram=view.split.context.ram or 0,
    )


def estimates(context: Context) -> list[MemoryEstimate]:
    return [
        _estimate(view, model, _values(view))
        for view in _views(context)
        for model in view.trainer.memory(view.config)
    ]


@rule(
    "host-memory",
    group=Group.MEMORY,
    finds="The trainer's input buffers need more RAM than the machine has, according to "
    "fastscan's estimate.",
    why="The legacy trainer queues hundreds of decoded examples at their original size, and holds "
    "every mask as float32. Seven masks of 1280x720 need 26 MB, even if their PNG files are "
    "small. The dataset repeats, so even a few images fill every buffer. `image_resizer` does not "
    "help, because it runs after these buffers.",
    fix="Lower the settings that the finding lists, or shrink the images and masks before you "
    "write the records.",
    symptoms=[
        Symptom("Killed", rank=1),
        Symptom("^C", rank=3),
        Symptom("Starting Queues", rank=3),
        Symptom("Filling up shuffle buffer", rank=3),
        Symptom("std::bad_alloc"),
        Symptom("Your session crashed after using all available RAM"),
        Symptom(HANG, rank=1),
        Symptom("silent exit", rank=1),
    ],
    needs=[needs.CONFIG, needs.RAM],
    requires=needs.A_MEMORY_ESTIMATE,
    droppable=False,
)
def host_memory(context: Context) -> Verdicts:
    if not context.estimate_memory:
        is_heavy = any(
            split.summary.has_masks or split.summary.mean_pixels > _PIXELS_OF_A_LARGE_IMAGE
            for split in context.splits
        )
        yield Unchecked(
            "memory use depends on the training settings; add --config FILE", could_matter=is_heavy
        )
    elif not context.ram:
        yield Unchecked("fastscan could not find out how much RAM this machine has; add --ram")
    for view in _views(context):
        models = view.trainer.memory(view.config)
        found = [_estimate(view, model, _values(view)) for model in models]
        if any(estimate.bytes > estimate.ram for estimate in found):
            yield _overflow(view, models, found)


def _overflow(
    view: TrainerView, models: list[MemoryModel], found: list[MemoryEstimate]
) -> Violation:
    split, worst = view.split, max(found, key=lambda estimate: estimate.bytes)
    figures = (
        listed(f"{byte_size(estimate.bytes)} with {estimate.reader}" for estimate in found)
        if found[1:]
        else byte_size(worst.bytes)
    )
    parts = listed(f"{name} ({byte_size(size)})" for name, size in worst.parts.items())
    assumed = (
        ""
        if view.configured
        else " No config was given, so the estimate assumes default settings and a batch size of 1."
    )
    values = _values(view)
    # An upper bound alone is not enough for an error: the smallest buffers must be too large too.
    least = {**values, "num_parallel_batches": 1, "num_prefetch_batches": 0}
    certain = all(
        _estimate(view, model, values if model.measured else least).bytes > worst.ram
        for model in models
    )
    return Violation(
        message=f"The input buffers of {view.trainer.name} need an estimated {figures}, but there "
        f"is only {byte_size(worst.ram)} of RAM. The {'larger ' if found[1:] else ''}estimate "
        f"consists of {parts}. {_mean_record(_load_of(view))}{assumed}",
        fix=_fix(view, models, worst.ram),
        count=split.summary.records,
        reactions=split.reactions("memory.exhausted", lambda other: other is view),
        examples=[example(at, byte_size(size)) for size, at in split.summary.largest_records],
        at_most="error" if certain else "warning",
        conditional=True,
    )


def _mean_record(load: Load) -> str:
    masks = f", including {byte_size(4 * load.mask_pixels)} of masks" if load.mask_pixels else ""
    decoded = byte_size(3 * load.pixels + 4 * load.mask_pixels)
    return (
        f"An average record takes {byte_size(load.record_bytes)} on disk and {decoded} after "
        f"decoding{masks}."
    )


def _lowerings(view: TrainerView, models: list[MemoryModel], ram: int) -> Iterator[Values]:
    """Yield smaller and smaller settings, starting with the changes that cost least."""
    load, values = _load_of(view), _values(view)
    knobs = {knob: value for model in models for knob, value in model.knobs.items()}
    knobs["shuffle_buffer_size"] = max(int(ram * HEADROOM / 2 / max(load.record_bytes, 1)), 1)
    yield knobs
    if any(model.pads_to_max_boxes for model in models):
        knobs = {**knobs, "max_boxes": max(load.most_boxes, 1)}
    else:
        knobs = {**dict.fromkeys(knobs, 1), "shuffle_buffer_size": knobs["shuffle_buffer_size"]}
    yield knobs
    for halvings in range(1, values["batch_size"].bit_length()):
        yield {**knobs, "batch_size": values["batch_size"] >> halvings}


def _fix(view: TrainerView, models: list[MemoryModel], ram: int) -> str:
    settings, values = _settings_of(view), _values(view)
    options = []
    for knobs in _lowerings(view, models, ram):
        # EfficientDet's shuffle buffer is a constant, and so has no name.
        lower = {
            knob: value
            for knob, value in knobs.items()
            if value < values[knob] and settings[knob].name
        }
        options.append(
            (lower, max(_estimate(view, model, values | lower).bytes for model in models))
        )
    fitting = [option for share in (HEADROOM, 1) for option in options if option[1] <= ram * share]
    if not fitting:
        return (
            "No change to the settings makes the buffers fit in RAM. Shrink the images before you "
            "write the records. Shrink the masks to the same size, with nearest-neighbour "
            "interpolation."
        )
    lower, total = fitting[0]
    changed = [(settings[knob], value) for knob, value in lower.items()]
    where, lines = view.trainer.spell_settings(view.config, changed)
    costs = "".join(f"{cost} " for knob, cost in _COSTS.items() if knob in lower)
    return "\n".join(
        [
            f"{costs}{where}, which lowers the estimate to {byte_size(total)}:",
            *(f"  {line}" for line in lines),
        ]
    )
