"""How well a risk finds the ratings that differ from a person's, by the paper's three measures."""

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.stats.proportions import Z95
from howhard.stats.ranks import ranks
from howhard.stats.resample import UNKNOWN, Estimate

TOP = 20


def measures(risk: Floats, differs: Bools) -> dict[str, float]:
    """ROC-AUC with its interval, PR-AUC and Precision@20, beside the base rate."""
    reviewed, found = _steps(risk, differs)
    both = 0 < differs.sum() < differs.size
    top = min(TOP, differs.size)
    return {
        "n": differs.size,
        "base_rate": differs.mean(),
        **roc_auc(risk, differs).named("roc_auc"),
        "pr_auc": np.diff(found) @ (found[1:] / reviewed[1:]) / found[-1] if both else np.nan,
        "precision_at_20": float(np.interp(top, reviewed, found)) / top,
    }


def found_after(risk: Floats, differs: Bools, shares: Floats) -> Floats:
    """The differences found once each share of the rows, riskiest first, has been reviewed."""
    return np.asarray(np.interp(shares * risk.size, *_steps(risk, differs)))


def roc_auc(risk: Floats, differs: Bools) -> Estimate:
    """The area under the ROC curve, with the interval of DeLong and others (1988)."""
    hits, misses = int(differs.sum()), int((~differs).sum())
    if not hits or not misses:
        return UNKNOWN
    together = ranks(risk)
    beaten = (together[differs] - ranks(risk[differs])) / misses
    beating = (together[~differs] - ranks(risk[~differs])) / hits
    area = float(beaten.mean())
    if min(hits, misses) < 2:
        return Estimate(area, np.nan, np.nan)
    margin = Z95 * np.sqrt(beaten.var(ddof=1) / hits + beating.var(ddof=1) / misses)
    return Estimate(area, max(area - margin, 0.0), min(area + margin, 1.0))


def _steps(risk: Floats, differs: Bools) -> tuple[Floats, Floats]:
    """Rows reviewed and differences found after each distinct risk, so that ties favour nobody."""
    group = np.unique(-risk, return_inverse=True)[1]
    reviewed, found = (np.append(0.0, np.bincount(group, w).cumsum()) for w in (None, differs))
    return reviewed, found
