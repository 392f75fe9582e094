"""Writes each trainer's own config files. The real code and fastscan read the same ones."""

import yaml
from support import LABEL_MAP, write_bytes

READER_OPTIONS = {
    "png-masks": "load_instance_masks: true mask_type: PNG_MASKS",
    "float-masks": "load_instance_masks: true",
    "keypoints": "num_keypoints: 3",
}
MAPS = {
    "other-map": "item { id: 2 name: 'cat' } item { id: 1 name: 'dog' }",
    "spelt-map": "item { id: 1 name: 'cat' } item { id: 2 name: 'cat ' }",
}


def write_setup(folder, setup):
    """Returns the config for each trainer."""
    label_map = write_bytes(folder / "map.pbtxt", LABEL_MAP)
    if setup in MAPS:
        label_map = write_bytes(folder / f"{setup}.pbtxt", MAPS[setup])
    pipeline = write_bytes(
        folder / f"{setup}.config",
        f"""model {{ faster_rcnn {{
              num_classes: 2 number_of_stages: {3 if "masks" in setup else 2}
              image_resizer {{ fixed_shape_resizer {{ height: 64 width: 64 }} }} }} }}
            train_config {{ batch_size: 1 }}
            train_input_reader {{
              label_map_path: "{label_map}" {READER_OPTIONS.get(setup, "")} }}""",
    )
    regenerate = {"regenerate_source_id": setup == "regenerate"}
    fixed_scale = {
        "image_size": 128,
        "jitter_min": 1.0,
        "jitter_max": 1.0,
        "input_rand_hflip": False,
    }
    hparams = write_bytes(
        folder / f"{setup}.hparams.yaml", yaml.dump({"num_classes": 2} | fixed_scale | regenerate)
    )
    decoder = {"type": "simple_decoder", "simple_decoder": regenerate}
    if setup == "csv":
        names = write_bytes(folder / "map.csv", "1,cat\n2,dog\n")
        decoder = {"type": "label_map_decoder", "label_map_decoder": {"label_map": str(names)}}
    task = {
        "model": {"num_classes": 3, "include_mask": "masks" in setup},
        "train_data": {"decoder": decoder},
    }
    garden = write_bytes(folder / f"{setup}.garden.yaml", yaml.dump({"task": task}))
    return {
        "od-api": pipeline,
        "od-api-legacy": pipeline,
        "efficientdet": hparams,
        "model-garden": garden,
    }
