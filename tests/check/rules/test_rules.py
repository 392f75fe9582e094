"""Every rule, with a dataset that hits it and one that just misses."""

import fastscan
import pytest
from check.rules.rule_cases import CASES, one
from fastscan._check.registry import RULES
from support import HEIGHT, IMAGE, WIDTH, XMAX, picture


def test_every_rule_has_a_case():
    assert list(CASES) == list(RULES)


@pytest.mark.parametrize("rule", CASES)
def test_hit(rule, tmp_path):
    data, count, _ = CASES[rule]
    (finding,) = (it for it in data.check(tmp_path).findings if it.rule == rule)
    assert finding.count == count
    assert finding.fix
    assert finding.examples
    assert finding.message.isprintable()


@pytest.mark.parametrize("rule", CASES)
def test_near_miss(rule, tmp_path):
    assert rule not in [it.rule for it in CASES[rule][2].check(tmp_path).findings]


@pytest.mark.parametrize(
    "rule",
    [
        "pixel-coordinates",
        "inverted-box",
        "non-finite-box",
        "truncated-image",
        "not-tfrecord",
        "empty-file",
        "empty-mask",
        "wrong-type",
    ],
)
def test_one_cause_gives_one_finding(rule, tmp_path):
    assert [it.rule for it in CASES[rule][0].check(tmp_path).findings] == [rule]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"", "an empty value"),
        (bytes(range(1, 4)) * WIDTH * HEIGHT, "raw pixels"),
        (b"/9j/4AAQSkZJRg", "base64"),
        (str(picture()).encode(), "printed form"),
        (picture().decode(errors="replace").encode(), "in text mode"),
        (b"images/a.jpg", "path"),
        (picture(0, "TIFF"), "TIFF"),
        (picture(0, "WEBP", "RGB"), "WebP"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_stands_in_for_an_image_is_named(content, named, tmp_path):
    assert (
        named
        in one({IMAGE: [content]}, select="undecodable-image").check(tmp_path).findings[0].message
    )


def test_a_thumbnails_end_marker_does_not_hide_a_cut(tmp_path):
    whole, thumbnail = picture(), picture(size=(8, 8))
    segment = b"\xff\xe2" + (len(thumbnail) + 2).to_bytes(2, "big") + thumbnail
    (finding,) = one({IMAGE: [whole[:2] + segment + whole[2:-50]]}).check(tmp_path).findings
    assert finding.rule == "truncated-image"


def test_decode_finds_damage_inside_an_image_and_judges_it_as_tensorflow_does(tf, tmp_path):
    whole = picture(size=(256, 256))
    table = whole.index(b"\xff\xc4") + 5
    images = {
        "silent": whole[: len(whole) // 2] + b"\xff\xd9",
        "crash": whole[:table] + b"\xff" * 16 + whole[table + 16 :],
        **{
            mode: picture(mode=mode, size=(256, 256), progressive=mode == "L")
            for mode in ("RGB", "L", "CMYK")
        },
    }
    for name, data in images.items():
        options = {"trainer": "od-api", "select": "undecodable-image,truncated-image"}
        assert one({IMAGE: [data]}, decode=False, **options).check(tmp_path).findings == ()
        effects = [
            it.effects["od-api"] for it in one({IMAGE: [data]}, **options).check(tmp_path).findings
        ]
        assert effects == ([name] if name.islower() else [])
        if name == "crash":
            with pytest.raises(tf.errors.InvalidArgumentError):
                tf.io.decode_image(data, 3)
        else:
            assert tf.io.decode_image(data, 3).shape == (256, 256, 3)


@pytest.mark.parametrize("rule", [name for name in CASES if RULES[name].droppable])
def test_a_rule_names_the_records_to_drop(rule, tmp_path):
    # Overshoot is clipped by the same run.
    data = one({XMAX: [3.0, 0.6]}) if rule == "box-out-of-range" else CASES[rule][0]
    # That case shares only a name, and names decide only without decoding.
    options = data.write(tmp_path) | {"decode": rule != "near-leakage"}
    assert fastscan.fix(**options, drop=rule, dry_run=True, out=tmp_path / "out").records_dropped
