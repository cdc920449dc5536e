import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Lasso
from sklearn.metrics import r2_score

from howhard.methods.explain import selection
from howhard.methods.explain.design import Design
from howhard.methods.explain.target import noise_ceiling


def design_of(labels, difficulty):
    rows = np.arange(difficulty.size)
    return Design.of(labels.astype(float), difficulty, rows * 0, rows)


def select(labels, difficulty, families=None):
    columns = labels.shape[1]
    families = np.arange(columns) if families is None else families
    return selection.select(design_of(labels, difficulty), families, np.ones(columns, bool))


def test_a_subsamples_fit_is_the_lasso_on_its_rows():
    rng = np.random.default_rng(0)
    labels = rng.random((200, 12)) < 0.4
    design = design_of(labels, labels[:, :3] @ [1, -1, 0.5] + rng.normal(size=200))
    x, y = design.labels, design.difficulty
    signs = np.sign(x.T @ y)
    lasso = selection._Lasso(x, y, signs, rng)
    rows = ~np.isin(lasso.blocks, range(5))
    plain = Lasso(0.1, fit_intercept=False, positive=True).fit(x[rows] * signs, y[rows])
    assert rows.mean() == 0.75
    assert lasso._fit(0.1, list(range(5))) == pytest.approx(plain.coef_, abs=5e-3)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_the_list_is_short_and_without_near_repeats(seed):
    rng = np.random.default_rng(seed)
    causes = rng.random((600, 25)) < 0.4
    labels = np.hstack([causes, causes ^ (rng.random(causes.shape) < 0.03)])
    found = select(labels, causes.sum(axis=1) + rng.normal(size=600)).chosen
    assert 10 <= len(found) <= selection.MOST_SELECTED
    assert len({column % 25 for column in found}) == len(found)


def test_one_threshold_of_a_property_is_chosen_and_it_is_the_true_one():
    rng = np.random.default_rng(0)
    steps = rng.integers(0, 10, 500)
    labels = steps[:, None] >= np.arange(1, 10)
    found = select(labels, 2 * (steps >= 6) + rng.normal(size=500), np.zeros(9, int))
    assert found.chosen == [5]


def test_the_ceiling_is_what_the_true_difficulties_would_score():
    rng = np.random.default_rng(0)
    truth, errors = rng.normal(size=20_000), rng.uniform(0.2, 1, 20_000)
    measured = truth + rng.normal(0, errors)
    assert noise_ceiling(measured, errors) == pytest.approx(r2_score(measured, truth), abs=0.01)
