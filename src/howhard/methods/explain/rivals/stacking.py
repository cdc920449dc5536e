"""Turn predictors' scores into predictions, alone or together."""

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.stats.ridge import fit_ridge


def ridge_scores(features: Floats, difficulty: Floats, train: Ints) -> Floats:
    """A ridge's prediction for every row. A training row's comes from the fit without it."""
    features = np.where(np.isnan(features), _means(features[train]), features)
    model, left_out = fit_ridge(features[train], difficulty[train])
    scores = model.predict(features)
    scores[train] = left_out
    return scores


def stack(scores: list[Floats], difficulty: Floats, train: Ints, test: Ints) -> Floats:
    """Predict the test rows by a weighted sum of scores, fitted where training rows have them all.

    No score may have been fitted to its own row. Weights cannot be negative, since leave-one-out
    scores with no signal in them mirror the values left out. A missing score counts as average.
    """
    from scipy.optimize import nnls

    columns = np.column_stack(scores)
    rows = train[np.isfinite(columns[train]).all(axis=1)]
    if rows.size <= len(scores):
        return np.full(test.size, difficulty[train].mean())
    x, y = columns - columns[rows].mean(axis=0), difficulty[rows]
    weights, _ = nnls(x[rows], y - y.mean())
    predicted: Floats = y.mean() + np.nan_to_num(x[test]) @ weights
    return predicted


def _means(features: Floats) -> Floats:
    means: Floats = np.nansum(features, axis=0) / np.maximum(np.isfinite(features).sum(axis=0), 1)
    return means
