"""The time and memory of scoring a folder of Parquet, as whole commands on the cheapest features.

python -m benchmarks.corpus [audit|predict] [--rows N ...] [--ray] [--one-file]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import howhard
from benchmarks.common import DATA, print_table, timed_process
from benchmarks.predict_learning import gsm8k

FILE_ROWS = 50_000


def write_corpus(folder: Path, rows: int) -> None:
    """CEFR-SP's rated sentences, drawn again and again. A number makes each text different."""
    sentences = pl.read_csv(DATA / "cefr_sp" / "sentences.csv").select("text", rating="rater_a")
    folder.mkdir()
    for part, start in enumerate(range(0, rows, FILE_ROWS)):
        numbers = pl.Series(np.arange(start, min(start + FILE_ROWS, rows)))
        drawn = sentences.sample(len(numbers), with_replacement=True, seed=part)
        drawn.with_columns(
            item_id=pl.format("s{}", numbers), text=pl.format("{} {}", "text", numbers)
        ).write_parquet(folder / f"part-{part}.parquet")


def measure(verb: str, source: Path, rows: int, work: Path, *options: object) -> dict[str, object]:
    """One command's cost, once its run is seen to hold a score for every row."""
    if verb == "predict":
        options = ("--from", work / "explained", "--features", "counts", *options)
    cost = timed_process("-m", "howhard", verb, source, *options, "--out", work / "run")
    score = "difficulty" if verb == "predict" else "risk"
    assert howhard.load(work / "run").select(score)[score].count() == rows
    return {"seconds": cost.seconds, "CPU s": cost.cpu_seconds, "peak MB": cost.megabytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", nargs="?", choices=["audit", "predict"])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--ray", action="store_true", help="also on a local Ray cluster")
    parser.add_argument("--one-file", action="store_true", help="also as one file, in memory")
    asked, table = parser.parse_args(), []
    verbs = [asked.verb] if asked.verb else ["audit", "predict"]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        if "predict" in verbs:
            howhard.explain(items=gsm8k(), difficulty="difficulty").save(work / "explained")
        for rows in asked.rows:
            write_corpus(folder := work / f"corpus-{rows}", rows)
            ways = {"folder": (folder, [])}
            if asked.ray:
                ways["folder, --ray local"] = (folder, ["--ray", "local"])
            if asked.one_file:
                pl.scan_parquet(folder).sink_parquet(work / "one.parquet")
                ways["one file"] = (work / "one.parquet", [])
            for verb in verbs:
                for way, (source, options) in ways.items():
                    costs = measure(verb, source, rows, work, *options)
                    table.append({"command": verb, "input": way, "rows": f"{rows:,}", **costs})
    print_table("A folder of Parquet", table)


if __name__ == "__main__":
    main()
