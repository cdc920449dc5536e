import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import howhard
from tests.browser import opened
from tests.predict.judge import WRONG, item


def figures(result):
    return {row["score"]: row for row in result.summary["evaluation"]["scores"]}


def long_form(grid):
    cells = [(f"m{m}", f"q{i}", grid[m, i]) for m, i in np.argwhere(~np.isnan(grid))]
    return pl.DataFrame(cells, ["model", "item_id", "correct"], orient="row")


@pytest.mark.parametrize("missing", [0, 0.9])
def test_figures_match_brute_force(missing):
    rng = np.random.default_rng(0)
    rating = rng.integers(0, 100, 60)
    grid = (rng.random((80, 60)) * 100 > rating).astype(float)
    grid[rng.random(grid.shape) < missing] = np.nan
    rows = [
        item([5, n], item_id=f"q{n}", direct_rating=int(r), mine=-int(r))
        for n, r in enumerate(rating)
    ]
    found = figures(howhard.predict(rows, responses=long_form(grid), score="mine"))

    grid = grid[~np.isnan(grid).all(axis=1)]
    accuracy = np.nanmean(grid, axis=0)
    right = np.rint(accuracy * len(grid))
    means = [rating[right == level].mean() for level in np.unique(right)]
    halves = grid[:, rating <= np.median(rating)], grid[:, rating > np.median(rating)]
    easy, hard = (np.nanmean(half[~np.isnan(half).all(axis=1)], axis=1) for half in halves)
    pooled = (easy.var() * len(easy) + hard.var() * len(hard)) / (len(easy) + len(hard) - 2)
    assert found["difficulty"]["rho"] == pytest.approx(spearmanr(rating, accuracy)[0])
    assert found["direct_rating"]["grouped_rho"] == pytest.approx(
        spearmanr(means, np.unique(right))[0]
    )
    assert found["difficulty"]["cohens_d"] == pytest.approx(
        (easy.mean() - hard.mean()) / pooled**0.5
    )
    assert found["mine"]["rho"] == pytest.approx(-found["difficulty"]["rho"])
    assert found["flesch_kincaid"]["rho"] is None  # Every question has the same text.


def test_responses_may_cover_more_items_but_ids_must_match():
    responses = long_form(np.array([[1.0, 0, 1], [1, 0, 0]]))
    rows = [item([5, 9], item_id="q1"), item([5, 7], item_id="q0")]
    result = howhard.predict(rows, responses=responses)
    assert result.items["accuracy"].to_list() == [0, 1]
    assert result.summary["evaluation"]["n_other"] == 1
    with pytest.raises(howhard.InputError, match="q2"):
        howhard.predict([*rows, item([1, 2], item_id="q02")], responses=responses)


def test_tuning_finds_the_alpha_that_made_the_responses(tmp_path):
    rng = np.random.default_rng(0)
    popularity = pl.DataFrame({"answer": WRONG, "popularity": [1.0, 0.0] * 5})
    rows = [item(rng.integers(5, 100, 3).tolist(), question=f"Q{n}") for n in range(100)]
    truth = howhard.predict(rows, popularity=popularity, alpha=0.8).items["qdaps"]
    grid = (np.arange(100)[:, None] >= truth.rank().to_numpy()).astype(float)
    result = howhard.predict(rows, popularity=popularity, alpha="tune", responses=grid)
    found = figures(result.save(tmp_path / "run"))
    assert result.summary["debiasing"]["alpha"] == 0.8
    assert found["qdaps"]["rho"] < -0.99 < -0.9 < found["qdaps_raw"]["rho"]
    assert {"mean_plausibility", "mean_plausibility_debiased", "gunning_fog"} <= found.keys()


def test_natural_questions(shared_data):
    folder = shared_data / "open_qa"
    items, responses = pl.read_ndjson(folder / "nq_candidates.jsonl"), folder / "nq_responses.csv"
    assert figures(howhard.predict(items, responses=responses))["difficulty"]["rho"] <= -0.62
    alone = howhard.predict(items.drop("direct_rating"), responses=responses)
    assert figures(alone)["difficulty"]["rho"] <= -0.38


@pytest.mark.browser
def test_each_question_opens_to_its_competing_answers(tmp_path):
    rows = [item({f"<i>{n}</i>": 20, "Nice": 70}, direct_rating=n) for n in range(9)]
    howhard.predict(rows).save(tmp_path)
    with opened(tmp_path / "report.html", 1280) as page:
        page.locator("tbody tr").nth(4).click()
        shown = page.locator("tbody").inner_text()
    assert shown.index("Nice") < shown.index("<i>4</i>")
