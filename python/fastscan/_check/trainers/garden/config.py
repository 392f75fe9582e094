"""Reads a Model Garden experiment's YAML.

The file only overrides a Python experiment chosen by flag, so much may be missing from it. Projects
add settings of their own, so below the top level only misspellings count as unknown.
"""

from __future__ import annotations

import re

from fastscan._check.config.model import Architecture, Config, Reader, Resizer
from fastscan._check.trainers.configs import ConfigReader
from fastscan._check.trainers.garden.caps import read_caps
from fastscan._check.trainers.garden.defaults import DEFAULTS
from fastscan._check.trainers.garden.yolo import is_yolo, yolo_reader
from fastscan._formats.problems import ProblemLog, Unreadable, shown
from fastscan._formats.setting import Setting
from fastscan._formats.yaml_section import Section
from fastscan._formats.yaml_tree import MAX_NODES, Node

TOP_LEVEL = ("task", "trainer", "runtime")

_MASKRCNN_KEYS = (
    "include_mask",
    "rpn_head",
    "detection_head",
    "mask_head",
    "roi_generator",
    "roi_sampler",
    "roi_aligner",
    "mask_sampler",
    "mask_roi_aligner",
)
_EXPERIMENT = re.compile(r"--experiment(?:_type)?[= ](\w{1,60})")
_NAMED: dict[str, Architecture] = {"retinanet": "retinanet", "rcnn": "maskrcnn", "yolo": "yolo"}
_BLOCK = re.compile(rf"^\ufeff?(?:{'|'.join(TOP_LEVEL)}):", re.MULTILINE)


def experiment_config(name: str) -> Config:
    """Return the default config of a named experiment."""
    empty = Section(name="", nodes={}, problems=ProblemLog("--model"))
    return _config(empty, name)._replace(path=None)


def garden_config(root: Node, text: str, problems: ProblemLog) -> Config | None:
    """The config in a parsed file. `text` may name its experiment, as a comment in it does."""
    if not isinstance(root.value, dict) or not any(key in root.value for key in TOP_LEVEL):
        return None
    top = Section(name="", nodes=root.value, problems=problems)
    if unknown := [key for key in top.nodes if key not in TOP_LEVEL]:
        for key in unknown:
            top.report_unknown(key, problems.hint(str(key), TOP_LEVEL), _key_error(key))
        if "task" not in top.nodes:
            raise Unreadable
    named = _EXPERIMENT.search(text)
    return _config(top, named[1] if named else "")


def _config(top: Section, experiment: str) -> Config:
    problems = top.problems
    task = _child(top, "task", "model train_data validation_data")
    model = _child(task, "model", "num_classes input_size include_mask")
    data_keys = "input_path global_batch_size shuffle_buffer_size file_type decoder parser"
    train, validation = (_child(task, key, data_keys) for key in ("train_data", "validation_data"))

    base = DEFAULTS
    architecture = _architecture(task, model, experiment)
    readers = base.readers
    if architecture == "yolo":
        readers = tuple(yolo_reader(reader, model, experiment) for reader in readers)
    has_masks = architecture == "maskrcnn" and "fasterrcnn" not in experiment
    masks = model.switch(base.predicts_masks._replace(value=has_masks))
    classes = model.integer(Setting(0, "task.model.num_classes"))
    config = base._replace(
        path=problems.path,
        train=_reader(readers[0]._replace(load_masks=masks), train),
        evals=(_reader(readers[1]._replace(load_masks=masks), validation),),
        num_classes=None if classes.is_default else classes,
        architecture=architecture,
        predicts_masks=masks,
        batch_size=train.integer(base.batch_size, least=0),
        resizer=_resizer(model),
        annotation_file=_annotation_file(task),
        caps=read_caps(task, model, architecture, experiment),
    )
    return config._replace(problems=problems.gathered(), overrides=(top,))


def _annotation_file(task: Section) -> Setting[str] | None:
    default = Setting("", task.name_of("annotation_file"))
    node, scores = task.node(default), task.nodes.get("use_coco_metrics")
    if not node or not isinstance(node.value, str) or (scores and scores.value is False):
        return None
    return task.given(default, node.value) if node.value else None


def _key_error(key: object) -> str:
    return f"KeyError: The key {shown(key)} does not exist"


def _child(parent: Section, key: str, known: str) -> Section:
    section = parent.child(key)
    for wrong, near in section.misspelt(known.split()):
        section.report_unknown(wrong, near, _key_error(wrong))
    return section


def _architecture(task: Section, model: Section, experiment: str) -> Architecture | None:
    if any(key in model.nodes for key in _MASKRCNN_KEYS):
        return "maskrcnn"
    if is_yolo(task):
        return "yolo"
    if named := next((kind for word, kind in _NAMED.items() if word in experiment), None):
        return named
    return "retinanet" if "head" in model.nodes else None


def _resizer(model: Section) -> Setting[Resizer] | None:
    if (node := model.nodes.get("input_size")) is None:
        return None
    sizes = [size.value for size in node.value] if isinstance(node.value, list | tuple) else []
    if len(sizes) < 2 or any(type(size) is not int for size in sizes[:2]):
        model.reject("input_size", "[height, width, 3]")
        return None
    # Images are scaled and padded, so every one comes out at this size.
    resizer = Resizer(kind="fixed_shape", height=sizes[0], width=sizes[1])
    return Setting(resizer, model.name_of("input_size"), model.problems.path, node.line, "file")


def _reader(base: Reader, data: Section) -> Reader:
    parser = _child(data, "parser", "max_num_instances skip_crowd_during_training")
    reader = base._replace(
        patterns=_patterns(data),
        max_boxes=parser.integer(base.max_boxes),
        shuffle_buffer_size=data.integer(base.shuffle_buffer_size, least=int(base.role == "train")),
        compressed=data.choice(
            base.compressed, "tfrecord", "tfrecord_compressed", "ValueError: Unrecognized file_type"
        ),
        skip_crowd=parser.switch(base.skip_crowd),
    )
    return _with_decoder(reader, _child(data, "decoder", "type simple_decoder label_map_decoder"))


def _with_decoder(reader: Reader, decoders: Section) -> Reader:
    problems = decoders.problems
    kinds = ("simple_decoder", "label_map_decoder")
    from_text = decoders.choice(reader.class_from_text, *kinds, "ValueError: type: ... valid key!")
    used, unused = kinds[from_text.value], kinds[not from_text.value]
    if unused in decoders.nodes and "type" not in decoders.nodes:
        cause = f"{unused} is configured but not used, because the decoder's type is {used}"
        problems.add(
            decoders.nodes[unused].line,
            cause,
            f"add `type: {unused}` to the decoder block",
            "silent",
        )
    known = "regenerate_source_id mask_binarize_threshold label_map coco91_to_80"
    decoder = _child(decoders, used, known)

    binarize = Setting(False, decoder.name_of("mask_binarize_threshold"))
    if threshold := decoder.node(binarize):
        binarize = decoder.given(binarize, threshold.value is not None)
    return reader._replace(
        class_from_text=from_text,
        regenerate_source_id=decoder.switch(
            Setting(False, decoder.name_of("regenerate_source_id"))
        ),
        binarize_masks=binarize,
        coco91_to_80=Setting(False) if from_text.value else decoder.switch(reader.coco91_to_80),
        label_map_path=_label_map_path(decoder, from_text.line) if from_text.value else None,
    )


def _label_map_path(decoder: Section, type_line: int | None) -> Setting[str] | None:
    default = Setting("", decoder.name_of("label_map"))
    node = decoder.node(default)
    if node and node.value and isinstance(node.value, str):
        return decoder.given(default, node.value)
    decoder.problems.add(
        node.line if node else type_line,
        "label_map_decoder has no label map",
        f"set {default.name} to a .csv file with id,name rows",
        error="ValueError: The label map file is in incorrect format.",
    )
    return None


def _patterns(data: Section) -> tuple[Setting[str], ...]:
    node = data.nodes.get("input_path")
    if node is None or node.value is None:
        return ()
    if isinstance(node.value, dict):  # Datasets that are mixed by weight.
        parts = list(node.value.values())
    else:
        parts = list(node.value) if isinstance(node.value, list | tuple) else [node]
    if not all(isinstance(part.value, str) for part in parts):
        data.reject("input_path", "a path or a list of paths", "ValueError: `input_path` should be")
        return ()
    if sum(part.value.count(",") for part in parts) > MAX_NODES:
        cause = f"input_path lists more paths than fastscan's limit of {MAX_NODES:,}"
        raise data.problems.refuse(node.line, cause, "use a pattern with *", None)
    return tuple(
        Setting(pattern.strip(), data.name_of("input_path"), data.problems.path, part.line, "file")
        for part in parts
        for pattern in part.value.split(",")
        if pattern.strip()
    )


READER = ConfigReader(
    defaults=DEFAULTS, claims=lambda text, _: bool(_BLOCK.search(text)), from_yaml=garden_config
)
