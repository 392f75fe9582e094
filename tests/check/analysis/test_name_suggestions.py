"""Suggestions from a shortlist, against comparing with every name."""

import difflib
import random

from fastscan._nearest import NearNames


def test_a_typo_finds_a_name_as_similar_as_the_best_match():
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioubcdlmnrst", k=rng.randint(4, 8))) for _ in range(150)]
    names = [*words, *(" ".join(rng.sample(words, 2)) for _ in range(300))]
    names += [f"class_{number}" for number in range(100, 400)]
    near = NearNames(names)
    for name in rng.sample(names, 80):
        at = rng.randrange(len(name))
        typo = name[:at] + rng.choice(["", "x", name[at] * 2]) + name[at + 1 :]
        found = (near.nearest(typo), *difflib.get_close_matches(typo, names, 1))
        ours, best = (difflib.SequenceMatcher(None, it, typo).ratio() for it in found)
        assert ours == best, (typo, found)


def test_an_unlike_text_has_a_nearest_only_on_demand():
    names = [f"class_{number}" for number in range(500)]
    assert NearNames(names).nearest("zebu") is None
    assert NearNames(names).nearest("zebu", 0) in names
