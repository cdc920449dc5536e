"""The hypotheses that code can check: built-in properties, and the user's own columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.errors import InputError
from howhard.features import PROPERTIES, Features, item_features
from howhard.methods.explain.hypotheses import Category, Hypothesis, Threshold
from howhard.methods.explain.sources import Candidates, Evidence

MOST_CATEGORIES = 200
MOST_FROM_COLUMNS = 1000

_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_FEWEST_ITEMS = 3
_YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0"], True),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], False),
}


@dataclass(frozen=True)
class BuiltinSource:
    """Every built-in property, cut at thresholds that the evidence's texts suggest."""

    language: str = "en"

    def propose(self, evidence: Evidence) -> Candidates:
        """Put forward each threshold that leaves a few items on both sides."""
        features = _properties(evidence.items, self.language, list(PROPERTIES))
        found: dict[str, Hypothesis] = {}
        for name, each in PROPERTIES.items():
            for cut in _cuts(features.column(name)):
                sentence = each.sentence(cut)
                rule = Threshold(name, cut)
                found.setdefault(sentence, Hypothesis(sentence, "builtin", each.about, rule))
        hypotheses = tuple(found.values())
        return Candidates(hypotheses, _apply(hypotheses, evidence.items, features))

    def label(self, hypotheses: Sequence[Hypothesis], items: Items) -> Floats:
        """Check each hypothesis on each item."""
        return label_by_rule(hypotheses, items, self.language)


@dataclass(frozen=True)
class ColumnSource:
    """The user's yes/no or category columns: one hypothesis for a yes, or for each category."""

    columns: tuple[str, ...]

    def propose(self, evidence: Evidence) -> Candidates:
        """Put forward the categories that occur in the evidence."""
        hypotheses = tuple(
            hypothesis
            for column in self.columns
            for hypothesis in _categories(evidence.items, column)
        )
        if len(hypotheses) > MOST_FROM_COLUMNS:
            raise InputError(
                f"Those columns of {evidence.items.table.origin} make {len(hypotheses):,} "
                f"hypotheses, past the limit of {MOST_FROM_COLUMNS:,}. Name fewer columns."
            )
        return Candidates(hypotheses, self.label(hypotheses, evidence.items))

    def label(self, hypotheses: Sequence[Hypothesis], items: Items) -> Floats:
        """Read each hypothesis off its column. A blank cell is not known."""
        return label_by_rule(hypotheses, items)


def label_by_rule(hypotheses: Sequence[Hypothesis], items: Items, language: str = "en") -> Floats:
    """Check hypotheses by code: 1, 0, or NaN without a rule or without what the rule reads."""
    names = dict.fromkeys(each.rule.name for each in hypotheses if isinstance(each.rule, Threshold))
    if unknown := [name for name in names if name not in PROPERTIES]:
        raise InputError(
            f"The run uses the property {unknown[0]!r}, which this howhard does not have. "
            "Make the run again."
        )
    return _apply(hypotheses, items, _properties(items, language, list(names)))


def _apply(hypotheses: Sequence[Hypothesis], items: Items, features: Features) -> Floats:
    labels = np.full((len(items), len(hypotheses)), np.nan, order="F")
    for position, hypothesis in enumerate(hypotheses):
        match hypothesis.rule:
            case Threshold(name, at_least):
                values = features.column(name)
                labels[:, position] = np.where(np.isnan(values), np.nan, values >= at_least)
            case Category(column, value) if items.table.find(column):
                cells = items.table.text(column)
                holds = _yes_or_no(cells) if isinstance(value, bool) else cells == value
                labels[:, position] = holds.cast(pl.Float64).to_numpy()
    return labels


def _properties(items: Items, language: str, names: Sequence[str]) -> Features:
    features = item_features(items, language=language, names=names)
    # Whatever is claimed about an open question's choices is false, not unknown.
    is_open = [not options for options in items.options]
    on_choices = [PROPERTIES[name].part in ("choices", "key") for name in names]
    features.values[np.ix_(is_open, on_choices)] = 0
    return features


def _cuts(values: Floats) -> list[float]:
    """Round numbers near the quantiles, and the smallest value above the least."""
    known = np.sort(values[~np.isnan(values)])
    if not known.size or known[0] == known[-1]:
        return []
    exact = [known[known > known[0]][0], *np.quantile(known, _QUANTILES, method="higher")]
    cuts = np.unique([float(f"{value:.2g}") for value in exact])
    below, first = np.unique(np.searchsorted(known, cuts), return_index=True)
    return list(cuts[first][np.minimum(below, known.size - below) >= _FEWEST_ITEMS].tolist())


def _categories(items: Items, column: str) -> Iterator[Hypothesis]:
    cells = items.table.text(column).drop_nulls()
    if not _yes_or_no(cells).has_nulls():
        yield Hypothesis(
            f'The item is marked "{column}".', "user", "metadata", Category(column, True)
        )
        return
    values = cells.unique().sort().to_list()
    if len(values) > min(MOST_CATEGORIES, len(cells) / 2):
        raise InputError(
            f"{items.table.origin}, column {column!r} holds too many different values to be a "
            f"hypothesis. Name a yes/no column, or one of at most {MOST_CATEGORIES} categories "
            "that each hold several items."
        )
    for value in values:
        sentence = f'The item\'s {column} is "{value}".'
        yield Hypothesis(sentence, "user", "metadata", Category(column, value))


def _yes_or_no(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().replace_strict(_YES_NO, default=None, return_dtype=pl.Boolean)
