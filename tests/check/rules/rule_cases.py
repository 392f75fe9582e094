"""For every rule, a dataset that hits it and one that just misses."""

import gzip
import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import fastscan
import numpy as np
from fastscan._check.registry import RULES
from PIL import Image
from shapes import example
from stop_cases import rcnn, steps
from support import (
    AREA,
    CROWD,
    FORMAT,
    HEIGHT,
    IMAGE,
    LABEL,
    LABEL_MAP,
    MASK,
    SOURCE_ID,
    TEXT,
    WEIGHT,
    WIDTH,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    encode,
    framed,
    mask,
    mask_pixels,
    picture,
    record,
    scene,
    sound,
    write_bytes,
)

KEYPOINTS = "train_input_reader { num_keypoints: 2 }"
PNG_MASKS = "train_input_reader { load_instance_masks: true mask_type: PNG_MASKS }"
READS = 'train_input_reader { tf_record_input_reader { input_path: "%s" } }'
KEEP = "keep_aspect_ratio_resizer { min_dimension: 48 max_dimension: 64 %s }"
SQUARE = "fixed_shape_resizer { height: %(side)d width: %(side)d }"
ONE_ANCHOR = "first_stage_anchor_generator { grid_anchor_generator { scales: 1 aspect_ratios: 1 } }"
FPN = 'feature_extractor { type: "ssd_mobilenet_v2_fpn_keras" }'
SEMANTIC = "image/segmentation/class/encoded"
DOG = {LABEL: [2, 2], TEXT: [b"dog"] * 2}


@dataclass
class Data:
    """Records are a list of features, or the file's bytes."""

    train: object = field(default_factory=lambda: sound(1))
    eval: object = None
    config: str | None = None
    label_map: str | None = None
    names: tuple = ("train.record",)
    eval_map: str | None = None
    annotations: str | None = None
    options: dict = field(default_factory=dict)
    beside: dict = field(default_factory=dict)

    def write(self, folder):
        """Writes the files, and returns the options of `check` for them."""

        def place(name, content):
            if content is not None:
                return write_bytes(
                    folder / name, framed(content) if isinstance(content, list) else content
                )
            return None

        for name, content in self.beside.items():
            place(name, content)
        place("truth.json", self.annotations)
        place("other.pbtxt", self.eval_map)
        paths = [place(name, self.train) for name in self.names]
        label_map = place("map.pbtxt", self.label_map)
        return {
            "paths": None if "input_path" in (self.config or "") else paths,
            "eval": place("val.record", self.eval),
            "config": place("pipeline.config", self.config),
            "label_map": None if self.eval_map else label_map,
            "ram": "64GB",
            **self.options,
        }

    def check(self, folder):
        return fastscan.check(**self.write(folder))

    def arguments(self, folder):
        """The same for the command line."""
        options = self.write(folder)
        words = [*(options.pop("paths") or ())]
        for name, value in options.items():
            flag = f"--{name.replace('_', '-')}"
            words += [] if value is None else [flag] if value is True else [flag, value]
        return words


def one(changes=None, *, boxes=2, config=None, label_map=None, **options):
    return Data([record(changes, boxes=boxes)], config=config, label_map=label_map, options=options)


def described(name, content):
    return Data(names=("d-train.tfrecord-00000-of-00001",), beside={name: json.dumps(content)})


def listed_as(records):
    splits = [{"name": "train", "shardLengths": [str(records)]}]
    return described("dataset_info.json", {"name": "d", "splits": splits})


def declaring(key):
    module = "tensorflow_datasets.core.features"
    text = {"type": f"{module}.text_feature.Text", "content": {}}
    features = {"type": f"{module}.features_dict.FeaturesDict", "content": {key: text}}
    return described("features.json", features)


def indexed(offset):
    return Data(beside={"train.idx": f"{offset} {len(framed(sound(1)))}\n"})


def table(fares, last):
    """A row for each fare, and one more with the list `last`, if there is one."""
    rows = [{"id": [number], "fare": [fare]} for number, fare in enumerate(fares)]
    return Data([*rows, {"id": [len(rows)]} | ({"fare": last} if last else {})])


def exported(source, seed):
    return record({"image/filename": [f"{source}_jpg.rf.{seed:032x}.jpg".encode()]}, seed=seed)


def photo(quality, boxes=2):
    changes = {IMAGE: [encode(scene(0), "JPEG", quality=quality)]}
    return record(
        changes | {"image/width": [256], "image/height": [192]}, boxes=boxes, seed=quality
    )


def with_exif(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return {IMAGE: [picture(exif=exif)]}


def sized(width, height):
    return {
        IMAGE: [picture(size=(width, height))],
        "image/width": [width],
        "image/height": [height],
    }


def squares(side):
    """Six images with ten boxes each, of `side` pixels in a 512 x 512 input."""
    lows = [0.05 + 0.09 * at for at in range(10)]
    highs = [low + side / 512 for low in lows]
    boxes = {XMIN: lows, YMIN: lows, XMAX: highs, YMAX: highs}
    square = {"image/width": [32], "image/height": [32]}
    images = ({IMAGE: [picture(seed, size=(32, 32))]} for seed in range(6))
    records = [record(boxes | square | it, boxes=10, seed=at) for at, it in enumerate(images)]
    return Data(records, options={"model": "efficientdet-d0", "hparams": "num_classes=1"})


def resized(resizer, model="faster_rcnn", fields="", heights=(HEIGHT,), **options):
    """An image of each height, in batches of two."""
    config = (
        f"model {{ {model} {{ image_resizer {{ {resizer} }} {fields} }} }}\n"
        "train_config { batch_size: 2 }"
    )
    return Data([record(sized(WIDTH, it)) for it in heights], config=config, options=options)


def with_ids(*ids, **options):
    return Data(
        eval=[record({SOURCE_ID: [it]}, seed=5 + n) for n, it in enumerate(ids)], options=options
    )


def scored_against(image_id, source_id=b"007"):
    config = (
        "task:\n  annotation_file: truth.json\n  train_data:\n    input_path: train.record\n"
        "  validation_data:\n    input_path: val.record\n"
    )
    return Data(
        eval=[record({SOURCE_ID: [source_id]}, seed=5)],
        config=config,
        annotations=f'{{"annotations": [{{"id": 7}}], "images": [{{"id": {image_id}}}]}}',
    )


def two_classes(order):
    return Data([record(DOG if dog else None, seed=n) for n, dog in enumerate(order)])


def strewn(*, as_sizes):
    """Boxes all over the image, with their width and height in place of their maxima or not."""

    def placed(n):
        x, y = [n / 15, 0.75 - n / 15], [n % 4 / 4, n % 3 / 3]
        ends = [[0.25 + start * (not as_sizes) for start in axis] for axis in (x, y)]
        return record(
            {XMIN: x, YMIN: y, XMAX: ends[0], YMAX: [it - 0.05 for it in ends[1]]}, seed=n
        )

    return Data([placed(n) for n in range(12)])


def shifted(count):
    """Training is nine tenths cats, and evaluation two thirds dogs."""
    train = [record(DOG if n % 10 == 0 else None, seed=n) for n in range(60)]
    return Data(train, [record(DOG if n % 3 else None, seed=100 + n) for n in range(count)])


def keypoints(count):
    return {f"image/object/keypoint/{axis}": [0.3] * count for axis in "xy"}


def several(changes, count=3, **options):
    return Data([record(changes, seed=n) for n in range(count)], **options)


def classes(*texts, ids=None, **options):
    """One box for each text. Ids follow the texts unless they are given."""
    ids = ids or [list(dict.fromkeys(texts)).index(text) + 1 for text in texts]
    return one({TEXT: [text.encode() for text in texts], LABEL: ids}, boxes=len(texts), **options)


def pointing_at(x, y):
    """Boxes at the lower left, with one keypoint each."""
    points = {"image/object/keypoint/x": [x] * 2, "image/object/keypoint/y": [y] * 2}
    return points | {XMIN: [0.1] * 2, XMAX: [0.3] * 2, YMIN: [0.5] * 2, YMAX: [0.8, 0.9]}


def scored_with(eval_map):
    config = (
        'train_input_reader { label_map_path: "map.pbtxt" '
        'tf_record_input_reader { input_path: "train.record" } } '
        'eval_input_reader { label_map_path: "other.pbtxt" '
        'tf_record_input_reader { input_path: "val.record" } }'
    )
    return Data(eval=sound(1, 5), config=config, label_map=LABEL_MAP, eval_map=eval_map)


def shifted_mask(columns):
    return {MASK: [encode(np.roll(mask_pixels(), columns, axis=1))] * 2}


WHOLE = framed(sound(2))
SHARDS = tuple(f"a-{n:05}-of-00003" for n in range(3))
PIXELS = {XMIN: [3.0, 4.0], YMIN: [3.0, 4.0], XMAX: [30.0, 40.0], YMAX: [30.0, 40.0]}
FRAME = {XMIN: [0.0] * 2, YMIN: [0.0] * 2, XMAX: [1.0] * 2, YMAX: [1.0, 0.99]}
SWAPPED_MAP = "item { id: 2 name: 'cat' }\nitem { id: 1 name: 'dog' }\n"
EFFICIENTDET = {"trainer": "efficientdet"}

# The hit, its count, and the near miss.
CASES = {
    "damaged-record": (Data(WHOLE + b"x"), 1, Data(WHOLE)),
    "not-tfrecord": (Data(b"<html>Not Found</html>"), 1, Data(b"?" + WHOLE[1:])),
    "compressed-file": (Data(gzip.compress(WHOLE)), 1, Data([b"\x12" * 35_615])),
    "empty-file": (Data(b""), 1, Data([record()])),
    "missing-shard": (Data(names=SHARDS[::2]), 1, Data(names=SHARDS)),
    "not-example": (Data([b"\x18\x01", record()]), 1, Data([b"\x18\x01" + example(record())])),
    "parsers-disagree": (Data([example(record()) + b"\0\0"]), 1, Data([example(record()) * 2])),
    "stale-index": (indexed(1), 1, indexed(0)),
    "dataset-info-mismatch": (listed_as(2), 1, listed_as(1)),
    "features-mismatch": (declaring("weather"), 1, declaring("image/filename")),
    "bad-label-map": (
        Data(label_map="item { id: 2 id: 1 name: 'cat' }"),
        1,
        Data(label_map="item { id: 0 name: 'background' }" + LABEL_MAP),
    ),
    "bad-config": (
        Data(config="train_config { batch_size: 'a' }"),
        1,
        Data(config="train_config { batch_size: 1 }"),
    ),
    "config-path": (Data(config=READS % "train.tfrecord"), 1, Data(config=READS % "train.rec*")),
    "eval-size": (
        Data(eval=sound(2, 5), config="eval_config { num_examples: 3 }"),
        1,
        Data(eval=sound(2, 5), config="eval_config { num_examples: 2 }"),
    ),
    "bad-checkpoint": (
        Data(config="train_config { fine_tune_checkpoint: 'ckpt-0.index' }"),
        1,
        Data(config="train_config { fine_tune_checkpoint: '' }"),
    ),
    "bad-schedule": (Data(config=steps(0, 9)), 1, Data(config=steps(1, 9))),
    "bad-model": (
        Data(config=rcnn("first_stage_max_proposals: 63")),
        1,
        Data(config=rcnn("first_stage_max_proposals: 64")),
    ),
    "ignored-padding": (
        resized(KEEP % "pad_to_max_dimension: true", trainer="od-api-legacy"),
        1,
        resized(KEEP % "pad_to_max_dimension: true", trainer="od-api"),
    ),
    "unequal-shapes": (
        resized(KEEP % "", heights=(48, 48, 47)),
        1,
        resized(SQUARE % {"side": 64}, heights=(48, 48, 47)),
    ),
    "no-anchor-fits": (
        resized(SQUARE % {"side": 255}, fields=ONE_ANCHOR),
        1,
        resized(SQUARE % {"side": 256}, fields=ONE_ANCHOR),
    ),
    "fpn-size": (
        resized(SQUARE % {"side": 300}, "ssd", FPN),
        1,
        resized(SQUARE % {"side": 320}, "ssd", FPN),
    ),
    "host-memory": (
        one(trainer="model-garden", ram="10MB"),
        1,
        one(trainer="model-garden", ram="40MB"),
    ),
    "missing-key": (one({LABEL: None}, **EFFICIENTDET), 1, one({LABEL: None}, trainer="od-api")),
    "wrong-type": (one({AREA: [1, 2]}), 1, one({"image/object/pose": [1.0, 2.0]})),
    "length-mismatch": (one({CROWD: [0]}), 1, one({CROWD: []})),
    "keypoint-count": (one(keypoints(3), config=KEYPOINTS), 1, one(keypoints(4), config=KEYPOINTS)),
    "unlisted-source-id": (scored_against(8), 1, scored_against(7)),
    "bad-source-id": (
        one({SOURCE_ID: [b"1.5"]}, trainer="model-garden"),
        1,
        one({SOURCE_ID: [b"1.5"]}, **EFFICIENTDET),
    ),
    "duplicate-source-id": (
        with_ids(b"16777216", b"16777217", **EFFICIENTDET),
        1,
        with_ids(b"16777215", b"16777216", **EFFICIENTDET),
    ),
    "too-many-boxes": (one(boxes=100, **EFFICIENTDET), 1, one(boxes=100, trainer="od-api")),
    "no-boxes": (Data(sound(2, boxes=0)), 2, Data([record(boxes=0), record(seed=1)])),
    "detection-cap": (one(boxes=103, **EFFICIENTDET), 3, one(boxes=100, **EFFICIENTDET)),
    "miswritten-boxes": (strewn(as_sizes=True), 24, strewn(as_sizes=False)),
    "pixel-coordinates": (one(PIXELS), 2, one({XMAX: [1.3, 2.5]})),
    "box-out-of-range": (one({XMAX: [1.0001, 0.6]}), 1, one({XMAX: [1.0, 0.6], XMIN: [0.0, -0.0]})),
    "inverted-box": (one({YMIN: [0.6001, 0.2]}), 1, one({YMIN: [0.6, 0.2]})),
    "empty-box": (one({XMIN: [0.6, 0.2]}), 1, one({XMIN: [0.5999, 0.2]})),
    "non-finite-box": (one({XMIN: [math.nan, 0.2]}), 1, one({XMAX: [3e38, 0.6]})),
    "duplicate-box": (
        one({YMAX: [0.6] * 3}, boxes=3),
        2,
        one({YMAX: [0.6] * 2, LABEL: [1, 2], TEXT: [b"cat", b"dog"]}),
    ),
    "area-not-in-pixels": (one({AREA: [0.16, 0.2]}), 2, one({AREA: [0.16, 600.0]})),
    "all-crowd": (one({CROWD: [1] * 9 + [0]}, boxes=10), 9, one({CROWD: [1] * 8 + [0]}, boxes=9)),
    "zero-weight": (one({WEIGHT: [0.0, 0.0]}), 2, one({WEIGHT: [0.0, 0.01]})),
    "whole-image-box": (several(FRAME), 6, several(FRAME | {XMIN: [0.0, 0.03]})),
    "box-class-conflict": (
        one({YMAX: [0.6] * 2, LABEL: [1, 2], TEXT: [b"cat", b"dog"]}),
        1,
        one({YMAX: [0.6] * 2}),
    ),
    "tiny-boxes": (squares(3.9), 60, squares(4.1)),
    "poor-coverage": (squares(17), 60, squares(18)),
    "swapped-keypoints": (several(pointing_at(0.7, 0.2)), 6, several(pointing_at(0.7, 0.7))),
    "class-not-in-label-map": (
        one({TEXT: [b"cat ", b"cat"]}, label_map=LABEL_MAP),
        1,
        one({TEXT: [b"Cat", b"cat"]}, label_map=LABEL_MAP),
    ),
    "class-missing-from-split": (
        Data([record(), record(DOG, seed=1)], sound(1, 5)),
        2,
        Data(eval=sound(1, 5)),
    ),
    "class-id-out-of-range": (
        one(DOG, num_classes=2, trainer="model-garden"),
        2,
        one(DOG, num_classes=2, **EFFICIENTDET),
    ),
    "class-id-conflict": (
        one({LABEL: [1, 2]}),
        2,
        one({LABEL: [1, 2], TEXT: [b"cat", b"dog"]}, label_map=LABEL_MAP),
    ),
    "class-spelling": (classes("cat", "cat", "Cat"), 1, classes("cat", "cat", "cats")),
    "label-map-conflict": (scored_with(SWAPPED_MAP), 1, scored_with("item { id: 1 name: 'cat' }")),
    "too-many-classes": (
        classes("cat", "cat", "dog", num_classes=1, trainer="od-api"),
        1,
        classes("cat", "cat", "dog", num_classes=2, trainer="od-api"),
    ),
    "rare-class": (classes(*["cat"] * 50, "dog"), 1, classes(*["cat"] * 49, "dog")),
    "mixed-types": (table([1.5] * 8, [2]), 1, table([1.5] * 8, [2.0])),
    "absent-key": (table([1.5] * 7, None), 1, table([1.5] * 6, None)),
    "odd-length": (table([1.5] * 7, [1.5, 2.5]), 1, table([1.5] * 6, [1.5, 2.5])),
    "non-finite-value": (table([1.5], [math.nan]), 1, table([1.5], [3e38])),
    "undecodable-image": (
        one({IMAGE: [picture(0, "BMP", "1")]}),
        1,
        one({IMAGE: [picture(0, "BMP", "L")]}),
    ),
    "truncated-image": (one({IMAGE: [picture()[:-1]]}), 1, one({IMAGE: [picture() + b"junk"]})),
    "stray-image-bytes": (
        one({IMAGE: [picture()[:20] + bytes(4) + picture()[20:]]}, decode=True),
        1,
        one({IMAGE: [picture()[:20] + b"\xff" * 4 + picture()[20:]]}, decode=True),
    ),
    "size-mismatch": (
        one({"image/width": [HEIGHT], "image/height": [WIDTH]}),
        1,
        one({"image/width": None}),
    ),
    "exif-rotation": (one(with_exif(3)), 1, one(with_exif(1))),
    "format-mismatch": (one({FORMAT: [b"png"]}), 1, one({FORMAT: [b"JPG"]})),
    "thin-image": (one(sized(650, 10), **EFFICIENTDET), 1, one(sized(640, 10), **EFFICIENTDET)),
    "mask-type": (
        one({MASK: [mask()] * 2}, config="train_input_reader { load_instance_masks: true }"),
        1,
        one({MASK: [mask()] * 2}, config=PNG_MASKS),
    ),
    "mask-size": (one({MASK: [mask(), mask(size=(64, 47))]}), 1, one({MASK: [mask()] * 2})),
    "mask-values": (
        one({MASK: [mask(255)] * 2}, trainer="model-garden"),
        1,
        one({MASK: [mask(255)] * 2}, trainer="od-api"),
    ),
    "empty-mask": (
        one({MASK: [mask(), mask(255, dtype=np.uint16)]}),
        1,
        one({MASK: [mask(256, dtype=np.uint16)] * 2}),
    ),
    "mask-outside-box": (one(shifted_mask(17)), 1, one(shifted_mask(16))),
    "whole-image-mask": (
        several({MASK: [encode(mask_pixels(0) + 1)] * 2}),
        6,
        several({MASK: [encode(1 - mask_pixels())] * 2}),
    ),
    "bad-semantic-mask": (
        one({SEMANTIC: [mask(3)]}, num_classes=2),
        1,
        one({SEMANTIC: [mask(255)]}, num_classes=2),
    ),
    "duplicate-record": (Data([{"id": [1]}, {"id": [2]}, {"id": [1]}]), 1, Data([{"id": [1]}] * 6)),
    "duplicate-image": (
        Data([record(), record(boxes=1), record(seed=1)]),
        1,
        Data([record(), record({IMAGE: [picture() + b"\0"]})]),
    ),
    "split-leakage": (Data(sound(3), sound(2, 2)), 1, Data(sound(3), sound(2, 3))),
    "split-shift": (shifted(30), 30, shifted(3)),
    "unshuffled": (two_classes([0] * 70 + [1] * 70), 140, two_classes([0] * 60 + [1] * 60)),
    "near-leakage": (
        Data([exported("cat", 0)], [exported("cat", 1), exported("dog", 2)]),
        1,
        Data([exported("17", 0)], [exported("17", 1)]),
    ),
    "near-duplicate": (
        Data([photo(90), photo(60)], options={"decode": True}),
        1,
        Data([photo(90), photo(60, boxes=1)], options={"decode": True}),
    ),
    "shared-scene": (
        Data([photo(90)], [photo(60, boxes=1)], options={"decode": True}),
        1,
        Data([photo(90)], [photo(60)], options={"decode": True}),
    ),
}


def rules_in(*groups):
    return [name for name, rule in RULES.items() if rule.group in groups]


def hit_arguments(rule):
    """Writes the rule's hit into the current folder, and returns the arguments of `check`."""
    return CASES[rule][0].arguments(Path())


def near_miss_arguments(rule):
    return CASES[rule][2].arguments(Path())
