"""`predict` on a real small model: the whole path on a few questions, and uncertainty on 150.

python -m benchmarks.predict_local [whole] [ways] [uncertainty]
"""

import sys

import polars as pl

import howhard
from benchmarks.common import DATA, print_table
from benchmarks.predict_strong import RESPONSES, WAYS, figures, fresh_items

MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"


def main() -> None:
    parts = sys.argv[1:] or ["whole", "ways", "uncertainty"]
    if "whole" in parts:
        few = pl.read_csv(DATA / "open_qa" / "nq_items.csv", n_rows=8)
        result = howhard.predict(few, model=MODEL)
        scored = {name: result.items[name].count() for name in ("difficulty", "qdaps")}
        print_table(
            MODEL, [{**scored, "candidates": len(result.candidates), **result.summary["flags"]}]
        )
    if "ways" in parts:
        item = {"question": "Which is the capital of Australia?", "answer": "Canberra"}
        item["choices"] = ["Sydney", "Canberra", "Perth", "Cairo"]
        runs = {way: howhard.predict([item], model=MODEL, asking=way) for way in WAYS}
        rows = [
            {"asking": way, **dict(run.candidates["answer", "plausibility"].rows())}
            for way, run in runs.items()
        ]
        print_table("An item's own options", rows)
    if "uncertainty" in parts:
        # A stand-in rating leaves the model nothing to do but answer.
        items = fresh_items().with_columns(direct_rating=0)
        result = howhard.predict(
            items, model=MODEL, candidates=0, uncertainty=True, responses=RESPONSES
        )
        print_table(MODEL, [row for row in figures(result) if row["score"] == "uncertainty"])


if __name__ == "__main__":
    main()
