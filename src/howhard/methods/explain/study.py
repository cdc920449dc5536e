"""From sources of hypotheses to a fitted explanation, without the test pool's difficulties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.data.items import Items
from howhard.methods.explain.explanation import Explanation
from howhard.methods.explain.hypotheses import Hypothesis, Threshold
from howhard.methods.explain.pools import Pools
from howhard.methods.explain.selection import merge, select
from howhard.methods.explain.sources import Evidence, HypothesisSource


@dataclass(frozen=True)
class Tried:
    """One hypothesis and what became of it within its source.

    Attributes
    ----------
    labels
        For every item; NaN where it was not labelled.
    chosen
        Whether it made its source's own list.
    """

    hypothesis: Hypothesis
    labels: Floats
    stability: float
    chosen: bool
    notes: Mapping[str, str | float | None]


@dataclass(frozen=True)
class Outcome:
    """What one source yields alone.

    Attributes
    ----------
    tried
        Those chosen come first. Of a property's thresholds, only the best is kept.
    candidates
        How many hypotheses it put forward, every threshold counted.
    p_value
        The chance that shuffled difficulties give as strong a candidate as its best.
    """

    tried: list[Tried]
    candidates: int
    p_value: float

    @property
    def chosen(self) -> list[Tried]:
        """The source's own short list."""
        return [each for each in self.tried if each.chosen]


@dataclass(frozen=True)
class Study:
    """Each source's outcome, and the one short list that they make together."""

    outcomes: Mapping[str, Outcome]
    selected: list[Tried]
    pools: Pools
    difficulty: Floats

    def labels(self, tried: Sequence[Tried]) -> Floats:
        """The labels of some hypotheses, as a matrix of all items by hypotheses."""
        return np.array([each.labels for each in tried]).reshape(-1, self.difficulty.size).T

    def fit(self, tried: Sequence[Tried]) -> tuple[Explanation, Floats]:
        """The explanation that some hypotheses give, and its prediction for every item."""
        labels, hypotheses = self.labels(tried), [each.hypothesis for each in tried]
        explanation = Explanation.fit(hypotheses, labels, self.difficulty, self.pools)
        return explanation, explanation.predict(labels, self.pools.groups)


def run_study(
    items: Items,
    difficulty: Floats,
    pools: Pools,
    sources: Mapping[str, HypothesisSource],
    *,
    columns: Sequence[str] = (),
    seed: int = 0,
) -> Study:
    """Select from each source on its own, then merge the lists.

    Parameters
    ----------
    difficulty
        Only the generation and verification pools' values are read.
    sources
        By name. Where two sources' hypotheses say much the same, the later source's stays.
    columns
        The input's columns that sources may read, besides the question, answer and choices.
    """
    difficulty = np.where(pools.training, difficulty, np.nan)
    items = _without_other_columns(items, columns)
    outcomes = {
        name: _consult(source, items, difficulty, pools, seed) for name, source in sources.items()
    }
    chosen = [each for outcome in reversed(outcomes.values()) for each in outcome.chosen]
    study = Study(outcomes, chosen, pools, difficulty)
    design = pools.design(pools.training, study.labels(chosen)[pools.training], difficulty)
    return replace(study, selected=[chosen[column] for column in merge(design)])


def _consult(
    source: HypothesisSource, items: Items, difficulty: Floats, pools: Pools, seed: int
) -> Outcome:
    seen = pools.training
    groups = None if pools.groups is None else pools.group_numbers(seen)
    found = source.propose(
        Evidence(items.take(seen), difficulty[seen], pools.verification[seen], groups)
    )
    judged = pools.verification if found.verification_only else seen
    families = _families(found.hypotheses)
    eligible = np.array([each not in found.dropped for each in found.hypotheses], dtype=bool)
    design = pools.design(judged, found.labels[judged[seen]], difficulty)
    selection = select(design, families, eligible, seed=seed)

    ranked = np.array([*selection.chosen, *np.argsort(-selection.strength, kind="stable")], int)
    listed = ranked[np.sort(np.unique(families[ranked], return_index=True)[1])].tolist()
    hypotheses = [found.hypotheses[candidate] for candidate in listed]
    labels = np.full((len(items), len(listed)), np.nan, order="F")
    labels[seen] = found.labels[:, listed]
    wanted = [
        column
        for column, each in enumerate(hypotheses)
        if each.rule is not None or listed[column] in selection.chosen
    ]
    if wanted:
        more = source.label([hypotheses[column] for column in wanted], items.take(~judged))
        labels[np.ix_(np.flatnonzero(~judged), np.array(wanted))] = more
    tried = [
        Tried(
            hypothesis,
            labels[:, column],
            float(selection.stability[candidate]),
            candidate in selection.chosen,
            found.notes.get(hypothesis, {}),
        )
        for column, (candidate, hypothesis) in enumerate(zip(listed, hypotheses, strict=True))
    ]
    return Outcome(tried, len(found.hypotheses), selection.p_value)


def _families(hypotheses: Sequence[Hypothesis]) -> Ints:
    """Number the hypotheses so that the thresholds of one property share a number."""
    numbers: dict[object, int] = {}
    keys = (each.rule.name if isinstance(each.rule, Threshold) else each for each in hypotheses)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _without_other_columns(items: Items, columns: Sequence[str]) -> Items:
    parts = items.columns
    kept = {parts.id, parts.text, parts.answer, *parts.choices, *columns}
    frame = items.table.frame.select(cells for cells in items.table.frame if cells.name in kept)
    return replace(items, table=replace(items.table, frame=frame))
