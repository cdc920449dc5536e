"""Power and false alarms of `edit`: ``python -m benchmarks.edit [PART...]``.

The parts are ``whole``, ``grid`` and ``faults``. All use scripted models.
"""

import numpy as np
import polars as pl

from benchmarks.common import print_table, run_parts
from benchmarks.edit_world import CAUSE, CORRELATE, FAULTS, World, faulty, simulated_trials
from howhard.methods.edit.effects import effect_as_predicted

WORLDS, RUNS_EACH = 10, 20


def whole() -> None:
    """The whole verb, with 50 items and 8 solvers."""
    worlds = [World(seed) for seed in range(WORLDS)]
    runs = [world.edit(seed=seed) for world in worlds for seed in range(RUNS_EACH)]
    found = pl.concat(run.hypotheses for run in runs)
    rows = []
    for name, sentence, truth in (("cause", CAUSE, worlds[0].effect), ("correlate", CORRELATE, 0)):
        own = found.filter(hypothesis=sentence)
        rows.append(
            {
                "hypothesis": name,
                "interval excludes 0": ((own["effect_low"] > 0) | (own["effect_high"] < 0)).mean(),
                **{v: (own["verdict"] == v).mean() for v in ("supported", "contradicted")},
                "true logits": float(truth),
                "mean estimate": own["logits"].mean(),
                "coverage": ((own["logits_low"] < truth) & (truth < own["logits_high"])).mean(),
            }
        )
    print_table(f"{len(runs)} runs", rows)
    naive = pl.concat(run.directions for run in runs).filter(
        hypothesis=CORRELATE, direction="harder"
    )
    shares = {
        name: ((naive[f"{column}_low"] > 0) | (naive[f"{column}_high"] < 0)).mean()
        for name, column in (("against originals", "change"), ("against paraphrases", "effect"))
    }
    print_table("The correlate's harder edits: interval excludes 0", [shares])


def grid(runs: int = 1000) -> None:
    """The statistics alone, for other sizes of effect, panel and sample."""

    def excluding_zero(effect, items, solvers):
        trials = (simulated_trials(seed, effect, items, solvers) for seed in range(runs))
        intervals = [effect_as_predicted(each, 0) for each in trials]
        return float(np.mean([each.low > 0 or each.high < 0 for each in intervals]))

    rows = [
        {"items": items, "solvers": solvers}
        | {f"{e} logits": excluding_zero(e, items, solvers) for e in (0, 0.5, 1, 2)}
        for items, solvers in ((50, 1), (50, 3), (50, 8), (50, 16), (10, 8))
    ]
    print_table(f"Share of {runs:,} intervals that exclude 0", rows)


def faults() -> None:
    """Editors that cheat or err."""
    world, rows = World(), []
    for name, fault in FAULTS.items():
        summary = world.edit(script=faulty(fault)).summary
        rows.append({"the editor": name, **{k: summary[k] for k in ("attempted", "accepted")}})
    print_table("Faulty editors", rows)


if __name__ == "__main__":
    run_parts(whole, grid, faults)
