"""The two real sets on which a strong model searched for hypotheses, and where results are kept."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import DATA
from howhard.data.items import read_items
from howhard.methods.explain.pools import Pools

RESULTS = Path(__file__).parent / "results" / "hypotheses"
SEED = 0
BBH_TASKS = "logical_deduction|object_counting|colored_objects|penguins"
BBH_PER_TASK = 110


def gsm8k():
    return pl.read_csv(DATA / "gsm8k" / "items_with_difficulty.csv")


def bbh():
    """Six tasks on ordering and counting. Difficulty is 12 models' log-odds of failure."""
    items = pl.read_parquet(DATA / "bbh" / "items.parquet")
    items = items.filter(pl.col("task").str.contains(BBH_TASKS))
    drawn = pl.Series(np.random.default_rng(SEED).random(len(items)))
    items = (
        items.with_columns(drawn=drawn)
        .filter(pl.col("drawn").rank().over("task") <= BBH_PER_TASK)
        .drop("drawn")
    )
    responses = pl.read_csv(
        DATA / "bbh" / "responses_12x6511.csv", columns=items["item_id"].to_list()
    )
    right = responses.select(items["item_id"].to_list()).to_numpy().sum(axis=0)
    return items.with_columns(difficulty=np.log((len(responses) - right + 0.5) / (right + 0.5)))


SETS = {"gsm8k": (gsm8k, {}), "bbh": (bbh, {"group": "task", "rounds": 14, "candidates": 30})}
"""Each set's items, and its options for `explain`."""


def load(name):
    """The items, their difficulties, and the pools that `explain` draws."""
    read, options = SETS[name]
    frame = read()
    items, groups = read_items(frame), frame[options["group"]] if options else None
    pools = Pools.draw(items, np.ones(len(items), bool), groups, seed=SEED)
    return items, frame["difficulty"].to_numpy(), pools


def result_file(*parts):
    path = RESULTS.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def keep_scores(name, rival, items, scores):
    frame = pl.DataFrame({"item_id": items.ids, "score": scores}).drop_nans()
    frame.write_csv(result_file(name, f"scores_{rival}.csv"), float_precision=4)
