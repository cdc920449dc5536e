"""Turn predictors' scores into predictions, alone or together."""

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.methods.explain.pools import Pools
from howhard.stats.ridge import fit_ridge


def ridge_scores(features: Floats, known: Floats, training: Bools) -> Floats:
    """A ridge's prediction for every row. A training row's comes from the fit without it."""
    model, left_out = fit_ridge(features[training], known[training])
    scores = model.predict(features)
    scores[training] = left_out
    return scores


def stack(scores: list[Floats], known: Floats, pools: Pools) -> Floats:
    """Predict the test pool by a weighted sum of scores, fitted where training items have them all.

    Weights cannot be negative, since leave-one-out scores with no signal in them mirror the values
    left out. A missing score counts as average.
    """
    from scipy.optimize import nnls

    columns = np.column_stack(scores)
    rows = pools.training & np.isfinite(columns).all(axis=1)
    if rows.sum() <= len(scores):
        return np.full(pools.test.sum(), known[pools.training].mean())
    x, y = columns - columns[rows].mean(axis=0), known[rows]
    weights, _ = nnls(x[rows], y - y.mean())
    predicted: Floats = y.mean() + np.nan_to_num(x[pools.test]) @ weights
    return predicted
