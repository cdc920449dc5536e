"""Tell which items are unlike those that a scorer learnt from, in their counts or their meaning."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.features import PROPERTIES
from howhard.methods.predict.learning.recipe import Evidence, Recipe, signed_log
from howhard.stats.conformal import conformal_bound

USUAL_SHARE = 0.99
"""Of items like the training items, the share that passes each of the two tests."""

_FARTHEST = 4.0  # In standard deviations, so that one rare count cannot flag an item alone.
_MOST_TOPICS, _ITEMS_PER_TOPIC = 24, 25


@dataclass(frozen=True)
class Familiarity:
    """Where the training items lie.

    Attributes
    ----------
    names, centre, spread
        The question's counts, and the mean and standard deviation of their logarithms.
    topics
        Unit vectors at the centres of clusters of meaning. Empty without an encoder.
    bounds
        The greatest usual distance from the centre, and from the nearest topic.
    false_alarms
        The greatest share of items like the training items that is expected past a bound.
    """

    names: Sequence[str]
    centre: Floats
    spread: Floats
    topics: Floats
    bounds: Floats
    false_alarms: float

    @classmethod
    def of(
        cls, recipe: Recipe, evidence: Evidence, fitted: Bools, held_out: Bools, seed: int
    ) -> Self:
        """Describe the `fitted` items, and set the bounds by those `held_out`."""
        names = [
            each.name
            for each in recipe.counts
            if each.block == "question" and not PROPERTIES[each.name].is_flag
        ]
        logs = _logs(evidence, names)[fitted]
        meaning = evidence.blocks.get("meaning")
        topics = np.empty(0) if meaning is None else _topics(meaning[fitted], seed)
        unbounded = cls(names, logs.mean(axis=0), logs.std(axis=0), topics, np.empty(0), 0.0)
        bounds = [
            min(conformal_bound(distances, USUAL_SHARE), distances.max())
            for distances in unbounded._distances(evidence)[:, held_out]
        ]
        alarms = len(bounds) * max(1 - USUAL_SHARE, 1 / (held_out.sum() + 1))
        return replace(unbounded, bounds=np.array(bounds), false_alarms=float(alarms))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The description that `plain` turned into JSON values."""
        arrays = {name: np.array(stored[name]) for name in ("centre", "spread", "topics", "bounds")}
        return cls(**{**stored, **arrays})

    def unfamiliar(self, evidence: Evidence) -> Bools:
        """Which items lie past either bound."""
        return np.asarray((self._distances(evidence) > self.bounds[:, None] + 1e-9).any(axis=0))

    def _distances(self, evidence: Evidence) -> Floats:
        gaps = np.abs(_logs(evidence, self.names) - self.centre) / np.maximum(self.spread, 1e-9)
        distances = [(np.minimum(gaps, _FARTHEST) ** 2).sum(axis=1)]
        if self.topics.size:
            distances.append(1 - (evidence.blocks["meaning"] @ self.topics.T).max(axis=1))
        return np.array(distances)


def _logs(evidence: Evidence, names: Sequence[str]) -> Floats:
    counts = np.array([evidence.counts[name] for name in names])
    return signed_log(counts.reshape(len(names), len(evidence.blocks["question"])).T)


def _topics(vectors: Floats, seed: int) -> Floats:
    from scipy.cluster.vq import kmeans2

    count = min(_MOST_TOPICS, len(vectors) // _ITEMS_PER_TOPIC + 1)
    with warnings.catch_warnings(action="ignore"):  # An empty cluster does no harm.
        centres, _ = kmeans2(vectors, count, minit="points", seed=seed)
    return np.asarray(np.round(centres / np.linalg.norm(centres, axis=1, keepdims=True), 5))
