"""The fitted model: a weight for each selected hypothesis, which can be applied to new items."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.runs import RunSource, open_run
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.methods.explain.pools import Pools
from howhard.stats.ridge import fit_ridge


@dataclass(frozen=True)
class Explanation:
    """Difficulty as a sum: `intercept`, the coefficients of the true hypotheses, and an offset.

    Attributes
    ----------
    coefficients
        What each hypothesis adds when it holds, in the run's unit of difficulty.
    shares
        How often each hypothesis held in training. It stands in for a label that is not known.
    group_column, offsets
        The column of groups, if the run had one, and what each group adds. A new group adds 0.
    language
        The language of the word frequencies that built-in hypotheses use.
    """

    hypotheses: tuple[Hypothesis, ...]
    coefficients: Floats
    intercept: float
    shares: Floats
    group_column: str | None = None
    offsets: Mapping[str, float] = field(default_factory=dict)
    language: str = "en"

    @classmethod
    def fit(
        cls, hypotheses: Sequence[Hypothesis], labels: Floats, difficulty: Floats, pools: Pools
    ) -> Self:
        """Fit a ridge on the training pools, within groups, given every item's labels."""
        labels, target = labels[pools.training], difficulty[pools.training]
        shares = np.nanmean(labels, axis=0)
        coefficients = np.zeros(0)
        if hypotheses:
            design = pools.design(pools.training, labels, difficulty)
            coefficients = fit_ridge(design.labels, design.difficulty)[0].weights / design.spread
        rest = target - np.where(np.isnan(labels), shares, labels) @ coefficients
        if pools.groups is None:
            return cls(tuple(hypotheses), coefficients, float(rest.mean()), shares)
        offsets = _offsets(rest - rest.mean(), pools.groups.filter(pools.training))
        return cls(
            tuple(hypotheses), coefficients, float(rest.mean()), shares, pools.groups.name, offsets
        )

    def predict(
        self, labels: Floats, groups: Sequence[str | None] | pl.Series | None = None
    ) -> Floats:
        """Predict difficulty from `labels`, and from each item's group where that is given."""
        known = np.where(np.isnan(labels), self.shares, labels)
        predicted: Floats = self.intercept + known @ self.coefficients
        if groups is not None:
            predicted += [self.offsets.get(group or "", 0.0) for group in groups]
        return predicted

    def to_json(self) -> dict[str, Any]:
        """The model as JSON values."""
        terms = zip(self.hypotheses, self.coefficients.tolist(), self.shares.tolist(), strict=True)
        return {
            "intercept": self.intercept,
            "hypotheses": [
                asdict(hypothesis) | {"coefficient": coefficient, "share": share}
                for hypothesis, coefficient, share in terms
            ],
            "group_column": self.group_column,
            "offsets": dict(self.offsets),
            "language": self.language,
        }

    @classmethod
    def from_run(cls, run: RunSource) -> Self:
        """The model that a run of `explain` stored in ``model.json``."""
        stored = open_run(run, "explain", "demo").documents["model"]
        terms = stored["hypotheses"]
        return cls(
            tuple(Hypothesis.from_json(term) for term in terms),
            np.array([term["coefficient"] for term in terms]),
            stored["intercept"],
            np.array([term["share"] for term in terms]),
            stored["group_column"],
            stored["offsets"],
            stored["language"],
        )


def candidates_of(run: RunSource) -> list[Hypothesis]:
    """Every hypothesis of a run of `explain`, selected or not, in the order of its table."""
    stored = open_run(run, "explain", "demo").documents["model"]
    return [Hypothesis.from_json(each) for each in (*stored["hypotheses"], *stored["unselected"])]


def _offsets(deviations: Floats, groups: pl.Series) -> dict[str, float]:
    """Group means, each drawn toward 0 as far as its size leaves it uncertain."""
    names, member, sizes = np.unique(groups.to_numpy(), return_inverse=True, return_counts=True)
    means = np.bincount(member, deviations) / sizes
    within = np.sum((deviations - means[member]) ** 2) / max(member.size - names.size, 1)
    between = max(np.average(means**2 - within / sizes, weights=sizes), 0.0)
    trust = between / (between + within / sizes) if between else 0.0
    return dict(zip(names.tolist(), (trust * means).tolist(), strict=True))
