"""Judge difficulty scores against responses, by the paper's two measures and per question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.data.items import Items
from howhard.data.responses import ResponseOptions, Responses, ResponseSource, read_responses
from howhard.data.scores import Dense
from howhard.errors import InputError
from howhard.features import item_features
from howhard.stats.effects import cohens_d
from howhard.stats.ranks import spearman
from howhard.stats.splits import folds

ALPHAS = tuple(tenths / 10 for tenths in range(11))
_FOLDS = 5


@dataclass(frozen=True)
class Outcomes:
    """How the models did on the items.

    Attributes
    ----------
    correct, attempts
        Dense or sparse matrices of models by the items of the responses.
    rows
        Each column's row among the items, or -1 for one that is not among them.
    """

    correct: Any
    attempts: Any
    rows: Ints
    size: int

    @cached_property
    def accuracy(self) -> Floats:
        """Each item's share of right answers, NaN without responses."""
        accuracy, ours = np.full(self.size, np.nan), self.rows >= 0
        shares = self.correct.sum(axis=0, dtype=float) / self.attempts.sum(axis=0, dtype=float)
        accuracy[self.rows[ours]] = shares[ours]
        return accuracy

    @property
    def summary(self) -> dict[str, Any]:
        """How many models and items there are, and how many other items they answered."""
        ours = int((self.rows >= 0).sum())
        return {
            "n_models": self.correct.shape[0],
            "n_items": ours,
            "n_other": len(self.rows) - ours,
        }

    def model_accuracies(self, items: Bools) -> Floats:
        """The accuracy on some items of each model that answered any of them."""
        columns = np.flatnonzero(items[self.rows] & (self.rows >= 0))
        right, tried = (
            m[:, columns].sum(axis=1, dtype=float) for m in (self.correct, self.attempts)
        )
        return np.asarray(right[tried > 0] / tried[tried > 0])


def read_outcomes(
    sources: "ResponseSource | Sequence[ResponseSource]", items: Items, options: ResponseOptions
) -> Outcomes:
    """Read the responses. They may cover other items too, if they cover every one of these."""
    try:
        responses = read_responses(sources, items, options)
    except InputError:
        if items.columns.id is None:
            raise
        responses = read_responses(sources, None, options)
        if not set(items.ids) <= set(responses.item_ids):
            raise
    row_of = {item_id: row for row, item_id in enumerate(items.ids)}
    rows = np.array([row_of.get(item_id, -1) for item_id in responses.item_ids])
    return Outcomes(*_matrices(responses), rows, len(items))


def readability(items: Items) -> dict[str, Floats]:
    """The paper's two readability baselines, which are defined for English."""
    grades = item_features(items, names=["flesch_kincaid", "gunning_fog"])
    return {name: grades.column(name) for name in grades.names}


def evaluate(scores: Mapping[str, Floats], outcomes: Outcomes) -> list[dict[str, Any]]:
    """A row of figures for each score that any item has."""
    known = {name: score for name, score in scores.items() if np.isfinite(score).any()}
    return [{"score": name, **judge_score(score, outcomes)} for name, score in known.items()]


def judge_score(score: Floats, outcomes: Outcomes) -> dict[str, Any]:
    """The figures of a score that is higher for harder items.

    ``rho`` is Spearman's with each item's accuracy, so -1 is best. ``grouped_rho`` first averages
    the score over items that as many models got right. ``cohens_d`` splits the items at the
    score's median, and compares the models' accuracies on the easy half and the hard half.
    """
    known = np.isfinite(score) & np.isfinite(outcomes.accuracy)
    figures = {"n": known.sum(), **spearman(score, outcomes.accuracy).named("rho")}
    if np.isnan(figures["rho"]):
        return figures | {"grouped_rho": np.nan, "cohens_d": np.nan}
    right = np.rint(outcomes.accuracy[known] * outcomes.correct.shape[0])
    levels, group, sizes = np.unique(right, return_inverse=True, return_counts=True)
    median = np.median(score[known])
    hard = score > median if median < score[known].max() else score >= median
    halves = [outcomes.model_accuracies(known & half) for half in (~hard, hard)]
    return figures | {
        "grouped_rho": spearman(np.bincount(group, score[known]) / sizes, levels).value,
        "cohens_d": cohens_d(*halves).value,
    }


def tune_alpha(
    score_at: Callable[[float], Floats], accuracy: Floats, texts: Sequence[str], seed: int
) -> tuple[float, Floats]:
    """Find the alpha whose scores follow the accuracies best.

    Returns
    -------
    That alpha, and for evaluation, each item's score under an alpha tuned without that item.
    """
    scores: Mapping[float, Floats] = {alpha: score_at(alpha) for alpha in ALPHAS}

    def best(rows: Bools) -> float:
        rhos = [spearman(score[rows], accuracy[rows]).value for score in scores.values()]
        if np.isnan(rhos).all():
            raise InputError(
                "Too few items have both candidates and responses to tune alpha. "
                "Give --alpha a number."
            )
        return ALPHAS[int(np.nanargmin(rhos))]

    fold, held_out = folds(texts, _FOLDS, seed=seed), np.empty(len(texts))
    for number in range(_FOLDS):
        held_out[fold == number] = scores[best(fold != number)][fold == number]
    return best(fold >= 0), held_out


def _matrices(responses: Responses) -> tuple[Any, Any]:
    scores = responses.scores
    attempts = scores.attempts
    if attempts is None:
        attempts = np.ones(scores.correct.shape, np.uint8)
    if isinstance(scores, Dense):
        return scores.correct, attempts
    from scipy.sparse import csc_array

    cells = scores.model, scores.item
    correct, tried = (
        csc_array((v, cells), scores.shape, float) for v in (scores.correct, attempts)
    )
    return correct, tried
