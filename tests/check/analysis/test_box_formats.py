"""True boxes go through each mistake, and every printed fix is followed.

`MISTAKE_TRIALS=40 pytest -s` runs more trials, and prints the percentages for ARCHITECTURE.md.
"""

import os
import random
import shlex
from collections import Counter

import fastscan
import numpy as np
import pytest
from check.rules.converters import FORMS, UNFIXABLE, boxes_in, image_of, true_boxes, written_as
from support import write

TRIALS = int(os.environ.get("MISTAKE_TRIALS", "4"))
SHAPES = [(160, 120), (640, 480), (480, 640), (416, 416), (1920, 1080), (1242, 375), (300, 280)]
SIDES = [(0.005, 0.02), (0.03, 0.08), (0.08, 0.4), (0.02, 0.9), (0.5, 0.95)]
COUNTS = [(2, 3), (5, 3), (15, 3), (40, 3), (60, 10)]
MISTAKES = [
    *(f"{form}{unit}" for form in FORMS for unit in ("", ":pixels") if form != "xyxy"),
    *(f"{form}:percent" for form in ("xyxy", "yxyx", "xywh", "cxcywh")),
    *("xyxy:permille", "xyxy:twice", "xyxy:crossed", "yxyx:crossed"),
    *("xxyy:positional", "yyxx:positional"),
    *UNFIXABLE,
]
MISTAKES.remove("yxyx")  # Only masks can show it.


def on_each_axis(rng, sides, x_area, y_area):
    (xmin, _, xmax, _), (_, ymin, _, ymax) = (
        true_boxes(rng, 1, sides, area)[0] for area in (x_area, y_area)
    )
    return xmin, ymin, xmax, ymax


def centred(rng, sides, jitter):
    x, y = (0.5 + rng.uniform(-jitter, jitter) for _ in "xy")
    width, height = (rng.uniform(*sides) for _ in "wh")
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def diagonal(rng, sides, jitter):
    start, _, end, _ = true_boxes(rng, 1, sides, (0.02, 0.98))[0]
    shift = rng.uniform(-jitter, jitter)
    return start, start + shift, end, end + shift


def thin(rng, sides, _):
    xmin, _, xmax, _ = true_boxes(rng, 1, sides)[0]
    _, ymin, _, ymax = true_boxes(rng, 1, (0.003, 0.02))[0]
    return xmin, ymin, xmax, ymax


# Each draws one valid box. `part` is between 0 and 1, and the same for a whole split.
UNUSUAL = {
    "padded": lambda rng, sides, part: true_boxes(rng, 1, sides, (0, 0.3 + 0.6 * part))[0],
    "padded to twice the size": lambda rng, sides, _: true_boxes(rng, 1, sides, (0, 0.5))[0],
    "padded below": lambda rng, sides, part: on_each_axis(rng, sides, (0, 1), (0, 0.3 + part / 2)),
    "letterboxed": lambda rng, sides, part: on_each_axis(
        rng, sides, (0, 1), (part / 3, 1 - part / 3)
    ),
    "centred": lambda rng, sides, part: centred(rng, sides, 0.02 * round(part)),
    "diagonal": lambda rng, sides, part: diagonal(rng, sides, 0.02 * round(part)),
    "thin": thin,
    "tiny": lambda rng, *_: true_boxes(rng, 1, (0.002, 0.01))[0],
}


def dataset(rng, mistake, area=(0, 1), unusual=None):
    shapes = rng.sample(SHAPES, rng.choice([1, 1, 3]))
    sides, (images, each) = rng.choice(SIDES), rng.choice(COUNTS)
    truth = [(rng.choice(shapes), true_boxes(rng, each, sides, area)) for _ in range(images)]
    if unusual:
        part = rng.random()
        truth = [(size, [UNUSUAL[unusual](rng, sides, part) for _ in old]) for size, old in truth]
    records = [
        image_of(number, [written_as(mistake)(box, size) for box in boxes], size)
        for number, (size, boxes) in enumerate(truth)
    ]
    return records, truth, (shapes, sides, images * each)


def stored(path):
    return np.array([box for it in fastscan.records(path) for box in boxes_in(it.features)])


def same(found, boxes):
    return found.shape == np.shape(boxes) and np.allclose(found, boxes, atol=1e-4)


def follow(path, command, out):
    words = shlex.split(command)

    box_format = words[words.index("--boxes-as") + 1] if "--boxes-as" in words else None
    return stored(fastscan.fix(path, boxes_as=box_format, out=out).outputs[0])


def outcome(folder, mistake, records, truth):
    path, boxes = write(folder / "a.record", records), [box for _, it in truth for box in it]
    findings = fastscan.check(path, trainer="od-api").findings
    commands = {it.command: it for it in findings if it.command}
    if same(stored(path), boxes) or same(stored(path)[:, [1, 0, 3, 2]], boxes):
        return "unchanged, or only exchanged"
    if not commands:
        plain = fastscan.fix(path, trainer="od-api", out=folder / "plain")
        assert np.array_equal(stored(plain.outputs[0]), stored(path))
        if not plain.ok:
            return "declined"
        return "warned of" if any(it.rule == "miswritten-boxes" for it in findings) else "unnoticed"
    if len(commands) > 1 or "--drop" in "".join(commands):
        return "wrong"
    ((command, finding),) = commands.items()
    fixed = follow(path, command, folder / "fixed")
    if same(fixed, boxes):
        return "fixed"
    twin = [line for line in finding.fix.splitlines() if "fastscan show" in line]
    if twin and same(follow(path, twin[0], folder / "twin"), boxes):
        return "x first, as stated"
    return "wrong"


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_printed_fix_returns_the_true_boxes(mistake, tmp_path, tally):
    for trial in range(TRIALS):
        records, truth, drawn = dataset(random.Random(f"{mistake} {trial}"), mistake)
        found = outcome(tmp_path / str(trial), mistake, records, truth)
        tally["usual", found] += 1
        assert found != "wrong", (trial, drawn)
        # A handful of boxes can be valid by chance, and then the error cannot be detected.
        assert found != "unnoticed" or drawn[-1] < 10, (trial, drawn)


@pytest.mark.parametrize("unusual", UNUSUAL)
def test_valid_but_unusual_boxes_are_never_moved(unusual, tmp_path, tally):
    for trial in range(3 * TRIALS):
        rng = random.Random(f"{unusual} {trial}")
        records, _, drawn = dataset(rng, "xyxy", unusual=unusual)
        path = write(tmp_path / f"{trial}.record", records)
        repair = fastscan.fix(path, trainer="od-api", out=tmp_path / str(trial))
        assert np.array_equal(stored(repair.outputs[0]), stored(path)), (trial, drawn)
        findings = repair.check.findings
        assert not any(finding.command for finding in findings), (trial, drawn)
        doubts = [finding.severity for finding in findings if finding.rule == "miswritten-boxes"]
        tally["valid", " and ".join(doubts) or "no finding"] += 1


@pytest.mark.parametrize("unusual", UNUSUAL)
def test_no_printed_fix_leaves_unusual_boxes_wrong(unusual, tmp_path, tally):
    wrong = []
    for trial in range(3 * TRIALS):
        rng = random.Random(f"miswritten {unusual} {trial}")
        mistake = rng.choice(MISTAKES)
        records, truth, drawn = dataset(rng, mistake, unusual=unusual)
        found = outcome(tmp_path / str(trial), mistake, records, truth)
        tally["unusual", found] += 1
        if found == "wrong":
            wrong.append((trial, mistake, drawn))
    assert not wrong


@pytest.mark.parametrize("unit", ["xyxy", "xyxy:pixels"])
@pytest.mark.parametrize("area", [(0, 1), (0.2, 0.8), (0, 0.4), (0.5, 1)])
def test_true_corners_with_one_bad_box_are_not_a_systematic_error(unit, area, tmp_path):
    for trial in range(TRIALS):
        rng = random.Random(f"{unit} {area} {trial}")
        records, truth, drawn = dataset(rng, unit, area)
        if len(records) >= 15 and trial % 2:
            size, boxes = truth[0]
            with_error = [written_as(unit)(box, size) for box in boxes]
            with_error[-1] = FORMS["x2y1x1y2"](*with_error[-1])
            records[0] = image_of(0, with_error, size)
        path = write(tmp_path / f"{trial}.record", records)
        repair = fastscan.fix(path, out=tmp_path / f"o{trial}")
        # Pixels that keep to one corner can also be per cent, and are then left alone.
        expected = [box for _, it in truth for box in it] if repair.ok else stored(path)
        assert same(stored(repair.outputs[0]), expected), drawn
        assert repair.ok or (area == (0, 0.4) and drawn[-1] < 20), drawn


@pytest.mark.parametrize("mistake", [it for it in MISTAKES if it not in UNFIXABLE])
def test_a_usual_split_is_fixed(mistake, tmp_path):
    rng, size = random.Random(mistake), (640, 480)
    truth = [(size, true_boxes(rng, 4)) for _ in range(50)]
    records = [
        image_of(number, [written_as(mistake)(box, size) for box in boxes], size)
        for number, (_, boxes) in enumerate(truth)
    ]
    y_first = mistake.startswith(("y", "cy")) and not mistake.endswith(
        ("pixels", "crossed", "positional")
    )
    assert outcome(tmp_path, mistake, records, truth) == (
        "x first, as stated" if y_first else "fixed"
    )


@pytest.fixture(scope="module")
def tally():
    counts = Counter()
    yield counts
    for name, count in sorted(counts.items()):
        total = sum(others for other, others in counts.items() if other[0] == name[0])
        print(f"{', '.join(name)}: {count} of {total} ({count / total:.1%})")
