"""Run the search for hypotheses with a real model, and keep its model-labelled results.

    python -m benchmarks.hypotheses_real FOLDER --model batch/NAME

With a batch model, it exits with status 3 until every request file under FOLDER is answered.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import hypotheses_agreement
from benchmarks.common import DATA
from howhard.data.items import read_items
from howhard.errors import WaitingForBatch
from howhard.methods.explain.llm import Labeller, ModelSource, Search
from howhard.methods.explain.pools import Pools
from howhard.methods.explain.rivals.judge import judge_scores
from howhard.methods.explain.study import run_study
from howhard.models import Caller

SEED = 0
BBH_TASKS = "logical_deduction|tracking_shuffled|colored_objects|penguins"
BBH_PER_TASK = 90


def gsm8k():
    return pl.read_csv(DATA / "gsm8k" / "items_with_difficulty.csv")


def bbh():
    """Eight tasks on structured descriptions. Difficulty is 12 models' log-odds of failure."""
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


RUNS = {"gsm8k": (gsm8k, None, Search()), "bbh": (bbh, "task", Search(rounds=12, candidates=30))}


def load(name):
    read, group, _ = RUNS[name]
    frame = read()
    items = read_items(frame)
    pools = Pools.draw(items, np.ones(len(items), bool), frame[group] if group else None, seed=SEED)
    return items, frame["difficulty"].to_numpy(), pools


def search(name, model, caller, out):
    items, difficulty, pools = load(name)
    source = ModelSource(model, Labeller(model, caller), search=RUNS[name][2])
    study = run_study(items, difficulty, pools, {"model": source}, seed=SEED)
    tried = study.outcomes["model"].tried
    labels = pl.DataFrame(study.labels(tried), [t.hypothesis.sentence for t in tried], orient="row")
    labels.fill_nan(None).cast(pl.Int8).insert_column(0, pl.Series("item_id", items.ids)).write_csv(
        out / "labels.csv"
    )
    pl.DataFrame(
        [{"hypothesis": t.hypothesis.sentence, "selected": t.chosen, **t.notes} for t in tried],
        infer_schema_length=None,
    ).write_csv(out / "hypotheses.csv")
    (out / "figures.json").write_text(
        json.dumps(source.figures | {"usage": caller.usage()}), encoding="utf-8"
    )


def judge(name, model, caller, out):
    items, difficulty, pools = load(name)
    train, test = np.flatnonzero(pools.training), np.flatnonzero(pools.test)
    scores = judge_scores(items, difficulty, train, test, model, caller, SEED)
    pl.DataFrame({"item_id": items.ids, "judge": scores}).drop_nans().write_csv(out / "judge.csv")


def agreement(model, caller, out):
    hypotheses_agreement.collect(model, caller).write_csv(out / "agreement.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    arguments = parser.parse_args()
    jobs = {"agreement": agreement}
    for name in RUNS:
        jobs |= {name: partial(search, name), f"{name}-judge": partial(judge, name)}
    status = 0
    for name, job in jobs.items():
        out = arguments.folder / name
        try:
            job(arguments.model, Caller({"batch_dir": out / "batch"}), out)
            print(f"{name}: done")
        except WaitingForBatch as waiting:
            print(f"{name}: {waiting}")
            status = waiting.exit_status
    sys.exit(status)


if __name__ == "__main__":
    main()
