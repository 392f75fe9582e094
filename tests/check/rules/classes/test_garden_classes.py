"""Class ids under Model Garden's YOLO, and under its TFDS decoder."""

import fastscan
import pytest
from support import LABEL, TEXT, picture, record, write, write_bytes

RETINANET = "task:\n  model: {num_classes: %d, head: {}}\n"
YOLO = "task:\n  model: {num_classes: %d, darknet_based_model: true}\n"
AS_STORED = "  train_data: {decoder: {simple_decoder: {coco91_to_80: false}}}\n"


def findings(folder, features, config):
    path = write(folder / "a.record", [features])
    config = config and write_bytes(folder / "garden.yaml", config)
    return fastscan.check(path, config=config, select="class-id-out-of-range").findings


def with_ids(*ids):
    return record({LABEL: [*ids], TEXT: None}, boxes=len(ids))


@pytest.mark.parametrize(
    ("config", "ids", "count", "fix"),
    [
        (RETINANET % 80, (1, 18, 90), 1, "it needs 91"),
        (YOLO % 80, (1, 18, 90), 0, ""),
        (YOLO % 79, (1, 18, 90), 1, "Set num_classes to 80."),
        (YOLO % 80, (0, 11, 12, 13), 2, "set coco91_to_80: false"),
        (YOLO % 3 + AS_STORED, (0, 1, 2), 0, ""),
        (YOLO % 3 + AS_STORED, (1, 2, 3), 1, "Set num_classes to 4."),
        (YOLO % 3 + AS_STORED, (-1, 2), 1, "Number the classes from 0."),
        ("# --experiment=yolo_darknet\ntask:\n  model: {num_classes: 80}\n", (90,), 0, ""),
    ],
)
def test_yolo_numbers_classes_in_its_own_way(tmp_path, config, ids, count, fix):
    found = findings(tmp_path, with_ids(*ids), config)
    assert [(it.severity, it.count) for it in found] == [("error", count)] * bool(count)
    assert all(fix in it.fix for it in found)
    assert not any("--compact-ids" in it.fix for it in found if "darknet" in config)


@pytest.mark.parametrize(
    ("config", "ids", "counts"),
    [
        (RETINANET % 3, [0, 2], [1]),
        (RETINANET % 3, [1, 2], []),
        (YOLO % 13, [0, 12], []),
        (None, [0, 2], []),
    ],
)
def test_tfds_class_zero_is_lost_only_where_it_is_the_background(tmp_path, config, ids, counts):
    features = {
        "image": [picture()],
        "image/id": [1],
        "objects/bbox": [0.1, 0.1, 0.5, 0.5, 0.4, 0.4, 0.9, 0.9],
        "objects/label": ids,
    }
    found = findings(tmp_path, features, config)
    assert [it.count for it in found] == counts
    assert all("tfds_detection_decoders.py" in it.fix for it in found)
