"""`measure` on real responses: published LSAT estimates, known wrong keys, a pool at chance.

python -m benchmarks.measure_real
"""

import json

import numpy as np
import polars as pl

import howhard
from benchmarks.common import DATA, print_table

PUBLISHED = [
    ("lsat6", "rasch", "ltm_rasch_common_slope"),
    ("lsat6", "2pl", "ltm_2pl"),
    ("lsat7", "rasch", "mirt_rasch_free_variance"),
    ("lsat7", "2pl", "mirt_2pl"),
]


def lsat_gaps(name, irt, source, *, item_prior):
    """The largest gap from the published parameters, in their units and in standard errors."""
    published = json.loads((DATA / "lsat/published.json").read_bytes())[name][source]
    run = howhard.measure(DATA / f"lsat/{name}.csv", irt=irt, item_prior=item_prior)
    gaps = {"log-likelihood": abs(run.summary["loglik"] - published["loglik"])}
    if "a" not in published:
        return gaps
    a = np.array(published["a"])
    b = np.array(published["b"]) if "b" in published else -np.array(published["d"]) / a
    wanted = {"difficulty": a * b} if irt == "rasch" else {"difficulty": b, "discrimination": a}
    ours = run.items.select(*wanted).to_numpy().T
    errors = run.items.select(f"{column}_se" for column in wanted).to_numpy().T
    distance = np.abs(ours - np.array(list(wanted.values())))
    return gaps | {"parameters": distance.max(), "in standard errors": (distance / errors).max()}


def wrong_key_ranks():
    """Where the keys that GSM8K-Platinum revised stand among the suspects."""
    items = howhard.measure(DATA / "gsm8k/responses_12x1319.csv").items
    known = pl.read_csv(DATA / "gsm8k/wrong_answer_keys.csv")
    return sorted(items.join(known, on="item_id")["suspicion_rank"])


def near_chance():
    """A five-option BBH task on which most models only guess."""
    folder = DATA / "bbh"
    return howhard.measure(folder / "responses_near_chance_4030x250.csv", folder / "items.parquet")


if __name__ == "__main__":
    rows = [
        {"data": name, "model": irt, "item prior": "on" if prior else "off"}
        | lsat_gaps(name, irt, source, item_prior=prior)
        for prior in (False, True)
        for name, irt, source in PUBLISHED
    ]
    print_table("Largest gaps from the published estimates", rows)
    print("\nRanks of the known wrong keys among 1,319 items:", wrong_key_ranks())
    print("BBH near chance:", near_chance().summary["chance"])
    pools = (np.random.default_rng(seed).random((500, 250)) < 0.2 for seed in range(200))
    above = [howhard.measure(pool, chance=0.2).summary["chance"]["models_above"] for pool in pools]
    print(f"All-guessing pools of 500 x 250 wholly at chance: {above.count(0)} of {len(above)}")
