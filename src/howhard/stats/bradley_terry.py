"""Bradley-Terry strengths from paired comparisons."""

import numpy as np

from howhard.arrays import Floats

PRIOR_SD = 3.0


def bradley_terry(wins: Floats, prior_sd: float = PRIOR_SD) -> Floats:
    """Estimate strengths such that i beats j with chance ``s[i] / (s[i] + s[j])``.

    Parameters
    ----------
    wins
        Square; ``wins[i, j]`` is how often i beat j. Fractions of a win are allowed.
    prior_sd
        Spread of a normal prior on the log strengths, which keeps an unbeaten player finite.

    Returns
    -------
    Floats
        Strengths that sum to 1.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit, softmax

    # In order of wins, so that the same ranking gives the very same numbers and stays a tie.
    order = np.argsort(wins.sum(axis=1), kind="stable")
    wins = wins[np.ix_(order, order)]

    def loss(skill: Floats) -> tuple[float, Floats]:
        lead = skill[:, None] - skill[None, :]
        surprise = wins * expit(-lead)
        value = skill @ skill / (2 * prior_sd**2) - (wins * log_expit(lead)).sum()
        return value, skill / prior_sd**2 + surprise.sum(axis=0) - surprise.sum(axis=1)

    fit = minimize(loss, np.zeros(len(wins)), jac=True, method="BFGS", options={"gtol": 1e-8})
    return np.asarray(softmax(fit.x))[np.argsort(order)]
