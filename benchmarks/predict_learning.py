"""`predict --from` on new items, with no language model: R² and coverage over ten splits.

Each split gives 80% of the items to `explain`, and predicts the rest from that run.

python -m benchmarks.predict_learning [gsm8k] [modernbert] [nq] [judged] [bbh]
"""

import sys

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

import howhard
from benchmarks.common import DATA, print_table
from howhard.data.items import read_items
from howhard.methods.predict import scorer_for
from howhard.stats.splits import split

MODERNBERT = "hf/answerdotai/ModernBERT-base#11"
CORE = {"counts": {"features": "counts"}, "default": {}}


def gsm8k() -> pl.DataFrame:
    return pl.read_csv(DATA / "gsm8k" / "items_with_difficulty.csv")


def measured(responses: str, items: str, size: int | None) -> pl.DataFrame:
    table = howhard.measure(DATA / responses, items=DATA / items).items.drop_nulls("difficulty")
    kept = [name for name in ("item_id", "question", "answer", "task") if name in table.columns]
    return table.select(*kept, "difficulty")[
        np.random.default_rng(0).permutation(len(table))[:size]
    ]


def tfidf_ridge(old: pl.DataFrame, new: pl.DataFrame) -> np.ndarray:
    """What a user would write with scikit-learn."""
    words = TfidfVectorizer(min_df=2, sublinear_tf=True)
    old_texts, new_texts = (t["question"] + " " + t["answer"].fill_null("") for t in (old, new))
    ridge = RidgeCV(np.logspace(-1, 2, 7)).fit(words.fit_transform(old_texts), old["difficulty"])
    return ridge.predict(words.transform(new_texts))


def judge(title: str, items: pl.DataFrame, settings: dict, splits: int = 10, **explain) -> None:
    rows = []
    for seed in range(splits):
        is_new = split(items["question"].to_list(), [0.8, 0.2], seed=seed) == 1
        old, new = items.filter(~is_new), items.filter(is_new)
        run = howhard.explain(items=old, difficulty="difficulty", seed=seed, **explain)
        truth, unseen = new["difficulty"], new.drop("difficulty")
        for name, options in settings.items():
            scorer = scorer_for(run, seed=seed, **options)
            for answers, table in [("with", unseen), ("without", unseen.drop("answer"))]:
                scores = scorer.score(read_items(table))
                figures = {
                    "R²": r2_score(truth.to_numpy(), scores["difficulty"].to_numpy()),
                    "coverage": truth.is_between(scores["low"], scores["high"]).mean(),
                    "unfamiliar": scores["unfamiliar"].mean(),
                }
                rows.append({"features": name, "answers": answers, **figures})
        peer = r2_score(truth.to_numpy(), tfidf_ridge(old, new))
        rows.append({"features": "scikit-learn TF-IDF ridge", "answers": "with", "R²": peer})
    groups = pl.DataFrame(rows).group_by("features", "answers", maintain_order=True)
    means = groups.agg(pl.all().mean(), pl.col("R²").std().alias("sd of R²"))
    print_table(f"{title}: means of {splits} splits", means.to_dicts())


def main() -> None:
    parts = sys.argv[1:] or ["gsm8k"]
    if "gsm8k" in parts:
        judge("GSM8K", gsm8k(), CORE)
    if "modernbert" in parts:
        judge("GSM8K", gsm8k(), {"ModernBERT, layer 11": {"encoder": MODERNBERT}})
    if "nq" in parts:
        items = measured("open_qa/nq_responses.csv", "open_qa/nq_items.csv", 1500)
        judge("1,500 of Natural Questions", items, CORE, splits=5)
    if "judged" in parts:
        items = measured("open_qa/nq_responses.csv", "open_qa/nq_items.csv", None)
        judged = pl.read_ndjson(DATA / "open_qa" / "nq_candidates.jsonl")
        items = judged.join(items["item_id", "difficulty"], on="item_id", maintain_order="left")
        judge("400 of Natural Questions that bring judgements", items, {"counts": CORE["counts"]})
    if "bbh" in parts:
        items = measured("bbh/responses_12x6511.csv", "bbh/items.parquet", 1000)
        judge("1,000 of BBH, by task", items, CORE, splits=5, group="task")


if __name__ == "__main__":
    main()
