"""Fit once on a bounded sample, then score any number of batches, each row alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats, Ints
from howhard.data.scales import Scale
from howhard.errors import InputError
from howhard.methods.audit.geometry import GEOMETRIC_METHODS, Geometry, LevelSums
from howhard.methods.audit.rated import MISSING, Rated, level_names
from howhard.methods.audit.reviewer import Evidence, Reviewer
from howhard.methods.audit.text_model import TextModel

METHODS = ("default", *GEOMETRIC_METHODS, "logprob")
_BLOCK_CELLS = 150_000  # Rows times levels scored at once.


@dataclass(frozen=True)
class Scores:
    """The outcome for each row of a batch.

    Attributes
    ----------
    risk
        Higher means check sooner; NaN without a rating.
    suggested
        A position on the scale: the judge's own until the scorer is calibrated.
    too_high
        Whether a reviewer who differed would more likely rate lower.
    suggested_risk
        The probability that the reviewer would differ from `suggested`; NaN until calibrated.
    """

    risk: Floats
    suggested: Ints
    too_high: Bools
    suggested_risk: Floats

    def take(self, rows: slice) -> Self:
        """Those of some of the rows."""
        return type(self)(*(values[rows] for values in vars(self).values()))

    def columns(self, scale: Scale) -> dict[str, pl.Series]:
        """The columns ``risk``, ``suggested``, ``leans`` and ``suggested_risk``."""
        risk = pl.Series(self.risk, nan_to_null=True)
        leans = pl.Series(["too low", "too high"]).gather(self.too_high.astype(np.int64))
        return {
            "risk": risk,
            "suggested": level_names(self.suggested, scale),
            "leans": leans.set(risk.is_null(), None),
            "suggested_risk": pl.Series(self.suggested_risk, nan_to_null=True),
        }


@dataclass(frozen=True)
class Scorer:
    """One judge's fitted audit. `fit_scorer` makes it.

    Attributes
    ----------
    consistency
        Of the rating set as a whole: in the encoder's space, or else that of reading level.
    """

    method: str
    scale: Scale
    consistency: float
    geometry: Geometry | None = None
    text_model: TextModel | None = None
    reviewer: Reviewer | None = None

    @property
    def is_calibrated(self) -> bool:
        """Whether risk is the probability that the reviewer's rating differs."""
        return self.reviewer is not None and self.reviewer.weights.size > 0

    def score(self, batch: Rated) -> Scores:
        """Score a batch. It has vectors if, and only if, the sample had."""
        size = _BLOCK_CELLS // len(self.scale)
        starts = range(0, max(len(batch), 1), size)
        blocks = [self._score(batch.take(slice(start, start + size))) for start in starts]
        risk, suggested, too_high, left = map(np.concatenate, zip(*blocks, strict=True))
        unrated = batch.levels == MISSING
        risk[unrated], suggested[unrated], left[unrated] = np.nan, MISSING, np.nan
        return Scores(risk, suggested, too_high, left)

    def calibrated(self, reviewed: Rated, human: Ints) -> Self:
        """Return the scorer adjusted to a person's ratings of some rated rows."""
        assert self.reviewer is not None
        return replace(self, reviewer=self.reviewer.calibrated(self.evidence(reviewed), human))

    def evidence(self, batch: Rated) -> Evidence:
        """What the model of the reviewer goes by."""
        assert self.text_model is not None
        return Evidence(batch.levels, *self.text_model.read(batch), self._published_risk(batch))

    def _score(self, batch: Rated) -> tuple[Floats, Ints, Bools, Floats]:
        levels, unknown = batch.levels, np.full(len(batch), np.nan)
        if self.geometry is not None and batch.vectors is not None and not self.is_calibrated:
            along = self.geometry.positions(batch.vectors[:])
            too_high = self.geometry.too_high(along, levels)
            return self.geometry.risk(along, levels), levels, too_high, unknown
        assert self.reviewer is not None
        evidence = self.evidence(batch)
        chances = self.reviewer.chances(evidence)
        offsets = np.arange(len(self.scale)) - levels[:, None]
        lower, higher = (chances * (offsets < 0)).sum(axis=1), (chances * (offsets > 0)).sum(axis=1)
        risk = np.minimum(lower + higher, 1)
        if self.is_calibrated:
            return risk, chances.argmax(axis=1), lower > higher, 1 - chances.max(axis=1)
        return evidence.doubt if self.method == "logprob" else risk, levels, lower > higher, unknown

    def _published_risk(self, batch: Rated) -> Floats:
        if self.geometry is not None and batch.vectors is not None:
            return self.geometry.risk(self.geometry.positions(batch.vectors[:]), batch.levels)
        if self.method == "logprob" and batch.confidence is not None:
            return -batch.confidence
        return np.full(len(batch), np.nan)

    def to_json(self) -> dict[str, Any]:
        """The scorer as JSON values."""
        parts = {
            "geometry": self.geometry,
            "text_model": self.text_model,
            "reviewer": self.reviewer,
        }
        return {
            "method": self.method,
            "scale": list(self.scale.levels),
            "consistency": self.consistency,
            **{name: part and part.to_json() for name, part in parts.items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The scorer that `to_json` stored."""
        return cls(
            stored["method"],
            Scale.parse(stored["scale"]),
            stored["consistency"],
            stored["geometry"] and Geometry.from_json(stored["geometry"]),
            stored["text_model"] and TextModel.from_json(stored["text_model"]),
            stored["reviewer"] and Reviewer.from_json(stored["reviewer"]),
        )


def fewest_levels(method: str) -> int:
    """How many levels a judge must use. Its confidence alone needs no others to compare with."""
    return 1 if method == "logprob" else 2


def fit_scorer(
    sample: Rated,
    scale: Scale,
    *,
    method: str = "default",
    language: str = "en",
    sums: LevelSums | None = None,
    to_calibrate: bool = False,
) -> Scorer:
    """Fit a scorer to one judge's ratings.

    Parameters
    ----------
    sample
        All the rows, or those that `sample_rows` picks. ``exactw`` and ``most2`` need their
        vectors, ``logprob`` their confidence, and ``default`` neither.
    sums
        Sums over all the rows, which make ``exactw`` and ``most2`` exact. Default: the sample's.
    to_calibrate
        Prepare ``exactw`` or ``most2`` for `Scorer.calibrated`; the others always are.
    """
    sample = sample.take(np.flatnonzero(sample.levels != MISSING))
    if np.unique(sample.levels).size < fewest_levels(method):
        raise InputError(
            "The judge gave the same level throughout, or nearly so. "
            "At least two different levels are needed."
        )
    if sums is None and sample.vectors is not None:
        sums = LevelSums.of(sample.vectors, sample.levels, len(scale))
    scorer = Scorer(method, scale, np.nan if sums is None else sums.consistency())
    if method in GEOMETRIC_METHODS:
        assert sums is not None
        scorer = replace(scorer, geometry=Geometry.fit(sums, method))
        if not to_calibrate:
            return scorer
    values = np.array(scale.values)
    scorer = replace(scorer, text_model=TextModel.fit(sample, values[sample.levels], language))
    evidence = scorer.evidence(sample)
    if sums is None:
        lengths = np.linalg.norm(evidence.signs, axis=1, keepdims=True)
        sums = LevelSums.of(evidence.signs / np.maximum(lengths, 1e-9), sample.levels, len(scale))
    return replace(
        scorer, consistency=sums.consistency(), reviewer=Reviewer.guess(evidence, values)
    )
