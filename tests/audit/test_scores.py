import itertools
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

import howhard
from howhard.data.scales import CEFR, Scale
from howhard.features.reading_level import READING_LEVEL, reading_level
from howhard.methods.audit import METHODS, LevelSums, Rated, Scorer, fit_scorer
from howhard.methods.audit.evaluation import measures, roc_auc


def unit_vectors(count, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, 8)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def positions(column):
    return np.array([CEFR.index(level) for level in column])


@pytest.mark.parametrize("method", ["exactw", "most2"])
@given(levels=st.lists(st.integers(0, 5) | st.none(), min_size=3, max_size=25))
def test_published_scores_equal_the_sum_over_pairs(method, levels):
    counts = {level: levels.count(level) for level in sorted(set(levels) - {None})}
    assume(len(counts) > 1)
    x = unit_vectors(len(levels))
    rated = [row for row, level in enumerate(levels) if level is not None]
    pairs = [(i, j) for i, j in itertools.permutations(rated, 2) if levels[i] < levels[j]]
    w = total = sum(x[j] - x[i] for i, j in pairs)
    if method == "most2":
        easier, harder = sorted(sorted(counts, key=counts.get, reverse=True)[:2])
        w = x[np.equal(levels, harder)].mean(axis=0) - x[np.equal(levels, easier)].mean(axis=0)
    risk = np.where(np.equal(levels, None), np.nan, 0.0)
    for i, j in pairs:
        risk[[i, j]] -= (x[j] - x[i]) @ w / np.linalg.norm(w)

    frame = pl.DataFrame({"rating": levels})
    run = howhard.audit(frame, method=method, encoder=x, scale="0,...,5", riskiest=0, random=0)

    np.testing.assert_allclose(run.items["risk"].to_numpy(), risk, atol=1e-4)
    all_pairs = len(rated) * (len(rated) - 1) / 2
    assert run.summary["consistency"] == pytest.approx(np.linalg.norm(total) / all_pairs, abs=1e-5)


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_stored_scorer_scores_each_row_alone(world, method, calibrated):
    frame = world(120)
    vectors = unit_vectors(120) if method in ("exactw", "most2") else None
    rated = Rated(frame["text"], positions(frame["rating"]), vectors, np.linspace(-2, 0, 120))
    scorer = fit_scorer(rated, Scale.parse("cefr"), method=method, to_calibrate=calibrated)
    if calibrated:
        scorer = scorer.calibrated(rated.take(slice(40)), positions(frame["person"][:40]))
    stored = Scorer.from_json(json.loads(json.dumps(scorer.to_json(), allow_nan=False)))
    whole = scorer.score(rated)
    for rows in (np.array([7]), np.array([90, 3, 41]), np.array([], dtype=int)):
        part = stored.score(rated.take(rows))
        np.testing.assert_allclose(part.risk, whole.risk[rows], rtol=1e-5, atol=1e-5)
        assert part.suggested.tolist() == whole.suggested[rows].tolist()


def test_sums_of_batches_add_up():
    x, levels = unit_vectors(50), np.arange(50) % 4 - 1
    parts = LevelSums.of(x[:20], levels[:20], 3) + LevelSums.of(x[20:], levels[20:], 3)
    np.testing.assert_allclose(
        parts.sums, [x[levels == k].sum(axis=0) for k in range(3)], atol=1e-5
    )
    assert parts.counts.tolist() == [13, 12, 12]


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=2, max_size=60))
def test_measures_equal_scikit_learns_with_ties(rows):
    risk, differs = np.array([r for r, _ in rows], dtype=float), np.array([d for _, d in rows])
    assume(0 < differs.sum() < differs.size)
    found = measures(risk, differs)
    assert found["roc_auc"] == pytest.approx(roc_auc_score(differs, risk))
    assert found["pr_auc"] == pytest.approx(average_precision_score(differs, risk))


def test_precision_at_20_gives_ties_no_credit_for_the_input_order():
    differs = np.arange(100) < 25
    assert measures(np.zeros(100), differs)["precision_at_20"] == pytest.approx(0.25)
    assert measures(-np.arange(100.0), differs)["precision_at_20"] == 1


def test_the_interval_for_roc_auc_covers():
    rng, differs, truth = np.random.default_rng(0), np.arange(200) < 80, 0.7602  # Φ(1 / √2)
    areas = [roc_auc(rng.normal(size=200) + differs, differs) for _ in range(300)]
    assert 0.92 <= np.mean([area.low <= truth <= area.high for area in areas]) <= 0.98


def test_reading_level_discounts_names_but_not_headings():
    texts = ["We saw Kilimanjaro.", "We saw kilimanjaro.", "WE SAW KILIMANJARO.", "12 + 3", None]
    load = reading_level(texts)[:, READING_LEVEL.index("rarity_load")]
    assert load[0] < load[1] == load[2]
    assert np.isnan(load[3:]).all()


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_reading_level_of_a_text_ignores_its_neighbours(texts):
    np.testing.assert_allclose(reading_level(texts)[-1], reading_level(texts[-1:])[0])
