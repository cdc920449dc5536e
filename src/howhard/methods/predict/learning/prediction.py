"""`predict --from`: fit or reopen a scorer, have the model judge what it needs, and score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from howhard.arrays import Bools
from howhard.data.items import Items
from howhard.data.runs import Run
from howhard.errors import InputError
from howhard.methods.predict.asking import Judge
from howhard.methods.predict.candidates import Judgement, as_given, brings_judgements
from howhard.methods.predict.learning.recipe import (
    FeatureSet,
    judged_blocks,
    without_answers,
)
from howhard.methods.predict.learning.remarks import remark_notices, remarks
from howhard.methods.predict.learning.scorer import Scorer, check_models
from howhard.methods.predict.learning.training import Training, View, scorer_for
from howhard.models.encoders import EncoderSpec


@dataclass(frozen=True)
class Prediction:
    """The scorer's columns, and the judgements behind them: none without a model or columns."""

    scorer: Scorer
    scores: pl.DataFrame
    judgements: list[Judgement]
    notices: list[str]

    @property
    def summary(self) -> dict[str, Any]:
        """Each fit that scored an item, with its figures on the held-out items."""
        used = dict(self.scores["basis"].value_counts().iter_rows())
        return learnt_summary(self.scorer, used, int(self.scores["unfamiliar"].sum()))


def learnt_summary(scorer: Scorer, used: Mapping[str, int], n_unfamiliar: int) -> dict[str, Any]:
    """The summary of a prediction, from how many items had each basis."""
    fits = [
        {"basis": fit.basis, "n_items": used[fit.basis], "radius": fit.radius, **fit.figures}
        for fit in scorer.fits
        if fit.basis in used
    ]
    return {
        "fits": sorted(fits, key=lambda fit: -fit["n_items"]),
        "n_unfamiliar": n_unfamiliar,
        "unfamiliar_by_chance": scorer.familiarity.false_alarms,
        "n_models": len(scorer.abilities),
    }


def predict_from(
    run: Run,
    items: Items,
    judge: Judge | None,
    *,
    features: FeatureSet,
    encoder: EncoderSpec | None,
    chance: Sequence[str],
    uncertainty: bool,
    seed: int,
) -> Prediction:
    """Score the items on the scale of a run of `explain`, or as a run of `predict` did."""
    stored = run.command == "predict"
    source = scorer_for(run, features=features) if stored else Training(run, features, encoder)
    recipe = source.recipe
    check_models(chance, source.abilities)
    usable = recipe.usable_answers(items)
    shown = without_answers(items, ~usable) if judge else items
    judgements = as_given(shown) if judge or brings_judgements(items) else []
    doubted = judgements if uncertainty else []

    if isinstance(source, Scorer):
        scorer, notices = source, []
        if judge:
            _check_judge(scorer, judge)
            judge.expect_labelling(judgements[0], len(items) * scorer.uses("hypotheses"), 1)
            judge.complete(judgements, doubted)
    else:
        asked = _ask_together(source, judge, judgements, doubted, usable) if judge else []
        scorer, notices = source.fit(seed, judge, asked), source.notices
    labels = judge.label(shown, recipe.hypotheses) if judge and scorer.uses("hypotheses") else None
    judged = judged_blocks(judgements, labels) if judgements else {}
    scores = scorer.score(items, chance=chance, encoder=encoder, judged=judged)
    fitted = frozenset() if isinstance(source, Scorer) else source.fitted_questions
    counts = remarks(recipe, items, fitted, judged, scores["basis"]).sum().row(0, named=True)
    notices += remark_notices(recipe, counts, labelled=labels is not None)
    return Prediction(scorer, scores, judgements, notices)


def _ask_together(
    training: Training,
    judge: Judge,
    judgements: Sequence[Judgement],
    doubted: Sequence[Judgement],
    with_answers: Bools,
) -> list[View]:
    """Judge the new items, and in the same round the measured ones, shown in the same ways."""
    asked = [view for view in training.views if (with_answers == view.with_answers).any()]
    if training.recipe.hypotheses:
        sizes = [len(view.items) for view in asked if not training.has_labels(view, judge)]
        judge.expect_labelling(judgements[0], len(judgements) + sum(sizes), 1 + len(sizes))
    judge.complete([*judgements, *(each for view in asked for each in view.judgements)], doubted)
    return asked


def _check_judge(scorer: Scorer, judge: Judge) -> None:
    if scorer.judge and judge.settings != scorer.judge:
        how = ", ".join(f"{name} {value}" for name, value in scorer.judge.items())
        raise InputError(
            f"That run's intervals hold for its own settings: {how}. "
            "Use those, or predict from the run of `explain` again."
        )
