"""How well `measure` recovers a known truth, and how often its 95% intervals hold it.

    python -m benchmarks.measure_recovery [SHAPE...]

Small pools get more seeds, so that every share rests on enough intervals.
"""

import sys

import numpy as np

import howhard
from benchmarks.common import print_table
from benchmarks.measure_shapes import SHAPES
from howhard.stats.proportions import Z95


def errors(shape, seed):
    """Each kind of estimate's errors and standard errors."""
    truth = shape.draw(seed)
    run = howhard.measure(truth.responses, irt=shape.irt)
    assert run.summary["converged"]
    kinds = {
        "difficulty": (run.items, truth.difficulty),
        "ability": (run.models, truth.ability[run.models["model"].cast(int)]),
        "discrimination": (run.items, truth.discrimination),
    }
    return {
        name: (table[name].to_numpy() - true, table[f"{name}_se"].to_numpy())
        for name, (table, true) in kinds.items()
        if name in table.columns
    }


def recovery(shape):
    seeds = min(max(2000 // min(shape.models, shape.items), 10), 100)
    runs = [errors(shape, seed) for seed in range(seeds)]
    row = {"responses": shape.title, "seeds": seeds}
    row["difficulty RMSE"] = f"{np.mean([np.nanstd(run['difficulty'][0]) for run in runs]):.4f}"
    for name in runs[0]:
        sds = np.concatenate([np.abs(error) / se for error, se in (run[name] for run in runs)])
        row[f"{name} coverage"] = f"{np.mean(sds[np.isfinite(sds)] < Z95):.1%}"
    return row


if __name__ == "__main__":
    print_table("Recovery", [recovery(SHAPES[name]) for name in sys.argv[1:] or SHAPES])
