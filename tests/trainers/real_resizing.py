"""Runs the Object Detection API on images of given sizes: real_resizing.py GROUP FOLDER.

FOLDER holds `GROUP.jobs.json`, which names a function of this file and its arguments for each
job. What each returns, or the error that stopped it, goes to `GROUP.json`.
"""

import functools
import json
import sys
import types
from pathlib import Path

import numpy as np
import shims
import tensorflow as tf
from google.protobuf import text_format
from oracle import pipeline_config


def rows_of(image, box):
    """The first and last row of the white object, and those of its box."""
    white = np.flatnonzero(image.max(axis=(1, 2)) > image.max() / 2)
    return {"object": [int(white[0]), int(white[-1]) + 1], "box": (box[::2] * len(image)).tolist()}


# The trainer's code needs no conversion, which takes most of the time.
@tf.autograph.experimental.do_not_convert
def batches(path, role):
    """Reads some batches as `model_main` does."""
    from object_detection import inputs
    from object_detection.builders import image_resizer_builder
    from object_detection.utils import config_util, shape_utils

    config = pipeline_config(Path(path))
    resizer = image_resizer_builder.build(config_util.get_image_resizer_config(config.model))
    model = types.SimpleNamespace(
        preprocess=lambda images: shape_utils.resize_images_and_return_shapes(images, resizer)
    )
    if role == "train":
        settings = config.train_config, config.train_input_reader, config.model
        dataset = inputs.train_input(*settings, model=model)
    else:
        settings = config.eval_config, config.eval_input_reader[0], config.model
        dataset = inputs.eval_input(*settings, model=model)
    read = list(dataset.take(12).as_numpy_iterator())
    images = [image for features, _ in read for image in features["image"]]
    # A valid image has at most two edges between black and white along a row or a column.
    edges = max(
        np.diff(it[..., 0] > 128, axis=axis).sum(axis).max() for it in images for axis in (0, 1)
    )
    return rows_of(images[0], read[0][1]["groundtruth_boxes"][0, 0]) | {
        "scrambled": bool(edges > 2)
    }


def resized(resizer, sizes):
    from object_detection.builders import image_resizer_builder
    from object_detection.protos import image_resizer_pb2

    resize = image_resizer_builder.build(
        text_format.Merge(resizer, image_resizer_pb2.ImageResizer())
    )
    return [
        resize(tf.zeros([height, width, 1]))[0].shape[1::-1].as_list() for width, height in sizes
    ]


def augmented(step):
    """The sizes that one 64x48 image takes."""
    from object_detection.builders import preprocessor_builder
    from object_detection.core import preprocessor
    from object_detection.protos import preprocessor_pb2

    built = preprocessor_builder.build(
        text_format.Merge(step, preprocessor_pb2.PreprocessingStep())
    )
    arguments = preprocessor.get_default_func_arg_map(include_multiclass_scores=True)

    def size():
        sample = {
            "image": tf.ones([1, 48, 64, 3]),
            "groundtruth_boxes": tf.constant([[0.4, 0.4, 0.6, 0.6]]),
            "groundtruth_classes": tf.constant([1]),
            "groundtruth_weights": tf.constant([1.0]),
            "multiclass_scores": tf.constant([[0.0, 1.0]]),
        }
        return tuple(preprocessor.preprocess(sample, [built], arguments)["image"].shape[2:0:-1])

    return sorted({size() for _ in range(16)})


def prepare_extractors():
    shims.prepare_od_api()
    del sys.modules["object_detection.builders.model_builder"]
    shims.stub(
        "object_detection.meta_architectures.deepmac_meta_arch",
        "object_detection.models.ssd_efficientnet_bifpn_feature_extractor",
        "object_detection.utils.visualization_utils",
    )


@functools.cache
def extractor(model):
    from object_detection.builders import model_builder
    from object_detection.protos import model_pb2

    config = text_format.Merge(model, model_pb2.DetectionModel())
    if config.HasField("ssd"):
        return model_builder._build_ssd_feature_extractor(
            config.ssd.feature_extractor, False, False
        )
    fields = config.center_net.feature_extractor
    # At its full depth, this MobileNet downloads its weights.
    assert "mobilenet" not in fields.type or fields.depth_multiplier < 1
    return model_builder._build_center_net_feature_extractor(fields, False)


def features(model, width, height):
    return len(extractor(model)(tf.zeros([1, height, width, 3])))


@tf.autograph.experimental.do_not_convert
def traced(model, width, height):
    """Builds the graph for a fixed size."""
    build = tf.function(extractor(model).__call__, autograph=False)
    return len(build.get_concrete_function(tf.TensorSpec([1, height, width, 3])).outputs)


def pruned(generator, width, height):
    """How many anchors of Faster R-CNN's pyramid lie inside the image."""
    from object_detection.builders import anchor_generator_builder
    from object_detection.core import box_list_ops
    from object_detection.protos import anchor_generator_pb2

    config = text_format.Merge(generator, anchor_generator_pb2.AnchorGenerator())
    fields = config.multiscale_anchor_generator
    strides = [2**level for level in range(fields.min_level, fields.max_level + 1)]
    maps = [(-(-height // stride), -(-width // stride)) for stride in strides]
    anchors = box_list_ops.concatenate(anchor_generator_builder.build(config).generate(maps))
    inside, _ = box_list_ops.prune_outside_window(anchors, tf.constant([0.0, 0.0, height, width]))
    return len(inside.get())


@functools.cache
def legacy_step(model, batch):
    """The legacy trainer's loss for a Faster R-CNN with a backbone of one layer."""
    import legacy
    from object_detection.protos import pipeline_pb2

    v1, config = tf.compat.v1, pipeline_pb2.TrainEvalPipelineConfig()
    rcnn = text_format.Merge(legacy.SMALL_MODEL, config.model.faster_rcnn)
    rcnn.ClearField("first_stage_anchor_generator")
    text_format.Merge(model, config.model)
    with v1.Graph().as_default():
        images = [v1.placeholder(tf.float32, [1, None, None, 3]) for _ in range(batch)]
        box = v1.placeholder(tf.float32, [None, 4])
        labels = {"groundtruth_boxes": box, "groundtruth_classes": tf.ones(tf.shape(box)[:1])}
        labels["groundtruth_weights"] = labels["groundtruth_classes"]
        queue = types.SimpleNamespace(dequeue=lambda: [{"image": it, **labels} for it in images])
        built = legacy.model_builder.build(config.model, is_training=True, add_summaries=False)
        legacy.trainer._create_losses(queue, lambda: built, config.train_config)
        wanted = built.preprocess(images[0])[0], built.groundtruth_lists("boxes")[0]
        loss = tf.add_n(v1.losses.get_losses())
        session = v1.Session(config=legacy.SESSION)
        session.run(v1.global_variables_initializer())
    return lambda pixels, boxes: session.run(
        [*wanted, loss], {box: boxes, **dict(zip(images, pixels, strict=True))}
    )


def legacy_loss(model, sizes):
    """One batch of images whose lower half is white."""
    images = [np.zeros([1, height, width, 3]) for width, height in sizes]
    for image in images:
        image[:, image.shape[1] // 2 :] = 255
    image, boxes, _ = legacy_step(model, len(sizes))(images, [[0.5, 0, 1, 1]])
    return rows_of(image[0], boxes[0])


def main(group, folder):
    # The legacy trainer prepares itself, and needs a process in graph mode.
    if group != "legacy":
        prepare_extractors()
        tf.random.set_seed(1)
    outcomes = {}
    for name, (job, *arguments) in json.loads((folder / f"{group}.jobs.json").read_text()).items():
        try:
            outcomes[name] = {"result": globals()[job](*arguments)}
        except (tf.errors.OpError, ValueError) as error:
            outcomes[name] = {"error": str(error)}
    (folder / f"{group}.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
