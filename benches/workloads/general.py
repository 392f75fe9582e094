"""Records that are not for detection: a table, token ids, long arrays, episodes and videos."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from workloads import pictures, wire
from workloads.truth import Truth

Values = np.ndarray | list[bytes]
Record = dict[str, Values | tuple[Values, ...]]
"""A tuple holds the steps of a feature list."""


@dataclass
class General:
    draw: Callable[[Generator, int], Iterator[Record]]
    rng: Generator
    records: int

    def write(self, paths: Sequence[Path]) -> Truth:
        """Splits the records evenly and in order among `paths`. Each has its own order of keys."""
        records = self.draw(self.rng, self.records)
        keys: dict[str, list[float]] = defaultdict(lambda: [0, 0.0])
        for path, share in zip(paths, np.array_split(range(self.records), len(paths)), strict=True):
            with path.open("wb") as file:
                for _ in share:
                    features, lists = [], {}
                    for key, values in next(records).items():
                        if isinstance(values, tuple):
                            lists[key.encode()] = [*map(_feature, values)]
                            continue
                        keys[key][0] += len(values)
                        if isinstance(values, np.ndarray):
                            keys[key][1] += float(values.sum(dtype=float))
                        features.append((key.encode(), _feature(values)))
                    self.rng.shuffle(features)
                    file.write(wire.frame(wire.example(features) + wire.feature_lists(lists)))
        return Truth(self.records, 0, {}, {}, 0, 0, keys=dict(keys))


def _feature(values: Values) -> bytes:
    if isinstance(values, list):
        return wire.bytes_feature(values)
    if values.dtype.kind == "f":
        return wire.float_feature(values)
    return wire.int_array_feature(values)


def _zipf(rng: Generator, different: float | np.ndarray, size: int) -> np.ndarray:
    """Whole numbers below `different`, of which the low ones are by far the commonest."""
    return np.exp(rng.uniform(0, np.log(different), size)).astype(np.int64) - 1


def table(rng: Generator, records: int) -> Iterator[Record]:
    """A click log with 40 columns, of which every third has gaps."""
    counters, categories = np.logspace(1, 5, 13), np.logspace(0.6, 7, 26)
    for _ in range(records):
        row: Record = {"clicked": rng.integers(0, 2, 1).astype(np.float32)}
        for column, value in enumerate(_zipf(rng, counters, 13).reshape(-1, 1)):
            row[f"num_{column}"] = value
        for column, rank in enumerate(_zipf(rng, categories, 26).tolist()):
            row[f"tag_{column}"] = [b"%0*x" % (16 if column % 2 else 8, rank * 397)]
        kept = (np.arange(len(row)) % 3 < 2) | (rng.random(len(row)) < 0.65)
        yield {key: row[key] for key, keep in zip(row, kept, strict=True) if keep}


def tokens(rng: Generator, records: int) -> Iterator[Record]:
    for _ in range(records):
        lengths = rng.triangular(16, 2048, 2048, 2).astype(int)
        prompt, answer = (_zipf(rng, 100_000, length) for length in lengths)
        yield {"prompt": prompt, "answer": answer}


def arrays(rng: Generator, records: int) -> Iterator[Record]:
    """Driving scenes with 70 lists of fixed lengths, padded with -1."""
    float_lengths = [60_000] * 2 + [7_680] * 11 + [960] * 15 + [96] * 16
    integer_shapes = [(20_000, 500), (20_000, 16), (20_000, 2), (7_680, 2), (7_680, 10**7)]
    integer_shapes += [(1_280, 8)] * 5 + [(96, 8)] * 16
    for _ in range(records):
        lists = [rng.normal(0, 40, length).astype(np.float32) for length in float_lengths]
        lists += [rng.integers(0, different, length) for length, different in integer_shapes]
        filled = rng.uniform(0.7, 1)
        for values in lists:
            values[round(filled * len(values)) :] = -1 if values.max() > 1 else 0
        yield {f"scene/track_{number}": values for number, values in enumerate(lists)}


def episodes(rng: Generator, records: int) -> Iterator[Record]:
    """Each record is a whole episode, with two cameras."""
    frames = [pictures.photo(rng, (224, 224), weight) for weight in np.linspace(8e3, 12e3, 32)]
    for number in range(records):
        steps = int(rng.integers(50, 200))
        episode: Record = {"name": [b"run %d" % number], "steps/index": np.arange(steps)}
        for camera in ("front", "wrist"):
            episode[f"steps/{camera}"] = [frames[at] for at in rng.integers(0, 32, steps)]
        yield episode | {"steps/joints": rng.normal(0, 1, 21 * steps).astype(np.float32)}


def sequences(rng: Generator, records: int) -> Iterator[Record]:
    """SequenceExamples of videos, with a short embedding and a few numbers for every second."""
    for number in range(records):
        seconds = int(rng.integers(60, 240))
        yield {
            "id": [b"video %d" % number],
            "labels": _zipf(rng, 4_000, 3),
            "embedding": tuple(
                [row.tobytes()] for row in rng.integers(0, 256, (seconds, 128), "u1")
            ),
            "loudness": tuple(rng.normal(0, 1, (seconds, 8)).astype(np.float32)),
            "scene": tuple(_zipf(rng, 300, seconds).reshape(-1, 1)),
        }
