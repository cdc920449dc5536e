"""Time and memory of reading responses.

Run as ``python -m benchmarks.reading``. The table is of whole processes, imports included.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import DATA, print_table, timed, timed_process
from howhard.data.responses import read_responses

READ = "import sys; from howhard.data.responses import read_responses; read_responses(sys.argv[1])"


def write_wide(path: Path, models: int, items: int) -> None:
    rng = np.random.default_rng(0)
    row = np.full(2 * items, ord(","), np.uint8)
    with path.open("wb") as file:
        file.write(",".join(["model", *(f"q{item}" for item in range(items))]).encode() + b"\n")
        for model in range(models):
            row[1::2] = ord("0") + rng.integers(0, 2, items)
            file.write(b"org/model-%d%b\n" % (model, row.tobytes()))


def write_long(path: Path, models: int, items: int, each: int = 200) -> None:
    """Rows come in no order, which is the most work."""
    rng = np.random.default_rng(0)
    item = np.concatenate([rng.choice(items, each, replace=False) for _ in range(models)])
    frame = pl.DataFrame({"model": np.repeat(np.arange(models), each), "item_id": item})
    frame = frame.sample(fraction=1, shuffle=True, seed=0).select(
        model=pl.format("org/model-{}", "model"),
        item_id=pl.format("question-{}", "item_id"),
        correct=rng.integers(0, 2, len(item)),
    )
    writers = {".csv": frame.write_csv, ".jsonl": frame.write_ndjson}
    writers.get(path.suffix, frame.write_parquet)(path)


def write_py_irt(path: Path, models: int, items: int, each: int = 200) -> None:
    rng = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        for model in range(models):
            ids = map("question-{}".format, rng.choice(items, each, replace=False).tolist())
            responses = dict(zip(ids, rng.integers(0, 2, each).tolist(), strict=True))
            print(json.dumps({"subject_id": f"model-{model}", "responses": responses}), file=file)


FILES = [
    ("wide.csv", write_wide, 500, 14_000),
    ("wide.csv", write_wide, 5_000, 14_000),
    ("long.csv", write_long, 5_000, 10_000),
    ("long.csv", write_long, 50_000, 100_000),
    ("long.parquet", write_long, 50_000, 100_000),
    ("long.jsonl", write_long, 50_000, 100_000),
    ("py-irt.jsonl", write_py_irt, 50_000, 100_000),
]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, write, models, items in FILES:
            path = Path(folder, name)
            write(path, models, items)
            cost = timed_process("-c", READ, path)
            rows.append(
                {
                    "File": name,
                    "Models x items": f"{models:,} x {items:,}",
                    "File, MB": path.stat().st_size / 2**20,
                    "Seconds": cost.seconds,
                    "CPU seconds": cost.cpu_seconds,
                    "Peak MB": cost.megabytes,
                }
            )
    print_table("Reading responses", rows)
    if (real := DATA / "gsm8k" / "responses_5041x249.csv").is_file():
        _, cost = timed(lambda: read_responses(real), repeats=3)
        print(f"\n{real.name}, in a running process: {cost.seconds:.3f} s")


if __name__ == "__main__":
    main()
