"""The verb `predict`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Unpack

from howhard.arrays import Floats
from howhard.data import limits
from howhard.data.corpus import is_corpus, open_corpus, refuse_unstreamed, workers_for
from howhard.data.items import Items, read_items
from howhard.data.responses import ResponseOptions, ResponseSource
from howhard.data.runs import Run, RunSource, open_run
from howhard.data.tables import TableSource
from howhard.errors import InputError
from howhard.methods.predict.asking import DEFAULT_CANDIDATES, Judge, Way
from howhard.methods.predict.candidates import as_given, brings_judgements, with_earlier_candidates
from howhard.methods.predict.debiasing import Debiased, Debiasing, chosen_alpha, popularity_source
from howhard.methods.predict.evaluation import evaluate, read_outcomes, readability
from howhard.methods.predict.learning import DOCUMENT, FeatureSet, predict_corpus, predict_from
from howhard.methods.predict.output import Scored
from howhard.models import Caller, CallOptions, ModelSpec, plannable
from howhard.models.encoders import EncoderSpec, is_precomputed

_A_RUN = "--from with a run of `howhard explain`"
_A_RUN_WORTH_REUSING = "a run of `howhard explain`, or of `predict` that learnt or debiased"
_CANDIDATES = "candidates: give --model with --candidates 2 or more, or a candidates column"
_A_SOURCE = "--wikipedia-contact or --popularity"
_SOMETHING_TO_GO_ON = f"--model, or {_A_RUN}, or items with a candidates or direct_rating column"


class PredictOptions(ResponseOptions, CallOptions, total=False):
    """The shared options for reading items and responses, and for calling models."""


@plannable
def predict(
    items: TableSource,
    *,
    from_run: RunSource | None = None,
    features: FeatureSet = "all",
    encoder: EncoderSpec | None = None,
    chance: str | Sequence[str] = (),
    model: ModelSpec | None = None,
    candidates: int = DEFAULT_CANDIDATES,
    asking: Way = "listwise",
    own_options: bool = True,
    uncertainty: bool = False,
    wikipedia_contact: str | None = None,
    wikipedia_url: str | None = None,
    popularity: "TableSource | None" = None,
    alpha: float | str | None = None,
    language: str | None = None,
    responses: "ResponseSource | Sequence[ResponseSource] | None" = None,
    score: str | Sequence[str] = (),
    ray: str | None = None,
    seed: int = 0,
    **options: Unpack[PredictOptions],
) -> Run:
    """Predict the difficulty of questions that no model has answered yet.

    Candidates are scored by Q-DAPS (Mozafari, Piryani and Jatowt 2026).

    Parameters
    ----------
    items
        Questions, with any reference answers and choices. An item that brings ``candidates`` or
        a ``direct_rating`` is not asked for them, and a run of `predict` brings its own.
        With `from_run`, a folder of Parquet files is scored in batches.
    from_run
        A run of `explain` to learn from. Or a run of `predict`, to score as it did: with its
        fitted scorer, popularity bounds and alpha.
    features
        What to learn from: ``"all"``, or ``"counts"`` for no encoder.
    encoder
        The text encoder. By default MiniLM for English, and none for other languages.
    chance
        Models of that run, for the chance that each gets an item right.
    model
        Rates each question, and lists and scores its wrong answers.
    candidates
        How many wrong answers to ask for: 2 to 20, or 0 for the direct rating alone.
    asking
        How they are scored: ``"listwise"``, ``"pointwise"`` or ``"pairwise"``.
    own_options
        Score a multiple-choice item's own wrong options, instead of new answers.
    uncertainty
        Also have the model answer, at one more call a question, and record its loss per token.
    wikipedia_contact
        Your email address or URL. With it, famous answers are discounted by their page views.
    wikipedia_url
        A mirror to ask instead of Wikimedia's servers.
    popularity
        Instead of Wikipedia, a table of ``answer`` and ``views``, or ``popularity`` from 0 to 1.
    alpha
        The discount for the most famous answers: 0.5 by default, or ``"tune"`` with `responses`.
    language
        The Wikipedia edition. By default, the questions' language is guessed.
    responses
        Models' responses to the items, against which every score is judged.
    score
        Columns of your own difficulty scores to judge too.
    ray
        The Ray cluster on which to score Parquet: ``"HOST:PORT"``, ``"auto"`` or ``"local"``.
    seed
        Fixes the folds, clusters and bootstrap. Models are asked for their likeliest reply.

    Returns
    -------
    Run
        Each item's ``difficulty``: from 0 to 1, or with `from_run` in that run's unit, between
        ``low`` and ``high`` (90%). With candidates, also ``qdaps``, ``mean_plausibility`` and the
        table ``candidates``. With responses, the summary holds ``evaluation``.
    """
    if ray is not None or is_corpus(items):
        corpus = open_corpus(items, options)
        refuse_unstreamed(
            {
                "--model": model is not None,
                "--asking": asking != "listwise",
                "--uncertainty": uncertainty,
                "--dry-run": options.get("dry_run"),
                "--wikipedia-contact": wikipedia_contact,
                "--wikipedia-url": wikipedia_url,
                "--popularity": popularity is not None,
                "--alpha": alpha is not None,
                "--responses": responses is not None,
                "--score": score,
                "An --encoder of ready vectors": is_precomputed(encoder),
            }
        )
        if from_run is None:
            raise InputError(f"Scoring a folder of Parquet, or with --ray, needs {_A_RUN}.")
        source_run = open_run(from_run, "explain", "demo", "predict")
        with workers_for(corpus, ray) as workers:
            return predict_corpus(
                workers, source_run, features=features, encoder=encoder, chance=_several(chance),
                seed=seed,
            )  # fmt: skip
    caller = Caller(options)
    fewer = limits.items_at_most(limits.JUDGED_ITEMS, "predict --model")
    with nullcontext() if model is None else fewer:
        read = read_items(with_earlier_candidates(items), options)
    run = None if from_run is None else open_run(from_run, "explain", "demo", "predict")
    learns = run is not None and (run.command != "predict" or DOCUMENT in run.documents)
    judge = None if model is None else Judge(model, caller, candidates, asking, own_options)
    judged = judge is not None or brings_judgements(read)
    source = popularity_source(
        read, popularity, wikipedia_contact, wikipedia_url, language, options
    )
    earlier = run.summary.get("debiasing", {}) if run else {}
    discount = chosen_alpha(alpha, earlier)
    chance, own_scores = _several(chance), _own_scores(read, _several(score))
    measured, old_source = responses is not None, earlier.get("source")
    same_source = source is not None and source.name == old_source
    _check_needs(
        ("Predicting", True, learns or judged or measured, _SOMETHING_TO_GO_ON),
        ("--chance", chance, learns, _A_RUN),
        ("--encoder", encoder is not None, learns, _A_RUN),
        ("--uncertainty", uncertainty, judge, "--model"),
        ("--asking", asking != "listwise", judge, "--model"),
        ("--candidates", candidates != DEFAULT_CANDIDATES, judge, "--model"),
        ("Debiasing", source, (judge and candidates) or brings_judgements(read), _CANDIDATES),
        ("--alpha", alpha is not None, source, _A_SOURCE),
        ("--from", run, learns or earlier.get("ran"), _A_RUN_WORTH_REUSING),
        ("Scoring as that run did", judged and old_source, same_source, f"{old_source} again"),
        ("--alpha tune", discount is None, measured, "--responses"),
        ("--score", own_scores, measured, "--responses"),
    )
    outcomes = None if responses is None else read_outcomes(responses, read, options)

    prediction = None
    if run and learns:
        prediction = predict_from(
            run, read, judge, features=features, encoder=encoder, chance=chance,
            uncertainty=uncertainty, seed=seed,
        )  # fmt: skip
    judgements = prediction.judgements if prediction else as_given(read)
    if judge and not prediction:
        judge.complete(judgements, judgements if uncertainty else ())
    debiased = Debiased()
    if source and not options.get("dry_run"):
        debiased = Debiasing(source, discount, earlier).apply(judgements, outcomes, seed)
    scored = Scored(read, judgements, debiased, prediction)

    learning = {"encoder": prediction.scorer.encoder, "chance": chance} if prediction else {}
    summary: dict[str, Any] = {
        "settings": {**(judge.settings if judge else {"model": None}), **learning, "seed": seed},
        "notices": prediction.notices if prediction else [],
        "why_missing": caller.why_missing(),
        "usage": caller.usage(),
    }
    if judge and brings_judgements(read):
        summary["notices"] += judge.not_asked(as_given(read))
    if uncertainty and "uncertainty" not in scored.signals:
        summary["notices"].append("The model gave no log-probabilities, so no uncertainty.")
    if outcomes:
        scores = scored.to_evaluate() | readability(read)
        scores |= {f"input_{k}" if k in scores else k: v for k, v in own_scores.items()}
        summary["evaluation"] = {**outcomes.summary, "scores": evaluate(scores, outcomes)}
    if reason := _unfinished(scored, caller.why_missing()):
        summary["unfinished"] = reason
    return scored.as_run(summary, outcomes.accuracy if outcomes else None)


def _check_needs(*needs: tuple[str, object, object, str]) -> None:
    """Each is what was asked for, whether it was, whether it can be done, and what it needs."""
    for asked, wanted, possible, need in needs:
        if wanted and not possible:
            raise InputError(f"{asked} needs {need}.")


def _several(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _own_scores(items: Items, columns: Sequence[str]) -> Mapping[str, Floats]:
    return {items.table.column(name): items.table.numbers(name) for name in columns}


def _unfinished(scored: Scored, why_missing: str | None) -> str | None:
    debiasing = scored.debiased.summary
    if failed := debiasing.get("answers", {}).get("failed"):
        return (
            f"The look-up failed for {failed:,} of the answers, last because "
            f"{debiasing['failure']}. Their questions have no qdaps. Run again to retry them."
        )
    if why_missing and scored.n_missing > len(scored.items) / 2:
        return (
            f"{scored.n_missing:,} of {len(scored.items):,} questions have no difficulty, most "
            f"often because {why_missing}. Run again to retry them, or try another model."
        )
    return None
