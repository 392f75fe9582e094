"""How the Object Detection API's config of July 2024 differs from that of 2022.

Only the older can be installed, so protos.json describes that one.
"""

from __future__ import annotations

from fastscan._formats.proto.types import Dated

_DEEPMAC = "CenterNet.DeepMACMaskEstimation"
_RENAMED = {
    "dilation": "int32",
    "loss_weight": "float",
    "threshold": "float",
    "warmup_start": "int32",
    "warmup_steps": "int32",
}
_NEW_NAMES = {f"color_consistency_{end}": f"feature_consistency_{end}" for end in _RENAMED}
_OLD_NAMES = {new: old for old, new in _NEW_NAMES.items()}

ADDED: dict[str, dict[str, str | tuple[str, ...]]] = {
    "SsdFeatureExtractor": {"use_hardswish": "bool"},
    "BidirectionalFeaturePyramidNetworks": {"use_native_resize_op": "bool"},
    _DEEPMAC: {
        **{f"feature_consistency_{end}": kind for end, kind in _RENAMED.items()},
        "feature_consistency_comparison": (
            "COMPARISON_DEFAULT_GAUSSIAN",
            "COMPARISON_NORMALIZED_DOTPROD",
        ),
        "feature_consistency_type": ("CONSISTENCY_DEFAULT_LAB", "CONSISTENCY_FEATURE_MAP"),
    },
}


def dated_fields(message: str) -> dict[str, Dated]:
    """The fields of a message that only one of the two revisions has."""
    dated = {}
    for name in ADDED.get(message, ()):
        other_way = (
            f"rename the field to {_OLD_NAMES[name]}" if name in _OLD_NAMES else f"remove {name}"
        )
        dated[name] = Dated(
            "is rejected by the 2022 version of the Object Detection API, but accepted by the "
            "July 2024 version",
            f"if the trainer rejects this field, update the trainer or {other_way}",
        )
    if message == _DEEPMAC:
        for old, new in _NEW_NAMES.items():
            dated[old] = Dated(
                "is rejected by the July 2024 version of the Object Detection API, but accepted "
                "by the 2022 version",
                f"if the trainer rejects this field, rename it to {new}",
            )
    return dated
