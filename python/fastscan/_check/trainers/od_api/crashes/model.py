"""The settings with which a model cannot be built, or cannot take its first step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fastscan._check.config.model import KeypointMap
from fastscan._check.trainers.od_api.crashes.extractors import TF2, extractor_of, known_to, model_of
from fastscan._check.trainers.od_api.crashes.keypoints import keypoint_crashes
from fastscan._check.trainers.od_api.crashes.section import (
    CannotCheck,
    ConfigCrash,
    ConfigCrashes,
    Section,
)
from fastscan._nearest import nearest_name
from fastscan._words import counted, quoted

# These take the first `num_layers` of six feature maps.
_LAYERED = (
    *(f"ssd_mobilenet_v{version}{suffix}" for version in (1, 2) for suffix in ("", "_keras")),
    "ssd_inception_v2",
    "ssd_inception_v3",
    "ssd_pnasnet",
)
_SIX_MAPS = ("ssd_mobilenet_v3_", "ssd_mobilenet_edgetpu", "ssd_mobiledet_")
_NOT_IN_ITS_MAP = {
    "faster_rcnn": "ValueError: Unknown Faster R-CNN feature_extractor",
    "center_net": "is not a known CenterNet feature extractor type",
}
_GENERATORS = ("ssd", "multiscale", "grid", "flexible_grid")


def model_checks(pipeline: Section, keypoint_map: KeypointMap) -> list[Callable[[], ConfigCrashes]]:
    def run(architecture: str, check: Callable[[Section], ConfigCrashes]) -> ConfigCrashes:
        model = model_of(pipeline)
        if architecture in ("", model.name):
            yield from check(model)

    checks: list[tuple[str, Callable[[Section], ConfigCrashes]]] = [
        ("", _extractor),
        ("", _suppression),
        ("ssd", _foreign_option),
        ("ssd", _layers),
        ("ssd", _inception),
        ("ssd", _matcher),
        ("ssd", _miner),
        ("faster_rcnn", _proposals),
        ("faster_rcnn", _stages),
        ("center_net", partial(keypoint_crashes, pipeline, keypoint_map)),
    ]
    return [partial(run, *check) for check in checks]


def _extractor(model: Section) -> ConfigCrashes:
    kind, known = extractor_of(model), known_to(model.name)
    if kind in known:
        return
    owner = next((architecture for architecture in TF2 if kind in known_to(architecture)), None)
    near = nearest_name(kind.lower(), known, 0.7)
    fix = f"use a type that model_builder.py lists for {model.name}"
    if near:
        fix = f'set type: "{near}", if that is what you meant'
    fault = (
        f"is for {owner} models, not for {model.name}"
        if owner
        else "is not part of the Object Detection API"
    )
    yield ConfigCrash(
        line=model.block("feature_extractor").line_of("type"),
        cause=f"the feature extractor {quoted(kind)} {fault}"
        if kind
        else "feature_extractor has no type",
        fix=fix,
        error=_NOT_IN_ITS_MAP.get(model.name, f"KeyError: {quoted(kind)}")
        if owner
        else "is not supported for tf version",
        # Users can register their own extractors.
        certain=bool(owner),
    )


def _suppression(model: Section) -> ConfigCrashes:
    name = "second_stage_post_processing" if model.name == "faster_rcnn" else "post_processing"
    if model.name == "center_net" and not model.has(name):
        return
    nms = model.block(name).block("batch_non_max_suppression")
    each, total = "max_detections_per_class", "max_total_detections"
    if nms.get(each, 100) > nms.get(total, 100):
        yield ConfigCrash(
            line=nms.line_of(each, total),
            cause=f"{nms.says(each, 100)}, but {nms.says(total, 100)}. The limit for one class "
            "must not be higher than the total limit",
            fix=f"set {total}: {nms.get(each, 100)}",
            error=f"ValueError: {each} should be no greater than {total}.",
        )
    yield from _overlap(nms, "iou_threshold", 0.6)


def _overlap(block: Section, name: str, default: float) -> ConfigCrashes:
    if (value := block.get(name, default)) < 0 or value > 1:
        yield ConfigCrash(
            line=block.line_of(name),
            cause=f"{block.says(name, default)}, which is not between 0 and 1",
            fix=f"use a value from 0 to 1, such as the default of {default}",
            error="ValueError: iou_threshold not in [0, 1.0].",
        )


def _foreign_option(model: Section) -> ConfigCrashes:
    """Find options that the extractor rejects, often left over from a different extractor."""
    kind, extractor = extractor_of(model), model.block("feature_extractor")
    if kind in _LAYERED:
        name, argument = "fpn", "fpn_min_level"
    elif kind in known_to("ssd") and ("fpn" in kind or kind.startswith(_SIX_MAPS)):
        name = argument = "num_layers"
    else:
        return
    if extractor.has(name):
        yield ConfigCrash(
            line=extractor.line_of(name),
            cause=f"{kind} does not accept the setting {name}",
            fix=f"remove {name} from feature_extractor",
            error=f"got an unexpected keyword argument '{argument}'",
        )


def _levels(block: Section | None) -> tuple[int, int]:
    return (block.get("min_level", 3), block.get("max_level", 7)) if block else (3, 7)


def _layers(model: Section) -> ConfigCrashes:
    kind, extractor = extractor_of(model), model.block("feature_extractor")
    anchors = model.block("anchor_generator").one_of(
        *(f"{generator}_anchor_generator" for generator in _GENERATORS)
    )
    levels = None
    if kind in _LAYERED:
        maps = min(extractor.get("num_layers", 6), 6)
    elif kind in known_to("ssd") and kind.startswith(_SIX_MAPS):
        maps = 6
    elif kind in known_to("ssd") and ("_fpn" in kind or "_bifpn" in kind):
        levels = _levels(
            extractor.block("bifpn") if "_bifpn" in kind else extractor.optional("fpn")
        )
        maps = levels[1] - levels[0] + 1
    else:
        raise CannotCheck(
            "fastscan does not know how many feature maps the feature extractor produces"
        )
    if anchors.name == "ssd_anchor_generator":
        layers = anchors.get("num_layers", 6)
        layers = min(layers, anchors.count("scales") or layers)
        fix = f"set num_layers: {maps} in {anchors.name}"
        if anchors.has("scales"):
            fix += f", and give it {maps} scales"
    elif anchors.name == "multiscale_anchor_generator":
        low, high = _levels(anchors)
        layers = high - low + 1
        low, high = levels or (low, low + maps - 1)
        fix = f"set min_level: {low} and max_level: {high} in {anchors.name}"
    else:
        raise CannotCheck(f"fastscan cannot count the layers of {anchors.name}")
    if layers != maps > 0:
        yield ConfigCrash(
            line=anchors.line_of("num_layers", "min_level", "max_level"),
            cause=f"{anchors.name} has {counted(layers, 'layer')}, but the feature extractor "
            f"produces {counted(maps, 'feature map')}",
            fix=fix,
            error="ValueError: Number of feature maps is expected to equal the length of "
            "`num_anchors_per_location`.",
        )


def _inception(model: Section) -> ConfigCrashes:
    extractor, kind = model.block("feature_extractor"), extractor_of(model)
    name = "override_base_feature_extractor_hyperparams"
    if kind in ("ssd_inception_v2", "ssd_inception_v3") and not extractor.get(name, False):
        yield ConfigCrash(
            line=extractor.line_of(name, "type"),
            cause=f"{kind} requires {name} to be true",
            fix=f"set {name}: true in feature_extractor",
            error="feature extractor always uses",
        )


def _matcher(model: Section) -> ConfigCrashes:
    matcher = model.block("matcher").optional("argmax_matcher")
    if not matcher or matcher.get("ignore_thresholds", False):
        return
    low, high = "unmatched_threshold", "matched_threshold"
    if matcher.get(low, 0.5) > matcher.get(high, 0.5):
        yield ConfigCrash(
            line=matcher.line_of(low, high),
            cause=f"{matcher.says(low, 0.5)}, but {matcher.says(high, 0.5)}. The first must not "
            "be higher than the second",
            fix=f"set {low}: {matcher.get(high, 0.5):.7g}, or lower",
            error=f"ValueError: {low} needs to be smaller or equal",
        )


def _miner(model: Section) -> ConfigCrashes:
    loss = model.block("loss")
    if loss.has("hard_example_miner") and loss.block("classification_loss").has(
        "weighted_sigmoid_focal"
    ):
        yield ConfigCrash(
            line=loss.line_of("hard_example_miner"),
            cause="the loss has both hard_example_miner and weighted_sigmoid_focal, which cannot "
            "be used together",
            fix="remove the hard_example_miner block",
            error="ValueError: HardExampleMiner should not be used with sigmoid focal loss",
        )


def _proposals(model: Section) -> ConfigCrashes:
    batch, proposals = "second_stage_batch_size", "first_stage_max_proposals"
    sampled, proposed = model.get(batch, 64), model.get(proposals, 300)
    if sampled > proposed:
        yield ConfigCrash(
            line=model.line_of(batch, proposals),
            cause=f"{model.says(batch, 64)}, but {model.says(proposals, 300)}. The second stage "
            "cannot sample more proposals than the first stage produces",
            fix=f"set {proposals}: {sampled}, or {batch}: {proposed}",
            error=f"ValueError: {batch} should be no greater than {proposals}.",
        )
    yield from _overlap(model, "first_stage_nms_iou_threshold", 0.7)


def _stages(model: Section) -> ConfigCrashes:
    name = "number_of_stages"
    stages, line = model.get(name, 2), model.line_of(name)
    if stages not in (1, 2, 3):
        yield ConfigCrash(
            line=line,
            cause=f"{model.says(name, 2)}, but it must be 1, 2 or 3",
            fix=f"set {name}: 2 for boxes, or 3 for boxes and masks",
            error="ValueError: Number of stages should be a value in {1, 2, 3}.",
        )
        return
    head = model.block("second_stage_box_predictor").optional("mask_rcnn_box_predictor")
    if head is None:
        return
    masks = head.get("predict_instance_masks", False)
    if stages == 3 and not masks:
        yield ConfigCrash(
            line=line,
            cause=f"{name} is 3, but the model has no mask head for the third stage",
            fix=f"to predict only boxes, set {name}: 2. To predict masks, add "
            f"predict_instance_masks: true and conv_hyperparams to {head.name}",
            error="KeyError: 'mask_predictions'",
        )
    elif stages == 2 and masks:
        yield ConfigCrash(
            line=head.line_of("predict_instance_masks"),
            cause=f"predict_instance_masks is true, but {model.says(name, 2)}. The mask head runs "
            "only in a third stage",
            fix=f"to predict masks, set {name}: 3 in faster_rcnn. To predict only boxes, remove "
            "this line",
            error="",
            what="never runs the mask head, and learns only boxes",
            effect="silent",
            certain=False,
        )
