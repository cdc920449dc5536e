"""Judge `predict`'s prompts with a strong model, on Natural Questions items that chose nothing.

``python -m benchmarks.predict_strong`` prints the figures from the stored, model-labelled scores.
With ``--folder DIR`` it asks ``--model`` again through batch files under DIR, and exits with status
3 until every result is there. Each job has a folder of its own, so that whatever answers the
questions without a reference never sees one.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl

import howhard
from benchmarks.common import DATA, print_table
from howhard.report.wording import interval

STORED = Path(__file__).with_name("results") / "predict_strong.csv"
RESPONSES = DATA / "open_qa" / "nq_responses.csv"
ITEMS, FEWER_ITEMS, FEWER_CANDIDATES = 150, 55, 5
SCORES = ["difficulty", "direct_rating", "mean_plausibility", "qdaps"]
WAYS = ["listwise", "pointwise", "pairwise"]
DEFAULT = "direct rating (the default)"


def fresh_items() -> pl.DataFrame:
    items = pl.read_csv(DATA / "open_qa" / "nq_items.csv", infer_schema=False).sort("item_id")
    used = pl.read_ndjson(DATA / "open_qa" / "nq_candidates.jsonl")
    others = items.filter(~pl.col("question").is_in(used["question"].implode())).drop_nulls()
    return others[np.random.default_rng(0).permutation(others.height)[:ITEMS]]


def ask(model: str, folder: Path) -> pl.DataFrame:
    """Every job's scores. The three ways of asking score the same listed candidates."""
    items = fresh_items()
    few = items.head(FEWER_ITEMS)
    scores, waiting = {}, []

    def run(name: str, table: pl.DataFrame, **options: object) -> None:
        try:
            result = howhard.predict(table, model=model, batch_dir=folder / name, **options)
        except howhard.WaitingForBatch as wait:
            waiting.append(str(wait))
            return
        listed = result.candidates.group_by("item_id").agg(listed=pl.len())
        scored = result.items.join(listed, on="item_id", how="left", maintain_order="left")
        scores[name] = scored.select(pl.lit(name).alias("job"), "item_id", *SCORES, "listed")

    run("with-reference", items)
    run("without-reference", items.drop("answer"))
    # A stand-in rating saves a call, since the ways of asking differ only in the candidates.
    few = few.with_columns(direct_rating=0)
    for way in WAYS:
        if way == "listwise" or "listwise" in scores:
            run(way, few, candidates=FEWER_CANDIDATES, asking=way)
    if waiting:
        print(*waiting, sep="\n\n")
        sys.exit(howhard.WaitingForBatch.exit_status)
    unrated = pl.when(~pl.col("job").is_in(WAYS)).then(pl.col("difficulty", "direct_rating"))
    return pl.concat(scores.values()).with_columns(unrated.name.keep())


def figures(result: howhard.Result) -> list[dict]:
    """A run's evaluation, as rows to print."""
    return [
        {
            "score": row["score"].removeprefix("input_"),
            "n": row["n"],
            "rho": row["rho"],
            "95% interval": interval(row, "rho"),
            "grouped rho": row["grouped_rho"],
            "Cohen's d": row["cohens_d"],
        }
        for row in result.summary["evaluation"]["scores"]
    ]


def report(scores: pl.DataFrame) -> None:
    questions, ways = fresh_items().select("item_id", "question"), []
    for (job,), stored in scores.group_by("job", maintain_order=True):
        table = stored.join(questions, on="item_id").rename({"direct_rating": DEFAULT})
        names = [DEFAULT, "mean_plausibility", "qdaps"]
        rows = figures(howhard.predict(table, responses=RESPONSES, score=names))
        if job in WAYS:
            ways += [{"asking": job, **row} for row in rows if row["score"] in names]
        else:
            full = (stored["listed"] == stored["listed"].max()).sum()
            print_table(f"{job}: {full} of {stored.height} lists complete", rows)
    print_table(f"Three ways of scoring the same {FEWER_CANDIDATES} candidates", ways)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--model", default="batch/strong")
    parser.add_argument("--stored", type=Path, default=STORED)
    given = parser.parse_args()
    if given.folder:
        given.stored.parent.mkdir(exist_ok=True)
        ask(given.model, given.folder).write_csv(given.stored, float_precision=6)
    report(pl.read_csv(given.stored))


if __name__ == "__main__":
    main()
