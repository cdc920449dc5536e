"""Run the search for hypotheses with a real model, and keep its model-labelled results.

    python -m benchmarks.hypotheses_real FOLDER --model batch/NAME

With a batch model, it exits with status 3 until every request file under FOLDER is answered.
`benchmarks.hypotheses_figures` turns what it keeps into figures.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import howhard
from benchmarks import hypotheses_agreement
from benchmarks.hypotheses_data import SEED, SETS, keep_scores, load, result_file
from howhard.methods.explain.rivals.judge import Judge
from howhard.models import Caller


def search(name, model, out):
    read, options = SETS[name]
    run = howhard.explain(
        items=read(), model=model, labels_per_call=60, seed=SEED, batch_dir=out / "batch", **options
    )
    run.save(out)
    proposed = run.hypotheses.filter(pl.col("source") == "model")
    proposed.select("hypothesis", "about", "dropped", "labeller_agreement").write_csv(
        result_file(name, "hypotheses.csv"), float_precision=2
    )
    run.labels.select("item_id", *proposed["hypothesis"]).write_csv(result_file(name, "labels.csv"))
    kept = {key: run.summary[key] for key in ("settings", "search", "usage", "r2", "r2_model")}
    result_file(name, "run.json").write_text(json.dumps(kept, indent=1) + "\n", encoding="utf-8")


def judge(name, model, out):
    items, difficulty, pools = load(name)
    asked = Judge(items, np.where(pools.training, difficulty, np.nan), pools, SEED)
    keep_scores(name, "judge", items, asked.scores(model, Caller({"batch_dir": out / "batch"})))


def agreement(way, model, out):
    labels = hypotheses_agreement.collect(way, model, Caller({"batch_dir": out / "batch"}))
    labels.write_csv(result_file("agreement", f"{way}.csv"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--only", default="", help="Run the jobs whose names start with this.")
    arguments = parser.parse_args()
    jobs = {}
    for name in SETS:
        jobs |= {f"search-{name}": partial(search, name), f"judge-{name}": partial(judge, name)}
    jobs |= {f"agreement-{way}": partial(agreement, way) for way in hypotheses_agreement.WAYS}
    status = 0
    for name, job in jobs.items():
        if not name.startswith(arguments.only):
            continue
        try:
            job(arguments.model, arguments.folder / name)
            print(f"{name}: done")
        except howhard.WaitingForBatch as waiting:
            print(f"{name}: {waiting}")
            status = waiting.exit_status
    sys.exit(status)


if __name__ == "__main__":
    main()
