"""Counts the values of every key with `fastscan.records`: `count_values.py PATH`."""

import json
import sys
import time
from importlib import import_module

import fastscan


def main(path: str) -> None:
    import_module("numpy")
    next(iter(fastscan.records(path)))  # The first call imports modules.
    start = time.perf_counter()
    values = sum(len(record[key]) for record in fastscan.records(path) for key in record)
    print(json.dumps({"answer": values, "work_seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(sys.argv[1])
