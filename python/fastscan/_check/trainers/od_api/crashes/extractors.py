"""The feature extractors that the model builder knows, for each version of TensorFlow."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastscan._check.trainers.od_api.crashes.section import Section

_DEPTHS = (50, 101, 152)
_SSD_WITHOUT_MINIMUM = ("ssd_pnasnet", "embedded_ssd_mobilenet_v1")

# By architecture, for TensorFlow 1 and for TensorFlow 2.
TF1 = {
    "ssd": (
        *(f"ssd_inception_v{version}" for version in (2, 3)),
        *(f"ssd_mobilenet_v1{suffix}" for suffix in ("", "_fpn", "_ppn")),
        *(f"ssd_mobilenet_v2{suffix}" for suffix in ("", "_fpn", "_mnasfpn")),
        *(f"ssd_mobilenet_{variant}" for variant in ("v3_large", "v3_small", "edgetpu")),
        *(f"ssd_resnet{depth}_v1_{suffix}" for depth in _DEPTHS for suffix in ("fpn", "ppn")),
        *(f"ssd_mobiledet_{hardware}" for hardware in ("cpu", "dsp", "edgetpu", "gpu")),
        "embedded_ssd_mobilenet_v1",
        "ssd_pnasnet",
        "ssd_spaghettinet",
    ),
    "faster_rcnn": (
        *(
            f"faster_rcnn_{backbone}"
            for backbone in ("nas", "pnas", "inception_v2", "inception_resnet_v2")
        ),
        *(f"faster_rcnn_resnet{depth}" for depth in _DEPTHS),
    ),
    "center_net": (),
}
TF2 = {
    "ssd": (
        *(f"ssd_mobilenet_{variant}_keras" for variant in ("v1", "v1_fpn", "v2", "v2_fpn")),
        *(f"ssd_resnet{depth}_v1_fpn_keras" for depth in _DEPTHS),
        *(f"ssd_efficientnet-b{number}_bifpn_keras" for number in range(8)),
    ),
    "faster_rcnn": (
        *(
            f"faster_rcnn_resnet{depth}{suffix}_keras"
            for depth in _DEPTHS
            for suffix in ("", "_fpn")
        ),
        "faster_rcnn_inception_resnet_v2_keras",
    ),
    "center_net": (
        *(f"resnet_v2_{depth}" for depth in (50, 101)),
        *(f"resnet_v1_{depth}_fpn" for depth in (18, 34, 50, 101)),
        *(f"hourglass_{depth}" for depth in (10, 20, 32, 52, 104)),
        *(f"mobilenet_v2{suffix}" for suffix in ("", "_fpn", "_fpn_sep_conv")),
    ),
}


def shortest_side(extractor: str) -> int:
    """Return the extractor's minimum input width and height, or 1 if no minimum is known."""
    if extractor in known_to("ssd") and extractor not in _SSD_WITHOUT_MINIMUM:
        return 129 if extractor.startswith(("ssd_resnet", "ssd_efficientnet")) else 33
    is_checked = extractor.startswith(("faster_rcnn_resnet", "faster_rcnn_inception_v2"))
    return 33 if is_checked and extractor in TF1["faster_rcnn"] else 1


def model_of(pipeline: Section) -> Section:
    return pipeline.block("model").one_of(*TF2)


def extractor_of(model: Section) -> str:
    return str(model.block("feature_extractor").get("type", ""))


def known_to(architecture: str) -> tuple[str, ...]:
    return (*TF1[architecture], *TF2[architecture])
