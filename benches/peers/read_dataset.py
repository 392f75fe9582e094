"""Indexes a dataset, and reads every record in a shuffled order: `read_dataset.py PATH`."""

import json
import sys

import fastscan
import numpy as np


def main(path: str) -> None:
    data = fastscan.dataset(path, threads=2)
    order = np.random.default_rng(0).permutation(len(data))
    print(json.dumps({"answer": sum(len(data[index]) > 0 for index in order)}))


if __name__ == "__main__":
    main(sys.argv[1])
