"""Ridge regression with one penalty per block of columns, chosen by marginal likelihood.

A single penalty cannot suit both thirty counts and hundreds of embedding coordinates. The updates
are MacKay's evidence iteration, with the columns of a block sharing one prior variance.
"""

import numpy as np

from howhard.arrays import Floats, Ints

MAX_ROUNDS = 25
SETTLED = 0.05
PENALTY_RANGE = (1e-4, 1e7)


def block_penalties(x: Floats, y: Floats, blocks: Ints) -> Floats:
    """Choose a penalty for each column of `x`; columns with the same `blocks` number share it."""
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import dtrtri

    x, y = x - x.mean(axis=0), y - y.mean()
    gram, moment = x.T @ x, x.T @ y
    _, block = np.unique(blocks, return_inverse=True)
    penalty = np.clip(np.bincount(block, gram.diagonal()) / len(y) * 10, *PENALTY_RANGE)
    freedom = np.full(len(penalty), np.inf)
    for _ in range(MAX_ROUNDS):
        root, _ = dtrtri(cholesky(gram + np.diag(penalty[block])))
        weights = root @ (root.T @ moment)
        before, freedom = freedom, np.bincount(block, 1 - penalty[block] * (root**2).sum(axis=1))
        if np.abs(freedom - before).max() < SETTLED:
            break
        noise = ((y - x @ weights) ** 2).sum() / max(len(y) - 1 - freedom.sum(), 1)
        size = np.bincount(block, weights**2)
        most = np.full(len(size), PENALTY_RANGE[1])
        wanted = np.divide(noise * freedom, size, out=most, where=size > 1e-20)
        penalty = np.clip(wanted, *PENALTY_RANGE)
    return np.asarray(penalty[block])


def fit_block_ridge(x: Floats, y: Floats, penalties: Floats) -> tuple[Floats, float]:
    """Return the weights and the intercept of a ridge fit with a penalty for each column."""
    centre = x.mean(axis=0)
    x = x - centre
    weights = np.linalg.solve(x.T @ x + np.diag(penalties), x.T @ (y - y.mean()))
    return weights, float(y.mean() - centre @ weights)
