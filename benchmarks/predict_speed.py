"""The time and memory of `predict` as the input grows, with no language model.

python -m benchmarks.predict_speed [MOST_TEXTS]
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import howhard
from benchmarks.common import DATA, print_table, timed, timed_process
from benchmarks.predict_learning import gsm8k
from howhard.data.items import read_items
from howhard.methods.predict import scorer_for


def repeated(items: pl.DataFrame, size: int) -> pl.DataFrame:
    """Copies of the items, each with a question of its own."""
    drawn = items.sample(size, with_replacement=True, seed=0).drop("item_id")
    return drawn.with_columns(question=pl.format("{} {}", "question", pl.int_range(size)))


def main() -> None:
    most = int(sys.argv[1]) if sys.argv[1:] else 100_000
    short = pl.read_csv(DATA / "open_qa" / "nq_items.csv").drop("answer")
    listed = pl.read_ndjson(DATA / "open_qa" / "nq_candidates.jsonl")
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = howhard.explain(items=gsm8k(), difficulty="difficulty").save(folder / "run")
        jobs = {
            "short texts, --features counts": (
                short,
                {"from_run": run.folder, "features": "counts"},
            ),
            "10 candidates each": (listed, {}),
        }
        for job, (items, options) in jobs.items():
            flags = ["--from", run.folder, "--features", "counts"] if options else []
            for size in [most // 100, most // 10, most] if options else [most // 100, most // 10]:
                repeated(items, size).write_parquet(file := folder / "items.parquet")
                cli = timed_process(
                    "-m", "howhard", "predict", file, *flags, "--out", folder / "out"
                )
                _, python = timed(lambda: howhard.predict(file, **options))  # noqa: B023
                costs = {"CLI, CPU s": cli.cpu_seconds, "CLI, MB": cli.megabytes}
                rows.append(
                    {"job": job, "items": size, **costs, "Python, CPU s": python.cpu_seconds}
                )
    scorer, fitting = timed(lambda: scorer_for(run, features="counts"))
    texts = read_items(repeated(short, most))
    _, scoring = timed(lambda: scorer.score(texts))
    rows.append(
        {"job": "fitting alone", "items": len(run.items), "Python, CPU s": fitting.cpu_seconds}
    )
    rows.append({"job": "scoring alone", "items": most, "Python, CPU s": scoring.cpu_seconds})
    print_table("predict", rows)


if __name__ == "__main__":
    main()
