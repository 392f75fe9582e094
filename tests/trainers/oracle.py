"""Runs one trainer's real input code on records: oracle.py TRAINER FOLDER.

FOLDER holds `jobs.json`, a list of config names and record files, and the config files. What came
out of each record goes to `TRAINER.json`: an error, or the targets of training and of evaluation.
Each trainer needs a process of its own, since two of them claim the name `object_detection`.
"""

import functools
import json
import shutil
import sys
import types
from pathlib import Path

import numpy as np
import shims
import tensorflow as tf

SIDE = 128


def pipeline_config(path):
    from google.protobuf import text_format
    from object_detection.protos import pipeline_pb2

    return text_format.Merge(path.read_text(), pipeline_pb2.TrainEvalPipelineConfig())


def targets(boxes, classes, masks=None, **more):
    """`classes` count from 1, and 0 is a box without one."""
    found = {
        "boxes": np.asarray(boxes).tolist(),
        "classes": np.asarray(classes).astype(int).tolist(),
        **more,
    }
    if masks is not None:
        found["masks"] = [
            [float(np.mean(it > 0)), float(it.max())] for it in np.asarray(masks)[: len(boxes)]
        ]
    return found


def from_one_hot(rows):
    return (rows.argmax(-1) + 1) * rows.any(-1)


def od_api(folder, setup, current):
    from object_detection import inputs
    from object_detection.core import box_list, box_list_ops

    config = pipeline_config(folder / f"{setup}.config")
    reader = config.train_input_reader
    reader.tf_record_input_reader.input_path[:] = [str(current)]
    reader.shuffle, reader.num_epochs, reader.num_readers = False, 1, 1

    def preprocess(images):
        return tf.image.resize(images, [64, 64]), tf.constant([[64, 64, 3]])

    model = types.SimpleNamespace(preprocess=preprocess)
    dataset = inputs.train_input(config.train_config, reader, config.model, model=model)

    def read():
        labels = {key: value[0].numpy() for key, value in next(iter(dataset))[1].items()}
        count = labels["num_groundtruth_boxes"]
        boxes = labels["groundtruth_boxes"][:count]
        # Faster R-CNN, CenterNet and evaluation all take this step next.
        box_list_ops.to_absolute_coordinates(box_list.BoxList(tf.constant(boxes)), 64, 64)
        classes = from_one_hot(labels["groundtruth_classes"][:count]) * (
            labels["groundtruth_weights"][:count] > 0
        )
        passed_on = {
            key: labels.get(f"groundtruth_{key}", np.zeros(0))[:count].tolist()
            for key in ("is_crowd", "keypoints")
        }
        masks = labels.get("groundtruth_instance_masks")
        return [targets(boxes, classes, masks, width=1, **passed_on)]

    return read


def od_api_legacy(folder, setup, current):
    import legacy

    config = pipeline_config(folder / f"{setup}.config")
    step = legacy.training_step(config)

    def read():
        boxes, classes, masks, box_loss = step(current)
        return [targets(boxes, from_one_hot(classes), masks, width=1, box_loss=box_loss)]

    return read


def efficientdet(folder, setup, current):
    from tensorflow_examples.lite.model_maker.third_party.efficientdet import (
        dataloader,
        hparams_config,
    )

    config = hparams_config.get_efficientdet_config("efficientdet-d0")
    config.override(str(folder / f"{setup}.hparams.yaml"))
    params = config.as_dict() | {"batch_size": 1, "tf_random_seed": None}
    limit = config.max_instances_per_image
    phases = [
        dataloader.InputReader(str(current), training, debug=True, max_instances_per_image=limit)(
            params
        )
        for training in (True, False)
    ]

    def read():
        for dataset in phases:
            labels = next(iter(dataset))[1]
            rows = labels["groundtruth_data"][0].numpy()
            rows = rows[rows[:, 0] != -1]
            finite = all(
                np.isfinite(value).all()
                for key, value in labels.items()
                if key.startswith("box_targets")
            )
            yield targets(rows[:, :4], rows[:, 6], finite=bool(finite))

    return read


def model_garden(folder, setup, current):
    import yaml
    from official.vision.dataloaders import maskrcnn_input, retinanet_input
    from official.vision.dataloaders.tf_example_decoder import TfExampleDecoder
    from official.vision.dataloaders.tf_example_label_map_decoder import TfExampleDecoderLabelMap

    task = yaml.safe_load((folder / f"{setup}.garden.yaml").read_text())["task"]
    masks, settings = task["model"]["include_mask"], task["train_data"]["decoder"]
    options = settings[settings["type"]] | {"include_mask": masks}
    decoder = (TfExampleDecoderLabelMap if "label_map" in options else TfExampleDecoder)(**options)
    anchors = {
        "min_level": 3,
        "max_level": 5,
        "num_scales": 1,
        "aspect_ratios": [1.0],
        "anchor_size": 4.0,
    }
    shared = {"output_size": [SIDE, SIDE], "dtype": "float32", **anchors}

    def stage(parser, training):
        parse = parser.parse_fn(training)
        return tf.function(
            lambda raw: parse(decoder.decode(raw))[1],
            input_signature=[tf.TensorSpec([], tf.string)],
        )

    train = stage(maskrcnn_input.Parser(include_mask=masks, mask_crop_size=32, **shared), True)
    evaluate = stage(retinanet_input.Parser(**shared), False)

    def read():
        raw = next(iter(tf.data.TFRecordDataset(str(current))))
        labels, truths = train(raw), evaluate(raw)["groundtruths"]
        kept = labels["gt_boxes"].numpy()[:, 0] != -1
        yield targets(
            labels["gt_boxes"][kept],
            labels["gt_classes"][kept],
            labels.get("gt_masks"),
            cropped=True,
        )
        kept = truths["boxes"].numpy()[:, 0] != -1
        yield targets(
            truths["boxes"][kept],
            truths["classes"][kept],
            areas=truths["areas"][kept].numpy().tolist(),
        )

    return read


PIPELINES = {
    "od-api": (shims.prepare_od_api, od_api),
    "od-api-legacy": (lambda: None, od_api_legacy),
    "efficientdet": (shims.restore_estimator, efficientdet),
    "model-garden": (shims.prepare_model_garden, model_garden),
}


def main(trainer, folder):
    prepare, build = PIPELINES[trainer]
    prepare()
    # A pipeline is slow to build, so each is built once, and the file under it is exchanged.
    current, pipeline, outcomes = folder / f"{trainer}.record", functools.cache(build), {}
    for setup, name in json.loads((folder / "jobs.json").read_text())[trainer]:
        shutil.copy(folder / name, current)
        read = pipeline(folder, setup, current)
        try:
            outcomes[name] = {"phases": list(read())}
        except (tf.errors.OpError, UnicodeDecodeError) as error:
            outcomes[name] = {"error": str(error)}
    (folder / f"{trainer}.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
