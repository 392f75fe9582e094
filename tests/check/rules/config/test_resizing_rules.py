"""The resizing rules: what they do not check, how sure they are, and that their fixes work."""

import re

import pytest
from check.rules.rule_cases import FPN, KEEP, ONE_ANCHOR, SQUARE, Data, sized
from support import record, run_json

RULES = "ignored-padding,unequal-shapes,no-anchor-fits,fpn-size"
UNPADDED, PADDED = KEEP % "", KEEP % "pad_to_max_dimension: true"
PAIRS = "train_config { batch_size: 2 %s }"
SINGLY = "train_config { batch_size: 1 }"
MIXED = ((64, 48), (64, 48), (64, 40))


def model(resizer, fields="", kind="faster_rcnn"):
    return f"model {{ {kind} {{ image_resizer {{ {resizer} }} {fields} }} }}\n"


def check(folder, config, sizes=MIXED, select=RULES, evals=None, **options):
    train, evals = (it and [record(sized(*size)) for size in it] for it in (sizes, evals))
    return Data(train, evals, config, options={"select": select, **options}).check(folder)


def augment(*steps):
    return PAIRS % " ".join(f"data_augmentation_options {{ {it} }}" for it in steps)


def fixed(config, fix):
    """The config after the edit that a fix prints."""
    prose, lines = fix.split("\n", 1)
    if replaced := re.search(r"Replace the (\w+)", prose):
        return re.sub(replaced[1] + " {[^}]*}", lines, config)
    return config + lines


@pytest.mark.parametrize(
    ("rule", "config", "options"),
    [
        ("ignored-padding", model(PADDED) + SINGLY, {"trainer": "od-api-legacy"}),
        ("unequal-shapes", model(UNPADDED) + PAIRS % "", {}),
        ("unequal-shapes", model(UNPADDED) + PAIRS % "", {"trainer": "od-api-legacy"}),
        ("unequal-shapes", model("identity_resizer {}") + PAIRS % "", {}),
        ("unequal-shapes", model(UNPADDED.replace("64", "70"), FPN, "ssd") + PAIRS % "", {}),
        ("unequal-shapes", model(UNPADDED) + "eval_config { batch_size: 3 }", {"evals": MIXED}),
        ("no-anchor-fits", model(UNPADDED, ONE_ANCHOR) + SINGLY, {}),
        ("fpn-size", model(SQUARE % {"side": 300}, FPN, "ssd"), {}),
        ("fpn-size", model(SQUARE % {"side": 32}, FPN, "ssd"), {}),
        ("fpn-size", model(PADDED.replace("64", "70"), FPN, "ssd"), {}),
        ("fpn-size", model(UNPADDED, FPN, "ssd") + SINGLY, {}),
    ],
)
def test_a_fix_leaves_no_fault_of_resizing(rule, config, options, tmp_path):
    (finding,) = check(tmp_path, config, select=rule, **options).findings
    assert finding.severity == "error"
    after = check(tmp_path, fixed(config, finding.fix), select=f"{RULES},bad-config", **options)
    assert after.findings == ()


@pytest.mark.parametrize(
    ("rule", "config", "reason"),
    [
        ("unequal-shapes", PAIRS % "", "no model"),
        ("unequal-shapes", model(UNPADDED), "no valid train_config"),
        ("unequal-shapes", model(KEEP % "pad_to_max: true") + PAIRS % "", "not valid"),
        ("unequal-shapes", model(KEEP % "min_dimension: 0") + PAIRS % "", "not valid"),
        ("unequal-shapes", model("conditional_shape_resizer {}") + PAIRS % "", "does not know"),
        ("unequal-shapes", model(UNPADDED) + augment("resize_image {}"), "resize_image on line 2"),
        ("no-anchor-fits", model(UNPADDED), "no grid or multiscale anchor"),
        ("no-anchor-fits", model(UNPADDED, ONE_ANCHOR.replace("1", "nan")), "can read"),
        ("no-anchor-fits", model(UNPADDED, ONE_ANCHOR.replace("1", "1e38")), "can read"),
        ("fpn-size", model(UNPADDED, 'feature_extractor { type: "my_fpn" }', "ssd"), "my_fpn"),
        ("ignored-padding", model(PADDED), "--trainer od-api-legacy"),
        ("ignored-padding", None, "this check needs --config"),
    ],
)
def test_what_is_not_known_is_not_checked(rule, config, reason, tmp_path):
    report = check(tmp_path, config, select=rule)
    assert report.findings == ()
    assert [reason in it.reason for it in report.not_checked if it.rule == rule] == [True]


@pytest.mark.parametrize(
    ("config", "sizes", "severities"),
    [
        (SINGLY, MIXED, []),
        (PAIRS % "", [(64, 48), (128, 96)], []),
        (PAIRS % "", MIXED, ["error"]),
        (PAIRS % "" + "train_input_reader { shuffle: false }", MIXED, ["error"]),
        (PAIRS % "" + "train_input_reader { shuffle: false }", MIXED * 2, ["warning"]),
        (augment("random_horizontal_flip {}"), MIXED[:2], []),
        (augment("random_rotation90 {}"), [(48, 48)] * 2, []),
        (augment("random_crop_image {}", "random_vertical_flip {}"), MIXED[:2], ["error"]),
        (augment("random_crop_image { random_coef: 1 }"), MIXED[:2], []),
    ],
)
def test_shapes_are_an_error_only_where_they_must_meet(config, sizes, severities, tmp_path):
    findings = check(tmp_path, model(UNPADDED) + config, sizes).findings
    assert [it.severity for it in findings] == severities


def test_an_image_without_boxes_may_need_no_anchor(tmp_path):
    config = model("identity_resizer {}", ONE_ANCHOR) + SINGLY
    data = Data(
        [record(sized(256, 256)), record(boxes=0)], config=config, options={"select": RULES}
    )
    assert [(it.rule, it.severity) for it in data.check(tmp_path).findings] == [
        ("no-anchor-fits", "warning")
    ]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("Cannot batch tensors with different shapes in component 0.", "unequal-shapes"),
        ("Reduction axis 1 is empty in shape [3,0]", "no-anchor-fits"),
        (
            "ValueError: Dimensions must be equal, but are 20 and 19 for '{{node "
            "FeatureMaps/top_down/add}} = AddV2[T=DT_FLOAT]' with input shapes",
            "fpn-size",
        ),
    ],
)
def test_the_trainers_message_leads_to_the_rule(message, rule):
    assert run_json("explain", message)["causes"][0]["rule"] == rule
