"""No reader raises, whatever it is given.

The examples are seeded. Set FASTSCAN_FUZZ_EXAMPLES to run that many fresh ones instead.
"""

import json
import os

from check.trainers.test_pipeline_config import PIPELINE
from check.trainers.test_yaml_configs import GARDEN, HPARAMS
from fastscan import UsageError
from fastscan._check.trainers.configs import read_config
from fastscan._check.trainers.efficientdet.config import read_hparams, read_hparams_yaml
from fastscan._formats.labels.read import read_label_map
from fastscan._formats.problems import MAX_PROBLEMS
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_label_maps import TEXTS

SEEDED = settings(
    max_examples=int(os.environ.get("FASTSCAN_FUZZ_EXAMPLES", "100")),
    derandomize="FASTSCAN_FUZZ_EXAMPLES" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

PAIRS = "num_classes=3,image_size=64x32,label_map={1: 'a'},heads=a*b,nms_configs.sigma=0.5"
PIECES = st.sampled_from(
    [
        *"{}[]<>:,;=#'\"\\*&!|?%-.\n\r\t \0\u00a0\u201c\u2019\ufeff\u00b2\u0663\x85",
        *("", "<<: ", "&a ", "*a", "!!int ", "!!bool ", "!!float ", "!!set ", "---\n", "- ", "? "),
        *("0x", "0b_", "1:1", ".nan", "1e999", "-1", "9" * 99, "9" * 5000, "null", "{}", "[]"),
        *('"\\UFFFFFFFF"', '"\\ud800"', "\\400", "%YAML 9", "%TAG ! %ff", "item", "id: ", "ssd {"),
    ]
)
HPARAM_KEYS = "num_classes image_size label_map heads jitter_min nms_configs regenerate_source_id"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | PIECES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(PIECES, inner, max_size=3),
    max_leaves=4,
).map(json.dumps)


@st.composite
def damaged(draw, samples):
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(PIECES) + text[start + draw(st.integers(0, 12)) :]
    return text


def assert_explained(result):
    assert result.readable or result.problems
    for problem in result.problems:
        assert problem.line is None or problem.line >= 1
        # A message must be printable, whatever the file held.
        assert len(f"{problem.cause}{problem.fix}".encode()) < 2000
        problem.trainer_error.encode()


def read_every_way(data):
    for extension in ("pbtxt", "csv", "yaml", "txt", "json"):
        label_map = read_label_map(data, f"map.{extension}")
        assert_explained(label_map)
        assert label_map.readable == bool(label_map.ids_by_text() or label_map.names)
    assert_explained(read_hparams_yaml(data, "config.yaml"))
    for name in ("config", "pipeline.config", "config.yaml"):
        try:
            assert_explained(read_config(data, name))
        except UsageError as declined:
            assert "is not a config for any trainer that fastscan knows" in str(declined)


@SEEDED
@given(st.binary(max_size=60) | st.lists(PIECES).map(lambda pieces: "".join(pieces).encode()))
def test_noise(data):
    read_every_way(data)


@SEEDED
@given(
    damaged([*TEXTS.values(), PIPELINE, GARDEN, HPARAMS]),
    st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_damaged_files(text, encoding):
    read_every_way(text.encode(encoding, "replace"))


@SEEDED
@given(st.sampled_from(HPARAM_KEYS.split()), st.integers(0, 18), VALUES | PIECES)
def test_any_value_for_any_key(key, index, value):
    assert_explained(read_config(f"{key}: {value}".encode(), "config.yaml"))
    assert_explained(read_hparams(f"{key}={value}"))
    lines = GARDEN.splitlines()
    lines[index] = f"{lines[index].partition(':')[0]}: {value}"
    assert_explained(read_config("\n".join(lines[: index + 1]).encode(), "config.yaml"))


@SEEDED
@given(damaged([PAIRS]) | st.text(st.characters()))
def test_pair_lists(text):
    assert_explained(read_hparams(text))


def test_half_a_character_is_never_passed_on():
    read_every_way(b'"\\ud800":')
    assert_explained(read_hparams("\ud800=1,a\udcff=2"))
    label_map = read_label_map(b'1: "a\\ud800"', "map.yaml")
    assert label_map.items[0].name == "a\\ud800"
    assert "half of a character" in label_map.problems[0].cause


def test_flaws_are_limited():
    fields = "".join(f"unknown_{n}: 1\n" for n in range(200))
    assert len(read_config(fields.encode(), "a.config").problems) == MAX_PROBLEMS
