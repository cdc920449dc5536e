"""The audit of one judge's ratings."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from howhard.arrays import Bools, Floats, Ints
from howhard.methods.audit.geometry import LevelSums
from howhard.methods.audit.rated import MISSING, Rated, sample_rows
from howhard.methods.audit.ratings import BaseRatings, Ratings
from howhard.methods.audit.remaining import FEWEST_RANDOM, estimate_remaining
from howhard.methods.audit.reviews import Reviews
from howhard.methods.audit.scorer import Scorer, Scores, fit_scorer
from howhard.models.encoders import UnitRows


class JudgeRows(Protocol):
    """One judge's rows, wherever their texts are kept."""

    @property
    def levels(self) -> Ints: ...
    def take(self, rows: Ints) -> Rated: ...
    def sums(self, level_count: int) -> LevelSums | None: ...
    def scores(self, scorer: Scorer) -> Scores: ...


@dataclass(frozen=True)
class _InMemory:
    rated: Rated

    @property
    def levels(self) -> Ints:
        return self.rated.levels

    def take(self, rows: Ints) -> Rated:
        return self.rated.take(rows)

    def sums(self, level_count: int) -> LevelSums | None:
        vectors = self.rated.vectors
        return None if vectors is None else LevelSums.of(vectors, self.levels, level_count)

    def scores(self, scorer: Scorer) -> Scores:
        return scorer.score(self.rated)


@dataclass(frozen=True)
class BaseStudy(ABC):
    """All that a run goes by, for every row."""

    ratings: BaseRatings
    reviews: Reviews
    method: str
    language: str
    seed: int

    @abstractmethod
    def rows_of(self, name: str) -> JudgeRows:
        """The rows of a judge."""


@dataclass(frozen=True)
class Study(BaseStudy):
    """A study of a table in memory."""

    ratings: Ratings
    vectors: UnitRows | None = None
    confidence: Floats | None = None
    signs: Floats | None = None

    def rows_of(self, name: str) -> JudgeRows:
        rows = self.ratings.judges[name]
        texts, levels = self.ratings.texts, self.ratings.levels
        whole = Rated(texts, levels, self.vectors, self.confidence, self.signs)
        return _InMemory(whole if rows.size == len(whole) else whole.take(rows))

    def without_reviews(self) -> Self:
        """The same study as it was before any person's ratings."""
        none = np.full(len(self.ratings), MISSING)
        return replace(self, reviews=replace(self.reviews, levels=none, random=none != MISSING))


@dataclass(frozen=True)
class Judged:
    """One judge's audit. Arrays have an entry for each of its `rows` of the table.

    Attributes
    ----------
    sample
        The positions among those rows that the scorer was fitted on.
    """

    name: str
    rows: Ints
    rated: JudgeRows
    sample: Ints
    human: Ints
    scorer: Scorer
    scores: Scores

    @property
    def reviewed(self) -> Bools:
        """Rated by both the judge and the person."""
        return np.asarray((self.rated.levels != MISSING) & (self.human != MISSING))

    @property
    def unchecked(self) -> Bools:
        """Rated by the judge alone."""
        return np.asarray((self.rated.levels != MISSING) & (self.human == MISSING))


def audit_judge(study: BaseStudy, name: str) -> Judged:
    """Fit a scorer to one judge's rows, calibrate it on any human ratings, and score the rows."""
    rows, scale = study.ratings.judges[name], study.ratings.scale
    rated, human = study.rows_of(name), study.reviews.levels[rows]
    given = np.flatnonzero(rated.levels != MISSING)
    sample = given[sample_rows(given.size, study.seed)]
    reviewed = given[human[given] != MISSING]
    sums = rated.sums(len(scale))
    scorer = fit_scorer(
        rated.take(sample),
        scale,
        method=study.method,
        language=study.language,
        sums=sums,
        to_calibrate=reviewed.size > 0,
    )
    if reviewed.size:
        scorer = scorer.calibrated(rated.take(reviewed), human[reviewed])
    return Judged(name, rows, rated, sample, human, scorer, rated.scores(scorer))


def judge_figures(study: BaseStudy, judged: Judged) -> dict[str, Any]:
    """One judge's row of ``judges.csv``."""
    levels, scores = judged.rated.levels, judged.scores
    values, unchecked = np.array(study.ratings.scale.values), judged.unchecked
    moves = (scores.suggested - levels)[unchecked]
    random = study.reviews.random[judged.rows][judged.reviewed]
    figures = {
        "n_rated": int((levels != MISSING).sum()),
        "mean_rating": float(values[levels[levels != MISSING]].mean()),
        "consistency": judged.scorer.consistency,
        "n_reviewed": random.size,
        "n_reviewed_differ": int((judged.human != levels)[judged.reviewed].sum()),
        "n_random": int(random.sum()),
        "n_unchecked": moves.size,
        "n_raised": int((moves > 0).sum()),
        "n_lowered": int((moves < 0).sum()),
    }
    if random.sum() < FEWEST_RANDOM or not moves.size:
        return figures
    assert judged.scorer.reviewer is not None
    remaining = estimate_remaining(
        judged.scorer.reviewer,
        judged.scorer.evidence(judged.rated.take(np.flatnonzero(judged.reviewed))),
        judged.human[judged.reviewed],
        random,
        risk=scores.risk[unchecked],
        suggested_risk=scores.suggested_risk[unchecked],
        seed=study.seed,
    )
    counts = remaining.suggested.named("remaining")
    return {
        **figures,
        **{key: round(share * moves.size) for key, share in counts.items()},
        **remaining.suggested.named("remaining_share"),
        **remaining.uncorrected.named("uncorrected_share"),
    }
