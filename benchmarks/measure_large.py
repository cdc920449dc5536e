"""The whole `howhard measure` process, from a CSV file to the report, on the largest inputs.

python -m benchmarks.measure_large [wide] [sparse] [--tenth]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import print_table, timed_process
from howhard.methods.irt import probability

SPREAD = 1.5


def wide(path, rng, share):
    """A row of 14,000 responses for each of 5,000 models."""
    ability, difficulty = rng.normal(0, SPREAD, int(5000 * share)), rng.normal(0, SPREAD, 14_000)
    line = np.full(2 * difficulty.size, ord(","), dtype=np.uint8)
    with path.open("wb") as file:
        file.write(",".join(["model", *(f"q{item}" for item in range(difficulty.size))]).encode())
        for model, own in enumerate(ability):
            line[1::2] = ord("0") + (rng.random(difficulty.size) < probability(own, difficulty))
            file.write(f"\nm{model}".encode() + line.tobytes())
    return ability.size, ability.size * difficulty.size, difficulty - ability.mean()


def sparse(path, rng, share):
    """A long table in which each of 50,000 models answers 200 of 100,000 items."""
    ability, difficulty = (rng.normal(0, SPREAD, int(size * share)) for size in (50_000, 100_000))
    model = np.repeat(np.arange(ability.size), 200)
    item = np.concatenate([rng.choice(difficulty.size, 200, replace=False) for _ in ability])
    correct = rng.random(item.size) < probability(ability[model], difficulty[item])
    pl.DataFrame({"model": model, "item_id": item, "correct": correct.view(np.uint8)}).select(
        pl.format("m{}", "model").alias("model"),
        pl.format("q{}", "item_id").alias("item_id"),
        "correct",
    ).write_csv(path)
    return ability.size, item.size, difficulty - ability.mean()


def cost(write, share):
    with tempfile.TemporaryDirectory() as name:
        path, out = Path(name) / "responses.csv", Path(name) / "run"
        models, responses, truth = write(path, np.random.default_rng(0), share)
        spent = timed_process("-m", "howhard", "measure", path, "--out", out)
        items = pl.read_csv(out / "items.csv", columns=["item_id", "difficulty", "difficulty_se"])
    error = items["difficulty"] - truth[items["item_id"].str.slice(1).cast(int)]
    return {
        "input": f"{write.__name__}, {models:,} x {truth.size:,}",
        "responses": f"{responses:,}",
        "wall s": spent.seconds,
        "CPU s": spent.cpu_seconds,
        "peak MB": spent.megabytes,
        "difficulty RMSE": error.std(),
        "coverage": f"{(error.abs() < 1.96 * items['difficulty_se']).mean():.1%}",
    }


if __name__ == "__main__":
    writers = [write for write in (wide, sparse) if write.__name__ in sys.argv] or [wide, sparse]
    shares = (0.1, 1) if "--tenth" in sys.argv else (1,)
    print_table("From CSV to report", [cost(write, share) for write in writers for share in shares])
