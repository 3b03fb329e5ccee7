#!/usr/bin/env python3
"""Times `hearth inspect` on a heap of ten million objects. Fails if `dumpheap --stat` takes two seconds or more."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cases

OBJECTS = 10_000_000
TYPES = {"Order", "Line", "Payment", "Refund"}
LIMIT_S = 2.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hearth", default=cases.ROOT / "build/bin/hearth")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    def measure(label: str, *arguments: object) -> tuple[float, Any]:
        seconds = []
        for _ in range(options.runs):
            start = time.perf_counter()
            answer = subprocess.check_output([options.hearth, "inspect", *map(str, arguments), "--json"])
            seconds.append(time.perf_counter() - start)
        print(f"{label:<28}median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s", flush=True)
        return statistics.median(seconds), json.loads(answer)

    program = cases.build(Path(__file__).with_suffix(".cs"))
    with (tempfile.TemporaryDirectory() as folder,
          subprocess.Popen([options.hearth, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process):
        if process.stdout is None or process.stdout.readline() != b"ready\n":
            sys.exit(f"{program} did not start")
        snapshot = Path(folder) / "snapshot"
        results = [measure("dumpheap --stat, process", process.pid, "dumpheap", "--stat")]
        measure("snapshot", process.pid, "snapshot", snapshot)
        results.append(measure("dumpheap --stat, snapshot", snapshot, "dumpheap", "--stat"))
        chains = measure("dumpheap --type, snapshot", snapshot, "dumpheap", "--type", "Order[]")[1]["objects"][0]
        measure("dumpobj, process", process.pid, "dumpobj", chains["address"])
        measure("gcroot, snapshot", snapshot, "gcroot", chains["address"])
    for seconds, totals in results:
        count = sum(row["count"] for row in totals["types"] if row["type"] in TYPES)
        if count != OBJECTS or seconds >= LIMIT_S:
            sys.exit(f"dumpheap --stat counted {count} of {OBJECTS} objects in {seconds:.2f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
