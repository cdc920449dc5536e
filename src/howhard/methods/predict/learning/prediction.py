"""`predict --from`: fit or reopen a scorer, have the model judge what it needs, and score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from howhard.data.items import Items
from howhard.data.runs import Run
from howhard.errors import InputError
from howhard.methods.predict.asking import Judge
from howhard.methods.predict.candidates import Judgement, as_given, brings_judgements
from howhard.methods.predict.learning.recipe import (
    FeatureSet,
    Recipe,
    judged_blocks,
    without_answers,
)
from howhard.methods.predict.learning.scorer import Scorer, check_models
from howhard.methods.predict.learning.training import Training, scorer_for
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
        fits = [
            {"basis": fit.basis, "n_items": used[fit.basis], "radius": fit.radius, **fit.figures}
            for fit in self.scorer.fits
            if fit.basis in used
        ]
        return {
            "fits": sorted(fits, key=lambda fit: -fit["n_items"]),
            "n_unfamiliar": self.scores["unfamiliar"].sum(),
            "n_models": len(self.scorer.abilities),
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
    if isinstance(source, Scorer):
        _check_judge(source, judge)
    usable = recipe.usable_answers(items)
    shown = without_answers(items, ~usable) if judge else items
    judgements = as_given(shown) if judge or brings_judgements(items) else []

    # The model judges the training items only in the ways that it sees the new ones.
    views = source.views if isinstance(source, Training) and judge else []
    asked = [view for view in views if (usable == view.with_answers).any()]
    if judge:
        if recipe.hypotheses:
            calls = len(items) + sum(len(view.judgements) for view in asked)
            judge.expect_labelling(judgements[0], calls, 1 + len(asked))
        taught = [each for view in asked for each in view.judgements]
        judge.complete([*judgements, *taught], judgements if uncertainty else ())
    scorer = source.fit(seed, judge, asked) if isinstance(source, Training) else source
    labelled = judge and any("hypotheses" in fit.blocks for fit in scorer.fits)
    labels = judge.label(shown, recipe.hypotheses) if judge and labelled else None
    judged = judged_blocks(judgements, labels) if judgements else {}
    scores = scorer.score(items, chance=chance, encoder=encoder, judged=judged)

    notices = source.notices if isinstance(source, Training) else []
    unused = sum(answer is not None for answer in items.answers) - int(usable.sum())
    return Prediction(scorer, scores, judgements, [*notices, *_unused(recipe, unused, judge)])


def _check_judge(scorer: Scorer, judge: Judge | None) -> None:
    if judge and scorer.judge and judge.settings != scorer.judge:
        how = ", ".join(f"{name} {value}" for name, value in scorer.judge.items())
        raise InputError(
            f"That run's intervals hold for its own settings: {how}. "
            "Use those, or predict from the run of `explain` again."
        )


def _unused(recipe: Recipe, answers: int, judge: Judge | None) -> list[str]:
    notices = []
    if answers and recipe.answer_lengths:
        notices.append(
            "Reference answers far shorter or longer than the run's are left out of the "
            f"prediction ({answers:,} of them)."
        )
    if recipe.hypotheses and not judge:
        notices.append(
            f"The run's hypotheses that only a model can check ({len(recipe.hypotheses)}) are "
            "left out. Give --model to use them."
        )
    return notices
