"""Choose `predict`'s default difficulty by cross-validation on 400 Natural Questions items.

The simplest set of signals within `TIE` of the best wins. The choice and the curve printed here
are frozen in ``howhard.methods.predict.qdaps``; `predict_strong` judges them on other items.
"""

import numpy as np
import polars as pl
from scipy.optimize import curve_fit
from scipy.special import expit, logit

import howhard
from benchmarks.common import DATA, print_table
from benchmarks.predict_strong import RESPONSES, figures
from howhard.stats.ranks import spearman
from howhard.stats.ridge import fit_ridge
from howhard.stats.splits import folds

CANDIDATES = DATA / "open_qa" / "nq_candidates.jsonl"
TIE = 0.005
SHAPES = [
    ["qdaps"],
    ["top"],
    ["mean_plausibility"],
    ["mean_plausibility", "top"],
    ["mean_plausibility", "top", "qdaps"],
]


def cross_validated(items: pl.DataFrame, names: list[str]) -> float:
    """The mean rho, over the folds of ten 5-fold splits, of a ridge on some signals."""
    signals, accuracy = items.select(names).to_numpy(), items["accuracy"].to_numpy()
    signals = signals / signals.std(axis=0)
    rhos = []
    for seed in range(10):
        fold = folds(items["question"].to_list(), 5, seed=seed)
        for held in (fold == number for number in range(5)):
            model, _ = fit_ridge(signals[~held], 1 - accuracy[~held])
            rhos.append(spearman(model.predict(signals[held]), accuracy[held]).value)
    return float(np.mean(rhos))


def main() -> None:
    result = howhard.predict(CANDIDATES, responses=RESPONSES)
    tops = result.candidates.group_by("item_id").agg(top=pl.col("plausibility").max())
    items = result.items.join(tops, on="item_id", maintain_order="left")
    with_rating = [["direct_rating", *shape] for shape in [[], *SHAPES]]
    for title, sets in [("Candidates alone", SHAPES), ("With the direct rating", with_rating)]:
        rhos = [cross_validated(items, names) for names in sets]
        chosen = next(names for names, rho in zip(sets, rhos, strict=True) if rho < min(rhos) + TIE)
        rows = [
            {"signals": ", ".join(names), "rho": rho, "chosen": "yes" * (names == chosen)}
            for names, rho in zip(sets, rhos, strict=True)
        ]
        print_table(title, rows)

    mean, rating = (items[name].to_numpy() / 100 for name in ("mean_plausibility", "direct_rating"))
    curve, _ = curve_fit(lambda x, a, b: expit(a + b * logit(x)), mean, rating)
    print("\nMean plausibility as a rating: intercept {:.2f}, slope {:.2f}".format(*curve))

    given = pl.read_ndjson(CANDIDATES)
    print_table("Every score", figures(howhard.predict(given, responses=RESPONSES)))
    alone = howhard.predict(given.drop("direct_rating"), responses=RESPONSES)
    print_table("From candidates alone", figures(alone)[:1])


if __name__ == "__main__":
    main()
