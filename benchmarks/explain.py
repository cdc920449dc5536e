"""Built-in explanations: how much they explain, and how often they cry wolf.

python -m benchmarks.explain [fit] [shuffled]
"""

import numpy as np
import polars as pl

import howhard
from benchmarks.common import DATA, print_table, run_parts

SEEDS = range(10)
SHUFFLES = 100
GSM8K, BBH, WINOGRANDE = DATA / "gsm8k", DATA / "bbh", DATA / "winogrande"
SETS = {
    "GSM8K, given difficulty": {
        "items": GSM8K / "items_with_difficulty.csv",
        "difficulty": "difficulty",
    },
    "GSM8K, 5,041 x 249": {
        "responses": GSM8K / "responses_5041x249.csv",
        "items": GSM8K / "items.csv",
    },
    "BBH, by task": {
        "responses": BBH / "responses_12x6511.csv",
        "items": BBH / "items.parquet",
        "group": "task",
    },
    "WinoGrande": {"items": WINOGRANDE / "items_with_difficulty.csv", "difficulty": "difficulty"},
}


def fit():
    rows = []
    for name, arguments in SETS.items():
        runs = [howhard.explain(**arguments, seed=seed).summary for seed in SEEDS]
        row = {"Data": name}
        for label, key in [("R²", "r2"), ("Length alone", "r2_length"), ("Group", "r2_group")]:
            row[label] = float(np.mean([run[key] for run in runs])) if key in runs[0] else None
        row["SD of R²"] = float(np.std([run["r2"] for run in runs], ddof=1))
        row["Selected"] = f"{np.mean([run['n_selected'] for run in runs]):.1f}"
        rows.append(row)
    print_table("Test-pool R², mean of ten seeds", rows)


def shuffled():
    items = pl.read_csv(GSM8K / "items_with_difficulty.csv")
    empty = 0
    for seed in range(SHUFFLES):
        mixed = items.with_columns(pl.col("difficulty").shuffle(seed))
        empty += not howhard.explain(items=mixed, difficulty="difficulty", seed=seed).summary[
            "n_selected"
        ]
    print_table("GSM8K with shuffled difficulty", [{"Runs": SHUFFLES, "Nothing selected": empty}])


if __name__ == "__main__":
    run_parts(fit, shuffled)
