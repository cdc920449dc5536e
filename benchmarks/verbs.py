"""The time and peak memory of every verb at a small size, the usual size and ten times that.

    python -m benchmarks.verbs [VERB...] [start] [shapes]

``start`` times the help and the main job. ``shapes`` runs only when it is named: it grows the
texts' length, or the number of models, groups, columns or judges. The CLI's figures are those of
the whole process, report included; Python's time is that of the call alone, after a warm-up. Every
call starts with an empty cache. The exit status is 1 if ten times the input costs over twelve
times the CPU time or memory.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import howhard
from benchmarks.common import Cost, print_table, timed_process
from benchmarks.explain import SETS
from benchmarks.verbs_jobs import JOBS, SHAPES, Bench
from tests.fake_server import chatting, serving

MOST_GROWTH = 12
_FLAGS = {"from_run": "--from"}

# Sizes come in rising order, so the process's peak so far is that of the latest call.
_PYTHON_CHILD = """
import json, os, sys, tempfile, howhard
from benchmarks.common import peak_megabytes, timed
verb, folder = getattr(howhard, sys.argv[1]), sys.argv[2]
for line in sys.stdin:
    os.environ["HOWHARD_CACHE"] = tempfile.mkdtemp(dir=folder)
    cost = timed(lambda: verb(**json.loads(line)))[1]
    print(json.dumps([cost.seconds, cost.cpu_seconds, peak_megabytes()]), flush=True)
"""


def command_line(verb, keywords):
    """The command that does what these keywords do."""
    words = ["-m", "howhard", verb]
    for place, (name, value) in enumerate(keywords.items()):
        if place == 0 and (verb, name) != ("explain", "items"):
            words.append(value)
            continue
        for each in value if isinstance(value, list) else [value]:
            words += [_FLAGS.get(name, f"--{name}"), each]
    return words


def costs(job):
    """The CLI's and Python's cost at each size."""
    scripts = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(lambda body: chatting(scripts[body["model"]])(body)) as server,
        subprocess.Popen(
            behind_bare_interpreter("-c", _PYTHON_CHILD, job.verb, folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as python,
    ):

        def call(keywords):
            print(json.dumps(keywords), file=python.stdin, flush=True)
            return Cost(*json.loads(python.stdout.readline()))

        for size in job.sizes:
            bench = Bench(Path(tempfile.mkdtemp(dir=folder)), scripts, server.url)
            os.environ["HOWHARD_CACHE"] = str(bench.folder / "cache")
            keywords = job.keywords(bench, size)
            if size == job.sizes[0]:
                call(keywords)
            cli = timed_process(*command_line(job.verb, keywords), "--out", bench.folder / "out")
            yield cli, call(keywords)
            server.posted.clear()


def behind_bare_interpreter(*arguments):
    """``python ARGUMENTS...``, started so that it does not inherit this process's peak memory."""
    start = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
    return [sys.executable, "-c", start, sys.executable, *arguments]


def table(title, jobs):
    """Print the jobs' costs, small / usual / ten times, and return their largest growth."""
    rows, worst = [], 0
    for job in jobs:
        cli, python = zip(*costs(job), strict=True)
        times = [[cost.cpu_seconds for cost in each] for each in (cli, python)]
        peaks = [[cost.megabytes for cost in each] for each in (cli, python)]
        row = {
            "Job": job.title,
            "Sizes": f"{_listed(job.sizes, ',')} {job.unit}",
            "CLI, s": _listed([cost.seconds for cost in cli], ".1f"),
            "CLI, CPU s": _listed(times[0], ".1f"),
            "CLI, MB": _listed(peaks[0], ",.0f"),
            "Python, CPU s": _listed(times[1], ".2f"),
            "Python, MB": _listed(peaks[1], ",.0f"),
        }
        if len(job.sizes) > 1:
            time, memory = (max(each[-1] / each[-2] for each in both) for both in (times, peaks))
            row |= {"Growth in time": f"{time:.1f}x", "In memory": f"{memory:.1f}x"}
            worst = max(worst, time, memory)
        rows.append(row)
    if rows:
        print_table(title, rows)
    return worst


def _listed(values, form):
    return " / ".join(format(value, form) for value in values)


def start():
    with tempfile.TemporaryDirectory() as out:
        found = {"--help": timed_process("-m", "howhard", "--help")}
        for name in ("GSM8K, 5,041 x 249", "BBH, by task"):
            command = command_line("explain", SETS[name])
            found[f"explain, {name}"] = timed_process(*command, "--out", out)
    rows = [
        {"Command": title, "s": cost.seconds, "CPU s": cost.cpu_seconds, "MB": cost.megabytes}
        for title, cost in found.items()
    ]
    print_table("The whole process", rows)


def main():
    parts = sys.argv[1:] or ["start", *howhard.VERBS]
    if unknown := set(parts) - {"start", "shapes", *howhard.VERBS}:
        sys.exit(f"No part {min(unknown)!r}.\n{__doc__}")
    if "start" in parts:
        start()
    worst = max(
        table("Small / usual / ten times", [job for job in JOBS if job.verb in parts]),
        table("Other ways to grow", SHAPES if "shapes" in parts else []),
    )
    if worst > MOST_GROWTH:
        sys.exit(f"Ten times the input cost {worst:.1f} times as much; the most is {MOST_GROWTH}.")


if __name__ == "__main__":
    main()
