"""What the benchmarks share: the real data's folder, their parts, timing and printing."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("HOWHARD_DATA", Path(__file__).parents[2] / "shared" / "data"))

_PEAK_UNIT = 2**20 if sys.platform == "darwin" else 2**10

# A child's peak memory starts at its parent's, so a bare interpreter stands between the two.
_MEASURE_CHILD = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    """Wall and CPU seconds, and for a whole process its peak memory."""

    seconds: float
    cpu_seconds: float
    megabytes: float | None = None


def run_parts(*parts: Callable[[], None], usual: Sequence[str] = ()) -> None:
    """Run the parts that the command line names, or else the `usual` ones, by default all."""
    named = {part.__name__: part for part in parts}
    asked = sys.argv[1:] or usual or list(named)
    if unknown := set(asked) - set(named):
        sys.exit(f"No part {min(unknown)!r}. Choose from {', '.join(named)}.")
    for name in asked:
        named[name]()


def timed(function: Callable[[], Any], repeats: int = 1) -> tuple[Any, Cost]:
    """Call `function`; return its value and the cost of the quickest of `repeats` calls."""
    costs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        value = function()
        costs.append(Cost(time.perf_counter() - wall, time.process_time() - cpu))
    return value, min(costs, key=lambda cost: cost.seconds)


def timed_process(*arguments: object) -> Cost:
    """The cost of ``python ARGUMENTS...`` as a whole process, such as ``"-m", "howhard", ...``."""
    command = [sys.executable, "-c", _MEASURE_CHILD, sys.executable, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds, cpu_seconds, peak = map(float, output.split())
    return Cost(seconds, cpu_seconds, peak / _PEAK_UNIT)


def peak_megabytes() -> float:
    """The most memory that this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _PEAK_UNIT


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Print rows as a Markdown table."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    print(f"\n### {title}\n")
    for cells in [names, ["---"] * len(names), *([row.get(n) for n in names] for row in rows)]:
        print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"
    return "" if value is None else str(value)
