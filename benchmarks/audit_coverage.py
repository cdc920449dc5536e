"""Whether the interval for remaining differences covers the truth, in simulated reviews.

    python -m benchmarks.audit_coverage [random|sheets]

The reviewer's entries are a person's recorded ratings. `random` gives 50 random ones; `sheets`
fills the default review sheet, for two rounds.
"""

import sys
from collections.abc import Iterator

import polars as pl

import howhard
from benchmarks.audit_sets import SCALE, check_sets, design_sets, filled_sheet, with_random_ratings
from benchmarks.common import print_table


def outcome(run: howhard.Result, **labels: object) -> pl.DataFrame:
    unchecked = run.items.filter(pl.col("reviewer_rating").is_null())
    truth = unchecked.group_by("judge").agg(truth=(pl.col("suggested") != pl.col("person")).mean())
    low, high = pl.col("remaining_share_low"), pl.col("remaining_share_high")
    return run.judges.join(truth, on="judge").select(
        **{name: pl.lit(label) for name, label in labels.items()},
        covered=pl.col("truth").is_between(low, high),
        width=high - low,
        error=pl.col("remaining_share") - pl.col("truth"),
        truth="truth",
    )


def random(frame: pl.DataFrame, seed: int) -> Iterator[howhard.Result]:
    some = with_random_ratings(frame, 50, seed)
    options = {"human": "some", "human_is_random": True, "riskiest": 0, "random": 0}
    yield howhard.audit(some, judge="judge", scale=SCALE, seed=seed, **options)


def sheets(frame: pl.DataFrame, seed: int) -> Iterator[howhard.Result]:
    run, filled = howhard.audit(frame, judge="judge", scale=SCALE, seed=seed), []
    for _ in range(2):
        filled.append(filled_sheet(run.sheets["review.xlsx"], frame))
        run = howhard.audit(frame, judge="judge", scale=SCALE, review=filled, seed=seed)
        yield run


def main(part: str) -> None:
    # The judges of one set share each draw, so only more draws make its coverage surer.
    review, draws = {"random": (random, 200), "sheets": (sheets, 80)}[part]
    sets = design_sets()
    if part == "random":  # Two sheets would leave none of the French or Hindi unchecked.
        sets |= {name: frame for name, frame in check_sets().items() if "++" in name}
    outcomes = pl.concat(
        outcome(run, set=name, round=number)
        for name, frame in sets.items()
        for seed in range(draws)
        for number, run in enumerate(review(frame, seed), 1)
    )
    table = outcomes.group_by("set", "round", maintain_order=True).agg(
        reviews=pl.len(),
        coverage=pl.col("covered").mean(),
        mean_width=pl.col("width").mean(),
        widest=pl.col("width").max(),
        bias=pl.col("error").mean(),
        still_differ=pl.col("truth").mean(),
    )
    print_table(f"The 95% interval for remaining differences: {part}", table.to_dicts())
    print(f"\nCoverage in all: {outcomes['covered'].mean():.3f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["random", "sheets"]:
        main(name)
