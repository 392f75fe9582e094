"""Every pipeline.config field, at any depth. tests/trainers checks this with the real parser."""

import pytest
from fastscan._check.trainers.configs import read_config
from whole_configs import WHOLE_CONFIGS, misspellings

DEEPMAC = "model { center_net { deepmac_mask_estimation { %s } } }"


def flaws_of(text):
    return read_config(text.encode(), "pipeline.config").problems


@pytest.mark.parametrize("path", WHOLE_CONFIGS, ids=lambda path: path.stem)
def test_each_misspelt_field_is_caught_with_its_line_and_its_right_name(path):
    assert flaws_of(path.read_text()) == ()
    typos = list(misspellings(path.read_text()))
    assert len(typos) > 70
    for text, line, typo, name in typos:
        (problem,) = flaws_of(text)
        assert (problem.line, problem.effect) == (line, "crash")
        assert f"has no field '{typo}'" in problem.cause
        assert problem.fix.startswith(f"write {name},")


@pytest.mark.parametrize(
    ("text", "cause", "fix"),
    [
        (
            "model { ssd { image_resizer { fixed_shape_resizer { min_dimension: 5 } } } }",
            "belongs to keep_aspect_ratio_resizer",
            "use keep_aspect_ratio_resizer in place of fixed_shape_resizer",
        ),
        ("train_config { optimizer { num_steps: 5 } }", "in train_config", "out of optimizer"),
        (
            'train_input_reader { input_path: "a" }',
            "in train_input_reader.tf_record_input_reader",
            "move the field there",
        ),
        ("model { ssd { post_processing { score_converter: sigmoid } } }", "one of", ": SIGMOID"),
        ("train_config { gradient_clipping_by_norm: 05.0 }", "not a number", "leading zero"),
        ("train_config { optimizer: 3 }", "must be a block", "optimizer { ... }"),
        (
            "train_config { [my.extension] { a: 1 } }",
            "a protobuf extension",
            "remove the extension",
        ),
    ],
)
def test_a_refused_field_has_its_own_fix(text, cause, fix):
    (problem,) = flaws_of(text)
    assert problem.effect == "crash"
    assert cause in problem.cause
    assert fix in problem.fix


def test_two_members_of_a_oneof_warn_of_the_one_that_is_lost():
    (problem,) = flaws_of(
        "train_config { optimizer {\nadam_optimizer {}\nmomentum_optimizer {} } }"
    )
    assert (problem.line, problem.effect) == (2, None)
    assert "only momentum_optimizer is used" in problem.cause
    assert flaws_of("train_config { optimizer { adam_optimizer {} adam_optimizer {} } }") == ()


def test_a_fault_in_a_lost_member_still_stops_the_parser():
    problems = flaws_of(
        "train_config { optimizer { adam_optimizer { a: 1 } momentum_optimizer {} } }"
    )
    assert {problem.effect for problem in problems} == {"crash", None}


@pytest.mark.parametrize(
    ("text", "refuser", "fix"),
    [
        ("model { ssd { feature_extractor { use_hardswish: true } } }", "2022", "update"),
        (DEEPMAC % "feature_consistency_dilation: 2", "2022", "color_consistency_dilation"),
        (DEEPMAC % "color_consistency_dilation: 2", "July 2024", "feature_consistency_dilation"),
    ],
)
def test_a_field_of_one_revision_names_the_revision_that_refuses_it(text, refuser, fix):
    (problem,) = flaws_of(text)
    assert problem.effect is None
    assert f"is rejected by the {refuser} version" in problem.cause
    assert fix in problem.fix


def test_a_field_of_one_revision_has_a_type_too():
    problems = flaws_of(DEEPMAC % "feature_consistency_type: CONSISTENCY_LAB")
    (refusal,) = (problem for problem in problems if problem.effect == "crash")
    assert "CONSISTENCY_DEFAULT_LAB" in refusal.fix
