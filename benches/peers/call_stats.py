"""Times `fastscan.stats` in a program that has already started: `call_stats.py PATH`."""

import json
import sys
import time
from importlib import import_module

import fastscan


def main(path: str) -> None:
    import_module("fastscan._commands.stats")  # Otherwise imported by the first call.
    start = time.perf_counter()
    records = fastscan.stats(path).records
    print(json.dumps({"answer": records, "work_seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(sys.argv[1])
