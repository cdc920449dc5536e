"""Fit a `Scorer` to a run of `explain`.

Its generation and verification pools are fitted. Its test pool, which took no part in selecting
hypotheses, only calibrates.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from typing import get_args

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.data.runs import Run, RunSource, open_run
from howhard.errors import InputError, check_choice
from howhard.methods.explain import Explanation, items_of
from howhard.methods.predict.asking import Judge
from howhard.methods.predict.candidates import Judgement, as_given
from howhard.methods.predict.learning.familiarity import Familiarity
from howhard.methods.predict.learning.fit import Fit
from howhard.methods.predict.learning.recipe import (
    OPTIONAL_BLOCKS,
    Evidence,
    FeatureSet,
    Recipe,
    judged_blocks,
    without_answers,
)
from howhard.methods.predict.learning.scorer import DOCUMENT, Scorer
from howhard.models import model_name
from howhard.models.encoders import DEFAULT_ENCODER, EncoderSpec, EncoderUnavailable, encoder_name


@dataclass(frozen=True)
class View:
    """The measured items with their reference answers, or without, and how a model judged them."""

    items: Items
    with_answers: bool
    judgements: list[Judgement]


class Training:
    """The measured items of a run, ready to be learnt from.

    Attributes
    ----------
    notices
        What the user should know of how they were measured.
    """

    def __init__(self, run: Run, features: FeatureSet, encoder: EncoderSpec | None) -> None:
        self._run, self._measured = run, run.items["pool"].is_not_null().to_numpy()
        measured = run.items.filter(self._measured)
        self._items = items_of(run).take(self._measured)
        self._difficulty = measured["difficulty"].cast(pl.Float64).to_numpy()
        self._held_out = (measured["pool"] == "test").to_numpy()
        explanation = Explanation.from_run(run)
        fitted = self._items.take(~self._held_out)
        self.recipe = Recipe.of(fitted, explanation, sorted(filter(None, explanation.offsets)))
        self.abilities = _abilities(run)
        self.notices: list[str] = []
        self._encoder = _chosen_encoder(features, encoder, explanation.language)
        self._optional_encoder = encoder is None
        self.views = self._views()

    def fit(self, seed: int, judge: Judge | None = None, asked: Sequence[View] = ()) -> Scorer:
        """Fit and calibrate a ridge for each set of blocks that an item may have.

        Parameters
        ----------
        judge, asked
            The language model, and those of `views` whose judgements it has completed.
        """
        evidence = self._measure()
        fits: list[Fit] = []
        for view in self.views:
            labels = self._labels(view, judge) if judge and any(view is v for v in asked) else None
            judged = evidence.adding(judged_blocks(view.judgements, labels))
            fits += self._fits(judged, view.with_answers, seed)
        slopes = self._run.items.get_column("discrimination", default=pl.Series([1.0]))
        return Scorer(
            self._run.summary["units"]["difficulty"],
            self.recipe,
            fits,
            Familiarity.of(self.recipe, evidence, ~self._held_out, self._held_out, seed),
            None if self._encoder is None else encoder_name(self._encoder),
            judge.settings if judge else None,
            self.abilities,
            float(np.nanmedian(slopes.to_numpy())) if self.abilities else 1.0,
        )

    def has_labels(self, view: View, judge: Judge) -> bool:
        """Whether the run's own labels serve: this model made them, from what the view shows."""
        same_model = self._run.summary["settings"].get("labeller") == model_name(judge.model)
        return same_model and view.items.answers == self._items.answers

    @property
    def fitted_questions(self) -> frozenset[str]:
        """The questions, with their choices, of the items that are fitted."""
        return frozenset(self._items.take(~self._held_out).whole_texts())

    def _views(self) -> list[View]:
        """With answers first, if the items have them."""
        items, usable = self._items, self.recipe.usable_answers(self._items)
        shown = without_answers(items, ~usable)
        blind = without_answers(items, np.ones_like(usable))
        if not usable.any():
            return [View(blind, False, as_given(blind))]
        # Ratings that came with answered items may have been made in sight of the answers.
        unjudged = [replace(each, candidates=[], rating=np.nan) for each in as_given(blind)]
        return [View(shown, True, as_given(shown)), View(blind, False, unjudged)]

    def _measure(self) -> Evidence:
        try:
            return self.recipe.measure(self._items, self._encoder)
        except EncoderUnavailable:
            if not self._optional_encoder:
                raise
        self._encoder = None
        self.notices.append(
            "The default encoder could not be downloaded, so embeddings are left out."
        )
        return self.recipe.measure(self._items, None)

    def _labels(self, view: View, judge: Judge) -> Floats | None:
        hypotheses, stored = self.recipe.hypotheses, self._run.tables["labels"]
        if hypotheses and self.has_labels(view, judge):
            # The table starts with the selected hypotheses, in order.
            selected = Explanation.from_run(self._run).hypotheses
            columns = [1 + selected.index(each) for each in hypotheses]
            return stored.filter(self._measured)[:, columns].cast(pl.Float64).to_numpy()
        return judge.label(view.items, hypotheses)

    def _fits(self, evidence: Evidence, with_answers: bool, seed: int) -> Iterator[Fit]:
        """Every fit that most of the items can take part in, the fullest first."""
        always = ["question", *["answer"] * with_answers, *evidence.blocks.keys() & {"meaning"}]
        optional = [name for name in OPTIONAL_BLOCKS if evidence.has(name).any()]
        for wanted in product([True, False], repeat=len(optional)):
            names = [*always, *compress(optional, wanted)]
            rows = np.all([evidence.has(name) for name in names], axis=0)
            if min(rows[self._held_out].mean(), rows[~self._held_out].mean()) >= 0.5:
                blocks = {name: evidence.blocks[name] for name in names}
                held_out = rows & self._held_out
                yield Fit.of(blocks, self._difficulty, rows & ~held_out, held_out, seed)


def scorer_for(
    run: RunSource,
    *,
    features: FeatureSet = "all",
    encoder: EncoderSpec | None = None,
    seed: int = 0,
) -> Scorer:
    """The scorer that a run of `predict` stored, or one fitted to a run of `explain`.

    No language model is called. With ``features="counts"``, no encoder is used either.
    """
    run = open_run(run, "explain", "demo", "predict")
    if run.command != "predict":
        return Training(run, features, encoder).fit(seed)
    if DOCUMENT not in run.documents:
        raise InputError(
            f"{run.folder or 'This result'} learnt from no measured items. "
            "Give a run of `howhard explain`."
        )
    scorer = Scorer.from_json(run.documents[DOCUMENT])
    if features == "counts" and scorer.encoder:
        raise InputError(
            f"{run.folder or 'This result'} was fitted with an encoder. "
            "For --features counts, give the run of `howhard explain` instead."
        )
    return scorer


def _abilities(run: Run) -> Mapping[str, float]:
    if "models" not in run.tables:
        return {}
    return dict(run.tables["models"].select("model", "ability").drop_nulls().iter_rows())


def _chosen_encoder(
    features: FeatureSet, encoder: EncoderSpec | None, language: str
) -> EncoderSpec | None:
    check_choice("--features", features, get_args(FeatureSet))
    if encoder is None:
        return DEFAULT_ENCODER if features == "all" and language == "en" else None
    if features == "counts":
        raise InputError("--features counts uses no encoder. Leave out one of the two options.")
    if isinstance(encoder, np.ndarray) or encoder_name(encoder).lower().endswith(".npy"):
        raise InputError(
            "An array of vectors cannot serve both the run's items and the new ones. "
            "Give a table of text and vector that holds both."
        )
    return encoder
