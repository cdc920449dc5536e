"""The paper's popularity debiasing, from the options of `predict` to the scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.data.tables import ReadOptions, TableSource
from howhard.errors import InputError
from howhard.features import guess_language
from howhard.methods.predict.candidates import Judgement
from howhard.methods.predict.evaluation import Outcomes, tune_alpha
from howhard.methods.predict.popularity import (
    Popularity,
    PopularityTable,
    Source,
    measure_popularity,
)
from howhard.methods.predict.qdaps import DEFAULT_ALPHA
from howhard.methods.predict.signals import debiased_signals

TUNE = "tune"


@dataclass(frozen=True)
class Debiased:
    """The outcome of debiasing. The defaults say that it did not run.

    Attributes
    ----------
    signals, held_out
        The scores, and those to evaluate, which differ only where alpha was tuned.
    """

    popularity: Popularity = field(default_factory=Popularity)
    alpha: float = DEFAULT_ALPHA
    signals: Mapping[str, Floats] = field(default_factory=dict)
    held_out: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def summary(self) -> dict[str, Any]:
        """Whether it ran, and all that a later run needs to score alike."""
        return {**self.popularity.summary, **({"alpha": self.alpha} if self.signals else {})}


@dataclass(frozen=True)
class Debiasing:
    """Where popularity comes from, and how much it counts.

    Attributes
    ----------
    alpha
        None to tune it.
    earlier
        `Debiased.summary` of the run whose bounds are to be kept, if any.
    """

    source: Source
    alpha: float | None
    earlier: Mapping[str, Any]

    def apply(
        self, judgements: Sequence[Judgement], outcomes: Outcomes | None, seed: int
    ) -> Debiased:
        """Look the candidates up, and discount the famous ones."""
        answers = [each.answer for judgement in judgements for each in judgement.candidates]
        popularity = measure_popularity(answers, self.source, self.earlier)

        def at(alpha: float) -> dict[str, Floats]:
            return debiased_signals(judgements, popularity, alpha)

        if self.alpha is not None:
            return Debiased(popularity, self.alpha, signals := at(self.alpha), signals)
        assert outcomes is not None
        texts = [each.question.text for each in judgements]
        alpha, held_out = tune_alpha(lambda a: at(a)["qdaps"], outcomes.accuracy, texts, seed)
        return Debiased(popularity, alpha, signals := at(alpha), signals | {"qdaps": held_out})


def popularity_source(
    items: Items,
    table: "TableSource | None",
    contact: str | None,
    url: str | None,
    language: str | None,
    options: ReadOptions,
) -> Source | None:
    """The user's table, or Wikipedia if the user gave a contact, or else None."""
    if table is not None and contact is not None:
        raise InputError("Give --popularity or --wikipedia-contact, not both.")
    if url is not None and contact is None:
        raise InputError("--wikipedia-url needs --wikipedia-contact: your email address or a URL.")
    if contact is None:
        return None if table is None else PopularityTable(table, options)
    from howhard.methods.predict.wikipedia import Wikipedia

    return Wikipedia(contact, language or guess_language(items.texts), url)


def chosen_alpha(alpha: float | str | None, earlier: Mapping[str, Any]) -> float | None:
    """The alpha that was given, or else an earlier run's, or the default. None means tune it."""
    if alpha == TUNE:
        return None
    try:
        value = float(earlier.get("alpha", DEFAULT_ALPHA) if alpha is None else alpha)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise InputError(f"--alpha is {alpha!r}. Give a number from 0 to 1, or {TUNE}.")
    return value
